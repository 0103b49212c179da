//! A change to a namespace's clauses, as the steps that a child applies.

use serde::Serialize;

use crate::clause::Predicate;
use crate::clause::plain::PlainFact;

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
        /// The clause that these go before. Without it they go at the end of their predicates.
        #[serde(skip_serializing_if = "Option::is_none")]
        before: Option<String>,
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
        Self::add_as(steps, clause, None, None);
    }

    /// Adds any number of one predicate's clauses, before one that it has or at its end.
    pub fn add_all(steps: &mut Vec<Step>, predicate: &Predicate, clauses: &[&str], before: Option<&str>) {
        for run in clauses.chunks(PLAIN_RUN) {
            let is_plain = run.len() == PLAIN_RUN && run.iter().all(|clause| PlainFact::parse(clause).is_some());
            run.iter().for_each(|clause| Self::add_as(steps, clause, is_plain.then_some(predicate), before));
        }
    }

    fn add_as(steps: &mut Vec<Step>, clause: &str, wanted: Option<&Predicate>, next: Option<&str>) {
        match steps.last_mut() {
            Some(Step::Add { text, plain, before })
                if text.len() < STEP_BYTES && (plain.as_ref(), before.as_deref()) == (wanted, next) =>
            {
                text.extend([clause, "\n"]);
            }
            _ => steps.push(Step::Add {
                text: format!("{clause}\n"),
                plain: wanted.cloned(),
                before: next.map(Into::into),
            }),
        }
    }

    pub fn erase(steps: &mut Vec<Step>, clause: &str) {
        match steps.last_mut() {
            Some(Step::Erase { text }) if text.len() < STEP_BYTES => text.extend([clause, "\n"]),
            _ => steps.push(Step::Erase { text: format!("{clause}\n") }),
        }
    }

    /// The steps in groups that are each small enough for one request.
    pub fn batches(steps: &[Step]) -> impl Iterator<Item = &[Step]> {
        let mut bytes = 0;
        steps.split_inclusive(move |step| {
            bytes = if bytes >= STEP_BYTES { 0 } else { bytes } + step.bytes();
            bytes >= STEP_BYTES
        })
    }

    pub fn bytes(&self) -> usize {
        match self {
            Step::Add { text, .. } | Step::Erase { text } => text.len(),
            Step::Clear { .. } | Step::Drop => 0,
        }
    }
}
