//! `plkb query` and `plkb watch`: a goal's rows, once or as they change.

use clap::{Args, Subcommand};
use plkb::proto::{QueryRequest, Row, WatchReply, WatchRequest};
use plkb::tools::{Reply, kb};
use plkb::{Error, Outcome, Result, Rows, values};
use serde_json::{Value, json};

use super::context::Context;
use super::gate;
use super::input::{Bind, WhatIf, milliseconds};
use super::table::{self, Format, Table};
use super::terminal::Style;

#[derive(Subcommand)]
pub enum Command {
    /// Print a goal's solutions
    #[command(after_help = "Example:\n  plkb query 'owns(Who, Service)' --bind Service=\"$name\"")]
    Query {
        #[command(flatten)]
        goal: Goal,
        /// How to write the rows [default: table on a terminal, else tsv]
        #[arg(long)]
        format: Option<Format>,
    },
    /// Print a goal's rows after +, then each row as it appears (+) or goes (-)
    #[command(after_help = "Example:\n  plkb watch 'todo(Task)' | while read -r sign task; do echo \"$task\"; done")]
    Watch {
        /// A Prolog goal
        goal: String,
        #[command(flatten)]
        bind: Bind,
        /// The time limit for each run of the goal, such as 500ms or 5s
        #[arg(long, value_name = "TIME", value_parser = milliseconds)]
        timeout: Option<u64>,
    },
}

/// A goal, and how to run it.
#[derive(Args, Default)]
pub struct Goal {
    /// A Prolog goal
    pub goal: String,
    #[command(flatten)]
    pub bind: Bind,
    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
    /// Skip this many rows
    #[arg(long, value_name = "N")]
    pub offset: Option<u64>,
    /// The time limit, such as 500ms or 5s [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = milliseconds)]
    pub timeout: Option<u64>,
    #[command(flatten)]
    pub what_if: WhatIf,
    /// With no solution, wait this long for one
    #[arg(long, value_name = "TIME", value_parser = milliseconds)]
    pub wait: Option<u64>,
    /// Also say how the goal ran: the order chosen, the method, and rows and time for each predicate
    #[arg(long)]
    pub plan: bool,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Query { goal, format } => query(goal, format, context).await,
        Command::Watch { goal, bind, timeout } => {
            context.source("goal", "", goal.as_bytes());
            let timeout_ms = timeout.unwrap_or(0);
            let [bind, bind_json] = bind.into_maps(context).await?;
            watch(WatchRequest { goal, bind, bind_json, timeout_ms, ..Default::default() }, context).await
        }
    }
}

impl Goal {
    pub async fn start(self, context: &Context) -> Result<Rows> {
        gate::require_directory_for(&self.goal, &self.bind, context)?;
        context.source("goal", "", self.goal.as_bytes());
        let [bind, bind_json] = self.bind.into_maps(context).await?;
        let request = QueryRequest {
            goal: self.goal,
            bind,
            bind_json,
            timeout_ms: self.timeout.unwrap_or(0),
            limit: self.limit.unwrap_or(0),
            offset: self.offset.unwrap_or(0),
            view: self.what_if.into_view(context).await?,
            wait_ms: self.wait.unwrap_or(0),
            plan: self.plan,
            // A script reads only the exit status, and would miss a warning.
            strict_negation: true,
            ..Default::default()
        };
        context.client.query(request).await
    }
}

pub async fn query(goal: Goal, format: Option<Format>, context: &Context) -> Result<Outcome> {
    let is_about_present = goal.what_if == WhatIf::default();
    let mut rows = goal.start(context).await?;
    if context.json {
        return Ok(context.show_json(&kb::query_reply(rows.collect().await?)));
    }
    let streamed = context.spooled(print_rows(&mut rows, format, context)).await;
    if let Some(end) = rows.end().filter(|_| !context.is_closed()) {
        context.note_printed(&end.output, end.output_truncated);
        if streamed.is_ok() && !end.exhausted {
            context.confirm(format_args!("(there may be more rows: --offset {})", end.next_offset));
        }
        end.plan.iter().for_each(|line| context.note(line));
        context.warn_all(&end.warnings);
        if is_about_present && end.revision == 0 && streamed == Ok(false) && !end.warnings.is_empty() {
            note_empty(context);
        }
    }
    match streamed {
        // The reader had all that it wanted before the query was cut short.
        Err(_) if context.is_closed() => Ok(Outcome::Yes),
        other => other.map(Outcome::of),
    }
}

