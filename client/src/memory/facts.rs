//! A typed fact's JSON form.

use plkb_common::names;
use serde_json::{Map, Number, Value};

use crate::proto::scalar::Kind;
use crate::proto::{Fact, FactType, Scalar};
use crate::{Error, Result, integers, values};

/// The field that gives away each type, where `type` is left out. The first that a fact has counts.
const TELLING_FIELDS: [(&str, FactType); 10] = [
    ("rule", FactType::Constraint),
    ("statement", FactType::Statement),
    ("attribute", FactType::Attribute),
    ("metric", FactType::Metric),
    ("relation", FactType::Relation),
    ("subject", FactType::Relation),
    ("object", FactType::Relation),
    ("key", FactType::Context),
    ("name", FactType::Entity),
    ("tag", FactType::Tag),
];
/// What any fact may have beside its fields. The last four are a reply's, and are passed over when it comes back.
const COMMON_KEYS: [&str; 9] =
    ["type", "tag", "label", "probability", "clause", "handle", "agent", "time", "has_newer"];

/// The `type` of a fact that has none of ours, such as `port(api, 8080)`.
pub const ORDINARY: &str = "clause";

/// A field's name, and what is wrong with it.
pub(super) type Fault = (String, String);

/// Checked facts, with an entity's `attributes` as facts of their own. `argument` names the list in an error.
pub fn from_json(items: &[Value], argument: &str) -> Result<Vec<Fact>> {
    let mut facts = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        read(item, &mut facts).map_err(|fault| refusal(argument, index, fault).with_hint(shapes(item)))?;
    }
    Ok(facts)
}

pub(super) fn refusal(argument: &str, index: usize, (field, problem): Fault) -> Error {
    let dot = if field.is_empty() { "" } else { "." };
    let mut error = Error::invalid(format!("{argument}[{index}]{dot}{field} {problem}"));
    error.argument = argument.into();
    error
}

pub(super) fn fault<T>(field: &str, problem: impl Into<String>) -> Result<T, Fault> {
    Err((field.chars().take(60).collect(), problem.into()))
}

/// Adds one item's facts.
pub(super) fn read(item: &Value, facts: &mut Vec<Fact>) -> Result<(), Fault> {
    let Some(object) = item.as_object() else { return fault("", "must be an object") };
    let kind = type_of(object)?;
    let extra: &[&str] = match kind {
        FactType::Entity => &["attributes"],
        FactType::Constraint => &["name", "enforced"],
        _ => &[],
    };
    let known = || kind.fields().iter().chain(extra).chain(&COMMON_KEYS).copied();
    if let Some(key) = object.keys().find(|key| given(object, key).is_some() && !known().any(|name| name == *key)) {
        let advice = names::nearest(key, known()).map(|near| format!("; did you mean {near}?")).unwrap_or_default();
        return fault(key, format!("is not a field of the type {}{advice}", kind.name()));
    }
    // Without a handle it is no reply's fact, and its writer would expect these to be stored.
    let from_reply = given(object, "handle").is_some();
    if let Some(key) = ["agent", "time"].into_iter().find(|key| !from_reply && given(object, key).is_some()) {
        return fault(key, "is recorded by plkb, and cannot be given; to store your own, use an attribute");
    }
    let field = |name: &&str| {
        let value = object.get(*name).unwrap_or(&Value::Null);
        let quoted = value.as_str().filter(|_| kind == FactType::Metric && *name == "value");
        let number = quoted.and_then(|text| text.trim().parse().ok()).map(Value::Number);
        scalar(name, number.as_ref().unwrap_or(value))
    };
    let clause = given(object, "clause").map(values::plain).unwrap_or_default();
    let fields = if clause.is_empty() { kind.fields().iter().map(field).collect::<Result<_, _>>()? } else { vec![] };
    let (label, probability) = (label(object, kind), probability(object)?);
    let fact = Fact { label: label.clone(), probability, clause, ..Fact::new(kind, fields) };
    fact.check().or_else(|wrong| fault(wrong.field, wrong.problem))?;
    let name = fact.fields.first().cloned().unwrap_or_default();
    facts.push(fact);
    for (attribute, value) in attributes(object)?.iter().filter(|(_, value)| !value.is_null()) {
        let place = format!("attributes.{attribute}");
        let fields = vec![name.clone(), Scalar::text(attribute), scalar(&place, value)?];
        let fact = Fact { label: label.clone(), ..Fact::new(FactType::Attribute, fields) };
        fact.check().or_else(|wrong| fault(&place, wrong.problem))?;
        facts.push(fact);
    }
    Ok(())
}

/// A key's value, unless it is `null` or `""`, which hosts send for "not given".
pub(super) fn given<'a>(object: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    object.get(key).filter(|value| !value.is_null() && *value != "")
}

