//! The `Projects` service.

use plkb_proto::*;
use tokio::task::block_in_place;

use super::service;
use crate::error::{Error, Result};
use crate::features::audit;
use crate::kb::{self, Kb, read, write};

service! {
    projects_server::Projects,
    |daemon, caller, request| {
        add_source(AddSourceRequest) -> AddSourceReply = add_source(&daemon.kb, &caller, &request);
        audit(AuditRequest) -> AuditReply = audit::audit(&daemon.kb, &caller, &request);
        test_rules(TestRulesRequest) -> TestRulesReply = audit::test_rules(&daemon.kb, &caller, &request);
    }
}

async fn add_source(kb: &Kb, caller: &kb::Caller, request: &AddSourceRequest) -> Result<AddSourceReply> {
    let (id, receipt) = write::add_source(kb, caller, request).await?;
    if caller.dry_run {
        return Ok(AddSourceReply { revision: receipt.revision.0, warnings: receipt.warnings, ..Default::default() });
    }
    let namespace = kb.namespace(&caller.namespace).await;
    block_in_place(|| {
        namespace.with_state(|state| {
            let status =
                state.sources.get(&id).ok_or_else(|| Error::engine("the source is declared, but was not read"))?;
            Ok(AddSourceReply {
                error: None,
                source: Some(read::describe_source(state, &id, status)),
                sample: read::sample_of(state, &id, status),
                revision: receipt.revision.0,
                warnings: receipt
                    .warnings
                    .into_iter()
                    .chain(status.warning())
                    .chain(status.lesser_warnings())
                    .collect(),
            })
        })
    })
}
