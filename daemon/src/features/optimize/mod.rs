//! Best plans: a worker grounds the model in a what-if, and the planner has a solver search it.

mod solver;

use std::time::Instant;

use plkb_common::limits::{DEFAULT_PLAN_TIMEOUT_MS, Limits, MAX_LISTING_BYTES};
use plkb_plans::{Model, Number, Outcome, Plan, Value};
use plkb_proto::term::Kind;
use plkb_proto::{Binding, OptimizeReply, OptimizeRequest, Term, View};
use prost::Message;
use serde::Deserialize;

use super::solve::Programs;
use crate::engine::FairQueue;
use crate::error::{Code, Error, Result};
use crate::kb::parse::text::{Pieces, add_warnings};
use crate::kb::{Caller, Kb, read};
use crate::protocol::request::{ModelRule, Part};
use crate::protocol::{Bind, Request};

pub struct Planner {
    queue: FairQueue,
}

/// The reply to [`Request::Ground`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Grounded {
    model: Model,
    /// Calls all that the model does.
    goal: String,
    warnings: Vec<String>,
}

impl Planner {
    pub fn new(limits: &Limits) -> Self {
        Self { queue: FairQueue::new(limits.max_workers, limits.max_queued_calls) }
    }

    pub async fn optimize(
        &self,
        kb: &Kb,
        programs: &Programs,
        caller: &Caller,
        request: OptimizeRequest,
    ) -> Result<OptimizeReply> {
        let time_limit = kb.time_limit(kb.limits.timeout_or(request.timeout_ms, DEFAULT_PLAN_TIMEOUT_MS))?;
        let mut parts = programs.read_rule_bases(&request.rule_bases)?;
        parts.extend(Some(Part { name: None, text: request.model }).filter(|part| !part.text.trim().is_empty()));
        if parts.is_empty() {
            return Err(Error::invalid_argument("model", "it is empty")
                .hint("Send a model, such as: choose(x, 0..9). must(low, x #< 4). objective(max(x))."));
        }
        let _turn = self.queue.enter(&caller.client).await?;
        let namespace = kb.namespace(&caller.namespace).await;
        let rules = rules_of(&parts, &kb.limits)?;
        let view = View { more_assume: parts.iter().map(|part| part.text.clone()).collect(), ..View::default() };
        let mut reading =
            read::prepare_reading(&namespace, caller, Some(&view)).await.map_err(|error| in_part(error, &parts))?;
        let deadline = Instant::now() + time_limit;
        let grounding = reading.worker.start(&Request::Ground { rules: &rules }, time_limit).await?;
        let Grounded { model, goal, warnings: more } = grounding.reply().await?;
        reading.refuse_incomplete(&namespace, &goal).await?;
        reading.narrow_warnings(&namespace, &goal, &Bind::default()).await;
        let read::Reading { worker, revision, mut warnings } = reading;
        drop(worker);
        add_warnings(&mut warnings, more);
        let mut reply = reply_of(solver::solve(model, deadline, kb.limits.max_memory_bytes).await?);
        reply.warnings.splice(0..0, warnings);
        if reply.encoded_len() > MAX_LISTING_BYTES {
            let detail = format!("the plan is over the {MAX_LISTING_BYTES} bytes of a reply");
            return Err(Error::new(Code::ResourceLimit, detail).hint("Plan one part at a time."));
        }
        Ok(OptimizeReply { revision: revision.0, ..reply })
    }
}

fn rules_of(parts: &[Part], limits: &Limits) -> Result<Vec<ModelRule>> {
    let mut rules = Vec::new();
    for part @ Part { name, text } in parts {
        let pieces = Pieces::of_argument(text, "model", limits).map_err(|error| in_rule_base(error, part))?;
        rules.extend(pieces.pieces.iter().enumerate().map(|(index, piece)| {
            let (place, line) = match name {
                Some(name) => (format!("line {} of the rule base {name}", piece.line), 0),
                None => (format!("line {}", piece.line), piece.line),
            };
            ModelRule { text: pieces.text_of(index).into_owned(), place, line }
        }));
    }
    Ok(rules)
}

/// An error in assuming the parts names the model or the rule base, and not the what-if.
fn in_part(error: Error, parts: &[Part]) -> Error {
    match (0..parts.len()).find(|index| error.argument == format!("more_assume[{index}]")) {
        Some(index) => in_rule_base(error.argument("model"), &parts[index]),
        None if error.argument == "assume" => error.argument("model"),
        None => error,
    }
}

fn in_rule_base(mut error: Error, part: &Part) -> Error {
    let Some(name) = &part.name else { return error };
    error.detail = format!("line {} of the rule base {name}: {}", error.line.max(1), error.detail);
    (error.line, error.column) = (0, 0);
    error.argument("rule_bases")
}

fn reply_of(outcome: Outcome) -> OptimizeReply {
    let with_status = |status: &str| OptimizeReply { status: status.into(), ..OptimizeReply::default() };
    let with_plan = |status, Plan { values, objective, unmet }| {
        let binding = |(name, value)| {
            let kind = match value {
                Value::Integer(number) => Kind::Integer(number as i64),
                Value::Atom(text) => Kind::Atom(text),
            };
            Binding { name, value: Some(Term { kind: Some(kind) }) }
        };
        let values = values.into_iter().map(binding).collect();
        OptimizeReply { values, objective: Some(term(&objective)), unmet, ..with_status(status) }
    };
    match outcome {
        Outcome::Optimal(plan) => with_plan("optimal", plan),
        Outcome::Feasible(plan, bound) => {
            let warning = "Time ran out, so a better plan may exist, but none beats the bound. Raise <<timeout_ms>> to look further.";
            OptimizeReply { bound: Some(term(&bound)), warnings: vec![warning.into()], ..with_plan("feasible", plan) }
        }
        Outcome::Infeasible { conflict, is_minimal } => {
            let warning = "These cannot hold together, but time ran out before each was shown to be needed. Raise <<timeout_ms>> for a shorter conflict.";
            let warnings = Vec::from_iter((!is_minimal).then(|| warning.into()));
            OptimizeReply { conflict, warnings, ..with_status("infeasible") }
        }
        Outcome::Unknown => {
            let warning = "Time ran out with no plan, and no proof that there is none. Raise <<timeout_ms>>, narrow the domains, or turn some must/2 into prefer/3.";
            OptimizeReply { warnings: vec![warning.into()], ..with_status("unknown") }
        }
    }
}

fn term(&Number { numerator, denominator }: &Number) -> Term {
    let whole = numerator / denominator;
    let kind = if numerator % denominator != 0 {
        Kind::Float(numerator as f64 / denominator as f64)
    } else if whole.abs() <= 1 << 53 {
        Kind::Integer(whole as i64)
    } else {
        Kind::Number(whole.to_string())
    };
    Term { kind: Some(kind) }
}
