//! Takes in the saves that the watcher has seen: before each call, and shortly after each save.

use std::sync::Arc;
use std::time::Duration;

use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;
use tokio::time::{Instant, sleep, timeout};

use super::journal::needs_recovery;
use super::reconcile::{has_content, reread, reread_all};
use super::recover::recover;
use crate::kb::namespace::Namespace;
use crate::kb::namespace::touched::Touch;
use crate::store::layer::LayerFile;
use crate::store::state::Trouble;

/// An editor's save is several steps. This is how long they get to end.
pub const EDITOR_PAUSE: Duration = Duration::from_millis(100);
/// How often a call looks whether a save has ended.
pub const POLL: Duration = Duration::from_millis(2);

/// Returns once the state has every save that has ended. It waits for the write lock only after a hand edit.
pub async fn catch_up(namespace: &Arc<Namespace>) {
    let links = namespace.touched.lock().links.clone();
    let changed_links = links.changed();
    namespace.shared.watcher.drain();
    let mut waiting = {
        let mut touched = namespace.touched.lock();
        touched.add_links(changed_links);
        if touched.is_unwatched {
            touched.add(None, true);
        }
        touched.all()
    };
    let (began, mut reading) = (Instant::now(), None);
    loop {
        waiting = waiting.iter().filter_map(|touch| still_unread(namespace, touch)).collect();
        if waiting.is_empty() {
            return;
        }
        if reading.is_none() && (waiting.iter().all(|touch| touch.is_finished) || began.elapsed() > EDITOR_PAUSE) {
            // A task of its own, so that a cancelled call cannot leave the namespace half loaded.
            reading = Some(tokio::spawn(read_touched(namespace.clone())));
        }
        // The change may turn out to be one of plkb's own writes. Then this call need not wait for the write lock.
        match &mut reading {
            Some(reading) => {
                if timeout(POLL.max(began.elapsed() / 4), reading).await.is_ok() {
                    return;
                }
            }
            None => sleep(POLL).await,
        }
    }
}

pub async fn read_touched(namespace: Arc<Namespace>) {
    let mut writer = namespace.write_lock.lock().await;
    let touches = namespace.touched.lock().all();
    match touches.iter().map(|touch| touch.file.clone()).collect() {
        Some(files) => reread(&namespace, &mut writer, files).await,
        None if needs_recovery(&namespace, &writer) => recover(&namespace, &mut writer).await,
        None => reread_all(&namespace, &mut writer).await,
    }
    let mut touched = namespace.touched.lock();
    touches.iter().for_each(|touch| touched.remove(touch));
}

fn still_unread(namespace: &Namespace, touch: &Touch) -> Option<Touch> {
    let latest = namespace.touched.lock().latest(touch)?;
    if let Some(file) = &latest.file {
        namespace.touched.lock().links.note(namespace.directory.path(file), Some(file));
    }
    if latest.file.as_ref().is_some_and(|file| is_as_committed(namespace, file)) {
        namespace.touched.lock().remove(&latest);
        return None;
    }
    Some(latest)
}

fn is_as_committed(namespace: &Namespace, file: &LayerFile) -> bool {
    const SMALL: u64 = IMMEDIATE_REWRITE_BYTES as u64;
    let stamp = namespace.touched.lock().committed.get(file).copied();
    // A stamp can miss a quick edit, so a small file is compared too.
    let reads_alike = || {
        let found = namespace.directory.read(file, SMALL);
        found.is_ok_and(|found| has_content(namespace, file, found.as_ref().map(|(bytes, _)| &bytes[..])))
    };
    namespace.directory.stamp(file) == stamp
        && (stamp.is_some_and(|stamp| stamp.size > SMALL) || reads_alike())
        // A link may lead somewhere new, which must then be watched.
        && !namespace.directory.path(file).is_symlink()
        && !namespace.state().warnings.contains_key(&Trouble::UnreadFile(file.clone()))
}
