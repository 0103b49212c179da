//! Which of a delimited file's first rows is its header.
//!
//! Two readings that are both likely are refused. Where one is much the likelier, it is taken with a warning.

use super::delimited::Record;
use super::layout::Sample;
use super::numbers::plain;
use super::{Decimal, TableError};

/// The most rows that can stand above a header.
pub(super) const MAX_TITLE_ROWS: usize = 12;

impl Sample {
    /// The header's place among the rows, and a warning if another reading is possible.
    pub(super) fn header(&self) -> Result<(usize, Option<String>), TableError> {
        let used = (0..self.width).filter(|&column| self.cells_from(0, column).next().is_some()).count();
        let is_title = |row: &Record| used > 1 && row.filled() == 1 && (used > 2 || !row.cells[0].is_empty());
        let first = (0..self.near_top()).find(|&place| !is_title(&self.rows[place])).unwrap_or(0);
        let place = self.below_details(first, used)?;
        let line = self.rows[place].line;
        if self.holds_numbers(place) {
            return Err(TableError::at(
                line,
                "the row holds numbers, so it may be data and not the header",
                format!("add --header-line {line} if it names the columns, or --no-header if no row does"),
            ));
        }
        if let Some(rival) = self.rival(place, used) {
            return Err(self.two_headers(place, rival));
        }
        Ok((place, self.title_warning(place, used)?.or_else(|| self.numbers_warning(place))))
    }

    fn near_top(&self) -> usize {
        self.rows.len().min(MAX_TITLE_ROWS)
    }

    /// Passes over export details, group names and titles of several cells, to a row that is clearly the header.
    fn below_details(&self, first: usize, used: usize) -> Result<usize, TableError> {
        let is_remark = |place: usize| {
            let (row, below) = (&self.rows[place], &self.rows[place + 1..]);
            let is_labelled = row.filled() == 2 && row.cells[0].ends_with(':') && !row.cells[1].ends_with(':');
            is_labelled
                || (row.is_spaced && !below.iter().any(|row| row.is_spaced) && self.heads_numbers(place + 1, place))
        };
        if let Some(next) = (first + 1..self.near_top()).find(|&place| self.rows[place].is_after_blank)
            && (first..next).all(is_remark)
            && self.rows[next].filled() >= used
        {
            return Ok(next);
        }
        let full = (first..self.near_top()).find(|&place| self.rows[place].filled() >= used).unwrap_or(first);
        if full == first || self.heads_numbers(full, first) {
            return Ok(full);
        }
        let (above, last) = (&self.rows[first..full], extent(&self.rows[full]));
        if !self.rows[full].is_after_blank || self.holds_numbers(full) || above.iter().any(|row| extent(row) >= last) {
            return Ok(first);
        }
        // A spreadsheet pads its details to the table's width. They then look like rows with an empty last cell.
        let is_padded = above.iter().any(|row| row.cells.len() >= self.width);
        let fills_last = self.cells_from(full + 1, last - 1).count() * 2 >= self.rows.len() - full;
        if is_padded && !fills_last { Err(self.two_headers(first, full)) } else { Ok(full) }
    }

    /// A later row, below a blank one, that could as well be the header.
    fn rival(&self, place: usize, used: usize) -> Option<usize> {
        let is_double_spaced = self.rows[place + 1..].iter().all(|row| row.is_after_blank);
        (place + 1..self.near_top()).filter(|&other| self.rows[other].is_after_blank && !is_double_spaced).find(
            |&other| {
                // A title seldom has more than two cells.
                let is_text = !self.rows[other].cells.iter().any(|cell| is_number(cell));
                let may_follow_title = used <= 2 && other == place + 1 && self.rows[other].filled() == used && is_text;
                may_follow_title || self.heads_numbers(other, place)
            },
        )
    }

