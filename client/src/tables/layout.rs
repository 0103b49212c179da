//! Finds a delimited file's separator and its header, from its first rows.

use std::cmp::Reverse;

use super::delimited::{Record, Records};
use super::numbers::plain;
use super::{Decimal, Header, Options, TableError};

/// The rarer in ordinary text comes first, and wins a tie.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SAMPLE_ROWS: usize = 200;
/// The most rows that can stand above a header.
const MAX_TITLE_ROWS: usize = 12;

pub struct Layout {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// Rows before this line are not data.
    pub data_line: usize,
    pub notes: Vec<String>,
}

/// The first filled rows, as one delimiter splits them.
struct Sample<'a> {
    delimiter: u8,
    rows: Vec<Record<'a>>,
    /// For each row, whether a blank one is just above it.
    after_blank: Vec<bool>,
    /// What ended the sample early.
    fault: Option<TableError>,
    /// The commonest number of cells below any titles, and how many rows have it.
    width: usize,
    agreeing: usize,
}

pub fn find(text: &str, options: &Options) -> Result<Layout, TableError> {
    let declared = declared_delimiter(text);
    let first_line = match (options.header, declared) {
        (Header::Line(line), _) => line,
        (_, Some((_, line))) => line + 1,
        (_, None) => 1,
    };
    let sample_with = |delimiter| Sample::take(text, delimiter, first_line);
    let mut sample = match options.delimiter.or(declared.map(|(delimiter, _)| delimiter)) {
        Some(delimiter) => sample_with(delimiter),
        None => {
            let split = DELIMITERS.into_iter().map(sample_with).filter(|sample| sample.width > 1);
            split.min_by_key(|sample| Reverse(sample.agreeing)).unwrap_or_else(|| sample_with(b','))
        }
    };
    if sample.rows.is_empty() {
        let no_rows = || TableError::whole("the file has no rows to read", "check the file, and --header-line");
        return Err(sample.fault.take().unwrap_or_else(no_rows));
    }
    let delimiter = sample.delimiter;
    let place = match options.header {
        Header::Absent => {
            let names = vec![String::new(); sample.rows[0].cells.len()];
            return Ok(Layout { delimiter, names, data_line: first_line, notes: Vec::new() });
        }
        Header::Line(_) => 0,
        Header::Find => sample.header().map_err(|unclear| sample.fault.take().unwrap_or(unclear))?,
    };
    let header = &sample.rows[place];
    let note = (place > 0).then(|| format!("the header is line {}; what is above it was skipped", header.line));
    let names = header.cells.iter().map(|name| name.to_string()).collect();
    Ok(Layout { delimiter, names, data_line: header.line + 1, notes: note.into_iter().collect() })
}

/// Excel's `sep=;` line, and its number.
fn declared_delimiter(text: &str) -> Option<(u8, usize)> {
    let start = text.trim_start_matches(['\r', '\n']);
    let line = text[..text.len() - start.len()].matches('\n').count() + 1;
    match start.split(['\r', '\n']).next()?.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter] => Some((*delimiter, line)),
        _ => None,
    }
}

impl<'a> Sample<'a> {
    fn take(text: &'a str, delimiter: u8, first_line: usize) -> Self {
        let (mut rows, mut after_blank, mut fault) = (Vec::<Record>::new(), Vec::new(), None);
        let (mut records, mut record, mut blank) = (Records::new(text, delimiter), Record::default(), false);
        while rows.len() < SAMPLE_ROWS {
            match records.next(&mut record) {
                Ok(true) if record.line < first_line => {}
                Ok(true) if record.filled() == 0 => blank = true,
                Ok(true) => {
                    rows.push(record.clone());
                    after_blank.push(std::mem::take(&mut blank));
                }
                ended => {
                    fault = ended.err();
                    break;
                }
            }
        }
        let titles = rows.iter().take(MAX_TITLE_ROWS).position(|row| row.cells.len() > 1).unwrap_or(0);
        let widths = || rows[titles..].iter().map(|row| row.cells.len());
        let tally = widths().map(|width| (width, widths().filter(|&other| other == width).count()));
        let (width, agreeing) = tally.min_by_key(|&(_, count)| Reverse(count)).unwrap_or_default();
        Self { delimiter, rows, after_blank, fault, width, agreeing }
    }

    /// The header's place among the rows.
    fn header(&self) -> Result<usize, TableError> {
        let is_filled =
            |place: usize| self.rows.iter().any(|row| row.cells.get(place).is_some_and(|cell| !cell.is_empty()));
        let used = (0..self.width).filter(|&place| is_filled(place)).count();
        let is_title = |row: &Record| used > 1 && row.filled() == 1 && (used > 2 || !row.cells[0].is_empty());
        let near_top = self.rows.len().min(MAX_TITLE_ROWS);
        let first = (0..near_top).find(|&place| !is_title(&self.rows[place])).unwrap_or(0);

        // Export details or group names: narrower rows, above one that is clearly the header.
        let full = (first..near_top).find(|&place| self.rows[place].filled() >= used).unwrap_or(first);
        let narrower = self.rows[first..full].iter().all(|row| row.cells.len() < self.width);
        let set_apart = narrower && self.after_blank[full] && !self.holds_numbers(full);
        let place = if full > first && (set_apart || self.heads_numbers(full, first)) { full } else { first };

        let line = self.rows[place].line;
        if self.holds_numbers(place) {
            return Err(TableError::at(
                line,
                "the row holds numbers, so it may be data and not the header",
                format!("add --header-line {line} if it names the columns, or --no-header if no row does"),
            ));
        }
        let rival = (place + 1..near_top).find(|&other| {
            let below_lone_title = used == 1 && other == place + 1 && !self.holds_numbers(other);
            self.after_blank[other] && (below_lone_title || self.heads_numbers(other, place) && other > place + 1)
        });
        if let Some(other) = rival.filter(|_| !self.after_blank[place + 1..].iter().all(|&blank| blank)) {
            let other = self.rows[other].line;
            return Err(TableError::at(
                other,
                format!("the header may be this row or that of line {line}"),
                format!("add --header-line {line} or --header-line {other}"),
            ));
        }
        Ok(place)
    }

    /// Whether the row has numbers that are not names of columns, as years or 1, 2, 3 can be.
    fn holds_numbers(&self, place: usize) -> bool {
        let numbers: Vec<_> = self.rows[place].cells.iter().filter(|cell| is_number(cell)).collect();
        let whole: Vec<i64> = numbers.iter().filter_map(|cell| cell.parse().ok()).collect();
        let years = whole.iter().all(|year| (1900..=2100).contains(year));
        let counting = whole.len() > 2 && whole.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        whole.len() < numbers.len() || !(years || counting)
    }

    /// Whether the row is all text, and has a column of only numbers below it and none from `top` down to it.
    fn heads_numbers(&self, place: usize, top: usize) -> bool {
        let (above, below) = (&self.rows[top..place], &self.rows[place + 1..]);
        let heads = |column: usize| {
            let numeric = |row: &Record| row.cells.get(column).filter(|cell| !cell.is_empty()).map(|c| is_number(c));
            let mut cells = below.iter().filter_map(numeric).peekable();
            cells.peek().is_some() && cells.all(|number| number) && !above.iter().filter_map(numeric).any(|n| n)
        };
        let mut named = self.rows[place].cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        !self.holds_numbers(place) && named.any(|(column, cell)| !is_number(cell) && heads(column))
    }
}

fn is_number(cell: &str) -> bool {
    plain(cell, Decimal::Point).or_else(|| plain(cell, Decimal::Comma)).is_some()
}
