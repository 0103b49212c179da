//! Keeps a namespace's index in step with its clauses.
//!
//! A write only notes which clauses it touched, and the next memory call catches up. A namespace
//! whose memory nobody uses pays nothing.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::batch::{BATCH_CLAUSES, fields, names};
use super::constraints::{self, main_clause};
use super::index::{self, Index};
use super::remember::member;
use super::shape::{self, DETAIL, Detail, NEVER};
use crate::clause::{Clause, ClauseId, Kind, Predicate};
use crate::error::{Error, InFile, Result};
use crate::kb::Namespace;
use crate::store::state::{Change, State};

const FILES: [&str; 2] = ["search.db", "search.db-journal"];
/// Past this many, comparing the whole index with the clauses is as quick.
const MAX_TOUCHED: usize = 50_000;

#[derive(Default)]
pub struct Mirror {
    /// Read and added to under the namespace's state lock, so that it fits the state.
    arrears: Mutex<Arrears>,
    /// Taken out while it changes, so that a call which is dropped half way leaves none.
    index: tokio::sync::Mutex<Option<Index>>,
}

/// What the index may lack.
#[derive(Default)]
struct Arrears {
    /// `None`: anything.
    touched: Option<Vec<ClauseId>>,
    constraints_changed: bool,
    /// The clauses that details list as parts of constraints.
    members: HashSet<ClauseId>,
}

/// Where to look for the index. Each is tried if the one before fails, as on a full disk.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    File,
    NewFile,
    Memory,
}

enum Fault {
    Index(rusqlite::Error),
    Other(Error),
}

impl Mirror {
    /// For each change, while the state is locked for it.
    pub fn note(&self, change: &Change) {
        let Arrears { touched, constraints_changed, members } = &mut *self.arrears.lock();
        let Some(ids) = touched else { return };
        for clause in change.rows().map(|row| &row.clause) {
            ids.extend(is_indexed(&clause.predicate, clause.kind).then_some(clause.id));
            *constraints_changed |= clause.predicate == *NEVER || members.contains(&clause.id);
        }
        touched.take_if(|ids| ids.len() > MAX_TOUCHED);
    }

    /// For when the state is replaced as a whole.
    pub fn note_anything(&self) {
        self.arrears.lock().touched = None;
    }
}

impl Namespace {
    /// Runs `read` on the index, once it has every acknowledged write. Returns that revision too.
    pub(super) async fn with_index<T>(
        &self,
        client: &str,
        mut read: impl FnMut(&Index) -> index::Result<T>,
    ) -> Result<(T, u64)> {
        let mut slot = self.memory.index.lock().await;
        let exists = self.exists();
        let mut home = if exists { Home::File } else { Home::Memory };
        loop {
            let attempt = async {
                let mut index = slot.take().map_or_else(|| self.open_index(home), Ok)?;
                let revision = self.catch_up(&mut index, client).await?;
                let found = block_in_place(|| index.together(&mut read))?;
                *slot = exists.then_some(index);
                Ok((found, revision))
            };
            home = match (attempt.await, home) {
                (Ok(outcome), _) => return Ok(outcome),
                (Err(Fault::Other(error)), _) => return Err(error),
                (Err(Fault::Index(cause)), Home::Memory) => return Err(Error::storage("the search index", cause)),
                (Err(Fault::Index(cause)), failed) => {
                    tracing::warn!("{}: rebuilding the search index: {cause}", self.name);
                    if failed == Home::File { Home::NewFile } else { Home::Memory }
                }
            };
        }
    }

    /// Deletes the index, whose free pages may hold forgotten text. The next call rebuilds it.
    pub async fn erase_index(&self) -> Result<()> {
        let mut slot = self.memory.index.lock().await;
        *slot = None;
        self.remove_index_files().in_file(FILES[0])
    }

