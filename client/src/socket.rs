//! Reaching a daemon: its socket, and the lock that it holds on its directory.

use std::fs::{self, File};
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use hyper_util::rt::TokioIo;
use plkb_common::locate::{self, Place, STATE_FOLDER};
use tonic::transport::{Channel, Endpoint};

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
