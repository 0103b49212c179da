//! `plkb setup`: installing the systemd units, registering with MCP hosts, and getting models.

mod hub;
mod models;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};

use clap::Subcommand;
use clap::builder::PossibleValuesParser;
use plkb::tools::Reply;
use plkb::{Error, Outcome, Result, sibling_program, systemd};
use plkb_common::locate;
use serde_json::json;

use self::models::ROLES;
use super::context::Context;
use super::hosts::{self, HOSTS, Registration, Server};

#[derive(Subcommand)]
pub enum Command {
    /// Install the systemd user units, register with an MCP host, or get a model for search by meaning
    #[command(after_help = "Example:\n  plkb setup systemd\n  plkb setup claude-code --write\n  plkb setup embeddings")]
    Setup {
        /// systemd, a host, embeddings or reranker
        #[arg(value_parser = PossibleValuesParser::new(["systemd"].into_iter().chain(HOSTS).chain(ROLES.map(|it| it.target))))]
        target: String,
        /// For embeddings or reranker: a name on Hugging Face, or a folder [default: a small English model]
        model: Option<String>,
        /// Merge the registration into the host's settings, instead of printing it
        #[arg(long)]
        write: bool,
        /// Let the host act as the operator, not as an agent of its own name
        #[arg(long)]
        operator: bool,
    },
}

pub async fn run(Command::Setup { target, model, write, operator }: Command, context: &Context) -> Result<Outcome> {
    if let Some(role) = ROLES.iter().find(|role| role.target == target) {
        return role.set_up(model.as_deref(), context);
    }
    if let Some(model) = model {
        return Err(Error::invalid(format!("`plkb setup {target}` takes no model, and was given {model}")));
    }
    if target == "systemd" {
        return install_units(context);
    }
    let agent = (!operator).then(|| context.agent_flag.clone().unwrap_or_else(|| target.clone()));
    let server = server(agent, context)?;
    match hosts::registration(&target, &server) {
        Registration::Command(words) => register_by_command(&words, write, context),
        Registration::File(file, layout) => {
            let snippet = layout.merge("", &server).map_err(Error::invalid)?;
            if write {
                let refused = |cause| {
                    Error::invalid(format!("{} was left as it is: {cause}", file.display()))
                        .with_hint(format!("Add what `plkb setup {target}` prints by hand."))
                };
                replace(&file, &layout.merge(&read_settings(&file)?, &server).map_err(refused)?)?;
            }
            let reply = Reply::new(json!({"ok": true, "file": file, "registration": snippet, "written": write}));
            Ok(context.show(reply, |_| {
                if write {
                    context.note(format_args!("Registered plkb in {}. Restart the host.", file.display()));
                } else {
                    context.note(format_args!("Merge this into {}, or run again with --write:", file.display()));
                    context.print(&snippet);
                }
            }))
        }
    }
}

/// Hosts pass on little of the environment, so the place is spelled out unless it is the default one.
fn server(agent: Option<String>, context: &Context) -> Result<Server> {
    let place = context.client.place();
    let mut args = agent.map_or_else(Vec::new, |agent| vec!["--agent".into(), agent]);
    if place.kb_dir != locate::default_kb_dir() {
        args.extend(["--kb".into(), place.kb_dir.display().to_string()]);
    }
    if place.socket != locate::default_socket(&place.kb_dir) {
        args.extend(["--socket".into(), place.socket.display().to_string()]);
    }
    Ok(Server { command: program("plkb-mcp")?.display().to_string(), args })
}

fn program(name: &str) -> Result<PathBuf> {
    let missing = || Error::new("not_found", format!("{name} is neither beside plkb nor on PATH"));
    sibling_program(name).ok_or_else(|| missing().with_hint("Install it with `make install`."))
}

fn register_by_command(words: &[String], write: bool, context: &Context) -> Result<Outcome> {
    let line = words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
    if write {
        let failure = match process::Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => None,
            Ok(output) => Some(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned()),
            Err(cause) => Some(cause.to_string()),
        };
        if let Some(cause) = failure {
            let hint = format!("Once it is installed and has no server named plkb, run: {line}");
            return Err(Error::new("io_error", format!("`{}` failed: {cause}", words[0])).with_hint(hint));
        }
    }
    Ok(context.show(Reply::new(json!({"ok": true, "registration": line, "written": write})), |_| {
        if write {
            context.note(format_args!("Ran: {line}"));
        } else {
            context.note("Run this, or run again with --write:");
            context.line(&line);
        }
    }))
}

fn shell_word(word: &str) -> String {
    let plain = word.chars().all(|character| character.is_ascii_alphanumeric() || "-_./=:".contains(character));
    if plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn install_units(context: &Context) -> Result<Outcome> {
    let (place, folder) = (context.client.place(), systemd::user_folder());
    let mut files = Vec::new();
    for (name, text) in systemd::units(&program("plkbd")?, place) {
        replace(&folder.join(name), &text)?;
        files.push(folder.join(name));
    }
    // Left to systemd, the directory's parents would be made private too.
    place.create().map_err(|cause| Error::io(&place.kb_dir, &cause))?;
    // systemd would take the socket from under a daemon that runs, and its own could then not get the lock.
    let running =
        context.client.daemon_pid().filter(|_| systemd::systemctl(&["is-active", systemd::SOCKET_UNIT]).is_err());
    let enabled = systemd::systemctl(&["daemon-reload"])
        .and_then(|()| systemd::systemctl(&["enable", systemd::SOCKET_UNIT]))
        .and_then(|()| if running.is_some() { Ok(()) } else { restart_socket() });
    let warning = match (&enabled, running) {
        (Err(cause), _) => Some(format!(
            "The units are not enabled, since systemctl failed ({cause}). \
             In a login session, run `systemctl --user enable --now plkb.socket`."
        )),
        (Ok(()), Some(pid)) => {
            Some(format!("A daemon already runs (pid {pid}). After `plkb stop`, systemd takes over."))
        }
        (Ok(()), None) => None,
    };
    let reply = Reply::new(json!({"ok": true, "files": files, "enabled": enabled.is_ok()})).warn(warning);
    Ok(context.show(reply, |_| files.iter().for_each(|file| context.line(file.display()))))
}

/// A unit that was already active keeps its old settings until it is stopped.
fn restart_socket() -> io::Result<()> {
    systemd::systemctl(&["stop", systemd::SERVICE_UNIT, systemd::SOCKET_UNIT])?;
    systemd::systemctl(&["start", systemd::SOCKET_UNIT])
}

fn read_settings(file: &Path) -> Result<String> {
    match fs::read(file) {
        Ok(bytes) => plkb_common::text::decode(&bytes)
            .map(String::from)
            .map_err(|fault| Error::invalid(format!("{}: {fault}", file.display()))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Err(cause) => Err(Error::io(file, &cause)),
    }
}

/// Replaces a file whole or not at all. A link stays a link, and the mode stays too: settings often hold keys.
fn replace(file: &Path, text: &str) -> Result<()> {
    let target = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    let draft = target.with_extension(format!("plkb-{}", process::id()));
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
