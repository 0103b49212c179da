//! Files of formulas: one a line, or in Prover9's lists.

use std::ops::Range;

use super::lexer::quoted_length;
use super::prover9::{self, Lists};
use super::{InputError, Span, Vocabulary, parse};

/// The formulas of a file, each known to parse, and written so that it means here what it means there.
#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    pub premises: Vec<String>,
    pub goals: Vec<String>,
    pub warnings: Vec<String>,
}

/// Reads a file. An error's span counts in the whole file.
pub fn read(text: &str, max_nesting: usize) -> Result<Contents, InputError> {
    let text = &without_bare_returns(text);
    let bare = without_comments(text);
    let has_lists = bare.split(['.', '\n']).any(|piece| prover9::list_name(piece).is_some());
    let mut lists = if has_lists {
        let lists = Lists::of(&bare, pieces(&bare, '.'));
        lists.map_err(|(bytes, message, advice)| InputError::at(text, bytes, message, advice))?
    } else {
        Lists::premises(pieces(&bare, '\n'))
    };
    let mut contents = Contents::default();
    let mut vocabulary = Vocabulary::default();
    let (mut line, mut counted) = (1, 0);
    for (bytes, is_goal) in std::mem::take(&mut lists.formulas) {
        line += bare[counted..bytes.start].matches('\n').count();
        counted = bytes.start;
        let formula = &bare[bytes.clone()];
        let statement = parse(formula, max_nesting)
            .and_then(|it| vocabulary.admit(&it, &format!("the formula on line {line}")).map(|()| it))
            .map_err(|error| relocate(error, text, formula, bytes.start))?;
        let meant = if has_lists { lists.meaning(&statement, is_goal, max_nesting) } else { Ok(formula.to_owned()) };
        let meant = meant.map_err(|error| relocate(error, text, formula, bytes.start))?;
        if is_goal { &mut contents.goals } else { &mut contents.premises }.push(meant);
    }
    Ok(Contents { warnings: lists.warnings(), ..contents })
}

/// A carriage return alone ends a line too. Every place in the text stays where it is.
fn without_bare_returns(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

fn relocate(error: InputError, file: &str, formula: &str, offset: usize) -> InputError {
    let byte = |character: u32| formula.char_indices().nth(character as usize).map_or(formula.len(), |(at, _)| at);
    // A place inside a blanked comment may be inside one of the comment's characters.
    let place = |character| (0..=offset + byte(character)).rfind(|&at| file.is_char_boundary(at)).unwrap_or(0);
    let span = error.span.map(|span| Span::of(file, place(span.start)..place(span.end)));
    InputError { context: file.to_owned(), span, ..error }
}

/// The text with a space for each byte of its comments, so that places in it are places in the file.
fn without_comments(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    while let Some(next) = text[bare.len()..].chars().next() {
        let rest = &text[bare.len()..];
        let line = || &rest[..rest.find('\n').unwrap_or(rest.len())];
        let blank = match next {
            '%' if rest.starts_with("%BEGIN") => rest.find("END%").map_or(line().len(), |end| end + "END%".len()),
            '#' => attribute_length(line()).unwrap_or(line().len()),
            '%' => line().len(),
            '\u{feff}' => next.len_utf8(),
            _ => 0,
        };
        if blank > 0 {
            bare.extend(rest[..blank].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            bare.push_str(&rest[..unit_length(rest, next)]);
        }
    }
    bare
}

/// Prover9's `# label(…)` stands before the formula's period, which must stay.
fn attribute_length(line: &str) -> Option<usize> {
    let name = line[1..].trim_start();
    (name.starts_with("label(") || name.starts_with("answer(")).then_some(())?;
    let mut depth = 0_usize;
    let end = line.find(|c| match c {
        '(' => {
            depth += 1;
            false
        }
        ')' => {
            depth -= 1;
            depth == 0
        }
        _ => false,
    });
    Some(end? + 1)
}

/// The bytes of the character that `rest` starts with, or of the whole name if that is a quote closed on its line.
fn unit_length(rest: &str, first: char) -> usize {
    let quoted = matches!(first, '"' | '\'').then(|| quoted_length(rest)).flatten();
    quoted.filter(|&length| !rest[..length].contains('\n')).unwrap_or(first.len_utf8())
}

/// The trimmed, non-empty stretches between unquoted separators.
fn pieces(text: &str, separator: char) -> Vec<Range<usize>> {
    let mut stretches = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(next) = text[at..].chars().next() {
        if next == separator {
            stretches.push(start..at);
            start = at + 1;
        }
        at += unit_length(&text[at..], next);
    }
    stretches.push(start..at);
    let trim = |bytes: Range<usize>| {
        let start = bytes.end - text[bytes.clone()].trim_start().len();
        start..start + text[bytes].trim().len()
    };
    stretches.into_iter().map(trim).filter(|bytes| !bytes.is_empty()).collect()
}
