//! Everything that is wrong with a namespace, for a person or for CI.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use plkb_common::limits::{FULL_CHECK_TIME, MAX_LISTING_BYTES};
use plkb_common::names::DEFAULT_NAMESPACE;
use plkb_proto::{CheckReply, Finding};

use crate::clause::{ClauseId, Predicate};
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::disputes;
use crate::kb::namespaces::{Kb, WORLDS};
use crate::kb::sync::reconcile::reread_all;
use crate::kb::sync::{lapses, sources};
use crate::kb::write::integrity::{Failure, run_rules};
use crate::kb::write::transaction::begin;
use crate::kb::write::{rules_missing_clauses, suspended_rules};
use crate::kb::{Caller, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::Schema;
use crate::store::disk::names_in;
use crate::store::layer::LayerFile;
use crate::store::sources::source_error;
use crate::store::state::{State, Trouble};

const MAX_FINDINGS: usize = 1_000;
const MAX_STRAY_DEPTH: usize = 3;

pub async fn check(kb: &Kb, caller: &Caller) -> Result<CheckReply> {
    let namespace = kb.namespace(&caller.namespace).await;
    if !namespace.directory.root.is_dir() {
        let error = Error::new(Code::NotFound, format!("there is no namespace {}", namespace.name));
        return Err(error.hint(format!("The namespaces are: {}.", excerpt(&kb.namespace_names().join(", ")))));
    }
    // The watcher cannot see every edit, as on a network file system.
    let mut transaction = begin(&namespace, caller, &[]).await?;
    reread_all(&namespace, &mut transaction.writer).await;
    drop(transaction);
    namespace.note_source_changes(|changes| (changes.declarations, changes.every_file) = (true, true));
    sources::catch_up(&namespace).await;
    lapses::catch_up(&namespace).await;
    let mut worker = namespace.worker(&caller.client).await?;
    let mut reply = CheckReply { revision: worker.revision.0, ..CheckReply::default() };
    namespace.with_state(|state| {
        for (file, document) in &state.files {
            let faults = document.faults.iter().take(MAX_FINDINGS);
            reply.findings.extend(faults.map(|fault| finding(fault.error.clone(), Some((file, fault.error.line)))));
        }
        let unread = state.warnings.iter().filter(|(trouble, _)| trouble.is_unread());
        reply.findings.extend(unread.map(|(_, why)| finding(Error::new(Code::StorageError, why), None)));
        for source in state.sources.values() {
            for (path, fault) in source.faults.iter().take(MAX_FINDINGS) {
                let mut found = finding(source_error(&source.declared.name, "", fault), None);
                (found.file, found.line) = match state.find(source.directive).filter(|_| path.is_empty()) {
                    Some((file, entry)) => (file.to_string(), entry.line),
                    None => (path.clone(), fault.line as u32),
                };
                reply.findings.push(found);
            }
            for (path, doubt) in source.doubts().take(MAX_FINDINGS) {
                reply
                    .findings
                    .push(Finding { file: path.clone(), ..finding(Error::new(Code::InvalidArgument, doubt), None) });
            }
            reply.warnings.extend(source.lesser_warnings());
        }
    });
    for blocked in &namespace.survey(&mut worker).await?.blocked {
        reply.findings.push(at_clause(&namespace, Some(blocked.id), Error::new(Code::UnsafeGoal, &blocked.detail)));
    }
    for undefined in worker.ask::<Schema>(&Request::Schema).await?.undefined {
        let hint = format!("Mend the name, or declare it with :- dynamic {}.", undefined.name);
        let error = Error::new(Code::UndefinedPredicate, undefined.detail).hint(hint);
        reply.findings.push(at_clause(&namespace, undefined.callers.first().copied(), error));
    }
    drop(worker);
    reply.findings.extend(broken_rules(&namespace, caller).await?);
    reply.warnings.extend(rules_missing_clauses(&namespace, caller).await?);
    if reply.findings.len() > MAX_FINDINGS {
        reply.findings.truncate(MAX_FINDINGS);
        reply.warnings.push(format!("Only the first {MAX_FINDINGS} faults are listed."));
    }
    namespace.with_state(|state| {
        // A file's own warning is among the findings already.
        let others = state.warnings.iter().filter(|(it, _)| !it.is_unread() && !matches!(it, Trouble::Faults(_)));
        reply.warnings.extend(others.map(|(_, warning)| warning.clone()));
        reply.warnings.extend(spelt_alike(state).into_iter().chain(idle_disputes(state)).take(MAX_FINDINGS));
        reply.disputes = disputes::listed(state, "", MAX_LISTING_BYTES / 2, &mut reply.warnings);
    });
    let rule_bases = if *namespace.name == *DEFAULT_NAMESPACE { &["rules", WORLDS][..] } else { &[] };
    let strays = stray_files(&namespace.directory.root, "", rule_bases, 0);
    reply.warnings.extend(
        strays
            .iter()
            .take(MAX_FINDINGS)
            .map(|path| format!("{path} is in no layer, so it is not loaded. Move it to core/ or scratch/.")),
    );
    Ok(reply)
}

/// Predicates such as `dependsOn/2` and `depends_on/2`, which two agents may each have made for one thing.
fn spelt_alike(state: &State) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<&Predicate>>::new();
    for predicate in state.predicates.keys().filter(|it| it.name().contains(char::is_alphabetic)) {
        let letters = predicate.name().replace(['_', '-', ' '], "").to_lowercase();
        groups.entry((letters, predicate.arity())).or_default().push(predicate);
    }
    let warning = |mut group: Vec<&Predicate>| {
        group.sort_by_key(|it| (state.total(it), *it));
        let names = Vec::from_iter(group.iter().map(|it| it.as_str())).join(" and ");
        let (rarest, commonest) = (group[0], group[group.len() - 1].name());
        format!(
            "{names} differ only in spelling style. If they are one thing, `plkb rename {rarest} {commonest}` merges them."
        )
    };
    groups.into_values().filter(|group| group.len() > 1).map(warning).collect()
}

