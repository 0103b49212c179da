//! Where a knowledge base and its daemon's socket are.
//!
//! Neither depends on `XDG_*`: most MCP hosts strip those, and every client of a directory must
//! come to the same answer.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

/// The folder, inside a namespace's directory, for all that is not a layer file.
pub const STATE_FOLDER: &str = ".plkb";
/// Set for a daemon that a client starts, which ends once it has had no client for `daemonIdleMs`.
pub const STARTED_BY_CLIENT: &str = "PLKB_STARTED_BY_CLIENT";
/// The longest path that fits in `sockaddr_un`.
const MAX_SOCKET_PATH: usize = 107;

/// A knowledge base's directory and its daemon's socket. Both paths are absolute.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub kb_dir: PathBuf,
    pub socket: PathBuf,
}

impl Place {
    /// Flags beat the environment (`KB_DIR`, `PLKB_SOCKET`), which beats the config's `kbDir`.
    pub fn find(kb: Option<&Path>, socket: Option<&Path>, configured: Option<&Path>) -> io::Result<Self> {
        let kb_dir = kb
            .map(Path::to_owned)
            .or_else(|| env_path("KB_DIR"))
            .or_else(|| configured.map(Path::to_owned))
            .unwrap_or_else(default_kb_dir);
        let kb_dir = path::absolute(expand_home(&kb_dir))?;
        let socket = match socket.map(Path::to_owned).or_else(|| env_path("PLKB_SOCKET")) {
            Some(given) => path::absolute(expand_home(&given))?,
            None => default_socket(&kb_dir),
        };
        Ok(Self { kb_dir, socket })
    }

    /// Creates the directory and its state folder, mode 0700.
    pub fn create(&self) -> io::Result<()> {
        if let Some(parent) = self.kb_dir.parent() {
            fs::create_dir_all(parent)?;
        }
        create_private_dir(&self.kb_dir.join(STATE_FOLDER))
    }

    /// Where a daemon that a client started writes its log.
    pub fn log_file(&self) -> PathBuf {
        self.kb_dir.join(STATE_FOLDER).join("plkbd.log")
    }
}

/// The directory to use when none is named.
pub fn default_kb_dir() -> PathBuf {
    home().join(".local/share/plkb")
}

/// The socket lies in the directory that it serves, so that no two paths to one directory, and no
/// difference in environment, can lead to two daemons.
pub fn default_socket(kb_dir: &Path) -> PathBuf {
    kb_dir.join(STATE_FOLDER).join("socket")
}

/// Creates a directory and its missing parents, mode 0700.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Calls `bind` or `connect` with a name for the socket that is short enough for the kernel.
pub fn with_short_path<T>(socket: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (socket.parent(), socket.file_name()) {
        (Some(parent), Some(name)) if socket.as_os_str().len() > MAX_SOCKET_PATH => {
            let folder = File::open(parent)?;
            open(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        _ => open(socket),
    }
}

/// Another of plkb's programs: the one beside this executable, else the first on `PATH`.
pub fn sibling_program(name: &str) -> Option<PathBuf> {
    let beside = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let search_path = env::var_os("PATH").unwrap_or_default();
    let found =
        beside.into_iter().chain(env::split_paths(&search_path)).map(|dir| dir.join(name)).find(|p| p.is_file());
    found.and_then(|program| path::absolute(program).ok())
}

/// The user's home directory.
pub fn home() -> PathBuf {
    env::home_dir().unwrap_or_else(|| PathBuf::from("/"))
}

/// Where plkb keeps what it can make or fetch again. Nobody has to agree on this one.
pub fn cache_folder() -> PathBuf {
    let cache = env_path("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
    cache.unwrap_or_else(|| home().join(".cache")).join("plkb")
}

/// Replaces a leading `~` with the home directory.
pub fn expand_home(path: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| home().join(rest))
}

/// An environment variable as a path, unless it is unset or empty.
pub fn env_path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
