//! A worker, while one caller has it.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::call::{Call, Lookup};
use super::idle::Idle;
use super::process::Process;
use super::queue::Turn;
use crate::clause::Revision;
use crate::error::Result;
use crate::protocol::{Request, Step};

/// For requests that run no user's goal, and so are only as slow as their input is large.
pub const INTERNAL_TIME_LIMIT: Duration = Duration::from_secs(120);
/// The changes that a worker applies take memory that it does not share with the keeper. Past this, it is replaced.
const MAX_APPLIED_BYTES: usize = 4 << 20;

/// A fork of the keeper.
pub(super) struct Forked {
    pub process: Process,
    /// How much of the log it has applied.
    pub position: u64,
    pub applied_bytes: usize,
}

/// A process that holds one namespace at one revision. Dropping it gives it back, or kills it if it
/// is in the middle of a call.
pub struct Worker {
    pub(super) forked: Option<Forked>,
    pub(super) idle: Arc<Idle<Forked>>,
    pub(super) namespace: Arc<str>,
    pub(super) _turn: Turn,
    pub(super) _busy: Arc<()>,
    pub revision: Revision,
    /// In force in each call, and never kept: they lead from `revision` to the past, or to a what-if.
    pub view_steps: Vec<Step>,
    /// The revision that those steps lead to, or start a what-if from.
    pub view_revision: Revision,
    pub(super) lookup: Option<Box<dyn Lookup>>,
}

impl Worker {
    /// Whether it is alive and can take a request.
    pub fn is_ready(&self) -> bool {
        self.forked.as_ref().is_some_and(|forked| forked.process.is_ready())
    }

    /// Sends a request, and starts its clock.
    pub async fn start(&mut self, request: &Request<'_>, time_limit: Duration) -> Result<Call<'_>> {
        let frame = request.frame(Some(&self.namespace), &self.view_steps);
        let mut call = self.forked.as_mut().expect("taken only on drop").process.start(&frame, time_limit).await?;
        call.lookup = self.lookup.as_deref().map(|lookup| (lookup, self.view_revision));
        Ok(call)
    }

    /// The reply to a request that runs no user's goal and has no events.
    pub async fn ask<R: DeserializeOwned>(&mut self, request: &Request<'_>) -> Result<R> {
        self.start(request, INTERNAL_TIME_LIMIT).await?.reply().await
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(forked) = self.forked.take().filter(|it| it.process.ready && it.applied_bytes <= MAX_APPLIED_BYTES)
        {
            self.idle.push(forked);
        }
    }
}
