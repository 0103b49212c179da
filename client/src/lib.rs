//! The client library of plkb, under both the `plkb` command and the MCP server.
//!
//! A [`Client`] finds the daemon, starts it if need be, and has a typed method for each call:
//!
//! ```no_run
//! use plkb::proto::{AssertRequest, QueryRequest};
//!
//! # async fn example() -> plkb::Result<()> {
//! let client = plkb::Client::new(plkb::Options::default())?;
//! client.assert(AssertRequest { term: "owns(ann, billing)".into(), ..Default::default() }).await?;
//! let mut rows = client.query(QueryRequest { goal: "owns(Who, billing)".into(), ..Default::default() }).await?;
//! while let Some(batch) = rows.next().await? {
//!     for row in &batch {
//!         println!("{}", plkb::values::text(&row.values[0]));
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! [`tools`] has the same operations by name, with JSON in and out.

mod autostart;
mod client;
mod daemon;
mod error;
mod explain;
mod fol;
pub mod integers;
mod kb;
pub mod llm;
pub mod memory;
mod solve;
pub mod systemd;
pub mod tables;
pub mod tools;
mod transport;
pub mod values;

pub use autostart::sibling_program;
pub use client::{Client, Options};
pub use error::{Error, Outcome, Result};
pub use fol::FormulaError;
pub use kb::{Answer, Rows, Upload};
pub use plkb_proto as proto;
pub use transport::Replies;
