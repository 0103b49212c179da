//! The commands of typed memory.

use std::path::Path;

use clap::Subcommand;
use plkb::memory::facts::ORDINARY;
use plkb::proto::FactType;
use plkb::tools::memory::read::{Hydrate, Query, Reflect, Worlds};
use plkb::tools::memory::transfer::Tabulate;
use plkb::tools::memory::write::{Constrain, Forget, Remember};
use plkb::{Outcome, Result, values};
use serde_json::{Value, json};

use super::context::Context;
use super::input;
use super::table::{Format, Table};

/// A command has no cap on rows unless it is given one.
const NO_LIMIT: u64 = u32::MAX as u64;

#[derive(Subcommand)]
pub enum Command {
    /// Store a sentence word for word, or typed facts, and print their handles
    #[command(after_help = "Example:\n  plkb remember 'Fjord pays within 30 days' --tag billing\n  \
        plkb remember --facts '{\"entity\": \"Fjord\", \"attribute\": \"plan\", \"value\": \"basic\"}'")]
    Remember {
        /// The sentence, or - for standard input
        #[arg(required_unless_present = "facts", conflicts_with = "facts")]
        statement: Vec<String>,
        /// A fact or a list of facts, or - for standard input
        #[arg(long, value_name = "JSON")]
        facts: Option<String>,
        /// A label to find or forget them by
        #[arg(long)]
        tag: Option<String>,
        /// Drop your old value of the same attribute, metric or context key
        #[arg(long)]
        replace: bool,
        /// Remove the fact with this handle, in the same revision
        #[arg(long, value_name = "HANDLE")]
        replaces: Vec<String>,
        /// Remove what this stores after a time, such as 10m
        #[arg(long, value_name = "TIME")]
        ttl: Option<String>,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
    /// Store a rule under its name, in place of the last one
    #[command(after_help = "Example:\n  plkb constrain 'never(negative(E)) :- metric(E, stock, N), N < 0'")]
    Constrain {
        /// Prolog or plain words, or - for standard input
        rule: String,
        /// A label to find or forget it by
        #[arg(long)]
        tag: Option<String>,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
    /// Find remembered facts by a question, patterns or a goal
    #[command(after_help = "Example:\n  plkb recall 'when does Fjord pay?'\n  \
        plkb recall --pattern '{\"attribute\": \"plan\"}'")]
    Recall {
        /// Plain words
        #[arg(required_unless_present_any = ["pattern", "prolog"])]
        question: Vec<String>,
        /// A partial fact, or a question about the graph of relations
        #[arg(long, value_name = "JSON")]
        pattern: Vec<String>,
        /// A goal
        #[arg(long, value_name = "GOAL")]
        prolog: Option<String>,
        /// The most results to show [default: 50 for a question, else all]
        #[arg(long, value_name = "N")]
        limit: Option<u64>,
        #[arg(long)]
        format: Option<Format>,
    },
    /// Remove remembered facts, and print their handles
    #[command(after_help = "Example:\n  plkb forget entity:Fjord")]
    Forget {
        /// entity:NAME, tag:NAME, constraint:NAME, or text that a fact contains
        #[arg(required_unless_present = "handle")]
        pattern: Option<String>,
        /// A fact's handle
        #[arg(long)]
        handle: Vec<String>,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
    /// Show all that is known of an entity, or what memory holds
    #[command(after_help = "Example:\n  plkb reflect Fjord")]
    Reflect {
        entity: Option<String>,
        /// Only count the facts
        #[arg(long)]
        summary: bool,
    },
    /// Print the facts that bear on a goal, within a token budget
    #[command(after_help = "Example:\n  plkb hydrate 'renew the Fjord contract' --max-tokens 500")]
    Hydrate {
        #[arg(required = true)]
        goal: Vec<String>,
        /// The budget [default: 2000]
        #[arg(long, value_name = "N")]
        max_tokens: Option<u64>,
    },
    /// Print attributes and metrics as a table, a row for each entity
    #[command(after_help = "Example:\n  plkb tabulate --column plan --column seats > customers.csv")]
    Tabulate {
        /// Only these [default: all]
        entity: Vec<String>,
        /// Tabulate this goal's solutions instead
        #[arg(long, value_name = "GOAL")]
        prolog: Option<String>,
        /// Only this attribute, metric or variable
        #[arg(long, value_name = "NAME")]
        column: Vec<String>,
        /// [default: a table on a terminal, else csv]
        #[arg(long, value_parser = ["csv", "markdown"])]
        format: Option<String>,
    },
    /// List the namespaces, with their numbers of typed facts, constraints and clauses
    #[command(after_help = "Example:\n  plkb worlds")]
    Worlds,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    let or_input = |text: String| if text == "-" { input::read_text(context, Path::new("-")) } else { Ok(text) };
    Ok(match command {
        Command::Remember { statement, facts, tag, replace, replaces, ttl, note } => {
            let statement = or_input(statement.join(" "))?.trim_end_matches(['\r', '\n']).into();
            // What is not a list goes as one item, which the tool reads as an object or refuses.
            let list = |text: String| serde_json::from_str(&text).unwrap_or_else(|_| vec![text.into()]);
            let facts = facts.map(or_input).transpose()?.map(list).unwrap_or_default();
            let (tag, ttl) = (tag.unwrap_or_default(), ttl.unwrap_or_default());
            let arguments = Remember { statement, facts, tag, replace, replaces, ttl };
            context.show(context.noting(note).whole_tool(arguments).await, |body| show_stored(context, body, replace))
        }
        Command::Constrain { rule, tag, note } => {
            let rule = or_input(rule)?;
            context.source("rule", "", rule.as_bytes());
            let reply = context.noting(note).tool(Constrain { rule, tag: tag.unwrap_or_default() }).await;
            context.show(reply, |body| show_stored(context, body, false))
        }
        Command::Recall { question, pattern, prolog, limit, format } => {
            let prolog = prolog.unwrap_or_default();
            context.source("goal", "", prolog.as_bytes());
            let limit = limit.unwrap_or(if question.is_empty() { NO_LIMIT } else { 0 });
            let patterns = pattern.into_iter().map(Value::from).collect();
            let reply = context.tool(Query { question: question.join(" "), patterns, prolog, limit }).await;
            context.show(reply, |body| show_results(context, body, format))
        }
        Command::Forget { pattern, handle: handles, note } => {
            let reply = context.noting(note).tool(Forget { pattern: pattern.unwrap_or_default(), handles }).await;
            context.show(reply, |body| show_forgotten(context, body))
        }
        Command::Reflect { entity, summary } => {
            let arguments = Reflect { entity: entity.unwrap_or_default(), summary_only: summary, limit: NO_LIMIT };
            context.show(context.tool(arguments).await, |body| show_reflection(context, body))
        }
        Command::Hydrate { goal, max_tokens } => {
            let reply = context.tool(Hydrate { goal: goal.join(" "), max_tokens: max_tokens.unwrap_or(0) }).await;
            context.show(reply, |body| {
                values::plain(&body["context"]).lines().for_each(|line| context.line(line));
                items(&body["gaps"]).for_each(|gap| context.note(format!("nothing on: {}", values::plain(gap))));
                show_pending(context, body);
            })
        }
        Command::Tabulate { entity: entities, prolog, column: columns, format } => {
            let prolog = prolog.unwrap_or_default();
            context.source("goal", "", prolog.as_bytes());
            let format = format.unwrap_or_else(|| if context.terminal || context.json { "json" } else { "csv" }.into());
            let reply = context.tool(Tabulate { entities, prolog, columns, format, limit: NO_LIMIT }).await;
            context.show(reply, |body| show_table(context, body))
        }
        Command::Worlds => context.show(context.tool(Worlds {}).await, |body| {
            show_objects(context, &body["worlds"], None);
        }),
    })
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn show_stored(context: &Context, body: &Value, replacing: bool) {
    items(&body["handles"]).chain(body.get("handle")).for_each(|handle| context.line(values::plain(handle)));
    show_translation(context, body);
    let advice = if replacing { "it came in the same batch, or is another's" } else { "--replace drops your own" };
    for conflict in items(&body["conflicts"]) {
        context.warn(&format!("{} stays beside the new value; {advice}.", fields(conflict)));
    }
    show_displaced(context, body);
    items(&body["violations"]).for_each(|broken| context.warn(&format!("already broken: {}", values::plain(broken))));
    if let (Some(hint), Some(_)) = (body["hint"].as_str(), body.get("rule")) {
        context.warn(hint);
    }
}

pub(super) fn show_displaced(context: &Context, body: &Value) {
    items(&body["displaced"]).for_each(|old| context.note(format_args!("replaced: {}", fields(old))));
}

fn show_translation(context: &Context, body: &Value) {
    if let Some(translation) = body.get("translation") {
        context
            .note(format_args!("translated as: {}", values::plain(translation.get("prolog").unwrap_or(translation))));
    }
}

fn show_results(context: &Context, body: &Value, format: Option<Format>) {
    show_translation(context, body);
    let results = &body["results"];
    if format != Some(Format::Jsonl) && items(results).any(|result| result.get("handle").is_some()) {
        show_facts(context, items(results), format);
    } else {
        show_objects(context, results, format);
    }
    if body["truncated"] == true {
        context.note(format_args!("{} of {} shown", items(results).count(), body["total"]));
    }
    show_pending(context, body);
}

fn show_pending(context: &Context, body: &Value) {
    if let Some(count) = body["embedding_pending"].as_u64() {
        context.note(format_args!("{count} facts are yet to be embedded; until then, only their words find them"));
    }
}

fn show_forgotten(context: &Context, body: &Value) {
    items(&body["handles"]).for_each(|handle| context.line(values::plain(handle)));
    if !context.client.is_dry_run() {
        context.confirm(format_args!("{} forgotten", body["retracted"]));
    }
    for kept in items(&body["kept"]) {
        let layers: Vec<_> = items(&kept["layers"]).map(values::plain).collect();
        context.warn(&format!("{} stays in {}, which you may not write.", fields(kept), layers.join(", ")));
    }
}

fn show_reflection(context: &Context, body: &Value) {
    if body.get("facts").is_some() {
        return show_facts(context, items(&body["facts"]).chain(items(&body["constraints_applied"])), None);
    }
    let types = body["counts"].as_object().into_iter().flatten();
    let types = types.map(|(name, count)| vec![json!("type"), json!(name), count.clone()]);
    let entities = items(&body["entities"]);
    let entities = entities.map(|each| vec![json!("entity"), each["entity"].clone(), each["fact_count"].clone()]);
    Table::new(context, None, &["of", "name", "facts"]).print(types.chain(entities));
}

fn show_table(context: &Context, body: &Value) {
    match body["content"].as_str() {
        Some(content) => context.print(content),
        None => {
            let columns: Vec<_> = items(&body["columns"]).map(values::plain).collect();
            Table::new(context, None, &columns).print(items(&body["rows"]).map(|row| items(row).cloned().collect()));
        }
    }
}

fn show_facts<'a>(context: &Context, facts: impl Iterator<Item = &'a Value>, format: Option<Format>) {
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
pub(super) fn show_objects(context: &Context, objects: &Value, format: Option<Format>) {
    let columns: Vec<&String> = objects[0].as_object().into_iter().flat_map(|object| object.keys()).collect();
    if format == Some(Format::Jsonl) {
        items(objects).for_each(|object| context.line(object));
    } else if objects[0] == json!({}) {
        context.line("true");
    } else {
        let row = |object: &Value| object.as_object().into_iter().flat_map(|each| each.values().cloned()).collect();
        Table::new(context, format, &columns).print(items(objects).map(row));
    }
}
