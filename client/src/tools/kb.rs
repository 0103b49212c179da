//! The tools that query, list and write the layers.

use serde_json::{Value, json};

use super::cut::Cut;
use super::declare::tools;
use super::team::change;
use super::{Arguments, Param, Reply};
use crate::calls::kb::first_and_rest;
use crate::proto::*;
use crate::{Answer, Client, Error, Outcome, Result, values};

pub(super) const OWN_LAYER: &str = "agent:ID or session:ID; default: your own";
pub(super) const ASSUME: &str = "What if: clauses added for this call only";
pub(super) const WITHOUT: &str = "What if: a pattern retracted for this call only";
pub(super) const AS_OF: &str = "A past revision, RFC 3339 time, or span ago such as 3d";
pub(super) const TTL: &str = "Remove it after this long, such as 10m; repeat to renew";
const FUNCTOR: &str = "Only this name or name/arity";

tools! {
    toolset Kb;

    /// Ask the shared knowledge base: solves a Prolog goal over all layers and returns each solution's bindings.
    /// It only reads. Recursion over cyclic data ends. Variables starting with _ are not shown.
    /// Built in, over any edge/2: strong_component(edge/2, Nodes), cycle_breakers(edge/2, Cut)
    /// (few, not proved fewest), topological_stage(edge/2, Node, N), shortest_path(edge/2, From, To, Cost, Nodes).
    /// Also cron_time(Schedule, From, To, Time) in epoch seconds, wildcard_match(Glob, Text), re_match(Regex, Text),
    /// version_compare(Order, A, B).
    /// Example: {"goal": "owns(Who, billing), \\+ on_leave(Who)"}
    Reads "prolog_query" => query(Query {
        goal: text("One Prolog goal").required(),
        timeout_ms: limit("Default 5000"),
        limit: size("Most solutions to return"),
        offset: count("Solutions to skip: the last reply's next_offset"),
        assume: text_or_list(ASSUME),
        without: text_or_list(WITHOUT),
        as_of: text(AS_OF),
        wait_ms: limit("With no solution, wait this long for one"),
        plan: flag("Also say how the goal ran: order, method, rows and time"),
    }).in_namespace()
        .when_cut(end_page_of_solutions)
        .essential("solutions:array exhausted:boolean next_offset:integer revision:integer");

    /// Store facts or rules durably, for every agent to query. For prose use logic_remember; for files,
    /// prolog_import; to replace a value, prolog_transact. All or none.
    /// Quote names with capitals, hyphens or spaces, and dates.
    /// Example: {"term": "owns(ann, 'auth-service'). lead(P) :- owns(P, _)."}
    Adds "prolog_assert" => assert(Assert {
        term: text_or_list("One or more clauses").required(),
        layer: text(OWN_LAYER),
        ttl: text(TTL),
    }).in_namespace()
        .essential("ok:boolean added:integer revision:integer");

    /// Remove what is no longer true: one layer's facts and rules whose head is an instance of the pattern.
    /// `Head :- _` matches rules only. Example: {"term": "owns(ann, _)"}
    Removes "prolog_retract" => retract(Retract {
        term: text("The pattern").required(),
        layer: text(OWN_LAYER),
        dispute: text("Why another agent's matches are wrong: hides them and tells that agent"),
    }).in_namespace()
        .essential("ok:boolean removed:integer disputed:integer revision:integer");

    /// Replace one layer file and load it, all or nothing. Unlike prolog_assert, for rules that you revise whole.
    /// Example: {"path": "scratch/deps.pl", "content": "uses(A, B) :- needs(A, B)."}
    Removes "prolog_write_file" => write_file(WriteFile {
        path: text("scratch/NAME.pl, sessions/ID.pl, agents/ID.pl, core.pl or core/NAME.pl").required(),
        content: text("Prolog source").required(),
    }).in_namespace();

    /// Reread a layer file edited on disk, and report its faults. Use it to skip the 2 s in which edits load by
    /// themselves. Example: {"path": "core.pl"}
    Removes "prolog_load_file" => load_file(LoadFile {
        path: text("Relative to the knowledge base").required(),
    }).in_namespace();

    /// Read stored facts and rules as source text, as before changing them. Example: {"functor": "owns"}
    Reads "prolog_list_facts" => list(ListFacts {
        layer: text("Only core, scratch, agent:ID or session:ID"),
        functor: text(FUNCTOR),
        pattern: text("Only clauses that match, such as owns(ann, _)"),
        limit: size("Default 100"),
        offset: count(""),
        details: flag("Also each copy's file, line, author and time"),
    }).in_namespace()
        .when_cut(end_page_of_facts);

    /// Delete a session layer, or all scratch files, when that work is over. Example: {"layer": "session:plan"}
    Removes "prolog_reset_layer" => reset_layer(ResetLayer {
        layer: text("session:ID or scratch").required(),
    }).in_namespace();

    /// Call this first: every predicate with its size, layers, comment and an example, so that you reuse the
    /// names that are there. Example: {}
    Reads "prolog_schema" => schema(Schema { functor: text(FUNCTOR) }).in_namespace()
        .essential("predicates:array undefined:array disputes:array revision:integer");
}

