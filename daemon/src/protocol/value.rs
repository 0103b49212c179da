//! Values as the engine sends them, and as callers get them.

use plkb_proto::term::Kind;
use plkb_proto::{Row, Term, TermList};
use serde::Deserialize;
use serde_json::Value as Json;

/// A Prolog term, read from the form in docs/engine.md.
#[derive(Deserialize)]
#[serde(try_from = "Json")]
pub struct Value(pub Term);

impl TryFrom<Json> for Value {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        term(json).map(Self).ok_or("a value with an unknown tag")
    }
}

fn term(json: Json) -> Option<Term> {
    let kind = match json {
        Json::String(atom) => Kind::Atom(atom),
        Json::Number(number) => number.as_i64().map(Kind::Integer).or_else(|| number.as_f64().map(Kind::Float))?,
        Json::Array(items) => Kind::List(TermList { items: items.into_iter().map(term).collect::<Option<_>>()? }),
        Json::Object(tagged) => match tagged.into_iter().next()? {
            (tag, Json::String(text)) if tag == "s" => Kind::String(text),
            (tag, Json::String(text)) if tag == "n" => Kind::Number(text),
            (tag, Json::String(text)) if tag == "v" => Kind::Variable(text),
            (tag, Json::String(text)) if tag == "t" => Kind::Text(text),
            _ => return None,
        },
        constant => Kind::Atom(constant.to_string()),
    };
    Some(Term { kind: Some(kind) })
}

pub fn row(values: Vec<Value>, constraints: Vec<String>) -> Row {
    Row { values: values.into_iter().map(|value| value.0).collect(), constraints }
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
