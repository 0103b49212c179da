//! The values that a caller gives to variables.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{Error, Result, excerpt};

/// Well within what a child's JSON reader takes.
const MAX_LIST_DEPTH: usize = 100;

/// A value for each name: a string for an atom, a number, a list, or `{"n": DIGITS}` for an integer beyond 64 bits.
#[derive(Default, Serialize)]
pub struct Bind(BTreeMap<String, Value>);

impl Bind {
    /// From a request's `bind` and `bind_json`.
    pub fn new(atoms: &BTreeMap<String, String>, json: &BTreeMap<String, String>) -> Result<Self> {
        let mut values: BTreeMap<_, _> = atoms.iter().map(|(name, text)| (name.clone(), json!(text))).collect();
        for (name, text) in json {
            let refuse = |why: String| {
                let error = Error::invalid_argument("bind_json", format!("{} {why}", excerpt(name)));
                error.hint(r#"Give it once, as JSON such as 22 or [1, "a"]. For plain text, use `<<bind>>`."#)
            };
            let value = serde_json::from_str(text).map_err(|cause| refuse(format!("is not JSON: {cause}")))?;
            let value = term(value, 0).map_err(|why| refuse(why.into()))?;
            if values.insert(name.clone(), value).is_some() {
                return Err(refuse("is given twice".into()));
            }
        }
        Ok(Self(values))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A name that is a word of the text.
    pub fn word_of<'a>(&self, text: &'a str) -> Option<&'a str> {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').find(|&word| self.0.contains_key(word))
    }

    /// Whether any name occurs in the text, as a variable or otherwise.
    pub fn occurs_in(&self, text: &str) -> bool {
        self.0.keys().any(|name| text.contains(name))
    }
}

fn term(value: Value, depth: usize) -> Result<Value, &'static str> {
    match value {
        Value::Object(_) => Err("holds an object, which is no Prolog value"),
        Value::Array(_) if depth == MAX_LIST_DEPTH => Err("nests too deep"),
        Value::Array(items) => items.into_iter().map(|item| term(item, depth + 1)).collect(),
        Value::Number(number) if number.is_i64() || number.is_f64() => Ok(number.into()),
        Value::Number(number) if number.as_str().contains(['.', 'e', 'E']) => Err("is too large for a float"),
        Value::Number(number) => Ok(json!({"n": number.as_str()})),
        atom => Ok(atom),
    }
}