/// The layer that an assert or a retract changes.
pub fn layer_param() -> Param {
    Param::text("layer", OWN_LAYER)
}

/// `assume`, `without` and `as_of`, for a program's own tools. [`view`] reads them.
pub fn view_params() -> [Param; 3] {
    [Param::clauses("assume", ASSUME), Param::text("without", WITHOUT), Param::text("as_of", AS_OF)]
}

/// The state that a call asks about, if not the present one.
pub fn view(arguments: &Arguments) -> Option<View> {
    let [assume, without, as_of] = ["assume", "without", "as_of"].map(|name| arguments.text(name));
    Some(View { assume, without, as_of, ..View::default() }).filter(|view| *view != View::default())
}

async fn query(client: Client, given: Query) -> Result<Reply> {
    let request = QueryRequest {
        goal: given.goal,
        timeout_ms: given.timeout_ms,
        limit: client.budget().rows,
        max_bytes: client.budget().bytes,
        offset: given.offset,
        values_as_text: client.values_as_text(),
        view: client.view(given.assume, given.without, given.as_of).await?,
        wait_ms: given.wait_ms,
        plan: given.plan,
        ..Default::default()
    };
    Ok(query_reply(client.query(request).await?.collect().await?))
}

fn end_page_of_solutions(body: &mut Value, cut: &mut Cut) {
    match cut.key.as_str() {
        "solutions" => {
            body["exhausted"] = false.into();
            cut.end_page(body);
        }
        "output" => body["output_truncated"] = true.into(),
        _ => {}
    }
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
    let reply = reply.with_any("plan", end.plan.join("\n"));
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
    if written.dry_run {
        body["dry_run"] = true.into();
        body["changes"] = written.changes.iter().map(change).collect();
    }
    let reply = Reply::new(body).with_any("disputed", (written.disputed > 0).then_some(written.disputed));
    reply.with_any("hint", written.hint).with_any("violations", written.violations).warn(written.warnings)
}

async fn assert(client: Client, given: Assert) -> Result<Reply> {
    let (term, more) = first_and_rest(given.term);
    let request = AssertRequest { term, more, layer: given.layer, ttl: given.ttl, ..Default::default() };
    Ok(write_reply(client.assert(request).await?, &["added"]))
}

async fn retract(client: Client, given: Retract) -> Result<Reply> {
    let Retract { term, layer, dispute } = given;
    send_retract(&client, RetractRequest { term, layer, dispute, ..Default::default() }).await
}

/// Makes a retract, and gives the JSON form of its reply.
pub async fn send_retract(client: &Client, mut request: RetractRequest) -> Result<Reply> {
    // A caller may take `dispute` for a flag.
    match request.dispute.trim().to_lowercase().as_str() {
        "false" | "0" => request.dispute.clear(),
        "true" | "1" => {
            let mut error = Error::invalid("dispute takes a reason, and is not a flag");
            error.argument = "dispute".into();
            return Err(error.with_hint("Say why the clause is wrong, such as \"it moved in June\"."));
        }
        _ => {}
    }
    let disputes = !request.dispute.is_empty();
    let written = client.retract(request).await?;
    let disputed = disputes.then_some(written.disputed);
    Ok(write_reply(written, &["removed"]).with_any("disputed", disputed))
}

async fn write_file(client: Client, given: WriteFile) -> Result<Reply> {
    let request = WriteFileRequest {
        path: given.path,
        content: given.content.into_bytes(),
        max_bytes: client.config().max_file_size_bytes,
        ..Default::default()
    };
    Ok(write_reply(client.write_file(request).await?, &["added", "removed"]))
}

async fn load_file(client: Client, given: LoadFile) -> Result<Reply> {
    let request = LoadFileRequest { path: given.path, ..Default::default() };
    Ok(write_reply(client.load_file(request).await?, &[]))
}

