//! Files of formulas: one a line, or in Prover9's lists.

use std::ops::Range;

use super::lexer::quoted_length;
use super::{InputError, Span, Vocabulary, parse};

/// The formulas of a file, each known to parse.
#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    pub premises: Vec<String>,
    pub goals: Vec<String>,
}

/// Prover9's settings, which tune its search and do not change what follows.
const SETTINGS: [&str; 6] = ["set(", "clear(", "assign(", "predicate_order(", "function_order(", "lex("];

/// Reads a file. An error's span counts in the whole file.
pub fn read(text: &str, max_nesting: usize) -> Result<Contents, InputError> {
    let bare = without_comments(text);
    let has_lists = bare.lines().any(|line| list_name(line.split('.').next().unwrap_or_default()).is_some());
    let formulas = if has_lists {
        lists(&bare).map_err(|(bytes, message, advice)| InputError::at(text, bytes, message, advice))?
    } else {
        pieces(&bare, '\n').into_iter().map(|bytes| (bytes, false)).collect()
    };
    let mut contents = Contents::default();
    let mut vocabulary = Vocabulary::default();
    let (mut line, mut counted) = (1, 0);
    for (bytes, is_goal) in formulas {
        line += bare[counted..bytes.start].matches('\n').count();
        counted = bytes.start;
        let formula = &bare[bytes.clone()];
        parse(formula, max_nesting)
            .and_then(|statement| vocabulary.admit(&statement, &format!("the formula on line {line}")))
            .map_err(|error| relocate(error, text, formula, bytes.start))?;
        if is_goal { &mut contents.goals } else { &mut contents.premises }.push(formula.to_owned());
    }
    Ok(contents)
}

fn relocate(error: InputError, file: &str, formula: &str, offset: usize) -> InputError {
    let byte = |character: u32| formula.char_indices().nth(character as usize).map_or(formula.len(), |(at, _)| at);
    // A place inside a blanked comment may be inside one of the comment's characters.
    let place = |character| (0..=offset + byte(character)).rfind(|&at| file.is_char_boundary(at)).unwrap_or(0);
    let span = error.span.map(|span| Span::of(file, place(span.start)..place(span.end)));
    InputError { context: file.to_owned(), span, ..error }
}

type Misplaced = (Range<usize>, &'static str, &'static str);

/// Where each formula is, and whether it is a goal.
fn lists(bare: &str) -> Result<Vec<(Range<usize>, bool)>, Misplaced> {
    const FORM: &str = "Put formulas between `formulas(assumptions).` or `formulas(goals).` and `end_of_list.`, \
                        and end each with a period.";
    let mut formulas = Vec::new();
    let mut open: Option<(Range<usize>, &str)> = None;
    for bytes in pieces(bare, '.') {
        let piece = &bare[bytes.clone()];
        match (&open, list_name(piece)) {
            (None, Some(name @ ("assumptions" | "sos" | "usable" | "goals" | "hints"))) => open = Some((bytes, name)),
            (None, Some(_)) => return Err((bytes, "This kind of list is not known.", FORM)),
            (None, None) if SETTINGS.iter().any(|setting| piece.starts_with(setting)) => {}
            (None, None) => return Err((bytes, "This is outside every list.", FORM)),
            (Some(_), Some(_)) => break,
            (Some(_), None) if piece == "end_of_list" => open = None,
            (Some(_), None) if piece.ends_with("end_of_list") => {
                return Err((bytes, "The last formula of this list has no period.", FORM));
            }
            (Some((_, "hints")), None) => {}
            (Some((_, name)), None) => formulas.push((bytes, *name == "goals")),
        }
    }
    open.map_or(Ok(formulas), |(bytes, _)| Err((bytes, "This list has no `end_of_list.`", FORM)))
}

fn list_name(piece: &str) -> Option<&str> {
    let rest = piece.trim_start().strip_prefix("formulas")?.trim();
    Some(rest.strip_prefix('(')?.strip_suffix(')')?.trim())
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
    let end = line.find(|c| {
        depth += usize::from(c == '(');
        depth -= usize::from(c == ')');
        c == ')' && depth == 0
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
