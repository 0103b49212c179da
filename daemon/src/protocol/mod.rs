//! What the daemon and its Prolog children say to each other. docs/engine.md describes it.
//!
//! A call is one [`Request`], then any number of events, then one reply. A key that is not declared here is an error.

mod bind;
pub mod event;
pub mod frame;
pub mod reading;
pub mod reply;
pub mod request;
pub mod startup;
mod step;
pub mod value;

pub use bind::Bind;
pub use request::Request;
pub use step::Step;
