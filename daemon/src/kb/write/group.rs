//! Group commit: asserts that wait for the write lock together share one sync, each as a revision of its own.

use std::collections::HashSet;
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::task::block_in_place;

use super::transaction::{begin, revision_for};
use crate::clause::{Clause, Kind};
use crate::error::{Error, Result};
use crate::kb::namespace::skipped::weakened_rules;
use crate::kb::namespace::when::Ttl;
use crate::kb::namespace::writer::{Dequeued, Queued, Writer};
use crate::kb::parse::text::Clauses;
use crate::kb::sync::commit::commit;
use crate::kb::sync::journal::needs_recovery;
use crate::kb::sync::reconcile::{finish_files, is_fresh};
use crate::kb::{Caller, Namespace, Receipt};
use crate::store::draft::{Draft, Plan};
use crate::store::layer::LayerFile;

/// Adds clauses to a file: with the group if they need no check, and otherwise in a transaction of their own.
pub async fn append(
    namespace: &Arc<Namespace>,
    caller: &Caller,
    file: &LayerFile,
    read: Clauses,
    ttl: Option<Ttl>,
) -> Result<Receipt> {
    if ttl.is_some() || caller.dry_run {
        return append_alone(namespace, caller, file, read, ttl).await;
    }
    let Clauses { clauses, warnings } = read;
    let (done, mut outcome) = oneshot::channel();
    namespace.queued.lock().push(Queued { caller: caller.clone(), file: file.clone(), clauses, done });
    let outcome = tokio::select! {
        biased;
        outcome = &mut outcome => outcome,
        mut writer = namespace.write_lock.lock() => {
            block_in_place(|| commit_queued(namespace, &mut writer));
            drop(writer);
            outcome.await
        }
    };
    let clauses = match outcome.map_err(Error::engine)? {
        Dequeued::Committed(receipt) => return Ok(Receipt { warnings, ..receipt? }),
        Dequeued::Returned(clauses) => clauses,
    };
    append_alone(namespace, caller, file, Clauses { clauses, warnings }, None).await
}

async fn append_alone(
    namespace: &Arc<Namespace>,
    caller: &Caller,
    file: &LayerFile,
    read: Clauses,
    ttl: Option<Ttl>,
) -> Result<Receipt> {
    let transaction = begin(namespace, caller, std::slice::from_ref(file)).await?;
    let mut plan = Plan::default();
    read.clauses.into_iter().for_each(|clause| plan.add(file, clause));
    transaction.with_ttl(ttl).commit(plan, Receipt::with_warnings(read.warnings)).await
}

fn commit_queued(namespace: &Arc<Namespace>, writer: &mut Writer) {
    let queued = std::mem::take(&mut *namespace.queued.lock());
    let is_settled = writer.trials.small_rules_tried
        && writer.trials.suspended().next().is_none()
        && !needs_recovery(namespace, writer);
    let survey =
        namespace.known_survey().filter(|it| is_settled && weakened_rules(&namespace.state(), it, None).is_empty());
    let (mut plan, mut revisions, mut receipts) = (Plan::default(), Vec::new(), Vec::new());
    let (mut added, mut requests) = (HashSet::new(), HashSet::new());
    for Queued { caller, file, clauses, done } in queued.into_iter().filter(|queued| !queued.done.is_closed()) {
        let fresh = is_fresh(namespace, writer, &file);
        let state = namespace.state();
        // A clause that needs a check, or that depends on another write of this group, cannot join it.
        let may_join = |clause: &Clause| {
            clause.kind == Kind::Fact
                && state.count(&clause.predicate, &file) > 0
                && namespace.shared.extensions.declaration(clause.predicate.name()).is_none()
                && survey.as_ref().is_some_and(|survey| !survey.must_check(&clause.predicate))
                && !state.document(&file).contains(clause.id)
                && !state.marks.concern(clause.id)
                && added.insert((file.clone(), clause.id))
        };
        let is_new = caller.request_id.is_empty()
            || (!writer.requests.contains_key(&caller.request_id) && requests.insert(caller.request_id.clone()));
        if !(fresh && is_new && !clauses.is_empty() && clauses.iter().all(may_join)) {
            let _ = done.send(Dequeued::Returned(clauses));
            continue;
        }
        let turn = revisions.len() as u64;
        let (added, revision) = (clauses.len() as u64, state.revision.later_by(turn + 1));
        let receipt = Receipt { added, revision, ..Receipt::default() };
        clauses.into_iter().for_each(|clause| plan.add_in_turn(&file, clause, turn));
        revisions.push(revision_for(&caller, &receipt));
        receipts.push((done, receipt));
    }
    if receipts.is_empty() {
        return;
    }
    let draft = Draft::new(&namespace.state(), plan);
    let committed = commit(namespace, writer, draft, revisions);
    let reply = move || {
        for (done, receipt) in receipts {
            let _ = done.send(Dequeued::Committed(committed.clone().map(|()| receipt)));
        }
    };
    if writer.unfinished.is_empty() {
        return reply();
    }
    // An editor saved a file meanwhile. The replies wait until the merge has put the clauses in it.
    let namespace = namespace.clone();
    tokio::spawn(async move {
        finish_files(&namespace, &mut *namespace.write_lock.lock().await).await;
        reply();
    });
}
