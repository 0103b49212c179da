//! JSON and JSON Lines, read token by token so that no tree of the file is held in memory.

use std::borrow::Cow;
use std::collections::HashSet;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use plkb_common::limits::MAX_DOCUMENT_NESTING;
use plkb_common::text::excerpt;

use super::lines::Lines;
use super::{Output, empty_list, empty_map, numbers, repeated_key, text, too_deep};
use crate::{Fault, FaultKind, Value};

const FORMATS_HINT: &str = "With one document on each line, the format is jsonl. With one in the file, it is json.";

pub fn read(file: &str, output: &mut Output) -> Result<(), Fault> {
    Reader::new(file, 0, "file").document(output)?;
    // An empty file is what a failed export leaves. Read as "no facts", it would pass every audit.
    if output.document == 0 {
        return Err(Fault::malformed(1, "the file is empty").hint("Write it again. The least that JSON holds is {}."));
    }
    Ok(())
}

pub fn read_lines(file: &str, output: &mut Output) -> Result<(), Fault> {
    let (mut lines, mut start) = (Lines::new(file), 0);
    for line in file.split_inclusive(['\r', '\n']) {
        Reader::new(line, lines.at(start) - 1, "line").document(output).map_err(|fault| match output.document {
            1 if fault.kind == FaultKind::Malformed && fault.hint.is_empty() => fault.hint(FORMATS_HINT),
            _ => fault,
        })?;
        start += line.len();
    }
    Ok(())
}

struct Reader<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    lines: Lines<'a>,
    lines_above: usize,
    /// What holds one document: "file" or "line".
    unit: &'static str,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, lines_above: usize, unit: &'static str) -> Self {
        let options = ScannerOptions {
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            ..ScannerOptions::default()
        };
        // Without the last line end, a fault at the end of the text is on a line that exists.
        let text = text.trim_end();
        Self { text, scanner: Scanner::new(text, &options), lines: Lines::new(text), lines_above, unit }
    }

    fn document(mut self, output: &mut Output) -> Result<(), Fault> {
        let Some(first) = self.next()? else { return Ok(()) };
        output.document += 1;
        self.value(Some(first), output)?;
        if self.next()?.is_some() {
            return Err(self.expected(&format!("the end of the {}", self.unit)).hint(FORMATS_HINT));
        }
        Ok(())
    }

    fn value(&mut self, first: Option<Token<'a>>, output: &mut Output) -> Result<(), Fault> {
        let line = self.line();
        let leaf = match first {
            Some(Token::OpenBrace | Token::OpenBracket) if output.path.len() >= MAX_DOCUMENT_NESTING => {
                return Err(too_deep(line));
            }
            Some(Token::OpenBrace) => (self.members(output)? == 0).then(empty_map),
            Some(Token::OpenBracket) => (self.items(output)? == 0).then(empty_list),
            Some(Token::String(string)) => Some(text(string)),
            Some(Token::Number(written)) => Some(number(written)),
            Some(Token::Boolean(truth)) => Some(text(truth.to_string())),
            Some(Token::Null) => Some(text("null")),
            _ => return Err(self.expected("a value")),
        };
        if let Some(value) = leaf {
            output.leaf(value, line);
        }
        Ok(())
    }

    /// Reads the rest of an object, and counts its keys.
    fn members(&mut self, output: &mut Output) -> Result<usize, Fault> {
        let mut keys = HashSet::new();
        loop {
            let key = match self.next()? {
                Some(Token::CloseBrace) => return Ok(keys.len()),
                Some(Token::String(key)) => key,
                Some(Token::Word(key) | Token::Number(key)) => Cow::Borrowed(key),
                _ => return Err(self.expected("a key or }")),
            };
            let step = text(key.as_ref());
            if let Some(key) = keys.replace(key) {
                return Err(repeated_key(&key, self.line()));
            }
            if self.next()? != Some(Token::Colon) {
                return Err(self.expected("a colon"));
            }
            let first = self.next()?;
            output.under(step, |output| self.value(first, output))?;
            match self.next()? {
                Some(Token::Comma) => {}
                Some(Token::CloseBrace) => return Ok(keys.len()),
                _ => return Err(self.expected("a comma or }")),
            }
        }
    }

    /// Reads the rest of an array, and counts its items.
    fn items(&mut self, output: &mut Output) -> Result<i64, Fault> {
        let mut count = 0;
        loop {
            match self.next()? {
                Some(Token::CloseBracket) => return Ok(count),
                first => output.under(Value::Integer(count), |output| self.value(first, output))?,
            }
            count += 1;
            match self.next()? {
                Some(Token::Comma) => {}
                Some(Token::CloseBracket) => return Ok(count),
                _ => return Err(self.expected("a comma or ]")),
            }
        }
    }

    /// The next token that is not a comment.
    fn next(&mut self) -> Result<Option<Token<'a>>, Fault> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => return Err(Fault::malformed(self.line(), format!("not valid JSON: {}", error.kind()))),
            }
        }
    }

    /// The line of the latest token.
    fn line(&mut self) -> usize {
        self.lines_above + self.lines.at(self.scanner.token_start())
    }

    fn expected(&mut self, wanted: &str) -> Fault {
        let found = match self.text.get(self.scanner.token_start()..self.scanner.token_end()) {
            Some("") | None => format!("the end of the {}", self.unit),
            Some(token) => excerpt(token),
        };
        Fault::malformed(self.line(), format!("not valid JSON: expected {wanted}, found {found}"))
    }
}

fn number(written: &str) -> Value {
    match written {
        "NaN" | "-NaN" => numbers::float(f64::NAN),
        "Infinity" => numbers::float(f64::INFINITY),
        "-Infinity" => numbers::float(f64::NEG_INFINITY),
        _ if written.contains(['.', 'e', 'E']) => numbers::decimal(written),
        _ => numbers::integer(written),
    }
}
