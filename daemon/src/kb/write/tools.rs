//! The writing tools. Each makes a plan and hands it to the one write path.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice;
use std::sync::Arc;

use plkb_common::limits::WRITE_CHECK_TIME;
use plkb_proto::{AssertRequest, Binding, RetractRequest, TransactRequest, WriteFileRequest};

use super::copies::FileCopy;
use super::group::append;
use super::revert::revert;
use super::transaction::begin;
use crate::clause::{ClauseId, Kind, Predicate, Revision};
use crate::engine::INTERNAL_TIME_LIMIT;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::caller::{Caller, read_only};
use crate::kb::namespace::skipped::{Gate, refuse_skipped};
use crate::kb::parse::file::read_document;
use crate::kb::parse::text::{Clauses, Pieces, ReadOptions, check_bind, operators_of, read_clauses, read_plain};
use crate::kb::sync::reconcile::reconcile;
use crate::kb::{Kb, Namespace, Receipt};
use crate::protocol::event::NoEvent;
use crate::protocol::reply::{Item, Match, Parsed, Solved};
use crate::protocol::{Bind, Request};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};
use crate::store::state::State;

pub async fn assert(kb: &Kb, caller: &Caller, request: AssertRequest) -> Result<Receipt> {
    let file = caller.clause_file(&request.layer)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let options = ReadOptions { bind: Bind::new(&request.bind, &request.bind_json)?, ..ReadOptions::default() };
    if let Some(clauses) = request.more.is_empty().then(|| read_plain(&namespace, &request.term, &options)).flatten() {
        return append(&namespace, caller, &file, clauses).await;
    }
    let mut clauses = Clauses::default();
    let mut worker = namespace.writing_worker(&caller.client).await?;
    let more = request.more.iter().enumerate().map(|(index, text)| (format!("more[{index}]"), text.as_str()));
    let texts: Vec<_> = [("term".to_owned(), request.term.as_str())].into_iter().chain(more).collect();
    check_bind(&namespace, &mut worker, &options.bind, &texts).await?;
    for (argument, text) in &texts {
        read_clauses(&namespace, &mut worker, &file, (argument, text), &options, &mut clauses).await?;
    }
    drop(worker);
    append(&namespace, caller, &file, clauses).await
}

pub async fn retract(kb: &Kb, caller: &Caller, request: RetractRequest) -> Result<Receipt> {
    let file = caller.clause_file(&request.layer)?;
    kb.check_term("term", &request.term)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let mut transaction = begin(&namespace, caller, slice::from_ref(&file)).await?;
    let bind = &Bind::new(&request.bind, &request.bind_json)?;
    let find = Request::Find { pattern: &request.term, bind };
    let found: Result<Match> = transaction.worker().await?.ask(&find).await;
    let found = found.map_err(|error| error.argument("term"))?;
    let (mut plan, mut receipt) = (Plan::default(), Receipt::default());
    if !namespace.exists() {
        receipt.warnings = namespace.warnings();
    }
    {
        let state = namespace.state();
        if let Some((layers, advice)) = other_layers(&state, &found, &file, caller) {
            receipt.hint = format!("It still matches in {layers}. {advice}");
        } else if found.ids.is_empty() {
            receipt.hint = nothing_matches(&state, &found.predicate);
        }
        receipt.removed = count_implied(&state, &file, slice::from_ref(&found));
        plan_retracts(&state, &file, vec![found], &Clauses::default(), &mut plan);
    }
    transaction.commit(plan, receipt).await
}

pub async fn transact(kb: &Kb, caller: &Caller, request: TransactRequest) -> Result<Receipt> {
    let changes = !request.retract.is_empty() || !request.assert.is_empty();
    let require = Some(request.require.trim()).filter(|goal| !goal.is_empty());
    if request.revert > 0 || request.revert_last {
        if changes || require.is_some() {
            return Err(Error::invalid_argument("revert", "it cannot go with require, retract or assert")
                .hint("Send revert by itself."));
        }
        if !request.bind.is_empty() || !request.bind_json.is_empty() {
            return Err(Error::invalid_argument("bind", "a revert has no variables"));
        }
        return revert(kb, caller, (request.revert > 0).then_some(Revision(request.revert))).await;
    }
    if !changes && require.is_none() {
        return Err(Error::invalid_argument("assert", "there is nothing to do").hint("Give retract, assert or revert."));
    }
    let file = caller.clause_file(&request.layer)?;
    require.map(|goal| kb.check_term("require", goal)).transpose()?;
    for (index, pattern) in request.retract.iter().enumerate() {
        kb.check_term(&format!("retract[{index}]"), pattern)?;
    }
    let namespace = kb.namespace(&caller.namespace).await;
    solve_and_commit(&namespace, caller, &file, &request).await
}

