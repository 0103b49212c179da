//! Typed memory: facts given as data, and found again by pattern, by words or by entity.
//!
//! The facts are ordinary clauses (`shape`), written through the one write path (`writes`). Reads
//! are answered from an SQLite copy of them (`index`), which `mirror` keeps in step.

mod batch;
mod constraints;
mod export;
mod forget;
mod hydrate;
mod index;
mod mirror;
mod reads;
mod recall;
mod reflect;
mod remember;
mod search;
mod shape;
mod table;
mod tabulate;
mod words;
mod writes;

pub use mirror::Mirror;
pub use reads::{export, hydrate, reflect, tabulate, worlds};
pub use recall::recall;
pub use table::TableImport;
pub use writes::{forget, remember};
