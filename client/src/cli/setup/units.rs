//! `plkb setup systemd`.

use std::io;

use plkb::tools::Reply;
use plkb::{Error, Outcome, Result, systemd};
use serde_json::json;

use super::register::program;
use super::settings::replace;
use crate::cli::context::Context;

pub fn install(context: &Context) -> Result<Outcome> {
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
