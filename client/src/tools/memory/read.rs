//! The tools that look things up.

use serde_json::{Map, Value, json};

use super::{Room, one_of};
use crate::llm::translate;
use crate::memory::{Solutions, facts, patterns};
use crate::proto::recalled::Kind;
use crate::proto::{Count, HydrateRequest, QueryRequest, RecallRequest, Recalled, ReflectRequest, WorldsRequest};
use crate::tools::{Call, Reply};
use crate::{Client, Outcome, Result, values};

const DEFAULT_RESULTS: u64 = 50;

pub async fn query(Call { client, arguments }: Call) -> Result<Reply> {
    let mut room = Room::new(&client, &arguments);
    if arguments.whole("limit") == 0 {
        room.rows = room.rows.min(DEFAULT_RESULTS);
    }
    match one_of(&arguments, &["question", "patterns", "prolog"])? {
        "prolog" => {
            let solved = client.solutions(goal(&client, arguments.text("prolog")), room.rows).await?;
            Ok(solutions_reply(solved, &room))
        }
        "patterns" => {
            let patterns = patterns::from_json(arguments.items("patterns"))?;
            recall(&client, RecallRequest { patterns, ..Default::default() }, &room).await
        }
        _ => answer(&client, arguments.text("question"), &room).await,
    }
}

/// A goal as the `logic_*` tools read it.
pub(super) fn goal(client: &Client, goal: String) -> QueryRequest {
    QueryRequest { goal, strings_as_atoms: true, values_as_text: client.values_as_text(), ..Default::default() }
}

async fn answer(client: &Client, question: String, room: &Room) -> Result<Reply> {
    const FALLBACK: &str = "these results are from a search for the question's words";
    let (mut warnings, mut translation) = (Vec::new(), None);
    if let Some(model) = translate::model(&mut warnings, FALLBACK) {
        let translated = translate::question(client, &model, &question, room.rows).await;
        if let Some((solved, goal)) = translate::or_fall_back(translated, &mut warnings, FALLBACK) {
            if solved.total > 0 {
                return Ok(solutions_reply(solved, room).with_any("translation", goal));
            }
            // The answer may be in a statement, which no goal over typed facts can see into.
            warnings.push(format!("The translated goal has no solution, so {FALLBACK}."));
            translation = Some(goal);
        }
    }
    let found = recall(client, RecallRequest { question, ..Default::default() }, room).await?;
    Ok(found.with_any("translation", translation).warn(warnings))
}

async fn recall(client: &Client, request: RecallRequest, room: &Room) -> Result<Reply> {
    let found = client.recall(RecallRequest { limit: room.rows, ..request }).await?;
    Ok(results_reply(found.results.iter().map(result).collect(), found.total, room).warn(found.warnings))
}

fn result(recalled: &Recalled) -> Value {
    match &recalled.kind {
        Some(Kind::Fact(fact)) => facts::to_json(fact),
        Some(Kind::Reached(node)) => json!({"entity": node.entity.as_ref().map(values::json), "depth": node.depth}),
        Some(Kind::Path(nodes)) => json!({"path": nodes.items.iter().map(values::json).collect::<Value>()}),
        Some(Kind::Neighbor(node)) => json!({"entity": values::json(node)}),
        None => Value::Null,
    }
}

fn solutions_reply(solved: Solutions, room: &Room) -> Reply {
    let results = solved.rows.iter().map(|row| values::row(&solved.columns, row)).collect();
    results_reply(results, solved.total, room).warn(solved.warnings)
}

fn results_reply(mut results: Vec<Value>, total: u64, room: &Room) -> Reply {
    room.cut(&mut results);
    let truncated = (results.len() as u64) < total;
    Reply::new(json!({"results": results, "total": total, "truncated": truncated})).with_outcome(Outcome::of(total > 0))
}

pub async fn reflect(Call { client, arguments }: Call) -> Result<Reply> {
    let (entity, summary_only) = (arguments.text("entity"), arguments.flag("summary_only"));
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
    let mut facts: Vec<Value> = known.facts.iter().map(facts::to_json).collect();
    Room::new(&client, &arguments).cut(&mut facts);
    let truncated = !summary_only && (facts.len() as u64) < known.fact_count;
    if !summary_only {
        body["facts"] = facts.into();
    }
    body["constraints_applied"] = facts::all_to_json(&known.constraints);
    body["tags"] = known.tags.into();
    let reply = Reply::new(body).with_any("truncated", truncated).warn(known.warnings);
    Ok(reply.with_outcome(Outcome::of(known.fact_count > 0)))
}

pub async fn hydrate(Call { client, arguments }: Call) -> Result<Reply> {
    const FALLBACK: &str = "the subgoals are the goal's own words";
    let (goal, mut warnings, mut subgoals) = (arguments.text("goal"), Vec::new(), Vec::new());
    if let Some(model) = translate::model(&mut warnings, FALLBACK) {
        let translated = translate::goal(&client, &model, &goal).await;
        subgoals = translate::or_fall_back(translated, &mut warnings, FALLBACK).unwrap_or_default();
    }
    let translation = (!subgoals.is_empty()).then(|| json!({"subgoals": subgoals}));
    let request = HydrateRequest { caller: None, goal, max_tokens: arguments.whole("max_tokens"), subgoals };
    let found = client.hydrate(request).await?;
    let body = json!({
        "context": found.context, "facts_included": found.facts_included, "facts_available": found.facts_available,
        "subgoals": found.subgoals, "token_count": found.token_count, "budget": found.budget, "gaps": found.gaps,
    });
    Ok(Reply::new(body).with_any("translation", translation).warn(found.warnings).warn(warnings))
}

pub async fn worlds(Call { client, .. }: Call) -> Result<Reply> {
    let found = client.worlds(WorldsRequest::default()).await?;
    let worlds = found.worlds.iter().map(|world| {
        json!({"namespace": world.namespace, "fact_count": world.fact_count, "constraint_count": world.constraint_count})
    });
    Ok(Reply::new(json!({"worlds": worlds.collect::<Value>()})).warn(found.warnings))
}
