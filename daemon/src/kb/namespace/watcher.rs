//! Notices hand edits, with one inotify instance for all namespaces and no polling.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use plkb_common::locate::STATE_FOLDER;

use super::Namespace;
use crate::os::inotify::{Event, Folder, Inotify};
use crate::store::layer::{FOLDERS, LayerFile, SourceId};

pub struct Watcher {
    inotify: io::Result<Arc<Inotify>>,
    folders: Arc<Mutex<Folders>>,
}

type Folders = HashMap<Folder, Vec<(Weak<Namespace>, Interest)>>;

/// Why a namespace wants a folder's events.
#[derive(Clone, PartialEq)]
enum Interest {
    /// It is the namespace's directory (the prefix is empty) or one of its layers' folders.
    Layers { prefix: String },
    /// It holds this path, which a layer file links to, or which the namespace's directory will be below.
    Target { path: PathBuf, file: Option<LayerFile> },
    /// A source has looked into it. `prefix` is its path from that source's root, with a `/` unless it is empty.
    Source { source: SourceId, prefix: String },
}

impl Watcher {
    pub fn start() -> Self {
        let folders = Arc::<Mutex<Folders>>::default();
        let inotify = Inotify::new().map(Arc::new);
        if let Ok(inotify) = &inotify {
            let (inotify, folders) = (inotify.clone(), folders.clone());
            std::thread::spawn(move || {
                loop {
                    inotify.wait();
                    dispatch(&inotify, &folders);
                }
            });
        }
        Self { inotify, folders }
    }

    /// Returns once the namespaces have been told of every change so far. With none, it costs one system call.
    pub fn drain(&self) {
        self.inotify.iter().for_each(|inotify| dispatch(inotify, &self.folders));
    }

    /// Watches the folders that a namespace has now. It is called again whenever one appears or goes.
    pub fn watch(&self, namespace: &Arc<Namespace>) {
        let root = &namespace.directory.root;
        if !root.is_dir() {
            if let Some(path) = root.ancestors().take_while(|above| !above.exists()).last() {
                self.add_target(namespace, path, None);
            }
            return;
        }
        self.add(namespace, root, Interest::Layers { prefix: String::new() });
        for folder in FOLDERS.into_iter().filter(|folder| root.join(folder).is_dir()) {
            self.add(namespace, &root.join(folder), Interest::Layers { prefix: format!("{folder}/") });
        }
    }

    /// Watches where a layer file leads, if it is a link, so that a save there wakes waiters.
    pub fn watch_link(&self, namespace: &Arc<Namespace>, file: &LayerFile) {
        let path = namespace.directory.path(file);
        if let Some(target) = path.is_symlink().then(|| path.canonicalize().ok()).flatten() {
            self.add_target(namespace, &target, Some(file.clone()));
        }
    }

    /// Watches these folders below a source's root, in place of those before. Says whether any is new.
    pub fn watch_source(
        &self,
        namespace: &Arc<Namespace>,
        source: &SourceId,
        root: &Path,
        paths: &[String],
    ) -> io::Result<bool> {
        let (mut kept, mut has_new) = (HashSet::new(), false);
        for path in paths {
            let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
            let folder = root.join(path);
            match self.try_add(namespace, &folder, Interest::Source { source: source.clone(), prefix: prefix.clone() })
            {
                Ok((folder, is_new)) => {
                    has_new |= is_new;
                    kept.insert((folder, prefix));
                }
                Err(cause) if folder.is_dir() => return Err(cause),
                // It has gone, and its parent may not have been watched yet.
                Err(_) => has_new = true,
            }
        }
        self.forget_where(namespace, |folder, interest| {
            matches!(interest, Interest::Source { source: other, prefix } if other == source && !kept.contains(&(folder, prefix.clone())))
        });
        Ok(has_new)
    }

    pub fn forget(&self, namespace: &Arc<Namespace>) {
        self.forget_where(namespace, |_, _| true);
    }

    fn forget_where(&self, namespace: &Arc<Namespace>, is_over: impl Fn(Folder, &Interest) -> bool) {
        self.folders.lock().retain(|&folder, wanted| {
            wanted.retain(|(other, interest)| other.as_ptr() != Arc::as_ptr(namespace) || !is_over(folder, interest));
            self.inotify.iter().filter(|_| wanted.is_empty()).for_each(|inotify| inotify.unwatch(folder));
            !wanted.is_empty()
        });
    }

    fn add_target(&self, namespace: &Arc<Namespace>, path: &Path, file: Option<LayerFile>) {
        if let Some(folder) = path.parent() {
            self.add(namespace, folder, Interest::Target { path: path.to_owned(), file });
        }
    }

    fn add(&self, namespace: &Arc<Namespace>, folder: &Path, interest: Interest) {
        if let Some(cause) = self.try_add(namespace, folder, interest).err().filter(|_| folder.is_dir()) {
            namespace.cannot_be_watched(&cause.to_string());
        }
    }

    /// Also says whether the interest is new.
    fn try_add(&self, namespace: &Arc<Namespace>, folder: &Path, interest: Interest) -> io::Result<(Folder, bool)> {
        let mut folders = self.folders.lock();
        let folder = self.inotify.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?.watch(folder)?;
        let wanted = folders.entry(folder).or_default();
        let is_new =
            !wanted.iter().any(|(other, known)| other.as_ptr() == Arc::as_ptr(namespace) && *known == interest);
        wanted.extend(is_new.then(|| (Arc::downgrade(namespace), interest)));
        Ok((folder, is_new))
    }
}

/// The lock is held from reading an event until it is passed on, so that [`Watcher::drain`] misses none.
fn dispatch(inotify: &Inotify, folders: &Mutex<Folders>) {
    let mut folders = folders.lock();
    for event in inotify.events() {
        match event {
            Event::Lost => touch_all(folders.values().flatten()),
            Event::Gone(folder) => {
                inotify.unwatch(folder);
                touch_all(folders.remove(&folder).iter().flatten());
            }
            Event::Entry { folder, name, is_finished, is_open } => {
                for (namespace, interest) in folders.get(&folder).into_iter().flatten() {
                    let Some(namespace) = namespace.upgrade() else { continue };
                    if let Interest::Source { source, prefix } = interest {
                        namespace.touch_source(source, Some(format!("{prefix}{}", name.display())), is_open);
                    } else if let Some(file) = interest.file_named(&name) {
                        namespace.touch(file, is_finished);
                    }
                }
            }
        }
    }
}

impl Interest {
    /// What to read again after a change to this name in the folder, if anything. `Some(None)` is every file.
    fn file_named(&self, name: &OsStr) -> Option<Option<LayerFile>> {
        let is_folder = name == STATE_FOLDER || FOLDERS.iter().any(|folder| name == *folder);
        match self {
            Self::Layers { prefix } if prefix.is_empty() && is_folder => Some(None),
            Self::Layers { prefix } => LayerFile::new(&format!("{prefix}{}", name.display())).map(Some),
            Self::Target { path, file } => (path.file_name() == Some(name)).then(|| file.clone()),
            Self::Source { .. } => None,
        }
    }
}

fn touch_all<'a>(wanted: impl Iterator<Item = &'a (Weak<Namespace>, Interest)>) {
    for (namespace, interest) in wanted.filter_map(|(namespace, interest)| Some((namespace.upgrade()?, interest))) {
        match interest {
            Interest::Source { source, .. } => namespace.touch_source(source, None, false),
            _ => namespace.touch(None, true),
        }
    }
}
