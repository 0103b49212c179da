//! One namespace: its state, and the write lock, which one writer holds at a time.
//!
//! Only this file can change the state. Outside `kb`, it is read through [`Namespace::with_state`].

pub mod disputes;
pub mod extensions;
pub mod links;
pub mod notices;
pub mod provenance;
pub mod skipped;
pub mod sources;
pub mod subscription;
pub mod touched;
mod unrelated;
pub mod watcher;
pub mod when;
pub mod writer;

use std::any::Any;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use plkb_common::config::Config;
use plkb_common::limits::Limits;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, block_in_place};

use crate::clause::{Predicate, Revision};
use crate::engine::{Lookup, Pool, Snapshot, Worker};
use crate::error::{Error, Result};
use crate::protocol::Request;
use crate::protocol::reply::Survey;
use crate::store::disk::Directory;
use crate::store::draft::Draft;
use crate::store::journal::{self, Journal};
use crate::store::layer::{LayerFile, SourceId};
use crate::store::order;
use crate::store::sources::SourceStatus;
use crate::store::state::{Change, State, Trouble};
use extensions::{Extensions, Observer};
use notices::{Notices, WithNotices};
use provenance::Authors;
use sources::{Changes, Sources};
use subscription::Subscribers;
use touched::Touched;
use watcher::Watcher;
use writer::{Queued, Writer};

/// What all the namespaces of a daemon have in common.
pub struct Shared {
    pub limits: Limits,
    pub pool: Arc<Pool>,
    pub watcher: Watcher,
    pub extensions: Extensions,
    /// The knowledge base's directory.
    pub kb_dir: PathBuf,
    pub with_notices: WithNotices,
    /// What long load is under way, if any.
    pub activity: Mutex<String>,
    /// To `sync::background`. A namespace is not unloaded while a task holds it.
    pub tasks: mpsc::UnboundedSender<(Arc<Namespace>, Task)>,
}

/// Work on a namespace's files that no caller waits for.
pub enum Task {
    ReadTouchedFiles,
    ReadSources,
    Settle,
}

pub struct Namespace {
    pub name: Arc<str>,
    pub directory: Directory,
    /// Changed only by whoever holds the write lock, except for its warnings and its sources.
    state: RwLock<State>,
    observers: Vec<Box<dyn Observer>>,
    /// With the revision that it was made at.
    survey: Mutex<Option<(Revision, Arc<Survey>)>>,
    pub(super) shared: Arc<Shared>,
    pub(super) write_lock: Arc<tokio::sync::Mutex<Writer>>,
    /// Asserts that wait for the write lock. Whoever gets it commits them together.
    pub(super) queued: Mutex<Vec<Queued>>,
    pub(super) subscribers: Subscribers,
    pub(super) touched: Mutex<Touched>,
    pub(super) sources: Sources,
    /// The time of the first lapse, and the task that waits for it.
    pub(super) lapse_timer: Mutex<Option<(i64, JoinHandle<()>)>>,
    notices: Notices,
    itself: Weak<Self>,
    pub(super) exists: AtomicBool,
    pub(super) loaded: AtomicBool,
}

impl Namespace {
    /// An empty one, which is yet to be loaded.
    pub(super) fn new(name: &str, root: PathBuf, shared: &Arc<Shared>) -> Arc<Self> {
        Arc::new_cyclic(|itself| Self {
            name: name.into(),
            directory: Directory { root },
            state: RwLock::new(State::empty()),
            observers: shared.extensions.observers.iter().map(|make| make()).collect(),
            survey: Mutex::default(),
            shared: shared.clone(),
            write_lock: Arc::default(),
            queued: Mutex::default(),
            subscribers: Subscribers::default(),
            touched: Mutex::default(),
            sources: Sources::default(),
            lapse_timer: Mutex::default(),
            notices: Notices::default(),
            itself: itself.clone(),
            exists: AtomicBool::new(false),
            loaded: AtomicBool::new(false),
        })
    }

