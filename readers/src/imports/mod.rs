//! What each file of Python, JavaScript, TypeScript, Rust or Go imports.

mod files;
mod go;
mod javascript;
mod python;
mod rust;
mod syntax;

use std::collections::HashSet;

use crate::Fault;
use crate::tree::{Tree, parent};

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

/// The kinds of import that do not run when their file is loaded. One import can be of both.
#[derive(Clone, Copy, Default)]
pub struct Kinds {
    /// Only a type checker follows it.
    pub type_only: bool,
    /// It runs later, if at all.
    pub deferred: bool,
}

impl Kinds {
    fn overlaps(self, other: Self) -> bool {
        (self.type_only && other.type_only) || (self.deferred && other.deferred)
    }
}

/// Keeps what it has parsed, under each file's [`Tree::version`].
#[derive(Default)]
pub struct Imports {
    skipped: Kinds,
    python: python::Python,
    javascript: javascript::JavaScript,
    rust: rust::Rust,
    go: go::Go,
}

enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
}

impl Language {
    fn of(file: &str) -> Option<Self> {
        match files::extension(file) {
            "py" | "pyi" => Some(Self::Python),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Some(Self::JavaScript),
            "rs" => Some(Self::Rust),
            "go" => Some(Self::Go),
            _ => None,
        }
    }
}

impl Imports {
    /// Leaves out the imports of these kinds.
    pub fn skipping(skipped: Kinds) -> Self {
        Self { skipped, ..Self::default() }
    }

    /// Whether the file's name is that of code in one of the languages.
    pub fn is_code(file: &str) -> bool {
        Language::of(file).is_some()
    }

    /// Each target once, at the line that first imports it, in the order of the lines.
    pub fn read(&mut self, tree: &Tree, file: &str) -> Result<Vec<Import>, Fault> {
        // The rows depend on other paths even when all that is needed of those is already cached.
        tree.kind("");
        let (from, mut found) = match Language::of(file) {
            Some(Language::Python) => (file, self.python.read(tree, file, self.skipped)?),
            Some(Language::JavaScript) => (file, self.javascript.read(tree, file, self.skipped)?),
            Some(Language::Rust) => (file, self.rust.read(tree, file)?),
            Some(Language::Go) => (go::package_path(parent(file)), self.go.read(tree, file)?),
            None => return Ok(Vec::new()),
        };
        found.sort_by_key(|(line, _)| *line);
        let mut seen = HashSet::from([Target::Path(from.to_owned())]);
        found.retain(|(_, to)| !seen.contains(to) && seen.insert(to.clone()));
        Ok(found.into_iter().map(|(line, to)| Import { from: from.to_owned(), to, line }).collect())
    }

    /// Drops all that was worked out from more than one file's own content. Called after [`crate::tree::Stale::Layout`].
    pub fn forget_layout(&mut self) {
        self.python.forget_layout();
        self.javascript.forget_layout();
        self.rust.forget_layout();
        self.go.forget_layout();
    }
}
