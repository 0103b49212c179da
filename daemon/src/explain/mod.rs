//! Why a goal holds or fails: a worker finds the steps, and the store knows where their clauses are from.

mod explanation;

use plkb_common::limits::{DEFAULT_PROOF_DEPTH, DEFAULT_PROOF_STEPS, MAX_PROOF_DEPTH, MAX_PROOF_STEPS};
use plkb_proto::{ExplainReply, ExplainRequest};
use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::kb::{Caller, Kb, Reading};
pub use explanation::Explanation;

/// Sent once the goal is settled, before its steps are looked for.
#[derive(Deserialize)]
struct Settled {
    settled: Option<Explanation>,
}

pub async fn explain(kb: &Kb, caller: &Caller, request: &ExplainRequest) -> Result<ExplainReply> {
    kb.check_term("goal", &request.goal)?;
    let time_limit = kb.time_limit(request.timeout_ms)?;
    let depth = if request.max_depth == 0 { DEFAULT_PROOF_DEPTH } else { request.max_depth.min(MAX_PROOF_DEPTH) };
    let ask = json!({
        "op": "explain", "goal": request.goal, "bind": request.bind, "strict_negation": request.strict_negation,
        "depth": depth, "max_steps": if depth > DEFAULT_PROOF_DEPTH { MAX_PROOF_STEPS } else { DEFAULT_PROOF_STEPS },
        "seconds": time_limit.as_secs_f64(),
    });
    let namespace = kb.namespace(&caller.namespace).await;
    let Reading { mut worker, steps, revision, mut warnings } =
        namespace.reading(caller, request.view.as_ref()).await?;
    let mut settled = None;
    let mut call = worker.start(&Reading::request(&namespace, &steps, &ask), time_limit).await?;
    let outcome = call.finish(|event: Settled| settled = event.settled.or(settled.take())).await;
    drop(worker);
    let explanation: Explanation = outcome.or_else(|error| settled.ok_or(error))?;
    if request.max_depth > MAX_PROOF_DEPTH {
        warnings.push(format!("At most {MAX_PROOF_DEPTH} levels are shown. Explain an elided goal to see more."));
    }
    let mut reply = explanation.placed(&namespace, revision)?;
    reply.warnings.splice(0..0, warnings);
    Ok(reply)
}
