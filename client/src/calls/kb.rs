//! The calls that query and change the knowledge base.

use std::sync::Arc;

use super::{boxed, calls};
use crate::proto::kb_client::KbClient;
use crate::proto::upload_request::Part;
use crate::proto::*;
use crate::{Client, Error, Replies, Result, rpc};

/// Well under the size of one gRPC message.
const CHUNK_BYTES: usize = 512 * 1024;

/// A query's rows, as they are found. Dropping it cancels the query.
#[derive(Debug)]
pub struct Rows {
    replies: Replies<QueryReply>,
    columns: Vec<String>,
    pending: Vec<Row>,
    end: Option<QueryEnd>,
}

/// All of a query's rows, and how it ended. After an error they are the rows found until then.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The variables shown.
    pub columns: Vec<String>,
    /// The solutions.
    pub rows: Vec<Row>,
    /// The error if any, the revision, printed output and warnings.
    pub end: QueryEnd,
}

/// Where uploaded text goes. The request's own `term` or `content` should be empty.
#[derive(Clone, Debug)]
pub enum Upload {
    /// Its clauses are added to a layer.
    Assert(AssertRequest),
    /// It replaces a layer file.
    File(WriteFileRequest),
}

impl Rows {
    /// The variables shown.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The next rows, or nothing once there are no more. A query that failed gives its error after its rows.
    pub async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        while self.pending.is_empty() && self.end.is_none() {
            self.receive().await?;
        }
        if !self.pending.is_empty() {
            return Ok(Some(std::mem::take(&mut self.pending)));
        }
        if let Some(end) = &self.end {
            Error::check(&mut end.error.clone(), &mut end.warnings.clone())?;
        }
        Ok(None)
    }

    /// How the query ended, once it has.
    pub fn end(&self) -> Option<&QueryEnd> {
        self.end.as_ref()
    }

    /// Waits for the end. The query's own error is in the answer, beside the rows found before it.
    pub async fn collect(mut self) -> Result<Answer> {
        loop {
            if let Some(end) = self.end {
                return Ok(Answer { columns: self.columns, rows: self.pending, end });
            }
            self.receive().await?;
        }
    }

    async fn receive(&mut self) -> Result<()> {
        let ended_early = || Error::unavailable("the daemon left the query unfinished");
        let part = self.replies.next().await?.ok_or_else(|| ended_early().with_hint("Send it again."))?;
        if self.columns.is_empty() {
            self.columns = part.columns;
        }
        self.pending.extend(part.rows);
        if part.end.is_some() {
            self.end = part.end;
            // Reading the trailers closes the stream; dropping it before them would reset it.
            let _ = self.replies.next().await;
        }
        Ok(())
    }
}

/// A list as requests carry it: one text, and any more.
pub(crate) fn first_and_rest(texts: Vec<String>) -> (String, Vec<String>) {
    let mut texts = texts.into_iter();
    (texts.next().unwrap_or_default(), texts.collect())
}

/// A WHEN as requests carry it: a revision in the field that every daemon knows, and any other in the newer one.
pub fn revision_or_when(when: &str) -> (u64, String) {
    when.trim().parse().map_or_else(|_| (0, when.into()), |revision| (revision, String::new()))
}

impl Client {
    /// The `view` of a request that assumes these clauses, leaves out these patterns, and is `as_of` this time.
    pub async fn view(&self, assume: Vec<String>, without: Vec<String>, as_of: String) -> Result<Option<View>> {
        let [(assume, more_assume), (without, more_without)] = [assume, without].map(first_and_rest);
        self.require_current_daemon_if(!more_assume.is_empty() || !more_without.is_empty()).await?;
        let view = View { assume, more_assume, without, more_without, as_of, ..View::default() };
        Ok(Some(view).filter(|view| *view != View::default()))
    }

    /// Solves a goal at one revision.
    pub async fn query(&self, request: QueryRequest) -> Result<Rows> {
        let timeout_ms = self.timeout_to_send(request.timeout_ms);
        let longest = self.query_timeout_ms(timeout_ms).saturating_add(request.wait_ms);
        let request = QueryRequest { caller: self.caller(), timeout_ms, ..request };
        let replies = self.stream(request, longest, rpc!(KbClient::query)).await?;
        let mut rows = Rows { replies, columns: Vec::new(), pending: Vec::new(), end: None };
        rows.receive().await?;
        Ok(rows)
    }

