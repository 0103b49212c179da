//! A namespace's readers, and the changes that they have yet to take in.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::links::Target;
use crate::clause::{ClauseId, Kind};
use crate::engine::Reader;
use crate::os::files::Identity;
use crate::protocol::reply::Declared;
use crate::store::layer::SourceId;

/// Past this many changed paths, a source compares all its files with the disk instead.
const MAX_PATHS: usize = 10_000;

#[derive(Default)]
pub struct Sources {
    pending: Mutex<Pending>,
    /// Held while changes are taken in. Whoever holds the write lock must not wait for it.
    pub following: tokio::sync::Mutex<Following>,
}

#[derive(Default)]
struct Pending {
    changes: Changes,
    /// Until it is cleared, a call cannot go ahead without [`Sources::following`].
    is_behind: bool,
    is_scheduled: bool,
    /// What no watch covers: the roots that directives name, and the project's file. Each as it was at the last look.
    unwatched: Arc<HashMap<PathBuf, Target>>,
}

#[derive(Default)]
pub struct Changes {
    /// A source may have come or gone.
    pub declarations: bool,
    /// The namespace was loaded anew, so it may lack what the readers have sent.
    pub lost_facts: bool,
    pub every_file: bool,
    /// `None`: any path. With each path goes the time of its last write, while that is unfinished.
    pub paths: HashMap<SourceId, Option<HashMap<String, Option<Instant>>>>,
}

#[derive(Default)]
pub struct Following {
    /// What each directive that may declare a source says.
    pub directives: HashMap<ClauseId, Option<Arc<Declared>>>,
    pub project: Option<PathBuf>,
    pub sources: BTreeMap<SourceId, FollowedSource>,
}

/// One declared source.
pub struct FollowedSource {
    pub directive: ClauseId,
    pub declared: Arc<Declared>,
    /// With the folder that it is confined to.
    pub reader: Option<(Reader, Option<Identity>)>,
    /// No event would tell of its next change, so each call looks at it.
    pub is_unwatched: bool,
    /// The kernel would not watch all its folders.
    pub is_watch_refused: bool,
}

impl Sources {
    /// Notes some changes, and says whether a task must be started to take them in.
    pub fn note(&self, note: impl FnOnce(&mut Changes)) -> bool {
        let mut pending = self.pending.lock();
        note(&mut pending.changes);
        pending.is_behind = true;
        !std::mem::replace(&mut pending.is_scheduled, true)
    }

    pub fn unschedule(&self) {
        self.pending.lock().is_scheduled = false;
    }

    /// It costs one system call for each of the `unwatched` paths.
    pub fn is_behind(&self) -> bool {
        let unwatched = self.pending.lock().unwatched.clone();
        let has_moved = unwatched.iter().any(|(path, known)| Target::at(path) != *known);
        let mut pending = self.pending.lock();
        if has_moved {
            (pending.changes.declarations, pending.changes.every_file, pending.is_behind) = (true, true, true);
        }
        pending.is_behind
    }

    pub fn set_unwatched(&self, paths: impl Iterator<Item = PathBuf>) {
        self.pending.lock().unwatched = Arc::new(paths.map(|path| (path.clone(), Target::at(&path))).collect());
    }

    pub fn with_changes<T>(&self, look: impl FnOnce(&mut Changes) -> T) -> T {
        look(&mut self.pending.lock().changes)
    }

    /// After the changes that were taken are in. With `look_again`, the next call must look at the sources too.
    pub fn caught_up(&self, look_again: bool) {
        let mut pending = self.pending.lock();
        let Changes { declarations, lost_facts, every_file, paths } = &pending.changes;
        pending.is_behind = look_again || *declarations || *lost_facts || *every_file || !paths.is_empty();
    }
}

impl Changes {
    pub fn touch(&mut self, source: &SourceId, path: Option<String>, is_open: bool) {
        let paths = self.paths.entry(source.clone()).or_insert_with(|| Some(HashMap::new()));
        match paths.as_mut().filter(|paths| paths.len() < MAX_PATHS).zip(path) {
            Some((paths, path)) => drop(paths.insert(path, is_open.then(Instant::now))),
            None => *paths = None,
        }
    }
}

/// May say yes wrongly, which only costs time. A name can be spelt with escapes.
pub fn may_declare_source(kind: Kind, text: &str) -> bool {
    kind == Kind::Directive && (text.contains("source") || text.contains('\\'))
}
