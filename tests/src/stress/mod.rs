//! Long runs that look for rare faults. Each panics at the first one, and else returns a line about what it did.

pub mod crowd;
pub mod integrity;
pub mod kills;
