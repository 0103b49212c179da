//! Rows on standard output: aligned for a person, and tab-separated, CSV or JSON Lines for a program.

use clap::ValueEnum;
use plkb::values;
use plkb_common::csv;
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::console::Console;
use super::terminal::Style;

/// A longer cell pushes its own row out of line rather than widening the column for all.
const MAX_COLUMN_WIDTH: usize = 48;
const GAP: usize = 2;

/// How rows are written. With none given: a table on a terminal, and TSV elsewhere.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Aligned columns under a header
    Table,
    /// Tab-separated, with no header
    Tsv,
    /// Comma-separated, with a header
    Csv,
    /// A JSON object a line
    Jsonl,
}

/// Prints rows as they come. An aligned table takes its widths from the rows so far.
pub struct Table {
    pub format: Format,
    console: Console,
    columns: Vec<String>,
    widths: Vec<usize>,
    started: bool,
}

impl Table {
    pub fn new(console: &Console, format: Option<Format>, columns: &[impl ToString]) -> Self {
        let format = format.unwrap_or(if console.terminal { Format::Table } else { Format::Tsv });
        let columns = columns.iter().map(ToString::to_string).collect();
        Self { format, console: console.clone(), columns, widths: Vec::new(), started: false }
    }

    /// Prints some rows, after the header if they are the first. Cells past the last column are constraints.
    pub fn print(&mut self, rows: impl IntoIterator<Item = Vec<Value>>) {
        let first = !std::mem::replace(&mut self.started, true);
        let header = first.then(|| self.columns.clone());
        let rows = rows.into_iter();
        let text = match self.format {
            Format::Table => self.aligned(header, rows.map(|row| row.iter().map(visible).collect()).collect()),
            Format::Tsv => rows.map(|row| tab_separated(&row) + "\n").collect(),
            Format::Csv => {
                let rows = rows.map(|row| row.iter().map(values::plain).collect());
                header.into_iter().chain(rows).map(csv::record).collect()
            }
            Format::Jsonl => {
                let keys = || self.columns.iter().cloned().chain(["_constraints".into()]);
                rows.map(|row| format!("{}\n", Value::Object(Map::from_iter(keys().zip(row))))).collect()
            }
        };
        self.console.print(&text);
    }

    fn aligned(&mut self, header: Option<Vec<String>>, rows: Vec<Vec<String>>) -> String {
        if rows.is_empty() {
            self.started = header.is_none();
            return String::new();
        }
        for row in header.iter().chain(&rows) {
            self.widths.resize(self.widths.len().max(row.len()), 0);
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.width().min(MAX_COLUMN_WIDTH).max(*width);
            }
        }
        let line = |row: &Vec<String>| {
            let padded =
                |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width.saturating_sub(cell.width()) + GAP);
            row.iter().zip(&self.widths).map(padded).collect::<String>().trim_end().to_owned()
        };
        header.inspect(|header| self.console.styled_line(Style::Bold, &line(header)));
        rows.iter().map(|row| line(row) + "\n").collect()
    }
}

/// One row as a line of TSV, without its line end.
pub fn tab_separated(row: &[Value]) -> String {
    let escaped = |cell| values::plain(cell).replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n");
    row.iter().map(escaped).collect::<Vec<_>>().join("\t")
}

/// A cell on one line, with its control characters spelled out so that its width is known.
fn visible(cell: &Value) -> String {
    let mut shown = String::new();
    for character in values::plain(cell).chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
