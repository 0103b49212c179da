//! Runs the work on files that no caller waits for.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::sleep;

use super::journal::needs_recovery;
use super::reconcile::{reread, reread_all};
use super::recover::recover;
use super::settle::settle;
use crate::kb::namespace::{Namespace, Task};

/// An editor's save is several steps. Waiting lets them end, and gathers the events of our own writes.
const EDITOR_PAUSE: Duration = Duration::from_millis(100);
const SETTLE_DELAY: Duration = Duration::from_millis(700);
/// After a failure, such as a full disk.
const RETRY_DELAY: Duration = Duration::from_secs(5);

/// Returns where to send tasks. Any thread may.
pub fn start() -> mpsc::UnboundedSender<(Arc<Namespace>, Task)> {
    let (sender, mut tasks) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some((namespace, task)) = tasks.recv().await {
            match task {
                Task::ReadTouchedFiles => tokio::spawn(read_touched_files(namespace)),
                Task::Settle => tokio::spawn(settle_until_done(namespace)),
            };
        }
    });
    sender
}

async fn read_touched_files(namespace: Arc<Namespace>) {
    sleep(EDITOR_PAUSE).await;
    let mut writer = namespace.gate.lock().await;
    let touched = std::mem::take(&mut *namespace.touched.lock());
    if !touched.contains(&None) {
        reread(&namespace, &mut writer, touched.into_iter().flatten().collect()).await;
    } else if needs_recovery(&namespace, &writer) {
        recover(&namespace, &mut writer).await;
    } else {
        reread_all(&namespace, &mut writer).await;
    }
}

async fn settle_until_done(namespace: Arc<Namespace>) {
    let mut delay = SETTLE_DELAY;
    loop {
        sleep(delay).await;
        let mut writer = namespace.gate.lock().await;
        match settle(&namespace, &mut writer).await {
            Ok(()) if writer.replaced.is_empty() => return writer.settling = false,
            Ok(()) => delay = SETTLE_DELAY,
            Err(error) => {
                tracing::warn!("{}: files are not up to date yet: {error}", namespace.name);
                delay = RETRY_DELAY;
            }
        }
    }
}
