//! Arithmetic on 64-bit integers and finite floats. `None` stands for anything beyond that, where
//! the host may raise an error or use larger numbers.

use std::cmp::Ordering;

use crate::program::Slot;
use crate::value::{Term, Terms, Value};

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    Value(Slot),
    Apply(Operator, Box<[Expression; 2]>),
}

impl Number {
    pub fn of(value: Value, terms: &Terms) -> Option<Self> {
        match terms.get(value) {
            Term::Integer(integer) => Some(Self::Integer(integer)),
            Term::Float(bits) => Self::finite(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn intern(self, terms: &mut Terms) -> Value {
        terms.intern(match self {
            Self::Integer(integer) => Term::Integer(integer),
            Self::Float(float) => Term::Float(float.to_bits()),
        })
    }

    fn finite(float: f64) -> Option<Self> {
        float.is_finite().then_some(Self::Float(float))
    }

    pub(crate) fn to_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    /// `None` for a float beside an integer that a float cannot hold.
    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        if let (Self::Integer(left), Self::Integer(right)) = (self, other) {
            return Some(left.cmp(&right));
        }
        let order = self.to_float().partial_cmp(&other.to_float())?;
        let is_rounded = self.is_float() != other.is_float() && self.to_float().abs() >= (1u64 << 53) as f64;
        (order.is_ne() || !is_rounded).then_some(order)
    }

    /// As [`Self::compare`], but `None` also for equal numbers that are written differently, such as
    /// `2` and `2.0`: which of them is the smallest depends on which comes first.
    pub(crate) fn rank(self, other: Self) -> Option<Ordering> {
        let order = self.compare(other)?;
        let is_same = || self.is_float() == other.is_float() && self.to_float().to_bits() == other.to_float().to_bits();
        (order.is_ne() || is_same()).then_some(order)
    }
}

impl Operator {
    #[inline]
    pub(crate) fn apply(self, left: Number, right: Number) -> Option<Number> {
        let either = |integers: fn(i64, i64) -> Option<i64>, floats: fn(f64, f64) -> f64| match (left, right) {
            (Number::Integer(left), Number::Integer(right)) => integers(left, right).map(Number::Integer),
            _ => Number::finite(floats(left.to_float(), right.to_float())),
        };
        match self {
            Self::Add => either(i64::checked_add, |left, right| left + right),
            Self::Subtract => either(i64::checked_sub, |left, right| left - right),
            Self::Multiply => either(i64::checked_mul, |left, right| left * right),
            Self::Min => Some(if left.rank(right)?.is_le() { left } else { right }),
            Self::Max => Some(if left.rank(right)?.is_ge() { left } else { right }),
        }
    }
}

impl Comparison {
    pub(crate) fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
        }
    }
}

impl Expression {
    pub(crate) fn evaluate(&self, number: &impl Fn(Slot) -> Option<Number>) -> Option<Number> {
        match self {
            Self::Value(slot) => number(*slot),
            Self::Apply(operator, parts) => operator.apply(parts[0].evaluate(number)?, parts[1].evaluate(number)?),
        }
    }

    pub(crate) fn slots(&self) -> Vec<Slot> {
        match self {
            Self::Value(slot) => vec![*slot],
            Self::Apply(_, parts) => [parts[0].slots(), parts[1].slots()].concat(),
        }
    }
}
