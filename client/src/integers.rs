//! JSON integers beyond 64 bits.
//!
//! `serde_json` keeps their digits, through its feature `arbitrary_precision`. So [`parse`], [`wrap`] and
//! [`Wrapper`] have nothing left to do: they stay for programs that were written against them.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Passes JSON text on as it is.
#[derive(Default)]
pub struct Wrapper(());

impl Wrapper {
    /// Adds the next part to `out`.
    pub fn feed(&mut self, part: &[u8], out: &mut Vec<u8>) {
        out.extend(part);
    }

    /// Nothing is ever held back, so this adds nothing.
    pub fn finish(&mut self, _out: &mut Vec<u8>) {}
}

/// The text's bytes.
pub fn wrap(text: &str) -> Vec<u8> {
    text.into()
}

/// The same as `serde_json::from_str`.
pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text)
}

/// The digits of an integer that fits neither `i64` nor `u64`. It may also come as `{"integer": "DIGITS"}`.
pub(crate) fn digits(value: &Value) -> Option<&str> {
    let text = match value {
        Value::Number(number) => number.as_str(),
        Value::Object(object) if object.len() == 1 => object.get("integer")?.as_str()?,
        _ => return None,
    };
    is_wide(text).then_some(text)
}

/// Whether the text is an integer that fits neither `i64` nor `u64`.
pub(crate) fn is_wide(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_integer = digits.starts_with(|first| first != '0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_integer && text.parse::<i64>().is_err() && text.parse::<u64>().is_err()
}
