//! The tool table: every operation by name, with JSON in and out.
//!
//! The MCP server, `plkb call` and `--json` all go through it, so that they cannot differ. Each feature has a
//! module that declares its tools with the macro `tools!`, and a line in [`built_in`].

mod arguments;
mod cut;
mod declare;
pub mod explain;
pub mod fol;
pub mod interview;
pub mod kb;
pub mod memory;
pub mod optimize;
mod param;
pub mod projects;
pub mod solve;
pub mod team;
mod tool;

use std::sync::LazyLock;

pub use arguments::Arguments;
pub use declare::ToolArguments;
pub use param::Param;
use plkb_common::{names, text};
pub use tool::{Call, Effect, Tool, Toolset};

pub use crate::reply::{AnswerForm, Question, Reply};
use crate::{Client, Error, Result};

/// The tools that every knowledge base has.
pub fn built_in() -> &'static [Tool] {
    static TABLE: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        let features = [
            kb::tools,
            team::tools,
            explain::tools,
            projects::tools,
            interview::tools,
            solve::tools,
            optimize::tools,
            memory::tools,
            fol::tools,
        ];
        features.iter().flat_map(|tools| tools()).collect()
    });
    &TABLE
}

/// The tools that the knowledge base itself defines.
pub async fn published(client: &Client) -> Result<Vec<Tool>> {
    let mut tools = interview::published(client).await?;
    // The daemon may be older than this client, and not know all its names.
    tools.retain(|tool| built_in().iter().all(|ours| ours.name != tool.name));
    Ok(tools)
}

/// A built-in or published tool.
pub async fn find(client: &Client, name: &str) -> Result<Tool> {
    if let Some(tool) = built_in().iter().find(|tool| tool.name == name) {
        return Ok(tool.clone());
    }
    let published = published(client).await?;
    let found = published.iter().find(|tool| tool.name == name).or_else(|| respelt(name)).cloned();
    found.ok_or_else(|| unknown(name, built_in().iter().chain(&published)))
}

/// The built-in tool whose name differs only in `-` and `_`, as `find-model` does from `find_model`.
pub fn respelt(name: &str) -> Option<&'static Tool> {
    built_in().iter().find(|tool| tool.name.replace('-', "_") == name.replace('-', "_"))
}

/// The error for a name that none of these tools has.
pub fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a Tool>) -> Error {
    let known: Vec<&str> = known.map(|tool| tool.name.as_str()).collect();
    let hint = match names::nearest(name, known.iter().copied()) {
        Some(near) => format!("Did you mean {near}?"),
        None => format!("The tools are: {}.", known.join(", ")),
    };
    Error::new("unknown_tool", format!("there is no tool named {}", text::excerpt(name))).with_hint(hint)
}
