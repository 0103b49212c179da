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
//! [`tools`] has the same operations by name, with JSON in and out. Build each request with `..Default::default()`,
//! since later versions add fields.

mod autostart;
mod budget;
mod calls;
#[doc(hidden)]
pub mod certificates;
mod client;
mod error;
pub mod integers;
pub mod llm;
pub mod memory;
mod reply;
mod socket;
pub mod systemd;
pub mod tables;
pub mod tools;
mod transport;
pub mod values;

pub use calls::fol::FormulaError;
pub use calls::kb::{Answer, Rows, Upload};
pub use client::{Client, Options};
pub use error::{Error, Outcome, Result};
pub use plkb_common::locate::sibling_program;
pub use plkb_proto as proto;
pub use transport::Replies;
