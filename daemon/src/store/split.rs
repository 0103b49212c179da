//! Finds where clauses begin and end, without reading them.
//!
//! This is all that the daemon knows of Prolog's syntax. It lets a large file be reloaded by
//! sending the engine only the clauses whose text is new. The engine checks that each piece is
//! exactly one term, so a mistake here can make a fault but never a wrong clause.

/// After this many unclosed quotes the rest of a file is given up, which keeps the scan linear.
const MAX_RECOVERIES: usize = 100;

/// One clause's text, from its first token through its period.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub start: usize,
    pub end: usize,
    /// From 1.
    pub line: u32,
    pub unfinished: Option<Unfinished>,
    /// It has quoted text with a line that ends in a period, so a stray quote may have joined several clauses.
    pub doubtful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfinished {
    Period,
    Quote,
    Comment,
}

impl Unfinished {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Period => "the clause has no final period",
            Self::Quote => "a quote is never closed",
            Self::Comment => "a /* comment is never closed",
        }
    }
}

pub fn split(text: &[u8]) -> Vec<Piece> {
    split_again(text, &[])
}

/// `stray` has the starts of doubtful pieces whose first long quote is to count as never closed.
pub fn split_again(text: &[u8], stray: &[usize]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let (mut at, mut counted, mut line, mut recoveries) = (0, 0, 1, 0);
    if text.starts_with(b"#!") {
        at = line_end(text, 0);
    }
    loop {
        let start = skip_layout(text, at);
        if start == text.len() {
            return pieces;
        }
        line += count_lines(&text[counted..start]);
        counted = start;
        let mut doubtful = false;
        let (end, unfinished) = match clause_end(text, start, stray.contains(&start)) {
            Ok((end, long_quote)) => {
                let ends_a_clause = |line: &[u8]| line.ends_with(b"\n") && line.trim_ascii_end().ends_with(b".");
                doubtful =
                    long_quote.is_some_and(|at| text[at..end].split_inclusive(|&it| it == b'\n').any(ends_a_clause));
                (end, None)
            }
            Err((Unfinished::Quote, opened)) if recoveries < MAX_RECOVERIES => {
                recoveries += 1;
                (next_unindented_line(text, opened), Some(Unfinished::Quote))
            }
            Err((why, _)) => (text.len(), Some(why)),
        };
        pieces.push(Piece { start, end, line, unfinished, doubtful });
        at = end;
    }
}

pub fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}

/// The next token, or a comment that never closes.
fn skip_layout(text: &[u8], mut at: usize) -> usize {
    loop {
        at = match text[at..] {
            [b'%', ..] => line_end(text, at),
            [b'/', b'*', ..] => match comment_end(text, at) {
                Some(end) => end,
                None => return at,
            },
            [b' ' | b'\t'..=b'\r', ..] => at + 1,
            // A no-break space, and a byte-order mark, which joining files leaves anywhere.
            [0xc2, 0xa0, ..] => at + 2,
            [0xef, 0xbb, 0xbf, ..] => at + 3,
            _ => return at,
        }
    }
}

/// Just past the period, with the first quote that spans lines; or what is unfinished and where it was opened.
fn clause_end(text: &[u8], start: usize, stray: bool) -> Result<(usize, Option<usize>), (Unfinished, usize)> {
    // Quoted text may span lines. If the clause then never ends, the first such quote is to blame.
    let mut long_quote = None;
    let mut at = start;
    while at < text.len() {
        at = match text[at..] {
            [b'%', ..] => line_end(text, at),
            [b'/', b'*', ..] => comment_end(text, at).ok_or((Unfinished::Comment, at))?,
            [b'.'] | [b'.', b' ' | b'\t'..=b'\r' | b'%', ..] | [b'.', 0xc2, 0xa0, ..] => {
                return Ok((at + 1, long_quote));
            }
            [b'\'' | b'"' | b'`', ..] => {
                let broken = (Unfinished::Quote, long_quote.unwrap_or(at));
                let end = quote_end(text, at).ok_or(broken)?;
                if text[at..end].contains(&b'\n') {
                    if stray || text.get(end).is_some_and(|&next| is_word(next)) {
                        return Err(broken);
                    }
                    long_quote = Some(broken.1);
                }
                end
            }
            [first, ..] if is_word(first) => word_end(text, at),
            [first, ..] if is_symbol(first) => run_end(text, at, is_symbol),
            _ => at + 1,
        }
    }
    Err(long_quote.map_or((Unfinished::Period, start), |opened| (Unfinished::Quote, opened)))
}

