//! `plkb-embed`: turns sentences into vectors.
