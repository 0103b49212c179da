//! The rules of the superposition calculus that make new clauses.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::index::Index;
use super::order::Order;
use super::store::{Clause, Derivation, Id, Store};
use super::unify::{Sided, Unifier};
use crate::clause::{Cell, Literal, is_ground, is_variable, subterm};

/// A term in an active clause.
#[derive(Clone, Copy)]
struct Place {
    clause: Id,
    literal: u32,
    at: u32,
}

/// Where the active clauses can take part in an inference.
#[derive(Default)]
pub(super) struct Partners {
    /// Negative and positive atoms.
    atoms: [Index<Place>; 2],
    /// Sides of equations that may be the larger one.
    sources: Index<Place>,
    /// Subterms that an equation may replace.
    targets: Index<Place>,
    /// Clauses whose eligible literal was selected, and so need not be the largest.
    selected: FxHashSet<Id>,
    /// The literal `x = y` of clauses that say when two things are equal, such as two sets with the same members.
    criteria: Vec<Place>,
    /// Unit clauses from the conclusion that say that two named things differ.
    differences: Vec<Id>,
}

pub(super) type Inferred = (Vec<Literal>, Derivation);

/// The inferences of one given clause.
pub(super) struct Inferences<'a> {
    store: &'a Store,
    order: &'a Order,
    partners: &'a Partners,
    unifier: Unifier<'a>,
    pub results: Vec<Inferred>,
    /// Whether a result was too large to keep.
    pub dropped: bool,
}

/// The cells of the sides of an equation that are not below the other side, or of an atom's arguments.
fn large_parts(literal: &Literal, order: &Order) -> impl Iterator<Item = Range<usize>> + use<> {
    let end = literal.atom.len();
    let parts = match literal.sides() {
        Some((left, right)) => [Some(1..1 + left.len()), (!order.greater(left, right)).then_some(1 + left.len()..end)],
        None => [Some(1..end), None],
    };
    parts.into_iter().flatten()
}

fn targets<'a>(literal: &'a Literal, order: &Order) -> impl Iterator<Item = usize> + use<'a> {
    large_parts(literal, order).flatten().filter(|&at| literal.atom[at].head >= 0)
}

fn sources(literal: &Literal, order: &Order) -> impl Iterator<Item = usize> + use<> {
    let is_source = literal.positive && literal.sides().is_some();
    large_parts(literal, order).filter(move |_| is_source).map(|cells| cells.start)
}

/// The side of an equation that has the cell `at`, and the other side.
fn sides_around(literal: &Literal, at: usize) -> Option<(&[Cell], &[Cell])> {
    literal.sides().map(|(left, right)| if at <= left.len() { (left, right) } else { (right, left) })
}

fn criterion(clause: Id, store: &Store) -> Option<Place> {
    let Clause { literals, derivation, .. } = &store[clause];
    let is_bare = |literal: &Literal| {
        literal.positive && literal.sides().is_some_and(|sides| is_variable(sides.0) && is_variable(sides.1))
    };
    let mut equations = (0..literals.len()).filter(|&at| literals[at].sides().is_some());
    let only = equations.next().filter(|&at| is_bare(&literals[at]) && equations.next().is_none())?;
    matches!(derivation, Derivation::Input(_)).then_some(Place { clause, literal: only as u32, at: 1 })
}

fn difference(clause: Id, store: &Store) -> Option<(&[Cell], &[Cell])> {
    match &store[clause].literals[..] {
        [only] if store[clause].from_goal && !only.positive && is_ground(&only.atom) => only.sides(),
        _ => None,
    }
}

impl Partners {
    pub fn add(&mut self, clause: Id, store: &Store, (eligible, selected): &(Vec<usize>, bool), order: &Order) {
        if *selected {
            self.selected.insert(clause);
        }
        self.criteria.extend(criterion(clause, store));
        self.differences.extend(difference(clause, store).map(|_| clause));
        for &number in eligible {
            let literal = &store[clause].literals[number];
            let place = |at: usize| Place { clause, literal: number as u32, at: at as u32 };
            if literal.sides().is_none() {
                self.atoms[usize::from(literal.positive)].insert(&literal.atom, place(0));
            }
            sources(literal, order).for_each(|at| self.sources.insert(subterm(&literal.atom, at), place(at)));
            targets(literal, order).for_each(|at| self.targets.insert(subterm(&literal.atom, at), place(at)));
        }
    }

