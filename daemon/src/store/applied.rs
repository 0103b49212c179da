//! A note of how far writes have reached their files during this boot.
//!
//! A killed daemon loses nothing that it wrote, synced or not. So after a mere kill, a recent clause
//! that is missing from its file was deleted by hand, and must not be put back. The note is never
//! synced: after a power loss it is from another boot, or gone, and recovery redoes everything.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::clause::Revision;
use crate::os::files::BOOT_ID;

pub const FILE_NAME: &str = "applied";

/// The last revisions whose additions, and whose removals, are all in the files.
#[derive(Clone, Copy, Default)]
pub struct Applied {
    pub additions: Revision,
    pub removals: Revision,
}

/// The newest revision that the note knows of, from whatever boot; and what holds for this boot.
pub fn read(path: &Path) -> (Revision, Applied) {
    let text = fs::read_to_string(path).unwrap_or_default();
    let words: Vec<&str> = text.split_whitespace().collect();
    let [boot, additions, removals] = words[..] else { return Default::default() };
    let number = |text: &str| Revision(text.parse().unwrap_or(0));
    let applied = Applied { additions: number(additions), removals: number(removals) };
    (applied.additions, if BOOT_ID.as_deref() == Some(boot) { applied } else { Applied::default() })
}

/// A failure only leaves an older note, which is safe.
pub fn write(note: &File, Applied { additions, removals }: Applied) {
    let boot = BOOT_ID.as_deref().unwrap_or("unknown");
    let _ = note.write_all_at(format!("{boot:36} {additions:020} {removals:020}\n").as_bytes(), 0);
}
