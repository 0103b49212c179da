//! Counts, sums and best values, for all keys in one pass.

use crate::answers::{Need, Truth};
use crate::engine::{Engine, Remark, Result, Stop};
use crate::number::{Number, Operator};
use crate::program::{Aggregate, Direction, Function};
use crate::relation::Relation;
use crate::rows::Rows;
use crate::value::{Terms, Value};

impl Aggregate {
    pub(crate) fn need(&self) -> Need {
        Need { order: false, proofs: self.counts_proofs }
    }
}

impl Engine {
    /// Rows of keys and a result, for the keys that have one of `given` in `columns`.
    pub(crate) fn aggregate(
        &self,
        aggregate: &Aggregate,
        columns: &[usize],
        given: Relation,
        sorts: bool,
    ) -> Result<Rows> {
        let fold = |need| {
            let keys = if aggregate.is_grouped { Rows::new(aggregate.keys.len()) } else { given.rows.clone() };
            let (mut fold, calls) = (Fold::new(aggregate, keys), Relation::new(given.rows.clone()));
            let mut add = |rows: &Rows| {
                fold.add(rows, &self.terms.borrow())?;
                self.check_size(&fold.keys.rows)?;
                fold.seen.as_ref().map_or(Ok(()), |seen| self.check_size(&seen.rows))
            };
            let rest = self.rows_unless_taken(aggregate.of, columns, calls, need, Truth::Certain, Some(&mut add))?;
            add(&rest).map(|()| fold)
        };
        let mut folded = fold(aggregate.need())?;
        // The last digits of a sum of floats depend on the order.
        if aggregate.function == Function::Sum && folded.totals.iter().flatten().any(|total| total.is_float()) {
            let in_order = Need { order: true, proofs: true };
            if !aggregate.counts_proofs || !self.can_answer(aggregate.of, columns, in_order) {
                return Err(Stop::Unsupported);
            }
            folded = fold(in_order)?;
        }
        if let (Some(tag), Some(row)) = (aggregate.on_repeat, folded.repeated.take()) {
            let mut query = self.query.borrow_mut();
            query.has_repeat = true;
            query.remarks.push(Remark::Repeated(tag, row));
        }
        let mut results = folded.results(&mut self.terms.borrow_mut());
        if sorts && aggregate.is_grouped {
            self.sort(&mut results)?;
        }
        Ok(results)
    }
}

/// The total so far for each key.
struct Fold {
    function: Function,
    keys: Relation,
    totals: Vec<Option<Number>>,
    /// The rows so far, while a repeat is looked for.
    seen: Option<Relation>,
    repeated: Option<Vec<Value>>,
}

impl Fold {
    /// One of `keys` that gets no rows has a count or a sum of 0.
    fn new(aggregate: &Aggregate, keys: Rows) -> Self {
        let (function, seen) = (aggregate.function, aggregate.on_repeat.map(|_| Relation::default()));
        Self { function, totals: vec![start(function); keys.len()], keys: Relation::new(keys), seen, repeated: None }
    }

    fn add(&mut self, rows: &Rows, terms: &Terms) -> Result<()> {
        self.look_for_repeat(rows);
        let operator = match self.function {
            Function::Count | Function::Sum => Operator::Add,
            Function::Best(Direction::Min) => Operator::Min,
            Function::Best(Direction::Max) => Operator::Max,
        };
        // In a pass of their own, so that the waits for memory overlap.
        let keys = self.keys.numbers(rows);
        self.totals.resize(self.keys.len(), start(self.function));
        for (row, key) in rows.iter().zip(keys) {
            let number = match self.function {
                Function::Count => Some(Number::Integer(1)),
                _ => row.last().and_then(|&value| Number::of(value, terms)),
            };
            let total = &mut self.totals[key as usize];
            let new = number.and_then(|number| total.map_or(Some(number), |total| operator.apply(total, number)));
            *total = Some(new.ok_or(Stop::Unsupported)?);
        }
        Ok(())
    }

    fn look_for_repeat(&mut self, rows: &Rows) {
        let Some(seen) = &mut self.seen else { return };
        if seen.len() == 0 {
            *seen = Relation::new(Rows::new(rows.width()));
        }
        if let Some(row) = rows.iter().find(|row| !seen.insert(row.iter().copied()).1) {
            (self.seen, self.repeated) = (None, Some(row.to_vec()));
        }
    }

    fn results(self, terms: &mut Terms) -> Rows {
        let mut results = Rows::new(self.keys.rows.width() + 1);
        for (key, total) in self.keys.rows.iter().zip(self.totals) {
            if let Some(total) = total {
                results.push(key.iter().copied().chain([total.intern(terms)]));
            }
        }
        results
    }
}

fn start(function: Function) -> Option<Number> {
    matches!(function, Function::Count | Function::Sum).then_some(Number::Integer(0))
}
