//! What a YAML scalar means, by the core schema of YAML 1.2 and by its tag.

use granit_parser::Tag;

use super::{numbers, text};
use crate::Value;

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

/// What a node's tag says about it.
#[derive(Clone, PartialEq)]
pub enum Meaning {
    /// Nothing that its form does not.
    Untagged,
    Text,
    Integer,
    Float,
    Boolean,
    Null,
    /// A tag of some program's own, such as `!Ref`.
    Custom(String),
}

impl Meaning {
    pub fn of(tag: Option<&Tag>) -> Self {
        let Some((handle, suffix)) = tag.map(Tag::parts) else { return Self::Untagged };
        let name = format!("{handle}{suffix}");
        match name.strip_prefix(STANDARD_PREFIX) {
            Some("map" | "seq" | "set" | "omap" | "pairs" | "merge") => Self::Untagged,
            Some("str" | "binary" | "timestamp") => Self::Text,
            Some("int") => Self::Integer,
            Some("float") => Self::Float,
            Some("bool") => Self::Boolean,
            Some("null") => Self::Null,
            Some(other) => Self::Custom(format!("!!{other}")),
            None if name == "!" => Self::Text,
            None => Self::Custom(name),
        }
    }

    /// `None` if the scalar is not what its tag says, as in `!!int many`.
    pub fn value(&self, written: &str, is_plain: bool) -> Option<Value> {
        match self {
            Self::Untagged if is_plain => {
                let typed = [null, boolean, integer, float].iter().find_map(|read| read(written));
                typed.or_else(|| Some(text(written)))
            }
            Self::Untagged | Self::Text | Self::Custom(_) => Some(text(written)),
            Self::Integer => integer(written),
            Self::Float => float(written),
            Self::Boolean => boolean(written),
            Self::Null => null(written),
        }
    }
}

fn null(written: &str) -> Option<Value> {
    matches!(written, "" | "~" | "null" | "Null" | "NULL").then(|| text("null"))
}

fn boolean(written: &str) -> Option<Value> {
    matches!(written, "true" | "True" | "TRUE" | "false" | "False" | "FALSE").then(|| text(written.to_lowercase()))
}

fn integer(written: &str) -> Option<Value> {
    let (digits, radix) = match written.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        _ => (unsigned(written), 10),
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    } else if radix == 10 {
        return Some(numbers::integer(written));
    }
    // Hexadecimal digits beyond 128 bits are a hash or an address, which people look up by its text.
    Some(u128::from_str_radix(digits, radix).map_or_else(|_| text(written), |it| numbers::integer(&it.to_string())))
}

fn float(written: &str) -> Option<Value> {
    match unsigned(written) {
        ".inf" | ".Inf" | ".INF" if written.starts_with('-') => Some(numbers::float(f64::NEG_INFINITY)),
        ".inf" | ".Inf" | ".INF" => Some(numbers::float(f64::INFINITY)),
        _ if matches!(written, ".nan" | ".NaN" | ".NAN") => Some(numbers::float(f64::NAN)),
        // Rust's floats are written as YAML's are, apart from its words `inf` and `nan`.
        digits => (!digits.starts_with(char::is_alphabetic) && written.parse::<f64>().is_ok())
            .then(|| numbers::decimal(written)),
    }
}

fn unsigned(written: &str) -> &str {
    written.strip_prefix(['+', '-']).unwrap_or(written)
}
