//! The writing tools. Each makes a plan and hands it to the one write path.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice;
use std::time::Instant;

use plkb_common::limits::WRITE_CHECK_TIME;
use plkb_proto::{AssertRequest, Binding, RetractRequest, TransactRequest, WriteFileRequest, WriteReply};
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::read_only;
use super::read::{Pieces, ReadReply};
use super::{CHORE_TIME, Caller, Clauses, Kb, Namespace, ReadOptions, value};
use crate::clause::{ClauseId, Item, Kind, Predicate};
use crate::error::{Error, Result, excerpt};
use crate::store::draft::Plan;
use crate::store::layer::{Layer, LayerFile};
use crate::store::state::State;

/// The clauses, in all layers, that a retract pattern takes.
#[derive(Deserialize)]
pub(super) struct Match {
    pub predicate: Predicate,
    pub ids: Vec<ClauseId>,
    #[serde(default)]
    pattern: String,
    pub declaration: Option<Item>,
}

#[derive(Deserialize)]
struct Solved {
    columns: Vec<String>,
    row: Vec<Value>,
    retracts: Vec<Match>,
    #[serde(flatten)]
    read: ReadReply,
}

impl Kb {
    pub async fn assert(&self, caller: &Caller, request: AssertRequest) -> Result<WriteReply> {
        let file = caller.clause_file(&request.layer)?;
        let namespace = self.namespace(&caller.namespace).await;
        let options = ReadOptions { bind: request.bind, ..ReadOptions::default() };
        if let Some(clauses) = request.more.is_empty().then(|| namespace.read_plain(&request.term, &options)).flatten()
        {
            return namespace.append(caller, &file, clauses).await;
        }
        let mut clauses = Clauses::default();
        let mut worker = namespace.writing_worker(&caller.client).await?;
        namespace.read_clauses(&mut worker, &file, ("term", &request.term), &options, &mut clauses).await?;
        for (index, text) in request.more.iter().enumerate() {
            namespace
                .read_clauses(&mut worker, &file, (&format!("more[{index}]"), text), &options, &mut clauses)
                .await?;
        }
        drop(worker);
        namespace.append(caller, &file, clauses).await
    }

    pub async fn retract(&self, caller: &Caller, request: RetractRequest) -> Result<WriteReply> {
        let file = caller.clause_file(&request.layer)?;
        self.check_term("term", &request.term)?;
        let namespace = self.namespace(&caller.namespace).await;
        let mut transaction = namespace.begin(caller, slice::from_ref(&file)).await?;
        let find = json!({"op": "find", "ns": namespace.name, "pattern": request.term, "bind": request.bind});
        let found: Result<Match> = transaction.worker().await?.call(&find, CHORE_TIME).await;
        let found = found.map_err(|error| error.argument("term"))?;
        let (mut plan, mut reply) = (Plan::default(), WriteReply::default());
        if !namespace.exists() {
            reply.warnings = namespace.warnings();
        }
        {
            let state = namespace.state.read();
            if let Some((layers, advice)) = other_layers(&state, &found, &file, caller) {
                reply.hint = format!("It still matches in {layers}. {advice}");
            } else if found.ids.is_empty() {
                reply.hint = nothing_matches(&state, &found.predicate);
            }
            reply.removed = count_implied(&state, &file, slice::from_ref(&found));
            plan_retracts(&state, &file, vec![found], &Clauses::default(), &mut plan);
        }
        transaction.commit(plan, reply).await
    }

