//! What callers are told of disputes: in answers that depend on one, and in listings.

use std::collections::HashSet;

use plkb_common::sizes::first_within;
use plkb_proto::Dispute;

use crate::clause::{Mark, Predicate};
use crate::error::excerpt;
use crate::store::layer::{Layer, LayerFile};
use crate::store::marks::{DisputesAfter, OpenDispute, Placed};
use crate::store::state::{Change, State};

const WARNING_START: &str = "A disputed clause of ";
/// The disputes of one predicate that get a warning each.
const NAMED: usize = 5;
const LISTED: u64 = 1_000;

/// An agent's name, or else the layer's.
pub(super) fn holder(file: &LayerFile) -> String {
    match file.layer() {
        Layer::Agent(name) => name,
        other => other.to_string(),
    }
}

/// The disputed clause without its period, and the reason.
pub(super) fn clause_and_reason(placed: &Placed) -> (String, String) {
    match &*placed.mark {
        Mark::Dispute { clause, reason, .. } => (excerpt(clause.trim_end_matches('.')), excerpt(reason)),
        Mark::Lapse { .. } => Default::default(),
    }
}

/// Warnings of the disputes that stand once `change` is made. [`is_unrelated`] tells which predicate each is about.
pub fn warnings(state: &State, change: &Change) -> Vec<String> {
    let Some(disputes) = DisputesAfter::new(state, change) else { return Vec::new() };
    let mut all = Vec::new();
    for predicate in disputes.predicates() {
        let mut open = disputes.open(predicate);
        all.extend(open.by_ref().take(NAMED).map(|dispute| warning(predicate, &dispute)));
        all.extend(open.next().map(|_| {
            format!("{WARNING_START}{predicate} is left out, and so are more. <<prolog_schema>> lists the disputes.")
        }));
    }
    all
}

pub fn warning(predicate: &Predicate, OpenDispute { placed, files }: &OpenDispute) -> String {
    let ((clause, reason), owners) =
        (clause_and_reason(placed), Vec::from_iter(files.iter().map(holder)).join(" and "));
    format!(
        "{WARNING_START}{predicate} is left out: {clause}, by {owners}. {} disputes it: {reason}",
        holder(&placed.file)
    )
}

/// For whoever asserts a clause that this dispute hides.
pub fn still_hidden(placed: &Placed) -> String {
    let ((clause, reason), by) = (clause_and_reason(placed), holder(&placed.file));
    format!("{clause} is stored, but counts in no query until {by} or the operator withdraws the dispute: {reason}")
}

pub fn is_warning(text: &str) -> bool {
    text.starts_with(WARNING_START)
}

/// Whether the text warns of a dispute, and of none of these predicates.
pub fn is_unrelated(text: &str, predicates: &HashSet<Predicate>) -> bool {
    let named = text.strip_prefix(WARNING_START).and_then(|rest| rest.split_once(" is left out"));
    named.is_some_and(|(predicate, _)| !predicates.contains(&Predicate::from(predicate)))
}

/// The open disputes of the predicates that `functor` selects. It warns if there are too many to list.
pub fn listed(state: &State, functor: &str, max_bytes: usize, warnings: &mut Vec<String>) -> Vec<Dispute> {
    let describe = |OpenDispute { placed, files }| {
        let Mark::Dispute { predicate, clause, reason, .. } = &*placed.mark else { return None };
        let document = state.document(&placed.file);
        predicate.is_selected_by(functor).then(|| Dispute {
            clause: clause.clone(),
            predicate: predicate.to_string(),
            owners: files.iter().map(holder).collect(),
            by: holder(&placed.file),
            reason: reason.clone(),
            directive: document.at(placed.position).map(|it| document.text_of(it).into()).unwrap_or_default(),
            layer: placed.file.layer().to_string(),
        })
    };
    let all: Vec<_> = state.open_disputes().into_iter().filter_map(describe).collect();
    let count = all.len();
    let all: Vec<_> = first_within(all, (LISTED, max_bytes as u64), prost::Message::encoded_len).collect();
    warnings.extend((all.len() < count).then(|| format!("Only {} of {count} disputes are listed.", all.len())));
    all
}
