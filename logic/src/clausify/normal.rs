//! Formulas with negation at the atoms, no truth values inside, and each quantifier as far in as it can go.

use crate::clause::{Cell, EQUAL, Head, Literal, Symbols, sorted_set, variables, write_application};
use crate::syntax::{Formula, Role, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Junction {
    /// A conjunction, or a universal quantifier.
    All,
    /// A disjunction, or an existential quantifier.
    Any,
}

#[derive(Clone, Debug)]
pub(super) enum Node {
    Literal(Literal),
    /// With no parts, a truth value.
    List(Junction, Vec<Node>),
    Iff(Box<Node>, Box<Node>),
    Quantified(Junction, usize, Box<Node>),
}

impl Junction {
    fn signed(self, positive: bool) -> Self {
        if (self == Self::All) == positive { Self::All } else { Self::Any }
    }
}

impl Node {
    /// Flattens nested lists of the same kind, and lets a deciding truth value decide.
    pub fn list(junction: Junction, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::List(inner, parts) if inner == junction => flat.extend(parts),
                Self::List(_, ref parts) if parts.is_empty() => return part,
                _ => flat.push(part),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Self::List(junction, flat) }
    }

    fn iff(left: Self, right: Self) -> Self {
        match (left, right) {
            (Self::List(junction, parts), other) | (other, Self::List(junction, parts)) if parts.is_empty() => {
                if junction == Junction::All {
                    other
                } else {
                    other.negated()
                }
            }
            (left, right) => Self::Iff(Box::new(left), Box::new(right)),
        }
    }

    /// Narrow scopes give Skolem functions and names of subformulas fewer arguments.
    fn quantified(junction: Junction, variable: usize, body: Self) -> Self {
        let inward = |body| Self::quantified(junction, variable, body);
        match body {
            _ if !body.mentions(variable) => body,
            Self::List(inner, parts) if inner == junction => Self::list(inner, parts.into_iter().map(inward)),
            Self::List(inner, parts) => {
                let first = parts.iter().position(|part| part.mentions(variable)).unwrap_or(0);
                let (mut inside, mut outside): (Vec<_>, _) =
                    parts.into_iter().partition(|part| part.mentions(variable));
                let scope = match inside.len() {
                    1 => inward(inside.remove(0)),
                    _ => Self::Quantified(junction, variable, Box::new(Self::List(inner, inside))),
                };
                outside.insert(first, scope);
                Self::list(inner, outside)
            }
            Self::Quantified(inner, other, body) if inner == junction => {
                Self::Quantified(inner, other, Box::new(inward(*body)))
            }
            _ => Self::Quantified(junction, variable, Box::new(body)),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Literal(literal) => Self::Literal(Literal { positive: !literal.positive, ..literal }),
            Self::List(junction, parts) => {
                Self::List(junction.signed(false), parts.into_iter().map(Self::negated).collect())
            }
            Self::Iff(left, right) => Self::Iff(Box::new(left.negated()), right),
            Self::Quantified(junction, variable, body) => {
                Self::Quantified(junction.signed(false), variable, Box::new(body.negated()))
            }
        }
    }

    fn mentions(&self, variable: usize) -> bool {
        match self {
            Self::Literal(literal) => literal.atom.contains(&Cell::variable(variable)),
            Self::List(_, parts) => parts.iter().any(|part| part.mentions(variable)),
            Self::Iff(left, right) => left.mentions(variable) || right.mentions(variable),
            Self::Quantified(_, _, body) => body.mentions(variable),
        }
    }

    pub fn free_variables(&self) -> Vec<usize> {
        sorted_set(match self {
            Self::Literal(literal) => variables(&literal.atom).collect(),
            Self::List(_, parts) => parts.iter().flat_map(Self::free_variables).collect(),
            Self::Iff(left, right) => [left.free_variables(), right.free_variables()].concat(),
            Self::Quantified(_, bound, body) => body.free_variables().into_iter().filter(|one| one != bound).collect(),
        })
    }
}

/// Turns formulas into nodes, giving each quantifier a variable of its own.
pub(super) struct Normalizer<'a> {
    symbols: &'a mut Symbols,
    scope: Vec<(&'a str, usize)>,
    variables: usize,
}

impl<'a> Normalizer<'a> {
    /// `formula`, or its negation, with its free variables numbered from 0 and then bound by `closure`.
    pub fn run(symbols: &'a mut Symbols, formula: &'a Formula, positive: bool, closure: Option<Junction>) -> Node {
        let scope: Vec<_> = formula.free_variables().into_iter().zip(0..).collect();
        let free = scope.len();
        let node = Self { symbols, variables: free, scope }.node(formula, positive);
        match closure {
            Some(junction) => (0..free).rfold(node, |body, variable| Node::quantified(junction, variable, body)),
            None => node,
        }
    }

    fn node(&mut self, formula: &'a Formula, positive: bool) -> Node {
        let (all, any) = (Junction::All.signed(positive), Junction::Any.signed(positive));
        match formula {
            Formula::Truth(value) => Node::List(all.signed(*value), Vec::new()),
            Formula::Atom(name, arguments) => {
                let head = self.symbols.intern(name, Role::Predicate, arguments.len());
                self.literal(positive, head, arguments)
            }
            Formula::Equal(left, right) => self.literal(positive, EQUAL, [left, right]),
            Formula::Compare(..) => unreachable!("arithmetic goes to z3"),
            Formula::Not(body) => self.node(body, !positive),
            Formula::And(parts) => Node::list(all, self.nodes(parts, positive)),
            Formula::Or(parts) => Node::list(any, self.nodes(parts, positive)),
            Formula::Implies(left, right) => Node::list(any, [self.node(left, !positive), self.node(right, positive)]),
            Formula::Iff(left, right) => Node::iff(self.node(left, true), self.node(right, positive)),
            Formula::Xor(left, right) => Node::iff(self.node(left, true), self.node(right, !positive)),
            Formula::All(name, body) => self.quantified(all, name, body, positive),
            Formula::Exists(name, body) => self.quantified(any, name, body, positive),
        }
    }

    /// Eager, so that every symbol is interned even where a truth value decides the list.
    fn nodes(&mut self, parts: &'a [Formula], positive: bool) -> Vec<Node> {
        parts.iter().map(|part| self.node(part, positive)).collect()
    }

    fn quantified(&mut self, junction: Junction, name: &'a str, body: &'a Formula, positive: bool) -> Node {
        let variable = self.variables;
        self.variables += 1;
        self.scope.push((name, variable));
        let body = self.node(body, positive);
        self.scope.pop();
        Node::quantified(junction, variable, body)
    }

    fn literal<'t>(&mut self, positive: bool, head: Head, arguments: impl IntoIterator<Item = &'t Term>) -> Node {
        let mut atom = Vec::new();
        write_application(head, &mut atom, |out| arguments.into_iter().for_each(|term| self.write(term, out)));
        Node::Literal(Literal { positive, atom })
    }

    fn write(&mut self, term: &Term, out: &mut Vec<Cell>) {
        match term {
            Term::Variable(name) => {
                let binder = self.scope.iter().rfind(|(bound, _)| bound == name);
                out.push(Cell::variable(binder.expect("free variables start in scope").1));
            }
            Term::Decimal(_) | Term::Calculate(..) => unreachable!("arithmetic goes to z3"),
            Term::Apply(name, arguments) => {
                let head = self.symbols.intern(name, Role::Function, arguments.len());
                write_application(head, out, |out| arguments.iter().for_each(|argument| self.write(argument, out)));
            }
        }
    }
}
