//! The flags that say how to read a table, for `plkb import` and `plkb source add`.

use clap::Args;
use plkb::tables::{self, Decimal, EqualRows, Header};
use serde_json::Value;

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableFlags {
    /// Keep only these columns, in this order. For `[]`, which has none, this names them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The table or view of an SQLite database
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    /// Keep this column as text, even if it holds only numbers
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,
    /// Put each row's number first, so that equal rows stay apart
    #[arg(long, conflicts_with = "distinct")]
    row_numbers: bool,
    /// Keep one of each set of equal rows
    #[arg(long)]
    distinct: bool,
    /// The line that names the columns
    #[arg(long, value_name = "N", conflicts_with = "no_header")]
    header_line: Option<usize>,
    /// No line names the columns
    #[arg(long)]
    no_header: bool,
    /// What separates cells: one character, or tab
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark; numbers may then group their thousands
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
}

impl TableFlags {
    pub fn options(&self, encoding: Option<String>) -> tables::Options {
        tables::Options {
            text_columns: self.text.clone(),
            equal_rows: EqualRows::chosen(self.row_numbers, self.distinct),
            header: Header::chosen(self.header_line, self.no_header),
            delimiter: self.delimiter,
            decimal: self.decimal,
            encoding,
        }
    }

    /// The same as a directive's options. JSON's strings and lists are Prolog's too.
    pub fn as_source_options(&self, encoding: Option<String>) -> Vec<String> {
        let flags = [("row_numbers", self.row_numbers), ("distinct", self.distinct), ("no_header", self.no_header)];
        let values = [
            (!self.text.is_empty()).then(|| format!("text({})", Value::from(self.text.clone()))),
            self.header_line.map(|line| format!("header_line({line})")),
            self.delimiter.map(|mark| format!("delimiter({})", Value::from(char::from(mark).to_string()))),
            self.decimal.map(|mark| format!("decimal({mark:?})").to_lowercase()),
            encoding.map(|name| format!("encoding({})", Value::from(name))),
        ];
        flags
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(name, _)| name.into())
            .chain(values.into_iter().flatten())
            .collect()
    }
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character, such as ';', or the word tab".into()),
    }
}
