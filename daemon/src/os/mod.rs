//! What the daemon needs from Linux: confinement, processes, files and locks. It knows nothing of clauses.

pub mod confine;
pub mod daemon_lock;
pub mod failpoint;
pub mod files;
pub mod heap;
pub mod inotify;
pub mod owned_child;
pub mod process;
pub mod socket;
pub mod solver;
