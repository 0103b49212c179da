//! Turning bytes into text, and cutting text to quote it.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// How many characters of a caller's text a message repeats.
const EXCERPT_CHARS: usize = 200;

/// Bytes that are not valid in the encoding that they were read in.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line} is not valid {encoding} (the file may be in Windows-1252 or Latin-1); save it as UTF-8")]
pub struct NotUnicode {
    pub line: usize,
    pub encoding: &'static str,
}

/// The text of a UTF-8 or UTF-16 file, without a byte-order mark. Line ends stay as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUnicode> {
    decode_as(bytes, unicode_encoding(bytes).0)
}

/// As [`decode`], in the given encoding. A byte-order mark overrides it.
pub fn decode_as<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Result<Cow<'a, str>, NotUnicode> {
    let (text, used, damaged) = encoding.decode(bytes);
    if damaged {
        let before_damage = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        return Err(NotUnicode { line: before_damage.matches('\n').count() + 1, encoding: used.name() });
    }
    Ok(text)
}

/// UTF-8 or UTF-16, and the length of the byte-order mark.
pub fn unicode_encoding(bytes: &[u8]) -> (&'static Encoding, usize) {
    // No library detects UTF-16 that has no mark. It shows in the zero bytes of its first two ASCII characters.
    Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

/// The likeliest encoding of a file that need not be Unicode, for [`decode_as`].
pub fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let unicode = unicode_encoding(bytes);
    // A file in which some lines are UTF-8 is damaged UTF-8: any other reading would garble those lines.
    let has_utf8 = || bytes.split(|&byte| byte == b'\n').any(|line| !line.is_ascii() && str::from_utf8(line).is_ok());
    if unicode != (UTF_8, 0) || bytes.is_ascii() || has_utf8() {
        return unicode.0;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector would take a lone sign, as in `£5`, for a letter of another alphabet, so it sees only words.
    for word in bytes.split_inclusive(|&byte| byte < b'@').filter(|word| word.len() > 2) {
        detector.feed(word, false);
    }
    detector.guess(None, Utf8Detection::Deny)
}

/// The start of a text that may be too long for a message to repeat.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn every_unicode_form_reads_the_same() {
        let little: Vec<u8> = "{é}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "\u{feff}{é}".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["{é}".as_bytes(), "\u{feff}{é}".as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), "{é}");
            assert_eq!(decode_as(bytes, guess_encoding(bytes)).unwrap(), "{é}");
        }
    }

    #[test]
    fn damage_is_named_with_its_line() {
        assert_eq!(decode(b"a\nZo\xeb").unwrap_err().line, 2);
        let mixed = b"Zo\xc3\xab\nZo\xeb";
        assert_eq!(decode_as(mixed, guess_encoding(mixed)).unwrap_err().line, 2);
    }

    #[test]
    fn an_older_encoding_is_guessed() {
        let western = ["Zoë", "café", "Muñoz", "São Paulo", "Müller", "£5", "5 €", "Søren", "crème", "it’s", "20 °C"];
        let prices = "tea,£2.50\n".repeat(500) + "café,£3";
        let others = [
            (prices.as_str(), WINDOWS_1252),
            ("Łódź\nGdańsk\nWrocław", WINDOWS_1250),
            ("Москва\nНовгород", WINDOWS_1251),
            ("東京都の表\nソース", SHIFT_JIS),
        ];
        let mut wrong = Vec::new();
        for (cells, encoding) in western.map(|cell| (cell, WINDOWS_1252)).into_iter().chain(others) {
            let text = format!("name\n{cells}\n");
            let bytes = encoding.encode(&text).0;
            let read = decode_as(&bytes, guess_encoding(&bytes)).unwrap();
            wrong.extend((read != text).then(|| read.into_owned()));
        }
        assert_eq!(wrong, [""; 0]);
    }
}
