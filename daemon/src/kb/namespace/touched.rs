//! The files that the watcher has seen change, until each is known to match the namespace's state.

use std::collections::{BTreeMap, HashMap};

use super::links::Links;
use crate::store::disk::Stamp;
use crate::store::layer::LayerFile;

#[derive(Default)]
pub struct Touched {
    /// `None` stands for all files.
    files: BTreeMap<Option<LayerFile>, Touch>,
    count: u64,
    /// A task will read the files shortly.
    pub is_scheduled: bool,
    /// The watcher does not work, so any file may have changed at any time.
    pub is_unwatched: bool,
    /// Each file as it was at its last commit. The watcher reports plkb's own writes too, and this tells them apart.
    pub committed: HashMap<LayerFile, Stamp>,
    pub links: Links,
}

/// The latest change to one file.
#[derive(Clone)]
pub struct Touch {
    pub file: Option<LayerFile>,
    /// False in the middle of a save, when the file may be empty or absent.
    pub is_finished: bool,
    number: u64,
}

impl Touched {
    pub fn add(&mut self, file: Option<LayerFile>, is_finished: bool) {
        self.count += 1;
        let is_finished = is_finished || file.is_none();
        self.files.insert(file.clone(), Touch { file, is_finished, number: self.count });
    }

    /// A save that the watcher has seen begin stays unfinished.
    pub fn add_links(&mut self, changed: Links) {
        for (file, is_emptied) in self.links.update(changed) {
            let is_finished = !is_emptied && self.files.get(&file).is_none_or(|touch| touch.is_finished);
            self.add(file, is_finished);
        }
    }

    pub fn all(&self) -> Vec<Touch> {
        self.files.values().cloned().collect()
    }

    /// The latest change to the same file, unless the file has been read since.
    pub fn latest(&self, touch: &Touch) -> Option<Touch> {
        self.files.get(&touch.file).cloned()
    }

    /// Notes that the file was read after this change. A later change stays.
    pub fn remove(&mut self, touch: &Touch) {
        if self.files.get(&touch.file).is_some_and(|latest| latest.number == touch.number) {
            self.files.remove(&touch.file);
        }
    }
}
