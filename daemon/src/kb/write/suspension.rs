//! Finds the integrity rules that a hand edit left unable to run.
//!
//! A *trial* runs a rule from scratch on the stored clauses. A rule has at most one after a hand edit or a start,
//! unless it fails: every write is checked, so no write can break a rule that has passed.

use std::sync::Arc;

use plkb_common::limits::{MAX_CLAUSES_OF_ENDLESS_RULE, RULE_TRIAL_TIME, WRITE_CHECK_TIME};

use super::integrity::{Cause, Failure, IntegrityCheck, run_rules};
use super::transaction::begin;
use crate::clause::{ClauseId, Kind, Predicate};
use crate::error::{Error, Result, excerpt};
use crate::kb::namespace::skipped::weakened_rules;
use crate::kb::{Caller, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::{IntegrityRule, Survey};
use crate::store::state::Change;

/// Each suspended rule, with an error that names it and says why.
pub async fn suspended_rules(namespace: &Arc<Namespace>, caller: &Caller) -> Result<Vec<(ClauseId, Error)>> {
    if !namespace.state().has_rules(&Predicate::integrity_rules()) {
        return Ok(Vec::new());
    }
    let mut transaction = begin(namespace, caller, &[]).await?;
    let mut check = IntegrityCheck { namespace, writer: &mut transaction.writer, worker: &mut transaction.worker };
    let survey = check.survey().await?;
    check.try_small_rules(&survey).await?;
    check.try_rules(survey.rules.iter(), false).await?;
    let outcomes = &check.writer.trials.outcomes;
    Ok(survey.rules.iter().filter_map(|rule| Some((rule.id, outcomes.get(&rule.id)?.clone()?))).collect())
}

/// A warning for each fault in the files that may keep a rule from finding a violation.
pub async fn rules_missing_clauses(namespace: &Namespace, caller: &Caller) -> Result<Vec<String>> {
    let survey = match namespace.known_survey() {
        Some(survey) => survey,
        None => namespace.survey(&mut namespace.writing_worker(&caller.client).await?).await?,
    };
    Ok(weakened_rules(&namespace.state(), &survey, None))
}

impl IntegrityCheck<'_, '_> {
    /// These trials are cheap. The other rules have theirs only when a check fails, or for a report.
    pub async fn try_small_rules(&mut self, survey: &Survey) -> Result<()> {
        if !self.writer.trials.small_rules_tried {
            let small: Vec<_> = survey.rules.iter().filter(|rule| self.is_small(rule)).collect();
            self.try_rules(small.into_iter(), true).await?;
            self.writer.trials.small_rules_tried = true;
        }
        Ok(())
    }

    /// Whether the rule fails in this way without the write too, because of a hand edit.
    pub async fn is_suspended_for(&mut self, survey: &Survey, id: ClauseId, cause: Cause) -> Result<bool> {
        let Some(rule) = survey.rules.iter().find(|rule| rule.id == id) else { return Ok(false) };
        let is_small = self.is_small(rule);
        if cause == Cause::Overruns && !is_small {
            return Ok(false);
        }
        self.try_rules(std::iter::once(rule), is_small).await?;
        Ok(self.writer.trials.suspended().any(|(other, error)| other == id && Cause::of(error) == Some(cause)))
    }

    /// After a change has passed its check, which left out the `skipped` rules. It may mend a suspended rule.
    pub fn note_change(&mut self, survey: &Survey, change: &Change, skipped: &[ClauseId]) {
        let trials = &mut self.writer.trials;
        let only_facts = change.rows().all(|row| row.clause.kind == Kind::Fact);
        // A trial that overruns is slow, and this check has just shown that it would.
        let still_overruns =
            |id, error: &Error| only_facts && skipped.contains(&id) && Cause::of(error) == Some(Cause::Overruns);
        let may_be_mended = |&(id, error): &(ClauseId, &Error)| {
            let rule = survey.rules.iter().find(|rule| rule.id == id);
            let reads_change = |rule: &IntegrityRule| change.rows().any(|row| rule.reads(&row.clause.predicate));
            (!only_facts || rule.is_none_or(reads_change)) && !still_overruns(id, error)
        };
        for id in trials.suspended().filter(may_be_mended).map(|(id, _)| id).collect::<Vec<_>>() {
            trials.outcomes.remove(&id);
            trials.small_rules_tried = false;
        }
        // A new rule has just run from scratch.
        let rules = change.added.iter().map(|row| &row.clause).filter(|clause| clause.kind == Kind::Rule);
        for rule in rules.filter(|clause| clause.predicate.is_integrity_rule()) {
            if !survey.rules.iter().any(|stored| stored.id == rule.id) {
                trials.outcomes.insert(rule.id, None);
            }
        }
    }

    /// Tries those that have had no trial. Overrunning counts against them only if they `are_small`.
    async fn try_rules(&mut self, rules: impl Iterator<Item = &IntegrityRule>, are_small: bool) -> Result<()> {
        let cpu_time = if are_small { RULE_TRIAL_TIME } else { WRITE_CHECK_TIME };
        let mut waiting: Vec<_> = rules.map(|rule| rule.id).collect();
        let outcomes = &mut self.writer.trials.outcomes;
        loop {
            waiting.retain(|id| !outcomes.contains_key(id));
            if waiting.is_empty() {
                return Ok(());
            }
            let request = Request::Violations { only: Some(&waiting), skip: &[], is_gate: false };
            let Err(Failure { mut error, begun }) = run_rules(self.worker.get().await?, &request, cpu_time).await
            else {
                outcomes.extend(waiting.iter().map(|&id| (id, None)));
                return Ok(());
            };
            let Some(((rule, passed), cause)) = begun.split_last().zip(Cause::of(&error)) else { return Err(error) };
            outcomes.extend(passed.iter().map(|rule| (rule.id, None)));
            // Otherwise the rules before it may have used the time, and it goes first in the next round.
            if cause == Cause::Throws || passed.is_empty() {
                error.detail = format!(
                    "This integrity rule is suspended, since it cannot run on what is stored ({error}): {}",
                    excerpt(&rule.text)
                );
                let error =
                    error.hint("Mend the rule or the data. Until then, writes that it cannot check are stored.");
                outcomes.insert(rule.id, (cause == Cause::Throws || are_small).then_some(error));
            }
        }
    }

    /// Whether it reads so few clauses that their number cannot be why it overruns.
    fn is_small(&self, rule: &IntegrityRule) -> bool {
        let state = self.namespace.state();
        let count = |predicate| state.total(predicate);
        let clauses = rule.reads.as_ref().map_or_else(|| state.clause_count(), |reads| reads.iter().map(count).sum());
        clauses <= MAX_CLAUSES_OF_ENDLESS_RULE
    }
}
