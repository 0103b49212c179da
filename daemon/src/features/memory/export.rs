//! Every fact, in the order of the files.

use std::collections::{HashMap, HashSet};

use plkb_proto::{ExportReply, ExportRequest};

use super::batch::Entry;
use super::constraints::{self, main_clause};
use super::index::{Filter, Index, Result};
use super::shape::{self, Detail, Handle};
use crate::clause::ClauseId;
use crate::error::excerpt;
use crate::store::state::State;

/// The whole export, as one part.
pub fn export(index: &Index, state: &State, request: &ExportRequest) -> Result<ExportReply> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (handle, clauses) in constraints::gather(state, &index.memberships()?) {
        groups.entry(main_clause(&clauses).map(|clause| clause.id)).or_default().push((handle, clauses));
    }
    let labelled = (!request.label.is_empty()).then(|| index.facts(&Filter::labelled(&request.label), u64::MAX));
    let labelled: Option<HashSet<_>> =
        labelled.transpose()?.map(|all| all.into_iter().map(|it| it.fact.handle).collect());
    let wanted =
        request.offset..request.offset.saturating_add(if request.limit == 0 { u64::MAX } else { request.limit });
    let (mut reply, mut seen) = (ExportReply::default(), HashSet::new());
    let (mut lapsing, mut example) = (0, None);
    for document in state.files.values() {
        for entry in document.entries() {
            let is_typed = shape::type_of(&entry.predicate, entry.kind).is_some();
            let typed = (is_typed && seen.insert(entry.id)).then(|| (Handle::from(entry.id), Vec::new()));
            for (handle, clauses) in typed.into_iter().chain(groups.remove(&Some(entry.id)).into_iter().flatten()) {
                if labelled.as_ref().is_some_and(|labelled| !labelled.contains(&handle.0)) {
                    continue;
                }
                if !index.disputed.is_empty() && index.numbers(&Filter::handle(&handle.0), 1)?.is_empty() {
                    continue;
                }
                reply.total += 1;
                if !wanted.contains(&(reply.total - 1)) {
                    continue;
                }
                let Some(stored) = index.facts(&Filter::handle(&handle.0), 1)?.pop() else { continue };
                if lapses(state, entry.id) {
                    lapsing += 1;
                    example.get_or_insert_with(|| excerpt(&shape::line(&stored.fact)));
                }
                if request.as_prolog {
                    let clauses = if is_typed { vec![document.clause(entry)] } else { clauses };
                    reply.prolog.push(as_prolog(&Entry { fact: stored.fact.clone(), clauses, is_prolog: !is_typed }));
                }
                reply.facts.push(stored.fact);
            }
        }
    }
    reply.warnings.extend(example.map(|example| {
        format!(
            "An export has no `<<ttl>>`, so an import keeps for good what would lapse here (facts: {lapsing}), such \
             as {example:?}."
        )
    }));
    Ok(reply)
}

/// Whether no copy of a clause is stored for good.
fn lapses(state: &State, id: ClauseId) -> bool {
    let mut holders = state.files.iter().filter(|(_, document)| document.contains(id));
    state.marks.concern(id)
        && holders.all(|(file, _)| state.marks.due(file, id).is_some() || state.is_disputed(file, id))
}

fn as_prolog(entry: &Entry) -> String {
    let details = shape::details_of(&entry.fact).into_iter().filter_map(|(key, value)| {
        let value = value.filter(|value| key != shape::Key::Type || value.as_text() == Some("text"))?;
        Some(Detail { handle: entry.handle(), key, value, rank: 1 })
    });
    let details = entry.memberships().chain(details).map(|detail| detail.clause());
    entry.clauses.iter().cloned().chain(details).map(|clause| clause.text + "\n").collect()
}