    /// Looks at the newest revision. Writes wait meanwhile.
    pub fn with_state<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.state.read())
    }

    /// The same as a guard, for the write path.
    pub(super) fn state(&self) -> RwLockReadGuard<'_, State> {
        self.state.read()
    }

    /// A feature's own state, which it must have listed in [`Extensions::observers`].
    pub fn observer<T: Observer>(&self) -> &T {
        let found = self.observers.iter().find_map(|observer| (&**observer as &dyn Any).downcast_ref());
        found.expect("the feature is registered")
    }

    pub(super) fn observers(&self) -> &[Box<dyn Observer>] {
        &self.observers
    }

    /// Makes a committed draft the newest revision, for readers, observers and the engine at once.
    pub(super) fn apply(&self, draft: Draft, revision: Revision) -> Change {
        let mut state = self.state.write();
        let steps = order::steps(&state, &draft.change);
        let in_force = match state.in_force(&draft.change) {
            Cow::Owned(other) => Some(other),
            Cow::Borrowed(_) => None,
        };
        let change = draft.apply(&mut state, revision);
        if in_force.is_some() {
            self.disputes_may_have_changed();
        }
        self.observers.iter().for_each(|observer| observer.changed(Some(in_force.as_ref().unwrap_or(&change))));
        self.shared.pool.publish(&self.name, revision, &steps);
        change
    }

    pub(super) fn replace_state(self: &Arc<Self>, new: State) {
        let mut state = self.state.write();
        *state = new;
        self.disputes_may_have_changed();
        self.observers.iter().for_each(|observer| observer.changed(None));
        self.shared.pool.unload(&self.name);
        *self.survey.lock() = None;
        self.note_source_changes(|changes| (changes.lost_facts, changes.declarations) = (true, true));
    }

    /// Notes what the sources must take in before the next call, and has that done shortly in any case.
    pub(super) fn note_source_changes(self: &Arc<Self>, note: impl FnOnce(&mut Changes)) {
        if self.sources.note(note) {
            let _ = self.shared.tasks.send((self.clone(), Task::ReadSources));
        }
    }

    pub(super) fn edit_sources<T>(&self, edit: impl FnOnce(&mut BTreeMap<SourceId, SourceStatus>) -> T) -> T {
        edit(&mut self.state.write().sources)
    }

    /// The folder of the project whose knowledge base this is in.
    pub fn project(&self) -> Option<PathBuf> {
        Config::project_of(&self.shared.kb_dir)
    }

    /// Sets or clears one of the warnings that every answer carries.
    pub(super) fn set_warning(&self, trouble: Trouble, warning: Option<String>) {
        let warnings = &mut self.state.write().warnings;
        match warning {
            Some(warning) => warnings.insert(trouble, warning),
            None => warnings.remove(&trouble),
        };
    }

    /// Has the files synced shortly, if any of them needs it.
    pub(super) fn settle_soon(self: &Arc<Self>, writer: &mut Writer) {
        if !(writer.settling || (writer.unsynced.is_empty() && writer.unfinished.is_empty())) {
            writer.settling = true;
            let _ = self.shared.tasks.send((self.clone(), Task::Settle));
        }
    }

    /// The error for a caller. A journal that turns out to be corrupt is replaced before the next write.
    pub(super) fn journal_failed(&self, cause: rusqlite::Error) -> Error {
        if journal::is_corrupt(&cause) {
            let warning = format!("The journal is corrupt ({cause}); the next write starts a new one from the files.");
            self.set_warning(Trouble::JournalCorrupt, Some(warning));
            return Error::from(cause)
                .hint("No clause is lost, but history is. Try again: the next write starts a new journal.");
        }
        cause.into()
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.loaded.load(Ordering::Acquire)
    }

    pub fn exists(&self) -> bool {
        self.exists.load(Ordering::Acquire)
    }

    pub fn revision(&self) -> Revision {
        self.state.read().revision
    }

    /// A worker at the newest revision, once it is the client's turn.
    pub async fn worker(&self, client: &str) -> Result<Worker> {
        let turn = self.shared.pool.reads.enter(client).await?;
        self.shared.pool.lease(self, turn).await
    }

    /// The same from the writers' queue, so that no query delays it.
    pub async fn writing_worker(&self, client: &str) -> Result<Worker> {
        let turn = self.shared.pool.writes.enter(client).await?;
        self.shared.pool.lease(self, turn).await
    }

    /// Reads history, on a connection of its own. It may show revisions that are not yet applied.
    pub fn history<T>(&self, read: impl FnOnce(&Journal) -> rusqlite::Result<T>) -> Result<T> {
        block_in_place(|| read(&self.open_history()?)).map_err(|cause| self.journal_failed(cause))
    }

    fn open_history(&self) -> rusqlite::Result<Journal> {
        let path = self.directory.state_path(journal::FILE_NAME);
        if path.exists() { Journal::reader(&path) } else { Journal::in_memory(self.revision()) }
    }

    /// Whether plkb takes a settled dispute out of this file by itself.
    pub(super) fn may_remove_disputes_from(&self, file: &LayerFile) -> bool {
        file.is_agent_or_session() && self.directory.refuse_links(file).is_ok()
    }

    /// The survey of the present rules, if no worker is needed for it.
    pub(super) fn known_survey(&self) -> Option<Arc<Survey>> {
        let state = self.state.read();
        if state.rule_count == 0 && !state.predicates.contains_key(&Predicate::integrity_rules()) {
            return Some(Arc::new(Survey { watched: Some(HashSet::new()), rules: Vec::new(), blocked: Vec::new() }));
        }
        let known = self.survey.lock();
        known.as_ref().filter(|(revision, _)| *revision >= state.shape_revision).map(|(_, survey)| survey.clone())
    }

    /// False only if no integrity rule can depend on the change.
    pub(super) fn may_concern_integrity(&self, change: &Change) -> bool {
        let survey = self.known_survey();
        change.rows().any(|row| survey.as_ref().is_none_or(|survey| survey.must_check(row.clause.subject())))
    }

    pub(super) async fn survey(&self, worker: &mut Worker) -> Result<Arc<Survey>> {
        if let Some(survey) = self.known_survey() {
            return Ok(survey);
        }
        let survey: Arc<Survey> = worker.ask(&Request::Survey).await?;
        *self.survey.lock() = Some((worker.revision, survey.clone()));
        Ok(survey)
    }

    /// That the namespace is missing, or that files or sources have faults.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings_for(|_| true)
    }

    /// The same for a call that uses only some of the sources.
    pub fn warnings_for(&self, uses: impl Fn(&SourceStatus) -> bool) -> Vec<String> {
        const SHOWN: usize = 10;
        if !self.exists() {
            return vec![format!("The namespace {} does not exist, so it is empty. A write would make it.", self.name)];
        }
        let state = self.state.read();
        let mut warnings: Vec<_> = state.warnings.values().take(SHOWN).cloned().collect();
        if let more @ 1.. = state.warnings.len().saturating_sub(SHOWN) {
            warnings.push(format!("{more} more files have faults; `plkb check` lists them."));
        }
        warnings.extend(state.sources.values().filter(|source| uses(source)).filter_map(SourceStatus::warning));
        warnings
    }

    /// [`Self::warnings`], and one for each rule that is not in force.
    pub(super) async fn query_warnings(&self, worker: &mut Worker) -> Result<Vec<String>> {
        let survey = self.survey(worker).await?;
        let mut warnings = self.warnings();
        warnings.extend(skipped::blocked_clauses(&self.state(), &survey).map(|clause| clause.fault));
        Ok(warnings)
    }
}

