//! Which tools a host is offered, and how each is described to it.

use std::sync::Arc;

use clap::ValueEnum;
use plkb::tools::{self, Effect, Tool, Toolset};
use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde_json::json;

/// Some hosts refuse or drop a longer list of tools.
const LIST_BYTES: usize = 32_000;

/// What `--toolsets` can name.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Group {
    /// Fourteen tools that cover the main jobs, and those that the knowledge base publishes
    Essential,
    /// The prolog_* tools, and those that the knowledge base publishes
    Kb,
    /// One-off programs, plans and rule bases
    Solve,
    /// First-order logic
    Fol,
    /// Typed memory: the logic_* tools
    Memory,
}

/// Which tools the flags allow.
#[derive(Clone)]
pub struct Offer {
    pub groups: Vec<Group>,
    pub read_only: bool,
}

impl Offer {
    /// Whether any of the toolset is offered.
    pub fn has(&self, toolset: Toolset) -> bool {
        self.groups.contains(&Group::Essential) || self.has_all(toolset)
    }

    /// Whether the tool is in one of the groups.
    pub fn includes(&self, tool: &Tool) -> bool {
        let is_published = || tools::built_in().iter().all(|ours| ours.name != tool.name);
        self.has_all(tool.toolset)
            || (self.groups.contains(&Group::Essential) && (tool.essential.is_some() || is_published()))
    }

    pub fn allows(&self, tool: &Tool) -> bool {
        self.includes(tool) && (tool.effect == Effect::Reads || !self.read_only)
    }

    /// With output schemas, if the list has room for them.
    pub fn list(&self, published: &[Tool]) -> Vec<model::Tool> {
        let offered = || tools::built_in().iter().chain(published).filter(|tool| self.allows(tool));
        let with_schema = |tool: &Tool| match tool.essential {
            Some(keys) => describe(tool).with_raw_output_schema(output_schema(keys)),
            None => describe(tool),
        };
        let fuller = Vec::from_iter(offered().map(with_schema));
        if json!(fuller).to_string().len() < LIST_BYTES { fuller } else { offered().map(describe).collect() }
    }

    fn has_all(&self, toolset: Toolset) -> bool {
        self.groups.contains(&match toolset {
            Toolset::Kb => Group::Kb,
            Toolset::Solve => Group::Solve,
            Toolset::Fol => Group::Fol,
            Toolset::Memory => Group::Memory,
        })
    }
}

/// No key is required, since some hosts check a failure against it too.
fn output_schema(keys: &str) -> Arc<JsonObject> {
    let typed = keys.split(' ').chain(["warnings:array"]).filter_map(|key| key.split_once(':'));
    let properties = JsonObject::from_iter(typed.map(|(key, kind)| (key.to_owned(), json!({"type": kind}))));
    Arc::new(JsonObject::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]))
}

pub fn describe(tool: &Tool) -> model::Tool {
    let hints = (ToolAnnotations::new().read_only(tool.effect == Effect::Reads))
        .destructive(tool.effect == Effect::Removes)
        .idempotent(tool.idempotent)
        .open_world(tool.open_world);
    model::Tool::new(tool.name.clone(), tool.description.clone(), tool.input_schema())
        .with_title(title(&tool.name))
        .with_annotations(hints)
}

/// `prolog_list_facts` is "List facts", and `logic_query` "Memory: query".
fn title(name: &str) -> String {
    let words = name.trim_start_matches("prolog_").replace("logic_", "memory: ").replace(['_', '-'], " ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
