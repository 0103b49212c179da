//! Settling, which follows a write within a second: large files lose their retracted clauses, files are
//! synced, and the journal notes that nothing is left to redo.

use std::sync::Arc;

use tokio::task::block_in_place;

use super::commit::{commit, note_applied};
use super::reconcile::refresh;
use crate::error::{InFile, Result};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::writer::Writer;
use crate::os::{daemon_lock, failpoint, heap};
use crate::store::draft::{Draft, Edit};
use crate::store::layer::LayerFile;
use crate::store::splice::compacted;

/// Leaves the files holding, durably, all that was committed.
pub async fn settle(namespace: &Arc<Namespace>, writer: &mut Writer) -> Result<()> {
    daemon_lock::exit_if_lost();
    writer.replaced.release(&namespace.directory);
    let mut failure = Ok(());
    let mut synced = Vec::new();
    writer.unsynced.extend(writer.unfinished.keys().cloned());
    for file in writer.unsynced.clone() {
        match settle_file(namespace, writer, &file).await {
            Ok(()) => synced.push(file),
            Err(error) => failure = Err(error),
        }
    }
    if let Some(journal) = writer.journal.as_mut().filter(|_| !synced.is_empty()) {
        block_in_place(|| journal.mark_synced(&synced)).map_err(|cause| namespace.journal_failed(cause))?;
    }
    writer.unsynced.retain(|file| !synced.contains(file));
    if failure.is_ok() && writer.deferred_since.take().is_some() {
        note_applied(writer, namespace.revision());
    }
    let _ = failpoint::pass("synced");
    failure
}

async fn settle_file(namespace: &Arc<Namespace>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
    refresh(namespace, writer, file).await?;
    if namespace.state().document(file).awaits_rewrite() {
        block_in_place(|| rewrite(namespace, writer, file))?;
        refresh(namespace, writer, file).await?;
    }
    block_in_place(|| {
        // After a failed sync the kernel may have dropped the pages, so only a new copy is safe.
        let synced = failpoint::pass("sync").and_then(|()| namespace.directory.sync(file)).in_file(file);
        if synced.is_err() && namespace.state().files.contains_key(file) {
            rewrite(namespace, writer, file)
        } else {
            synced
        }
    })?;
    refresh(namespace, writer, file).await
}

fn rewrite(namespace: &Arc<Namespace>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
    let state = namespace.state();
    let edit = Edit::Replace(compacted(state.document(file)));
    let draft = Draft { edits: vec![(file.clone(), edit)], ..Draft::empty(&state) };
    drop(state);
    commit(namespace, writer, draft, Vec::new())?;
    if namespace.state().document(file).len() > heap::MANY_CLAUSES {
        heap::trim();
    }
    Ok(())
}

/// Settles the namespace and closes its journal, as the daemon stops.
pub async fn close(namespace: &Arc<Namespace>) {
    let mut writer = namespace.write_lock.lock().await;
    if let Err(error) = settle(namespace, &mut writer).await {
        tracing::warn!("{}: the next start will bring the files up to date: {error}", namespace.name);
    }
    (writer.closed, writer.journal) = (true, None);
}
