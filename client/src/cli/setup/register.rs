//! `plkb setup HOST`: adds plkb to a host, or takes it out again.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Args;
use plkb::tools::Reply;
use plkb::{Error, Outcome, Result, sibling_program};
use plkb_common::locate::{self, home};
use plkb_common::names::DEFAULT_NAMESPACE;
use serde_json::json;

use super::hosts::Host;
use super::settings::{self, Server};
use crate::cli::context::Context;

const SKILL: &str = include_str!("skill.md");

#[derive(Args)]
pub struct Flags {
    /// Merge the registration into the host's settings, instead of printing it
    #[arg(long)]
    write: bool,
    /// Let the host act as the operator, not as an agent of its own name
    #[arg(long)]
    operator: bool,
    /// Use the host's file in this project, with no absolute path, so that it can be committed
    #[arg(long)]
    pub project: bool,
    /// The groups of tools to offer [default: essential with --project, else all]
    #[arg(long, value_delimiter = ',', value_parser = ["essential", "kb", "solve", "fol", "memory"])]
    toolsets: Vec<String>,
    /// Also add a short skill that says when to use plkb
    #[arg(long, requires = "write")]
    skill: bool,
    /// Also have each session start with `plkb brief`
    #[arg(long, requires = "write")]
    hook: bool,
    /// Take the registration, the skill and the hook out again
    #[arg(long, conflicts_with_all = ["skill", "hook", "toolsets", "operator"])]
    remove: bool,
}

impl Flags {
    pub fn needs_host(&self) -> bool {
        self.project || self.skill || self.hook || self.remove || !self.toolsets.is_empty()
    }
}

