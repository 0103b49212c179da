//! The order of a predicate's clauses, and the engine's steps from one order to the next.
//!
//! The order is by layer, file and position, and a clause counts at its first copy. In a predicate
//! of facts alone, agents' and sessions' clauses go by position only, so that an assert is always
//! at the end, where the engine can add it at once. Either way the order depends on nothing but
//! the rows, so it is the same after a restart and in the past. Lapses and disputed copies are left out.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::document::{Document, Entry, Position};
use super::layer::LayerFile;
use super::state::{Change, Row, State};
use crate::clause::{ClauseId, Kind, Predicate};
use crate::protocol::Step;

/// A stored change splits the engine's facts wherever it inserts. Past this many places, adding them anew is quicker.
const MAX_STORED_INSERTIONS: usize = 32;
/// Removing more clauses than this, and more than half of a predicate, is slower than adding the rest anew.
const MAX_SINGLE_REMOVALS: usize = 100;
/// So many lookups are never worth avoiding.
const FEW_LOOKUPS: usize = 1_000;
/// Facts between rules are held apart. Looking for one past this many rules costs about as much as adding a clause.
const RULES_PER_LOOKUP: usize = 16;

/// A copy of a clause, as far as ordering needs it.
#[derive(Clone)]
struct ClauseCopy<'a> {
    file: &'a LayerFile,
    position: Position,
    id: ClauseId,
    kind: Kind,
    text: Cow<'a, str>,
}

/// Sorts as clauses are tried.
type Rank<'a> = (bool, Option<&'a LayerFile>, Position, &'a LayerFile);

/// One predicate's part of a change.
#[derive(Default)]
struct Delta<'a> {
    added: Vec<&'a Row>,
    removed: Vec<&'a Row>,
}

impl<'a> ClauseCopy<'a> {
    fn stored(file: &'a LayerFile, document: &'a Document, entry: &'a Entry) -> Self {
        Self { file, position: entry.position, id: entry.id, kind: entry.kind, text: document.text_of(entry) }
    }

    fn added(Row { file, position, clause, .. }: &'a Row) -> Self {
        Self { file, position: *position, id: clause.id, kind: clause.kind, text: clause.text.as_str().into() }
    }

    fn rank(&self, has_rules: bool) -> Rank<'a> {
        rank(self.file, self.position, has_rules)
    }
}

fn rank(file: &LayerFile, position: Position, has_rules: bool) -> Rank<'_> {
    let by_position = file.is_agent_or_session() && !has_rules;
    (by_position, (!by_position).then_some(file), position, file)
}

/// The steps that load a whole namespace.
pub fn load_steps(state: &State) -> Vec<Step> {
    let mut steps = Vec::new();
    for predicate in BTreeSet::from_iter(state.predicates.keys().filter(|it| !it.is_lapse())) {
        add_copies(&mut steps, predicate, &first_copies(all_copies(state, predicate)), None);
    }
    steps
}

/// The steps that take the engine from `state` to what it is after `change`.
pub fn steps(state: &State, change: &Change) -> Vec<Step> {
    steps_within(state, change, MAX_STORED_INSERTIONS)
}

/// The same for one request only, where an insertion splits nothing.
pub fn view_steps(state: &State, change: &Change) -> Vec<Step> {
    steps_within(state, change, usize::MAX)
}

fn steps_within(state: &State, change: &Change, max_insertions: usize) -> Vec<Step> {
    let change = state.in_force(change);
    let mut deltas: BTreeMap<&Predicate, Delta<'_>> = BTreeMap::new();
    for row in change.removed.iter().filter(is_loaded) {
        deltas.entry(&row.clause.predicate).or_default().removed.push(row);
    }
    for row in change.added.iter().filter(is_loaded) {
        deltas.entry(&row.clause.predicate).or_default().added.push(row);
    }
    let mut steps = Vec::new();
    for (predicate, delta) in deltas {
        let edited = Editor::new(state, predicate, &delta).and_then(|it| it.edit(&delta, max_insertions, &mut steps));
        if edited.is_none() {
            rebuild(predicate, all_copies(state, predicate), &delta, &mut steps);
        }
    }
    steps
}

fn is_loaded(row: &&Row) -> bool {
    row.clause.kind != Kind::Lapse
}

/// Works out a small change to a predicate, at a cost that does not grow with the predicate.
struct Editor<'a> {
    state: &'a State,
    predicate: &'a Predicate,
    /// After the change.
    has_rules: bool,
    /// How many rules it has before the change.
    rules: usize,
    /// How many more times a clause may be looked for in all its files before a rebuild is quicker.
    lookups_left: usize,
    /// The clauses that come, go or change place.
    moving: hashbrown::HashSet<ClauseId>,
}

