//! The tool table: every operation by name, with JSON in and out.
//!
//! The MCP server, `plkb call` and `--json` all go through it, so that they cannot differ. Each feature has a
//! module with a `tools()` function, and a line in [`built_in`].

mod arguments;
pub mod explain;
mod fol;
pub mod interview;
pub mod kb;
pub mod memory;
mod param;
mod reply;
pub mod solve;
pub mod team;
mod tool;

use std::sync::LazyLock;

pub use arguments::Arguments;
pub use interview::published;
pub use param::Param;
use plkb_common::{names, text};
pub use reply::{AnswerForm, Question, Reply};
pub use tool::{Call, Effect, Tool, Toolset};

use crate::{Client, Error, Result};

/// The tools that every knowledge base has.
pub fn built_in() -> &'static [Tool] {
    static TABLE: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        let mut table = kb::tools();
        table.extend(team::tools());
        table.extend(explain::tools());
        table.extend(interview::tools());
        table.extend(solve::tools());
        table.extend(memory::tools());
        table.extend(fol::tools());
        table
    });
    &TABLE
}

/// A built-in or published tool.
pub async fn find(client: &Client, name: &str) -> Result<Tool> {
    if let Some(tool) = built_in().iter().find(|tool| tool.name == name) {
        return Ok(tool.clone());
    }
    let published = published(client).await?;
    let found = published.iter().find(|tool| tool.name == name).cloned();
    found.ok_or_else(|| unknown(name, built_in().iter().chain(&published)))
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
