//! Copies of the host's facts, kept in step with its changes, also with those that it takes back.
//!
//! A change is only logged until the facts are next read, so one that no rule looks at costs
//! nothing more.

use rustc_hash::FxHashMap;

use crate::relation::{NO_ROW, Relation, Shared};
use crate::rows::Rows;
use crate::value::Value;

/// The host's own number for a list of facts.
pub type FactsId = u64;

#[derive(Default)]
pub(crate) struct Facts {
    copies: FxHashMap<FactsId, FactsCopy>,
    /// For each open trial, the copies that it has touched: how long their log was, and their
    /// version. `None` if the copy was made during the trial.
    trials: Vec<FxHashMap<FactsId, Option<(usize, u64)>>>,
    last_version: u64,
}

struct FactsCopy {
    relation: Shared,
    /// No two states of any copies share one.
    version: u64,
    log: Vec<Change>,
    applied: usize,
    /// Rows that are gone, or will be once the log is applied.
    waste: usize,
}

struct Change {
    is_added: bool,
    fact: Box<[Value]>,
    /// Where it took effect, once applied.
    row: u32,
}

/// A copy with more waste than facts, and at least this much, is dropped and made again when needed.
const TOLERATED_WASTE: usize = 4096;

impl Facts {
    pub fn version(&self, id: FactsId) -> Option<u64> {
        self.copies.get(&id).map(|copy| copy.version)
    }

    /// About how many facts there are, if they are copied.
    pub fn count(&self, id: FactsId) -> Option<usize> {
        self.copies.get(&id).map(|copy| copy.relation.borrow().len())
    }

    pub fn values(&self) -> usize {
        self.copies.values().map(|copy| copy.relation.borrow()).map(|facts| facts.len() * facts.rows.width()).sum()
    }

    pub fn relation(&mut self, id: FactsId) -> Option<Shared> {
        let copy = self.copies.get_mut(&id)?;
        copy.apply_log();
        if self.trials.is_empty() {
            (copy.log, copy.applied) = (Vec::new(), 0);
        }
        Some(copy.relation.clone())
    }

    pub fn set(&mut self, id: FactsId, rows: Rows) {
        self.forget(id);
        self.last_version += 1;
        let (relation, version) = (Relation::shared(rows), self.last_version);
        self.copies.insert(id, FactsCopy { relation, version, log: Vec::new(), applied: 0, waste: 0 });
    }

    pub fn forget(&mut self, id: FactsId) {
        self.copies.remove(&id);
        for trial in &mut self.trials {
            trial.insert(id, None);
        }
    }

    /// Does nothing to facts that are not copied.
    pub fn change(&mut self, id: FactsId, is_added: bool, fact: &[Value]) {
        let Some(copy) = self.copies.get_mut(&id) else { return };
        for trial in &mut self.trials {
            trial.entry(id).or_insert(Some((copy.log.len(), copy.version)));
        }
        self.last_version += 1;
        copy.version = self.last_version;
        if is_added && copy.log.is_empty() && self.trials.is_empty() {
            copy.relation.borrow_mut().rows.push(fact.iter().copied());
        } else {
            copy.log.push(Change { is_added, fact: fact.into(), row: NO_ROW });
            copy.waste += usize::from(!is_added);
        }
        if self.trials.is_empty() && copy.is_wasteful() {
            self.copies.remove(&id);
        }
    }

    pub fn begin_trial(&mut self) {
        self.trials.push(FxHashMap::default());
    }

    /// Takes back all changes since the trial began.
    pub fn end_trial(&mut self) {
        for (id, before) in self.trials.pop().unwrap_or_default() {
            match (self.copies.get_mut(&id), before) {
                (Some(copy), Some((length, version))) => {
                    copy.take_back(length);
                    copy.version = version;
                    if copy.is_wasteful() {
                        self.forget(id);
                    }
                }
                _ => self.forget(id),
            }
        }
    }
}

impl FactsCopy {
    fn is_wasteful(&self) -> bool {
        self.waste.max(self.log.len()) > TOLERATED_WASTE.max(self.relation.borrow().len() / 2)
    }

    fn apply_log(&mut self) {
        for change in &mut self.log[self.applied..] {
            let mut relation = self.relation.borrow_mut();
            if change.is_added {
                change.row = relation.len() as u32;
                relation.rows.push(change.fact.iter().copied());
            } else if let Some(row) = relation.position(&change.fact) {
                change.row = row;
                relation.set_gone(row, true);
            }
        }
        self.applied = self.log.len();
    }

    fn take_back(&mut self, length: usize) {
        for change in self.log.drain(length..).rev() {
            self.waste -= usize::from(!change.is_added);
            if change.row != NO_ROW {
                self.relation.borrow_mut().set_gone(change.row, change.is_added);
                self.waste += usize::from(change.is_added);
            }
        }
        self.applied = self.applied.min(length);
    }
}
