//! Starting a daemon for a client that found none.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{self, Path};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use nix::libc;
use plkb_common::locate::{self, Place, STATE_FOLDER, sibling_program};

use crate::socket::{connect, lock_holder};
use crate::{Error, Result, systemd};

/// For a new daemon to bind its socket, which it does before it loads anything.
const START_TIME: Duration = Duration::from_secs(20);
/// The dynamic loader's exit code. It ends `plkbd` before any code of ours can say what to do.
const LIBRARY_MISSING: i32 = 127;
const LIBRARY_ADVICE: &str =
    ". SWI-Prolog was removed or has a new major version: install it, then build plkb again with `make install`";
/// For a daemon that holds the directory without listening to finish starting or stopping.
const HANDOVER_TIME: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(2);
const HANDOVER_POLL: Duration = Duration::from_millis(50);
/// A longer log is set aside at the next start.
const MAX_LOG_BYTES: u64 = 4 << 20;
const QUOTED_LOG_LINES: usize = 5;
/// Variables that a new daemon must not inherit: they are the client's secrets, or its service manager's.
const PRIVATE_VARIABLES: [&str; 5] =
    ["PLKB_LLM_API_KEY", "PROLOG_REASONER_LLM_API_KEY", "NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID"];

/// Returns once something listens on the socket.
pub(crate) async fn start(place: &Place) -> Result<()> {
    let owned = place.clone();
    let started = tokio::task::spawn_blocking(move || start_under_lock(&owned)).await.map_err(io::Error::other);
    started.flatten().map_err(|cause| {
        Error::unavailable(format!(
            "no daemon listens on {}, and none could be started: {cause}",
            place.socket.display()
        ))
        .with_hint("Run `plkb doctor`, or run `plkbd` in a terminal to see why.")
    })
}

fn start_under_lock(place: &Place) -> io::Result<()> {
    let about_directory = |cause: io::Error| io::Error::other(format!("{}: {cause}", place.kb_dir.display()));
    place.create().map_err(about_directory)?;
    // The folder itself is the lock, so that clients which start together spawn one daemon between them.
    let lock = File::open(place.kb_dir.join(STATE_FOLDER)).map_err(about_directory)?;
    let began = Instant::now();
    while let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
        if listening(place) {
            return Ok(());
        }
        if began.elapsed() > START_TIME {
            break;
        }
        thread::sleep(POLL);
    }
    if listening(place) || (systemd::start_socket(place) && listening(place)) {
        return Ok(());
    }
    loop {
        let Err(failure) = spawn_and_wait(place) else { return Ok(()) };
        let Some(pid) = lock_holder(place) else { return Err(failure) };
        while lock_holder(place).is_some() {
            if listening(place) {
                return Ok(());
            }
            if began.elapsed() > HANDOVER_TIME {
                return Err(io::Error::other(format!(
                    "plkbd (pid {pid}) already serves {} on another socket; name that with --socket, or end it",
                    place.kb_dir.display()
                )));
            }
            thread::sleep(HANDOVER_POLL);
        }
    }
}

fn listening(place: &Place) -> bool {
    connect(&place.socket).is_ok()
}

fn spawn_and_wait(place: &Place) -> io::Result<()> {
    let log_file = place.log_file();
    let log = open_log(&log_file);
    let log_start = log.as_ref().and_then(|log| log.metadata().ok()).map_or(0, |about| about.len());
    let mut child = spawn(place, log)?;
    let began = Instant::now();
    let result = loop {
        if listening(place) {
            break Ok(());
        }
        if let Some(status) = child.try_wait()? {
            let advice = if status.code() == Some(LIBRARY_MISSING) { LIBRARY_ADVICE } else { "" };
            return Err(io::Error::other(format!(
                "plkbd ended ({status}): {}{advice}",
                log_tail(&log_file, log_start)
            )));
        }
        if began.elapsed() > START_TIME {
            break Err(io::Error::other(format!("plkbd has not opened its socket; see {}", log_file.display())));
        }
        thread::sleep(POLL);
    };
    // A client that outlives the daemon would otherwise keep it as a zombie.
    thread::spawn(move || child.wait());
    result
}

/// On a full or read-only disk the daemon still starts, without a log.
fn open_log(path: &Path) -> Option<File> {
    if fs::metadata(path).is_ok_and(|about| about.len() > MAX_LOG_BYTES) {
        let _ = fs::rename(path, path.with_extension("log.old"));
    }
    File::options().create(true).append(true).mode(0o600).open(path).ok()
}

fn spawn(place: &Place, log: Option<File>) -> io::Result<Child> {
    let program = sibling_program("plkbd")
        .ok_or_else(|| io::Error::other("plkbd is neither beside this program nor on PATH; install it"))?;
    let mut command = Command::new(&program);
    command.arg("--kb").arg(&place.kb_dir).arg("--socket").arg(&place.socket).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.map_or_else(Stdio::null, Stdio::from));
    command.env(locate::STARTED_BY_CLIENT, "1");
    for name in PRIVATE_VARIABLES {
        command.env_remove(name);
    }
    // The daemon runs in another directory, where a relative path would mean something else.
    for name in ["PLKB_CONFIG", "PROLOG_MCP_CONFIG", "PROLOG_REASONER_RULES_DIR", "PROLOG_REASONER_BUNDLED_RULES_DIR"] {
        if let Some(value) = locate::env_path(name) {
            command.env(name, path::absolute(locate::expand_home(&value))?);
        }
    }
    detach(&mut command);
    command.spawn().map_err(|cause| io::Error::other(format!("{}: {cause}", program.display())))
}

/// Gives the daemon a session of its own, and none of the pipes or locks that the client inherited.
fn detach(command: &mut Command) {
    let inherited: Vec<i32> = (fs::read_dir("/dev/fd").into_iter().flatten())
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|descriptor| *descriptor > libc::STDERR_FILENO)
        .collect();
    // SAFETY: between fork and exec this makes only async-signal-safe calls, and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            libc::setsid();
            for descriptor in &inherited {
                libc::fcntl(*descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            Ok(())
        });
    }
}

fn log_tail(path: &Path, start: u64) -> String {
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(bytes.get(start as usize..).unwrap_or_default());
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    match lines.len() {
        0 => "it logged nothing".into(),
        count => lines[count.saturating_sub(QUOTED_LOG_LINES)..].join(" | "),
    }
}
