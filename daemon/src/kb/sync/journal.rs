//! Opens a namespace's journal, and replaces one that is corrupt.

use std::collections::HashMap;
use std::fs::{self, File};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::clause::Revision;
use crate::error::{Code, Error, InFile, Result};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::writer::{REMEMBERED_REQUESTS, Writer};
use crate::os::files::Identity;
use crate::store::applied;
use crate::store::disk::{create_folder, digest, sync_folder};
use crate::store::journal::{self, Journal, Unsynced};
use crate::store::state::{State, Trouble};

/// Part of the file name of a corrupt journal that was set aside.
pub const SET_ASIDE: &str = ".corrupt-";

/// Whether the journal is corrupt, has been replaced on disk, or should be open and is not.
pub fn needs_recovery(namespace: &Namespace, writer: &Writer) -> bool {
    match writer.journal {
        Some(_) => {
            namespace.state().warnings.contains_key(&Trouble::JournalCorrupt)
                || Identity::at(&namespace.directory.state_path(journal::FILE_NAME)).ok().flatten()
                    != writer.journal_identity
        }
        None => namespace.exists() || namespace.directory.root.is_dir(),
    }
}

/// Makes sure that there is a journal to commit to. This is what creates a new namespace.
pub fn ensure_journal(namespace: &Arc<Namespace>, writer: &mut Writer) -> Result<()> {
    if writer.closed {
        return Err(
            Error::new(Code::DaemonUnavailable, "the daemon is stopping").hint("Nothing was changed. Try again.")
        );
    }
    if writer.journal.is_some() {
        return Ok(());
    }
    if namespace.exists() {
        let cause = namespace.state().warnings.get(&Trouble::JournalUnopened).cloned();
        return Err(Error::storage("the journal", cause.as_deref().unwrap_or("it is not open")));
    }
    open_journal(namespace, writer)?;
    namespace.exists.store(true, Ordering::Release);
    namespace.shared.watcher.watch(namespace);
    Ok(())
}

pub fn open_journal(namespace: &Namespace, writer: &mut Writer) -> Result<State> {
    let (path, note) =
        (namespace.directory.state_path(journal::FILE_NAME), namespace.directory.state_path(applied::FILE_NAME));
    let folder = path.parent().unwrap_or(&namespace.directory.root);
    let newest = applied::read(&note).0.max(namespace.revision());
    writer.journal = None;
    create_folder(folder).in_file(folder.display())?;
    namespace.directory.hide_state_from_git();
    let known_corrupt = namespace.state().warnings.contains_key(&Trouble::JournalCorrupt);
    let state = match (!known_corrupt).then(|| load(namespace, writer, newest)) {
        Some(Ok(state)) => state,
        Some(Err(cause)) if !journal::is_corrupt(&cause) => return Err(cause.into()),
        _ => {
            let ending = format!("{SET_ASIDE}{}", jiff::Timestamp::now().as_second());
            tracing::warn!("{} is corrupt; it is kept as *{ending}, and history starts again", path.display());
            for file in journal::files(&path).into_iter().filter(|file| file.exists()) {
                fs::rename(&file, format!("{}{ending}", file.display())).in_file(file.display())?;
            }
            load(namespace, writer, newest)?
        }
    };
    sync_folder(folder).in_file(folder.display())?;
    writer.journal_identity = Identity::at(&path).in_file(path.display())?;
    writer.applied_note = File::options().write(true).create(true).truncate(false).open(note).ok();
    Ok(state)
}

/// Fills the writer from the journal.
fn load(namespace: &Namespace, writer: &mut Writer, newest: Revision) -> rusqlite::Result<State> {
    let journal = Journal::open(&namespace.directory.state_path(journal::FILE_NAME), newest)?;
    let state = journal.state()?;
    let (_, applied) = applied::read(&namespace.directory.state_path(applied::FILE_NAME));
    let unsynced = journal.unsynced()?;
    let mut unfinished = HashMap::new();
    if let Some(first) = unsynced.iter().map(|it| it.since).min() {
        let mut recent = journal.all_changes_after(first.previous().max(applied.removals))?;
        recent.added.retain(|row| row.revision > applied.additions);
        for Unsynced { file, since, swap } in &unsynced {
            let change = recent.filtered(|row| row.file == *file && row.revision >= *since);
            if change.is_empty() {
                continue;
            }
            // A whole file that was staged and committed only needs putting in place.
            let content = |path| digest(fs::read(path).ok().as_deref());
            if *swap == Some((content(namespace.directory.path(file)), content(namespace.directory.staged_path(file))))
            {
                let _ = namespace.directory.swap(file);
            }
            unfinished.insert(file.clone(), change);
        }
    }
    *writer = Writer {
        requests: journal.recent_requests(REMEMBERED_REQUESTS)?.into_iter().collect(),
        journal: Some(journal),
        unsynced: unsynced.into_iter().map(|it| it.file).collect(),
        unfinished,
        settling: writer.settling,
        ..Writer::default()
    };
    Ok(state)
}
