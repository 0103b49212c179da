//! Saves an edit that lands in a file just after it was replaced.
//!
//! A program that opened the old file before the exchange writes to it afterwards, when it has no
//! name any more. So each replaced file stays open for a moment, and is then looked at once more.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt};

use super::disk::{Digest, Directory, Stamp, digest};
use super::layer::LayerFile;
use super::split::line_start;

/// A file stays open until this many more have been replaced, which takes long enough for a late writer.
const MAX_HELD: usize = 64;

#[derive(Default)]
pub struct ReplacedFiles(VecDeque<Replaced>);

struct Replaced {
    file: LayerFile,
    opened: File,
    stamp: Stamp,
    /// How many of its bytes are dealt with, and their digest.
    carried: usize,
    content: Digest,
}

impl ReplacedFiles {
    /// Keeps the version that an exchange has just put aside. It should have this stamp and content.
    pub fn hold(&mut self, directory: &Directory, file: &LayerFile, stamp: Option<Stamp>, content: Digest) {
        if let (Some(stamp), Ok(opened)) = (stamp, File::open(directory.staged_path(file))) {
            self.0.push_back(Replaced { file: file.clone(), opened, stamp, carried: stamp.size as usize, content });
        }
        if self.0.len() > MAX_HELD
            && let Some(mut oldest) = self.0.pop_front()
        {
            oldest.carry_over(directory);
        }
    }

    /// Carries late appends over to the present files, where they are hand edits like any other.
    /// A file that is still being written to is kept for the next time.
    pub fn release(&mut self, directory: &Directory) {
        self.0.retain_mut(|held| held.carry_over(directory));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Replaced {
    /// Says whether it had changed.
    fn carry_over(&mut self, directory: &Directory) -> bool {
        self.try_carry_over(directory).unwrap_or_else(|cause| {
            tracing::warn!("{}: an edit made while it was being replaced is lost: {cause}", self.file);
            false
        })
    }

    fn try_carry_over(&mut self, directory: &Directory) -> io::Result<bool> {
        let now = self.opened.metadata()?;
        // If it still has a name, such as a hard-linked backup, the change was not meant for the layer.
        if Stamp::from(&now).without_name() == self.stamp.without_name() || now.nlink() > 0 {
            return Ok(false);
        }
        let mut bytes = vec![0; now.size() as usize];
        self.opened.read_exact_at(&mut bytes, 0)?;
        let is_known = |(start, _): &(&[u8], &[u8])| digest(Some(start)) == self.content;
        match bytes.split_at_checked(self.carried).filter(is_known) {
            Some((_, appended)) => {
                // A line that is half written waits, or a write of ours could land in the middle of it.
                let is_whole = appended.ends_with(b".");
                let lines = if is_whole { appended } else { &appended[..line_start(appended, appended.len())] };
                directory.open_to_append(&self.file)?.write_all(lines)?;
                self.carried += lines.len();
                self.content = digest(Some(&bytes[..self.carried]));
            }
            // Putting it back would undo every later write, so it is saved beside the present file.
            None => {
                let aside = directory.path(&self.file).with_extension("pl.conflict");
                fs::write(&aside, &bytes)?;
                tracing::warn!("{} was rewritten while it was being replaced; see {}", self.file, aside.display());
            }
        }
        self.stamp = Stamp::from(&now);
        Ok(true)
    }
}
