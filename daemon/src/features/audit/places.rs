//! Names files as a build's report should: from the project's folder, where there is a project.

use std::path::PathBuf;

use plkb_proto::Place;

use crate::kb::Namespace;
use crate::store::layer::LayerFile;

/// Holds the path from the project's folder to the namespace's.
pub struct Places(PathBuf);

impl Places {
    pub fn of(namespace: &Namespace) -> Self {
        let folders = namespace.project().zip(namespace.directory.root.canonicalize().ok());
        Self(folders.and_then(|(project, own)| Some(own.strip_prefix(project).ok()?.into())).unwrap_or_default())
    }

    pub fn of_clause(&self, file: &LayerFile, line: u32) -> Place {
        if file.is_of_source() { Place { file: file.to_string(), line } } else { self.within(file.shown(), line) }
    }

    /// For a path from the namespace's directory.
    pub fn within(&self, path: &str, line: u32) -> Place {
        Place { file: self.0.join(path).display().to_string(), line }
    }
}
