//! TOML.

use std::ops::Range;

use plkb_common::limits::MAX_DOCUMENT_NESTING;
use toml_edit::{Document, Item, TableLike, TomlError, Value as Toml};

use super::lines::Lines;
use super::{Output, empty_list, empty_map, numbers, text, too_deep};
use crate::{Fault, FaultKind, Value};

/// `toml_edit` has its own limit, on nested brackets and on the parts of one dotted key.
const PARSER_NESTING: usize = 80;

pub fn read(file: &str, output: &mut Output) -> Result<(), Fault> {
    // A long string must be the same in a checkout on Windows.
    let file = &file.replace("\r\n", "\n");
    let document = Document::parse(file).map_err(|error| fault(file, &error))?;
    let mut walk = Walk { file, path: Vec::new(), leaves: Vec::new() };
    walk.members(document.as_table())?;
    // The parts of one table may be spread over the file.
    walk.leaves.sort_by_key(|&(position, ..)| position);
    let mut lines = Lines::new(file);
    output.document = 1;
    for (position, path, value) in walk.leaves {
        output.path = path.iter().map(Step::value).collect();
        output.leaf(value, lines.at(position));
    }
    Ok(())
}

fn fault(file: &str, error: &TomlError) -> Fault {
    let line = error.span().map_or(0, |span| Lines::new(file).at(span.start));
    if error.message().contains("recurs") {
        let detail = format!("the document nests deeper than the limit of {PARSER_NESTING} levels for TOML");
        return Fault { line, ..Fault::new(FaultKind::TooLarge, detail) };
    }
    Fault::malformed(line, format!("not valid TOML: {}", error.message()))
}

/// Every leaf keeps its path until all are sorted, so the keys are borrowed.
#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Step<'_> {
    fn value(&self) -> Value {
        match *self {
            Self::Key(key) => text(key),
            Self::Index(index) => Value::Integer(index as i64),
        }
    }
}

struct Walk<'a> {
    file: &'a str,
    path: Vec<Step<'a>>,
    /// Each with its position in the file.
    leaves: Vec<(usize, Vec<Step<'a>>, Value)>,
}

type Span = Option<Range<usize>>;

impl<'a> Walk<'a> {
    fn members(&mut self, table: &'a dyn TableLike) -> Result<(), Fault> {
        for (key, item) in table.iter() {
            self.under(Step::Key(key), item.span(), |walk| match item {
                Item::None => Ok(()),
                Item::Value(value) => walk.value(value),
                Item::Table(table) => walk.table(table, table.span()),
                Item::ArrayOfTables(tables) => tables.iter().enumerate().try_for_each(|(index, table)| {
                    walk.under(Step::Index(index), table.span(), |walk| walk.table(table, table.span()))
                }),
            })?;
        }
        Ok(())
    }

    fn table(&mut self, table: &'a dyn TableLike, span: Span) -> Result<(), Fault> {
        if table.is_empty() {
            self.leaf(empty_map(), span);
        }
        self.members(table)
    }

    fn value(&mut self, value: &'a Toml) -> Result<(), Fault> {
        let leaf = match value {
            Toml::InlineTable(table) => return self.table(table, value.span()),
            Toml::Array(items) if items.is_empty() => empty_list(),
            Toml::Array(items) => {
                let mut items = items.iter().enumerate();
                return items.try_for_each(|(at, it)| self.under(Step::Index(at), it.span(), |walk| walk.value(it)));
            }
            Toml::String(string) => text(string.value()),
            Toml::Integer(number) => Value::Integer(*number.value()),
            Toml::Float(number) => numbers::float(*number.value()),
            Toml::Boolean(truth) => text(truth.value().to_string()),
            Toml::Datetime(_) => text(value.span().and_then(|span| self.file.get(span)).unwrap_or_default()),
        };
        self.leaf(leaf, value.span());
        Ok(())
    }

    fn leaf(&mut self, value: Value, span: Span) {
        self.leaves.push((span.unwrap_or_default().start, self.path.clone(), value));
    }

    fn under(
        &mut self,
        step: Step<'a>,
        span: Span,
        read: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.path.len() >= MAX_DOCUMENT_NESTING {
            return Err(too_deep(Lines::new(self.file).at(span.unwrap_or_default().start)));
        }
        self.path.push(step);
        let result = read(self);
        self.path.pop();
        result
    }
}
