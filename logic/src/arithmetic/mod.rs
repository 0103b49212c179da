//! Problems with numbers. z3 decides them, and its models are evaluated here before they are believed.

mod questions;
mod script;
mod solver;
mod sorts;
mod valuation;
mod z3;

pub(crate) use self::questions::{find_models, prove};
pub(crate) use self::sorts::SortedProblem;
use crate::syntax::{Operator, Order};

/// What the numbers of a problem are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    Integer,
    Real,
}

impl Numbers {
    pub fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Real => "real",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Integer => Self::Real,
            Self::Real => Self::Integer,
        }
    }
}

/// A formula or a term with numbers in place of its names, so that no text of the user's but digits reaches z3.
#[derive(Clone, Debug)]
enum Node {
    Truth(bool),
    /// Digits, perhaps with a point.
    Numeral(String),
    Variable(usize),
    Symbol(usize, Vec<Node>),
    Apply(Operation, Vec<Node>),
    All(usize, Box<Node>),
    Exists(usize, Box<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Not,
    And,
    Or,
    /// Of truth values too.
    Equal,
    Compare(Order),
    Calculate(Operator),
}

impl Node {
    fn negated(self) -> Self {
        Self::Apply(Operation::Not, vec![self])
    }

    /// Whether it is a number with a decimal numeral in it, which need not be whole even among integers.
    fn is_fractional(&self) -> bool {
        match self {
            Self::Numeral(digits) => digits.contains('.'),
            Self::Apply(Operation::Calculate(_), operands) => operands.iter().any(Self::is_fractional),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Truth,
    Number,
    Individual,
}

/// A predicate or a function.
#[derive(Clone, Debug)]
struct Symbol {
    name: String,
    arguments: Vec<Sort>,
    result: Sort,
}
