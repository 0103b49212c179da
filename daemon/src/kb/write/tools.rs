//! The writing tools. Each makes a plan and hands it to the one write path.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice;
use std::sync::Arc;
use std::time::Duration;

use plkb_common::limits::WRITE_CHECK_TIME;
use plkb_proto::{AssertRequest, Binding, RetractRequest, TransactRequest, WriteFileRequest};

use super::Ttl;
use super::copies::FileCopy;
use super::dispute::Objection;
use super::group::append;
use super::matching::add_unloaded;
use super::revert::revert;
use super::transaction::begin;
use crate::clause::{ClauseId, Kind, Predicate};
use crate::engine::INTERNAL_TIME_LIMIT;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::caller::{Caller, read_only};
use crate::kb::namespace::disputes;
use crate::kb::namespace::skipped::{Gate, drop_unrelated, refuse_skipped};
use crate::kb::namespace::when::When;
use crate::kb::parse::file::read_document;
use crate::kb::parse::text::{Clauses, Pieces, ReadOptions, check_bind, operators_of, read_clauses, read_plain};
use crate::kb::sync::reconcile::reconcile;
use crate::kb::{Kb, Namespace, Receipt};
use crate::protocol::event::NoEvent;
use crate::protocol::reply::{Item, Match, Parsed, Solved};
use crate::protocol::{Bind, Request};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};
use crate::store::marks::{can_be_disputed, is_integrity_rule};
use crate::store::state::{Change, State};

/// The CPU time of a transaction for every solution, in which other writes wait.
const EVERY_SOLUTION_TIME: Duration = Duration::from_secs(30);