impl<'a> Editor<'a> {
    /// `None` if the change is too large, or reorders the clauses that it leaves.
    fn new(state: &'a State, predicate: &'a Predicate, delta: &Delta<'_>) -> Option<Self> {
        let counts = state.predicates.get(predicate)?;
        let (rules, total) = (counts.rules, state.total(predicate));
        let rules_in = |rows: &[&Row]| rows.iter().filter(|row| row.clause.kind != Kind::Fact).count();
        let has_rules = rules + rules_in(&delta.added) > rules_in(&delta.removed);
        let reorders =
            has_rules != (rules > 0) && counts.files.keys().filter(|file| file.is_agent_or_session()).count() > 1;
        // The counts take in a rule that a dispute hides, and the order does not.
        let may_hide_rules = rules > 0 && state.marks.disputed_of(predicate).next().is_some();
        if reorders || may_hide_rules || delta.removed.len() > MAX_SINGLE_REMOVALS.max(total / 2) {
            return None;
        }
        let lookups = (4 * total + FEW_LOOKUPS) / (counts.files.len() + rules / RULES_PER_LOOKUP);
        let lookups_left = lookups.checked_sub(delta.added.len() + delta.removed.len())?;
        Some(Self { state, predicate, has_rules, rules, lookups_left, moving: hashbrown::HashSet::new() })
    }

    /// The erasures come first, and then the insertions in order. `None`, with no step made, if they are too many.
    fn edit(mut self, delta: &Delta<'a>, max_insertions: usize, steps: &mut Vec<Step>) -> Option<()> {
        let (erased, added) = self.moves(delta);
        let (mut rest, mut runs) = (&added[..], Vec::new());
        while let Some(first) = rest.first() {
            let next = self.next_after(first)?;
            let precedes = |copy: &ClauseCopy<'_>| next.as_ref().is_none_or(|next| self.precedes(copy, next));
            let run = rest.split_off(..rest.partition_point(precedes))?;
            // For each insertion the engine rewrites its list of the predicate's rules.
            let is_costly = runs.len() >= max_insertions || runs.len() * self.rules > FEW_LOOKUPS;
            if next.is_some() && (is_costly || first.kind.is_directive()) {
                return None;
            }
            runs.push((run, next));
        }
        erased.iter().for_each(|copy| Step::erase(steps, &copy.text));
        runs.iter().for_each(|(run, next)| add_copies(steps, self.predicate, run, next.as_ref()));
        Some(())
    }

    /// The copies that stop counting, and in order those that start to.
    fn moves(&mut self, delta: &Delta<'a>) -> (Vec<ClauseCopy<'a>>, Vec<ClauseCopy<'a>>) {
        let has_rules = self.has_rules;
        let gone: HashSet<_> = delta.removed.iter().map(|row| (&row.file, row.position)).collect();
        let mut coming: Vec<_> = delta.added.iter().map(|row| ClauseCopy::added(row)).collect();
        coming.sort_by_key(|copy| copy.rank(has_rules));
        let coming = coming.into_iter().map(|copy| (copy.id, Some(copy)));
        let (mut erased, mut added, mut seen) = (Vec::new(), Vec::new(), hashbrown::HashSet::new());
        for (id, new) in coming.chain(delta.removed.iter().map(|row| (row.clause.id, None))) {
            if !seen.insert(id) {
                continue;
            }
            let stored = self.copies(id);
            let staying = stored.iter().find(|copy| !gone.contains(&(copy.file, copy.position))).cloned();
            let after = staying.into_iter().chain(new).min_by_key(|copy| copy.rank(has_rules));
            let before = stored.into_iter().next();
            if before.as_ref().map(|copy| copy.rank(has_rules)) != after.as_ref().map(|copy| copy.rank(has_rules)) {
                self.moving.insert(id);
                erased.extend(before);
                added.extend(after);
            }
        }
        added.sort_by_key(|copy| copy.rank(has_rules));
        (erased, added)
    }

