//! The child process that searches for proofs and models, one job at a time, over its standard input.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, getpid};
use plkb_common::limits::{Limits, MAX_LISTING_BYTES};
use plkb_logic::{Budget, Numbers, Problem};
use plkb_proto::{FindModelReply, ProveReply};
use prost::Message;
use serde::{Deserialize, Serialize};

use super::fault::Result;
use super::{formulas, models, replies};
use crate::error::{Code, Error};
use crate::os::confine;
use crate::os::process::{become_child, volunteer_for_oom_kill};
use crate::os::solver::Solver;
use crate::protocol::frame::{self, Kind};

/// A search stops early by one part in this many of its time, to free its memory and reply before it would be killed.
const WINDING_UP: u32 = 25;
const LONGEST_WINDING_UP: Duration = Duration::from_secs(1);

/// The reply is a `FindModelReply` if `sizes` is set, and else a `ProveReply`.
#[derive(Default, Serialize, Deserialize)]
pub struct Job {
    pub premises: Vec<String>,
    pub conclusion: Option<String>,
    pub sizes: Option<RangeInclusive<usize>>,
    pub steps: Option<u64>,
    pub detailed: bool,
    /// As in the request.
    pub numbers: i32,
    pub count: usize,
    pub microseconds: u64,
}

/// Serves jobs until the daemon closes the socket. `limits` is JSON.
pub fn run(daemon: i32, limits: &str) -> io::Result<()> {
    become_child(c"plkb-searcher", Pid::from_raw(daemon))?;
    volunteer_for_oom_kill();
    let limits: Limits = serde_json::from_str(limits)?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // One thread for the whole life of the process, since E and z3 are killed when the thread that started them ends.
    let thread =
        std::thread::Builder::new().stack_size(plkb_logic::STACK_BYTES).spawn(move || serve(socket, &limits))?;
    thread.join().map_err(|_| io::Error::other("the search failed"))?
}

fn serve(mut socket: UnixStream, limits: &Limits) -> io::Result<()> {
    confine::limit_memory(limits.max_memory_bytes)?;
    while let Ok(request) = frame::read(&socket) {
        let job: Job = serde_json::from_slice(&request)?;
        let reply = match &job.sizes {
            Some(sizes) => (find_model(&job, sizes, limits).and_then(within_size))
                .unwrap_or_else(|fault| FindModelReply { error: Some(fault.into()), ..Default::default() })
                .encode_to_vec(),
            None => prove(&job, limits)
                .unwrap_or_else(|fault| ProveReply { error: Some(fault.into()), ..Default::default() })
                .encode_to_vec(),
        };
        socket.write_all(&frame::whole(Kind::Reply, &reply))?;
    }
    Ok(())
}

fn prove(job: &Job, limits: &Limits) -> Result<ProveReply> {
    let (problem, budget) = prepare(job, limits)?;
    let judgement = plkb_logic::prove(&problem, &budget).map_err(failure)?;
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

fn find_model(job: &Job, sizes: &RangeInclusive<usize>, limits: &Limits) -> Result<FindModelReply> {
    let (problem, budget) = prepare(job, limits)?;
    let search = plkb_logic::find_models(&problem, sizes.clone(), job.count.max(1), &budget).map_err(failure)?;
    Ok(models::search(&search, sizes, job.count, &problem))
}

fn failure(fault: plkb_logic::Fault) -> Error {
    match fault {
        plkb_logic::Fault::NoSolver => Error::new(Code::SolverMissing, fault.to_string()).hint(Solver::Z3.how_to_get()),
        _ => Error::engine(fault),
    }
}

fn within_size(reply: FindModelReply) -> Result<FindModelReply> {
    if reply.encoded_len() <= MAX_LISTING_BYTES {
        return Ok(reply);
    }
    let error = Error::new(Code::ResourceLimit, format!("{} Its tables are too large to send.", reply.message));
    Err(error.hint("Ask for a smaller size or fewer models, or give the predicates fewer arguments.").into())
}

fn prepare(job: &Job, limits: &Limits) -> Result<(Problem, Budget)> {
    let start = Instant::now();
    let numbers = match plkb_proto::Numbers::try_from(job.numbers) {
        Ok(plkb_proto::Numbers::Unspecified) => None,
        Ok(plkb_proto::Numbers::Integer) => Some(Numbers::Integer),
        Ok(plkb_proto::Numbers::Real) => Some(Numbers::Real),
        Err(_) => return Err(Error::invalid_argument("numbers", "it must be integer or real").into()),
    };
    let problem =
        Problem::parse_over(numbers, &job.premises, job.conclusion.as_deref(), formulas::max_nesting(limits))?;
    let time = Duration::from_micros(job.microseconds).saturating_sub(start.elapsed());
    let time = time - (time / WINDING_UP).min(LONGEST_WINDING_UP);
    let memory_bytes = usize::try_from(limits.max_memory_bytes).unwrap_or(usize::MAX);
    let z3 = |memory_bytes| Solver::Z3.command(memory_bytes as u64);
    Ok((problem, Budget { time, steps: job.steps, memory_bytes, eprover: Some(eprover), z3: Some(z3) }))
}

fn eprover() -> Command {
    let (mut command, searcher) = (Command::new("eprover"), getpid());
    // SAFETY: between fork and exec this makes only system calls, and allocates only once the searcher is dead.
    unsafe { command.pre_exec(move || become_child(c"eprover", searcher)) };
    command
}
