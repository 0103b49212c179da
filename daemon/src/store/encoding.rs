//! A layer file's encoding. plkb writes UTF-8, but keeps what an editor chose.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE};
use plkb_common::text::unicode_encoding;

use super::split::line_start;
use crate::error::{Code, Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    /// The bytes as they are. A clause that is not valid UTF-8 is a fault by itself.
    #[default]
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    /// Only where the file says so, with `:- encoding(iso_latin_1).`
    Latin1,
    /// UTF-8 whose lines end with a carriage return alone.
    CarriageReturns,
}

/// Text that [`encode`] turns back into exactly these bytes.
pub fn decode(bytes: Vec<u8>) -> (Encoding, Vec<u8>) {
    let (unicode, _) = unicode_encoding(&bytes);
    if (unicode == UTF_16LE || unicode == UTF_16BE)
        && let Some(text) = unicode.decode_without_bom_handling_and_without_replacement(&bytes)
    {
        return (Encoding::Utf16 { big_endian: unicode == UTF_16BE }, text.into_owned().into());
    }
    if declares_latin1(&bytes) && (bytes.is_ascii() || std::str::from_utf8(&bytes).is_err()) {
        return (Encoding::Latin1, encoding_rs::mem::decode_latin1(&bytes).into_owned().into());
    }
    if !bytes.contains(&b'\n') && bytes.contains(&b'\r') {
        return (Encoding::CarriageReturns, replace(&bytes, b'\r', b'\n'));
    }
    (Encoding::Utf8, bytes)
}

pub fn encode(encoding: Encoding, text: &[u8]) -> Result<Cow<'_, [u8]>> {
    Ok(match encoding {
        Encoding::Utf8 => text.into(),
        Encoding::CarriageReturns => replace(text, b'\n', b'\r').into(),
        Encoding::Utf16 { big_endian } => {
            let to_bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
            String::from_utf8_lossy(text).encode_utf16().flat_map(to_bytes).collect()
        }
        Encoding::Latin1 if encoding_rs::mem::is_utf8_latin1(text) => {
            encoding_rs::mem::encode_latin1_lossy(&String::from_utf8_lossy(text)).into_owned().into()
        }
        Encoding::Latin1 => {
            return Err(Error::new(Code::StorageError, "the layer's file is in Latin-1, which cannot hold this text")
                .hint("Save the file as UTF-8 without its encoding directive, or write to another layer."));
        }
    })
}

fn declares_latin1(bytes: &[u8]) -> bool {
    let is_directive = |at| bytes[line_start(bytes, at)..at].trim_ascii() == b":-";
    memchr::memmem::find_iter(bytes, b"encoding(iso_latin_1)").any(is_directive)
}

fn replace(bytes: &[u8], from: u8, to: u8) -> Vec<u8> {
    bytes.iter().map(|&byte| if byte == from { to } else { byte }).collect()
}
