//! The files below a root. Readers reach the disk only through a [`Tree`], which notes all that they look at. So it
//! can say which folders to watch, and what a change in one of them makes stale.
//!
//! Paths are relative to the root, with `/` between names. The root itself is `""`.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use globset::{Glob, GlobBuilder};
use plkb_common::locate::STATE_FOLDER;

use crate::{Fault, FaultKind};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
/// File times advance in ticks, so a second edit this soon after the first may leave them as they are.
const CLOCK_TICK: Duration = Duration::from_millis(20);

pub struct Tree {
    root: PathBuf,
    max_file_bytes: u64,
    seen: RefCell<Seen>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    Folder,
    /// Only in a listing: elsewhere links are followed.
    Link,
}

/// A folder's entries, by name.
pub type Listing = Arc<[(String, Kind)]>;

/// What must be read again after some paths have changed.
#[derive(Debug, PartialEq)]
pub enum Stale {
    /// These files have new content, and no other file's rows depend on them.
    Files(Vec<String>),
    /// A file or folder came or went, or one changed that others depend on. The tree has forgotten its layout.
    Layout,
}

/// All keys are paths with no link before their last name.
#[derive(Default)]
struct Seen {
    entries: HashMap<String, Entry>,
    listings: HashMap<String, Listing>,
    contents: HashMap<String, Content>,
    versions_given: u64,
    /// The file whose rows are being made, and whether that has looked at any other.
    reading: Option<(String, bool)>,
    /// Whether a path was first looked at since the folders were last asked for.
    has_grown: bool,
}

#[derive(Clone, PartialEq)]
enum Entry {
    /// Also a pipe, a socket or a device.
    Absent,
    File,
    Folder {
        inode: u64,
    },
    Link(PathBuf),
}

struct Content {
    /// `None` once the file is known to have changed, or if it is too fresh for its times to tell.
    stamp: Option<[i64; 6]>,
    version: u64,
    /// Whether `version` is known to be that of the file as it is.
    is_current: bool,
    /// It was looked at for another file's sake, or for the choice of files.
    is_shared: bool,
}

