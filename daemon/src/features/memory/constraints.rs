//! Which clauses make up each constraint.

use std::collections::{HashMap, HashSet};

use super::shape::{Detail, Handle, NEVER, member};
use crate::clause::{Clause, ClauseId};
use crate::store::state::State;

/// The constraints in Prolog: the clauses that details list under a handle, and each other clause of never/1.
/// They come in the order of the files, and each has a clause that is not a directive.
pub fn gather(state: &State, memberships: &[(ClauseId, Detail)]) -> Vec<(Handle, Vec<Clause>)> {
    let mut groups: HashMap<Handle, Vec<Clause>> = HashMap::new();
    let mut listed = HashSet::new();
    for (_, detail) in memberships {
        let Some((file, entry)) = member(detail).and_then(|id| state.find(id)) else { continue };
        let clauses = groups.entry(detail.handle.clone()).or_default();
        if clauses.iter().all(|clause| clause.id != entry.id) {
            clauses.push(state.document(file).clause(entry));
        }
        listed.insert(entry.id);
    }
    for (_, document) in state.files_of(&NEVER) {
        for entry in document.entries().filter(|entry| entry.predicate == *NEVER && listed.insert(entry.id)) {
            groups.entry(entry.id.into()).or_default().push(document.clause(entry));
        }
    }
    let mut groups: Vec<_> = groups.into_iter().filter(|(_, clauses)| main_clause(clauses).is_some()).collect();
    let place = |clauses: &[Clause]| state.find(main_clause(clauses)?.id).map(|(file, entry)| (file, entry.position));
    groups.sort_by_cached_key(|(handle, clauses)| (place(clauses), handle.0.clone()));
    groups
}

/// The clause that gives a constraint its name and its handle.
pub fn main_clause(clauses: &[Clause]) -> Option<&Clause> {
    clauses.iter().find(|clause| !clause.kind.is_directive())
}
