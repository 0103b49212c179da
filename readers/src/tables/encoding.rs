//! From a file's bytes to its text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use plkb_common::text;

use super::TableError;

const ADVICE: &str = "save the file as UTF-8, or name its encoding, such as --encoding windows-1252";
const BINARY_STARTS: [(&[u8], &str); 6] = [
    (b"SQLite format 3\0", "a SQLite database"),
    (b"PK\x03\x04", "a workbook (.xlsx or .ods) or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"\xff\xfe\0\0", "in UTF-32"),
    (b"\0\0\xfe\xff", "in UTF-32"),
];

/// The text without a byte-order mark, and a note if its encoding had to be guessed.
pub fn decode<'a>(bytes: &'a [u8], named: Option<&str>) -> Result<(Cow<'a, str>, Option<String>), TableError> {
    if let Some((_, kind)) = BINARY_STARTS.iter().find(|(start, _)| bytes.starts_with(start)) {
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
