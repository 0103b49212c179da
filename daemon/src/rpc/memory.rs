//! The `Memory` service.

use plkb_proto::*;
use prost::Message;
use tokio::task::block_in_place;
use tonic::{Request, Response, Streaming};

use super::{Replies, Reply, Services, process_of, unary};
use crate::error::{Error, Result};
use crate::kb::Caller;
use crate::memory::TableImport;

/// A streamed reply's parts are about this large, far below what gRPC clients accept.
const PART_BYTES: usize = 256 << 10;
/// As many as leave room for their handles in one reply.
const MAX_FACTS: usize = 140_000;

#[tonic::async_trait]
impl memory_server::Memory for Services {
    type ExportStream = Replies<ExportReply>;
    type TabulateStream = Replies<TabulateReply>;

    async fn remember(&self, request: Request<RememberRequest>) -> Reply<RememberReply> {
        unary!(self, request, RememberReply, |caller| async {
            if request.facts.len() > MAX_FACTS {
                let error = Error::too_large("the number of facts", "facts in one call", MAX_FACTS as u64);
                return Err(error.hint("Send them in several calls, or use `plkb import`."));
            }
            self.kb.remember(&caller, request).await
        })
    }

    async fn import(&self, request: Request<Streaming<ImportRequest>>) -> Reply<RememberReply> {
        let refusal = |error: Error| RememberReply { error: Some(error.into()), ..Default::default() };
        Ok(Response::new(self.receive_facts(Upload::of(self, request)).await.unwrap_or_else(refusal)))
    }

    async fn import_table(&self, request: Request<Streaming<ImportTableRequest>>) -> Reply<ImportTableReply> {
        let refusal = |error: Error| ImportTableReply { error: Some(error.into()), ..Default::default() };
        Ok(Response::new(self.receive_table(Upload::of(self, request)).await.unwrap_or_else(refusal)))
    }

    async fn forget(&self, request: Request<ForgetRequest>) -> Reply<ForgetReply> {
        unary!(self, request, ForgetReply, |caller| self.kb.forget(&caller, &request))
    }

    async fn recall(&self, request: Request<RecallRequest>) -> Reply<RecallReply> {
        unary!(self, request, RecallReply, |caller| self.kb.recall(&caller, &request))
    }

    async fn reflect(&self, request: Request<ReflectRequest>) -> Reply<ReflectReply> {
        unary!(self, request, ReflectReply, |caller| self.kb.reflect(&caller, &request))
    }

    async fn hydrate(&self, request: Request<HydrateRequest>) -> Reply<HydrateReply> {
        unary!(self, request, HydrateReply, |caller| self.kb.hydrate(&caller, &request))
    }

    async fn worlds(&self, request: Request<WorldsRequest>) -> Reply<WorldsReply> {
        unary!(self, request, WorldsReply, |caller| self.kb.worlds(&caller))
    }

    async fn tabulate(&self, request: Request<TabulateRequest>) -> Reply<Self::TabulateStream> {
        let whole: Reply<_> = unary!(self, request, TabulateReply, |caller| self.kb.tabulate(&caller, &request));
        let mut first = whole?.into_inner();
        let mut rows = std::mem::take(&mut first.rows).into_iter();
        Replies::from(|parts| async move {
            let mut next = Some(first);
            while let Some(part) = next {
                let _ = parts.send(TabulateReply { rows: take_part(&mut rows), ..part }).await;
                next = (rows.len() > 0).then(TabulateReply::default);
            }
        })
    }

    async fn export(&self, request: Request<ExportRequest>) -> Reply<Self::ExportStream> {
        let whole: Reply<_> = unary!(self, request, ExportReply, |caller| self.kb.export(&caller, &request));
        let mut first = whole?.into_inner();
        let mut facts = std::mem::take(&mut first.facts).into_iter();
        let mut prolog = std::mem::take(&mut first.prolog).into_iter();
        Replies::from(|parts| async move {
            let mut next = Some(first);
            while let Some(mut part) = next {
                part.facts = take_part(&mut facts);
                part.prolog = prolog.by_ref().take(part.facts.len()).collect();
                let _ = parts.send(part).await;
                next = (facts.len() > 0).then(ExportReply::default);
            }
        })
    }
}

impl Services {
    async fn receive_facts(&self, mut upload: Upload<ImportRequest>) -> Result<RememberReply> {
        use import_request::Part;
        let Some(Part::Start(mut request)) = upload.next().await?.part else { return Err(out_of_order()) };
        let caller = Caller::new(request.caller.take(), upload.process)?;
        loop {
            match upload.next().await?.part {
                Some(Part::Facts(list)) => request.facts.extend(list.facts),
                Some(Part::Prolog(text)) => request.prolog += &text,
                Some(Part::End(true)) => break,
                _ => return Err(out_of_order()),
            }
        }
        Ok(RememberReply { handles: Vec::new(), ..self.kb.remember(&caller, request).await? })
    }

    async fn receive_table(&self, mut upload: Upload<ImportTableRequest>) -> Result<ImportTableReply> {
        use import_table_request::Part;
        let Some(Part::Start(mut start)) = upload.next().await?.part else { return Err(out_of_order()) };
        let caller = Caller::new(start.caller.take(), upload.process)?;
        let mut import = TableImport::start(&self.kb, &caller, start).await?;
        loop {
            match upload.next().await?.part {
                Some(Part::Cells(cells)) => block_in_place(|| import.add(&cells.cells))?,
                Some(Part::End(true)) => return import.commit().await,
                _ => return Err(out_of_order()),
            }
        }
    }
}

/// A streamed request, held to the limit on uploads.
struct Upload<T> {
    parts: Streaming<T>,
    process: Option<i32>,
    bytes: u64,
    max: u64,
}

impl<T: Message> Upload<T> {
    fn of(services: &Services, request: Request<Streaming<T>>) -> Self {
        let (process, max) = (process_of(&request), services.config.limits.max_upload_bytes);
        Self { parts: request.into_inner(), process, bytes: 0, max }
    }

    async fn next(&mut self) -> Result<T> {
        let part = self.parts.message().await.ok().flatten().ok_or_else(out_of_order)?;
        self.bytes += part.encoded_len() as u64;
        if self.bytes > self.max { Err(Error::too_large("the import", "maxUploadBytes", self.max)) } else { Ok(part) }
    }
}

fn out_of_order() -> Error {
    Error::invalid_argument("part", "the import was cut short, or its parts are out of order")
        .hint("Nothing was stored. Send start, then the data, then end.")
}

fn take_part<T: Message>(items: &mut impl Iterator<Item = T>) -> Vec<T> {
    let (mut part, mut bytes) = (Vec::new(), 0);
    while bytes < PART_BYTES
        && let Some(item) = items.next()
    {
        bytes += item.encoded_len();
        part.push(item);
    }
    part
}
