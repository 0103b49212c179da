//! The one write path (`transaction.rs`), its checks, and a file for each kind of write.

mod add_source;
mod assert;
mod copied_from;
mod dispute;
mod files;
mod group;
pub(super) mod integrity;
mod lazy_worker;
pub(super) mod matching;
mod new_ids;
mod preview;
mod prune;
mod rename;
mod retract;
mod revert;
mod shared_heads;
mod source_check;
mod suspension;
mod timeline;
mod transact;
pub(super) mod transaction;
pub(super) mod vet;

pub use super::namespace::when::Ttl;
pub use add_source::add_source;
pub use assert::assert;
pub use files::{load_file, reset_layer, write_file};
pub use prune::prune;
pub use rename::rename;
pub use retract::retract;
pub use revert::{restore, undo_by};
pub use suspension::{rules_missing_clauses, suspended_rules};
pub use transact::transact;
pub use transaction::begin;
