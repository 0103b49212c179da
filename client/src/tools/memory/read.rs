//! The tools that look things up.

use serde_json::{Map, Value, json};

use crate::llm::translate;
use crate::memory::{Solutions, facts, patterns};
use crate::proto::recalled::Kind;
use crate::proto::{Count, HydrateRequest, QueryRequest, RecallRequest, Recalled, ReflectRequest, WorldsRequest};
use crate::tools::Reply;
use crate::tools::arguments::one_of;
use crate::tools::cut::Part::Rows;
use crate::tools::declare::tools;
use crate::tools::param::any_object;
use crate::{Client, Outcome, Result, values};

const DEFAULT_RESULTS: u64 = 50;
const PATTERNS: &str = "Partial facts; or {predicate: reachable, from, relation?, max_depth?}, \
    {predicate: path, from, to}, {predicate: neighbors, node, direction?}";

tools! {
    toolset Memory;

    /// Search memory and stored facts by one of question, patterns or prolog. If you know the predicate, use
    /// prolog_query.
    /// Example: {"patterns": [{"attribute": "plan"}]}
    Reads "logic_query" => query(Query {
        question: text("Plain words"),
        patterns: objects(PATTERNS, any_object()),
        prolog: text("A goal over entity/1, attribute/3, relation/3, metric/3, tag/2, context/2"),
        limit: size("Default 50"),
    }).in_namespace().reaches_out()
        .replies(&[Rows("results")])
        .essential("results:array");

    /// See all that is known of an entity, or without one, what memory holds. Example: {"entity": "Fjord"}
    Reads "logic_reflect" => reflect(Reflect { entity: text(""), summary_only: flag(""), limit: size("") })
        .in_namespace()
        .replies(&[Rows("facts")]);

    /// Call at the start of a task: the facts and rules that bear on it, within a token budget, and what is not
    /// known. Example: {"goal": "renew the Fjord contract"}
    Reads "logic_hydrate" => hydrate(Hydrate { goal: text("").required(), max_tokens: size("").default(2000) })
        .in_namespace().reaches_out();

    /// List the namespaces, each a separate memory, to find one to work in. Example: {}
    Reads "logic_worlds" => worlds(Worlds {});
}

async fn query(client: Client, given: Query) -> Result<Reply> {
    let limit = if given.limit == 0 { client.budget().rows.min(DEFAULT_RESULTS) } else { given.limit };
    one_of!(given: question, patterns, prolog)?;
    if !given.prolog.is_empty() {
        Ok(solutions_reply(client.solutions(goal(&client, given.prolog), limit).await?))
    } else if !given.patterns.is_empty() {
        let patterns = patterns::from_json(&given.patterns)?;
        recall(&client, RecallRequest { patterns, limit, ..Default::default() }).await
    } else {
        answer(&client, given.question, limit).await
    }
}

/// A goal as the `logic_*` tools read it.
pub(super) fn goal(client: &Client, goal: String) -> QueryRequest {
    QueryRequest { goal, strings_as_atoms: true, values_as_text: client.values_as_text(), ..Default::default() }
}

async fn answer(client: &Client, question: String, limit: u64) -> Result<Reply> {
    const FALLBACK: &str = "these results are from a search for the question's words";
    let (mut warnings, mut translation) = (Vec::new(), None);
    if let Some(model) = translate::model(&mut warnings, FALLBACK) {
        let translated = translate::question(client, &model, &question, limit).await;
        if let Some((solved, goal)) = translate::or_fall_back(translated, &mut warnings, FALLBACK) {
            if solved.total > 0 {
                return Ok(solutions_reply(solved).with_any("translation", goal));
            }
            // The answer may be in a statement, which no goal over typed facts can see into.
            warnings.push(format!("The translated goal has no solution, so {FALLBACK}."));
            translation = Some(goal);
        }
    }
    let found = recall(client, RecallRequest { question, limit, ..Default::default() }).await?;
    Ok(found.with_any("translation", translation).warn(warnings))
}

async fn recall(client: &Client, request: RecallRequest) -> Result<Reply> {
    let found = client.recall(request).await?;
    let reply = results_reply(found.results.iter().map(result).collect(), found.total);
    Ok(with_pending(reply, found.embedding_pending).warn(found.warnings))
}

