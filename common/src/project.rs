//! Projects: folders with a `plkb.json`, which names their own knowledge base.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "plkb.json";

/// The nearest `plkb.json` at or above a folder. One that another user owns gives a warning instead.
pub fn find(folder: &Path, warnings: &mut Vec<String>) -> Option<PathBuf> {
    let found = folder.ancestors().map(|above| above.join(FILE_NAME)).find(|file| file.exists())?;
    let is_ours =
        |owner: std::io::Result<fs::Metadata>| owner.is_ok_and(|it| it.uid() == nix::unistd::geteuid().as_raw());
    if is_ours(fs::metadata(&found)) && is_ours(fs::symlink_metadata(&found)) {
        return Some(found);
    }
    warnings.push(format!("{} is ignored, since another user owns it", found.display()));
    None
}
