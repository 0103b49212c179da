//! Recursive groups. The rules are first rewritten so that they find only what was asked for
//! (`demand`, or `linear` where that applies), and then run in rounds (`fixpoint`). Best values and
//! recursion through negation are settled afterwards, on the graph of what was derived from what.
//! Many questions of who reaches whom are put to the graph of the steps instead (`paths`).

mod best;
mod demand;
mod fixpoint;
mod linear;
mod paths;
mod well_founded;

use crate::answers::{Table, Truth};
use crate::engine::{Engine, Method, Result};
use crate::program::{Goal, PredicateId, Recursion, Rule};
use crate::relation::{Relation, Shared};
use crate::rows::Rows;
use fixpoint::Fixpoint;
use paths::Paths;

/// What a table goes on from when more is asked of it.
pub(crate) enum Finder {
    Search(Fixpoint),
    Rounds(Fixpoint),
    Components(Box<Paths>),
}

/// A search costs each call its own time. From this many calls on, work that they share may be cheaper.
const FEW_CALLS: usize = 16;

impl Finder {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Search(fixpoint) | Self::Rounds(fixpoint) => fixpoint.bytes(),
            Self::Components(paths) => paths.bytes(),
        }
    }

    fn method(&self) -> Method {
        match self {
            Self::Search(_) => Method::Search,
            Self::Rounds(_) => Method::Rounds,
            Self::Components(_) => Method::Components,
        }
    }
}

impl Engine {
    /// Adds the answers for the keys that are `new` among those that the table was asked for.
    pub(crate) fn recur(
        &self,
        id: PredicateId,
        columns: &[usize],
        mut new: Rows,
        truth: Truth,
        table: &mut Table,
    ) -> Result<()> {
        let analysed = self.group(id);
        let add = |rows: Rows| {
            table.answers.borrow_mut().rows.append(&rows);
            rows.len()
        };
        if let Recursion::Best(direction) = analysed.group.recursion {
            return self
                .measure(id, Method::BestValue, || self.best_values(id, columns, &new, direction, truth).map(add));
        }
        if analysed.group.goals().any(Goal::is_negated_member) {
            return self.measure(id, Method::WellFounded, || self.well_founded(id, columns, &new, truth).map(add));
        }
        let (asked, mut method) = (table.asked.len(), Method::Rounds);
        self.measure(id, method, || {
            // The choice is made again each time that the number of calls has doubled.
            let may_change =
                matches!(table.finder, Some(Finder::Search(_))) && asked.ilog2() > (asked - new.len()).ilog2();
            if table.finder.is_none() || may_change {
                let finder = self.finder(id, columns, asked, truth)?;
                if table.finder.as_ref().is_none_or(|old| old.method() != finder.method()) {
                    table.answers = match &finder {
                        Finder::Search(fixpoint) | Finder::Rounds(fixpoint) => fixpoint.answers().clone(),
                        Finder::Components(_) => Relation::shared(Rows::new(analysed.group.members[id.member].arity)),
                    };
                    (table.finder, new) = (Some(finder), table.asked.rows.clone());
                }
            }
            let before = table.answers.borrow().len();
            method = table.finder.as_ref().map_or(method, Finder::method);
            match &mut table.finder {
                Some(Finder::Search(fixpoint) | Finder::Rounds(fixpoint)) => fixpoint.extend(self, &new, truth)?,
                Some(Finder::Components(paths)) => {
                    paths.extend(self, columns, &new, &mut table.answers.borrow_mut().rows)?
                }
                None => {}
            }
            Ok(table.answers.borrow().len() - before)
        })?;
        self.with_work(id, |work| work.method = method);
        Ok(())
    }

    /// The answers for `keys`, and perhaps others, if each has just one proof, as in a tree.
    pub(crate) fn singly_proved(&self, id: PredicateId, columns: &[usize], keys: &Rows) -> Result<Shared> {
        let (method, mut fixpoint) = match self.search(id, columns)? {
            Some(search) => (Method::Search, search),
            None => (Method::Rounds, self.demanded(id, columns)?),
        };
        fixpoint.allow_one_proof();
        self.measure(id, method, || {
            fixpoint.extend(self, keys, Truth::Certain).map(|()| fixpoint.answers().borrow().len())
        })?;
        Ok(fixpoint.answers().clone())
    }

    fn finder(&self, id: PredicateId, columns: &[usize], calls: usize, truth: Truth) -> Result<Finder> {
        let analysed = self.group(id);
        let is_test = columns.len() == analysed.group.members[id.member].arity;
        if (columns.is_empty() || is_test && calls > FEW_CALLS)
            && let Some(paths) = self.paths(id, None, truth)?
            && (is_test || paths.wastes_no_step())
        {
            return Ok(Finder::Components(Box::new(paths)));
        }
        let is_linear = |rule: &Rule| rule.body.iter().filter_map(Goal::recursive_call).count() <= 1;
        let shares_work = calls > FEW_CALLS
            && analysed.group.rules().all(is_linear)
            && (is_test || 4 * calls > self.count_facts(&analysed.rests_on)?);
        if !shares_work && let Some(search) = self.search(id, columns)? {
            return Ok(Finder::Search(search));
        }
        self.demanded(id, columns).map(Finder::Rounds)
    }
}
