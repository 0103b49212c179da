//! Tells an agent once, in its next reply, of each dispute over one of its clauses.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use plkb_common::names::DEFAULT_NAMESPACE;

use super::Namespace;
use super::disputes::{clause_and_reason, holder};
use crate::store::marks::OpenDispute;
use crate::store::state::State;

/// A line for each open dispute that its owner has been told of. Losing the file only repeats a notice.
const TOLD_FILE: &str = "disputes-told";
/// The notices from one namespace in one reply.
const NAMED: usize = 5;

/// The namespaces that may have a notice for some agent. Every reply looks here, and usually finds none.
#[derive(Default)]
pub struct WithNotices(Mutex<Vec<Weak<Namespace>>>);

/// What the owners in one namespace have yet to hear.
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

impl WithNotices {
    /// What an agent has not yet been told, in the namespaces that are loaded.
    pub fn take(&self, agent: &str) -> Vec<String> {
        let all: Vec<Arc<Namespace>> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        all.iter().filter(|it| it.is_loaded()).flat_map(|namespace| namespace.take_notices(agent)).collect()
    }
}

impl Namespace {
    pub(super) fn disputes_may_have_changed(&self) {
        let mut listed = self.shared.with_notices.0.lock();
        self.notices.is_stale.store(true, Ordering::Release);
        listed.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&self.itself));
        listed.push(self.itself.clone());
    }

    fn take_notices(&self, agent: &str) -> Vec<String> {
        let mut book = self.notices.book.lock();
        if self.notices.is_stale.swap(false, Ordering::AcqRel) {
            *book = self.read_book(&book.told);
        }
        let untold = book.untold.remove(agent);
        if book.untold.is_empty() {
            let mut listed = self.shared.with_notices.0.lock();
            // A change since the book was read keeps it listed.
            listed.retain(|other| !other.ptr_eq(&self.itself) || self.notices.is_stale.load(Ordering::Acquire));
        }
        let Some(untold) = untold else { return Vec::new() };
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
