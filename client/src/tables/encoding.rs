//! From a file's bytes to its text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use plkb_common::text;

use super::TableError;

const ADVICE: &str = "save the file as UTF-8, or name its encoding, such as --encoding windows-1252";
/// Western text seldom has this many accented letters in a row; other scripts nearly always do.
const FOREIGN_RUN: usize = 4;
const BINARY_STARTS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "a workbook (.xlsx or .ods) or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"\xff\xfe\0\0", "in UTF-32"),
    (b"\0\0\xfe\xff", "in UTF-32"),
];

/// The text without a byte-order mark, and a note if its encoding had to be inferred.
pub fn decode<'a>(bytes: &'a [u8], named: Option<&str>) -> Result<(Cow<'a, str>, Option<String>), TableError> {
    if let Some((_, kind)) = BINARY_STARTS.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(TableError::whole(format!("the file is {kind}"), "save the table as CSV in UTF-8"));
    }
    if let Some(name) = named {
        return Ok((decode_as(bytes, name)?, None));
    }
    let fault = match text::decode(bytes) {
        Ok(text) => return Ok((text, None)),
        Err(fault) => fault,
    };
    if text::unicode_encoding(bytes) != (UTF_8, 0) {
        return Err(TableError::at(fault.line, format!("this is not valid {}", fault.encoding), ADVICE));
    }
    let mut lines = bytes.split(|&byte| byte == b'\n');
    if lines.clone().any(|line| !line.is_ascii() && str::from_utf8(line).is_ok()) {
        return Err(TableError::at(fault.line, "this is not UTF-8, though other lines are", ADVICE));
    }
    if let Some(place) = lines.position(is_foreign) {
        return Err(TableError::at(place + 1, "the text is neither Unicode nor Windows-1252", ADVICE));
    }
    Ok((WINDOWS_1252.decode_without_bom_handling(bytes).0, Some("read as Windows-1252".into())))
}

fn decode_as<'a>(bytes: &'a [u8], name: &str) -> Result<Cow<'a, str>, TableError> {
    let encoding = Encoding::for_label(name.as_bytes()).ok_or_else(|| {
        TableError::whole(format!("unknown encoding {name}"), "use a name such as windows-1251, shift_jis or utf-16le")
    })?;
    let (text, used, damaged) = encoding.decode(bytes);
    if damaged {
        let sound = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        return Err(TableError::at(sound.matches('\n').count() + 1, format!("this is not {}", used.name()), ADVICE));
    }
    Ok(text)
}

fn is_foreign(line: &[u8]) -> bool {
    const UNASSIGNED: [u8; 5] = [0x81, 0x8d, 0x8f, 0x90, 0x9d];
    line.split(u8::is_ascii).any(|run| run.len() >= FOREIGN_RUN || run.iter().any(|byte| UNASSIGNED.contains(byte)))
}