impl Tree {
    /// `root` must be absolute, with no link in it.
    pub fn new(root: &Path, max_file_bytes: u64) -> Self {
        Self { root: root.into(), max_file_bytes, seen: RefCell::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `None` if nothing is there, or it lies outside the root.
    pub fn kind(&self, path: &str) -> Option<Kind> {
        let real = self.real_path(path).ok()?;
        match self.entry(&real) {
            Entry::File => Some(Kind::File),
            Entry::Folder { .. } => Some(Kind::Folder),
            Entry::Absent | Entry::Link(_) => None,
        }
    }

    /// The same path with its links followed, and without `.` and `..`. Nothing need be there.
    pub fn real_path(&self, path: &str) -> Result<String, Fault> {
        let outside = || {
            Fault::new(FaultKind::OutsideRoot, format!("it leads outside the root, {}", self.root.display()))
                .hint("A source reads only below its root, after links are followed.")
        };
        self.note_use(path);
        let mut rest: Vec<String> = path.rsplit('/').map(String::from).collect();
        let (mut real, mut links) = (String::new(), 0);
        while let Some(name) = rest.pop() {
            match name.as_str() {
                "" | "." => {}
                ".." if real.is_empty() => return Err(outside()),
                ".." => real.truncate(parent(&real).len()),
                // Each revision changes the journal, so reading it would make the next.
                STATE_FOLDER => {
                    return Err(Fault::new(FaultKind::OutsideRoot, format!("{STATE_FOLDER} holds plkb's own files")));
                }
                name => {
                    let next = join(&real, name);
                    let Entry::Link(target) = self.entry(&next) else {
                        real = next;
                        continue;
                    };
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(Fault::new(FaultKind::Unreadable, "its links lead in a circle"));
                    }
                    let mut target = target.as_path();
                    if target.is_absolute() {
                        target = target.strip_prefix(&self.root).map_err(|_| outside())?;
                        real.clear();
                    }
                    rest.extend(target.to_string_lossy().rsplit('/').map(String::from));
                }
            }
        }
        Ok(real)
    }

    pub fn list(&self, folder: &str) -> Result<Listing, Fault> {
        let real = self.real_path(folder)?;
        if let Some(known) = self.seen.borrow_mut().listings.get(&real) {
            return Ok(known.clone());
        }
        let listing = self.list_now(&real).map_err(unreadable)?;
        let mut seen = self.seen.borrow_mut();
        seen.has_grown = true;
        seen.listings.insert(real, listing.clone());
        Ok(listing)
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>, Fault> {
        self.version(file)?;
        let mut opened = File::open(self.root.join(self.real_path(file)?)).map_err(unreadable)?;
        let mut bytes = Vec::new();
        if opened.metadata().map_err(unreadable)?.size() > self.max_file_bytes {
            let detail = format!("it is over the limit of {} bytes (maxSourceFileBytes)", self.max_file_bytes);
            return Err(Fault::new(FaultKind::TooLarge, detail));
        }
        opened.read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }

    /// A number that stays the same only while the file's content does. What is worked out from a file can be kept
    /// under it. Asking counts as reading the file.
    pub fn version(&self, file: &str) -> Result<u64, Fault> {
        let real = self.real_path(file)?;
        if self.entry(&real) != Entry::File {
            return Err(match real.contains(char::REPLACEMENT_CHARACTER) {
                true => Fault::new(FaultKind::Unreadable, "its name is not UTF-8")
                    .hint("Rename it, or add exclude([Pattern])."),
                false => Fault::new(FaultKind::Missing, "there is no such file"),
            });
        }
        let seen = &mut *self.seen.borrow_mut();
        let is_shared = seen.reading.as_ref().is_none_or(|(own, _)| *own != real);
        let path = self.root.join(&real);
        let unread = Content { stamp: None, version: 0, is_current: false, is_shared };
        let content = seen.contents.entry(real).or_insert(unread);
        content.is_shared |= is_shared;
        if !std::mem::replace(&mut content.is_current, true) {
            let stamp = stamp_at(&path);
            if stamp.is_none() || stamp != content.stamp {
                seen.versions_given += 1;
                (content.stamp, content.version) = (stamp, seen.versions_given);
            }
        }
        Ok(content.version)
    }

    /// Runs what makes one file's rows. Also says whether that looked at any other path.
    pub fn for_file<T>(&self, file: &str, work: impl FnOnce() -> T) -> (T, bool) {
        self.seen.borrow_mut().reading = Some((file.to_owned(), false));
        let outcome = work();
        (outcome, self.seen.borrow_mut().reading.take().is_some_and(|(_, looked_further)| looked_further))
    }

    /// The folders in which a change can matter, unless they are the same as when last asked for.
    pub fn new_folders(&self) -> Option<Vec<String>> {
        let mut seen = self.seen.borrow_mut();
        std::mem::take(&mut seen.has_grown).then(|| {
            let is_folder =
                |path: &&str| path.is_empty() || matches!(seen.entries.get(*path), Some(Entry::Folder { .. }));
            let around = seen.entries.keys().map(|path| parent(path));
            let folders: BTreeSet<_> =
                around.chain(seen.listings.keys().map(String::as_str)).filter(is_folder).collect();
            folders.into_iter().map(String::from).collect()
        })
    }

    /// Takes in that something happened to these paths. With `None`, it compares all that it has seen with the disk.
    pub fn update(&self, changed: Option<&[String]>) -> Stale {
        let seen = &mut *self.seen.borrow_mut();
        // A folder may have been made anew with its old inode, and then it needs a new watch.
        seen.has_grown |= changed.is_none();
        let is_rearranged = match changed {
            Some(paths) => paths.iter().any(|path| self.has_come_or_gone(seen, path)),
            None => {
                seen.entries.iter().any(|(path, entry)| self.entry_now(path) != *entry)
                    || seen.listings.iter().any(|(folder, known)| self.list_now(folder).ok().as_ref() != Some(known))
            }
        };
        let edited: Vec<String> = match changed {
            Some(paths) => paths.iter().filter(|path| seen.contents.contains_key(*path)).cloned().collect(),
            None => {
                let differs = |path: &str, stamp| stamp_at(&self.root.join(path)).is_none_or(|now| Some(now) != stamp);
                let read = seen.contents.iter().filter(|(_, content)| content.is_current);
                read.filter(|(path, content)| differs(path, content.stamp)).map(|(path, _)| path.clone()).collect()
            }
        };
        let mut is_shared = false;
        for path in &edited {
            if let Some(content) = seen.contents.get_mut(path) {
                (content.stamp, content.is_current) = (None, false);
                is_shared |= content.is_shared;
            }
        }
        if !is_rearranged && !is_shared {
            return Stale::Files(edited);
        }
        seen.entries.clear();
        seen.listings.clear();
        seen.contents.retain(|_, content| std::mem::take(&mut content.is_current));
        Stale::Layout
    }

    fn has_come_or_gone(&self, seen: &Seen, path: &str) -> bool {
        let now = self.entry_now(path);
        let name = last_name(path);
        let listed = |listing: &Listing| {
            listing.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok().map(|at| listing[at].1)
        };
        seen.entries.get(path).is_some_and(|known| *known != now)
            || seen.listings.get(parent(path)).is_some_and(|listing| listed(listing) != now.kind())
            // A folder's permissions may have changed, or it may be a new one with the old one's inode.
            || (now.kind() == Some(Kind::Folder) && seen.entries.contains_key(path))
    }

    fn note_use(&self, path: &str) {
        if let Some((own, looked_further)) = &mut self.seen.borrow_mut().reading {
            *looked_further |= own != path;
        }
    }

    fn entry(&self, path: &str) -> Entry {
        let mut seen = self.seen.borrow_mut();
        if let Some(known) = seen.entries.get(path) {
            return known.clone();
        }
        let entry = self.entry_now(path);
        seen.has_grown = true;
        seen.entries.insert(path.to_owned(), entry.clone());
        entry
    }

    fn entry_now(&self, path: &str) -> Entry {
        let path = self.root.join(path);
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_file() => Entry::File,
            Ok(found) if found.is_dir() => Entry::Folder { inode: found.ino() },
            Ok(found) if found.is_symlink() => fs::read_link(&path).map_or(Entry::Absent, Entry::Link),
            _ => Entry::Absent,
        }
    }

    fn list_now(&self, folder: &str) -> io::Result<Listing> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.root.join(folder))? {
            let entry = entry?;
            let kind = match entry.file_type()? {
                found if found.is_file() => Kind::File,
                found if found.is_dir() => Kind::Folder,
                found if found.is_symlink() => Kind::Link,
                _ => continue,
            };
            entries.push((entry.file_name().to_string_lossy().into_owned(), kind));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(entries.into())
    }
}

impl Entry {
    fn kind(&self) -> Option<Kind> {
        match self {
            Self::Absent => None,
            Self::File => Some(Kind::File),
            Self::Folder { .. } => Some(Kind::Folder),
            Self::Link(_) => Some(Kind::Link),
        }
    }
}

/// The folder that holds a path.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The name of the file or folder itself.
pub fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A pattern of paths, in which `*` stays within one folder.
pub fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

fn stamp_at(path: &Path) -> Option<[i64; 6]> {
    let is_settled = |file: &Metadata| {
        let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        changed.elapsed().map_or(true, |age| age > CLOCK_TICK)
    };
    let file = fs::metadata(path).ok().filter(is_settled)?;
    Some([file.ino() as i64, file.size() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()])
}

fn unreadable(cause: io::Error) -> Fault {
    Fault::new(FaultKind::Unreadable, format!("it cannot be read: {cause}"))
}
