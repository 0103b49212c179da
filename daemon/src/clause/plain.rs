//! Recognises plain facts, such as `price('Tea cup', 4.5, eur).`, so that they need not be read as Prolog.
//!
//! A plain fact is a lower-case name with arguments, on one line and with no escapes. The arguments are atoms,
//! numbers, strings, and lists and compounds of those, so no operator changes what it means. Any other text is left to
//! the engine, which must also have accepted the predicate, since nothing here knows which names are free.

use super::fact::{is_invisible, quoted};
use super::{Clause, ClauseId, IdBuilder, Kind, Predicate};

/// Deeper terms are left to the engine, which keeps the recursion here shallow.
const MAX_NESTING: u64 = 32;

/// The operators that are words. The engine lays out `mod(7, 2)` as `7 mod 2`, so such a compound is left to it.
const INFIX_WORDS: [&str; 10] = ["as", "div", "in", "in_set", "ins", "is", "mod", "rdiv", "rem", "xor"];
#[rustfmt::skip]
const PREFIX_WORDS: [&str; 11] = [
    "discontiguous", "dynamic", "initialization", "meta_predicate", "module_transparent", "multifile", "public",
    "table", "thread_initialization", "thread_local", "volatile",
];

#[derive(Debug, PartialEq)]
pub struct PlainFact<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Debug, PartialEq)]
pub enum Argument<'a> {
    Atom(&'a str),
    String(&'a str),
    /// A number keeps its spelling beside its value.
    Integer(i64, &'a str),
    Float(f64, &'a str),
    List(Vec<Self>),
    Compound(&'a str, Vec<Self>),
}

impl<'a> PlainFact<'a> {
    /// The period is optional.
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::parse_within(text, MAX_NESTING)
    }

    /// `None` too if it nests deeper than that, as `maxNesting` counts.
    pub fn parse_within(text: &'a str, nesting: u64) -> Option<Self> {
        let (name, rest) = word(text)?;
        let (arguments, rest) = sequence(rest.strip_prefix('(')?, ')', nesting.min(MAX_NESTING))?;
        matches!(rest, "" | ".").then_some(Self { name, arguments })
    }

    pub fn predicate(&self) -> Predicate {
        Predicate::new(self.name, self.arguments.len())
    }

    /// Whether it has a number such as `3.10`, which the engine may want to warn of. Errs toward yes.
    pub fn may_lose_digits(&self) -> bool {
        let may_lose = |digits: &str| digits.len() > 16 || (digits.ends_with('0') && !digits.ends_with(".0"));
        self.has(&|argument| matches!(argument, Argument::Float(_, digits) if may_lose(digits)))
    }

    /// Whether the test holds for some atom, number or string in it, at any depth.
    pub fn has(&self, test: &impl Fn(&Argument<'_>) -> bool) -> bool {
        self.arguments.iter().any(|argument| argument.has(test))
    }

    pub fn id(&self) -> ClauseId {
        let mut id = IdBuilder::default();
        identify_compound(&mut id, self.name, &self.arguments);
        id.finish()
    }

    /// With a space after each comma. Numbers keep their spelling.
    pub fn clause(&self, predicate: Predicate) -> Clause {
        let mut text = self.name.to_owned();
        write_sequence(&mut text, '(', &self.arguments, ')');
        Clause { id: self.id(), predicate, kind: Kind::Fact, text: text + ".", mark: None }
    }
}

impl Argument<'_> {
    fn has(&self, test: &impl Fn(&Argument<'_>) -> bool) -> bool {
        match self {
            Self::List(parts) | Self::Compound(_, parts) => parts.iter().any(|part| part.has(test)),
            _ => test(self),
        }
    }

    fn identify(&self, id: &mut IdBuilder) {
        match self {
            Self::Atom(name) => id.atom(name.as_bytes()),
            Self::String(text) => id.string(text.as_bytes()),
            Self::Integer(_, digits) => id.exact_number(digits.as_bytes()),
            Self::Float(value, _) => id.float(*value),
            Self::Compound(name, arguments) => identify_compound(id, name, arguments),
            Self::List(items) => {
                for item in items {
                    id.compound(b"[|]", 2);
                    item.identify(id);
                }
                id.empty_list();
            }
        }
    }

    fn write(&self, text: &mut String) {
        match self {
            Self::Atom(name) => text.push_str(&quoted(name)),
            Self::String(inner) => text.extend(["\"", inner, "\""]),
            Self::Integer(_, digits) | Self::Float(_, digits) => text.push_str(digits),
            Self::List(items) => write_sequence(text, '[', items, ']'),
            Self::Compound(name, arguments) => {
                text.push_str(name);
                write_sequence(text, '(', arguments, ')');
            }
        }
    }
}

fn identify_compound(id: &mut IdBuilder, name: &str, arguments: &[Argument<'_>]) {
    id.compound(name.as_bytes(), arguments.len());
    arguments.iter().for_each(|argument| argument.identify(id));
}

fn write_sequence(text: &mut String, open: char, items: &[Argument<'_>], close: char) {
    text.push(open);
    for (index, item) in items.iter().enumerate() {
        text.push_str(if index == 0 { "" } else { ", " });
        item.write(text);
    }
    text.push(close);
}

/// Each of these gives what it read, and the rest of the text. `nesting` is how many levels may still open.
fn sequence(mut text: &str, close: char, nesting: u64) -> Option<(Vec<Argument<'_>>, &str)> {
    let (inner, mut items) = (nesting.checked_sub(1)?, Vec::new());
    loop {
        let (item, after) = argument(text.trim_start_matches(' '), inner)?;
        items.push(item);
        match after.strip_prefix(',') {
            Some(more) => text = more,
            None => return Some((items, after.strip_prefix(close)?)),
        }
    }
}

fn argument(text: &str, nesting: u64) -> Option<(Argument<'_>, &str)> {
    match text.as_bytes() {
        [b'\'', ..] => between(text, '\'').map(|(name, rest)| (Argument::Atom(name), rest)),
        [b'"', ..] => between(text, '"').map(|(inner, rest)| (Argument::String(inner), rest)),
        [b'-' | b'0'..=b'9', ..] => number(text),
        [b'[', b']', ..] => Some((Argument::List(Vec::new()), &text[2..])),
        [b'[', ..] => sequence(&text[1..], ']', nesting).map(|(items, rest)| (Argument::List(items), rest)),
        _ => atom_or_compound(text, nesting),
    }
}

fn atom_or_compound(text: &str, nesting: u64) -> Option<(Argument<'_>, &str)> {
    let (name, rest) = word(text)?;
    let Some(inside) = rest.strip_prefix('(') else { return Some((Argument::Atom(name), rest)) };
    let (arguments, rest) = sequence(inside, ')', nesting)?;
    let is_operator = match arguments.len() {
        1 => PREFIX_WORDS.contains(&name),
        2 => INFIX_WORDS.contains(&name),
        _ => false,
    };
    (!is_operator).then_some((Argument::Compound(name, arguments), rest))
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
    let (digits, rest) = text.split_at(text.find([',', ')', ']']).filter(|length| *length <= MAX_LENGTH)?);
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
    fn nesting_is_bounded_and_a_list_is_one_level_at_any_length() {
        assert!(PlainFact::parse_within("p(f([a, b, c]), [])", 3).is_some());
        assert_eq!(PlainFact::parse_within("p(f([a, b, c]), [])", 2), None);
        assert_eq!(PlainFact::parse(&format!("p({}{})", "[".repeat(100_000), "]".repeat(100_000))), None);
    }

    #[test]
    fn all_else_is_left_to_the_engine() {
        let texts = "p|p()|P(a)|p(X)|p(_)|p(a b)|p(a-b)|p(f())|p([a)|p(f(a])|p([X])|p(mod(7, 2))|p({a})\
                     |p(007)|p(1,000)|p(1e3)|p(1.)|p(-0)|p(- 1)|p(0'a)\
                     |p(99999999999999999999)|p('it''s')|p('a\\n')|p('a\nb')|p(a) :- q|p(a). q(b).|p(é)";
        for text in texts.split('|') {
            assert_eq!(PlainFact::parse(text), None, "{text}");
        }
    }
}
