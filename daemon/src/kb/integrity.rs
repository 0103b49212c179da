//! Runs the integrity rules on a change, and suspends a rule that cannot be run at all.

use std::sync::Arc;
use std::time::{Duration, Instant};

use plkb_common::limits::WRITE_CHECK_TIME;
use plkb_proto::WriteReply;
use serde::Deserialize;
use serde_json::{Value, json};

use super::namespace::Survey;
use super::read::add_warnings;
use super::{Namespace, Transaction};
use crate::clause::{ClauseId, Kind, Predicate};
use crate::engine::{Step, Worker};
use crate::error::{Error, Result, excerpt};
use crate::store::order;
use crate::store::state::{Change, Row};

/// A suspended rule is tried again after this many times as long as it took to fail, so that it
/// takes a bounded share of the writers' time.
const RETRY_FACTOR: u32 = 30;
/// On top of the time for the rules, for loading each megabyte of a large change into the worker.
const TIME_PER_MEGABYTE: Duration = Duration::from_secs(2);
/// Rules are tried from scratch before any write meets them only over so few clauses. Over more, a
/// sound rule may be too slow for that and still quick on a change, and must stay in force.
const MAX_TRIED_CLAUSES: usize = 20;

/// Why a rule is not enforced.
pub struct Suspension {
    warning: String,
    retry_at: Instant,
}

#[derive(Deserialize)]
struct Progress {
    checking: Option<Rule>,
}

#[derive(Clone, Deserialize)]
pub struct Rule {
    pub id: ClauseId,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Findings {
    #[serde(default)]
    pub violations: Vec<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

/// A check that was refused or did not end, with the rule that it had reached.
pub struct Failure {
    pub error: Error,
    pub rule: Option<Rule>,
}

/// Runs an `integrity` or a `violations` request.
pub async fn run(worker: &mut Worker, request: &Value, time_limit: Duration) -> Result<Findings, Failure> {
    let mut rule = None;
    let on_progress = |event: Progress| rule = event.checking.or(rule.take());
    let outcome = async { worker.start(request, time_limit).await?.finish(on_progress).await }.await;
    outcome.map_err(|error| Failure { error, rule })
}

impl Transaction<'_> {
    pub(super) async fn check_integrity(&mut self, change: &Change, reply: &mut WriteReply) -> Result<()> {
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
            let time_limit = WRITE_CHECK_TIME.saturating_sub(self.spent) + TIME_PER_MEGABYTE.mul_f64(megabytes);
            let findings = loop {
                let skip: Vec<_> = self.writer.suspended.keys().collect();
                let request = json!({"op": "integrity", "ns": namespace.name, "change": steps, "skip": skip});
                match run(self.worker().await?, &request, time_limit).await {
                    Ok(findings) => break findings,
                    Err(Failure { error, rule: Some(rule) }) if !error.is("constraint_violation") => {
                        if self.writer.suspended.contains_key(&rule.id) || !self.suspend_if_broken(rule.id).await? {
                            return Err(blame(&rule, error));
                        }
                    }
                    Err(Failure { error, .. }) => return Err(error),
                }
            };
            reply.violations = findings.violations;
            add_warnings(&mut reply.warnings, findings.warnings);
            // Trying a rule that overruns costs a second, so facts alone do not bring its turn forward.
            let reshapes = change.rows().any(|row| row.clause.kind != Kind::Fact);
            let is_due = |suspension: &Suspension| reshapes || suspension.retry_at <= Instant::now();
            self.writer.rules_tried = !self.writer.suspended.values().any(is_due);
        }
        let state = namespace.state.read();
        self.writer.suspended.retain(|&id, _| state.find(id).is_some());
        let stays = |id: &ClauseId| !change.removed.iter().any(|row| row.clause.id == *id);
        reply
            .warnings
            .extend(self.writer.suspended.iter().filter(|(id, _)| stays(id)).map(|(_, it)| it.warning.clone()));
        Ok(())
    }

    /// `None` if no integrity rule can depend on the change.
    async fn steps_to_check(&mut self, change: &Change) -> Result<Option<Vec<Step>>> {
        let (namespace, survey) = (self.namespace, self.survey().await?);
        let is_watched = |row: &Row| is_watched(&survey, row);
        if !change.rows().any(is_watched) {
            return Ok(None);
        }
        let state = namespace.state.read();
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
            None => namespace.survey(self.worker().await?).await,
        }
    }

    /// Finds which rules are broken now, so that every write warns of them and no mended one stays off.
    async fn try_rules(&mut self) -> Result<()> {
        let survey = self.survey().await?;
        let rules: Vec<ClauseId> = {
            let (state, never) = (self.namespace.state.read(), Predicate::new("never", 1));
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
        if self.namespace.state.read().find(id).is_none() {
            return Ok(false);
        }
        let request = json!({"op": "violations", "ns": self.namespace.name, "only": id, "skip": []});
        let worker = self.worker().await?;
        let started = Instant::now();
        match run(worker, &request, WRITE_CHECK_TIME).await {
            Err(Failure { error, rule: Some(rule) }) if !error.is("engine_error") => {
                let rule = excerpt(&rule.text);
                let warning = format!("This integrity rule is suspended, since it fails by itself ({error}): {rule}");
                let pause = if error.is("query_error") { Duration::ZERO } else { started.elapsed() * RETRY_FACTOR };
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

impl Namespace {
    pub(super) fn may_concern_integrity(&self, change: &Change) -> bool {
        let survey = self.known_survey();
        change.rows().any(|row| survey.as_ref().is_none_or(|survey| is_watched(survey, row)))
    }
}

fn is_watched(survey: &Survey, row: &Row) -> bool {
    row.clause.predicate.as_str() == "never/1" || survey.watches(&row.clause.predicate)
}

fn blame(rule: &Rule, mut error: Error) -> Error {
    let (what, hint) = if error.is("timeout") {
        ("overrun its time", "Nothing was stored. Make the rule cheaper, or write less at once.")
    } else {
        ("throw an error", "Nothing was stored. Mend the data or the rule.")
    };
    error.detail = format!("the write makes an integrity rule {what} ({}): {}", error.detail, excerpt(&rule.text));
    error.hint(hint)
}
