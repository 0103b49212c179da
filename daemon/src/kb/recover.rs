//! Loading a namespace: from its journal, from what a crash left unfinished, and from its files,
//! which have the last word.

use std::collections::HashMap;
use std::fs::{self, File};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use plkb_common::names::DEFAULT_NAMESPACE;
use tokio::task::block_in_place;

use super::Namespace;
use super::commit::{REMEMBERED_REQUESTS, Writer};
use crate::engine::Snapshot;
use crate::error::{Error, InFile, Result};
use crate::store::disk::{Identity, create_folder, digest, sync_folder};
use crate::store::journal::{self, Journal, Unsynced};
use crate::store::marker;
use crate::store::state::State;
use crate::tenure;

/// In the names of journals that were set aside.
pub const SET_ASIDE: &str = ".corrupt-";
/// The keys of the warnings about the journal.
const UNOPENED: &str = "journal unopened";
const CORRUPT: &str = "journal corrupt";

impl Namespace {
    /// Never fails: without a journal the files are served, and writes are refused.
    pub(super) async fn recover(self: &Arc<Self>, writer: &mut Writer) {
        if writer.closed {
            return;
        }
        tenure::confirm();
        if !self.directory.root.is_dir() {
            if self.exists.swap(false, Ordering::AcqRel) {
                *writer = Writer { settling: writer.settling, ..Writer::default() };
                self.replace_state(State { revision: self.revision(), ..State::empty() });
                self.subscribers.tell(None, &[]);
            }
            return self.watcher.watch(self);
        }
        match block_in_place(|| self.open_journal(writer)) {
            Ok(state) => self.replace_state(state),
            Err(error) => {
                tracing::warn!("{}: {error}", self.name);
                let warning = format!("Only the files are loaded, and writes are refused: {error}");
                self.state.write().warnings.insert(UNOPENED.into(), warning);
            }
        }
        self.exists.store(true, Ordering::Release);
        if !self.is_loaded() && *self.name == *DEFAULT_NAMESPACE {
            // The engine loads what the journal has while the files are compared with it.
            self.load_into(&self.pool);
        }
        self.reread_all(writer).await;
        block_in_place(|| self.directory.unstage_all());
        self.subscribers.tell(None, &[]);
        self.settle_soon(writer);
    }

    fn replace_state(&self, state: State) {
        let mut current = self.state.write();
        *current = state;
        self.memory.note_anything();
        self.pool.unload(&self.name);
        self.forget_survey();
    }

    pub(super) fn needs_recovery(&self, writer: &Writer) -> bool {
        match writer.journal {
            Some(_) => {
                self.state.read().warnings.contains_key(CORRUPT)
                    || Identity::at(&self.directory.state_path(journal::FILE_NAME)).ok().flatten()
                        != writer.journal_identity
            }
            None => self.exists() || self.directory.root.is_dir(),
        }
    }

    /// Makes sure that there is a journal to commit to. This is what makes a new namespace.
    pub(super) fn create(self: &Arc<Self>, writer: &mut Writer) -> Result<()> {
        if writer.closed {
            return Err(
                Error::new("daemon_unavailable", "the daemon is stopping").hint("Nothing was changed. Try again.")
            );
        }
        if writer.journal.is_some() {
            return Ok(());
        }
        if self.exists() {
            let cause = self.state.read().warnings.get(UNOPENED).cloned();
            return Err(Error::storage("the journal", cause.as_deref().unwrap_or("it is not open")));
        }
        self.open_journal(writer)?;
        self.exists.store(true, Ordering::Release);
        self.watcher.watch(self);
        Ok(())
    }

    /// The error for a caller. A journal that turns out to be corrupt is replaced before the next write.
    pub(super) fn journal_failed(&self, cause: rusqlite::Error) -> Error {
        if journal::is_corrupt(&cause) {
            let warning = format!("The journal is corrupt ({cause}); the next write starts a new one from the files.");
            self.state.write().warnings.insert(CORRUPT.into(), warning);
            return Error::from(cause)
                .hint("No clause is lost, but history is. Try again: the next write starts a new journal.");
        }
        cause.into()
    }

    fn open_journal(&self, writer: &mut Writer) -> Result<State> {
        let (path, note) =
            (self.directory.state_path(journal::FILE_NAME), self.directory.state_path(marker::FILE_NAME));
        let folder = path.parent().unwrap_or(&self.directory.root);
        let newest = marker::read(&note).0.max(self.revision());
        writer.journal = None;
        create_folder(folder).in_file(folder.display())?;
        let known_corrupt = self.state.read().warnings.contains_key(CORRUPT);
        let state = match (!known_corrupt).then(|| self.load(writer, newest)) {
            Some(Ok(state)) => state,
            Some(Err(cause)) if !journal::is_corrupt(&cause) => return Err(cause.into()),
            _ => {
                let ending = format!("{SET_ASIDE}{}", jiff::Timestamp::now().as_second());
                tracing::warn!("{} is corrupt; it is kept as *{ending}, and history starts again", path.display());
                for file in journal::files(&path).into_iter().filter(|file| file.exists()) {
                    fs::rename(&file, format!("{}{ending}", file.display())).in_file(file.display())?;
                }
                self.load(writer, newest)?
            }
        };
        sync_folder(folder).in_file(folder.display())?;
        writer.journal_identity = Identity::at(&path).in_file(path.display())?;
        writer.marker = File::options().write(true).create(true).truncate(false).open(note).ok();
        Ok(state)
    }

    /// Fills the writer from the journal.
    fn load(&self, writer: &mut Writer, newest: u64) -> rusqlite::Result<State> {
        let journal = Journal::open(&self.directory.state_path(journal::FILE_NAME), newest)?;
        let state = journal.state()?;
        let (_, applied) = marker::read(&self.directory.state_path(marker::FILE_NAME));
        let unsynced = journal.unsynced()?;
        let mut unfinished = HashMap::new();
        if let Some(first) = unsynced.iter().map(|it| it.since).min() {
            let mut recent = journal.all_changes_after((first - 1).max(applied.removals))?;
            recent.added.retain(|row| row.revision > applied.additions);
            for Unsynced { file, since, swap } in &unsynced {
                let change = recent.filtered(|row| row.file == *file && row.revision >= *since);
                if change.is_empty() {
                    continue;
                }
                // A whole file that was staged and committed only needs putting in place.
                let content = |path| digest(fs::read(path).ok().as_deref());
                if *swap == Some((content(self.directory.path(file)), content(self.directory.staged_path(file)))) {
                    let _ = self.directory.swap(file);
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
}
