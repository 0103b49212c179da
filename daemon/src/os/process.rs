//! Starting the daemon's children, tying them to it, and signalling them safely.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::time::ClockId;
use nix::unistd::{Pid, getppid};

/// A command that runs this very binary in a role, even if an upgrade has replaced its file. Its environment is empty.
pub fn own_binary(role: &str) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("plkbd").arg(role).env_clear().stdout(Stdio::null());
    command
}

/// Starts a child whose standard input is a socket, and returns our end of it.
///
/// The kernel sends a child its parent-death signal when the *thread* that started it ends, so all
/// are started from one thread that lives as long as the daemon.
pub fn spawn_connected(mut command: Command) -> io::Result<(Child, UnixStream)> {
    type Order = (Command, mpsc::Sender<io::Result<Child>>);
    static SPAWNER: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
        let (sender, orders) = mpsc::channel::<Order>();
        std::thread::spawn(move || {
            for (mut command, done) in orders {
                let _ = done.send(command.spawn());
            }
        });
        sender
    });
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    command.stdin(OwnedFd::from(theirs));
    let (done, child) = mpsc::channel();
    SPAWNER.send((command, done)).map_err(|_| io::ErrorKind::BrokenPipe)?;
    Ok((child.recv().map_err(io::Error::other)??, ours))
}

/// Names this process for `ps`, and has the kernel kill it when `parent` ends.
pub fn become_child(name: &CStr, parent: Pid) -> io::Result<()> {
    prctl::set_name(name)?;
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    if getppid() == parent { Ok(()) } else { Err(io::Error::other("the parent process is gone")) }
}

/// Has the kernel choose this process first when the machine is out of memory.
pub fn volunteer_for_oom_kill() {
    let _ = std::fs::write("/proc/self/oom_score_adj", "500");
}

/// Has SIGALRM sent to this process once, after so many seconds. 0 cancels it. False if that failed.
pub fn set_alarm(seconds: f64) -> bool {
    let micros = (seconds * 1e6).ceil().clamp(0.0, 1e15) as i64;
    let once = libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval { tv_sec: micros / 1_000_000, tv_usec: micros % 1_000_000 },
    };
    // SAFETY: `once` outlives the call, and the old value may be null.
    unsafe { libc::syscall(libc::SYS_setitimer, libc::ITIMER_REAL, &raw const once, 0usize) == 0 }
}

/// A process that is killed when this is dropped. A signal can never reach another that got its pid.
pub struct KillHandle(OwnedFd, Pid);

impl KillHandle {
    pub fn open(pid: u32) -> io::Result<Self> {
        // SAFETY: the call takes no pointers, and a descriptor that it returns is ours alone.
        match unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) } {
            -1 => Err(io::Error::last_os_error()),
            descriptor => {
                Ok(Self(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }, Pid::from_raw(pid.cast_signed())))
            }
        }
    }

    /// The CPU time that the process has used, unless it has ended.
    pub fn cpu_time(&self) -> Option<Duration> {
        ClockId::pid_cpu_clock_id(self.1).and_then(ClockId::now).ok().map(Duration::from)
    }

    pub fn signal(&self, signal: Signal) {
        // SAFETY: a null `info` is allowed. The only failure is a process that has already ended.
        unsafe { libc::syscall(libc::SYS_pidfd_send_signal, self.0.as_raw_fd(), signal as i32, 0usize, 0) };
    }
}

impl Drop for KillHandle {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}
