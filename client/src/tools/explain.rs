//! `prolog_explain`.

use std::iter::Peekable;

use plkb_common::limits::DEFAULT_PROOF_DEPTH;
use serde_json::{Value, json};

use super::Reply;
use super::declare::tools;
use super::kb::{AS_OF, ASSUME, WITHOUT, clause_source};
use crate::proto::{Attempt, ExplainReply, ExplainRequest, ProofStep};
use crate::{Client, Outcome, Result};

tools! {
    toolset Kb;

    /// Show why a goal holds, with the source of each step, or the goal at which each rule fails. Use
    /// it when an answer is surprising or must be justified. Example: {"goal": "may(ann, deploy)"}
    Reads "prolog_explain" => explain(Explain {
        goal: text("").required(),
        max_depth: limit("").default(DEFAULT_PROOF_DEPTH),
        timeout_ms: limit(""),
        assume: text_or_list(ASSUME),
        without: text_or_list(WITHOUT),
        as_of: text(AS_OF),
    }).in_namespace()
        .essential("holds:boolean text:string");
}

async fn explain(client: Client, given: Explain) -> Result<Reply> {
    let Explain { goal, max_depth, timeout_ms, assume, without, as_of } = given;
    let view = client.view(assume, without, as_of).await?;
    Ok(explain_reply(client.explain(ExplainRequest { goal, max_depth, timeout_ms, view, ..Default::default() }).await?))
}

/// The JSON form of an explanation.
pub fn explain_reply(explained: ExplainReply) -> Reply {
    let ExplainReply { holds, steps, attempts, near, text, revision, warnings, .. } = explained;
    let body = if holds {
        let proof = nodes(&mut steps.iter().peekable(), 0).pop();
        json!({"holds": true, "proof": proof, "text": text, "revision": revision})
    } else {
        let attempts: Value = attempts.iter().map(attempt).collect();
        json!({"holds": false, "attempts": attempts, "near": near, "text": text, "revision": revision})
    };
    Reply::new(body).with_outcome(Outcome::of(holds)).warn(warnings)
}

/// Takes the steps at this depth, each with those below it.
fn nodes<'a>(steps: &mut Peekable<impl Iterator<Item = &'a ProofStep>>, depth: u32) -> Vec<Value> {
    let mut siblings = Vec::new();
    while let Some(step) = steps.next_if(|step| step.depth == depth) {
        let mut node = json!({"goal": step.goal, "by": step.by});
        if let Some(found) = &step.source {
            node["source"] = clause_source(found);
        }
        node["because"] = nodes(steps, depth + 1).into();
        if step.elided {
            node["elided"] = json!(true);
        }
        siblings.push(node);
    }
    siblings
}

fn attempt(attempt: &Attempt) -> Value {
    json!({"rule": attempt.rule, "source": attempt.source.as_ref().map(clause_source), "failed_at": attempt.failed_at})
}
