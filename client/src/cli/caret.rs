//! Showing where in the user's own text an error is.

use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

/// How much of a long line is shown on each side of the caret.
const SOURCE_MARGIN: usize = 60;

/// The text of one argument of a request.
pub struct Source {
    pub argument: String,
    /// Its file's name, or empty.
    pub label: String,
    pub text: Arc<[u8]>,
}

impl Source {
    /// The place and its line, then the caret that goes under the column unless that is 0. Both count from 1.
    pub fn point_at(&self, line: usize, column: usize) -> (String, &'static str) {
        let place = match (self.label.as_str(), column) {
            ("", 0) => format!("line {line}"),
            ("", _) => format!("line {line}, column {column}"),
            (file, 0) => format!("{file}:{line}"),
            (file, _) => format!("{file}:{line}:{column}"),
        };
        let Some(text) = self.text.split(|byte| *byte == b'\n').nth(line - 1) else {
            return (format!("  at {place}"), "");
        };
        let text = String::from_utf8_lossy(text);
        let characters = text.trim_start_matches('\u{feff}').trim_end().chars();
        let characters: Vec<char> = characters.map(|each| if each.is_control() { ' ' } else { each }).collect();
        let at = column.saturating_sub(1).min(characters.len());
        let (start, end) = (at.saturating_sub(SOURCE_MARGIN), characters.len().min(at + SOURCE_MARGIN));
        let before = format!("{}{}", if start > 0 { "…" } else { "" }, String::from_iter(&characters[start..at]));
        let after =
            format!("{}{}", String::from_iter(&characters[at..end]), if end < characters.len() { "…" } else { "" });
        let shown = format!("  at {place}\n  | {before}{after}");
        if column == 0 { (shown, "") } else { (format!("{shown}\n  | {}", " ".repeat(before.width())), "^") }
    }
}