pub async fn write_file(kb: &Kb, caller: &Caller, request: WriteFileRequest) -> Result<Receipt> {
    let file = LayerFile::parse(&request.path)?;
    caller.may_write(&file.layer())?;
    let (size, max) = (request.content.len() as u64, request.max_bytes);
    if max > 0 && size > max {
        let mut error = Error::new(
            Code::FileTooLarge,
            format!("the content is {size} bytes; the limit is {max} (maxFileSizeBytes)"),
        );
        error.max = Some(max);
        return Err(error.hint("Split it into several files, or load it with `plkb load`."));
    }
    let namespace = kb.namespace(&caller.namespace).await;
    namespace.directory.refuse_links(&file)?;
    let (document, warnings) = read_document(&namespace, &file, request.content, true).await?;
    if let Some(fault) = document.faults.first() {
        return Err(fault.error.clone().argument("content"));
    }
    let transaction = begin(&namespace, caller, slice::from_ref(&file)).await?;
    let copy = FileCopy::new(&namespace, &file, &document, request.copied_from);
    let mut plan = Plan::default();
    plan.replace(&file, Some(document));
    let mut receipt = transaction.commit(plan, Receipt::with_warnings(warnings)).await?;
    receipt.warnings.extend(copy.and_then(FileCopy::record).filter(|_| receipt.removed > 0));
    Ok(receipt)
}

pub async fn load_file(kb: &Kb, caller: &Caller, path: &str) -> Result<Receipt> {
    let file = LayerFile::parse(path)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let was_known = namespace.with_state(|state| state.files.contains_key(&file));
    let mut transaction = begin(&namespace, caller, &[]).await?;
    reconcile(&namespace, &mut transaction.writer, &file).await?;
    let revision = namespace.revision();
    let found = namespace.state().files.get(&file).map(|document| document.faults.first().cloned());
    match found {
        Some(Some(fault)) => {
            let mut error = fault.error;
            error.detail = format!("{file} line {}: {}. Its other clauses are loaded", error.line, error.detail);
            Err(error)
        }
        None if !was_known && !namespace.history(|it| it.knows(&file))? => {
            Err(Error::new(Code::NotFound, format!("there is no file {file}"))
                .hint("Create it with <<prolog_write_file>>."))
        }
        _ => {
            let warnings = namespace.query_warnings(transaction.worker().await?).await?;
            Ok(Receipt { revision, warnings, ..Receipt::default() })
        }
    }
}

pub async fn reset_layer(kb: &Kb, caller: &Caller, layer: &str) -> Result<Receipt> {
    let layer = Layer::parse(layer)?;
    if matches!(layer, Layer::Core | Layer::Source(_) | Layer::Agent(_)) {
        return Err(read_only(format!("{layer} cannot be reset"))
            .hint("Only scratch and session:ID can. Use <<prolog_retract>> for an agent's clauses."));
    }
    let namespace = kb.namespace(&caller.namespace).await;
    let files_now = || -> BTreeSet<LayerFile> {
        let known: Vec<_> = namespace.with_state(|state| state.files.keys().cloned().collect());
        known.into_iter().chain(namespace.directory.layer_files()).filter(|file| file.layer() == layer).collect()
    };
    let transaction = begin(&namespace, caller, &Vec::from_iter(files_now())).await?;
    let mut plan = Plan::default();
    namespace.state().files.keys().filter(|file| file.layer() == layer).for_each(|file| plan.replace(file, None));
    transaction.commit(plan, Receipt::default()).await
}

async fn solve_and_commit(
    namespace: &Arc<Namespace>,
    caller: &Caller,
    file: &LayerFile,
    request: &TransactRequest,
) -> Result<Receipt> {
    let mut origins = Vec::new();
    let mut texts = Vec::new();
    for (index, text) in request.assert.iter().enumerate() {
        let pieces = Pieces::of_argument(text, &format!("assert[{index}]"), &namespace.shared.limits)?;
        let first = texts.len();
        texts.extend(pieces.texts(0..pieces.len()));
        origins.push((first, pieces));
    }
    let mut transaction = begin(namespace, caller, slice::from_ref(file)).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let require = if request.require.trim().is_empty() { "true" } else { &request.require };
    let (retract, bind, operators) =
        (&request.retract, &Bind::new(&request.bind, &request.bind_json)?, &operators_of(namespace, file));
    let ask =
        Request::Transact { require, retract, assert: &texts, bind, operators, values_as_text: request.values_as_text };
    let worker = transaction.worker().await?;
    let about_namespace = namespace.query_warnings(worker).await?;
    if !request.require.trim().is_empty() {
        let refusal = refuse_skipped(namespace, worker, require, bind, Gate::Always).await;
        refusal.map_err(|error| error.argument("require"))?;
    }
    let time_limit = if request.require.trim().is_empty() { INTERNAL_TIME_LIMIT } else { WRITE_CHECK_TIME };
    let explain = |error: Error| {
        const TOO_SLOW: &str = "Nothing was stored. `<<require>>` gets one second of CPU time: make it cheaper, or query first and require the result.";
        if error.is(Code::Timeout) { error.hint(TOO_SLOW) } else { error }
    };
    let mut call = worker.start(&ask, time_limit).await?.counting_cpu();
    let Solved { columns, row, retracts, items, implied, warnings } =
        call.finish(|event: NoEvent| match event {}).await.map_err(explain)?;
    if time_limit == WRITE_CHECK_TIME {
        transaction.spent = call.cpu_time().unwrap_or_default();
    }
    let mut clauses =
        Clauses { warnings: if namespace.exists() { about_namespace } else { Vec::new() }, ..Clauses::default() };
    clauses.take(Parsed { items, implied, warnings }, |index, error| {
        match origins.iter().enumerate().rfind(|(_, (first, _))| *first <= index) {
            Some((argument, (first, pieces))) => {
                pieces.locate(index - first, error).argument(&format!("assert[{argument}]"))
            }
            None => error,
        }
    })?;
    let mut plan = Plan::default();
    let removed = {
        let state = namespace.state();
        for found in retracts.iter().filter(|found| !found.ids.iter().any(|&id| state.document(file).contains(id))) {
            if let Some((layers, advice)) = other_layers(&state, found, file, caller) {
                let detail =
                    format!("{} matches nothing in {}, but does in {layers}", excerpt(&found.pattern), file.layer());
                return Err(Error::new(Code::PreconditionFailed, detail).hint(advice));
            }
        }
        let removed = count_implied(&state, file, &retracts);
        plan_retracts(&state, file, retracts, &clauses, &mut plan);
        removed
    };
    clauses.clauses.into_iter().for_each(|clause| plan.add(file, clause));
    let bindings = columns.into_iter().zip(row).map(|(name, it)| Binding { name, value: Some(it.0) });
    let receipt = Receipt { removed, bindings: bindings.collect(), ..Receipt::with_warnings(clauses.warnings) };
    transaction.commit(plan, receipt).await
}

