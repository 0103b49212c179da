//! Recognises plain facts, such as `price('Tea cup', 4.5, eur).`, so that they need not be read as Prolog.
//!
//! A plain fact is a lower-case name with atoms, numbers and strings for arguments, on one line and with no
//! escapes. No operator changes what it means. Any other text is left to the engine, which must also have
//! accepted the predicate, since nothing here knows which names are free.

use super::fact::{is_invisible, quoted};
use super::{Clause, ClauseId, IdBuilder, Kind, Predicate};

#[derive(Debug, PartialEq)]
pub struct PlainFact<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument<'a> {
    Atom(&'a str),
    String(&'a str),
    /// A number keeps its spelling beside its value.
    Integer(i64, &'a str),
    Float(f64, &'a str),
}

impl<'a> PlainFact<'a> {
    /// The period is optional.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, rest) = word(text)?;
        let (mut rest, mut arguments) = (rest.strip_prefix('(')?, Vec::new());
        loop {
            let (argument, after) = argument(rest.trim_start_matches(' '))?;
            arguments.push(argument);
            match after.strip_prefix(',') {
                Some(more) => rest = more,
                None => return matches!(after, ")" | ").").then_some(Self { name, arguments }),
            }
        }
    }

    pub fn predicate(&self) -> Predicate {
        Predicate::new(self.name, self.arguments.len())
    }

    /// Whether it has a number such as `3.10`, which the engine may want to warn of. Errs toward yes.
    pub fn may_lose_digits(&self) -> bool {
        let may_lose = |digits: &str| digits.len() > 16 || (digits.ends_with('0') && !digits.ends_with(".0"));
        self.arguments.iter().any(|argument| matches!(argument, Argument::Float(_, digits) if may_lose(digits)))
    }

    pub fn id(&self) -> ClauseId {
        let mut id = IdBuilder::default();
        id.compound(self.name.as_bytes(), self.arguments.len());
        for argument in &self.arguments {
            match *argument {
                Argument::Atom(name) => id.atom(name.as_bytes()),
                Argument::String(text) => id.string(text.as_bytes()),
                Argument::Integer(_, digits) => id.exact_number(digits.as_bytes()),
                Argument::Float(value, _) => id.float(value),
            }
        }
        id.finish()
    }

    /// With a space after each comma. Numbers keep their spelling.
    pub fn clause(&self, predicate: Predicate) -> Clause {
        let mut text = self.name.to_owned();
        for (index, argument) in self.arguments.iter().enumerate() {
            text.push_str(if index == 0 { "(" } else { ", " });
            match *argument {
                Argument::Atom(name) => text.push_str(&quoted(name)),
                Argument::String(inner) => text.extend(["\"", inner, "\""]),
                Argument::Integer(_, digits) | Argument::Float(_, digits) => text.push_str(digits),
            }
        }
        Clause { id: self.id(), predicate, kind: Kind::Fact, text: text + ")." }
    }
}

/// Each of these gives what it read, and the rest of the text.
fn argument(text: &str) -> Option<(Argument<'_>, &str)> {
    match text.bytes().next()? {
        b'\'' => between(text, '\'').map(|(name, rest)| (Argument::Atom(name), rest)),
        b'"' => between(text, '"').map(|(inner, rest)| (Argument::String(inner), rest)),
        b'-' | b'0'..=b'9' => number(text),
        _ => word(text).map(|(name, rest)| (Argument::Atom(name), rest)),
    }
}

fn word(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    text.starts_with(|first: char| first.is_ascii_lowercase()).then(|| text.split_at(length))
}

fn between(text: &str, quote: char) -> Option<(&str, &str)> {
    let is_special = |character: char| character == '\\' || character.is_control() || is_invisible(character);
    text[1..].split_once(quote).filter(|(inner, _)| !inner.contains(is_special))
}

fn number(text: &str) -> Option<(Argument<'_>, &str)> {
    // Short enough that no float is out of range.
    const MAX_LENGTH: usize = 40;
    let (digits, rest) = text.split_at(text.find([',', ')']).filter(|length| *length <= MAX_LENGTH)?);
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_whole = |part: &str| is_digits(part) && (part == "0" || !part.starts_with('0'));
    let unsigned = digits.strip_prefix('-').unwrap_or(digits);
    let value = match unsigned.split_once('.') {
        None if is_whole(unsigned) && digits != "-0" => Argument::Integer(digits.parse().ok()?, digits),
        Some((whole, fraction)) if is_whole(whole) && is_digits(fraction) => {
            Argument::Float(digits.parse().ok()?, digits)
        }
        _ => return None,
    };
    Some((value, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_fact_is_laid_out_anew() {
        let fact = PlainFact::parse(r#"p(a_B1,'b',  'Zoë, "x")', "it's", -12, 0.50)"#).unwrap();
        assert_eq!(fact.clause(fact.predicate()).text, r#"p(a_B1, b, 'Zoë, "x")', "it's", -12, 0.50)."#);
    }

    #[test]
    fn all_else_is_left_to_the_engine() {
        let texts = "p|p()|P(a)|p(X)|p(_)|p(a b)|p(a-b)|p(f(a))|p([])|p(007)|p(1,000)|p(1e3)|p(1.)|p(-0)|p(- 1)|p(0'a)\
                     |p(99999999999999999999)|p('it''s')|p('a\\n')|p('a\nb')|p(a) :- q|p(a). q(b).|p(é)";
        for text in texts.split('|') {
            assert_eq!(PlainFact::parse(text), None, "{text}");
        }
    }
}
