//! The `Kb` service.

use plkb_proto::upload_request::Part;
use plkb_proto::*;
use tonic::{Request, Response, Streaming};

use super::{Replies, Reply, Services, process_of, unary};
use crate::error::{Error, Result};
use crate::kb::Caller;

#[tonic::async_trait]
impl kb_server::Kb for Services {
    type QueryStream = Replies<QueryReply>;
    type WatchStream = Replies<WatchReply>;
    type SubscribeStream = Replies<SubscribeReply>;

    async fn query(&self, request: Request<QueryRequest>) -> Reply<Self::QueryStream> {
        let (caller, kb) = (self.admit(&request, &request.get_ref().caller), self.kb.clone());
        Replies::from(|parts| async move {
            match caller {
                Ok(caller) => kb.query(&caller, request.get_ref(), &parts).await,
                Err(error) => {
                    let end = Some(QueryEnd { error: Some(error.into()), ..Default::default() });
                    let _ = parts.send(QueryReply { end, ..Default::default() }).await;
                }
            }
        })
    }

    async fn watch(&self, request: Request<WatchRequest>) -> Reply<Self::WatchStream> {
        let (caller, kb) = (self.admit(&request, &request.get_ref().caller), self.kb.clone());
        Replies::from(|replies| async move {
            match caller {
                Ok(caller) => kb.watch(&caller, request.into_inner(), &replies).await,
                Err(error) => drop(replies.send(WatchReply { error: Some(error.into()), ..Default::default() }).await),
            }
        })
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Reply<Self::SubscribeStream> {
        let (caller, kb) = (self.admit(&request, &request.get_ref().caller), self.kb.clone());
        Replies::from(|replies| async move {
            match caller {
                Ok(caller) => kb.subscribe(&caller, &replies).await,
                Err(error) => {
                    drop(replies.send(SubscribeReply { error: Some(error.into()), ..Default::default() }).await)
                }
            }
        })
    }

    async fn list(&self, request: Request<ListRequest>) -> Reply<ListReply> {
        unary!(self, request, ListReply, |caller| self.kb.list(&caller, &request))
    }

    async fn schema(&self, request: Request<SchemaRequest>) -> Reply<SchemaReply> {
        unary!(self, request, SchemaReply, |caller| self.kb.schema(&caller, &request))
    }

    async fn check(&self, request: Request<CheckRequest>) -> Reply<CheckReply> {
        unary!(self, request, CheckReply, |caller| self.kb.check(&caller))
    }

    async fn read_layers(&self, request: Request<ReadLayersRequest>) -> Reply<ReadLayersReply> {
        unary!(self, request, ReadLayersReply, |caller| self.kb.read_layers(&caller, &request.layer))
    }

    async fn assert(&self, request: Request<AssertRequest>) -> Reply<WriteReply> {
        unary!(self, request, WriteReply, |caller| self.kb.assert(&caller, request))
    }

    async fn retract(&self, request: Request<RetractRequest>) -> Reply<WriteReply> {
        unary!(self, request, WriteReply, |caller| self.kb.retract(&caller, request))
    }

    async fn write_file(&self, request: Request<WriteFileRequest>) -> Reply<WriteReply> {
        unary!(self, request, WriteReply, |caller| self.kb.write_file(&caller, request))
    }

    async fn upload(&self, request: Request<Streaming<UploadRequest>>) -> Reply<WriteReply> {
        let outcome = self.receive_upload(request).await;
        Ok(Response::new(
            outcome.unwrap_or_else(|error| WriteReply { error: Some(error.into()), ..Default::default() }),
        ))
    }

    async fn load_file(&self, request: Request<LoadFileRequest>) -> Reply<WriteReply> {
        unary!(self, request, WriteReply, |caller| self.kb.load_file(&caller, &request.path))
    }

    async fn reset_layer(&self, request: Request<ResetLayerRequest>) -> Reply<WriteReply> {
        unary!(self, request, WriteReply, |caller| self.kb.reset_layer(&caller, &request.layer))
    }

    async fn transact(&self, request: Request<TransactRequest>) -> Reply<WriteReply> {
        unary!(self, request, WriteReply, |caller| self.kb.transact(&caller, request))
    }

    async fn history(&self, request: Request<HistoryRequest>) -> Reply<HistoryReply> {
        unary!(self, request, HistoryReply, |caller| self.kb.history(&caller, &request))
    }

    async fn prune(&self, request: Request<PruneRequest>) -> Reply<PruneReply> {
        unary!(self, request, PruneReply, |caller| self.kb.prune(&caller, request.before))
    }
}

impl Services {
    async fn receive_upload(&self, request: Request<Streaming<UploadRequest>>) -> Result<WriteReply> {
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
                let whole = [assert.term.into_bytes(), rest].concat();
                assert.term =
                    plkb_common::text::decode(&whole).map_err(|cause| Error::invalid_argument("term", cause))?.into();
                self.kb.assert(&Caller::new(assert.caller.take(), process)?, assert).await
            }
            Part::WriteFile(mut file) => {
                file.content.append(&mut rest);
                self.kb.write_file(&Caller::new(file.caller.take(), process)?, file).await
            }
            _ => Err(malformed()),
        }
    }
}
