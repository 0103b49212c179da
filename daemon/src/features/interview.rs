//! Interviews and published tools. Nothing is kept between rounds: each runs the goal with the answers so far.

use std::collections::HashSet;

use plkb_common::limits::{DEFAULT_PROOF_DEPTH, DEFAULT_PROOF_STEPS};
use plkb_common::names::DEFAULT_NAMESPACE;
use plkb_common::sizes::first_within;
use plkb_proto::{
    InterviewQuestion, InterviewReply, InterviewRequest, ListPublishedReply, PublishedInput, PublishedTool,
};

use super::explain::with_sources;
use crate::clause::Predicate;
use crate::error::Result;
use crate::kb::read::{self, Reading};
use crate::kb::{Caller, Declaration, Kb};
use crate::protocol::reply::{Published, Question, Round, Tool};
use crate::protocol::request::{ProofBounds, Subject};
use crate::protocol::{Bind, Request, value};
use crate::store::layer::Layer;
use crate::store::state::State;

const UNPUBLISHED: &str =
    "This mcp_tool/4 fact publishes no tool: only those in the core layer do. Ask the operator to put it there.";

pub const DECLARATIONS: [Declaration; 2] = [
    Declaration { name: "askable", defines_predicate: true, warning: |_| None },
    Declaration {
        name: "mcp_tool",
        defines_predicate: false,
        warning: |row| {
            (row.clause.predicate == tool_predicate() && row.file.layer() != Layer::Core).then_some(UNPUBLISHED)
        },
    },
];

fn tool_predicate() -> Predicate {
    Predicate::new("mcp_tool", 4)
}

pub async fn round(kb: &Kb, caller: &Caller, request: &InterviewRequest) -> Result<InterviewReply> {
    let time_limit = kb.time_limit(request.timeout_ms)?;

    let namespace = kb.namespace(if request.tool.is_empty() { &caller.namespace } else { DEFAULT_NAMESPACE }).await;
    let bind = &Bind::new(&request.arguments, &request.bind_json)?;
    let subject = if request.tool.is_empty() {
        kb.check_term("goal", &request.goal)?;
        Subject::Goal { goal: &request.goal, bind }
    } else {
        let facts = namespace.with_state(tool_facts);
        Subject::Tool { tool: &request.tool, facts, arguments: Vec::from_iter(&request.arguments) }
    };
    let ask = Request::Interview {
        subject,
        answers: request.answers.iter().map(|each| (&*each.id, &*each.answer)).collect(),
        max_rows: kb.limits.max_reply_rows + 1,
        values_as_text: request.values_as_text,
        bounds: ProofBounds {
            depth: DEFAULT_PROOF_DEPTH,
            max_steps: DEFAULT_PROOF_STEPS,
            seconds: time_limit.as_secs_f64(),
        },
    };
    let Reading { mut worker, revision, mut warnings } = read::prepare_reading(&namespace, caller, None).await?;
    let round: Round = worker.start(&ask, time_limit).await?.reply().await?;
    drop(worker);

    if let Some(depends) = &round.depends {
        namespace.drop_unrelated(&mut warnings, depends);
    }
    warnings.extend(round.warnings);
    let explained =
        round.explanation.map(|found| with_sources(found, &namespace, revision)).transpose()?.unwrap_or_default();
    warnings.extend(explained.warnings);
    let (found, max) = (round.rows.len(), (kb.limits.max_reply_rows, kb.limits.max_reply_bytes));
    let rows = round.rows.into_iter().map(|solution| value::row(solution.row, solution.constraints));
    let rows: Vec<_> = first_within(rows, max, |row| value::json_bytes(&round.columns, row)).collect();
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
        revision: revision.0,
        warnings,
    })
}

pub async fn published(kb: &Kb, caller: &Caller) -> Result<ListPublishedReply> {
    let namespace = kb.namespace(DEFAULT_NAMESPACE).await;
    let (facts, mut reply) = (namespace.with_state(tool_facts), ListPublishedReply::default());
    if facts.is_empty() {
        return Ok(reply);
    }

    let found: Published = namespace.worker(&caller.client).await?.ask(&Request::Published { facts: &facts }).await?;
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

/// The text of each `mcp_tool/4` fact that the operator wrote. An agent's facts do not count,
/// since a tool's description would put that agent's words in every other agent's context.
fn tool_facts(state: &State) -> Vec<String> {
    let (predicate, mut facts) = (tool_predicate(), Vec::new());
    for (_, document) in state.files_of(&predicate).filter(|(file, _)| file.layer() == Layer::Core) {
        let entries = document.entries().filter(|entry| entry.predicate == predicate);
        facts.extend(entries.map(|entry| document.text_of(entry).into_owned()));
    }
    facts
}
