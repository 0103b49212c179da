//! What callers are told of disputes: in answers that depend on one, in listings, and once to each owner.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use plkb_common::names::DEFAULT_NAMESPACE;
use plkb_proto::Dispute;

use super::Namespace;
use crate::clause::{Mark, Predicate};
use crate::error::excerpt;
use crate::store::layer::{Layer, LayerFile};
use crate::store::marks::{DisputesAfter, OpenDispute, Placed};
use crate::store::state::{Change, State};

/// A line for each open dispute that its owner has been told of. Losing the file only repeats a notice.
const TOLD_FILE: &str = "disputes-told";
const WARNING_START: &str = "A disputed clause of ";
/// For each predicate in a warning, and for each owner in one reply.
const NAMED: usize = 5;
const LISTED: usize = 1_000;

/// What owners have yet to hear.
#[derive(Default)]
pub struct Notices {
    is_stale: AtomicBool,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    /// The lines of [`TOLD_FILE`].
    told: HashSet<String>,
    /// For each owner, each dispute's line and its notice.
    untold: BTreeMap<String, Vec<(String, String)>>,
}

impl Notices {
    pub(super) fn may_have_changed(&self) {
        self.is_stale.store(true, Ordering::Release);
    }
}

/// An agent's name, or else the layer's.
fn holder(file: &LayerFile) -> String {
    match file.layer() {
        Layer::Agent(name) => name,
        other => other.to_string(),
    }
}

/// The disputed clause without its period, and the reason.
fn clause_and_reason(placed: &Placed) -> (String, String) {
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
    let mut all: Vec<_> = state.open_disputes().into_iter().filter_map(describe).collect();
    let (count, mut bytes) = (all.len(), 0);
    all.truncate(LISTED);
    all.retain(|dispute| {
        bytes += prost::Message::encoded_len(dispute);
        bytes <= max_bytes
    });
    warnings.extend((all.len() < count).then(|| format!("Only {} of {count} disputes are listed.", all.len())));
    all
}

impl Namespace {
    /// What an agent has not yet been told of disputes over its clauses.
    pub(in crate::kb) fn take_notices(&self, agent: &str) -> Vec<String> {
        let mut book = self.notices.book.lock();
        if self.notices.is_stale.swap(false, Ordering::AcqRel) {
            *book = self.read_book(&book.told);
        }
        let Some(untold) = book.untold.remove(agent) else { return Vec::new() };
        let (lines, mut notices): (Vec<_>, Vec<_>) = untold.into_iter().unzip();
        book.told.extend(lines);
        let lines = Vec::from_iter(book.told.iter().map(String::as_str));
        let _ = fs::write(self.directory.state_path(TOLD_FILE), lines.join("\n"));
        if let more @ 1.. = notices.len().saturating_sub(NAMED) {
            notices.truncate(NAMED);
            notices.push(format!("{more} more of your clauses are disputed. <<prolog_schema>> lists them."));
        }
        notices
    }

    fn read_book(&self, known: &HashSet<String>) -> Book {
        let (open, mut book) = (self.with_state(State::open_disputes), Book::default());
        let saved = fs::read_to_string(self.directory.state_path(TOLD_FILE)).unwrap_or_default();
        let saved: HashSet<_> = saved.lines().collect();
        let place =
            if *self.name == *DEFAULT_NAMESPACE { String::new() } else { format!(" in the namespace {}", self.name) };
        for OpenDispute { placed, files } in open {
            let ((clause, reason), by) = (clause_and_reason(&placed), holder(&placed.file));
            for owner in files.iter().map(holder) {
                let line = format!("{owner} {} {}", placed.id, placed.position);
                if known.contains(&line) || saved.contains(line.as_str()) {
                    book.told.insert(line);
                    continue;
                }
                let notice = format!(
                    "{by} disputes your clause {clause}{place}: {reason}\nIt counts in no query meanwhile. If you \
                     agree, remove it with <<prolog_retract>>; if not, {by} or the operator can withdraw the dispute."
                );
                book.untold.entry(owner).or_default().push((line, notice));
            }
        }
        book
    }
}
