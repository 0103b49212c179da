//! Files: telling one from another, and exchanging two in one step.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};

/// Differs after each restart of the machine, which loses whatever was written but not synced.
pub static BOOT_ID: LazyLock<Option<String>> =
    LazyLock::new(|| Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned()));

/// Tells a file from one that has taken its name, for as long as the first is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Identity(u64, u64);

impl Identity {
    /// `None` if nothing is there.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        match fs::metadata(path) {
            Ok(found) => Ok(Some(Self(found.dev(), found.ino()))),
            Err(error) if is_absence(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Adds the path to an error's message.
pub fn named(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}

/// Makes two files change places. Either may be absent, and a second call undoes the first.
pub fn exchange(path: &Path, staged: &Path) -> io::Result<()> {
    let rename = |how| renameat2(AT_FDCWD, staged, AT_FDCWD, path, how);
    let outcome = match rename(RenameFlags::RENAME_EXCHANGE) {
        Err(Errno::ENOENT) if staged.exists() => match rename(RenameFlags::RENAME_NOREPLACE) {
            Err(Errno::EEXIST) => rename(RenameFlags::RENAME_EXCHANGE),
            other => other,
        },
        Err(Errno::ENOENT) if path.exists() => return fs::rename(path, staged),
        Err(Errno::ENOENT) => Ok(()),
        other => other,
    };
    match outcome {
        Err(Errno::EINVAL | Errno::ENOSYS) => exchange_by_link(path, staged),
        other => Ok(other?),
    }
}

/// For file systems that cannot exchange two names.
fn exchange_by_link(path: &Path, staged: &Path) -> io::Result<()> {
    if !path.exists() {
        return fs::rename(staged, path);
    }
    // With the staged file's ending, so that whatever clears those after a crash clears this too.
    let held = staged.with_extension(format!("old.{}", staged.extension().unwrap_or_default().display()));
    let _ = fs::remove_file(&held);
    fs::hard_link(path, &held).or_else(|_| fs::copy(path, &held).map(drop))?;
    fs::rename(staged, path)?;
    fs::rename(&held, staged)
}
