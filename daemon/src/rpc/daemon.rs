//! The `Daemon` service.

use plkb_common::names::DEFAULT_NAMESPACE;
use plkb_proto::{
    Confinement, PingReply, PingRequest, SolverStatus, StatusReply, StatusRequest, StopReply, StopRequest,
    daemon_server,
};
use tonic::{Request, Response};

use super::{Daemon, Prose, Reply};
use crate::clause::Predicate;
use crate::kb::Caller;
use crate::kb::write::{rules_missing_clauses, suspended_rules};
use crate::os::solver::Solver;

#[tonic::async_trait]
impl daemon_server::Daemon for Daemon {
    async fn ping(&self, _: Request<PingRequest>) -> Reply<PingReply> {
        Ok(Response::new(PingReply { interface_version: plkb_proto::INTERFACE_VERSION, activity: self.kb.activity() }))
    }

    async fn status(&self, _: Request<StatusRequest>) -> Reply<StatusReply> {
        let (namespace, pool) = (self.kb.namespace(DEFAULT_NAMESPACE).await, &self.kb.pool);
        let mut warnings = [self.config.warnings.clone(), namespace.warnings()].concat();
        match suspended_rules(&namespace, &Caller::default()).await {
            Ok(suspended) => warnings.extend(suspended.iter().map(|(_, error)| error.to_string())),
            Err(error) => warnings.push(format!("The integrity rules could not be tried: {error}")),
        }
        let missing = rules_missing_clauses(&namespace, &Caller::default()).await;
        warnings.extend(missing.unwrap_or_else(|error| vec![format!("The rules could not be surveyed: {error}")]));
        if pool.confinement().is_none() {
            warnings.extend(namespace.writing_worker("").await.err().map(|error| error.to_string()));
        }
        let confinement = pool.confinement();
        warnings.extend(confinement.into_iter().flat_map(|found| found.warnings()));
        let (idle, busy) = pool.workers();
        let (revision, clauses) = namespace.with_state(|state| {
            let directives = state.total(&Predicate::directives()) + state.total(&Predicate::lapses());
            (state.revision.0, (state.clause_count() - directives) as u64)
        });
        Ok(Response::new(StatusReply {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            kb_dir: self.place.kb_dir.display().to_string(),
            socket: self.place.socket.display().to_string(),
            uptime_ms: self.started.elapsed().as_millis() as u64,
            swipl_version: crate::child::swipl_version().unwrap_or_default(),
            revision,
            clauses,
            idle_workers: idle as u32,
            busy_workers: busy as u32,
            queued_calls: (pool.reads.waiting() + pool.writes.waiting()) as u32,
            confinement: confinement.map(|it| Confinement {
                landlock: it.landlock,
                seccomp: it.seccomp,
                rlimits: it.rlimits,
            }),
            warnings: warnings.worded(plkb_proto::Reader::Tools),
            solvers: Solver::ALL.map(solver_status).into(),
        }))
    }

    async fn stop(&self, _: Request<StopRequest>) -> Reply<StopReply> {
        self.stop.notify_one();
        Ok(Response::new(StopReply { pid: std::process::id() }))
    }
}

fn solver_status(solver: Solver) -> SolverStatus {
    let (name, empty) = (solver.name().into(), SolverStatus::default());
    match solver.find() {
        Some(path) => SolverStatus { name, path: path.display().to_string(), ..empty },
        None => SolverStatus { name, hint: solver.how_to_get(), ..empty },
    }
}
