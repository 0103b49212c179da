//! The daemon's side of the searchers: starts them, keeps idle ones warm for a while, and kills the rest.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::time::Duration;

use plkb_common::limits::Limits;
use prost::Message;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::time::{Instant, timeout_at};

use super::searcher::Job;
use crate::engine::{FairQueue, Idle};
use crate::error::{Code, Error, Result};
use crate::os::owned_child::OwnedChild;
use crate::os::process::{own_binary, spawn_connected};
use crate::protocol::frame;

/// A searcher watches the deadline itself. It is killed if it has not replied this long after.
const GRACE: Duration = Duration::from_millis(300);
/// After a longer search a process holds memory that it would not give back, so it is not kept.
const LONGEST_TO_REUSE: Duration = Duration::from_millis(500);

pub struct Searchers {
    limits: Limits,
    queue: FairQueue,
    idle: Arc<Idle<Searcher>>,
}

/// Dropping it kills the process, and with it its E or z3. That is how a cancelled call stops.
struct Searcher {
    socket: UnixStream,
    process: OwnedChild,
}

impl Searchers {
    pub fn new(limits: &Limits) -> Self {
        let queue = FairQueue::new(limits.max_workers, limits.max_queued_calls);
        Self { limits: limits.clone(), queue, idle: Idle::new(limits) }
    }

    /// The reply to a job, or nothing if there was none in time. The time starts when the job gets its turn.
    pub async fn run<R: Message + Default>(&self, client: &str, job: Job, time: Duration) -> Result<Option<R>> {
        let _turn = self.queue.enter(client).await?;
        let start = Instant::now();
        let request = frame::request(&Job { microseconds: time.as_micros() as u64, ..job });
        let mut searcher = self.warm().map_or_else(|| self.start(), Ok).map_err(Error::engine)?;
        match timeout_at(start + time + GRACE, searcher.exchange(&request)).await {
            Err(_) => Ok(None),
            Ok(Err(_)) => Err(self.cause_of_death(searcher).await),
            Ok(Ok(reply)) => {
                if start.elapsed() < LONGEST_TO_REUSE {
                    self.idle.push(searcher);
                }
                R::decode(&reply[..]).map(Some).map_err(Error::engine)
            }
        }
    }

    fn warm(&self) -> Option<Searcher> {
        std::iter::from_fn(|| self.idle.pop()).find_map(|mut searcher| searcher.process.is_alive().then_some(searcher))
    }

    fn start(&self) -> io::Result<Searcher> {
        let mut command = own_binary("searcher");
        command.args([std::process::id().to_string(), serde_json::to_string(&self.limits)?]);
        // Each further arena would take 64 MiB of the address space that the memory limit counts.
        command.env("MALLOC_ARENA_MAX", "1").envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let (process, socket) = spawn_connected(command)?;
        Ok(Searcher { socket: UnixStream::from_std(socket)?, process: OwnedChild::new(process) })
    }

    /// Both Rust and C++ abort when an allocation fails.
    async fn cause_of_death(&self, searcher: Searcher) -> Error {
        let status = tokio::task::spawn_blocking(move || searcher.process.end()).await.ok().flatten();
        if status.and_then(|status| status.signal()) != Some(libc::SIGABRT) {
            return Error::engine("the process that ran this search was killed, or crashed");
        }
        let detail = format!("the search needed more than {} bytes (maxMemoryBytes)", self.limits.max_memory_bytes);
        Error::new(Code::ResourceLimit, detail).hint("Send fewer or smaller formulas.")
    }
}

impl Searcher {
    async fn exchange(&mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        self.socket.write_all(request).await?;
        frame::read_async(&mut self.socket).await
    }
}
