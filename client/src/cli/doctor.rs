//! `plkb doctor`: what plkb needs from its surroundings, and how to mend what is missing.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::process::Command;

use plkb::proto::{SolverStatus, StatusReply};
use plkb::tools::Reply;
use plkb::{Client, Outcome, sibling_program, systemd};
use plkb_common::locate::{self, Place};
use serde::Serialize;
use serde_json::json;

use super::context::Context;
use super::setup::hosts::HOSTS;
use super::setup::settings;
use super::terminal::Style;

const INSTALL_PROLOG: &str = "Install SWI-Prolog (Debian and Ubuntu: sudo apt install swi-prolog-nox). \
    If it was upgraded to a new major version, build plkb again with `make install`.";
const RESTART: &str = "Run `plkb stop`; the next call starts a new daemon.";
/// Hosts allow 64 characters, and put up to 11 in front, as in `mcp__plkb__`.
const LONGEST_TOOL_NAME: usize = 53;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Health,
    detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    hint: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    /// Worth knowing, and no fault.
    Note,
    Fault,
}

fn check(name: &'static str, status: Health, detail: impl Into<String>, hint: impl Into<String>) -> Check {
    Check { name, status, detail: detail.into(), hint: hint.into() }
}

pub async fn run(context: &Context) -> Outcome {
    let client = &context.client;
    let status = client.status().await;
    let mut checks = vec![config(client), program()];
    match &status {
        Ok(status) => checks.extend(daemon(status, client.place())),
        Err(error) => {
            checks.push(check("daemon", Health::Fault, &error.detail, &error.hint));
            checks.extend(prolog());
        }
    }
    checks.push(socket(&client.place().socket));
    checks.push(service(client.place()));
    checks.extend(registrations(client));
    if status.is_ok() {
        checks.extend(long_names(client).await);
    }
    checks.extend(leftovers(client));
    let sound = checks.iter().all(|check| check.status != Health::Fault);
    let outcome = if status.is_ok() { Outcome::of(sound) } else { Outcome::NoDaemon };
    context.show(Reply::new(json!({"ok": sound, "checks": checks})).with_outcome(outcome), |_| {
        for Check { name, status, detail, hint } in &checks {
            let mark = match status {
                Health::Ok => (Style::Green, "ok   "),
                Health::Note => (Style::Yellow, "note "),
                Health::Fault => (Style::Red, "fault"),
            };
            context.print_styled([mark, (Style::Plain, &format!("  {name:<15}  {detail}\n"))]);
            if !hint.is_empty() {
                context.line(format_args!("{:24}{hint}", ""));
            }
        }
    })
}

fn config(client: &Client) -> Check {
    let config = client.config();
    match &config.file {
        None => check("config", Health::Ok, "no file, so the defaults apply", ""),
        Some(file) if config.warnings.is_empty() => check("config", Health::Ok, file.display().to_string(), ""),
        Some(_) => check("config", Health::Note, config.warnings.join("; "), "Mend or remove those keys."),
    }
}

fn program() -> Check {
    let Some(plkbd) = sibling_program("plkbd") else {
        return check("plkbd", Health::Fault, "not beside plkb, and not on PATH", "Install it with `make install`.");
    };
    let fault = |cause: &str| format!("{} does not run: {}", plkbd.display(), cause.trim());
    match Command::new(&plkbd).arg("--help").output() {
        Ok(output) if output.status.success() => check("plkbd", Health::Ok, plkbd.display().to_string(), ""),
        Ok(output) => check("plkbd", Health::Fault, fault(&String::from_utf8_lossy(&output.stderr)), INSTALL_PROLOG),
        Err(cause) => check("plkbd", Health::Fault, fault(&cause.to_string()), "Install it again."),
    }
}

/// With no daemon running, `plkbd` is asked which SWI-Prolog it would use.
fn prolog() -> Option<Check> {
    let output = Command::new(sibling_program("plkbd")?).arg("--swipl-version").output().ok()?;
    let (health, said) =
        if output.status.success() { (Health::Ok, output.stdout) } else { (Health::Fault, output.stderr) };
    Some(check("SWI-Prolog", health, String::from_utf8_lossy(&said).trim(), ""))
}

fn daemon(status: &StatusReply, place: &Place) -> Vec<Check> {
    let StatusReply { pid, version, kb_dir, clauses, .. } = status;
    let detail = format!("pid {pid}, version {version}, serves {kb_dir} with {clauses} clauses");
    let running = if version != env!("CARGO_PKG_VERSION") {
        check("daemon", Health::Fault, format!("{detail}; this plkb is {}", env!("CARGO_PKG_VERSION")), RESTART)
    } else if fs::canonicalize(kb_dir).ok() != fs::canonicalize(&place.kb_dir).ok() {
        let hint = format!("The socket leads to another directory than {}.", place.kb_dir.display());
        check("daemon", Health::Note, detail, hint)
    } else {
        check("daemon", Health::Ok, detail, "")
    };
    let mut checks = vec![running, check("SWI-Prolog", Health::Ok, format!("{}, embedded", status.swipl_version), "")];
    let confinement = status.confinement.unwrap_or_default();
    let guards = [
        ("Landlock is", confinement.landlock, "Use Linux 5.13 or later, with landlock in the lsm= boot parameter."),
        ("seccomp is", confinement.seccomp, "Use a kernel, and a container profile, that allow seccomp filters."),
        ("rlimits are", confinement.rlimits, "Allow the daemon to call setrlimit."),
    ];
    checks.extend(guards.map(|(guard, in_force, hint)| match in_force {
        true => check("confinement", Health::Ok, format!("{guard} in force"), ""),
        false => check("confinement", Health::Fault, format!("{guard} not in force"), hint),
    }));
    checks.extend(status.solvers.iter().map(|SolverStatus { name, path, hint }| match path.is_empty() {
        false => check("solver", Health::Ok, format!("{name} is {path}"), ""),
        true => {
            check("solver", Health::Note, format!("{name} is not installed; all that does not need it works"), hint)
        }
    }));
    checks.extend(status.warnings.iter().map(|warning| check("daemon", Health::Note, warning, "")));
    checks
}

