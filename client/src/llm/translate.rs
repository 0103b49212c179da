//! Plain language into typed facts, goals, rules and subgoals. Each is checked before it is used.

use plkb_proto::facts::is_prolog;
use serde_json::{Value, json};

use super::Model;
use super::ask::knowledge_query;
use super::conversation::{Conversation, unusable};
use super::extract::{self, Program};
use crate::memory::{Solutions, facts};
use crate::proto::{Count, Fact, FactType, ReflectRequest, RememberReply, RememberRequest, Scalar, SchemaRequest};
use crate::{Client, Error, Result};

/// The most that one list adds to a prompt.
const MAX_LIST_BYTES: usize = 64 * 1024;
const MAX_FACTS: usize = 100;
const MAX_SUBGOALS: usize = 24;

/// The model, if one is set up. Faulty settings count as a model that failed.
pub fn model(warnings: &mut Vec<String>, fallback: &str) -> Option<Model> {
    or_fall_back(Model::from_env(), warnings, fallback).flatten()
}

/// A translation, or a warning that says what is done without it.
pub fn or_fall_back<T>(translation: Result<T>, warnings: &mut Vec<String>, fallback: &str) -> Option<T> {
    let warn = |error: Error| format!("No translation ({}), so {fallback}. {}", error.detail, error.hint);
    translation.map_err(|error| warnings.push(warn(error).trim_end().into())).ok()
}

/// The facts that a statement holds. They are data only: a statement cannot bring rules in.
pub async fn statement(client: &Client, model: &Model, statement: &str) -> Result<Vec<Fact>> {
    let system = format!("{}{}", include_str!("prompts/facts.txt"), describe_vocabulary(client).await?);
    let check = |reply: &str| {
        let facts = facts::from_json(&list(reply, "facts")?, "facts")?;
        let is_data = |fact: &Fact| fact.clause.is_empty() && fact.r#type() != FactType::Constraint;
        if facts.len() > MAX_FACTS || !facts.iter().all(is_data) {
            return Err(unusable(&format!("give at most {MAX_FACTS} facts, of the forms shown")));
        }
        Ok(facts.into_iter().map(|fact| Fact { label: String::new(), ..fact }).collect())
    };
    until_sound(Conversation::new(model, system, statement), check).await
}

/// What to search for, to reach a goal.
pub async fn goal(client: &Client, model: &Model, goal: &str) -> Result<Vec<String>> {
    let system = format!("{}{}", include_str!("prompts/subgoals.txt"), describe_vocabulary(client).await?);
    let check = |reply: &str| {
        let text = |item: &Value| item.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
        let subgoals: Option<Vec<_>> = list(reply, "subgoals")?.iter().map(text).collect();
        (subgoals.filter(|subgoals| (1..=MAX_SUBGOALS).contains(&subgoals.len())))
            .ok_or_else(|| unusable("subgoals must be a short list of strings"))
    };
    until_sound(Conversation::new(model, system, goal), check).await
}

/// The solutions of the goal that a question means, and that goal as JSON.
pub async fn question(client: &Client, model: &Model, question: &str, limit: u64) -> Result<(Solutions, Value)> {
    let system = format!("{}{}", include_str!("prompts/goal.txt"), describe_knowledge(client).await?);
    let mut conversation = Conversation::new(model, system, question);
    loop {
        let reply = conversation.reply().await?;
        let bare_goal = || Program { query: extract::code(&reply), ..Program::default() };
        let program = extract::program(&reply).unwrap_or_else(bare_goal);
        let solved = client.solutions(knowledge_query(&program), limit).await;
        match solved.and_then(|solved| undefined_predicate(&solved.warnings).map(|()| solved)) {
            Ok(solved) if program.code.is_empty() => return Ok((solved, json!({"prolog": program.query}))),
            Ok(solved) => return Ok((solved, json!({"prolog": program.query, "rules": program.code}))),
            Err(fault) => conversation.repair(fault)?,
        }
    }
}

