//! Warns of a rule that is added beside another agent's for the same head, and so does not replace it.

use std::collections::{BTreeSet, HashSet};

use super::lazy_worker::LazyWorker;
use crate::clause::{Clause, Kind, Predicate};
use crate::error::{Result, excerpt};
use crate::kb::{Caller, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::SameHeads;
use crate::store::layer::Layer;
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
    let rules = change.filtered(|row| row.clause.kind == Kind::Rule && row.clause.predicate.as_str() != "never/1");
    let added = rules.visible().0;
    let others = rules_of_other_agents(&namespace.state(), caller, &rules, &added);
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let request = Request::SameHeads {
        rules: added.iter().map(|row| row.clause.text.as_str()).collect(),
        others: others.iter().map(|(_, rule)| rule.text.as_str()).collect(),
    };
    let SameHeads { same } = worker.get().await?.ask(&request).await?;
    let mut named = HashSet::new();
    let shared =
        others.iter().zip(same).filter(|&((agent, rule), same)| same && named.insert((agent, &rule.predicate)));
    Ok(shared.map(|((agent, rule), _)| warning(agent, rule)).collect())
}

/// Those of the added rules' predicates, each with its agent. A rule that `change` adds or removes does not count.
fn rules_of_other_agents(state: &State, caller: &Caller, change: &Change, added: &[&Row]) -> Vec<(String, Clause)> {
    let has_rules = |predicate: &&Predicate| state.predicates.get(*predicate).is_some_and(|it| it.rules > 0);
    let predicates: HashSet<_> = added.iter().map(|row| &row.clause.predicate).filter(has_rules).collect();
    let written: HashSet<_> = added.iter().map(|row| &row.file).collect();
    let changed: HashSet<_> = change.rows().map(|row| row.clause.id).collect();
    let files: BTreeSet<_> = predicates.iter().flat_map(|it| state.files_of(it)).map(|(file, _)| file).collect();
    let mut found = Vec::new();
    for file in files.into_iter().filter(|file| !written.contains(file) && file.layer() != caller.own_layer()) {
        let (Layer::Agent(agent), document) = (file.layer(), state.document(file)) else { continue };
        let rules = document.entries().filter(|entry| {
            entry.kind == Kind::Rule && predicates.contains(&entry.predicate) && !changed.contains(&entry.id)
        });
        found.extend(rules.take(MAX_COMPARED - found.len()).map(|entry| (agent.clone(), document.clause(entry))));
    }
    found
}

fn warning(agent: &str, Clause { predicate, text, .. }: &Clause) -> String {
    format!(
        "Agent {agent} has a rule for {predicate} too, and both apply: it holds if either does, so the new rule \
         cannot make it stricter. To replace that rule, ask {agent} to retract it: {}",
        excerpt(text)
    )
}
