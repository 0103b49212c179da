//! Rewrites terms to smaller ones with the active unit equations.

use rustc_hash::FxHashSet;

use super::index::Index;
use super::order::Order;
use super::store::{Id, Store};
use super::unify::Matcher;
use crate::clause::{
    Cell, Head, Literal, application, arguments, is_variable, sorted_set, subterm, variables, write_application,
};

/// One direction of an equation.
#[derive(Clone, Copy)]
struct Direction {
    equation: Id,
    reversed: bool,
    /// Whether every instance goes down in the order, so that none needs checking.
    oriented: bool,
}

#[derive(Default)]
pub(super) struct Rewriter {
    directions: Index<Direction>,
    has_equations: bool,
    /// Every subterm of every active clause.
    subterms: Index<Id>,
    commutative: FxHashSet<Head>,
    associative: FxHashSet<Head>,
}

/// The cells of the largest equation in three variables over one function. Those equations are kept, since
/// they are what makes the larger ones redundant.
const SMALL_PERMUTATION: usize = 11;

impl Direction {
    fn all_of(equation: Id, store: &Store, order: &Order) -> Vec<Self> {
        let Some((left, right)) = unit_equation(&store[equation].literals) else { return Vec::new() };
        let usable =
            |from: &[Cell], to: &[Cell]| variables(to).all(|variable| from.contains(&Cell::variable(variable)));
        [(false, left, right), (true, right, left)]
            .into_iter()
            .filter(|&(_, from, to)| !is_variable(from) && usable(from, to) && !order.greater(to, from))
            .map(|(reversed, from, to)| Self { equation, reversed, oriented: order.greater(from, to) })
            .collect()
    }

    fn sides(self, store: &Store) -> (&[Cell], &[Cell]) {
        let (left, right) = unit_equation(&store[self.equation].literals).expect("only equations have directions");
        if self.reversed { (right, left) } else { (left, right) }
    }

    /// `rival` is the other side, where `term` is a whole side of a unit equation.
    fn apply(self, term: &[Cell], rival: Option<&[Cell]>, store: &Store, order: &Order) -> Option<Vec<Cell>> {
        let (from, to) = self.sides(store);
        let mut matcher = Matcher::default();
        let result = matcher.extend(from, term).then(|| matcher.instance(to))?;
        // An equation may rewrite its own left side in another only if it is the smaller of the two equations.
        // Otherwise the search would lose its completeness, and "does not follow" rests on that.
        let is_smaller =
            |rival| matcher.bindings.iter().any(|(_, value)| !is_variable(value)) || order.at_least(rival, &result);
        ((self.oriented || order.greater(term, &result)) && rival.is_none_or(is_smaller)).then_some(result)
    }
}

fn unit_equation(literals: &[Literal]) -> Option<(&[Cell], &[Cell])> {
    match literals {
        [only] if only.positive => only.sides(),
        _ => None,
    }
}

/// The side opposite the one that starts at `at`, if one does, in a unit equation.
fn rival(literals: &[Literal], at: usize) -> Option<&[Cell]> {
    let (left, right) = unit_equation(literals)?;
    if at == 1 { Some(right) } else { (at == 1 + left.len()).then_some(left) }
}

impl Rewriter {
    pub fn add(&mut self, id: Id, store: &Store, order: &Order) {
        for direction in Direction::all_of(id, store, order) {
            self.directions.insert(direction.sides(store).0, direction);
            self.has_equations = true;
        }
        for Literal { atom, .. } in &store[id].literals {
            (1..atom.len()).filter(|&at| atom[at].head >= 0).for_each(|at| self.subterms.insert(subterm(atom, at), id));
        }
        if let Some((left, right)) = unit_equation(&store[id].literals) {
            self.note_law(left, right);
        }
    }