/// The likely cause is a command that was run outside its project. The daemon itself warns of an unused namespace.
fn note_empty(context: &Context) {
    if context.client.namespace().is_empty() {
        let (folder, reason) = (context.client.place().kb_dir.display(), &context.chosen_by);
        context.note(format_args!("Nothing is stored in the knowledge base at {folder} (chosen by {reason})."));
    }
}

/// Says whether there was a solution.
async fn print_rows(rows: &mut Rows, format: Option<Format>, context: &Context) -> Result<bool> {
    let mut table = None;
    let mut found = false;
    loop {
        let batch = tokio::select! {
            biased;
            // Until there is a row, the exit status is still to be learnt.
            () = context.closed(), if found => return Ok(true),
            batch = rows.next() => batch?,
        };
        let table = table.get_or_insert_with(|| Table::new(context, format, rows.columns()));
        let yes_or_no = rows.columns().is_empty() && table.format != Format::Jsonl;
        match batch {
            Some(_) if yes_or_no && found => {}
            Some(_) if yes_or_no => context.styled_line(Style::Green, "true"),
            Some(batch) => {
                let format = table.format;
                table.print(batch.iter().map(|row| cells(row, format, context)));
            }
            None if found => return Ok(true),
            None => {
                if yes_or_no {
                    context.styled_line(Style::Red, "false");
                } else {
                    table.print([]);
                    context.confirm("no solutions");
                }
                return Ok(false);
            }
        }
        found = true;
    }
}

/// A row's values, then its constraints where the format has room for them.
pub fn cells(row: &Row, format: Format, context: &Context) -> Vec<Value> {
    let mut cells: Vec<Value> = row.values.iter().map(values::json).collect();
    if !row.constraints.is_empty() {
        match format {
            Format::Jsonl => cells.push(row.constraints.clone().into()),
            Format::Table => cells.push(row.constraints.join(", ").into()),
            Format::Tsv | Format::Csv => {
                context.warn("Some variables are only constrained. Label them, or see how with --format jsonl.");
            }
        }
    }
    cells
}

async fn watch(request: WatchRequest, context: &Context) -> Result<Outcome> {
    let mut changes = context.client.watch(request).await?;
    let mut columns = Vec::new();
    loop {
        let change = tokio::select! {
            biased;
            () = context.closed() => return Ok(Outcome::Yes),
            change = changes.next() => change?,
        };
        let Some(mut change) = change else {
            let detail = format!("the daemon at {} has stopped", context.client.place().socket.display());
            return Err(Error::new("daemon_unavailable", detail).with_hint("Run the command again."));
        };
        Error::check(&mut change.error, &mut change.warnings)?;
        if columns.is_empty() {
            columns = std::mem::take(&mut change.columns);
        }
        print_change(change, &columns, context);
    }
}

fn print_change(change: WatchReply, columns: &[String], context: &Context) {
    let WatchReply { added, removed, revision, lagged, warnings, .. } = change;
    if context.json {
        let (added, removed) = (values::rows(columns, &added), values::rows(columns, &removed));
        let reply = Reply::new(json!({"added": added, "removed": removed, "revision": revision}));
        context.show_json(&reply.with_any("lagged", lagged).warn(warnings));
        return;
    }
    context.warn_all(warnings);
    if lagged {
        context.note(format_args!("fell behind: this is the net change up to revision {revision}"));
    }
    let mut spans = Vec::new();
    for (sign, style, rows) in [("-", Style::Red, removed), ("+", Style::Green, added)] {
        for row in rows {
            let cells = cells(&row, Format::Tsv, context);
            let text = if cells.is_empty() { "true".into() } else { table::tab_separated(&cells) };
            spans.extend([(style, sign.into()), (Style::Plain, format!("\t{text}\n"))]);
        }
    }
    context.print_styled(spans);
}
