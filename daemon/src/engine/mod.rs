//! The daemon's side of its Prolog children. It knows nothing of files or layers.

mod call;
mod log;
mod parent;
mod pool;
mod process;
mod queue;
mod zygote;

pub use call::{Call, Message};
pub use log::Step;
pub use pool::{Pool, Snapshot, Worker};
pub use process::{Process, spawn_child};
pub use queue::{FairQueue, Turn};
pub use zygote::Zygote;
