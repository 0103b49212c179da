//! What a namespace's writers keep between writes.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;

use indexmap::IndexMap;
use tokio::sync::oneshot;

use crate::clause::{Clause, ClauseId, Revision};
use crate::error::{Error, Result};
use crate::kb::caller::Caller;
use crate::kb::receipt::Receipt;
use crate::os::files::Identity;
use crate::store::disk::Stamp;
use crate::store::journal::{Journal, RevisionInfo};
use crate::store::layer::LayerFile;
use crate::store::replaced::ReplacedFiles;
use crate::store::state::Change;

/// How many of the latest writes can be sent again and still be applied only once.
pub const REMEMBERED_REQUESTS: usize = 10_000;

/// What only the holder of the write lock touches.
#[derive(Default)]
pub struct Writer {
    /// `None` until the namespace exists, and while the journal cannot be opened.
    pub journal: Option<Journal>,
    pub journal_identity: Option<Identity>,
    /// The file of [`crate::store::applied`].
    pub applied_note: Option<File>,
    pub replaced: ReplacedFiles,
    /// Each file as it was when its document last matched it.
    pub stamps: HashMap<LayerFile, Stamp>,
    /// Files that are not yet known to be durable.
    pub unsynced: BTreeSet<LayerFile>,
    /// What was committed but may be missing from its file, because of a crash or of an editor that saved meanwhile.
    pub unfinished: HashMap<LayerFile, Change>,
    /// The first revision whose removals still wait for a large file to be rewritten.
    pub deferred_since: Option<Revision>,
    /// Hand edits that the journal could not take. They go in with the next commit.
    pub backlog: Vec<(Vec<RevisionInfo>, Change)>,
    /// The stored receipts of recent writes, by request id.
    pub requests: IndexMap<String, Vec<u8>>,
    pub trials: Trials,
    /// A task is waiting to sync the files.
    pub settling: bool,
    /// The daemon is stopping.
    pub closed: bool,
}

/// Which integrity rules can run on the stored clauses. A hand edit that could change that clears it.
#[derive(Default)]
pub struct Trials {
    /// For each rule that has been tried: the error that suspends it, if it has one.
    pub outcomes: HashMap<ClauseId, Option<Error>>,
    /// No rule that reads few clauses is left to try.
    pub small_rules_tried: bool,
}

impl Trials {
    pub fn suspended(&self) -> impl Iterator<Item = (ClauseId, &Error)> {
        self.outcomes.iter().filter_map(|(&id, outcome)| Some((id, outcome.as_ref()?)))
    }
}

/// An assert that waits for the write lock.
pub struct Queued {
    pub caller: Caller,
    pub file: LayerFile,
    pub clauses: Vec<Clause>,
    pub done: oneshot::Sender<Dequeued>,
}

pub enum Dequeued {
    Committed(Result<Receipt>),
    /// Its clauses, which need a transaction of their own.
    Returned(Vec<Clause>),
}
