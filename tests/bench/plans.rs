//! Best plans.

use crate::Benchmark;

pub const BENCHMARKS: &[Benchmark] = &[];
