//! Remembering and forgetting, each as one revision.

use std::collections::HashSet;

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_proto::term::Kind;
use plkb_proto::{Binding, FactType, ForgetReply, ForgetRequest, KeptFact, RememberReply, RememberRequest, Term};

use super::batch::{Batch, Reader};
use super::forget::{self, Target};
use super::index::Index;
use super::meaning::embed_soon;
use super::mirror::with_index;
use super::remember::Writing;
use super::{provenance, shape, that_fit};
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::{Caller, Kb, Namespace, Receipt, write};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;

pub async fn remember(kb: &Kb, caller: &Caller, request: RememberRequest) -> Result<RememberReply> {
    let file = caller.clause_file("")?;
    let namespace = kb.namespace(&caller.namespace).await;
    let RememberRequest { replace, keep_constraints, rules_only, .. } = request;
    let ttl = write::Ttl::parse(&request.ttl)?;
    let mut replaces: Vec<_> = request.replaces.iter().map(|handle| forget::normal_handle(handle)).collect();
    let mut batch = Batch::read(kb, &Reader { namespace: &namespace, caller, file: &file }, request).await?;
    if rules_only {
        batch.check_rules_only()?;
    }
    if !replaces.is_empty() {
        let staying: HashSet<_> = batch.entries.iter().map(|entry| &entry.fact.handle).collect();
        replaces.retain(|handle| !staying.contains(handle));
    }
    let mut files = if replaces.is_empty() { Vec::new() } else { writable_files(&namespace, caller) };
    if !files.contains(&file) {
        files.push(file.clone());
    }
    // Catching up can take long, so most of it is done before other writers are held up.
    with_index(&namespace, &caller.client, |_| Ok(())).await?;
    let transaction = write::begin(&namespace, caller, &files).await?;
    let plan = |index: &Index| {
        let ages = provenance::ages(&namespace, index, batch.entries.iter().map(|entry| &entry.fact))?;
        namespace.with_state(|state| {
            let (mut plan, old) = (Plan::default(), Target::Handles(replaces.clone()));
            let gone = forget::plan(index, state, &old, |file| may_write(caller, file), &mut plan)?;
            let mut leaving: HashSet<_> = replaces.iter().cloned().collect();
            gone.kept.iter().flat_map(|kept| &kept.fact).for_each(|fact| _ = leaving.remove(&fact.handle));
            let mut writing = Writing { index, state, file: &file, plan, leaving, ages, has_ttl: ttl.is_some() };
            if keep_constraints && !writing.displaced(&batch)?.is_empty() {
                return Ok(None);
            }
            let mut reply = writing.store(&batch, replace)?;
            reply.replaced += gone.retracted;
            reply.warnings.extend(gone.warnings.into_iter().chain(gone.kept.iter().map(not_replaced)));
            Ok(Some((reply, writing.plan)))
        })
    };
    let Some((mut reply, plan)) = with_index(&namespace, &caller.client, plan).await?.0 else {
        return Err(
            Error::new(Code::Conflict, "a constraint of that name is stored already").hint("Choose a new name.")
        );
    };
    batch.warnings.append(&mut reply.warnings);
    let written = transaction.with_ttl(ttl).commit(plan, Receipt::with_warnings(batch.warnings)).await?;
    let Receipt { revision, violations, warnings, .. } = written;
    embed_soon(&namespace, &kb.limits, &caller.client);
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
    with_index(&namespace, &caller.client, |_| Ok(())).await?;
    let transaction = write::begin(&namespace, caller, &writable_files(&namespace, caller)).await?;
    let plan = |index: &Index| {
        let mut plan = Plan::default();
        let reply = namespace
            .with_state(|state| forget::plan(index, state, &target, |file| may_write(caller, file), &mut plan))?;
        Ok((plan, reply))
    };
    let ((plan, mut reply), _) = with_index(&namespace, &caller.client, plan).await?;
    reply.warnings.extend(namespace.warnings());
    let written = transaction.commit(plan, into_receipt(&mut reply)).await?;
    let mut reply = from_receipt(written, reply);
    // An entity that is gone already is no slip, and one that is misspelt has its own warning.
    let may_be_slip = !matches!(target, Target::Entity(_)) && reply.warnings.is_empty();
    if may_be_slip && reply.retracted == 0 && reply.kept.is_empty() {
        reply
            .warnings
            .push(format!("No typed fact matches {:?}, so nothing was forgotten.", excerpt(&request.pattern)));
    }
    Ok(reply)
}

fn may_write(caller: &Caller, file: &LayerFile) -> bool {
    caller.clause_file(&file.layer().to_string()).is_ok()
}

fn writable_files(namespace: &Namespace, caller: &Caller) -> Vec<LayerFile> {
    namespace.with_state(|state| state.files.keys().filter(|file| may_write(caller, file)).cloned().collect())
}

fn not_replaced(KeptFact { fact, layers }: &KeptFact) -> String {
    let line = fact.as_ref().map(|fact| excerpt(&shape::line(fact))).unwrap_or_default();
    let is_agents = layers.iter().any(|layer| layer.starts_with("agent:"));
    let advice = if is_agents { " If it is wrong, use <<prolog_retract>> with `<<dispute>>`." } else { "" };
    format!("{line:?} stays in {}, which you may not write.{advice}", layers.join(", "))
}

/// A request that is sent again finds nothing left to forget, and gets the receipt of its first try. So the count and
/// the handles go into the receipt, as its bindings, and [`from_receipt`] reads them back.
fn into_receipt(reply: &mut ForgetReply) -> Receipt {
    let count =
        Binding { name: String::new(), value: Some(Term { kind: Some(Kind::Integer(reply.retracted as i64)) }) };
    let handles = reply.handles.drain(..).map(|name| Binding { name, value: None });
    Receipt { bindings: [count].into_iter().chain(handles).collect(), ..Receipt::default() }
}

fn from_receipt(written: Receipt, mut reply: ForgetReply) -> ForgetReply {
    for Binding { name, value } in written.bindings {
        match value.and_then(|term| term.kind) {
            Some(Kind::Integer(count)) => reply.retracted = count.unsigned_abs(),
            _ => reply.handles.push(name),
        }
    }
    reply.warnings.extend(written.warnings);
    ForgetReply { revision: written.revision.0, ..reply }
}
