//! Who stored a fact and when, and which values have a newer one beside them.

use std::collections::HashMap;
use std::rc::Rc;

use plkb_proto::{Fact, FactType};

use super::index::{Index, Result, Stored};
use super::ranking::Match;
use super::{ordinary, shape};
use crate::clause::Revision;
use crate::kb::Namespace;
use crate::store::journal::Journal;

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
        let Some(revision) = self.revision(&stored) else { return Ok(stored.fact) };
        let has_newer = self.rivals(number, &stored.fact)?.first().is_some_and(|&(newest, _)| newest > revision);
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
                dated.push((self.revision(&self.index.fact(rival)?).unwrap_or_default(), rival));
            }
            dated.sort_by(|a, b| b.cmp(a));
            let dated: Rc<[_]> = dated.into();
            self.rivals.extend(dated.iter().map(|&(_, rival)| (rival, dated.clone())));
        }
        Ok(self.rivals.get(&number).map_or(&[], |rivals| rivals))
    }

    /// The last revision that stored a copy which no dispute hides.
    fn revision(&self, Stored { main, fact, .. }: &Stored) -> Option<Revision> {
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
        places.iter().filter_map(|(file, position)| self.journal?.added_at(file, *position).ok()?).max()
    }
}
