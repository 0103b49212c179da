//! The `Memory` service.

use plkb_common::limits::MAX_FACTS_IN_CALL;
use plkb_common::sizes::next_part;
use plkb_proto::*;
use prost::Message;
use tokio::task::block_in_place;
use tonic::{Request, Response, Streaming};

use super::upload::{Upload, out_of_order};
use super::wording::reader_of;
use super::{Daemon, Replies, Reply, reply_or_refusal, service, unary};
use crate::error::{Error, Result};
use crate::features::memory::{self, TableImport};
use crate::kb::Caller;

service! {
    memory_server::Memory,
    |daemon, caller, request| {
        remember(RememberRequest) -> RememberReply = daemon.remember_within_limit(&caller, request);
        forget(ForgetRequest) -> ForgetReply = memory::forget(&daemon.kb, &caller, &request);
        recall(RecallRequest) -> RecallReply = memory::recall(&daemon.kb, &caller, &request);
        reflect(ReflectRequest) -> ReflectReply = memory::reflect(&daemon.kb, &caller, &request);
        hydrate(HydrateRequest) -> HydrateReply = memory::hydrate(&daemon.kb, &caller, &request);
        worlds(WorldsRequest) -> WorldsReply = memory::worlds(&daemon.kb, &caller);
    }

    type ExportStream = Replies<ExportReply>;
    type TabulateStream = Replies<TabulateReply>;

    async fn import(&self, request: Request<Streaming<ImportRequest>>) -> Reply<RememberReply> {
        let mut upload = Upload::new(self, request, Message::encoded_len);
        Ok(Response::new(reply_or_refusal!(RememberReply, self.receive_facts(&mut upload).await, upload.audience)))
    }

    async fn import_table(&self, request: Request<Streaming<ImportTableRequest>>) -> Reply<ImportTableReply> {
        let mut upload = Upload::new(self, request, Message::encoded_len);
        Ok(Response::new(reply_or_refusal!(ImportTableReply, self.receive_table(&mut upload).await, upload.audience)))
    }

    async fn tabulate(&self, request: Request<TabulateRequest>) -> Reply<Self::TabulateStream> {
        let reader = reader_of(&request.get_ref().caller);
        let mut first = unary!(self, request, TabulateReply, |caller| memory::tabulate(&self.kb, &caller, &request));
        let mut rows = std::mem::take(&mut first.rows).into_iter();
        Replies::from(reader, |parts| async move {
            let mut next = Some(first);
            while let Some(part) = next {
                let _ = parts.send(TabulateReply { rows: next_part(&mut rows, Message::encoded_len), ..part }).await;
                next = (rows.len() > 0).then(TabulateReply::default);
            }
        })
    }

    async fn export(&self, request: Request<ExportRequest>) -> Reply<Self::ExportStream> {
        let reader = reader_of(&request.get_ref().caller);
        let mut first = unary!(self, request, ExportReply, |caller| memory::export(&self.kb, &caller, &request));
        let mut facts = std::mem::take(&mut first.facts).into_iter();
        let mut prolog = std::mem::take(&mut first.prolog).into_iter();
        Replies::from(reader, |parts| async move {
            let mut next = Some(first);
            while let Some(mut part) = next {
                part.facts = next_part(&mut facts, Message::encoded_len);
                part.prolog = prolog.by_ref().take(part.facts.len()).collect();
                let _ = parts.send(part).await;
                next = (facts.len() > 0).then(ExportReply::default);
            }
        })
    }
}

impl Daemon {
    async fn remember_within_limit(&self, caller: &Caller, request: RememberRequest) -> Result<RememberReply> {
        if request.facts.len() > MAX_FACTS_IN_CALL {
            let error = Error::too_large("the number of facts", "facts in one call", MAX_FACTS_IN_CALL as u64);
            return Err(error.hint("Send them in several calls, or use `plkb import`."));
        }
        memory::remember(&self.kb, caller, request).await
    }

    async fn receive_facts(&self, upload: &mut Upload<'_, ImportRequest>) -> Result<RememberReply> {
        use import_request::Part;
        let Some(Part::Start(mut request)) = upload.next().await?.part else { return Err(out_of_order()) };
        let caller = upload.caller(request.caller.take())?;
        loop {
            match upload.next().await?.part {
                Some(Part::Facts(list)) => request.facts.extend(list.facts),
                Some(Part::Prolog(text)) => request.prolog += &text,
                Some(Part::End(true)) => break,
                _ => return Err(out_of_order()),
            }
        }
        Ok(RememberReply { handles: Vec::new(), ..memory::remember(&self.kb, &caller, request).await? })
    }

    async fn receive_table(&self, upload: &mut Upload<'_, ImportTableRequest>) -> Result<ImportTableReply> {
        use import_table_request::Part;
        let Some(Part::Start(mut start)) = upload.next().await?.part else { return Err(out_of_order()) };
        let caller = upload.caller(start.caller.take())?;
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
