//! The lock file that lets only one daemon serve a directory. It holds that daemon's pid.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use plkb_common::locate::STATE_FOLDER;

use super::files::{Identity, named};

/// A killed daemon's lock outlives it by a moment.
const LOCK_WAIT: Duration = Duration::from_millis(300);

/// Open, and so locked, for as long as the process lives.
static LOCK: OnceLock<(PathBuf, Option<Identity>, File)> = OnceLock::new();

/// Fails if another daemon holds the lock.
pub fn acquire(kb_dir: &Path) -> io::Result<()> {
    let path = kb_dir.join(STATE_FOLDER).join("lock");
    let opened = File::options().read(true).write(true).create(true).truncate(false).open(&path);
    let mut file = opened.or_else(|cause| File::open(&path).map_err(|_| named(&path, cause)))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(cause)) => return Err(named(&path, cause)),
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_WAIT => std::thread::sleep(LOCK_WAIT / 10),
            Err(TryLockError::WouldBlock) => {
                let mut pid = String::new();
                file.read_to_string(&mut pid)?;
                let (pid, dir) = (pid.trim(), kb_dir.display());
                return Err(io::Error::other(format!(
                    "plkbd with pid {pid} already serves {dir}; `plkb stop` ends it"
                )));
            }
        }
    }
    // On a full or read-only disk, reads can go on without the pid.
    let _ = file.set_len(0).and_then(|()| writeln!(file, "{}", std::process::id()));
    let identity = Identity::at(&path)?;
    LOCK.get_or_init(|| (path, identity, file));
    Ok(())
}

/// Ends the daemon if its directory was moved or its lock deleted, since what is now at that path
/// may be another daemon's. It writes nothing more: to the next daemon this is a crash.
pub fn exit_if_lost() {
    if let Some((path, held, _)) = LOCK.get()
        && Identity::at(path).is_ok_and(|found| found != *held)
    {
        tracing::error!("{} was moved or deleted, so this daemon ends", path.display());
        std::process::exit(1);
    }
}
