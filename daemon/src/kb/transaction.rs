//! The one write path: pass the gate, plan against a state that holds still, check, commit.

use std::collections::HashSet;
use std::sync::Arc;

use plkb_proto::WriteReply;
use prost::Message;
use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio::task::block_in_place;

use super::commit::Writer;
use super::{Caller, Clauses, Namespace};
use crate::clause::{Clause, Kind};
use crate::engine::Worker;
use crate::error::Result;
use crate::store::draft::{Draft, Plan};
use crate::store::journal::Revision;
use crate::store::layer::{Layer, LayerFile};

const UNPUBLISHED: &str =
    "This mcp_tool/4 fact publishes no tool: only those in the core layer do. Ask the operator to put it there.";

/// Holds a namespace's gate: until it is dropped or committed, the state does not change.
pub struct Transaction<'a> {
    pub namespace: &'a Arc<Namespace>,
    pub(super) caller: &'a Caller,
    pub(super) writer: OwnedMutexGuard<Writer>,
    pub(super) worker: Option<Worker>,
    /// How much of the time for checks a `require` has used.
    pub(super) spent: std::time::Duration,
}

/// An assert that waits at the gate.
pub struct Queued {
    caller: Caller,
    file: LayerFile,
    clauses: Clauses,
    /// Its reply, or its clauses back if it needs a transaction of its own.
    done: oneshot::Sender<Result<Result<WriteReply>, Clauses>>,
}

impl Namespace {
    /// Passes the gate, and takes in hand edits to `files` and to any that the watcher has seen.
    pub async fn begin<'a>(self: &'a Arc<Self>, caller: &'a Caller, files: &[LayerFile]) -> Result<Transaction<'a>> {
        let mut writer = self.gate.clone().lock_owned().await;
        if self.needs_recovery(&writer) {
            let namespace = self.clone();
            // A task of its own, so that a cancelled call cannot leave the namespace half loaded.
            let recovering = tokio::spawn(async move {
                namespace.recover(&mut writer).await;
                writer
            });
            writer = recovering.await.map_err(crate::error::Error::engine)?;
        }
        let touched: Vec<_> = self.touched.lock().iter().flatten().filter_map(|path| LayerFile::new(path)).collect();
        for file in &touched {
            let _ = self.refresh(&mut writer, file).await;
        }
        for file in files {
            self.refresh(&mut writer, file).await?;
        }
        Ok(Transaction { namespace: self, caller, writer, worker: None, spent: Default::default() })
    }

    /// Adds clauses to a file. Plain facts from calls that wait at the gate together share one
    /// sync, each as a revision of its own.
    pub async fn append(self: &Arc<Self>, caller: &Caller, file: &LayerFile, clauses: Clauses) -> Result<WriteReply> {
        let (done, mut outcome) = oneshot::channel();
        self.queued.lock().push(Queued { caller: caller.clone(), file: file.clone(), clauses, done });
        let outcome = tokio::select! {
            biased;
            outcome = &mut outcome => outcome,
            mut writer = self.gate.lock() => {
                block_in_place(|| self.commit_queued(&mut writer));
                drop(writer);
                outcome.await
            }
        };
        let Clauses { clauses, warnings } = match outcome.map_err(crate::error::Error::engine)? {
            Ok(reply) => return reply,
            Err(clauses) => clauses,
        };
        let transaction = self.begin(caller, std::slice::from_ref(file)).await?;
        let mut plan = Plan::default();
        clauses.into_iter().for_each(|clause| plan.add(file, clause));
        transaction.commit(plan, WriteReply { warnings, ..WriteReply::default() }).await
    }

