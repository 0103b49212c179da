//! The `Kb` service.

use plkb_proto::upload_request::Part;
use plkb_proto::*;
use tonic::{Request, Response, Streaming};

use super::caller::caller_of;
use super::wording::Audience;
use super::{Daemon, Replies, Reply, process_of, reply_or_refusal, service};
use crate::error::{Error, Result};
use crate::kb::{Receipt, read, write};

service! {
    kb_server::Kb,
    |daemon, caller, request| {
        list(ListRequest) -> ListReply = read::list(&daemon.kb, &caller, &request);
        schema(SchemaRequest) -> SchemaReply = read::schema(&daemon.kb, &caller, &request);
        check(CheckRequest) -> CheckReply = read::check(&daemon.kb, &caller);
        read_layers(ReadLayersRequest) -> ReadLayersReply = read::read_layers(&daemon.kb, &caller, &request.layer);
        history(HistoryRequest) -> HistoryReply = read::history(&daemon.kb, &caller, &request);
        assert(AssertRequest) -> WriteReply = write::assert(&daemon.kb, &caller, request);
        retract(RetractRequest) -> WriteReply = write::retract(&daemon.kb, &caller, request);
        transact(TransactRequest) -> WriteReply = write::transact(&daemon.kb, &caller, request);
        write_file(WriteFileRequest) -> WriteReply = write::write_file(&daemon.kb, &caller, request);
        load_file(LoadFileRequest) -> WriteReply = write::load_file(&daemon.kb, &caller, &request.path);
        reset_layer(ResetLayerRequest) -> WriteReply = write::reset_layer(&daemon.kb, &caller, &request.layer);
        prune(PruneRequest) -> PruneReply = write::prune(&daemon.kb, &caller, &request);
        undo_by(UndoByRequest) -> WriteReply = write::undo_by(&daemon.kb, &caller, &request);
        restore(RestoreRequest) -> WriteReply = write::restore(&daemon.kb, &caller, &request);
        rename(RenameRequest) -> WriteReply = write::rename(&daemon.kb, &caller, &request);
    }

    type QueryStream = Replies<QueryReply>;
    type WatchStream = Replies<WatchReply>;
    type SubscribeStream = Replies<SubscribeReply>;

    async fn query(&self, request: Request<QueryRequest>) -> Reply<Self::QueryStream> {
        let (caller, kb) = (self.check_request(&request, &request.get_ref().caller), self.kb.clone());
        Replies::from(self.audience(&request.get_ref().caller), |parts| async move {
            if let Err(error) = async { read::query(&kb, &caller?, request.get_ref(), &parts).await }.await {
                let end = Some(QueryEnd { error: Some(error.into()), ..Default::default() });
                let _ = parts.send(QueryReply { end, ..Default::default() }).await;
            }
        })
    }

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let (caller, kb) = (self.check_request(&request, &request.get_ref().caller), self.kb.clone());
        Replies::from(self.audience(&request.get_ref().caller), |replies| async move {
            if let Err(error) = async { read::watch(&kb, &caller?, request.into_inner(), &replies).await }.await {
                let _ = replies.send(WatchReply { error: Some(error.into()), ..Default::default() }).await;
            }
        })
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Reply<Self::SubscribeStream> {
        let (caller, kb) = (self.check_request(&request, &request.get_ref().caller), self.kb.clone());
        Replies::from(self.audience(&request.get_ref().caller), |replies| async move {
            if let Err(error) = async { read::subscribe(&kb, &caller?, &replies).await }.await {
                let _ = replies.send(SubscribeReply { error: Some(error.into()), ..Default::default() }).await;
            }
        })
    }

    async fn upload(&self, request: Request<Streaming<UploadRequest>>) -> Reply<WriteReply> {
        let mut audience = self.audience(&None);
        let outcome = self.receive_upload(request, &mut audience).await;
        Ok(Response::new(reply_or_refusal!(WriteReply, outcome, audience)))
    }
}

impl Daemon {
    /// Sets `audience` once the caller is known.
    async fn receive_upload(
        &self,
        request: Request<Streaming<UploadRequest>>,
        audience: &mut Audience,
    ) -> Result<Receipt> {
        let malformed = || {
            Error::invalid_argument("part", "the upload was cut short, or its parts are out of order")
                .hint("Nothing was stored. Send assert or write_file, then chunks, then end.")
        };
        let (process, max) = (process_of(&request), self.config.limits.max_upload_bytes);
        let mut parts = request.into_inner();
        let mut next =
            async || parts.message().await.ok().flatten().and_then(|message| message.part).ok_or_else(malformed);
        let (first, mut rest) = (next().await?, Vec::new());
        loop {
            match next().await? {
                Part::Chunk(chunk) if (rest.len() + chunk.len()) as u64 > max => {
                    return Err(Error::too_large("the upload", "maxUploadBytes", max));
                }
                Part::Chunk(chunk) => rest.extend(chunk),
                Part::End(true) => break,
                _ => return Err(malformed()),
            }
        }
        match first {
            Part::Assert(mut assert) => {
                *audience = self.audience(&assert.caller);
                let whole = [assert.term.into_bytes(), rest].concat();
                assert.term =
                    plkb_common::text::decode(&whole).map_err(|cause| Error::invalid_argument("term", cause))?.into();
                write::assert(&self.kb, &caller_of(assert.caller.take(), process)?, assert).await
            }
            Part::WriteFile(mut file) => {
                *audience = self.audience(&file.caller);
                file.content.append(&mut rest);
                write::write_file(&self.kb, &caller_of(file.caller.take(), process)?, file).await
            }
            _ => Err(malformed()),
        }
    }
}
