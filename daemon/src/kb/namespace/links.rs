//! The layer files and folders that can change with no event in a watched folder: symbolic links, and files with a
//! second name. Each call looks at these. Usually there are none.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::os::files::Identity;
use crate::store::disk::Stamp;
use crate::store::layer::LayerFile;

/// Each path with its file, which is `None` for a folder, and with what it led to at the last look.
#[derive(Clone, Default)]
pub struct Links(HashMap<PathBuf, (Option<LayerFile>, Target)>);

/// What a path leads to. Two are equal if it is the same folder, or the same version of a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Missing,
    Folder(Option<Identity>),
    File { stamp: Stamp, is_recent: bool },
}

impl Target {
    pub fn at(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Self::Folder(Identity::at(path).ok().flatten()),
            Ok(found) => Self::File { stamp: Stamp::from(&found), is_recent: Stamp::from(&found).is_recent() },
            Err(_) => Self::Missing,
        }
    }
}

impl Links {
    /// Call it before a file is read, or a folder is watched.
    pub fn note(&mut self, path: PathBuf, file: Option<&LayerFile>) {
        if fs::symlink_metadata(&path).is_ok_and(|it| it.is_symlink() || (it.is_file() && it.nlink() > 1)) {
            let target = Target::at(&path);
            self.0.insert(path, (file.cloned(), target));
        } else {
            self.0.remove(&path);
        }
    }

    /// Those that may have changed, as they are now.
    pub fn changed(mut self) -> Self {
        self.0.retain(|path, (_, target)| {
            let before = std::mem::replace(target, Target::at(path));
            before != *target || matches!(before, Target::File { is_recent: true, .. })
        });
        self
    }

    /// Takes in what has [`Self::changed`]. Returns each file, and whether a save seems to have just emptied it.
    pub fn update(&mut self, changed: Self) -> Vec<(Option<LayerFile>, bool)> {
        let is_emptied = |target: &Target| matches!(target, Target::File { stamp, is_recent: true } if stamp.size == 0);
        let files = changed.0.values().map(|(file, target)| (file.clone(), is_emptied(target))).collect();
        self.0.extend(changed.0);
        files
    }
}
