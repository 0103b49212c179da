//! Splits a formula into tokens.

use std::borrow::Cow;
use std::ops::Range;

use super::{InputError, Operator, Order, advice, is_numeral};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Quoted,
    All,
    Exists,
    Not,
    /// Negation, subtraction or a number's sign, by its place.
    Minus,
    Operator(Operator),
    Order(Order),
    Decimal,
    And,
    Or,
    Xor,
    Implies,
    Iff,
    Equal,
    NotEqual,
    True,
    False,
    Open,
    Close,
    Comma,
    Period,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

/// Longer spellings come before their prefixes.
const SIGNS: &[(&str, Kind)] = &[
    ("(", Kind::Open),
    (")", Kind::Close),
    (",", Kind::Comma),
    ("<->", Kind::Iff),
    ("->", Kind::Implies),
    ("-", Kind::Minus),
    ("+", Kind::Operator(Operator::Add)),
    ("*", Kind::Operator(Operator::Multiply)),
    ("/", Kind::Operator(Operator::Divide)),
    ("<=", Kind::Order(Order::AtMost)),
    ("=<", Kind::Order(Order::AtMost)),
    ("≤", Kind::Order(Order::AtMost)),
    ("<", Kind::Order(Order::Less)),
    (">=", Kind::Order(Order::AtLeast)),
    ("≥", Kind::Order(Order::AtLeast)),
    (">", Kind::Order(Order::Greater)),
    ("&", Kind::And),
    ("|", Kind::Or),
    ("!=", Kind::NotEqual),
    ("=", Kind::Equal),
    (".", Kind::Period),
    ("$T", Kind::True),
    ("$F", Kind::False),
    ("~", Kind::Not),
    ("¬", Kind::Not),
    ("∀", Kind::All),
    ("∃", Kind::Exists),
    ("∧", Kind::And),
    ("∨", Kind::Or),
    ("⊕", Kind::Xor),
    ("→", Kind::Implies),
    ("⟶", Kind::Implies),
    ("↔", Kind::Iff),
    ("⟷", Kind::Iff),
    ("≠", Kind::NotEqual),
];

impl Token {
    pub fn bytes(self) -> Range<usize> {
        self.start..self.end
    }

    /// The name that the token spells, without quotes and escapes.
    pub fn name(self, text: &str) -> Cow<'_, str> {
        if self.kind != Kind::Quoted {
            return Cow::Borrowed(&text[self.bytes()]);
        }
        let mut letters = text[self.start + 1..self.end - 1].chars();
        std::iter::from_fn(|| letters.next().and_then(|c| if c == '\\' { letters.next() } else { Some(c) })).collect()
    }
}

/// The tokens of `text`, ending with `End`.
pub(super) fn tokens(text: &str) -> Result<Vec<Token>, InputError> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first.is_whitespace() || first == '\u{feff}' {
            start += first.len_utf8();
            continue;
        }
        let (kind, length) = if is_name_character(first) {
            let name = word(rest);
            match is_numeral(name).then(|| rest[name.len()..].strip_prefix('.')).flatten().map(word) {
                Some(fraction) if is_numeral(fraction) => (Kind::Decimal, name.len() + 1 + fraction.len()),
                _ => (Kind::Name, name.len()),
            }
        } else if first == '"' || first == '\'' {
            (Kind::Quoted, quoted_length(rest).ok_or_else(|| advice::open_quote(text, start))?)
        } else if let Some(error) = advice::foreign_sign(text, start) {
            return Err(error);
        } else {
            let sign = SIGNS.iter().find(|(sign, _)| rest.starts_with(sign));
            sign.map(|&(sign, kind)| (kind, sign.len())).ok_or_else(|| advice::stray_character(text, start, first))?
        };
        tokens.push(Token { kind, start, end: start + length });
        start += length;
    }
    tokens.push(Token { kind: Kind::End, start, end: start });
    mark_quantifiers(text, &mut tokens);
    Ok(tokens)
}

/// The name that `text` starts with, which may be empty.
pub(super) fn word(text: &str) -> &str {
    &text[..text.find(|c| !is_name_character(c)).unwrap_or(text.len())]
}

/// A quantifier's word is one only before a name, so that `exists(god)` is an atom.
fn mark_quantifiers(text: &str, tokens: &mut [Token]) {
    for at in 1..tokens.len() {
        if tokens[at - 1].kind == Kind::Name && matches!(tokens[at].kind, Kind::Name | Kind::Quoted) {
            tokens[at - 1].kind = quantifier(&text[tokens[at - 1].bytes()]).unwrap_or(Kind::Name);
        }
    }
}

pub(super) fn quantifier(word: &str) -> Option<Kind> {
    match word {
        "all" | "forall" => Some(Kind::All),
        "exists" => Some(Kind::Exists),
        _ => None,
    }
}

pub(super) fn is_name_character(c: char) -> bool {
    // The middle dot may continue an identifier, but logicians write it for "and".
    c.is_alphanumeric() || (unicode_ident::is_xid_continue(c) && c != '·')
}

/// The bytes of the quoted name that `text` starts with, both quotes included.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let mut letters = text.char_indices();
    let (_, quote) = letters.next()?;
    while let Some((at, c)) = letters.next() {
        if c == quote {
            return Some(at + 1);
        } else if c == '\\' {
            letters.next();
        }
    }
    None
}
