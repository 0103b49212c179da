//! Standard input, and telling handlers when it ends: that is how a host says that it has gone.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use plkb::integers::Wrapper;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;

/// A reader that reports its own end, and keeps wide integers from being rounded.
pub struct Input<R> {
    reader: R,
    open: Option<watch::Sender<()>>,
    wrapper: Wrapper,
    /// Read and wrapped, but not yet passed on.
    ready: Vec<u8>,
}

/// The other side of an [`Input`].
#[derive(Clone)]
pub struct Ended(watch::Receiver<()>);

impl<R> Input<R> {
    pub fn new(reader: R) -> (Self, Ended) {
        let (open, ended) = watch::channel(());
        (Self { reader, open: Some(open), wrapper: Wrapper::default(), ready: Vec::new() }, Ended(ended))
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Input<R> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let input = self.get_mut();
        while input.ready.is_empty() && input.open.is_some() && buffer.remaining() > 0 {
            let mut part = ReadBuf::new(buffer.initialize_unfilled());
            let result = ready!(Pin::new(&mut input.reader).poll_read(context, &mut part));
            input.wrapper.feed(part.filled(), &mut input.ready);
            if part.filled().is_empty() {
                input.wrapper.finish(&mut input.ready);
                input.open = None;
            }
            result?;
        }
        let length = input.ready.len().min(buffer.remaining());
        buffer.put_slice(input.ready.drain(..length).as_slice());
        Poll::Ready(Ok(()))
    }
}

impl Ended {
    /// Returns once the input has ended.
    pub async fn wait(&self) {
        // Nothing is ever sent, so this returns only when the sender is dropped.
        let _ = self.0.clone().changed().await;
    }
}
