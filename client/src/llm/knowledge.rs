//! What a model is told about the knowledge base, and how its goals are run there.

use serde_json::json;

use super::extract::Program;
use crate::proto::{Count, QueryRequest, ReflectRequest, SchemaRequest, View};
use crate::{Client, Error, Result};

/// The most that one list adds to a prompt.
const MAX_LIST_BYTES: usize = 64 * 1024;

/// Refuses a goal that calls an undefined predicate: a model's typo would otherwise give a wrong "no".
pub fn undefined_predicate(warnings: &[String]) -> Result<()> {
    let found = warnings.iter().find(|warning| warning.contains("not defined"));
    found.map_or(Ok(()), |warning| Err(Error::new("undefined_predicate", warning)))
}

/// The predicates, then the vocabulary.
pub async fn describe_knowledge(client: &Client) -> Result<String> {
    let schema = client.schema(SchemaRequest::default()).await?;
    let own = schema.predicates.iter().filter(|predicate| !predicate.name.starts_with("memory_"));
    let lines = lines_that_fit(own.map(|each| format!("{} {} Example: {}", each.name, each.doc, each.example)));
    let typed = "entity(Name), attribute(Entity, Attribute, Value), relation(Subject, Relation, Object), \
        metric(Entity, Metric, Number), tag(Entity, Tag), context(Key, Value), statement(Text), \
        reachable(From, To, Relation, MaxDepth)";
    Ok(format!("\nAlways defined: {typed}.\nStored predicates:\n{lines}{}", describe_vocabulary(client).await?))
}

pub async fn describe_vocabulary(client: &Client) -> Result<String> {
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

pub fn lines_that_fit(lines: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for line in lines {
        if text.len() + line.len() < MAX_LIST_BYTES {
            text = text + &line + "\n";
        }
    }
    text
}

/// The program's rules hold for this query only.
pub fn knowledge_query(program: &Program) -> QueryRequest {
    let has_rules = program.code.lines().any(|line| !line.trim().is_empty() && !line.trim().starts_with('%'));
    let view = has_rules.then(|| View { assume: program.code.clone(), strings_as_atoms: true, ..View::default() });
    QueryRequest { goal: program.query.clone(), view, strings_as_atoms: true, ..QueryRequest::default() }
}
