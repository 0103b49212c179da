//! First-order logic for the daemon's clients: sessions on disk, and searches in child processes.
//!
//! The logic itself is the `plkb-logic` crate. Nothing here touches the knowledge base's clauses.

mod fault;
mod formulas;
mod models;
mod replies;
pub mod searcher;
mod searchers;
mod sessions;

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plkb_common::limits::{DEFAULT_MAX_DOMAIN_SIZE, DEFAULT_SEARCH_TIMEOUT_MS, Limits, MAX_DOMAIN_SIZE, MAX_MODELS};
use plkb_common::locate::STATE_FOLDER;
use plkb_proto::{
    CheckFormulasReply, FindModelReply, FindModelRequest, GetAxiomsReply, GetAxiomsRequest, ProveReply, ProveRequest,
    ReadFormulasReply, ReadFormulasRequest, SessionReply, VerifyCommutativityReply, VerifyCommutativityRequest,
};
use prost::Message;

use self::fault::Result;
use self::formulas::{check_sizes, with_stack};
use self::searcher::Job;
use self::searchers::Searchers;
use self::sessions::Sessions;
use crate::error::{Code, Error};
use crate::kb::Caller;

pub use self::sessions::Change;

pub struct Logic {
    limits: Arc<Limits>,
    searchers: Searchers,
    sessions: Arc<Mutex<Sessions>>,
}

impl Logic {
    pub fn new(kb_dir: &Path, limits: &Limits) -> Self {
        let sessions = Arc::new(Mutex::new(Sessions::new(&kb_dir.join(STATE_FOLDER), limits)));
        Self { limits: Arc::new(limits.clone()), searchers: Searchers::new(limits), sessions }
    }

    pub async fn prove(&self, caller: &Caller, request: ProveRequest) -> Result<ProveReply> {
        let ProveRequest {
            mut premises, conclusion, session_id, inference_limit, timeout_ms, detailed, numbers, ..
        } = request;
        if let Some(session) = session_id {
            premises.splice(..0, self.read_session(session).await?.premises);
        }
        let (premise_count, steps) = (premises.len() as u32, (inference_limit > 0).then_some(inference_limit));
        let job = Job { premises, conclusion: Some(conclusion), steps, detailed, numbers, ..Default::default() };
        let (reply, time_ms) = self.search(caller, job, timeout_ms).await?;
        Ok(ProveReply { time_ms, premise_count, ..reply.unwrap_or_else(replies::no_judgement) })
    }

    pub async fn find_model(&self, caller: &Caller, request: FindModelRequest) -> Result<FindModelReply> {
        let sizes = sizes(&request)?;
        let FindModelRequest { premises, conclusion, timeout_ms, numbers, count, .. } = request;
        if count > MAX_MODELS {
            let error = Error::invalid_argument("count", format!("it may be at most {MAX_MODELS}"));
            return Err(error.hint("Ask for fewer models.").into());
        }
        let job = Job {
            premises,
            conclusion,
            sizes: Some(sizes.clone()),
            numbers,
            count: count as usize,
            ..Default::default()
        };
        let (reply, time_ms) = self.search(caller, job, timeout_ms).await?;
        Ok(FindModelReply { time_ms, ..reply.unwrap_or_else(|| models::no_search(&sizes)) })
    }

    pub async fn verify_commutativity(
        &self,
        caller: &Caller,
        request: VerifyCommutativityRequest,
    ) -> Result<VerifyCommutativityReply> {
        let (VerifyCommutativityRequest { timeout_ms, detailed, .. }, limits) = (&request, self.limits.clone());
        let settings = ProveRequest { timeout_ms: *timeout_ms, detailed: *detailed, ..Default::default() };
        let question = with_stack(move || formulas::question(&request, &limits)).await?;
        let (premises, conclusion) = (question.premises.clone(), question.conclusion.clone());
        let mut judged = self.prove(caller, ProveRequest { premises, conclusion, ..settings }).await?;
        // The prover's own warnings count premises, and take an object called X for a slip.
        judged.warnings.retain(|warning| !warning.starts_with("In "));
        judged.warnings.extend(question.warnings.iter().cloned());
        Ok(VerifyCommutativityReply {
            error: judged.error.take(),
            note: replies::diagram_note(&judged, &question),
            premises: question.premises,
            conclusion: question.conclusion,
            judgement: Some(judged),
        })
    }

    pub async fn check_formulas(&self, texts: Vec<String>) -> Result<CheckFormulasReply> {
        let limits = self.limits.clone();
        Ok(CheckFormulasReply { error: None, checks: with_stack(move || formulas::check(&texts, &limits)).await? })
    }

    pub async fn read_formulas(&self, request: ReadFormulasRequest) -> Result<ReadFormulasReply> {
        let limits = self.limits.clone();
        with_stack(move || formulas::read_file(request, &limits)).await
    }

    pub fn axioms(&self, GetAxiomsRequest { concept, functor_name, .. }: GetAxiomsRequest) -> Result<GetAxiomsReply> {
        check_sizes([&functor_name], &self.limits)?;
        let functor_name = if functor_name.is_empty() { "F" } else { &functor_name };
        let (concept, axioms) = plkb_logic::axioms::axioms(&concept, functor_name)?;
        Ok(GetAxiomsReply { error: None, concept: concept.into(), axioms })
    }

    pub async fn read_session(&self, session: String) -> Result<SessionReply> {
        let sessions = self.sessions.clone();
        tokio::task::spawn_blocking(move || sessions.lock().read(&session)).await.map_err(Error::engine)?
    }

    pub async fn write_session(&self, caller: &Caller, change: Change) -> Result<SessionReply> {
        if let Change::Assert { formula, .. } | Change::Retract { formula, .. } = &change {
            check_sizes([formula], &self.limits)?;
        }
        let (sessions, request_id) = (self.sessions.clone(), caller.request_id.clone());
        with_stack(move || sessions.lock().write(&request_id, &change)).await
    }

    /// The reply to a job if one came in time, and how many milliseconds it took.
    async fn search<R: Message + Default>(
        &self,
        caller: &Caller,
        job: Job,
        timeout_ms: u64,
    ) -> Result<(Option<R>, u64)> {
        Error::check_time("timeout_ms", timeout_ms, &self.limits)?;
        check_sizes(job.premises.iter().chain(&job.conclusion), &self.limits)?;
        let time = Duration::from_millis(self.limits.timeout_or(timeout_ms, DEFAULT_SEARCH_TIMEOUT_MS));
        let start = Instant::now();
        Ok((self.searchers.run(&caller.client, job, time).await?, start.elapsed().as_millis() as u64))
    }
}

fn sizes(request: &FindModelRequest) -> Result<RangeInclusive<usize>> {
    let smallest = request.min_domain_size.max(1);
    let (argument, smallest, largest) = match (request.domain_size, request.max_domain_size) {
        (Some(size), _) => ("domain_size", size, size),
        (None, 0) => ("min_domain_size", smallest, DEFAULT_MAX_DOMAIN_SIZE.max(smallest)),
        (None, largest) => ("max_domain_size", smallest, largest),
    };
    let least = if smallest > largest { smallest } else { 1 };
    if !(least..=MAX_DOMAIN_SIZE).contains(&largest) {
        let error = Error::new(
            Code::InvalidDomain,
            format!("{argument} must be from {least} to {MAX_DOMAIN_SIZE}, not {largest}"),
        );
        return Err(error.argument(argument).hint("Leave it out to search from size 1 up.").into());
    }
    Ok(smallest as usize..=largest as usize)
}
