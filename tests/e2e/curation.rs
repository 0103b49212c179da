//! Disputes, lapses and repair.
