//! Standard input, and telling handlers when it ends: that is how a host says that it has gone.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;

/// A reader that reports its own end.
pub struct Input<R> {
    reader: R,
    open: Option<watch::Sender<()>>,
}

/// The other side of an [`Input`].
#[derive(Clone)]
pub struct Ended(watch::Receiver<()>);

impl<R> Input<R> {
    pub fn new(reader: R) -> (Self, Ended) {
        let (open, ended) = watch::channel(());
        (Self { reader, open: Some(open) }, Ended(ended))
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Input<R> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let input = self.get_mut();
        let room = buffer.remaining();
        let result = ready!(Pin::new(&mut input.reader).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            input.open = None;
        }
        Poll::Ready(result)
    }
}

impl Ended {
    /// Returns once the input has ended.
    pub async fn wait(&self) {
        // Nothing is ever sent, so this returns only when the sender is dropped.
        let _ = self.0.clone().changed().await;
    }
}
