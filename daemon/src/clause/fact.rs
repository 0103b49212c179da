//! Facts built from data, which is never read as Prolog and needs no trip to the engine.

use std::borrow::Cow;
use std::fmt::Write;

use plkb_readers::Value;

use super::{Clause, ClauseId, IdBuilder, Kind, Predicate};

/// An argument of such a fact.
#[derive(Clone, Copy, Debug)]
pub enum Scalar<'a> {
    Atom(&'a str),
    Integer(i64),
    /// Decimal digits with an optional minus, and no leading zero.
    BigInteger(&'a str),
    /// Must be finite.
    Float(f64),
}

/// The fact with these arguments, of which there is at least one.
///
/// Nothing here checks that the predicate's name is free: where a user chooses it, have the
/// engine read one of its facts first.
pub fn ground(predicate: &Predicate, arguments: &[Scalar<'_>]) -> Clause {
    let mut id = IdBuilder::default();
    id.compound(predicate.name().as_bytes(), arguments.len());
    let mut text = quoted(predicate.name()).into_owned();
    for (index, argument) in arguments.iter().enumerate() {
        text.push_str(if index == 0 { "(" } else { ", " });
        argument.write(&mut text, &mut id);
    }
    text.push_str(").");
    Clause { id: id.finish(), predicate: predicate.clone(), kind: Kind::Fact, text, mark: None }
}

/// The directive that keeps a stored predicate defined when it has no clause.
pub fn dynamic(predicate: &Predicate) -> Clause {
    let (mut id, arity) = (IdBuilder::default(), predicate.arity().unwrap_or_default().to_string());
    id.compound(b":-", 1);
    id.compound(b"dynamic", 1);
    id.compound(b"/", 2);
    id.atom(predicate.name().as_bytes());
    id.exact_number(arity.as_bytes());
    // The name may be an operator.
    let text = format!(":- dynamic(({})/{arity}).", quoted(predicate.name()));
    Clause { id: id.finish(), predicate: Predicate::directives(), kind: Kind::Implied, text, mark: None }
}

/// The id and the text of the fact for a source's row.
pub fn of_values(name: &str, values: &[Value]) -> (ClauseId, String) {
    let (mut id, mut text) = (IdBuilder::default(), quoted(name).into_owned());
    id.compound(name.as_bytes(), values.len());
    for (index, value) in values.iter().enumerate() {
        text.push_str(if index == 0 { "(" } else { ", " });
        write_value(value, &mut text, &mut id);
    }
    (id.finish(), text + ").")
}

fn write_value(value: &Value, text: &mut String, id: &mut IdBuilder) {
    match value {
        Value::Text(name) => Scalar::Atom(name).write(text, id),
        Value::Integer(number) => Scalar::Integer(*number).write(text, id),
        Value::BigInteger(digits) => Scalar::BigInteger(digits).write(text, id),
        Value::Float(number) => Scalar::Float(*number).write(text, id),
        Value::Tagged(tag, name) => {
            id.compound(tag.as_bytes(), 1);
            text.extend([tag, "("]);
            Scalar::Atom(name).write(text, id);
            text.push(')');
        }
        Value::List(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { ", " });
                id.compound(b"[|]", 2);
                write_value(item, text, id);
            }
            id.empty_list();
            text.push(']');
        }
    }
}

impl Scalar<'_> {
    fn write(self, text: &mut String, id: &mut IdBuilder) {
        let start = text.len();
        match self {
            Scalar::Atom(name) => {
                text.push_str(&quoted(name));
                id.atom(name.as_bytes());
            }
            Scalar::Integer(value) => {
                let _ = write!(text, "{value}");
                id.exact_number(&text.as_bytes()[start..]);
            }
            Scalar::BigInteger(digits) => {
                text.push_str(digits);
                id.exact_number(digits.as_bytes());
            }
            Scalar::Float(value) => {
                text.push_str(&float_text(value));
                id.float(value);
            }
        }
    }
}

/// An atom as Prolog text.
pub fn quoted(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain {
        return name.into();
    }
    let mut text = String::with_capacity(name.len() + 2);
    text.push('\'');
    for character in name.chars() {
        match character {
            '\'' => text.push_str("\\'"),
            '\\' => text.push_str("\\\\"),
            '\n' => text.push_str("\\n"),
            '\t' => text.push_str("\\t"),
            _ if character.is_control() || is_invisible(character) => {
                let _ = write!(text, "\\x{:X}\\", u32::from(character));
            }
            _ => text.push(character),
        }
    }
    text.push('\'');
    text.into()
}

/// Marks and separators that an editor may drop, and those that SWI-Prolog refuses to read bare
/// because they reorder text on the screen.
pub(super) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Standard Prolog wants a fraction before the exponent.
fn float_text(value: f64) -> String {
    let text = format!("{value:?}");
    if text.contains('.') { text } else { text.replacen('e', ".0e", 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_quoted_and_floats_have_a_fraction() {
        let arguments = [Scalar::Atom("it's\n\\"), Scalar::Atom("ok"), Scalar::Integer(-3), Scalar::Float(1e22)];
        assert_eq!(ground(&Predicate::new("My row", 4), &arguments).text, r"'My row'('it\'s\n\\', ok, -3, 1.0e22).");
    }
}
