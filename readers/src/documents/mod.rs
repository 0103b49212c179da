//! JSON, JSON Lines, YAML and TOML, as one row for each leaf.

mod json;
mod lines;
mod numbers;
mod toml;
mod yaml;
mod yaml_scalars;
mod yaml_tree;

use plkb_common::limits::MAX_DOCUMENT_NESTING;
use plkb_common::text::{decode, excerpt};

use crate::{Fault, FaultKind, Value, tables};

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
    let text = decode(bytes)?;
    // Both sides of a conflict can be valid, as within a long string, so this cannot wait for a parser's error.
    tables::refuse_conflict(&text)?;
    if text.starts_with("```") {
        return Err(Fault::malformed(1, "the file starts with a Markdown code fence").hint("Delete the ``` lines."));
    }
    let mut output = Output { document: 0, path: Vec::new(), take };
    let result = match syntax {
        Syntax::Json => json::read(&text, &mut output),
        Syntax::JsonLines => json::read_lines(&text, &mut output),
        Syntax::Yaml => yaml::read(&text, &mut output),
        Syntax::Toml => toml::read(&text, &mut output),
    };
    result.map_err(|fault| with_no_break_space_hint(fault, &text))
}

/// Text copied from a web page has no-break spaces, which look like spaces and break the syntax some lines later.
fn with_no_break_space_hint(fault: Fault, file: &str) -> Fault {
    let is_misplaced = |line: &str| {
        line.trim_start_matches(' ').starts_with('\u{a0}') || line.contains(":\u{a0}") || line.contains("=\u{a0}")
    };
    match file.lines().take(fault.line).position(is_misplaced).filter(|_| fault.kind == FaultKind::Malformed) {
        Some(above) => fault.hint(format!("Line {} has a no-break space. Type a plain space there.", above + 1)),
        None => fault,
    }
}

/// Where a reader is in the file's documents, and where its leaves go.
struct Output<'a> {
    document: usize,
    path: Vec<Value>,
    take: &'a mut dyn FnMut(Leaf<'_>),
}

impl Output<'_> {
    fn leaf(&mut self, value: Value, line: usize) {
        (self.take)(Leaf { document: self.document, path: &self.path, value, line });
    }

    /// Runs `read` one step further down the path.
    fn under<T>(&mut self, step: Value, read: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let result = read(self);
        self.path.pop();
        result
    }
}

fn text(text: impl Into<String>) -> Value {
    Value::Text(text.into())
}

fn empty_list() -> Value {
    Value::List(Vec::new())
}

fn empty_map() -> Value {
    text("{}")
}

fn too_deep(line: usize) -> Fault {
    let detail = format!("the document nests deeper than the limit of {MAX_DOCUMENT_NESTING} levels");
    Fault { line, ..Fault::new(FaultKind::TooLarge, detail) }
}

/// Programs disagree on which of the two values counts, so either could be a wrong fact.
fn repeated_key(key: &str, line: usize) -> Fault {
    Fault::malformed(line, format!("the key {:?} comes twice", excerpt(key))).hint("Keep one of the two.")
}
