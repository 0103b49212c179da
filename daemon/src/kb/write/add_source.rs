//! Declares a source from a tool's arguments.

use std::path::Path;
use std::slice;

use plkb_proto::AddSourceRequest;

use super::source_check::{root_allowed_to, root_to_record};
use super::transaction::begin;
use crate::clause::fact::quoted;
use crate::clause::{Clause, ClauseId, Kind};
use crate::engine::Worker;
use crate::error::{Code, Error, Result};
use crate::kb::parse::text::{Clauses, ReadOptions, read_clauses};
use crate::kb::sync::sources::{catch_up, declarations};
use crate::kb::{Caller, Kb, Namespace, Receipt};
use crate::store::draft::Plan;
use crate::store::layer::{LayerFile, SourceId};

/// Returns once the source has been read.
pub async fn add_source(kb: &Kb, caller: &Caller, request: &AddSourceRequest) -> Result<(SourceId, Receipt)> {
    let file = caller.clause_file(&request.layer).map_err(|error| match request.layer.as_str() {
        "core" | "scratch" => {
            error.hint("Leave out `<<layer>>` to use your own. Or add a :- source line to the layer's file.")
        }
        _ => error,
    })?;
    let namespace = kb.namespace(&caller.namespace).await;
    let name = request.predicate.trim();
    let text = directive(name, &pattern_of(&namespace, caller, &request.path)?, request);
    let mut transaction = begin(&namespace, caller, slice::from_ref(&file)).await?;
    let (worker, mut read) = (transaction.worker().await?, Clauses::default());
    let outcome = read_clauses(&namespace, worker, &file, ("", &text), &ReadOptions::default(), &mut read).await;
    outcome.map_err(|mut error| {
        (error.line, error.column) = (0, 0);
        error
    })?;
    let Ok([clause @ Clause { kind: Kind::Directive, .. }]) = <[_; 1]>::try_from(read.clauses) else {
        return Err(Error::invalid_argument("options", "each must be one option, such as decimal(comma)"));
    };
    let mut plan = Plan::default();
    directives_for(&namespace, worker, &file, name).await?.into_iter().for_each(|id| plan.remove(&file, id));
    let planned = SourceId::new(name, clause.id);
    plan.add(&file, clause);
    transaction.needs_sound_sources = true;
    let receipt = transaction.commit(plan, Receipt::default()).await?;
    if caller.dry_run {
        return Ok((planned, receipt));
    }
    catch_up(&namespace).await;
    let stored = directives_for(&namespace, &mut namespace.writing_worker(&caller.client).await?, &file, name).await?;
    let id = stored.last().ok_or_else(|| Error::new(Code::Conflict, "the source was removed meanwhile"))?;
    Ok((SourceId::new(name, *id), Receipt { revision: namespace.revision(), ..receipt }))
}

/// The path from the source's root.
fn pattern_of(namespace: &Namespace, caller: &Caller, path: &str) -> Result<String> {
    let (allowed, project) = (root_allowed_to(caller)?, namespace.project());
    let root = project.clone().filter(|_| root_to_record(&allowed, project.as_deref()).is_none()).unwrap_or(allowed);
    let roots = [Some(&root), caller.root.as_ref().filter(|_| project.is_none())];
    let below = roots.into_iter().flatten().find_map(|root| Path::new(path).strip_prefix(root).ok()?.to_str());
    Ok(below.map_or(path.strip_prefix("./").unwrap_or(path), |rest| if rest.is_empty() { "." } else { rest }).into())
}

fn directive(name: &str, pattern: &str, request: &AddSourceRequest) -> String {
    let AddSourceRequest { format, columns, sheet, table, exclude, options, .. } = request;
    let texts =
        [("format", format), ("sheet", sheet), ("table", table)].into_iter().filter(|(_, text)| !text.is_empty());
    let lists = [("columns", columns), ("exclude", exclude)].into_iter().filter(|(_, list)| !list.is_empty());
    let list = |items: &[String]| Vec::from_iter(items.iter().map(|item| quoted(item))).join(", ");
    let all = (texts.map(|(key, text)| format!("{key}({})", quoted(text))))
        .chain(lists.map(|(key, items)| format!("{key}([{}])", list(items))))
        .chain(options.iter().filter(|option| !option.trim().is_empty()).cloned());
    format!(":- source({}, {}, [{}]).", quoted(name), quoted(pattern), Vec::from_iter(all).join(", "))
}

/// The directives of a file that declare a source of this name.
async fn directives_for(
    namespace: &Namespace,
    worker: &mut Worker,
    file: &LayerFile,
    name: &str,
) -> Result<Vec<ClauseId>> {
    let directives: Vec<_> = namespace.with_state(|state| {
        let document = state.document(file);
        document.directives().map(|entry| document.clause(entry)).collect()
    });
    let found = directives.iter().zip(declarations(worker, &directives).await?);
    Ok(found.filter(|(_, it)| it.as_ref().is_some_and(|it| it.name == name)).map(|(clause, _)| clause.id).collect())
}
