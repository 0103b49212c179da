//! Gives freed memory back to the system.

/// The clauses of a change or a load whose memory is worth giving back.
pub const MANY_CLAUSES: usize = 50_000;

/// For after work on a large file. The allocator keeps what was freed, which is then more than what is in use.
pub fn trim() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}
