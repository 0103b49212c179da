//! One request to a child: its events, its output, its reply and its deadline.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::Process;
use crate::error::{Error, Result};
use crate::frame::{self, Kind};

/// How long a child that is past its deadline has to say where it is.
const LAST_WORD: Duration = Duration::from_millis(100);

/// A running request. If it is dropped before its reply, the process is never used again.
pub struct Call<'a> {
    process: &'a mut Process,
    time_limit: Duration,
    deadline: Instant,
    overdue: bool,
    output: Vec<u8>,
    /// The child printed more than is kept.
    pub output_cut: bool,
    /// What the child sent as `where` after the deadline.
    pub stuck_at: Option<Value>,
}

pub enum Message<E, R> {
    Event(E),
    Reply(R),
}

#[derive(Deserialize)]
struct Envelope {
    error: Option<Error>,
    #[serde(default)]
    retire: bool,
}

#[derive(Deserialize)]
struct Whereabouts {
    r#where: Value,
}

impl Process {
    /// Sends a request, and starts its clock.
    pub async fn start(&mut self, request: &impl Serialize, time_limit: Duration) -> Result<Call<'_>> {
        self.send(&frame::request(request)).await?;
        Ok(self.listen(time_limit))
    }

    /// A whole call whose events do not matter.
    pub async fn call<R: DeserializeOwned>(&mut self, request: &impl Serialize, time_limit: Duration) -> Result<R> {
        self.start(request, time_limit).await?.finish(|_: IgnoredAny| ()).await
    }

    pub(super) fn listen(&mut self, time_limit: Duration) -> Call<'_> {
        let deadline = Instant::now() + time_limit;
        Call {
            process: self,
            time_limit,
            deadline,
            overdue: false,
            output: Vec::new(),
            output_cut: false,
            stuck_at: None,
        }
    }
}

impl Call<'_> {
    /// The next event, or the reply. The errors are the child's own, `timeout` and `engine_error`.
    pub async fn next<E: DeserializeOwned, R: DeserializeOwned>(&mut self) -> Result<Message<E, R>> {
        loop {
            // A child that floods its socket never makes us wait, and so never trips the timer.
            let late = !self.process.has_frame() && Instant::now() >= self.deadline;
            let frame = if late { None } else { timeout_at(self.deadline, self.process.next_frame()).await.ok() };
            match frame {
                None if !self.overdue => {
                    self.overdue = true;
                    self.deadline = Instant::now() + LAST_WORD;
                    self.process.signal(Signal::SIGUSR1);
                }
                Some(Ok((Kind::Output, text))) => self.output.extend_from_slice(text),
                Some(Ok((Kind::OutputCut, _))) => self.output_cut = true,
                Some(Ok((Kind::Event, body))) => {
                    if self.overdue
                        && let Ok(found) = serde_json::from_slice::<Whereabouts>(body)
                    {
                        self.stuck_at = Some(found.r#where);
                        return Err(self.time_out());
                    }
                    return parse(body).map(Message::Event);
                }
                Some(Ok((Kind::Reply, body))) if !self.overdue => {
                    let Envelope { error, retire } = parse(body)?;
                    let reply = error.map_or_else(|| parse(body), Err);
                    self.process.ready = !retire;
                    return reply.map(Message::Reply);
                }
                Some(Err(error)) if !self.overdue => return Err(error),
                _ => return Err(self.time_out()),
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

    /// Whether more has arrived, so that it is worth taking before passing anything on.
    pub fn has_more(&self) -> bool {
        self.process.has_frame()
    }

    /// What was printed before the last message, and not yet taken.
    pub fn take_output(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.output)).into_owned()
    }

    /// Does not count time in which the child could not run.
    pub fn extend(&mut self, by: Duration) {
        self.deadline += by;
    }

    fn time_out(&self) -> Error {
        self.process.signal(Signal::SIGKILL);
        let hint = self.stuck_at.as_ref().and_then(|found| found["hint"].as_str());
        Error::new("timeout", format!("no end after {} ms", self.time_limit.as_millis()))
            .hint(hint.unwrap_or("It was inside one long built-in call. Make the goal smaller, or raise timeout_ms."))
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .map_err(|cause| Error::engine(format!("{cause} in {}", crate::error::excerpt(&String::from_utf8_lossy(body)))))
}
