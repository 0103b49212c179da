//! A table's rows as facts of one predicate.

use std::collections::HashSet;
use std::slice;

use plkb_proto::scalar::Kind as Value;
use plkb_proto::{ImportTableReply, Scalar, TableStart};

use super::batch::{Reader, check_clause_size, stored_fields};
use super::shape;
use crate::clause::{Clause, Kind, Predicate, fact};
use crate::error::{Error, Result, excerpt};
use crate::kb::{Caller, Kb, Namespace, Receipt, write};
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;
use crate::store::state::State;

const HEADING: &str = "Columns: ";
/// How many of the earlier rows are read to find the types of their columns.
const SAMPLE_ROWS: usize = 200;

/// An import whose rows are still arriving.
pub struct TableImport<'a> {
    kb: &'a Kb,
    caller: &'a Caller,
    file: LayerFile,
    predicate: Predicate,
    columns: Vec<String>,
    /// For each column, what its first filled cell is.
    types: Vec<Option<&'static str>>,
    clauses: Vec<Clause>,
    replace: bool,
}

impl<'a> TableImport<'a> {
    pub async fn start(kb: &'a Kb, caller: &'a Caller, start: TableStart) -> Result<Self> {
        let TableStart { predicate: name, columns, layer, replace, .. } = start;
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
        Ok(Self {
            kb,
            caller,
            file,
            predicate,
            types: vec![None; columns.len()],
            columns,
            clauses: Vec::new(),
            replace,
        })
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
            self.types.iter_mut().zip(row).for_each(|(known, cell)| *known = known.or_else(|| type_of(cell)));
            arguments.clear();
            arguments.extend(row.iter().map(shape::argument));
            let clause = fact::ground(&self.predicate, &arguments);
            check_clause_size(self.kb, clause.text.len()).map_err(|mut error| {
                error.detail = format!("row {}: {}", self.clauses.len() + 1, error.detail);
                error
            })?;
            self.clauses.push(clause);
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<ImportTableReply> {
        let namespace = self.kb.namespace(&self.caller.namespace).await;
        let other_types = if self.replace { None } else { self.other_types(&namespace).await? };
        let Self { caller, file, predicate, columns, mut clauses, replace, .. } = self;
        if clauses.is_empty() {
            // A table with no rows still defines its predicate.
            let declaration = format!(":- dynamic({}/{}).", fact::quoted(predicate.name()), columns.len());
            let reader = Reader { namespace: &namespace, caller, file: &file };
            clauses = reader.clauses(("predicate", &declaration), false).await?.0.clauses;
        }
        let comment = format!("{HEADING}{}", columns.join(", ")).replace(char::is_control, " ");
        let transaction = write::begin(&namespace, caller, slice::from_ref(&file)).await?;
        let mut plan = Plan::default();
        if replace {
            let staying: HashSet<_> = clauses.iter().map(|clause| clause.id).collect();
            namespace.with_state(|state| {
                let facts = state.document(&file).entries_of(&predicate).filter(|entry| entry.kind == Kind::Fact);
                facts.filter(|entry| !staying.contains(&entry.id)).for_each(|entry| plan.remove(&file, entry.id));
            });
        }
        let mut clauses = clauses.into_iter();
        clauses.next().into_iter().for_each(|first| plan.add_commented(&file, first, &comment));
        clauses.for_each(|clause| plan.add(&file, clause));
        let other_columns =
            namespace.with_state(|state| other_columns(state, &predicate, &comment)).filter(|_| !replace);
        let warnings = Vec::from_iter(other_columns.or(other_types));
        let written = transaction.commit(plan, Receipt::with_warnings(warnings)).await?;
        Ok(ImportTableReply {
            error: None,
            revision: written.revision.0,
            added: written.added,
            removed: written.removed,
            warnings: written.warnings,
        })
    }

    /// A column of numbers in one table and of text in the next would join nothing, since 7 is not '7'.
    async fn other_types(&self, namespace: &Namespace) -> Result<Option<String>> {
        let sample = namespace.with_state(|state| first_rows(state, &self.predicate));
        let rows = stored_fields(namespace, &self.caller.client, &sample).await?;
        let changed = self.columns.iter().zip(&self.types).enumerate().filter_map(|(place, (name, now))| {
            let mut earlier = rows.iter().filter_map(|row| type_of(row.get(place)?));
            let (before, now) = (earlier.next()?, (*now)?);
            let differs = before != now && earlier.all(|other| other == before);
            differs.then(|| format!("{} has {now} here and {before} there", excerpt(name)))
        });
        let changed = changed.collect::<Vec<_>>().join("; ");
        Ok((!changed.is_empty()).then(|| {
            format!("{} already has rows with other types: {changed}. `plkb undo` takes these back.", self.predicate)
        }))
    }
}

fn first_rows(state: &State, predicate: &Predicate) -> Vec<Clause> {
    let mut rows = Vec::new();
    for (_, document) in state.files_of(predicate) {
        let own = document.entries().filter(|entry| entry.predicate == *predicate && entry.kind == Kind::Fact);
        rows.extend(own.take(SAMPLE_ROWS - rows.len()).map(|entry| document.clause(entry)));
    }
    rows
}

fn type_of(cell: &Scalar) -> Option<&'static str> {
    match cell.kind.as_ref()? {
        Value::Integer(_) | Value::Float(_) | Value::BigInteger(_) => Some("numbers"),
        Value::Text(text) if !text.is_empty() => Some("text"),
        _ => None,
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
