//! JSON and JSON Lines tables: an object or an array for each row.
//!
//! `jsonc_parser` keeps each value's position and each number's digits, and accepts what people and Python
//! write: comments, a comma after the last item, `NaN`.

use std::borrow::Cow;
use std::collections::HashMap;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseOptions, Scanner, parse_to_ast};

use super::{Grid, Origin, TableError};

const SHAPES: &str = "give an array of objects, an object a line, or an array of arrays with the names first";

/// Tells `[{"a": 1}]` from a CSV header such as `[id],[name]`.
pub fn starts_like_json(text: &str) -> bool {
    let mut scanner = Scanner::new(text, &Default::default());
    let tokens = std::iter::from_fn(|| scanner.scan().ok().flatten());
    let mut tokens = tokens.filter(|token| !matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)));
    match (tokens.next(), tokens.next()) {
        (Some(Token::OpenBrace), second) => matches!(second, Some(Token::String(_) | Token::CloseBrace)),
        (Some(Token::OpenBracket), second) => second.is_some_and(|token| !matches!(token, Token::Word(_))),
        _ => false,
    }
}

pub fn read(text: &str) -> Result<Grid, TableError> {
    let mut reader = Reader { text, line: 1, ..Reader::default() };
    while let (Some(value), rest) = reader.next_value()? {
        let is_whole_file = reader.text.len() == text.len() && rest.is_empty();
        let rows = if is_whole_file { reader.rows_under_a_key(&value) } else { None };
        match rows.or_else(|| rows_in_array(&value).filter(|_| reader.text.len() == text.len())) {
            Some(_) if !rest.is_empty() => {
                return Err(reader.fault(reader.text.len() - rest.len(), "text follows the table's closing bracket"));
            }
            Some(rows) => rows.iter().try_for_each(|row| reader.add_row(row))?,
            None => reader.add_row(&value)?,
        }
        let rest = rest.strip_prefix(',').unwrap_or(rest);
        reader.line_at(reader.text.len() - rest.len());
        (reader.text, reader.counted) = (rest, 0);
    }
    reader.grid.notes.extend(reader.has_nested.then(|| "nested arrays and objects are kept as JSON text".into()));
    Ok(reader.grid)
}

fn rows_in_array<'v, 'a>(value: &'v Value<'a>) -> Option<&'v [Value<'a>]> {
    let rows = &value.as_array()?.elements;
    matches!(rows.first(), None | Some(Value::Object(_) | Value::Array(_))).then_some(rows)
}

#[derive(Default)]
struct Reader<'a> {
    /// The file from the current top-level value on. Positions count from here.
    text: &'a str,
    /// The line of the position `counted`.
    line: usize,
    counted: usize,
    grid: Grid,
    /// The place of each key in a row.
    places: HashMap<String, usize>,
    has_nested: bool,
}