/// A warning for each dispute that hides nothing.
fn idle_disputes(state: &State) -> Vec<String> {
    let open: HashSet<_> = state.open_disputes().into_iter().map(|it| (it.placed.file, it.placed.position)).collect();
    let all = state.marks.disputed().flat_map(|id| state.marks.disputes_of(id));
    let idle = all.filter(|it| !open.contains(&(it.file.clone(), it.position)));
    let lines = idle.filter_map(|it| Some((&it.file, state.document(&it.file).at(it.position)?.line)));
    lines
        .map(|(file, line)| format!("{file} line {line} disputes no fact or rule of another agent's, so it can go."))
        .collect()
}

/// A rule that throws or overruns is a finding too, and the others are run without it.
async fn broken_rules(namespace: &Arc<Namespace>, caller: &Caller) -> Result<Vec<Finding>> {
    let (mut findings, mut skip) = (Vec::new(), Vec::new());
    for (id, error) in suspended_rules(namespace, caller).await? {
        findings.push(at_clause(namespace, Some(id), error));
        skip.push(id);
    }
    loop {
        let request = Request::Violations { only: None, skip: &skip, is_gate: true };
        let outcome = run_rules(&mut namespace.worker(&caller.client).await?, &request, FULL_CHECK_TIME).await;
        match outcome {
            Ok(found) => {
                let broken = |why| Error::new(Code::ConstraintViolation, format!("an integrity rule is broken: {why}"));
                findings.extend(found.violations.iter().map(|why| finding(broken(why), None)));
                return Ok(findings);
            }
            Err(Failure { mut error, begun }) => {
                let Some(rule) = begun.last().filter(|rule| !skip.contains(&rule.id)) else { return Err(error) };
                error.detail = format!("an integrity rule cannot be run ({error}): {}", excerpt(&rule.text));
                findings.push(at_clause(namespace, Some(rule.id), error));
                skip.push(rule.id);
            }
        }
    }
}

fn at_clause(namespace: &Namespace, id: Option<ClauseId>, error: Error) -> Finding {
    namespace
        .with_state(|state| finding(error, id.and_then(|id| state.find(id)).map(|(file, entry)| (file, entry.line))))
}

fn finding(error: Error, place: Option<(&LayerFile, u32)>) -> Finding {
    let plkb_proto::Error { code, detail, hint, .. } = error.into();
    let (file, line) = place.map(|(file, line)| (file.to_string(), line)).unwrap_or_default();
    Finding { code, detail, hint, file, line }
}

/// The `.pl` files below a folder that are in no layer.
fn stray_files(folder: &Path, prefix: &str, skipped: &[&str], depth: usize) -> Vec<String> {
    let mut names: Vec<_> =
        names_in(folder).filter(|name| !name.starts_with('.') && !skipped.contains(&name.as_str())).collect();
    names.sort();
    let strays = names.into_iter().flat_map(|name| {
        let (path, relative) = (folder.join(&name), format!("{prefix}{name}"));
        if path.is_dir() && depth < MAX_STRAY_DEPTH {
            stray_files(&path, &format!("{relative}/"), &[], depth + 1)
        } else {
            Vec::from_iter((name.ends_with(".pl") && LayerFile::new(&relative).is_none()).then_some(relative))
        }
    });
    strays.collect()
}
