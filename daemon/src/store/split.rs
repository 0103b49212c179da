//! Finds where clauses begin and end, without reading them.
//!
//! This and `clause/plain.rs` are all that the daemon knows of Prolog's syntax. It lets a large file be
//! reloaded by sending the engine only the clauses whose text is new. The engine checks that each piece
//! is exactly one term, so a mistake here can make a fault but never a wrong clause.

use std::ops::Range;

use super::conflicts::{Conflicts, sides};
use crate::error::{Code, Error};

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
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
    pub may_be_joined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfinished {
    Period,
    Quote,
    Comment,
    /// A merge conflict, with the rest of any clause that it cuts through. Its first marker is on this line.
    Conflict(u32),
}

impl Unfinished {
    /// Placed within its piece.
    pub fn error(self) -> Error {
        const FINISH: &str = "Finish the clause, and end it with a period.";
        let (detail, hint) = match self {
            Self::Period => ("the clause has no final period", FINISH),
            Self::Quote => ("a quote is never closed", FINISH),
            Self::Comment => ("a /* comment is never closed", FINISH),
            Self::Conflict(_) => (
                "an unresolved git merge conflict; neither side is loaded",
                "Keep the lines that you want, and delete the others with the <<<<<<<, ======= and >>>>>>> lines.",
            ),
        };
        let mut error = Error::new(Code::SyntaxError, detail).hint(hint);
        if let Self::Conflict(line) = self {
            error.line = line;
        }
        error
    }
}

impl Piece {
    pub fn is_conflict(&self) -> bool {
        matches!(self.unfinished, Some(Unfinished::Conflict(_)))
    }
}

/// Why a clause has no end.
enum Stop {
    /// With the place where it was opened.
    Open(Unfinished, usize),
    Conflict(Range<usize>),
}

pub fn split(text: &[u8]) -> Vec<Piece> {
    split_again(text, &[])
}

/// `stray` has the starts of the pieces whose first quote of several lines is to count as never closed.
pub fn split_again(text: &[u8], stray: &[usize]) -> Vec<Piece> {
    scan(text, stray, &Conflicts::find(text))
}

fn scan(text: &[u8], stray: &[usize], conflicts: &Conflicts) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let (mut at, mut counted, mut line, mut recoveries) = (0, 0, 1, 0);
    if text.starts_with(b"#!") {
        at = line_end(text, 0);
    }
    loop {
        let start = skip_layout(text, at, conflicts);
        if start == text.len() {
            return pieces;
        }
        line += count_lines(&text[counted..start]);
        counted = start;
        let mut may_be_joined = false;
        let (end, unfinished) = match clause_end(text, start, stray.contains(&start), conflicts) {
            Ok((end, long_quote)) => {
                let ends_a_clause = |line: &[u8]| line.ends_with(b"\n") && line.trim_ascii_end().ends_with(b".");
                may_be_joined =
                    long_quote.is_some_and(|at| text[at..end].split_inclusive(|&it| it == b'\n').any(ends_a_clause));
                (end, None)
            }
            Err(Stop::Open(Unfinished::Quote, opened)) if recoveries < MAX_RECOVERIES => {
                recoveries += 1;
                (next_unindented_line(text, opened), Some(Unfinished::Quote))
            }
            Err(Stop::Open(why, _)) => (text.len(), Some(why)),
            Err(Stop::Conflict(conflict)) => {
                let before = &text[start..conflict.start.max(start)];
                (conflict_end(text, before, conflict, conflicts), Some(Unfinished::Conflict(count_lines(before) + 1)))
            }
        };
        pieces.push(Piece { start, end, line, unfinished, may_be_joined });
        at = end;
    }
}

/// Where the next clause can start, whichever side is kept. If a side leaves a clause open, the rest of that
/// clause follows the conflict, and must not load as a fact. `before` is the clause's text up to the conflict.
fn conflict_end(text: &[u8], mut before: &[u8], mut conflict: Range<usize>, conflicts: &Conflicts) -> usize {
    loop {
        let left_open = sides(&text[conflict.clone()]).into_iter().find_map(|side| {
            let version = [before, side].concat();
            let last = scan(&version, &[], &Conflicts::default()).pop()?;
            Some((last.unfinished?, version[last.start..].starts_with(b"/*")))
        });
        let after_comment =
            || memchr::memmem::find(&text[conflict.end..], b"*/").map_or(text.len(), |at| conflict.end + at + 2);
        let rest = match left_open {
            None => return conflict.end,
            Some((Unfinished::Quote, _)) => return next_unindented_line(text, conflict.end - 1).max(conflict.end),
            Some((Unfinished::Comment, true)) => return after_comment(),
            Some((Unfinished::Comment, false)) => after_comment(),
            Some(_) => conflict.end,
        };
        match clause_end(text, rest, false, conflicts) {
            Ok((end, _)) => return end,
            Err(Stop::Open(..)) => return text.len(),
            Err(Stop::Conflict(next)) => (before, conflict) = (b"open ", next),
        }
    }
}

pub fn count_lines(text: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', text).count() as u32
}

