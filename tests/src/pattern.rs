//! Comparing a JSON reply with the part of it that a test cares about.

use serde_json::Value;

/// Whether the value fits the pattern.
///
/// An object needs only the pattern's keys, where `null` also stands for an absent one. Arrays go
/// item by item. The string `"~text"` fits any value that has the text somewhere in it.
pub fn matches(value: &Value, pattern: &Value) -> bool {
    match (value, pattern) {
        (_, Value::String(text)) if text.starts_with('~') => mentions(value, &text[1..]),
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, pattern)| matches(found.get(key).unwrap_or(&Value::Null), pattern))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && found.iter().zip(wanted).all(|(item, pattern)| matches(item, pattern))
        }
        _ => value == pattern,
    }
}

/// Whether any string or number in the value contains the text.
pub fn mentions(value: &Value, text: &str) -> bool {
    match value {
        Value::String(found) => found.contains(text),
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(fields) => fields.values().any(|item| mentions(item, text)),
        Value::Number(number) => number.to_string().contains(text),
        Value::Bool(_) | Value::Null => false,
    }
}

/// Panics unless the value [`matches`] the pattern.
#[track_caller]
pub fn assert_matches(value: &Value, pattern: Value) {
    assert!(matches(value, &pattern), "wanted {pattern}\n   got {value}");
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_names_only_what_matters() {
        let reply = json!({"rows": [{"X": 1, "Y": "two"}], "warnings": ["no p/1"]});
        for fitting in [json!({"rows": [{"X": 1}]}), json!({"warnings": "~p/1", "error": null})] {
            assert!(matches(&reply, &fitting), "{fitting}");
        }
        for other in [json!({"rows": []}), json!({"rows": [{"X": "1"}]}), json!({"error": "~"}), json!({"rows": null})]
        {
            assert!(!matches(&reply, &other), "{other}");
        }
    }
}
