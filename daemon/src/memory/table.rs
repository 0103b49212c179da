//! A table's rows as facts of one predicate.

use std::slice;

use plkb_proto::{ImportTableReply, Scalar, TableStart, WriteReply};

use super::batch::Reader;
use super::shape;
use crate::clause::{Clause, Kind, Predicate, fact};
use crate::error::{Error, Result, excerpt};
use crate::kb::{Caller, Kb};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;
use crate::store::state::State;

const HEADING: &str = "Columns: ";

/// An import whose rows are still arriving.
pub struct TableImport<'a> {
    kb: &'a Kb,
    caller: &'a Caller,
    file: LayerFile,
    predicate: Predicate,
    columns: Vec<String>,
    clauses: Vec<Clause>,
}

impl<'a> TableImport<'a> {
    pub async fn start(kb: &'a Kb, caller: &'a Caller, start: TableStart) -> Result<Self> {
        let TableStart { predicate: name, columns, layer, .. } = start;
        if name.trim().is_empty() || columns.is_empty() {
            let argument = if columns.is_empty() { "columns" } else { "predicate" };
            return Err(Error::invalid_argument(argument, "it is empty"));
        }
        let (file, predicate) = (caller.clause_file(&layer)?, Predicate::new(&name, columns.len()));
        // The engine judges the name by a sample row.
        let sample = fact::ground(&predicate, &vec![fact::Scalar::Atom("cell"); columns.len()]);
        let namespace = kb.namespace(&caller.namespace).await;
        let read =
            Reader { namespace: &namespace, caller, file: &file }.clauses(("predicate", &sample.text), false).await;
        let (read, _) = read.map_err(|mut error| {
            (error.line, error.column) = (0, 0);
            error
        })?;
        if !read.clauses.iter().any(|clause| clause.kind == Kind::Fact && clause.predicate == predicate) {
            let error = Error::invalid_argument("predicate", format!("{:?} cannot name facts", excerpt(&name)));
            return Err(error.hint("Use a plain name, such as staff."));
        }
        Ok(Self { kb, caller, file, predicate, columns, clauses: Vec::new() })
    }

    pub fn add(&mut self, cells: &[Scalar]) -> Result<()> {
        let is_sound = |cell: &Scalar| cell.kind.as_ref().is_none_or(|value| value.is_storable());
        if !cells.len().is_multiple_of(self.columns.len()) || !cells.iter().all(is_sound) {
            return Err(Error::invalid_argument(
                "cells",
                "they must be whole rows of text, finite numbers and booleans",
            ));
        }
        let mut arguments = Vec::new();
        for row in cells.chunks(self.columns.len()) {
            arguments.clear();
            arguments.extend(row.iter().map(shape::argument));
            let clause = fact::ground(&self.predicate, &arguments);
            self.kb.check_clause_size(clause.text.len()).map_err(|mut error| {
                error.detail = format!("row {}: {}", self.clauses.len() + 1, error.detail);
                error
            })?;
            self.clauses.push(clause);
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<ImportTableReply> {
        let Self { kb, caller, file, predicate, columns, clauses } = self;
        let comment = format!("{HEADING}{}", columns.join(", ")).replace(char::is_control, " ");
        let (mut plan, mut clauses) = (Plan::default(), clauses.into_iter());
        clauses.next().into_iter().for_each(|first| plan.add_commented(&file, first, &comment));
        clauses.for_each(|clause| plan.add(&file, clause));
        let namespace = kb.namespace(&caller.namespace).await;
        let transaction = namespace.begin(caller, slice::from_ref(&file)).await?;
        let warnings = Vec::from_iter(other_columns(&namespace.state.read(), &predicate, &comment));
        let written = transaction.commit(plan, WriteReply { warnings, ..WriteReply::default() }).await?;
        Ok(ImportTableReply {
            error: None,
            revision: written.revision,
            added: written.added,
            warnings: written.warnings,
        })
    }
}

/// A second table with its columns in another order would mix up the predicate's arguments unseen.
fn other_columns(state: &State, predicate: &Predicate, comment: &str) -> Option<String> {
    let (_, document) = state.files_of(predicate).next()?;
    let earlier = document.comment_above(document.entries().find(|entry| entry.predicate == *predicate)?);
    let differs = earlier.to_lowercase() != comment.trim().to_lowercase();
    let columns = earlier.strip_prefix(HEADING).filter(|_| differs)?;
    Some(format!(
        "{predicate} already has rows with other columns: {}. `plkb undo` takes these back.",
        excerpt(columns)
    ))
}
