//! A tool's parameters: their schema, and reading a value as hosts really send it.

use serde_json::{Map, Number, Value, json};

use crate::{Client, integers};

/// One parameter of a tool. It is optional unless marked otherwise. An empty description is left out.
#[derive(Clone, Debug, Default)]
pub struct Param {
    pub(super) name: String,
    pub(super) required: bool,
    pub(super) lifts_budget: bool,
    pub(super) applies_to_client: Option<fn(&Client, &str) -> Client>,
    default: Option<Value>,
    /// The schema shows the default, but the handler is not given it.
    default_is_shown_only: bool,
    description: String,
    kind: Kind,
    minimum: u64,
    maximum: Option<u64>,
}

#[derive(Clone, Debug, Default)]
enum Kind {
    #[default]
    Text,
    Clauses,
    TextOrList,
    Choice(Vec<String>),
    Limit,
    Count,
    When,
    Number,
    Flag,
    Texts,
    /// With the schema of one item.
    Objects(Value),
}

impl Param {
    /// A string. A number or a boolean is taken as its text.
    pub fn text(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Text)
    }

    /// Prolog clauses in a string. A list of such strings is taken too.
    pub fn clauses(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Clauses)
    }

    /// A string by the schema, but a list of strings is taken too. The handler always gets a list.
    pub(super) fn text_or_list(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::TextOrList)
    }

    /// One of some words, in any case.
    pub fn choice(name: &str, description: &str, choices: &[&str]) -> Self {
        Self::new(name, description, Kind::Choice(choices.iter().map(|&choice| choice.into()).collect()))
    }

    /// A limit, a size or a time: a whole number, where 0 means "not given".
    pub fn limit(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Limit)
    }

    /// A [`Param::limit`] on the reply's size. A call that gives it gets that much, whatever the usual budget.
    pub(super) fn size(name: &str, description: &str) -> Self {
        Self { lifts_budget: true, ..Self::limit(name, description) }
    }

    /// A whole number from 0.
    pub fn count(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Count)
    }

    /// A revision by the schema, which has always said so, but a time or a span is taken too. The handler gets text.
    pub(super) fn when(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::When)
    }

    /// Any number.
    pub fn number(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Number)
    }

    /// True or false.
    pub fn flag(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Flag)
    }

    /// A list of strings. One string alone is a list of one.
    pub fn texts(name: &str, description: &str) -> Self {
        Self::new(name, description, Kind::Texts)
    }

    /// A list of objects, each described by the flat schema `item`. The handler checks their fields.
    pub fn objects(name: &str, description: &str, item: Value) -> Self {
        Self::new(name, description, Kind::Objects(item))
    }

    /// `namespace`, which reaches the handler through its client.
    pub fn namespace() -> Self {
        Self { applies_to_client: Some(Client::in_namespace), ..Self::text("namespace", "") }
    }

    /// `note`, which reaches the handler through its client.
    pub fn note() -> Self {
        Self { applies_to_client: Some(Client::with_note), ..Self::text("note", "Why; kept in the history") }
    }

    /// The call is refused without it.
    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// The value that the handler gets when none is given.
    pub fn default(self, value: impl Into<Value>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    /// A default that the daemon applies itself. Sending it would be asking for it, which a lower limit refuses.
    pub(super) fn daemon_default(self, value: u64) -> Self {
        Self { default_is_shown_only: true, ..self.default(value) }
    }

    /// The value for a call that gives none.
    pub(super) fn fallback(&self) -> Option<Value> {
        self.default.clone().filter(|_| !self.default_is_shown_only)
    }

    /// A smaller whole number is refused.
    pub fn at_least(self, minimum: u64) -> Self {
        Self { minimum, ..self }
    }

    /// A larger whole number is refused.
    pub fn at_most(self, maximum: u64) -> Self {
        Self { maximum: Some(maximum), ..self }
    }

    fn new(name: &str, description: &str, kind: Kind) -> Self {
        Self { name: name.into(), description: description.into(), kind, ..Default::default() }
    }

    pub(super) fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Text | Kind::Clauses | Kind::TextOrList => json!({"type": "string"}),
            Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
            Kind::Limit | Kind::Count | Kind::When => json!({"type": "integer"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Kind::Objects(item) => json!({"type": "array", "items": item}),
        };
        if !self.description.is_empty() {
            schema["description"] = self.description.as_str().into();
        }
        if let Some(maximum) = self.maximum {
            schema["maximum"] = maximum.into();
        }
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        schema
    }

    /// What a value must be, to follow "must be".
    pub(super) fn expectation(&self) -> String {
        match (&self.kind, self.maximum) {
            (Kind::Text | Kind::Clauses | Kind::TextOrList, _) => "a string".into(),
            (Kind::Choice(choices), _) => format!("one of {}", choices.join(", ")),
            (Kind::Limit | Kind::Count, Some(maximum)) => format!("a whole number from {} to {maximum}", self.minimum),
            (Kind::Limit | Kind::Count, None) => format!("a whole number, {} or more", self.minimum),
            (Kind::When, _) => "a revision, a time, or a span such as 3d".into(),
            (Kind::Number, _) => "a number".into(),
            (Kind::Flag, _) => "true or false".into(),
            (Kind::Texts, _) => "a list of strings".into(),
            (Kind::Objects(_), _) => "a list of objects".into(),
        }
    }

    /// How to give it, for a hint.
    pub(super) fn advice(&self) -> String {
        let about = if self.description.is_empty() { String::new() } else { format!(" ({})", self.description) };
        format!("Give {} as {}{about}.", self.name, self.expectation())
    }

    /// The value in its proper type, `Null` if it counts as not given, or nothing if it does not fit.
    pub(super) fn read(&self, value: &Value) -> Option<Value> {
        if value.is_null() || (value == "" && !self.required) {
            return Some(Value::Null);
        }
        match &self.kind {
            Kind::Text => text(value),
            Kind::Clauses => value.as_array().map_or_else(|| text(value), |items| joined_clauses(items)),
            Kind::TextOrList => {
                value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(text).collect()
            }
            Kind::Choice(choices) => {
                let given = value.as_str()?.trim();
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(given)).map(|choice| choice.as_str().into())
            }
            Kind::Limit | Kind::Count => match whole(&number(value)?)? {
                0 if matches!(self.kind, Kind::Limit) => Some(Value::Null),
                given => (self.minimum..=self.maximum.unwrap_or(u64::MAX)).contains(&given).then(|| given.into()),
            },
            Kind::When => match number(value) {
                Some(number) => whole(&number).map(|revision| revision.to_string().into()),
                None => value.is_string().then(|| value.clone()),
            },
            Kind::Number => number(value).filter(|number| number.as_f64().is_some()).map(Value::Number),
            Kind::Flag => {
                value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok()).map(Value::Bool)
            }
            Kind::Texts => list(value).iter().map(text).collect(),
            Kind::Objects(_) => list(value).iter().map(object).collect(),
        }
    }
}

