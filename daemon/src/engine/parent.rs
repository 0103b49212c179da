//! A keeper or a zygote: the process that workers are forked from.

use std::io::{self, IoSlice};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use plkb_common::limits::Limits;
use tokio::io::Interest;

use super::process::{Process, resuming};
use crate::error::{Error, Result};
use crate::os::confine::Confinement;
use crate::os::process::{KillHandle, own_binary, spawn_connected};
use crate::protocol::frame::{self, Kind};
use crate::protocol::reply::Done;
use crate::protocol::startup::{Greeting, Program, Setup};

/// For starting and forking, which take milliseconds unless the machine is overwhelmed.
const START_TIME: Duration = Duration::from_secs(60);

/// A child sees no other variable of the daemon's.
const PASSED_ON: [&str; 3] = ["TZ", "LD_LIBRARY_PATH", "PLKB_PLANNER"];

pub struct Parent {
    pub process: Process,
}

impl Parent {
    pub async fn start(program: Program, limits: &Limits) -> Result<Self> {
        let mut process = spawn(program).map_err(Error::engine)?;
        process.start(&frame::request(&Setup::new(limits)), START_TIME).await?.reply::<Done>().await?;
        Ok(Self { process })
    }

    /// A confined copy of this process as it is now.
    pub async fn fork(&mut self) -> Result<(Process, Confinement)> {
        let (ours, theirs) = UnixStream::pair().map_err(Error::engine)?;
        let (socket, header) = (&self.process.socket, frame::header(Kind::Fork, 0));
        let send = || {
            let rights = [ControlMessage::ScmRights(&[theirs.as_raw_fd()])];
            Ok(sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(&header)], &rights, MsgFlags::empty(), None)?)
        };
        socket.async_io(Interest::WRITABLE, send).await.map_err(Error::engine)?;
        drop(theirs);
        let mut fork = Process::new(ours).map_err(Error::engine)?;
        let greeting: Greeting = resuming(self.process.kill.as_ref(), fork.listen(START_TIME).reply()).await?;
        fork.kill = Some(KillHandle::open(greeting.pid).map_err(Error::engine)?);
        Ok((fork, greeting.confinement))
    }
}

fn spawn(program: Program) -> io::Result<Process> {
    let mut command = own_binary(&format!("{program:?}").to_lowercase());
    // A group of its own keeps a terminal's Ctrl-C for the daemon, which then ends in order.
    command.process_group(0).current_dir("/").env("LC_ALL", "C.UTF-8");
    // Symbols are then looked up once, and not again in each fork.
    command.env("LD_BIND_NOW", "1");
    command.envs(std::env::vars_os().filter(|(name, _)| PASSED_ON.iter().any(|it| name == it)));
    let (mut child, ours) = spawn_connected(command)?;
    let mut process = Process::new(ours)?;
    process.kill = Some(KillHandle::open(child.id())?);
    std::thread::spawn(move || child.wait());
    Ok(process)
}
