//! The changes that the keeper and the workers have yet to apply.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde::Serialize;

use crate::clause::Predicate;
use crate::clause::plain::PlainFact;
use crate::frame;

/// A worker that misses more than this is forked anew, which is quicker than catching up.
const KEPT_ENTRIES: usize = 256;
const KEPT_BYTES: usize = 512 << 10;
/// A step's text ends after about this much, so that no child holds a whole large file as one string.
const STEP_BYTES: usize = 1 << 20;
/// So many plain facts in a row are worth a step of their own.
const PLAIN_RUN: usize = 1_000;

/// A part of a change to the clauses of one namespace.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Step {
    Add {
        text: String,
        /// Each line is a plain fact of this predicate.
        #[serde(skip_serializing_if = "Option::is_none")]
        plain: Option<Predicate>,
    },
    Erase {
        text: String,
    },
    Clear {
        predicate: Predicate,
    },
    Drop,
}

impl Step {
    /// Adds a clause at the end of its predicate.
    pub fn add(steps: &mut Vec<Step>, clause: &str) {
        Self::add_as(steps, clause, None);
    }

    /// The same for any number of one predicate's clauses.
    pub fn add_all(steps: &mut Vec<Step>, predicate: &Predicate, clauses: &[&str]) {
        for run in clauses.chunks(PLAIN_RUN) {
            let is_plain = run.len() == PLAIN_RUN && run.iter().all(|clause| PlainFact::parse(clause).is_some());
            run.iter().for_each(|clause| Self::add_as(steps, clause, is_plain.then_some(predicate)));
        }
    }

    fn add_as(steps: &mut Vec<Step>, clause: &str, wanted: Option<&Predicate>) {
        match steps.last_mut() {
            Some(Step::Add { text, plain }) if text.len() < STEP_BYTES && plain.as_ref() == wanted => {
                text.extend([clause, "\n"]);
            }
            _ => steps.push(Step::Add { text: format!("{clause}\n"), plain: wanted.cloned() }),
        }
    }

    pub fn erase(steps: &mut Vec<Step>, clause: &str) {
        match steps.last_mut() {
            Some(Step::Erase { text }) if text.len() < STEP_BYTES => text.extend([clause, "\n"]),
            _ => steps.push(Step::Erase { text: format!("{clause}\n") }),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Step::Add { text, .. } | Step::Erase { text } => text.len(),
            Step::Clear { .. } | Step::Drop => 0,
        }
    }
}

#[derive(Serialize)]
struct Apply<'a> {
    op: &'static str,
    ns: &'a str,
    steps: &'a [Step],
}

/// Request frames, in the one order in which every child applies them.
#[derive(Default)]
pub struct Log {
    /// The position of the first entry.
    start: u64,
    entries: VecDeque<Arc<[u8]>>,
    bytes: usize,
    /// How far the keeper has come. Entries from here on are always kept.
    keeper: u64,
    /// Where the present keeper began.
    pub origin: u64,
    /// The revision at the end of the log, for each namespace that is in it.
    pub revisions: HashMap<Arc<str>, u64>,
}

impl Log {
    pub fn end(&self) -> u64 {
        self.start + self.entries.len() as u64
    }

    pub fn push_steps(&mut self, ns: &str, steps: &[Step]) {
        let mut bytes = 0;
        for steps in steps.split_inclusive(|step| {
            bytes = if bytes >= STEP_BYTES { 0 } else { bytes } + step.bytes();
            bytes >= STEP_BYTES
        }) {
            self.push(&Apply { op: "apply", ns, steps });
        }
    }

    pub fn push(&mut self, request: &impl Serialize) {
        let entry = frame::request(request);
        self.bytes += entry.len();
        self.entries.push_back(entry.into());
    }

    /// What a worker at this position must apply. `None` if it is better forked anew.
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
