//! Tables as people and spreadsheets save them, with their cells as gRPC values.
//!
//! A file is read whole and checked before anything is stored. What could be read in two ways is
//! refused with its line and the option that settles it.

use plkb_proto::Scalar;
use plkb_proto::scalar::Kind;
use plkb_readers::{Value, tables};
pub use tables::{Column, Decimal, EqualRows, Header, Options, TableError, decode, spreadsheet};

/// A checked table.
#[derive(Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    /// How the file was read, where that is not plain: its encoding, a skipped title.
    pub notes: Vec<String>,
    /// What may not be as the user means it.
    pub warnings: Vec<String>,
    rows: tables::Table,
}

/// Reads a file's bytes. The format is found from the content.
pub fn read(bytes: &[u8], options: &Options) -> Result<Table, TableError> {
    read_columns(bytes, options, &[])
}

/// As [`read`], but keeps only the named columns, in this order. An empty list keeps all.
///
/// For a table with neither rows nor a header, such as `[]`, the list gives the columns.
pub fn read_columns(bytes: &[u8], options: &Options, names: &[String]) -> Result<Table, TableError> {
    tables::read_columns(bytes, options, names).map(Table::from)
}

impl From<tables::Table> for Table {
    fn from(rows: tables::Table) -> Self {
        Self { columns: rows.columns.clone(), notes: rows.notes.clone(), warnings: rows.warnings.clone(), rows }
    }
}

impl Table {
    pub fn row_count(&self) -> usize {
        self.rows.row_count()
    }

    /// A row's values, one for each of [`Table::columns`]. Rows count from 0.
    pub fn row(&self, row: usize) -> impl Iterator<Item = Scalar> {
        self.rows.row(row).map(scalar)
    }
}

pub(crate) fn scalar(cell: Value) -> Scalar {
    Scalar::from(match cell {
        Value::Text(text) => Kind::Text(text),
        Value::Integer(number) => Kind::Integer(number),
        Value::BigInteger(digits) => Kind::BigInteger(digits),
        Value::Float(number) => Kind::Float(number),
        Value::List(_) | Value::Tagged(..) => unreachable!("a table's cell is text or a number"),
    })
}
