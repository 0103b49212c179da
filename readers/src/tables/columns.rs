//! The type of each column.

use crate::Value;
use plkb_common::names;

use super::numbers::{first_changed, grouped, number, plain};
use super::{Container, Decimal, Grid, Header, Options, Origin, TableError};

const TOTAL_WORDS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"];

/// A column, as the import's report shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub empty_cells: usize,
    /// Why it is text although it looks like a column of numbers.
    pub(crate) doubt: Option<String>,
    source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    RowNumber,
    Text(usize),
    Number(usize, Decimal),
    /// Some cells are numbers and some are text.
    Mixed(usize),
}

impl Column {
    pub(super) fn row_numbers() -> Self {
        Self { name: "row".into(), empty_cells: 0, doubt: None, source: Source::RowNumber }
    }

    pub fn is_numeric(&self) -> bool {
        !matches!(self.source, Source::Text(_) | Source::Mixed(_))
    }

    pub(super) fn value(&self, grid: &Grid, row: usize) -> Value {
        match self.source {
            Source::RowNumber => Value::Integer(row as i64 + 1),
            Source::Text(place) => Value::Text(grid.cell(row, place).0.into()),
            Source::Number(place, decimal) => {
                number(grid.cell(row, place).0, decimal).unwrap_or(Value::Text(String::new()))
            }
            Source::Mixed(place) => {
                let (text, origin) = grid.cell(row, place);
                let number = plain(text, Decimal::Point).filter(|_| origin == Origin::Open);
                number.unwrap_or_else(|| Value::Text(text.into()))
            }
        }
    }
}

/// What a column's cells look like. Each `Option` holds the first such row.
#[derive(Default)]
struct Survey {
    empty: usize,
    /// Numbers under one decimal mark or the other, grouped or not.
    numbers: usize,
    text: Option<usize>,
    /// Numbers that only a decimal point explains, as `7.5`; and only a decimal comma.
    sure: [Option<usize>; 2],
    /// `1.234` and `1,234`: a fraction, or a thousand and more.
    unsure: [Option<usize>; 2],
    /// `1,234.5` and `1.234,5`.
    grouped: Option<usize>,
}

impl Survey {
    fn of(grid: &Grid, place: usize) -> Self {
        let mut survey = Self::default();
        for row in 0..grid.rows() {
            match grid.cell(row, place) {
                ("", _) => survey.empty += 1,
                (text, Origin::Open) if survey.note_number(text, row) => survey.numbers += 1,
                _ => survey.text = survey.text.or(Some(row)),
            }
        }
        survey
    }

    fn note_number(&mut self, text: &str, row: usize) -> bool {
        for decimal in [Decimal::Point, Decimal::Comma] {
            if plain(text, decimal).is_some() {
                if text.contains(decimal.mark()) {
                    let seen = if grouped(text, decimal.other()).is_some() { &mut self.unsure } else { &mut self.sure };
                    seen[decimal as usize].get_or_insert(row);
                }
                return true;
            }
        }
        let is_grouped = grouped(text, Decimal::Point).or_else(|| grouped(text, Decimal::Comma)).is_some();
        if is_grouped {
            self.grouped.get_or_insert(row);
        }
        is_grouped
    }

    fn uses(&self, decimal: Decimal) -> Option<usize> {
        self.sure[decimal as usize].or(self.unsure[decimal as usize])
    }
}

