//! What the tokens ahead will turn out to be, where the next one alone does not say.

use super::lexer::{Kind, Token};
use super::{Operator, is_numeral, is_variable_name};

pub(super) struct Lookahead<'a> {
    text: &'a str,
    pub tokens: Vec<Token>,
    /// For each `(`, the place of its `)`.
    pub closers: Vec<Option<usize>>,
    max_nesting: usize,
}

impl<'a> Lookahead<'a> {
    pub fn new(text: &'a str, tokens: Vec<Token>, max_nesting: usize) -> Self {
        let mut closers = vec![None; tokens.len()];
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.kind == Kind::Open {
                open.push(at);
            } else if token.kind == Kind::Close
                && let Some(opener) = open.pop()
            {
                closers[opener] = Some(at);
            }
        }
        Self { text, tokens, closers, max_nesting }
    }

    pub fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::End, |token| token.kind)
    }

    pub fn spelling(&self, at: usize) -> &'a str {
        &self.text[self.tokens[at].bytes()]
    }

    /// What the token means if it comes after an operand.
    pub fn operator(&self, at: usize) -> Option<Operator> {
        match self.kind(at) {
            Kind::Operator(operator) => Some(operator),
            Kind::Minus => Some(Operator::Subtract),
            Kind::Name if self.spelling(at) == "mod" => Some(Operator::Modulo),
            _ => None,
        }
    }

    /// The place after the term that starts at `at`, if one may.
    fn term_end(&self, mut at: usize) -> Option<usize> {
        loop {
            at += (at..).take(self.max_nesting).take_while(|&at| self.kind(at) == Kind::Minus).count();
            let last = match (self.kind(at), self.kind(at + 1)) {
                (Kind::Open, _) => self.closers[at]?,
                (Kind::Name | Kind::Quoted, Kind::Open) => self.closers[at + 1]?,
                (Kind::Name | Kind::Quoted | Kind::Decimal, _) => at,
                _ => return None,
            };
            if self.operator(last + 1).is_none() {
                return Some(last + 1);
            }
            at = last + 2;
        }
    }

    /// The place of the `=`, `<` or the like, if a comparison starts at `at`.
    pub fn relation(&self, at: usize) -> Option<usize> {
        self.term_end(at).filter(|&end| matches!(self.kind(end), Kind::Equal | Kind::NotEqual | Kind::Order(_)))
    }

    /// Whether the `-` that starts a formula belongs to a number, as in `-a < b`. In `-a = b` it means "not".
    pub fn is_sign(&self, minus: usize) -> bool {
        let Some(relation) = self.relation(minus) else { return false };
        let first = (minus..relation).find(|&at| self.kind(at) != Kind::Minus).unwrap_or(minus);
        let is_arithmetic = |at: usize| match self.kind(at) {
            Kind::Minus | Kind::Operator(_) | Kind::Order(_) | Kind::Decimal => true,
            Kind::Name if at == first => {
                is_numeral(self.spelling(at)) && self.spelling(at) != "0" && self.kind(at + 1) != Kind::Open
            }
            _ => self.operator(at).is_some() && matches!(self.kind(at - 1), Kind::Name | Kind::Quoted | Kind::Close),
        };
        (first..self.term_end(relation + 1).unwrap_or(relation + 1)).any(is_arithmetic)
    }

    /// Whether the token after a quantifier's variable is one more, as in `all x y (…)` and unlike `all x p(…)`.
    pub fn is_further_variable(&self, at: usize) -> bool {
        match (self.kind(at), self.kind(at + 1)) {
            (Kind::Name, Kind::Open) => {
                let (name, inside) = (self.spelling(at), at + 2..self.closers[at + 1].unwrap_or(at));
                let is_used = |inner| self.spelling(inner) == name && self.kind(inner + 1) != Kind::Open;
                let is_argument = |inner| matches!(self.kind(inner), Kind::Name | Kind::Quoted | Kind::Comma);
                let is_spaced = self.tokens[at].end < self.tokens[at + 1].start;
                inside.clone().any(is_used) || (is_variable_name(name) && is_spaced && !inside.clone().all(is_argument))
            }
            (Kind::Name, Kind::Period) => self.kind(at + 2) != Kind::End,
            (Kind::Name, Kind::Name | Kind::Minus) => self.relation(at).is_none(),
            (Kind::Name, next) => matches!(next, Kind::Quoted | Kind::Decimal | Kind::Not | Kind::All | Kind::Exists),
            _ => false,
        }
    }
}
