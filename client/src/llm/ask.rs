//! A question in plain language, answered by running the program that a model writes for it.

use serde_json::{Value, json};

use super::Model;
use super::conversation::{Conversation, unusable};
use super::extract::{self, Program};
use super::knowledge::{describe_knowledge, knowledge_query, lines_that_fit, undefined_predicate};
use crate::proto::{ExecuteRequest, QueryRequest};
use crate::reply::Reply;
use crate::{Client, Error, Outcome, Result, values};

const MAX_SOLUTIONS: u64 = 100;
const QUERY_LINE: &str = "The last line of the code must be the query, such as: ?- answer(X).";

/// What the model's program runs over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The saved rule bases that it names, as a one-off program.
    RuleBases,
    /// The knowledge base, which it cannot change.
    KnowledgeBase,
}

/// Has the model write a program and a query, runs them, and hands back any error for repair.
///
/// The reply has `program`, `query`, `repairs` and `solutions`, or the last error beside the last program.
pub async fn ask(client: &Client, model: &Model, question: &str, source: Source) -> Result<Reply> {
    if question.trim().is_empty() {
        return Err(Error::invalid("the question is empty"));
    }
    let mut conversation = match source {
        Source::RuleBases => {
            let system = format!("{}{}", include_str!("prompts/program.txt"), describe_rule_bases(client).await?);
            let example = include_str!("prompts/program_example.txt");
            Conversation::new(model, system, question).after_example("Pens cost 3 each. What do 4 cost?", example)
        }
        Source::KnowledgeBase => {
            let system = format!("{}{}", include_str!("prompts/goal.txt"), describe_knowledge(client).await?);
            Conversation::new(model, system, question)
        }
    };
    let mut program = Program::default();
    let reply = converse(client, &mut conversation, source, &mut program).await;
    let mut reply = reply.unwrap_or_else(Reply::from);
    reply.body["program"] = program.code.into();
    reply.body["query"] = program.query.into();
    reply.body["repairs"] = conversation.repairs.into();
    Ok(reply.with_any("rule_bases", program.rule_bases))
}

async fn converse(
    client: &Client,
    conversation: &mut Conversation<'_>,
    source: Source,
    last: &mut Program,
) -> Result<Reply> {
    loop {
        let Some(program) = extract::program(&conversation.reply().await?) else {
            conversation.repair(unusable("it has no line that starts with ?-").with_hint(QUERY_LINE))?;
            continue;
        };
        *last = program;
        let ran = match source {
            Source::RuleBases => run_alone(client, last).await,
            Source::KnowledgeBase => run_on_knowledge(client, last).await,
        };
        match ran {
            Ok(reply) => return Ok(reply),
            Err(fault) => conversation.repair(fault)?,
        }
    }
}

async fn describe_rule_bases(client: &Client) -> Result<String> {
    let bases = client.list_rule_bases().await?.rule_bases;
    let lines = lines_that_fit(bases.iter().map(|base| format!("{}: {} {:?}", base.name, base.description, base.tags)));
    let intro = "\nTo load saved rule bases first, start with a comment such as `% rule_bases: a, b`. There are:\n";
    Ok(if lines.is_empty() { lines } else { format!("{intro}{lines}") })
}

async fn run_alone(client: &Client, program: &Program) -> Result<Reply> {
    let Program { code: prolog_code, query, rule_bases } = program.clone();
    let request = ExecuteRequest { prolog_code, query, rule_bases, max_results: MAX_SOLUTIONS, ..Default::default() };
    let mut run = client.execute(request).await?;
    Error::check(&mut run.error, &mut run.warnings)?;
    if run.halted {
        return Err(unusable("the program halted before its query had an answer"));
    }
    let reply = answer(values::rows(&run.columns, &run.rows), run.truncated).with_any("output", run.printed);
    Ok(reply.with_any("prolog_warnings", run.prolog_warnings).warn(run.warnings))
}

async fn run_on_knowledge(client: &Client, program: &Program) -> Result<Reply> {
    let request = QueryRequest { limit: MAX_SOLUTIONS, ..knowledge_query(program) };
    let mut found = client.query(request).await?.collect().await?;
    Error::check(&mut found.end.error, &mut found.end.warnings)?;
    undefined_predicate(&found.end.warnings)?;
    Ok(answer(values::rows(&found.columns, &found.rows), !found.end.exhausted).warn(found.end.warnings))
}

fn answer(solutions: Value, truncated: bool) -> Reply {
    let outcome = Outcome::of(solutions.get(0).is_some());
    Reply::new(json!({"solutions": solutions, "truncated": truncated})).with_outcome(outcome)
}
