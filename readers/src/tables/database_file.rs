//! Opens a SQLite file that another program may be using, without a lock and without writing.
//!
//! With no lock, a writer can change pages while they are read. So the files are compared before and after, and a
//! read that overlapped a change is done again.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::TableError;

const ATTEMPTS: usize = 5;
/// Long enough for an ordinary commit to end.
const PAUSE: Duration = Duration::from_millis(40);
/// Covers the database's count of changes, and the numbers that a write-ahead log changes when it starts over.
const HEADER_BYTES: u64 = 32;

pub fn read_unchanged<T>(path: &Path, read: impl Fn(&Connection) -> Result<T, TableError>) -> Result<T, TableError> {
    // SQLite keeps its other files beside the target of a link.
    let path = path.canonicalize().map_err(unreadable)?;
    for _ in 0..ATTEMPTS {
        let before = State::of(&path).map_err(unreadable)?;
        if !before.is_half_written {
            let result = open(&path, !before.log_header.is_empty()).map_err(unreadable).and_then(|it| read(&it));
            if State::of(&path).map_err(unreadable)? == before {
                return result;
            }
        }
        std::thread::sleep(PAUSE);
    }
    let hint = "try again when the write has ended; if the writer crashed, open the file once with sqlite3";
    Err(TableError::whole("the database is in the middle of a write", hint))
}

pub fn unreadable(cause: impl Display) -> TableError {
    TableError::whole(format!("the database cannot be read: {cause}"), "check that the sqlite3 program can read it")
}

/// What must stay the same during a read. The log may grow, since SQLite reads only the commits that it first saw.
#[derive(PartialEq)]
struct State {
    modified: SystemTime,
    header: Vec<u8>,
    log_header: Vec<u8>,
    is_half_written: bool,
}

impl State {
    fn of(path: &Path) -> io::Result<Self> {
        Ok(Self {
            modified: fs::metadata(path)?.modified()?,
            header: header_of(path)?,
            log_header: header_of(&beside(path, "-wal"))?,
            // A rollback journal starts with zeros, or is gone, unless the database has uncommitted pages.
            is_half_written: header_of(&beside(path, "-journal"))?.first().is_some_and(|&byte| byte != 0),
        })
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Empty if there is no such file.
fn header_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_file() => _ = File::open(path)?.take(HEADER_BYTES).read_to_end(&mut header)?,
        Ok(_) => return Err(io::Error::other("it, or its -wal or -journal file, is not an ordinary file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    Ok(header)
}

fn open(path: &Path, has_log: bool) -> rusqlite::Result<Connection> {
    // SQLite deletes the log of an empty database. `immutable` touches no other file, but so ignores a log.
    let has_pages = fs::metadata(path).is_ok_and(|file| file.len() > 0);
    let access = if has_log && has_pages { "vfs=unix-none" } else { "immutable=1" };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(format!("file:{escaped}?{access}"), flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // In exclusive mode the log's index is kept in memory, not in a `-shm` file. `unix-none` takes no real lock.
    database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY")?;
    Ok(database)
}
