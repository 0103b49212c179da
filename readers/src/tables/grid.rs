//! A table's cells as text, packed so that a million rows take one allocation.

use super::Container;

/// What the file says of a cell, beyond its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// Nothing: it is a number if it reads as one.
    Open,
    /// That it is text: a JSON string, or a cell behind a spreadsheet's apostrophe.
    Text,
}

#[derive(Debug, Default)]
pub struct Grid {
    /// Empty where a column has no name.
    pub names: Vec<String>,
    /// `None` where the file itself says which cells are numbers.
    pub delimiter: Option<u8>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// The lines of the rows that have fewer cells than the header.
    pub short_lines: Vec<usize>,
    /// For each column, its place in a row. Empty: they are in order.
    pub places: Vec<usize>,
    pub(super) container: Option<Container>,
    text: String,
    /// Where each cell ends in `text`.
    cells: Vec<(usize, Origin)>,
    /// Each row's line, and where it ends in `cells`. A row may lack its last cells.
    rows: Vec<(usize, usize)>,
}

impl Grid {
    pub fn push_cell(&mut self, text: &str, origin: Origin) {
        self.text.push_str(text);
        self.cells.push((self.text.len(), origin));
    }

    pub fn end_row(&mut self, line: usize) {
        self.rows.push((line, self.cells.len()));
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn line(&self, row: usize) -> usize {
        self.rows[row].0
    }

    pub fn cell(&self, row: usize, column: usize) -> (&str, Origin) {
        let column = self.places.get(column).copied().unwrap_or(column);
        let place = row.checked_sub(1).map_or(0, |above| self.rows[above].1) + column;
        if place >= self.rows[row].1 {
            return ("", Origin::Open);
        }
        let start = place.checked_sub(1).map_or(0, |before| self.cells[before].0);
        let (end, origin) = self.cells[place];
        (&self.text[start..end], origin)
    }
}
