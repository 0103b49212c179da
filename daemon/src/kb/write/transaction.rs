//! The one write path: pass the gate, plan against a state that holds still, check, commit.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;
use tokio::task::block_in_place;

use super::integrity::IntegrityCheck;
use super::lazy_worker::LazyWorker;
use super::shared_heads;
use super::source_check::SourceCheck;
use super::vet::{NewDefinitions, keep_readable};
use crate::engine::Worker;
use crate::error::{Error, Result};
use crate::kb::namespace::writer::Writer;
use crate::kb::parse::text::add_warnings;
use crate::kb::sync::commit::commit;
use crate::kb::sync::journal::needs_recovery;
use crate::kb::sync::reconcile::{reconcile, refresh};
use crate::kb::sync::recover::recover;
use crate::kb::{Caller, Namespace, Receipt};
use crate::store::draft::{Draft, Plan};
use crate::store::journal::RevisionInfo;
use crate::store::layer::LayerFile;

/// Holds a namespace's gate: until it is dropped or committed, the state does not change.
pub struct Transaction<'a> {
    namespace: &'a Arc<Namespace>,
    caller: &'a Caller,
    pub(in crate::kb) writer: OwnedMutexGuard<Writer>,
    pub(super) worker: LazyWorker<'a>,
    /// How much of the time for checks a `require` has used.
    pub(super) spent: std::time::Duration,
    /// Whether a new source that has no sound file is refused, and not just warned of.
    pub(super) needs_sound_sources: bool,
}

/// Passes the gate, and takes in hand edits to `files` and to any that the watcher has seen.
pub async fn begin<'a>(
    namespace: &'a Arc<Namespace>,
    caller: &'a Caller,
    files: &[LayerFile],
) -> Result<Transaction<'a>> {
    let mut writer = namespace.gate.clone().lock_owned().await;
    if needs_recovery(namespace, &writer) {
        let namespace = namespace.clone();
        // A task of its own, so that a cancelled call cannot leave the namespace half loaded.
        let recovering = tokio::spawn(async move {
            recover(&namespace, &mut writer).await;
            writer
        });
        writer = recovering.await.map_err(Error::engine)?;
    }
    let touched = namespace.touched.lock().all();
    for file in touched.iter().filter_map(|touch| touch.file.as_ref()) {
        let _ = refresh(namespace, &mut writer, file).await;
    }
    for file in files {
        refresh(namespace, &mut writer, file).await?;
    }
    Ok(Transaction {
        namespace,
        caller,
        writer,
        worker: LazyWorker::new(namespace, caller),
        spent: Default::default(),
        needs_sound_sources: false,
    })
}

/// Merges a write into the files that an editor saved meanwhile. The journal has it, so a failure only delays them.
pub(super) async fn finish_files(namespace: &Arc<Namespace>, writer: &mut Writer) {
    for file in writer.unfinished.keys().cloned().collect::<Vec<_>>() {
        if let Err(error) = reconcile(namespace, writer, &file).await {
            tracing::warn!("{}: {error}", namespace.name);
        }
    }
}

impl Transaction<'_> {
    /// The receipt that this request got before, if it is a retry. [`Self::commit`] checks this
    /// too, but a write that could now be refused must ask first.
    pub fn replayed(&self) -> Option<Receipt> {
        Receipt::from_stored(self.writer.requests.get(&self.caller.request_id)?)
    }

    /// A worker at the state's revision.
    pub async fn worker(&mut self) -> Result<&mut Worker> {
        self.worker.get().await
    }

    /// Checks rights, names and integrity rules, and makes the plan one revision. Returns `receipt`
    /// with the revision, the counts, and any violations and warnings added.
    pub async fn commit(mut self, mut plan: Plan, mut receipt: Receipt) -> Result<Receipt> {
        if let Some(earlier) = self.replayed() {
            return Ok(earlier);
        }
        let namespace = self.namespace;
        plan.files().try_for_each(|file| self.caller.may_write(&file.layer()))?;
        let mut check = SourceCheck { namespace, caller: self.caller, worker: &mut self.worker };
        add_warnings(&mut receipt.warnings, check.run_on(&mut plan, self.needs_sound_sources).await?);
        let draft = block_in_place(|| Draft::new(&namespace.state(), plan));
        keep_readable(namespace, &mut self.worker, &draft).await?;
        if let Some(definitions) = NewDefinitions::of(namespace, &draft.change) {
            add_warnings(&mut receipt.warnings, definitions.vet(namespace, self.worker.get().await?, &[]).await?);
            let shared = shared_heads::warnings(namespace, self.caller, &mut self.worker, &draft.change).await?;
            add_warnings(&mut receipt.warnings, shared);
        }
        let mut check = IntegrityCheck { namespace, writer: &mut self.writer, worker: &mut self.worker };
        check.run_on(&draft, self.spent, &mut receipt).await?;
        self.worker.release();
        block_in_place(|| {
            let (added, removed) = draft.change.visible();
            for declaration in namespace.shared.extensions.declarations {
                let declared = added.iter().filter(|row| row.clause.predicate.name() == declaration.name);
                receipt
                    .warnings
                    .extend(declared.filter_map(|row| (declaration.warning)(row)).take(1).map(String::from));
            }
            (receipt.added, receipt.removed) = (added.len() as u64, removed.len() as u64 + receipt.removed);
            receipt.revision = namespace.revision();
            let revisions = (!draft.change.is_empty()).then(|| {
                receipt.revision = receipt.revision.next();
                revision_for(self.caller, &receipt)
            });
            if draft.edits.is_empty() {
                Ok(())
            } else {
                commit(namespace, &mut self.writer, draft, Vec::from_iter(revisions))
            }
        })?;
        finish_files(namespace, &mut self.writer).await;
        Ok(receipt)
    }
}

pub(super) fn revision_for(caller: &Caller, receipt: &Receipt) -> RevisionInfo {
    let request = (!caller.request_id.is_empty()).then(|| (caller.request_id.clone(), receipt.to_stored()));
    RevisionInfo { request, ..RevisionInfo::now(receipt.revision, caller.name(), &caller.note) }
}
