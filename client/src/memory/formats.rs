//! Exports as text, and the facts in such a text.

use plkb_proto::facts::EXPORT_HEADING;
use plkb_readers::tables::{self, Decimal, Grid, Origin, TableError, spreadsheet};
use serde_json::{Deserializer, Map, Value};

use super::facts;
use crate::proto::{ExportReply, Fact, FactType, RememberRequest};
use crate::tables::scalar;
use crate::{Error, Result, integers, values};

/// The keys of a fact's JSON form, with the label always under `label`.
const CSV_COLUMNS: [&str; 17] = [
    "type",
    "name",
    "entity",
    "attribute",
    "metric",
    "key",
    "value",
    "subject",
    "relation",
    "object",
    "tag",
    "statement",
    "rule",
    "probability",
    "label",
    "clause",
    "handle",
];
const TABLE_HINT: &str = "For a table that is not an export of plkb, use `plkb import FILE --predicate NAME`.";

/// The form of an export.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Json,
    Prolog,
    Csv,
}

impl Format {
    pub const NAMES: [&str; 3] = ["json", "prolog", "csv"];

    pub fn named(name: &str) -> Option<Self> {
        clap::ValueEnum::from_str(name, true).ok()
    }

    /// What comes before the facts.
    pub fn heading(self) -> String {
        match self {
            Self::Json => String::new(),
            Self::Prolog => format!("{EXPORT_HEADING}\n"),
            Self::Csv => CSV_COLUMNS.join(",") + "\n",
        }
    }

    /// Each fact of an export's part as text. Only JSON has no line end.
    pub fn entries(self, part: &ExportReply) -> Vec<String> {
        match self {
            Self::Json => part.facts.iter().map(|fact| facts::to_json(fact).to_string()).collect(),
            Self::Prolog => part.prolog.clone(),
            Self::Csv => part.facts.iter().map(csv_record).collect(),
        }
    }

    fn of(content: &str) -> Self {
        let first_line = content.trim_start().split(['\r', '\n']).next().unwrap_or_default();
        if first_line.starts_with(['[', '{']) {
            Self::Json
        } else if first_line.contains(['(', '%']) || first_line.starts_with(":-") || first_line.starts_with("/*") {
            Self::Prolog
        } else {
            Self::Csv
        }
    }
}

fn csv_record(fact: &Fact) -> String {
    let mut object = facts::to_json(&Fact { label: String::new(), ..fact.clone() });
    object["label"] = fact.label.as_str().into();
    spreadsheet::record(CSV_COLUMNS.iter().map(|&column| &object[column]))
}

/// What to store for an export. Without a format, it is found from the content.
pub fn parse(content: &str, format: Option<Format>) -> Result<RememberRequest> {
    let content = tables::without_code_fence(content.trim_start_matches('\u{feff}'));
    let facts = match format.unwrap_or_else(|| Format::of(content)) {
        Format::Prolog => return Ok(RememberRequest { prolog: with_line_feeds(content), ..Default::default() }),
        Format::Json => from_json(content)?,
        Format::Csv => from_csv(content)?,
    };
    Ok(RememberRequest { facts, ..Default::default() })
}

/// Prolog ends a comment only at a line feed, which a file whose lines end in bare carriage returns lacks.
fn with_line_feeds(content: &str) -> String {
    let first_end = content.find(['\r', '\n']).map_or("", |end| &content[end..]);
    let is_bare = first_end.starts_with('\r') && !first_end.starts_with("\r\n");
    if is_bare { content.replace("\r\n", "\n").replace('\r', "\n") } else { content.into() }
}

/// An export's object, its list alone, or a fact a line.
fn from_json(content: &str) -> Result<Vec<Fact>> {
    let mut items = Vec::new();
    for value in Deserializer::from_str(content).into_iter::<Value>() {
        let mut value = value.map_err(|fault| {
            let mut error = Error::invalid(format!("content is not JSON: {fault}"));
            (error.line, error.column) = (fault.line() as u32, fault.column() as u32);
            error.with_hint("Give the text of an export as it is, with its format.")
        })?;
        match value.get_mut("facts").map(Value::take).unwrap_or(value) {
            Value::Array(list) => items.extend(list),
            item => items.push(item),
        }
    }
    facts::from_json(&items, "facts").map_err(|error| {
        let hint = format!("{} {TABLE_HINT}", error.hint);
        error.with_hint(hint)
    })
}

fn from_csv(content: &str) -> Result<Vec<Fact>> {
    if Format::of(content) == Format::Prolog && content.trim_end().ends_with('.') {
        let error = Error::invalid("content looks like Prolog, and its format is given as csv");
        return Err(error.with_hint("Give the format prolog, or none."));
    }
    let grid = tables::read_grid(content.as_bytes(), &tables::Options::default())?;
    if !grid.names.iter().any(|name| CSV_COLUMNS.contains(&name.to_lowercase().as_str())) {
        let error = Error::invalid("content is not an export in CSV: its header names no field of a fact");
        return Err(error.with_hint(format!("Give the format that it has, or none. {TABLE_HINT}")));
    }
    let mut facts = Vec::new();
    for row in 0..grid.rows() {
        let item = csv_item(&grid, row);
        facts::read(&item, &mut facts).map_err(|(field, problem)| {
            let hint = format!("{} {TABLE_HINT}", facts::shapes(&item));
            TableError::at(grid.line(row), format!("{field} {problem}"), hint)
        })?;
    }
    Ok(facts)
}

fn csv_item(grid: &Grid, row: usize) -> Value {
    let mut object = Map::new();
    for (column, name) in grid.names.iter().enumerate() {
        let (text, origin) = grid.cell(row, column);
        let number = || {
            if integers::is_wide(text) {
                return text.parse().ok();
            }
            // A spreadsheet that saves with semicolons writes decimal commas.
            let comma = tables::plain_number(text, Decimal::Comma).filter(|_| grid.delimiter == Some(b';'));
            tables::plain_number(text, Decimal::Point).or(comma).map(|cell| facts::scalar_json(&scalar(cell)))
        };
        let typed = (origin == Origin::Open).then(|| text.to_lowercase().parse().map(Value::Bool).ok().or_else(number));
        object.insert(name.to_lowercase(), typed.flatten().unwrap_or_else(|| text.into()));
    }
    // Every row has every column, so an empty cell is a value only where the type allows an empty one.
    let kind = object.get("type").and_then(|name| FactType::named(&values::plain(name)));
    object.retain(|key, value| *value != "" || (key == "value" && kind.is_some_and(FactType::ends_in_value)));
    object.into()
}

impl From<TableError> for Error {
    fn from(fault: TableError) -> Self {
        let mut hint = fault.hint.chars();
        let first = hint.next().into_iter().flat_map(char::to_uppercase);
        let mut error = Self::invalid(fault.detail);
        error.line = u32::try_from(fault.line).unwrap_or(0);
        error.with_hint(format!("{}.", String::from_iter(first.chain(hint)).trim_end_matches('.')))
    }
}
