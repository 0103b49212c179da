//! A throw-away home directory with a knowledge base in it, and the real binaries to run on it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use plkb_common::locate::{default_socket, with_short_path};
use serde_json::Value;
use tempfile::TempDir;

use crate::processes::Process;
use crate::waiting::{PATIENCE, eventually};
use crate::{Grpc, Mcp, project};

/// Whatever a rig runs sees only its own `HOME`, `KB_DIR` and `PATH`, and starts no daemon unasked.
/// Dropping it ends the daemon and removes the files.
pub struct Rig {
    home: TempDir,
    env: BTreeMap<OsString, OsString>,
    daemon: Mutex<Option<Child>>,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Rig {
    /// With no daemon yet, and no knowledge base directory.
    pub fn stopped() -> Self {
        let home = TempDir::with_prefix("plkb-").expect("a temporary directory");
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([project::binaries()].into_iter().chain(std::env::split_paths(&inherited)));
        let folder = home.path().to_owned();
        Self { home, env: BTreeMap::new(), daemon: Mutex::new(None) }
            .with_env("PATH", path.expect("a usable PATH"))
            .with_env("KB_DIR", folder.join("kb"))
            .with_env("HOME", folder)
            .with_env("LANG", "C.UTF-8")
            .with_env("PLKB_AUTOSTART", "0")
    }

    /// With a daemon that is ready.
    pub fn started() -> Self {
        let rig = Self::stopped();
        rig.start();
        rig
    }

    /// With a daemon that has read this config.
    pub fn configured(config: Value) -> Self {
        let rig = Self::stopped();
        rig.write_config(config.to_string());
        rig.start();
        rig
    }

    /// Sets a variable for all that is run from now on.
    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Removes a variable for all that is run from now on.
    pub fn without_env(mut self, name: &str) -> Self {
        self.env.remove(OsStr::new(name));
        self
    }

    /// Lets clients start a daemon, as they do for a user.
    pub fn with_autostart(self) -> Self {
        self.without_env("PLKB_AUTOSTART")
    }

    /// `HOME`, and the working directory of what is run.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The knowledge base's directory.
    pub fn kb(&self) -> PathBuf {
        self.env.get(OsStr::new("KB_DIR")).map_or_else(|| self.home().join(".local/share/plkb"), PathBuf::from)
    }

    pub fn socket(&self) -> PathBuf {
        self.env.get(OsStr::new("PLKB_SOCKET")).map_or_else(|| default_socket(&self.kb()), PathBuf::from)
    }

    /// Writes a file of the knowledge base in place, as an editor would.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write_with_folders(&self.kb().join(path), content.as_ref());
    }

    /// Replaces a file of the knowledge base by a rename, so that the daemon never sees half of it.
    pub fn replace(&self, path: &str, content: impl AsRef<[u8]>) {
        let (draft, file) = (self.home().join("draft"), self.kb().join(path));
        fs::write(&draft, content).expect("a file in the home directory");
        make_folder_of(&file);
        fs::rename(draft, file).expect("a rename");
    }

    /// Adds to a file of the knowledge base, as `>>` would.
    pub fn append(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.kb().join(path);
        make_folder_of(&file);
        let opened = File::options().create(true).append(true).open(file);
        opened.and_then(|mut file| file.write_all(content.as_ref())).expect("a file to append to");
    }

    /// A file of the knowledge base.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.kb().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Writes a file relative to the working directory.
    pub fn write_home(&self, path: &str, content: impl AsRef<[u8]>) {
        write_with_folders(&self.home().join(path), content.as_ref());
    }

    /// Writes the user's config file, which a daemon reads as it starts.
    pub fn write_config(&self, content: impl AsRef<[u8]>) {
        self.write_home(".config/plkb/config.json", content);
    }

