//! Runs the work on files that no caller waits for.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::sleep;

use super::saves::{EDITOR_PAUSE, read_touched};
use super::settle::settle;
use super::sources;
use crate::kb::namespace::{Namespace, Task};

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
                Task::ReadSources => tokio::spawn(read_sources(namespace)),
                Task::Settle => tokio::spawn(settle_until_done(namespace)),
            };
        }
    });
    sender
}

async fn read_touched_files(namespace: Arc<Namespace>) {
    sleep(EDITOR_PAUSE).await;
    namespace.touched.lock().is_scheduled = false;
    read_touched(namespace).await;
}

async fn read_sources(namespace: Arc<Namespace>) {
    sleep(EDITOR_PAUSE).await;
    namespace.sources.unschedule();
    sources::catch_up(&namespace).await;
}

async fn settle_until_done(namespace: Arc<Namespace>) {
    let mut delay = SETTLE_DELAY;
    loop {
        sleep(delay).await;
        let mut writer = namespace.write_lock.lock().await;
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
