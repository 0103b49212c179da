//! Keeps a namespace's index in step with its clauses.
//!
//! A write only notes which clauses it touched, and the next memory call catches up. A namespace
//! whose memory nobody uses pays nothing, and ordinary facts cost nothing until someone searches.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::mem;
use std::path::PathBuf;

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::batch::{BATCH_CLAUSES, names, stored_fields};
use super::constraints::{self, main_clause};
use super::index::{self, Index};
use super::meaning::Background;
use super::ordinary;
use super::shape::{self, DETAIL, Detail, NEVER, member};
use crate::clause::{Clause, ClauseId, Kind, Predicate, Revision};
use crate::error::{Error, InFile, Result};
use crate::kb::{Namespace, Observer};
use crate::os::heap;
use crate::store::disk::Directory;
use crate::store::state::{Change, Row, State};

const FILES: [&str; 2] = ["search.db", "search.db-journal"];
/// Past this many, comparing the whole index with the clauses is as quick.
const MAX_TOUCHED: usize = 50_000;

#[derive(Default)]
pub struct Mirror {
    /// Changed only while the namespace's state is locked, so that the two agree.
    pending: Mutex<Pending>,
    /// Taken out while it changes, so that a call which is dropped half way leaves none.
    index: tokio::sync::Mutex<Option<Index>>,
    pub(super) embedding: Background,
}

/// What the index may lack.
#[derive(Default)]
struct Pending {
    /// The typed facts and details that writes have added or removed. `None` if any may have changed.
    touched: Option<Vec<ClauseId>>,
    /// The same for ordinary facts.
    ordinary: Option<Vec<ClauseId>>,
    constraints_changed: bool,
    /// The clauses that details list as parts of constraints.
    members: HashSet<ClauseId>,
    /// The clauses that disputes name. `None` once a change has touched one of them, or a dispute.
    under_dispute: Option<HashSet<ClauseId>>,
}

/// Which facts a call needs.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Typed,
    All,
}

/// Where to look for the index. Each is tried if the one before fails, as on a full disk.
#[derive(Clone, Copy, PartialEq)]
enum Location {
    File,
    NewFile,
    Memory,
}

enum Fault {
    Index(rusqlite::Error),
    Other(Error),
}

impl Observer for Mirror {
    fn changed(&self, change: Option<&Change>) {
        let Pending { touched, ordinary, constraints_changed, members, under_dispute } = &mut *self.pending.lock();
        let Some(change) = change else { return (*touched, *ordinary, *under_dispute) = (None, None, None) };
        under_dispute
            .take_if(|ids| change.rows().any(|row| row.clause.disputes().is_some() || ids.contains(&row.clause.id)));
        let is_typed = |row: &&Row| is_indexed(&row.clause.predicate, row.clause.kind);
        let is_ordinary = |row: &&Row| !row.file.is_of_source() && is_ordinary(&row.clause.predicate, row.clause.kind);
        let is_constraint = |row: &Row| row.clause.predicate == *NEVER || members.contains(&row.clause.id);
        *constraints_changed |= touched.is_some() && change.rows().any(is_constraint);
        note(touched, change.rows().filter(is_typed).map(|row| row.clause.id));
        note(ordinary, change.rows().filter(is_ordinary).map(|row| row.clause.id));
    }

    /// The index's free pages may hold forgotten text, so it is deleted. The next call rebuilds it.
    fn erase_retracted(&self, directory: &Directory) -> Result<()> {
        let mut slot = self.index.blocking_lock();
        *slot = None;
        remove_index_files(directory).in_file(FILES[0])
    }
}

fn note(touched: &mut Option<Vec<ClauseId>>, ids: impl Iterator<Item = ClauseId>) {
    if let Some(touched) = touched {
        touched.extend(ids.take(MAX_TOUCHED + 1));
    }
    touched.take_if(|ids| ids.len() > MAX_TOUCHED);
}

/// Runs `read` on the index, once it has the typed facts of every acknowledged write. Returns that revision too.
pub(super) async fn with_index<T>(
    namespace: &Namespace,
    client: &str,
    read: impl FnMut(&Index) -> index::Result<T>,
) -> Result<(T, u64)> {
    take_turn(namespace, client, Scope::Typed, read).await
}

