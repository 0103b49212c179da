//! Turns formulas into the rows of a mixed-integer program.
//!
//! A formula is required under a *guard*: a sum that is at most 1, and switches the formula on when it is 1. A
//! node that is used as a number gets a column. Rows tie that column to the node's true value only in the direction
//! that matters: in `count(F) #=< 3`, the solver gains nothing by counting too many, so only too few is ruled out.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::circles::{self, Ordering};
use crate::model::{Literal, Model, Node, NodeId, Terms, span};
use crate::program::{Excess, Limits, Program, Relation, Result, Sum};

/// A range of at most this many values gets a column for each, once it is tested for equality. So does one that has
/// at most `VALUES_PER_TEST` for each such test.
const FEW_VALUES: i128 = 32;
const VALUES_PER_TEST: i128 = 4;

/// Whether a sum may be over or under the true value that it stands for. Either way it can also equal it.
#[derive(Clone, Copy)]
enum Side {
    Over,
    Under,
}

/// For each value of an unknown, in order, a sum that is 1 if it has that value, and else 0.
type Indicators = Rc<[(i128, Sum)]>;

pub struct Encoder<'a> {
    model: &'a Model,
    pub spans: Vec<RangeInclusive<i128>>,
    /// How many equalities test each node by itself.
    tests: Vec<i128>,
    /// What stands for a node, and for which sides it has its rows.
    sums: HashMap<NodeId, (Sum, [bool; 2])>,
    indicators: HashMap<NodeId, Indicators>,
    orderings: Vec<Ordering>,
    depth: usize,
    pub program: Program,
}

impl Side {
    fn times(self, factor: i128) -> Self {
        match (self, factor < 0) {
            (Self::Over, false) | (Self::Under, true) => Self::Over,
            _ => Self::Under,
        }
    }
}

impl<'a> Encoder<'a> {
    pub fn new(model: &'a Model, limits: Limits) -> Self {
        let mut tests = vec![0; model.nodes.len()];
        for node in &model.nodes {
            if let Node::Equal(terms, _) = node
                && let [(only, _)] = terms[..]
            {
                tests[only] += 1;
            }
        }
        let (sums, indicators, orderings) = Default::default();
        Self {
            model,
            spans: model.spans(),
            tests,
            sums,
            indicators,
            orderings,
            depth: 0,
            program: Program::new(limits),
        }
    }

    pub fn must(&mut self, formula: Literal) -> Result {
        self.require(formula, &Sum::of(1))
    }

    /// Adds the rows for a preference ahead of the objective, so that a limit which they pass is blamed on it.
    pub fn prefer(&mut self, formula: Literal) -> Result {
        self.truth(formula, Side::Under).map(drop)
    }

    pub fn minimize(&mut self, terms: &Terms) -> Result {
        let cost = self.total(terms, Side::Over)?;
        self.program.minimize(cost)
    }

    /// Adds rows that follow from the others, and shorten the solver's search.
    pub fn strengthen(&mut self) {
        // Circles raise the bound only through orderings that cost something to give up.
        let costs = &self.program.objective.terms;
        let has_cost = |term: &(usize, i128)| costs.binary_search_by_key(&term.0, |cost| cost.0).is_ok();
        self.orderings.retain(|ordering| ordering.guard.terms.iter().all(has_cost));
        self.program.rows.extend(circles::rows(&self.orderings).into_iter().map(|row| (row, Relation::AtMost)));
    }

    /// An unknown's value, from those of the columns. One that no row names takes its least.
    pub fn decode(&self, unknown: NodeId, columns: &[i128]) -> i128 {
        let least = *self.spans[unknown].start();
        match (self.indicators.get(&unknown), self.sums.get(&unknown)) {
            (Some(indicators), _) => indicators.iter().find(|it| it.1.value(columns) == 1).map_or(least, |it| it.0),
            (None, Some((sum, _))) => sum.value(columns),
            (None, None) => least,
        }
    }

