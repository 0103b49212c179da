//! Formulas as people write them: the tree, and the ways between it and text.

mod advice;
mod error;
pub mod file;
mod lexer;
mod parser;
mod print;
mod problem;
mod prover9;

pub use error::{ErrorKind, InputError, Span};
pub use parser::{Statement, parse};
pub(crate) use problem::Role;
pub use problem::{Problem, Vocabulary};

/// What names an individual.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Variable(String),
    /// A function and its arguments. A constant has none.
    Apply(String, Vec<Term>),
}

/// What is true or false.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Truth(bool),
    /// A predicate and its arguments. A proposition has none.
    Atom(String, Vec<Term>),
    Equal(Term, Term),
    Not(Box<Formula>),
    /// Two or more, so that a long conjunction is not a deep one.
    And(Vec<Formula>),
    /// Two or more.
    Or(Vec<Formula>),
    Xor(Box<Formula>, Box<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Iff(Box<Formula>, Box<Formula>),
    All(String, Box<Formula>),
    Exists(String, Box<Formula>),
}

impl Term {
    pub fn constant(name: impl Into<String>) -> Self {
        Self::Apply(name.into(), Vec::new())
    }

    /// Turns the chosen variables into constants of the same name.
    pub(crate) fn fix_variables(&mut self, is_chosen: &dyn Fn(&str) -> bool) {
        match self {
            Self::Variable(name) if is_chosen(name) => *self = Self::constant(name.as_str()),
            Self::Variable(_) => {}
            Self::Apply(_, arguments) => arguments.iter_mut().for_each(|argument| argument.fix_variables(is_chosen)),
        }
    }

    fn collect_free<'a>(&'a self, bound: &[&str], free: &mut Vec<&'a str>) {
        match self {
            Self::Variable(name) if bound.contains(&name.as_str()) || free.contains(&name.as_str()) => {}
            Self::Variable(name) => free.push(name),
            Self::Apply(_, arguments) => arguments.iter().for_each(|argument| argument.collect_free(bound, free)),
        }
    }
}

impl Formula {
    /// The conjunction of any number of formulas.
    pub fn all_of(mut parts: Vec<Self>) -> Self {
        if parts.len() > 1 { Self::And(parts) } else { parts.pop().unwrap_or(Self::Truth(true)) }
    }

    /// The disjunction of any number of formulas.
    pub fn any_of(mut parts: Vec<Self>) -> Self {
        if parts.len() > 1 { Self::Or(parts) } else { parts.pop().unwrap_or(Self::Truth(false)) }
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// The variables that no quantifier covers, in the order in which they first appear.
    pub fn free_variables(&self) -> Vec<&str> {
        let mut free = Vec::new();
        self.collect_free(&mut Vec::new(), &mut free);
        free
    }

    /// The formula under `quantifier` for each of its free variables.
    pub fn closed(&self, quantifier: fn(String, Box<Self>) -> Self) -> Self {
        self.free_variables().into_iter().rfold(self.clone(), |body, name| quantifier(name.to_owned(), Box::new(body)))
    }

    /// Turns the chosen free variables into constants of the same name.
    pub(crate) fn fix_variables(&mut self, is_chosen: &dyn Fn(&str) -> bool) {
        match self {
            Self::Truth(_) => {}
            Self::Atom(_, arguments) => arguments.iter_mut().for_each(|argument| argument.fix_variables(is_chosen)),
            Self::Equal(left, right) => [left, right].into_iter().for_each(|side| side.fix_variables(is_chosen)),
            Self::Not(body) => body.fix_variables(is_chosen),
            Self::And(parts) | Self::Or(parts) => parts.iter_mut().for_each(|part| part.fix_variables(is_chosen)),
            Self::Xor(left, right) | Self::Implies(left, right) | Self::Iff(left, right) => {
                [left, right].into_iter().for_each(|side| side.fix_variables(is_chosen));
            }
            Self::All(bound, body) | Self::Exists(bound, body) => {
                body.fix_variables(&|name| name != bound && is_chosen(name));
            }
        }
    }

    fn collect_free<'a>(&'a self, bound: &mut Vec<&'a str>, free: &mut Vec<&'a str>) {
        match self {
            Self::Truth(_) => {}
            Self::Atom(_, arguments) => arguments.iter().for_each(|argument| argument.collect_free(bound, free)),
            Self::Equal(left, right) => [left, right].into_iter().for_each(|side| side.collect_free(bound, free)),
            Self::Not(body) => body.collect_free(bound, free),
            Self::And(parts) | Self::Or(parts) => parts.iter().for_each(|part| part.collect_free(bound, free)),
            Self::Xor(left, right) | Self::Implies(left, right) | Self::Iff(left, right) => {
                left.collect_free(bound, free);
                right.collect_free(bound, free);
            }
            Self::All(name, body) | Self::Exists(name, body) => {
                bound.push(name);
                body.collect_free(bound, free);
                bound.pop();
            }
        }
    }
}

/// Whether a name is a variable even with no quantifier: one letter from `u` to `z`, and at most one digit.
pub(crate) fn is_variable_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'u'..=b'z'] | [b'u'..=b'z', b'0'..=b'9'])
}

/// A name for the variable with this number: `x`, `y`, `z`, `u`, `v`, `w`, `x1`…
pub(crate) fn variable_name(number: usize) -> String {
    let letter = ['x', 'y', 'z', 'u', 'v', 'w'][number % 6];
    if number < 6 { letter.to_string() } else { format!("{letter}{}", number / 6) }
}
