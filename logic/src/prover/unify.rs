//! Unification and matching.

use crate::clause::{Cell, Literal, arguments, subterm, write_substituted};

/// A term, and which of an inference's two parents its variables belong to.
#[derive(Clone, Copy)]
pub(super) struct Sided<'a>(pub &'a [Cell], pub usize);

/// The most general unifier of terms from two clauses, whose variables it keeps apart.
pub(super) struct Unifier<'a> {
    values: Vec<Option<Sided<'a>>>,
    /// An instance is given up at this many cells: it can be exponentially larger than its parents.
    max_cells: usize,
    pub overflowed: bool,
}

impl<'a> Unifier<'a> {
    pub fn new(max_cells: usize) -> Self {
        Self { values: Vec::new(), max_cells, overflowed: false }
    }

    /// Forgets the last unifier and looks for one of these terms.
    pub fn unify(&mut self, left: Sided<'a>, right: Sided<'a>) -> bool {
        self.values.clear();
        self.extend(left, right)
    }

    fn extend(&mut self, left: Sided<'a>, right: Sided<'a>) -> bool {
        let (left, right) = (self.resolve(left), self.resolve(right));
        match (slot(left), slot(right)) {
            (Some(one), Some(other)) if one == other => true,
            (Some(slot), _) => self.bind(slot, right),
            (_, Some(slot)) => self.bind(slot, left),
            (None, None) => {
                left.0[0].head == right.0[0].head
                    && arguments(left.0)
                        .zip(arguments(right.0))
                        .all(|(one, other)| self.extend(Sided(one, left.1), Sided(other, right.1)))
            }
        }
    }

    fn resolve(&self, mut term: Sided<'a>) -> Sided<'a> {
        while let Some(&Some(value)) = slot(term).and_then(|slot| self.values.get(slot)) {
            term = value;
        }
        term
    }

    fn bind(&mut self, slot: usize, value: Sided<'a>) -> bool {
        if self.occurs(slot, value) {
            return false;
        }
        self.values.resize(self.values.len().max(slot + 1), None);
        self.values[slot] = Some(value);
        true
    }

    fn occurs(&self, wanted: usize, Sided(term, side): Sided<'a>) -> bool {
        term.iter().filter_map(|cell| cell.as_variable()).map(|variable| 2 * variable + side).any(|slot| {
            slot == wanted || self.values.get(slot).copied().flatten().is_some_and(|value| self.occurs(wanted, value))
        })
    }

    pub fn term(&mut self, term: Sided<'a>) -> Vec<Cell> {
        let mut out = Vec::with_capacity(2 * term.0.len());
        self.write(term, &mut out);
        out
    }

    pub fn literal(&mut self, literal: &'a Literal, side: usize) -> Literal {
        Literal { positive: literal.positive, atom: self.term(Sided(&literal.atom, side)) }
    }

    fn write(&mut self, term: Sided<'a>, out: &mut Vec<Cell>) {
        let term = self.resolve(term);
        self.overflowed |= out.len() > self.max_cells;
        if self.overflowed {
            // Any term keeps the shape sound to walk. The caller drops the result.
            return out.push(Cell::variable(0));
        }
        if let Some(slot) = slot(term) {
            return out.push(Cell::variable(slot));
        }
        let start = out.len();
        out.push(term.0[0]);
        arguments(term.0).for_each(|argument| self.write(Sided(argument, term.1), out));
        out[start].len = (out.len() - start) as u32;
    }

    /// The instance of `term` with `new` in place of the subterm at `at`.
    pub fn replaced(&mut self, term: Sided<'a>, at: usize, new: &[Cell]) -> Vec<Cell> {
        let mut out = Vec::with_capacity(2 * term.0.len());
        self.write_replaced(term, at, new, &mut out);
        out
    }

    fn write_replaced(&mut self, Sided(term, side): Sided<'a>, at: usize, new: &[Cell], out: &mut Vec<Cell>) {
        if at == 0 {
            return out.extend(new);
        }
        let start = out.len();
        out.push(term[0]);
        let mut offset = 1;
        for argument in arguments(term) {
            if (offset..offset + argument.len()).contains(&at) {
                self.write_replaced(Sided(argument, side), at - offset, new, out);
            } else {
                self.write(Sided(argument, side), out);
            }
            offset += argument.len();
        }
        out[start].len = (out.len() - start) as u32;
    }
}

fn slot(Sided(term, side): Sided) -> Option<usize> {
    term[0].as_variable().map(|variable| 2 * variable + side)
}

/// Binds a pattern's variables to parts of a target, whose own variables count as constants.
#[derive(Default)]
pub(super) struct Matcher<'a> {
    pub bindings: Vec<(usize, &'a [Cell])>,
}

impl<'a> Matcher<'a> {
    /// Adds to the bindings. The two may be sequences of terms. After a failure, truncate the bindings.
    pub fn extend(&mut self, pattern: &[Cell], target: &'a [Cell]) -> bool {
        let mut at = 0;
        pattern.len() <= target.len()
            && pattern.iter().all(|cell| match cell.as_variable() {
                Some(variable) => {
                    let part = subterm(target, at);
                    at += part.len();
                    self.bind(variable, part)
                }
                None => {
                    at += 1;
                    target[at - 1].head == cell.head
                }
            })
    }

    pub fn bind(&mut self, variable: usize, part: &'a [Cell]) -> bool {
        self.value(variable).map_or_else(
            || {
                self.bindings.push((variable, part));
                true
            },
            |value| value == part,
        )
    }

    fn value(&self, variable: usize) -> Option<&'a [Cell]> {
        self.bindings.iter().find(|(bound, _)| *bound == variable).map(|(_, value)| *value)
    }

    /// The instance of a term whose variables are all bound.
    pub fn instance(&self, term: &[Cell]) -> Vec<Cell> {
        let mut out = Vec::with_capacity(2 * term.len());
        write_substituted(term, &mut out, &|variable, out| out.extend(self.value(variable).expect("it is bound")));
        out
    }
}
