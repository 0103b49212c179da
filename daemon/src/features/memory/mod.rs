//! Typed memory: facts given as data, and found again by pattern, by a question or by entity.
//!
//! The facts are ordinary clauses (`shape`), written through the one write path (`writes`). Reads
//! are answered from an SQLite copy of them (`index`), which `mirror` keeps in step. A search also finds the layers'
//! `ordinary` facts, and is ranked (`ranking`) by words (`search`) and, with a sentence model, by `meaning`.

mod batch;
mod constraints;
mod disputed;
mod export;
mod filter;
mod forget;
mod hydrate;
mod index;
mod meaning;
mod mirror;
mod misspelling;
mod models;
mod ordinary;
mod provenance;
mod ranking;
mod reads;
mod recall;
mod reflect;
mod remember;
mod search;
mod shape;
mod table;
mod tabulate;
mod terms;
mod vectors;
mod words;
mod writes;

pub use mirror::Mirror;
pub use reads::{export, hydrate, reflect, tabulate, worlds};
pub use recall::recall;
pub use shape::DETAIL_NAME;
pub use table::TableImport;
pub use writes::{forget, remember};

/// The first items of a reply's list, up to a size in bytes.
fn that_fit<T: prost::Message>(items: impl Iterator<Item = T>, bytes: usize) -> Vec<T> {
    const FRAMING: usize = 4;
    plkb_common::sizes::first_within(items, (u64::MAX, bytes as u64), |item| item.encoded_len() + FRAMING).collect()
}
