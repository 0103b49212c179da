//! The tools that query, list and write the layers.

use serde_json::{Value, json};

use super::Effect::{Adds, Reads, Removes};
use super::Toolset::Kb;
use super::{Arguments, Call, Param, Reply, Tool};
use crate::proto::*;
use crate::{Answer, Error, Outcome, Result, values};

pub(super) fn tools() -> Vec<Tool> {
    let functor = || Param::text("functor", "Only this name or name/arity");
    let path =
        || Param::text("path", "scratch/NAME.pl, sessions/ID.pl, agents/ID.pl, core.pl or core/NAME.pl").required();
    let tools = [
        Tool::new(
            "prolog_query",
            Kb,
            Reads,
            "Ask the shared knowledge base: solves a Prolog goal over all layers and returns each solution's bindings. \
             It only reads. Recursion over cyclic data ends. Variables starting with _ are not shown. \
             Example: {\"goal\": \"owns(Who, billing), \\\\+ on_leave(Who)\"}",
            query,
        )
        .params([
            Param::text("goal", "One Prolog goal").required(),
            Param::limit("timeout_ms", "Default 5000"),
            Param::limit("limit", "Most solutions to return"),
            Param::count("offset", "Solutions to skip: the last reply's next_offset"),
        ])
        .params(view_params())
        .params([Param::limit("wait_ms", "With no solution, wait this long for one")]),
        Tool::new(
            "prolog_assert",
            Kb,
            Adds,
            "Store facts or rules durably, for every agent to query. All or none; a clause already there is not added \
             again. Quote names with capitals, hyphens or spaces, and dates. \
             Example: {\"term\": \"owns(ann, 'auth-service'). lead(P) :- owns(P, _).\"}",
            assert,
        )
        .params([Param::clauses("term", "One or more clauses").required(), layer_param(), Param::note()]),
        Tool::new(
            "prolog_retract",
            Kb,
            Removes,
            "Remove what is no longer true: one layer's facts and rules whose head is an instance of the pattern. \
             `Head :- _` matches rules only. Example: {\"term\": \"owns(ann, _)\"}",
            retract,
        )
        .params([Param::text("term", "The pattern").required(), layer_param(), Param::note()]),
        Tool::new(
            "prolog_write_file",
            Kb,
            Removes,
            "Replace one layer file and load it, all or nothing. Use it for a set of rules that you will revise whole. \
             Example: {\"path\": \"scratch/deps.pl\", \"content\": \"uses(A, B) :- needs(A, B).\"}",
            write_file,
        )
        .params([path(), Param::text("content", "Prolog source").required(), Param::note()]),
        Tool::new(
            "prolog_load_file",
            Kb,
            Removes,
            "Reread a layer file edited on disk, and report its faults. Use it to skip the 2 s in which edits load by \
             themselves. Example: {\"path\": \"core.pl\"}",
            load_file,
        )
        .params([Param::text("path", "Relative to the knowledge base").required(), Param::note()]),
        Tool::new(
            "prolog_list_facts",
            Kb,
            Reads,
            "Read stored facts and rules as source text, as before changing them. Example: {\"functor\": \"owns\"}",
            list,
        )
        .params([
            Param::text("layer", "Only core, scratch, agent:ID or session:ID"),
            functor(),
            Param::limit("limit", "Default 100"),
            Param::count("offset", ""),
        ]),
        Tool::new(
            "prolog_reset_layer",
            Kb,
            Removes,
            "Delete a session layer, or all scratch files, when that work is over. Example: {\"layer\": \"session:plan\"}",
            reset_layer,
        )
        .params([Param::text("layer", "session:ID or scratch").required(), Param::note()]),
        Tool::new(
            "prolog_schema",
            Kb,
            Reads,
            "Call this first: every predicate with its size, layers, comment and an example, so that you reuse the \
             names that are there. Example: {}",
            schema,
        )
        .params([functor()]),
    ];
    tools.into_iter().map(|tool| tool.params([Param::namespace()])).collect()
}

/// The layer that an assert or a retract changes.
pub fn layer_param() -> Param {
    Param::text("layer", "agent:ID or session:ID; default: your own")
}

/// `assume`, `without` and `as_of`, which [`view`] reads.
pub fn view_params() -> [Param; 3] {
    [
        Param::clauses("assume", "What if: clauses added for this call only"),
        Param::text("without", "What if: a pattern retracted for this call only"),
        Param::text("as_of", "A past revision number or RFC 3339 time"),
    ]
}

/// The state that a call asks about, if not the present one.
pub fn view(arguments: &Arguments) -> Option<View> {
    let [assume, without, as_of] = ["assume", "without", "as_of"].map(|name| arguments.text(name));
    Some(View { assume, without, as_of, ..View::default() }).filter(|view| *view != View::default())
}

