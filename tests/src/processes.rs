//! What `/proc` tells about the daemon and its children.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::waiting::{eventually, eventually_found};

/// A process, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Process(pub u32);

impl Process {
    /// This process and all below it.
    pub fn family(self) -> Vec<Self> {
        let listed = fs::read_dir("/proc").expect("/proc").flatten();
        let all = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Self));
        let parents: Vec<_> = all.filter_map(|process| Some((process, process.stat(4)?))).collect();
        let mut family = vec![self];
        let mut next = 0;
        while let Some(&Self(parent)) = family.get(next) {
            family.extend(parents.iter().filter(|(_, of)| *of == u64::from(parent)).map(|(child, _)| *child));
            next += 1;
        }
        family
    }

    /// The living processes below this one that have this name, such as `plkb-worker`.
    pub fn children_named(self, name: &str) -> Vec<Self> {
        self.family().into_iter().filter(|child| child.file("comm").trim() == name && child.is_alive()).collect()
    }

    /// Waits until a process of this name runs below this one.
    #[track_caller]
    pub fn await_child(self, name: &str) -> Self {
        eventually_found(&format!("{name} runs"), || self.children_named(name).pop())
    }

    #[track_caller]
    pub fn await_end(self) {
        eventually(&format!("process {} has ended", self.0), || !self.is_alive());
    }

    /// Whether it has a seccomp filter, and can gain no privileges.
    pub fn is_confined(self) -> bool {
        let status = self.file("status");
        field(&status, "Seccomp:") == 2 && field(&status, "NoNewPrivs:") == 1
    }

    /// False once it has ended, whether or not it has been reaped.
    pub fn is_alive(self) -> bool {
        !matches!(self.stat_text(3).as_deref(), None | Some("Z" | "X"))
    }

    /// Whether SIGSTOP has stopped it.
    pub fn is_stopped(self) -> bool {
        self.stat_text(3).as_deref() == Some("T")
    }

    /// The CPU time that it has used, in clock ticks.
    pub fn cpu_ticks(self) -> u64 {
        self.stat(14).unwrap_or(0) + self.stat(15).unwrap_or(0)
    }

    /// Its memory in KiB, with each shared page divided among those who share it.
    pub fn pss_kib(self) -> u64 {
        field(&self.file("smaps_rollup"), "Pss:")
    }

    /// Its resident memory in KiB.
    pub fn rss_kib(self) -> u64 {
        field(&self.file("status"), "VmRSS:")
    }

    /// What each of its descriptors refers to: a path, or a name such as `socket:[123]`.
    pub fn open_files(self) -> Vec<String> {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", self.0)).into_iter().flatten().flatten();
        descriptors.filter_map(|entry| Some(fs::read_link(entry.path()).ok()?.display().to_string())).collect()
    }

    /// How often its threads have gone to sleep: a process that polls keeps adding to this.
    pub fn wakeups(self) -> u64 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten().flatten();
        let statuses = threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
        statuses.map(|status| field(&status, "voluntary_ctxt_switches:")).sum()
    }

    /// Sends a signal, unless the process is gone.
    pub fn signal(self, signal: Signal) {
        let _ = kill(Pid::from_raw(self.0.cast_signed()), signal);
    }

    fn file(self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.0)).unwrap_or_default()
    }

    fn stat(self, number: usize) -> Option<u64> {
        self.stat_text(number)?.parse().ok()
    }

    /// A field as proc(5) numbers them. The second, the name, can hold spaces.
    fn stat_text(self, number: usize) -> Option<String> {
        Some(self.file("stat").rsplit_once(')')?.1.split_whitespace().nth(number - 3)?.to_owned())
    }
}

/// Whether the tests run as root, which ignores file modes.
pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

fn field(text: &str, label: &str) -> u64 {
    text.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}
