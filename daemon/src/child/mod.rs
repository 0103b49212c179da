//! What runs in the Prolog children: a parent that loads a program and forks, and the forks, which
//! serve calls. All of it is single-threaded, and only this module touches SWI-Prolog.
//! [`reader`] is the child that reads a source's files.

mod bulk;
mod evaluator;
mod fli;
mod identity;
mod installation;
mod json;
mod outbox;
mod prolog;
pub mod reader;
mod states;

use std::borrow::Cow;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, IoSliceMut, Read};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::{ForkResult, Pid, dup2_stderr, dup2_stdin, dup2_stdout, fork, getpid};
use plkb_common::limits::Limits;

use crate::os::confine;
use crate::os::process::{become_child, volunteer_for_oom_kill};
use crate::protocol::frame::{self, HEADER_BYTES, Kind};
use crate::protocol::startup::{Greeting, Program, Setup, cache_folder};
use installation::Installation;
use prolog::Prolog;

impl Program {
    fn built_state(self) -> &'static [u8] {
        match self {
            Self::Keeper => include_bytes!(concat!(env!("OUT_DIR"), "/kb.state")),
            Self::Zygote => include_bytes!(concat!(env!("OUT_DIR"), "/solve.state")),
        }
    }

    /// Below `prolog/`.
    fn main_file(self) -> &'static str {
        match self {
            Self::Keeper => "main.pl",
            Self::Zygote => "solve/main.pl",
        }
    }

    fn module(self) -> &'static CStr {
        match self {
            Self::Keeper => c"kb_main",
            Self::Zygote => c"solve_main",
        }
    }

    /// What `ps` calls the parent, and its forks.
    fn process_names(self) -> (&'static CStr, &'static CStr) {
        match self {
            Self::Keeper => (c"plkb-keeper", c"plkb-worker"),
            Self::Zygote => (c"plkb-zygote", c"plkb-program"),
        }
    }
}

/// The version of SWI-Prolog, if this binary can work with it.
pub fn swipl_version() -> io::Result<String> {
    Ok(Installation::loaded()?.version.to_string())
}

/// Makes sure that both programs can start on this machine's SWI-Prolog, or says what to do.
pub fn prepare() -> io::Result<()> {
    let (swipl, cache) = (Installation::loaded()?, cache_folder());
    let load = |program| states::load(program, &swipl, &cache).map(drop);
    std::thread::scope(|scope| {
        let zygote = scope.spawn(|| load(Program::Zygote));
        load(Program::Keeper).and(zygote.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Compiles the program that starts at `main_file` into a saved state. The working directory holds our sources.
pub fn compile(main_file: &str, state: &str) -> io::Result<()> {
    prolog::run_script(&Installation::loaded()?.home, "save_state.pl", &[main_file, state])
}

/// Runs a parent on the socket that is its standard input, until the daemon closes it.
pub fn run(program: Program) -> io::Result<()> {
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    dup2_stdin(File::open("/dev/null")?)?;
    let Some((body, _)) = receive_with_socket(&control)? else { return Ok(()) };
    let setup: Setup = serde_json::from_slice(&body)?;
    become_child(program.process_names().0, Pid::from_raw(setup.daemon_pid as i32))?;
    // SWI-Prolog may have been upgraded since the daemon started.
    let swipl = Installation::loaded()?;
    let state = match states::load(program, &swipl, Path::new(&setup.cache))? {
        Cow::Borrowed(built) => built,
        Cow::Owned(cached) => cached.leak(),
    };
    outbox::catch_abort()?;
    let prolog = Prolog::boot(&swipl.home, state, program.module(), &serde_json::to_value(&setup.limits)?)?;
    // SAFETY: no handler is installed. The kernel reaps the forks.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigIgn) }?;
    outbox::open(control.try_clone()?, 0);
    outbox::reply(b"{}");
    while let Some((body, socket)) = receive_with_socket(&control)? {
        let Some(socket) = socket else {
            outbox::reply(&prolog.handle(&serde_json::from_slice(&body)?));
            continue;
        };
        let parent = getpid();
        // SAFETY: this process has one thread. If the fork fails, the daemon sees the socket close.
        if let Ok(ForkResult::Child) = unsafe { fork() } {
            drop(control);
            let served = serve(&prolog, socket.into(), program, parent, &swipl.home, &setup.limits);
            // SAFETY: ends the process without the exit handlers that belong to the parent.
            unsafe { libc::_exit(served.is_err().into()) }
        }
    }
    Ok(())
}

/// The life of a fork.
fn serve(
    prolog: &Prolog,
    socket: UnixStream,
    program: Program,
    parent: Pid,
    home: &Path,
    limits: &Limits,
) -> io::Result<()> {
    become_child(program.process_names().1, parent)?;
    volunteer_for_oom_kill();
    let nowhere = File::options().write(true).open("/dev/null")?;
    dup2_stdout(&nowhere)?;
    dup2_stderr(&nowhere)?;
    drop(nowhere);
    outbox::open(socket.try_clone()?, limits.max_output_bytes as usize);
    outbox::start_flush_timer()?;
    outbox::report_abort_as_memory_limit(limits.max_memory_bytes)?;
    prolog.forked()?;
    let confinement = confine::confine(home, limits.max_memory_bytes);
    outbox::reply(&serde_json::to_vec(&Greeting { pid: std::process::id(), confinement })?);
    loop {
        let request = serde_json::from_slice(&frame::read(&socket)?)?;
        outbox::reply(&prolog.handle(&request));
    }
}

/// The next frame's body and, for [`Kind::Fork`], its socket. `None` once the daemon is gone.
fn receive_with_socket(mut control: &UnixStream) -> io::Result<Option<(Vec<u8>, Option<OwnedFd>)>> {
    let mut header = [0; HEADER_BYTES];
    let mut ancillary = nix::cmsg_space!(RawFd);
    let mut parts = [IoSliceMut::new(&mut header)];
    let message = recvmsg::<()>(control.as_raw_fd(), &mut parts, Some(&mut ancillary), MsgFlags::empty())?;
    let socket = message.cmsgs()?.find_map(|part| match part {
        // SAFETY: the kernel has just made this descriptor for us.
        ControlMessageOwned::ScmRights(sent) => sent.first().map(|&raw| unsafe { OwnedFd::from_raw_fd(raw) }),
        _ => None,
    });
    let received = message.bytes;
    if received == 0 {
        return Ok(None);
    }
    control.read_exact(&mut header[received..])?;
    match frame::read_body(control, header)? {
        (Kind::Fork, _) if socket.is_none() => Err(io::Error::other("a fork was asked for without a socket")),
        (_, body) => Ok(Some((body, socket))),
    }
}
