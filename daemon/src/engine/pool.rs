//! The keeper, and the workers forked from it.
//!
//! A worker applies the changes that it missed before each call, so a call sees one revision with
//! no lock. The keeper holds nothing that the store cannot give it again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use plkb_common::limits::Limits;
use serde::Serialize;
use serde::de::IgnoredAny;
use tokio::time::Instant;

use super::log::Log;
use super::parent::Parent;
use super::{FairQueue, Process, Step, Turn};
use crate::child::Program;
use crate::confine::Confinement;
use crate::error::{Error, Result};

/// What a worker applies is its own memory and not shared with the keeper, so it is forked anew.
const MAX_APPLIED_BYTES: usize = 4 << 20;
/// Applying runs no user's goal; this only ends a wait for a child that was stopped.
const APPLY_TIME: Duration = Duration::from_secs(600);
/// So few frames that their replies always fit in the socket while we are still sending.
const PIPELINED_FRAMES: usize = 64;
const ATTEMPTS: usize = 5;

/// A namespace, as the pool needs it.
pub trait Snapshot: Sync {
    fn name(&self) -> &Arc<str>;
    /// Calls [`Pool::load`] with all the clauses, while no change can be published.
    fn load_into(&self, pool: &Arc<Pool>);
}

pub struct Pool {
    limits: Limits,
    log: Mutex<Log>,
    keeper: tokio::sync::Mutex<Option<Parent>>,
    keeper_called: AtomicBool,
    idle: Mutex<Idle>,
    busy: AtomicUsize,
    confinement: Mutex<Option<Confinement>>,
    /// Reads take turns. Writes have a queue of their own, so that no query delays them.
    pub reads: FairQueue,
    pub writes: FairQueue,
}

#[derive(Default)]
struct Idle {
    /// The most recently used is last.
    workers: Vec<(Forked, Instant)>,
    reaping: bool,
}

struct Forked {
    process: Process,
    position: u64,
    applied_bytes: usize,
}

/// A process that holds the knowledge base at one revision. Dropping it gives it back, or kills it
/// if it is in the middle of a call.
pub struct Worker {
    pool: Arc<Pool>,
    forked: Option<Forked>,
    /// Of the namespace that it was leased for.
    pub revision: u64,
    turn: Option<Turn>,
}