    pub async fn transact(&self, caller: &Caller, request: TransactRequest) -> Result<WriteReply> {
        let changes = !request.retract.is_empty() || !request.assert.is_empty();
        let require = Some(request.require.trim()).filter(|goal| !goal.is_empty());
        if request.revert > 0 || request.revert_last {
            if changes || require.is_some() {
                return Err(Error::invalid_argument("revert", "it cannot go with require, retract or assert")
                    .hint("Send revert by itself."));
            }
            return self.revert(caller, Some(request.revert).filter(|&number| number > 0)).await;
        }
        if !changes && require.is_none() {
            return Err(
                Error::invalid_argument("assert", "there is nothing to do").hint("Give retract, assert or revert.")
            );
        }
        let file = caller.clause_file(&request.layer)?;
        require.map(|goal| self.check_term("require", goal)).transpose()?;
        for (index, pattern) in request.retract.iter().enumerate() {
            self.check_term(&format!("retract[{index}]"), pattern)?;
        }
        let namespace = self.namespace(&caller.namespace).await;
        solve_and_commit(&namespace, caller, &file, &request).await
    }

    pub async fn write_file(&self, caller: &Caller, request: WriteFileRequest) -> Result<WriteReply> {
        let file = LayerFile::parse(&request.path)?;
        caller.may_write(&file.layer())?;
        let (size, max) = (request.content.len() as u64, request.max_bytes);
        if max > 0 && size > max {
            let mut error = Error::new(
                "file_too_large",
                format!("the content is {size} bytes; the limit is {max} (maxFileSizeBytes)"),
            );
            error.max = Some(max);
            return Err(error.hint("Split it into several files, or load it with `plkb load`."));
        }
        let namespace = self.namespace(&caller.namespace).await;
        namespace.directory.refuse_links(&file)?;
        let (document, warnings) = namespace.read_document(&file, request.content, true).await?;
        if let Some(fault) = document.faults.first() {
            return Err(fault.error.clone().argument("content"));
        }
        let mut plan = Plan::default();
        plan.replace(&file, Some(document));
        namespace
            .begin(caller, slice::from_ref(&file))
            .await?
            .commit(plan, WriteReply { warnings, ..WriteReply::default() })
            .await
    }

    pub async fn load_file(&self, caller: &Caller, path: &str) -> Result<WriteReply> {
        let file = LayerFile::parse(path)?;
        let namespace = self.namespace(&caller.namespace).await;
        let was_known = namespace.state.read().files.contains_key(&file);
        let mut transaction = namespace.begin(caller, &[]).await?;
        namespace.reconcile(&mut transaction.writer, &file).await?;
        let revision = namespace.revision();
        let found = namespace.state.read().files.get(&file).map(|document| document.faults.first().cloned());
        match found {
            Some(Some(fault)) => {
                let mut error = fault.error;
                error.detail = format!("{file} line {}: {}. Its other clauses are loaded", error.line, error.detail);
                Err(error)
            }
            None if !was_known && !namespace.history(|it| it.knows(&file))? => {
                Err(Error::new("not_found", format!("there is no file {file}"))
                    .hint("Create it with prolog_write_file."))
            }
            _ => {
                let warnings = namespace.query_warnings(transaction.worker().await?).await?;
                Ok(WriteReply { revision, warnings, ..WriteReply::default() })
            }
        }
    }

    pub async fn reset_layer(&self, caller: &Caller, layer: &str) -> Result<WriteReply> {
        let layer = Layer::parse(layer)?;
        if matches!(layer, Layer::Core | Layer::Agent(_)) {
            return Err(read_only(format!("{layer} cannot be reset"))
                .hint("Only scratch and session:ID can. Use prolog_retract for an agent's clauses."));
        }
        let namespace = self.namespace(&caller.namespace).await;
        let files_now = || -> BTreeSet<LayerFile> {
            let known: Vec<_> = namespace.state.read().files.keys().cloned().collect();
            known.into_iter().chain(namespace.directory.layer_files()).filter(|file| file.layer() == layer).collect()
        };
        let transaction = namespace.begin(caller, &Vec::from_iter(files_now())).await?;
        let mut plan = Plan::default();
        namespace
            .state
            .read()
            .files
            .keys()
            .filter(|file| file.layer() == layer)
            .for_each(|file| plan.replace(file, None));
        transaction.commit(plan, WriteReply::default()).await
    }
}

