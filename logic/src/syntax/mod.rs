//! Formulas as people write them: the tree, and the ways between it and text.

mod advice;
mod error;
pub mod file;
mod lexer;
mod lookahead;
mod parser;
mod print;
mod problem;

pub(crate) use error::excerpt;
pub use error::{ErrorKind, InputError, Span};
pub use parser::{Statement, parse};
pub(crate) use problem::{MAX_WARNINGS, Role};
pub use problem::{Problem, Vocabulary, check_sorts};

/// The error is boxed to keep the frames of a parser's recursion small.
type Parsed<T> = Result<T, Box<InputError>>;

/// [`Formula::All`] or [`Formula::Exists`].
pub type Quantifier = fn(String, Box<Formula>) -> Formula;

/// What names an individual or a number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Variable(String),
    /// A function and its arguments. A constant has none, and a name of digits is a number where there is arithmetic.
    Apply(String, Vec<Term>),
    /// Digits, a point and digits.
    Decimal(String),
    /// With one operand for `Negate`, and otherwise two.
    Calculate(Operator, Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Negate,
}

impl Operator {
    pub(crate) fn sign(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract | Self::Negate => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "mod",
        }
    }

    /// A higher one binds tighter.
    fn tightness(self) -> u8 {
        match self {
            Self::Add | Self::Subtract => 0,
            Self::Multiply | Self::Divide | Self::Modulo => 1,
            Self::Negate => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Order {
    pub(crate) fn sign(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

/// What is true or false.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Truth(bool),
    /// A predicate and its arguments. A proposition has none.
    Atom(String, Vec<Term>),
    Equal(Term, Term),
    Compare(Order, Term, Term),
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
            Self::Variable(_) | Self::Decimal(_) => {}
            Self::Apply(_, arguments) | Self::Calculate(_, arguments) => {
                arguments.iter_mut().for_each(|argument| argument.fix_variables(is_chosen));
            }
        }
    }

    fn has_arithmetic(&self) -> bool {
        match self {
            Self::Variable(_) => false,
            Self::Apply(_, arguments) => arguments.iter().any(Self::has_arithmetic),
            Self::Decimal(_) | Self::Calculate(..) => true,
        }
    }

    fn collect_free<'a>(&'a self, bound: &[&str], free: &mut Vec<&'a str>) {
        match self {
            Self::Variable(name) if bound.contains(&name.as_str()) || free.contains(&name.as_str()) => {}
            Self::Variable(name) => free.push(name),
            Self::Decimal(_) => {}
            Self::Apply(_, arguments) | Self::Calculate(_, arguments) => {
                arguments.iter().for_each(|argument| argument.collect_free(bound, free));
            }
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

    /// Whether it compares or calculates, or has a decimal numeral.
    pub fn has_arithmetic(&self) -> bool {
        match self {
            Self::Truth(_) => false,
            Self::Atom(_, arguments) => arguments.iter().any(Term::has_arithmetic),
            Self::Equal(left, right) => left.has_arithmetic() || right.has_arithmetic(),
            Self::Compare(..) => true,
            Self::Not(body) | Self::All(_, body) | Self::Exists(_, body) => body.has_arithmetic(),
            Self::And(parts) | Self::Or(parts) => parts.iter().any(Self::has_arithmetic),
            Self::Xor(left, right) | Self::Implies(left, right) | Self::Iff(left, right) => {
                left.has_arithmetic() || right.has_arithmetic()
            }
        }
    }

    /// The variables that no quantifier covers, in the order in which they first appear.
    pub fn free_variables(&self) -> Vec<&str> {
        let mut free = Vec::new();
        self.collect_free(&mut Vec::new(), &mut free);
        free
    }

    /// The formula under `quantifier` for each of its free variables.
    pub fn closed(&self, quantifier: Quantifier) -> Self {
        self.free_variables().into_iter().rfold(self.clone(), |body, name| quantifier(name.to_owned(), Box::new(body)))
    }

    /// Turns the chosen free variables into constants of the same name.
    pub(crate) fn fix_variables(&mut self, is_chosen: &dyn Fn(&str) -> bool) {
        match self {
            Self::Truth(_) => {}
            Self::Atom(_, arguments) => arguments.iter_mut().for_each(|argument| argument.fix_variables(is_chosen)),
            Self::Equal(left, right) | Self::Compare(_, left, right) => {
                [left, right].into_iter().for_each(|side| side.fix_variables(is_chosen))
            }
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
            Self::Equal(left, right) | Self::Compare(_, left, right) => {
                [left, right].into_iter().for_each(|side| side.collect_free(bound, free))
            }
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

/// Marks the innermost variable of this name as used. False if none is in scope.
fn use_bound(scope: &mut [(&str, bool)], name: &str) -> bool {
    scope.iter_mut().rfind(|(bound, _)| *bound == name).map(|(_, is_used)| *is_used = true).is_some()
}

/// Whether a name is all digits.
pub(crate) fn is_numeral(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a constant's name looks like a variable's in capitals.
fn is_capital_variable_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'U'..=b'Z'] | [b'U'..=b'Z', b'0'..=b'9'])
}

/// A name for the variable with this number: `x`, `y`, `z`, `u`, `v`, `w`, `x1`…
pub(crate) fn variable_name(number: usize) -> String {
    let letter = ['x', 'y', 'z', 'u', 'v', 'w'][number % 6];
    if number < 6 { letter.to_string() } else { format!("{letter}{}", number / 6) }
}
