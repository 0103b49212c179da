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

/// Runs `read` on the term's text, which lives no longer. `None` if the term is not of the kinds.
pub unsafe fn with_text<T>(term: term_t, kinds: u32, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let (mut length, mut text) = (0, std::ptr::null_mut());
    // SAFETY: on success the engine's buffer holds `length` bytes until its next conversion.
    unsafe {
        PL_get_nchars(term, &mut length, &mut text, kinds | REP_UTF8 | BUF_DISCARDABLE)
            .succeeded()
            .then(|| read(if length == 0 { &[] } else { std::slice::from_raw_parts(text.cast(), length) }))
    }
}

/// `kind` is `PL_ATOM` or `PL_STRING`. False if the stacks are full.
pub unsafe fn put_text(term: term_t, kind: u32, text: &str) -> bool {
    let encoding = if text.is_ascii() { REP_ISO_LATIN_1 } else { REP_UTF8 };
    // SAFETY: the engine copies the text.
    unsafe { PL_put_chars(term, (kind | encoding) as c_int, text.len(), text.as_ptr().cast()).succeeded() }
}
