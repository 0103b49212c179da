//! The quoting that the `csv` crate would misread without a word.
//!
//! The crate takes an unclosed quote and the rest of the file as one cell, and does not see a quote after a
//! space. So each quoted cell is first checked, and rewritten in the standard form if it is in another.

use super::TableError;
use super::header::MAX_TITLE_ROWS;

const HINT: &str = "end a quoted cell with a double quote, and write one within it twice: \"5\"\" disk\"";

/// Standard CSV with the same line numbers as the file. Its lines end in `\n`.
#[derive(Default)]
pub struct StandardCsv {
    pub text: String,
    /// The first broken quote. `text` stops before its row.
    pub fault: Option<TableError>,
    pub warnings: Vec<String>,
}

pub fn standardise(file: &str, delimiter: char) -> StandardCsv {
    let is_padding = |character| matches!(character, ' ' | '\t') && character != delimiter;
    let cell_ends = [delimiter, '\r', '\n'];
    let first_end = &file[file.find(['\r', '\n']).unwrap_or(0)..];
    let line_end = ["\r\n", "\r"].into_iter().find(|end| first_end.starts_with(end)).unwrap_or("\n");
    let (mut text, mut row_start) = (String::with_capacity(file.len()), 0);
    let (mut backslash_line, mut stray_line, mut fault) = (None, None, None);
    // DOS programs end a file with Ctrl-Z.
    let file = file.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    let mut rest = file;
    loop {
        let (unquoted, quoted) = rest.split_at(rest.find('"').unwrap_or(rest.len()));
        push_lines(&mut text, unquoted, &mut row_start);
        let Some(inside) = quoted.strip_prefix('"') else { break };
        let cell_start = text.trim_end_matches(is_padding).len();
        if cell_start > 0 && !text[..cell_start].ends_with(cell_ends) {
            // A quote within a cell, as in `5" disk`, is text.
            text.push('"');
            rest = inside;
            continue;
        }
        text.truncate(cell_start);
        let line = || text.matches('\n').count() + 1;
        let closed = [backslash_line.is_some(), backslash_line.is_none()].into_iter().find_map(|backslashes| {
            let (cell, after) = until_closing_quote(inside, backslashes)?;
            let after = after.trim_start_matches(is_padding);
            (after.is_empty() || after.starts_with(cell_ends)).then_some((cell, after, backslashes))
        });
        let is_stray = delimiter == '\t'
            && closed.is_some_and(|(cell, ..)| joins_whole_rows(file, file.len() - inside.len(), cell));
        stray_line = stray_line.or_else(|| is_stray.then(line));
        let mut cell;
        (cell, rest) = match closed.filter(|_| !is_stray) {
            Some((cell, after, false)) => (cell.to_owned(), after),
            Some((cell, after, true)) => {
                backslash_line = backslash_line.or_else(|| Some(line()));
                (cell.replace("\\\"", "\"\""), after)
            }
            // Many programs write TSV with no quoting at all.
            None if delimiter == '\t' => {
                let (cell, after) = quoted.split_at(quoted.find(cell_ends).unwrap_or(quoted.len()));
                (cell.trim_end_matches(' ').replace('"', "\"\""), after)
            }
            None => {
                let problem = until_closing_quote(inside, false)
                    .map_or("a quote is not closed", |_| "a quoted cell has text after its closing quote");
                fault = Some(TableError::at(line(), problem, HINT));
                text.truncate(row_start);
                break;
            }
        };
        if cell.contains('\r') {
            cell = cell.replace(line_end, "\n");
        }
        text.extend(["\"", &cell, "\""]);
    }
    let backslash = backslash_line.map(|line| {
        format!("from line {line} on, a backslash before a quote was read as an escape; other backslashes are kept")
    });
    let stray = stray_line.map(|line| {
        format!("the quote on line {line} was read as text, since each line up to the next quote is a whole row")
    });
    StandardCsv { text, fault, warnings: backslash.into_iter().chain(stray).collect() }
}

fn push_lines(text: &mut String, lines: &str, row_start: &mut usize) {
    let start = text.len();
    *text += &lines.replace("\r\n", "\n").replace('\r', "\n");
    *row_start = text[start..].rfind('\n').map_or(*row_start, |end| start + end + 1);
}

/// A quoted cell's content, and what follows it. A quote within it is doubled, or else follows a backslash.
fn until_closing_quote(inside: &str, backslashes: bool) -> Option<(&str, &str)> {
    let mut start = 0;
    loop {
        let end = start + inside[start..].find('"')?;
        let (cell, after) = (&inside[..end], &inside[end + 1..]);
        start = match backslashes {
            true if (end - cell.trim_end_matches('\\').len()) % 2 == 1 => end + 1,
            false if after.starts_with('"') => end + 2,
            _ => return Some((cell, after)),
        };
    }
}

/// In TSV that has no quoting, `"The` in one row and `5"` in a later one only look like one cell.
fn joins_whole_rows(file: &str, start: usize, cell: &str) -> bool {
    fn tabs_per_line(text: &str) -> impl Iterator<Item = usize> {
        text.split(['\r', '\n']).filter(|line| !line.is_empty()).map(|line| line.matches('\t').count())
    }
    cell.contains(['\r', '\n']) && {
        let end = start + cell.len();
        let from = file[..start].rfind(['\r', '\n']).unwrap_or(0);
        let to = file[end..].find(['\r', '\n']).map_or(file.len(), |length| end + length);
        let in_a_row = tabs_per_line(&file[..from]).take(MAX_TITLE_ROWS + 1).max().filter(|&tabs| tabs > 0);
        tabs_per_line(&file[from..to]).all(|tabs| Some(tabs) == in_a_row)
    }
}