async fn solve_and_commit(
    namespace: &std::sync::Arc<Namespace>,
    caller: &Caller,
    file: &LayerFile,
    request: &TransactRequest,
) -> Result<WriteReply> {
    let mut origins = Vec::new();
    let mut texts = Vec::new();
    for (index, text) in request.assert.iter().enumerate() {
        let pieces = Pieces::of_argument(text, &format!("assert[{index}]"), &namespace.limits)?;
        let first = texts.len();
        texts.extend(pieces.texts(0..pieces.len()));
        origins.push((first, pieces));
    }
    let mut transaction = namespace.begin(caller, slice::from_ref(file)).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let require = if request.require.trim().is_empty() { "true" } else { &request.require };
    let ask = json!({
        "op": "transact", "ns": namespace.name, "require": require, "retract": request.retract, "assert": texts,
        "bind": request.bind, "operators": namespace.operators_of(file), "values_as_text": request.values_as_text,
    });
    let worker = transaction.worker().await?;
    let standing = namespace.query_warnings(worker).await?;
    let started = Instant::now();
    let time_limit = if request.require.trim().is_empty() { CHORE_TIME } else { WRITE_CHECK_TIME };
    let solved: Solved = worker.call(&ask, time_limit).await.map_err(|error| match error.is("timeout") {
        true => error.hint(
            "Nothing was stored. `require` gets one second: make it cheaper, or query first and require the result.",
        ),
        false => error,
    })?;
    if time_limit == WRITE_CHECK_TIME {
        transaction.spent = started.elapsed();
    }
    let mut clauses =
        Clauses { warnings: if namespace.exists() { standing } else { Vec::new() }, ..Clauses::default() };
    clauses.take(solved.read, |index, error| {
        match origins.iter().enumerate().rfind(|(_, (first, _))| *first <= index) {
            Some((argument, (first, pieces))) => {
                pieces.locate(index - first, error).argument(&format!("assert[{argument}]"))
            }
            None => error,
        }
    })?;
    let mut plan = Plan::default();
    let removed = {
        let state = namespace.state.read();
        for found in
            solved.retracts.iter().filter(|found| !found.ids.iter().any(|&id| state.document(file).contains(id)))
        {
            if let Some((layers, advice)) = other_layers(&state, found, file, caller) {
                let detail =
                    format!("{} matches nothing in {}, but does in {layers}", excerpt(&found.pattern), file.layer());
                return Err(Error::new("precondition_failed", detail).hint(advice));
            }
        }
        let removed = count_implied(&state, file, &solved.retracts);
        plan_retracts(&state, file, solved.retracts, &clauses, &mut plan);
        removed
    };
    clauses.clauses.into_iter().for_each(|clause| plan.add(file, clause));
    let bindings =
        solved.columns.into_iter().zip(solved.row).map(|(name, it)| Binding { name, value: Some(value::term(it)) });
    transaction
        .commit(
            plan,
            WriteReply { removed, bindings: bindings.collect(), warnings: clauses.warnings, ..WriteReply::default() },
        )
        .await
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
        format!("Pass {layer} as `layer` to remove it there.")
    } else if let Some(layer) = layers.iter().find(|layer| layer.file().is_none() && caller.may_write(layer).is_ok()) {
        format!("Rewrite its file in {layer} with prolog_write_file to remove it there.")
    } else {
        "You may not write there: ask its owner or the operator. A query can leave it out with `without`.".into()
    }
}

fn nothing_matches(state: &State, predicate: &Predicate) -> String {
    if state.predicates.get(predicate).is_some_and(|spread| spread.rules > 0) {
        format!(
            "No stored clause matches it, but the rules of {predicate} may derive it. prolog_explain shows the facts \
             that it rests on: retract one of those."
        )
    } else {
        "Nothing matches it in any layer. prolog_list_facts shows what is stored.".into()
    }
}
