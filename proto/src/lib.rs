//! The gRPC interface of plkb, generated from the files in `plkb/v1`.

#![allow(clippy::large_enum_variant)]

pub mod facts;

tonic::include_proto!("plkb.v1");
