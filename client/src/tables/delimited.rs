//! CSV and TSV.
//!
//! The `csv` crate takes an unclosed quote, and all that follows it, as one cell without a word,
//! and does not see a quote after a space. Both would be silent misreads, so records are split here.

use std::borrow::Cow;

use super::layout::{self, Layout};
use super::{Grid, Options, Origin, TableError, spreadsheet};

/// One row of the file.
#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// Whether a space follows a delimiter, as it would in a sentence.
    pub is_spaced: bool,
    /// Whether a quote that seemed to open a cell of several lines was taken as text.
    has_stray_quote: bool,
}

impl Record<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub fn read(text: &str, options: &Options) -> Result<Grid, TableError> {
    let Layout { delimiter, names, data_line, notes, mut warnings } = layout::find(text, options)?;
    let named = names.iter().rposition(|name| !name.is_empty()).map_or(names.len(), |last| last + 1);
    let mut grid = Grid::default();
    let mut records = Records::new(text, delimiter);
    let (mut record, mut stray_quote) = (Record::default(), None);
    while records.next(&mut record)? {
        if record.line < data_line || record.filled() == 0 {
            continue;
        }
        let has_surplus = record.cells.iter().skip(names.len()).any(|cell| !cell.is_empty());
        if record.cells.len() < named || has_surplus {
            let mut hint =
                "give each row a cell for every column, and put a cell that holds the separator in double quotes"
                    .to_owned();
            if has_surplus && grid.rows() == 0 && !names.iter().all(String::is_empty) {
                hint = format!("if this row names the columns, add --header-line {}; or else {hint}", record.line);
            }
            let problem = format!("the row has {} cells, and the table has {named} columns", record.cells.len());
            return Err(TableError::at(record.line, problem, hint));
        }
        stray_quote = stray_quote.or(record.has_stray_quote.then_some(record.line));
        if named > 1 && record.cells.iter().zip(&names).all(|(cell, name)| cell == name) {
            return Err(TableError::at(record.line, "the header comes again", "delete the line, or split the file"));
        }
        for cell in record.cells.iter().take(names.len()) {
            match spreadsheet::unguarded(cell) {
                Some(text) => grid.push_cell(text, Origin::Text),
                None => grid.push_cell(cell, Origin::Open),
            }
        }
        grid.end_row(record.line);
    }
    grid.names = names.iter().map(|name| spreadsheet::unguarded(name).unwrap_or(name).to_owned()).collect();
    warnings.extend(stray_quote.map(|line| {
        format!("the quote on line {line} was read as text, since each line up to the next quote is a whole row")
    }));
    (grid.delimiter, grid.notes, grid.warnings) = (Some(delimiter), notes, warnings);
    Ok(grid)
}

/// Splits text into records. Spaces around a cell go, unless they are within its quotes.
pub struct Records<'a> {
    rest: &'a str,
    line: usize,
    delimiter: u8,
    /// How the file ends its first line. Within a cell, that reads as `\n`.
    line_end: &'static str,
    /// The cells in the last row that had several.
    width: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let line_end = text.find(['\r', '\n']).and_then(|end| line_end(&text[end..])).unwrap_or("\n");
        // DOS programs end a file with Ctrl-Z.
        Self { rest: text.trim_end_matches('\x1a'), line: 1, delimiter, line_end, width: 0 }
    }

    /// Fills `record`, unless the text is at its end.
    pub fn next(&mut self, record: &mut Record<'a>) -> Result<bool, TableError> {
        if self.rest.is_empty() {
            return Ok(false);
        }
        let start = self.rest;
        record.line = self.line;
        self.split(record)?;
        let taken = &start[..start.len() - self.rest.len()];
        record.has_stray_quote = self.line > record.line && self.are_whole_rows(taken);
        if record.has_stray_quote {
            let end = start.find(['\r', '\n']).unwrap_or(start.len());
            self.rest = &start[..end];
            self.split(record)?;
            (self.rest, self.line) = (&start[end..], record.line);
        }
        if record.cells.len() > 1 {
            self.width = record.cells.len();
        }
        self.rest = &self.rest[line_end(self.rest).map_or(0, str::len)..];
        self.line += 1;
        Ok(true)
    }

    /// In TSV that has no quoting, `"The` in one row and `5"` in a later one only look like one cell.
    fn are_whole_rows(&self, lines: &str) -> bool {
        let mut lines = lines.split(['\r', '\n']).filter(|line| !line.is_empty());
        self.delimiter == b'\t' && lines.all(|line| line.split('\t').count() == self.width)
    }

    fn split(&mut self, record: &mut Record<'a>) -> Result<(), TableError> {
        record.cells.clear();
        record.is_spaced = false;
        loop {
            record.cells.push(self.cell()?);
            if self.rest.as_bytes().first() != Some(&self.delimiter) {
                return Ok(());
            }
            self.rest = &self.rest[1..];
            record.is_spaced |= self.rest.starts_with(' ');
        }
    }

    fn cell(&mut self) -> Result<Cow<'a, str>, TableError> {
        self.rest = self.after_padding(self.rest);
        if let Some(inside) = self.rest.strip_prefix('"') {
            match self.quoted(inside) {
                // Many programs write TSV with no quoting at all.
                Err(_) if self.delimiter == b'\t' => {}
                cell => return cell,
            }
        }
        let end = self.rest.bytes().position(|byte| self.ends_cell(byte)).unwrap_or(self.rest.len());
        let (cell, rest) = self.rest.split_at(end);
        self.rest = rest;
        Ok(cell.trim_end_matches([' ', '\t']).into())
    }

    fn quoted(&mut self, inside: &'a str) -> Result<Cow<'a, str>, TableError> {
        const HINT: &str = "end a quoted cell with a double quote, and write one within it twice: \"5\"\" disk\"";
        let mut end = 0;
        loop {
            end += inside[end..].find('"').ok_or_else(|| TableError::at(self.line, "a quote is not closed", HINT))?;
            if !inside[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        let rest = self.after_padding(&inside[end + 1..]);
        if rest.bytes().next().is_some_and(|byte| !self.ends_cell(byte)) {
            return Err(TableError::at(self.line, "a quoted cell has text after its closing quote", HINT));
        }
        self.rest = rest;
        let mut cell = Cow::from(&inside[..end]);
        if cell.contains(['"', '\r', '\n']) {
            cell = cell.replace("\"\"", "\"").replace(self.line_end, "\n").into();
            self.line += cell.matches('\n').count();
        }
        Ok(cell)
    }

    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    fn after_padding(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|space| matches!(space, ' ' | '\t') && space != char::from(self.delimiter))
    }
}

fn line_end(text: &str) -> Option<&'static str> {
    ["\r\n", "\n", "\r"].into_iter().find(|end| text.starts_with(end))
}
