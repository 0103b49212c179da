//! The commands about the daemon itself.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::Subcommand;
use plkb::tools::Reply;
use plkb::{Options, Outcome, Result, values};
use plkb_common::config::Config;
use plkb_common::locate::{STATE_FOLDER, env_path};
use serde_json::{Value, json};

use super::context::Context;
use super::doctor;
use super::table::Table;

#[derive(Subcommand)]
pub enum Command {
    /// Describe the daemon, and say which knowledge base is in use and why
    #[command(after_help = "Example:\n  plkb status --json")]
    Status {
        /// List all your running daemons instead
        #[arg(long)]
        all: bool,
    },
    /// End the daemon, and return once it is gone
    #[command(after_help = "Example:\n  plkb stop")]
    Stop,
    /// Check the installation, and say how to mend what is wrong
    #[command(after_help = "Example:\n  plkb doctor")]
    Doctor,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Status { all: false } => status(context).await,
        Command::Status { all: true } => Ok(list_daemons(context)),
        Command::Stop => {
            let pid = context.client.stop().await?;
            let said = pid.map_or("no daemon was running".into(), |pid| format!("stopped plkbd (pid {pid})"));
            let reply = Reply::new(json!({"ok": true, "stopped": pid.is_some()})).with_any("pid", pid);
            Ok(context.show(reply, |_| context.confirm(said)))
        }
        Command::Doctor => Ok(doctor::run(context).await),
    }
}

async fn status(context: &Context) -> Result<Outcome> {
    let status = context.client.status().await?;
    let confinement = status.confinement.unwrap_or_default();
    let reply = Reply::new(json!({
        "pid": status.pid,
        "version": status.version,
        "kb_dir": status.kb_dir,
        "socket": status.socket,
        "uptime_ms": status.uptime_ms,
        "swipl_version": status.swipl_version,
        "revision": status.revision,
        "clauses": status.clauses,
        "idle_workers": status.idle_workers,
        "busy_workers": status.busy_workers,
        "queued_calls": status.queued_calls,
        "confinement": {"landlock": confinement.landlock, "seccomp": confinement.seccomp, "rlimits": confinement.rlimits},
        "chosen_by": context.chosen_by,
    }));
    Ok(context.show(reply.warn(status.warnings), |body| {
        for (key, value) in body.as_object().into_iter().flatten().filter(|(key, _)| *key != "warnings") {
            let text = match value.as_object() {
                Some(flags) => {
                    Vec::from_iter(flags.iter().filter(|flag| flag.1 == true).map(|flag| flag.0.as_str())).join(", ")
                }
                None => values::plain(value),
            };
            context.line(if context.terminal { format!("{key:<15}{text}") } else { format!("{key}\t{text}") });
        }
    }))
}

/// The flag, variable or file that decides which daemon is called.
pub fn chosen_by(options: &Options, config: &Config) -> String {
    let reasons = [
        ("--socket", options.socket.is_some()),
        ("$PLKB_SOCKET", env_path("PLKB_SOCKET").is_some()),
        ("--kb", options.kb.is_some()),
        ("$KB_DIR", env_path("KB_DIR").is_some()),
    ];
    let own = Config::for_daemon().ok().filter(|own| own.kb_dir == config.kb_dir);
    let file = own.as_ref().unwrap_or(config).file.as_ref().filter(|_| config.kb_dir.is_some());
    let given = reasons.into_iter().find(|(_, is_given)| *is_given).map(|(name, _)| name.to_owned());
    given.or(file.map(|file| format!("kbDir in {}", file.display()))).unwrap_or_else(|| "default".into())
}

/// It calls none of them, since a call would keep an idle daemon alive.
fn list_daemons(context: &Context) -> Outcome {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let daemons = processes.filter_map(|process| {
        let pid: u32 = process.file_name().to_str()?.parse().ok()?;
        Some(json!({"pid": pid, "kb_dir": directory_served_by(&process.path())?.display().to_string()}))
    });
    let daemons: Vec<Value> = daemons.collect();
    context.show(Reply::new(json!({"daemons": daemons})), |_| {
        Table::new(context, None, &["pid", "kb_dir"])
            .print(daemons.iter().map(|it| vec![it["pid"].clone(), it["kb_dir"].clone()]));
    })
}

/// A daemon holds the lock in its directory open.
fn directory_served_by(process: &Path) -> Option<PathBuf> {
    let is_ours = fs::metadata(process).ok()?.uid() == nix::unistd::geteuid().as_raw();
    let is_daemon = is_ours && fs::read_to_string(process.join("comm")).ok()?.trim_end() == "plkbd";
    let open = is_daemon.then(|| fs::read_dir(process.join("fd")).ok())??.flatten();
    let mut files = open.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    Some(files.find(|file| file.ends_with(Path::new(STATE_FOLDER).join("lock")))?.ancestors().nth(2)?.to_owned())
}
