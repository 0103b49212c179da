//! The calls of typed memory.

use std::sync::Arc;

use plkb_common::sizes::{PART_BYTES, next_part};
use prost::Message;

use super::{boxed, calls};
use crate::proto::memory_client::MemoryClient;
use crate::proto::*;
use crate::tables::Table;
use crate::{Client, Error, Replies, Result, rpc};

/// A goal may have endless solutions, so counting those past a reply's limit stops at this number or this time.
const MAX_COUNTED: u64 = 100_000;
const COUNT_TIME_MS: u64 = 1_000;

/// A goal's first solutions, and how many it has.
#[derive(Debug)]
pub struct Solutions {
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// A lower bound, if a warning says so.
    pub total: u64,
    pub warnings: Vec<String>,
}

/// An export's parts, as they come.
#[derive(Debug)]
pub struct Export(Replies<ExportReply>);

impl Export {
    /// The next part. There is always a first, which has the total and the warnings.
    pub async fn next(&mut self) -> Result<Option<ExportReply>> {
        let Some(mut part) = self.0.next().await? else { return Ok(None) };
        Error::check(&mut part.error, &mut part.warnings)?;
        Ok(Some(part))
    }
}

fn has_new_fields(request: &RememberRequest) -> bool {
    !request.replaces.is_empty() || !request.ttl.is_empty()
}

impl Client {
    calls! {
        MemoryClient:
        /// Stores facts and constraints as one revision.
        remember(RememberRequest) -> RememberReply, as writer, new if |it| has_new_fields(it);
        /// Removes facts by handle or by pattern.
        forget(ForgetRequest) -> ForgetReply, as writer;
        /// The facts that match patterns, or that best match a question.
        recall(RecallRequest) -> RecallReply, as caller;
        /// What is known of one entity, or an overview of all.
        reflect(ReflectRequest) -> ReflectReply, as caller;
        /// What bears on a goal, as text that fits a budget.
        hydrate(HydrateRequest) -> HydrateReply, as caller;
        /// The namespaces and their sizes.
        worlds(WorldsRequest) -> WorldsReply, as caller;
    }

    /// Every fact, in the order of the files.
    pub async fn export(&self, request: ExportRequest) -> Result<Export> {
        let request = ExportRequest { caller: self.caller(), ..request };
        Ok(Export(self.stream(request, 0, rpc!(MemoryClient::export)).await?))
    }

    /// Attributes and metrics, a row for each entity.
    pub async fn tabulate(&self, request: TabulateRequest) -> Result<TabulateReply> {
        let request = TabulateRequest { caller: self.caller(), ..request };
        let mut parts = self.stream(request, 0, rpc!(MemoryClient::tabulate)).await?;
        let mut table = parts.next().await?.unwrap_or_default();
        Error::check(&mut table.error, &mut table.warnings)?;
        while let Some(part) = parts.next().await? {
            table.rows.extend(part.rows);
        }
        Ok(table)
    }

    /// A goal's first `limit` solutions, and their number.
    pub async fn solutions(&self, request: QueryRequest, limit: u64) -> Result<Solutions> {
        let mut first = self.query(QueryRequest { limit, ..request.clone() }).await?.collect().await?;
        Error::check(&mut first.end.error, &mut first.end.warnings)?;
        let (mut total, mut warnings) = (first.rows.len() as u64, first.end.warnings);
        if !first.end.exhausted {
            let timeout_ms = self.config().limits.timeout_or(0, COUNT_TIME_MS);
            let counting = QueryRequest { offset: total, limit: MAX_COUNTED, timeout_ms, ..request };
            let rest = self.query(counting).await?.collect().await?;
            let complete = rest.end.exhausted && rest.end.error.is_none();
            total += rest.rows.len().max(usize::from(!complete)) as u64;
            warnings.extend((!complete).then(|| format!("Counting stopped at {total}; there may be more solutions.")));
        }
        Ok(Solutions { columns: first.columns, rows: first.rows, total, warnings })
    }

    /// As [`Client::remember`], for more than one request holds. `progress` is told how many facts have been sent.
    pub async fn import(
        &self,
        mut request: RememberRequest,
        progress: impl Fn(u64) + Clone + Send + 'static,
    ) -> Result<RememberReply> {
        use import_request::Part;
        self.require_current_daemon_if(self.is_dry_run() || has_new_fields(&request)).await?;
        let content = Arc::new((std::mem::take(&mut request.facts), std::mem::take(&mut request.prolog)));
        let start = Part::Start(RememberRequest { caller: self.writer(), ..request });
        let attempt = |channel| {
            let (content, progress, mut facts_sent, mut text_sent) = (content.clone(), progress.clone(), 0, 0);
            let middle = std::iter::from_fn(move || {
                let facts = next_part(&mut content.0[facts_sent..].iter().cloned(), Message::encoded_len);
                facts_sent += facts.len();
                progress(facts_sent as u64);
                if !facts.is_empty() {
                    return Some(Part::Facts(FactList { facts }));
                }
                let text = String::from_iter(content.1[text_sent..].chars().take(PART_BYTES));
                text_sent += text.len();
                (!text.is_empty()).then_some(Part::Prolog(text))
            });
            let parts = [start.clone()].into_iter().chain(middle).chain([Part::End(true)]);
            rpc!(MemoryClient::import)(channel, boxed(parts.map(|part| ImportRequest { part: Some(part) })))
        };
        let mut reply = self.send(0, attempt).await?.into_inner();
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }

    /// Stores each row as a fact of `predicate`, in `layer` or the caller's own.
    /// `progress` is told how many rows have been sent.
    pub async fn import_table(
        &self,
        table: Arc<Table>,
        predicate: &str,
        layer: &str,
        progress: impl Fn(u64) + Clone + Send + 'static,
    ) -> Result<ImportTableReply> {
        let start = TableStart { predicate: predicate.into(), layer: layer.into(), ..Default::default() };
        self.store_table(table, start, progress).await
    }

    /// As [`Client::import_table`], and can also replace the earlier rows. The table gives the `columns`.
    pub async fn store_table(
        &self,
        table: Arc<Table>,
        start: TableStart,
        progress: impl Fn(u64) + Clone + Send + 'static,
    ) -> Result<ImportTableReply> {
        use import_table_request::Part;
        self.require_current_daemon_if(self.is_dry_run() || start.replace).await?;
        let columns = table.columns.iter().map(|column| column.name.clone()).collect();
        let start = TableStart { caller: self.writer(), columns, ..start };
        let attempt = |channel| {
            let (table, progress, mut sent) = (table.clone(), progress.clone(), 0);
            let middle = std::iter::from_fn(move || {
                let size = |row: &Vec<Scalar>| row.iter().map(Message::encoded_len).sum();
                let rows = next_part(&mut (sent..table.row_count()).map(|row| table.row(row).collect()), size);
                sent += rows.len();
                progress(sent as u64);
                (!rows.is_empty()).then(|| Part::Cells(Cells { cells: rows.into_iter().flatten().collect() }))
            });
            let parts = [Part::Start(start.clone())].into_iter().chain(middle).chain([Part::End(true)]);
            rpc!(MemoryClient::import_table)(channel, boxed(parts.map(|part| ImportTableRequest { part: Some(part) })))
        };
        let mut reply = self.send(0, attempt).await?.into_inner();
        Error::check(&mut reply.error, &mut reply.warnings)?;
        Ok(reply)
    }
}
