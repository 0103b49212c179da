//! Saves an edit that lands in a file just after it was replaced.
//!
//! A program that opened the old file before the exchange writes to it afterwards, when it has no
//! name any more. So each replaced file stays open for a moment, and is then looked at once more.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;

use super::disk::{Digest, Directory, Stamp, digest};
use super::layer::LayerFile;

/// Each is kept for at least this many later replacements, which take a few syncs each.
const MAX_HELD: usize = 64;

#[derive(Default)]
pub struct Displaced(VecDeque<Held>);

struct Held {
    file: LayerFile,
    opened: File,
    stamp: Stamp,
    content: Digest,
}

impl Displaced {
    /// Keeps the version that an exchange has just put aside. It should have this stamp and content.
    pub fn hold(&mut self, directory: &Directory, file: &LayerFile, stamp: Option<Stamp>, content: Digest) {
        if let (Some(stamp), Ok(opened)) = (stamp, File::open(directory.staged_path(file))) {
            self.0.push_back(Held { file: file.clone(), opened, stamp, content });
        }
        self.release_all_but(MAX_HELD, directory);
    }

    /// Carries any late edits over to the present files, where they are hand edits like any other.
    pub fn release(&mut self, directory: &Directory) {
        self.release_all_but(0, directory);
    }

    fn release_all_but(&mut self, kept: usize, directory: &Directory) {
        for held in self.0.drain(..self.0.len().saturating_sub(kept)) {
            if let Err(cause) = held.carry_over(directory) {
                tracing::warn!("{}: an edit made while it was being replaced is lost: {cause}", held.file);
            }
        }
    }
}

impl Held {
    fn carry_over(&self, directory: &Directory) -> io::Result<()> {
        let now = self.opened.metadata()?;
        // With a name, it is a file of its own, such as a hard-linked backup.
        if Stamp::from(&now) == self.stamp || now.nlink() > 0 || now.size() == 0 {
            return Ok(());
        }
        let mut bytes = Vec::new();
        (&self.opened).read_to_end(&mut bytes)?;
        match bytes.split_at_checked(self.stamp.size as usize) {
            Some((old, appended)) if digest(Some(old)) == self.content => {
                directory.open_to_append(&self.file)?.write_all(appended)
            }
            _ => fs::write(directory.path(&self.file), bytes),
        }
    }
}
