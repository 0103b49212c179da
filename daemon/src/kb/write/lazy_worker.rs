//! A transaction's worker. Most writes need none, so it is leased at its first use.

use crate::engine::Worker;
use crate::error::Result;
use crate::kb::parse::file::read_document;
use crate::kb::{Caller, Namespace};
use crate::store::document::Document;
use crate::store::layer::LayerFile;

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

    /// Reads a new version of a file. That needs a turn of its own, and there may be only one, so this one is released.
    pub async fn read_document(&mut self, file: &LayerFile, bytes: Vec<u8>) -> Result<Document> {
        self.release();
        Ok(read_document(self.namespace, file, bytes, false).await?.0)
    }

    /// Gives up its turn among the writers.
    pub fn release(&mut self) {
        self.leased = None;
    }
}
