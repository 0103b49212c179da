//! Names files as a build's report should: from the project's folder, where there is a project.

use std::path::{Path, PathBuf};

use plkb_proto::Place;

use crate::kb::Namespace;
use crate::store::layer::{LayerFile, SourceId};

/// The paths from the project's folder to the namespace's, and to each source's root.
pub struct Places {
    namespace: PathBuf,
    roots: Vec<(SourceId, PathBuf)>,
}

impl Places {
    pub fn of(namespace: &Namespace) -> Self {
        let project = namespace.project();
        let inside = |folder: &Path| {
            project.as_ref().and_then(|it| folder.strip_prefix(it).ok()).unwrap_or(Path::new("")).to_owned()
        };
        let roots =
            namespace.with_state(|state| state.sources.iter().map(|(id, it)| (id.clone(), inside(&it.root))).collect());
        Self { namespace: inside(&namespace.directory.root.canonicalize().unwrap_or_default()), roots }
    }

    pub fn of_clause(&self, file: &LayerFile, line: u32) -> Place {
        match self.roots.iter().find(|(source, _)| source.has(file)) {
            Some((_, root)) => Place { file: root.join(file.shown()).display().to_string(), line },
            None if file.is_of_source() => Place { file: file.to_string(), line },
            None => self.within(file.shown(), line),
        }
    }

    /// For a path from the namespace's directory.
    pub fn within(&self, path: &str, line: u32) -> Place {
        Place { file: self.namespace.join(path).display().to_string(), line }
    }
}
