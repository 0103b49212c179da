//! The screens of `plkb ui`.

use crate::Benchmark;

pub const BENCHMARKS: &[Benchmark] = &[];
