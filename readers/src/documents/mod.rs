//! JSON, JSON Lines, YAML and TOML, as one row for each leaf.

use crate::{Fault, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Json,
    JsonLines,
    Yaml,
    Toml,
}

pub struct Leaf<'a> {
    /// Which of the file's documents it is in, from 1.
    pub document: usize,
    /// Keys are [`Value::Text`], and indexes [`Value::Integer`].
    pub path: &'a [Value],
    /// `true`, `false`, `null` and `{}` are texts, and `[]` is an empty list.
    pub value: Value,
    pub line: usize,
}

/// Gives each leaf to `take`, in the order of the file. After an error, those that were given count for nothing.
pub fn read(syntax: Syntax, bytes: &[u8], take: &mut dyn FnMut(Leaf<'_>)) -> Result<(), Fault> {
    let _ = (syntax, bytes, take);
    Err(Fault::malformed(0, "documents are not read yet"))
}