pub(super) fn named_type(object: &Map<String, Value>) -> Result<Option<FactType>, Fault> {
    let Some(name) = given(object, "type") else { return Ok(None) };
    match FactType::named(&values::plain(name).to_lowercase()) {
        Some(kind) => Ok(Some(kind)),
        None => fault("type", format!("must be one of {}", FactType::ALL.map(FactType::name).join(", "))),
    }
}

fn type_of(object: &Map<String, Value>) -> Result<FactType, Fault> {
    let told = TELLING_FIELDS.iter().find(|(field, _)| given(object, field).is_some()).map(|(_, kind)| *kind);
    named_type(object)?.or(told).map_or_else(|| fault("type", "is missing, and the fields do not decide it"), Ok)
}

fn label(object: &Map<String, Value>, kind: FactType) -> String {
    let as_tag = given(object, "tag").filter(|_| kind != FactType::Tag);
    given(object, "label").or(as_tag).map(values::plain).unwrap_or_default()
}

pub(super) fn probability(object: &Map<String, Value>) -> Result<Option<f64>, Fault> {
    let Some(value) = given(object, "probability") else { return Ok(None) };
    let number = number_in(value).and_then(|number| number.as_f64());
    number.map_or_else(|| fault("probability", "must be a number from 0 to 1"), |number| Ok(Some(number)))
}

fn attributes(object: &Map<String, Value>) -> Result<Map<String, Value>, Fault> {
    let Some(value) = given(object, "attributes") else { return Ok(Map::new()) };
    let found = value.as_object().cloned().or_else(|| serde_json::from_str(value.as_str()?).ok());
    found.map_or_else(|| fault("attributes", "must be an object, such as {\"plan\": \"basic\"}"), Ok)
}

/// Where only a number will do, hosts also send one inside a string.
pub(super) fn number_in(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str()?.trim().parse().ok())
}

pub(super) fn scalar(field: &str, value: &Value) -> Result<Scalar, Fault> {
    if let Some(digits) = integers::digits(value) {
        return Ok(Kind::BigInteger(digits.into()).into());
    }
    Ok(Scalar::from(match value {
        Value::Null => return Ok(Scalar::default()),
        Value::String(text) => Kind::Text(text.clone()),
        Value::Bool(truth) => Kind::Boolean(*truth),
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(whole), _) => Kind::Integer(whole),
            (_, Some(float)) if number.is_f64() => Kind::Float(float),
            _ => Kind::BigInteger(number.to_string()),
        },
        _ => return fault(field, "must be text, a number or a boolean; give a fact for each value"),
    }))
}

/// The shape of the item's type, or of every type if that is unknown.
pub(super) fn shapes(item: &Value) -> String {
    let shape = |kind: FactType| {
        let optional = if kind == FactType::Entity { ", attributes" } else { "" };
        format!("{} {{{}{optional}}}", kind.name(), kind.fields().join(", "))
    };
    match item.as_object().and_then(|object| type_of(object).ok()) {
        Some(kind) => format!("Nothing was stored. The fields are: {}.", shape(kind)),
        None => format!("Nothing was stored. The types and their fields: {}.", FactType::ALL.map(shape).join(", ")),
    }
}

/// A field or a cell as JSON.
pub fn scalar_json(scalar: &Scalar) -> Value {
    match &scalar.kind {
        None => Value::Null,
        Some(Kind::Text(text)) => text.as_str().into(),
        Some(Kind::Integer(number)) => (*number).into(),
        Some(Kind::Float(number)) => (*number).into(),
        Some(Kind::Boolean(truth)) => (*truth).into(),
        Some(Kind::BigInteger(digits)) => digits.parse::<u64>().map_or_else(|_| digits.as_str().into(), Value::from),
        Some(Kind::Term(term)) => values::json(term),
    }
}

/// A fact as replies show it, and as [`from_json`] takes it back.
pub fn to_json(fact: &Fact) -> Value {
    let kind = fact.r#type();
    let name = if kind == FactType::Unspecified { ORDINARY } else { kind.name() };
    let mut object = Map::from_iter([("type".into(), name.into())]);
    object.extend(kind.fields().iter().zip(&fact.fields).map(|(name, value)| ((*name).into(), scalar_json(value))));
    let text = |text: &str| (!text.is_empty()).then(|| Value::from(text));
    let optional = [
        ("name", text(&fact.name)),
        ("enforced", (kind == FactType::Constraint).then(|| fact.enforced.into())),
        ("probability", fact.probability.map(Value::from)),
        (if kind == FactType::Tag { "label" } else { "tag" }, text(&fact.label)),
        ("clause", text(&fact.clause)),
        ("handle", text(&fact.handle)),
        ("agent", text(&fact.agent)),
        ("time", text(&fact.time)),
        ("has_newer", fact.has_newer.then_some(true.into())),
    ];
    object.extend(optional.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    object.into()
}

/// Facts as a JSON array.
pub fn all_to_json(facts: &[Fact]) -> Value {
    facts.iter().map(to_json).collect()
}
