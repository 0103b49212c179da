//! Removes clauses when their time has come: before each call, and by one timer for each namespace.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;
use tokio::time::sleep;

use super::commit::commit_unchecked;
use super::reconcile::{finish_files, refresh};
use crate::error::Result;
use crate::kb::namespace::Namespace;
use crate::kb::namespace::when::now;
use crate::kb::namespace::writer::Writer;
use crate::store::draft::{Draft, Edit, Plan};
use crate::store::journal::RevisionInfo;
use crate::store::splice::spliced;

/// The agent that history names.
pub const EXPIRY_AGENT: &str = "(expiry)";

fn is_due(namespace: &Namespace) -> bool {
    namespace.state().marks.first_due().is_some_and(|due| due <= now())
}

/// Returns once the state has no lapsed clause. It waits for the write lock only if it has one.
pub async fn catch_up(namespace: &Arc<Namespace>) {
    if is_due(namespace) {
        let namespace = namespace.clone();
        // A task of its own, so that a cancelled call cannot leave a file half merged.
        let _ =
            tokio::spawn(async move { remove_lapsed(&namespace, &mut *namespace.write_lock.lock().await).await }).await;
    }
}

/// Sets the namespace's timer for its first lapse. The timer does not keep the namespace loaded.
pub fn set_timer(namespace: &Arc<Namespace>) {
    let mut timer = namespace.lapse_timer.lock();
    let first = namespace.state().marks.first_due();
    if timer.as_ref().map(|(due, _)| *due) == first {
        return;
    }
    let weak = Arc::downgrade(namespace);
    let wait = |due: i64| async move {
        // The clock may be set back meanwhile.
        while let Ok(left @ 1..) = u64::try_from(due - now()) {
            sleep(Duration::from_millis(left)).await;
        }
        if let Some(namespace) = weak.upgrade() {
            catch_up(&namespace).await;
        }
    };
    if let Some((_, earlier)) = std::mem::replace(&mut *timer, first.map(|due| (due, tokio::spawn(wait(due))))) {
        earlier.abort();
    }
}

/// Like a hand edit, a lapse cannot be refused: no integrity rule is asked.
pub async fn remove_lapsed(namespace: &Arc<Namespace>, writer: &mut Writer) {
    if writer.closed || !is_due(namespace) {
        return;
    }
    let files: HashSet<_> = namespace.state().marks.due_by(now()).map(|(file, _)| file.clone()).collect();
    for file in &files {
        let _ = refresh(namespace, writer, file).await;
    }
    block_in_place(|| {
        if let Err(error) = commit_lapsed(namespace, writer, true) {
            tracing::warn!("{}: lapsed clauses count no more, but stay in their files: {error}", namespace.name);
            let _ = commit_lapsed(namespace, writer, false);
        }
    });
    finish_files(namespace, writer).await;
}

/// Without `writes_files`, the clauses leave only the state and the journal.
fn commit_lapsed(namespace: &Arc<Namespace>, writer: &mut Writer, writes_files: bool) -> Result<()> {
    let state = namespace.state();
    let mut plan = Plan::of_lapsed(&state, now());
    plan.settle_disputes(&state, |file| writes_files && namespace.may_remove_disputes_from(file));
    let mut draft = Draft::new(&state, plan);
    if draft.change.is_empty() {
        return Ok(());
    }
    for (file, edit) in draft.edits.iter_mut().filter(|_| !writes_files) {
        let document = match std::mem::replace(edit, Edit::Delete) {
            Edit::Replace(document) => document,
            _ => {
                let ours = draft.change.filtered(|row| row.file == *file);
                let insertions: Vec<_> = ours.added.iter().map(Into::into).collect();
                spliced(state.document(file), &ours.removed.iter().map(|row| row.position).collect(), &insertions)
            }
        };
        *edit = Edit::Adopt(Some(document));
        // So the next write to this file reads it again, and first takes out what has lapsed.
        writer.stamps.remove(file);
    }
    let revision = RevisionInfo::now(state.revision.next(), EXPIRY_AGENT, "");
    drop(state);
    commit_unchecked(namespace, writer, draft, vec![revision])
}
