//! One namespace: its state for readers, and the gate that writers pass one at a time.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, RwLock};
use plkb_common::limits::Limits;
use serde::Deserialize;
use serde_json::json;
use tokio::task::block_in_place;

use super::CHORE_TIME;
use super::commit::Writer;
use super::subscription::Subscribers;
use super::transaction::Queued;
use super::watcher::Watcher;
use crate::clause::{ClauseId, Predicate};
use crate::engine::{Pool, Snapshot, Worker};
use crate::error::Result;
use crate::heap;
use crate::memory::Mirror;
use crate::store::disk::Directory;
use crate::store::journal::{self, Journal};
use crate::store::order;
use crate::store::state::State;

pub struct Namespace {
    pub name: Arc<str>,
    pub directory: Directory,
    /// Changed only by whoever holds the gate. Never held across an `await`.
    pub state: RwLock<State>,
    pub memory: Mirror,
    pub(super) limits: Limits,
    pub(super) pool: Arc<Pool>,
    pub(super) watcher: Arc<Watcher>,
    pub(super) gate: Arc<tokio::sync::Mutex<Writer>>,
    /// Asserts that wait at the gate, for whoever gets through to commit together.
    pub(super) queued: Mutex<Vec<Queued>>,
    pub(super) subscribers: Subscribers,
    /// Files whose names the watcher has seen change. `None` stands for all.
    pub(super) touched: Mutex<BTreeSet<Option<String>>>,
    pub(super) exists: AtomicBool,
    loaded: AtomicBool,
    survey: Mutex<Option<(u64, Arc<Survey>)>>,
}

/// What the engine knows of the rules as a whole.
#[derive(Deserialize)]
pub struct Survey {
    /// The predicates that an integrity rule can depend on. `None`: any.
    pub watched: Option<HashSet<Predicate>>,
    pub blocked: Vec<Blocked>,
}

/// A stored rule or directive that is not in force.
#[derive(Deserialize)]
pub struct Blocked {
    pub id: ClauseId,
    pub detail: String,
}

impl Survey {
    pub fn watches(&self, predicate: &Predicate) -> bool {
        self.watched.as_ref().is_none_or(|watched| watched.contains(predicate))
    }
}

impl Namespace {
    /// Starts loading it.
    pub(super) fn open(
        name: &str,
        root: PathBuf,
        limits: &Limits,
        pool: &Arc<Pool>,
        watcher: &Arc<Watcher>,
    ) -> Arc<Self> {
        let namespace = Arc::new(Self {
            name: name.into(),
            directory: Directory { root },
            state: RwLock::new(State::empty()),
            memory: Mirror::default(),
            limits: limits.clone(),
            pool: pool.clone(),
            watcher: watcher.clone(),
            gate: Arc::default(),
            queued: Mutex::default(),
            subscribers: Subscribers::default(),
            touched: Mutex::default(),
            exists: AtomicBool::new(false),
            loaded: AtomicBool::new(false),
            survey: Mutex::default(),
        });
        let (loading, gate) = (namespace.clone(), namespace.gate.clone().try_lock_owned());
        tokio::spawn(async move {
            if let Ok(mut writer) = gate {
                loading.recover(&mut writer).await;
                loading.loaded.store(true, Ordering::Release);
                if loading.state.read().clause_count() > heap::MANY_CLAUSES {
                    tokio::task::spawn_blocking(heap::trim);
                }
            }
        });
        namespace
    }

    /// Waits while it loads, and notices a directory that was made by hand since the last call.
    pub(super) async fn ready(self: &Arc<Self>) {
        if !self.is_loaded() {
            drop(self.gate.lock().await);
        } else if !self.exists() && self.directory.root.is_dir() {
            let namespace = self.clone();
            let _ = tokio::spawn(async move {
                let mut writer = namespace.gate.lock().await;
                if !namespace.exists() {
                    namespace.recover(&mut writer).await;
                }
            })
            .await;
        }
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.loaded.load(Ordering::Acquire)
    }

    pub fn exists(&self) -> bool {
        self.exists.load(Ordering::Acquire)
    }

    pub fn revision(&self) -> u64 {
        self.state.read().revision
    }

    /// A worker at the newest revision, when it is the client's turn among the readers.
    pub async fn worker(&self, client: &str) -> Result<Worker> {
        let turn = self.pool.reads.enter(client).await?;
        self.pool.lease(self, Some(turn)).await
    }

    /// The same among the writers, so that no query delays it.
    pub async fn writing_worker(&self, client: &str) -> Result<Worker> {
        let turn = self.pool.writes.enter(client).await?;
        self.pool.lease(self, Some(turn)).await
    }

    /// Reads history, on a connection of its own. It may show revisions that are not yet applied.
    pub fn history<T>(&self, read: impl FnOnce(&Journal) -> rusqlite::Result<T>) -> Result<T> {
        let path = self.directory.state_path(journal::FILE_NAME);
        block_in_place(|| {
            read(&if path.exists() { Journal::reader(&path) } else { Journal::in_memory(self.revision()) }?)
        })
        .map_err(|cause| self.journal_failed(cause))
    }

    /// The survey of the present rules, if it is known.
    pub(super) fn known_survey(&self) -> Option<Arc<Survey>> {
        let state = self.state.read();
        if state.rule_count == 0 && !state.predicates.contains_key(&Predicate::new("never", 1)) {
            return Some(Arc::new(Survey { watched: Some(HashSet::new()), blocked: Vec::new() }));
        }
        let known = self.survey.lock();
        known.as_ref().filter(|(revision, _)| *revision >= state.shape_revision).map(|(_, survey)| survey.clone())
    }

    pub(super) async fn survey(&self, worker: &mut Worker) -> Result<Arc<Survey>> {
        if let Some(survey) = self.known_survey() {
            return Ok(survey);
        }
        let survey: Arc<Survey> = worker.call(&json!({"op": "survey", "ns": self.name}), CHORE_TIME).await?;
        *self.survey.lock() = Some((worker.revision, survey.clone()));
        Ok(survey)
    }

    /// For when the state is replaced as a whole.
    pub(super) fn forget_survey(&self) {
        *self.survey.lock() = None;
    }

    /// What every answer should tell: that the namespace is missing, or that files have faults.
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
}

/// A namespace with nothing in it, for work that must not depend on any other.
pub struct Nowhere(Arc<str>);

impl Nowhere {
    pub async fn worker(pool: &Arc<Pool>, client: &str) -> Result<Worker> {
        let turn = pool.writes.enter(client).await?;
        pool.lease(&Self("".into()), Some(turn)).await
    }
}

impl Snapshot for Nowhere {
    fn name(&self) -> &Arc<str> {
        &self.0
    }

    fn load_into(&self, pool: &Arc<Pool>) {
        pool.load(&self.0, 0, Vec::new);
    }
}
