//! The calls about the daemon itself: its status, and stopping it.

use std::fs;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::time::{Instant, sleep};

use crate::proto::daemon_client::DaemonClient;
use crate::proto::{INTERFACE_VERSION, PingRequest, StatusReply, StatusRequest, StopRequest};
use crate::socket::{connect, lock_holder};
use crate::{Client, Error, Result, rpc, transport};

/// For the daemon to acknowledge a request to stop, before it is sent a signal instead.
const ANSWER_TIME_MS: u64 = 1_000;
/// For the writes in flight.
const STOP_TIME: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);

impl Client {
    /// A call that does nothing.
    pub async fn ping(&self) -> Result<()> {
        self.call(PingRequest {}, 0, rpc!(DaemonClient::ping)).await.map(drop)
    }

    /// What long load the daemon is busy with, or an empty text.
    pub async fn activity(&self) -> Result<String> {
        Ok(self.call(PingRequest {}, 0, rpc!(DaemonClient::ping)).await?.activity)
    }

    /// Refuses a daemon from before an upgrade, which would silently ignore the fields that `PingReply` lists.
    pub async fn require_current_daemon(&self) -> Result<()> {
        if self.call(PingRequest {}, 0, rpc!(DaemonClient::ping)).await?.interface_version < INTERFACE_VERSION {
            return Err(transport::too_old(self.place()));
        }
        Ok(())
    }

    /// For a request that may use such a field.
    pub async fn require_current_daemon_if(&self, is_needed: bool) -> Result<()> {
        if is_needed { self.require_current_daemon().await } else { Ok(()) }
    }

    /// Describes the daemon.
    pub async fn status(&self) -> Result<StatusReply> {
        self.call(StatusRequest {}, 0, rpc!(DaemonClient::status)).await
    }

    /// Ends the daemon and waits until it is gone. Gives its pid, or nothing if none ran.
    pub async fn stop(&self) -> Result<Option<u32>> {
        self.refuse_dry_run("stopping the daemon")?;
        let Some(pid) = self.ask_to_stop().await? else { return Ok(None) };
        let began = Instant::now();
        while is_running(pid) {
            if began.elapsed() > STOP_TIME {
                let detail = format!("plkbd (pid {pid}) is still running after {} s", STOP_TIME.as_secs());
                let hint = format!("`kill -9 {pid}` ends it, and loses no acknowledged write.");
                return Err(Error::new("timeout", detail).with_hint(hint));
            }
            sleep(POLL).await;
        }
        Ok(Some(pid))
    }

    async fn ask_to_stop(&self) -> Result<Option<u32>> {
        let holder = lock_holder(self.place());
        let failure = match connect(&self.place().socket) {
            Err(_) => None,
            Ok(_) => {
                match self.without_autostart().call(StopRequest {}, ANSWER_TIME_MS, rpc!(DaemonClient::stop)).await {
                    Ok(reply) => return Ok(Some(reply.pid)),
                    Err(error) => Some(error),
                }
            }
        };
        // A daemon that is stuck, or whose socket was deleted, still holds the directory's lock.
        let Some(pid) = holder else { return failure.map_or(Ok(None), Err) };
        if lock_holder(self.place()) == holder {
            for signal in [Signal::SIGTERM, Signal::SIGCONT] {
                let _ = kill(Pid::from_raw(pid.cast_signed()), signal);
            }
        }
        Ok(Some(pid))
    }

    /// The pid of the daemon that holds the directory, whether or not it answers.
    pub fn daemon_pid(&self) -> Option<u32> {
        lock_holder(self.place())
    }
}

/// A process that its parent has yet to reap counts as gone.
fn is_running(pid: u32) -> bool {
    let zombie = |stat: String| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('Z'));
    let threads = || fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count);
    kill(Pid::from_raw(pid.cast_signed()), None).is_ok()
        && !(fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(zombie) && threads() <= 1)
}