impl Snapshot for Namespace {
    fn name(&self) -> &Arc<str> {
        &self.name
    }

    fn load_into(&self, pool: &Arc<Pool>) {
        block_in_place(|| {
            let state = self.state.read();
            pool.load(&self.name, state.revision, || order::load_steps(&state));
        });
    }

    fn lookup(&self) -> Option<Box<dyn Lookup>> {
        Some(Box::new(Authors::new(self.itself.upgrade()?)))
    }
}

/// What the watcher reports.
impl Namespace {
    /// Has a file read again shortly. `None`: all of them. If the save `is_finished`, no more steps of it will follow.
    pub(super) fn touch(self: &Arc<Self>, file: Option<LayerFile>, is_finished: bool) {
        let mut touched = self.touched.lock();
        if !std::mem::replace(&mut touched.is_scheduled, true) {
            let _ = self.shared.tasks.send((self.clone(), Task::ReadTouchedFiles));
        }
        touched.add(file, is_finished);
    }

    /// The same for a path below a source's root. With `is_open`, it is still being written.
    fn touch_source(self: &Arc<Self>, source: &SourceId, path: Option<String>, is_open: bool) {
        self.note_source_changes(|changes| changes.touch(source, path, is_open));
    }

    fn cannot_be_watched(&self, cause: &str) {
        self.touched.lock().is_unwatched = true;
        let warning =
            format!("Every call reads the files again, and no hand edit wakes a waiter: cannot watch files: {cause}");
        self.set_warning(Trouble::Unwatched, Some(warning));
    }
}
