//! The tools for sources, audits and tests of rules.

use serde_json::{Value, json};

use super::Reply;
use super::cut::Part::Rows;
use super::declare::tools;
use super::kb::{ASSUME, OWN_LAYER, WITHOUT};
use crate::proto::*;
use crate::{Client, Outcome, Result};

tools! {
    toolset Kb;

    /// Make files into facts that follow every edit, instead of pasting them. A table gives Name(Cell, ...); JSON,
    /// YAML and TOML give Name(File, Path, Value) for each leaf; format imports gives Name(From, To) for Python, JS,
    /// TS, Rust and Go, where To is a path, external(Package) or unresolved(Text); lines gives Name(File, N, Text).
    /// Example: {"path": "src/**", "predicate": "imports", "format": "imports"}
    Removes "prolog_import" => import(Import {
        path: text("A file or glob, from the project's root").required(),
        predicate: text("The facts' name").required(),
        format: text("Default: by extension"),
        columns: texts("A table's columns to keep, in order"),
        sheet: text(""),
        table: text("Of SQLite"),
        exclude: texts("Globs to leave out"),
        options: texts("As an error suggests. To leave out imports that make no cycle at load time: skip_type_only (if marked so), skip_deferred"),
        layer: text(OWN_LAYER),
    }).in_namespace()
        .essential("ok:boolean predicate:string facts:integer files:integer columns:array sample:array");

    /// List what breaks the rules violation/1 and never/1, each at its file and line. Unlike a query, it fails if the
    /// answer cannot be trusted. Example: {}
    Reads "prolog_audit" => audit(Audit {
        goal: text("Audit this goal's answers instead"),
        assume: text_or_list(ASSUME),
        without: text_or_list(WITHOUT),
        limit: size(""),
        timeout_ms: limit(""),
    }).in_namespace()
        .replies(&[Rows("violations")])
        .essential("violations:array total:integer");

    /// After changing rules, run the knowledge base's tests/*.plt. Example: {}
    Reads "prolog_test" => test(Test {
        pattern: text("Only tests whose name has this"),
        coverage: flag("Also list untested rules"),
    }).in_namespace()
        .replies(&[Rows("problems"), Rows("unused")]);
}

async fn import(client: Client, given: Import) -> Result<Reply> {
    let Import { path, predicate, format, columns, sheet, table, exclude, options, layer } = given;
    let request =
        AddSourceRequest { path, predicate, format, columns, sheet, table, exclude, options, layer, caller: None };
    let AddSourceReply { source, sample, revision, warnings, .. } = client.add_source(request).await?;
    let Source { predicate, facts, files, columns, paths, .. } = source.unwrap_or_default();
    let body = json!({
        "ok": true, "predicate": predicate, "facts": facts, "files": files, "columns": columns, "sample": sample,
        "revision": revision,
    });
    Ok(Reply::new(body).with_any("paths", paths).warn(warnings))
}

async fn audit(client: Client, given: Audit) -> Result<Reply> {
    let view = client.view(given.assume, given.without, String::new()).await?;
    let (goal, limit, timeout_ms) = (given.goal, client.budget().rows, given.timeout_ms);
    let audited = client.audit(AuditRequest { goal, view, limit, timeout_ms, caller: None }).await?;
    let truncated = (audited.violations.len() as u64) < audited.total;
    Ok(audit_reply(audited).with_any("truncated", truncated))
}

/// The JSON form of an audit.
pub fn audit_reply(AuditReply { violations, total, revision, warnings, .. }: AuditReply) -> Reply {
    let violation =
        |Violation { what, places }| json!({"what": what, "places": Value::from_iter(places.iter().map(place))});
    let body = json!({"violations": Value::from_iter(violations.into_iter().map(violation)), "total": total, "revision": revision});
    Reply::new(body).with_outcome(Outcome::of(total == 0)).warn(warnings)
}

async fn test(client: Client, Test { pattern, coverage }: Test) -> Result<Reply> {
    Ok(test_reply(&client.test_rules(TestRulesRequest { pattern, coverage, ..Default::default() }).await?))
}

/// The JSON form of a run of tests. Those that passed are only counted.
pub fn test_reply(run: &TestRulesReply) -> Reply {
    let count = |outcome: &str| run.results.iter().filter(|result| result.outcome == outcome).count();
    let problem = |TestResult { name, place: at, outcome, detail, hint, explanation }: &TestResult| {
        let body = json!({"name": name, "place": at.as_ref().map(place), "outcome": outcome, "detail": detail});
        Reply::new(body).with_any("hint", hint.as_str()).with_any("explanation", explanation.as_str()).body
    };
    let outcome = if count("fault") > 0 || count("blocked") == run.results.len() {
        Outcome::Refused
    } else {
        Outcome::of(count("failed") == 0)
    };
    let body = json!({
        "ok": outcome == Outcome::Yes, "passed": count("passed"), "failed": count("failed"), "faults": count("fault"),
        "blocked": count("blocked"),
        "problems": Value::from_iter(run.results.iter().filter(|result| result.outcome != "passed").map(problem)),
    });
    let unused = run.unused.iter().map(|it| json!({"rule": it.rule, "place": it.place.as_ref().map(place)}));
    Reply::new(body).with_any("unused", Value::from_iter(unused)).with_outcome(outcome).warn(run.warnings.clone())
}

fn place(Place { file, line }: &Place) -> Value {
    json!({"file": file, "line": (*line > 0).then_some(line)})
}
