//! Text files as editors save them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// A file that is neither UTF-8 nor UTF-16.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line} is not valid {encoding} (the file may be in Windows-1252 or Latin-1); save it as UTF-8")]
pub struct NotUnicode {
    pub line: usize,
    pub encoding: &'static str,
}

/// The file's text without a byte-order mark. Line ends stay as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUnicode> {
    let (encoding, mark) = unicode_encoding(bytes);
    let body = &bytes[mark..];
    encoding.decode_without_bom_handling_and_without_replacement(body).ok_or_else(|| {
        let (lossy, _) = encoding.decode_without_bom_handling(body);
        let sound = lossy.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        NotUnicode { line: sound.matches('\n').count() + 1, encoding: encoding.name() }
    })
}

/// UTF-8 or UTF-16, and the length of the byte-order mark.
pub fn unicode_encoding(bytes: &[u8]) -> (&'static Encoding, usize) {
    // Without a mark, UTF-16 shows in the zero bytes of its first two ASCII characters.
    Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_form_reads_the_same() {
        let little: Vec<u8> = "{é}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "\u{feff}{é}".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["{é}".as_bytes(), "\u{feff}{é}".as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), "{é}");
        }
    }

    #[test]
    fn another_encoding_is_named_with_its_line() {
        assert_eq!(decode(b"a\nZo\xeb").unwrap_err().line, 2);
    }
}
