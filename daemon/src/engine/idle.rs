//! Processes that wait for their next call, and are ended if none comes.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use plkb_common::limits::Limits;
use tokio::time::{Instant, sleep_until};

/// Drops each process that has waited for `workerIdleMs`.
pub struct Idle<T> {
    life: Duration,
    waiting: Mutex<Waiting<T>>,
}

struct Waiting<T> {
    /// Each with the time at which it is dropped, the earliest first.
    processes: Vec<(T, Instant)>,
    timer_is_running: bool,
}

impl<T: Send + 'static> Idle<T> {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let waiting = Mutex::new(Waiting { processes: Vec::new(), timer_is_running: false });
        Arc::new(Self { life: Duration::from_millis(limits.worker_idle_ms), waiting })
    }

    pub fn push(self: &Arc<Self>, process: T) {
        let mut waiting = self.waiting.lock();
        waiting.processes.push((process, Instant::now() + self.life));
        if !std::mem::replace(&mut waiting.timer_is_running, true) {
            let idle = self.clone();
            // It ends with the last process, so that an idle daemon has no timer.
            tokio::spawn(async move {
                while let Some(next) = idle.drop_expired() {
                    sleep_until(next).await;
                }
            });
        }
    }

    /// The one that was used last.
    pub fn pop(&self) -> Option<T> {
        self.waiting.lock().processes.pop().map(|(process, _)| process)
    }

    pub fn count(&self) -> usize {
        self.waiting.lock().processes.len()
    }

    pub fn clear(&self) {
        self.waiting.lock().processes.clear();
    }

    /// Returns the time at which the next one expires.
    fn drop_expired(&self) -> Option<Instant> {
        let mut waiting = self.waiting.lock();
        waiting.processes.retain(|(_, until)| *until > Instant::now());
        waiting.timer_is_running = !waiting.processes.is_empty();
        waiting.processes.first().map(|&(_, until)| until)
    }
}