/// The next token, or a comment that never closes or closes inside a conflict.
fn skip_layout(text: &[u8], mut at: usize, conflicts: &Conflicts) -> usize {
    loop {
        at = match text[at..] {
            [b'%', ..] => line_end(text, at),
            [b'/', b'*', ..] => match comment_end(text, at) {
                Some(end) if conflicts.at(end).is_none() => end,
                _ => return at,
            },
            [b' ' | b'\t'..=b'\r', ..] => at + 1,
            // A no-break space, and a byte-order mark, which joining files leaves anywhere.
            [0xc2, 0xa0, ..] => at + 2,
            [0xef, 0xbb, 0xbf, ..] => at + 3,
            _ => return at,
        }
    }
}

/// Just past the period, with the first quote that spans lines.
fn clause_end(text: &[u8], start: usize, stray: bool, conflicts: &Conflicts) -> Result<(usize, Option<usize>), Stop> {
    // Quoted text may span lines. If the clause then never ends, the first such quote is to blame.
    let mut long_quote = None;
    let mut at = start;
    while at < text.len() {
        if let Some(conflict) = conflicts.at(at) {
            return Err(Stop::Conflict(conflict));
        }
        at = match text[at..] {
            [b'%', ..] => line_end(text, at),
            [b'/', b'*', ..] => comment_end(text, at).ok_or(Stop::Open(Unfinished::Comment, at))?,
            [b'.'] | [b'.', b' ' | b'\t'..=b'\r' | b'%', ..] | [b'.', 0xc2, 0xa0, ..] => {
                return Ok((at + 1, long_quote));
            }
            [b'\'' | b'"' | b'`', ..] => {
                let opened = long_quote.unwrap_or(at);
                let end = quote_end(text, at).ok_or(Stop::Open(Unfinished::Quote, opened))?;
                if text[at..end].contains(&b'\n') {
                    if stray || text.get(end).is_some_and(|&next| is_word(next)) {
                        return Err(Stop::Open(Unfinished::Quote, opened));
                    }
                    long_quote = Some(opened);
                }
                end
            }
            [first, ..] if is_word(first) => word_end(text, at),
            [first, ..] if is_symbol(first) => run_end(text, at, is_symbol),
            _ => at + 1,
        }
    }
    Err(long_quote.map_or(Stop::Open(Unfinished::Period, start), |opened| Stop::Open(Unfinished::Quote, opened)))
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

/// The line end that a text uses.
pub fn newline_of(text: &[u8]) -> &'static str {
    if text[..line_end(text, 0)].ends_with(b"\r") { "\r\n" } else { "\n" }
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

    /// In `text`, ` / ` ends a line, `<` stands for a marker, and `<<` for a longer one.
    #[track_caller]
    fn check_conflict(text: &str, loaded: &[&str]) {
        let line = |line: &str| match line {
            "<" | "|" | ">" | "<<" | ">>" => format!("{} it's a label", line.repeat(7)),
            "=" | "==" => line.repeat(7),
            _ => line.into(),
        };
        for newline in ["\n", "\r\n"] {
            let text = text.split(" / ").map(line).collect::<Vec<_>>().join(newline);
            let (skipped, sound): (Vec<_>, Vec<_>) = split(text.as_bytes()).into_iter().partition(Piece::is_conflict);
            assert_eq!(sound.iter().map(|piece| &text[piece.start..piece.end]).collect::<Vec<_>>(), loaded, "{text}");
            assert!(!skipped.is_empty());
        }
    }

    #[test]
    fn neither_side_of_a_conflict_loads() {
        check_conflict("a. / < / b. / = / c. / > / d.", &["a.", "d."]);
        check_conflict("< / b. / | / o. / = / > / d.", &["d."]);
        check_conflict("< / b. / | / << / o. / == / p. / >> / = / c. / > / d.", &["d."]);
        check_conflict("< / < / b. / = / c. / > / e. / = / f. / > / d.", &["d."]);
        check_conflict("a. / << / b. / == / c. / >>", &["a."]);
    }

    #[test]
    fn a_clause_that_a_conflict_cuts_through_is_skipped_whole() {
        check_conflict("p :- / < / a, / = / b, / > / c. / d.", &["d."]);
        check_conflict("p :- / < / a. / = / b. / > / d.", &["d."]);
        check_conflict("< / p :- / = / q. / r :- / > / a, / < / b, / = / > / c. / d.", &["d."]);
        check_conflict("/* / < / x */ a. /* / = / y */ b. /* / > / not. this. */ d.", &["d."]);
    }

    #[test]
    fn markers_that_a_resolution_left_behind() {
        check_conflict("a. / < / b.", &["a.", "b."]);
        check_conflict("a. / > / b.", &["a.", "b."]);
        check_conflict("a. / = / b. / > / d.", &["a.", "d."]);
        check_conflict("a. / < / b. / = / c.", &["a."]);
    }

    #[test]
    fn markers_in_a_comment_or_in_quotes_are_text() {
        check("/*\n<<<<<<< a\n=======\n>>>>>>> b\n*/ a.", &["a."]);
        check("/*\n<<<<<<< a\n*/ a. /*\n>>>>>>> a\n=======\n*/ b.", &["a.", "b."]);
        check("a('\n<<<<<<< a\n=======\n>>>>>>> b\n').", &["a('\n<<<<<<< a\n=======\n>>>>>>> b\n')."]);
    }
}
