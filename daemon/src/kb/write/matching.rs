//! The stored clauses that a retract pattern takes. The engine knows those in force, and is shown the others.

use std::collections::HashSet;

use crate::clause::{Clause, Predicate};
use crate::engine::Worker;
use crate::error::Result;
use crate::kb::Namespace;
use crate::protocol::Request;
use crate::protocol::reply::{Match, Matches};
use crate::store::state::State;

const MATCHED_AT_ONCE: usize = 10_000;

/// Adds the matches that the engine does not hold: disputed clauses, and lapses.
pub async fn add_unloaded(namespace: &Namespace, worker: &mut Worker, found: &mut Match) -> Result<()> {
    let mut unloaded = namespace.with_state(|state| unloaded(state, &found.predicate));
    if !unloaded.is_empty() {
        let mut known: HashSet<_> = found.ids.iter().copied().collect();
        unloaded.retain(|clause| known.insert(clause.id));
    }
    for clauses in unloaded.chunks(MATCHED_AT_ONCE) {
        let texts: Vec<_> = clauses.iter().map(|clause| clause.text.as_str()).collect();
        let Matches { matches, .. } = worker.ask(&Request::Match { pattern: &found.pattern, texts: &texts }).await?;
        found.ids.extend(clauses.iter().zip(matches).filter(|(_, matches)| *matches).map(|(clause, _)| clause.id));
    }
    Ok(())
}

fn unloaded(state: &State, predicate: &Predicate) -> Vec<Clause> {
    if predicate.as_str() == Predicate::LAPSES {
        let documents = state.files_of(predicate).map(|(_, document)| document);
        return documents.flat_map(|it| it.entries_of(predicate).map(|entry| it.clause(entry))).collect();
    }
    let firsts = state.marks.disputed_of(predicate).filter_map(|id| state.copies(predicate, id).next());
    firsts.map(|(file, entry)| state.document(file).clause(entry)).collect()
}
