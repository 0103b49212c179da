//! Rules, as the host defines them. A body is flat: the host gives a disjunction, or what is negated
//! or aggregated, a predicate of its own.

use crate::facts::FactsId;
use crate::number::{Comparison, Expression};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PredicateId {
    pub group: usize,
    pub member: usize,
}

/// Predicates that call each other, or one that does not call itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub members: Vec<Definition>,
    pub recursion: Recursion,
    /// The answers come in the standard order of terms. Otherwise they come in the order of the
    /// rules, which is not known for a recursive group.
    pub is_sorted: bool,
    /// Each answer counts once. Otherwise it counts for each proof, and a count of a recursive group
    /// gives up if an answer has two.
    pub is_distinct: bool,
    /// An [`Goal::Outside`] in it reads facts, so its answers are kept for one query only.
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recursion {
    None,
    /// If members negate members, by the well-founded semantics.
    AllAnswers,
    /// Of answers that differ only in the last column, only the best is wanted. Each rule ends with
    /// a [`Goal::Is`] for that column, which alone uses the last columns of its recursive calls. It
    /// combines them and other values by one of `+`, `*`, `min` and `max`.
    Best(Direction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    /// What the host calls it.
    pub label: Value,
    pub arity: usize,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub head: Vec<Slot>,
    pub body: Vec<Goal>,
    /// The variables are numbered below this.
    pub variables: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Variable(usize),
    Constant(Value),
    /// In a negated call, any value at all.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Facts(FactsId),
    /// Of an earlier group.
    Predicate(PredicateId),
    /// Of the rule's own group.
    Member(usize),
    /// Rows that an evaluation has made for itself. A host never uses this.
    Local(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Atom {
    pub source: Source,
    pub arguments: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Call(Atom),
    Not(Atom),
    Unify(Slot, Slot),
    /// The slot is the compound term of this name and these arguments.
    Compound(Slot, Value, Vec<Slot>),
    Test(Test, Slot, Slot),
    Compare(Comparison, Expression, Expression),
    Is(Slot, Expression),
    /// The host finds values for the outputs, given the inputs, with no side effect.
    Outside {
        name: Value,
        inputs: Vec<Slot>,
        outputs: Vec<Slot>,
    },
    Aggregate(Aggregate),
}

/// Compares two ground terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Same,
    Different,
    Before,
    NotAfter,
}

/// A function of the answers of `of` whose first columns are `keys`. It reads their last column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub function: Function,
    pub of: PredicateId,
    pub keys: Vec<Slot>,
    pub result: Slot,
    /// The keys may be unbound: there is a result for each that has answers, in the standard order.
    pub is_grouped: bool,
    /// An answer counts once for each proof.
    pub counts_proofs: bool,
    /// With this the host is told of an answer that was counted twice.
    pub on_repeat: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Count,
    Sum,
    Best(Direction),
}

impl Slot {
    pub(crate) fn variable(self) -> Option<usize> {
        if let Self::Variable(variable) = self { Some(variable) } else { None }
    }

    pub(crate) fn is_bound(self, bound: &[bool]) -> bool {
        self.variable().map_or(self != Self::Any, |variable| bound[variable])
    }

    pub(crate) fn value(self, frame: &[Value]) -> Value {
        match self {
            Self::Variable(variable) => frame[variable],
            Self::Constant(value) => value,
            Self::Any => Value::default(),
        }
    }
}

pub(crate) fn all_bound(slots: &[Slot], bound: &[bool]) -> bool {
    slots.iter().all(|&slot| slot == Slot::Any || slot.is_bound(bound))
}

pub(crate) fn bind(slots: &[Slot], bound: &mut [bool]) {
    slots.iter().filter_map(|slot| slot.variable()).for_each(|variable| bound[variable] = true);
}

pub(crate) fn bound_columns(slots: &[Slot], bound: &[bool]) -> Vec<usize> {
    (0..slots.len()).filter(|&column| slots[column].is_bound(bound)).collect()
}

pub(crate) fn pick<T: Copy>(all: &[T], columns: &[usize]) -> Vec<T> {
    columns.iter().map(|&column| all[column]).collect()
}

impl Goal {
    pub(crate) fn local(relation: usize, arguments: Vec<Slot>) -> Self {
        Self::Call(Atom { source: Source::Local(relation), arguments })
    }

    pub(crate) fn slots(&self) -> Vec<Slot> {
        match self {
            Self::Call(atom) | Self::Not(atom) => atom.arguments.clone(),
            Self::Unify(left, right) | Self::Test(_, left, right) => vec![*left, *right],
            Self::Compound(whole, _, parts) => [&[*whole], &parts[..]].concat(),
            Self::Compare(_, left, right) => [left.slots(), right.slots()].concat(),
            Self::Is(result, expression) => [vec![*result], expression.slots()].concat(),
            Self::Outside { inputs, outputs, .. } => [&inputs[..], outputs].concat(),
            Self::Aggregate(aggregate) => [&aggregate.keys[..], &[aggregate.result]].concat(),
        }
    }

    /// Whether the goal's inputs have values. Afterwards all of its slots have.
    pub(crate) fn can_run(&self, bound: &[bool]) -> bool {
        match self {
            Self::Call(_) => true,
            Self::Unify(left, right) => left.is_bound(bound) || right.is_bound(bound),
            Self::Compound(whole, _, parts) => whole.is_bound(bound) || all_bound(parts, bound),
            Self::Is(_, expression) => all_bound(&expression.slots(), bound),
            Self::Outside { inputs, .. } => all_bound(inputs, bound),
            Self::Aggregate(aggregate) => aggregate.is_grouped || all_bound(&aggregate.keys, bound),
            Self::Not(_) | Self::Test(..) | Self::Compare(..) => all_bound(&self.slots(), bound),
        }
    }

    pub(crate) fn source(&self) -> Option<Source> {
        match self {
            Self::Call(atom) | Self::Not(atom) => Some(atom.source),
            Self::Aggregate(aggregate) => Some(Source::Predicate(aggregate.of)),
            _ => None,
        }
    }

    /// The member that a positive recursive call calls, and its arguments.
    pub(crate) fn recursive_call(&self) -> Option<(usize, &[Slot])> {
        match self {
            Self::Call(Atom { source: Source::Member(member), arguments }) => Some((*member, arguments)),
            _ => None,
        }
    }

    pub(crate) fn is_negated_member(&self) -> bool {
        matches!(self, Self::Not(Atom { source: Source::Member(_), .. }))
    }
}

impl Group {
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.members.iter().flat_map(|member| &member.rules)
    }

    pub(crate) fn goals(&self) -> impl Iterator<Item = &Goal> {
        self.rules().flat_map(|rule| &rule.body)
    }
}

impl Rule {
    /// Which variables a call binds that binds these columns.
    pub(crate) fn bound_by(&self, columns: &[usize]) -> Vec<bool> {
        let mut bound = vec![false; self.variables];
        bind(&pick(&self.head, columns), &mut bound);
        bound
    }

    /// This rule, for the values of some columns that a local relation lists.
    pub(crate) fn restricted(&self, relation: usize, columns: &[usize]) -> Self {
        let mut rule = self.clone();
        rule.body.insert(0, Goal::local(relation, pick(&self.head, columns)));
        rule
    }

    pub(crate) fn new_variable(&mut self) -> Slot {
        self.variables += 1;
        Slot::Variable(self.variables - 1)
    }

    /// Whether the slot is a variable that the head shares with one place in the body, and no other.
    pub(crate) fn passes_on(&self, slot: Slot) -> bool {
        let is_single = |slots: &[Slot]| slots.iter().filter(|&&other| other == slot).count() == 1;
        slot.variable().is_some()
            && is_single(&self.head)
            && is_single(&Vec::from_iter(self.body.iter().flat_map(Goal::slots)))
    }
}
