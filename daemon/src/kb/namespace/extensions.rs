//! How features plug into the knowledge base.

use std::any::Any;

use crate::error::Result;
use crate::store::disk::Directory;
use crate::store::state::{Change, Row};

#[derive(Clone, Copy)]
pub struct Extensions {
    /// Each makes one observer for each namespace, which [`super::Namespace::observer`] finds by its type.
    pub observers: &'static [fn() -> Box<dyn Observer>],
    pub declarations: &'static [Declaration],
    /// Predicates whose facts hold the ids of other clauses, or their first digits. A rename updates them.
    pub naming_by_id: &'static [&'static str],
}

/// A feature's own state in one namespace.
pub trait Observer: Any + Send + Sync {
    /// Called for each change to the clauses in force while the state is locked, so it must only take note. `None`:
    /// anything may have changed.
    fn changed(&self, change: Option<&Change>);

    /// History is being pruned: delete any file that may still hold retracted text. It may block.
    fn erase_retracted(&self, directory: &Directory) -> Result<()>;
}

/// Facts that configure a feature. The engine checks each one, so they take no shortcut for plain facts.
pub struct Declaration {
    /// Of any arity.
    pub name: &'static str,
    /// Each fact defines a predicate, and so is vetted as a rule is: it may hide a library's.
    pub defines_predicate: bool,
    /// What to tell the writer of a new one.
    pub warning: fn(&Row) -> Option<&'static str>,
}

impl Extensions {
    pub fn declaration(&self, name: &str) -> Option<&Declaration> {
        self.declarations.iter().find(|declaration| declaration.name == name)
    }
}
