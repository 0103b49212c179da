//! Terms and rows as JSON and as plain text.

use serde_json::{Map, Value};

use crate::proto::term::Kind;
use crate::proto::{Binding, Row, Term};

/// A term as JSON: numbers and proper lists as such, all else as text.
pub fn json(term: &Term) -> Value {
    match &term.kind {
        Some(Kind::Atom(text) | Kind::String(text) | Kind::Number(text) | Kind::Text(text) | Kind::Variable(text)) => {
            text.as_str().into()
        }
        Some(Kind::Integer(number)) => (*number).into(),
        Some(Kind::Float(number)) => (*number).into(),
        Some(Kind::List(list)) => list.items.iter().map(json).collect(),
        None => Value::Null,
    }
}

/// A term as one cell of a table: text without quotes, and a list as JSON.
pub fn text(term: &Term) -> String {
    plain(&json(term))
}

/// A JSON value as one cell of a table.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => crate::integers::digits(other).map_or_else(|| other.to_string(), str::to_owned),
    }
}

/// A row as an object with a key for each column, and `_constraints` if it has any.
pub fn row(columns: &[String], row: &Row) -> Value {
    let mut object: Map<String, Value> = columns.iter().cloned().zip(row.values.iter().map(json)).collect();
    if !row.constraints.is_empty() {
        object.insert("_constraints".into(), row.constraints.clone().into());
    }
    object.into()
}

/// Rows as an array of objects.
pub fn rows(columns: &[String], rows: &[Row]) -> Value {
    rows.iter().map(|each| row(columns, each)).collect()
}

/// Bindings as one object.
pub fn bindings(bindings: &[Binding]) -> Value {
    let entry = |binding: &Binding| (binding.name.clone(), binding.value.as_ref().map_or(Value::Null, json));
    bindings.iter().map(entry).collect::<Map<_, _>>().into()
}
