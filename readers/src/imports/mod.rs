//! What each file of Python, JavaScript, TypeScript, Rust or Go imports.

use crate::Fault;
use crate::tree::Tree;

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// The file's path, or in Go that of its package's folder.
    pub from: String,
    pub to: Target,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A path from the root.
    Path(String),
    /// Another project's package.
    External(String),
    /// The text of the import.
    Unresolved(String),
}

/// Keeps what it has parsed, under each file's [`Tree::version`].
#[derive(Default)]
pub struct Imports {}

impl Imports {
    /// Whether the file's name is that of code in one of the languages.
    pub fn is_code(file: &str) -> bool {
        let _ = file;
        false
    }

    /// Each target once, at the line that first imports it, in the order of the lines.
    pub fn read(&mut self, tree: &Tree, file: &str) -> Result<Vec<Import>, Fault> {
        let _ = (tree, file);
        Ok(Vec::new())
    }

    /// Drops all that was worked out from more than one file's own content. Called after [`crate::tree::Stale::Layout`].
    pub fn forget_layout(&mut self) {}
}
