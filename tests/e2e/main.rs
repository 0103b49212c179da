//! Tests that need more than a case file can say: a module for each topic, in one binary to save linking.

mod crashes;
mod crowds;
mod datalog;
mod disks;
mod lifecycle;
mod model;
mod oracles;
mod round_trip;
mod supervision;
mod views;
