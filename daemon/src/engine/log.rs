//! The changes that the keeper and the workers have yet to apply.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::clause::Revision;
use crate::protocol::{Request, Step};

/// A worker that has missed more than this is replaced by a new fork, which is quicker than catching up.
const KEPT_ENTRIES: usize = 256;
const KEPT_BYTES: usize = 512 << 10;

/// Request frames, in the one order in which every child applies them.
#[derive(Default)]
pub struct Log {
    /// The position of the first entry.
    start: u64,
    entries: VecDeque<Arc<[u8]>>,
    bytes: usize,
    /// How far the keeper has come. Entries from here on are always kept.
    keeper: u64,
    /// The position at which the present keeper began. It tells one keeper from the next.
    pub origin: u64,
    /// The revision at the end of the log, for each namespace that is in it.
    pub revisions: HashMap<Arc<str>, Revision>,
}

impl Log {
    pub fn end(&self) -> u64 {
        self.start + self.entries.len() as u64
    }

    pub fn push_steps(&mut self, ns: &str, steps: &[Step]) {
        for steps in Step::batches(steps) {
            let entry = Request::Apply.frame(Some(ns), steps);
            self.bytes += entry.len();
            self.entries.push_back(entry.into());
        }
    }

    /// What a worker at this position must apply. `None` if a new fork would be quicker.
    pub fn since(&self, position: u64) -> Option<Vec<Arc<[u8]>>> {
        let missed = self.entries.range(usize::try_from(position.checked_sub(self.start)?).ok()?..);
        (missed.clone().map(|entry| entry.len()).sum::<usize>() <= KEPT_BYTES).then(|| missed.cloned().collect())
    }

    /// The keeper's position, and what it has yet to apply.
    pub fn for_keeper(&self) -> (u64, Vec<Arc<[u8]>>) {
        (self.keeper, self.entries.range((self.keeper - self.start) as usize..).cloned().collect())
    }

    /// The keeper is told in batches, so that a write does not cost a wake-up of its own.
    pub fn keeper_is_due(&self) -> bool {
        self.end() - self.keeper >= KEPT_ENTRIES as u64 / 2 || (self.bytes > KEPT_BYTES && self.end() > self.keeper)
    }

    pub fn keeper_reached(&mut self, position: u64) {
        self.keeper = position;
        while self.start < self.keeper && (self.entries.len() > KEPT_ENTRIES || self.bytes > KEPT_BYTES) {
            self.bytes -= self.entries.pop_front().map_or(0, |entry| entry.len());
            self.start += 1;
        }
    }

    /// For a new keeper, which knows no namespace. No position of the old one is valid after this.
    pub fn restart(&mut self) {
        let start = self.end() + 1;
        *self = Self { start, keeper: start, origin: start, ..Self::default() };
    }
}
