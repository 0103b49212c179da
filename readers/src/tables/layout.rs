//! Finds a delimited file's separator and its header, from its first rows.

use std::cmp::Reverse;

use super::delimited::{Record, Records};
use super::header::{MAX_TITLE_ROWS, is_number};
use super::quotes::standardise;
use super::{Header, Options, TableError};

/// Where two split the rows equally well, the earlier is tried first.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
const SAMPLE_ROWS: usize = 200;
/// How many lines are searched for those rows, since a row can have many.
const SAMPLE_LINES: usize = 10_000;

#[derive(Default)]
pub struct Layout {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// Rows before this line are not data.
    pub data_line: usize,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// The first filled rows, as one delimiter splits them.
pub(super) struct Sample {
    delimiter: u8,
    pub rows: Vec<Record>,
    /// What ended the sample early.
    fault: Option<TableError>,
    /// How many rows at the top have only one cell.
    titles: usize,
    /// The commonest number of cells below the titles, and how many rows have it.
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
    let end = text.match_indices(['\r', '\n']).nth(first_line.saturating_add(SAMPLE_LINES).saturating_mul(2));
    let sample_with = |delimiter| Sample::take(&text[..end.map_or(text.len(), |end| end.0)], delimiter, first_line);
    let (mut sample, doubt) = match options.delimiter.or(declared.map(|(delimiter, _)| delimiter)) {
        Some(delimiter) => (sample_with(delimiter)?, None),
        None => {
            let samples = DELIMITERS.into_iter().map(sample_with).collect::<Result<Vec<_>, _>>()?;
            let (chosen, doubt) = choose_delimiter(&samples, matches!(options.header, Header::Line(_)));
            (sample_with(chosen)?, doubt)
        }
    };
    if sample.rows.is_empty() {
        let no_rows = || TableError::whole("the file has no rows to read", "check the file, and --header-line");
        return Err(sample.fault.take().unwrap_or_else(no_rows));
    }
    with_header(sample, options.header, doubt)
}

/// The layout of a sheet, from its filled rows. There must be one, and all must have the same number of cells.
pub fn of_sheet(rows: impl Iterator<Item = Record>, header: Header) -> Result<Layout, TableError> {
    let rows: Vec<Record> = rows.take(SAMPLE_ROWS).collect();
    let (width, agreeing) = (rows[0].cells.len(), rows.len());
    with_header(Sample { delimiter: b',', rows, fault: None, titles: 0, width, agreeing }, header, None)
}

fn with_header(mut sample: Sample, header: Header, doubt: Option<String>) -> Result<Layout, TableError> {
    let mut layout = Layout { delimiter: sample.delimiter, warnings: Vec::from_iter(doubt), ..Layout::default() };
    let (place, doubt) = match header {
        Header::Absent => {
            let names = vec![String::new(); sample.rows[0].cells.len()];
            return Ok(Layout { names, data_line: sample.rows[0].line, ..layout });
        }
        Header::Line(_) => (0, None),
        Header::Find => sample.header().map_err(|unclear| sample.fault.take().unwrap_or(unclear))?,
    };
    let Record { line, cells: names, .. } = sample.rows.swap_remove(place);
    layout.notes.extend((place > 0).then(|| format!("the header is line {line}; what is above it was skipped")));
    layout.warnings.extend(doubt);
    Ok(Layout { names, data_line: line + 1, ..layout })
}

/// The delimiter that gives the most rows the same width, and a warning if another fits the file too.
fn choose_delimiter(samples: &[Sample], is_header_given: bool) -> (u8, Option<String>) {
    // If the given header line has no separator, the table has one column, whatever its cells hold.
    let splitting = || samples.iter().filter(|sample| sample.width > 1 && (!is_header_given || sample.titles == 0));
    let Some(best) = splitting().min_by_key(|sample| Reverse(sample.agreeing)) else {
        let keeps_whole = |sample: &&Sample| sample.fault.is_none() && sample.rows.iter().all(|it| it.cells.len() == 1);
        let whole =
            samples.iter().rev().filter(|it| is_header_given && b",\t".contains(&it.delimiter)).find(keeps_whole);
        return (whole.or_else(|| samples.iter().find(|it| it.has_short_rows())).map_or(b',', |it| it.delimiter), None);
    };
    let is_rival = |other: &&Sample| {
        let splits_header = other.rows[other.titles].line <= best.rows[best.titles].line
            || other.heads_numbers(other.titles, other.titles);
        other.delimiter != best.delimiter && other.splits_every_row() && splits_header
    };
    let Some(rival) = splitting().find(is_rival).filter(|_| best.delimiter != b'\t') else {
        return (best.delimiter, None);
    };
    if best.delimiter == b',' && rival.width > best.width && rival.holds_its_commas() {
        return (rival.delimiter, None);
    } else if rival.delimiter == b',' && best.holds_its_commas() {
        return (best.delimiter, None);
    }
    let (chosen, other) =
        if best.delimiter == b',' && rival.width > best.width { (rival, best) } else { (best, rival) };
    let [taken, other] = [chosen, other].map(|sample| char::from(sample.delimiter));
    let doubt = format!("{taken:?} was taken for the separator; if it is {other:?}, add --delimiter {other:?}");
    (chosen.delimiter, Some(doubt))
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

impl Sample {
    fn take(text: &str, delimiter: u8, first_line: usize) -> Result<Self, TableError> {
        let standard = standardise(text, delimiter.into());
        let (mut records, mut rows) = (Records::new(&standard.text, delimiter, first_line), Vec::new());
        while rows.len() < SAMPLE_ROWS
            && let Some(record) = records.next()?
        {
            rows.push(record.clone());
        }
        let titles = rows.iter().take(MAX_TITLE_ROWS).position(|row| row.cells.len() > 1).unwrap_or(0);
        let widths = || rows[titles..].iter().map(|row| row.cells.len());
        let tally = widths().map(|width| (width, widths().filter(|&other| other == width).count()));
        let (width, agreeing) = tally.min_by_key(|&(_, count)| Reverse(count)).unwrap_or_default();
        let fault = standard.fault.filter(|_| rows.len() < SAMPLE_ROWS);
        Ok(Self { delimiter, rows, fault, titles, width, agreeing })
    }

    /// Whether the first row has several cells, a later one has as many, and none has more.
    fn has_short_rows(&self) -> bool {
        let mut widths = self.rows.iter().map(|row| row.cells.len());
        self.fault.is_none() && widths.next().is_some_and(|first| first > 1 && widths.max() == Some(first))
    }

    fn splits_every_row(&self) -> bool {
        self.fault.is_none() && self.rows[self.titles..].iter().all(|row| (2..=self.width).contains(&row.cells.len()))
    }

    /// Whether each comma in the cells is punctuation, as in `Rivera, M`, or part of a number.
    fn holds_its_commas(&self) -> bool {
        let mut cells = self.rows[self.titles..].iter().flat_map(|row| &row.cells);
        cells.all(|cell| is_number(cell) || cell.split(',').skip(1).all(|after| after.starts_with(' ')))
    }
}
