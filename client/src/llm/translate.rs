//! Plain language into typed facts, goals, rules and subgoals. Each is checked before it is used.

use plkb_proto::facts::is_prolog;
use serde_json::{Value, json};

use super::Model;
use super::conversation::{Conversation, unusable};
use super::extract::{self, Program};
use super::knowledge::{describe_knowledge, describe_vocabulary, knowledge_query, undefined_predicate};
use crate::memory::{Solutions, facts};
use crate::proto::{Fact, FactType, RememberReply, RememberRequest, Scalar};
use crate::{Client, Error, Result};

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
    repair_until_valid(Conversation::new(model, system, statement), check).await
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
    repair_until_valid(Conversation::new(model, system, goal), check).await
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

async fn repair_until_valid<T>(mut conversation: Conversation<'_>, check: impl Fn(&str) -> Result<T>) -> Result<T> {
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
