//! Workbooks and SQLite as tables, and the table messages as a source gives them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use plkb_readers::tables::{
    Container, EqualRows, Header, Options, Table, TableError, container_of, in_option_syntax, read, read_columns,
    read_database, read_workbook,
};
use plkb_readers::{Fault, Value};
use rusqlite::Connection;
use tempfile::TempDir;

const PARTS: &[u8] = include_bytes!("tables_files/parts.xlsx");
const SEVERAL: &[u8] = include_bytes!("tables_files/several.xlsx");

/// Each row as `LINE: CELL CELL`.
fn rows(table: Result<Table, TableError>) -> Vec<String> {
    let table = table.unwrap();
    let shown = |value| match value {
        Value::Text(text) => format!("'{text}'"),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        other => panic!("{other:?} is not expected"),
    };
    let line = |row| format!("{}: {}", table.line(row), Vec::from_iter(table.row(row).map(shown)).join(" "));
    (0..table.row_count()).map(line).collect()
}

fn database(script: &str) -> (TempDir, PathBuf, Connection) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b?%#é.db");
    let writer = Connection::open(&path).unwrap();
    writer.execute_batch(script).unwrap();
    (folder, path, writer)
}

/// Reads a table, and checks that no file came, went or changed.
fn read_only(path: &Path, table: Option<&str>) -> Result<Table, TableError> {
    let files = || -> BTreeMap<OsString, Vec<u8>> {
        let entries = fs::read_dir(path.parent().unwrap()).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
    };
    let (before, table) = (files(), read_database(path, table, &Options::default(), &[]));
    assert!(before == files());
    table
}

#[test]
fn every_kind_of_workbook_gives_the_same_rows() {
    for file in [PARTS, include_bytes!("tables_files/parts.xls"), include_bytes!("tables_files/parts.ods")] {
        assert_eq!(container_of(file), Some(Container::Workbook));
        assert_eq!(
            rows(read_workbook(file, None, &Options::default(), &[])),
            ["4: 'bolt' '007' 0.25 '2024-01-02' 'TRUE' '09:30:00'", "6: 'Zoë' '12' 3 '2024-03-14T15:09:26' 'FALSE' ''"]
        );
        assert!(read(file, &Options::default()).is_err());
        assert!(read_workbook(&file[..100], None, &Options::default(), &[]).is_err());
    }
}

#[test]
fn a_workbook_takes_the_options_of_csv() {
    let options = Options { header: Header::Line(3), text_columns: vec!["price".into()], ..Options::default() };
    let table = read_workbook(PARTS, Some("parts"), &options, &["price".into(), "part".into()]);
    assert_eq!(rows(table), ["4: '0.25' 'bolt'", "6: '3' 'Zoë'"]);
    assert_eq!(read_workbook(SEVERAL, Some("Twice"), &Options::default(), &[]).unwrap_err().line, 3);
    let distinct = Options { equal_rows: EqualRows::Distinct, ..Options::default() };
    assert_eq!(rows(read_workbook(SEVERAL, Some("Twice"), &distinct, &[])), ["2: 'a' 1"]);
}

#[test]
fn one_of_several_sheets_must_be_named() {
    let fault = |sheet| Fault::from(read_workbook(SEVERAL, sheet, &Options::default(), &[]).unwrap_err());
    assert_eq!(fault(None).detail, "the file has several sheets: Twice, Formulas, Mixed");
    assert_eq!(fault(Some("Twise")).hint, "did you mean sheet('Twice')?");
}

#[test]
fn a_formula_with_no_good_result_gets_a_warning() {
    let warnings = read_workbook(SEVERAL, Some("Formulas"), &Options::default(), &[]).unwrap().warnings.join("\n");
    assert!(warnings.contains("line 2 has a formula with no saved result"), "{warnings}");
    assert!(warnings.contains("line 3 has the error #N/A"), "{warnings}");
}

