//! The tools for one-off programs and rule bases, in prolog-reasoner's shapes.

use plkb_common::limits::{DEFAULT_PROGRAM_RESULTS, DEFAULT_PROGRAM_TIMEOUT_MS, MAX_PROGRAM_RESULTS};
use serde_json::{Value, json};

use super::Effect::{Reads, Removes};
use super::Toolset::Solve;
use super::{Arguments, Call, Param, Reply, Tool};
use crate::proto::{ExecuteReply, ExecuteRequest, Stage};
use crate::{Error, Outcome, Result, values};

pub(super) fn tools() -> Vec<Tool> {
    let name = || Param::text("name", "").required();
    let rule_base_tools = [
        Tool::new(
            "save_rule_base",
            Solve,
            Removes,
            "Keep Prolog code for reuse in execute_prolog, replacing any of that name. Example: {\"name\": \"tax\", \
             \"content\": \"% description: Sales tax\\n% tags: shop\\nrate(book, 7).\"}",
            save,
        )
        .params([name(), Param::text("content", "").required()]),
        Tool::new("list_rule_bases", Solve, Reads, "See which rule bases execute_prolog can load. Example: {}", list),
        Tool::new("get_rule_base", Solve, Reads, "Read a rule base before using it. Example: {\"name\": \"tax\"}", get)
            .params([name()]),
        Tool::new(
            "delete_rule_base",
            Solve,
            Removes,
            "Delete a rule base that is no longer needed. Example: {\"name\": \"tax\"}",
            delete,
        )
        .params([name()]),
    ];
    let execute = Tool::new(
        "execute_prolog",
        Solve,
        Reads,
        "Solve a puzzle, schedule or calculation by running a whole SWI-Prolog program, with clpfd, clpq, tabling or \
         assert. It does not see the knowledge base, and nothing is kept. Example: {\"prolog_code\": \
         \":- use_module(library(clpfd)). p(X) :- X in 1..9, X*X #= 49.\", \"query\": \"p(X)\"}",
        execute,
    )
    .params([
        Param::text("prolog_code", "May be empty").required(),
        Param::text("query", "").required(),
        Param::texts("rule_bases", "Saved rule bases to load first"),
        Param::limit("max_results", &format!("Default {DEFAULT_PROGRAM_RESULTS}")).at_most(MAX_PROGRAM_RESULTS),
        Param::flag("trace", "Give each solution's proof").default(false),
        Param::limit("timeout_ms", "").default(DEFAULT_PROGRAM_TIMEOUT_MS),
    ])
    .fails_as(|error, arguments| execute_refusal(error, &arguments.text("query")));
    [execute].into_iter().chain(rule_base_tools.map(|tool| tool.fails_as(rule_base_refusal))).collect()
}

async fn execute(Call { client, arguments }: Call) -> Result<Reply> {
    let max_results = arguments.whole("max_results");
    let request = ExecuteRequest {
        prolog_code: arguments.text("prolog_code"),
        query: arguments.text("query"),
        rule_bases: arguments.texts("rule_bases"),
        max_results,
        max_bytes: if max_results == 0 { client.config().limits.max_reply_bytes } else { 0 },
        trace: arguments.flag("trace"),
        timeout_ms: arguments.whole("timeout_ms"),
        values_as_text: client.values_as_text(),
        ..Default::default()
    };
    let (query, trace) = (request.query.clone(), request.trace);
    Ok(execute_reply(client.execute(request).await?, &query, trace))
}

/// The JSON form of a program's run, whether or not it had a fault.
pub fn execute_reply(run: ExecuteReply, query: &str, trace: bool) -> Reply {
    let stage = run.failed_in();
    let mut metadata = json!({
        "execution_time_ms": run.execution_time_ms, "result_count": run.rows.len(), "truncated": run.truncated,
        "rule_bases_used": run.rule_bases_used,
    });
    let extras = [
        ("rule_base_load_ms", json!(run.rule_base_load_ms), !run.rule_bases_used.is_empty()),
        ("prolog_warnings", json!(run.prolog_warnings), !run.prolog_warnings.is_empty()),
        ("proof_trace", json!(run.proof_trace), trace),
        ("output_truncated", json!(true), run.output_truncated),
        ("halted", json!(true), run.halted),
    ];
    for (key, value, _) in extras.into_iter().filter(|extra| extra.2) {
        metadata[key] = value;
    }
    if let Some(error) = &run.error {
        metadata["error_code"] = json!(match stage {
            _ if error.code == "timeout" => "EXEC_002",
            Stage::Loading => "EXEC_001",
            _ => "EXEC_003",
        });
        metadata["error_category"] = json!(error.code);
        metadata["error_explanation"] = json!(error.hint);
    }
    let body = json!({
        "success": run.error.is_none(), "output": run.output, "query": query,
        "error": run.error.as_ref().map(|error| &error.detail),
        "solutions": values::rows(&run.columns, &run.rows), "metadata": metadata,
    });
    let reply = match run.error {
        Some(error) => Reply::failure(body, error.into()),
        None => Reply::new(body).with_outcome(Outcome::of(!run.rows.is_empty() || run.truncated || run.halted)),
    };
    reply.warn(run.warnings)
}

/// The JSON form of an error that kept a program from running.
pub fn execute_refusal(error: &Error, query: &str) -> Value {
    let Some(code) = rule_base_code(error) else { return plain_refusal(error) };
    let metadata = json!({"error_code": code, "error_category": "unknown", "error_explanation": error.hint});
    json!({"success": false, "output": "", "query": query, "error": error.detail, "solutions": [], "metadata": metadata})
}

fn rule_base_refusal(error: &Error, _: &Arguments) -> Value {
    match rule_base_code(error) {
        Some(code) => json!({"success": false, "error": error.detail, "error_code": code, "hint": error.hint}),
        None => plain_refusal(error),
    }
}

/// For the errors that any tool can have, which keep their usual keys.
fn plain_refusal(error: &Error) -> Value {
    let mut body = error.to_json();
    body["success"] = json!(false);
    body
}

fn rule_base_code(error: &Error) -> Option<&'static str> {
    match error.code.as_str() {
        "rule_base_not_found" => Some("RULEBASE_001"),
        "invalid_rule_base_name" => Some("RULEBASE_002"),
        "syntax_error" => Some("RULEBASE_003"),
        "storage_error" => Some("RULEBASE_004"),
        "rule_base_too_large" => Some("RULEBASE_005"),
        _ => None,
    }
}

async fn save(Call { client, arguments }: Call) -> Result<Reply> {
    let name = arguments.text("name");
    let created = client.save_rule_base(&name, arguments.text("content")).await?;
    Ok(Reply::new(json!({"success": true, "name": name, "created": created})))
}

async fn list(Call { client, .. }: Call) -> Result<Reply> {
    let listed = client.list_rule_bases().await?;
    let rule_bases: Value = (listed.rule_bases.iter())
        .map(|each| json!({"name": each.name, "description": each.description, "tags": each.tags}))
        .collect();
    Ok(Reply::new(json!({"rule_bases": rule_bases})).warn(listed.warnings))
}

async fn get(Call { client, arguments }: Call) -> Result<Reply> {
    let name = arguments.text("name");
    let content = client.get_rule_base(&name).await?;
    Ok(Reply::new(json!({"success": true, "name": name, "content": content})))
}

async fn delete(Call { client, arguments }: Call) -> Result<Reply> {
    let name = arguments.text("name");
    client.delete_rule_base(&name).await?;
    Ok(Reply::new(json!({"success": true, "name": name})))
}
