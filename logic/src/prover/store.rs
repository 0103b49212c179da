//! The clauses that a search has kept, each with how it was derived.

use rustc_hash::FxHashMap;

use crate::clause::{Literal, Origin, Symbols};
use crate::proof::{Proof, ProofWriter, Rule};
use crate::syntax::Problem;

pub(super) type Id = u32;

#[derive(Clone, Debug)]
pub(super) enum Derivation {
    Input(Origin),
    Resolution(Id, Id),
    Factoring(Id),
    Superposition(Id, Id),
    EqualityResolution(Id),
    EqualityFactoring(Id),
    /// The clause, and then the equations in the order applied.
    Rewriting(Box<[Id]>),
}

impl Derivation {
    pub fn parents(&self) -> impl Iterator<Item = Id> {
        let (few, many): ([Option<Id>; 2], &[Id]) = match *self {
            Self::Input(_) => ([None, None], &[]),
            Self::Resolution(one, other) | Self::Superposition(one, other) => ([Some(one), Some(other)], &[]),
            Self::Factoring(one) | Self::EqualityResolution(one) | Self::EqualityFactoring(one) => {
                ([Some(one), None], &[])
            }
            Self::Rewriting(ref parents) => ([None, None], parents),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// Waits to be chosen.
    Passive,
    /// Takes part in inferences.
    Active,
    /// Redundant, or a step on the way to another clause. Proofs may still cite it.
    Retired,
}

pub(super) struct Clause {
    pub literals: Vec<Literal>,
    pub derivation: Derivation,
    pub state: State,
    /// Whether the conclusion is among its ancestors.
    pub from_goal: bool,
}

#[derive(Default)]
pub(super) struct Store {
    clauses: Vec<Clause>,
    pub bytes: usize,
}

impl std::ops::Index<Id> for Store {
    type Output = Clause;

    fn index(&self, id: Id) -> &Clause {
        &self.clauses[id as usize]
    }
}

impl Clause {
    pub fn cells(&self) -> usize {
        self.literals.iter().map(|literal| literal.atom.len()).sum()
    }

    /// With the allocator's overhead and the clause's places in the queues.
    fn bytes(&self) -> usize {
        256 + 64 * self.literals.len() + 16 * self.cells()
    }
}

impl Store {
    pub fn add(&mut self, literals: Vec<Literal>, derivation: Derivation) -> Id {
        let from_goal = match derivation {
            Derivation::Input(origin) => !matches!(origin, Origin::Premise(_)),
            _ => derivation.parents().any(|parent| self[parent].from_goal),
        };
        let clause = Clause { literals, derivation, state: State::Retired, from_goal };
        self.bytes += clause.bytes();
        self.clauses.push(clause);
        self.clauses.len() as Id - 1
    }

    /// Forgets `first` and the clauses after it, which nothing may refer to.
    pub fn truncate(&mut self, first: Id) {
        self.bytes -= self.clauses.drain(first as usize..).map(|clause| clause.bytes()).sum::<usize>();
    }

    pub fn set_state(&mut self, id: Id, state: State) {
        self.clauses[id as usize].state = state;
    }

    pub fn is_active(&self, id: Id) -> bool {
        self[id].state == State::Active
    }

    pub fn proof(&self, last: Id, problem: &Problem, symbols: &Symbols) -> Proof {
        let mut needed = vec![false; last as usize + 1];
        needed[last as usize] = true;
        for id in (0..=last).rev() {
            if needed[id as usize] {
                self[id].derivation.parents().for_each(|parent| needed[parent as usize] = true);
            }
        }
        let (inputs, derived): (Vec<Id>, Vec<Id>) = (0..=last)
            .filter(|&id| needed[id as usize])
            .partition(|&id| matches!(self[id].derivation, Derivation::Input(_)));
        let mut writer = ProofWriter::new(problem);
        let mut lines = FxHashMap::default();
        for id in inputs.into_iter().chain(derived) {
            let Clause { literals, derivation, .. } = &self[id];
            let formula = symbols.formula(literals);
            let rule = match *derivation {
                Derivation::Input(origin) => {
                    lines.insert(id, writer.input(formula, origin));
                    continue;
                }
                Derivation::Resolution(..) => Rule::Resolution,
                Derivation::Factoring(_) => Rule::Factoring,
                Derivation::Superposition(..) => Rule::Superposition,
                Derivation::EqualityResolution(_) => Rule::EqualityResolution,
                Derivation::EqualityFactoring(_) => Rule::EqualityFactoring,
                Derivation::Rewriting(_) => Rule::Rewriting,
            };
            let parents = derivation.parents().map(|parent| lines[&parent]).collect();
            lines.insert(id, writer.step(formula, rule, parents));
        }
        writer.proof
    }
}
