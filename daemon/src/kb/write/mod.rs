//! The one write path, and the tools that use it.

mod copies;
mod dispute;
mod group;
pub(super) mod integrity;
mod lazy_worker;
pub(super) mod matching;
mod new_ids;
mod preview;
mod prune;
mod rename;
mod revert;
mod shared_heads;
mod source_check;
mod sources;
mod suspension;
mod tools;
pub(super) mod transaction;
pub(super) mod vet;

pub use super::namespace::when::Ttl;
pub use prune::prune;
pub use rename::rename;
pub use revert::{restore, undo_by};
pub use sources::add_source;
pub use suspension::{rules_missing_clauses, suspended_rules};
pub use tools::{assert, load_file, reset_layer, retract, transact, write_file};
pub use transaction::begin;
