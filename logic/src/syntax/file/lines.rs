//! Files with a formula on each line.

use super::{Contents, MAX_WARNINGS};
use crate::syntax::lexer::{is_name_character, quoted_length, word};
use crate::syntax::{InputError, Span, Vocabulary, excerpt, is_numeral, parse};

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
            let after = text[offset + formula.len()..].lines().next().unwrap_or_default();
            if contents.warnings.len() < MAX_WARNINGS && is_cut_at_operator(formula, after, &bare, max_nesting) {
                contents.warnings.push(format!(
                    "On line {number}, % starts a comment, so the formula is only `{}`. Write mod for a remainder, \
                     a percentage with no sign, and # before a comment.",
                    excerpt(formula)
                ));
            }
        }
    }
    Ok(contents)
}

/// Whether the `%` after a formula looks like that of a percentage or of a remainder.
fn is_cut_at_operator(formula: &str, after: &str, file: &str, max_nesting: usize) -> bool {
    let Some(comment) = after.trim_start().strip_prefix('%') else { return false };
    let is_percentage = after.starts_with('%') && formula.ends_with(|c: char| c.is_ascii_digit());
    // In `age = 30 % years`, the word is a remark unless some formula has it too.
    let is_operand = |name: &str| {
        name.chars().count() <= 1
            || is_numeral(name)
            || file.split(|c| !is_name_character(c)).any(|other| other == name)
    };
    let comment = without_comments(comment);
    is_percentage
        || (parse(&format!("{formula} mod {comment}"), max_nesting).is_ok()
            && (comment.contains(['=', '<', '>']) || is_operand(word(comment.trim_start()))))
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
