//! The real sentence models, which `plkb setup` fetches once into `target/models`.

use std::path::PathBuf;
use std::process::Command;

use crate::{Run, project};

/// What `plkb setup` calls each.
pub const EMBEDDER: &str = "embeddings";
pub const RERANKER: &str = "reranker";

/// The folder of the default model of one kind.
pub fn folder(kind: &str) -> PathBuf {
    let home = project::root().join("target/models");
    let mut setup = Command::new(project::binaries().join("plkb"));
    setup.args(["--json", "setup", kind]).env("HOME", &home).env("XDG_CACHE_HOME", &home);
    let reply = Run::of(setup.env_remove("PLKB_CONFIG").env_remove("PROLOG_MCP_CONFIG")).json();
    reply["folder"].as_str().unwrap_or_else(|| panic!("the model could not be fetched: {reply}")).into()
}
