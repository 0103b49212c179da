//! Tables as people and spreadsheets save them: CSV, TSV, JSON, JSON Lines, workbooks and SQLite.
//!
//! A file is read whole and checked before anything is stored. What could be read in two ways is
//! refused with its line and the option that settles it.

mod columns;
mod container;
mod database;
mod database_file;
mod delimited;
mod encoding;
mod grid;
mod header;
mod json;
mod layout;
mod numbers;
mod option_syntax;
mod quotes;
pub mod spreadsheet;
#[cfg(test)]
mod tests;
mod workbook;
mod workbook_cells;

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use crate::Value;

pub use self::columns::Column;
pub use self::container::{Container, container_of};
pub use self::database::read_database;
pub use self::encoding::decode;
pub use self::grid::{Grid, Origin};
pub use self::numbers::Decimal;
pub use self::numbers::plain as plain_number;
pub use self::option_syntax::in_option_syntax;
pub use self::workbook::read_workbook;

/// What the user says about a file. The defaults leave everything to be found out.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Columns that stay text even if they hold only numbers.
    pub text_columns: Vec<String>,
    pub equal_rows: EqualRows,
    pub header: Header,
    pub delimiter: Option<u8>,
    /// With it, numbers may also group their thousands.
    pub decimal: Option<Decimal>,
    /// An encoding's name, such as `windows-1251`.
    pub encoding: Option<String>,
}

/// What to do about equal rows, which would become one fact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum EqualRows {
    #[default]
    Refuse,
    /// Put each row's number before its cells.
    Number,
    /// Keep the first of each.
    Distinct,
}

/// Where the names of the columns are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Header {
    #[default]
    Find,
    Line(usize),
    Absent,
}

impl EqualRows {
    /// From the two flags that choose it.
    pub fn chosen(row_numbers: bool, distinct: bool) -> Self {
        match (row_numbers, distinct) {
            (true, _) => Self::Number,
            (_, true) => Self::Distinct,
            _ => Self::Refuse,
        }
    }
}

impl Header {
    /// From the two flags that choose it.
    pub fn chosen(line: Option<usize>, is_absent: bool) -> Self {
        line.map_or(if is_absent { Self::Absent } else { Self::Find }, Self::Line)
    }
}

/// Why a file cannot be read.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{detail}")]
pub struct TableError {
    /// 0 if the fault has no one place.
    pub line: usize,
    pub detail: String,
    pub hint: String,
}

impl TableError {
    pub fn at(line: usize, problem: impl AsRef<str>, hint: impl Into<String>) -> Self {
        Self { line, detail: format!("line {line}: {}", problem.as_ref()), hint: hint.into() }
    }

    fn whole(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { line: 0, detail: problem.into(), hint: hint.into() }
    }
}

/// A checked table.
#[derive(Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    /// How the file was read, where that is not plain: its encoding, a skipped title.
    pub notes: Vec<String>,
    /// What may not be as the user means it.
    pub warnings: Vec<String>,
    grid: Grid,
    /// The grid's rows that are kept.
    kept: Vec<usize>,
}

/// Reads a file's bytes. The format is found from the content.
pub fn read(bytes: &[u8], options: &Options) -> Result<Table, TableError> {
    read_columns(bytes, options, &[])
}

/// As [`read`], but keeps only the named columns, in this order. An empty list keeps all.
///
/// For a table with neither rows nor a header, such as `[]`, the list gives the columns.
pub fn read_columns(bytes: &[u8], options: &Options, names: &[String]) -> Result<Table, TableError> {
    into_table(parse(bytes, options)?, options, names)
}

/// Picks and types the columns, and checks for equal rows.
fn into_table(mut grid: Grid, options: &Options, names: &[String]) -> Result<Table, TableError> {
    if grid.names.is_empty() {
        grid.names = names.to_vec();
    }
    let (mut notes, mut warnings) = (std::mem::take(&mut grid.notes), std::mem::take(&mut grid.warnings));
    warnings.extend(grid.short_lines.first().map(|line| {
        let count = grid.short_lines.len();
        format!("rows with too few cells: {count}, the first on line {line}; their last cells were read as empty")
    }));
    let columns = columns::of(&grid, options, names, &mut notes, &mut warnings)?;
    let mut table = Table { columns, notes, warnings, kept: (0..grid.rows()).collect(), grid };
    match options.equal_rows {
        EqualRows::Number => table.columns.insert(0, Column::row_numbers()),
        choice => table.drop_equal_rows(choice)?,
    }
    Ok(table)
}

