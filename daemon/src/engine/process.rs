//! One child process, and the frames from it.

use std::io;
use std::pin::pin;
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::time::timeout;

use crate::error::{Code, Error, Result};
use crate::os::process::KillHandle;
use crate::protocol::frame::{self, HEADER_BYTES, Kind};

/// A program may write anything to its socket, and must not make the daemon hold more than this.
const MAX_FRAME_BYTES: usize = 256 << 20;
const READ_BYTES: usize = 64 << 10;
/// A child that is silent for this long is sent SIGCONT, in case something has stopped it.
pub(super) const SILENCE: Duration = Duration::from_millis(100);

/// A child that serves one call at a time. Dropping it kills it.
pub struct Process {
    pub(super) socket: UnixStream,
    pub(super) kill: Option<KillHandle>,
    /// False while a request is being served. It stays false if the child must not be used again.
    pub(super) ready: bool,
    received: Vec<u8>,
    taken: usize,
}

impl Process {
    pub(super) fn new(socket: std::os::unix::net::UnixStream) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket: UnixStream::from_std(socket)?, kill: None, ready: false, received: Vec::new(), taken: 0 })
    }

    /// Whether it is alive and can take a request.
    pub fn is_ready(&self) -> bool {
        use nix::sys::socket::{MsgFlags, recv};
        use std::os::fd::AsRawFd;
        let silent = || recv(self.socket.as_raw_fd(), &mut [0], MsgFlags::MSG_PEEK) == Err(nix::errno::Errno::EAGAIN);
        self.ready && self.taken == self.received.len() && silent()
    }

    pub(super) async fn send(&mut self, frames: &[u8]) -> Result<()> {
        self.ready = false;
        resuming(self.kill.as_ref(), self.socket.write_all(frames)).await.map_err(|_| died_unread())
    }

    pub(super) fn signal(&self, signal: Signal) {
        if let Some(kill) = &self.kill {
            kill.signal(signal);
        }
    }

    pub(super) fn cpu_time(&self) -> Option<Duration> {
        self.kill.as_ref()?.cpu_time()
    }

    /// Whether [`Self::next_frame`] would return without waiting.
    pub(super) fn has_frame(&self) -> bool {
        self.next_header().is_some_and(|(_, length)| self.received.len() - self.taken >= HEADER_BYTES + length)
    }

    /// Loses nothing if it is cancelled.
    pub(super) async fn next_frame(&mut self) -> Result<(Kind, &[u8])> {
        while !self.has_frame() {
            let header = self.next_header();
            let garbled = self.received.len() - self.taken >= HEADER_BYTES && header.is_none();
            if garbled || header.is_some_and(|(_, length)| length > MAX_FRAME_BYTES) {
                return Err(Error::new(Code::ResourceLimit, "the answer is too large to send").hint("Ask for less."));
            }
            self.received.drain(..std::mem::take(&mut self.taken));
            if self.received.is_empty() {
                self.received.shrink_to(2 * READ_BYTES);
            }
            self.received.reserve(READ_BYTES);
            match self.socket.read_buf(&mut self.received).await {
                Ok(1..) => {}
                // What a socket reports when its peer closed it with data unread.
                Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return Err(died_unread()),
                _ => return Err(died()),
            }
        }
        let (kind, length) = self.next_header().ok_or_else(died)?;
        let start = self.taken + HEADER_BYTES;
        self.taken = start + length;
        Ok((kind, &self.received[start..self.taken]))
    }

    fn next_header(&self) -> Option<(Kind, usize)> {
        frame::parse_header(*self.received[self.taken..].first_chunk()?)
    }
}

/// Waits for what a child must run to finish.
pub(super) async fn resuming<T>(child: Option<&KillHandle>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        match timeout(SILENCE, &mut work).await {
            Ok(outcome) => return outcome,
            Err(_) => child.iter().for_each(|child| child.signal(Signal::SIGCONT)),
        }
    }
}

fn died() -> Error {
    Error::engine("the process that ran this call was killed, or crashed")
}

fn died_unread() -> Error {
    let mut error = died();
    error.unread = true;
    error
}
