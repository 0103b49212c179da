//! CSV that a spreadsheet can open without running or changing any text.
//!
//! Text that would be taken for a formula, a number or a boolean gets a leading apostrophe, which
//! the import takes off again.

use serde_json::Value;

/// One record, with its line end. `null` is an empty cell, and an array is its JSON.
pub fn record<'a>(cells: impl IntoIterator<Item = &'a Value>) -> String {
    let cells: Vec<String> = cells.into_iter().map(cell).collect();
    cells.join(",") + "\n"
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) if needs_guard(text) => format!("'{text}"),
        Value::String(text) => text.clone(),
        // The import takes `1e22` for a code.
        Value::Number(number) if !number.to_string().contains('.') => number.to_string().replacen('e', ".0e", 1),
        other => other.to_string(),
    };
    // Any of the separators could be taken for the file's own, by a spreadsheet or by the import.
    let bare = !text.contains([',', ';', '|', '\t', '"', '\r', '\n', '\x1a']) && text.trim() == text;
    if bare { text } else { format!("\"{}\"", text.replace('"', "\"\"")) }
}

/// The text behind a guarding apostrophe, if the cell has one.
pub(super) fn unguarded(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}

/// Leading apostrophes do not count, so that text which looks guarded is guarded once more.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let core = text.trim();
    let is_numeric = core.contains(|c: char| c.is_ascii_digit()) && core.replace(',', "").parse::<f64>().is_ok();
    text.starts_with(['\t', '\r'])
        || core.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || is_numeric
        || ["true", "false"].iter().any(|word| core.eq_ignore_ascii_case(word))
}