pub async fn assert(kb: &Kb, caller: &Caller, request: AssertRequest) -> Result<Receipt> {
    let (file, ttl) = (caller.clause_file(&request.layer)?, Ttl::parse(&request.ttl)?);
    let namespace = kb.namespace(&caller.namespace).await;
    let options = ReadOptions { bind: Bind::new(&request.bind, &request.bind_json)?, ..ReadOptions::default() };
    if let Some(clauses) = request.more.is_empty().then(|| read_plain(&namespace, &request.term, &options)).flatten() {
        return append(&namespace, caller, &file, clauses, ttl).await;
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
    append(&namespace, caller, &file, clauses, ttl).await
}

pub async fn retract(kb: &Kb, caller: &Caller, request: RetractRequest) -> Result<Receipt> {
    if request.all_layers && !request.layer.is_empty() {
        return Err(Error::invalid_argument("layer", "it cannot go with all layers").hint("Leave out `<<layer>>`."));
    }
    let objection = (!request.dispute.is_empty())
        .then(|| Objection::new(caller.clause_file("")?, &request.layer, &request.dispute));
    let objection = objection.transpose()?;
    let mut files = match &objection {
        _ if request.all_layers => Vec::new(),
        Some(objection) => vec![objection.file.clone()],
        None => vec![caller.clause_file(&request.layer)?],
    };
    kb.check_term("term", &request.term)?;
    let namespace = kb.namespace(&caller.namespace).await;
    let mut transaction = begin(&namespace, caller, &files).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let bind = &Bind::new(&request.bind, &request.bind_json)?;
    let worker = transaction.worker().await?;
    let found: Result<Match> = worker.ask(&Request::Find { pattern: &request.term, bind }).await;
    let mut found = found.map_err(|error| error.argument("term"))?;
    add_unloaded(&namespace, worker, &mut found).await?;
    let (mut plan, mut receipt) = (Plan::default(), Receipt::default());
    if !namespace.exists() {
        receipt.warnings = namespace.warnings();
    }
    if request.all_layers {
        let state = namespace.state();
        files.extend(
            state.files_of(&found.predicate).map(|(file, _)| file).filter(|it| caller.may_change(it).is_ok()).cloned(),
        );
    }
    if let Some(objection) = objection.as_ref().filter(|_| !request.all_layers || caller.agent.is_some()) {
        receipt.disputed = objection.plan(&namespace, worker, &found, &mut plan).await?;
    }
    {
        let state = namespace.state();
        let is_dealt_with = |file: &LayerFile| files.contains(file) || (receipt.disputed > 0 && can_be_disputed(file));
        if let Some((layers, advice)) = other_layers(&state, &found, is_dealt_with, caller) {
            receipt.hint = format!("It still matches in {layers}. {advice}");
        } else if found.ids.is_empty() {
            receipt.hint = nothing_matches(&state, &found.predicate);
        }
        receipt.removed = files.iter().map(|file| count_implied(&state, file, slice::from_ref(&found))).sum();
        plan_retracts(&state, &files, vec![found], &Clauses::default(), &mut plan);
    }
    transaction.commit(plan, receipt).await
}

pub async fn transact(kb: &Kb, caller: &Caller, request: TransactRequest) -> Result<Receipt> {
    let changes = !request.retract.is_empty() || !request.assert.is_empty();
    let require = Some(request.require.trim()).filter(|goal| !goal.is_empty());
    let undone = When::either("revert", &request.revert_when, request.revert)?;
    if undone.is_some() || request.revert_last {
        if changes || require.is_some() || request.all || !request.ttl.is_empty() {
            return Err(Error::invalid_argument("revert", "it cannot go with require, retract, assert, all or ttl")
                .hint("Send revert by itself."));
        }
        if !request.bind.is_empty() || !request.bind_json.is_empty() {
            return Err(Error::invalid_argument("bind", "a revert has no variables"));
        }
        return revert(kb, caller, undone).await;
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
    receipt
        .warnings
        .extend(copy.filter(|_| !caller.dry_run).and_then(FileCopy::record).filter(|_| receipt.removed > 0));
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
    let ttl = Ttl::parse(&request.ttl)?;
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
    let &TransactRequest { values_as_text, all, .. } = request;
    let ask = Request::Transact { require, retract, assert: &texts, bind, operators, values_as_text, all };
    let worker = transaction.worker().await?;
    let mut about_namespace = namespace.query_warnings(worker).await?;
    if !request.require.trim().is_empty() {
        let refusal = refuse_skipped(namespace, worker, require, bind, Gate::Always).await;
        refusal.map_err(|error| error.argument("require"))?;
        about_namespace.extend(namespace.with_state(|state| disputes::warnings(state, &Change::default())));
        drop_unrelated(namespace, worker, (require, bind), &mut about_namespace).await;
    }
    let require_time = if all { EVERY_SOLUTION_TIME } else { WRITE_CHECK_TIME };
    let time_limit = if request.require.trim().is_empty() { INTERNAL_TIME_LIMIT } else { require_time };
    let explain = |error: Error| {
        const TOO_SLOW: &str = "Nothing was stored. `<<require>>` gets one second of CPU time: make it cheaper, or query first and require the result.";
        const TOO_MANY: &str = "Nothing was stored. Narrow `<<require>>`, and change the solutions in several parts.";
        if error.is(Code::Timeout) { error.hint(if all { TOO_MANY } else { TOO_SLOW }) } else { error }
    };
    let mut call = worker.start(&ask, time_limit).await?.counting_cpu();
    let Solved { columns, row, solutions, mut retracts, items, implied, warnings } =
        call.finish(|event: NoEvent| match event {}).await.map_err(explain)?;
    if time_limit == WRITE_CHECK_TIME {
        transaction.spent = call.cpu_time().unwrap_or_default();
    }
    for found in &mut retracts {
        add_unloaded(namespace, transaction.worker().await?, found).await?;
    }
    let mut clauses =
        Clauses { warnings: if namespace.exists() { about_namespace } else { Vec::new() }, ..Clauses::default() };
    clauses.take(Parsed { items, implied, warnings }, |index, error| {
        let index = index % texts.len().max(1);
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
            if let Some((layers, advice)) = other_layers(&state, found, |other| other == file, caller) {
                let detail =
                    format!("{} matches nothing in {}, but does in {layers}", excerpt(&found.pattern), file.layer());
                return Err(Error::new(Code::PreconditionFailed, detail).hint(advice));
            }
        }
        let removed = count_implied(&state, file, &retracts);
        plan_retracts(&state, slice::from_ref(file), retracts, &clauses, &mut plan);
        removed
    };
    clauses.clauses.into_iter().for_each(|clause| plan.add(file, clause));
    let bindings = columns.into_iter().zip(row).map(|(name, it)| Binding { name, value: Some(it.0) });
    let (bindings, solutions) = (bindings.collect(), if all { solutions } else { 0 });
    let receipt = Receipt { removed, bindings, solutions, ..Receipt::with_warnings(clauses.warnings) };
    transaction.with_ttl(ttl).commit(plan, receipt).await
}

/// Removes the matches from the files. A predicate that loses its last clause gets a `dynamic`
/// declaration, so that it stays defined.
fn plan_retracts(state: &State, files: &[LayerFile], matches: Vec<Match>, asserted: &Clauses, plan: &mut Plan) {
    let mut by_predicate: BTreeMap<Predicate, (HashSet<ClauseId>, Option<Item>)> = BTreeMap::new();
    for Match { predicate, ids, declaration, .. } in matches {
        by_predicate.entry(predicate).or_insert((HashSet::new(), declaration)).0.extend(ids);
    }
    for (predicate, (ids, declaration)) in by_predicate {
        let (mut leaving, mut last_holder) = (0, None);
        for file in files {
            for entry in state.document(file).copies_of_all(&ids) {
                plan.remove(file, entry.id);
                (leaving, last_holder) = (leaving + 1, Some(file));
            }
        }
        let emptied =
            leaving == state.total(&predicate) && !asserted.clauses.iter().any(|clause| clause.predicate == predicate);
        if let Some((declaration, file)) = declaration.filter(|_| emptied).zip(last_holder) {
            plan.add(file, declaration.into_implied());
        }
    }
}

/// A commit does not count lapses, or the directives that plkb added unasked, but a retract of one does.
fn count_implied(state: &State, file: &LayerFile, matches: &[Match]) -> u64 {
    let ids: HashSet<_> =
        matches.iter().filter(|it| it.predicate.arity().is_none()).flat_map(|it| &it.ids).copied().collect();
    let copies = state.document(file).copies_of_all(&ids);
    copies.filter(|entry| matches!(entry.kind, Kind::Implied | Kind::Lapse)).count() as u64
}

/// The other layers in which the pattern matches, and what the caller can do about it.
fn other_layers(
    state: &State,
    found: &Match,
    is_dealt_with: impl Fn(&LayerFile) -> bool,
    caller: &Caller,
) -> Option<(String, String)> {
    let others = state.files_of(&found.predicate).filter(|(other, _)| !is_dealt_with(other));
    let layers: BTreeSet<_> = others
        .filter(|(_, document)| found.ids.iter().any(|&id| document.contains(id)))
        .map(|(other, _)| other.layer())
        .collect();
    let names = excerpt(&layers.iter().map(Layer::to_string).collect::<Vec<_>>().join(", "));
    (!layers.is_empty()).then(|| (names, how_to_remove(&layers, &found.predicate, caller)))
}

fn how_to_remove(layers: &BTreeSet<Layer>, predicate: &Predicate, caller: &Caller) -> String {
    let may_dispute = predicate.arity().is_some()
        && !is_integrity_rule(predicate)
        && layers.iter().filter_map(Layer::file).any(|file| can_be_disputed(&file));
    if let Some(layer) = layers.iter().find(|layer| caller.clause_file(&layer.to_string()).is_ok()) {
        let or_dispute =
            if may_dispute { " To object to an agent's clause instead, retract with `<<dispute>>`." } else { "" };
        format!("Pass {layer} as `<<layer>>` to remove it there.{or_dispute}")
    } else if layers.iter().all(|layer| matches!(layer, Layer::Source(_))) {
        "A source's facts follow its files: edit those.".into()
    } else if let Some(layer) = layers.iter().find(|layer| layer.file().is_none() && caller.may_write(layer).is_ok()) {
        format!("Rewrite its file in {layer} with <<prolog_write_file>> to remove it there.")
    } else if may_dispute {
        "You may not write there. If it is wrong, send <<prolog_retract>> with a reason as `<<dispute>>`: it then counts \
         in no query, and its owner is told.".into()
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
