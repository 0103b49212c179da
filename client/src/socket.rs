//! Reaching a daemon: its socket, and the lock that it holds on its directory.

use std::fs::{self, File};
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hyper_util::rt::TokioIo;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use plkb_common::locate::{self, Place, STATE_FOLDER};
use tokio::time::{Instant, sleep};
use tonic::transport::{Channel, Endpoint};

/// For a daemon to make its socket again. One that was started on another socket never does.
const RESTORE_TIME: Duration = Duration::from_secs(2);
const RESTORE_POLL: Duration = Duration::from_millis(5);

/// A channel that connects when it is used, and again after a break.
pub(crate) fn channel(socket: PathBuf) -> Channel {
    let connector = tower::service_fn(move |_| {
        let socket = socket.clone();
        // Connecting blocks while a stuck daemon's backlog is full.
        async move {
            let connected = tokio::task::spawn_blocking(move || connect(&socket)).await.map_err(io::Error::other);
            let stream = connected.flatten().and_then(|stream| {
                stream.set_nonblocking(true)?;
                tokio::net::UnixStream::from_std(stream)
            });
            stream.map(TokioIo::new).map_err(NotConnected)
        }
    });
    Endpoint::from_static("http://localhost").connect_with_connector_lazy(connector)
}

pub(crate) fn connect(socket: &Path) -> io::Result<UnixStream> {
    locate::with_short_path(socket, |path| UnixStream::connect(path))
}

/// Has the daemon that holds the directory make its deleted socket again, and says whether it did.
pub(crate) async fn restore(place: &Place) -> bool {
    let began = Instant::now();
    while let Some(pid) = lock_holder(place).filter(|_| !place.socket.exists() && began.elapsed() < RESTORE_TIME) {
        // A daemon of an older version ignores this signal.
        let _ = kill(Pid::from_raw(pid.cast_signed()), Signal::SIGURG);
        sleep(RESTORE_POLL).await;
        if place.socket.exists() {
            return true;
        }
    }
    false
}

/// Marks a failure from before anything was sent.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NotConnected(pub io::Error);

/// The pid of the daemon that holds the directory, if one does.
pub(crate) fn lock_holder(place: &Place) -> Option<u32> {
    let path = place.kb_dir.join(STATE_FOLDER).join("lock");
    let held = matches!(File::open(&path).ok()?.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
    let pid: i32 = fs::read_to_string(path).ok()?.trim().parse().ok()?;
    (held && pid > 1).then_some(pid.cast_unsigned())
}