/// A name or a number, with the quote that is part of `0'c` or `16'ff`.
fn word_end(text: &[u8], start: usize) -> usize {
    let end = run_end(text, start, is_word);
    if text.get(end) != Some(&b'\'') {
        return end;
    }
    let base = std::str::from_utf8(&text[start..end]).ok().and_then(|digits| digits.parse::<u32>().ok());
    match (base, &text[end + 1..]) {
        (Some(0), [b'\\', ..]) => escape_end(text, end + 1),
        (Some(0), [b'\'', b'\'', ..]) => end + 3,
        (Some(0), [_, ..]) => end + 2,
        (Some(base @ 2..=36), [digit, ..]) if char::from(*digit).is_digit(base) => end + 1,
        _ => end,
    }
}

fn quote_end(text: &[u8], start: usize) -> Option<usize> {
    let quote = text[start];
    let mut at = start + 1;
    loop {
        at += memchr::memchr2(quote, b'\\', text.get(at..)?)?;
        at = match text[at..] {
            [b'\\', ..] => escape_end(text, at),
            [_, next, ..] if next == quote => at + 2,
            _ => return Some(at + 1),
        }
    }
}

/// `\x41\` and `\101\` may end with a backslash of their own.
fn escape_end(text: &[u8], backslash: usize) -> usize {
    let digits_end = match text.get(backslash + 1) {
        Some(b'x') => run_end(text, backslash + 2, |byte| byte.is_ascii_hexdigit()),
        Some(b'0'..=b'7') => run_end(text, backslash + 1, |byte| matches!(byte, b'0'..=b'7')),
        _ => return (backslash + 2).min(text.len()),
    };
    digits_end + usize::from(text.get(digits_end) == Some(&b'\\'))
}

/// Comments nest in SWI-Prolog.
fn comment_end(text: &[u8], start: usize) -> Option<usize> {
    let mut depth = 1;
    for at in start + 3..text.len() {
        match text[at - 1..=at] {
            [b'/', b'*'] => depth += 1,
            [b'*', b'/'] if depth == 1 => return Some(at + 1),
            [b'*', b'/'] => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The end of the text before the next line that starts at the margin. An indented line is taken
/// for the rest of a rule's body, which must not load as a fact.
fn next_unindented_line(text: &[u8], mut at: usize) -> usize {
    loop {
        at = line_end(text, at);
        match text.get(at + 1) {
            None => return text.len(),
            Some(first) if first.is_ascii_lowercase() || b":%".contains(first) => return at,
            Some(_) => at += 1,
        }
    }
}

/// The next line feed, or the end of the text.
pub fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}

pub fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

fn run_end(text: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    text[start..].iter().position(|&byte| !belongs(byte)).map_or(text.len(), |length| start + length)
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_symbol(byte: u8) -> bool {
    b"#$&*+-./:<=>?@^~\\".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An unfinished piece is shown after a `!`.
    fn check(text: &str, expected: &[&str]) {
        let show = |piece: &Piece| format!("{}{}", piece.unfinished.map_or("", |_| "!"), &text[piece.start..piece.end]);
        assert_eq!(split(text.as_bytes()).iter().map(show).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn periods_that_end_nothing() {
        check(
            "a(1.5). b :- X =.. [f]. % c. d\ne('. ', \"x. \").",
            &["a(1.5).", "b :- X =.. [f].", "e('. ', \"x. \")."],
        );
        check("/* a. /* b. */ c. */ d. e.%f", &["d.", "e."]);
    }

    #[test]
    fn quotes_that_open_nothing() {
        check(r"a(0'a, 0''', 0'\', 0'. , 0'%). b(16'ff). c.", &[r"a(0'a, 0''', 0'\', 0'. , 0'%).", "b(16'ff).", "c."]);
        check(r"a('it''s', '\'', '\x41\'). b.", &[r"a('it''s', '\'', '\x41\').", "b."]);
    }

    #[test]
    fn unfinished_tails() {
        check("a.\nb :- c,\n", &["a.", "!b :- c,\n"]);
        check("a. /* b.\nc.", &["a.", "!/* b.\nc."]);
        check("a.\nb('cut", &["a.", "!b('cut"]);
    }

    #[test]
    fn an_open_quote_costs_only_its_own_clause() {
        check("a('x) :-\n  b.\nc('y').\nd(', ').\n", &["!a('x) :-\n  b.", "c('y').", "d(', ')."]);
        check("a('x).\nd(', ').\n", &["!a('x).", "d(', ')."]);
        check("a('two\nlines').\nb.", &["a('two\nlines').", "b."]);
    }
}