/// Removes the matches from a file. A predicate that loses its last clause gets a `dynamic`
/// declaration, so that it stays defined.
fn plan_retracts(state: &State, file: &LayerFile, matches: Vec<Match>, asserted: &Clauses, plan: &mut Plan) {
    let mut by_predicate: BTreeMap<Predicate, (HashSet<ClauseId>, Option<Item>)> = BTreeMap::new();
    for Match { predicate, ids, declaration, .. } in matches {
        by_predicate.entry(predicate).or_insert((HashSet::new(), declaration)).0.extend(ids);
    }
    for (predicate, (ids, declaration)) in by_predicate {
        let leaving: usize = ids.iter().map(|&id| state.document(file).copies(id).count()).sum();
        ids.into_iter().for_each(|id| plan.remove(file, id));
        let all: usize = state.files_of(&predicate).map(|(file, _)| state.count(&predicate, file)).sum();
        let emptied =
            leaving > 0 && leaving == all && !asserted.clauses.iter().any(|clause| clause.predicate == predicate);
        if let Some(declaration) = declaration.filter(|_| emptied) {
            plan.add(file, declaration.into_implied());
        }
    }
}

/// A commit does not count the directives that plkb added unasked, but a retract of one does.
fn count_implied(state: &State, file: &LayerFile, matches: &[Match]) -> u64 {
    let implied = state.document(file).directives().filter(|entry| entry.kind == Kind::Implied);
    implied.filter(|entry| matches.iter().any(|found| found.ids.contains(&entry.id))).count() as u64
}

/// The layers, other than this file's, in which the pattern matches, and what the caller can do about it.
fn other_layers(state: &State, found: &Match, file: &LayerFile, caller: &Caller) -> Option<(String, String)> {
    let others = state.files_of(&found.predicate).filter(|(other, _)| *other != file);
    let layers: BTreeSet<_> = others
        .filter(|(_, document)| found.ids.iter().any(|&id| document.contains(id)))
        .map(|(other, _)| other.layer())
        .collect();
    let names = excerpt(&layers.iter().map(Layer::to_string).collect::<Vec<_>>().join(", "));
    (!layers.is_empty()).then(|| (names, how_to_remove(&layers, caller)))
}

fn how_to_remove(layers: &BTreeSet<Layer>, caller: &Caller) -> String {
    if let Some(layer) = layers.iter().find(|layer| caller.clause_file(&layer.to_string()).is_ok()) {
        format!("Pass {layer} as `<<layer>>` to remove it there.")
    } else if layers.iter().all(|layer| matches!(layer, Layer::Source(_))) {
        "A source's facts follow its files: edit those.".into()
    } else if let Some(layer) = layers.iter().find(|layer| layer.file().is_none() && caller.may_write(layer).is_ok()) {
        format!("Rewrite its file in {layer} with <<prolog_write_file>> to remove it there.")
    } else {
        "You may not write there: ask its owner or the operator. A query can leave it out with `<<without>>`.".into()
    }
}

fn nothing_matches(state: &State, predicate: &Predicate) -> String {
    if state.predicates.get(predicate).is_some_and(|spread| spread.rules > 0) {
        format!(
            "No stored clause matches it, but the rules of {predicate} may derive it. <<prolog_explain>> shows the facts \
             that it rests on: retract one of those."
        )
    } else {
        "Nothing matches it in any layer. <<prolog_list_facts>> shows what is stored.".into()
    }
}
