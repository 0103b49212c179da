//! The keeper, and the workers forked from it.
//!
//! A worker applies the changes that it missed before each call, so a call sees one revision with
//! no lock. If the keeper dies, a new one is loaded from the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use plkb_common::limits::Limits;

use super::call::Lookup;
use super::idle::Idle;
use super::log::Log;
use super::parent::Parent;
use super::process::Process;
use super::queue::{FairQueue, Turn};
use super::worker::{Forked, Worker};
use crate::clause::Revision;
use crate::error::{Code, Error, Result};
use crate::os::confine::Confinement;
use crate::protocol::reply::Done;
use crate::protocol::startup::Program;
use crate::protocol::{Request, Step};

/// Applying runs no user's goal; this limit only ends the wait for a child that is stuck.
const APPLY_TIME: Duration = Duration::from_secs(600);
/// How many frames are sent before their replies are read. The replies must fit in the socket meanwhile.
const PIPELINED_FRAMES: usize = 64;
const ATTEMPTS: usize = 5;

/// A namespace, as the pool needs it.
pub trait Snapshot: Sync {
    fn name(&self) -> &Arc<str>;
    /// Calls [`Pool::load`] with all the clauses, while no change can be published.
    fn load_into(&self, pool: &Arc<Pool>);
    /// What answers one worker's questions.
    fn lookup(&self) -> Option<Box<dyn Lookup>> {
        None
    }
}

pub struct Pool {
    limits: Limits,
    log: Mutex<Log>,
    keeper: tokio::sync::Mutex<Option<Parent>>,
    keeper_update_scheduled: AtomicBool,
    idle: Arc<Idle<Forked>>,
    /// Each worker in use holds a clone, so the reference count says how many are.
    busy: Arc<()>,
    confinement: Mutex<Option<Confinement>>,
    /// Writes have a queue of their own, so that no query delays them.
    pub reads: FairQueue,
    pub writes: FairQueue,
}

