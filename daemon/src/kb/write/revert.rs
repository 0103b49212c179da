//! Taking back history, as a new revision: one revision, all that an agent did, or all since a time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use plkb_common::names::nearest;
use plkb_proto::{RestoreRequest, UndoByRequest};

use super::timeline::{key, timelines};
use super::transaction::{Transaction, begin};
use crate::clause::{Kind, Revision};
use crate::error::{Code, Error, Result, excerpt};
use crate::kb::namespace::when::{When, now};
use crate::kb::sync::lapses::EXPIRY_AGENT;
use crate::kb::sync::reconcile::refresh;
use crate::kb::{Caller, Kb, Namespace, Receipt};
use crate::store::draft::Plan;
use crate::store::journal::Journal;
use crate::store::marks::can_be_disputed;
use crate::store::past::Filter;
use crate::store::state::{Change, Row, State};

/// How many of the clauses that an undo leaves are listed.
const MAX_LEFT: usize = 100;

/// `None` undoes the caller's last revision.
pub(super) async fn revert(kb: &Kb, caller: &Caller, when: Option<When>) -> Result<Receipt> {
    let (namespace, caller) = (kb.namespace(&caller.namespace).await, &with_request_id(caller));
    let mut transaction = begin(&namespace, caller, &[]).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let number = when.map_or_else(|| last_revision(&namespace, caller), |when| when.last_revision(&namespace))?;
    let (mut change, agent) = change_of(&namespace, number)?;
    check_rights(&namespace, caller, &mut transaction, &change).await?;
    refuse_conflict(&namespace, number, &change)?;
    let mut receipt = Receipt { reverted: number, ..Receipt::default() };
    if agent == EXPIRY_AGENT {
        change.removed.retain(|row| row.clause.kind != Kind::Lapse);
        receipt.warnings.push(
            "What had lapsed is back for good. To have it lapse, retract it and assert it with `<<ttl>>`.".into(),
        );
    }
    // A declaration stays if later revisions may have come to rely on it.
    change.added.retain(|row| row.clause.kind != Kind::Implied || number == namespace.revision());
    take_back(&namespace, transaction, change, receipt).await
}

/// Takes back what an agent did to each clause, unless someone else has changed that clause since.
pub async fn undo_by(kb: &Kb, caller: &Caller, request: &UndoByRequest) -> Result<Receipt> {
    let (agent, since) = (request.agent.trim(), When::parse("since", &request.since)?);
    let agent = agent.strip_prefix("agent:").unwrap_or(agent);
    if agent.is_empty() {
        return Err(
            Error::invalid_argument("agent", "it is empty").hint("Name an agent; <<prolog_history>> shows them.")
        );
    }
    let (namespace, caller) = (kb.namespace(&caller.namespace).await, &with_request_id(caller));
    let mut transaction = begin(&namespace, caller, &[]).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let since = since.state(&namespace, namespace.revision())?;
    let (mut change, receipt) = namespace.history(|journal| changes_by(journal, agent, since))?;
    namespace.with_state(|state| leave_out_idle_disputes(state, &mut change));
    check_rights(&namespace, caller, &mut transaction, &change).await?;
    take_back(&namespace, transaction, change, receipt).await
}

pub async fn restore(kb: &Kb, caller: &Caller, request: &RestoreRequest) -> Result<Receipt> {
    let when = When::parse("when", &request.when)?;
    let (namespace, caller) = (kb.namespace(&caller.namespace).await, &with_request_id(caller));
    let mut transaction = begin(&namespace, caller, &[]).await?;
    if let Some(earlier) = transaction.replayed() {
        return Ok(earlier);
    }
    let then = when.state(&namespace, namespace.revision())?;
    // The files may be older than their history, as in a copy that lacks the journal.
    if when.time().is_some() && then == Revision::ZERO && namespace.revision() > then {
        return Err(Error::invalid_argument(
            "when",
            "history starts after that time, so what was stored then is unknown",
        )
        .hint("Nothing was changed. Name a revision; <<prolog_history>> lists them. Revision 0 empties the layers."));
    }
    let mut change = Change::default();
    for timeline in namespace.history(|journal| timelines(journal, then, |_| true))? {
        timeline.add_changes(then, &mut change);
    }
    check_rights(&namespace, caller, &mut transaction, &change).await?;
    let reverted = if change.is_empty() { Revision::ZERO } else { then.next() };
    take_back(&namespace, transaction, change, Receipt { reverted, ..Receipt::default() }).await
}

