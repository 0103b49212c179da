//! CSV that a spreadsheet can open without running or changing any text.
//!
//! Text that would be taken for a formula, a number or a boolean gets a leading apostrophe, which
//! the import takes off again.

use plkb_common::csv;
use serde_json::Value;

/// One record, with its line end. `null` is an empty cell, and an array is its JSON.
pub fn record<'a>(cells: impl IntoIterator<Item = &'a Value>) -> String {
    csv::record(cells.into_iter().map(cell))
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // The writer guards formulas itself.
        Value::String(text) if needs_guard(text) && !csv::is_formula(text) => format!("'{text}"),
        Value::String(text) => text.clone(),
        // The import takes `1e22` for a code.
        Value::Number(number) if !number.to_string().contains('.') => number.to_string().replacen('e', ".0e", 1),
        other => other.to_string(),
    }
}

/// The text behind a guarding apostrophe, if the cell has one.
pub(super) fn unguarded(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}

/// Leading apostrophes do not count, so that text which looks guarded is guarded once more.
fn needs_guard(text: &str) -> bool {
    let core = text.trim_start_matches('\'').trim();
    let is_numeric = core.contains(|c: char| c.is_ascii_digit()) && core.replace(',', "").parse::<f64>().is_ok();
    csv::is_formula(text) || is_numeric || ["true", "false"].iter().any(|word| core.eq_ignore_ascii_case(word))
}
