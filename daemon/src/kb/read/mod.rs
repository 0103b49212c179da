//! The calls that change nothing.

mod check;
mod follow;
mod history;
mod listing;
mod query;
mod source_reports;
mod view;

pub use check::check;
pub use follow::{subscribe, watch};
pub use history::{Source, history, sources};
pub use listing::{list, read_layers, schema};
pub use query::{answer, query};
pub use source_reports::{describe_source, sample_of};
pub use view::{Reading, prepare_reading};
