//! Which tools a host is offered, and how each is described to it.

use plkb::tools::{Effect, Tool, Toolset};
use rmcp::model::{self, ToolAnnotations};

/// Which tools the flags allow.
#[derive(Clone)]
pub struct Offer {
    pub toolsets: Vec<Toolset>,
    pub read_only: bool,
}

impl Offer {
    pub fn has(&self, toolset: Toolset) -> bool {
        self.toolsets.contains(&toolset)
    }

    pub fn allows(&self, tool: &Tool) -> bool {
        self.has(tool.toolset) && (tool.effect == Effect::Reads || !self.read_only)
    }
}

pub fn describe(tool: &Tool) -> model::Tool {
    let hints = (ToolAnnotations::new().read_only(tool.effect == Effect::Reads))
        .destructive(tool.effect == Effect::Removes)
        .idempotent(tool.idempotent)
        .open_world(tool.open_world);
    model::Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema()).with_annotations(hints)
}
