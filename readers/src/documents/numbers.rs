//! The values of a document's numbers.

use super::text;
use crate::Value;

/// `written` is decimal digits, with or without a sign.
pub fn integer(written: &str) -> Value {
    written.parse().map(Value::Integer).unwrap_or_else(|_| {
        let sign = if written.starts_with('-') { "-" } else { "" };
        Value::BigInteger(format!("{sign}{}", written.trim_start_matches(['+', '-', '0'])))
    })
}

/// A number with a fraction or an exponent. One that a float cannot hold, such as `1e999`, stays text.
pub fn decimal(written: &str) -> Value {
    let is_zero = || !written.bytes().take_while(|byte| !b"eE".contains(byte)).any(|byte| matches!(byte, b'1'..=b'9'));
    match written.parse::<f64>() {
        Ok(number) if number.is_finite() && (number != 0.0 || is_zero()) => Value::Float(number),
        _ => text(written),
    }
}

/// Each format has its own words for what is not finite. They all become `inf`, `-inf` and `nan`.
pub fn float(number: f64) -> Value {
    if number.is_finite() { Value::Float(number) } else { text(number.to_string().to_lowercase()) }
}