    /// A goal's rows now, then each change to them. A message with an `error` is the last.
    pub async fn watch(&self, request: WatchRequest) -> Result<Replies<WatchReply>> {
        let timeout_ms = self.timeout_to_send(request.timeout_ms);
        let request = WatchRequest { caller: self.caller(), timeout_ms, ..request };
        self.stream(request, timeout_ms, rpc!(KbClient::watch)).await.map(Replies::without_deadline)
    }

    /// A message at once, then one whenever layers change.
    pub async fn subscribe(&self) -> Result<Replies<SubscribeReply>> {
        self.stream(SubscribeRequest { caller: self.caller() }, 0, rpc!(KbClient::subscribe))
            .await
            .map(Replies::without_deadline)
    }

    /// One layer's files with their text; or, for an empty `layer`, the names of all files.
    pub async fn read_layers(&self, layer: &str) -> Result<ReadLayersReply> {
        let request = ReadLayersRequest { caller: self.caller(), layer: layer.into() };
        let mut reply = self.call(request, 0, rpc!(KbClient::read_layers)).await?;
        Error::check(&mut reply.error, &mut Vec::new())?;
        Ok(reply)
    }

    /// Finds faults in files, undefined predicates and broken integrity rules.
    pub async fn check(&self) -> Result<CheckReply> {
        let mut reply = self.call(CheckRequest { caller: self.caller() }, 0, rpc!(KbClient::check)).await?;
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }

    calls! {
        KbClient:
        /// Stored facts and rules, as text.
        list(ListRequest) -> ListReply, as caller, new if |it| it.details || !it.pattern.is_empty();
        /// The predicates, with their sizes, comments and an example each.
        schema(SchemaRequest) -> SchemaReply, as caller;
        /// Past revisions, newest first.
        history(HistoryRequest) -> HistoryReply, as caller,
            new if |it| !it.since_when.is_empty() || !it.before_when.is_empty();
        /// Adds clauses to an agent's or a session's layer.
        assert(AssertRequest) -> WriteReply, as writer, new if |it| !it.ttl.is_empty();
        /// Removes a layer's clauses by pattern.
        retract(RetractRequest) -> WriteReply, as writer, new if |it| it.all_layers || !it.dispute.is_empty();
        /// Replaces one layer file.
        write_file(WriteFileRequest) -> WriteReply, as writer;
        /// Has the daemon read a layer file from disk now.
        load_file(LoadFileRequest) -> WriteReply, as writer;
        /// Deletes a session's files, or the scratch files.
        reset_layer(ResetLayerRequest) -> WriteReply, as writer;
        /// Requires, retracts and asserts in one revision, or undoes one.
        transact(TransactRequest) -> WriteReply, as writer,
            new if |it| it.all || !it.ttl.is_empty() || !it.revert_when.is_empty();
        /// Takes back all that one agent did after a time.
        undo_by(UndoByRequest) -> WriteReply, as writer;
        /// Makes the layers as they were at a time.
        restore(RestoreRequest) -> WriteReply, as writer;
        /// Gives a predicate another name, in facts, rules and directives.
        rename(RenameRequest) -> WriteReply, as writer;
        /// Drops old history for good.
        prune(PruneRequest) -> PruneReply, as writer, new if |it| !it.before_when.is_empty();
    }

    /// Stores text that may be too large for one request. `progress` is told how many bytes have been sent.
    pub async fn upload(
        &self,
        target: Upload,
        text: Arc<[u8]>,
        progress: impl Fn(u64) + Clone + Send + 'static,
    ) -> Result<WriteReply> {
        let max = self.config().limits.max_upload_bytes;
        if text.len() as u64 > max {
            return Err(Error::too_large("the text", max, "maxUploadBytes").with_hint("Split it into several files."));
        }
        let has_ttl = matches!(&target, Upload::Assert(request) if !request.ttl.is_empty());
        self.require_current_daemon_if(self.is_dry_run() || has_ttl).await?;
        let head = match target {
            Upload::Assert(request) => Part::Assert(AssertRequest { caller: self.writer(), ..request }),
            Upload::File(request) => Part::WriteFile(WriteFileRequest { caller: self.writer(), ..request }),
        };
        let attempt = |channel| {
            let (text, progress) = (text.clone(), progress.clone());
            let chunks = (0..text.len()).step_by(CHUNK_BYTES).map(move |start| {
                let end = text.len().min(start + CHUNK_BYTES);
                progress(end as u64);
                Part::Chunk(text[start..end].to_vec())
            });
            let parts = [head.clone()].into_iter().chain(chunks).chain([Part::End(true)]);
            rpc!(KbClient::upload)(channel, boxed(parts.map(|part| UploadRequest { part: Some(part) })))
        };
        let mut reply = self.send(0, attempt).await?.into_inner();
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }
}
