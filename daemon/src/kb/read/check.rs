//! Everything that is wrong with a namespace, for a person or for CI.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use plkb_common::names::DEFAULT_NAMESPACE;
use plkb_proto::{CheckReply, Finding};

use crate::clause::ClauseId;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::UNREAD;
use crate::kb::namespaces::{Kb, WORLDS};
use crate::kb::sync::reconcile::reread_all;
use crate::kb::sync::sources;
use crate::kb::write::integrity::{Failure, run_rules};
use crate::kb::write::transaction::begin;
use crate::kb::write::{rules_missing_clauses, suspended_rules};
use crate::kb::{Caller, Namespace};
use crate::protocol::Request;
use crate::protocol::reply::Schema;
use crate::store::disk::names_in;
use crate::store::layer::LayerFile;
use crate::store::sources::source_error;

/// The CPU time for all the integrity rules, from scratch.
const RULES_TIME: Duration = Duration::from_secs(30);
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
    namespace.mark_sources(|changes| (changes.declarations, changes.every_file) = (true, true));
    sources::catch_up(&namespace).await;
    let mut worker = namespace.worker(&caller.client).await?;
    let mut reply = CheckReply { revision: worker.revision.0, ..CheckReply::default() };
    namespace.with_state(|state| {
        for (file, document) in &state.files {
            let faults = document.faults.iter().take(MAX_FINDINGS);
            reply.findings.extend(faults.map(|fault| finding(fault.error.clone(), Some((file, fault.error.line)))));
        }
        let unread = state.warnings.iter().filter(|(key, _)| key.ends_with(UNREAD));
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
        let others = state.warnings.iter().filter(|(key, _)| LayerFile::new(key).is_none() && !key.ends_with(UNREAD));
        reply.warnings.extend(others.map(|(_, warning)| warning.clone()));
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

/// A rule that throws or overruns is a finding too, and the others are run without it.
async fn broken_rules(namespace: &Arc<Namespace>, caller: &Caller) -> Result<Vec<Finding>> {
    let (mut findings, mut skip) = (Vec::new(), Vec::new());
    for (id, error) in suspended_rules(namespace, caller).await? {
        findings.push(at_clause(namespace, Some(id), error));
        skip.push(id);
    }
    loop {
        let request = Request::Violations { only: None, skip: &skip, is_gate: true };
        let outcome = run_rules(&mut namespace.worker(&caller.client).await?, &request, RULES_TIME).await;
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
