//! Getting a call to the daemon and its reply back: connecting, resending and giving up.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use plkb_common::locate;
use prost::Message;
use tokio::time::{Instant, sleep, timeout_at};
use tonic::transport::Channel;
use tonic::{Code, Response, Status, Streaming};

use crate::proto::PingRequest;
use crate::proto::daemon_client::DaemonClient;
use crate::socket::{self, NotConnected};
use crate::{Client, Error, Result, autostart};

/// How often one call is sent before a daemon that keeps going away is given up on.
const MAX_SENDS: usize = 8;
const FIRST_RESEND_PAUSE: Duration = Duration::from_millis(10);
/// How long a client that may not start the daemon waits for someone else to, once its call was cut off.
const RESTART_WAIT: Duration = Duration::from_secs(2);
const RESTART_POLL: Duration = Duration::from_millis(20);
/// Calls quicker than this never cause a ping.
const FIRST_PING: Duration = Duration::from_millis(50);
const PING_INTERVAL: Duration = Duration::from_secs(1);
/// How long after its deadline a call to a daemon that has shown no life is given up.
const GRACE: Duration = Duration::from_millis(450);
/// How long a later ping may take. A daemon that has answered one is more likely short of CPU than stuck.
const PING_TIMEOUT: Duration = Duration::from_secs(3);

/// Names a generated gRPC method for [`Client::call`] or [`Client::stream`], as in `rpc!(KbClient::schema)`.
#[macro_export]
macro_rules! rpc {
    ($service:ident :: $method:ident) => {
        |channel, request| async move {
            $service::new(channel).max_decoding_message_size(usize::MAX).$method(request).await
        }
    };
}

/// The messages of a streamed reply. Dropping it cancels the call.
#[derive(Debug)]
pub struct Replies<T> {
    client: Client,
    first: Option<T>,
    rest: Streaming<T>,
    deadline: Option<Instant>,
}

impl<T> Replies<T> {
    /// For a stream that may rightly stay quiet for ever.
    pub fn without_deadline(self) -> Self {
        Self { deadline: None, ..self }
    }

    /// The next message, or nothing at the end.
    pub async fn next(&mut self) -> Result<Option<T>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        let unresponsive = async {
            match self.deadline {
                Some(deadline) => self.client.until_unresponsive(deadline, next_ping(deadline), PING_TIMEOUT).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            message = self.rest.message() => message.map_err(|status| match classify(&status, self.client.place()) {
                Failure::Fatal(error) => error,
                Failure::Absent(_) | Failure::Broken => self.client.went_away(),
            }),
            error = unresponsive => Err(error),
        }
    }
}

impl Client {
    /// Makes one call, and sends it again if the connection breaks.
    ///
    /// `timeout_ms` is the time limit that the daemon applies to it, or 0 if it has none. A daemon that is loading
    /// or has queued the call is waited for beyond that; one that answers nothing is `daemon_unavailable`.
    /// The reply's own `error` field is left for the caller: see [`Error::check`].
    pub async fn call<Q, R, F>(&self, request: Q, timeout_ms: u64, method: impl Fn(Channel, Q) -> F) -> Result<R>
    where
        Q: Message + Clone,
        F: Future<Output = Result<Response<R>, Status>>,
    {
        self.check_size(&request)?;
        Ok(self.send(timeout_ms, |channel| method(channel, request.clone())).await?.into_inner())
    }

    /// As [`Client::call`], for a streamed reply. It is sent again only until the first message has come.
    pub async fn stream<Q, R, F>(
        &self,
        request: Q,
        timeout_ms: u64,
        method: impl Fn(Channel, Q) -> F,
    ) -> Result<Replies<R>>
    where
        Q: Message + Clone,
        F: Future<Output = Result<Response<Streaming<R>>, Status>>,
    {
        self.check_size(&request)?;
        let deadline = Some(self.deadline(timeout_ms));
        let open = |channel| {
            let reply = method(channel, request.clone());
            async {
                let mut rest = reply.await?.into_inner();
                Ok((rest.message().await?, rest))
            }
        };
        let (first, rest) = self.send(timeout_ms, open).await?;
        Ok(Replies { client: self.clone(), first, rest, deadline })
    }

