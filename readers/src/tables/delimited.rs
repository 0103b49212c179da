//! CSV and TSV.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::layout::{self, Layout};
use super::quotes::standardise;
use super::{Grid, Options, Origin, TableError, spreadsheet};

/// One row of the file. Spaces around a cell are dropped, unless they are within its quotes.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub line: usize,
    pub cells: Vec<String>,
    pub is_after_blank: bool,
    /// Whether a space follows a delimiter, as it would in a sentence.
    pub is_spaced: bool,
}

impl Record {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub fn read(text: &str, options: &Options) -> Result<Grid, TableError> {
    let Layout { delimiter, names, data_line, notes, warnings } = layout::find(text, options)?;
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(names.len(), |last| last + 1);
    let standard = standardise(text, delimiter.into());
    let (mut grid, mut records) = (Grid::default(), Records::new(&standard.text, delimiter, data_line));
    while let Some(Record { line, cells, .. }) = records.next()? {
        if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            let mut hint = "put a cell that holds the separator in double quotes".to_owned();
            if cells.iter().any(|cell| cell.ends_with('\\')) {
                hint += ", and write a quote within it twice; a backslash escapes neither";
            } else if (grid.rows() == 0 || named == 1) && !names.iter().all(String::is_empty) {
                hint = format!("if this row names the columns, add --header-line {line}; or else {hint}");
            }
            let problem = format!("the row has {} cells, and the table has {named} columns", cells.len());
            return Err(TableError::at(*line, problem, hint));
        } else if cells.len() < named {
            grid.short_lines.push(*line);
        } else if named > 1 && cells[..named] == names[..named] {
            return Err(TableError::at(*line, "the header comes again", "delete the line, or split the file"));
        }
        for cell in cells.iter().take(names.len()) {
            match spreadsheet::unguarded(cell) {
                Some(text) => grid.push_cell(text, Origin::Text),
                None => grid.push_cell(cell, Origin::Open),
            }
        }
        grid.end_row(*line);
    }
    grid.names = names.iter().map(|name| spreadsheet::unguarded(name).unwrap_or(name).to_owned()).collect();
    (grid.delimiter, grid.notes, grid.warnings) = (Some(delimiter), notes, [warnings, standard.warnings].concat());
    standard.fault.map_or(Ok(grid), Err)
}

/// The rows of [standard CSV](standardise) that have a filled cell, from a given line on.
pub struct Records<'a> {
    text: &'a [u8],
    first_line: usize,
    reader: Reader<&'a [u8]>,
    fields: StringRecord,
    record: Record,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8, first_line: usize) -> Self {
        let text = text.as_bytes();
        let reader = ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text);
        Self { text, first_line, reader, fields: StringRecord::new(), record: Record::default() }
    }

    pub fn next(&mut self) -> Result<Option<&Record>, TableError> {
        let Self { text, first_line, reader, fields, record } = self;
        record.is_after_blank = false;
        loop {
            let (byte, line) = (reader.position().byte() as usize, reader.position().line() as usize);
            let unreadable = |cause: csv::Error| TableError::at(line, cause.to_string(), "check --delimiter");
            if !reader.read_record(fields).map_err(unreadable)? {
                return Ok(None);
            }
            let empty_lines = text[byte..].iter().take_while(|&&byte| byte == b'\n').count();
            (record.line, record.is_spaced) = (line + empty_lines, false);
            record.cells.resize(fields.len(), String::new());
            let mut start = byte + empty_lines;
            for (column, (field, cell)) in fields.iter().zip(&mut record.cells).enumerate() {
                let is_quoted = text.get(start) == Some(&b'"');
                record.is_spaced |= column > 0 && text.get(start) == Some(&b' ');
                start += field.len() + 1 + if is_quoted { 2 + field.matches('"').count() } else { 0 };
                cell.clear();
                cell.push_str(if is_quoted { field } else { field.trim_matches([' ', '\t']) });
            }
            if record.line >= *first_line {
                record.is_after_blank |= empty_lines > 0 || record.filled() == 0;
                if record.filled() > 0 {
                    return Ok(Some(record));
                }
            }
        }
    }
}
