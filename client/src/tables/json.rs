//! JSON and JSON Lines tables: objects or arrays, one for each row.
//!
//! `serde_json` reads each key and cell. The rows around them are walked here, to know each row's
//! line and each number's own digits, and to let comments and a last comma pass.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::{Grid, Origin, TableError};
use crate::integers;

const SHAPES: &str = "give an array of objects, an object a line, or an array of arrays with the names first";

type Cell<'a> = (Cow<'a, str>, Origin);

/// Tells `[{"a": 1}]` from a CSV header such as `[id],[name]`.
pub fn starts_like_json(text: &str) -> bool {
    let mut cursor = Cursor::new(text);
    if cursor.take('{') {
        matches!(cursor.peek(), Some('"' | '}' | '\''))
    } else {
        cursor.take('[') && matches!(cursor.peek(), Some('{' | '[' | ']' | '"' | '0'..='9') | None)
    }
}

pub fn read(text: &str) -> Result<Grid, TableError> {
    let mut reader = Reader { cursor: Cursor::new(text), grid: Grid::default(), places: HashMap::new(), nested: false };
    let mut ahead = reader.cursor.clone();
    if ahead.take('[') && matches!(ahead.peek(), Some('{' | '[' | ']')) {
        reader.rows_in_array()?;
    } else if let Some((key, rows)) = reader.cursor.wrapped_rows() {
        reader.grid.notes.push(format!("the rows are those under {key:?}; other keys were skipped"));
        reader.cursor = rows;
        reader.rows_in_array()?;
        return Ok(reader.finish());
    } else {
        while reader.cursor.peek().is_some() {
            reader.row()?;
            reader.cursor.take(',');
        }
    }
    if reader.cursor.peek().is_some() {
        return Err(reader.cursor.fault("text follows the table's closing bracket"));
    }
    Ok(reader.finish())
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    grid: Grid,
    /// The place of each key in a row.
    places: HashMap<Cow<'a, str>, usize>,
    nested: bool,
}

impl<'a> Reader<'a> {
    fn finish(mut self) -> Grid {
        self.grid.notes.extend(self.nested.then(|| "nested arrays and objects are kept as JSON text".into()));
        self.grid
    }

    fn rows_in_array(&mut self) -> Result<(), TableError> {
        self.cursor.take('[');
        while self.cursor.goes_on(']')? {
            self.row()?;
            self.cursor.end_item(']')?;
        }
        Ok(())
    }

    fn row(&mut self) -> Result<(), TableError> {
        let (opening, line) = (self.cursor.peek(), self.cursor.line);
        let is_first = self.grid.names.is_empty();
        let cells = match opening {
            Some('{') if is_first || !self.places.is_empty() => self.object()?,
            Some('[') if self.places.is_empty() => self.array()?,
            _ => return Err(self.cursor.fault("this is not a row like the others")),
        };
        if opening == Some('[') && is_first {
            if cells.iter().flatten().any(|(_, origin)| *origin != Origin::Text) {
                return Err(TableError::at(line, "the first array does not name the columns", SHAPES));
            }
            self.grid.names = cells.into_iter().flatten().map(|(name, _)| name.into_owned()).collect();
        } else if opening == Some('[') && cells.len() != self.grid.names.len() {
            let (found, wanted) = (cells.len(), self.grid.names.len());
            let problem = format!("the row has {found} cells, and the table has {wanted} columns");
            return Err(TableError::at(line, problem, "give each row a cell for every column; null is an empty one"));
        } else if !cells.is_empty() {
            for (text, origin) in cells.into_iter().map(|cell| cell.unwrap_or(("".into(), Origin::Open))) {
                self.grid.push_cell(&text, origin);
            }
            self.grid.end_row(line);
        }
        Ok(())
    }

