//! Runs the integrity rules on a change, and suspends a rule that cannot be run at all.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plkb_common::limits::WRITE_CHECK_TIME;

use super::lazy_worker::LazyWorker;
use crate::clause::{ClauseId, Kind, Predicate};
use crate::engine::Worker;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::writer::{Suspension, Writer};
use crate::kb::parse::text::add_warnings;
use crate::kb::{Namespace, Receipt};
use crate::protocol::event::IntegrityEvent;
use crate::protocol::reply::{Rule, Survey, Violations};
use crate::protocol::{Request, Step};
use crate::store::order;
use crate::store::state::{Change, Row};

/// A suspended rule is tried again after this many times as long as it took to fail, so that it
/// takes a bounded share of the writers' time.
const RETRY_FACTOR: u32 = 30;
/// On top of the time for the rules, for loading each megabyte of a large change into the worker.
const TIME_PER_MEGABYTE: Duration = Duration::from_secs(2);
/// Stored rules are tried from scratch, to find the broken ones, only if they depend on at most this many
/// clauses. Over more, a sound rule may be too slow from scratch yet quick on each change, and must stay in force.
const MAX_TRIED_CLAUSES: usize = 20;

/// A check that was refused or did not end, with the rule that it had reached.
pub struct Failure {
    pub error: Error,
    pub rule: Option<Rule>,
}

/// Runs an `integrity` or a `violations` request.
pub async fn run_rules(
    worker: &mut Worker,
    request: &Request<'_>,
    time_limit: Duration,
) -> Result<Violations, Failure> {
    let mut rule = None;
    let on_progress = |IntegrityEvent::Checking(next)| rule = Some(next);
    let outcome = async { worker.start(request, time_limit).await?.finish(on_progress).await }.await;
    outcome.map_err(|error| Failure { error, rule })
}

/// The check of one write.
pub(super) struct IntegrityCheck<'a, 'b> {
    pub namespace: &'a Namespace,
    pub writer: &'a mut Writer,
    pub worker: &'a mut LazyWorker<'b>,
}

impl IntegrityCheck<'_, '_> {
    /// Refuses a change that breaks a rule. `spent` is how much of the time for checks the write has used already.
    pub async fn run_on(&mut self, change: &Change, spent: Duration, receipt: &mut Receipt) -> Result<()> {
        let namespace = self.namespace;
        let tried_before = self.writer.rules_tried;
        if !tried_before {
            self.try_rules().await?;
        }
        if let Some(steps) = self.steps_to_check(change).await? {
            if tried_before {
                self.retry_suspended().await?;
            }
            let megabytes = steps.iter().map(Step::bytes).sum::<usize>() as f64 / 1e6;
            let time_limit = WRITE_CHECK_TIME.saturating_sub(spent) + TIME_PER_MEGABYTE.mul_f64(megabytes);
            let findings = loop {
                let skip: Vec<_> = self.writer.suspended.keys().copied().collect();
                let request = Request::Integrity { change: &steps, skip: &skip };
                match run_rules(self.worker.get().await?, &request, time_limit).await {
                    Ok(findings) => break findings,
                    Err(Failure { error, rule: Some(rule) }) if !error.is(Code::ConstraintViolation) => {
                        if self.writer.suspended.contains_key(&rule.id) || !self.suspend_if_broken(rule.id).await? {
                            return Err(blame(&rule, error));
                        }
                    }
                    Err(Failure { error, .. }) => return Err(error),
                }
            };
            receipt.violations = findings.violations;
            add_warnings(&mut receipt.warnings, findings.warnings);
            // Trying a rule that overruns costs a second, so only a change to the rules has it tried before it is due.
            let changes_rules = change.rows().any(|row| row.clause.kind != Kind::Fact);
            let is_due = |suspension: &Suspension| changes_rules || suspension.retry_at <= Instant::now();
            self.writer.rules_tried = !self.writer.suspended.values().any(is_due);
        }
        let state = namespace.state();
        self.writer.suspended.retain(|&id, _| state.find(id).is_some());
        let stays = |id: &ClauseId| !change.removed.iter().any(|row| row.clause.id == *id);
        receipt
            .warnings
            .extend(self.writer.suspended.iter().filter(|(id, _)| stays(id)).map(|(_, it)| it.warning.clone()));
        Ok(())
    }

