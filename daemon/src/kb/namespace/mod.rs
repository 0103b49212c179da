//! One namespace: its state, and the gate that writers pass one at a time.
//!
//! Only this file locks the state for writing. Outside `kb`, it is read through [`Namespace::with_state`].

pub mod disputes;
pub mod extensions;
pub mod links;
pub mod provenance;
pub mod skipped;
pub mod sources;
pub mod subscription;
pub mod touched;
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
use crate::protocol::reply::{Blocked, Survey};
use crate::store::disk::Directory;
use crate::store::draft::Draft;
use crate::store::journal::{self, Journal};
use crate::store::layer::{LayerFile, SourceId};
use crate::store::order;
use crate::store::sources::SourceStatus;
use crate::store::state::{Change, State};
use disputes::Notices;
use extensions::{Extensions, Observer};
use provenance::Authors;
use sources::{Changes, Sources};
use subscription::Subscribers;
use touched::Touched;
use watcher::{Watched, Watcher};
use writer::{Queued, Writer};

/// The key of the warning that the journal is corrupt.
pub const CORRUPT: &str = "journal corrupt";

/// Ends the key of the warning that a file cannot be read.
pub const UNREAD: &str = " unread";

pub fn unread_key(file: &LayerFile) -> String {
    format!("{file}{UNREAD}")
}

/// What all the namespaces of a daemon have in common.
pub struct Shared {
    pub limits: Limits,
    pub pool: Arc<Pool>,
    pub watcher: Watcher<Namespace>,
    pub extensions: Extensions,
    /// The knowledge base's directory.
    pub kb_dir: PathBuf,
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
    /// Changed only by whoever holds the gate, but for its warnings.
    state: RwLock<State>,
    observers: Vec<Box<dyn Observer>>,
    /// With the revision that it was made at.
    survey: Mutex<Option<(Revision, Arc<Survey>)>>,
    pub(super) shared: Arc<Shared>,
    pub(super) gate: Arc<tokio::sync::Mutex<Writer>>,
    /// Asserts that wait at the gate. Whoever gets through commits them together.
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
            gate: Arc::default(),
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
            self.notices.may_have_changed();
        }
        self.observers.iter().for_each(|observer| observer.changed(Some(in_force.as_ref().unwrap_or(&change))));
        self.shared.pool.publish(&self.name, revision, &steps);
        change
    }

    pub(super) fn replace_state(self: &Arc<Self>, new: State) {
        let mut state = self.state.write();
        *state = new;
        self.notices.may_have_changed();
        self.observers.iter().for_each(|observer| observer.changed(None));
        self.shared.pool.unload(&self.name);
        *self.survey.lock() = None;
        self.mark_sources(|changes| (changes.lost_facts, changes.declarations) = (true, true));
    }

    /// Notes what the sources must take in before the next call, and has that done shortly in any case.
    pub(super) fn mark_sources(self: &Arc<Self>, mark: impl FnOnce(&mut Changes)) {
        if self.sources.mark(mark) {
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
    pub(super) fn set_warning(&self, key: &str, warning: Option<String>) {
        let warnings = &mut self.state.write().warnings;
        match warning {
            Some(warning) => warnings.insert(key.into(), warning),
            None => warnings.remove(key),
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
            self.set_warning(CORRUPT, Some(warning));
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
    pub(super) fn may_tidy(&self, file: &LayerFile) -> bool {
        file.is_agent_or_session() && self.directory.refuse_links(file).is_ok()
    }

    /// The survey of the present rules, if no worker is needed for it.
    pub(super) fn known_survey(&self) -> Option<Arc<Survey>> {
        let state = self.state.read();
        if state.rule_count == 0 && !state.predicates.contains_key(&Predicate::new("never", 1)) {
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

    /// The warnings that every answer carries: that the namespace is missing, or that files have faults.
    pub fn warnings(&self) -> Vec<String> {
        const SHOWN: usize = 10;
        if !self.exists() {
            return vec![format!("The namespace {} does not exist, so it is empty. A write would make it.", self.name)];
        }
        let state = self.state.read();
        let mut warnings: Vec<_> = state.warnings.values().take(SHOWN).cloned().collect();
        if let more @ 1.. = state.warnings.len().saturating_sub(SHOWN) {
            warnings.push(format!("{more} more files have faults; `plkb check` lists them."));
        }
        warnings.extend(state.sources.values().filter_map(SourceStatus::warning));
        warnings
    }

    /// [`Self::warnings`], and one for each rule that is not in force.
    pub(super) async fn query_warnings(&self, worker: &mut Worker) -> Result<Vec<String>> {
        let survey = self.survey(worker).await?;
        let mut warnings = self.warnings();
        let state = self.state.read();
        for Blocked { id, detail } in &survey.blocked {
            if let Some((file, entry)) = state.find(*id) {
                warnings.push(format!("{file} has a fault. Skipped: line {}: {detail}", entry.line));
            }
        }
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

impl Watched for Namespace {
    fn directory(&self) -> &Directory {
        &self.directory
    }

    fn touch(self: &Arc<Self>, file: Option<LayerFile>, is_finished: bool) {
        let mut touched = self.touched.lock();
        if !std::mem::replace(&mut touched.is_scheduled, true) {
            let _ = self.shared.tasks.send((self.clone(), Task::ReadTouchedFiles));
        }
        touched.add(file, is_finished);
    }

    fn touch_source(self: &Arc<Self>, source: &SourceId, path: Option<String>, is_open: bool) {
        self.mark_sources(|changes| changes.touch(source, path, is_open));
    }

    fn cannot_be_watched(&self, cause: &str) {
        self.touched.lock().is_unwatched = true;
        let warning =
            format!("Every call reads the files again, and no hand edit wakes a waiter: cannot watch files: {cause}");
        self.set_warning("unwatched", Some(warning));
    }
}
