//! Keeps the facts of sources the same as their files: before each call, and shortly after each save.
//!
//! The facts of each file are a document of their own, which the journal has and the disk does not.

mod declared;
mod refresh;
mod update;

use std::sync::Arc;
use std::time::Instant;

use tokio::time::sleep;

use self::declared::find_declared;
pub use self::declared::{declarations, root_of};
use self::refresh::refresh;
pub use self::update::declaration;
use super::saves::{EDITOR_PAUSE, POLL};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::sources::Changes;
use crate::store::state::Trouble;

/// Returns once the state has every change that the watcher has told of. With none, it looks at no source's files.
pub async fn catch_up(namespace: &Arc<Namespace>) {
    if namespace.sources.is_behind() {
        // A task of its own, so that a cancelled call cannot leave a reader in the middle of an answer.
        let _ = tokio::spawn(take_in(namespace.clone())).await;
    }
}

async fn take_in(namespace: Arc<Namespace>) {
    let following = &mut *namespace.sources.following.lock().await;
    let began = Instant::now();
    while began.elapsed() < EDITOR_PAUSE && is_being_saved(&namespace) {
        sleep(POLL).await;
    }
    let Changes { declarations, lost_facts, every_file, mut paths } = namespace.sources.with_changes(std::mem::take);
    if declarations {
        let found = find_declared(&namespace, following).await;
        let warning = found.err().map(|error| format!("The sources may be out of date: {error}"));
        namespace.sources.with_changes(|changes| changes.declarations |= warning.is_some());
        namespace.set_warning(Trouble::UnreadSources, warning);
    }
    for (id, source) in &mut following.sources {
        source.reader.take_if(|_| lost_facts);
        let changed = if lost_facts || every_file || source.is_unwatched { Some(None) } else { paths.remove(id) };
        if let Some(changed) = changed {
            let changed = changed.map(|paths| paths.into_keys().collect());
            refresh(&namespace, id, source, following.project.as_deref(), changed).await;
        }
    }
    namespace.sources.caught_up(following.sources.values().any(|source| source.is_unwatched));
}

/// Whether a program has just written a part of a file that has facts.
fn is_being_saved(namespace: &Namespace) -> bool {
    let open: Vec<_> = namespace.sources.with_changes(|changes| {
        let paths = changes.paths.iter().flat_map(|(id, paths)| paths.iter().flatten().map(move |path| (id, path)));
        let open = paths.filter(|(_, (_, written))| written.is_some_and(|time| time.elapsed() < EDITOR_PAUSE));
        open.map(|(id, (path, _))| id.file(path)).collect()
    });
    open.iter().any(|file| namespace.state().files.contains_key(file))
}
