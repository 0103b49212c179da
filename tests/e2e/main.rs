//! Tests that need more than a case file can say: a module for each topic, in one binary to save linking.

mod lifecycle;
