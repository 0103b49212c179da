//! One request to a child: its events, its output, its reply and its deadline.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::process::{Process, SILENCE};
use crate::clause::{ClauseId, Revision};
use crate::error::{Code, Error, Result, excerpt};
use crate::protocol::event::{DeadlineEvent, NoEvent};
use crate::protocol::frame::{self, Kind};

/// How long a child that is past its deadline has to say where it is.
const OVERDUE_GRACE: Duration = Duration::from_millis(100);
/// How much longer than its limit a call that counts CPU time may take by the clock.
const CPU_WAIT: Duration = Duration::from_secs(120);

/// What a worker can ask in the middle of a call: who stored these clauses, as of a revision.
pub trait Lookup: Send + Sync {
    fn answer(&self, ids: Vec<ClauseId>, revision: Revision) -> Result<serde_json::Value>;
}

/// A running request. If it is dropped before its reply, the process is never used again.
pub struct Call<'a> {
    process: &'a mut Process,
    pub(super) lookup: Option<(&'a dyn Lookup, Revision)>,
    time_limit: Duration,
    deadline: Instant,
    /// If the limit is on CPU time: how much the child had used at the start, and when that was.
    cpu_start: Option<(Duration, Instant)>,
    overdue: bool,
    output: Vec<u8>,
    /// The child printed more than is kept.
    pub output_cut: bool,
    /// The child said, after the deadline, where its time went. That is the hint of the `timeout` error.
    pub explained_timeout: bool,
}

pub enum Message<E, R> {
    Event(E),
    Reply(R),
}

/// The keys that any reply may have.
#[derive(Deserialize)]
struct Envelope {
    error: Option<Error>,
    #[serde(default)]
    retire: bool,
}

impl Process {
    /// Sends a request, and starts its clock.
    pub(super) async fn start(&mut self, frame: &[u8], time_limit: Duration) -> Result<Call<'_>> {
        self.send(frame).await?;
        Ok(self.listen(time_limit))
    }

    pub(super) fn listen(&mut self, time_limit: Duration) -> Call<'_> {
        let deadline = Instant::now() + time_limit;
        Call {
            process: self,
            lookup: None,
            time_limit,
            deadline,
            cpu_start: None,
            overdue: false,
            output: Vec::new(),
            output_cut: false,
            explained_timeout: false,
        }
    }
}

impl Call<'_> {
    /// Has the time limit count only the child's CPU time, so that a busy machine does not use it up.
    pub fn counting_cpu(self) -> Self {
        Self { cpu_start: self.process.cpu_time().map(|used| (used, Instant::now())), ..self }
    }

    /// The CPU time that the child has used since [`Self::counting_cpu`].
    pub fn cpu_time(&self) -> Option<Duration> {
        Some(self.process.cpu_time()?.saturating_sub(self.cpu_start?.0))
    }

    /// The next event, or the reply. The errors are the child's own, `timeout` and `engine_error`.
    pub async fn next<E: DeserializeOwned, R: DeserializeOwned>(&mut self) -> Result<Message<E, R>> {
        loop {
            // A child that floods its socket never makes us wait, and so never trips the timer.
            let now = Instant::now();
            let (late, until) = (!self.process.has_frame() && now >= self.deadline, self.deadline.min(now + SILENCE));
            let frame = if late { None } else { timeout_at(until, self.process.next_frame()).await.ok() };
            match frame {
                None if until < self.deadline => self.process.signal(Signal::SIGCONT),
                None if !self.overdue => self.reach_deadline()?,
                Some(Ok((Kind::Output, text))) => self.output.extend_from_slice(text),
                Some(Ok((Kind::OutputCut, _))) => self.output_cut = true,
                Some(Ok((Kind::Ask, body))) if !self.overdue => {
                    let (lookup, revision) =
                        self.lookup.ok_or_else(|| Error::engine("it asked a question that this call cannot answer"))?;
                    let answer = lookup.answer(parse(body)?, revision)?.to_string();
                    self.process.send(&frame::whole(Kind::Ask, answer.as_bytes())).await?;
                }
                Some(Ok((Kind::Event, body))) => {
                    if self.overdue
                        && let Ok(DeadlineEvent::Where { hint }) = serde_json::from_slice(body)
                    {
                        self.explained_timeout = hint.is_some();
                        return Err(self.time_out(hint));
                    }
                    return parse(body).map(Message::Event);
                }
                Some(Ok((Kind::Reply, body))) if !self.overdue => {
                    let Envelope { error, retire } = parse(body)?;
                    let reply = match error {
                        Some(error) => Err(error),
                        None if retire => parse_without_retire(body),
                        None => parse(body),
                    };
                    self.process.ready = !retire;
                    return reply.map(Message::Reply);
                }
                Some(Err(error)) if !self.overdue => return Err(error),
                _ => return Err(self.time_out(None)),
            }
        }
    }

    /// Passes on each event, and returns the reply.
    pub async fn finish<E: DeserializeOwned, R: DeserializeOwned>(&mut self, mut on_event: impl FnMut(E)) -> Result<R> {
        loop {
            match self.next().await? {
                Message::Event(event) => on_event(event),
                Message::Reply(reply) => return Ok(reply),
            }
        }
    }

    /// The reply to a request that has no events.
    pub async fn reply<R: DeserializeOwned>(mut self) -> Result<R> {
        self.finish(|event: NoEvent| match event {}).await
    }

    /// Whether more has arrived, so that it is worth taking before passing anything on.
    pub fn has_more(&self) -> bool {
        self.process.has_frame()
    }

    /// What was printed before the last message, and not yet taken.
    pub fn take_output(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.output)).into_owned()
    }

    /// Moves the deadline, for time in which the child could not run.
    pub fn extend(&mut self, by: Duration) {
        self.deadline += by;
    }

    /// Asks the child where it is, unless it has CPU time left.
    fn reach_deadline(&mut self) -> Result<()> {
        self.process.signal(Signal::SIGCONT);
        match self.cpu_start {
            Some((_, started)) if self.cpu_time().is_none_or(|used| used < self.time_limit) => {
                if started.elapsed() > self.time_limit + CPU_WAIT {
                    self.process.signal(Signal::SIGKILL);
                    let detail = format!("the machine had too little CPU time for it in {} s", CPU_WAIT.as_secs());
                    return Err(
                        Error::new(Code::Busy, detail).hint("Nothing was done. Try again when it is less busy.")
                    );
                }
                self.deadline = Instant::now() + SILENCE;
            }
            _ => {
                (self.overdue, self.deadline) = (true, Instant::now() + OVERDUE_GRACE);
                self.process.signal(Signal::SIGUSR1);
            }
        }
        Ok(())
    }

    fn time_out(&self, hint: Option<String>) -> Error {
        const UNEXPLAINED: &str =
            "It was inside one long built-in call. Make the goal smaller, or raise <<timeout_ms>>.";
        self.process.signal(Signal::SIGKILL);
        let kind = if self.cpu_start.is_some() { " of CPU time" } else { "" };
        let error = Error::new(Code::Timeout, format!("no end after {} ms{kind}", self.time_limit.as_millis()));
        error.hint(hint.as_deref().unwrap_or(UNEXPLAINED))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .map_err(|cause| Error::engine(format!("{cause} in {}", excerpt(&String::from_utf8_lossy(body)))))
}

fn parse_without_retire<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let mut keys: serde_json::Map<_, _> = parse(body)?;
    keys.remove("retire");
    T::deserialize(keys).map_err(Error::engine)
}
