//! The tools of first-order logic. Their names and reply shapes are those of MCP Logic, which they replace.

pub mod proofs;
mod replies;
pub mod sessions;

pub(super) fn tools() -> Vec<super::Tool> {
    [proofs::tools(), sessions::tools()].concat()
}
