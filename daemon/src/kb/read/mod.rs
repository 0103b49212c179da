//! The calls that change nothing.

mod check;
mod clauses;
mod follow;
mod history;
mod listing;
mod query;
mod source_reports;
mod view;

pub use super::namespace::provenance::{Origin, origins};
pub use check::check;
pub use clauses::list;
pub use follow::{subscribe, watch};
pub use history::history;
pub use listing::{read_layers, schema};
pub use query::{answer, query};
pub use source_reports::{describe_source, sample_of};
pub use view::{Reading, prepare_reading};
