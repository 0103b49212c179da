//! Edits a host's settings, or plkb's own. Comments, layout and all other keys stay, in our own entry too.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use plkb::{Error, Result};
use toml_edit::{Array, DocumentMut, Item, Table, value};

const NAME: &str = "plkb";
const TOML_KEY: &str = "mcp_servers";

/// The new text of some settings, or why they cannot be understood.
type Edited = Result<String, String>;

/// How to start `plkb-mcp`.
pub struct Server {
    pub command: String,
    pub args: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Layout {
    /// JSON, perhaps with comments. The servers are under `key`; `typed` ones say `"type": "stdio"`.
    Json { key: &'static str, typed: bool },
    /// A table `[mcp_servers.NAME]`.
    Toml,
}

impl Layout {
    /// The settings with our server in them, or with none of ours.
    pub fn set(self, settings: &str, server: Option<&Server>) -> Edited {
        match self {
            Self::Json { key, typed } => set_json(settings, key, typed, server),
            Self::Toml => set_toml(settings, server),
        }
    }

    /// The program that our entry starts, if there is one.
    pub fn command(self, settings: &str) -> Option<String> {
        match self {
            Self::Json { key, .. } => {
                let entry = parse(settings).ok()?.object_value()?.object_value(key)?.object_value(NAME)?;
                entry.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
            }
            Self::Toml => {
                Some(settings.parse::<DocumentMut>().ok()?.get(TOML_KEY)?.get(NAME)?.get("command")?.as_str()?.into())
            }
        }
    }
}

fn parse(settings: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(settings, &ParseOptions::default()).map_err(|error| error.to_string())
}

fn top(root: &CstRootNode) -> Result<CstObject, String> {
    root.object_value_or_create().ok_or("it is not a JSON object".into())
}

fn child(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(key).ok_or(format!("{key} is not an object"))
}

fn set_json(settings: &str, key: &str, typed: bool, server: Option<&Server>) -> Edited {
    let root = parse(settings)?;
    let Some(server) = server else {
        root.object_value().and_then(|top| top.object_value(key)?.get(NAME)).into_iter().for_each(|ours| ours.remove());
        return Ok(root.to_string());
    };
    let entry = child(&child(&top(&root)?, key)?, NAME)?;
    if typed {
        set(&entry, "type", "stdio");
    }
    set(&entry, "command", server.command.as_str());
    set(&entry, "args", server.args.clone());
    Ok(root.to_string())
}

/// JSON settings with this text under one of their own keys.
pub fn set_key(settings: &str, key: &str, value: &str) -> Edited {
    let root = parse(settings)?;
    set(&top(&root)?, key, value);
    Ok(root.to_string())
}

fn set(object: &CstObject, key: &str, value: impl Into<CstInputValue>) {
    match object.get(key) {
        Some(old) => old.set_value(value.into()),
        None => drop(object.append(key, value.into())),
    }
}

fn set_toml(settings: &str, server: Option<&Server>) -> Edited {
    let mut document: DocumentMut = settings.parse().map_err(|error: toml_edit::TomlError| error.to_string())?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(TOML_KEY).or_insert(Item::Table(headless));
    let servers = servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
    let Some(server) = server else {
        servers.remove(NAME);
        return Ok(document.to_string());
    };
    if !servers.contains_key(NAME) {
        servers.insert(NAME, toml_edit::table());
    }
    let entry = servers.get_mut(NAME).and_then(Item::as_table_like_mut).ok_or("mcp_servers.plkb is not a table")?;
    entry.insert("command", value(&server.command));
    entry.insert("args", value(Array::from_iter(&server.args)));
    Ok(document.to_string())
}

/// The settings with this as our one hook at the start of a session, or with none of ours.
pub fn set_hook(settings: &str, command: Option<&str>) -> Edited {
    let root = parse(settings)?;
    let is_ours = |group: &CstNode| {
        let hooks = group.as_object().and_then(|group| group.array_value("hooks")).map(|hooks| hooks.elements());
        let text = |hook: &CstNode| hook.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok();
        matches!(hooks.as_deref(), Some([only]) if text(only).is_some_and(|it| it.contains("plkb") && it.ends_with(" brief")))
    };
    let groups = root.object_value().and_then(|top| top.object_value("hooks")?.array_value("SessionStart"));
    groups.iter().flat_map(|groups| groups.elements()).filter(is_ours).for_each(CstNode::remove);
    if let Some(command) = command {
        let groups = child(&top(&root)?, "hooks")?.array_value_or_create("SessionStart");
        groups.ok_or("SessionStart is not a list")?.append(json!({"hooks": [{"type": "command", "command": command}]}));
    }
    Ok(root.to_string())
}

/// Whether the file changed.
pub fn edit(file: &Path, change: impl FnOnce(&str) -> Edited) -> Result<bool> {
    let old = read(file)?;
    let new = change(&old).map_err(|cause| {
        Error::invalid(format!("{} was left as it is: {cause}", file.display()))
            .with_hint("Mend it, or run without --write and add what is printed by hand.")
    })?;
    if new == old { Ok(false) } else { replace(file, &new).map(|()| true) }
}

/// A file that does not exist is empty.
pub fn read(file: &Path) -> Result<String> {
    match fs::read(file) {
        Ok(bytes) => plkb_common::text::decode(&bytes)
            .map(String::from)
            .map_err(|fault| Error::invalid(format!("{}: {fault}", file.display()))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Err(cause) => Err(Error::io(file, &cause)),
    }
}

/// Replaces a file whole or not at all. A link stays a link, and the mode stays too: settings often hold keys.
pub fn replace(file: &Path, text: &str) -> Result<()> {
    let target = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    let draft = target.with_extension(format!("plkb-{}", std::process::id()));
    let write = || {
        fs::create_dir_all(target.parent().unwrap_or(Path::new(".")))?;
        let mut out = File::create_new(&draft)?;
        if let Ok(old) = fs::metadata(&target) {
            out.set_permissions(old.permissions())?;
        }
        out.write_all(text.as_bytes())?;
        out.sync_all()?;
        fs::rename(&draft, &target)
    };
    write().map_err(|cause| {
        let _ = fs::remove_file(&draft);
        Error::io(file, &cause)
    })
}