fn socket(path: &Path) -> Check {
    let shown = path.display();
    let Ok(about) = fs::metadata(path) else {
        return check("socket", Health::Note, format!("{shown} does not exist"), "The daemon makes it.");
    };
    let mode = about.mode() & 0o777;
    if !about.file_type().is_socket() {
        check("socket", Health::Fault, format!("{shown} is not a socket"), "Move it away, or name another.")
    } else if about.uid() != nix::unistd::getuid().as_raw() {
        check("socket", Health::Fault, format!("{shown} is another user's"), "Use a directory of your own: --kb.")
    } else if mode != 0o600 {
        check("socket", Health::Fault, format!("{shown} has mode {mode:o}"), format!("Run `chmod 600 {shown}`."))
    } else {
        check("socket", Health::Ok, format!("{shown}, mode 600"), "")
    }
}

fn service(place: &Place) -> Check {
    let setup = "`plkb setup systemd` has systemd start and restart the daemon for this directory.";
    match systemd::installed() {
        None => check("service", Health::Note, "no systemd user unit; clients start the daemon themselves", setup),
        Some((unit, socket)) if socket != place.socket => {
            check("service", Health::Note, format!("{} is for {}", unit.display(), socket.display()), setup)
        }
        Some((unit, _)) => match systemd::systemctl(&["is-active", systemd::SOCKET_UNIT]) {
            Ok(()) => check("service", Health::Ok, format!("{} is active", unit.display()), ""),
            Err(cause) => check(
                "service",
                Health::Note,
                format!("{} is not active: {cause}", unit.display()),
                "Run `plkb stop`, then `systemctl --user enable --now plkb.socket`.",
            ),
        },
    }
}

fn registrations(client: &Client) -> Vec<Check> {
    let project = client.config().project.as_deref().unwrap_or(Path::new("."));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut checks = Vec::new();
    for (host, file) in HOSTS.iter().flat_map(|host| host.files(project).map(move |file| (host, file))) {
        let Some(command) = settings::read(&file).ok().and_then(|text| host.layout.command(&text)) else { continue };
        let (name, file) = (host.name, file.display());
        checks.push(if std::env::split_paths(&path).any(|folder| folder.join(&command).is_file()) {
            check("host", Health::Ok, format!("{name} starts {command}, by {file}"), "")
        } else {
            let hint = format!("Put it on PATH, or run `plkb setup {name}` again.");
            check("host", Health::Note, format!("{name} cannot start {command}, which {file} names"), hint)
        });
    }
    let none = || check("host", Health::Note, "no host's settings name plkb", "`plkb setup HOST` registers it.");
    if checks.is_empty() { vec![none()] } else { checks }
}

async fn long_names(client: &Client) -> Vec<Check> {
    let published = plkb::tools::published(client).await.unwrap_or_default();
    let long = published.iter().filter(|tool| tool.name.len() > LONGEST_TOOL_NAME).map(|tool| {
        let hint = format!("Give it a name of at most {LONGEST_TOOL_NAME} characters in its mcp_tool/4 fact.");
        check("host", Health::Note, format!("the name of the tool {} is too long for some hosts", tool.name), hint)
    });
    long.collect()
}

/// Data of the tools that plkb replaces, in the places where they keep it by default.
fn leftovers(client: &Client) -> Vec<Check> {
    let mut checks = Vec::new();
    let old_kb = locate::home().join(".local/share/prolog-mcp");
    if old_kb.is_dir() && fs::canonicalize(&old_kb).ok() != fs::canonicalize(&client.place().kb_dir).ok() {
        let old_kb = old_kb.display();
        let hint = format!("It opens as it is: use --kb {old_kb}, or set kbDir in ~/.config/plkb/config.json.");
        checks.push(check("prolog-mcp", Health::Note, format!("left a knowledge base in {old_kb}"), hint));
    }
    let in_use = locate::env_path("PROLOG_REASONER_RULES_DIR").or_else(|| client.config().rules_dir.clone());
    for old_rules in [locate::home().join(".prolog-reasoner/rules"), ".prolog-reasoner/rules".into()] {
        let Ok(old_rules) = fs::canonicalize(old_rules) else { continue };
        let detail = format!("left rule bases in {}", old_rules.display());
        let known = in_use.as_ref().and_then(|dir| fs::canonicalize(dir).ok()).is_some_and(|dir| dir == old_rules);
        if !known && checks.iter().all(|check| check.detail != detail) {
            let rules = client.place().kb_dir.join("rules");
            let hint =
                format!("Set rulesDir to it in ~/.config/plkb/config.json, or copy them to {}.", rules.display());
            checks.push(check("prolog-reasoner", Health::Note, detail, hint));
        }
    }
    checks
}
