//! Tests that need more than a case file can say: a module for each topic, in one binary to save linking.

mod arithmetic;
mod connecting;
mod crashes;
mod crowds;
mod curation;
mod datalog;
mod disks;
mod exports;
mod formats;
mod hosts;
mod integrity;
mod language_models;
mod layout;
mod lifecycle;
mod logic;
mod meaning;
mod model;
mod namespaces;
mod oracles;
mod order;
mod plain_facts;
mod planner;
mod plans;
mod programs;
mod proofs;
mod recall;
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
