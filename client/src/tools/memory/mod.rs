//! The `logic_*` tools: typed memory, for agents that need know no Prolog.

mod read;
mod transfer;
mod write;

use serde_json::{Value, json};

use super::Effect::{Reads, Removes};
use super::Toolset::Memory;
use super::{Arguments, Param, Reply, Tool};
use crate::memory::formats::Format;
use crate::{Client, Error, Result};

pub use transfer::import_reply;

pub(super) fn tools() -> Vec<Tool> {
    let writers = writers().map(|tool| tool.params([Param::note(), Param::namespace()]));
    let readers = readers().map(|tool| tool.params([Param::namespace()]));
    let about = "List the namespaces, each a separate memory, to find one to work in. Example: {}";
    writers.into_iter().chain(readers).chain([Tool::new("logic_worlds", Memory, Reads, about, read::worlds)]).collect()
}

fn writers() -> [Tool; 5] {
    let facts = |about| Param::objects("facts", about, json!({"type": "object", "additionalProperties": true}));
    let label = || Param::text("tag", "A label to find or forget these by");
    let replace = || Param::flag("replace", "Drop your old value of the same attribute, metric or key");
    [
        Tool::new(
            "logic_assert",
            Memory,
            Removes,
            "Store structured facts durably, all or none, with no Prolog. Shapes: {name, attributes?}, {entity, \
             attribute, value}, {subject, relation, object, probability?}, {entity, metric, value: number}, {entity, \
             tag}, {key, value}, {statement}, {rule}. \
             Example: {\"facts\": [{\"entity\": \"Fjord\", \"attribute\": \"plan\", \"value\": \"basic\"}]}",
            write::assert,
        )
        .params([facts("").required(), label(), replace()]),
        Tool::new(
            "logic_remember",
            Memory,
            Removes,
            "Remember something for later sessions: a sentence, kept word for word, or facts. \
             Example: {\"statement\": \"Fjord pays within 30 days\", \"tag\": \"billing\"}",
            write::remember,
        )
        .reaches_out()
        .params([Param::text("statement", ""), facts("As for logic_assert"), label(), replace()]),
        Tool::new(
            "logic_constrain",
            Memory,
            Removes,
            "Store a Prolog rule over the facts, replacing your last one of its name. Use never(Why) to have writes \
             that break it refused. Example: {\"rule\": \"never(negative(E)) :- metric(E, stock, N), N < 0.\"}",
            write::constrain,
        )
        .reaches_out()
        .params([Param::text("rule", "Prolog, or plain words").required(), label()]),
        Tool::new(
            "logic_forget",
            Memory,
            Removes,
            "Remove facts that no longer hold. Example: {\"pattern\": \"entity:Fjord\"}",
            write::forget,
        )
        .params([
            Param::texts("handles", ""),
            Param::text("pattern", "entity:NAME, tag:NAME, constraint:NAME, or text that a fact contains"),
        ]),
        Tool::new(
            "logic_import",
            Memory,
            Removes,
            "Restore or copy what logic_export gave. Example: {\"content\": \"entity(fjord).\", \"format\": \"prolog\"}",
            transfer::import,
        )
        .params([facts(""), Param::text("content", ""), Param::choice("format", "", &Format::NAMES)]),
    ]
}

