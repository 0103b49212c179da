//! A child process that ends with its owner.

use std::process::{Child, ExitStatus};

/// Dropping it kills the process.
pub struct OwnedChild(Option<Child>);

impl OwnedChild {
    pub fn new(child: Child) -> Self {
        Self(Some(child))
    }

    pub fn is_alive(&mut self) -> bool {
        self.0.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    /// Kills it if it still runs, and blocks until it has gone.
    pub fn end(mut self) -> Option<ExitStatus> {
        let mut child = self.0.take()?;
        let _ = child.kill();
        child.wait().ok()
    }
}

impl Drop for OwnedChild {
    fn drop(&mut self) {
        // A large process takes a while to go, so another thread waits for it.
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}
