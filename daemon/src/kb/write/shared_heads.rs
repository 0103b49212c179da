//! Warns of a rule that is added beside another agent's for the same head, and so does not replace it.

use std::collections::{BTreeSet, HashSet};

use plkb_common::names::is_id;

use super::lazy_worker::LazyWorker;
use crate::clause::{Clause, Kind, Revision};
use crate::error::{Result, excerpt};
use crate::kb::{Caller, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::SameHeads;
use crate::store::layer::{Layer, LayerFile};
use crate::store::state::{Change, Row, State};

/// How many of the other agents' rules are compared with the new ones.
const MAX_COMPARED: usize = 1_000;

/// One for each predicate and other agent.
pub(super) async fn warnings(
    namespace: &Namespace,
    caller: &Caller,
    worker: &mut LazyWorker<'_>,
    change: &Change,
) -> Result<Vec<String>> {
    // Integrity rules are meant to add up.
    let rules = change.filtered(|row| row.clause.kind == Kind::Rule && !row.clause.predicate.is_integrity_rule());
    let added = rules.visible().0;
    let others = rules_of_other_agents(&namespace.state(), caller, &rules, &added);
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let request = Request::SameHeads {
        rules: added.iter().map(|row| row.clause.text.as_str()).collect(),
        others: others.iter().map(|row| row.clause.text.as_str()).collect(),
    };
    let SameHeads { same } = worker.get().await?.ask(&request).await?;
    let mut shared: Vec<_> = others.iter().zip(same).filter(|(_, same)| *same).map(|(row, _)| (row, None)).collect();
    for (row, agent) in &mut shared {
        if let Layer::Agent(owner) = row.file.layer() {
            *agent = Some(owner);
        }
    }
    // Anyone may write to a session, so only history knows whose a rule there is.
    if shared.iter().any(|(_, agent)| agent.is_none()) {
        let _ = namespace.history(|journal| {
            for (row, agent) in shared.iter_mut().filter(|(_, agent)| agent.is_none()) {
                *agent = journal.author(&row.file, row.position)?.filter(|it| is_id(it) && it != caller.name());
            }
            Ok(())
        });
    }
    let mut named = HashSet::new();
    let shared = shared.iter().filter_map(|(row, agent)| Some((row, agent.as_ref()?)));
    let firsts = shared.filter(|&(row, agent)| named.insert((agent, &row.clause.predicate)));
    Ok(firsts.map(|(row, agent)| warning(agent, row)).collect())
}

/// The rules for the same predicates in other agents' layers and in sessions, except those that `change` touches.
fn rules_of_other_agents(state: &State, caller: &Caller, change: &Change, added: &[&Row]) -> Vec<Row> {
    let predicates: HashSet<_> =
        added.iter().map(|row| &row.clause.predicate).filter(|it| state.has_rules(it)).collect();
    let written: HashSet<_> = added.iter().map(|row| &row.file).collect();
    let changed: HashSet<_> = change.rows().map(|row| row.clause.id).collect();
    let files: BTreeSet<_> = predicates.iter().flat_map(|it| state.files_of(it)).map(|(file, _)| file).collect();
    let mut found = Vec::new();
    let may_be_others = |file: &&LayerFile| match file.layer() {
        layer @ Layer::Agent(_) => !written.contains(file) && layer != caller.own_layer(),
        layer => matches!(layer, Layer::Session(_)),
    };
    for file in files.into_iter().filter(may_be_others) {
        let document = state.document(file);
        let rules = document.entries().filter(|entry| {
            entry.kind == Kind::Rule
                && predicates.contains(&entry.predicate)
                && !changed.contains(&entry.id)
                && !state.is_disputed(file, entry.id)
        });
        found
            .extend(rules.take(MAX_COMPARED - found.len()).map(|entry| Row::of(file, document, entry, Revision::ZERO)));
    }
    found
}

fn warning(agent: &str, Row { file, clause: Clause { predicate, text, .. }, .. }: &Row) -> String {
    let how = match file.layer() {
        Layer::Agent(_) => format!("ask {agent} to retract it, or pass `<<dispute>>` to <<prolog_retract>>"),
        session => format!("retract it from {session}"),
    };
    format!(
        "Agent {agent} has a rule for {predicate} too, and both apply: it holds if either does, so the new rule \
         cannot make it stricter. To replace that rule, {how}: {}",
        excerpt(text)
    )
}
