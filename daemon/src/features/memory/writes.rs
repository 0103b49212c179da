//! Remembering and forgetting, each as one revision.

use std::slice;

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::term::Kind;
use plkb_proto::{Binding, FactType, ForgetReply, ForgetRequest, RememberReply, RememberRequest, Term};

use super::batch::{Batch, Reader};
use super::forget::Target;
use super::index::Index;
use super::mirror::with_index;
use super::reflect::that_fit;
use super::remember::Writing;
use crate::error::{Code, Error, Result};
use crate::kb::{Caller, Kb, Receipt, write};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;

pub async fn remember(kb: &Kb, caller: &Caller, request: RememberRequest) -> Result<RememberReply> {
    let file = caller.clause_file("")?;
    let namespace = kb.namespace(&caller.namespace).await;
    let RememberRequest { replace, keep_constraints, rules_only, .. } = request;
    let mut batch = Batch::read(kb, &Reader { namespace: &namespace, caller, file: &file }, request).await?;
    if rules_only {
        batch.check_rules_only()?;
    }
    // Catching up can take long, so most of it is done before other writers are held up.
    with_index(&namespace, &caller.client, |_| Ok(())).await?;
    let transaction = write::begin(&namespace, caller, slice::from_ref(&file)).await?;
    let plan = |index: &Index| {
        namespace.with_state(|state| {
            let mut writing = Writing { index, state, file: &file, plan: Plan::default() };
            if keep_constraints && !writing.displaced(&batch)?.is_empty() {
                return Ok(None);
            }
            Ok(Some((writing.store(&batch, replace)?, writing.plan)))
        })
    };
    let Some((mut reply, plan)) = with_index(&namespace, &caller.client, plan).await?.0 else {
        return Err(
            Error::new(Code::Conflict, "a constraint of that name is stored already").hint("Choose a new name.")
        );
    };
    batch.warnings.append(&mut reply.warnings);
    let written = transaction.commit(plan, Receipt::with_warnings(batch.warnings)).await?;
    let Receipt { revision, violations, warnings, .. } = written;
    let count = batch.entries.len() as u64;
    let constraints =
        batch.entries.into_iter().map(|entry| entry.fact).filter(|it| it.r#type() == FactType::Constraint);
    let constraints = that_fit(constraints, MAX_LISTING_BYTES);
    Ok(RememberReply {
        revision: revision.0,
        count,
        handles: batch.handles,
        constraints,
        violations,
        warnings,
        ..reply
    })
}

pub async fn forget(kb: &Kb, caller: &Caller, request: &ForgetRequest) -> Result<ForgetReply> {
    let target = Target::of(request)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let may_write = |file: &LayerFile| caller.clause_file(&file.layer().to_string()).is_ok();
    with_index(&namespace, &caller.client, |_| Ok(())).await?;
    let files: Vec<_> =
        namespace.with_state(|state| state.files.keys().filter(|file| may_write(file)).cloned().collect());
    let transaction = write::begin(&namespace, caller, &files).await?;
    let plan = |index: &Index| namespace.with_state(|state| super::forget::plan(index, state, &target, may_write));
    let ((plan, mut reply), _) = with_index(&namespace, &caller.client, plan).await?;
    reply.warnings.extend(namespace.warnings());
    let written = transaction.commit(plan, for_a_retry(&mut reply)).await?;
    Ok(restored(written, reply))
}

/// A request that is sent again finds nothing left to forget, and gets the write path's first reply.
/// So that reply carries the count, and then the handles, as bindings.
fn for_a_retry(reply: &mut ForgetReply) -> Receipt {
    let count =
        Binding { name: String::new(), value: Some(Term { kind: Some(Kind::Integer(reply.retracted as i64)) }) };
    let handles = reply.handles.drain(..).map(|name| Binding { name, value: None });
    Receipt { bindings: [count].into_iter().chain(handles).collect(), ..Receipt::default() }
}

fn restored(written: Receipt, mut reply: ForgetReply) -> ForgetReply {
    for Binding { name, value } in written.bindings {
        match value.and_then(|term| term.kind) {
            Some(Kind::Integer(count)) => reply.retracted = count.unsigned_abs(),
            _ => reply.handles.push(name),
        }
    }
    reply.warnings.extend(written.warnings);
    ForgetReply { revision: written.revision.0, ..reply }
}
