//! Prints the replies of typed memory's tools, for a person or a shell script.

use plkb::memory::facts::ORDINARY;
use plkb::proto::FactType;
use plkb::values;
use serde_json::{Value, json};

use crate::cli::context::Context;
use crate::cli::json::items;
use crate::cli::table::{Format, Table};

pub fn stored(context: &Context, body: &Value, replacing: bool) {
    items(&body["handles"]).chain(body.get("handle")).for_each(|handle| context.line(values::plain(handle)));
    note_translation(context, body);
    let advice = if replacing { "it came in the same batch, or is another's" } else { "--replace drops your own" };
    for conflict in items(&body["conflicts"]) {
        context.warn(&format!("{} stays beside the new value; {advice}.", fields(conflict)));
    }
    displaced(context, body);
    violations(context, body);
    if let (Some(hint), Some(_)) = (body["hint"].as_str(), body.get("rule")) {
        context.warn(hint);
    }
}

pub fn displaced(context: &Context, body: &Value) {
    items(&body["displaced"]).for_each(|old| context.note(format_args!("replaced: {}", fields(old))));
}

pub fn violations(context: &Context, body: &Value) {
    items(&body["violations"]).for_each(|broken| context.warn(&format!("already broken: {}", values::plain(broken))));
}

fn note_translation(context: &Context, body: &Value) {
    if let Some(translation) = body.get("translation") {
        context
            .note(format_args!("translated as: {}", values::plain(translation.get("prolog").unwrap_or(translation))));
    }
}

pub fn results(context: &Context, body: &Value, format: Option<Format>) {
    note_translation(context, body);
    let found = &body["results"];
    if format != Some(Format::Jsonl) && items(found).any(|result| result.get("handle").is_some()) {
        fact_table(context, items(found), format);
    } else {
        objects(context, found, format);
    }
    if body["truncated"] == true {
        context.note(format_args!("{} of {} shown", items(found).count(), body["total"]));
    }
    pending(context, body);
}

pub fn pending(context: &Context, body: &Value) {
    if let Some(count) = body["embedding_pending"].as_u64() {
        context.note(format_args!("{count} facts are yet to be embedded; until then, only their words find them"));
    }
}

pub fn forgotten(context: &Context, body: &Value) {
    items(&body["handles"]).for_each(|handle| context.line(values::plain(handle)));
    if !context.client.is_dry_run() {
        context.confirm(format_args!("{} forgotten", body["retracted"]));
    }
    for kept in items(&body["kept"]) {
        let layers: Vec<_> = items(&kept["layers"]).map(values::plain).collect();
        context.warn(&format!("{} stays in {}, which you may not write.", fields(kept), layers.join(", ")));
    }
}

pub fn reflection(context: &Context, body: &Value) {
    if body.get("facts").is_some() {
        return fact_table(context, items(&body["facts"]).chain(items(&body["constraints_applied"])), None);
    }
    let types = body["counts"].as_object().into_iter().flatten();
    let types = types.map(|(name, count)| vec![json!("type"), json!(name), count.clone()]);
    let entities = items(&body["entities"]);
    let entities = entities.map(|each| vec![json!("entity"), each["entity"].clone(), each["fact_count"].clone()]);
    Table::new(context, None, &["of", "name", "facts"]).print(types.chain(entities));
}

pub fn table(context: &Context, body: &Value) {
    match body["content"].as_str() {
        Some(content) => context.print(content),
        None => {
            let columns: Vec<_> = items(&body["columns"]).map(values::plain).collect();
            Table::new(context, None, &columns).print(items(&body["rows"]).map(|row| items(row).cloned().collect()));
        }
    }
}

fn fact_table<'a>(context: &Context, facts: impl Iterator<Item = &'a Value>, format: Option<Format>) {
    let row = |fact: &Value| {
        let label = &fact[if fact["type"] == "tag" { "label" } else { "tag" }];
        let mark = (fact["has_newer"] == true).then_some("has_newer");
        let [handle, kind, agent, time] = ["handle", "type", "agent", "time"].map(|key| fact[key].clone());
        vec![handle, kind, fields(fact).into(), label.clone(), agent, time, mark.into()]
    };
    Table::new(context, format, &["handle", "type", "fact", "label", "agent", "time", "mark"]).print(facts.map(row));
}

/// A fact's own fields, or a graph result's values, in a row.
fn fields(fact: &Value) -> String {
    let cells: Vec<&Value> = match fact["type"].as_str().and_then(FactType::named) {
        Some(kind) => kind.fields().iter().map(|&name| &fact[name]).collect(),
        None if fact["type"] == ORDINARY => vec![&fact["clause"]],
        None => fact.as_object().into_iter().flat_map(|object| object.values()).collect(),
    };
    cells.into_iter().map(values::plain).collect::<Vec<_>>().join(" | ")
}

/// Objects as rows, under the keys of the first. One with no keys is a goal that holds.
pub fn objects(context: &Context, list: &Value, format: Option<Format>) {
    let columns: Vec<&String> = list[0].as_object().into_iter().flat_map(|object| object.keys()).collect();
    if format == Some(Format::Jsonl) {
        items(list).for_each(|object| context.line(object));
    } else if list[0] == json!({}) {
        context.line("true");
    } else {
        let row = |object: &Value| object.as_object().into_iter().flat_map(|each| each.values().cloned()).collect();
        Table::new(context, format, &columns).print(items(list).map(row));
    }
}
