//! Loading a namespace: from its journal, from what a crash left unfinished, and then from its files.
//! Where they differ, the files win.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use plkb_common::names::DEFAULT_NAMESPACE;
use tokio::task::block_in_place;

use super::journal::open_journal;
use super::lapses;
use super::reconcile::reread_all;
use crate::engine::Snapshot;
use crate::kb::namespace::Namespace;
use crate::kb::namespace::writer::Writer;
use crate::os::{daemon_lock, heap};
use crate::store::state::{State, Trouble};

/// Loads a new namespace in a task that holds its write lock.
pub fn start_loading(namespace: &Arc<Namespace>) {
    let (namespace, locked) = (namespace.clone(), namespace.write_lock.clone().try_lock_owned());
    tokio::spawn(async move {
        if let Ok(mut writer) = locked {
            recover(&namespace, &mut writer).await;
            namespace.loaded.store(true, Ordering::Release);
            if namespace.with_state(State::clause_count) > heap::MANY_CLAUSES {
                tokio::task::spawn_blocking(heap::trim);
            }
        }
    });
}

/// Also notices a directory that was made by hand since the last call.
pub async fn wait_until_loaded(namespace: &Arc<Namespace>) {
    if !namespace.is_loaded() {
        drop(namespace.write_lock.lock().await);
    } else if !namespace.exists() && namespace.directory.root.is_dir() {
        let namespace = namespace.clone();
        let _ = tokio::spawn(async move {
            let mut writer = namespace.write_lock.lock().await;
            if !namespace.exists() {
                recover(&namespace, &mut writer).await;
            }
        })
        .await;
    }
}

/// Never fails: without a journal the files are served, and writes are refused.
pub async fn recover(namespace: &Arc<Namespace>, writer: &mut Writer) {
    if writer.closed {
        return;
    }
    daemon_lock::exit_if_lost();
    if !namespace.directory.root.is_dir() {
        if namespace.exists.swap(false, Ordering::AcqRel) {
            *writer = Writer { settling: writer.settling, ..Writer::default() };
            namespace.replace_state(State { revision: namespace.revision(), ..State::empty() });
            namespace.subscribers.tell(None, &[]);
        }
        return namespace.shared.watcher.watch(namespace);
    }
    match block_in_place(|| open_journal(namespace, writer)) {
        Ok(state) => namespace.replace_state(state),
        Err(error) => {
            tracing::warn!("{}: {error}", namespace.name);
            let warning = format!("Only the files are loaded, and writes are refused: {error}");
            namespace.set_warning(Trouble::JournalUnopened, Some(warning));
        }
    }
    namespace.exists.store(true, Ordering::Release);
    if !namespace.is_loaded() && *namespace.name == *DEFAULT_NAMESPACE {
        // The engine loads what the journal has while the files are compared with it.
        namespace.load_into(&namespace.shared.pool);
    }
    reread_all(namespace, writer).await;
    block_in_place(|| namespace.directory.unstage_all());
    lapses::set_timer(namespace);
    namespace.subscribers.tell(None, &[]);
    namespace.settle_soon(writer);
}