impl Pool {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let queue = || FairQueue::new(limits.max_workers, limits.max_queued_calls);
        Arc::new(Self {
            limits: limits.clone(),
            log: Mutex::default(),
            keeper: tokio::sync::Mutex::default(),
            keeper_update_scheduled: AtomicBool::new(false),
            idle: Idle::new(limits),
            busy: Arc::default(),
            confinement: Mutex::default(),
            reads: queue(),
            writes: queue(),
        })
    }

    /// A worker that has every change published so far. It holds `turn` for as long as it is used.
    pub async fn lease(self: &Arc<Self>, namespace: &dyn Snapshot, turn: Turn) -> Result<Worker> {
        let mut failure = Error::engine("the knowledge base could not be loaded");
        for _ in 0..ATTEMPTS {
            match self.try_lease(namespace).await {
                Ok(Some((forked, revision))) => {
                    let lookup = namespace.lookup();
                    let (forked, idle, namespace) = (Some(forked), self.idle.clone(), namespace.name().clone());
                    return Ok(Worker {
                        forked,
                        idle,
                        namespace,
                        _turn: turn,
                        _busy: self.busy.clone(),
                        revision,
                        view_steps: Vec::new(),
                        view_revision: revision,
                        lookup,
                    });
                }
                Ok(None) => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// `None` if the keeper was replaced meanwhile.
    async fn try_lease(self: &Arc<Self>, namespace: &dyn Snapshot) -> Result<Option<(Forked, Revision)>> {
        if !self.log.lock().revisions.contains_key(namespace.name()) {
            namespace.load_into(self);
        }
        let (mut forked, missed, revision) = loop {
            let mut forked = match self.idle.pop() {
                Some(forked) => forked,
                None => self.fork().await?,
            };
            let log = self.log.lock();
            let Some(&revision) = log.revisions.get(namespace.name()) else { return Ok(None) };
            if let Some(missed) = log.since(forked.position).filter(|_| forked.process.is_ready()) {
                forked.position = log.end();
                break (forked, missed, revision);
            }
        };
        forked.applied_bytes += missed.iter().map(|entry| entry.len()).sum::<usize>();
        apply(&mut forked.process, &missed).await?;
        Ok(Some((forked, revision)))
    }

    /// Gives the pool a whole namespace, unless it has it.
    pub fn load(self: &Arc<Self>, namespace: &Arc<str>, revision: Revision, steps: impl FnOnce() -> Vec<Step>) {
        if self.log.lock().revisions.contains_key(namespace) {
            return;
        }
        let steps = steps();
        self.append(|log| {
            if log.revisions.insert(namespace.clone(), revision).is_none() {
                log.push_steps(namespace, &steps);
            }
        });
    }

    /// Every later lease sees this change.
    pub fn publish(self: &Arc<Self>, namespace: &str, revision: Revision, steps: &[Step]) {
        self.append(|log| {
            if let Some(known) = log.revisions.get_mut(namespace) {
                *known = revision;
                log.push_steps(namespace, steps);
            }
        });
    }

    /// Frees a namespace's memory. Its next lease loads it again.
    pub fn unload(self: &Arc<Self>, namespace: &str) {
        self.append(|log| {
            if log.revisions.remove(namespace).is_some() {
                log.push_steps(namespace, &[Step::Drop]);
            }
        });
    }

    /// Has the keeper do something that changes no clause, so that later forks inherit it.
    pub fn tell_keeper(self: &Arc<Self>, namespace: &str, request: &Request<'_>) {
        let (pool, frame) = (self.clone(), request.frame(Some(namespace), &[]));
        tokio::spawn(async move {
            let mut slot = pool.keeper.lock().await;
            if let Ok((keeper, _)) = pool.update_keeper(&mut slot).await
                && apply(&mut keeper.process, &[frame.into()]).await.is_ok()
            {
                pool.idle.clear();
            }
        });
    }

    /// What is in force in the workers, once one has been forked.
    pub fn confinement(&self) -> Option<Confinement> {
        *self.confinement.lock()
    }

    /// How many workers are idle, and how many are busy.
    pub fn workers(&self) -> (usize, usize) {
        (self.idle.count(), Arc::strong_count(&self.busy) - 1)
    }

    /// For a call that is to be made again if its process dies.
    pub fn attempts(&self) -> Attempts<'_> {
        Attempts { pool: self, keeper: self.log.lock().origin, left: ATTEMPTS }
    }

    fn append(self: &Arc<Self>, write: impl FnOnce(&mut Log)) {
        let mut log = self.log.lock();
        write(&mut log);
        if log.keeper_is_due() && !self.keeper_update_scheduled.swap(true, Ordering::Relaxed) {
            let pool = self.clone();
            tokio::spawn(async move {
                let mut slot = pool.keeper.lock().await;
                pool.keeper_update_scheduled.store(false, Ordering::Relaxed);
                let _ = pool.update_keeper(&mut slot).await;
            });
        }
    }

    async fn fork(self: &Arc<Self>) -> Result<Forked> {
        let pool = self.clone();
        // A task of its own, so that a cancelled call cannot leave the keeper in mid-message.
        let forking = tokio::spawn(async move {
            let mut slot = pool.keeper.lock().await;
            let (keeper, position) = pool.update_keeper(&mut slot).await?;
            let (process, confinement) = keeper.fork().await?;
            if pool.confinement.lock().replace(confinement).is_none() {
                confinement.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
            }
            Ok(Forked { process, position, applied_bytes: 0 })
        });
        forking.await.map_err(Error::engine)?
    }

    /// A live keeper that has applied the whole log, and its position.
    async fn update_keeper<'a>(&self, slot: &'a mut Option<Parent>) -> Result<(&'a mut Parent, u64)> {
        if slot.take_if(|keeper| !keeper.process.is_ready()).is_some() {
            tracing::warn!("the keeper died; starting another");
            self.log.lock().restart();
        }
        let keeper = match slot {
            Some(keeper) => keeper,
            None => slot.insert(Parent::start(Program::Keeper, &self.limits).await?),
        };
        let (position, missed) = self.log.lock().for_keeper();
        apply(&mut keeper.process, &missed).await?;
        let position = position + missed.len() as u64;
        self.log.lock().keeper_reached(position);
        Ok((keeper, position))
    }
}

/// The tries of one call.
pub struct Attempts<'a> {
    pool: &'a Pool,
    /// Which keeper the last try began under.
    keeper: u64,
    left: usize,
}

impl Attempts<'_> {
    /// Whether to try again, because the call's process died through no fault of the call: before
    /// it began, or with the keeper. A write is committed only after its last engine call.
    pub async fn again_after(&mut self, error: &Error) -> bool {
        if !error.is(Code::EngineError) || self.left == 0 {
            return false;
        }
        self.left -= 1;
        let is_dead = self.pool.keeper.lock().await.as_ref().is_some_and(|keeper| !keeper.process.is_ready());
        let keeper = self.pool.log.lock().origin;
        std::mem::replace(&mut self.keeper, keeper) != keeper || is_dead || error.unread
    }
}

/// A child that fails to apply a change may hold half of it, and so is never used again.
async fn apply(process: &mut Process, entries: &[Arc<[u8]>]) -> Result<()> {
    for frames in entries.chunks(PIPELINED_FRAMES) {
        process.send(&frames.concat()).await?;
        for _ in frames {
            let applied: Result<Done> = process.listen(APPLY_TIME).reply().await;
            if let Err(error) = applied {
                tracing::warn!("a child could not apply a change: {error}");
                process.ready = false;
                return Err(error);
            }
        }
    }
    // A child may ask to retire, but has still done as it was told.
    process.ready = true;
    Ok(())
}
