//! Undoing a revision, as a new one.

use std::collections::{BTreeSet, HashSet};

use super::transaction::begin;
use crate::clause::{Kind, Revision};
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::sync::reconcile::refresh;
use crate::kb::{Caller, Kb, Namespace, Receipt};
use crate::store::draft::Plan;
use crate::store::past::Filter;
use crate::store::state::{Change, Row};

/// `None` undoes the caller's last revision.
pub(super) async fn revert(kb: &Kb, caller: &Caller, number: Option<Revision>) -> Result<Receipt> {
    let namespace = kb.namespace(&caller.namespace).await;
    let mut transaction = begin(&namespace, caller, &[]).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let number = number.map_or_else(|| last_revision(&namespace, caller), Ok)?;
    let change = change_of(&namespace, number)?;
    for file in change.rows().map(|row| &row.file).collect::<BTreeSet<_>>() {
        match file.layer() {
            layer if file.is_agent_or_session() => caller.clause_file(&layer.to_string()).map(drop)?,
            layer => caller.may_write(&layer)?,
        }
        refresh(&namespace, &mut transaction.writer, file).await?;
    }
    refuse_conflict(&namespace, number, &change)?;
    let mut plan = Plan::default();
    {
        let state = namespace.state();
        let added: HashSet<_> = change.added.iter().map(|row| (&row.file, row.position)).collect();
        for row in &change.added {
            // A declaration stays if later revisions may have come to rely on it.
            if row.clause.kind != Kind::Implied || number == state.revision {
                plan.remove(&row.file, row.clause.id);
                let document = state.document(&row.file);
                let older = document.copies(row.clause.id).filter(|copy| !added.contains(&(&row.file, copy.position)));
                older.for_each(|copy| plan.restore(Row::of(&row.file, document, copy, Revision::ZERO)));
            }
        }
    }
    change.removed.into_iter().for_each(|row| plan.restore(row));
    transaction.commit(plan, Receipt { reverted: number, ..Receipt::default() }).await
}

fn last_revision(namespace: &Namespace, caller: &Caller) -> Result<Revision> {
    let filter = Filter {
        after: Revision::ZERO,
        before: namespace.revision().next(),
        agent: caller.name(),
        files: "",
        predicate: None,
    };
    let last = namespace.history(|journal| journal.revisions(&filter, 1))?.pop();
    last.map(|revision| revision.number).ok_or_else(|| {
        Error::new(Code::NotFound, format!("history has no revision by {}", caller.name()))
            .hint("Name a revision; `plkb log` lists them.")
    })
}

fn change_of(namespace: &Namespace, number: Revision) -> Result<Change> {
    let newest = namespace.revision();
    let found = namespace.history(|journal| match number <= newest && journal.revision(number)?.is_some() {
        true => journal.difference(number.previous(), number).map(Some),
        false => Ok(None),
    })?;
    found.ok_or_else(|| {
        let why = if number > newest { format!("the newest is {newest}") } else { "it is no longer in history".into() };
        Error::invalid_argument("revert", format!("there is no revision {number}: {why}"))
            .hint("<<prolog_history>> lists the revisions.")
    })
}

fn refuse_conflict(namespace: &Namespace, number: Revision, change: &Change) -> Result<()> {
    let own: HashSet<_> =
        change.rows().filter(|row| row.clause.kind != Kind::Implied).map(|row| (&row.file, row.clause.id)).collect();
    match namespace.history(|journal| journal.first_touch(number, |file, id| own.contains(&(file, id))))? {
        None => Ok(()),
        Some(later) => {
            let clause = excerpt(&later.clause.text);
            Err(Error::new(
                Code::Conflict,
                format!("revision {} later changed a clause of revision {number}: {clause}", later.revision),
            )
            .hint(
                "Nothing was changed. See <<prolog_history>>, then retract and assert what you want with <<prolog_transact>>.",
            ))
        }
    }
}
