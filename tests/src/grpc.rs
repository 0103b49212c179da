//! Blocking gRPC calls straight to the daemon, with no client library in between: no retry hides a
//! failure, and a test can make many thousands of calls.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use fastrand::Rng;
use hyper_util::rt::TokioIo;
use plkb_common::locate::with_short_path;
use plkb_proto::daemon_client::DaemonClient;
use plkb_proto::kb_client::KbClient;
use plkb_proto::term::Kind;
use plkb_proto::{
    AssertRequest, Caller, ListRequest, LoadFileRequest, PingRequest, QueryEnd, QueryRequest, ResetLayerRequest,
    RetractRequest, StatusReply, StatusRequest, Term, TransactRequest, View, WatchReply, WatchRequest,
    WriteFileRequest, WriteReply,
};
use tokio::runtime::{Builder, Runtime};
use tonic::transport::{Channel, Endpoint};
use tonic::{Response, Status, Streaming};

use crate::waiting::PATIENCE;

/// One connection. The short methods insist on success; [`Self::send`] reaches any method of any service.
pub struct Grpc {
    channel: Channel,
    /// Whom the short methods call as.
    pub caller: Caller,
    runtime: Runtime,
}

/// A whole answer to a query.
#[derive(Debug, Default)]
pub struct Answer {
    /// Each row's values as [`text`], with a space between them.
    pub rows: Vec<String>,
    pub end: QueryEnd,
}

