//! Telling a reader which facts disputes keep from an answer, who disputes them, and why.

use std::collections::HashSet;

use plkb_proto::{Fact, FactType};
use rusqlite::params;

use super::index::{Filter, Index, Result, Stored};
use super::ordinary::unescaped;
use super::ranking::Question;
use super::search::joined;
use super::shape::{self, Handle, member};
use super::terms;
use crate::clause::{ClauseId, Kind, Mark};
use crate::kb::{Namespace, dispute_warning};
use crate::store::marks::OpenDispute;
use crate::store::state::State;

const NAMED: usize = 5;

/// The hidden clauses of the typed facts and constraints that pass both tests.
pub fn among(index: &Index, filter: Filter, is_wanted: impl Fn(&Fact) -> bool) -> Result<Vec<ClauseId>> {
    let mut ids = Vec::new();
    if index.disputed.is_empty() {
        return Ok(ids);
    }
    for Stored { main, fact, .. } in index.facts(&filter.only_disputed(), u64::MAX)? {
        if is_wanted(&fact) {
            ids.push(main);
            ids.extend(index.details(&Handle(fact.handle))?.iter().filter_map(|(_, detail)| member(detail)));
        }
    }
    ids.retain(|id| index.disputed.contains(id));
    Ok(ids)
}

/// Those that mention an entity, in a field or in their text.
pub fn about(index: &Index, entity: &str) -> Result<Vec<ClauseId>> {
    let (name, texts) = (terms::fold(entity), Filter::of_types(&[FactType::Statement, FactType::Constraint]));
    let in_text = among(index, texts, |fact| terms::holds(&terms::fold(&shape::line(fact)), &name))?;
    Ok([among(index, Filter::mentioning(entity), |_| true)?, in_text].concat())
}

/// Those that have a word of the question, the best match first. They have no vectors, so a search by meaning
/// cannot rule out the others, which then follow.
pub fn answering(namespace: &Namespace, index: &Index, question: &Question) -> Result<Vec<ClauseId>> {
    if index.disputed.is_empty() || question.words.is_empty() {
        return Ok(Vec::new());
    }
    let text_of = |state: &State, id: ClauseId| {
        let Mark::Dispute { predicate, clause, .. } = &*state.marks.disputes_of(id).first()?.mark else { return None };
        let name = shape::type_of(predicate, Kind::Fact).map(|_| predicate.name().to_string()).unwrap_or_default();
        Some((id, unescaped(clause.strip_prefix(&name).unwrap_or(clause)).into_owned()))
    };
    let mut hidden: Vec<_> =
        namespace.with_state(|state| index.disputed.iter().filter_map(|&id| text_of(state, id)).collect());
    hidden.sort();
    index.run("delete from hidden_words", [])?;
    for (place, (_, text)) in hidden.iter().enumerate() {
        index.run("insert into hidden_words (rowid, text) values (?, ?)", params![place, terms::of_text(text)])?;
    }
    let select = "select rowid from hidden_words where hidden_words match ? order by rank";
    let found: Vec<usize> = index.rows(select, [joined(&question.words, "OR")], |row| row.get(0))?;
    let others = 0..if question.meaning.is_some() { hidden.len() } else { 0 };
    Ok(found.into_iter().chain(others).map(|place| hidden[place].0).collect())
}

/// The disputes of the first few of these clauses, worded as for a query, and how many more there are.
pub fn warnings(namespace: &Namespace, mut ids: Vec<ClauseId>) -> Vec<String> {
    if ids.is_empty() {
        return Vec::new();
    }
    let (open, mut seen) = (namespace.with_state(State::open_disputes), HashSet::new());
    ids.retain(|&id| seen.insert(id));
    let disputes_of = |id: ClauseId| open.iter().filter(move |it| it.placed.mark.target() == id).take(NAMED);
    let mut all: Vec<_> = ids.iter().take(NAMED).flat_map(|&id| disputes_of(id)).filter_map(warning).collect();
    if let more @ 1.. = ids.len().saturating_sub(NAMED) {
        all.push(format!("More disputed clauses are left out ({more}). <<prolog_schema>> lists the disputes."));
    }
    all
}

fn warning(dispute: &OpenDispute) -> Option<String> {
    let Mark::Dispute { predicate, .. } = &*dispute.placed.mark else { return None };
    Some(dispute_warning(predicate, dispute))
}