/// Stores a rule as Prolog. It never replaces a constraint, since the model chose its name.
pub async fn rule(client: &Client, model: &Model, rule: &str, label: &str) -> Result<(RememberReply, String)> {
    let system = format!("{}{}", include_str!("prompts/rule.txt"), describe_knowledge(client).await?);
    let mut conversation = Conversation::new(model, system, rule);
    loop {
        let prolog = extract::code(&conversation.reply().await?);
        match store_rule(client, &prolog, label).await {
            Ok(stored) => return Ok((stored, prolog)),
            Err(fault) => conversation.repair(fault)?,
        }
    }
}

async fn store_rule(client: &Client, prolog: &str, label: &str) -> Result<RememberReply> {
    if !is_prolog(prolog) || !prolog.contains(":-") {
        return Err(unusable("it is not a Prolog rule"));
    }
    if prolog.contains("never(") {
        // Over an undefined predicate, the rule would refuse nothing, or everything.
        let trial = Program { code: prolog.into(), query: "never(_)".into(), rule_bases: Vec::new() };
        undefined_predicate(&client.solutions(knowledge_query(&trial), 1).await?.warnings)?;
    }
    let facts = vec![Fact::new(FactType::Constraint, vec![Scalar::text(prolog)])];
    let request = RememberRequest { facts, label: label.into(), ..Default::default() };
    client.remember(RememberRequest { keep_constraints: true, rules_only: true, ..request }).await
}

async fn until_sound<T>(mut conversation: Conversation<'_>, check: impl Fn(&str) -> Result<T>) -> Result<T> {
    loop {
        match check(&conversation.reply().await?) {
            Ok(translation) => return Ok(translation),
            Err(fault) => conversation.repair(fault)?,
        }
    }
}

/// The list under `key` in the reply's JSON, or the JSON itself if it is a list.
fn list(reply: &str, key: &str) -> Result<Vec<Value>> {
    let found = extract::json(reply).and_then(|value| value.get(key).unwrap_or(&value).as_array().cloned());
    found.ok_or_else(|| unusable(&format!("it is not JSON with a list under \"{key}\"")))
}

/// An undefined predicate is only empty, but in a model's goal it would turn a slip into a wrong "no".
pub(super) fn undefined_predicate(warnings: &[String]) -> Result<()> {
    let found = warnings.iter().find(|warning| warning.contains("not defined"));
    found.map_or(Ok(()), |warning| Err(Error::new("undefined_predicate", warning)))
}

/// The predicates, then the vocabulary.
pub(super) async fn describe_knowledge(client: &Client) -> Result<String> {
    let schema = client.schema(SchemaRequest::default()).await?;
    let own = schema.predicates.iter().filter(|predicate| !predicate.name.starts_with("memory_"));
    let lines = lines_that_fit(own.map(|each| format!("{} {} Example: {}", each.name, each.doc, each.example)));
    let typed = "entity(Name), attribute(Entity, Attribute, Value), relation(Subject, Relation, Object), \
        metric(Entity, Metric, Number), tag(Entity, Tag), context(Key, Value), statement(Text), \
        reachable(From, To, Relation, MaxDepth)";
    Ok(format!("\nAlways defined: {typed}.\nStored predicates:\n{lines}{}", describe_vocabulary(client).await?))
}

async fn describe_vocabulary(client: &Client) -> Result<String> {
    let known = client.reflect(ReflectRequest::default()).await?;
    let names = |counts: &[Count]| json!(counts.iter().map(|count| &count.name).collect::<Vec<_>>());
    let constraints: Vec<_> = known.constraints.iter().map(|constraint| &constraint.name).collect();
    Ok(lines_that_fit([
        format!("\nAttributes in use: {}", names(&known.attributes)),
        format!("Relations in use: {}", names(&known.relations)),
        format!("Metrics in use: {}", names(&known.metrics)),
        format!("Main entities: {}", names(&known.entities)),
        format!("Names of constraints, already taken: {}", json!(constraints)),
    ]))
}

pub(super) fn lines_that_fit(lines: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for line in lines {
        if text.len() + line.len() < MAX_LIST_BYTES {
            text = text + &line + "\n";
        }
    }
    text
}