/// The journal keeps a reply only for a request with an id, and later undos read from it what this one took back.
fn with_request_id(caller: &Caller) -> Caller {
    let given = Some(caller.request_id.clone()).filter(|id| !id.is_empty());
    Caller { request_id: given.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()), ..caller.clone() }
}

/// Checks the caller's rights to the files. A dispute that went with its clause comes back with it, whoever's it is.
async fn check_rights(
    namespace: &Arc<Namespace>,
    caller: &Caller,
    transaction: &mut Transaction<'_>,
    change: &Change,
) -> Result<()> {
    let removed: HashSet<_> = change.removed.iter().map(|row| row.clause.id).collect();
    let is_settled = |row: &&Row| row.clause.disputes().is_some_and(|target| removed.contains(&target));
    let own = change.added.iter().chain(change.removed.iter().filter(|row| !is_settled(row)));
    own.map(|row| &row.file).collect::<BTreeSet<_>>().into_iter().try_for_each(|file| caller.may_repair(file))?;
    transaction.exempt_from_rights = change.removed.iter().filter(is_settled).map(|row| row.file.clone()).collect();
    for file in change.rows().map(|row| &row.file).collect::<BTreeSet<_>>() {
        refresh(namespace, &mut transaction.writer, file).await?;
    }
    Ok(())
}

/// Removes what the change added, and puts what it removed back in its place, but for what has lapsed since.
async fn take_back(
    namespace: &Namespace,
    transaction: Transaction<'_>,
    Change { added, removed }: Change,
    mut receipt: Receipt,
) -> Result<Receipt> {
    let mut plan = Plan::default();
    {
        let state = namespace.state();
        let places: HashSet<_> = added.iter().map(|row| (&row.file, row.position)).collect();
        for row in &added {
            plan.remove(&row.file, row.clause.id);
            let document = state.document(&row.file);
            let older = document.copies(row.clause.id).filter(|copy| !places.contains(&(&row.file, copy.position)));
            older.for_each(|copy| plan.restore(Row::of(&row.file, document, copy, Revision::ZERO)));
        }
        let mut lapsed = HashSet::new();
        for (row, mark) in removed.iter().filter_map(|row| Some((row, row.clause.mark.as_ref()?))) {
            if mark.due().is_some_and(|due| due <= now()) && !state.document(&row.file).contains(mark.target()) {
                lapsed.extend([mark.target(), row.clause.id].map(|id| (row.file.clone(), id)));
            }
        }
        let (late, removed): (Vec<_>, Vec<_>) =
            removed.into_iter().partition(|row| lapsed.contains(&(row.file.clone(), row.clause.id)));
        let late = late.iter().find(|row| row.clause.kind != Kind::Lapse);
        receipt.warnings.extend(
            late.map(|row| format!("What has lapsed since is not put back, such as {}", excerpt(&row.clause.text))),
        );
        removed.into_iter().for_each(|row| plan.restore(row));
    }
    transaction.commit(plan, receipt).await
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
            .hint("Name a revision; <<prolog_history>> lists them.")
    })
}

/// What a revision changed, and who made it.
fn change_of(namespace: &Namespace, number: Revision) -> Result<(Change, String)> {
    let newest = namespace.revision();
    let info = if number <= newest { namespace.history(|journal| journal.revision(number))? } else { None };
    let Some(info) = info else {
        let why = match number {
            Revision::ZERO => "history has no revision by then".into(),
            _ if number > newest => format!("there is no revision {number}: the newest is {newest}"),
            _ => format!("there is no revision {number}: it is no longer in history"),
        };
        return Err(Error::invalid_argument("revert", why).hint("<<prolog_history>> lists the revisions."));
    };
    Ok((namespace.history(|journal| journal.difference(number.previous(), number))?, info.agent))
}

