//! What plkb's daemon and its clients must agree on.

pub mod config;
pub mod csv;
pub mod limits;
pub mod locate;
pub mod names;
pub mod project;
pub mod sentence_model;
pub mod sizes;
pub mod text;
pub mod warnings;
