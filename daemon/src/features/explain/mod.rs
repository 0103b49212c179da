//! Why a goal holds or fails: a worker finds the steps, and the store knows where their clauses are from.

mod explanation;

use plkb_common::limits::{DEFAULT_PROOF_DEPTH, DEFAULT_PROOF_STEPS, MAX_PROOF_DEPTH, MAX_PROOF_STEPS};
use plkb_proto::{ExplainReply, ExplainRequest};

use crate::error::Result;
use crate::kb::read::{self, Reading};
use crate::kb::{Caller, Kb};
use crate::protocol::event::ExplainEvent;
use crate::protocol::request::ProofBounds;
use crate::protocol::{Bind, Request};

pub use explanation::with_sources;

pub async fn explain(kb: &Kb, caller: &Caller, request: &ExplainRequest) -> Result<ExplainReply> {
    kb.check_term("goal", &request.goal)?;
    let time_limit = kb.time_limit(request.timeout_ms)?;
    let depth = if request.max_depth == 0 { DEFAULT_PROOF_DEPTH } else { request.max_depth.min(MAX_PROOF_DEPTH) };
    let max_steps = if depth > DEFAULT_PROOF_DEPTH { MAX_PROOF_STEPS } else { DEFAULT_PROOF_STEPS };
    let bounds = ProofBounds { depth, max_steps, seconds: time_limit.as_secs_f64() };
    let bind = &Bind::new(&request.bind, &request.bind_json)?;
    let ask = Request::Explain { goal: &request.goal, bind, strict_negation: request.strict_negation, bounds };
    let namespace = kb.namespace(&caller.namespace).await;
    let mut reading = read::prepare_reading(&namespace, caller, request.view.as_ref()).await?;
    if request.strict_negation {
        reading.refuse_skipped(&namespace, &request.goal, bind).await?;
    }
    reading.narrow_warnings(&namespace, &request.goal, bind).await;
    reading.warn_of_unbound(request.view.as_ref(), bind);
    let Reading { mut worker, revision, mut warnings } = reading;
    let mut settled = None;
    let mut call = worker.start(&ask, time_limit).await?;
    let outcome = call.finish(|ExplainEvent::Settled(bare)| settled = Some(bare)).await;
    drop(worker);
    // If the steps do not come in time, whether the goal holds is still known.
    let explanation = outcome.or_else(|error| settled.ok_or(error))?;
    if request.max_depth > MAX_PROOF_DEPTH {
        warnings.push(format!("At most {MAX_PROOF_DEPTH} levels are shown. Explain an elided goal to see more."));
    }
    let mut reply = with_sources(explanation, &namespace, revision)?;
    reply.warnings.splice(0..0, warnings);
    Ok(reply)
}
