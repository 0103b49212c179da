//! The commands about the daemon itself.

use clap::Subcommand;
use plkb::tools::Reply;
use plkb::{Outcome, Result, values};
use serde_json::json;

use super::context::Context;
use super::doctor;

#[derive(Subcommand)]
pub enum Command {
    /// Describe the daemon
    #[command(after_help = "Example:\n  plkb status --json")]
    Status,
    /// End the daemon, and return once it is gone
    #[command(after_help = "Example:\n  plkb stop")]
    Stop,
    /// Check the installation, and say how to mend what is wrong
    #[command(after_help = "Example:\n  plkb doctor")]
    Doctor,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Status => status(context).await,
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
