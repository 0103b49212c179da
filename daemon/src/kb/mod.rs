//! The knowledge base: its namespaces, the one write path, and what callers can ask of it.
//!
//! Each part imports only from those before it: `caller` and `receipt`, `namespace`, `parse`, `sync`,
//! `namespaces`, `write`, `read`. None of them names a feature: features plug in through [`Extensions`].

mod caller;
mod namespace;
mod namespaces;
pub mod parse;
pub mod read;
mod receipt;
mod sync;
pub mod write;

pub use caller::Caller;
pub use namespace::Namespace;
pub use namespace::disputes::warning as dispute_warning;
pub use namespace::extensions::{Declaration, Extensions, Observer};
pub use namespaces::Kb;
pub use receipt::Receipt;