    /// A lone cell just above the header may be the real header: of a one-column table whose cells hold the
    /// separator (`name` above `Smith, John`), or of a two-column table with one unnamed column.
    fn title_warning(&self, place: usize, used: usize) -> Result<Option<String>, TableError> {
        if place == 0 || self.rows[place].is_after_blank || self.heads_numbers(place, place) {
            return Ok(None);
        }
        let (title, header) = (&self.rows[place - 1], &self.rows[place]);
        let name = &title.cells[0];
        if title.filled() > 1 || (title.cells.len() > 1 && used > 2) {
            return Ok(None);
        } else if name.starts_with(char::is_lowercase) && !name.contains(' ') {
            return Err(self.two_headers(place - 1, place));
        }
        let (title, line) = (title.line, header.line);
        Ok((!name.contains(' ') || header.is_spaced || name.starts_with(char::is_lowercase)).then(|| {
            format!(
                "line {title} was taken for a title and line {line} for the header; if not, add --header-line {title}"
            )
        }))
    }

    /// A warning if the header has numbers that look like the data below it.
    fn numbers_warning(&self, place: usize) -> Option<String> {
        let header = &self.rows[place];
        let numbered: Vec<_> = header.cells.iter().enumerate().filter(|(_, cell)| is_number(cell)).collect();
        let is_like_below = |&(column, name): &(usize, &String)| {
            self.cells_from(place + 1, column).any(|cell| is_number(cell) && cell.len() == name.len())
        };
        let are_years = numbered.len() > 1 && numbered.iter().all(|(_, cell)| is_year(cell));
        (!are_years && numbered.iter().any(is_like_below)).then(|| {
            format!(
                "line {} was taken for the header, though it holds numbers; if it is data, add --no-header",
                header.line
            )
        })
    }

    fn two_headers(&self, upper: usize, lower: usize) -> TableError {
        let (upper, lower) = (self.rows[upper].line, self.rows[lower].line);
        TableError::at(
            lower,
            format!("the header may be this row or that of line {upper}"),
            format!("add --header-line {upper} or --header-line {lower}"),
        )
    }

    /// Whether the row has numbers that are not names of columns, as years or 1, 2, 3 can be.
    fn holds_numbers(&self, place: usize) -> bool {
        let row = &self.rows[place].cells;
        let numbers: Vec<_> = row.iter().enumerate().filter(|(_, cell)| is_number(cell)).collect();
        let whole: Vec<i64> = numbers.iter().filter_map(|(_, cell)| cell.parse().ok()).collect();
        if numbers.is_empty() || whole.len() < numbers.len() {
            return !numbers.is_empty();
        }
        let all_below = |test: fn(&str) -> bool| {
            let mut below = numbers.iter().flat_map(|&(column, _)| self.cells_from(place + 1, column)).peekable();
            below.peek().is_some() && below.all(test)
        };
        let years = numbers.iter().all(|(_, cell)| is_year(cell)) && !all_below(is_year);
        let counting = whole.len() > 2 && whole.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        let is_like_data = numbers.len() == row.len() && all_below(is_number);
        !(years || (counting && !is_like_data))
    }

    /// Whether the row is all text, and has a column of only numbers below it and none from `top` down to it.
    pub(super) fn heads_numbers(&self, place: usize, top: usize) -> bool {
        let heads = |column: usize| {
            let mut above = self.rows[top..place].iter().filter_map(|row| row.cells.get(column));
            let mut below = self.cells_from(place + 1, column).peekable();
            below.peek().is_some() && below.all(is_number) && !above.any(|cell| is_number(cell))
        };
        let mut named = self.rows[place].cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        !self.holds_numbers(place) && named.any(|(column, cell)| !is_number(cell) && heads(column))
    }

    /// A column's filled cells, from this row down.
    fn cells_from(&self, place: usize, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.rows[place..].iter().filter_map(move |row| row.cells.get(column));
        cells.map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

/// The number of cells up to the last filled one.
fn extent(row: &Record) -> usize {
    row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

pub(super) fn is_number(cell: &str) -> bool {
    plain(cell, Decimal::Point).or_else(|| plain(cell, Decimal::Comma)).is_some()
}

fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1900..=2100).contains(&year))
}
