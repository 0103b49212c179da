//! Writing CSV that a spreadsheet can open without running any of its text.

use csv::{QuoteStyle, WriterBuilder};

/// Enough for most records. The library's default would allocate 8 KiB for each.
const BUFFER_BYTES: usize = 256;

/// One record, with its line end. A cell that [`is_formula`] gets a leading apostrophe.
pub fn record(cells: impl IntoIterator<Item = String>) -> String {
    let guarded = |cell: String| if is_formula(&cell) { format!("'{cell}") } else { cell };
    let cells: Vec<String> = cells.into_iter().map(guarded).collect();
    // Unless they are quoted, a reader may take other separators for the file's own, and may trim spaces.
    let is_risky = |cell: &String| cell.contains([';', '|', '\t', '\x1a']) || cell.trim() != cell;
    let style = if cells.iter().any(is_risky) { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary };
    let mut writer = WriterBuilder::new().quote_style(style).buffer_capacity(BUFFER_BYTES).from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = writer.write_record(&cells);
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Whether a spreadsheet would run the cell. A signed number is no formula.
///
/// Leading apostrophes do not count, so a cell that looks guarded is guarded again, and a reader can take one off.
pub fn is_formula(cell: &str) -> bool {
    let text = cell.trim_start_matches('\'');
    let is_number = || text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    text.starts_with(['\t', '\r'])
        || (text.trim().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_numbers_are_not() {
        let line = |cells: &[&str]| record(cells.iter().map(|&cell| cell.into()));
        assert_eq!(
            line(&["=1+1", "-5", "-5+A1", "@x", "'=1", "a,\"b\""]),
            "'=1+1,-5,'-5+A1,'@x,''=1,\"a,\"\"b\"\"\"\n"
        );
        assert_eq!(line(&["a;=1", "2"]), "\"a;=1\",2\n");
    }
}
