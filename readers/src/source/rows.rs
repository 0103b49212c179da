//! One file as rows.

use serde::{Deserialize, Serialize};

use super::spec::{Format, Spec};
use crate::documents::{self, Leaf};
use crate::imports::{Import, Imports, Target};
use crate::tables::{self, Table};
use crate::tree::Tree;
use crate::{Fault, Value};

/// Takes a row, with its line.
pub type Take<'a> = &'a mut dyn FnMut(usize, &[Value]);

/// What a file says of itself, beside its rows.
#[derive(Default)]
pub struct About {
    /// A table's, without the one for row numbers.
    pub columns: Vec<String>,
    pub remarks: Remarks,
}

/// What was read, but perhaps not as it was meant.
#[derive(Clone, Debug, Default, Hash, PartialEq, Serialize, Deserialize)]
pub struct Remarks {
    pub warnings: Vec<String>,
    /// One so grave that no answer from the file can be trusted.
    pub doubt: Option<String>,
}

pub struct Readers<'a> {
    pub spec: &'a Spec,
    pub tree: &'a Tree,
    pub imports: &'a mut Imports,
}

impl Readers<'_> {
    /// `columns` picks those of a table. With none, all are taken.
    pub fn read(&mut self, file: &str, format: Format, columns: &[String], take: Take<'_>) -> Result<About, Fault> {
        if let Some(syntax) = format.syntax() {
            documents::read(syntax, &self.tree.read(file)?, &mut |Leaf { document, path, value, line }| {
                let name = if document == 1 { file.to_owned() } else { format!("{file}#{document}") };
                take(line, &[Value::Text(name), Value::List(path.to_vec()), value]);
            })?;
        } else if format == Format::Lines {
            self.lines(file, take)?;
        } else if format == Format::Imports {
            for Import { from, to, line } in self.imports.read(self.tree, file)? {
                let to = match to {
                    Target::Path(path) => Value::Text(path),
                    Target::External(package) => Value::Tagged("external", package),
                    Target::Unresolved(text) => Value::Tagged("unresolved", text),
                };
                take(line, &[Value::Text(from), to]);
            }
        } else {
            let table = self.table(file, format, columns)?;
            (0..table.row_count()).for_each(|row| take(table.line(row), &Vec::from_iter(table.row(row))));
            let columns = table.columns.iter().skip(self.spec.row_numbers.into()).map(|column| column.name.clone());
            let warnings = table
                .warnings
                .iter()
                .filter(|it| table.columns.iter().all(|column| column.doubt.as_ref() != Some(it)))
                .map(|warning| tables::in_option_syntax(warning));
            // One odd cell would otherwise make every rule about the column's numbers find nothing.
            let doubt = table.columns.iter().find_map(|column| {
                let why = format!(
                    "{}. Mend that, or keep the column as text with --text '{}'",
                    column.doubt.as_ref()?,
                    column.name
                );
                Some(tables::in_option_syntax(&why))
            });
            return Ok(About { columns: columns.collect(), remarks: Remarks { warnings: warnings.collect(), doubt } });
        }
        Ok(About::default())
    }

    /// A file that is not text, such as a picture, has no lines.
    fn lines(&self, file: &str, take: Take<'_>) -> Result<(), Fault> {
        let bytes = self.tree.read(file)?;
        let text = match tables::decode(&bytes, self.spec.encoding.as_deref()) {
            Ok((text, _)) if !text.contains('\0') => text,
            Err(fault) if !bytes.contains(&0) => return Err(fault.into()),
            _ => return Ok(()),
        };
        for (line, number) in text.lines().zip(1..) {
            take(number, &[Value::Text(file.into()), Value::Integer(number as i64), Value::Text(line.into())]);
        }
        Ok(())
    }

    fn table(&self, file: &str, format: Format, columns: &[String]) -> Result<Table, Fault> {
        let Self { spec, tree, .. } = self;
        let options = &spec.table_options();
        Ok(match format {
            Format::Sqlite => {
                let real = tree.real_path(file)?;
                tree.version(file)?;
                // A write may change only one of the files that SQLite keeps beside the database.
                let _ = ["-wal", "-journal"].map(|ending| tree.version(&format!("{real}{ending}")));
                tables::read_database(&tree.root().join(real), spec.table.as_deref(), options, columns)?
            }
            Format::Csv | Format::Tsv => tables::read_columns(&tree.read(file)?, options, columns)?,
            _ => tables::read_workbook(&tree.read(file)?, spec.sheet.as_deref(), options, columns)?,
        })
    }
}
