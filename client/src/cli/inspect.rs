//! The commands that show what is stored, and what is wrong with it.

use clap::Subcommand;
use plkb::proto::{ClauseSource, Dispute, Finding, ListReply, ListRequest, Place, SchemaRequest};
use plkb::tools::{Reply, kb};
use plkb::{Outcome, Result, values};
use serde_json::{Value, json};

use super::console::place_text;
use super::context::Context;
use super::gate;
use super::json::items;
use super::table::{Format, Table};
use super::terminal::Style;

/// Clauses asked for at a time. The daemon also cuts a page by its size.
const PAGE: u64 = 100_000;

#[derive(Subcommand)]
pub enum Command {
    /// Print stored facts and rules
    #[command(after_help = "Example:\n  plkb list owns/2 --layer agent:ann\n  plkb list 'owns(ann, _)' --long")]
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
        /// Add each copy's file and line, and who wrote it when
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
    /// Only this name or name/arity; `list` also takes a pattern such as owns(ann, _)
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
            let (functor, pattern) = match functor.text() {
                text if is_pattern(&text) => (String::new(), text),
                text => (text, String::new()),
            };
            context.source("pattern", "", pattern.as_bytes());
            let (limit, layer) = (limit.filter(|limit| *limit > 0).unwrap_or(u64::MAX), layer.unwrap_or_default());
            list(ListRequest { functor, pattern, layer, limit, offset, details: long, caller: None }, context).await
        }
        Command::Schema { functor, format } => {
            let request = SchemaRequest { functor: functor.text(), whole: true, caller: None };
            let schema = context.client.schema(request).await?;
            let disputes = schema.disputes.clone();
            Ok(context.show(kb::schema_reply(schema), |body| {
                print_schema(body, format, context);
                disputes.iter().for_each(|dispute| context.note(dispute_line(dispute)));
            }))
        }
        Command::Check => check(context).await,
    }
}

async fn list(request: ListRequest, context: &Context) -> Result<Outcome> {
    let (mut kept, mut seen, mut first_revision) = (ListReply::default(), 0, None);
    loop {
        let (offset, limit) = (request.offset.saturating_add(seen), PAGE.min(request.limit - seen));
        let mut page = context.client.list(ListRequest { offset, limit, ..request.clone() }).await?;
        seen += page.facts.len() as u64;
        let last = !page.truncated || page.facts.is_empty() || seen >= request.limit;
        kept.warnings
            .extend(page.warnings.iter().filter(|it| !kept.warnings.contains(it)).cloned().collect::<Vec<_>>());
        if context.json {
            kept.facts.append(&mut page.facts);
            kept.details.append(&mut page.details);
            kept.directives.append(&mut page.directives);
        } else {
            let directives =
                page.directives.iter().filter(|it| it.changes_meaning || request.pattern.starts_with(":-"));
            let mut text: String = directives.map(|directive| format!("{}\n", directive.text)).collect();
            if request.details {
                text.extend(page.details.iter().map(listed));
            } else {
                text.extend(page.facts.iter().flat_map(|fact| [fact, "\n"]));
            }
            context.print(&text);
        }
        let changed = *first_revision.get_or_insert(page.revision) != page.revision;
        if last || context.is_closed() {
            let page = ListReply { truncated: page.truncated, ..kept };
            let warning = "The knowledge base changed during the listing, so clauses may be missing or repeated.";
            let reply = kb::list_reply(page, request.offset).warn(changed.then(|| warning.into()));
            return Ok(context.show(reply, |_| {}));
        }
    }
}

/// As against a predicate's name, with or without its arity.
fn is_pattern(text: &str) -> bool {
    let is_quoted_name =
        text.starts_with('\'') && text.trim_end_matches(|it: char| it.is_ascii_digit() || it == '/').ends_with('\'');
    !is_quoted_name && (text.contains('(') || text.contains(":-") || text.contains(" _"))
}

/// The details go in a comment, so that the listing is still Prolog.
fn listed(ClauseSource { clause, file, line, agent, time, revision, disputed, .. }: &ClauseSource) -> String {
    let author = if agent.is_empty() { String::new() } else { format!(", {agent}, {time}, revision {revision}") };
    let disputed = if *disputed { ", disputed" } else { "" };
    format!("{clause}  % {}{author}{disputed}\n", place_text(&Place { file: file.clone(), line: *line as u32 }))
}

fn print_schema(body: &Value, format: Option<Format>, context: &Context) {
    let columns = ["name", "facts", "rules", "layers", "doc", "example"];
    let mut table = Table::new(context, format, &columns);
    let format = table.format;
    let cell = |value: &Value| match value {
        Value::Array(_) if format != Format::Jsonl => joined(value).into(),
        Value::String(text) if format == Format::Table => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        other => other.clone(),
    };
    let predicates = || items(&body["predicates"]);
    table.print(predicates().map(|predicate| columns.iter().map(|key| cell(&predicate[key])).collect()));
    for source in predicates().flat_map(|predicate| items(&predicate["sources"])) {
        let [name, pattern] = ["predicate", "pattern"].map(|key| values::plain(&source[key]));
        context.note(format_args!("{name} is read from {pattern}: {}", joined(&source["columns"])));
        items(&source["paths"]).for_each(|path| context.note(format_args!("  {}", values::plain(path))));
    }
    if items(&body["undefined"]).next().is_some() {
        context.note(format_args!("called but not defined: {}", joined(&body["undefined"])));
    }
}

fn joined(texts: &Value) -> String {
    Vec::from_iter(items(texts).filter_map(Value::as_str)).join(", ")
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
    let reply = Reply::new(json!({"ok": sound, "findings": findings, "revision": checked.revision}))
        .with_any("disputes", Value::from_iter(checked.disputes.iter().map(kb::dispute_json)));
    Ok(context.show(reply.with_outcome(Outcome::of(sound)).warn(checked.warnings), |_| {
        checked.findings.iter().for_each(|finding| print_finding(finding, context));
        checked.disputes.iter().for_each(|dispute| context.line(dispute_line(dispute)));
        if sound {
            context.confirm("no faults");
        }
    }))
}

fn dispute_line(Dispute { clause, owners, by, reason, .. }: &Dispute) -> String {
    format!("open dispute: {}, by {}. {by} disputes it: {reason}", clause.trim_end_matches('.'), owners.join(" and "))
}

fn print_finding(finding: &Finding, context: &Context) {
    let place = Place { file: finding.file.clone(), line: finding.line };
    let place = if place.file.is_empty() { String::new() } else { format!("{}: ", place_text(&place)) };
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
