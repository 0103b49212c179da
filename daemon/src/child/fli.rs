//! SWI-Prolog's C interface, made the same for every version that we build against.
//!
//! `prolog/base/versions.pl` has the differences that Prolog code sees.

use std::ffi::c_int;

#[cfg(feature = "swipl")]
pub use swipl::fli::*;
// The `swipl` crate does not compile from 9.3.11 on. The bindings that it re-exports do.
#[cfg(not(feature = "swipl"))]
pub use swipl_fli::*;

/// From this version on, functions that returned an `int` return a `bool`. The library kept its
/// name and its interface number, so only the version tells.
pub const FIRST_WITH_BOOL: u32 = 90_311;

/// What a `PL_*` function returns to say whether it succeeded.
pub trait Status {
    fn succeeded(self) -> bool;
}

impl Status for c_int {
    fn succeeded(self) -> bool {
        self > 0
    }
}

impl Status for bool {
    fn succeeded(self) -> bool {
        self
    }
}

unsafe extern "C" {
    /// 9.0 takes an `int`, and reads the low half of the same register. So one binary serves both.
    pub fn PL_new_term_refs(count: usize) -> term_t;
}