impl Pool {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let queue = || FairQueue::new(limits.max_workers, limits.max_queued_calls);
        Arc::new(Self {
            limits: limits.clone(),
            log: Mutex::default(),
            keeper: tokio::sync::Mutex::default(),
            keeper_called: AtomicBool::new(false),
            idle: Mutex::default(),
            busy: AtomicUsize::new(0),
            confinement: Mutex::default(),
            reads: queue(),
            writes: queue(),
        })
    }

    /// A worker that has every change published so far. It holds `turn` for as long as it is used.
    pub async fn lease(self: &Arc<Self>, namespace: &dyn Snapshot, turn: Option<Turn>) -> Result<Worker> {
        let mut failure = Error::engine("the knowledge base could not be loaded");
        for _ in 0..ATTEMPTS {
            match self.try_lease(namespace).await {
                Ok(Some(mut worker)) => {
                    worker.turn = turn;
                    return Ok(worker);
                }
                Ok(None) => {}
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// `None` if the keeper was replaced meanwhile.
    async fn try_lease(self: &Arc<Self>, namespace: &dyn Snapshot) -> Result<Option<Worker>> {
        if !self.log.lock().revisions.contains_key(namespace.name()) {
            namespace.load_into(self);
        }
        let (mut forked, missed, revision) = loop {
            let idle = self.idle.lock().workers.pop();
            let mut forked = match idle {
                Some((forked, _)) => forked,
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
        self.busy.fetch_add(1, Ordering::Relaxed);
        Ok(Some(Worker { pool: self.clone(), forked: Some(forked), revision, turn: None }))
    }

    /// Gives the pool a whole namespace, unless it has it.
    pub fn load(self: &Arc<Self>, namespace: &Arc<str>, revision: u64, steps: impl FnOnce() -> Vec<Step>) {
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
    pub fn publish(self: &Arc<Self>, namespace: &str, revision: u64, steps: &[Step]) {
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
    pub fn tell_keeper(self: &Arc<Self>, request: &(impl Serialize + ?Sized)) {
        let (pool, frame) = (self.clone(), crate::frame::request(&request));
        tokio::spawn(async move {
            let mut slot = pool.keeper.lock().await;
            if let Ok((keeper, _)) = pool.update_keeper(&mut slot).await
                && apply(&mut keeper.process, &[frame.into()]).await.is_ok()
            {
                pool.idle.lock().workers.clear();
            }
        });
    }

    /// What is in force in the workers, once one has been forked.
    pub fn confinement(&self) -> Option<Confinement> {
        *self.confinement.lock()
    }

    /// How many workers are idle, and how many are busy.
    pub fn workers(&self) -> (usize, usize) {
        (self.idle.lock().workers.len(), self.busy.load(Ordering::Relaxed))
    }

    /// Begins to watch over a call that may have to be made again.
    pub fn attempts(&self) -> Attempts<'_> {
        Attempts { pool: self, keeper: self.log.lock().origin, left: ATTEMPTS }
    }

    fn append(self: &Arc<Self>, write: impl FnOnce(&mut Log)) {
        let mut log = self.log.lock();
        write(&mut log);
        if log.keeper_is_due() && !self.keeper_called.swap(true, Ordering::Relaxed) {
            let pool = self.clone();
            tokio::spawn(async move {
                let mut slot = pool.keeper.lock().await;
                pool.keeper_called.store(false, Ordering::Relaxed);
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

    fn give_back(self: &Arc<Self>, forked: Forked) {
        let mut idle = self.idle.lock();
        idle.workers.push((forked, Instant::now()));
        if !std::mem::replace(&mut idle.reaping, true) {
            tokio::spawn(self.clone().retire_idle_workers());
        }
    }

    /// Runs only while there are idle workers, so an idle daemon has no timer.
    async fn retire_idle_workers(self: Arc<Self>) {
        let life = Duration::from_millis(self.limits.worker_idle_ms);
        loop {
            let oldest = {
                let mut idle = self.idle.lock();
                idle.workers.retain(|(_, since)| since.elapsed() < life);
                idle.reaping = !idle.workers.is_empty();
                idle.workers.first().map(|&(_, since)| since)
            };
            let Some(since) = oldest else { return };
            tokio::time::sleep_until(since + life).await;
        }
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
        if !error.is("engine_error") || self.left == 0 {
            return false;
        }
        self.left -= 1;
        let is_dead = self.pool.keeper.lock().await.as_ref().is_some_and(|keeper| !keeper.process.is_ready());
        let keeper = self.pool.log.lock().origin;
        std::mem::replace(&mut self.keeper, keeper) != keeper || is_dead || error.unread
    }
}

/// A child that fails to apply a change may hold half of it, and is left unready.
async fn apply(process: &mut Process, entries: &[Arc<[u8]>]) -> Result<()> {
    for frames in entries.chunks(PIPELINED_FRAMES) {
        process.send(&frames.concat()).await?;
        for _ in frames {
            let applied: Result<IgnoredAny> = process.listen(APPLY_TIME).finish(|_: IgnoredAny| ()).await;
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

impl std::ops::Deref for Worker {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.forked.as_ref().expect("taken only on drop").process
    }
}

impl std::ops::DerefMut for Worker {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.forked.as_mut().expect("taken only on drop").process
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.pool.busy.fetch_sub(1, Ordering::Relaxed);
        if let Some(forked) = self.forked.take().filter(|it| it.process.ready && it.applied_bytes <= MAX_APPLIED_BYTES)
        {
            self.pool.give_back(forked);
        }
    }
}
