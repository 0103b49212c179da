//! The first messages to and from a new process.

use std::ffi::OsString;
use std::path::PathBuf;

use plkb_common::limits::Limits;
use plkb_common::locate;
use serde::{Deserialize, Serialize};

use crate::os::confine::Confinement;

/// Which of our Prolog programs a parent runs.
#[derive(Clone, Copy, Debug)]
pub enum Program {
    /// Holds the knowledge base, and forks workers.
    Keeper,
    /// Holds only libraries, and forks a process for each one-off program.
    Zygote,
}

/// The daemon's first frame to a parent.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub daemon_pid: u32,
    pub limits: Limits,
    /// The [`cache_folder`], which a child has no environment to find. Serde takes only UTF-8 in a `PathBuf`.
    pub cache: OsString,
}

impl Setup {
    pub fn new(limits: &Limits) -> Self {
        Self { daemon_pid: std::process::id(), limits: limits.clone(), cache: cache_folder().into() }
    }
}

/// Where this user's saved states are kept.
pub fn cache_folder() -> PathBuf {
    locate::cache_folder().join("states")
}

/// A fork's first frame to the daemon.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub pid: u32,
    pub confinement: Confinement,
}