/// The same with the ordinary facts too. Many are added over several turns, so that other calls get in between.
pub(super) async fn with_whole_index<T>(
    namespace: &Namespace,
    client: &str,
    mut read: impl FnMut(&Index) -> index::Result<T>,
) -> Result<(T, u64)> {
    loop {
        let if_whole = |index: &Index| index.backlog.is_empty().then(|| read(index)).transpose();
        if let (Some(found), revision) = take_turn(namespace, client, Scope::All, if_whole).await? {
            return Ok((found, revision));
        }
        tokio::task::yield_now().await;
    }
}

async fn take_turn<T>(
    namespace: &Namespace,
    client: &str,
    scope: Scope,
    mut read: impl FnMut(&Index) -> index::Result<T>,
) -> Result<(T, u64)> {
    let mut slot = namespace.observer::<Mirror>().index.lock().await;
    let exists = namespace.exists();
    let mut location = if exists { Location::File } else { Location::Memory };
    loop {
        let attempt = async {
            let mut index = slot.take().map_or_else(|| open_index(namespace, location), Ok)?;
            let revision = catch_up(namespace, &mut index, client).await?;
            let found = block_in_place(|| {
                if scope == Scope::All {
                    catch_up_on_ordinary(namespace, &mut index)?;
                }
                index.together(&mut read)
            })?;
            *slot = exists.then_some(index);
            Ok((found, revision.0))
        };
        location = match (attempt.await, location) {
            (Ok(outcome), _) => return Ok(outcome),
            (Err(Fault::Other(error)), _) => return Err(error),
            (Err(Fault::Index(cause)), Location::Memory) => return Err(Error::storage("the search index", cause)),
            (Err(Fault::Index(cause)), failed) => {
                tracing::warn!("{}: rebuilding the search index: {cause}", namespace.name);
                if failed == Location::File { Location::NewFile } else { Location::Memory }
            }
        };
    }
}

fn remove_index_files(directory: &Directory) -> io::Result<()> {
    let remove = |path: PathBuf| {
        fs::remove_file(path).or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(()) } else { Err(e) })
    };
    FILES.into_iter().map(|name| directory.state_path(name)).try_for_each(remove)
}

fn open_index(namespace: &Namespace, location: Location) -> index::Result<Index> {
    namespace.observer::<Mirror>().changed(None);
    if location == Location::NewFile {
        // If it stays, opening it fails again.
        let _ = remove_index_files(&namespace.directory);
    }
    match location {
        Location::Memory => Index::in_memory(),
        Location::File | Location::NewFile => block_in_place(|| Index::open(&namespace.directory.state_path(FILES[0]))),
    }
}

