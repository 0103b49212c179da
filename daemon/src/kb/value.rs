//! Values as the engine sends them, and as callers get them.

use plkb_proto::term::Kind;
use plkb_proto::{Row, Term, TermList};
use serde_json::Value;

/// From the form in `docs/engine.md`.
pub fn term(value: Value) -> Term {
    let kind = match value {
        Value::String(atom) => Kind::Atom(atom),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => Kind::Integer(integer),
            None => Kind::Float(number.as_f64().unwrap_or_default()),
        },
        Value::Array(items) => Kind::List(TermList { items: items.into_iter().map(term).collect() }),
        Value::Object(tagged) => match tagged.into_iter().next() {
            Some((tag, Value::String(text))) if tag == "s" => Kind::String(text),
            Some((tag, Value::String(text))) if tag == "n" => Kind::Number(text),
            Some((tag, Value::String(text))) if tag == "v" => Kind::Variable(text),
            Some((_, Value::String(text))) => Kind::Text(text),
            _ => return Term::default(),
        },
        constant => Kind::Atom(constant.to_string()),
    };
    Term { kind: Some(kind) }
}

pub fn row(values: Vec<Value>, constraints: Vec<String>) -> Row {
    Row { values: values.into_iter().map(term).collect(), constraints }
}

/// About how long the row is as a JSON object.
pub fn json_bytes(columns: &[String], row: &Row) -> usize {
    let keys: usize = columns.iter().map(|name| name.len() + 4).sum();
    let constraints: usize = row.constraints.iter().map(|text| text_bytes(text) + 1).sum();
    2 + keys + constraints + row.values.iter().map(term_bytes).sum::<usize>()
}

fn term_bytes(term: &Term) -> usize {
    match &term.kind {
        Some(Kind::Atom(text) | Kind::String(text) | Kind::Number(text) | Kind::Text(text) | Kind::Variable(text)) => {
            text_bytes(text)
        }
        Some(Kind::Integer(value)) => {
            value.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(*value < 0)
        }
        Some(Kind::Float(value)) => format!("{value:?}").len(),
        Some(Kind::List(list)) => 2 + list.items.iter().map(|item| term_bytes(item) + 1).sum::<usize>(),
        None => 0,
    }
}

fn text_bytes(text: &str) -> usize {
    2 + text.len() + text.bytes().filter(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).count()
}
