//! The systemd user units: their text for a given knowledge base, and starting the daemon through them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::unistd::{User, getuid};
use plkb_common::locate::{self, Place};

/// The name of the socket unit.
pub const SOCKET_UNIT: &str = "plkb.socket";
/// The name of the service unit.
pub const SERVICE_UNIT: &str = "plkb.service";

const SOCKET_TEXT: &str = include_str!("../../systemd/plkb.socket");
const SERVICE_TEXT: &str = include_str!("../../systemd/plkb.service");
const PACKAGE_FOLDERS: [&str; 3] = ["/etc/systemd/user", "/usr/local/lib/systemd/user", "/usr/lib/systemd/user"];

/// Where a user's own units go.
pub fn user_folder() -> PathBuf {
    locate::env_path("XDG_CONFIG_HOME").unwrap_or_else(|| locate::home().join(".config")).join("systemd/user")
}

/// Each unit's name and text, for this `plkbd` and this knowledge base.
pub fn units(plkbd: &Path, place: &Place) -> [(&'static str, String); 2] {
    let [program, kb, socket] = [plkbd, &place.kb_dir, &place.socket].map(quote);
    let listen = place.socket.to_string_lossy().replace('%', "%%");
    [
        (SOCKET_UNIT, with_setting(SOCKET_TEXT, "ListenStream=", &listen)),
        (SERVICE_UNIT, with_setting(SERVICE_TEXT, "ExecStart=", &format!("{program} --kb {kb} --socket {socket}"))),
    ]
}

/// The installed socket unit, and the socket that it listens on.
pub fn installed() -> Option<(PathBuf, PathBuf)> {
    let home = locate::home();
    let personal = [user_folder(), home.join(".config/systemd/user"), home.join(".local/share/systemd/user")];
    personal.into_iter().chain(PACKAGE_FOLDERS.map(PathBuf::from)).find_map(|folder| {
        let unit = folder.join(SOCKET_UNIT);
        let text = fs::read_to_string(&unit).ok()?;
        let listen = text.lines().find_map(|line| line.strip_prefix("ListenStream="))?.trim();
        let socket =
            listen.strip_prefix("%h/").map_or_else(|| listen.replace("%%", "%").into(), |rest| home.join(rest));
        Some((unit, socket))
    })
}

/// Runs `systemctl --user`. A failure quotes what it said.
pub fn systemctl(arguments: &[&str]) -> io::Result<()> {
    let mut command = Command::new("systemctl");
    command.arg("--user").args(arguments).stdin(Stdio::null());
    // MCP hosts strip the variable by which systemctl finds the user's manager.
    // Under a borrowed HOME, that manager's units are not the ones found here.
    if locate::env_path("XDG_RUNTIME_DIR").is_none()
        && let Ok(Some(user)) = User::from_uid(getuid())
        && user.dir == locate::home()
    {
        command.env("XDG_RUNTIME_DIR", format!("/run/user/{}", user.uid));
    }
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned()))
}

/// Has systemd listen on the socket, if its unit is for this place. Says whether it does.
pub(crate) fn start_socket(place: &Place) -> bool {
    installed().is_some_and(|(_, socket)| socket == place.socket)
        && systemctl(&["start", SOCKET_UNIT]).is_ok()
        // An active unit does not notice that its socket file was deleted.
        && (place.socket.exists() || systemctl(&["restart", SOCKET_UNIT]).is_ok())
}

fn with_setting(unit: &str, key: &str, value: &str) -> String {
    unit.lines()
        .map(|line| if line.starts_with(key) { format!("{key}{value}\n") } else { format!("{line}\n") })
        .collect()
}

/// One word of a unit's command line.
fn quote(path: &Path) -> String {
    let escaped =
        path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$");
    format!("\"{escaped}\"")
}
