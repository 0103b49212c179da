//! Tests that need more than a case file can say: a module for each topic, in one binary to save linking.

mod connecting;
mod crashes;
mod crowds;
mod datalog;
mod disks;
mod exports;
mod formats;
mod integrity;
mod language_models;
mod layout;
mod lifecycle;
mod logic;
mod model;
mod namespaces;
mod oracles;
mod order;
mod plain_facts;
mod planner;
mod programs;
mod proofs;
#[path = "../released/library.rs"]
mod released_library;
mod round_trip;
mod saves;
mod shim;
mod sources;
mod supervision;
mod units;
mod upgrades;
mod views;