    fn remove_index_files(&self) -> io::Result<()> {
        let remove = |path: PathBuf| {
            fs::remove_file(path).or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(()) } else { Err(e) })
        };
        FILES.into_iter().map(|name| self.directory.state_path(name)).try_for_each(remove)
    }

    fn open_index(&self, home: Home) -> index::Result<Index> {
        self.memory.note_anything();
        if home == Home::NewFile {
            // If it stays, opening it fails again.
            let _ = self.remove_index_files();
        }
        match home {
            Home::Memory => Index::in_memory(),
            Home::File | Home::NewFile => block_in_place(|| Index::open(&self.directory.state_path(FILES[0]))),
        }
    }

    async fn catch_up(&self, index: &mut Index, client: &str) -> Result<u64, Fault> {
        let Work { revision, gone, new, mut constraints_changed } = self.take_arrears(index)?;
        if !gone.is_empty() {
            let remove = |index: &Index| gone.iter().try_fold(false, |listed, &id| Ok(index.remove(id)? || listed));
            constraints_changed |= block_in_place(|| index.together(remove))?;
        }
        for clauses in new.chunks(BATCH_CLAUSES) {
            let arguments = fields(&mut self.writing_worker(client).await?, &Vec::from_iter(clauses)).await?;
            let add = |index: &Index| {
                for (clause, arguments) in clauses.iter().zip(arguments) {
                    if let Some(kind) = shape::type_of(&clause.predicate, clause.kind) {
                        index.add_fact(Some(clause.id), &shape::fact_of(kind, clause, arguments))?;
                    } else if let Some(detail) = Detail::read(&arguments) {
                        constraints_changed |= member(&detail).is_some();
                        index.add_detail(clause.id, &detail)?;
                    }
                }
                Ok(())
            };
            block_in_place(|| index.together(add))?;
        }
        if constraints_changed {
            self.rebuild_constraints(index, client).await?;
        }
        Ok(revision)
    }

    fn take_arrears(&self, index: &Index) -> index::Result<Work> {
        let state = self.state.read();
        let mut arrears = self.memory.arrears.lock();
        let (touched, constraints_changed) = (arrears.touched.replace(Vec::new()), arrears.constraints_changed);
        arrears.constraints_changed = false;
        drop(arrears);
        let mut work = Work { revision: state.revision, gone: Vec::new(), new: Vec::new(), constraints_changed };
        match touched {
            Some(ids) => work.look_up(&state, ids),
            None => block_in_place(|| index.ids().map(|known| work.compare(&state, known)))?,
        }
        Ok(work)
    }

    /// There are few, so any change to one redoes them all.
    async fn rebuild_constraints(&self, index: &mut Index, client: &str) -> Result<(), Fault> {
        let memberships = index.memberships()?;
        let groups = {
            let state = self.state.read();
            self.memory.arrears.lock().members = memberships.iter().filter_map(|(_, detail)| member(detail)).collect();
            constraints::gather(&state, &memberships)
        };
        let main: Vec<_> = groups.iter().filter_map(|(_, clauses)| main_clause(clauses)).collect();
        let names =
            if main.is_empty() { vec![] } else { names(&mut self.writing_worker(client).await?, &main).await? };
        let replace = |index: &Index| {
            index.remove_prolog_constraints()?;
            groups.iter().zip(names).try_for_each(|((handle, clauses), name)| {
                index.add_fact(None, &shape::constraint_of(handle, &name.unwrap_or_default(), clauses))
            })
        };
        Ok(block_in_place(|| index.together(replace))?)
    }
}

/// What brings the index to a revision.
struct Work {
    revision: u64,
    gone: Vec<ClauseId>,
    new: Vec<Clause>,
    constraints_changed: bool,
}

impl Work {
    fn look_up(&mut self, state: &State, touched: Vec<ClauseId>) {
        for id in touched {
            match state.find(id) {
                Some((file, entry)) => self.new.push(state.document(file).clause(entry)),
                None => self.gone.push(id),
            }
        }
    }

    fn compare(&mut self, state: &State, mut known: HashSet<ClauseId>) {
        let mut seen = HashSet::new();
        for document in state.files.values() {
            let indexed = document.entries().filter(|entry| is_indexed(&entry.predicate, entry.kind));
            let new = indexed.filter(|entry| seen.insert(entry.id) && !known.remove(&entry.id));
            self.new.extend(new.map(|entry| document.clause(entry)));
        }
        (self.gone, self.constraints_changed) = (known.into_iter().collect(), true);
    }
}

fn is_indexed(predicate: &Predicate, kind: Kind) -> bool {
    shape::type_of(predicate, kind).is_some() || (kind == Kind::Fact && *predicate == *DETAIL)
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Index(cause)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
