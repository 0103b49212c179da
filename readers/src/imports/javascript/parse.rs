//! The imports that a JavaScript or TypeScript file states.
//!
//! The grammar tells code from strings, comments, regular expressions and JSX text. Imports are then matched among its
//! tokens, not its nodes, because it lags the language in the imports themselves: `export type *`, `import defer`.

use std::ops::Range;

use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use crate::Fault;
use crate::imports::Kinds;
use crate::imports::files::{decode, line_at};
use crate::imports::syntax::{self, is_word_byte, line_of, may_hide_import, text_of};

const KEYWORDS: [&str; 3] = ["import", "require", "from"];
/// Longer expressions are cut to this many characters.
const MAX_EXPRESSION: usize = 80;
/// The grammar's nodes that leave nothing in the compiled code.
const TYPE_NODES: [&str; 6] = [
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "type_alias_declaration",
    "interface_declaration",
    "ambient_declaration",
];

pub struct Stated {
    pub line: usize,
    pub text: String,
    pub form: Form,
    pub kinds: Kinds,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Import,
    Require,
    /// The text is an expression, whose value is known only when the program runs.
    Computed,
}

struct Token<'a> {
    text: &'a str,
    start: usize,
    line: usize,
    is_in_error: bool,
    is_in_type: bool,
    is_in_function: bool,
}

#[derive(Default)]
struct Tokens<'a> {
    code: Vec<Token<'a>>,
    references: Vec<Stated>,
    /// Text within a syntax error that was taken for a string, a regular expression or JSX, perhaps wrongly.
    doubtful: Vec<Range<usize>>,
}

pub fn parse(bytes: &[u8], extension: &str) -> Result<Vec<Stated>, Fault> {
    let text = decode(bytes);
    if !KEYWORDS.iter().chain(&["<reference"]).any(|word| text.contains(word)) {
        return Ok(Vec::new());
    }
    let has_jsx = !matches!(extension, "ts" | "mts" | "cts");
    let tree = syntax::parse(if has_jsx { LANGUAGE_TSX } else { LANGUAGE_TYPESCRIPT }, &text)?;
    let Tokens { code, references: mut found, doubtful } = tokens(tree.root_node(), &text);
    if let Some(range) = doubtful.into_iter().find(|range| text.get(range.clone()).is_some_and(looks_like_import)) {
        return Err(may_hide_import(line_at(text.as_bytes(), range.start)));
    }
    // If a backtick is left over, any template may be code, and any code a template.
    if code.iter().filter(|token| token.text == "`").count() % 2 == 1
        && let Some(first) = code.iter().find(|token| token.text.starts_with('`'))
        && text.get(first.start..).is_some_and(looks_like_import)
    {
        return Err(may_hide_import(first.line));
    }
    for (index, token) in code.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |index| code[index].text);
        let after = &code[index + 1..];
        if matches!(before, "." | "?." | "function") {
            continue;
        }
        let stated =
            |text: &str, form| Stated { line: token.line, text: text.to_owned(), form, kinds: kinds(&code, index) };
        match (token.text, text_at(after, 0)) {
            ("import" | "require", "(") => {
                let form = if token.text == "import" { Form::Import } else { Form::Require };
                match literal(text_at(after, 1)).filter(|_| matches!(text_at(after, 2), ")" | ",")) {
                    Some(name) => found.push(stated(name, form)),
                    None => found.extend(computed(after, &text)?.map(|it| stated(&it, Form::Computed))),
                }
            }
            ("import" | "export", next) => match source(after, token.text == "import") {
                Ok(name) => found.extend(name.map(|name| stated(name, Form::Import))),
                Err(length) => {
                    let is_broken = code[index..].iter().take(length + 2).any(|token| token.is_in_error);
                    let has_from = after.iter().take(length + 1).any(|token| token.text == "from");
                    let is_name = matches!(next, "." | ":" | "?" | "," | "=" | "<" | "}" | "as");
                    if is_broken && !is_name && (token.text == "import" || has_from || matches!(next, "{" | "*")) {
                        return Err(may_hide_import(token.line));
                    }
                }
            },
            _ => {}
        }
    }
    Ok(found)
}

/// Those of the import whose `import`, `export` or `require` is at `index`.
fn kinds(code: &[Token], index: usize) -> Kinds {
    let token = &code[index];
    let at = |offset| index.checked_add_signed(offset).map_or("", |index| text_at(code, index));
    let modifier = match token.text {
        // As in `import type A = require("a")`.
        "require" if (at(-4), at(-1)) == ("import", "=") => at(-3),
        "require" => "",
        // In `import type from "a"` and `import type, { b } from "a"`, the word is only a name.
        _ if at(2) == "," || (at(2) == "from" && literal(at(3)).is_some()) => "",
        _ => at(1),
    };
    // Outside a function, `await import("a")` holds up the loading of its file.
    let is_later_call = (token.text, at(1)) == ("import", "(") && (token.is_in_function || at(-1) != "await");
    Kinds {
        type_only: token.is_in_type || matches!(modifier, "type" | "typeof"),
        deferred: is_later_call || modifier == "defer",
    }
}

