//! Finds the active clauses that make a clause, or one of its literals, needless.

use super::index::Index;
use super::store::{Id, Store};
use super::unify::Matcher;
use crate::clause::{Cell, EQUAL, Literal, application, arguments, sorted_set, variables};

/// Subsumption is NP-complete. Giving up after so many matches only keeps a clause that could have gone.
const MAX_MATCHES: u32 = 2_000;

/// Each index has one tree for negative literals and one for positive.
#[derive(Default)]
pub(super) struct Subsumers {
    units: [Index<Id>; 2],
    /// The most specific literal of each longer clause.
    keys: [Index<Id>; 2],
    /// Every literal of every clause.
    literals: [Index<Id>; 2],
}

pub(super) enum Redundancy {
    Whole,
    /// Resolving with the clause removes this literal and adds nothing.
    Literal(usize, Id),
}

fn key(literals: &[Literal]) -> Option<&Literal> {
    literals.iter().max_by_key(|literal| 2 * literal.atom.len() - variables(&literal.atom).count())
}

fn insert(trees: &mut [Index<Id>; 2], literal: &Literal, id: Id) {
    let tree = &mut trees[usize::from(literal.positive)];
    tree.insert(&literal.atom, id);
    if let Some((left, right)) = literal.sides() {
        tree.insert(&application(EQUAL, [right, left]), id);
    }
}

impl Subsumers {
    pub fn add(&mut self, id: Id, literals: &[Literal]) {
        if let Some(key) = key(literals) {
            insert(if literals.len() == 1 { &mut self.units } else { &mut self.keys }, key, id);
        }
        literals.iter().for_each(|literal| insert(&mut self.literals, literal, id));
    }

    /// By unit clauses, which is cheap enough for every new clause.
    pub fn by_units(&self, literals: &[Literal], store: &Store) -> Option<Redundancy> {
        let unit = |positive: bool, atom: &[Cell]| {
            self.units[usize::from(positive)].find_general(atom, |id| {
                let general = store.is_active(id).then(|| &store[id].literals[0])?;
                matchings(general, atom).any(|parts| match_parts(&mut Matcher::default(), parts)).then_some(id)
            })
        };
        let is_known = |literal: &Literal| {
            // `f(s) = f(t)` holds wherever `s = t` does.
            let inner = literal.sides().filter(|_| literal.positive).and_then(only_difference);
            unit(literal.positive, &literal.atom).is_some()
                || std::iter::successors(inner, |&sides| only_difference(sides))
                    .any(|(left, right)| unit(true, &application(EQUAL, [left, right])).is_some())
        };
        if literals.iter().any(is_known) {
            return Some(Redundancy::Whole);
        }
        let refuted = |(at, literal): (usize, &Literal)| Some((at, unit(!literal.positive, &literal.atom)?));
        literals.iter().enumerate().find_map(refuted).map(|(at, id)| Redundancy::Literal(at, id))
    }

    pub fn by_longer_clauses(&self, literals: &[Literal], store: &Store) -> Option<Redundancy> {
        if literals.len() < 2 {
            return None;
        }
        literals.iter().find_map(|literal| {
            [literal.positive, !literal.positive].into_iter().find_map(|positive| {
                self.keys[usize::from(positive)].find_general(&literal.atom, |id| {
                    store.is_active(id).then(|| redundancy(id, &store[id].literals, literals))?
                })
            })
        })
    }

    /// The active clauses that `given` subsumes or shortens.
    pub fn victims(&self, given: Id, store: &Store) -> Vec<Id> {
        let literals = &store[given].literals;
        let Some(key) = key(literals) else { return Vec::new() };
        let mut found = sorted_set(self.literals.iter().flat_map(|tree| tree.instances(&key.atom)).collect());
        found.retain(|&id| {
            id != given && store.is_active(id) && redundancy(given, literals, &store[id].literals).is_some()
        });
        found
    }

    pub fn bytes(&self) -> usize {
        self.units.iter().chain(&self.keys).chain(&self.literals).map(Index::bytes).sum()
    }
}

/// The one pair of arguments in which two terms differ.
fn only_difference<'a>((left, right): (&'a [Cell], &'a [Cell])) -> Option<(&'a [Cell], &'a [Cell])> {
    let mut differing = arguments(left).zip(arguments(right)).filter(|(one, other)| one != other);
    (left[0].head == right[0].head).then(|| differing.next())?.filter(|_| differing.next().is_none())
}

/// Two patterns, each with its target.
type Parts<'p, 't> = [(&'p [Cell], &'t [Cell]); 2];

/// The ways to lay a literal over an atom: two for an equation.
fn matchings<'p, 't>(general: &'p Literal, atom: &'t [Cell]) -> impl Iterator<Item = Parts<'p, 't>> {
    let fits = general.head() == atom[0].head && general.atom.len() <= atom.len();
    let straight = fits.then(|| [(&general.atom[..], atom), (&[][..], &[][..])]);
    let crossed = general.sides().filter(|_| fits).map(|(left, right)| {
        let (first, second) = atom[1..].split_at(atom[1].len as usize);
        [(left, second), (right, first)]
    });
    straight.into_iter().chain(crossed)
}

fn match_parts<'t>(matcher: &mut Matcher<'t>, parts: Parts<'_, 't>) -> bool {
    parts.into_iter().all(|(pattern, target)| matcher.extend(pattern, target))
}

fn redundancy(id: Id, general: &[Literal], special: &[Literal]) -> Option<Redundancy> {
    let may_fit =
        |one: &Literal| special.iter().any(|other| one.head() == other.head() && one.atom.len() <= other.atom.len());
    if general.len() > special.len() || !general.iter().all(may_fit) {
        return None;
    }
    let taken = vec![false; special.len()];
    let mut search = Embedding { special, taken, matcher: Matcher::default(), flipped: None, matches: 0 };
    search.place(general).then(|| search.flipped.map_or(Redundancy::Whole, |at| Redundancy::Literal(at, id)))
}

/// Maps the literals of one clause to different literals of another, at most one of them with the opposite sign.
struct Embedding<'a> {
    special: &'a [Literal],
    taken: Vec<bool>,
    matcher: Matcher<'a>,
    flipped: Option<usize>,
    matches: u32,
}

impl Embedding<'_> {
    fn place(&mut self, general: &[Literal]) -> bool {
        let Some((next, rest)) = general.split_first() else { return true };
        let (known, flipped) = (self.matcher.bindings.len(), self.flipped);
        for (at, target) in self.special.iter().enumerate() {
            let flips = target.positive != next.positive;
            if self.taken[at] || (flips && flipped.is_some()) {
                continue;
            }
            for parts in matchings(next, &target.atom) {
                self.matches += 1;
                (self.taken[at], self.flipped) = (true, if flips { Some(at) } else { flipped });
                if self.matches < MAX_MATCHES && match_parts(&mut self.matcher, parts) && self.place(rest) {
                    return true;
                }
                self.taken[at] = false;
                self.matcher.bindings.truncate(known);
            }
        }
        self.flipped = flipped;
        false
    }
}
