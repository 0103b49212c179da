//! The commands that show what is stored, and what is wrong with it.

use clap::Subcommand;
use plkb::proto::{Finding, ListRequest, SchemaRequest};
use plkb::tools::{Reply, kb};
use plkb::{Outcome, Result};
use serde_json::{Value, json};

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
        Command::List { functor, layer, limit, offset } => {
            let limit = limit.filter(|limit| *limit > 0).unwrap_or(u64::MAX);
            let layer = layer.unwrap_or_default();
            list(ListRequest { functor: functor.text(), layer, limit, offset, caller: None }, context).await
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
    let (mut kept, mut seen, mut first_revision) = (Vec::new(), 0, None);
    loop {
        let (offset, limit) = (request.offset.saturating_add(seen), PAGE.min(request.limit - seen));
        let mut page = context.client.list(ListRequest { offset, limit, ..request.clone() }).await?;
        seen += page.facts.len() as u64;
        let last = !page.truncated || page.facts.is_empty() || seen >= request.limit;
        if context.json {
            kept.append(&mut page.facts);
        } else {
            context.print(&page.facts.iter().map(|fact| format!("{fact}\n")).collect::<String>());
        }
        let changed = *first_revision.get_or_insert(page.revision) != page.revision;
        if last || context.is_closed() {
            page.facts = kept;
            let warning = "The knowledge base changed during the listing, so clauses may be missing or repeated.";
            let reply = kb::list_reply(page, request.offset).warn(changed.then(|| warning.into()));
            return Ok(context.show(reply, |_| {}));
        }
    }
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
    if let Some(undefined) = body["undefined"].as_array().filter(|names| !names.is_empty()) {
        context.note(format_args!("called but not defined: {}", joined(undefined)));
    }
}

fn joined(texts: &[Value]) -> String {
    texts.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
}

async fn check(context: &Context) -> Result<Outcome> {
    gate::require_directory(context)?;
    let checked = context.client.check().await?;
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
