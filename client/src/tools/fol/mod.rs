//! The tools of first-order logic. Their names and reply shapes are those of MCP Logic, which they replace.

pub mod proofs;
mod replies;
pub mod sessions;

pub(super) fn tools() -> Vec<super::Tool> {
    // Every tool takes `verbosity`, though only those that search read it.
    let with_verbosity = |tool: super::Tool| match tool.input_schema()["properties"].get("verbosity") {
        Some(_) => tool,
        None => tool.params([super::Param::choice("verbosity", "", replies::VERBOSITIES)]),
    };
    proofs::tools().into_iter().chain(sessions::tools()).map(with_verbosity).collect()
}
