//! The shapes of typed facts, which the daemon and its clients must agree on.

use crate::scalar::Kind;
use crate::{Fact, FactType, Scalar};

/// The first line of an export as Prolog. In such a text, `"text"` stays a string.
pub const EXPORT_HEADING: &str = "% plkb memory export";

/// The words that Prolog puts between two others.
const WORD_OPERATORS: [&str; 7] = ["is", "mod", "rem", "div", "rdiv", "xor", "as"];

/// Whether a constraint's `rule` is meant as Prolog, valid or not. One that is not is kept as a note.
pub fn is_prolog(rule: &str) -> bool {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with('%');
    let start = rule.lines().map(str::trim).find(is_code).unwrap_or_default();
    let after_name = start.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let starts_with_term = after_name.starts_with('(') && start.starts_with(char::is_lowercase);
    match rule.split_once(":-") {
        _ if after_name.trim_start().starts_with("-->") || start.starts_with(":-") => true,
        None => starts_with_term && !goes_on_in_words(after_name),
        Some((head, body)) => starts_with_term || !is_remark(head.trim(), body),
    }
}

/// Whether plain words follow the parentheses that the line starts with, as in `customer(s) must pay`.
fn goes_on_in_words(line: &str) -> bool {
    let mut depth = 0_usize;
    let closes = |letter| {
        match letter {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    let Some(close) = line.find(closes).filter(|&close| !line[..close].contains(['\'', '"'])) else { return false };
    let rest = line[close + 1..].split(['.', '%']).next().unwrap_or_default();
    !rest.contains("-->") && !rest.contains("=>") && rest.split_whitespace().any(is_plain_word)
}

/// Whether a `:-` between these is only punctuation: what precedes it is a label, or what follows is a sentence.
fn is_remark(head: &str, body: &str) -> bool {
    // A capitalised first word would be a variable, which a real rule would use again in its body.
    let first_word = head.split_whitespace().next().unwrap_or_default();
    let is_reused = body.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == first_word);
    let is_label = head.starts_with(char::is_uppercase) && !head.contains('(') && !is_reused;
    let words: Vec<_> = body.trim_end().trim_end_matches(['.', '!']).split_whitespace().collect();
    let is_sentence = words.windows(2).any(|pair| pair.iter().all(|word| is_plain_word(word)));
    is_label || (is_sentence && !body.contains(['(', '=', '%']))
}

fn is_plain_word(word: &str) -> bool {
    word.chars().all(char::is_lowercase) && !WORD_OPERATORS.contains(&word)
}

/// What is wrong with one field of a fact.
#[derive(Debug, PartialEq)]
pub struct FieldFault {
    pub field: &'static str,
    /// Completes a sentence that starts with the field's name.
    pub problem: &'static str,
}

impl FactType {
    /// Every type that a fact can have.
    pub const ALL: [Self; 8] = [
        Self::Entity,
        Self::Attribute,
        Self::Relation,
        Self::Metric,
        Self::Tag,
        Self::Context,
        Self::Constraint,
        Self::Statement,
    ];

    /// The type's name, which is also its predicate's. A constraint has no predicate of its own.
    pub fn name(self) -> &'static str {
        self.shape().0
    }

    /// The names of its fields, in the order of the clause's arguments.
    pub fn fields(self) -> &'static [&'static str] {
        self.shape().1
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    /// Whether the last field is a value, which may be empty text or a boolean.
    pub fn ends_in_value(self) -> bool {
        matches!(self, Self::Attribute | Self::Context)
    }

    fn shape(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Unspecified => ("", &[]),
            Self::Entity => ("entity", &["name"]),
            Self::Attribute => ("attribute", &["entity", "attribute", "value"]),
            Self::Relation => ("relation", &["subject", "relation", "object"]),
            Self::Metric => ("metric", &["entity", "metric", "value"]),
            Self::Tag => ("tag", &["entity", "tag"]),
            Self::Context => ("context", &["key", "value"]),
            Self::Constraint => ("constraint", &["rule"]),
            Self::Statement => ("statement", &["statement"]),
        }
    }
}

impl Fact {
    pub fn new(kind: FactType, fields: Vec<Scalar>) -> Self {
        Self { r#type: kind.into(), fields, ..Self::default() }
    }

    /// Whether this can be stored.
    pub fn check(&self) -> Result<(), FieldFault> {
        let fault = |field, problem| Err(FieldFault { field, problem });
        let kind = self.r#type();
        if kind == FactType::Unspecified {
            return fault("type", "is missing");
        }
        if self.probability.is_some_and(|chance| !(0.0..=1.0).contains(&chance)) {
            return fault("probability", "must be a number from 0 to 1");
        }
        if !self.clause.is_empty() {
            return Ok(());
        }
        if self.fields.len() > kind.fields().len() {
            return fault("fields", "has more values than the type has fields");
        }
        for (place, &field) in kind.fields().iter().enumerate() {
            let is_last = place + 1 == kind.fields().len();
            let Some(value) = self.fields.get(place).and_then(|scalar| scalar.kind.as_ref()) else {
                return fault(field, "is missing");
            };
            match value {
                _ if !value.is_storable() => return fault(field, "must be text, a finite number or a boolean"),
                Kind::Text(_) | Kind::Boolean(_) if kind == FactType::Metric && is_last => {
                    return fault(field, "must be a number; store text as an attribute");
                }
                Kind::Text(text) if text.trim().is_empty() && !(is_last && kind.ends_in_value()) => {
                    return fault(field, "is empty");
                }
                Kind::Text(_) => {}
                _ if matches!(kind, FactType::Constraint | FactType::Statement) => return fault(field, "must be text"),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Kind {
    /// Whether a write may hold this value.
    pub fn is_storable(&self) -> bool {
        match self {
            Self::Float(number) => number.is_finite(),
            Self::BigInteger(number) => {
                let digits = number.strip_prefix('-').unwrap_or(number);
                digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.starts_with(|first| first != '0')
            }
            Self::Term(_) => false,
            Self::Text(_) | Self::Integer(_) | Self::Boolean(_) => true,
        }
    }
}

impl Scalar {
    pub fn text(text: impl Into<String>) -> Self {
        Kind::Text(text.into()).into()
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Some(Kind::Text(text)) => Some(text),
            _ => None,
        }
    }
}

impl From<Kind> for Scalar {
    fn from(kind: Kind) -> Self {
        Self { kind: Some(kind) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_prolog_even_if_broken_but_not_for_its_punctuation() {
        let prolog = [
            "p(a)",
            "p(a). % as it was",
            "p(X) :- q(X) r(X)",
            "p(X",
            "p('a) b c')",
            "ok :- ready, steady.",
            ":- dynamic seen/1.",
            "X likes Y :- X knows Y.",
            "X likes tea :- british(X).",
            "s --> np, vp.",
            "% two words\nok :- X is 1 mod 2",
        ];
        let notes = [
            "customer(s) must have a plan",
            "Note:- refunds need approval",
            "nb:- pay on time.",
            "Be kind :-)",
            "Sorry, no :-(",
        ];
        prolog.iter().for_each(|rule| assert!(is_prolog(rule), "{rule}"));
        notes.iter().for_each(|rule| assert!(!is_prolog(rule), "{rule}"));
    }
}
