//! Refuses a change whose rules or names do not fit the knowledge base as it is.

use std::collections::HashSet;

use plkb_proto::WriteReply;
use serde::Deserialize;
use serde_json::json;

use super::read::{add_warnings, declares_operators};
use super::{CHORE_TIME, Namespace, Transaction};
use crate::clause::{Clause, ClauseId, Kind, Predicate};
use crate::engine::{Step, Worker};
use crate::error::{Error, Result, excerpt};
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::order;
use crate::store::splice::spliced;
use crate::store::state::Change;

#[derive(Deserialize)]
struct Verdict {
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default)]
    shadows: Vec<Shadow>,
}

/// A library predicate that the change would hide.
#[derive(Deserialize)]
struct Shadow {
    predicate: Predicate,
    suggestion: String,
    callers: Vec<CallingRule>,
}

#[derive(Deserialize)]
struct CallingRule {
    id: ClauseId,
    text: String,
}

/// The part of a change that the engine must vet: its rules and directives, and one fact of each
/// predicate that is new to its file.
pub struct Novelty(Change);

impl Transaction<'_> {
    pub(super) async fn admit(&mut self, change: &Change, reply: &mut WriteReply) -> Result<()> {
        let namespace = self.namespace;
        if let Some(novelty) = namespace.novelty(change) {
            add_warnings(&mut reply.warnings, namespace.vet(self.worker().await?, &novelty, &[]).await?);
        }
        Ok(())
    }

    /// Refuses to take out an operator that a remaining clause of its file is written with.
    pub(super) async fn keep_readable(&mut self, draft: &Draft) -> Result<()> {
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
                    rewritten = spliced(self.namespace.state.read().document(file), &places, &[]);
                    &rewritten
                }
            };
            // Reading takes a writer's turn of its own.
            self.worker = None;
            let bytes = encode(remaining.encoding, &remaining.text)?.into_owned();
            let (reread, _) = self.namespace.read_document(file, bytes, false).await?;
            if let Some(entry) = remaining.entries().find(|entry| !reread.contains(entry.id)) {
                let clause =
                    excerpt(&String::from_utf8_lossy(&remaining.text[entry.start as usize..entry.end as usize]));
                return Err(Error::new("conflict", format!("{file} needs that operator for the clause {clause}"))
                    .hint("Nothing was changed. Retract the clauses that use it first, or rewrite the file."));
            }
        }
        Ok(())
    }
}

impl Namespace {
    /// `None` for more facts of what their files already have, which is nearly every write.
    pub(super) fn novelty(&self, change: &Change) -> Option<Novelty> {
        let state = self.state.read();
        let mut seen = HashSet::new();
        let added = change.added.iter().filter(|row| {
            let predicate = &row.clause.predicate;
            is_vetted(&row.clause) || (state.count(predicate, &row.file) == 0 && seen.insert((&row.file, predicate)))
        });
        let added: Vec<_> = added.cloned().collect();
        let removed = || change.removed.iter().filter(|row| row.clause.kind != Kind::Fact).cloned().collect();
        (!added.is_empty()).then(|| Novelty(Change { added, removed: removed() }))
    }

    /// Returns the warnings. `before` leads from the present to the state that the change is made in.
    pub(super) async fn vet(
        &self,
        worker: &mut Worker,
        Novelty(change): &Novelty,
        before: &[Step],
    ) -> Result<Vec<String>> {
        let request = {
            let state = self.state.read();
            let clauses = || change.added.iter().map(|row| (row, &row.clause));
            let added: Vec<_> = clauses().filter(|(_, it)| is_vetted(it)).map(|(_, it)| &it.text).collect();
            let is_new = |(row, it): &(&crate::store::state::Row, &Clause)| {
                !it.kind.is_directive() && state.count(&it.predicate, &row.file) == 0
            };
            let defined: std::collections::BTreeSet<_> =
                clauses().filter(is_new).map(|(_, it)| &it.predicate).collect();
            let steps = if before.is_empty() { order::unordered_steps(&state, change) } else { before.to_vec() };
            json!({"op": "vet", "ns": self.name, "change": steps, "added": added, "defined": defined, "lint": true})
        };
        let verdict: Verdict = worker.call(&request, CHORE_TIME).await?;
        let state = self.state.read();
        for Shadow { predicate, suggestion, callers } in &verdict.shadows {
            let written: HashSet<_> = change.added.iter().map(|row| &row.file).collect();
            let elsewhere = callers.iter().find_map(|rule| {
                let (file, entry) = state.find(rule.id).filter(|(file, _)| !written.contains(file))?;
                Some(format!("{file} line {}: {}", entry.line, excerpt(&rule.text)))
            });
            if let Some(rule) = elsewhere {
                let detail = format!("{predicate} would hide the library's version, which a rule calls in {rule}");
                return Err(
                    Error::new("reserved_predicate", detail).hint(format!("Use another name, such as {suggestion}."))
                );
            }
        }
        Ok(verdict.warnings)
    }
}

/// An askable is a fact that takes a name, which may be a library's.
fn is_vetted(clause: &Clause) -> bool {
    clause.kind != Kind::Fact || clause.predicate.name() == "askable"
}
