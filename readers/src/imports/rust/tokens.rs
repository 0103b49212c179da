//! Rust code as a flat list of tokens. Paths are found among tokens, not in a syntax tree, because most of what a
//! macro is given has no syntax, and so that new syntax never fails to parse.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use crate::Fault;
use crate::imports::syntax::may_hide_import;

#[derive(PartialEq)]
pub enum Token {
    /// A name or a keyword, with its line.
    Word(String, usize),
    /// `::`
    Colons,
    /// Any other punctuation, or a bracket.
    Mark(char),
    /// Has its text only after `path =`.
    Literal(String),
}

impl Token {
    pub fn word(&self) -> Option<&str> {
        if let Self::Word(word, _) = self { Some(word) } else { None }
    }
}

pub fn tokens(text: &str) -> Result<Vec<Token>, Fault> {
    let has_shebang = text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let code = if has_shebang { text.find('\n').map_or("", |end| &text[end..]) } else { text };
    let tokens = code.parse().map(flatten).map_err(|error| may_hide_import(error.span().start().line));
    // Otherwise the lexer keeps every text that it has seen.
    proc_macro2::extra::invalidate_current_thread_spans();
    tokens
}

fn flatten(stream: TokenStream) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut open = vec![(stream.into_iter(), None)];
    let mut follows_joint_colon = false;
    while let Some((rest, close)) = open.last_mut() {
        let is_second_colon = std::mem::take(&mut follows_joint_colon);
        match rest.next() {
            None => {
                tokens.extend(close.map(Token::Mark));
                open.pop();
            }
            Some(TokenTree::Group(group)) => {
                let (opening, closing) = match group.delimiter() {
                    Delimiter::Brace => ('{', '}'),
                    Delimiter::Bracket => ('[', ']'),
                    Delimiter::Parenthesis | Delimiter::None => ('(', ')'),
                };
                // With the group gone, its tokens are moved rather than copied.
                let inside = group.stream();
                drop(group);
                tokens.push(Token::Mark(opening));
                open.push((inside.into_iter(), Some(closing)));
            }
            Some(TokenTree::Ident(word)) => tokens.push(Token::Word(word.to_string(), word.span().start().line)),
            Some(TokenTree::Punct(mark)) if mark.as_char() == ':' && is_second_colon => {
                tokens.pop();
                tokens.push(Token::Colons);
            }
            Some(TokenTree::Punct(mark)) => {
                follows_joint_colon = mark.as_char() == ':' && mark.spacing() == Spacing::Joint;
                tokens.push(Token::Mark(mark.as_char()));
            }
            Some(TokenTree::Literal(literal)) => {
                let is_path = matches!(&tokens[..], [.., Token::Word(key, _), Token::Mark('=')] if key == "path");
                let text = if is_path { literal.to_string() } else { String::new() };
                tokens.push(Token::Literal(text.split('"').nth(1).unwrap_or_default().to_owned()));
            }
        }
    }
    tokens
}
