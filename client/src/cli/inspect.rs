//! The commands that show what is stored, and what is wrong with it.

use clap::Subcommand;
use plkb::proto::{ClauseSource, Finding, ListRequest, Place, SchemaRequest};
use plkb::tools::{Reply, kb};
use plkb::{Outcome, Result, values};
use serde_json::{Value, json};

use super::console::place_text;
use super::context::Context;
use super::gate;
use super::table::{Format, Table};
use super::terminal::Style;

/// Clauses asked for at a time. The daemon also cuts a page by its size.
const PAGE: u64 = 100_000;

#[derive(Subcommand)]
pub enum Command {
    /// Print stored facts and rules
    #[command(after_help = "Example:\n  plkb list owns/2 --layer agent:ann")]
    List {
        #[command(flatten)]
        functor: Functor,
        /// Only core, scratch, agent:ID or session:ID
        #[arg(long)]
        layer: Option<String>,
        /// Stop after this many
        #[arg(long, value_name = "N")]
        limit: Option<u64>,
        /// Skip this many
        #[arg(long, value_name = "N", default_value_t = 0)]
        offset: u64,
        /// Add each one's file and line, and who wrote it when
        #[arg(long)]
        long: bool,
    },
    /// Print each predicate with its size, layers and comment
    #[command(after_help = "Example:\n  plkb schema")]
    Schema {
        #[command(flatten)]
        functor: Functor,
        /// How to write the rows [default: table on a terminal, else tsv]
        #[arg(long)]
        format: Option<Format>,
    },
    /// Report faults in files, undefined predicates and broken integrity rules
    #[command(after_help = "Example:\n  plkb --kb ./policy check --strict")]
    Check,
}

/// A predicate, given by itself or under the tools' name for it.
#[derive(clap::Args, Default)]
pub struct Functor {
    /// Only this name or name/arity
    pub predicate: Option<String>,
    /// The same as PREDICATE
    #[arg(long, value_name = "PREDICATE", conflicts_with = "predicate")]
    pub functor: Option<String>,
}

impl Functor {
    fn text(self) -> String {
        self.predicate.or(self.functor).unwrap_or_default()
    }
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::List { functor, layer, limit, offset, long } => {
            if long {
                context.client.require_current_daemon().await?;
            }
            let limit = limit.filter(|limit| *limit > 0).unwrap_or(u64::MAX);
            let layer = layer.unwrap_or_default();
            list(
                ListRequest { functor: functor.text(), layer, limit, offset, details: long, ..Default::default() },
                context,
            )
            .await
        }
        Command::Schema { functor, format } => {
            let request = SchemaRequest { functor: functor.text(), whole: true, caller: None };
            let schema = context.client.schema(request).await?;
            Ok(context.show(kb::schema_reply(schema), |body| print_schema(body, format, context)))
        }
        Command::Check => check(context).await,
    }
}

async fn list(request: ListRequest, context: &Context) -> Result<Outcome> {
    let (mut kept, mut details, mut seen, mut first_revision) = (Vec::new(), Vec::new(), 0, None);
    loop {
        let (offset, limit) = (request.offset.saturating_add(seen), PAGE.min(request.limit - seen));
        let mut page = context.client.list(ListRequest { offset, limit, ..request.clone() }).await?;
        seen += page.facts.len() as u64;
        let last = !page.truncated || page.facts.is_empty() || seen >= request.limit;
        if context.json {
            kept.append(&mut page.facts);
            details.append(&mut page.details);
        } else {
            context.print(
                &page
                    .facts
                    .iter()
                    .enumerate()
                    .map(|(index, fact)| listed(fact, page.details.get(index)))
                    .collect::<String>(),
            );
        }
        let changed = *first_revision.get_or_insert(page.revision) != page.revision;
        if last || context.is_closed() {
            (page.facts, page.details) = (kept, details);
            let warning = "The knowledge base changed during the listing, so clauses may be missing or repeated.";
            let reply = kb::list_reply(page, request.offset).warn(changed.then(|| warning.into()));
            return Ok(context.show(reply, |_| {}));
        }
    }
}

/// The details go in a comment, so that the listing is still Prolog.
fn listed(clause: &str, from: Option<&ClauseSource>) -> String {
    let Some(ClauseSource { file, line, agent, time, revision, .. }) = from else { return format!("{clause}\n") };
    let author = if agent.is_empty() { String::new() } else { format!(", {agent}, {time}, revision {revision}") };
    format!("{clause}  % {}{author}\n", place_text(&Place { file: file.clone(), line: *line as u32 }))
}

fn print_schema(body: &Value, format: Option<Format>, context: &Context) {
    let columns = ["name", "facts", "rules", "layers", "doc", "example"];
    let mut table = Table::new(context, format, &columns);
    let format = table.format;
    let cell = |value: &Value| match value {
        Value::Array(items) if format != Format::Jsonl => joined(items).into(),
        Value::String(text) if format == Format::Table => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        other => other.clone(),
    };
    let predicates = body["predicates"].as_array().into_iter().flatten();
    table.print(predicates.map(|predicate| columns.iter().map(|key| cell(&predicate[key])).collect()));
    for source in
        body["predicates"].as_array().into_iter().flatten().filter_map(|it| it["sources"].as_array()).flatten()
    {
        let [name, pattern] = ["predicate", "pattern"].map(|key| values::plain(&source[key]));
        context.note(format_args!(
            "{name} is read from {pattern}: {}",
            joined(source["columns"].as_array().map_or(&[], Vec::as_slice))
        ));
        source["paths"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|path| context.note(format_args!("  {}", values::plain(path))));
    }
    if let Some(undefined) = body["undefined"].as_array().filter(|names| !names.is_empty()) {
        context.note(format_args!("called but not defined: {}", joined(undefined)));
    }
}

fn joined(texts: &[Value]) -> String {
    texts.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
}

async fn check(context: &Context) -> Result<Outcome> {
    gate::require_directory(context)?;
    let checked = context.showing_loads(context.client.check()).await?;
    let sound = checked.findings.is_empty();
    let findings: Value = (checked.findings.iter())
        .map(|Finding { code, detail, hint, file, line }| {
            let (file, line) = ((!file.is_empty()).then_some(file), (*line > 0).then_some(line));
            json!({"code": code, "detail": detail, "hint": hint, "file": file, "line": line})
        })
        .collect();
    let reply = Reply::new(json!({"ok": sound, "findings": findings, "revision": checked.revision}));
    Ok(context.show(reply.with_outcome(Outcome::of(sound)).warn(checked.warnings), |_| {
        checked.findings.iter().for_each(|finding| print_finding(finding, context));
        if sound {
            context.confirm("no faults");
        }
    }))
}

fn print_finding(finding: &Finding, context: &Context) {
    let place = match (finding.file.as_str(), finding.line) {
        ("", _) => String::new(),
        (file, 0) => format!("{file}: "),
        (file, line) => format!("{file}:{line}: "),
    };
    let detail = finding.detail.trim_end().replace('\n', "\n  ");
    context.print_styled([
        (Style::Plain, &place),
        (Style::Red, &finding.code),
        (Style::Plain, &format!(": {detail}\n")),
    ]);
    if !finding.hint.is_empty() {
        context.line(format_args!("  hint: {}", finding.hint));
    }
}