    /// Any program, in this rig's environment. plkb's own binaries are first on its `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.home()).stdin(Stdio::null());
        command
    }

    /// Runs the CLI.
    pub fn plkb(&self, args: &[&str]) -> Run {
        Run::of(self.command("plkb").args(args))
    }

    /// Runs a bash script, which stops at the first command that fails.
    pub fn sh(&self, script: &str) -> Run {
        let seconds = (2 * PATIENCE).as_secs().to_string();
        Run::of(self.command("timeout").args([&seconds, "bash", "-ec", script]))
    }

    /// A shim with these flags, after its handshake.
    pub fn mcp(&self, flags: &[&str]) -> Mcp {
        Mcp::connect(self.command("plkb-mcp").args(flags))
    }

    /// A connection of its own to the daemon, made at the first call and again after a break.
    pub fn grpc(&self) -> Grpc {
        Grpc::new(self.socket())
    }

    /// Starts the daemon unless it runs, and returns when it takes calls.
    pub fn start(&self) {
        self.start_with(&[]);
    }

    /// As [`Self::start`], with more variables for this daemon alone.
    pub fn start_with(&self, env: &[(&str, &str)]) {
        self.start_as(self.command("plkbd").envs(env.iter().copied()));
    }

    /// As [`Self::start`], with a command of the caller's that becomes the daemon.
    pub fn start_as(&self, command: &mut Command) {
        let mut daemon = self.daemon_slot();
        if daemon.as_mut().is_some_and(|child| !has_ended(child)) {
            return;
        }
        let notices = self.home().join(".ready");
        let _ = fs::remove_file(&notices);
        let ready = UnixDatagram::bind(&notices).expect("a socket for the daemon's readiness");
        // The timeout only serves to notice a daemon that died instead.
        ready.set_read_timeout(Some(Duration::from_millis(50))).expect("a timeout");
        let log = File::options().create(true).append(true).open(self.log_file()).expect("a log file");
        let child = daemon.insert(command.env("NOTIFY_SOCKET", &notices).stderr(log).spawn().expect("plkbd"));
        let deadline = Instant::now() + PATIENCE;
        loop {
            let _ = ready.recv(&mut [0; 256]);
            if self.is_listening() {
                return;
            }
            assert!(!has_ended(child), "plkbd ended as it started: {:?}", child.try_wait());
            assert!(Instant::now() < deadline, "plkbd did not get ready");
        }
    }

    /// The daemon that [`Self::start`] started.
    pub fn daemon(&self) -> Process {
        Process(self.daemon_slot().as_ref().expect("a daemon").id())
    }

    /// Ends the daemon with SIGTERM. It must exit with code 0.
    pub fn stop(&self) {
        if let Some(status) = self.end_daemon(Some(Signal::SIGTERM)) {
            assert!(status.success(), "plkbd ended with {status} on SIGTERM");
        }
    }

    /// Ends the daemon with SIGKILL.
    pub fn kill(&self) {
        self.end_daemon(Some(Signal::SIGKILL));
    }

    /// Waits for the daemon to end by itself.
    pub fn await_exit(&self) -> ExitStatus {
        self.end_daemon(None).expect("a daemon")
    }

    pub fn restart(&self) {
        self.stop();
        self.start();
    }

    /// What this rig's daemons have logged.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_file()).unwrap_or_default()).into_owned()
    }

    fn log_file(&self) -> PathBuf {
        self.home().join(".plkbd.log")
    }

    fn is_listening(&self) -> bool {
        with_short_path(&self.socket(), |path| UnixStream::connect(path)).is_ok()
    }

    fn daemon_slot(&self) -> MutexGuard<'_, Option<Child>> {
        self.daemon.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn end_daemon(&self, signal: Option<Signal>) -> Option<ExitStatus> {
        let mut daemon = self.daemon_slot();
        let child = daemon.as_mut()?;
        if let Some(signal) = signal.filter(|_| !has_ended(child)) {
            Process(child.id()).signal(signal);
        }
        eventually("the daemon ends", || has_ended(child));
        daemon.take()?.wait().ok()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if let Some(mut child) = self.daemon_slot().take() {
            let _ = child.kill();
            let _ = child.wait();
        }
        // A daemon that a client started is not our child.
        if self.is_listening() {
            let _ = self.command("timeout").args(["10", "plkb", "stop"]).output();
        }
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("the daemon's log ends:\n{}", lines[lines.len().saturating_sub(15)..].join("\n"));
        }
    }
}

impl Run {
    /// Runs a command to its end. Output goes to files, so that a job left in the background cannot keep us waiting.
    pub fn of(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
        let copy = |file: &File| file.try_clone().expect("a descriptor");
        let status = command.stdout(copy(&stdout)).stderr(copy(&stderr)).status();
        let code = status.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program())).code().unwrap_or(-1);
        Self { code, stdout: read_back(stdout), stderr: read_back(stderr) }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The standard output as JSON, whatever the exit code.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

fn has_ended(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

fn read_back(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("a command's output");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn make_folder_of(file: &Path) {
    fs::create_dir_all(file.parent().expect("a folder")).expect("a folder");
}

fn write_with_folders(file: &Path, content: &[u8]) {
    make_folder_of(file);
    fs::write(file, content).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
}
