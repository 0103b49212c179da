//! The gRPC interface of plkb, generated from the files in `plkb/v1`.

#![allow(clippy::large_enum_variant)]

pub mod facts;
mod references;

/// Goes up when a request gains a field that an older daemon would do harm by ignoring. `PingReply` has it.
pub const INTERFACE_VERSION: u32 = 3;

tonic::include_proto!("plkb.v1");
