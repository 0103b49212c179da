//! Layers, and the files that belong to them.

use std::fmt;
use std::sync::Arc;

use plkb_common::names::{ID_RULE, is_id};

use crate::error::{Code, Error, Result, excerpt};

/// The folders of layer files, in the order of their clauses.
pub const FOLDERS: [&str; 4] = ["core", "scratch", "agents", "sessions"];
const MAX_FILE_NAME: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    Core,
    Scratch,
    Agent(String),
    Session(String),
}

impl Layer {
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once(':') {
            None if text == "core" => Ok(Self::Core),
            None if text == "scratch" => Ok(Self::Scratch),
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
            Self::Core | Self::Scratch => None,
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
            Self::Agent(id) => write!(out, "agent:{id}"),
            Self::Session(id) => write!(out, "session:{id}"),
        }
    }
}

/// A layer file's path within its namespace. These sort in the order of their clauses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayerFile {
    folder: u8,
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
        named_well.then(|| Self { folder: index as u8, path: path.into() })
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
        let id = || self.path[FOLDERS[usize::from(self.folder)].len() + 1..self.path.len() - ".pl".len()].to_owned();
        match self.folder {
            0 => Layer::Core,
            1 => Layer::Scratch,
            2 => Layer::Agent(id()),
            _ => Layer::Session(id()),
        }
    }

    /// Such files take asserts and retracts. Their facts are tried in the order they were written.
    pub fn is_agent_or_session(&self) -> bool {
        self.folder >= 2
    }
}

impl fmt::Display for LayerFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.path)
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
