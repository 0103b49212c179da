//! Patterns from JSON: partial facts, and questions about the graph.

use serde_json::{Map, Value};

use super::facts::{self, Fault, fault, given};
use crate::proto::pattern::Kind;
use crate::proto::{Fact, FactType, GraphPattern, Pattern, Scalar};
use crate::{Result, values};

const HINT: &str = "Give some fields of one type of fact, as {\"attribute\": \"plan\"}, or a question about relations: \
    {\"predicate\": \"reachable\", \"from\", \"relation\", \"max_depth\"}, {\"predicate\": \"path\", \"from\", \"to\"} \
    or {\"predicate\": \"neighbors\", \"node\", \"direction\"}.";

/// A partial fact becomes a pattern for each type that has its fields.
pub fn from_json(items: &[Value]) -> Result<Vec<Pattern>> {
    let mut patterns = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let kinds = match item.as_object() {
            Some(object) if given(object, "predicate").is_some() => graph(object).map(|kind| vec![kind]),
            Some(object) => partial_facts(object),
            None => fault("", "must be an object"),
        };
        let kinds = kinds.map_err(|fault| facts::refusal("patterns", index, fault).with_hint(HINT))?;
        patterns.extend(kinds.into_iter().map(|kind| Pattern { kind: Some(kind) }));
    }
    Ok(patterns)
}

fn partial_facts(object: &Map<String, Value>) -> Result<Vec<Kind>, Fault> {
    let mut kinds = facts::named_type(object)?.map_or(FactType::ALL.to_vec(), |kind| vec![kind]);
    for key in object.keys().filter(|key| given(object, key).is_some()) {
        kinds.retain(|&kind| has_key(kind, key));
        if kinds.is_empty() {
            return fault(key, "is not a field of any fact that has the pattern's other fields");
        }
    }
    kinds.into_iter().map(|kind| partial_fact(object, kind).map(Kind::Fact)).collect()
}

fn has_key(kind: FactType, key: &str) -> bool {
    kind.fields().contains(&key)
        || ["type", "tag", "label", "probability", "handle"].contains(&key)
        || (kind == FactType::Constraint && key == "name")
}

fn partial_fact(object: &Map<String, Value>, kind: FactType) -> Result<Fact, Fault> {
    let text = |key| given(object, key).map(values::plain);
    let fields = kind.fields().iter().map(|name| field(object, name)).collect::<Result<_, _>>()?;
    Ok(Fact {
        label: text("label").or(text("tag").filter(|_| kind != FactType::Tag)).unwrap_or_default(),
        probability: facts::probability(object)?,
        handle: text("handle").unwrap_or_default(),
        name: text("name").filter(|_| kind == FactType::Constraint).unwrap_or_default(),
        ..Fact::new(kind, fields)
    })
}

fn field(object: &Map<String, Value>, name: &str) -> Result<Scalar, Fault> {
    facts::scalar(name, given(object, name).unwrap_or(&Value::Null))
}

fn graph(object: &Map<String, Value>) -> Result<Kind, Fault> {
    let (kind, needed, optional): (fn(GraphPattern) -> Kind, &[&str], _) = match object["predicate"].as_str() {
        Some("reachable") => (Kind::Reachable, &["from"], "max_depth"),
        Some("path") => (Kind::Path, &["from", "to"], "max_depth"),
        Some("neighbors" | "neighbours") => (Kind::Neighbors, &["node"], "direction"),
        _ => return fault("predicate", "must be reachable, path or neighbors; for any other, use prolog"),
    };
    if let Some(missing) = needed.iter().find(|key| given(object, key).is_none()) {
        return fault(missing, "is missing");
    }
    let is_known = |key: &str| needed.contains(&key) || ["predicate", "relation", optional].contains(&key);
    if let Some(unknown) = object.keys().find(|key| given(object, key).is_some() && !is_known(key)) {
        return fault(unknown, "is not a field of this pattern");
    }
    let max_depth = given(object, "max_depth").map_or(Some(0), |depth| facts::number_in(depth)?.as_u64());
    let Some(max_depth) = max_depth else { return fault("max_depth", "must be a whole number") };
    Ok(kind(GraphPattern {
        from: Some(field(object, needed[0])?),
        to: Some(field(object, "to")?),
        relation: Some(field(object, "relation")?),
        max_depth,
        direction: given(object, "direction").map(values::plain).unwrap_or_default(),
    }))
}