    /// The first clause after a new one that keeps its place, if any. The outer `None`: it is too far to seek.
    fn next_after(&mut self, new: &ClauseCopy<'a>) -> Option<Option<ClauseCopy<'a>>> {
        let (state, has_rules) = (self.state, self.has_rules);
        let mut passed = new.rank(has_rules);
        if passed.0 && new.position >= state.next_position {
            return Some(None);
        }
        loop {
            self.lookups_left = self.lookups_left.checked_sub(1)?;
            let firsts = state.files_of(self.predicate).filter_map(|(file, document)| {
                let is_passed = |position| rank(file, position, has_rules) <= passed;
                Some(ClauseCopy::stored(file, document, document.entries_after(self.predicate, &is_passed).next()?))
            });
            let Some(next) = firsts.min_by_key(|copy| copy.rank(has_rules)) else { return Some(None) };
            passed = next.rank(has_rules);
            if !self.moving.contains(&next.id)
                && self.copies(next.id).first().is_some_and(|it| it.rank(has_rules) == passed)
            {
                return Some(Some(next));
            }
        }
    }

    /// A clause's stored copies, in order.
    fn copies(&self, id: ClauseId) -> Vec<ClauseCopy<'a>> {
        let found = self.state.copies(self.predicate, id).filter(|(file, _)| !self.state.is_disputed(file, id));
        let mut copies: Vec<_> =
            found.map(|(file, it)| ClauseCopy::stored(file, self.state.document(file), it)).collect();
        copies.sort_by_key(|copy| copy.rank(self.has_rules));
        copies
    }

    fn precedes(&self, one: &ClauseCopy<'_>, other: &ClauseCopy<'_>) -> bool {
        one.rank(self.has_rules) < other.rank(self.has_rules)
    }
}

/// Keeps the longest start of the new order that the engine already has, and adds the rest.
fn rebuild<'a>(predicate: &Predicate, before: Vec<ClauseCopy<'a>>, delta: &Delta<'a>, steps: &mut Vec<Step>) {
    let gone: HashSet<_> = delta.removed.iter().map(|row| (&row.file, row.position)).collect();
    let staying = before.iter().filter(|copy| !gone.contains(&(copy.file, copy.position))).cloned();
    let after = first_copies(staying.chain(delta.added.iter().map(|row| ClauseCopy::added(row))).collect());
    let (mut kept, mut erased, mut rules) = (0, Vec::new(), 0);
    for copy in first_copies(before) {
        rules += usize::from(copy.kind == Kind::Rule);
        if after.get(kept).is_some_and(|next| next.id == copy.id) { kept += 1 } else { erased.push(copy.text) }
    }
    if erased.len() * (1 + rules / RULES_PER_LOOKUP) > kept {
        steps.push(Step::Clear { predicate: predicate.clone() });
        kept = 0;
    } else {
        erased.iter().for_each(|text| Step::erase(steps, text));
    }
    add_copies(steps, predicate, &after[kept..], None);
}

fn add_copies(
    steps: &mut Vec<Step>,
    predicate: &Predicate,
    copies: &[ClauseCopy<'_>],
    before: Option<&ClauseCopy<'_>>,
) {
    let texts = Vec::from_iter(copies.iter().map(|copy| &*copy.text));
    Step::add_all(steps, predicate, &texts, before.map(|copy| &*copy.text));
}

/// The first copy of each clause, in order.
fn first_copies(mut copies: Vec<ClauseCopy<'_>>) -> Vec<ClauseCopy<'_>> {
    let has_rules = copies.iter().any(|copy| copy.kind != Kind::Fact);
    copies.sort_by_key(|copy| copy.rank(has_rules));
    let mut seen = hashbrown::HashSet::with_capacity(copies.len());
    copies.retain(|copy| seen.insert(copy.id));
    copies
}

fn all_copies<'a>(state: &'a State, predicate: &Predicate) -> Vec<ClauseCopy<'a>> {
    let undisputed = state.entries_of(predicate).filter(|(file, _, entry)| !state.is_disputed(file, entry.id));
    undisputed.map(|(file, document, entry)| ClauseCopy::stored(file, document, entry)).collect()
}

/// As [`steps`], but the clauses may end up in any order. For checks that do not run them.
pub fn unordered_steps(state: &State, change: &Change) -> Vec<Step> {
    let change = state.in_force(change);
    let gone: HashSet<_> = change.removed.iter().map(|row| (&row.file, row.position)).collect();
    let stays = |row: &Row| {
        let mut copies = state.copies(&row.clause.predicate, row.clause.id);
        copies.any(|(file, entry)| !gone.contains(&(file, entry.position)) && !state.is_disputed(file, entry.id))
    };
    let mut steps = Vec::new();
    for (rows, step) in [(&change.removed, Step::erase as fn(&mut _, &str)), (&change.added, Step::add)] {
        let mut seen = HashSet::new();
        rows.iter()
            .filter(|row| is_loaded(row) && !stays(row) && seen.insert(row.clause.id))
            .for_each(|row| step(&mut steps, &row.clause.text));
    }
    steps
}