    /// Whether a unit clause resolves with an active one, which ends the search.
    pub fn refutes(&self, literal: &Literal, store: &Store) -> bool {
        let opposite = self.atoms[usize::from(!literal.positive)].unifiable(&literal.atom);
        opposite.into_iter().filter(|place| store.is_active(place.clause)).any(|place| {
            matches!(&store[place.clause].literals[..], [only]
                if Unifier::new(0).unify(Sided(&literal.atom, 0), Sided(&only.atom, 1)))
        })
    }

    pub fn bytes(&self) -> usize {
        self.atoms.iter().chain([&self.sources, &self.targets]).map(Index::bytes).sum()
    }
}

impl<'a> Inferences<'a> {
    pub fn new(store: &'a Store, order: &'a Order, partners: &'a Partners, max_cells: usize) -> Self {
        Self { store, order, partners, unifier: Unifier::new(max_cells), results: Vec::new(), dropped: false }
    }

    /// Every inference on one literal of `given`, which is among the partners already.
    pub fn draw(&mut self, given: Id, number: usize) {
        let (store, partners) = (self.store, self.partners);
        let literal = &store[given].literals[number];
        let place = |at: usize| Place { clause: given, literal: number as u32, at: at as u32 };
        let active = |places: Vec<Place>| places.into_iter().filter(|place| store.is_active(place.clause));
        match (literal.sides(), literal.positive) {
            (Some(sides), false) => self.resolve_equality(place(0), sides),
            (Some(_), true) => sources(literal, self.order).for_each(|at| self.factor_equality(place(at))),
            (None, positive) => {
                let opposite = partners.atoms[usize::from(!positive)].unifiable(&literal.atom);
                active(opposite).for_each(|other| self.resolve(place(0), other));
                if positive {
                    self.factor(place(0));
                }
            }
        }
        for at in sources(literal, self.order) {
            let targets = partners.targets.unifiable(subterm(&literal.atom, at));
            active(targets).for_each(|target| self.superpose(place(at), target));
        }
        for at in targets(literal, self.order) {
            let sources = active(partners.sources.unifiable(subterm(&literal.atom, at)));
            sources.filter(|source| source.clause != given).for_each(|source| self.superpose(source, place(at)));
        }
    }

    /// To prove two things equal, tries each criterion of equality on them. The calculus does not need this, but
    /// its order keeps it from `x = y` until all else in the criterion is resolved away, which is often never.
    pub fn apply_criteria(&mut self, given: Id) {
        let (store, Partners { criteria, differences, .. }) = (self.store, self.partners);
        let with_given_criterion =
            criterion(given, store).into_iter().flat_map(|place| differences.iter().map(move |&id| (place, id)));
        let with_given_difference = criteria.iter().map(|&place| (place, given));
        for (place, id) in with_given_criterion.chain(with_given_difference) {
            if let Some(((x, y), (one, other))) = self.literal(place).sides().zip(difference(id, store))
                && store.is_active(id)
                && self.unifier.unify(Sided(x, 0), Sided(one, 1))
            {
                let differ = Literal::equation(false, &self.unifier.term(Sided(y, 0)), other);
                let literals =
                    self.others(place).map(|literal| self.unifier.literal(literal, 0)).chain([differ]).collect();
                self.conclude(Some(literals), Derivation::Superposition(place.clause, id));
            }
        }
    }

    fn resolve(&mut self, one: Place, other: Place) {
        if self.unifier.unify(Sided(&self.literal(one).atom, 0), Sided(&self.literal(other).atom, 1)) {
            let literals = self.rest(one, 0).and_then(|first| Some(joined(first, self.rest(other, 1)?)));
            self.conclude(literals, Derivation::Resolution(one.clause, other.clause));
        }
    }

