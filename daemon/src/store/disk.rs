//! A namespace's directory: reading layer files, and changing them without overwriting an editor.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use plkb_common::locate::{STATE_FOLDER, create_private_dir};
use sha2::{Digest as _, Sha256};

use super::layer::{FOLDERS, LayerFile};
use crate::error::{Code, Error, Result};
use crate::os::failpoint;
use crate::os::files::{exchange, is_absence};

pub const DANGLING: &str = "it is a symbolic link that leads nowhere";
const STAGED_ENDING: &str = ".plkb-new";

/// Of a file's content. All zero for no file.
pub type Digest = [u8; 32];

pub fn digest(content: Option<&[u8]>) -> Digest {
    content.map_or([0; 32], |bytes| Sha256::digest(bytes).into())
}

/// Changes when a file does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    inode: u64,
    pub size: u64,
    modified: (i64, i64),
    /// No program can set this time, but a rename or a new link moves it too.
    changed: (i64, i64),
}

impl Stamp {
    /// What stays the same when the file is renamed.
    pub fn without_name(self) -> Self {
        Self { changed: (0, 0), ..self }
    }

    /// File times advance in ticks, so a second edit this soon may leave the stamp as it is.
    pub fn is_recent(&self) -> bool {
        const TICK: Duration = Duration::from_millis(20);
        let changed = UNIX_EPOCH + Duration::new(self.changed.0.max(0) as u64, self.changed.1 as u32);
        changed.elapsed().is_ok_and(|age| age < TICK)
    }
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.size(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

pub struct Directory {
    pub root: PathBuf,
}

impl Directory {
    pub fn path(&self, file: &LayerFile) -> PathBuf {
        self.root.join(file.as_str())
    }

    /// A file of the namespace that is not a layer file.
    pub fn state_path(&self, name: &str) -> PathBuf {
        self.root.join(STATE_FOLDER).join(name)
    }

    /// Has git ignore the state folder, if there is one. A `.gitignore` that is there already stays as it is.
    pub fn hide_state_from_git(&self) {
        // Without the file, git only lists more, so a failure stops nothing.
        let path = self.state_path(".gitignore");
        if !path.exists() && fs::write(&path, "*\n").is_err() {
            let _ = fs::remove_file(path);
        }
    }

    pub fn layer_files(&self) -> BTreeSet<LayerFile> {
        let in_folders = FOLDERS
            .iter()
            .flat_map(|folder| names_in(&self.root.join(folder)).map(move |name| format!("{folder}/{name}")));
        let paths = in_folders.chain(["core.pl".to_owned()]);
        let is_there = |file: &LayerFile| self.stamp(file).is_some() || self.path(file).is_symlink();
        paths.filter_map(|path| LayerFile::new(&path)).filter(is_there).collect()
    }

    /// `None` unless it is a regular file, or a link to one.
    pub fn stamp(&self, file: &LayerFile) -> Option<Stamp> {
        fs::metadata(self.path(file)).ok().filter(Metadata::is_file).map(|found| Stamp::from(&found))
    }

    /// The stamp is from before the reading, so an edit during it shows as a later change.
    pub fn read(&self, file: &LayerFile, max_bytes: u64) -> io::Result<Option<(Vec<u8>, Stamp)>> {
        // Without O_NONBLOCK, a named pipe would never open.
        let mut opened = match File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path(file)) {
            Err(error) if is_absence(&error) && self.path(file).is_symlink() => return Err(io::Error::other(DANGLING)),
            Err(error) if is_absence(&error) => return Ok(None),
            other => other?,
        };
        let found = opened.metadata()?;
        if !found.is_file() {
            return Ok(None);
        }
        if found.size() > max_bytes {
            return Err(io::Error::other(format!("it is over the limit of {max_bytes} bytes (maxUploadBytes)")));
        }
        let mut bytes = Vec::new();
        opened.read_to_end(&mut bytes)?;
        Ok(Some((bytes, Stamp::from(&found))))
    }

    /// Refuses a file that is a link, or whose folder is a link that leaves the directory.
    pub fn refuse_links(&self, file: &LayerFile) -> Result<()> {
        let path = self.path(file);
        let leaves = |folder: &Path| {
            let inside = |root: PathBuf| folder.canonicalize().is_ok_and(|real| real.starts_with(root));
            folder != self.root && folder.is_symlink() && !self.root.canonicalize().is_ok_and(inside)
        };
        if path.is_symlink() || path.parent().is_some_and(leaves) {
            return Err(Error::new(Code::PathNotAllowed, format!("{file} is reached through a symbolic link"))
                .hint("plkb reads through links but never writes through them. Use another file or layer."));
        }
        Ok(())
    }

    /// Opens a file for appending, and makes it if need be.
    pub fn open_to_append(&self, file: &LayerFile) -> io::Result<File> {
        let path = self.path(file);
        let open =
            || File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(&path);
        with_folder(&path, open)
    }

    /// Writes and syncs the next version of a file beside it, under a hidden name.
    pub fn stage(&self, file: &LayerFile, content: &[u8]) -> io::Result<Stamp> {
        let (path, staged) = (self.path(file), self.staged_path(file));
        self.unstage(file);
        let mut opened = with_folder(&path, || File::create_new(&staged))?;
        match fs::metadata(&path) {
            Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
            Ok(old) => {
                // A rename would get past a file that its owner has made read-only.
                nix::unistd::access(&path, nix::unistd::AccessFlags::W_OK)?;
                opened.set_permissions(old.permissions())?;
            }
            Err(_) => {}
        }
        failpoint::pass("stage")?;
        opened.write_all(content)?;
        opened.sync_all()?;
        failpoint::pass("staged")?;
        Ok(Stamp::from(&opened.metadata()?))
    }

    /// Where the next version waits, and where the last one lands when they change places.
    pub fn staged_path(&self, file: &LayerFile) -> PathBuf {
        let name = file.as_str().rsplit('/').next().unwrap_or_default();
        self.path(file).with_file_name(format!(".{name}{STAGED_ENDING}"))
    }

    pub fn unstage(&self, file: &LayerFile) {
        let _ = fs::remove_file(self.staged_path(file));
    }

    /// Removes what a crash left staged.
    pub fn unstage_all(&self) {
        for folder in FOLDERS.iter().map(|folder| self.root.join(folder)).chain([self.root.clone()]) {
            for name in names_in(&folder).filter(|name| name.starts_with('.') && name.ends_with(STAGED_ENDING)) {
                let _ = fs::remove_file(folder.join(name));
            }
        }
    }

    /// Makes a file and its staged version change places. Either may be absent, and a second call
    /// undoes the first.
    pub fn swap(&self, file: &LayerFile) -> io::Result<()> {
        exchange(&self.path(file), &self.staged_path(file))
    }

    /// Makes a file's content and name durable.
    pub fn sync(&self, file: &LayerFile) -> io::Result<()> {
        if self.stamp(file).is_some() {
            File::open(self.path(file))?.sync_data()?;
        }
        self.sync_name(file)
    }

    pub fn sync_name(&self, file: &LayerFile) -> io::Result<()> {
        self.path(file).parent().filter(|folder| folder.is_dir()).map_or(Ok(()), sync_folder)
    }
}

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Makes a folder and its missing parents, durably.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|above| !above.exists()).count();
    create_private_dir(folder)?;
    folder.ancestors().skip(1).take(missing).try_for_each(sync_folder)
}

/// The names in a folder, or none if it cannot be read.
pub fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok())
}

fn with_folder(path: &Path, open: impl Fn() -> io::Result<File>) -> io::Result<File> {
    match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_folder(folder).and_then(|()| open())
        }
        (opened, _) => opened,
    }
}
