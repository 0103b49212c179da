//! Gates over the rules: audits, which list what is wrong and where, and tests of the rules themselves.

mod places;
mod rule_tests;

use plkb_common::limits::{DEFAULT_AUDIT_TIMEOUT_MS, MAX_VIOLATION_PLACES};
use plkb_proto::{AuditReply, AuditRequest, Violation};

use self::places::Places;
pub use self::rule_tests::test_rules;
use crate::error::Result;
use crate::kb::read::{self, Origin, Reading};
use crate::kb::{Caller, Kb};
use crate::protocol::reply::{Audited, Found};
use crate::protocol::{Bind, Request};

/// What an audit with no goal depends on.
const USUAL_GOAL: &str = "violation(_) ; never(_)";

pub async fn audit(kb: &Kb, caller: &Caller, request: &AuditRequest) -> Result<AuditReply> {
    let goal = Some(request.goal.as_str()).filter(|goal| !goal.trim().is_empty());
    goal.map(|goal| kb.check_term("goal", goal)).transpose()?;
    let time_limit = kb.time_limit(kb.limits.timeout_or(request.timeout_ms, DEFAULT_AUDIT_TIMEOUT_MS))?;
    let namespace = kb.namespace(&caller.namespace).await;
    let mut reading = read::prepare_reading(&namespace, caller, request.view.as_ref()).await?;
    reading.refuse_incomplete(&namespace, goal.unwrap_or(USUAL_GOAL)).await?;
    reading.narrow_warnings(&namespace, goal.unwrap_or(USUAL_GOAL), &Bind::default()).await;
    let Reading { mut worker, revision, mut warnings } = reading;
    let ask = Request::Audit { goal, limit: request.limit, seconds: time_limit.as_secs_f64() };
    let Audited { violations, total, warnings: more } = worker.start(&ask, time_limit).await?.reply().await?;
    drop(worker);
    warnings.extend(more);
    let clauses = violations.iter().flat_map(|found| found.facts.iter().chain(&found.rules)).copied();
    let (origins, places) = (read::origins(&namespace, clauses, revision)?, Places::of(&namespace));
    let violation = |Found { what, facts, rules }| {
        let mut stored: Vec<&Origin> = facts.iter().filter_map(|id| origins.get(id)).collect();
        stored.sort_by_key(|origin| !origin.file.is_of_source());
        stored.extend(
            rules.iter().find_map(|id| origins.get(id)).filter(|_| facts.iter().all(|id| !origins.contains_key(id))),
        );
        let distinct = indexmap::IndexSet::<_>::from_iter(stored.iter().map(|origin| (&origin.file, origin.line)));
        let places = distinct.into_iter().take(MAX_VIOLATION_PLACES).map(|(file, line)| places.of_clause(file, line));
        Violation { what, places: places.collect() }
    };
    let violations = violations.into_iter().map(violation).collect();
    Ok(AuditReply { error: None, violations, total, revision: revision.0, warnings })
}
