//! Which clauses make up each constraint, and which facts a constraint bears on.

use std::collections::{HashMap, HashSet};

use plkb_proto::{Fact, FactType};

use super::index::{Filter, Index, Result};
use super::shape::{Detail, Handle, NEVER, entities_of, member, text_of};
use super::words;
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

/// Every constraint, with its number.
pub fn all(index: &Index) -> Result<Vec<(i64, Fact)>> {
    let numbers = index.numbers(&Filter::of_types(&[FactType::Constraint]), u64::MAX)?;
    numbers.into_iter().map(|number| Ok((number, index.fact(number)?.fact))).collect()
}

/// Whether a constraint names a fact's entity, or what the fact says of it.
pub fn touches(constraint: &Fact, fact: &Fact) -> bool {
    entities_of(fact).any(|entity| names(constraint, &text_of(entity))) || names_what_is_said(constraint, fact)
}

/// Whether it names the fact's attribute, relation, metric, tag or key.
pub fn names_what_is_said(constraint: &Fact, fact: &Fact) -> bool {
    match fact.r#type() {
        FactType::Attribute | FactType::Relation | FactType::Metric | FactType::Tag => {
            names(constraint, &text_of(&fact.fields[1]))
        }
        FactType::Context => names(constraint, &text_of(&fact.fields[0])),
        FactType::Entity => constraint.fields[0].as_text().is_some_and(|rule| rule.contains("entity(")),
        _ => false,
    }
}

pub fn names(constraint: &Fact, name: &str) -> bool {
    let rule = constraint.fields[0].as_text().unwrap_or_default();
    if plkb_proto::facts::is_prolog(rule) {
        return words::mentions(rule, name);
    }
    !words::is_stop_word(name) && words::mentions(&rule.to_lowercase(), &name.to_lowercase())
}
