//! From a file's bytes to its text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use plkb_common::text;

use super::{Container, TableError, container_of};

const ADVICE: &str = "save the file as UTF-8, or name its encoding, such as --encoding windows-1252";

/// The text without a byte-order mark, and a note if its encoding had to be guessed.
pub fn decode<'a>(bytes: &'a [u8], named: Option<&str>) -> Result<(Cow<'a, str>, Option<String>), TableError> {
    if let Some(kind) = unreadable_kind(bytes) {
        return Err(TableError::whole(format!("the file is {kind}"), "save the table as CSV in UTF-8"));
    }
    let unknown =
        |name| TableError::whole(format!("unknown encoding {name}"), "use a name such as windows-1251 or shift_jis");
    let encoding = match named {
        Some(name) => Encoding::for_label(name.as_bytes()).ok_or_else(|| unknown(name))?,
        None => text::guess_encoding(bytes),
    };
    let text = text::decode_as(bytes, encoding)
        .map_err(|fault| TableError::at(fault.line, format!("this is not valid {}", fault.encoding), ADVICE))?;
    // Of the Unicode encodings, and only of those, the output encoding is UTF-8.
    let is_guess = named.is_none() && encoding.output_encoding() != UTF_8;
    let name = encoding.name().replace("windows", "Windows");
    Ok((text, is_guess.then(|| format!("read as {name}; if the letters look wrong, add --encoding"))))
}

/// What a file is, if its first bytes show that it is no text in an encoding that can be read.
fn unreadable_kind(bytes: &[u8]) -> Option<&'static str> {
    match (container_of(bytes), bytes) {
        (Some(Container::Database), _) => Some("a SQLite database"),
        (Some(Container::Workbook), _) => Some("a workbook (.xlsx, .xls or .ods) or a zip archive"),
        (_, [0x1f, 0x8b, ..]) => Some("compressed with gzip"),
        (_, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) => Some("in UTF-32"),
        _ => None,
    }
}
