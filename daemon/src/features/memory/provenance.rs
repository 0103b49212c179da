//! Who stored a fact and when, and which values have a newer one beside them.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use plkb_proto::{Fact, FactType, WriteReply};
use prost::Message;

use super::index::{Filter, Index, Origins, Result, Stored};
use super::ranking::Match;
use super::{ordinary, shape};
use crate::clause::{ClauseId, Revision};
use crate::kb::Namespace;
use crate::store::document::Position;
use crate::store::journal::Journal;
use crate::store::state::Row;

/// How many newer values may pass one match. An attribute can have many values that all hold.
const MAX_OVERTAKING: usize = 5;

/// The index, with the journal beside it. What the journal no longer knows is left empty.
pub struct Provenance<'a> {
    pub index: &'a Index,
    namespace: &'a Namespace,
    journal: Option<&'a Journal>,
    /// The agent and the time of each revision seen.
    authors: HashMap<Revision, (String, String)>,
    /// For each fact seen that has rivals: all their numbers, the newest first.
    rivals: HashMap<i64, Rc<[(Revision, i64)]>>,
}

/// How new each of these facts is that is stored and has rivals, and each of its rivals.
pub fn ages<'a>(
    namespace: &Namespace,
    index: &Index,
    facts: impl Iterator<Item = &'a Fact>,
) -> Result<HashMap<ClauseId, Revision>> {
    let mut numbers = HashSet::new();
    for fact in facts.filter(|fact| shape::slot_of(fact).is_some()) {
        let known = index.numbers(&Filter::handle(&fact.handle), 1)?.pop().filter(|it| !numbers.contains(it));
        let rivals = known.map(|number| index.rivals(number)).transpose()?;
        numbers.extend(rivals.filter(|all| all.len() > 1).into_iter().flatten());
    }
    if numbers.is_empty() {
        return Ok(HashMap::new());
    }
    Provenance::with(namespace, index, |provenance| {
        numbers.iter().map(|&number| index.fact(number).map(|it| (it.main, provenance.age(&it)))).collect()
    })
}

impl Provenance<'_> {
    pub fn with<T>(
        namespace: &Namespace,
        index: &Index,
        mut read: impl FnMut(&mut Provenance<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut run = |journal: Option<&Journal>| {
            read(&mut Provenance { index, namespace, journal, authors: HashMap::new(), rivals: HashMap::new() })
        };
        namespace.history(|journal| Ok(run(Some(journal)))).unwrap_or_else(|_| run(None))
    }

    /// With its `agent`, `time` and `has_newer`.
    pub fn fact(&mut self, number: i64) -> Result<Fact> {
        let stored = self.index.fact(number)?;
        let revision = self.copies(&stored).into_iter().map(|(_, revision)| revision).max();
        let Some(revision) = revision else { return Ok(stored.fact) };
        let rivals = self.rivals(number, &stored.fact)?;
        let has_newer = rivals.iter().any(|&(age, rival)| rival == number && age < rivals[0].0);
        let (agent, time) = self.authors.entry(revision).or_insert_with(|| {
            let known = self.journal.and_then(|journal| journal.revision(revision).ok()?);
            known.map(|info| (info.agent.clone(), info.time_text())).unwrap_or_default()
        });
        Ok(Fact { agent: agent.clone(), time: time.clone(), has_newer, ..stored.fact })
    }

    /// Gives `take` the matches in order until it says no, but each after the newer values of its attribute that
    /// match too, unless they lack one of its identifiers.
    pub fn newer_first(&mut self, matches: &[Match], mut take: impl FnMut(Fact) -> bool) -> Result<()> {
        let mut waiting: HashMap<_, _> = matches.iter().map(|each| (each.number, each.identifiers)).collect();
        for &Match { number, identifiers, .. } in matches {
            if waiting.remove(&number).is_none() {
                continue;
            }
            let fact = self.fact(number)?;
            let rivals = self.rivals.get(&number).cloned().unwrap_or_default();
            let own = rivals.iter().find(|rival| rival.1 == number).map(|rival| rival.0);
            let newer = rivals.iter().take_while(|rival| Some(rival.0) > own).map(|rival| rival.1);
            let passing: Vec<_> =
                newer.filter(|it| waiting.get(it) >= Some(&identifiers)).take(MAX_OVERTAKING).collect();
            for number in passing {
                waiting.remove(&number);
                if !take(self.fact(number)?) {
                    return Ok(());
                }
            }
            if !take(fact) {
                break;
            }
        }
        Ok(())
    }

    fn rivals(&mut self, number: i64, fact: &Fact) -> Result<&[(Revision, i64)]> {
        if shape::slot_of(fact).is_some() && !self.rivals.contains_key(&number) {
            let numbers = self.index.rivals(number)?;
            let mut dated = Vec::new();
            for &rival in numbers.iter().filter(|_| numbers.len() > 1) {
                dated.push((self.age(&self.index.fact(rival)?), rival));
            }
            dated.sort_by(|a, b| b.cmp(a));
            let dated: Rc<[_]> = dated.into();
            self.rivals.extend(dated.iter().map(|&(_, rival)| (rival, dated.clone())));
        }
        Ok(self.rivals.get(&number).map_or(&[], |rivals| rivals))
    }

    /// The last revision that stored a value. One that an undo put back is as old as it was before.
    fn age(&self, stored: &Stored) -> Revision {
        let first = |(position, mut revision): (Position, Revision)| {
            while let Some(earlier) = self.before_undo(revision, (position, stored.main)) {
                revision = earlier;
            }
            revision
        };
        self.copies(stored).into_iter().map(first).max().unwrap_or_default()
    }

    /// If this revision is an undo that put the copy back, the earlier one that had added it.
    fn before_undo(&self, undo: Revision, copy: (Position, ClauseId)) -> Option<Revision> {
        let (journal, mut known) = (self.journal?, self.index.origins.borrow_mut());
        if let Entry::Vacant(unread) = known.entry(undo) {
            let first_undone = WriteReply::decode(&*journal.stored_reply(undo).ok()??).ok()?.reverted;
            let is_typed = |row: &Row| shape::type_of(&row.clause.predicate, row.clause.kind).is_some();
            let mut origins = Origins::new();
            for stay in journal.stays_after(Revision(first_undone.checked_sub(1)?), is_typed).ok()? {
                if stay.until.is_some_and(|until| until <= undo) {
                    let origin = origins.entry((stay.row.position, stay.row.clause.id)).or_insert(undo);
                    *origin = stay.row.revision.min(*origin);
                }
            }
            unread.insert(origins);
        }
        known.get(&undo)?.get(&copy).copied().filter(|&earlier| earlier < undo)
    }

    /// Each copy that no dispute hides, with the revision that added it.
    fn copies(&self, Stored { main, fact, .. }: &Stored) -> Vec<(Position, Revision)> {
        let places: Vec<_> = self.namespace.with_state(|state| {
            let files: Vec<_> =
                match shape::predicate_of(fact.r#type()).filter(|_| fact.r#type() != FactType::Constraint) {
                    Some(predicate) => state.files_of(predicate).collect(),
                    None => ordinary::layer_files(state).collect(),
                };
            files
                .into_iter()
                .filter(|(file, _)| !state.is_disputed(file, *main))
                .flat_map(|(file, held)| held.copies(*main).map(|entry| (file.clone(), entry.position)))
                .collect()
        });
        places.iter().filter_map(|(file, at)| Some((*at, self.journal?.added_at(file, *at).ok()??))).collect()
    }
}
