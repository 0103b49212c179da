//! The calls that only read the index.

use plkb_proto::*;

use super::index::{Filter, Index};
use super::mirror::with_index;
use crate::error::{Error, Result};
use crate::kb::{Caller, Kb, write};

pub async fn reflect(kb: &Kb, caller: &Caller, request: &ReflectRequest) -> Result<ReflectReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    let read = |index: &Index| match request.entity.as_str() {
        "" => super::reflect::overview(index),
        entity => super::reflect::of_entity(index, entity, request.summary_only),
    };
    let (reply, revision) = with_index(&namespace, &caller.client, read).await?;
    Ok(ReflectReply { revision, warnings: [namespace.warnings(), reply.warnings].concat(), ..reply })
}

pub async fn hydrate(kb: &Kb, caller: &Caller, request: &HydrateRequest) -> Result<HydrateReply> {
    if request.goal.trim().is_empty() {
        return Err(Error::invalid_argument("goal", "it is empty").hint("Say in a few words what the task is."));
    }
    let namespace = kb.namespace(&caller.namespace).await;
    let (reply, revision) =
        with_index(&namespace, &caller.client, |index| super::hydrate::hydrate(index, request)).await?;
    Ok(HydrateReply { revision, warnings: namespace.warnings(), ..reply })
}

pub async fn tabulate(kb: &Kb, caller: &Caller, request: &TabulateRequest) -> Result<TabulateReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    let (reply, _) = with_index(&namespace, &caller.client, |index| super::tabulate::tabulate(index, request)).await?;
    Ok(TabulateReply { warnings: [namespace.warnings(), reply.warnings].concat(), ..reply })
}

pub async fn export(kb: &Kb, caller: &Caller, request: &ExportRequest) -> Result<ExportReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    with_index(&namespace, &caller.client, |_| Ok(())).await?;
    // The order comes from the state and the rest from the index, so writes wait while both are read.
    let _gate = write::begin(&namespace, caller, &[]).await?;
    let read = |index: &Index| namespace.with_state(|state| super::export::export(index, state, request));
    let (reply, revision) = with_index(&namespace, &caller.client, read).await?;
    Ok(ExportReply { revision, warnings: namespace.warnings(), ..reply })
}

pub async fn worlds(kb: &Kb, caller: &Caller) -> Result<WorldsReply> {
    let count =
        |index: &Index| Ok((index.count(&Filter::all())?, index.count(&Filter::of_types(&[FactType::Constraint]))?));
    let mut worlds = Vec::new();
    for name in kb.namespace_names() {
        let ((all, constraint_count), _) = with_index(&*kb.namespace(&name).await, &caller.client, count).await?;
        worlds.push(World { namespace: name, fact_count: all - constraint_count, constraint_count });
    }
    Ok(WorldsReply { worlds, ..WorldsReply::default() })
}