    /// As [`Client::call`], for a request that `attempt` builds anew each time, such as a stream.
    pub async fn send<R, F>(&self, timeout_ms: u64, attempt: impl Fn(Channel) -> F) -> Result<R>
    where
        F: Future<Output = Result<R, Status>>,
    {
        let mut broken_at = None;
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_RESEND_PAUSE).with_max_times(MAX_SENDS);
        let mut pauses = pauses.build().peekable();
        while let Some(&pause) = pauses.peek() {
            let result = tokio::select! {
                biased;
                result = attempt(self.channel()) => result,
                error = self.until_unresponsive(self.deadline(timeout_ms), FIRST_PING, GRACE) => return Err(error),
            };
            match result.map_err(|status| classify(&status, self.place())) {
                Ok(reply) => return Ok(reply),
                Err(Failure::Fatal(error)) => return Err(error),
                Err(Failure::Broken) => {
                    broken_at = Some(Instant::now());
                    sleep(pause).await;
                    pauses.next();
                }
                Err(Failure::Absent(_)) if socket::restore(self.place()).await => drop(pauses.next()),
                Err(Failure::Absent(_)) if self.autostarts() => {
                    autostart::start(self.place()).await?;
                    pauses.next();
                }
                Err(Failure::Absent(cause)) => match broken_at {
                    Some(time) if time.elapsed() < RESTART_WAIT => sleep(RESTART_POLL).await,
                    Some(_) => break,
                    None => return Err(self.not_running(&cause)),
                },
            }
        }
        let mut error = self.went_away();
        error.hint += " A write may or may not have been applied: `plkb log` shows which.";
        Err(error)
    }

    fn check_size(&self, request: &impl Message) -> Result<()> {
        let max = self.config().limits.max_request_bytes;
        if request.encoded_len() as u64 > max {
            let hint = "Send it in several calls, or from a file with `plkb load` or `plkb import`.";
            return Err(Error::too_large("the request", max, "maxRequestBytes").with_hint(hint));
        }
        Ok(())
    }

    fn deadline(&self, timeout_ms: u64) -> Instant {
        let timeout_ms = self.query_timeout_ms(timeout_ms).min(self.config().limits.max_timeout_ms);
        Instant::now() + Duration::from_millis(timeout_ms)
    }

    /// Ends only if the deadline has passed and the daemon does not even answer a ping.
    async fn until_unresponsive(&self, deadline: Instant, mut pause: Duration, mut ping_timeout: Duration) -> Error {
        loop {
            sleep(pause).await;
            let mut daemon = DaemonClient::new(self.channel());
            // A ping that fails outright means a broken connection, which the call itself will report.
            if timeout_at((deadline + GRACE).max(Instant::now() + ping_timeout), daemon.ping(PingRequest {}))
                .await
                .is_err()
            {
                let socket = self.place().socket.display();
                return Error::unavailable(format!("the daemon at {socket} does not answer")).with_hint(
                    "Try again. If it stays stuck, `plkb stop` ends it and the next call starts another. \
                     A write may or may not have been applied.",
                );
            }
            (pause, ping_timeout) = (next_ping(deadline), PING_TIMEOUT);
        }
    }

    fn not_running(&self, cause: &str) -> Error {
        let locate::Place { kb_dir, socket } = self.place();
        Error::unavailable(format!("no daemon listens on {}: {cause}", socket.display())).with_hint(format!(
            "Start one with `plkbd --kb {}`, or let clients start it: \
             remove PLKB_AUTOSTART=0, or the config's \"autoRestartSwipl\": false.",
            kb_dir.display()
        ))
    }

    fn went_away(&self) -> Error {
        let place = self.place();
        Error::unavailable(format!("the daemon at {} went away during the call", place.socket.display())).with_hint(
            format!(
                "Call again once plkbd runs; if it was started for you, its log is {}.",
                place.log_file().display()
            ),
        )
    }
}

fn next_ping(deadline: Instant) -> Duration {
    deadline.duration_since(Instant::now()).max(PING_INTERVAL)
}

pub(crate) fn too_old(place: &locate::Place) -> Error {
    Error::unavailable(format!("the daemon at {} is too old for this request", place.socket.display())).with_hint(
        "Restart it: run `plkb stop` and call again, or `systemctl --user restart plkb.service` under systemd.",
    )
}

/// What a failed call means for sending it again.
enum Failure {
    /// Nothing listens, so the request was not delivered.
    Absent(String),
    /// The request may have been delivered. Its id makes it safe to send again.
    Broken,
    /// Sending it again would not help.
    Fatal(Error),
}

fn classify(status: &Status, place: &locate::Place) -> Failure {
    let socket = place.socket.display();
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    if let Some(NotConnected(cause)) = causes.find_map(|cause| cause.downcast_ref()) {
        return match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused => Failure::Absent(cause.to_string()),
            _ => Failure::Fatal(
                Error::unavailable(format!("cannot connect to {socket}: {cause}"))
                    .with_hint("Only the daemon's own user may connect. `plkb doctor` checks the socket."),
            ),
        };
    }
    let message = status.message();
    Failure::Fatal(match status.code() {
        // A status with a source was made on this side, from a transport error.
        _ if status.source().is_some() => return Failure::Broken,
        Code::Unavailable | Code::Cancelled => return Failure::Broken,
        Code::Unimplemented => too_old(place),
        Code::PermissionDenied | Code::Unauthenticated => {
            Error::unavailable(format!("the daemon at {socket} refused the connection: {message}"))
                .with_hint("Only the daemon's own user may connect.")
        }
        Code::OutOfRange => Error::new("input_too_large", format!("{message} (maxRequestBytes)")),
        Code::InvalidArgument => Error::invalid(message),
        _ => Error::new("internal_error", message).with_hint("This is a fault in plkb. The daemon's log may say more."),
    })
}
