//! Turns Prolog text into clauses, with a worker's help where the text is more than plain facts.

pub mod file;
pub mod text;

pub use text::{Clauses, ReadOptions, read_clauses};
