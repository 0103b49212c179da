//! What one Rust file declares, and the paths that it mentions.

use std::collections::{HashMap, HashSet};

use super::tokens::Token::{self, Colons, Literal, Mark, Word};
use super::tokens::tokens;
use super::use_tree::{Leaf, is_template, use_tree};
use crate::Fault;
use crate::imports::files::decode;
use crate::imports::syntax::may_hide_import;

/// Stands first in a path that starts with `::`.
pub const GLOBAL: &str = "";

#[derive(Default)]
pub struct Outline {
    /// The first is the file's own module.
    pub scopes: Vec<Scope>,
    pub mentions: Vec<Mention>,
    /// Those with `#[macro_export]`, which are named from the crate's root.
    pub exported_macros: Vec<String>,
}

/// A module or a block.
#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub is_block: bool,
    pub modules: Vec<Module>,
    pub types: HashSet<String>,
    /// Functions, constants and macros, at which a path must end.
    pub values: HashSet<String>,
    /// What each name from a `use` may stand for, as indexes of mentions.
    pub aliases: HashMap<String, Vec<usize>>,
    pub globs: Vec<usize>,
    /// A macro called here may declare any name.
    pub calls_macro: bool,
    /// One such as `include!` may declare modules too.
    pub includes_code: bool,
}

pub struct Module {
    pub name: String,
    pub is_public: bool,
    /// From `#[path]`, also inside `cfg_attr`.
    pub paths: Vec<String>,
    /// `cfg_attr` may leave the module in its usual file.
    pub has_usual_path: bool,
    /// The scope of `mod a { }`. `None` for `mod a;`.
    pub body: Option<usize>,
}

pub struct Mention {
    pub line: usize,
    pub scope: usize,
    pub path: Vec<String>,
    pub form: Form,
    pub is_public: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Use,
    Glob,
    Code,
}

pub fn parse(bytes: &[u8]) -> Result<Outline, Fault> {
    let tokens = tokens(&decode(bytes))?;
    let mut reader = Reader::default();
    reader.outline.scopes.push(Scope::default());
    let mut at = 0;
    while at < tokens.len() {
        at += reader.step(&tokens[..at], &tokens[at..])?;
    }
    Ok(reader.outline)
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    scope: usize,
    /// For each open bracket, the scope and `is_in_macro` outside it.
    open: Vec<(usize, bool)>,
    is_in_macro: bool,
    item: ItemStart,
}

/// What has been seen of the current item.
#[derive(Default)]
struct ItemStart {
    is_public: bool,
    is_exported: bool,
    has_usual_path: bool,
    paths: Vec<String>,
    /// A keyword such as `fn` has come, so the next brace opens a block even inside a macro call.
    has_body: bool,
}

impl Reader {
    /// Returns how many tokens it took.
    fn step(&mut self, before: &[Token], rest: &[Token]) -> Result<usize, Fault> {
        match rest {
            [Mark(bracket @ ('(' | '[' | '{')), ..] => self.open_bracket(*bracket, before),
            [Mark(bracket @ (')' | ']' | '}')), ..] => {
                (self.scope, self.is_in_macro) = self.open.pop().unwrap_or_default();
                if *bracket == '}' {
                    self.item = ItemStart::default();
                }
            }
            [Mark(';'), ..] => self.item = ItemStart::default(),
            [Literal(path), ..] if !path.is_empty() => {
                self.item.paths.push(path.clone());
                self.item.has_usual_path |= !matches!(before, [.., Mark('['), _, _]);
            }
            [Mark('$'), Word(name, _), ..] if name != "crate" => return Ok(2),
            [Word(word, line), after @ ..] => return Ok(self.word(word, *line, before, after)? + 1),
            _ => {}
        }
        Ok(1)
    }

    fn open_bracket(&mut self, bracket: char, before: &[Token]) {
        self.open.push((self.scope, self.is_in_macro));
        let is_call = matches!(before, [.., Word(..), Mark('!')]) && !self.item.has_body;
        let scope = &mut self.outline.scopes[self.scope];
        // Items in a call such as `cfg_if! { }` belong to the module around it.
        if is_call && !scope.is_block {
            (scope.calls_macro, self.is_in_macro) = (true, true);
            scope.includes_code |= matches!(before, [.., Word(name, _), _] if name.starts_with("include"));
        } else if bracket == '{' && (self.item.has_body || !self.is_in_macro) {
            self.enter(true);
        }
        if bracket == '{' {
            self.item = ItemStart::default();
        }
    }

    fn enter(&mut self, is_block: bool) {
        self.outline.scopes.push(Scope { parent: Some(self.scope), is_block, ..Scope::default() });
        (self.scope, self.is_in_macro) = (self.outline.scopes.len() - 1, false);
    }

