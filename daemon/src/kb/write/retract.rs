//! Removing the clauses that a pattern matches, and what to tell a caller whose pattern matches elsewhere.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice;

use plkb_proto::RetractRequest;

use super::dispute::Objection;
use super::matching::add_unloaded;
use super::transaction::begin;
use crate::clause::{Clause, ClauseId, Kind, Predicate};
use crate::error::{Error, Result, excerpt};
use crate::kb::{Caller, Kb, Receipt};
use crate::protocol::reply::{Item, Match};
use crate::protocol::{Bind, Request};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};
use crate::store::marks::can_be_disputed;
use crate::store::state::State;

pub async fn retract(kb: &Kb, caller: &Caller, request: RetractRequest) -> Result<Receipt> {
    if request.all_layers && !request.layer.is_empty() {
        return Err(Error::invalid_argument("layer", "it cannot go with all layers").hint("Leave out `<<layer>>`."));
    }
    let objection = (!request.dispute.is_empty())
        .then(|| Objection::new(caller.clause_file("")?, &request.layer, &request.dispute));
    let objection = objection.transpose()?;
    let mut files = match &objection {
        _ if request.all_layers => Vec::new(),
        Some(objection) => vec![objection.file.clone()],
        None => vec![caller.clause_file(&request.layer)?],
    };
    kb.check_term("term", &request.term)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let mut transaction = begin(&namespace, caller, &files).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let bind = &Bind::new(&request.bind, &request.bind_json)?;
    let worker = transaction.worker().await?;
    let found: Result<Match> = worker.ask(&Request::Find { pattern: &request.term, bind }).await;
    let mut found = found.map_err(|error| error.argument("term"))?;
    add_unloaded(&namespace, worker, &mut found).await?;
    let (mut plan, mut receipt) = (Plan::default(), Receipt::default());
    if !namespace.exists() {
        receipt.warnings = namespace.warnings();
    }
    if request.all_layers {
        let state = namespace.state();
        files.extend(
            state.files_of(&found.predicate).map(|(file, _)| file).filter(|it| caller.may_change(it).is_ok()).cloned(),
        );
    }
    if let Some(objection) = objection.as_ref().filter(|_| !request.all_layers || caller.agent.is_some()) {
        receipt.disputed = objection.plan(&namespace, worker, &found, &mut plan).await?;
    }
    {
        let state = namespace.state();
        let is_dealt_with = |file: &LayerFile| files.contains(file) || (receipt.disputed > 0 && can_be_disputed(file));
        if let Some((layers, advice)) = other_layers(&state, &found, is_dealt_with, caller) {
            receipt.hint = format!("It still matches in {layers}. {advice}");
        } else if found.ids.is_empty() {
            receipt.hint = nothing_matches(&state, &found.predicate);
        }
        receipt.removed = files.iter().map(|file| count_bookkeeping(&state, file, slice::from_ref(&found))).sum();
        plan_retracts(&state, &files, vec![found], &[], &mut plan);
    }
    transaction.commit(plan, receipt).await
}

/// Removes the matches from the files. A predicate that loses its last clause gets a `dynamic`
/// declaration, so that it stays defined.
pub(super) fn plan_retracts(
    state: &State,
    files: &[LayerFile],
    matches: Vec<Match>,
    asserted: &[Clause],
    plan: &mut Plan,
) {
    let mut by_predicate: BTreeMap<Predicate, (HashSet<ClauseId>, Option<Item>)> = BTreeMap::new();
    for Match { predicate, ids, declaration, .. } in matches {
        by_predicate.entry(predicate).or_insert((HashSet::new(), declaration)).0.extend(ids);
    }
    for (predicate, (ids, declaration)) in by_predicate {
        let (mut leaving, mut last_holder) = (0, None);
        for file in files {
            for entry in state.document(file).copies_of_all(&ids) {
                plan.remove(file, entry.id);
                (leaving, last_holder) = (leaving + 1, Some(file));
            }
        }
        let emptied =
            leaving == state.total(&predicate) && !asserted.iter().any(|clause| clause.predicate == predicate);
        if let Some((declaration, file)) = declaration.filter(|_| emptied).zip(last_holder) {
            plan.add(file, declaration.into_implied());
        }
    }
}

/// The matches that a commit leaves out of its counts: lapses, and the directives that plkb added unasked.
pub(super) fn count_bookkeeping(state: &State, file: &LayerFile, matches: &[Match]) -> u64 {
    let ids: HashSet<_> =
        matches.iter().filter(|it| it.predicate.arity().is_none()).flat_map(|it| &it.ids).copied().collect();
    let copies = state.document(file).copies_of_all(&ids);
    copies.filter(|entry| matches!(entry.kind, Kind::Implied | Kind::Lapse)).count() as u64
}

/// The other layers in which the pattern matches, and what the caller can do about it.
pub(super) fn other_layers(
    state: &State,
    found: &Match,
    is_dealt_with: impl Fn(&LayerFile) -> bool,
    caller: &Caller,
) -> Option<(String, String)> {
    let others = state.files_of(&found.predicate).filter(|(other, _)| !is_dealt_with(other));
    let layers: BTreeSet<_> = others
        .filter(|(_, document)| found.ids.iter().any(|&id| document.contains(id)))
        .map(|(other, _)| other.layer())
        .collect();
    let names = excerpt(&layers.iter().map(Layer::to_string).collect::<Vec<_>>().join(", "));
    (!layers.is_empty()).then(|| (names, how_to_remove(&layers, &found.predicate, caller)))
}

fn how_to_remove(layers: &BTreeSet<Layer>, predicate: &Predicate, caller: &Caller) -> String {
    let may_dispute = predicate.arity().is_some()
        && !predicate.is_integrity_rule()
        && layers.iter().filter_map(Layer::file).any(|file| can_be_disputed(&file));
    if let Some(layer) = layers.iter().find(|layer| caller.clause_file(&layer.to_string()).is_ok()) {
        let or_dispute =
            if may_dispute { " To object to an agent's clause instead, retract with `<<dispute>>`." } else { "" };
        format!("Pass {layer} as `<<layer>>` to remove it there.{or_dispute}")
    } else if layers.iter().all(|layer| matches!(layer, Layer::Source(_))) {
        "A source's facts follow its files: edit those.".into()
    } else if let Some(layer) = layers.iter().find(|layer| layer.file().is_none() && caller.may_write(layer).is_ok()) {
        format!("Rewrite its file in {layer} with <<prolog_write_file>> to remove it there.")
    } else if may_dispute {
        "You may not write there. If it is wrong, send <<prolog_retract>> with a reason as `<<dispute>>`: it then counts \
         in no query, and its owner is told.".into()
    } else {
        "You may not write there: ask its owner or the operator. A query can leave it out with `<<without>>`.".into()
    }
}

fn nothing_matches(state: &State, predicate: &Predicate) -> String {
    if state.has_rules(predicate) {
        format!(
            "No stored clause matches it, but the rules of {predicate} may derive it. <<prolog_explain>> shows the facts \
             that it rests on: retract one of those."
        )
    } else {
        "Nothing matches it in any layer. <<prolog_schema>> shows what is stored.".into()
    }
}
