//! The wording of syntax errors: each guesses what was meant and says how to write it.

use super::error::excerpt;
use super::lexer::{Kind, Token, is_name_character, quantifier};
use super::{InputError, is_variable_name};

const AND: &str = "Write & for \"and\": p & q.";
const OR: &str = "Write | for \"or\": p | q.";
const NOT: &str = "Write - for \"not\": -p(a).";
const IMPLIES: &str = "Write -> for \"implies\": p -> q.";
const IFF: &str = "Write <-> for \"if and only if\": p <-> q.";
const TRUTH: &str = "Write $T for truth and $F for falsity.";
const QUANTIFIER: &str = "Put spaces between a quantifier's variables, and what it covers in parentheses: \
                          all x y (p(x) -> r(x, y)).";
const EXACTLY_ONE: &str = "Spell out \"exactly one\": exists x (p(x) & all y (p(y) -> y = x)).";
const QUOTE: &str = "A name is letters, digits and _. Quote any other: \"New York\", \"1.2.3\", \"well-known\".";
const RELATION: &str = "The infix relations are = != < <= > >=. Write others as predicates: member(a, s).";
const COMPARE: &str = "A number is not true or false. Compare it: a + 1 > b.";

/// Signs of other notations. Longer spellings come before their prefixes.
const FOREIGN_SIGNS: &[(&[&str], &str)] = &[
    (&["<=>", "<-->", "⇔", "⟺", "≡"], IFF),
    (&["==>", "=>", "-->", "⇒", "⟹", "⊃"], IMPLIES),
    (&["&&", "/\\", "⋀"], AND),
    (&["^", "·", "**"], "Write & for \"and\": p & q. Write a product or a power with *: a * a."),
    (&["||", "\\/", "⋁"], OR),
    (&["!==", "\\=", "<>", "/=", "~="], "Write != for \"is not equal to\": a != b."),
    (&["=="], "Write = for equality: a = b."),
    (&["\\+", "−", "–"], NOT),
    (&["$true", "$false", "$True", "$False", "⊤", "⊥"], TRUTH),
    (&["∃!"], EXACTLY_ONE),
    (&[":-", "<- ", "←"], "Write the condition first, then ->: all x (man(x) -> mortal(x))."),
];

pub(super) fn foreign_sign(text: &str, start: usize) -> Option<InputError> {
    let rest = &text[start..];
    if rest.starts_with(['(', ')', ',']) {
        return None;
    }
    FOREIGN_SIGNS.iter().find_map(|(signs, advice)| {
        let sign = signs.iter().find(|sign| rest.starts_with(**sign))?;
        Some(InputError::at(text, start..start + sign.len(), format!("`{sign}` is not in this notation."), *advice))
    })
}

pub(super) fn stray_character(text: &str, start: usize, stray: char) -> InputError {
    let advice = match stray {
        '∈' | '∉' | '⊂' | '⊆' => RELATION,
        '×' | '÷' | '∘' => "The infix functions are + - * / and mod, on numbers. Write others first: after(f, g).",
        '[' | ']' | '{' | '}' => "Group with round parentheses only: all x (p(x) -> q(x)).",
        '!' if text[..start].trim_end().rsplit(|c| !is_name_character(c)).next() == Some("exists") => EXACTLY_ONE,
        '!' => NOT,
        ':' | '?' => QUANTIFIER,
        ';' => "Send each formula by itself, or join them with & or |.",
        '$' => TRUTH,
        '%' | '#' => "Leave comments out of a formula. Write a remainder as a mod b, and quote a name such as \"50%\".",
        '\\' => "Write the sign itself in place of a LaTeX command: all, exists, -, &, |, ->, <->.",
        _ => QUOTE,
    };
    let message = format!("Unexpected character `{}`.", stray.escape_debug());
    InputError::at(text, start..start + stray.len_utf8(), message, advice)
}

pub(super) fn open_quote(text: &str, start: usize) -> InputError {
    let advice = if text[..start].ends_with(is_name_character) {
        "A name with an apostrophe or a prime needs quotes around it: \"f'\", \"o'clock\"."
    } else {
        "End the name with the same quote that starts it."
    };
    InputError::at(text, start..start + 1, "This quote is never closed.", advice)
}

/// For a quantifier whose variable, the first `length` bytes of `name`, runs into what follows.
pub(super) fn run_together(text: &str, quantifier: Token, name: Token, length: usize) -> InputError {
    let (start, rest) = (&text[quantifier.start..name.start + length], &text[name.start + length..name.end]);
    let advice = match rest.split_inclusive(|_: char| true).all(is_variable_name) {
        true => QUANTIFIER.to_owned(),
        false => format!("Put a space after the variable: {} {}(…).", excerpt(start), excerpt(rest)),
    };
    let message = format!("`{}` reads as one variable, which nothing uses.", excerpt(&text[name.bytes()]));
    InputError::at(text, name.bytes(), message, advice)
}

