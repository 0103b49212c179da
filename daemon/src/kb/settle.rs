//! What follows a write within a second: large files lose their retracted clauses, files are
//! synced, and the journal notes that nothing is left to redo.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;

use super::Namespace;
use super::commit::Writer;
use crate::error::{InFile, Result};
use crate::store::draft::{Draft, Edit};
use crate::store::layer::LayerFile;
use crate::store::splice::spliced;
use crate::{failpoint, tenure};

const DELAY: Duration = Duration::from_millis(700);
/// After a failure, such as a full disk.
const RETRY_DELAY: Duration = Duration::from_secs(5);

impl Namespace {
    pub(super) fn settle_soon(self: &Arc<Self>, writer: &mut Writer) {
        if writer.settling || (writer.unsynced.is_empty() && writer.unfinished.is_empty()) {
            return;
        }
        writer.settling = true;
        let namespace = self.clone();
        tokio::spawn(async move {
            let mut delay = DELAY;
            loop {
                tokio::time::sleep(delay).await;
                let mut writer = namespace.gate.lock().await;
                match namespace.settle(&mut writer).await {
                    Ok(()) if writer.displaced.is_empty() => return writer.settling = false,
                    Ok(()) => delay = DELAY,
                    Err(error) => {
                        tracing::warn!("{}: files are not up to date yet: {error}", namespace.name);
                        delay = RETRY_DELAY;
                    }
                }
            }
        });
    }

    /// Leaves the files holding, durably, all that was committed.
    pub(super) async fn settle(self: &Arc<Self>, writer: &mut Writer) -> Result<()> {
        tenure::confirm();
        writer.displaced.release(&self.directory);
        let mut failure = Ok(());
        let mut synced = Vec::new();
        writer.unsynced.extend(writer.unfinished.keys().cloned());
        for file in writer.unsynced.clone() {
            match self.settle_file(writer, &file).await {
                Ok(()) => synced.push(file),
                Err(error) => failure = Err(error),
            }
        }
        if let Some(journal) = writer.journal.as_mut().filter(|_| !synced.is_empty()) {
            block_in_place(|| journal.mark_synced(&synced)).map_err(|cause| self.journal_failed(cause))?;
        }
        writer.unsynced.retain(|file| !synced.contains(file));
        if failure.is_ok() && writer.deferred_since.take().is_some() {
            self.note_applied(writer, self.revision());
        }
        let _ = failpoint::pass("synced");
        failure
    }

    async fn settle_file(self: &Arc<Self>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
        self.refresh(writer, file).await?;
        if self.state.read().document(file).awaits_rewrite() {
            block_in_place(|| self.rewrite(writer, file))?;
            self.refresh(writer, file).await?;
        }
        block_in_place(|| {
            // After a failed sync the kernel may have dropped the pages, so only a new copy is safe.
            let synced = failpoint::pass("sync").and_then(|()| self.directory.sync(file)).in_file(file);
            if synced.is_err() && self.state.read().files.contains_key(file) {
                self.rewrite(writer, file)
            } else {
                synced
            }
        })?;
        self.refresh(writer, file).await
    }

    fn rewrite(self: &Arc<Self>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
        let state = self.state.read();
        let edit = Edit::Replace(spliced(state.document(file), &HashSet::new(), &[]));
        let draft = Draft { edits: vec![(file.clone(), edit)], ..Draft::empty(&state) };
        drop(state);
        self.commit(writer, draft, Vec::new())
    }

    /// For the daemon's end.
    pub(super) async fn close(self: &Arc<Self>) {
        let mut writer = self.gate.lock().await;
        if let Err(error) = self.settle(&mut writer).await {
            tracing::warn!("{}: the next start will bring the files up to date: {error}", self.name);
        }
        (writer.closed, writer.journal) = (true, None);
    }
}
