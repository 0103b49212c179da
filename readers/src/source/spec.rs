//! What a source's declaration says: which files, and how to read them.

use serde::{Deserialize, Serialize};

use crate::documents::Syntax;
use crate::imports::Kinds;
use crate::tables::{self, Decimal, EqualRows, Header};
use crate::tree::last_name;

/// Files that a tool names, whose extension does not give their format.
const KNOWN_NAMES: [(&str, Format); 8] = [
    ("Cargo.lock", Format::Toml),
    ("Pipfile", Format::Toml),
    ("poetry.lock", Format::Toml),
    ("uv.lock", Format::Toml),
    ("Pipfile.lock", Format::Json),
    ("composer.lock", Format::Json),
    ("deno.lock", Format::Json),
    ("flake.lock", Format::Json),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub pattern: String,
    /// Patterns of files and folders to leave out.
    pub exclude: Vec<String>,
    /// `None`: by each file's extension.
    pub format: Option<Format>,
    pub columns: Vec<String>,
    pub sheet: Option<String>,
    pub table: Option<String>,
    pub text: Vec<String>,
    pub row_numbers: bool,
    pub distinct: bool,
    pub header_line: Option<usize>,
    pub no_header: bool,
    pub delimiter: Option<char>,
    pub decimal: Option<Decimal>,
    pub encoding: Option<String>,
    pub skip_type_only: bool,
    pub skip_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Tsv,
    Xlsx,
    Xls,
    Ods,
    Sqlite,
    Json,
    Jsonl,
    Yaml,
    Toml,
    Lines,
    Imports,
}

/// The formats whose rows look alike, and so can be one predicate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Table,
    Document,
    Lines,
    Imports,
}

impl Format {
    fn of_file(path: &str) -> Option<Self> {
        let name = last_name(path);
        if let Some((_, format)) = KNOWN_NAMES.iter().find(|(known, _)| *known == name) {
            return Some(*format);
        }
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "xlsx" | "xlsm" => Self::Xlsx,
            "xls" => Self::Xls,
            "ods" => Self::Ods,
            "sqlite" | "sqlite3" | "db" => Self::Sqlite,
            "json" | "jsonc" | "sarif" | "tfstate" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            _ => return None,
        })
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Csv | Self::Tsv | Self::Xlsx | Self::Xls | Self::Ods | Self::Sqlite => Shape::Table,
            Self::Json | Self::Jsonl | Self::Yaml | Self::Toml => Shape::Document,
            Self::Lines => Shape::Lines,
            Self::Imports => Shape::Imports,
        }
    }

    pub(super) fn syntax(self) -> Option<Syntax> {
        match self {
            Self::Json => Some(Syntax::Json),
            Self::Jsonl => Some(Syntax::JsonLines),
            Self::Yaml => Some(Syntax::Yaml),
            Self::Toml => Some(Syntax::Toml),
            _ => None,
        }
    }
}

impl Spec {
    pub(super) fn format_of(&self, file: &str) -> Option<Format> {
        self.format.or_else(|| Format::of_file(file))
    }

    /// Whether it has an option that only a table can use.
    pub(super) fn is_for_tables(&self) -> bool {
        let Self { pattern, exclude, format, encoding, skip_type_only, skip_deferred, .. } = self.clone();
        *self != Self { pattern, exclude, format, encoding, skip_type_only, skip_deferred, ..Self::default() }
    }

    pub(super) fn skipped_imports(&self) -> Kinds {
        Kinds { type_only: self.skip_type_only, deferred: self.skip_deferred }
    }

    pub(super) fn table_options(&self) -> tables::Options {
        tables::Options {
            text_columns: self.text.clone(),
            equal_rows: EqualRows::chosen(self.row_numbers, self.distinct),
            header: Header::chosen(self.header_line, self.no_header),
            delimiter: self.delimiter.and_then(|mark| u8::try_from(mark).ok()),
            decimal: self.decimal,
            encoding: self.encoding.clone(),
        }
    }
}
