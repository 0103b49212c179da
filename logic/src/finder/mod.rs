//! Looks for a finite model of clauses, one size after another, in the manner of Paradox.

mod encode;
mod flatten;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Instant;

use self::encode::Encoding;
use self::flatten::{Flat, flatten};
use crate::clause::{Cell, InputClause, Literal, Origin, Symbols, is_ground, is_variable, symbols_in};
use crate::model::Model;
use crate::syntax::Role;

/// Why a finder has ended.
pub(crate) enum Stop {
    Found(Box<Model>),
    /// No size asked for has a model.
    NoneOfTheseSizes,
    /// These formulas have no model up to this size, and so none at all.
    NoneAtAll(usize, BTreeSet<Origin>),
    /// The next size does not fit in memory.
    TooLarge,
}

pub(crate) struct Finder<'a> {
    symbols: &'a Symbols,
    clauses: Vec<&'a InputClause>,
    /// Made at the first turn, which an easy proof never lets come.
    flat: Option<Flat>,
    encoding: Option<Encoding>,
    /// The smallest size that is not ruled out.
    pub size: usize,
    largest: usize,
    max_bytes: usize,
    /// A size that the smallest model cannot exceed, where the search will get that far.
    bound: Option<usize>,
    blamed: BTreeSet<Origin>,
}

impl<'a> Finder<'a> {
    pub fn new(
        symbols: &'a Symbols,
        clauses: Vec<&'a InputClause>,
        sizes: RangeInclusive<usize>,
        max_bytes: usize,
    ) -> Self {
        let (size, largest) = sizes.into_inner();
        Self {
            symbols,
            clauses,
            flat: None,
            encoding: None,
            size,
            largest,
            max_bytes,
            bound: None,
            blamed: BTreeSet::new(),
        }
    }

    /// After a model was found: lets the search go on to others.
    pub fn exclude_model(&mut self) {
        self.bound = None;
        self.encoding.iter_mut().for_each(|encoding| encoding.exclude_model(self.symbols));
    }

    /// Works until the search ends, or until the time has come to let another one work.
    pub fn run(&mut self, until: Instant) -> Option<Stop> {
        let flat = self.flat.get_or_insert_with(|| {
            let bound = size_bound(self.symbols, &self.clauses);
            if let Some((bound, reason)) = bound.filter(|(bound, _)| self.size == 1 && *bound <= self.largest) {
                self.bound = Some(bound);
                self.blamed.extend(reason);
            }
            flatten(self.symbols, &self.clauses)
        });
        loop {
            if self.encoding.is_none() && Encoding::bytes(flat, self.size) > self.max_bytes as f64 {
                return Some(Stop::TooLarge);
            }
            let encoding = self.encoding.get_or_insert_with(|| Encoding::new(flat, self.size, self.bound.is_some()));
            if encoding.run(flat, until)? {
                return Some(Stop::Found(Box::new(encoding.model(self.symbols))));
            }
            self.blamed.extend(encoding.blamed());
            self.encoding = None;
            self.size += 1;
            if let Some(bound) = self.bound.filter(|&bound| self.size > bound) {
                return Some(Stop::NoneAtAll(bound, std::mem::take(&mut self.blamed)));
            } else if self.size > self.largest {
                return Some(Stop::NoneOfTheseSizes);
            } else if Instant::now() >= until {
                return None;
            }
        }
    }
}

/// A size that some model does not exceed if there is any, and the formula that says so, if one does.
fn size_bound(symbols: &Symbols, clauses: &[&InputClause]) -> Option<(usize, Option<Origin>)> {
    let heads = BTreeSet::from_iter(symbols_in(clauses));
    let functions: Vec<_> =
        heads.into_iter().map(|head| symbols.get(head)).filter(|one| one.role == Role::Function).collect();
    // With no function but constants, the individuals that they name are a model by themselves.
    let named = functions.iter().all(|function| function.arity == 0).then(|| (functions.len().max(1), None));
    let listed = clauses.iter().filter(|clause| lists_everything(&clause.literals));
    named.into_iter().chain(listed.map(|clause| (clause.literals.len(), Some(clause.origin)))).min()
}

/// Whether a clause is `x = a | x = b | …`.
fn lists_everything(literals: &[Literal]) -> bool {
    let is_listed = |one: &[Cell], other: &[Cell]| is_variable(one) && one[0] == Cell::variable(0) && is_ground(other);
    let is_choice = |literal: &Literal| {
        literal.positive
            && literal.sides().is_some_and(|(left, right)| is_listed(left, right) || is_listed(right, left))
    };
    !literals.is_empty() && literals.iter().all(is_choice)
}