    /// Returns how many of the tokens after the word it took.
    fn word(&mut self, word: &str, line: usize, before: &[Token], after: &[Token]) -> Result<usize, Fault> {
        let next_scope = self.outline.scopes.len();
        let scope = &mut self.outline.scopes[self.scope];
        match (word, after) {
            ("pub", _) => {
                self.item.is_public = true;
                if matches!(after, [Mark('('), Word(word, _), ..] if word == "in") {
                    return Ok(after.iter().position(|token| *token == Mark(')')).map_or(0, |close| close + 1));
                }
            }
            ("macro_export", _) => self.item.is_exported = true,
            ("mod", [Word(name, _), Mark(mark @ (';' | '{')), ..]) => {
                let ItemStart { is_public, paths, has_usual_path, .. } = std::mem::take(&mut self.item);
                let body = (*mark == '{').then_some(next_scope);
                scope.modules.push(Module { name: without_raw_prefix(name), is_public, paths, has_usual_path, body });
                if body.is_some() {
                    self.open.push((self.scope, self.is_in_macro));
                    self.enter(false);
                }
                return Ok(2);
            }
            ("use", [Word(..) | Colons | Mark('{' | '$'), ..]) => match use_tree(line, after) {
                Some((leaves, length)) => {
                    for Leaf { line, path, name } in leaves {
                        self.mention(line, path, if name.is_some() { Form::Use } else { Form::Glob }, name);
                    }
                    return Ok(length);
                }
                None if !self.open.is_empty() && is_template(after) => {}
                None if self.is_in_macro || matches!(before.last(), Some(Mark('(' | '[' | ',' | '.'))) => {}
                None => return Err(may_hide_import(line)),
            },
            ("extern", [Word(keyword, _), Word(name, _), rest @ ..]) if keyword == "crate" => {
                let alias = rest.get(1).and_then(Token::word).filter(|_| rest[0].word() == Some("as"));
                let path =
                    if name == "self" { vec!["crate".into()] } else { vec![GLOBAL.into(), without_raw_prefix(name)] };
                self.mention(line, path, Form::Use, Some(without_raw_prefix(alias.unwrap_or(name))));
                return Ok(2);
            }
            ("macro_rules", [Mark('!'), Word(name, _), ..]) => {
                scope.values.insert(without_raw_prefix(name));
                self.outline.exported_macros.extend(self.item.is_exported.then(|| without_raw_prefix(name)));
                self.item.has_body = true;
            }
            ("struct" | "enum" | "union" | "trait" | "type", [Word(name, _), ..]) => {
                scope.types.insert(without_raw_prefix(name));
                self.item.has_body = true;
            }
            ("fn" | "const" | "static", [Word(name, _), rest @ ..]) => {
                let name =
                    rest.first().and_then(Token::word).filter(|_| name == "mut" || name == "ref").unwrap_or(name);
                if !matches!(before.last(), Some(Mark('\'' | '*'))) {
                    scope.values.insert(without_raw_prefix(name));
                }
                self.item.has_body = true;
            }
            ("impl", _) => self.item.has_body = true,
            (_, [Colons, Word(..), ..]) if !is_keyword(word) => return Ok(self.code_path(word, line, before, after)),
            _ => {}
        }
        Ok(0)
    }

    fn code_path(&mut self, first: &str, line: usize, before: &[Token], after: &[Token]) -> usize {
        let mut path = match before {
            [.., Mark('-' | '='), Mark('>'), Colons] => vec![GLOBAL.into()],
            // It goes on from a type, as in `<T as Trait>::Item::new` and `$name::Item::new`.
            [.., Mark('>'), Colons] => return 0,
            [.., Word(word, _), Colons] if !is_keyword(word) => return 0,
            [.., Colons] => vec![GLOBAL.into()],
            _ => Vec::new(),
        };
        path.push(without_raw_prefix(first));
        let mut length = 0;
        while let [Colons, Word(name, _), ..] = &after[length..] {
            path.push(without_raw_prefix(name));
            length += 2;
        }
        self.mention(line, path, Form::Code, None);
        length
    }

    fn mention(&mut self, line: usize, path: Vec<String>, form: Form, name: Option<String>) {
        let (scope, index) = (&mut self.outline.scopes[self.scope], self.outline.mentions.len());
        if let Some(name) = name {
            scope.aliases.entry(name).or_default().push(index);
        }
        scope.globs.extend((form == Form::Glob).then_some(index));
        self.outline.mentions.push(Mention { line, scope: self.scope, path, form, is_public: self.item.is_public });
    }
}

/// The keywords that may stand before a path that starts with `::`.
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "as" | "dyn" | "else" | "for" | "if" | "impl" | "in" | "let" | "match" | "mut" | "return" | "use" | "where"
    )
}

pub fn without_raw_prefix(name: &str) -> String {
    name.strip_prefix("r#").unwrap_or(name).to_owned()
}
