//! Notices hand edits, with one inotify instance for all namespaces and no polling.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use plkb_common::locate::STATE_FOLDER;

use crate::store::disk::Directory;
use crate::store::layer::{FOLDERS, LayerFile};

/// A namespace, as the watcher needs it.
pub trait Watched: Send + Sync + 'static {
    fn directory(&self) -> &Directory;
    /// Has a file read again shortly. `None`: all of them.
    fn touch(self: &Arc<Self>, file: Option<LayerFile>);
    fn cannot_be_watched(&self, cause: &str);
}

pub struct Watcher<N> {
    inotify: Mutex<notify::Result<RecommendedWatcher>>,
    folders: Arc<Mutex<Folders<N>>>,
}

type Folders<N> = HashMap<PathBuf, Vec<(Weak<N>, Interest)>>;

/// Why a namespace wants a folder's events.
#[derive(Clone, PartialEq)]
enum Interest {
    /// It is the namespace's directory (the prefix is empty) or one of its layers' folders.
    Layers { prefix: String },
    /// It holds this path, which a layer file links to, or which the namespace's directory will be below.
    Target { path: PathBuf, file: Option<LayerFile> },
}

impl<N: Watched> Watcher<N> {
    pub fn start() -> Self {
        let folders = Arc::<Mutex<Folders<N>>>::default();
        let shared = folders.clone();
        let inotify = notify::recommended_watcher(move |event| dispatch(&shared, event));
        Self { inotify: Mutex::new(inotify), folders }
    }

    /// Watches the folders that a namespace has now. It is called again whenever one appears or goes.
    pub fn watch(&self, namespace: &Arc<N>) {
        let root = &namespace.directory().root;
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

    /// Watches where a layer file leads, if it is a link.
    pub fn watch_link(&self, namespace: &Arc<N>, file: &LayerFile) {
        let path = namespace.directory().path(file);
        if let Some(target) = path.is_symlink().then(|| path.canonicalize().ok()).flatten() {
            self.add_target(namespace, &target, Some(file.clone()));
        }
    }

    pub fn forget(&self, namespace: &Arc<N>) {
        let unwanted: Vec<_> = (self.folders.lock())
            .extract_if(|_, wanted| {
                wanted.retain(|(other, _)| other.as_ptr() != Arc::as_ptr(namespace));
                wanted.is_empty()
            })
            .collect();
        if let Ok(inotify) = self.inotify.lock().as_mut() {
            unwanted.iter().for_each(|(folder, _)| drop(inotify.unwatch(folder)));
        }
    }

    fn add_target(&self, namespace: &Arc<N>, path: &Path, file: Option<LayerFile>) {
        if let Some(folder) = path.parent() {
            self.add(namespace, folder, Interest::Target { path: path.to_owned(), file });
        }
    }

    fn add(&self, namespace: &Arc<N>, folder: &Path, interest: Interest) {
        // The kernel has one watch for a folder, whatever names it is known by.
        let Ok(folder) = folder.canonicalize() else { return };
        {
            let mut folders = self.folders.lock();
            let wanted = folders.entry(folder.clone()).or_default();
            if !wanted.iter().any(|(other, known)| other.as_ptr() == Arc::as_ptr(namespace) && *known == interest) {
                wanted.push((Arc::downgrade(namespace), interest));
            }
        }
        let failure = match self.inotify.lock().as_mut() {
            Ok(inotify) => inotify.watch(&folder, RecursiveMode::NonRecursive).err().map(|cause| cause.to_string()),
            Err(cause) => Some(cause.to_string()),
        };
        if let Some(cause) = failure.filter(|_| folder.is_dir()) {
            namespace.cannot_be_watched(&cause);
        }
    }
}

fn dispatch<N: Watched>(folders: &Mutex<Folders<N>>, event: notify::Result<Event>) {
    let folders = folders.lock();
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        // Events were lost.
        return touch_all(folders.values().flatten());
    };
    if matches!(event.kind, EventKind::Access(_)) {
        return;
    }
    for path in &event.paths {
        if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
            // A watched folder has itself gone.
            touch_all(folders.get(path).into_iter().flatten());
        }
        let name = path.file_name().unwrap_or_default();
        let is_folder = name == STATE_FOLDER || FOLDERS.iter().any(|folder| name == *folder);
        for (namespace, interest) in path.parent().and_then(|folder| folders.get(folder)).into_iter().flatten() {
            let touched = match interest {
                Interest::Layers { prefix } if prefix.is_empty() && is_folder => None,
                Interest::Layers { prefix } => match LayerFile::new(&format!("{prefix}{}", name.display())) {
                    Some(file) => Some(file),
                    None => continue,
                },
                Interest::Target { path, file } if path.file_name() == Some(name) => file.clone(),
                Interest::Target { .. } => continue,
            };
            if let Some(namespace) = namespace.upgrade() {
                namespace.touch(touched);
            }
        }
    }
}

fn touch_all<'a, N: Watched>(wanted: impl Iterator<Item = &'a (Weak<N>, Interest)>) {
    wanted.filter_map(|(namespace, _)| namespace.upgrade()).for_each(|namespace| namespace.touch(None));
}
