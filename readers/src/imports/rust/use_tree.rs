//! The paths of one `use` declaration.

use super::outline::{GLOBAL, without_raw_prefix};
use super::tokens::Token::{self, Colons, Mark, Word};

/// No real path has more names. The limit keeps nested `use` lists from costing the square of their depth.
const MAX_PATH: usize = 128;

pub struct Leaf {
    pub line: usize,
    pub path: Vec<String>,
    /// The name that it brings into scope. `None` for a glob.
    pub name: Option<String>,
}

/// Each path in the tokens after `use`, and the number of tokens before its `;`. `None` if it is malformed.
pub fn use_tree(mut line: usize, tokens: &[Token]) -> Option<(Vec<Leaf>, usize)> {
    let (mut path, mut starts, mut found) = (Vec::<String>::new(), Vec::new(), Vec::new());
    let (mut alias, mut is_complete) = (None, false);
    for (index, token) in tokens.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| &tokens[index]);
        match token {
            Word(word, _) if word == "as" => {}
            Word(name, _) if previous.and_then(Token::word) == Some("as") => alias = Some(without_raw_prefix(name)),
            Word(name, at) if !is_complete && path.len() < MAX_PATH => {
                path.push(without_raw_prefix(name));
                (line, is_complete) = (*at, true);
            }
            Mark('$') if tokens.get(index + 1).and_then(Token::word) == Some("crate") => {}
            Colons if path.is_empty() => path.push(GLOBAL.into()),
            Colons => is_complete = false,
            Mark('*') if !is_complete => found.push(Leaf { line, path: path.clone(), name: None }),
            Mark('{') if !is_complete => starts.push(path.len()),
            Mark(mark @ (',' | '}' | ';')) => {
                if std::mem::take(&mut is_complete) {
                    let mut path = path.clone();
                    if path.len() > 1 && path.last().is_some_and(|last| last == "self") {
                        path.pop();
                    }
                    let name = alias.take().or(path.last().cloned());
                    found.push(Leaf { line, path, name });
                }
                if *mark == ';' {
                    return starts.is_empty().then_some((found, index));
                }
                path.truncate(if *mark == '}' { starts.pop()? } else { *starts.last()? });
            }
            _ => return None,
        }
    }
    None
}

/// Whether a `use` has parts for a macro to fill in.
pub fn is_template(tokens: &[Token]) -> bool {
    tokens.iter().take_while(|token| **token != Mark(';')).take(MAX_PATH).any(|token| matches!(token, Mark('$' | '#')))
}
