//! Retracts and asserts as one revision, made only if a goal holds.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use plkb_common::limits::{EVERY_SOLUTION_TIME, WRITE_CHECK_TIME};
use plkb_proto::{Binding, TransactRequest};

use super::Ttl;
use super::matching::add_unloaded;
use super::retract::{count_bookkeeping, other_layers, plan_retracts};
use super::revert::revert;
use super::transaction::begin;
use crate::engine::{INTERNAL_TIME_LIMIT, Worker};
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::disputes;
use crate::kb::namespace::skipped::{Gate, refuse_skipped};
use crate::kb::namespace::when::When;
use crate::kb::parse::text::{Clauses, Pieces, operators_of};
use crate::kb::{Caller, Kb, Namespace, Receipt};
use crate::protocol::event::NoEvent;
use crate::protocol::reply::{Match, Parsed, Solved};
use crate::protocol::{Bind, Request};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;
use crate::store::state::{Change, State};

pub async fn transact(kb: &Kb, caller: &Caller, request: TransactRequest) -> Result<Receipt> {
    let changes = !request.retract.is_empty() || !request.assert.is_empty();
    let require = Some(request.require.as_str()).filter(|goal| !goal.trim().is_empty());
    let undone = When::either("revert", &request.revert_when, request.revert)?;
    if undone.is_some() || request.revert_last {
        if changes || require.is_some() || request.all || !request.ttl.is_empty() {
            return Err(Error::invalid_argument("revert", "it cannot go with require, retract, assert, all or ttl")
                .hint("Send `<<revert>>` by itself."));
        }
        if !request.bind.is_empty() || !request.bind_json.is_empty() {
            return Err(Error::invalid_argument("bind", "a revert has no variables"));
        }
        return revert(kb, caller, undone).await;
    }
    if !changes && require.is_none() {
        return Err(Error::invalid_argument("assert", "there is nothing to do")
            .hint("Give `<<retract>>`, `<<assert>>` or `<<revert>>`."));
    }
    let file = caller.clause_file(&request.layer)?;
    require.map(|goal| kb.check_term("require", goal)).transpose()?;
    for (index, pattern) in request.retract.iter().enumerate() {
        kb.check_term(&format!("retract[{index}]"), pattern)?;
    }
    let namespace = kb.namespace(&caller.namespace).await;
    solve_and_commit(&namespace, caller, &file, require, &request).await
}

async fn solve_and_commit(
    namespace: &Arc<Namespace>,
    caller: &Caller,
    file: &LayerFile,
    require: Option<&str>,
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
    let (retract, bind, operators) =
        (&request.retract, &Bind::new(&request.bind, &request.bind_json)?, &operators_of(namespace, file));
    let &TransactRequest { values_as_text, all, .. } = request;
    let ask = Request::Transact {
        require: require.unwrap_or("true"),
        retract,
        assert: &texts,
        bind,
        operators,
        values_as_text,
        all,
    };
    let worker = transaction.worker().await?;
    let of_namespace = check_require(namespace, worker, require, bind).await?;
    let time_limit = match require {
        None => INTERNAL_TIME_LIMIT,
        Some(_) if all => EVERY_SOLUTION_TIME,
        Some(_) => WRITE_CHECK_TIME,
    };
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
    let mut clauses = Clauses { warnings: of_namespace, ..Clauses::default() };
    clauses.add_parsed(Parsed { items, implied, warnings }, |index, error| {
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
        retracts.iter().try_for_each(|found| refuse_if_only_elsewhere(&state, caller, file, found))?;
        let removed = count_bookkeeping(&state, file, &retracts);
        plan_retracts(&state, slice::from_ref(file), retracts, &clauses.clauses, &mut plan);
        removed
    };
    clauses.clauses.into_iter().for_each(|clause| plan.add(file, clause));
    let bindings = columns.into_iter().zip(row).map(|(name, it)| Binding { name, value: Some(it.0) });
    let (bindings, solutions) = (bindings.collect(), if all { solutions } else { 0 });
    let receipt = Receipt { removed, bindings, solutions, ..Receipt::with_warnings(clauses.warnings) };
    transaction.with_ttl(ttl).commit(plan, receipt).await
}

/// Refuses a goal that may depend on skipped clauses. Returns the namespace's warnings that bear on the transaction.
async fn check_require(
    namespace: &Namespace,
    worker: &mut Worker,
    require: Option<&str>,
    bind: &Bind,
) -> Result<Vec<String>> {
    if !namespace.exists() {
        return Ok(Vec::new());
    }
    let mut warnings = namespace.query_warnings(worker).await?;
    let Some(goal) = require else {
        namespace.drop_unrelated(&mut warnings, &HashSet::new());
        return Ok(warnings);
    };
    refuse_skipped(namespace, worker, goal, bind, Gate::Always).await.map_err(|error| error.argument("require"))?;
    warnings.extend(disputes::warnings(&namespace.state(), &Change::default()));
    namespace.drop_unrelated_to_goal(&mut warnings, worker, goal, bind).await;
    Ok(warnings)
}

/// Otherwise a transaction that means to replace a clause would leave the old one in force beside the new.
fn refuse_if_only_elsewhere(state: &State, caller: &Caller, file: &LayerFile, found: &Match) -> Result<()> {
    if found.ids.iter().any(|&id| state.document(file).contains(id)) {
        return Ok(());
    }
    let Some((layers, advice)) = other_layers(state, found, |other| other == file, caller) else { return Ok(()) };
    let detail = format!("{} matches nothing in {}, but does in {layers}", excerpt(&found.pattern), file.layer());
    Err(Error::new(Code::PreconditionFailed, detail).hint(advice))
}
