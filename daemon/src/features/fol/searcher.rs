//! The child process that searches for proofs and models, one job at a time, over its standard input.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, getpid};
use plkb_common::limits::{Limits, MAX_LISTING_BYTES};
use plkb_logic::{Budget, Problem};
use plkb_proto::{FindModelReply, ProveReply};
use prost::Message;

use super::fault::{Fault, Result};
use super::{formulas, replies};
use crate::error::{Code, Error};
use crate::os::confine;
use crate::os::process::{become_child, volunteer_for_oom_kill};
use crate::protocol::frame::{self, HEADER_BYTES, Kind};

/// A search stops early by one part in this many of its time, to free its memory and reply before it would be killed.
const WINDING_UP: u32 = 25;
const LONGEST_WINDING_UP: Duration = Duration::from_secs(1);

/// The reply is a `FindModelReply` if `sizes` is set, and else a `ProveReply`.
#[derive(Message)]
pub struct Job {
    #[prost(string, repeated, tag = "1")]
    pub premises: Vec<String>,
    #[prost(string, optional, tag = "2")]
    pub conclusion: Option<String>,
    #[prost(message, optional, tag = "3")]
    pub sizes: Option<Sizes>,
    #[prost(uint64, optional, tag = "4")]
    pub steps: Option<u64>,
    #[prost(bool, tag = "5")]
    pub detailed: bool,
    #[prost(uint64, tag = "6")]
    pub microseconds: u64,
}

#[derive(Clone, Copy, Message)]
pub struct Sizes {
    #[prost(uint32, tag = "1")]
    pub smallest: u32,
    #[prost(uint32, tag = "2")]
    pub largest: u32,
}

impl Sizes {
    pub fn range(self) -> std::ops::RangeInclusive<usize> {
        self.smallest as usize..=self.largest as usize
    }
}

pub(super) fn framed(kind: Kind, message: &impl Message) -> Vec<u8> {
    [&frame::header(kind, message.encoded_len())[..], &message.encode_to_vec()].concat()
}

/// Serves jobs until the daemon closes the socket. `limits` is JSON.
pub fn run(daemon: i32, limits: &str) -> io::Result<()> {
    become_child(c"plkb-searcher", Pid::from_raw(daemon))?;
    volunteer_for_oom_kill();
    let limits: Limits = serde_json::from_str(limits)?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // One thread for the whole life of the process, since E is killed when the thread that started it ends.
    let thread =
        std::thread::Builder::new().stack_size(plkb_logic::STACK_BYTES).spawn(move || serve(socket, &limits))?;
    thread.join().map_err(|_| io::Error::other("the search failed"))?
}

fn serve(mut socket: UnixStream, limits: &Limits) -> io::Result<()> {
    confine::limit_memory(limits.max_memory_bytes)?;
    let mut header = [0; HEADER_BYTES];
    while socket.read_exact(&mut header).is_ok() {
        let job = Job::decode(&frame::read_body(&socket, header)?.1[..])?;
        let error = |fault: Fault| Some(fault.into());
        socket.write_all(&match job.sizes {
            Some(sizes) => {
                let reply = find_model(&job, sizes, limits).and_then(within_size);
                framed(
                    Kind::Reply,
                    &reply.unwrap_or_else(|fault| FindModelReply { error: error(fault), ..Default::default() }),
                )
            }
            None => {
                let reply = prove(&job, limits);
                framed(
                    Kind::Reply,
                    &reply.unwrap_or_else(|fault| ProveReply { error: error(fault), ..Default::default() }),
                )
            }
        })?;
    }
    Ok(())
}

fn prove(job: &Job, limits: &Limits) -> Result<ProveReply> {
    let (problem, budget) = prepare(job, limits)?;
    let judgement = plkb_logic::prove(&problem, &budget).map_err(Error::engine)?;
    let mut reply = replies::judgement(&judgement, &problem);
    if reply.countermodel.take_if(|model| model.encoded_len() > MAX_LISTING_BYTES).is_some() {
        reply.truncated = true;
        reply.warnings.push("The countermodel is too large to send.".into());
    }
    if job.detailed {
        replies::add_details(&mut reply, judgement.proof.as_ref(), &problem, limits);
    }
    Ok(reply)
}

fn find_model(job: &Job, sizes: Sizes, limits: &Limits) -> Result<FindModelReply> {
    let (problem, budget) = prepare(job, limits)?;
    let search = plkb_logic::find_model(&problem, sizes.range(), &budget).map_err(Error::engine)?;
    Ok(replies::model_search(&search, &sizes.range(), &problem))
}

fn within_size(reply: FindModelReply) -> Result<FindModelReply> {
    if reply.encoded_len() <= MAX_LISTING_BYTES {
        return Ok(reply);
    }
    let error = Error::new(Code::ResourceLimit, format!("{} Its tables are too large to send.", reply.message));
    Err(error.hint("Ask for a smaller size, or give the predicates fewer arguments.").into())
}

fn prepare(job: &Job, limits: &Limits) -> Result<(Problem, Budget)> {
    let start = Instant::now();
    let problem = Problem::parse(&job.premises, job.conclusion.as_deref(), formulas::max_nesting(limits))?;
    let time = Duration::from_micros(job.microseconds).saturating_sub(start.elapsed());
    let time = time - (time / WINDING_UP).min(LONGEST_WINDING_UP);
    let memory_bytes = usize::try_from(limits.max_memory_bytes).unwrap_or(usize::MAX);
    Ok((problem, Budget { time, steps: job.steps, memory_bytes, eprover: Some(eprover) }))
}

fn eprover() -> Command {
    let (mut command, searcher) = (Command::new("eprover"), getpid());
    // SAFETY: between fork and exec this makes only system calls, and allocates only once the searcher is dead.
    unsafe { command.pre_exec(move || become_child(c"eprover", searcher)) };
    command
}
