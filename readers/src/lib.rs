//! Reads other programs' files as rows of values. It knows nothing of Prolog or gRPC.

mod fault;
pub mod tables;
mod value;

#[cfg(feature = "sources")]
pub mod documents;
#[cfg(feature = "sources")]
pub mod imports;
#[cfg(feature = "sources")]
pub mod source;
#[cfg(feature = "sources")]
pub mod tree;

pub use fault::{Fault, FaultKind};
pub use value::Value;