/// Types the columns that are `wanted`, or all if none is.
pub fn of(
    grid: &Grid,
    options: &Options,
    wanted: &[String],
    notes: &mut Vec<String>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Column>, TableError> {
    let name = |place: usize| match grid.names[place].as_str() {
        "" => format!("column_{}", place + 1),
        name => name.to_owned(),
    };
    let all_names: Vec<String> = (0..grid.names.len()).map(name).collect();
    let forced = places_of("--text", &options.text_columns, &all_names)?;
    let surveys: Vec<Survey> = (0..all_names.len()).map(|place| Survey::of(grid, place)).collect();
    let numeric = || surveys.iter().enumerate().filter(|(place, it)| it.text.is_none() && !forced.contains(place));
    let proven = [0, 1].map(|mark| numeric().any(|(_, survey)| survey.sure[mark].is_some()));

    let mut places = wanted.iter().map(|name| only_place_of(name, &all_names)).collect::<Result<Vec<_>, _>>()?;
    if wanted.is_empty() {
        // A separator at the end or the start of each line makes a column with no name and no values.
        let is_used = |&place: &usize| !grid.names[place].is_empty() || surveys[place].empty < grid.rows();
        // With no header or no rows, nothing shows that an empty first column is only a margin.
        let keeps_first = grid.rows() == 0 || (options.header == Header::Absent && grid.delimiter != Some(b'|'));
        let first = (0..surveys.len()).find(is_used).filter(|_| !keeps_first).unwrap_or(0);
        places.extend(first..(0..surveys.len()).rfind(is_used).map_or(0, |last| last + 1));
        let left_out = surveys.len() - places.len();
        notes.extend((left_out > 0).then(|| format!("empty columns at the edge left out: {left_out}")));
    }
    let is_database = grid.container == Some(Container::Database);
    let mut columns = Vec::new();
    for place in places {
        let typing = Typing { grid, place, name: &all_names[place], survey: &surveys[place] };
        let mut doubt = None;
        let source = if forced.contains(&place) {
            Source::Text(place)
        } else if is_database {
            typing.as_stored()
        } else {
            let decimal = typing.decimal(options.decimal, proven, &mut doubt)?;
            warnings.extend(doubt.clone());
            warnings.extend(decimal.and_then(|decimal| typing.changed_number_warning(decimal)));
            decimal.map_or(Source::Text(place), |decimal| Source::Number(place, decimal))
        };
        columns.push(Column { name: typing.name.into(), empty_cells: typing.survey.empty, doubt, source });
    }
    warnings.extend(totals_warning(grid).filter(|_| !is_database));
    Ok(columns)
}

/// The places of the columns that an option names, in the option's order.
fn places_of(option: &str, asked: &[String], names: &[String]) -> Result<Vec<usize>, TableError> {
    let mut places = Vec::new();
    for asked in asked {
        let found = places.len();
        places.extend((0..names.len()).filter(|&place| names[place].to_lowercase() == asked.trim().to_lowercase()));
        if places.len() == found {
            let hint = match names::nearest(asked, names.iter().map(String::as_str)) {
                Some(near) => format!("did you mean {option} '{near}'?"),
                None => format!("the columns are {}", names.join(", ")),
            };
            return Err(TableError::whole(format!("{option} names {asked}, which is no column"), hint));
        }
    }
    Ok(places)
}

/// The one column that a name in `--columns` means. Case counts only where two columns differ in nothing else.
fn only_place_of(asked: &String, names: &[String]) -> Result<usize, TableError> {
    let places = places_of("--columns", std::slice::from_ref(asked), names)?;
    let exact: Vec<usize> = places.iter().copied().filter(|&place| names[place] == asked.trim()).collect();
    if let ([place], _) | (_, [place]) = (&places[..], &exact[..]) {
        return Ok(*place);
    }
    let problem = format!("--columns names {asked}, and {} columns have that name", places.len());
    Err(TableError::whole(problem, "give each column its own name in the header"))
}

struct Typing<'a> {
    grid: &'a Grid,
    place: usize,
    name: &'a str,
    survey: &'a Survey,
}