impl Grpc {
    pub fn new(socket: PathBuf) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
        let connector = tower::service_fn(move |_| std::future::ready(connect(&socket)));
        let endpoint = Endpoint::from_static("http://localhost").timeout(5 * PATIENCE);
        let channel = runtime.block_on(async { endpoint.connect_with_connector_lazy(connector) });
        Self { channel, caller: Caller::default(), runtime }
    }

    pub fn as_agent(mut self, agent: &str) -> Self {
        self.caller.agent = agent.into();
        self
    }

    pub fn in_namespace(mut self, namespace: &str) -> Self {
        self.caller.namespace = namespace.into();
        self
    }

    /// In a namespace named after the seed, so that all seeds of a property can share one daemon.
    pub fn in_namespace_of(self, rng: &Rng) -> Self {
        self.in_namespace(&format!("n{}", rng.get_seed()))
    }

    /// For a request's `caller` field.
    pub fn caller(&self) -> Option<Caller> {
        Some(self.caller.clone())
    }

    /// For the client of any service, as in `FolClient::new(grpc.channel())`.
    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }

    pub fn kb(&self) -> KbClient<Channel> {
        KbClient::new(self.channel())
    }

    /// Makes a call, as in `grpc.send(grpc.kb().history(request))`.
    pub fn send<T>(&self, call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Status> {
        self.block_on(call).map(Response::into_inner)
    }

    /// Runs any future, such as a call of the client library.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    pub fn ping(&self) {
        self.send(DaemonClient::new(self.channel()).ping(PingRequest {})).expect("ping");
    }

    pub fn status(&self) -> StatusReply {
        self.send(DaemonClient::new(self.channel()).status(StatusRequest {})).expect("status")
    }

    /// Asserts into the caller's own layer.
    #[track_caller]
    pub fn assert(&self, term: &str) -> WriteReply {
        accepted(term, self.try_assert("", term))
    }

    /// Retracts from the caller's own layer.
    #[track_caller]
    pub fn retract(&self, term: &str) -> WriteReply {
        accepted(term, self.try_retract("", term))
    }

    #[track_caller]
    pub fn write_file(&self, path: &str, content: &str) -> WriteReply {
        accepted(content, self.try_write_file(path, content))
    }

    /// Has the daemon take in a file that was edited by hand.
    #[track_caller]
    pub fn load_file(&self, path: &str) -> WriteReply {
        accepted(path, self.send(self.kb().load_file(LoadFileRequest { caller: self.caller(), path: path.into() })))
    }

    /// The namespace's latest revision.
    pub fn revision(&self) -> u64 {
        self.query("true").end.revision
    }

    /// The rows of a goal that must run to its end.
    #[track_caller]
    pub fn rows(&self, goal: &str) -> Vec<String> {
        let answer = self.query(goal);
        assert_eq!(answer.end.error, None, "{goal}");
        answer.rows
    }

    /// As [`Self::rows`], in the past or under assumptions.
    #[track_caller]
    pub fn rows_in(&self, view: &View, goal: &str) -> Vec<String> {
        let request = QueryRequest { view: Some(view.clone()), ..self.query_request(goal) };
        let answer = self.try_query(request).expect("the daemon answers a query");
        assert_eq!(answer.end.error, None, "{goal} with {view:?}");
        answer.rows
    }

    /// The stream of changes to a goal's rows, after the first message with the rows at the start.
    pub fn watch(&self, goal: &str) -> Streaming<WatchReply> {
        let QueryRequest { caller, goal, timeout_ms, .. } = self.query_request(goal);
        let request = WatchRequest { caller, goal, timeout_ms, ..Default::default() };
        let mut changes = self.send(self.kb().watch(request)).expect("the daemon takes a watcher");
        self.next_change(&mut changes);
        changes
    }

    #[track_caller]
    pub fn next_change(&self, changes: &mut Streaming<WatchReply>) -> WatchReply {
        self.block_on(changes.message()).expect("an unbroken stream").expect("one more message")
    }

    /// With a time limit that a loaded machine does not reach.
    #[track_caller]
    pub fn query(&self, goal: &str) -> Answer {
        self.try_query(self.query_request(goal)).expect("the daemon answers a query")
    }

    pub fn query_request(&self, goal: &str) -> QueryRequest {
        let timeout_ms = PATIENCE.as_secs() * 1000;
        QueryRequest { caller: self.caller(), goal: goal.into(), timeout_ms, ..Default::default() }
    }

    /// The clauses of a layer, or with `""` of all.
    #[track_caller]
    pub fn list(&self, layer: &str) -> Vec<String> {
        let request = ListRequest { caller: self.caller(), layer: layer.into(), limit: 1 << 30, ..Default::default() };
        let reply = self.send(self.kb().list(request)).expect("the daemon lists clauses");
        assert!(reply.error.is_none() && !reply.truncated, "{:?}", reply.error);
        reply.facts
    }

    pub fn try_query(&self, request: QueryRequest) -> Result<Answer, Status> {
        self.block_on(async {
            let mut parts = self.kb().query(request).await?.into_inner();
            let (mut rows, mut end) = (Vec::new(), None);
            while let Some(part) = parts.message().await? {
                rows.extend(part.rows.iter().map(|row| joined(&row.values, " ")));
                end = part.end;
            }
            Ok(Answer { rows, end: end.ok_or_else(|| Status::data_loss("an answer without its end"))? })
        })
    }

    pub fn try_assert(&self, layer: &str, term: &str) -> Result<WriteReply, Status> {
        let (caller, term, layer) = (self.caller(), term.into(), layer.into());
        self.send(self.kb().assert(AssertRequest { caller, term, layer, ..Default::default() }))
    }

    pub fn try_retract(&self, layer: &str, term: &str) -> Result<WriteReply, Status> {
        let (caller, term, layer) = (self.caller(), term.into(), layer.into());
        self.send(self.kb().retract(RetractRequest { caller, term, layer, ..Default::default() }))
    }

    pub fn try_write_file(&self, path: &str, content: &str) -> Result<WriteReply, Status> {
        let (caller, path, content) = (self.caller(), path.into(), content.into());
        self.send(self.kb().write_file(WriteFileRequest { caller, path, content, ..Default::default() }))
    }

    pub fn try_reset(&self, layer: &str) -> Result<WriteReply, Status> {
        self.send(self.kb().reset_layer(ResetLayerRequest { caller: self.caller(), layer: layer.into() }))
    }

    /// The request's own `caller` is used if it has one.
    pub fn try_transact(&self, request: TransactRequest) -> Result<WriteReply, Status> {
        self.send(self.kb().transact(TransactRequest { caller: request.caller.or(self.caller()), ..request }))
    }
}

/// The reply to a write that must have been accepted. `what` goes in the message if it was not.
#[track_caller]
pub fn accepted(what: &str, outcome: Result<WriteReply, Status>) -> WriteReply {
    match outcome {
        Ok(reply) if reply.error.is_none() => reply,
        refusal => panic!("{what:.2000}\nwas not accepted: {refusal:?}"),
    }
}

/// A value as plain text: an atom unquoted, a string in double quotes, a list as `[a,b]`.
pub fn text(term: &Term) -> String {
    match term.kind.as_ref().expect("a value") {
        Kind::Atom(text) | Kind::Number(text) | Kind::Text(text) | Kind::Variable(text) => text.clone(),
        Kind::String(text) => format!("\"{text}\""),
        Kind::Integer(number) => number.to_string(),
        Kind::Float(number) => format!("{number:?}"),
        Kind::List(list) => format!("[{}]", joined(&list.items, ",")),
    }
}

fn joined(terms: &[Term], separator: &str) -> String {
    terms.iter().map(text).collect::<Vec<_>>().join(separator)
}

fn connect(socket: &std::path::Path) -> io::Result<TokioIo<tokio::net::UnixStream>> {
    let stream = with_short_path(socket, |path| UnixStream::connect(path))?;
    stream.set_nonblocking(true)?;
    tokio::net::UnixStream::from_std(stream).map(TokioIo::new)
}