async fn query(Call { client, arguments }: Call) -> Result<Reply> {
    let limits = &client.config().limits;
    let (limit, max_bytes) = match arguments.whole("limit") {
        0 => (limits.max_reply_rows, limits.max_reply_bytes),
        limit => (limit, 0),
    };
    let request = QueryRequest {
        goal: arguments.text("goal"),
        timeout_ms: arguments.whole("timeout_ms"),
        limit,
        max_bytes,
        offset: arguments.whole("offset"),
        values_as_text: client.values_as_text(),
        view: view(&arguments),
        wait_ms: arguments.whole("wait_ms"),
        ..Default::default()
    };
    Ok(query_reply(client.query(request).await?.collect().await?))
}

/// The JSON form of a query's answer.
pub fn query_reply(Answer { columns, rows, end }: Answer) -> Reply {
    let solutions = values::rows(&columns, &rows);
    let reply = match end.error.map(Error::from) {
        Some(error) => {
            let mut body = error.to_json();
            if !rows.is_empty() || matches!(error.code.as_str(), "timeout" | "query_error" | "resource_limit") {
                body["partial"] = solutions;
            }
            Reply::failure(body, error)
        }
        None => {
            let mut body = json!({"solutions": null, "exhausted": end.exhausted, "revision": end.revision});
            body["solutions"] = solutions;
            Reply::new(body)
                .with_any("next_offset", (!end.exhausted).then_some(end.next_offset))
                .with_outcome(Outcome::of(!rows.is_empty()))
        }
    };
    reply.with_any("output", end.output).with_any("output_truncated", end.output_truncated).warn(end.warnings)
}

/// The JSON form of a write's reply, with those of `added` and `removed` that its kind of write can have.
pub fn write_reply(written: WriteReply, counts: &[&str]) -> Reply {
    let mut body = json!({"ok": true});
    for (key, count) in [("added", written.added), ("removed", written.removed)] {
        if counts.contains(&key) {
            body[key] = count.into();
        }
    }
    body["revision"] = written.revision.into();
    Reply::new(body).with_any("hint", written.hint).with_any("violations", written.violations).warn(written.warnings)
}

async fn assert(Call { client, arguments }: Call) -> Result<Reply> {
    let request = AssertRequest { term: arguments.text("term"), layer: arguments.text("layer"), ..Default::default() };
    Ok(write_reply(client.assert(request).await?, &["added"]))
}

async fn retract(Call { client, arguments }: Call) -> Result<Reply> {
    let request = RetractRequest { term: arguments.text("term"), layer: arguments.text("layer"), ..Default::default() };
    Ok(write_reply(client.retract(request).await?, &["removed"]))
}

async fn write_file(Call { client, arguments }: Call) -> Result<Reply> {
    let request = WriteFileRequest {
        path: arguments.text("path"),
        content: arguments.text("content").into_bytes(),
        max_bytes: client.config().max_file_size_bytes,
        ..Default::default()
    };
    Ok(write_reply(client.write_file(request).await?, &["added", "removed"]))
}

async fn load_file(Call { client, arguments }: Call) -> Result<Reply> {
    let request = LoadFileRequest { path: arguments.text("path"), ..Default::default() };
    Ok(write_reply(client.load_file(request).await?, &[]))
}

async fn reset_layer(Call { client, arguments }: Call) -> Result<Reply> {
    let request = ResetLayerRequest { layer: arguments.text("layer"), ..Default::default() };
    Ok(write_reply(client.reset_layer(request).await?, &["removed"]))
}

async fn list(Call { client, arguments }: Call) -> Result<Reply> {
    let request = ListRequest {
        layer: arguments.text("layer"),
        functor: arguments.text("functor"),
        limit: arguments.whole("limit"),
        offset: arguments.whole("offset"),
        ..Default::default()
    };
    Ok(list_reply(client.list(request).await?, arguments.whole("offset")))
}

/// The JSON form of a page of clauses that began at `offset`.
pub fn list_reply(page: ListReply, offset: u64) -> Reply {
    let next_offset = page.truncated.then_some(offset.saturating_add(page.facts.len() as u64));
    Reply::new(json!({"facts": page.facts, "truncated": page.truncated}))
        .with_any("next_offset", next_offset)
        .warn(page.warnings)
}

async fn schema(Call { client, arguments }: Call) -> Result<Reply> {
    let request = SchemaRequest { functor: arguments.text("functor"), ..Default::default() };
    Ok(schema_reply(client.schema(request).await?))
}

/// The JSON form of the schema.
pub fn schema_reply(schema: SchemaReply) -> Reply {
    let predicates: Value = (schema.predicates.iter())
        .map(|Predicate { name, facts, rules, recursive, layers, doc, example }| {
            json!({"name": name, "facts": facts, "rules": rules, "recursive": recursive, "layers": layers,
                   "doc": doc, "example": example})
        })
        .collect();
    Reply::new(json!({"predicates": predicates, "undefined": schema.undefined, "revision": schema.revision}))
        .warn(schema.warnings)
}
