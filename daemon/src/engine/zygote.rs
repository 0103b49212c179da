//! Fresh, confined processes for one-off programs. They share nothing with the knowledge base.

use std::sync::Arc;
use std::time::Duration;

use plkb_common::limits::Limits;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::call::Call;
use super::parent::Parent;
use super::process::Process;
use super::queue::{FairQueue, Turn};
use crate::error::{Error, Result};
use crate::protocol::Request;
use crate::protocol::startup::Program;

pub struct Zygote {
    limits: Limits,
    queue: FairQueue,
    warm: Mutex<Option<Warm>>,
}

/// The running zygote. It is started for the first program, and ended when none has run for a while.
struct Warm {
    parent: Parent,
    /// Forked ahead, so that a call waits for neither the fork nor its confinement.
    spare: Option<Process>,
    last_used: Instant,
}

/// A process for one program. Dropping it kills the process.
pub struct Fork {
    process: Process,
    _turn: Turn,
}

impl Fork {
    /// Sends its one request, and starts the clock.
    pub async fn start(&mut self, request: &Request<'_>, time_limit: Duration) -> Result<Call<'_>> {
        self.process.start(&request.frame(None, &[]), time_limit).await
    }
}

impl Zygote {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let queue = FairQueue::new(limits.max_workers, limits.max_queued_calls);
        Arc::new(Self { limits: limits.clone(), queue, warm: Mutex::default() })
    }

    /// Waits for the client's turn.
    pub async fn fork(self: &Arc<Self>, client: &str) -> Result<Fork> {
        let turn = self.queue.enter(client).await?;
        let zygote = self.clone();
        let (done, taken) = tokio::sync::oneshot::channel();
        // A task of its own, so that a cancelled call cannot leave the zygote in mid-message.
        tokio::spawn(async move {
            let mut warm = zygote.warm.lock().await;
            let _ = done.send(zygote.take(&mut warm).await);
            if let Some(warm) = warm.as_mut() {
                warm.spare = warm.parent.fork().await.ok().map(|(process, _)| process);
            }
        });
        Ok(Fork { process: taken.await.map_err(Error::engine)??, _turn: turn })
    }

    async fn take(self: &Arc<Self>, slot: &mut Option<Warm>) -> Result<Process> {
        let first = slot.is_none();
        let mut warm = match slot.take().filter(|warm| warm.parent.process.is_ready()) {
            Some(warm) => warm,
            None => {
                let parent = Parent::start(Program::Zygote, &self.limits).await?;
                Warm { parent, spare: None, last_used: Instant::now() }
            }
        };
        if first {
            tokio::spawn(self.clone().retire_when_idle());
        }
        warm.last_used = Instant::now();
        let warm = slot.insert(warm);
        match warm.spare.take().filter(Process::is_ready) {
            Some(spare) => Ok(spare),
            None => Ok(warm.parent.fork().await?.0),
        }
    }

    async fn retire_when_idle(self: Arc<Self>) {
        let idle = Duration::from_millis(self.limits.worker_idle_ms);
        loop {
            tokio::time::sleep(idle).await;
            let mut warm = self.warm.lock().await;
            // Programs die with the zygote, so it stays while any runs.
            if self.queue.running() == 0 && warm.as_ref().is_none_or(|warm| warm.last_used.elapsed() >= idle) {
                *warm = None;
                return;
            }
        }
    }
}
