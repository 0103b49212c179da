//! The daemon's life: its socket, readiness and an orderly end.

use std::fs;
use std::io;
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use plkb_common::config::Config;
use plkb_common::locate::{Place, STARTED_BY_CLIENT};
use plkb_common::names::DEFAULT_NAMESPACE;
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, oneshot};
use tokio_stream::StreamExt;

use crate::features;
use crate::features::fol::Logic;
use crate::features::optimize::Planner;
use crate::features::solve::Programs;
use crate::kb::Kb;
use crate::os::daemon_lock;
use crate::os::files::named;
use crate::os::socket::{Connections, bind};
use crate::rpc::{self, Daemon};

/// How long calls in flight get to end, and then how long their replies get to leave.
const CALL_GRACE: Duration = Duration::from_millis(300);
const REPLY_GRACE: Duration = Duration::from_millis(100);

pub fn run(place: Place, config: Config) -> io::Result<()> {
    crate::child::prepare()?;
    place.create().map_err(|cause| named(&place.kb_dir, cause))?;
    daemon_lock::acquire(&place.kb_dir)?;
    let inherited = listenfd::ListenFd::from_env().take_unix_listener(0)?;
    let owns_socket = inherited.is_none();
    let listener = inherited.map_or_else(|| bind(&place.socket).map_err(|cause| named(&place.socket, cause)), Ok)?;
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let _ = setrlimit(Resource::RLIMIT_NOFILE, most_files.min(1 << 16), most_files);
    let runtime = tokio::runtime::Runtime::new()?;
    let socket = place.socket.clone();
    let served = runtime.block_on(serve(listener, place, config));
    daemon_lock::exit_if_lost();
    if owns_socket {
        let _ = fs::remove_file(socket);
    }
    runtime.shutdown_background();
    served
}

async fn serve(listener: UnixListener, place: Place, config: Config) -> io::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // With a handler, a file over its size limit is an error from `write` and not the daemon's death.
    let _file_too_large = signal(SignalKind::from_raw(libc::SIGXFSZ))?;
    config.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    tracing::info!("serving {} on {}", place.kb_dir.display(), place.socket.display());
    let kb = Kb::new(place.kb_dir.clone(), config.limits.clone(), features::EXTENSIONS);
    let programs = Programs::new(&place.kb_dir, &config);
    let planner = Planner::new(&config.limits);
    let logic = Logic::new(&place.kb_dir, &config.limits);
    let daemon = Arc::new(Daemon {
        place,
        config,
        kb: kb.clone(),
        programs,
        planner,
        logic,
        started: Instant::now(),
        stop: Notify::new(),
    });
    tokio::spawn(async move { kb.namespace(DEFAULT_NAMESPACE).await.worker("").await.map(drop) });

    let own_user = nix::unistd::geteuid().as_raw();
    let connections = Connections::new(listener, daemon.place.socket.clone())?;
    let unused = connections.unused_for(Duration::from_millis(daemon.config.limits.daemon_idle_ms));
    let connections = connections.filter(move |connection| {
        let is_own_user =
            connection.as_ref().map_or(true, |it| it.stream.peer_cred().is_ok_and(|peer| peer.uid() == own_user));
        if !is_own_user {
            tracing::warn!("refused a connection from another user");
        }
        is_own_user
    });
    let (stop_accepting, stopped) = oneshot::channel();
    let server = tonic::transport::Server::builder().add_routes(rpc::routes(&daemon));
    let mut serving =
        tokio::spawn(server.serve_with_incoming_shutdown(connections, async { stopped.await.unwrap_or(()) }));
    // Calls that come while the knowledge base loads wait for it.
    let _ = sd_notify::notify(&[NotifyState::Ready]);
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = daemon.stop.notified() => {}
        () = unused, if std::env::var_os(STARTED_BY_CLIENT).is_some() => tracing::info!("no client is left"),
        ended = &mut serving => return ended?.map_err(io::Error::other),
    }
    let _ = sd_notify::notify(&[NotifyState::Stopping]);
    let _ = stop_accepting.send(());
    let drained = tokio::time::timeout(CALL_GRACE, &mut serving).await.is_ok();
    daemon.kb.close().await;
    if !drained {
        let _ = tokio::time::timeout(REPLY_GRACE, serving).await;
    }
    Ok(())
}