    /// Encodes one level further down, within the limit on nesting.
    fn nested(&mut self, encode: impl FnOnce(&mut Self) -> Result) -> Result {
        self.depth += 1;
        if self.depth > self.program.limits.nesting {
            return Err(Excess::Nesting);
        }
        encode(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn require(&mut self, literal: Literal, guard: &Sum) -> Result {
        self.nested(|encoder| encoder.require_node(literal, guard))
    }

    fn require_node(&mut self, literal: Literal, guard: &Sum) -> Result {
        let model = self.model;
        match (&model.nodes[literal.0], literal.1) {
            (Node::Equal(terms, value), true) if guard.is_one() && !self.has_listed(terms) => {
                self.total(terms, Side::Under)?;
                let total = self.total(terms, Side::Over)?;
                self.program.row(total - Sum::of(*value), Relation::Equal)
            }
            _ if self.is_direct(literal.0) => {
                let truth = self.truth(literal, Side::Under)?;
                self.program.row(guard.clone() - truth, Relation::AtMost)
            }
            (Node::AtMost(terms, limit), true) => self.at_most(terms, 1, *limit, guard),
            (Node::AtMost(terms, limit), false) => self.at_most(terms, -1, -limit - 1, guard),
            (Node::Equal(terms, value), holds) => match terms[..] {
                [a, b] if self.has_few_values(a.0) && self.has_few_values(b.0) => {
                    self.pair([a, b], *value, holds, guard)
                }
                _ if holds => {
                    self.at_most(terms, 1, *value, guard).and_then(|()| self.at_most(terms, -1, -value, guard))
                }
                _ => self.differ(terms, *value, guard),
            },
            (Node::All(parts), true) => parts.iter().try_for_each(|&part| self.require(part, guard)),
            (Node::All(parts), false) => self.any(parts.iter().map(|&part| !part).collect(), guard),
            _ => unreachable!("only a formula is required"),
        }
    }

    /// `sign` times the terms is at most `limit`.
    fn at_most(&mut self, terms: &Terms, sign: i128, limit: i128, guard: &Sum) -> Result {
        let (low, high) = span(terms, &self.spans).into_inner();
        let (low, high) = if sign > 0 { (low, high) } else { (high.saturating_neg(), low.saturating_neg()) };
        if high <= limit {
            return Ok(());
        } else if low > limit {
            return self.program.row(guard.clone(), Relation::AtMost);
        }
        if let [(a, 1), (b, -1)] | [(b, -1), (a, 1)] = *terms {
            let (from, to) = if sign > 0 { (a, b) } else { (b, a) };
            self.orderings.push(Ordering { from, to, gap: limit, guard: guard.clone() });
        }
        let total = self.total(terms, Side::Over.times(sign))? * sign;
        self.guarded(total - Sum::of(limit), high.saturating_sub(limit), guard)
    }

    /// `sum` is at most 0 under the guard. It is never over `most`.
    fn guarded(&mut self, sum: Sum, most: i128, guard: &Sum) -> Result {
        self.program.row(sum + (guard.clone() - Sum::of(1)) * most, Relation::AtMost)
    }

    fn differ(&mut self, terms: &Terms, value: i128, guard: &Sum) -> Result {
        let span = span(terms, &self.spans);
        let below = match (value > *span.start(), value < *span.end()) {
            (true, true) => self.program.column(1)?,
            (true, false) => return self.at_most(terms, 1, value - 1, guard),
            (false, _) => Sum::of(0),
        };
        self.at_most(terms, 1, value - 1, &below)?;
        self.at_most(terms, -1, -value - 1, &(guard.clone() - below))
    }

    /// An equality of two unknowns, or its negation, value by value.
    fn pair(&mut self, [(x, a), (y, b)]: [(NodeId, i128); 2], value: i128, holds: bool, guard: &Sum) -> Result {
        let (xs, ys) = (self.indicators_of(x)?, self.indicators_of(y)?);
        for (own, has_own) in xs.iter() {
            let rest = value - a * own;
            let partner = ys.binary_search_by_key(&(rest / b), |it| it.0).ok().filter(|_| rest % b == 0);
            let has_partner = partner.map_or_else(Sum::default, |at| ys[at].1.clone());
            match (holds, partner) {
                (true, _) => self.guarded(has_own.clone() - has_partner, 1, guard)?,
                (false, Some(_)) => self.guarded(has_own.clone() + has_partner - Sum::of(1), 1, guard)?,
                (false, None) => {}
            }
        }
        Ok(())
    }

    /// One part of a short disjunction needs no column: it is on when the others are off.
    fn any(&mut self, mut parts: Vec<Literal>, guard: &Sum) -> Result {
        let is_short = parts.len() + guard.terms.len() <= 4;
        let last = parts.iter().rposition(|part| is_short && !self.is_direct(part.0)).map(|at| parts.remove(at));
        let others: Sum = parts.into_iter().map(|part| self.truth(part, Side::Under)).sum::<Result<_>>()?;
        match last {
            Some(part) => self.require(part, &(guard.clone() - others)),
            None => self.program.row(guard.clone() - others, Relation::AtMost),
        }
    }

    fn total(&mut self, terms: &Terms, side: Side) -> Result<Sum> {
        terms.iter().map(|&(node, factor)| Ok(self.value(node, side.times(factor))? * factor)).sum()
    }

    fn truth(&mut self, Literal(node, holds): Literal, side: Side) -> Result<Sum> {
        if holds { self.value(node, side) } else { Ok(Sum::of(1) - self.value(node, side.times(-1))?) }
    }

    fn value(&mut self, id: NodeId, side: Side) -> Result<Sum> {
        if !self.sums.contains_key(&id) {
            let made = self.new_sum(id)?;
            self.sums.insert(id, made);
        }
        let (sum, sides) = self.sums.get_mut(&id).expect("it was just made");
        let (sum, has_rows) = (sum.clone(), std::mem::replace(&mut sides[side as usize], true));
        if sum.terms.len() > 1 {
            self.program.count(&sum)?;
        }
        let model = self.model;
        match (&model.nodes[id], side) {
            _ if has_rows => {}
            (Node::Max(parts), _) => self.nested(|encoder| encoder.maximum(id, &sum, parts, side))?,
            (_, Side::Under) => self.require(Literal(id, true), &sum)?,
            (_, Side::Over) => self.require(Literal(id, false), &(Sum::of(1) - sum.clone()))?,
        }
        Ok(sum)
    }

    fn new_sum(&mut self, id: NodeId) -> Result<(Sum, [bool; 2])> {
        let (node, (low, high)) = (&self.model.nodes[id], self.spans[id].clone().into_inner());
        let sum = match node {
            Node::Equal(terms, value) if self.is_direct(id) => {
                let indicators = self.indicators_of(terms[0].0)?;
                // The only coefficient is 1 or -1.
                let found = indicators.binary_search_by_key(&(value * terms[0].1), |it| it.0);
                found.map_or_else(|_| Sum::default(), |at| indicators[at].1.clone())
            }
            Node::AtMost(terms, limit) if self.is_direct(id) => {
                let indicators = self.indicators_of(terms[0].0)?;
                indicators.iter().filter(|it| it.0 * terms[0].1 <= *limit).map(|it| it.1.clone()).sum()
            }
            _ if node.listed().is_some() || self.indicators.contains_key(&id) => weighted(&self.indicators_of(id)?),
            _ => self.program.column(high.saturating_sub(low))? + Sum::of(low),
        };
        Ok((sum.gathered(), [node.is_unknown() || self.is_direct(id); 2]))
    }

    fn maximum(&mut self, id: NodeId, own: &Sum, parts: &[(Vec<(NodeId, i128)>, i128)], side: Side) -> Result {
        let mut none_chosen = Sum::of(1);
        for (index, (terms, constant)) in parts.iter().enumerate() {
            let part = self.total(terms, side)? + Sum::of(*constant);
            if let Side::Over = side {
                self.program.row(part - own.clone(), Relation::AtMost)?;
                continue;
            }
            let chosen = if index + 1 < parts.len() { self.program.column(1)? } else { none_chosen.clone() };
            let least = span(terms, &self.spans).start().saturating_add(*constant);
            self.guarded(own.clone() - part, self.spans[id].end().saturating_sub(least), &chosen)?;
            none_chosen = none_chosen - chosen;
        }
        Ok(())
    }

    /// Whether a formula is a sum of one unknown's indicators, and so needs no column and no row.
    fn is_direct(&self, id: NodeId) -> bool {
        match &self.model.nodes[id] {
            Node::Equal(terms, _) => matches!(terms[..], [(only, _)] if self.has_few_values(only)),
            Node::AtMost(terms, _) => terms.len() == 1 && (self.has_listed(terms) || self.is_two_valued(terms[0].0)),
            _ => false,
        }
    }

    /// Whether these are one or two unknowns that list their values.
    fn has_listed(&self, terms: &Terms) -> bool {
        terms.len() <= 2 && terms.iter().all(|term| self.model.nodes[term.0].listed().is_some())
    }

    fn is_two_valued(&self, id: NodeId) -> bool {
        matches!(self.model.nodes[id], Node::Range(_, low, high) if high - low <= 1)
    }

    fn has_few_values(&self, id: NodeId) -> bool {
        match &self.model.nodes[id] {
            Node::Range(_, low, high) => high - low < FEW_VALUES.max(VALUES_PER_TEST * self.tests[id]),
            node => node.listed().is_some(),
        }
    }

    fn indicators_of(&mut self, id: NodeId) -> Result<Indicators> {
        if let Some(known) = self.indicators.get(&id) {
            return Ok(known.clone());
        }
        let values = self.model.nodes[id].listed().map_or_else(|| self.spans[id].clone().collect(), <[_]>::to_vec);
        let number = self.sums.get(&id).map(|(sum, _)| sum.clone());
        let indicators: Indicators = match values[..] {
            [only] => [(only, Sum::of(1))].into(),
            [low, high] => {
                let is_high = number.map_or_else(|| self.program.column(1), |number| Ok(number - Sum::of(low)))?;
                [(low, Sum::of(1) - is_high.clone()), (high, is_high)].into()
            }
            _ => {
                let each: Indicators =
                    values.iter().map(|&it| Ok((it, self.program.column(1)?))).collect::<Result<_>>()?;
                self.program.row(each.iter().map(|it| it.1.clone()).sum::<Sum>() - Sum::of(1), Relation::Equal)?;
                number.map_or(Ok(()), |number| self.program.row(number - weighted(&each), Relation::Equal))?;
                each
            }
        };
        self.indicators.insert(id, indicators.clone());
        Ok(indicators)
    }
}

/// The value of the unknown that has these indicators.
fn weighted(indicators: &[(i128, Sum)]) -> Sum {
    let least = indicators[0].0;
    indicators.iter().map(|(value, has_it)| has_it.clone() * (value - least)).sum::<Sum>() + Sum::of(least)
}
