//! Plain language, by way of an optional language model.
//!
//! Only clients call a model; the daemon has no network. What a model writes is input like any
//! other: the daemon checks it, and its faults go back to the model for repair.

mod ask;
mod conversation;
mod extract;
mod http;
mod knowledge;
mod provider;
mod settings;
pub(crate) mod translate;

pub use ask::{Source, ask};
pub use provider::Provider;
pub use settings::Model;