fn readers() -> [Tool; 5] {
    let limit = || Param::limit("limit", "");
    [
        Tool::new(
            "logic_query",
            Memory,
            Reads,
            "Look up remembered facts by one of question, patterns or prolog. \
             Example: {\"patterns\": [{\"attribute\": \"plan\"}]}",
            read::query,
        )
        .reaches_out()
        .params([
            Param::text("question", "Plain words"),
            Param::objects(
                "patterns",
                "Partial facts; or {predicate: reachable, from, relation?, max_depth?}, {predicate: path, from, to}, \
                 {predicate: neighbors, node, direction?}",
                json!({"type": "object", "additionalProperties": true}),
            ),
            Param::text("prolog", "A goal over entity/1, attribute/3, relation/3, metric/3, tag/2, context/2"),
            Param::limit("limit", "Default 50"),
        ]),
        Tool::new(
            "logic_reflect",
            Memory,
            Reads,
            "See all that is known of an entity, or without one, what memory holds. Example: {\"entity\": \"Fjord\"}",
            read::reflect,
        )
        .params([Param::text("entity", ""), Param::flag("summary_only", ""), limit()]),
        Tool::new(
            "logic_hydrate",
            Memory,
            Reads,
            "Call at the start of a task: the facts and rules that bear on it, within a token budget, and what is not \
             known. Example: {\"goal\": \"renew the Fjord contract\"}",
            read::hydrate,
        )
        .reaches_out()
        .params([Param::text("goal", "").required(), Param::limit("max_tokens", "").default(2000)]),
        Tool::new(
            "logic_export",
            Memory,
            Reads,
            "Get the typed facts and constraints, not other clauses, to back up or copy them. Example: {\"format\": \"csv\"}",
            transfer::export,
        )
        .params([
            Param::choice("format", "", &Format::NAMES).default("json"),
            Param::text("tag", "Only this label"),
            limit(),
            Param::count("offset", ""),
        ]),
        Tool::new(
            "logic_tabulate",
            Memory,
            Reads,
            "Compare entities in a table of their attributes and metrics, or tabulate a goal's solutions. \
             Example: {\"columns\": [\"plan\", \"seats\"], \"format\": \"markdown\"}",
            transfer::tabulate,
        )
        .params([
            Param::text("prolog", "A goal, in place of entities"),
            Param::texts("entities", "Default: all"),
            Param::texts("columns", ""),
            Param::choice("format", "", &["json", "markdown", "csv"]).default("json"),
            limit(),
        ]),
    ]
}

/// Which of these arguments was given, if exactly one was. An empty list is not given.
fn one_of<'a>(arguments: &Arguments, names: &[&'a str]) -> Result<&'a str> {
    let is_given = |name: &&str| arguments.get(name).is_some_and(|value| *value != json!([]));
    match names.iter().copied().filter(is_given).collect::<Vec<_>>()[..] {
        [name] => Ok(name),
        [] => Err(Error::invalid(format!("one of {} is required, and not empty", names.join(", ")))),
        [first, second, ..] => {
            Err(Error::invalid(format!("{first} and {second} cannot be given together"))
                .with_hint("Make a call for each."))
        }
    }
}

/// How much a reply may hold: the call's `limit`, or without one, a number of rows and of bytes.
struct Room {
    rows: u64,
    bytes: u64,
}

impl Room {
    fn new(client: &Client, arguments: &Arguments) -> Self {
        let (rows, bytes) = client.reply_cap();
        match arguments.whole("limit") {
            0 => Self { rows, bytes },
            rows => Self { rows, bytes: u64::MAX },
        }
    }

    /// Cuts the lists of a write's reply, which share the bytes, and marks it if any was cut.
    fn fit(mut self, mut reply: Reply) -> Reply {
        let mut cut = Vec::new();
        for key in ["displaced", "constraints", "conflicts", "kept", "handles"] {
            let Some(Value::Array(items)) = reply.body.get_mut(key) else { continue };
            let count = items.len();
            if self.cut(items) {
                cut.push(format!("Only {} of {count} are listed under {key}; the write itself is whole.", items.len()));
            }
            self.bytes = self.bytes.saturating_sub(items.iter().map(|item| item.to_string().len() as u64 + 1).sum());
        }
        reply.with_any("truncated", !cut.is_empty()).warn(cut)
    }

    /// Cuts the items to those that fit, but never to none. Says whether any went.
    fn cut<T: ToString>(&self, items: &mut Vec<T>) -> bool {
        let (before, mut bytes) = (items.len(), 0);
        let fits = |item: &&T| {
            bytes += item.to_string().len() as u64 + 1;
            bytes <= self.bytes
        };
        let fitting = items.iter().take(usize::try_from(self.rows).unwrap_or(usize::MAX)).take_while(fits).count();
        items.truncate(fitting.max(1));
        items.len() < before
    }
}
