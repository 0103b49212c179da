//! Waiting for what no reply announces.

use std::thread;
use std::time::{Duration, Instant};

/// How long to wait before calling it a hang. Generous, since tests must pass on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// How long to keep trying a condition. A case's step that is marked `soon` takes this long to fail.
const RETRY_TIME: Duration = Duration::from_secs(20);

/// Tries until `holds` returns true, and says whether it did in time.
pub fn comes_true(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + RETRY_TIME;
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

/// Waits until `holds` returns true. `what` completes "gave up waiting until".
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(comes_true(holds), "gave up waiting until {what}");
}

/// As [`eventually`], until `find` returns a value.
#[track_caller]
pub fn eventually_found<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let mut found = None;
    eventually(what, || {
        found = find();
        found.is_some()
    });
    found.expect("the last try found it")
}