#[test]
fn a_number_stored_as_text_among_numbers_gets_a_warning() {
    let table = read_workbook(SEVERAL, Some("Mixed"), &Options::default(), &[]).unwrap();
    assert_eq!(table.warnings, ["column n is text, because line 3 has \"2\" stored as text"]);
    assert_eq!(rows(Ok(table)), ["2: 'a' '1'", "3: 'b' '2'"]);
}

#[test]
fn database_values_keep_their_types() {
    let (_folder, path, _writer) = database(
        r#"CREATE TABLE "a ""b" (x, y); INSERT INTO "a ""b" VALUES (1, ' 12'), ('1', 2.0), (NULL, 1e20), (x'00ff', 9e999)"#,
    );
    assert_eq!(container_of(&fs::read(&path).unwrap()), Some(Container::Database));
    assert_eq!(rows(read_only(&path, None)), ["1: 1 ' 12'", "2: '1' 2.0", "3: '' 1e20", "4: '00ff' 'inf'"]);
}

#[test]
fn a_view_or_an_empty_table_can_be_named() {
    let (_folder, path, _writer) =
        database("CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, b); CREATE VIEW v AS SELECT 7 AS n");
    assert_eq!(read_only(&path, None).unwrap_err().detail, "the file has several tables: t, v");
    assert_eq!(rows(read_only(&path, Some("v"))), ["1: 7"]);
    assert_eq!(read_only(&path, Some("t")).unwrap().columns.len(), 2);
}

#[test]
fn committed_rows_in_a_write_ahead_log_are_read() {
    let (_folder, path, writer) =
        database("PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1); BEGIN; DELETE FROM t");
    writer.cache_flush().unwrap();
    assert_eq!(rows(read_only(&path, None)), ["1: 1"]);
    drop(writer);
    assert_eq!(rows(read_only(&path, None)), ["1: 1"]);
}

#[test]
fn a_half_written_database_is_refused() {
    let (_folder, path, writer) = database("CREATE TABLE t (a); BEGIN; INSERT INTO t VALUES (1)");
    assert_eq!(rows(read_only(&path, None)), [""; 0]);
    writer.cache_flush().unwrap();
    assert_eq!(read_only(&path, None).unwrap_err().detail, "the database is in the middle of a write");
}

#[test]
fn a_missing_database_is_not_created() {
    let folder = tempfile::tempdir().unwrap();
    assert!(read_only(&folder.path().join("none.db"), None).is_err());
}

#[test]
fn a_name_picks_one_column() {
    let pick = |name: &str| read_columns(b"a,a,id,ID\n1,2,3,4\n", &Options::default(), &[name.into()]);
    assert_eq!(rows(pick("ID")), ["2: 4"]);
    for name in ["a", "Id"] {
        assert!(pick(name).unwrap_err().detail.contains("2 columns have that name"));
    }
}

#[test]
fn flags_become_a_sources_options() {
    for (flags, options) in [
        ("add --decimal point or --decimal comma, or", "add decimal(point) or decimal(comma), or"),
        ("with --text 'zip'", "with text([zip])"),
        ("mean --columns 'Owner's team'?", "mean columns(['Owner\\'s team'])?"),
        ("add --header-line 3 if, or --no-header if", "add header_line(3) if, or no_header if"),
        ("--row-numbers to keep, or --distinct", "row_numbers to keep, or distinct"),
        ("add --delimiter '\\t'", "add delimiter('\\t')"),
        ("--encoding windows-1252; add --encoding", "encoding('windows-1252'); add encoding/1"),
        ("--text names a--text, --other", "text/1 names a--text, --other"),
        ("--table 'Q1 --sheet'", "table('Q1 --sheet')"),
    ] {
        assert_eq!(in_option_syntax(flags), options);
    }
    let fault = Fault::from(TableError::at(4, "too wide", "add --header-line 4"));
    assert_eq!(fault, Fault::malformed(4, "too wide").hint("add header_line(4)"));
}