#[cold]
pub(super) fn unclear_scope(text: &str, dot: Token) -> Box<InputError> {
    let advice = "Put what it covers in parentheses: all x.(p(x) -> q(x)).";
    Box::new(InputError::at(text, dot.bytes(), "It is unclear how far this quantifier reaches.", advice))
}

/// What the parser was looking for.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Formula,
    Term,
    Variable,
    /// A connective, or the `)` for the `(` at this byte, or the end if there is none.
    Continuation(Option<usize>),
    /// A comma, or the `)` for the `(` at this byte.
    Argument(usize),
}

pub(super) fn unexpected(text: &str, tokens: &[Token], at: usize, wanted: Wanted) -> InputError {
    let token = tokens[at];
    match (token.kind, wanted) {
        (Kind::End, _) if at == 0 => {
            let advice = "Send a formula, such as all x (man(x) -> mortal(x)).";
            return InputError::at(text, token.bytes(), "The formula is empty.", advice);
        }
        (Kind::End, Wanted::Continuation(Some(open)) | Wanted::Argument(open)) => {
            return InputError::at(text, open..open + 1, "This parenthesis is never closed.", "Add the missing `)`.");
        }
        (Kind::Close, Wanted::Continuation(None)) => {
            let advice = "Remove it, or add the missing `(`.";
            return InputError::at(text, token.bytes(), "This parenthesis closes nothing.", advice);
        }
        _ => {}
    }
    let expected = match wanted {
        Wanted::Formula => "a formula",
        Wanted::Term => "a name or a number",
        Wanted::Variable => "a variable",
        Wanted::Continuation(None) => "a connective or the end",
        Wanted::Continuation(Some(_)) => "a connective or `)`",
        Wanted::Argument(_) => "`,` or `)`",
    };
    let found = match token.kind {
        Kind::End => "the end".to_owned(),
        _ => format!("`{}`", excerpt(&text[token.bytes()])),
    };
    let message = format!("Expected {expected}, but found {found}.");
    InputError::at(text, token.bytes(), message, remedy(text, tokens, at, wanted))
}

fn remedy(text: &str, tokens: &[Token], at: usize, wanted: Wanted) -> &'static str {
    let token = tokens[at];
    let back = |steps| at.checked_sub(steps).map(|at| tokens[at]);
    let word = |token: Option<Token>| token.and_then(|token| word_advice(&text[token.bytes()]));
    let after_quantifier = |steps| back(steps).is_some_and(|token| matches!(token.kind, Kind::All | Kind::Exists));
    let inside_name =
        text[..token.start].ends_with(is_name_character) && text[token.end..].starts_with(is_name_character);
    match (wanted, token.kind) {
        (Wanted::Variable, _) => QUANTIFIER,
        (Wanted::Formula, Kind::Decimal) => COMPARE,
        (Wanted::Formula, _) if after_quantifier(2) => QUANTIFIER,
        (Wanted::Formula, _) => "Put a formula on each side of a connective, or remove the extra sign: p(a) & q(a).",
        (Wanted::Term, Kind::Period) => "Write a digit on each side of a decimal point: 0.5.",
        (Wanted::Term, _) => "Put a name in each argument and on each side of =. With no arguments, write p, not p().",
        (_, Kind::Minus | Kind::Period) if inside_name => QUOTE,
        (Wanted::Continuation(_), Kind::Minus | Kind::Operator(_)) => COMPARE,
        (Wanted::Continuation(_), Kind::Order(_)) => "Compare two numbers at a time: a < b & b < c.",
        (Wanted::Argument(_), Kind::Name | Kind::Quoted) => {
            "Separate arguments with commas. Quote a name that has a space: \"New York\"."
        }
        (Wanted::Argument(_), _) => "An argument names an individual and cannot be a formula. Is a `)` missing?",
        (_, Kind::Comma) => AND,
        (_, Kind::Period) => "A period may only end the formula. Send each formula by itself.",
        (_, Kind::Equal | Kind::NotEqual) => "= joins two individuals: a = b & b = c. Between formulas, write <->.",
        _ if after_quantifier(3) => QUANTIFIER,
        _ => (0..=4)
            .find_map(|steps| word(back(steps)))
            .unwrap_or("Join formulas with &, |, -> or <->, and write a predicate first: loves(john, mary)."),
    }
}

/// Advice for a word that was probably meant as a connective.
fn word_advice(word: &str) -> Option<&'static str> {
    match word.to_lowercase().as_str() {
        "and" => Some(AND),
        "or" => Some(OR),
        "not" => Some(NOT),
        "implies" | "if" | "then" => Some(IMPLIES),
        "iff" => Some(IFF),
        "xor" => Some("Write ⊕ for \"exclusive or\", or -(p <-> q)."),
        "in" => Some(RELATION),
        word if quantifier(word).is_some() || matches!(word, "some" | "exist" | "every" | "for") => Some(
            "The quantifiers are all and exists, in lower case, each before its variables: all x exists y r(x, y).",
        ),
        _ => None,
    }
}
