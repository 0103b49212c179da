//! `plkb run` and `plkb rules`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use plkb::proto::{ExecuteReply, ExecuteRequest};
use plkb::tools::Reply;
use plkb::tools::solve::{DeleteRuleBase, GetRuleBase, ListRuleBases, SaveRuleBase, execute_refusal, execute_reply};
use plkb::{Outcome, Result, values};
use plkb_common::limits::MAX_PROGRAM_RESULTS;
use serde_json::{Value, json};

use super::context::Context;
use super::json::items;
use super::table::{Format, Table};
use super::{input, query};

#[derive(Subcommand)]
pub enum Command {
    /// Run a goal against a program, apart from the knowledge base
    #[command(after_help = "Example:\n  plkb run examples/ports.pl 'assignment(Ports)' --limit 1")]
    Run(Run),
    /// Keep programs by name, for `run --rules`
    #[command(subcommand, after_help = "Example:\n  plkb rules save tax tax.pl")]
    Rules(Rules),
}

#[derive(Args)]
pub struct Run {
    /// The program, or - for standard input
    file: PathBuf,
    goal: String,
    /// Load this rule base first; may be repeated
    #[arg(long, value_name = "NAME")]
    rules: Vec<String>,
    /// Give the program the answers of this predicate of the knowledge base, as facts; may be repeated
    #[arg(long, value_name = "NAME/ARITY")]
    using: Vec<String>,
    /// Stop after this many solutions
    #[arg(long, value_name = "N", default_value_t = MAX_PROGRAM_RESULTS)]
    limit: u64,
    /// The time limit [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
    timeout: Option<u64>,
    /// Add each solution's proof as a last column
    #[arg(long)]
    trace: bool,
    /// How to write the rows [default: table on a terminal, else tsv]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Subcommand)]
pub enum Rules {
    /// Store a program under a name, if its syntax is sound
    #[command(after_help = "Example:\n  plkb rules save tax tax.pl")]
    Save {
        name: String,
        /// The program, or - for standard input
        #[arg(default_value = "-")]
        file: PathBuf,
    },
    /// Show each rule base's name, description and tags
    #[command(after_help = "Example:\n  plkb rules list")]
    List,
    /// Print a rule base
    #[command(after_help = "Example:\n  plkb rules get tax > tax.pl")]
    Get { name: String },
    /// Delete a rule base
    #[command(after_help = "Example:\n  plkb rules delete tax")]
    Delete { name: String },
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Run(run) => run_program(run, context).await,
        Command::Rules(rules) => run_rules(rules, context).await,
    }
}

async fn run_program(
    Run { file, goal, rules, using, limit, timeout, trace, format }: Run,
    context: &Context,
) -> Result<Outcome> {
    let prolog_code = read_source(context, "prolog_code", &file)?;
    context.source("query", "", goal.as_bytes());
    let request = ExecuteRequest {
        prolog_code,
        query: goal.clone(),
        rule_bases: rules,
        using,
        max_results: limit,
        timeout_ms: timeout.unwrap_or(0),
        trace,
        ..Default::default()
    };
    let run = match context.client.execute(request).await {
        Ok(run) => run,
        Err(error) => return Ok(context.show(Reply::failure(execute_refusal(&error, &goal), error), |_| {})),
    };
    if !context.json {
        print_run(&run, trace, format, context);
        context.warn_all(&run.prolog_warnings);
        if run.truncated && limit == MAX_PROGRAM_RESULTS {
            context.warn(&format!("There are more solutions than the {} shown.", run.rows.len()));
        }
    }
    Ok(context.show(execute_reply(run, &goal, trace), |_| {}))
}

fn print_run(run: &ExecuteReply, trace: bool, format: Option<Format>, context: &Context) {
    // What a program prints is its result too, unless the caller asked for rows in a format.
    if format.is_none() && !run.printed.is_empty() {
        context.line(run.printed.strip_suffix('\n').unwrap_or(&run.printed));
    }
    context.note_printed(if format.is_some() { &run.printed } else { "" }, run.output_truncated);
    let mut columns = run.columns.clone();
    columns.extend(trace.then(|| "proof".into()));
    let yes_or_no = columns.is_empty() && format != Some(Format::Jsonl);
    if !yes_or_no {
        let rows = run.rows.iter().enumerate().map(|(index, row)| {
            let mut cells = query::cells(row, format.unwrap_or(Format::Jsonl), context);
            let proof = run.proof_trace.get(index).map(|proof| json!(proof));
            cells.splice(row.values.len()..row.values.len(), proof);
            cells
        });
        Table::new(context, format, &columns).print(rows);
    }
    let settled = run.error.is_none() && !run.halted;
    if settled && (yes_or_no || (run.rows.is_empty() && context.terminal && format.is_none())) {
        context.line(!run.rows.is_empty() || run.truncated);
    }
}

async fn run_rules(command: Rules, context: &Context) -> Result<Outcome> {
    Ok(match command {
        Rules::Save { name, file } => {
            let content = read_source(context, "content", &file)?;
            let reply = context.tool(SaveRuleBase { name: name.clone(), content }).await;
            context.show(reply, |body| {
                context.confirm(format_args!("{} {name}", if body["created"] == true { "saved" } else { "replaced" }));
            })
        }
        Rules::List => context.show(context.tool(ListRuleBases {}).await, |body| {
            let row = |each: &Value| {
                let tags: Vec<String> = items(&each["tags"]).map(values::plain).collect();
                vec![each["name"].clone(), each["description"].clone(), tags.join(", ").into()]
            };
            let rows = items(&body["rule_bases"]).map(row);
            Table::new(context, None, &["name", "description", "tags"]).print(rows);
        }),
        Rules::Get { name } => context.show(context.tool(GetRuleBase { name }).await, |body| {
            context.print(&values::plain(&body["content"]));
        }),
        Rules::Delete { name } => context.show(context.tool(DeleteRuleBase { name: name.clone() }).await, |_| {
            context.confirm(format_args!("deleted {name}"));
        }),
    })
}

pub fn read_source(context: &Context, argument: &str, file: &Path) -> Result<String> {
    let text = input::read_text(context, file)?;
    context.source(argument, &input::label(file), text.as_bytes());
    Ok(text)
}
