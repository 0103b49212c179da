//! The calls that only read the index.

use plkb_proto::*;

use super::index::{Filter, Index};
use super::{export, hydrate, reflect, tabulate};
use crate::error::{Error, Result};
use crate::kb::{Caller, Kb};

impl Kb {
    pub async fn reflect(&self, caller: &Caller, request: &ReflectRequest) -> Result<ReflectReply> {
        let namespace = self.namespace(&caller.namespace).await;
        let read = |index: &Index| match request.entity.as_str() {
            "" => reflect::overview(index),
            entity => reflect::of_entity(index, entity, request.summary_only),
        };
        let (reply, revision) = namespace.with_index(&caller.client, read).await?;
        Ok(ReflectReply { revision, warnings: [namespace.warnings(), reply.warnings].concat(), ..reply })
    }

    pub async fn hydrate(&self, caller: &Caller, request: &HydrateRequest) -> Result<HydrateReply> {
        if request.goal.trim().is_empty() {
            return Err(Error::invalid_argument("goal", "it is empty").hint("Say in a few words what the task is."));
        }
        let namespace = self.namespace(&caller.namespace).await;
        let (reply, revision) = namespace.with_index(&caller.client, |index| hydrate::hydrate(index, request)).await?;
        Ok(HydrateReply { revision, warnings: namespace.warnings(), ..reply })
    }

    pub async fn tabulate(&self, caller: &Caller, request: &TabulateRequest) -> Result<TabulateReply> {
        let namespace = self.namespace(&caller.namespace).await;
        let (reply, _) = namespace.with_index(&caller.client, |index| tabulate::tabulate(index, request)).await?;
        Ok(TabulateReply { warnings: [namespace.warnings(), reply.warnings].concat(), ..reply })
    }

    pub async fn export(&self, caller: &Caller, request: &ExportRequest) -> Result<ExportReply> {
        let namespace = self.namespace(&caller.namespace).await;
        namespace.with_index(&caller.client, |_| Ok(())).await?;
        // The order comes from the state and the rest from the index, so writes wait while both are read.
        let _gate = namespace.begin(caller, &[]).await?;
        let read = |index: &Index| export::export(index, &namespace.state.read(), request);
        let (reply, revision) = namespace.with_index(&caller.client, read).await?;
        Ok(ExportReply { revision, warnings: namespace.warnings(), ..reply })
    }

    pub async fn worlds(&self, caller: &Caller) -> Result<WorldsReply> {
        let count = |index: &Index| {
            Ok((index.count(&Filter::all())?, index.count(&Filter::of_types(&[FactType::Constraint]))?))
        };
        let mut worlds = Vec::new();
        for name in self.namespace_names() {
            let ((all, constraint_count), _) = self.namespace(&name).await.with_index(&caller.client, count).await?;
            worlds.push(World { namespace: name, fact_count: all - constraint_count, constraint_count });
        }
        Ok(WorldsReply { worlds, ..WorldsReply::default() })
    }
}
