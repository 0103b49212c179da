//! JSON integers beyond 64 bits, which `serde_json` would round to floats.
//!
//! Before JSON text is parsed, each is wrapped as `{"integer": "DIGITS"}`.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const KEY: &str = "integer";
/// No longer number is held back, so that a line with no end cannot fill memory here.
const MAX_DIGITS: usize = 1 << 20;

/// Wraps the wide integers of a text that may come in parts.
#[derive(Default)]
pub struct Wrapper {
    in_string: bool,
    escaped: bool,
    /// The part of a number that has come so far.
    number: Vec<u8>,
}

impl Wrapper {
    /// Adds the next part to `out`, but for a number at its end.
    pub fn feed(&mut self, part: &[u8], out: &mut Vec<u8>) {
        for &byte in part {
            let continues = !self.number.is_empty() && matches!(byte, b'.' | b'e' | b'E' | b'+');
            if !self.in_string && self.number.len() < MAX_DIGITS && (continues || matches!(byte, b'0'..=b'9' | b'-')) {
                self.number.push(byte);
                continue;
            }
            self.finish(out);
            out.push(byte);
            (self.in_string, self.escaped) = match byte {
                // No string has a line end, so a broken line does not spoil the next.
                b'\n' => (false, false),
                b'"' if !self.escaped => (!self.in_string, false),
                _ => (self.in_string, byte == b'\\' && !self.escaped),
            };
        }
    }

    /// Adds what was held back.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        if self.number.is_empty() {
            return;
        }
        match str::from_utf8(&self.number).ok().filter(|number| is_wide(number)) {
            Some(digits) => out.extend(wrapped(digits).to_string().bytes()),
            None => out.extend(&self.number),
        }
        self.number.clear();
    }
}

/// The JSON text with its wide integers wrapped.
pub fn wrap(text: &str) -> Vec<u8> {
    let (mut wrapper, mut out) = (Wrapper::default(), Vec::with_capacity(text.len()));
    wrapper.feed(text.as_bytes(), &mut out);
    wrapper.finish(&mut out);
    out
}

/// As `serde_json::from_str`, with no integer rounded.
pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_slice(&wrap(text))
}

/// An integer's wrapped form.
pub(crate) fn wrapped(digits: &str) -> Value {
    json!({KEY: digits})
}

/// The digits of a wrapped integer.
pub(crate) fn digits(value: &Value) -> Option<&str> {
    value.as_object().filter(|object| object.len() == 1)?.get(KEY)?.as_str().filter(|digits| is_wide(digits))
}

/// Whether the text is an integer that fits neither `i64` nor `u64`.
pub(crate) fn is_wide(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_integer = digits.starts_with(|first| first != '0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_integer && text.parse::<i64>().is_err() && text.parse::<u64>().is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wide_integers_are_wrapped_wherever_the_text_is_parted() {
        let text = r#"["\" W", "\\", -W, W.5, 1e-W, 18446744073709551615, true]"#.replace('W', "123456789012345678901");
        let expected = text.replacen(" -123456789012345678901", r#" {"integer":"-123456789012345678901"}"#, 1);
        for at in 0..text.len() {
            let (mut wrapper, mut out) = (Wrapper::default(), Vec::new());
            [&text[..at], &text[at..]].iter().for_each(|part| wrapper.feed(part.as_bytes(), &mut out));
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
