//! Output that waits in memory for a slow reader.
//!
//! A query's time limit keeps running while its rows are not taken. Without this, `plkb query … | while read …`
//! would time out on the loop's slowness, not the goal's.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Past this the query is held back after all, so that an endless goal cannot fill memory.
const MAX_WAITING_BYTES: usize = 64 << 20;
const FULL_PAUSE: Duration = Duration::from_millis(10);

/// A thread that writes to standard output.
pub struct Spool {
    texts: Sender<String>,
    waiting: Arc<AtomicUsize>,
    writer: JoinHandle<io::Result<()>>,
}

impl Spool {
    pub fn start() -> io::Result<Self> {
        let (texts, queue) = mpsc::channel::<String>();
        let waiting = Arc::new(AtomicUsize::new(0));
        let counted = waiting.clone();
        let writer = thread::Builder::new().spawn(move || {
            queue.into_iter().try_for_each(|text| {
                write_out(&text)?;
                counted.fetch_sub(text.len(), Ordering::Relaxed);
                Ok(())
            })
        })?;
        Ok(Self { texts, waiting, writer })
    }

    /// Queues text. False if writing has failed: [`Spool::finish`] says why.
    pub fn push(&self, text: &str) -> bool {
        while self.waiting.load(Ordering::Relaxed) > MAX_WAITING_BYTES && !self.writer.is_finished() {
            thread::sleep(FULL_PAUSE);
        }
        self.waiting.fetch_add(text.len(), Ordering::Relaxed);
        self.texts.send(text.into()).is_ok()
    }

    /// Waits until all is written.
    pub fn finish(self) -> io::Result<()> {
        drop(self.texts);
        self.writer.join().unwrap_or_else(|_| Err(io::Error::other("the writing thread failed")))
    }
}

/// Writes to standard output now.
pub fn write_out(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush())
}
