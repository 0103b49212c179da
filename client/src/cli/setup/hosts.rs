//! Where each MCP host keeps its servers, its skills and its hooks.

use std::path::{Path, PathBuf};

use plkb_common::locate::{env_path, home};

use super::settings::Layout;

const USUAL: Layout = Layout::Json { key: "mcpServers", typed: false };

pub struct Host {
    pub name: &'static str,
    pub layout: Layout,
    /// The user's settings, for every project.
    pub user_file: fn() -> Option<PathBuf>,
    /// How the host's own command starts, to add and to remove a server, if that file is not ours to edit.
    pub commands: Option<[&'static str; 2]>,
    /// These three are below the project's folder. The last two are also below the home directory.
    pub project_file: Option<&'static str>,
    pub skills: Option<&'static str>,
    pub hooks: Option<&'static str>,
    /// What the user must still do before the host starts a project's server.
    pub trust: &'static str,
}

const PLAIN: Host = Host {
    name: "",
    layout: USUAL,
    user_file: || None,
    commands: None,
    project_file: None,
    skills: None,
    hooks: None,
    trust: "",
};

pub const HOSTS: [Host; 8] = [
    Host {
        name: "claude-code",
        user_file: || Some(home().join(".claude.json")),
        commands: Some(["claude mcp add --scope user plkb --", "claude mcp remove --scope user plkb"]),
        project_file: Some(".mcp.json"),
        skills: Some(".claude/skills"),
        hooks: Some(".claude/settings.json"),
        trust: "Claude Code asks each person to approve a project's server the first time.",
        ..PLAIN
    },
    Host { name: "claude-desktop", user_file: || Some(config().join("Claude/claude_desktop_config.json")), ..PLAIN },
    Host {
        name: "codex",
        layout: Layout::Toml,
        user_file: || Some(env_path("CODEX_HOME").unwrap_or_else(|| home().join(".codex")).join("config.toml")),
        project_file: Some(".codex/config.toml"),
        skills: Some(".agents/skills"),
        trust: "Codex reads a project's settings only once you trust the project.",
        ..PLAIN
    },
    Host {
        name: "gemini",
        user_file: || Some(home().join(".gemini/settings.json")),
        project_file: Some(".gemini/settings.json"),
        skills: Some(".gemini/skills"),
        trust: "Gemini reads a project's settings only in a folder that you trust.",
        ..PLAIN
    },
    Host {
        name: "cursor",
        user_file: || Some(home().join(".cursor/mcp.json")),
        project_file: Some(".cursor/mcp.json"),
        skills: Some(".cursor/skills"),
        trust: "Cursor may ask you to trust and enable a project's server in its MCP settings.",
        ..PLAIN
    },
    Host {
        name: "vscode",
        layout: Layout::Json { key: "servers", typed: true },
        project_file: Some(".vscode/mcp.json"),
        trust: "VS Code asks whether you trust the server when it first starts it.",
        ..PLAIN
    },
    Host {
        name: "crush",
        layout: Layout::Json { key: "mcp", typed: true },
        user_file: || Some(config().join("crush/crush.json")),
        project_file: Some(".crush.json"),
        ..PLAIN
    },
    Host { name: "openclaw", commands: Some(["openclaw mcp add plkb --command", "openclaw mcp unset plkb"]), ..PLAIN },
];

fn config() -> PathBuf {
    env_path("XDG_CONFIG_HOME").unwrap_or_else(|| home().join(".config"))
}

impl Host {
    /// The settings files that can hold a registration.
    pub fn files(&self, project: &Path) -> impl Iterator<Item = PathBuf> {
        let (user, own) = ((self.user_file)(), self.project_file.map(|file| project.join(file)));
        let own = own.filter(|file| Some(file) != user.as_ref());
        user.into_iter().chain(own)
    }
}