    fn object(&mut self) -> Result<Vec<Option<Cell<'a>>>, TableError> {
        let (mut cells, mut new_keys) = (Vec::new(), 0);
        self.cursor.take('{');
        while self.cursor.goes_on('}')? {
            let key = self.cursor.key()?;
            let next = self.places.len();
            let place = *self.places.entry(key.clone()).or_insert(next);
            if place == next {
                self.grid.names.push(key.to_string());
                self.grid.places.push(place);
                new_keys += 1;
            } else if new_keys > 0 {
                // A key that earlier rows lacked goes where this row has it, not last.
                let column = self.grid.places.iter().position(|&known| known == place).unwrap_or(0);
                let moved = std::mem::take(&mut new_keys);
                self.grid.names[column..].rotate_right(moved);
                self.grid.places[column..].rotate_right(moved);
            }
            cells.resize(cells.len().max(place + 1), None);
            if cells[place].replace(self.cell()?).is_some() {
                return Err(TableError::at(self.cursor.line, format!("{key:?} comes twice"), "keep one of the two"));
            }
            self.cursor.end_item('}')?;
        }
        Ok(cells)
    }

    fn array(&mut self) -> Result<Vec<Option<Cell<'a>>>, TableError> {
        let mut cells = Vec::new();
        self.cursor.take('[');
        while self.cursor.goes_on(']')? {
            cells.push(Some(self.cell()?));
            self.cursor.end_item(']')?;
        }
        Ok(cells)
    }

    fn cell(&mut self) -> Result<Cell<'a>, TableError> {
        // Python writes these, though JSON has no such numbers.
        if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| self.cursor.take_word(word)) {
            return Ok((word.into(), Origin::Text));
        }
        let raw = self.cursor.value()?;
        Ok(match raw.as_bytes()[0] {
            b'"' => (self.cursor.unquote(raw)?, Origin::Text),
            b'n' => ("".into(), Origin::Open),
            b'{' | b'[' => {
                self.nested = true;
                // Written out again, an integer beyond 64 bits would be rounded.
                let exact = Some(raw).filter(|raw| integers::wrap(raw).len() == raw.len());
                let compact = exact.and_then(|raw| serde_json::from_str::<Value>(raw).ok()).map(|it| it.to_string());
                (compact.map_or(raw.into(), Cow::from), Origin::Text)
            }
            b't' | b'f' => (raw.into(), Origin::Open),
            _ if raw.contains(['e', 'E']) && !raw.contains('.') => {
                (raw.replacen(['e', 'E'], ".0e", 1).into(), Origin::Open)
            }
            _ => (raw.into(), Origin::Open),
        })
    }
}

#[derive(Clone)]
struct Cursor<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    /// For a file that is one object around one array of objects: that array's key and place.
    fn wrapped_rows(&self) -> Option<(Cow<'a, str>, Self)> {
        let (mut cursor, mut found) = (self.clone(), Vec::new());
        cursor.take('{').then_some(())?;
        while cursor.goes_on('}').ok()? {
            let key = cursor.key().ok()?;
            let mut inside = cursor.clone();
            if inside.take('[') && inside.peek() == Some('{') {
                found.push((key, cursor.clone()));
            }
            cursor.value().ok()?;
            cursor.end_item('}').ok()?;
        }
        found.pop().filter(|_| found.is_empty() && cursor.peek().is_none())
    }

    /// The next character after spaces and comments.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            if !self.rest.starts_with("//") {
                return self.rest.chars().next();
            }
            self.advance(self.rest.find(['\r', '\n']).unwrap_or(self.rest.len()));
        }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        self.line += passed.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = rest;
        passed
    }

    fn take(&mut self, mark: char) -> bool {
        self.take_word(mark.encode_utf8(&mut [0; 4]))
    }

    fn take_word(&mut self, word: &str) -> bool {
        let found = self.peek().is_some() && self.rest.starts_with(word);
        self.advance(if found { word.len() } else { 0 });
        found
    }

    /// Whether another item comes before `closing`.
    fn goes_on(&mut self, closing: char) -> Result<bool, TableError> {
        match self.peek() {
            None => Err(self.fault(&format!("the file ends before a closing {closing}"))),
            Some(_) => Ok(!self.take(closing)),
        }
    }

    fn end_item(&mut self, closing: char) -> Result<(), TableError> {
        let sound = self.take(',') || self.peek().is_none_or(|next| next == closing);
        if sound { Ok(()) } else { Err(self.fault(&format!("a comma or {closing} is missing"))) }
    }

    fn key(&mut self) -> Result<Cow<'a, str>, TableError> {
        if self.peek() != Some('"') {
            return Err(self.fault("a key is not in double quotes"));
        }
        let raw = self.value()?;
        if self.take(':') { self.unquote(raw) } else { Err(self.fault("a colon is missing after a key")) }
    }

    /// The next value's own text.
    fn value(&mut self) -> Result<&'a str, TableError> {
        self.peek();
        let mut values = Deserializer::from_str(self.rest).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) => Ok(self.advance(values.byte_offset())),
            Some(Err(error)) => Err(self.invalid(&error)),
            None => Err(self.fault("the file ends before a value")),
        }
    }

    fn unquote(&self, raw: &'a str) -> Result<Cow<'a, str>, TableError> {
        if raw.contains('\\') {
            return serde_json::from_str::<String>(raw).map(Cow::from).map_err(|error| self.invalid(&error));
        }
        Ok(raw[1..raw.len() - 1].into())
    }

    fn invalid(&self, error: &serde_json::Error) -> TableError {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        TableError::at(self.line + error.line().saturating_sub(1), format!("not valid JSON: {cause}"), SHAPES)
    }

    fn fault(&self, problem: &str) -> TableError {
        TableError::at(self.line, problem, SHAPES)
    }
}
