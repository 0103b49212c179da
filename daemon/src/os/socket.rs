//! The daemon's socket: binding it, and binding it again if it was deleted.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll};

use nix::sys::stat::{Mode, umask};
use plkb_common::locate::{create_private_dir, with_short_path};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_stream::Stream;

use super::daemon_lock;

/// Takes the place of a dead daemon's socket. It must be called before any thread has started.
pub fn bind(socket: &Path) -> io::Result<UnixListener> {
    socket.parent().map_or(Ok(()), create_private_dir)?;
    if let Ok(found) = fs::symlink_metadata(socket) {
        if !found.file_type().is_socket() {
            return Err(io::Error::other("it exists and is not a socket"));
        }
        if with_short_path(socket, |path| UnixStream::connect(path)).is_ok() {
            return Err(io::Error::other("another process listens on it; choose another with --socket"));
        }
        fs::remove_file(socket)?;
    }
    let usual = umask(Mode::from_bits_truncate(0o177));
    let listener = listen(socket);
    umask(usual);
    listener
}

fn listen(socket: &Path) -> io::Result<UnixListener> {
    let listener = with_short_path(socket, |path| UnixListener::bind(path))?;
    fs::set_permissions(socket, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// The connections that come to the socket. A client that finds the socket gone sends SIGURG to have it made again.
pub struct Connections {
    socket: PathBuf,
    listener: tokio::net::UnixListener,
    missed: Signal,
}

impl Connections {
    pub fn new(listener: UnixListener, socket: PathBuf) -> io::Result<Self> {
        Ok(Self { socket, listener: for_tokio(listener)?, missed: signal(SignalKind::from_raw(libc::SIGURG))? })
    }

    fn bind_again(&mut self) -> io::Result<()> {
        daemon_lock::exit_if_lost();
        if !self.socket.exists() {
            self.socket.parent().map_or(Ok(()), create_private_dir)?;
            self.listener = for_tokio(listen(&self.socket)?)?;
            tracing::warn!("{} was deleted, and is made again", self.socket.display());
        }
        Ok(())
    }
}

impl Stream for Connections {
    type Item = io::Result<tokio::net::UnixStream>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while let Poll::Ready(Some(())) = self.missed.poll_recv(context) {
            if let Err(cause) = self.bind_again() {
                tracing::warn!("{} cannot be made again: {cause}", self.socket.display());
            }
        }
        self.listener.poll_accept(context).map(|accepted| Some(accepted.map(|(stream, _)| stream)))
    }
}

fn for_tokio(listener: UnixListener) -> io::Result<tokio::net::UnixListener> {
    listener.set_nonblocking(true)?;
    tokio::net::UnixListener::from_std(listener)
}