async fn catch_up(namespace: &Namespace, index: &mut Index, client: &str) -> Result<Revision, Fault> {
    let Work { revision, gone, new, disputes_changed, mut constraints_changed } =
        namespace.with_state(|state| take_pending(namespace.observer(), state, index))?;
    if !disputes_changed.is_empty() {
        block_in_place(|| {
            index.together(|index| disputes_changed.iter().try_for_each(|&id| index.record_dispute(id)))
        })?;
    }
    if !gone.is_empty() {
        let remove = |index: &Index| gone.iter().try_fold(false, |listed, &id| Ok(index.remove(id)? || listed));
        constraints_changed |= block_in_place(|| index.together(remove))?;
    }
    for clauses in new.chunks(BATCH_CLAUSES) {
        let arguments = stored_fields(namespace, client, clauses).await?;
        let add = |index: &Index| {
            for (clause, arguments) in clauses.iter().zip(arguments) {
                if let Some(kind) = shape::type_of(&clause.predicate, clause.kind) {
                    index.add_fact(clause.id, &shape::fact_of(kind, clause, arguments))?;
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
        rebuild_constraints(namespace, index, client).await?;
    }
    Ok(revision)
}

fn take_pending(mirror: &Mirror, state: &State, index: &mut Index) -> index::Result<Work> {
    let mut pending = mirror.pending.lock();
    let mut disputes_changed = Vec::new();
    if pending.under_dispute.is_none() {
        let is_hidden = |&id: &ClauseId| state.find_in_force(id).is_none() && state.find(id).is_some();
        let hidden: HashSet<_> = state.marks.disputed().filter(is_hidden).collect();
        disputes_changed.extend(hidden.symmetric_difference(&index.disputed));
        (index.disputed, pending.under_dispute) = (hidden, Some(state.marks.disputed().collect()));
    }
    let touched = pending.touched.replace(Vec::new());
    let constraints_changed = mem::take(&mut pending.constraints_changed) || !disputes_changed.is_empty();
    note(&mut pending.ordinary, disputes_changed.iter().copied());
    drop(pending);
    let mut work = Work { revision: state.revision, constraints_changed, ..Work::default() };
    match touched {
        Some(ids) => work.look_up(state, ids),
        None => block_in_place(|| index.ids().map(|known| work.compare(state, known)))?,
    }
    work.look_up(state, disputes_changed.clone());
    Ok(Work { disputes_changed, ..work })
}

/// Adds the ordinary facts that writes have touched to the backlog, and indexes one batch of it.
fn catch_up_on_ordinary(namespace: &Namespace, index: &mut Index) -> index::Result<()> {
    let pending = &namespace.observer::<Mirror>().pending;
    let touched = pending.lock().ordinary.replace(Vec::new());
    match touched {
        Some(ids) => drop(index.backlog.splice(..0, ids.into_iter().rev())),
        None => index.backlog = ordinary::differences(index, namespace.with_state(ordinary::all))?,
    }
    let ids = index.backlog.split_off(index.backlog.len().saturating_sub(BATCH_CLAUSES));
    if index.backlog.is_empty() && index.backlog.capacity() > heap::MANY_CLAUSES {
        index.backlog = Vec::new();
        heap::trim();
    }
    if ids.is_empty() {
        return Ok(());
    }
    let found: Vec<_> = namespace.with_state(|state| {
        let members = &pending.lock().members;
        let is_shown = |id: &ClauseId| !members.contains(id) && !index.disputed.contains(id);
        ids.into_iter()
            .rev()
            .map(|id| (id, Some(id).filter(is_shown).and_then(|id| ordinary::find(state, id))))
            .collect()
    });
    index.together(|index| index.update_ordinary(found))
}

/// There are few, so any change to one redoes them all.
async fn rebuild_constraints(namespace: &Namespace, index: &mut Index, client: &str) -> Result<(), Fault> {
    let memberships = index.memberships()?;
    let groups = namespace.with_state(|state| {
        namespace.observer::<Mirror>().pending.lock().members =
            memberships.iter().filter_map(|(_, detail)| member(detail)).collect();
        constraints::gather(state, &memberships)
    });
    let main: Vec<_> = groups.iter().filter_map(|(_, clauses)| main_clause(clauses)).collect();
    let names =
        if main.is_empty() { vec![] } else { names(&mut namespace.writing_worker(client).await?, &main).await? };
    let replace = |index: &Index| {
        index.remove_prolog_constraints()?;
        groups.iter().zip(&main).zip(names).try_for_each(|(((handle, clauses), main), name)| {
            let fact = shape::constraint_of(handle, &name.unwrap_or_default(), clauses);
            index.add_prolog_constraint(main.id, clauses, &fact)
        })
    };
    Ok(block_in_place(|| index.together(replace))?)
}

/// What brings the index to a revision.
#[derive(Default)]
struct Work {
    revision: Revision,
    gone: Vec<ClauseId>,
    new: Vec<Clause>,
    /// The clauses that a dispute has begun or ceased to hide.
    disputes_changed: Vec<ClauseId>,
    constraints_changed: bool,
}

impl Work {
    fn look_up(&mut self, state: &State, touched: Vec<ClauseId>) {
        for id in touched {
            match state.find(id) {
                Some((_, entry)) if !is_indexed(&entry.predicate, entry.kind) => {}
                Some((file, entry)) => self.new.push(state.document(file).clause(entry)),
                None => self.gone.push(id),
            }
        }
    }

    fn compare(&mut self, state: &State, mut known: HashSet<ClauseId>) {
        let (mut seen, mut missing) = (HashSet::new(), Vec::new());
        for document in state.files.values() {
            let indexed = document.entries().filter(|entry| is_indexed(&entry.predicate, entry.kind));
            let new = indexed.filter(|entry| seen.insert(entry.id) && !known.remove(&entry.id));
            missing.extend(new.map(|entry| (entry.position, document.clause(entry))));
        }
        // Positions rise across all files, so this is the order in which they were stored.
        missing.sort_by_key(|&(position, _)| position);
        self.new.extend(missing.into_iter().map(|(_, clause)| clause));
        (self.gone, self.constraints_changed) = (known.into_iter().collect(), true);
    }
}

fn is_indexed(predicate: &Predicate, kind: Kind) -> bool {
    shape::type_of(predicate, kind).is_some() || (kind == Kind::Fact && *predicate == *DETAIL)
}

pub(super) fn is_ordinary(predicate: &Predicate, kind: Kind) -> bool {
    kind == Kind::Fact && !is_indexed(predicate, kind) && *predicate != *NEVER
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
