//! A transaction's worker. Most writes need none, so it is leased at its first use.

use crate::engine::Worker;
use crate::error::Result;
use crate::kb::{Caller, Namespace};

pub struct LazyWorker<'a> {
    namespace: &'a Namespace,
    client: &'a str,
    leased: Option<Worker>,
}

impl<'a> LazyWorker<'a> {
    pub fn new(namespace: &'a Namespace, caller: &'a Caller) -> Self {
        Self { namespace, client: &caller.client, leased: None }
    }

    /// A live worker at the newest revision.
    pub async fn get(&mut self) -> Result<&mut Worker> {
        let revision = self.namespace.revision();
        let worker = match self.leased.take().filter(|worker| worker.is_ready() && worker.revision == revision) {
            Some(worker) => worker,
            None => self.namespace.writing_worker(self.client).await?,
        };
        Ok(self.leased.insert(worker))
    }

    /// Gives up its turn among the writers.
    pub fn release(&mut self) {
        self.leased = None;
    }
}
