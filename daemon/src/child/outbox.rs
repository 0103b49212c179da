//! A child's frames on their way to the daemon.
//!
//! Frames gather, so that a small answer is one write and a large one is few. A timer's signal
//! sends what has gathered, so a row is not stuck behind a goal that never returns.

use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use nix::sys::signal::{SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

use crate::error::Code;
use crate::protocol::frame::{self, HEADER_BYTES, Kind};
use crate::protocol::reply::fatal;

const FLUSH_BYTES: usize = 32 * 1024;
const FLUSH_DELAY: Duration = Duration::from_millis(5);
/// One that SWI-Prolog has no use for.
const FLUSH_SIGNAL: Signal = Signal::SIGURG;

struct Outbox {
    socket: UnixStream,
    frames: Vec<u8>,
    /// Where the last frame starts, if it is output that more can be added to.
    open_output: Option<usize>,
    printed: usize,
    max_printed: usize,
    timer: Option<Timer>,
    timer_running: bool,
}

// SAFETY: a child has one thread. The mutex only keeps the signal handler out of a half-made frame.
unsafe impl Send for Outbox {}

static OUTBOX: Mutex<Option<Outbox>> = Mutex::new(None);
static ENGINES_FAULT_HANDLER: OnceLock<SigHandler> = OnceLock::new();
/// The socket, and the reply to send on it when memory runs out and none can be built.
static OUT_OF_MEMORY_REPLY: OnceLock<(RawFd, Vec<u8>)> = OnceLock::new();

/// Sends to this socket from now on, and closes the one before it.
pub fn open(socket: UnixStream, max_printed: usize) {
    if let Ok(mut outbox) = OUTBOX.lock() {
        let (frames, open_output, timer) = (Vec::new(), None, None);
        *outbox = Some(Outbox { socket, frames, open_output, printed: 0, max_printed, timer, timer_running: false });
    }
}

pub fn start_flush_timer() -> io::Result<()> {
    handle(FLUSH_SIGNAL, flush_on_signal)?;
    let notice = SigEvent::new(SigevNotify::SigevSignal { signal: FLUSH_SIGNAL, si_value: 0 });
    let timer = Timer::new(ClockId::CLOCK_MONOTONIC, notice)?;
    with(|outbox| outbox.timer = Some(timer));
    Ok(())
}

/// Must come before SWI-Prolog starts, since it puts back the handlers that it found before it aborts.
pub fn catch_abort() -> io::Result<()> {
    handle(Signal::SIGABRT, on_abort)
}

/// SWI-Prolog, GMP and Rust all abort when an allocation fails outside Prolog's stacks.
pub fn report_abort_as_memory_limit(max_bytes: u64) -> io::Result<()> {
    let body = fatal(
        Code::ResourceLimit,
        &format!("the call needed more than its {max_bytes} bytes of memory (maxMemoryBytes)"),
        "Look for a recursion that never ends, or for a list, atom or number that grows without bound.",
    );
    let frame = frame::whole(Kind::Reply, &body);
    with(|outbox| drop(OUT_OF_MEMORY_REPLY.set((outbox.socket.as_raw_fd(), frame))));
    let chained = SigAction::new(SigHandler::SigAction(on_fault), SaFlags::SA_ONSTACK, SigSet::empty());
    // SAFETY: the handler neither allocates nor waits for a lock.
    let engines = unsafe { sigaction(Signal::SIGSEGV, &chained) }?;
    // SWI-Prolog jumps out of its handler after a C stack overflow, and counts on its own flags.
    let chained = SigAction::new(SigHandler::SigAction(on_fault), engines.flags(), engines.mask());
    let _ = ENGINES_FAULT_HANDLER.set(engines.handler());
    // SAFETY: as above.
    unsafe { sigaction(Signal::SIGSEGV, &chained) }?;
    catch_abort()
}

pub fn event(json: &[u8]) {
    with(|outbox| {
        outbox.push(Kind::Event, json);
        outbox.flush_soon();
    });
}

/// Waits for the daemon's answer to a question.
pub fn ask(json: &[u8]) -> io::Result<Vec<u8>> {
    let mut answer = Err(io::ErrorKind::NotConnected.into());
    with(|outbox| {
        outbox.push(Kind::Ask, json);
        outbox.flush();
        answer = frame::read(&outbox.socket);
    });
    answer
}

/// Ends the call.
pub fn reply(json: &[u8]) {
    with(|outbox| {
        outbox.push(Kind::Reply, json);
        outbox.printed = 0;
        outbox.flush();
    });
}

pub fn output(text: &[u8]) {
    with(|outbox| {
        if outbox.printed > outbox.max_printed {
            return;
        }
        let kept = &text[..text.len().min(outbox.max_printed - outbox.printed)];
        let start = outbox.open_output.unwrap_or_else(|| outbox.push(Kind::Output, &[]));
        outbox.frames.extend_from_slice(kept);
        let header = frame::header(Kind::Output, outbox.frames.len() - start - HEADER_BYTES);
        outbox.frames[start..start + HEADER_BYTES].copy_from_slice(&header);
        outbox.open_output = Some(start);
        outbox.printed += text.len();
        if outbox.printed > outbox.max_printed {
            outbox.push(Kind::OutputCut, &[]);
        }
        outbox.flush_soon();
    });
}

impl Outbox {
    fn push(&mut self, kind: Kind, body: &[u8]) -> usize {
        let start = self.frames.len();
        self.frames.extend_from_slice(&frame::header(kind, body.len()));
        self.frames.extend_from_slice(body);
        self.open_output = None;
        start
    }

    fn flush_soon(&mut self) {
        if self.frames.len() >= FLUSH_BYTES {
            self.flush();
        } else if !self.timer_running {
            // It repeats, since a signal that finds the outbox in use does nothing.
            self.set_timer(Expiration::Interval(FLUSH_DELAY.into()), true);
        }
    }

    /// Allocates nothing, so a signal handler may call it.
    fn flush(&mut self) {
        if self.timer_running {
            self.set_timer(Expiration::OneShot(Duration::ZERO.into()), false);
        }
        if self.socket.write_all(&self.frames).is_err() {
            // SAFETY: the daemon is gone, so there is nobody left to work for.
            unsafe { libc::_exit(1) }
        }
        self.frames.clear();
        self.open_output = None;
    }

    fn set_timer(&mut self, expiration: Expiration, running: bool) {
        if let Some(timer) = &mut self.timer {
            self.timer_running = timer.set(expiration, TimerSetTimeFlags::empty()).is_ok() && running;
        }
    }
}

/// Does nothing if the outbox is in use, which only a signal handler can find.
fn with(act: impl FnOnce(&mut Outbox)) {
    if let Ok(Some(outbox)) = OUTBOX.try_lock().as_deref_mut() {
        act(outbox);
    }
}

fn handle(signal: Signal, handler: extern "C" fn(libc::c_int)) -> io::Result<()> {
    let action = SigAction::new(SigHandler::Handler(handler), SaFlags::SA_RESTART, SigSet::empty());
    // SAFETY: our handlers neither allocate nor wait for a lock.
    unsafe { sigaction(signal, &action) }?;
    Ok(())
}

extern "C" fn flush_on_signal(_: libc::c_int) {
    let interrupted = nix::errno::Errno::last_raw();
    with(Outbox::flush);
    nix::errno::Errno::set_raw(interrupted);
}

/// SWI-Prolog does not check every allocation, so running out of memory can also be a bad access.
extern "C" fn on_fault(signal: libc::c_int, details: *mut libc::siginfo_t, context: *mut libc::c_void) {
    match ENGINES_FAULT_HANDLER.get() {
        _ if nix::errno::Errno::last() == nix::errno::Errno::ENOMEM => on_abort(signal),
        Some(SigHandler::Handler(handler)) => handler(signal),
        Some(SigHandler::SigAction(handler)) => handler(signal, details, context),
        // SAFETY: safe in a signal handler.
        _ => unsafe { libc::_exit(1) },
    }
}

/// Tells the daemon that memory ran out, and ends the process.
extern "C" fn on_abort(_: libc::c_int) {
    with(Outbox::flush);
    // SAFETY: the frame is a live slice, and both calls are safe in a signal handler.
    unsafe {
        if let Some((socket, frame)) = OUT_OF_MEMORY_REPLY.get() {
            libc::write(*socket, frame.as_ptr().cast(), frame.len());
        }
        libc::_exit(1)
    }
}
