//! How each MCP host is told about a server.

use std::path::PathBuf;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use plkb_common::locate::{env_path, home};
use toml_edit::{Array, DocumentMut, Item, Table, value};

pub const HOSTS: [&str; 8] =
    ["claude-code", "claude-desktop", "codex", "gemini", "cursor", "vscode", "crush", "openclaw"];
const NAME: &str = "plkb";

/// How to start `plkb-mcp`.
pub struct Server {
    pub command: String,
    pub args: Vec<String>,
}

pub enum Registration {
    /// The host has a command for it.
    Command(Vec<String>),
    /// It goes in a settings file.
    File(PathBuf, Layout),
}

pub enum Layout {
    /// JSON, perhaps with comments. The servers are under `key`; `typed` ones say `"type": "stdio"`.
    Json { key: &'static str, typed: bool },
    /// A table `[mcp_servers.NAME]`.
    Toml,
}

/// For one of [`HOSTS`].
pub fn registration(host: &str, server: &Server) -> Registration {
    let config = env_path("XDG_CONFIG_HOME").unwrap_or_else(|| home().join(".config"));
    let command = |start: &str, args: Vec<String>| {
        Registration::Command(start.split(' ').map(String::from).chain([server.command.clone()]).chain(args).collect())
    };
    let usual = Layout::Json { key: "mcpServers", typed: false };
    match host {
        "claude-code" => command("claude mcp add --scope user plkb --", server.args.clone()),
        "openclaw" => {
            command("openclaw mcp add plkb --command", server.args.iter().map(|arg| format!("--arg={arg}")).collect())
        }
        "claude-desktop" => Registration::File(config.join("Claude/claude_desktop_config.json"), usual),
        "gemini" => Registration::File(home().join(".gemini/settings.json"), usual),
        "cursor" => Registration::File(home().join(".cursor/mcp.json"), usual),
        "vscode" => Registration::File(".vscode/mcp.json".into(), Layout::Json { key: "servers", typed: true }),
        "crush" => Registration::File(config.join("crush/crush.json"), Layout::Json { key: "mcp", typed: true }),
        _ => {
            let folder = env_path("CODEX_HOME").unwrap_or_else(|| home().join(".codex"));
            Registration::File(folder.join("config.toml"), Layout::Toml)
        }
    }
}

impl Layout {
    /// The settings with our server in them. Comments, layout and all other keys stay, in our own entry too.
    pub fn merge(&self, settings: &str, server: &Server) -> Result<String, String> {
        match *self {
            Self::Json { key, typed } => merge_json(settings, key, typed, server),
            Self::Toml => merge_toml(settings, server),
        }
    }
}

fn merge_json(settings: &str, key: &str, typed: bool, server: &Server) -> Result<String, String> {
    let root = CstRootNode::parse(settings, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let child =
        |parent: CstObject, key: &str| parent.object_value_or_create(key).ok_or(format!("{key} is not an object"));
    let entry = child(child(root.object_value_or_create().ok_or("it is not a JSON object")?, key)?, NAME)?;
    let set = |key: &str, value: CstInputValue| match entry.get(key) {
        Some(old) => old.set_value(value),
        None => drop(entry.append(key, value)),
    };
    if typed {
        set("type", "stdio".into());
    }
    set("command", server.command.as_str().into());
    set("args", server.args.clone().into());
    Ok(root.to_string())
}

fn merge_toml(settings: &str, server: &Server) -> Result<String, String> {
    let mut document: DocumentMut = settings.parse().map_err(|error: toml_edit::TomlError| error.to_string())?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(headless));
    let servers = servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
    if !servers.contains_key(NAME) {
        servers.insert(NAME, toml_edit::table());
    }
    let entry = servers.get_mut(NAME).and_then(Item::as_table_like_mut).ok_or("mcp_servers.plkb is not a table")?;
    entry.insert("command", value(&server.command));
    entry.insert("args", value(Array::from_iter(&server.args)));
    Ok(document.to_string())
}
