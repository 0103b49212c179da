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
    let texts: Vec<_> = unloaded.iter().map(|clause| clause.text.as_str()).collect();
    let matches = which_match(worker, &found.pattern, &texts).await?;
    found.ids.extend(unloaded.iter().zip(matches).filter(|(_, matches)| *matches).map(|(clause, _)| clause.id));
    Ok(())
}

/// For each of these clauses, which need not be stored, whether the pattern takes it.
pub async fn which_match(worker: &mut Worker, pattern: &str, texts: &[&str]) -> Result<Vec<bool>> {
    let mut matches = Vec::new();
    for texts in texts.chunks(MATCHED_AT_ONCE) {
        matches.extend(worker.ask::<Matches>(&Request::Match { pattern, texts }).await?.matches);
    }
    Ok(matches)
}

fn unloaded(state: &State, predicate: &Predicate) -> Vec<Clause> {
    if predicate.is_lapse() {
        return state.entries_of(predicate).map(|(_, document, entry)| document.clause(entry)).collect();
    }
    let firsts = state.marks.disputed_of(predicate).filter_map(|id| state.copies(predicate, id).next());
    firsts.map(|(file, entry)| state.document(file).clause(entry)).collect()
}
