//! Cuts the import statements out of Python code, so that only they need parsing. `import` is a reserved word, so it
//! is enough to tell code from strings and comments.

use super::blocks::Blocks;
use crate::Fault;
use crate::imports::Kinds;
use crate::imports::files::line_at;
use crate::imports::syntax::{is_word_byte, may_hide_import};

pub struct Statement<'a> {
    /// The first, if it has several.
    pub line: usize,
    pub text: &'a str,
    pub kinds: Kinds,
}

pub fn import_statements(text: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let bytes = text.as_bytes();
    let Some(last_import) = text.rfind("import") else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    let (mut at, mut start, mut depth, mut is_import) = (0, 0, 0usize, false);
    let (mut line, mut counted_to) = (1, 0);
    let mut blocks = Blocks::default();
    while at <= bytes.len() {
        let byte = bytes.get(at).copied();
        let ends_statement = byte.is_none() || (depth == 0 && matches!(byte, Some(b'\n' | b';' | b':')));
        if ends_statement {
            if start == 0 || bytes[start - 1] == b'\n' {
                blocks.start_line(&text[start..at], byte == Some(b':'));
            }
            if std::mem::take(&mut is_import) {
                line += line_at(&bytes[counted_to..], start - counted_to) - 1;
                counted_to = start;
                found.push(Statement { line, text: text[start..at].trim(), kinds: blocks.kinds() });
            }
            start = at + 1;
        }
        match byte.unwrap_or(b'\n') {
            b'#' => at = text[at..].find('\n').map_or(bytes.len(), |length| at + length),
            b'\\' if bytes.get(at + 1) == Some(&b'\n') => at += 2,
            b'"' | b'\'' => match string_end(bytes, at) {
                Some(end) => at = end,
                // If triple quotes are left over, an earlier pair may have swallowed an import.
                None if at > last_import && !is_import && !bytes[at..].starts_with(&[bytes[at]; 3]) => break,
                None => return Err(may_hide_import(line_at(bytes, at))),
            },
            byte if is_word_byte(byte) => {
                let length = bytes[at..].iter().take_while(|&&byte| is_word_byte(byte)).count();
                is_import |= &bytes[at..at + length] == b"import";
                at += length;
            }
            byte => {
                depth += usize::from(matches!(byte, b'(' | b'[' | b'{'));
                depth = depth.saturating_sub(usize::from(matches!(byte, b')' | b']' | b'}')));
                at += 1;
            }
        }
    }
    Ok(found)
}

/// What the scan of a string is inside of. The fields of an f-string hold code, and so may hold more strings.
#[derive(Clone, Copy)]
enum Inside<'a> {
    String {
        quote: &'a [u8],
        has_fields: bool,
    },
    Field,
    Brackets,
    /// The part of a field after its colon, as in `{price:'>10}`.
    Format,
}

/// The offset after the string whose opening quote is at `at`. `None` if it is never closed.
fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut stack = vec![open_string(bytes, &mut at)];
    while let Some(&inside) = stack.last() {
        let (byte, next) = (*bytes.get(at)?, bytes.get(at + 1).copied());
        match (inside, byte) {
            (Inside::String { quote, .. }, _) if byte == quote[0] && bytes[at..].starts_with(quote) => {
                at += quote.len() - 1;
                stack.pop();
            }
            (Inside::String { .. }, b'\\') if next != Some(b'{') => at += 1,
            (Inside::String { quote: [_], .. }, b'\n') => return None,
            (Inside::String { has_fields: true, .. }, b'{') if next == Some(b'{') => at += 1,
            (Inside::String { has_fields: true, .. } | Inside::Format, b'{') => stack.push(Inside::Field),
            (Inside::Format, b'}') => drop(stack.pop()),
            (Inside::String { .. } | Inside::Format, _) => {}
            (_, b'"' | b'\'') => {
                stack.push(open_string(bytes, &mut at));
                continue;
            }
            (_, b'#') => at += bytes[at..].iter().position(|&byte| byte == b'\n')?,
            (_, b'(' | b'[' | b'{') => stack.push(Inside::Brackets),
            (_, b')' | b']' | b'}') => drop(stack.pop()),
            (Inside::Field, b':') => *stack.last_mut()? = Inside::Format,
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

/// Moves `at` past the opening quotes.
fn open_string<'a>(bytes: &'a [u8], at: &mut usize) -> Inside<'a> {
    let prefix = bytes[..*at].rsplit(|&byte| !is_word_byte(byte)).next().unwrap_or_default();
    let has_fields = [&b"f"[..], b"fr", b"rf", b"t", b"tr", b"rt"].iter().any(|it| prefix.eq_ignore_ascii_case(it));
    let length = if bytes[*at..].starts_with(&[bytes[*at]; 3]) { 3 } else { 1 };
    *at += length;
    Inside::String { quote: &bytes[*at - length..*at], has_fields }
}
