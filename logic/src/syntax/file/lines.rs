//! Files with a formula on each line.

use super::Contents;
use crate::syntax::lexer::quoted_length;
use crate::syntax::{InputError, Span, Vocabulary, parse};

pub(super) fn read(text: &str, max_nesting: usize) -> Result<Contents, InputError> {
    let bare = without_comments(text);
    let (mut contents, mut vocabulary, mut start) = (Contents::default(), Vocabulary::default(), 0);
    for (line, number) in bare.split_inclusive('\n').zip(1..) {
        let (formula, offset) = (line.trim(), start + line.len() - line.trim_start().len());
        start += line.len();
        if !formula.is_empty() {
            parse(formula, max_nesting)
                .and_then(|statement| vocabulary.admit(&statement, &format!("the formula on line {number}")))
                .map_err(|error| relocate(error, text, formula, offset))?;
            contents.premises.push(formula.to_owned());
        }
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

/// The text with a space for each byte of its comments, so that places in it are places in the file.
fn without_comments(text: &str) -> String {
    let mut bare = String::with_capacity(text.len());
    while let Some(next) = text[bare.len()..].chars().next() {
        let rest = &text[bare.len()..];
        let line = || &rest[..rest.find('\n').unwrap_or(rest.len())];
        let blank = match next {
            '%' if rest.starts_with("%BEGIN") => rest.find("END%").map_or(line().len(), |end| end + "END%".len()),
            '%' | '#' => line().len(),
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

/// The bytes of the character that `rest` starts with, or of the whole name if that is a quote closed on its line.
fn unit_length(rest: &str, first: char) -> usize {
    let quoted = matches!(first, '"' | '\'').then(|| quoted_length(rest)).flatten();
    quoted.filter(|&length| !rest[..length].contains('\n')).unwrap_or(first.len_utf8())
}
