//! The `logic_*` tools: typed memory, for agents that need know no Prolog.

pub mod read;
pub mod transfer;
pub mod write;

pub use read::result;
pub use transfer::import_reply;

pub(super) fn tools() -> Vec<super::Tool> {
    [write::tools(), read::tools(), transfer::tools()].concat()
}