/// The schema of a list's items where the handler takes objects of several shapes.
pub(super) fn any_object() -> Value {
    json!({"type": "object", "additionalProperties": true})
}

fn text(value: &Value) -> Option<Value> {
    match value {
        Value::String(_) => Some(value.clone()),
        Value::Number(number) if number.is_f64() => Some(json!(number.as_f64()).to_string().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => integers::digits(value).map(Value::from),
    }
}

fn joined_clauses(items: &[Value]) -> Option<Value> {
    let with_period = |item: &Value| {
        let clause = item.as_str()?.trim_end();
        // A comment may hide whether there is a period. The daemon ignores a spare one on a line of its own.
        Some(match (clause.contains('%') || clause.ends_with("*/"), clause.ends_with('.')) {
            (true, _) => format!("{clause}\n.\n"),
            (false, true) => format!("{clause}\n"),
            (false, false) => format!("{clause}.\n"),
        })
    };
    items.iter().map(with_period).collect::<Option<String>>().map(Value::String)
}

fn number(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str().or(integers::digits(value))?.trim().parse().ok())
}

fn whole(number: &Number) -> Option<u64> {
    number.as_u64().or_else(|| number.as_f64().filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| n as u64))
}

fn list(value: &Value) -> Vec<Value> {
    let inside_string = || serde_json::from_str(value.as_str()?).ok();
    value.as_array().cloned().or_else(inside_string).unwrap_or_else(|| vec![value.clone()])
}

fn object(value: &Value) -> Option<Value> {
    let inside_string = || serde_json::from_str::<Map<String, Value>>(value.as_str()?).ok();
    value.as_object().cloned().or_else(inside_string).map(Value::Object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_hosts_send_them() {
        let [limit, count, flag, texts, text] =
            [Param::limit, Param::count, Param::flag, Param::texts, Param::text].map(|make| make("x", ""));
        let objects = Param::objects("x", "", json!({}));
        let choice = Param::choice("x", "", &["csv"]);
        let cases = [
            (&limit, json!("10"), Some(json!(10))),
            (&limit, json!(10.0), Some(json!(10))),
            (&limit, json!("0"), Some(Value::Null)),
            (&limit, json!(""), Some(Value::Null)),
            (&limit, json!(-1), None),
            (&limit, json!(1.5), None),
            (&limit, json!(true), None),
            (&limit.clone().at_most(5), json!(6), None),
            (&count, json!(0), Some(json!(0))),
            (&flag, json!("True"), Some(json!(true))),
            (&flag, json!("maybe"), None),
            (&texts, json!(r#"["a", "b"]"#), Some(json!(["a", "b"]))),
            (&texts, json!("p(a)"), Some(json!(["p(a)"]))),
            (&texts, json!([["a"]]), None),
            (&text, json!(7), Some(json!("7"))),
            (&text, json!({}), None),
            (&Param::clauses("x", ""), json!(["a(1)", "b(2). "]), Some(json!("a(1).\nb(2).\n"))),
            (&text.clone().required(), json!(""), Some(json!(""))),
            (&objects, json!(r#"[{"a": 1}]"#), Some(json!([{"a": 1}]))),
            (&objects, json!({"a": 1}), Some(json!([{"a": 1}]))),
            (&objects, json!(["a"]), None),
            (&choice, json!("CSV"), Some(json!("csv"))),
            (&choice, json!("xml"), None),
        ];
        for (param, given, expected) in cases {
            assert_eq!(param.read(&given), expected, "{given} as {}", param.expectation());
        }
    }
}
