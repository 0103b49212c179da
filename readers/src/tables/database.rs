//! One table or view of a SQLite database.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::container::choose;
use super::database_file::{read_unchanged, unreadable};
use super::numbers::float_text;
use super::{Container, Grid, Options, Origin, Table, TableError, into_table};

/// Leaves out SQLite's own tables, and those in which a full-text index keeps its data.
const TABLE_NAMES: &str = "SELECT name FROM pragma_table_list \
    WHERE schema = 'main' AND type <> 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name";

/// Reads the named table or view, or the only one. `columns` is as in [`read_columns`](super::read_columns).
///
/// It takes no lock and writes no file.
pub fn read_database(
    path: &Path,
    table: Option<&str>,
    options: &Options,
    columns: &[String],
) -> Result<Table, TableError> {
    let grid = read_unchanged(path, |database| {
        let names = table_names(database).map_err(unreadable)?;
        grid_of(database, choose("table", table, &names)?)
    })?;
    into_table(grid, options, columns)
}

fn table_names(database: &Connection) -> rusqlite::Result<Vec<String>> {
    database.prepare(TABLE_NAMES)?.query_map([], |row| row.get(0))?.collect()
}

fn grid_of(database: &Connection, table: &str) -> Result<Grid, TableError> {
    // An index that holds every column would otherwise give the rows in its own order.
    let query = format!("SELECT * FROM \"{}\" NOT INDEXED", table.replace('"', "\"\""));
    let mut statement = database.prepare(&query).map_err(unreadable)?;
    let mut grid = Grid::default();
    grid.container = Some(Container::Database);
    grid.names = statement.column_names().map(str::to_owned).collect();
    let (mut rows, mut has_blobs) = (statement.query([]).map_err(unreadable)?, false);
    while let Some(row) = rows.next().map_err(unreadable)? {
        let line = grid.rows() + 1;
        for place in 0..grid.names.len() {
            match row.get_ref(place).map_err(unreadable)? {
                ValueRef::Null => grid.push_cell("", Origin::Open),
                ValueRef::Integer(number) => grid.push_cell(&number.to_string(), Origin::Open),
                ValueRef::Real(number) => grid.push_cell(&float_text(number), Origin::Open),
                ValueRef::Text(bytes) => {
                    let text = str::from_utf8(bytes).map_err(|_| {
                        let problem = format!("the text in column {} is not valid UTF-8", grid.names[place]);
                        TableError::at(line, problem, "mend the row, or read a view that leaves the column out")
                    })?;
                    grid.push_cell(text, Origin::Text);
                }
                ValueRef::Blob(bytes) => {
                    has_blobs = true;
                    grid.push_cell(&bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), Origin::Text);
                }
            }
        }
        grid.end_row(line);
    }
    grid.notes.extend(has_blobs.then(|| "blobs are kept as hexadecimal text".into()));
    Ok(grid)
}
