//! The gRPC services: each method checks its caller, makes one call, and turns an error into a reply.

mod caller;
mod daemon;
mod fol;
mod kb;
mod memory;
mod projects;
mod solve;
mod upload;
mod wording;

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

use plkb_common::config::Config;
use plkb_common::locate::Place;
use plkb_proto as proto;
use tokio::sync::{Notify, mpsc};
use tokio_stream::Stream;
use tonic::service::Routes;
use tonic::transport::server::UdsConnectInfo;
use tonic::{Request, Response, Status};

use crate::error::{Error, Result};
use crate::features::fol::Logic;
use crate::features::optimize::Planner;
use crate::features::solve::Programs;
use crate::kb::{Caller, Kb};

use caller::caller_of;
use wording::{Audience, Prose};

/// Implements every service.
pub struct Daemon {
    pub place: Place,
    pub config: Config,
    pub kb: Arc<Kb>,
    pub programs: Programs,
    pub planner: Planner,
    pub logic: Logic,
    pub started: Instant,
    pub stop: Notify,
}

pub type Reply<T> = std::result::Result<Response<T>, Status>;

pub fn routes(daemon: &Arc<Daemon>) -> Routes {
    let max = daemon.config.limits.max_message_bytes();
    Routes::new(proto::daemon_server::DaemonServer::from_arc(daemon.clone()))
        .add_service(proto::memory_server::MemoryServer::from_arc(daemon.clone()).max_decoding_message_size(max))
        .add_service(proto::fol_server::FolServer::from_arc(daemon.clone()).max_decoding_message_size(max))
        .add_service(proto::kb_server::KbServer::from_arc(daemon.clone()).max_decoding_message_size(max))
        .add_service(proto::projects_server::ProjectsServer::from_arc(daemon.clone()).max_decoding_message_size(max))
        .add_service(proto::solve_server::SolveServer::from_arc(daemon.clone()).max_decoding_message_size(max))
        .add_service(proto::explainer_server::ExplainerServer::from_arc(daemon.clone()).max_decoding_message_size(max))
        .add_service(
            proto::interviewer_server::InterviewerServer::from_arc(daemon.clone()).max_decoding_message_size(max),
        )
}

impl Daemon {
    /// Checks a request's size, and who it is from.
    pub fn check_request<T: prost::Message>(
        &self,
        request: &Request<T>,
        caller: &Option<proto::Caller>,
    ) -> Result<Caller> {
        let (size, max) = (request.get_ref().encoded_len() as u64, self.config.limits.max_request_bytes);
        if size > max {
            return Err(Error::too_large(&format!("a request of {size} bytes"), "maxRequestBytes", max));
        }
        caller_of(caller.clone(), process_of(request))
    }
}

fn process_of<T>(request: &Request<T>) -> Option<i32> {
    request.extensions().get::<UdsConnectInfo>()?.peer_cred?.pid()
}

/// Serves a request that has a `caller`. The call is made again if its process dies through no fault of the call's.
macro_rules! unary {
    ($services:expr, $request:ident, $reply:ident, |$caller:ident| $call:expr) => {{
        let audience = $services.audience(&$request.get_ref().caller);
        let outcome = match $services.check_request(&$request, &$request.get_ref().caller) {
            #[allow(unused_variables)]
            Ok($caller) => {
                let (sent, mut attempts) = ($request.into_inner(), $services.kb.pool.attempts());
                loop {
                    let $request = sent.clone();
                    match $call.await {
                        Err(error) if attempts.again_after(std::borrow::Borrow::borrow(&error)).await => {}
                        outcome => break outcome,
                    }
                }
            }
            Err(error) => Err(error.into()),
        };
        super::reply_or_refusal!($reply, outcome, audience)
    }};
}

/// An error goes in the reply's `error` field, and never in a gRPC status.
macro_rules! reply_or_refusal {
    ($reply:ident, $outcome:expr, $audience:expr) => {{
        let reply = match $outcome {
            Ok(reply) => $reply::from(reply),
            #[allow(clippy::needless_update)]
            Err(error) => $reply { error: Some(error.into()), ..Default::default() },
        };
        super::Audience::from($audience).address(reply)
    }};
}

/// Implements a service. Each row is a unary method and the call that serves it; streaming methods follow the table.
macro_rules! service {
    (
        $service:path,
        |$daemon:ident, $caller:ident, $request:ident| { $($method:ident($input:ty) -> $reply:ident = $call:expr;)* }
        $($streaming:tt)*
    ) => {
        #[tonic::async_trait]
        impl $service for super::Daemon {
            $(async fn $method(&self, $request: tonic::Request<$input>) -> super::Reply<$reply> {
                let $daemon = self;
                Ok(tonic::Response::new(super::unary!($daemon, $request, $reply, |$caller| $call)))
            })*
            $($streaming)*
        }
    };
}

use {reply_or_refusal, service, unary};

/// The replies of a streaming method. It drives the work that makes them, so when the client goes
/// the work is dropped, and its worker killed.
pub struct Replies<T> {
    work: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    made: mpsc::Receiver<T>,
    audience: Audience,
}

impl<T> Replies<T> {
    pub fn from<F: Future<Output = ()> + Send + 'static>(
        audience: impl Into<Audience>,
        work: impl FnOnce(mpsc::Sender<T>) -> F,
    ) -> Reply<Self> {
        let (sender, made) = mpsc::channel(2);
        Ok(Response::new(Self { work: Some(Box::pin(work(sender))), made, audience: audience.into() }))
    }
}

impl<T: Prose> Stream for Replies<T> {
    type Item = std::result::Result<T, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.work.take_if(|work| work.as_mut().poll(context).is_ready());
        self.made.poll_recv(context).map(|reply| reply.map(|reply| Ok(self.audience.address(reply))))
    }
}
