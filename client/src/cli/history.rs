//! `plkb log`, and the commands that repair: `undo`, `restore` and `rename`.

use clap::Subcommand;
use plkb::proto::{
    HistoryRequest, PruneRequest, RenameRequest, RestoreRequest, TransactRequest, UndoByRequest, WriteReply,
};
use plkb::tools::{Reply, team};
use plkb::{Outcome, Result};
use serde_json::json;

use super::changes::{print_change, print_dry_run};
use super::context::Context;
use super::input::undoable;

/// More than the layers that one revision changes.
const ENTRIES_OF_ONE_REVISION: u64 = 1_000;

#[derive(Subcommand)]
pub enum Command {
    /// Print who changed what and when, newest first
    #[command(
        after_help = "Example:\n  plkb log 'owns(_, billing)' --by ann --since 3d\n  plkb log --prune-before 120"
    )]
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
        /// Only revisions after this: a revision, an RFC 3339 time or date, or a span ago such as 3d
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
        /// Only revisions before this
        #[arg(long, value_name = "WHEN")]
        before: Option<String>,
        /// How many changes to print
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u64,
        /// Instead, drop the history before this for good
        #[arg(long, value_name = "WHEN", conflicts_with_all = ["pattern", "pattern_flag", "layer", "by", "since", "before"])]
        prune_before: Option<String>,
    },
    /// Take back a revision, or all that an agent did, as a new revision
    #[command(after_help = "Example:\n  plkb undo\n  plkb undo 42 --note 'wrong port'\n  \
                            plkb undo --by cy --since 3h --dry-run")]
    Undo {
        /// The revision, or a time for the last one made by then [default: the caller's last]
        #[arg(value_name = "WHEN", value_parser = undoable, conflicts_with_all = ["by", "since"])]
        revision: Option<String>,
        /// Instead, all that this agent did; what others have changed since is left, and listed
        #[arg(long, value_name = "AGENT", requires = "since")]
        by: Option<String>,
        /// With --by: after this revision, RFC 3339 time or date, or span ago such as 3h
        #[arg(long, value_name = "WHEN", requires = "by")]
        since: Option<String>,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
    /// Make the layers as they were at some time, as a new revision
    #[command(after_help = "Example:\n  plkb restore 2h --dry-run\n  plkb restore 120")]
    Restore {
        /// A revision, an RFC 3339 time or date, or a span ago such as 2h
        when: String,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
    /// Rename a predicate in facts, rules and directives, or merge it into another
    #[command(after_help = "Example:\n  plkb rename dependsOn/2 depends_on")]
    Rename {
        /// The predicate
        #[arg(value_name = "NAME/ARITY")]
        predicate: String,
        /// Its new name
        #[arg(value_name = "NEW")]
        name: String,
        /// Why; kept in the history
        #[arg(long)]
        note: Option<String>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Log { prune_before: Some(when), .. } => {
            let (before, before_when) = team::revision_or_when(&when);
            let done = context.client.prune(PruneRequest { before, before_when, caller: None }).await?;
            let reply = Reply::new(json!({"ok": true, "pruned": done.pruned})).warn(done.warnings);
            Ok(context.show(reply, |_| {
                if !context.client.is_dry_run() {
                    context.confirm(format_args!("dropped {} revisions", done.pruned));
                }
            }))
        }
        Command::Log { pattern, pattern_flag, layer, by, since, before, limit, prune_before: None } => {
            let by = by.or_else(|| context.agent_flag.clone());
            let [pattern, layer, agent, since, before] =
                [pattern.or(pattern_flag), layer, by, since, before].map(Option::unwrap_or_default);
            context.source("pattern", "", pattern.as_bytes());
            log(team::History { pattern, layer, agent, since, before, limit }, context).await
        }
        Command::Undo { by: Some(agent), since, note, .. } => {
            let request = UndoByRequest { agent, since: since.unwrap_or_default(), caller: None };
            show_repair(context.noting(note).client.undo_by(request).await?, None, context).await
        }
        Command::Undo { revision, note, .. } => {
            let (revert, revert_when) = team::revision_or_when(revision.as_deref().unwrap_or_default());
            let request =
                TransactRequest { revert, revert_when, revert_last: revision.is_none(), ..Default::default() };
            let written = context.noting(note).client.transact(request).await?;
            let done = format!("undid revision {}", written.reverted);
            show_repair(written, Some(done), context).await
        }
        Command::Restore { when, note } => {
            let written = context.noting(note).client.restore(RestoreRequest { when, caller: None }).await?;
            show_repair(written, None, context).await
        }
        Command::Rename { predicate, name, note } => {
            context.source("predicate", "", predicate.as_bytes());
            context.source("name", "", name.as_bytes());
            let written = context.noting(note).client.rename(RenameRequest { predicate, name, caller: None }).await?;
            Ok(context.show(team::transact_reply(written), |body| super::write::report(body, context)))
        }
    }
}

async fn log(given: team::History, context: &Context) -> Result<Outcome> {
    let history = team::past_revisions(&context.client, given).await?;
    Ok(context.show(team::history_reply(history.clone()), |_| {
        history.changes.iter().for_each(|change| print_change(change, context));
        if let Some(oldest) = history.changes.last().filter(|_| history.truncated) {
            context.confirm(format_args!("(there are older changes: --before {})", oldest.revision));
        }
    }))
}

/// Prints the revision that an undo or a restore made, and what it left.
async fn show_repair(mut written: WriteReply, done: Option<String>, context: &Context) -> Result<Outcome> {
    let (mut changes, left) = (Vec::new(), written.left.clone());
    if !context.json && !written.dry_run && written.reverted > 0 {
        let (since, before) = (written.revision.saturating_sub(1), written.revision + 1);
        let request = HistoryRequest { since, before, limit: ENTRIES_OF_ONE_REVISION, ..Default::default() };
        // The undo stands even if it cannot be shown.
        match context.client.history(request).await {
            Ok(history) => {
                changes = history.changes;
                written.warnings.extend(history.warnings);
            }
            Err(error) => context.warn(&format!("What the undo did cannot be shown: {error}")),
        }
    }
    let counted = written.added + written.removed > 0;
    changes.retain(|change| counted || change.reordered);
    Ok(context.show(team::transact_reply(written), |body| {
        if body["dry_run"] == true {
            print_dry_run(body, context);
        } else if let Some(done) = done.or_else(|| changes.is_empty().then(|| "no clause added or removed".into())) {
            context.note(done);
        }
        changes.iter().for_each(|change| print_change(change, context));
        left.iter().for_each(|line| context.line(format_args!("left: {line}")));
    }))
}
