//! What the tests and benchmarks share: a throw-away knowledge base behind the real binaries, and
//! three ways to talk to it. Everything here panics on failure, as a test should.

pub mod grpc;
pub mod mcp;
pub mod models;
pub mod pattern;
pub mod processes;
pub mod project;
pub mod rig;
pub mod seeds;
pub mod stress;
pub mod waiting;

pub use grpc::{Answer, Grpc};
pub use mcp::Mcp;
pub use pattern::assert_matches;
pub use rig::{Rig, Run};
pub use seeds::for_seeds;
pub use waiting::{eventually, eventually_found};