impl<'a> Reader<'a> {
    /// The next top-level value, and the text after it.
    fn next_value(&mut self) -> Result<(Option<Value<'a>>, &'a str), TableError> {
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            ..ParseOptions::default()
        };
        let (text, parse) = (self.text, |text| parse_to_ast(text, &Default::default(), &options));
        let (parsed, end) = match parse(text) {
            Err(error) if matches!(error.kind(), ParseErrorKind::MultipleRootJsonValues) => {
                (parse(&text[..error.range().start]), error.range().start)
            }
            parsed => (parsed, text.len()),
        };
        let parsed =
            parsed.map_err(|error| self.fault(error.range().start, &format!("not valid JSON: {}", error.kind())));
        Ok((parsed?.value, &text[end..]))
    }

    /// The rows of a file that is one object around one array of objects, such as `{"data": [...]}`.
    fn rows_under_a_key<'v>(&mut self, value: &'v Value<'a>) -> Option<&'v [Value<'a>]> {
        let properties = &value.as_object()?.properties;
        let arrays = properties.iter().filter_map(|it| Some((it.name.as_str(), rows_in_array(&it.value)?)));
        let (empty, mut filled): (Vec<_>, Vec<_>) = arrays.partition(|(_, rows)| rows.is_empty());
        filled.retain(|(_, rows)| rows[0].as_object().is_some());
        let (key, rows) = match (&filled[..], &empty[..]) {
            (&[only], _) => only,
            ([], &[only]) if properties.len() == 1 => only,
            ([], []) => return None,
            ([(key, _), ..], _) | (_, [(key, _), ..]) => {
                let doubt =
                    format!("the file was read as one row; if the table is the array under {key:?}, import only that");
                self.grid.warnings.push(doubt);
                return None;
            }
        };
        self.grid.notes.push(format!("the rows are those under {key:?}; other keys were skipped"));
        Some(rows)
    }

    fn add_row(&mut self, row: &Value<'a>) -> Result<(), TableError> {
        let (line, width) = (self.line_at(row.start()), self.grid.names.len());
        let cells = match row {
            Value::Object(object) if width == 0 || !self.places.is_empty() => self.in_column_order(object)?,
            Value::Array(array) if width == 0 => {
                let names = array.elements.iter().map(|name| Some(name.as_string_lit()?.value.to_string()));
                let unnamed = || TableError::at(line, "the first array does not name the columns", SHAPES);
                self.grid.names = names.collect::<Option<_>>().ok_or_else(unnamed)?;
                return Ok(());
            }
            Value::Array(array) if self.places.is_empty() => {
                let found = array.elements.len();
                if found > width {
                    let problem = format!("the row has {found} cells, and the table has {width} columns");
                    return Err(TableError::at(line, problem, "name every column in the first array"));
                }
                self.grid.short_lines.extend((found < width).then_some(line));
                array.elements.iter().map(Some).collect()
            }
            _ => return Err(TableError::at(line, "this is not a row like the others", SHAPES)),
        };
        for cell in &cells {
            self.has_nested |= matches!(cell, Some(Value::Object(_) | Value::Array(_)));
            let (text, origin) = cell.map_or(("".into(), Origin::Open), cell_text);
            self.grid.push_cell(&text, origin);
        }
        if !cells.is_empty() {
            self.grid.end_row(line);
        }
        Ok(())
    }

    fn in_column_order<'v>(&mut self, object: &'v Object<'a>) -> Result<Vec<Option<&'v Value<'a>>>, TableError> {
        let (mut cells, mut new_keys) = (Vec::new(), 0);
        for property in &object.properties {
            let (key, next) = (property.name.as_str(), self.places.len());
            let place = self.places.get(key).copied().unwrap_or(next);
            if place == next {
                self.places.insert(key.into(), place);
                self.grid.names.push(key.into());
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
            if cells[place].replace(&property.value).is_some() {
                let line = self.line_at(property.start());
                return Err(TableError::at(line, format!("{key:?} comes twice"), "keep one of the two"));
            }
        }
        Ok(cells)
    }

    /// Positions must be asked for in rising order.
    fn line_at(&mut self, position: usize) -> usize {
        self.line += self.text.get(self.counted..position).unwrap_or_default().matches('\n').count();
        self.counted = position;
        self.line
    }

    fn fault(&mut self, position: usize, problem: &str) -> TableError {
        TableError::at(self.line_at(position), problem, SHAPES)
    }
}

fn cell_text<'v>(value: &'v Value) -> (Cow<'v, str>, Origin) {
    match value {
        Value::NullKeyword(_) => ("".into(), Origin::Open),
        Value::StringLit(text) => (text.value.as_ref().into(), Origin::Text),
        // In CSV, `1e5` is taken for a code. In JSON it is surely a number.
        Value::NumberLit(number) if !number.value.contains('.') => {
            (number.value.replacen(['e', 'E'], ".0e", 1).into(), Origin::Open)
        }
        Value::NumberLit(_) | Value::BooleanLit(_) => (compact(value).into(), Origin::Open),
        Value::Object(_) | Value::Array(_) => (compact(value).into(), Origin::Text),
    }
}

/// The value as JSON with no spaces, and with its numbers as they were written.
fn compact(value: &Value) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    match value {
        Value::NullKeyword(_) => "null".into(),
        Value::BooleanLit(truth) => truth.value.to_string(),
        Value::NumberLit(number) => number.value.into(),
        Value::StringLit(text) => quoted(&text.value),
        Value::Array(array) => format!("[{}]", Vec::from_iter(array.elements.iter().map(compact)).join(",")),
        Value::Object(object) => {
            let pairs =
                object.properties.iter().map(|it| format!("{}:{}", quoted(it.name.as_str()), compact(&it.value)));
            format!("{{{}}}", Vec::from_iter(pairs).join(","))
        }
    }
}
