//! The daemon's socket: binding it, binding it again if it was deleted, and counting its connections.

use std::fs::{self, Permissions};
use std::io::{self, IoSlice};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use nix::sys::stat::{Mode, umask};
use plkb_common::locate::{create_private_dir, with_short_path};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_stream::Stream;
use tonic::transport::server::{Connected, UdsConnectInfo};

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
    open: watch::Sender<usize>,
}

/// Counts as open until it is dropped.
pub struct Connection {
    pub stream: tokio::net::UnixStream,
    open: watch::Sender<usize>,
}

impl Connections {
    pub fn new(listener: UnixListener, socket: PathBuf) -> io::Result<Self> {
        let missed = signal(SignalKind::from_raw(libc::SIGURG))?;
        Ok(Self { socket, listener: for_tokio(listener)?, missed, open: watch::Sender::new(0) })
    }

    /// Ends once no connection has been open for so long.
    pub fn unused_for(&self, time: Duration) -> impl Future<Output = ()> + use<> {
        let mut open = self.open.subscribe();
        async move {
            while open.wait_for(|&count| count == 0).await.is_ok() && timeout(time, open.changed()).await.is_ok() {}
        }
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
    type Item = io::Result<Connection>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while let Poll::Ready(Some(())) = self.missed.poll_recv(context) {
            if let Err(cause) = self.bind_again() {
                tracing::warn!("{} cannot be made again: {cause}", self.socket.display());
            }
        }
        let counted = |(stream, _)| {
            self.open.send_modify(|count| *count += 1);
            Connection { stream, open: self.open.clone() }
        };
        self.listener.poll_accept(context).map(|accepted| Some(accepted.map(counted)))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.open.send_modify(|count| *count -= 1);
    }
}

impl Connected for Connection {
    type ConnectInfo = UdsConnectInfo;

    fn connect_info(&self) -> UdsConnectInfo {
        self.stream.connect_info()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

fn for_tokio(listener: UnixListener) -> io::Result<tokio::net::UnixListener> {
    listener.set_nonblocking(true)?;
    tokio::net::UnixListener::from_std(listener)
}