    fn commit_queued(self: &Arc<Self>, writer: &mut Writer) {
        let queued = std::mem::take(&mut *self.queued.lock());
        let is_settled = writer.rules_tried && writer.suspended.is_empty() && !self.needs_recovery(writer);
        let survey = self.known_survey().filter(|_| is_settled);
        let (mut plan, mut revisions, mut replies) = (Plan::default(), Vec::new(), Vec::new());
        let (mut added, mut requests) = (HashSet::new(), HashSet::new());
        for Queued { caller, file, clauses, done } in queued.into_iter().filter(|queued| !queued.done.is_closed()) {
            let fresh = self.is_fresh(writer, &file);
            let state = self.state.read();
            // Anything that needs a check, or depends on a write of this very group, goes by itself.
            let is_plain = |clause: &Clause| {
                clause.kind == Kind::Fact
                    && state.count(&clause.predicate, &file) > 0
                    && !is_tool(clause)
                    && survey.as_ref().is_some_and(|survey| !survey.watches(&clause.predicate))
                    && !state.document(&file).contains(clause.id)
                    && added.insert((file.clone(), clause.id))
            };
            let is_new = caller.request_id.is_empty()
                || (!writer.requests.contains_key(&caller.request_id) && requests.insert(caller.request_id.clone()));
            if !(fresh && is_new && !clauses.clauses.is_empty() && clauses.clauses.iter().all(is_plain)) {
                let _ = done.send(Err(clauses));
                continue;
            }
            let turn = revisions.len() as u64;
            let (added, revision) = (clauses.clauses.len() as u64, state.revision + 1 + turn);
            let reply = WriteReply { added, revision, warnings: clauses.warnings, ..WriteReply::default() };
            clauses.clauses.into_iter().for_each(|clause| plan.add_in_turn(&file, clause, turn));
            revisions.push(revision_for(&caller, &reply));
            replies.push((done, reply));
        }
        if replies.is_empty() {
            return;
        }
        let draft = Draft::new(&self.state.read(), plan);
        let committed = self.commit(writer, draft, revisions);
        if !writer.unfinished.is_empty() {
            // An editor raced us. The replies wait until the merge has put the clauses in the file.
            let namespace = self.clone();
            tokio::spawn(async move {
                namespace.finish_files(&mut *namespace.gate.lock().await).await;
                replies.into_iter().for_each(|(done, reply)| drop(done.send(Ok(committed.clone().map(|()| reply)))));
            });
            return;
        }
        replies.into_iter().for_each(|(done, reply)| drop(done.send(Ok(committed.clone().map(|()| reply)))));
    }

    /// The journal has the write already, so a failure here only delays its file.
    async fn finish_files(self: &Arc<Self>, writer: &mut Writer) {
        for file in writer.unfinished.keys().cloned().collect::<Vec<_>>() {
            if let Err(error) = self.reconcile(writer, &file).await {
                tracing::warn!("{}: {error}", self.name);
            }
        }
    }
}

impl Transaction<'_> {
    /// The reply that this very request got before, if it is a retry. [`Self::commit`] checks this
    /// too, but a write that could now be refused must ask first.
    pub fn replayed(&self) -> Option<WriteReply> {
        WriteReply::decode(&self.writer.requests.get(&self.caller.request_id)?[..]).ok()
    }

    /// A worker at the state's revision.
    pub async fn worker(&mut self) -> Result<&mut Worker> {
        let revision = self.namespace.revision();
        let worker = match self.worker.take().filter(|worker| worker.is_ready() && worker.revision == revision) {
            Some(worker) => worker,
            None => self.namespace.writing_worker(&self.caller.client).await?,
        };
        Ok(self.worker.insert(worker))
    }

    /// Checks rights, names and integrity rules, and makes the plan one revision. Returns `reply`
    /// with the revision, the counts, and any violations and warnings added.
    pub async fn commit(mut self, plan: Plan, mut reply: WriteReply) -> Result<WriteReply> {
        if let Some(earlier) = self.replayed() {
            return Ok(earlier);
        }
        let namespace = self.namespace;
        plan.files().try_for_each(|file| self.caller.may_write(&file.layer()))?;
        let draft = block_in_place(|| Draft::new(&namespace.state.read(), plan));
        self.keep_readable(&draft).await?;
        self.admit(&draft.change, &mut reply).await?;
        self.check_integrity(&draft.change, &mut reply).await?;
        self.worker = None;
        block_in_place(|| {
            let (added, removed) = draft.change.visible();
            if added.iter().any(|row| is_tool(&row.clause) && row.file.layer() != Layer::Core) {
                reply.warnings.push(UNPUBLISHED.into());
            }
            (reply.added, reply.removed) = (added.len() as u64, removed.len() as u64 + reply.removed);
            reply.revision = namespace.revision();
            let revisions = (!draft.change.is_empty()).then(|| {
                reply.revision += 1;
                revision_for(self.caller, &reply)
            });
            if draft.edits.is_empty() {
                Ok(())
            } else {
                namespace.commit(&mut self.writer, draft, Vec::from_iter(revisions))
            }
        })?;
        namespace.finish_files(&mut self.writer).await;
        Ok(reply)
    }
}

fn is_tool(clause: &Clause) -> bool {
    clause.predicate.as_str() == "mcp_tool/4"
}

fn revision_for(caller: &Caller, reply: &WriteReply) -> Revision {
    // Warnings may quote other clauses, which must not outlive their own history.
    let kept = || WriteReply { warnings: Vec::new(), ..reply.clone() }.encode_to_vec();
    let request = (!caller.request_id.is_empty()).then(|| (caller.request_id.clone(), kept()));
    Revision { request, ..Revision::now(reply.revision, caller.name(), &caller.note) }
}
