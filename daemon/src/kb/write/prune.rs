//! Dropping old history for good.

use std::fs;

use plkb_proto::{PruneReply, PruneRequest};
use tokio::task::block_in_place;

use super::transaction::begin;
use crate::clause::Revision;
use crate::error::{Error, InFile, Result};
use crate::kb::namespace::when::When;
use crate::kb::receipt::DRY_RUN;
use crate::kb::sync::journal::{SET_ASIDE, ensure_journal};
use crate::kb::sync::settle::settle;
use crate::kb::{Caller, Kb};
use crate::store::disk::names_in;
use crate::store::layer::Layer;

pub async fn prune(kb: &Kb, caller: &Caller, request: &PruneRequest) -> Result<PruneReply> {
    caller.may_write(&Layer::Core).map_err(|mut error| {
        error.detail = "only the operator may prune history".into();
        error.hint("Run it without --agent.")
    })?;
    let namespace = kb.namespace(&caller.namespace).await;
    let mut transaction = begin(&namespace, caller, &[]).await?;
    let (writer, newest) = (&mut *transaction.writer, namespace.revision());
    let before = When::either("before", &request.before_when, request.before)?;
    let before = before.map_or(Ok(Revision::ZERO), |when| when.first_revision(&namespace))?;
    if before == Revision::ZERO || before > newest.next() {
        let error = Error::invalid_argument("before", format!("there is no revision {before}: the newest is {newest}"));
        return Err(error.hint(format!("To drop all history, prune before {}.", newest.next())));
    }
    if !namespace.exists() {
        return Ok(PruneReply { warnings: namespace.warnings(), ..PruneReply::default() });
    }
    if caller.dry_run {
        let pruned = namespace.history(|journal| journal.count_before(before))? as u64;
        return Ok(PruneReply {
            error: None,
            pruned,
            warnings: vec![format!("{DRY_RUN} It would drop {pruned} revisions.")],
        });
    }
    // Large files must lose their retracted text first, and recovery must not need a revision that is pruned.
    settle(&namespace, writer).await?;
    block_in_place(|| {
        namespace.observers().iter().try_for_each(|observer| observer.erase_retracted(&namespace.directory))?;
        ensure_journal(&namespace, writer)?;
        let pruned = writer.journal.as_mut().map_or(Ok(0), |journal| journal.prune(before))?;
        let folder = namespace.directory.state_path("");
        for name in names_in(&folder).filter(|name| name.contains(SET_ASIDE)) {
            fs::remove_file(folder.join(&name)).in_file(name)?;
        }
        Ok(PruneReply { pruned: pruned as u64, ..PruneReply::default() })
    })
}
