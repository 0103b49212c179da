//! The commands of typed memory.

pub mod show;

use std::path::Path;

use clap::Subcommand;
use plkb::tools::memory::read::{Hydrate, Query, Reflect, Worlds};
use plkb::tools::memory::transfer::Tabulate;
use plkb::tools::memory::write::{Constrain, Forget, Remember};
use plkb::{Outcome, Result, values};
use serde_json::Value;

use super::context::Context;
use super::input;
use super::json::items;
use super::table::Format;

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
            context.show(context.noting(note).whole_tool(arguments).await, |body| show::stored(context, body, replace))
        }
        Command::Constrain { rule, tag, note } => {
            let rule = or_input(rule)?;
            context.source("rule", "", rule.as_bytes());
            let reply = context.noting(note).tool(Constrain { rule, tag: tag.unwrap_or_default() }).await;
            context.show(reply, |body| show::stored(context, body, false))
        }
        Command::Recall { question, pattern, prolog, limit, format } => {
            let prolog = prolog.unwrap_or_default();
            context.source("goal", "", prolog.as_bytes());
            let limit = limit.unwrap_or(if question.is_empty() { NO_LIMIT } else { 0 });
            let patterns = pattern.into_iter().map(Value::from).collect();
            let reply = context.tool(Query { question: question.join(" "), patterns, prolog, limit }).await;
            context.show(reply, |body| show::results(context, body, format))
        }
        Command::Forget { pattern, handle: handles, note } => {
            let reply = context.noting(note).tool(Forget { pattern: pattern.unwrap_or_default(), handles }).await;
            context.show(reply, |body| show::forgotten(context, body))
        }
        Command::Reflect { entity, summary } => {
            let arguments = Reflect { entity: entity.unwrap_or_default(), summary_only: summary, limit: NO_LIMIT };
            context.show(context.tool(arguments).await, |body| show::reflection(context, body))
        }
        Command::Hydrate { goal, max_tokens } => {
            let reply = context.tool(Hydrate { goal: goal.join(" "), max_tokens: max_tokens.unwrap_or(0) }).await;
            context.show(reply, |body| {
                values::plain(&body["context"]).lines().for_each(|line| context.line(line));
                items(&body["gaps"]).for_each(|gap| context.note(format!("nothing on: {}", values::plain(gap))));
                show::pending(context, body);
            })
        }
        Command::Tabulate { entity: entities, prolog, column: columns, format } => {
            let prolog = prolog.unwrap_or_default();
            context.source("goal", "", prolog.as_bytes());
            let format = format.unwrap_or_else(|| if context.terminal || context.json { "json" } else { "csv" }.into());
            let reply = context.tool(Tabulate { entities, prolog, columns, format, limit: NO_LIMIT }).await;
            context.show(reply, |body| show::table(context, body))
        }
        Command::Worlds => context.show(context.tool(Worlds {}).await, |body| {
            show::objects(context, &body["worlds"], None);
        }),
    })
}