async fn reset_layer(client: Client, given: ResetLayer) -> Result<Reply> {
    let request = ResetLayerRequest { layer: given.layer, ..Default::default() };
    Ok(write_reply(client.reset_layer(request).await?, &["removed"]))
}

async fn list(client: Client, given: ListFacts) -> Result<Reply> {
    let ListFacts { layer, functor, pattern, limit, offset, details } = given;
    let request = ListRequest { layer, functor, pattern, limit, offset, details, ..Default::default() };
    Ok(list_reply(client.list(request).await?, offset))
}

/// A page ends at the last clause that has all its details, so that the next page leaves none out.
fn end_page_of_facts(body: &mut Value, cut: &mut Cut) {
    if cut.key != "facts" && cut.key != "details" {
        return;
    }
    let mut facts = body["facts"].as_array().cloned().unwrap_or_default();
    if let Some(Value::Array(details)) = body.get_mut("details") {
        let last = details.last().and_then(|copy| facts.iter().position(|fact| *fact == copy["clause"]));
        // The last clause that has any may have lost some.
        facts.truncate(last.filter(|_| cut.key == "details").map_or(usize::MAX, |last| last.max(1)));
        details.retain(|copy| facts.contains(&copy["clause"]));
    }
    (cut.kept, body["facts"]) = (facts.len(), facts.into());
    let warning = cut.warning.clone();
    cut.end_page(body);
    if cut.key == "details" && cut.kept == 1 {
        // Not even one clause may have all of them.
        cut.warning = warning;
    }
}

/// The JSON form of a page of clauses that began at `offset`.
pub fn list_reply(page: ListReply, offset: u64) -> Reply {
    let next_offset = page.truncated.then_some(offset.saturating_add(page.facts.len() as u64));
    let details = page.details.iter().map(|copy| {
        let copy_of = Reply::new(clause_source(copy)).with_any("clause", copy.clause.as_str());
        copy_of.with_any("lapses", copy.lapses.as_str()).with_any("disputed", copy.disputed).body
    });
    Reply::new(json!({"facts": page.facts, "truncated": page.truncated}))
        .with_any("details", Value::from_iter(details))
        .with_any("directives", Value::from_iter(page.directives.into_iter().map(|it| it.text)))
        .with_any("next_offset", next_offset)
        .warn(page.warnings)
}

async fn schema(client: Client, given: Schema) -> Result<Reply> {
    let request = SchemaRequest { functor: given.functor, ..Default::default() };
    Ok(schema_reply(client.schema(request).await?))
}

/// The JSON form of the schema.
pub fn schema_reply(schema: SchemaReply) -> Reply {
    let predicates: Value = (schema.predicates.iter())
        .map(|Predicate { name, facts, rules, recursive, layers, doc, example, .. }| {
            let body = json!({"name": name, "facts": facts, "rules": rules, "recursive": recursive, "layers": layers,
                              "doc": doc, "example": example});
            let sources = schema.sources.iter().filter(|source| source.predicate == *name);
            Reply::new(body).with_any("sources", Value::from_iter(sources.map(source_json))).body
        })
        .collect();
    Reply::new(json!({"predicates": predicates, "undefined": schema.undefined, "revision": schema.revision}))
        .with_any("disputes", Value::from_iter(schema.disputes.iter().map(dispute_json)))
        .warn(schema.warnings)
}

/// The JSON form of an open dispute.
pub fn dispute_json(Dispute { clause, predicate, owners, by, reason, directive, layer }: &Dispute) -> Value {
    json!({"clause": clause, "predicate": predicate, "owners": owners, "by": by, "reason": reason,
           "directive": directive, "layer": layer})
}

/// The JSON form of a source.
pub fn source_json(source: &Source) -> Value {
    let Source { name, predicate, pattern, root, layers, columns, paths, files, facts, faults } = source;
    let body = json!({
        "name": name, "predicate": predicate, "pattern": pattern, "root": root, "layers": layers, "columns": columns,
        "files": files, "facts": facts, "faults": faults,
    });
    Reply::new(body).with_any("paths", paths.clone()).body
}

pub(super) fn clause_source(source: &ClauseSource) -> Value {
    let ClauseSource { layer, file, line, agent, time, revision, .. } = source;
    let fields = [
        ("layer", json!(layer), true),
        ("file", json!(file), !file.is_empty()),
        ("line", json!(line), *line > 0),
        ("agent", json!(agent), *revision > 0),
        ("time", json!(time), *revision > 0),
        ("revision", json!(revision), *revision > 0),
    ];
    fields.into_iter().filter(|field| field.2).map(|(key, value, _)| (key, value)).collect()
}
