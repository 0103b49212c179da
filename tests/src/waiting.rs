//! Waiting for what no reply announces.

use std::thread;
use std::time::{Duration, Instant};

/// How long to wait before calling it a hang. Generous, since tests must pass on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Tries until `holds` does, and says whether it did in time.
pub fn comes_true(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE / 3;
    let mut pause = Duration::from_millis(1);
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
    true
}

/// Waits until `holds` does. `what` completes "gave up waiting until".
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(comes_true(holds), "gave up waiting until {what}");
}
