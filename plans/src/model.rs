//! A model with no variables left, and its exact value for a plan.

use std::ops::{Not, RangeInclusive};

use serde::Deserialize;

/// A place in [`Model::nodes`].
pub(crate) type NodeId = usize;

/// Nodes and their coefficients, which are added up.
pub(crate) type Terms = [(NodeId, i128)];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// Each names only earlier ones.
    pub(crate) nodes: Vec<Node>,
    /// The atom that each code stands for.
    pub(crate) atoms: Vec<String>,
    pub(crate) musts: Vec<Constraint>,
    /// Their weights are in the objective.
    pub(crate) prefers: Vec<Constraint>,
    pub(crate) objective: Objective,
}

/// Every node has a whole number as its value. That of a formula is 1 if it holds, and else 0.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Node {
    /// An unknown, with its name and its least and greatest value.
    Range(String, i128, i128),
    /// An unknown, with its values in order.
    Integers(String, Vec<i128>),
    /// The same, where the values are codes of atoms.
    Atoms(String, Vec<i128>),
    AtMost(Vec<(NodeId, i128)>, i128),
    Equal(Vec<(NodeId, i128)>, i128),
    All(Vec<Literal>),
    /// The greatest of several sums, each with a constant.
    Max(Vec<(Vec<(NodeId, i128)>, i128)>),
}

/// A formula, and whether it is to hold.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Literal(pub NodeId, pub bool);

#[derive(Deserialize)]
pub(crate) struct Constraint {
    pub name: String,
    pub formula: Literal,
    pub place: String,
    pub line: u32,
}

/// The least sum of `terms` is best. The user's objective is (`unit` × that + `constant`) / `denominator`.
#[derive(Deserialize)]
pub(crate) struct Objective {
    pub terms: Vec<(NodeId, i128)>,
    pub unit: i128,
    pub constant: i128,
    pub denominator: i128,
    pub place: String,
    pub line: u32,
}

/// The part of a model that a fault is in.
pub struct Place {
    /// Such as `line 3: must(covered(7))`.
    pub text: String,
    /// In the caller's own text, or else 0.
    pub line: u32,
}

/// What a plan gives an unknown.
pub enum Value {
    Integer(i128),
    Atom(String),
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0, !self.1)
    }
}

impl Literal {
    pub fn holds(self, values: &[i128]) -> bool {
        (values[self.0] == 1) == self.1
    }
}

impl Node {
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Range(..) | Self::Integers(..) | Self::Atoms(..))
    }

    /// The values of an unknown that lists them.
    pub fn listed(&self) -> Option<&[i128]> {
        if let Self::Integers(_, values) | Self::Atoms(_, values) = self { Some(values) } else { None }
    }

    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Self::Range(..) | Self::Integers(..) | Self::Atoms(..) => Vec::new(),
            Self::AtMost(terms, _) | Self::Equal(terms, _) => terms.iter().map(|term| term.0).collect(),
            Self::All(literals) => literals.iter().map(|literal| literal.0).collect(),
            Self::Max(sums) => sums.iter().flat_map(|(terms, _)| terms.iter().map(|term| term.0)).collect(),
        }
    }

    /// Its value, given those of earlier nodes. An unknown has none of its own.
    pub fn value(&self, values: &[i128]) -> Option<i128> {
        match self {
            Self::Range(..) | Self::Integers(..) | Self::Atoms(..) => None,
            Self::AtMost(terms, limit) => Some((total(terms, values) <= *limit).into()),
            Self::Equal(terms, value) => Some((total(terms, values) == *value).into()),
            Self::All(literals) => Some(literals.iter().all(|literal| literal.holds(values)).into()),
            Self::Max(sums) => {
                sums.iter().map(|(terms, constant)| total(terms, values).saturating_add(*constant)).max()
            }
        }
    }
}

/// It saturates, but only far beyond the numbers that a model may use.
pub(crate) fn total(terms: &Terms, values: &[i128]) -> i128 {
    terms.iter().fold(0, |sum, &(node, factor)| sum.saturating_add(factor.saturating_mul(values[node])))
}

/// The least and the greatest that the sum can be.
pub(crate) fn span(terms: &Terms, spans: &[RangeInclusive<i128>]) -> RangeInclusive<i128> {
    let (low, high) = terms.iter().fold((0_i128, 0_i128), |(low, high), &(node, factor)| {
        let (a, b) = (factor.saturating_mul(*spans[node].start()), factor.saturating_mul(*spans[node].end()));
        (low.saturating_add(a.min(b)), high.saturating_add(a.max(b)))
    });
    low..=high
}

impl Model {
    /// The least and the greatest value of each node.
    pub(crate) fn spans(&self) -> Vec<RangeInclusive<i128>> {
        let mut spans = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            spans.push(match node {
                Node::Range(_, low, high) => *low..=*high,
                Node::Integers(_, values) | Node::Atoms(_, values) => values[0]..=values[values.len() - 1],
                Node::AtMost(..) | Node::Equal(..) | Node::All(_) => 0..=1,
                Node::Max(sums) => {
                    let (low, high) = sums.iter().fold((i128::MIN, i128::MIN), |(low, high), (terms, constant)| {
                        let (least, most) = span(terms, &spans).into_inner();
                        (low.max(least.saturating_add(*constant)), high.max(most.saturating_add(*constant)))
                    });
                    low..=high
                }
            });
        }
        spans
    }

    /// The value of every node, from those of the unknowns.
    pub(crate) fn evaluate(&self, unknown: impl Fn(NodeId) -> i128) -> Vec<i128> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter().enumerate() {
            values.push(node.value(&values).unwrap_or_else(|| unknown(id)));
        }
        values
    }

    /// Each unknown with its value, less those of `0..1` that are 0.
    pub(crate) fn shown(&self, values: &[i128]) -> Vec<(String, Value)> {
        let shown = |(node, &value): (&Node, &i128)| match node {
            Node::Range(_, 0, 1) if value == 0 => None,
            Node::Range(name, ..) | Node::Integers(name, _) => Some((name.clone(), Value::Integer(value))),
            Node::Atoms(name, _) => Some((name.clone(), Value::Atom(self.atoms[value as usize].clone()))),
            _ => None,
        };
        self.nodes.iter().zip(values).filter_map(shown).collect()
    }
}

impl Constraint {
    /// `kind` is `must` or `prefer`.
    pub fn place(&self, kind: &str) -> Place {
        Place { text: format!("{}: {kind}({})", self.place, self.name), line: self.line }
    }
}

impl Objective {
    pub fn place(&self) -> Place {
        Place { text: format!("{}: objective", self.place), line: self.line }
    }
}
