//! Files that hold several tables, and which of those to read.

use plkb_common::names;

use super::TableError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Workbook,
    Database,
}

/// What a file is, by its first 16 bytes. Any zip archive is taken for a workbook.
pub fn container_of(bytes: &[u8]) -> Option<Container> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Some(Container::Workbook);
    }
    bytes.starts_with(b"SQLite format 3\0").then_some(Container::Database)
}

/// The name that was asked for, or else the only one. `kind` is "sheet" or "table", as is the option.
pub(super) fn choose<'a>(kind: &str, asked: Option<&str>, all: &'a [String]) -> Result<&'a str, TableError> {
    let listed = all.join(", ");
    match (asked, all) {
        (_, []) => Err(TableError::whole(format!("the file has no {kind} to read"), "save or export it again")),
        (None, [only]) => Ok(only),
        (None, [first, ..]) => Err(TableError::whole(
            format!("the file has several {kind}s: {listed}"),
            format!("choose one, such as --{kind} '{first}'"),
        )),
        (Some(asked), _) => {
            let loosely = || all.iter().find(|name| name.trim().to_lowercase() == asked.trim().to_lowercase());
            all.iter().find(|name| *name == asked).or_else(loosely).map(String::as_str).ok_or_else(|| {
                let hint = match names::nearest(asked, all.iter().map(String::as_str)) {
                    Some(near) => format!("did you mean --{kind} '{near}'?"),
                    None => format!("name one of them with --{kind}"),
                };
                TableError::whole(format!("the file has no {kind} {asked}; it has {listed}"), hint)
            })
        }
    }
}