fn tokens<'a>(top: tree_sitter::Node, text: &'a str) -> Tokens<'a> {
    let mut tokens = Tokens::default();
    let (mut error_end, mut type_end, mut function_end) = (0, 0, 0);
    syntax::walk(top, |node| {
        let lacks_token = || node.children(&mut node.walk()).any(|child| child.is_missing());
        if node.is_error() || (node.has_error() && lacks_token()) {
            error_end = error_end.max(node.end_byte());
        }
        let (start, line, written) = (node.start_byte(), line_of(node), text_of(node, text));
        let is_in_error = start < error_end;
        let kind = node.kind();
        // A type with a syntax error may have swallowed the code after it.
        if TYPE_NODES.contains(&kind) && !node.has_error() {
            type_end = type_end.max(node.end_byte());
        } else if kind.contains("function") || kind == "method_definition" {
            function_end = function_end.max(node.end_byte());
        }
        let is_whole = match kind {
            "comment" => {
                let (form, kinds) = (Form::Import, Kinds { type_only: true, deferred: false });
                tokens.references.extend(reference(written).map(|text| Stated { line, text, form, kinds }));
                return false;
            }
            "string" | "template_string" if !node.has_error() && !written.contains("${") => true,
            "string_fragment" | "regex_pattern" | "jsx_text" | "ERROR" if node.child_count() == 0 => {
                tokens.doubtful.extend(is_in_error.then(|| node.byte_range()));
                return false;
            }
            _ => node.child_count() == 0,
        };
        if is_whole && !written.is_empty() {
            let (is_in_type, is_in_function) = (start < type_end, start < function_end);
            tokens.code.push(Token { text: written, start, line, is_in_error, is_in_type, is_in_function });
        }
        !is_whole
    });
    tokens
}

fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

fn literal(token: &str) -> Option<&str> {
    ['"', '\'', '`'].into_iter().find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote))
}

/// The module named after `import` or `export`, if any. Fails with the number of tokens that fitted.
fn source<'a>(tokens: &[Token<'a>], is_import: bool) -> Result<Option<&'a str>, usize> {
    if let Some(name) = literal(text_at(tokens, 0)).filter(|_| is_import) {
        return Ok(Some(name));
    }
    if !is_import && !matches!(text_at(tokens, usize::from(text_at(tokens, 0) == "type")), "{" | "*") {
        return Ok(None);
    }
    let mut is_in_braces = false;
    for (index, token) in tokens.iter().enumerate() {
        let next = text_at(tokens, index + 1);
        match token.text {
            "from" if !is_in_braces && literal(next).is_some() => return Ok(literal(next)),
            "{" if !is_in_braces => is_in_braces = true,
            "}" if is_in_braces && next == "from" => is_in_braces = false,
            "}" if is_in_braces && !is_import => return Ok(None),
            // In `import a = require("a")`, the call is matched by itself.
            "=" if !is_in_braces => return Ok(None),
            "import" | "export" if !is_in_braces => return Err(index),
            "," | "*" => {}
            name if literal(name).is_some() || name.bytes().all(|byte| is_word_byte(byte) || byte == b'$') => {}
            _ => return Err(index),
        }
    }
    Err(tokens.len())
}

/// The text between the brackets that start `tokens`. `None` if they declare a method named `import` or `require`.
fn computed(tokens: &[Token], text: &str) -> Result<Option<String>, Fault> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    let close = close.ok_or_else(|| may_hide_import(tokens[0].line))?;
    let has_typed_parameter = text_at(tokens, 2) == ":" || (text_at(tokens, 2), text_at(tokens, 3)) == ("?", ":");
    if close == 1 || has_typed_parameter || text_at(tokens, close + 1) == "{" {
        return Ok(None);
    }
    let words = text.get(tokens[1].start..tokens[close].start).unwrap_or_default().split_whitespace();
    Ok(Some(words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(MAX_EXPRESSION).collect()))
}

/// The relative path in `/// <reference path="a.ts" />`.
fn reference(comment: &str) -> Option<String> {
    let attribute = comment.strip_prefix("///")?.trim_start().strip_prefix("<reference")?.trim_start();
    let path = attribute.strip_prefix("path")?.split(['"', '\'']).nth(1)?;
    Some(if path.starts_with(['.', '/']) { path.to_owned() } else { format!("./{path}") })
}

fn looks_like_import(text: &str) -> bool {
    let mut rests = KEYWORDS.iter().flat_map(|word| text.split(word).skip(1));
    rests.any(|rest| rest.trim_start_matches([' ', '(']).starts_with(['"', '\'']))
}
