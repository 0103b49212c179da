//! The calls that only read the index.

use plkb_proto::*;

use super::index::{Filter, Index};
use super::mirror::{with_index, with_whole_index};
use super::provenance::Provenance;
use super::shape::{entities_of, text_of};
use super::{disputed, meaning, words};
use crate::clause::Predicate;
use crate::error::{Error, Result};
use crate::kb::{Caller, Kb, write};
use crate::store::state::State;

pub async fn reflect(kb: &Kb, caller: &Caller, request: &ReflectRequest) -> Result<ReflectReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    let read = |index: &Index| match request.entity.as_str() {
        "" => Ok((super::reflect::overview(index)?, disputed::among(index, Filter::all(), |_| true)?)),
        entity => {
            let of_entity = |facts: &mut Provenance<'_>| super::reflect::of_entity(facts, entity, request.summary_only);
            Ok((Provenance::with(&namespace, index, of_entity)?, disputed::about(index, entity)?))
        }
    };
    let ((reply, hidden), revision) = with_index(&namespace, &caller.client, read).await?;
    let warnings = [namespace.warnings(), disputed::warnings(&namespace, hidden), reply.warnings].concat();
    Ok(ReflectReply { revision, warnings, ..reply })
}

pub async fn hydrate(kb: &Kb, caller: &Caller, request: &HydrateRequest) -> Result<HydrateReply> {
    if request.goal.trim().is_empty() {
        return Err(Error::invalid_argument("goal", "it is empty").hint("Say in a few words what the task is."));
    }
    let namespace = kb.namespace(&caller.namespace).await;
    let mut question = super::hydrate::question(request);
    let remarks = meaning::consult(kb, caller, &namespace, &mut question).await?;
    let read = |index: &Index| {
        let reply = Provenance::with(&namespace, index, |facts| super::hydrate::hydrate(facts, request, &question))?;
        let is_near = |fact: &Fact| entities_of(fact).any(|name| words::mentions(&reply.context, &text_of(name)));
        let near = disputed::among(index, Filter::all(), is_near)?;
        Ok((reply, [disputed::answering(&namespace, index, &question)?, near].concat()))
    };
    let ((reply, hidden), revision) = with_whole_index(&namespace, &caller.client, read).await?;
    let embedding_pending = remarks.pending;
    let of_models = remarks.warnings(reply.facts_available == 0 && hidden.is_empty());
    let warnings = [namespace.warnings(), disputed::warnings(&namespace, hidden), of_models].concat();
    Ok(HydrateReply { revision, warnings, embedding_pending, ..reply })
}

pub async fn tabulate(kb: &Kb, caller: &Caller, request: &TabulateRequest) -> Result<TabulateReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    let read = |index: &Index| {
        let is_in = |names: &[String], field: &Scalar| names.is_empty() || names.contains(&text_of(field));
        let is_cell =
            |fact: &Fact| is_in(&request.entities, &fact.fields[0]) && is_in(&request.columns, &fact.fields[1]);
        let hidden = disputed::among(index, Filter::of_types(&[FactType::Attribute, FactType::Metric]), is_cell)?;
        Ok((super::tabulate::tabulate(index, request)?, hidden))
    };
    let ((reply, hidden), _) = with_index(&namespace, &caller.client, read).await?;
    let warnings = [namespace.warnings(), disputed::warnings(&namespace, hidden), reply.warnings].concat();
    Ok(TabulateReply { warnings, ..reply })
}

pub async fn export(kb: &Kb, caller: &Caller, request: &ExportRequest) -> Result<ExportReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    with_index(&namespace, &caller.client, |_| Ok(())).await?;
    // The order comes from the state and the rest from the index, so writes wait while both are read.
    let _gate = write::begin(&namespace, caller, &[]).await?;
    let read = |index: &Index| {
        let hidden = disputed::among(index, Filter::all(), |it| request.label.is_empty() || it.label == request.label)?;
        Ok((namespace.with_state(|state| super::export::export(index, state, request))?, hidden))
    };
    let ((reply, hidden), revision) = with_index(&namespace, &caller.client, read).await?;
    let warnings = [namespace.warnings(), disputed::warnings(&namespace, hidden), reply.warnings].concat();
    Ok(ExportReply { revision, warnings, ..reply })
}

pub async fn worlds(kb: &Kb, caller: &Caller) -> Result<WorldsReply> {
    let count =
        |index: &Index| Ok((index.count(&Filter::all())?, index.count(&Filter::of_types(&[FactType::Constraint]))?));
    let mut worlds = Vec::new();
    for name in kb.namespace_names() {
        let namespace = kb.namespace(&name).await;
        let ((all, constraint_count), _) = with_index(&namespace, &caller.client, count).await?;
        let clause_count = namespace.with_state(clause_count);
        worlds.push(World { namespace: name, fact_count: all - constraint_count, constraint_count, clause_count });
    }
    Ok(WorldsReply { worlds, ..WorldsReply::default() })
}

/// Without directives, and without the details of typed facts.
fn clause_count(state: &State) -> u64 {
    let others = [Predicate::directives(), Predicate::lapses(), super::shape::DETAIL.clone()];
    let counted = state.predicates.iter().filter(|(predicate, _)| !others.contains(predicate));
    counted.flat_map(|(_, counts)| counts.files.values()).sum::<usize>() as u64
}