/// Where a registration goes.
enum Target {
    File(PathBuf),
    /// The host's own commands, to add and to remove.
    Commands([&'static str; 2]),
}

pub fn run(host: &Host, flags: &Flags, context: &Context) -> Result<Outcome> {
    let lacks = |what: &str| {
        Error::invalid(format!("plkb knows of no {what} for {}", host.name)).with_hint("Leave that flag out.")
    };
    let base = if flags.project { context.client.config().project.clone().unwrap_or_default() } else { home() };
    let target = match (host.commands, (host.user_file)(), host.project_file) {
        (.., file) if flags.project => Target::File(base.join(file.ok_or_else(|| lacks("project settings"))?)),
        (Some(commands), ..) => Target::Commands(commands),
        (_, user, own) => Target::File(user.or(own.map(PathBuf::from)).unwrap_or_default()),
    };
    let skill = host.skills.map(|folder| base.join(folder).join("plkb/SKILL.md"));
    let hooks = host.hooks.map(|file| base.join(file));
    if flags.remove {
        return remove(host, &target, skill, hooks, context);
    }
    let skill = flags.skill.then(|| skill.ok_or_else(|| lacks("skills"))).transpose()?;
    let hooks = flags.hook.then(|| hooks.ok_or_else(|| lacks("start-up hook"))).transpose()?;
    let who = identity(host, flags, &base, context)?;
    let path_of =
        |name: &str| Ok::<_, Error>(if flags.project { name.into() } else { program(name)?.display().to_string() });
    let toolsets =
        if flags.project && flags.toolsets.is_empty() { "essential".into() } else { flags.toolsets.join(",") };
    let offer = ["--toolsets".into(), toolsets.clone()].into_iter().filter(|_| !toolsets.is_empty());
    let server = Server { command: path_of("plkb-mcp")?, args: who.iter().cloned().chain(offer).collect() };
    let (registration, file) = add(host, &target, &server, flags.write)?;
    let mut notes = vec![match (&file, flags.write) {
        (Some(file), true) => format!("Registered plkb in {}. Restart the host.", file.display()),
        (Some(file), false) => format!("Merge this into {}, or run again with --write:", file.display()),
        (None, true) => format!("Ran: {}", registration.trim_end()),
        (None, false) => "Run this, or run again with --write:".into(),
    }];
    if let Some(file) = &skill {
        settings::replace(file, SKILL)?;
        notes.push(format!("Added the skill {}.", file.display()));
    }
    if let Some(file) = &hooks {
        let command = shell_line(&[vec![path_of("plkb")?], who, vec!["brief".into()]].concat());
        settings::edit(file, |text| settings::set_hook(text, Some(&command)))?;
        notes.push(format!("Each session now starts with `{command}`, by {}.", file.display()));
    }
    if flags.write {
        let offers = [
            (host.skills.is_some() && !flags.skill, "--skill adds a short skill that says when to use plkb."),
            (host.hooks.is_some() && !flags.hook, "--hook has each session start with `plkb brief`."),
            (flags.project, "Each person needs plkb-mcp on the host's PATH."),
            (flags.project || (host.user_file)().is_none(), host.trust),
        ];
        notes.extend(offers.into_iter().filter(|(applies, note)| *applies && !note.is_empty()).map(|it| it.1.into()));
    }
    let shown = if file.is_some() { &registration } else { registration.trim_end() };
    let reply = Reply::new(json!({"ok": true, "registration": shown, "written": flags.write, "notes": notes}));
    Ok(context.show(reply.with_any("file", json!(file)), |_| {
        notes.iter().for_each(|note| context.note(note));
        if !flags.write {
            context.print(&registration);
        }
    }))
}

/// The flags that say who calls which knowledge base. Hosts pass on little of the environment, so a place is spelled
/// out unless the server would find it by itself.
fn identity(host: &Host, flags: &Flags, project: &Path, context: &Context) -> Result<Vec<String>> {
    let (place, config) = (context.client.place(), context.client.config());
    let agent = (!flags.operator).then(|| context.agent_flag.clone().unwrap_or_else(|| host.name.into()));
    let namespace = Some(context.client.namespace().to_owned()).filter(|it| !it.is_empty() && it != DEFAULT_NAMESPACE);
    let (kb, socket) = (&place.kb_dir, &place.socket);
    let kb = (*kb != locate::default_kb_dir()).then(|| kb.display().to_string());
    let socket = (*socket != locate::default_socket(&place.kb_dir)).then(|| socket.display().to_string());
    let mut given = vec![("--agent", agent), ("--namespace", namespace)];
    if !flags.project {
        given.extend([("--kb", kb), ("--socket", socket)]);
    } else if kb.is_some() && (config.project.is_none() || !place.kb_dir.starts_with(project)) {
        context.warn(&format!(
            "A project's settings cannot name {}. The host will use the knowledge base of plkb.json, or else the default one.",
            place.kb_dir.display()
        ));
    }
    Ok(given.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten().collect())
}

/// What there is to merge or to run, and the file that it is for.
fn add(host: &Host, target: &Target, server: &Server, write: bool) -> Result<(String, Option<PathBuf>)> {
    match target {
        Target::File(file) => {
            if write {
                settings::edit(file, |text| host.layout.set(text, Some(server)))?;
            }
            Ok((host.layout.set("", Some(server)).map_err(Error::invalid)?, Some(file.clone())))
        }
        Target::Commands([add, remove]) => {
            // After `--` the server's arguments are its own. Otherwise each needs a flag.
            let argument = |it: &String| if add.ends_with("--") { it.clone() } else { format!("--arg={it}") };
            let command =
                [words(add), vec![server.command.clone()], server.args.iter().map(argument).collect()].concat();
            // A host refuses a name that it has already.
            if write && let Err(error) = execute(&command) {
                execute(&words(remove)).map_err(|_| error)?;
                execute(&command)?;
            }
            Ok((shell_line(&command) + "\n", None))
        }
    }
}

fn remove(
    host: &Host,
    target: &Target,
    skill: Option<PathBuf>,
    hooks: Option<PathBuf>,
    context: &Context,
) -> Result<Outcome> {
    let mut changed = Vec::new();
    if let Some(file) = skill.filter(|file| file.is_file()) {
        std::fs::remove_file(&file).map_err(|cause| Error::io(&file, &cause))?;
        // The folder stays if the user has put more in it.
        let _ = file.parent().map(std::fs::remove_dir);
        changed.push(file.display().to_string());
    }
    if let Some(file) = hooks
        && settings::edit(&file, |text| settings::set_hook(text, None))?
    {
        changed.push(file.display().to_string());
    }
    match target {
        Target::File(file) if settings::edit(file, |text| host.layout.set(text, None))? => {
            changed.push(file.display().to_string())
        }
        Target::File(_) => {}
        Target::Commands([_, remove]) => changed.push(execute(&words(remove)).map(|()| host.name.into())?),
    }
    Ok(context.show(Reply::new(json!({"ok": true, "removed_from": changed})), |_| match changed.is_empty() {
        true => context.note("plkb was not registered there."),
        false => context.note(format_args!("Removed plkb from {}.", changed.join(", "))),
    }))
}

pub fn program(name: &str) -> Result<PathBuf> {
    let missing = || Error::new("not_found", format!("{name} is neither beside plkb nor on PATH"));
    sibling_program(name).ok_or_else(|| missing().with_hint("Install it with `make install`."))
}

fn execute(words: &[String]) -> Result<()> {
    let cause = match Command::new(&words[0]).args(&words[1..]).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned(),
        Err(cause) => cause.to_string(),
    };
    let hint = format!("Check that it is installed, then run: {}", shell_line(words));
    Err(Error::new("io_error", format!("`{}` failed: {cause}", words[0])).with_hint(hint))
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

fn shell_line(words: &[String]) -> String {
    let is_plain = |word: &str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=:,".contains(letter));
    let quoted =
        |word: &String| if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}
