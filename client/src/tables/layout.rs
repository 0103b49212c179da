//! Finds a delimited file's separator and its header, from its first rows.

use std::cmp::Reverse;

use super::delimited::{Record, Records};
use super::header::MAX_TITLE_ROWS;
use super::{Header, Options, TableError};

/// The rarer in ordinary text comes first, and wins a tie.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SAMPLE_ROWS: usize = 200;

pub struct Layout {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// Rows before this line are not data.
    pub data_line: usize,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// The first filled rows, as one delimiter splits them.
pub(super) struct Sample<'a> {
    delimiter: u8,
    pub rows: Vec<Record<'a>>,
    /// For each row, whether a blank one is just above it.
    pub after_blank: Vec<bool>,
    /// What ended the sample early.
    fault: Option<TableError>,
    /// The commonest number of cells below any titles, and how many rows have it.
    pub width: usize,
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
            // A header that is named, and has no separator, heads one column whatever its cells hold.
            let is_named = matches!(options.header, Header::Line(_));
            let splits = |sample: &Sample| sample.width > 1 && (!is_named || sample.rows[0].cells.len() > 1);
            let split = DELIMITERS.into_iter().map(sample_with).filter(splits);
            let keeps_whole =
                |sample: &Sample| sample.fault.is_none() && sample.rows.iter().all(|row| row.cells.len() == 1);
            let whole = || [b',', b'\t'].into_iter().filter(|_| is_named).map(sample_with).find(keeps_whole);
            split.min_by_key(|sample| Reverse(sample.agreeing)).or_else(whole).unwrap_or_else(|| sample_with(b','))
        }
    };
    if sample.rows.is_empty() {
        let no_rows = || TableError::whole("the file has no rows to read", "check the file, and --header-line");
        return Err(sample.fault.take().unwrap_or_else(no_rows));
    }
    let delimiter = sample.delimiter;
    let (place, warning) = match options.header {
        Header::Absent => {
            let names = vec![String::new(); sample.rows[0].cells.len()];
            return Ok(Layout { delimiter, names, data_line: first_line, notes: Vec::new(), warnings: Vec::new() });
        }
        Header::Line(_) => (0, None),
        Header::Find => sample.header().map_err(|unclear| sample.fault.take().unwrap_or(unclear))?,
    };
    let header = &sample.rows[place];
    let note = (place > 0).then(|| format!("the header is line {}; what is above it was skipped", header.line));
    let names = header.cells.iter().map(|name| name.to_string()).collect();
    Ok(Layout {
        delimiter,
        names,
        data_line: header.line + 1,
        notes: Vec::from_iter(note),
        warnings: Vec::from_iter(warning),
    })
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
}
