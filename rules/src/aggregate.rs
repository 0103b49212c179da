//! Counts, sums and best values, for all keys in one pass.

use crate::answers::{Need, Truth};
use crate::engine::{Engine, Remark, Result, Stop};
use crate::number::{Number, Operator};
use crate::program::{Aggregate, Direction, Function};
use crate::rows::{Relation, Rows};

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
        let answers = |need| self.rows(aggregate.of, columns, Relation::new(given.rows.clone()), need, Truth::Certain);
        let mut rows = answers(aggregate.need())?;
        // The last digits of a sum of floats depend on the order.
        if aggregate.function == Function::Sum && self.has_float(&rows) {
            let in_order = Need { order: true, proofs: true };
            if !aggregate.counts_proofs || !self.can_answer(aggregate.of, columns, in_order) {
                return Err(Stop::Unsupported);
            }
            rows = answers(in_order)?;
        }
        if let Some(tag) = aggregate.on_repeat {
            let mut seen = Relation::new(Rows::new(rows.width()));
            let repeated = rows.iter().find(|row| !seen.insert(row.iter().copied()).1);
            let mut query = self.query.borrow_mut();
            query.has_repeat |= repeated.is_some();
            query.remarks.extend(repeated.map(|row| Remark::Repeated(tag, row.to_vec())));
        }
        let keys = if aggregate.is_grouped { Relation::new(Rows::new(aggregate.keys.len())) } else { given };
        let mut results = self.fold(aggregate.function, keys, &rows)?;
        if sorts && aggregate.is_grouped {
            self.sort(&mut results)?;
        }
        Ok(results)
    }

    pub(crate) fn has_float(&self, rows: &Rows) -> bool {
        let terms = self.terms.borrow();
        rows.iter().filter_map(|row| Number::of(*row.last()?, &terms)).any(Number::is_float)
    }

    /// A key that is in `keys` and has no rows gets a count or a sum of 0.
    fn fold(&self, function: Function, mut keys: Relation, rows: &Rows) -> Result<Rows> {
        let (operator, start) = match function {
            Function::Count | Function::Sum => (Operator::Add, Some(Number::Integer(0))),
            Function::Best(Direction::Min) => (Operator::Min, None),
            Function::Best(Direction::Max) => (Operator::Max, None),
        };
        let (terms, width) = (&mut *self.terms.borrow_mut(), keys.rows.width());
        let mut totals = vec![start; keys.len()];
        for row in rows.iter() {
            let key = if width == 0 && !totals.is_empty() { 0 } else { keys.insert(row[..width].iter().copied()).0 };
            totals.resize(keys.len(), start);
            let number = match function {
                Function::Count => Some(Number::Integer(1)),
                _ => row.last().and_then(|&value| Number::of(value, terms)),
            };
            let total = &mut totals[key as usize];
            let new = number.and_then(|number| total.map_or(Some(number), |total| operator.apply(total, number)));
            *total = Some(new.ok_or(Stop::Unsupported)?);
        }
        let mut results = Rows::new(width + 1);
        for (key, total) in keys.rows.iter().zip(totals) {
            if let Some(total) = total {
                results.push(key.iter().copied().chain([total.intern(terms)]));
            }
        }
        Ok(results)
    }
}
