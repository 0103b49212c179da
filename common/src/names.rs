//! The names that callers choose, and how to suggest the one they meant.

/// The namespace that is the knowledge base's directory itself.
pub const DEFAULT_NAMESPACE: &str = "default";
/// The agent name that the operator writes under.
pub const OPERATOR: &str = "main";
/// What [`is_id`] accepts, for messages.
pub const ID_RULE: &str = "1 to 64 of A-Z, a-z, 0-9, _, . and -, not starting with a dot";

/// Whether this can name an agent, a session or a namespace.
pub fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && !text.starts_with('.')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// The known name that `given` is most likely a typo of, if any is close.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CLOSE: f64 = 0.75;
    const LONGEST_NAME: usize = 256;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let given = given.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness >= CLOSE)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids() {
        assert!(is_id("claude-code") && is_id("a.b_1") && is_id(&"x".repeat(64)));
        for bad in ["", ".x", "../x", "a/b", "a b", "é", &"x".repeat(65)] {
            assert!(!is_id(bad), "{bad}");
        }
    }

    #[test]
    fn suggestions() {
        assert_eq!(nearest("timeout", ["goal", "timeout_ms", "limit"]), Some("timeout_ms"));
        assert_eq!(nearest("zzz", ["goal", "limit"]), None);
    }
}
