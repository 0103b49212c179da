//! The table messages name the flags of `plkb import`. A source has the same options, written in Prolog.

use super::TableError;
use crate::Fault;

/// What follows a flag.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    One,
    List,
}

const FLAGS: [(&str, Takes); 11] = [
    ("columns", Takes::List),
    ("decimal", Takes::One),
    ("delimiter", Takes::One),
    ("distinct", Takes::Nothing),
    ("encoding", Takes::One),
    ("header-line", Takes::One),
    ("no-header", Takes::Nothing),
    ("row-numbers", Takes::Nothing),
    ("sheet", Takes::One),
    ("table", Takes::One),
    ("text", Takes::List),
];

/// Rewords `--decimal point` as `decimal(point)`, and so on. With no value, `--decimal` becomes `decimal/1`.
pub fn in_option_syntax(message: &str) -> String {
    let (mut reworded, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once("--") {
        reworded.push_str(before);
        let (flag, after_flag) = split_word(after);
        let starts_word = reworded.is_empty() || reworded.ends_with([' ', '(']);
        rest = after_flag;
        let Some(&(_, takes)) = FLAGS.iter().find(|(known, _)| starts_word && *known == flag) else {
            reworded.push_str(&format!("--{flag}"));
            continue;
        };
        reworded.push_str(&flag.replace('-', "_"));
        match split_value(flag, rest) {
            _ if takes == Takes::Nothing => {}
            None => reworded.push_str("/1"),
            Some((value, after_value)) => {
                reworded.push_str(&if takes == Takes::List { format!("([{value}])") } else { format!("({value})") });
                rest = after_value;
            }
        }
    }
    reworded + rest
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').unwrap_or(text.len()))
}

/// The flag's value as a Prolog term, and the text after it. `None` if the sentence simply goes on.
fn split_value<'a>(flag: &str, text: &'a str) -> Option<(String, &'a str)> {
    let text = text.strip_prefix(' ')?;
    if let Some(quoted) = text.strip_prefix('\'') {
        // A name may hold an apostrophe of its own, as in 'owner's team'.
        let closes = |&end: &usize| !quoted[end + 1..].starts_with(|c: char| c.is_alphanumeric() || c == '\'');
        let end = quoted.match_indices('\'').map(|(end, _)| end).find(closes)?;
        // A separator is already written with the escapes that Prolog has, as in '\t'.
        let term = if flag == "delimiter" { text[..end + 2].to_owned() } else { atom(&quoted[..end]) };
        return Some((term, &quoted[end + 1..]));
    }
    let (word, rest) = split_word(text);
    match flag {
        "header-line" if word.parse::<usize>().is_ok() => Some((word.to_owned(), rest)),
        "decimal" if matches!(word, "point" | "comma") => Some((word.to_owned(), rest)),
        "encoding" if encoding_rs::Encoding::for_label(word.as_bytes()).is_some() => Some((atom(word), rest)),
        _ => None,
    }
}

fn atom(name: &str) -> String {
    let is_bare = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { format!("'{}'", name.replace('\\', "\\\\").replace('\'', "\\'")) }
}

impl From<TableError> for Fault {
    fn from(error: TableError) -> Self {
        let detail = error.detail.strip_prefix(&format!("line {}: ", error.line)).unwrap_or(&error.detail);
        Self::malformed(error.line, in_option_syntax(detail)).hint(in_option_syntax(&error.hint))
    }
}