    /// The clause in normal form, and the equations that led there. `None` if it is normal already.
    pub fn normalize(&self, literals: &[Literal], store: &Store, order: &Order) -> Option<(Vec<Literal>, Vec<Id>)> {
        if !self.has_equations {
            return None;
        }
        let mut pass = Pass { directions: &self.directions, store, order, used: Vec::new() };
        let mut normal = |literal: &Literal| {
            let mut atom = Vec::with_capacity(literal.atom.len());
            let mut at = 1;
            write_application(literal.head(), &mut atom, |out| {
                for argument in arguments(&literal.atom) {
                    pass.write(argument, rival(literals, at), out);
                    at += argument.len();
                }
            });
            Literal { positive: literal.positive, atom }
        };
        let literals = literals.iter().map(&mut normal).collect();
        (!pass.used.is_empty()).then_some((literals, pass.used))
    }

    /// The active clauses that `given` rewrites.
    pub fn victims(&self, given: Id, store: &Store, order: &Order) -> Vec<Id> {
        let mut victims = Vec::new();
        for direction in Direction::all_of(given, store, order) {
            let rewrites = |literals: &[Literal]| {
                let at = |atom, at| direction.apply(subterm(atom, at), rival(literals, at), store, order).is_some();
                literals.iter().any(|Literal { atom, .. }| (1..atom.len()).any(|place| at(atom, place)))
            };
            let found = sorted_set(self.subterms.instances(direction.sides(store).0));
            victims.extend(
                found.into_iter().filter(|&id| id != given && store.is_active(id) && rewrites(&store[id].literals)),
            );
        }
        victims
    }

    /// Whether an equation only rearranges the arguments of associative and commutative functions.
    pub fn is_rearrangement(&self, literal: &Literal) -> bool {
        literal.positive
            && !self.associative.is_empty()
            && literal.atom.len() > SMALL_PERMUTATION
            && literal
                .sides()
                .is_some_and(|(left, right)| left.len() == right.len() && self.sorted(left) == self.sorted(right))
    }

    fn sorted(&self, term: &[Cell]) -> Vec<Cell> {
        let head = term[0].head;
        let mut parts: Vec<Vec<Cell>> = arguments(term).map(|argument| self.sorted(argument)).collect();
        if self.associative.contains(&head) && self.commutative.contains(&head) {
            let spread = |part: Vec<Cell>| {
                if part[0].head == head { arguments(&part).map(<[Cell]>::to_vec).collect() } else { vec![part] }
            };
            parts = parts.into_iter().flat_map(spread).collect();
            parts.sort_unstable();
        }
        application(head, parts)
    }

    fn note_law(&mut self, left: &[Cell], right: &[Cell]) {
        let head = left[0].head;
        let [x, y, z] = [0, 1, 2].map(|number| vec![Cell::variable(number)]);
        let of = |one: &[Cell], other: &[Cell]| application(head, [one, other]);
        if head >= 0 && left == of(&x, &y) && right == of(&y, &x) {
            self.commutative.insert(head);
        } else if head >= 0 && left == of(&of(&x, &y), &z) && right == of(&x, &of(&y, &z)) {
            self.associative.insert(head);
        }
    }

    pub fn bytes(&self) -> usize {
        self.directions.bytes() + self.subterms.bytes()
    }
}

/// Rewrites from the inside out.
struct Pass<'a> {
    directions: &'a Index<Direction>,
    store: &'a Store,
    order: &'a Order,
    used: Vec<Id>,
}

/// A pass stops here and leaves the rest to the next, so that a long computation cannot exhaust the stack.
const MAX_REWRITES: usize = 2_000;

impl Pass<'_> {
    fn write(&mut self, term: &[Cell], rival: Option<&[Cell]>, out: &mut Vec<Cell>) {
        if is_variable(term) || self.used.len() >= MAX_REWRITES {
            return out.extend(term);
        }
        let start = out.len();
        write_application(term[0].head, out, |out| {
            arguments(term).for_each(|argument| self.write(argument, None, out))
        });
        let inner = &out[start..];
        let rival = rival.filter(|_| inner == term);
        let step = self.directions.find_general(inner, |direction| {
            let result =
                self.store.is_active(direction.equation).then(|| direction.apply(inner, rival, self.store, self.order));
            Some((direction.equation, result??))
        });
        if let Some((equation, result)) = step {
            self.used.push(equation);
            out.truncate(start);
            self.write(&result, None, out);
        }
    }
}
