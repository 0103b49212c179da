//! The tools for one-off programs and rule bases, in prolog-reasoner's shapes.

use plkb_common::limits::{DEFAULT_PROGRAM_RESULTS, DEFAULT_PROGRAM_TIMEOUT_MS, MAX_PROGRAM_RESULTS};
use serde_json::{Value, json};

use super::cut::Cut;
use super::cut::Part::{Group, Kept};
use super::declare::tools;
use super::{Arguments, Reply};
use crate::proto::{ExecuteReply, ExecuteRequest, Stage};
use crate::{Client, Error, Outcome, Result, values};

tools! {
    toolset Solve;

    /// Run a whole SWI-Prolog program, with clpfd, clpq, tabling or assert, where prolog_query cannot. For a best
    /// plan use prolog_optimize. It sees only what `using` names of the knowledge base, and nothing is kept.
    /// Example: {"prolog_code": ":- use_module(library(clpfd)). p(X) :- X in 1..9, X*X #= 49.", "query": "p(X)"}
    Reads "execute_prolog" => execute(Execute {
        prolog_code: text("May be empty").required(),
        query: text("").required(),
        rule_bases: texts("Saved rule bases to load first"),
        using: texts("Predicates such as imports/2, whose answers it gets as facts"),
        max_results: size(&format!("Default {DEFAULT_PROGRAM_RESULTS}")).at_most(MAX_PROGRAM_RESULTS),
        trace: flag("Give each solution's proof").default(false),
        timeout_ms: limit("").daemon_default(DEFAULT_PROGRAM_TIMEOUT_MS),
    }).in_namespace()
        .fails_as(|error, given| execute_refusal(error, &given.text("query")))
        .replies(&[Group("metadata")])
        .when_cut(mark_metadata)
        .essential("success:boolean output:string solutions:array");

    /// Keep Prolog code for reuse in execute_prolog, replacing any of that name. Example: {"name": "tax",
    /// "content": "% description: Sales tax\n% tags: shop\nrate(book, 7)."}
    Removes "save_rule_base" => save(SaveRuleBase { name: text("").required(), content: text("").required() })
        .fails_as(rule_base_refusal);

    /// See which rule bases execute_prolog can load. Example: {}
    Reads "list_rule_bases" => list(ListRuleBases {}).fails_as(rule_base_refusal);

    /// Read a rule base before using it. Example: {"name": "tax"}
    Reads "get_rule_base" => get(GetRuleBase { name: text("").required() }).fails_as(rule_base_refusal)
        .replies(&[Kept("content")]);

    /// Delete a rule base that is no longer needed. Example: {"name": "tax"}
    Removes "delete_rule_base" => delete(DeleteRuleBase { name: text("").required() }).fails_as(rule_base_refusal);
}

async fn execute(client: Client, given: Execute) -> Result<Reply> {
    let request = ExecuteRequest {
        prolog_code: given.prolog_code,
        query: given.query,
        rule_bases: given.rule_bases,
        using: given.using,
        max_results: given.max_results,
        max_bytes: client.budget().bytes,
        trace: given.trace,
        timeout_ms: given.timeout_ms,
        values_as_text: client.values_as_text(),
        ..Default::default()
    };
    let (query, trace) = (request.query.clone(), request.trace);
    Ok(execute_reply(client.execute(request).await?, &query, trace))
}

fn mark_metadata(body: &mut Value, cut: &mut Cut) {
    match cut.key.as_str() {
        "solutions" => body["metadata"]["truncated"] = true.into(),
        "output" => body["metadata"]["output_truncated"] = true.into(),
        _ => {}
    }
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

async fn save(client: Client, SaveRuleBase { name, content }: SaveRuleBase) -> Result<Reply> {
    let created = client.save_rule_base(&name, content).await?;
    Ok(Reply::new(json!({"success": true, "name": name, "created": created})))
}

async fn list(client: Client, _: ListRuleBases) -> Result<Reply> {
    let listed = client.list_rule_bases().await?;
    let rule_bases: Value = (listed.rule_bases.iter())
        .map(|each| json!({"name": each.name, "description": each.description, "tags": each.tags}))
        .collect();
    Ok(Reply::new(json!({"rule_bases": rule_bases})).warn(listed.warnings))
}

async fn get(client: Client, GetRuleBase { name }: GetRuleBase) -> Result<Reply> {
    let content = client.get_rule_base(&name).await?;
    Ok(Reply::new(json!({"success": true, "name": name, "content": content})))
}

async fn delete(client: Client, DeleteRuleBase { name }: DeleteRuleBase) -> Result<Reply> {
    client.delete_rule_base(&name).await?;
    Ok(Reply::new(json!({"success": true, "name": name})))
}
