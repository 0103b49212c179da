//! Refuses a change whose rules or names clash with the clauses that are stored.

use std::collections::HashSet;

use super::lazy_worker::LazyWorker;
use crate::clause::{Clause, Kind};
use crate::engine::Worker;
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::Namespace;
use crate::kb::parse::text::declares_operators;
use crate::protocol::reply::{Shadow, Vetted};
use crate::protocol::{Request, Step};
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::order;
use crate::store::splice::spliced;
use crate::store::state::{Change, Row};

/// The part of a change that the engine must check: its rules and directives, and one fact of each
/// predicate that is new to its file.
pub struct NewDefinitions(Change);

/// Refuses to take out an operator that a remaining clause of its file is written with.
pub(super) async fn refuse_removing_used_operator(
    namespace: &Namespace,
    worker: &mut LazyWorker<'_>,
    draft: &Draft,
) -> Result<()> {
    for (file, edit) in &draft.edits {
        let leaving = || draft.change.removed.iter().filter(|row| row.file == *file);
        if !leaving().any(|row| declares_operators(row.clause.kind, &row.clause.text)) {
            continue;
        }
        let rewritten;
        let remaining = match edit {
            Edit::Replace(document) => document,
            _ => {
                let places = leaving().map(|row| row.position).collect();
                rewritten = spliced(namespace.state().document(file), &places, &[]);
                &rewritten
            }
        };
        let bytes = encode(remaining.encoding, &remaining.text)?.into_owned();
        let reread = worker.read_document(file, bytes).await?;
        if let Some(entry) = remaining.entries().find(|entry| !reread.contains(entry.id)) {
            let clause = excerpt(&remaining.as_written(entry));
            return Err(Error::new(Code::Conflict, format!("{file} needs that operator for the clause {clause}"))
                .hint("Nothing was changed. Retract the clauses that use it first, or rewrite the file."));
        }
    }
    Ok(())
}

impl NewDefinitions {
    /// `None` if the change only adds facts of predicates that their files have already, as nearly every write does.
    pub fn of(namespace: &Namespace, change: &Change) -> Option<Self> {
        let state = namespace.state();
        let mut seen = HashSet::new();
        let added = change.added.iter().filter(|row| row.clause.kind != Kind::Lapse).filter(|row| {
            let predicate = &row.clause.predicate;
            is_vetted(namespace, &row.clause)
                || (state.count(predicate, &row.file) == 0 && seen.insert((&row.file, predicate)))
        });
        let added: Vec<_> = added.cloned().collect();
        let removed = || change.removed.iter().filter(|row| row.clause.kind.is_program()).cloned().collect();
        (!added.is_empty()).then(|| Self(Change { added, removed: removed() }))
    }

    /// Returns the warnings. For a what-if, `whole` leads from the present to the state with the change made.
    pub async fn vet(&self, namespace: &Namespace, worker: &mut Worker, whole: &[Step]) -> Result<Vec<String>> {
        let change = &self.0;
        let (defined, steps) = namespace.with_state(|state| {
            let is_new =
                |row: &&Row| !row.clause.kind.is_directive() && state.count(&row.clause.predicate, &row.file) == 0;
            let defined = change.added.iter().filter(is_new).map(|row| &row.clause.predicate).collect();
            (defined, if whole.is_empty() { order::unordered_steps(state, change) } else { whole.to_vec() })
        });
        let added = change.added.iter().map(|row| &row.clause).filter(|clause| is_vetted(namespace, clause));
        let added = added.map(|clause| clause.text.as_str()).collect();
        let verdict: Vetted = worker.ask(&Request::Vet { change: &steps, added, defined }).await?;
        let state = namespace.state();
        for Shadow { predicate, suggestion, callers } in &verdict.shadows {
            let written: HashSet<_> = change.added.iter().map(|row| &row.file).collect();
            let elsewhere = callers.iter().find_map(|rule| {
                let (file, entry) = state.find(rule.id).filter(|(file, _)| !written.contains(file))?;
                Some(format!("{file} line {}: {}", entry.line, excerpt(&rule.text)))
            });
            if let Some(rule) = elsewhere {
                let detail = format!("{predicate} would hide the library's version, which a rule calls in {rule}");
                return Err(Error::new(Code::ReservedPredicate, detail)
                    .hint(format!("Use another name, such as {suggestion}.")));
            }
        }
        Ok(verdict.warnings)
    }
}

/// Whether it is vetted even if its file has its predicate already.
fn is_vetted(namespace: &Namespace, clause: &Clause) -> bool {
    let declaration = namespace.shared.extensions.declaration(clause.predicate.name());
    clause.kind != Kind::Fact || declaration.is_some_and(|declaration| declaration.defines_predicate)
}
