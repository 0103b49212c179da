//! `plkb log` and `plkb undo`.

use clap::{Subcommand, value_parser};
use plkb::proto::{Change, HistoryRequest, PruneRequest, TransactRequest};
use plkb::tools::{Reply, team};
use plkb::{Outcome, Result};
use serde_json::json;

use super::context::Context;
use super::terminal::Style;

/// More than the layers that one revision changes.
const ENTRIES_OF_ONE_REVISION: u64 = 1_000;

#[derive(Subcommand)]
pub enum Command {
    /// Print who changed what and when, newest first
    #[command(after_help = "Example:\n  plkb log 'owns(_, billing)' --by ann\n  plkb log --prune-before 120")]
    Log {
        /// Only clauses that match this pattern
        pattern: Option<String>,
        /// The same as PATTERN
        #[arg(long = "pattern", value_name = "PATTERN", conflicts_with = "pattern")]
        pattern_flag: Option<String>,
        /// Only this layer
        #[arg(long)]
        layer: Option<String>,
        /// Only this agent's changes: `main` is the operator, `(file)` a hand edit [default: --agent, if given]
        #[arg(long, value_name = "AGENT")]
        by: Option<String>,
        /// Only revisions after this one
        #[arg(long, value_name = "REV")]
        since: Option<u64>,
        /// Only revisions before this one
        #[arg(long, value_name = "REV")]
        before: Option<u64>,
        /// How many changes to print
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u64,
        /// Instead, drop the history before this revision for good
        #[arg(long, value_name = "REV", conflicts_with_all = ["pattern", "pattern_flag", "layer", "by", "since", "before"])]
        prune_before: Option<u64>,
    },
    /// Take back a revision, as a new one, and show what that did
    #[command(after_help = "Example:\n  plkb undo\n  plkb undo 42 --note 'wrong port'")]
    Undo {
        /// The revision [default: the caller's last]
        #[arg(value_name = "REV", value_parser = value_parser!(u64).range(1..))]
        revision: Option<u64>,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Log { prune_before: Some(before), .. } => {
            let done = context.client.prune(PruneRequest { before, ..Default::default() }).await?;
            let reply = Reply::new(json!({"ok": true, "pruned": done.pruned})).warn(done.warnings);
            Ok(context.show(reply, |_| context.confirm(format_args!("dropped {} revisions", done.pruned))))
        }
        Command::Log { pattern, pattern_flag, layer, by, since, before, limit, prune_before: None } => {
            let by = by.or_else(|| context.agent_flag.clone());
            let [pattern, layer, agent] = [pattern.or(pattern_flag), layer, by].map(Option::unwrap_or_default);
            let [since, before] = [since, before].map(Option::unwrap_or_default);
            context.source("pattern", "", pattern.as_bytes());
            log(HistoryRequest { pattern, layer, agent, since, before, limit, ..Default::default() }, context).await
        }
        Command::Undo { revision, note } => undo(revision, &context.noting(note)).await,
    }
}

async fn log(request: HistoryRequest, context: &Context) -> Result<Outcome> {
    let history = context.client.history(request).await?;
    Ok(context.show(team::history_reply(history.clone()), |_| {
        history.changes.iter().for_each(|change| print_change(change, context));
        if let Some(oldest) = history.changes.last().filter(|_| history.truncated) {
            context.confirm(format_args!("(there are older changes: --before {})", oldest.revision));
        }
    }))
}

async fn undo(revision: Option<u64>, context: &Context) -> Result<Outcome> {
    let request =
        TransactRequest { revert: revision.unwrap_or(0), revert_last: revision.is_none(), ..Default::default() };
    let written = context.client.transact(request).await?;
    let (new, reverted) = (written.revision, written.reverted);
    let mut changes = Vec::new();
    if !context.json {
        let (since, before) = (new.saturating_sub(1), new + 1);
        let request = HistoryRequest { since, before, limit: ENTRIES_OF_ONE_REVISION, ..Default::default() };
        // The undo stands even if it cannot be shown.
        match context.client.history(request).await {
            Ok(history) => changes = history.changes,
            Err(error) => context.warn(&format!("What the undo did cannot be shown: {error}")),
        }
    }
    let counted = written.added + written.removed > 0;
    Ok(context.show(team::transact_reply(written), |_| {
        context.note(format_args!("undid revision {reverted}"));
        changes.iter().filter(|change| counted || change.reordered).for_each(|change| print_change(change, context));
    }))
}

fn print_change(change: &Change, context: &Context) {
    let Change { revision, time, agent, note, layer, added, removed, omitted, reordered, .. } = change;
    let mut spans =
        vec![(Style::Yellow, format!("revision {revision}")), (Style::Plain, format!("  {time}  {agent}  {layer}"))];
    spans.extend((!note.is_empty()).then(|| (Style::Dim, format!("  {note:?}"))));
    for (sign, style, clauses) in [('-', Style::Red, removed), ('+', Style::Green, added)] {
        spans.extend(clauses.iter().map(|clause| (style, format!("\n  {sign} {}", clause.replace('\n', "\n    ")))));
    }
    spans.extend((*omitted > 0).then(|| (Style::Plain, format!("\n  and {omitted} more"))));
    spans.push((Style::Plain, if *reordered { "\n  clauses changed places\n" } else { "\n" }.into()));
    context.print_styled(spans);
}