/// A later change to one of its clauses is a conflict, unless that change was taken back.
fn refuse_conflict(namespace: &Namespace, number: Revision, change: &Change) -> Result<()> {
    let own: HashSet<_> = change.rows().filter(|row| row.clause.kind != Kind::Implied).map(key).collect();
    let first = namespace.history(|journal| {
        let (mut makers, mut standing) = (HashMap::new(), Vec::new());
        for timeline in timelines(journal, number, |row| own.contains(&key(row)))? {
            let first = timeline.standing(journal, number, &mut makers, |_| true)?.pop();
            standing.extend(first.map(|revision| (revision, timeline.row().clause.text.clone())));
        }
        Ok(standing.into_iter().min())
    })?;
    let Some((later, clause)) = first else { return Ok(()) };
    Err(Error::new(
        Code::Conflict,
        format!("revision {later} later changed a clause of revision {number}: {}", excerpt(&clause)),
    )
    .hint(format!(
        "Nothing was changed. See <<prolog_history>>, then undo {later} first, or retract and assert what you want \
             with <<prolog_transact>>."
    )))
}

/// What to take back, and a receipt that lists what is left.
fn changes_by(journal: &Journal, agent: &str, since: Revision) -> rusqlite::Result<(Change, Receipt)> {
    let (mut change, mut receipt, mut makers) = (Change::default(), Receipt::default(), HashMap::new());
    let (mut is_known, mut left) = (false, 0);
    for timeline in timelines(journal, since, |_| true)? {
        // The agent's own undos are among what it did.
        let standing = timeline.standing(journal, since, &mut makers, |maker| maker.agent != agent)?;
        let is_own = |revision: &&Revision| makers[*revision].agent == agent;
        let row = timeline.row();
        is_known |= timeline.touches(since).iter().any(|it| makers.get(it).is_some_and(|maker| maker.agent == agent));
        if let Some(&first) = standing.iter().take_while(is_own).last() {
            timeline.add_changes(first.previous(), &mut change);
            receipt.reverted = if receipt.reverted == Revision::ZERO { first } else { receipt.reverted.min(first) };
        } else if standing.iter().any(|it| is_own(&it)) && row.clause.kind != Kind::Implied {
            let (last, clause) = (standing[0], excerpt(&row.clause.text));
            let did = if timeline.is_gone() { "removed" } else { "stored" };
            let line =
                format!("{} {did} this in revision {last}, in {}: {clause}", makers[&last].agent, row.file.layer());
            left += 1;
            receipt.left.extend((left <= MAX_LEFT).then_some(line));
        }
    }
    change.added.retain(|row| row.clause.kind != Kind::Implied);
    receipt.left.extend((left > MAX_LEFT).then(|| format!("and {} more", left - MAX_LEFT)));
    if !is_known {
        let others: BTreeSet<_> = makers.values().map(|maker| maker.agent.as_str()).collect();
        let question = nearest(agent, others).map(|name| format!(" Did you mean {name}?")).unwrap_or_default();
        receipt.warnings.push(format!("{} changed nothing after revision {since}.{question}", excerpt(agent)));
    }
    Ok((change, receipt))
}

/// A dispute does not come back if there will be nothing for it to hide.
fn leave_out_idle_disputes(state: &State, change: &mut Change) {
    let leaving: HashSet<_> = change.added.iter().map(key).collect();
    let mut returning = HashMap::<_, Vec<_>>::new();
    change.removed.iter().for_each(|row| returning.entry(row.clause.id).or_default().push(row.file.clone()));
    change.removed.retain(|row| {
        let Some(target) = row.clause.disputes() else { return true };
        let stored = state.copies(row.clause.subject(), target).map(|(file, _)| file);
        let staying = stored.filter(|&file| !leaving.contains(&(file.clone(), target)));
        staying
            .chain(returning.get(&target).into_iter().flatten())
            .any(|file| *file != row.file && can_be_disputed(file))
    });
}
