//! Interviews and published tools. Nothing is kept between rounds: each runs the goal with the answers so far.

use std::collections::HashSet;

use plkb_common::limits::{DEFAULT_PROOF_DEPTH, DEFAULT_PROOF_STEPS};
use plkb_common::names::DEFAULT_NAMESPACE;
use plkb_proto::{
    InterviewQuestion, InterviewReply, InterviewRequest, ListPublishedReply, PublishedInput, PublishedTool,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::clause::Predicate;
use crate::error::Result;
use crate::explain::Explanation;
use crate::kb::{CHORE_TIME, Caller, Kb, Namespace, Reading, value};
use crate::store::layer::Layer;

/// The reply to `interview` in docs/engine.md.
#[derive(Deserialize)]
struct Round {
    columns: Vec<String>,
    question: Option<Question>,
    #[serde(default)]
    rows: Vec<Solution>,
    explanation: Option<Explanation>,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Question {
    id: String,
    text: String,
    form: String,
    choices: Vec<String>,
}

#[derive(Deserialize)]
struct Solution {
    row: Vec<Value>,
    constraints: Vec<String>,
}

#[derive(Deserialize)]
struct Published {
    tools: Vec<Tool>,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
    description: String,
    /// Each key, and whether it takes a number.
    inputs: Vec<(String, bool)>,
    outputs: Vec<String>,
    asks: bool,
}

pub async fn round(kb: &Kb, caller: &Caller, request: &InterviewRequest) -> Result<InterviewReply> {
    let time_limit = kb.time_limit(request.timeout_ms)?;
    let answers: Vec<_> = request.answers.iter().map(|each| [&each.id, &each.answer]).collect();
    let mut ask = json!({
        "op": "interview", "answers": answers, "values_as_text": request.values_as_text,
        "depth": DEFAULT_PROOF_DEPTH, "max_steps": DEFAULT_PROOF_STEPS, "seconds": time_limit.as_secs_f64(),
        "max_rows": kb.limits.max_reply_rows + 1,
    });
    let namespace = kb.namespace(if request.tool.is_empty() { &caller.namespace } else { DEFAULT_NAMESPACE }).await;
    if request.tool.is_empty() {
        kb.check_term("goal", &request.goal)?;
        (ask["goal"], ask["bind"]) = (json!(request.goal), json!(request.arguments));
    } else {
        (ask["tool"], ask["facts"]) = (json!(request.tool), json!(tool_facts(&namespace)));
        ask["arguments"] = json!(Vec::from_iter(&request.arguments));
    }
    let Reading { mut worker, steps, revision, mut warnings } = namespace.reading(caller, None).await?;
    let round: Round = worker.call(&Reading::request(&namespace, &steps, &ask), time_limit).await?;
    drop(worker);

    warnings.extend(round.warnings);
    let explained = round.explanation.map(|found| found.placed(&namespace, revision)).transpose()?.unwrap_or_default();
    warnings.extend(explained.warnings);
    let (found, mut bytes) = (round.rows.len(), 0);
    let rows = round.rows.into_iter().map(|solution| value::row(solution.row, solution.constraints));
    let rows = rows.take(kb.limits.max_reply_rows as usize).take_while(|row| {
        bytes += value::json_bytes(&round.columns, row) as u64;
        bytes <= kb.limits.max_reply_bytes
    });
    let rows: Vec<_> = rows.collect();
    Ok(InterviewReply {
        error: None,
        question: (round.question).map(|Question { id, text, form, choices }| InterviewQuestion {
            id,
            text,
            form,
            choices,
        }),
        columns: round.columns,
        truncated: rows.len() < found,
        rows,
        proof: explained.text,
        revision,
        warnings,
    })
}

pub async fn published(kb: &Kb, caller: &Caller) -> Result<ListPublishedReply> {
    let namespace = kb.namespace(DEFAULT_NAMESPACE).await;
    let (facts, mut reply) = (tool_facts(&namespace), ListPublishedReply::default());
    if facts.is_empty() {
        return Ok(reply);
    }
    let ask = json!({"op": "published", "ns": DEFAULT_NAMESPACE, "facts": facts});
    let found: Published = namespace.worker(&caller.client).await?.call(&ask, CHORE_TIME).await?;
    let mut names = HashSet::new();
    for Tool { name, description, inputs, outputs, asks } in found.tools {
        if names.insert(name.clone()) {
            let inputs = inputs.into_iter().map(|(key, number)| PublishedInput { key, number }).collect();
            reply.tools.push(PublishedTool { name, description, inputs, outputs, asks });
        } else {
            reply.warnings.push(format!("The tool {name} is published more than once, and the first counts."));
        }
    }
    Ok(reply)
}

/// The text of each `mcp_tool/4` fact that the operator wrote. An agent's could plant words in another's context.
fn tool_facts(namespace: &Namespace) -> Vec<String> {
    let (state, predicate) = (namespace.state.read(), Predicate::new("mcp_tool", 4));
    let mut facts = Vec::new();
    for (_, document) in state.files_of(&predicate).filter(|(file, _)| file.layer() == Layer::Core) {
        let entries = document.entries().filter(|entry| entry.predicate == predicate);
        facts.extend(entries.map(|entry| document.text_of(entry).into_owned()));
    }
    facts
}
