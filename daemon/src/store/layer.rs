//! Layers, and the files that belong to them.

use std::fmt;
use std::sync::Arc;

use plkb_common::names::{ID_RULE, is_id};

use crate::clause::ClauseId;
use crate::error::{Code, Error, Result, excerpt};

/// The folders of layer files.
pub const FOLDERS: [&str; 4] = ["core", "scratch", "agents", "sessions"];
/// No such folder exists. The journal has the facts of a source's file as `sources/NAME/ID/FILE`.
pub const SOURCES: &str = "sources";
const MAX_FILE_NAME: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    Core,
    Scratch,
    /// The facts of the sources of this name.
    Source(String),
    Agent(String),
    Session(String),
}

impl Layer {
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once(':') {
            None if text == "core" => Ok(Self::Core),
            None if text == "scratch" => Ok(Self::Scratch),
            Some(("source", name)) if is_id(name) => Ok(Self::Source(name.into())),
            Some(("agent", id)) if is_id(id) => Ok(Self::Agent(id.into())),
            Some(("session", id)) if is_id(id) => Ok(Self::Session(id.into())),
            _ => Err(Error::new(Code::InvalidLayer, format!("{:?} is not a layer", excerpt(text)))
                .hint(format!("Use core, scratch, agent:ID or session:ID, where ID is {ID_RULE}."))
                .argument("layer")),
        }
    }

    /// `None` for empty text, which means every layer.
    pub fn parse_filter(text: &str) -> Result<Option<Self>> {
        (!text.is_empty()).then(|| Self::parse(text)).transpose()
    }

    /// The one file of an agent or a session.
    pub fn file(&self) -> Option<LayerFile> {
        match self {
            Self::Core | Self::Scratch | Self::Source(_) => None,
            Self::Agent(id) => LayerFile::new(&format!("agents/{id}.pl")),
            Self::Session(id) => LayerFile::new(&format!("sessions/{id}.pl")),
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Core => out.write_str("core"),
            Self::Scratch => out.write_str("scratch"),
            Self::Source(name) => write!(out, "source:{name}"),
            Self::Agent(id) => write!(out, "agent:{id}"),
            Self::Session(id) => write!(out, "session:{id}"),
        }
    }
}

/// Tells one source from another: its name, and the start of its directive's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(Arc<str>);

impl SourceId {
    pub fn new(name: &str, directive: ClauseId) -> Self {
        Self(format!("{SOURCES}/{name}/{:.12}/", directive.to_string()).into())
    }

    /// Where the facts of one of its files are kept. For the empty path, that is the declaration of its predicate.
    pub fn file(&self, path: &str) -> LayerFile {
        LayerFile { folder: Folder::Sources, path: format!("{}{path}", self.0).into() }
    }

    pub fn has(&self, file: &LayerFile) -> bool {
        file.path.starts_with(&*self.0)
    }
}

/// In the order of their clauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Folder {
    Core,
    Scratch,
    Sources,
    Agents,
    Sessions,
}

/// A layer file's path within its namespace, or one file of a source. These sort in the order of their clauses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayerFile {
    folder: Folder,
    path: Arc<str>,
}

impl LayerFile {
    pub fn new(path: &str) -> Option<Self> {
        let (folder, name) = path.split_once('/').or((path == "core.pl").then_some(("core", path)))?;
        let index = FOLDERS.iter().position(|known| *known == folder)?;
        let stem = name.strip_suffix(".pl")?;
        let named_well = match folder {
            "agents" | "sessions" => is_id(stem),
            _ => {
                (1..=MAX_FILE_NAME).contains(&stem.len())
                    && !stem.starts_with('.')
                    && !stem.contains(|character: char| character == '/' || character.is_control())
            }
        };
        named_well.then(|| Self {
            folder: [Folder::Core, Folder::Scratch, Folder::Agents, Folder::Sessions][index],
            path: path.into(),
        })
    }

    /// From [`Self::as_str`], which may be a source's.
    pub fn stored(path: &str) -> Option<Self> {
        match path.splitn(4, '/').collect::<Vec<_>>()[..] {
            [SOURCES, _, _, _] => Some(Self { folder: Folder::Sources, path: path.into() }),
            _ => Self::new(path),
        }
    }

    /// From a caller's `path` argument.
    pub fn parse(path: &str) -> Result<Self> {
        Self::new(path.strip_prefix("./").unwrap_or(path)).ok_or_else(|| {
            Error::new(Code::PathNotAllowed, format!("{:?} is not a layer file", excerpt(path)))
                .hint("Use a relative path: scratch/NAME.pl, core.pl, core/NAME.pl, agents/ID.pl or sessions/ID.pl.")
                .argument("path")
        })
    }

    pub fn as_str(&self) -> &str {
        &self.path
    }

    pub fn layer(&self) -> Layer {
        let name = self.path.split('/').nth(1).unwrap_or_default();
        let id = || name.strip_suffix(".pl").unwrap_or(name).to_owned();
        match self.folder {
            Folder::Core => Layer::Core,
            Folder::Scratch => Layer::Scratch,
            Folder::Sources => Layer::Source(name.into()),
            Folder::Agents => Layer::Agent(id()),
            Folder::Sessions => Layer::Session(id()),
        }
    }

    pub fn is_of_source(&self) -> bool {
        self.folder == Folder::Sources
    }

    /// The path that people know it by: for a source's file, that from its root.
    pub fn shown(&self) -> &str {
        if self.is_of_source() { self.path.splitn(4, '/').last().unwrap_or_default() } else { &self.path }
    }

    /// Such files take asserts and retracts. Their facts are tried in the order they were written.
    pub fn is_agent_or_session(&self) -> bool {
        self.folder >= Folder::Agents
    }
}

impl fmt::Display for LayerFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.shown())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_sort_by_layer_then_name() {
        let paths = ["core.pl", "core/a.pl", "scratch/a.pl", "scratch/b.pl", "agents/z.pl", "sessions/a.pl"];
        assert!(paths.map(|path| LayerFile::new(path).unwrap()).is_sorted());
    }

    #[test]
    fn other_paths_are_no_layer_files() {
        for path in
            ["a.pl", "/core.pl", "scratch/../x.pl", "scratch/a/b.pl", "scratch/.a.pl", "agents/a b.pl", "core/a"]
        {
            assert_eq!(LayerFile::new(path), None, "{path}");
        }
    }
}
