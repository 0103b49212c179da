//! The layer files, the journal, and the daemon's picture of both. Nothing here talks to Prolog.

pub mod align;
pub mod applied;
mod conflicts;
pub mod disk;
pub mod document;
pub mod draft;
pub mod encoding;
pub mod journal;
pub mod layer;
mod mark_upkeep;
pub mod marks;
pub mod order;
pub mod past;
pub mod replaced;
pub mod sources;
pub mod splice;
pub mod split;
pub mod state;
pub mod torn_append;
