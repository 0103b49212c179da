//! The one write path: take the write lock, plan against a state that holds still, check, commit.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::task::block_in_place;

use super::integrity::IntegrityCheck;
use super::lazy_worker::LazyWorker;
use super::source_check::SourceCheck;
use super::vet::{NewDefinitions, refuse_removing_used_operator};
use super::{dispute, preview, shared_heads};
use crate::clause::{Clause, Kind};
use crate::engine::Worker;
use crate::error::{Error, Result};
use crate::kb::namespace::disputes::still_hidden;
use crate::kb::namespace::when::Ttl;
use crate::kb::namespace::writer::Writer;
use crate::kb::parse::text::{add_warnings, declares_operators};
use crate::kb::sync::commit::commit;
use crate::kb::sync::journal::needs_recovery;
use crate::kb::sync::lapses::remove_lapsed;
use crate::kb::sync::reconcile::{finish_files, refresh};
use crate::kb::sync::recover::recover;
use crate::kb::{Caller, Namespace, Receipt};
use crate::store::draft::{Draft, Plan};
use crate::store::journal::RevisionInfo;
use crate::store::layer::LayerFile;
use crate::store::state::Row;

/// The most warnings of asserted clauses that stay hidden.
const HIDDEN_NAMED: usize = 5;

/// Holds a namespace's write lock: until it is dropped or committed, the state does not change.
pub struct Transaction<'a> {
    namespace: &'a Arc<Namespace>,
    caller: &'a Caller,
    pub(in crate::kb) writer: OwnedMutexGuard<Writer>,
    pub(super) worker: LazyWorker<'a>,
    /// How much of the time for checks a `require` has used.
    pub(super) spent: Duration,
    /// Whether a new source that has no sound file is refused, and not just warned of.
    pub(super) needs_sound_sources: bool,
    /// Files that the plan may change, whatever the caller's rights.
    pub(super) exempt_from_rights: BTreeSet<LayerFile>,
    ttl: Option<Ttl>,
}

/// Takes the write lock, reads hand edits to `files` and those that the watcher has seen, and removes what has lapsed.
pub async fn begin<'a>(
    namespace: &'a Arc<Namespace>,
    caller: &'a Caller,
    files: &[LayerFile],
) -> Result<Transaction<'a>> {
    let mut writer = namespace.write_lock.clone().lock_owned().await;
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
    remove_lapsed(namespace, &mut writer).await;
    Ok(Transaction {
        namespace,
        caller,
        writer,
        worker: LazyWorker::new(namespace, caller),
        spent: Duration::ZERO,
        needs_sound_sources: false,
        exempt_from_rights: BTreeSet::new(),
        ttl: None,
    })
}

impl Transaction<'_> {
    /// The receipt that this request got before, if it is a retry. [`Self::commit`] checks this
    /// too, but a write that could now be refused must ask first.
    pub fn replayed(&self) -> Option<Receipt> {
        Receipt::from_stored(self.writer.requests.get(&self.caller.request_id)?)
    }

    /// Has what the plan adds lapse after this time. A clause that is there and lapses already gets the new time.
    pub fn with_ttl(self, ttl: Option<Ttl>) -> Self {
        Self { ttl, ..self }
    }

    /// A worker at the state's revision.
    pub async fn worker(&mut self) -> Result<&mut Worker> {
        self.worker.get().await
    }

    /// Checks rights, names and integrity rules, and makes the plan one revision. Returns `receipt`
    /// with the revision, the counts, and any violations and warnings added. A dry run stops after the checks.
    pub async fn commit(mut self, mut plan: Plan, mut receipt: Receipt) -> Result<Receipt> {
        if let Some(earlier) = self.replayed() {
            return Ok(earlier);
        }
        let namespace = self.namespace;
        let mut files = plan.files().filter(|file| !self.exempt_from_rights.contains(file));
        files.try_for_each(|file| self.caller.may_write(&file.layer()))?;
        drop(files);
        dispute::refuse_protected(&namespace.state(), &plan)?;
        let mut check = SourceCheck { namespace, caller: self.caller, worker: &mut self.worker };
        add_warnings(&mut receipt.warnings, check.run_on(&mut plan, self.needs_sound_sources).await?);
        let draft = block_in_place(|| self.draft(plan, &mut receipt));
        refuse_removing_used_operator(namespace, &mut self.worker, &draft).await?;
        if let Some(definitions) = NewDefinitions::of(namespace, &draft.change) {
            add_warnings(&mut receipt.warnings, definitions.vet(namespace, self.worker.get().await?, &[]).await?);
            let shared = shared_heads::warnings(namespace, self.caller, &mut self.worker, &draft.change).await?;
            add_warnings(&mut receipt.warnings, shared);
        }
        let mut check = IntegrityCheck { namespace, writer: &mut self.writer, worker: &mut self.worker };
        if self.caller.agent.is_some() && draft.change.added.iter().any(|row| row.clause.disputes().is_some()) {
            let survey = check.survey().await?;
            dispute::refuse_hiding_checked_rules(&namespace.state(), &survey, &draft.change)?;
        }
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
            set_counts(&added, &removed, &mut receipt);
            receipt.revision = namespace.revision();
            if self.caller.dry_run {
                preview::describe(self.caller, &draft.change, &mut receipt);
                return Ok(());
            }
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

    fn draft(&self, mut plan: Plan, receipt: &mut Receipt) -> Draft {
        let state = self.namespace.state();
        plan.settle_disputes(&state, |file| self.namespace.may_remove_disputes_from(file));
        receipt.warnings.extend(plan.hidden_by(&state).take(HIDDEN_NAMED).map(still_hidden));
        // An operator never lapses: a later clause may need it, and a lapse cannot be refused.
        let may_lapse = |clause: &Clause| clause.mark.is_some() || !declares_operators(clause.kind, &clause.text);
        if let count @ 1.. = plan.update_lapses(&state, self.ttl.and_then(Ttl::due), may_lapse) {
            receipt.warnings.push(format!(
                "`<<ttl>>` does not apply to what is stored for good already (clauses: {count}). To have it lapse, \
                 retract it first."
            ));
        }
        let draft = Draft::new(&state, plan);
        receipt.warnings.extend(dispute::idle_mark_warning(&state, &draft.change));
        draft
    }
}

/// Lapses are not counted, and nor are the disputes that a write makes, rewords or settles on its way.
fn set_counts(added: &[&Row], removed: &[&Row], receipt: &mut Receipt) {
    let mut changed = HashSet::new();
    if removed.iter().any(|row| row.clause.disputes().is_some()) {
        changed.extend(added.iter().chain(removed).map(|row| row.clause.id));
        changed.extend(added.iter().filter_map(|row| row.clause.disputes()).filter(|_| receipt.disputed > 0));
    }
    let counts = |row: &&&Row| row.clause.kind != Kind::Lapse;
    let is_settled = |row: &&&Row| row.clause.disputes().is_some_and(|target| changed.contains(&target));
    receipt.added = if receipt.disputed > 0 { 0 } else { added.iter().filter(counts).count() as u64 };
    receipt.removed += removed.iter().filter(|row| counts(row) && !is_settled(row)).count() as u64;
}

pub(super) fn revision_for(caller: &Caller, receipt: &Receipt) -> RevisionInfo {
    let request = (!caller.request_id.is_empty()).then(|| (caller.request_id.clone(), receipt.to_stored()));
    RevisionInfo { request, ..RevisionInfo::now(receipt.revision, caller.name(), &caller.note) }
}
