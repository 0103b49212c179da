//! Keeps a namespace's state, its journal and its files in agreement. docs/storage.md has the steps.
//!
//! All of it needs the namespace's `Writer`, and so runs under the write lock.

pub mod background;
pub mod commit;
pub mod journal;
pub mod lapses;
pub mod reconcile;
pub mod recover;
pub mod saves;
pub mod settle;
pub mod sources;