    fn factor(&mut self, place: Place) {
        let literal = self.literal(place);
        for other in self.others(place).filter(|other| other.positive) {
            if self.unifier.unify(Sided(&literal.atom, 0), Sided(&other.atom, 0)) {
                let literals = self.rest(place, 0);
                self.conclude(literals, Derivation::Factoring(place.clause));
            }
        }
    }

    fn resolve_equality(&mut self, place: Place, (left, right): (&'a [Cell], &'a [Cell])) {
        if self.unifier.unify(Sided(left, 0), Sided(right, 0)) {
            let literals = self.rest(place, 0);
            self.conclude(literals, Derivation::EqualityResolution(place.clause));
        }
    }

    /// From `s = t | s = u | C`, infers `t != u | s = u | C`.
    fn factor_equality(&mut self, place: Place) {
        let Some((large, small)) = sides_around(self.literal(place), place.at as usize) else { return };
        let equations = self.others(place).filter(|other| other.positive).filter_map(Literal::sides);
        for (same, other) in equations.flat_map(|(left, right)| [(left, right), (right, left)]) {
            if self.unifier.unify(Sided(large, 0), Sided(same, 0)) {
                let literals = self.smaller_side(large, small, 0).and_then(|small| {
                    let differ = Literal::equation(false, &small, &self.unifier.term(Sided(other, 0)));
                    Some(joined(self.rest(place, 0)?, vec![differ]))
                });
                self.conclude(literals, Derivation::EqualityFactoring(place.clause));
            }
        }
    }

    fn superpose(&mut self, source: Place, target: Place) {
        let Some((from, to)) = sides_around(self.literal(source), source.at as usize) else { return };
        let (literal, at) = (self.literal(target), target.at as usize);
        if !self.unifier.unify(Sided(from, 0), Sided(subterm(&literal.atom, at), 1)) {
            return;
        }
        let literals = self.smaller_side(from, to, 0).and_then(|to| {
            if let Some((large, small)) = sides_around(literal, at) {
                self.smaller_side(large, small, 1)?;
            }
            let atom = self.unifier.replaced(Sided(&literal.atom, 1), at, &to);
            let changed = vec![Literal { positive: literal.positive, atom }];
            Some(joined(joined(changed, self.rest(target, 1)?), self.rest(source, 0)?))
        });
        self.conclude(literals, Derivation::Superposition(source.clause, target.clause));
    }

    /// The instance of `small`, unless it has turned out to be at least as large as that of `large`.
    fn smaller_side(&mut self, large: &'a [Cell], small: &'a [Cell], side: usize) -> Option<Vec<Cell>> {
        let instance = self.unifier.term(Sided(small, side));
        let stays_smaller = !is_variable(large) && self.order.greater(large, small);
        (stays_smaller || !self.order.at_least(&instance, &self.unifier.term(Sided(large, side)))).then_some(instance)
    }

    /// The instances of a clause's other literals, unless the one at `place` is no longer eligible among them.
    fn rest(&mut self, place: Place, side: usize) -> Option<Vec<Literal>> {
        let rest: Vec<Literal> = self.others(place).map(|literal| self.unifier.literal(literal, side)).collect();
        if rest.is_empty() || self.partners.selected.contains(&place.clause) {
            return Some(rest);
        }
        let used = self.unifier.literal(self.literal(place), side);
        (!rest.iter().any(|other| self.order.literal_greater(other, &used))).then_some(rest)
    }

    fn conclude(&mut self, literals: Option<Vec<Literal>>, derivation: Derivation) {
        if std::mem::take(&mut self.unifier.overflowed) {
            self.dropped = true;
        } else if let Some(literals) = literals {
            self.results.push((literals, derivation));
        }
    }

    fn literal(&self, place: Place) -> &'a Literal {
        &self.store[place.clause].literals[place.literal as usize]
    }

    fn others(&self, place: Place) -> impl Iterator<Item = &'a Literal> + use<'a> {
        let literals = self.store[place.clause].literals.iter().zip(0..);
        literals.filter(move |&(_, number)| number != place.literal).map(|(literal, _)| literal)
    }
}

fn joined(mut first: Vec<Literal>, second: Vec<Literal>) -> Vec<Literal> {
    first.extend(second);
    first
}