/// The cells of a file that plkb wrote, as text. Such a file has a short row only if it was cut off.
pub fn read_grid(bytes: &[u8], options: &Options) -> Result<Grid, TableError> {
    let grid = parse(bytes, options)?;
    match grid.short_lines.first() {
        Some(&line) => Err(TableError::at(line, "the row has too few cells", "give each row a cell for every column")),
        None => Ok(grid),
    }
}

fn parse(bytes: &[u8], options: &Options) -> Result<Grid, TableError> {
    let (text, note) = decode(bytes, options.encoding.as_deref())?;
    let text = without_code_fence(&text);
    if text.trim().is_empty() {
        return Err(TableError::whole("the file is empty", "save or export the table again"));
    }
    refuse_conflict(text)?;
    let is_json = options.delimiter.is_none() && json::starts_like_json(text);
    let mut grid = if is_json { json::read(text)? } else { delimited::read(text, options)? };
    grid.notes.extend(note);
    Ok(grid)
}

pub(crate) fn refuse_conflict(text: &str) -> Result<(), TableError> {
    let hint = "keep one side and delete the marker lines, or check out one version";
    conflict_line(text).map_or(Ok(()), |line| Err(TableError::at(line, "a merge conflict starts here", hint)))
}

/// Where git has left both sides of a change.
fn conflict_line(text: &str) -> Option<usize> {
    let mut lines = text.contains("<<<<<<< ").then(|| text.lines())?;
    let start = lines.position(|line| line.starts_with("<<<<<<< "))?;
    lines.any(|line| line.starts_with(">>>>>>> ")).then_some(start + 1)
}

/// A table copied from a chat comes between fences. Its lines keep their numbers.
pub fn without_code_fence(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.and_then(|inside| inside.find(['\r', '\n']).map(|end| &inside[end..])).unwrap_or(text)
}

impl Table {
    pub fn row_count(&self) -> usize {
        self.kept.len()
    }

    /// A row's values, one for each of [`Table::columns`]. Rows count from 0.
    pub fn row(&self, row: usize) -> impl Iterator<Item = Value> {
        self.values(self.kept[row])
    }

    /// The line at which a row starts.
    pub fn line(&self, row: usize) -> usize {
        self.grid.line(self.kept[row])
    }

    fn values(&self, row: usize) -> impl Iterator<Item = Value> {
        self.columns.iter().map(move |column| column.value(&self.grid, row))
    }

    /// Rows are compared as facts, so `1.50` equals `1.5`.
    fn drop_equal_rows(&mut self, choice: EqualRows) -> Result<(), TableError> {
        let hashing = RandomState::new();
        let mut first_with: HashMap<u64, usize> = HashMap::with_capacity(self.kept.len());
        let mut kept = Vec::with_capacity(self.kept.len());
        for &row in &self.kept {
            let mut hasher = hashing.build_hasher();
            self.values(row).for_each(|value| hash(&value, &mut hasher));
            let first = *first_with.entry(hasher.finish()).or_insert(row);
            if first == row || self.values(first).ne(self.values(row)) {
                kept.push(row);
            } else if choice == EqualRows::Refuse {
                return Err(TableError::at(
                    self.grid.line(row),
                    format!("the row equals that of line {}, and the two would be one fact", self.grid.line(first)),
                    "add --row-numbers to keep both, or --distinct to keep one",
                ));
            }
        }
        if kept.len() < self.kept.len() {
            self.notes.push(format!("repeated rows left out: {}", self.kept.len() - kept.len()));
        }
        self.kept = kept;
        Ok(())
    }
}

fn hash(value: &Value, hasher: &mut impl Hasher) {
    match value {
        Value::Text(text) | Value::BigInteger(text) => text.hash(hasher),
        Value::Integer(number) => number.hash(hasher),
        Value::Float(number) => number.to_bits().hash(hasher),
        Value::List(_) | Value::Tagged(..) => {}
    }
}
