//! Typed memory's facts, patterns and exports, as JSON and as text.

pub mod facts;
pub mod formats;
pub mod patterns;

pub use crate::calls::memory::{Export, Solutions};
