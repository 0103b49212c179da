//! Remembering and forgetting, each as one revision.

use std::slice;

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::term::Kind;
use plkb_proto::{Binding, FactType, ForgetReply, ForgetRequest, RememberReply, RememberRequest, Term, WriteReply};

use super::batch::{Batch, Reader};
use super::forget::{self, Target};
use super::index::Index;
use super::reflect::that_fit;
use super::remember::Writing;
use crate::error::{Error, Result};
use crate::kb::{Caller, Kb};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;

impl Kb {
    pub async fn remember(&self, caller: &Caller, request: RememberRequest) -> Result<RememberReply> {
        let file = caller.clause_file("")?;
        let namespace = self.namespace(&caller.namespace).await;
        let RememberRequest { replace, keep_constraints, rules_only, .. } = request;
        let mut batch = Batch::read(self, &Reader { namespace: &namespace, caller, file: &file }, request).await?;
        if rules_only {
            batch.check_rules_only()?;
        }
        // Catching up can take long, so most of it is done before other writers are held up.
        namespace.with_index(&caller.client, |_| Ok(())).await?;
        let transaction = namespace.begin(caller, slice::from_ref(&file)).await?;
        let plan = |index: &Index| {
            let mut writing = Writing { index, state: &namespace.state.read(), file: &file, plan: Plan::default() };
            if keep_constraints && !writing.displaced(&batch)?.is_empty() {
                return Ok(None);
            }
            Ok(Some((writing.store(&batch, replace)?, writing.plan)))
        };
        let Some((mut reply, plan)) = namespace.with_index(&caller.client, plan).await?.0 else {
            return Err(
                Error::new("conflict", "a constraint of that name is stored already").hint("Choose a new name.")
            );
        };
        batch.warnings.append(&mut reply.warnings);
        let written =
            transaction.commit(plan, WriteReply { warnings: batch.warnings, ..WriteReply::default() }).await?;
        let WriteReply { revision, violations, warnings, .. } = written;
        let count = batch.entries.len() as u64;
        let constraints =
            batch.entries.into_iter().map(|entry| entry.fact).filter(|it| it.r#type() == FactType::Constraint);
        let constraints = that_fit(constraints, MAX_LISTING_BYTES);
        Ok(RememberReply { revision, count, handles: batch.handles, constraints, violations, warnings, ..reply })
    }

    pub async fn forget(&self, caller: &Caller, request: &ForgetRequest) -> Result<ForgetReply> {
        let target = Target::of(request)?;
        let namespace = self.namespace(&caller.namespace).await;
        let may_write = |file: &LayerFile| caller.clause_file(&file.layer().to_string()).is_ok();
        namespace.with_index(&caller.client, |_| Ok(())).await?;
        let files: Vec<_> = namespace.state.read().files.keys().filter(|file| may_write(file)).cloned().collect();
        let transaction = namespace.begin(caller, &files).await?;
        let plan = |index: &Index| forget::plan(index, &namespace.state.read(), &target, may_write);
        let ((plan, mut reply), _) = namespace.with_index(&caller.client, plan).await?;
        reply.warnings.extend(namespace.warnings());
        let written = transaction.commit(plan, for_a_retry(&mut reply)).await?;
        Ok(restored(written, reply))
    }
}

/// A request that is sent again finds nothing left to forget, and gets the write path's first reply.
/// So that reply carries the count, and then the handles, as bindings.
fn for_a_retry(reply: &mut ForgetReply) -> WriteReply {
    let count =
        Binding { name: String::new(), value: Some(Term { kind: Some(Kind::Integer(reply.retracted as i64)) }) };
    let handles = reply.handles.drain(..).map(|name| Binding { name, value: None });
    WriteReply { bindings: [count].into_iter().chain(handles).collect(), ..WriteReply::default() }
}

fn restored(written: WriteReply, mut reply: ForgetReply) -> ForgetReply {
    for Binding { name, value } in written.bindings {
        match value.and_then(|term| term.kind) {
            Some(Kind::Integer(count)) => reply.retracted = count.unsigned_abs(),
            _ => reply.handles.push(name),
        }
    }
    reply.warnings.extend(written.warnings);
    ForgetReply { revision: written.revision, ..reply }
}
