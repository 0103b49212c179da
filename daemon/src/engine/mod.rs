//! The daemon's side of its Prolog children. It knows nothing of files or layers.

mod call;
mod idle;
mod log;
mod parent;
mod pool;
mod process;
mod queue;
mod reader;
mod worker;
mod zygote;

pub use call::{Call, Lookup, Message};
pub use idle::Idle;
pub use pool::{Pool, Snapshot};
pub use queue::{FairQueue, OWN_CLIENT};
pub use reader::{FileFacts, Reader, SourceReading};
pub use worker::{INTERNAL_TIME_LIMIT, Worker};
pub use zygote::{Fork, Zygote};
