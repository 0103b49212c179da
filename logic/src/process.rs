//! A solver's process, and the thread that reads what it prints.

use std::process::Child;
use std::{io, thread};

const READER_STACK_BYTES: usize = 128 << 10;

pub(crate) struct KillOnDrop(pub Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        // Either fails only if the process has ended already.
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// The thread ends by itself, when the process closes its output.
pub(crate) fn spawn_reader<T: Send + 'static>(read: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(READER_STACK_BYTES).spawn(read).map(drop)
}
