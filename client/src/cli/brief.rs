//! `plkb brief`: what an agent should know as it starts, within a budget.

use clap::Subcommand;
use plkb::proto::{AuditRequest, Change, HistoryRequest, Predicate, SchemaReply, SchemaRequest, Source};
use plkb::tools::Reply;
use plkb::{Client, Outcome, Result};
use plkb_common::names::OPERATOR;
use serde_json::json;

use super::console::place_text;
use super::context::Context;

const BYTES_PER_TOKEN: u64 = 4;
/// A host's start-up waits for this, so a slow audit is left for later.
const AUDIT_MS: u64 = 2_000;
const MOST_CHANGES: u64 = 5;
const MOST_VIOLATIONS: u64 = 10;
const LINE_CHARACTERS: usize = 160;
/// Room for a line such as `- and 1000 more`.
const REST_BYTES: usize = 20;

#[derive(Subcommand)]
pub enum Command {
    /// Print what a starting agent should know: predicates, sources, recent changes, violations and its disputes
    #[command(after_help = "Example:\n  plkb --agent reviewer brief --max-tokens 400")]
    Brief {
        /// The most to print, at four bytes a token
        #[arg(long, value_name = "N", default_value_t = 800, value_parser = clap::value_parser!(u64).range(50..1_000_000))]
        max_tokens: u64,
    },
}

struct Section {
    heading: &'static str,
    lines: Vec<String>,
    /// With those that were not fetched.
    total: usize,
}

pub async fn run(Command::Brief { max_tokens }: Command, context: &Context) -> Result<Outcome> {
    let client = &context.client;
    let schema = client.schema(SchemaRequest { whole: true, ..Default::default() }).await?;
    let history = client.history(HistoryRequest { limit: MOST_CHANGES, brief: true, ..Default::default() }).await?;
    let mut predicates = Vec::from_iter(&schema.predicates);
    // What other rules build on, and what somebody explained, is what an agent should reuse.
    let users = |name: &String| schema.predicates.iter().filter(|it| it.uses.contains(name)).count();
    predicates.sort_by_cached_key(|it| std::cmp::Reverse((!it.doc.is_empty(), users(&it.name), it.facts + it.rules)));
    let sections = [
        section("Your open disputes", disputes(client, &schema)),
        violations(client, &schema).await,
        section("Warnings", schema.warnings.clone()),
        section("Predicates", predicates.into_iter().map(predicate).collect()),
        section("Sources, which follow their files", schema.sources.iter().map(source).collect()),
        section("Recent changes", history.changes.iter().map(change).collect()),
    ];
    let opening = match schema.predicates.is_empty() {
        true => "plkb, the shared knowledge base, is empty. Store facts and rules in it, or import files.\n".into(),
        false => format!("plkb, the shared knowledge base, at revision {}:\n", schema.revision),
    };
    let text = within(opening, &sections, (max_tokens * BYTES_PER_TOKEN) as usize);
    Ok(context.show(Reply::new(json!({"brief": text, "revision": schema.revision})), |_| context.print(&text)))
}

fn section(heading: &'static str, lines: Vec<String>) -> Section {
    Section { heading, total: lines.len(), lines }
}

/// The sections take a line each in turn, so that a long one leaves room for the others.
fn within(mut text: String, sections: &[Section], bytes: usize) -> String {
    let (mut left, mut shown) = (bytes.saturating_sub(text.len()), vec![Vec::new(); sections.len()]);
    for round in 0..sections.iter().map(|it| it.lines.len()).max().unwrap_or(0) {
        for (section, shown) in sections.iter().zip(&mut shown).filter(|(_, shown)| shown.len() == round) {
            let Some(line) = section.lines.get(round).map(|line| one_line(line)) else { continue };
            let heading = if round == 0 { section.heading.len() + 2 + REST_BYTES } else { 0 };
            if let Some(rest) = left.checked_sub(heading + line.len()) {
                left = rest;
                shown.push(line);
            }
        }
    }
    for (section, shown) in sections.iter().zip(shown).filter(|(_, shown)| !shown.is_empty()) {
        let more = section.total - shown.len();
        text += &format!("{}:\n{}", section.heading, shown.concat());
        text.extend((more > 0).then(|| format!("- and {more} more\n")));
    }
    text
}

/// Stored text cannot start a line of its own.
fn one_line(text: &str) -> String {
    let squeezed = Vec::from_iter(text.split_whitespace()).join(" ");
    let end = if squeezed.chars().count() > LINE_CHARACTERS { "…" } else { "" };
    format!("- {}{end}\n", String::from_iter(squeezed.chars().take(LINE_CHARACTERS)))
}

fn disputes(client: &Client, schema: &SchemaReply) -> Vec<String> {
    let own = client.agent().filter(|agent| *agent != OPERATOR).map(String::from);
    let is_own = |owners: &[String], by| own.as_ref().is_none_or(|agent| owners.contains(agent) || agent == by);
    let open = schema.disputes.iter().filter(|it| is_own(&it.owners, &it.by));
    open.map(|it| format!("{} disputes {} of {}: {}", it.by, it.clause, it.owners.join(" and "), it.reason)).collect()
}

async fn violations(client: &Client, schema: &SchemaReply) -> Section {
    let heading = "Violations";
    if !schema.predicates.iter().any(|it| it.name == "violation/1" || it.name == "never/1") {
        return section(heading, Vec::new());
    }
    let timeout_ms = AUDIT_MS.min(client.config().limits.max_timeout_ms);
    match client.audit(AuditRequest { limit: MOST_VIOLATIONS, timeout_ms, ..Default::default() }).await {
        Ok(audit) => {
            let lines = audit.violations.iter().map(|found| match found.places.first() {
                Some(place) => format!("{}: {}", place_text(place), found.what),
                None => found.what.clone(),
            });
            Section { heading, lines: lines.collect(), total: audit.total as usize }
        }
        Err(error) => section(heading, vec![format!("not known, since the audit failed: {}", error.detail)]),
    }
}

fn predicate(Predicate { name, facts, rules, doc, example, .. }: &Predicate) -> String {
    let counts = [("facts", facts), ("rules", rules)].into_iter().filter(|(_, count)| **count > 0);
    let counts = String::from_iter(counts.map(|(what, count)| format!(", {what}: {count}")));
    format!("{name}{counts}. {}", if doc.is_empty() { example } else { doc })
}

fn source(Source { predicate, pattern, files, faults, .. }: &Source) -> String {
    let faults = if *faults > 0 { format!(", unreadable: {faults}") } else { String::new() };
    format!("{predicate} from {pattern}, files: {files}{faults}")
}

fn change(Change { time, agent, note, added, removed, omitted, partial, .. }: &Change) -> String {
    let first = added.first().map(|it| format!("added {it}")).or(removed.first().map(|it| format!("removed {it}")));
    let others = (added.len() + removed.len()) as u64 + omitted > 1 || *partial;
    let note = if note.is_empty() { String::new() } else { format!(" ({note})") };
    let minute = time.get(..16).unwrap_or(time);
    format!("{minute}Z {agent}{note} {}{}", first.unwrap_or("reordered".into()), if others { " and more" } else { "" })
}
