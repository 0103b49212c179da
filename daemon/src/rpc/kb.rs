//! The `Kb` service.

use plkb_common::text;
use plkb_proto::upload_request::Part;
use plkb_proto::*;
use tonic::{Request, Response, Streaming};

use super::upload::{Upload, out_of_order};
use super::{Daemon, Replies, Reply, reply_or_refusal, service};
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
        let chunk_size = |it: &UploadRequest| if let Some(Part::Chunk(chunk)) = &it.part { chunk.len() } else { 0 };
        let mut upload = Upload::new(self, request, chunk_size);
        Ok(Response::new(reply_or_refusal!(WriteReply, self.receive_text(&mut upload).await, upload.audience)))
    }
}

impl Daemon {
    async fn receive_text(&self, upload: &mut Upload<'_, UploadRequest>) -> Result<Receipt> {
        let (first, mut rest) = (upload.next().await?.part, Vec::new());
        loop {
            match upload.next().await?.part {
                Some(Part::Chunk(chunk)) => rest.extend(chunk),
                Some(Part::End(true)) => break,
                _ => return Err(out_of_order()),
            }
        }
        match first {
            Some(Part::Assert(mut assert)) => {
                let caller = upload.caller(assert.caller.take())?;
                let whole = [assert.term.into_bytes(), rest].concat();
                assert.term = text::decode(&whole).map_err(|cause| Error::invalid_argument("term", cause))?.into();
                write::assert(&self.kb, &caller, assert).await
            }
            Some(Part::WriteFile(mut file)) => {
                file.content.append(&mut rest);
                write::write_file(&self.kb, &upload.caller(file.caller.take())?, file).await
            }
            _ => Err(out_of_order()),
        }
    }
}
