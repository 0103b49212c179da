//! Runs the integrity rules on a change. A write that a rule cannot check is refused, unless that rule is suspended.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use plkb_common::limits::WRITE_CHECK_TIME;

use super::lazy_worker::LazyWorker;
use crate::clause::{ClauseId, Kind, Predicate};
use crate::engine::Worker;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::skipped::weakened_rules;
use crate::kb::namespace::writer::Writer;
use crate::kb::parse::text::add_warnings;
use crate::kb::{Namespace, Receipt};
use crate::protocol::event::IntegrityEvent;
use crate::protocol::reply::{Rule, Survey, Violations};
use crate::protocol::{Request, Step};
use crate::store::draft::Draft;
use crate::store::order;
use crate::store::state::{Change, Row};

/// On top of the time for the rules, for loading each megabyte of a large change into the worker.
const TIME_PER_MEGABYTE: Duration = Duration::from_secs(2);

/// A check that was refused or did not end.
pub struct Failure {
    pub error: Error,
    /// The rules that it began. It failed in the last.
    pub begun: Vec<Rule>,
}

/// Runs an `integrity` or a `violations` request, with a limit on its CPU time.
pub async fn run_rules(worker: &mut Worker, request: &Request<'_>, cpu_time: Duration) -> Result<Violations, Failure> {
    let mut begun = Vec::new();
    let on_progress = |IntegrityEvent::Checking(next)| begun.push(next);
    let outcome = async { worker.start(request, cpu_time).await?.counting_cpu().finish(on_progress).await }.await;
    outcome.map_err(|error| Failure { error, begun })
}

/// How a rule can be at fault for an error.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Throws,
    /// It ran out of time or memory.
    Overruns,
}

impl Cause {
    pub fn of(error: &Error) -> Option<Self> {
        match error.code {
            Code::Timeout | Code::ResourceLimit => Some(Self::Overruns),
            Code::ConstraintViolation | Code::Busy | Code::EngineError | Code::Internal => None,
            _ => Some(Self::Throws),
        }
    }
}

/// The integrity rules, for whoever holds the write lock.
pub(super) struct IntegrityCheck<'a, 'b> {
    pub namespace: &'a Namespace,
    pub writer: &'a mut Writer,
    pub worker: &'a mut LazyWorker<'b>,
}

impl IntegrityCheck<'_, '_> {
    /// Refuses a change that breaks a rule. `spent` is how much of the time for checks the write has used already.
    pub async fn run_on(&mut self, draft: &Draft, spent: Duration, receipt: &mut Receipt) -> Result<()> {
        let (change, survey) = (&draft.change, self.survey().await?);
        self.try_small_rules(&survey).await?;
        let mut skip = Vec::new();
        if let Some(steps) = self.steps_to_check(&survey, change) {
            let megabytes = steps.iter().map(Step::bytes).sum::<usize>() as f64 / 1e6;
            let cpu_time = WRITE_CHECK_TIME.saturating_sub(spent) + TIME_PER_MEGABYTE.mul_f64(megabytes);
            let findings = self.check(&survey, &steps, cpu_time, &mut skip).await?;
            receipt.violations = findings.violations;
            add_warnings(&mut receipt.warnings, findings.warnings);
        }
        let stays = |id: &ClauseId| !change.removed.iter().any(|row| row.clause.id == *id);
        let suspended = self.writer.trials.suspended().filter(|(id, _)| stays(id));
        receipt.warnings.extend(suspended.map(|(_, error)| error.detail.clone()));
        add_warnings(&mut receipt.warnings, weakened_rules(&self.namespace.state(), &survey, Some(draft)));
        self.note_change(&survey, change, &skip);
        Ok(())
    }

    /// A suspended rule is first run like any other. If it overruns again, it goes into `skip`. If it throws again, it
    /// is run only on the parts of the change on which it did not throw before.
    async fn check(
        &mut self,
        survey: &Survey,
        steps: &[Step],
        cpu_time: Duration,
        skip: &mut Vec<ClauseId>,
    ) -> Result<Violations> {
        let (peers, mut throwing) = (&self.peers(survey), Vec::new());
        loop {
            let request = Request::Integrity { change: steps, skip, throwing: &throwing, peers };
            let Failure { error, begun } = match run_rules(self.worker.get().await?, &request, cpu_time).await {
                Ok(findings) => return Ok(findings),
                Err(failure) => failure,
            };
            let Some((rule, cause)) = begun.last().zip(Cause::of(&error)) else { return Err(error) };
            let is_excused = skip.contains(&rule.id) || throwing.iter().any(|(id, _)| *id == rule.id);
            if is_excused || !self.is_suspended_for(survey, rule.id, cause).await? {
                return Err(blame(rule, cause, error));
            }
            let reports = self.writer.trials.suspended().filter(|(id, _)| *id == rule.id);
            match cause {
                Cause::Throws => throwing.extend(reports.map(|(id, error)| (id, error.detail.clone()))),
                Cause::Overruns => skip.push(rule.id),
            }
        }
    }

    /// The rules in groups, by the layers that hold them. No rule can excuse a violation in another group.
    fn peers(&self, survey: &Survey) -> Vec<Vec<ClauseId>> {
        let (state, never) = (self.namespace.state(), Predicate::integrity_rules());
        let mut groups = BTreeMap::<BTreeSet<_>, Vec<_>>::new();
        for rule in &survey.rules {
            let layers = state.copies(&never, rule.id).map(|(file, _)| file.layer());
            groups.entry(layers.collect()).or_default().push(rule.id);
        }
        groups.into_values().collect()
    }

    /// `None` if no integrity rule can depend on the change.
    fn steps_to_check(&self, survey: &Survey, change: &Change) -> Option<Vec<Step>> {
        let is_watched = |row: &Row| row.clause.kind != Kind::Lapse && survey.must_check(row.clause.subject());
        change.rows().any(is_watched).then(|| {
            let state = self.namespace.state();
            // A new rule can reach predicates that are not watched yet.
            if change.added.iter().all(|row| !row.clause.kind.is_program()) {
                order::steps(&state, &change.filtered(is_watched))
            } else {
                order::steps(&state, change)
            }
        })
    }

    pub async fn survey(&mut self) -> Result<Arc<Survey>> {
        let namespace = self.namespace;
        match namespace.known_survey() {
            Some(survey) => Ok(survey),
            None => namespace.survey(self.worker.get().await?).await,
        }
    }
}

fn blame(rule: &Rule, cause: Cause, mut error: Error) -> Error {
    let (what, hint) = match cause {
        Cause::Overruns => ("overrun its limits", "Nothing was stored. Make the rule cheaper, or write less at once."),
        Cause::Throws => ("throw an error", "Nothing was stored. Mend the data or the rule."),
    };
    error.detail = format!("the write makes an integrity rule {what} ({}): {}", error.detail, excerpt(&rule.text));
    error.hint(hint)
}