impl Typing<'_> {
    fn as_stored(&self) -> Source {
        match (self.survey.numbers, self.survey.text) {
            (0, _) => Source::Text(self.place),
            (_, None) => Source::Number(self.place, Decimal::Point),
            (_, Some(_)) => Source::Mixed(self.place),
        }
    }

    /// The decimal mark of a numeric column. `proven` says which marks the file surely uses.
    fn decimal(
        &self,
        given: Option<Decimal>,
        proven: [bool; 2],
        doubt: &mut Option<String>,
    ) -> Result<Option<Decimal>, TableError> {
        let Self { grid, survey, .. } = *self;
        let mut stays_text = |row: usize, advice: &str| {
            let (name, line, cell) = (self.name, grid.line(row), self.shown(row));
            *doubt = Some(format!("column {name} is text, because line {line} has {cell}{advice}"));
            Ok(None)
        };
        if let Some(row) = survey.text {
            let mostly_numbers = survey.numbers * 2 > grid.rows() - survey.empty;
            let is_code = grid.cell(row, self.place).0.trim_start_matches('+').bytes().all(|b| b.is_ascii_digit());
            // A sheet shows a number that is stored as text much like any other, so nobody may know of it.
            let is_in_sheet = grid.container == Some(Container::Workbook) && survey.numbers > 0;
            if is_in_sheet && plain(grid.cell(row, self.place).0, Decimal::Point).is_some() {
                return stays_text(row, " stored as text");
            }
            return if mostly_numbers && !is_code { stays_text(row, "") } else { Ok(None) };
        }
        if survey.numbers == 0 {
            return Ok(None);
        }
        let Some(delimiter) = grid.delimiter else { return Ok(Some(Decimal::Point)) };
        if let Some(decimal) = given {
            let fits = |text: &str| text.is_empty() || number(text, decimal).is_some();
            let odd = (0..grid.rows()).find(|&row| !fits(grid.cell(row, self.place).0));
            return odd.map_or(Ok(Some(decimal)), |row| stays_text(row, ""));
        }
        let comma = survey.uses(Decimal::Comma);
        if let Some(row) = survey.grouped.or(comma.filter(|_| delimiter == b',')) {
            return stays_text(row, "; --decimal point or --decimal comma reads it as a number");
        }
        let (decimal, row) = match (survey.uses(Decimal::Point), comma) {
            (None, None) => return Ok(Some(Decimal::Point)),
            (Some(point), Some(comma)) => return Err(self.ambiguous(point.max(comma))),
            (Some(row), None) => (Decimal::Point, row),
            (None, Some(row)) => (Decimal::Comma, row),
        };
        // Semicolons are what spreadsheets write where the comma is the decimal mark.
        let customary = if delimiter == b';' { Decimal::Comma } else { Decimal::Point };
        let settled = delimiter == b','
            || survey.sure[decimal as usize].is_some()
            || !proven[decimal.other() as usize] && (proven[decimal as usize] || decimal == customary);
        if settled { Ok(Some(decimal)) } else { Err(self.ambiguous(row)) }
    }

    fn changed_number_warning(&self, decimal: Decimal) -> Option<String> {
        let cells = (0..self.grid.rows()).map(|row| self.grid.cell(row, self.place).0);
        let (row, stored) = first_changed(self.name, cells, decimal)?;
        let (name, line, cell) = (self.name, self.grid.line(row), self.shown(row));
        Some(format!(
            "{cell} on line {line} is stored as the number {stored:?}; to keep its digits, add --text '{name}'"
        ))
    }

    fn ambiguous(&self, row: usize) -> TableError {
        TableError::at(
            self.grid.line(row),
            format!("{} in column {} may have a decimal mark or a thousands mark", self.shown(row), self.name),
            format!("add --decimal point or --decimal comma, or keep it as it is with --text '{}'", self.name),
        )
    }

    fn shown(&self, row: usize) -> String {
        format!("{:?}", self.grid.cell(row, self.place).0.chars().take(40).collect::<String>())
    }
}

fn totals_warning(grid: &Grid) -> Option<String> {
    let last = grid.rows().checked_sub(1).filter(|&last| last > 0)?;
    let first_cell = (0..grid.names.len()).map(|place| grid.cell(last, place).0).find(|cell| !cell.is_empty())?;
    TOTAL_WORDS
        .contains(&first_cell.trim_end_matches(':').to_lowercase().as_str())
        .then(|| format!("line {} looks like a row of totals, and is a fact like the others", grid.line(last)))
}