fn with_pending(reply: Reply, count: u64) -> Reply {
    reply.with_any("embedding_pending", (count > 0).then_some(count))
}

/// One result of [`Client::recall`], as `logic_query` shows it.
pub fn result(recalled: &Recalled) -> Value {
    match &recalled.kind {
        Some(Kind::Fact(fact)) => facts::to_json(fact),
        Some(Kind::Reached(node)) => json!({"entity": node.entity.as_ref().map(values::json), "depth": node.depth}),
        Some(Kind::Path(nodes)) => json!({"path": nodes.items.iter().map(values::json).collect::<Value>()}),
        Some(Kind::Neighbor(node)) => json!({"entity": values::json(node)}),
        None => Value::Null,
    }
}

fn solutions_reply(solved: Solutions) -> Reply {
    let results = solved.rows.iter().map(|row| values::row(&solved.columns, row)).collect();
    results_reply(results, solved.total).warn(solved.warnings)
}

fn results_reply(results: Vec<Value>, total: u64) -> Reply {
    let truncated = (results.len() as u64) < total;
    Reply::new(json!({"results": results, "total": total, "truncated": truncated})).with_outcome(Outcome::of(total > 0))
}

async fn reflect(client: Client, given: Reflect) -> Result<Reply> {
    let (entity, summary_only) = (given.entity, given.summary_only);
    let known = client.reflect(ReflectRequest { caller: None, entity: entity.clone(), summary_only }).await?;
    let by_name = |counts: &[Count]| Map::from_iter(counts.iter().map(|each| (each.name.clone(), each.count.into())));
    if entity.is_empty() {
        let entities = known.entities.iter().map(|each| json!({"entity": each.name, "fact_count": each.count}));
        let body = json!({
            "fact_count": known.fact_count, "counts": by_name(&known.types), "entities": entities.collect::<Value>(),
            "attributes": by_name(&known.attributes), "relations": by_name(&known.relations),
            "metrics": by_name(&known.metrics),
            "constraints": known.constraints.iter().map(|constraint| constraint.name.as_str()).collect::<Value>(),
        });
        return Ok(Reply::new(body).warn(known.warnings));
    }
    let mut body = json!({"entity": entity, "fact_count": known.fact_count, "counts": by_name(&known.types)});
    let truncated = !summary_only && (known.facts.len() as u64) < known.fact_count;
    if !summary_only {
        body["facts"] = facts::all_to_json(&known.facts);
    }
    body["constraints_applied"] = facts::all_to_json(&known.constraints);
    body["tags"] = known.tags.into();
    let reply = Reply::new(body).with_any("truncated", truncated).warn(known.warnings);
    Ok(reply.with_outcome(Outcome::of(known.fact_count > 0)))
}

async fn hydrate(client: Client, given: Hydrate) -> Result<Reply> {
    const FALLBACK: &str = "the subgoals are the goal's own words";
    let (goal, mut warnings, mut subgoals) = (given.goal, Vec::new(), Vec::new());
    if let Some(model) = translate::model(&mut warnings, FALLBACK) {
        let translated = translate::goal(&client, &model, &goal).await;
        subgoals = translate::or_fall_back(translated, &mut warnings, FALLBACK).unwrap_or_default();
    }
    let translation = (!subgoals.is_empty()).then(|| json!({"subgoals": subgoals}));
    let request = HydrateRequest { caller: None, goal, max_tokens: given.max_tokens, subgoals };
    let found = client.hydrate(request).await?;
    let body = json!({
        "context": found.context, "facts_included": found.facts_included, "facts_available": found.facts_available,
        "subgoals": found.subgoals, "token_count": found.token_count, "budget": found.budget, "gaps": found.gaps,
    });
    let reply = with_pending(Reply::new(body), found.embedding_pending);
    Ok(reply.with_any("translation", translation).warn(found.warnings).warn(warnings))
}

async fn worlds(client: Client, _: Worlds) -> Result<Reply> {
    let found = client.worlds(WorldsRequest::default()).await?;
    let worlds = found.worlds.iter().map(|world| {
        json!({
            "namespace": world.namespace, "fact_count": world.fact_count, "constraint_count": world.constraint_count,
            "clause_count": world.clause_count,
        })
    });
    Ok(Reply::new(json!({"worlds": worlds.collect::<Value>()})).warn(found.warnings))
}