    /// `None` if no integrity rule can depend on the change.
    async fn steps_to_check(&mut self, change: &Change) -> Result<Option<Vec<Step>>> {
        let (namespace, survey) = (self.namespace, self.survey().await?);
        let is_watched = |row: &Row| survey.must_check(&row.clause.predicate);
        if !change.rows().any(is_watched) {
            return Ok(None);
        }
        let state = namespace.state();
        // A new rule can reach predicates that are not watched yet.
        let only_facts = change.added.iter().all(|row| row.clause.kind == Kind::Fact);
        Ok(Some(if only_facts {
            order::steps(&state, &change.filtered(is_watched))
        } else {
            order::steps(&state, change)
        }))
    }

    async fn survey(&mut self) -> Result<Arc<Survey>> {
        let namespace = self.namespace;
        match namespace.known_survey() {
            Some(survey) => Ok(survey),
            None => namespace.survey(self.worker.get().await?).await,
        }
    }

    /// Finds which rules are broken now, so that every write warns of them, and mended ones are enforced again.
    async fn try_rules(&mut self) -> Result<()> {
        let survey = self.survey().await?;
        let rules: Vec<ClauseId> = {
            let (state, never) = (self.namespace.state(), Predicate::new("never", 1));
            let watched = state.predicates.iter().filter(|(predicate, _)| survey.watches(predicate));
            if watched.flat_map(|(_, spread)| spread.files.values()).sum::<usize>() > MAX_TRIED_CLAUSES {
                self.writer.suspended.keys().copied().collect()
            } else {
                let entries = state.files_of(&never).flat_map(|(_, document)| document.entries());
                entries.filter(|entry| entry.predicate == never).map(|entry| entry.id).collect()
            }
        };
        for id in rules {
            self.suspend_if_broken(id).await?;
        }
        self.writer.rules_tried = true;
        Ok(())
    }

    /// Runs one stored rule on the present state, and says whether it throws or overruns there.
    async fn suspend_if_broken(&mut self, id: ClauseId) -> Result<bool> {
        self.writer.suspended.remove(&id);
        if self.namespace.state().find(id).is_none() {
            return Ok(false);
        }
        let request = Request::Violations { only: Some(id), skip: &[] };
        let worker = self.worker.get().await?;
        let started = Instant::now();
        match run_rules(worker, &request, WRITE_CHECK_TIME).await {
            Err(Failure { error, rule: Some(rule) }) if !error.is(Code::EngineError) => {
                let rule = excerpt(&rule.text);
                let warning = format!("This integrity rule is suspended, since it fails by itself ({error}): {rule}");
                let pause = if error.is(Code::QueryError) { Duration::ZERO } else { started.elapsed() * RETRY_FACTOR };
                let retry_at = Instant::now() + pause;
                self.writer.suspended.insert(id, Suspension { warning, retry_at });
                Ok(true)
            }
            Err(failure) => Err(failure.error),
            Ok(_) => Ok(false),
        }
    }

    async fn retry_suspended(&mut self) -> Result<()> {
        let due = self.writer.suspended.iter().filter(|(_, suspension)| suspension.retry_at <= Instant::now());
        for id in due.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.suspend_if_broken(id).await?;
        }
        Ok(())
    }
}

fn blame(rule: &Rule, mut error: Error) -> Error {
    let (what, hint) = if error.is(Code::Timeout) {
        ("overrun its time", "Nothing was stored. Make the rule cheaper, or write less at once.")
    } else {
        ("throw an error", "Nothing was stored. Mend the data or the rule.")
    };
    error.detail = format!("the write makes an integrity rule {what} ({}): {}", error.detail, excerpt(&rule.text));
    error.hint(hint)
}
