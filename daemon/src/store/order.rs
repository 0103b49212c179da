//! The order of a predicate's clauses, and the engine's steps from one order to the next.
//!
//! The order is by layer, file and position, and a clause counts at its first copy. In a predicate
//! of facts alone, agents' and sessions' clauses go by position only, so that an assert is always
//! at the end, where the engine can add it at once. Either way the order depends on nothing but
//! the rows, so it is the same after a restart and in the past.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::document::Position;
use super::layer::LayerFile;
use super::state::{Change, Row, State};
use crate::clause::{ClauseId, Kind, Predicate};
use crate::protocol::Step;

/// A copy of a clause, as far as ordering needs it.
#[derive(Clone)]
struct Copy<'a> {
    file: &'a LayerFile,
    position: Position,
    id: ClauseId,
    kind: Kind,
    text: Cow<'a, str>,
}

#[derive(Default)]
struct Delta<'a> {
    added: Vec<&'a Row>,
    removed: Vec<&'a Row>,
}

/// The steps that load a whole namespace.
pub fn load_steps(state: &State) -> Vec<Step> {
    let mut steps = Vec::new();
    for (predicate, copies) in gather(state, state.predicates.keys()) {
        add_copies(&mut steps, predicate, &in_force(copies));
    }
    steps
}

/// The steps that take the engine from `state` to what it is after `change`.
pub fn steps(state: &State, change: &Change) -> Vec<Step> {
    let mut deltas: BTreeMap<&Predicate, Delta<'_>> = BTreeMap::new();
    change.removed.iter().for_each(|row| deltas.entry(&row.clause.predicate).or_default().removed.push(row));
    change.added.iter().for_each(|row| deltas.entry(&row.clause.predicate).or_default().added.push(row));
    let mut steps = Vec::new();
    deltas.retain(|predicate, delta| edit_at_end(state, predicate, delta, &mut steps).is_none());
    for (predicate, before) in gather(state, deltas.keys().copied()) {
        rebuild(predicate, before, &deltas[predicate], &mut steps);
    }
    steps
}

fn rank(file: &LayerFile, position: Position, has_rules: bool) -> impl Ord + '_ {
    let mingles = file.interleaves() && !has_rules;
    (mingles, (!mingles).then_some(file), position, file)
}

/// The usual change, at a cost that does not grow with the predicate: clauses go, and others come
/// at the end. `None`, with no step made, for any other.
fn edit_at_end(state: &State, predicate: &Predicate, delta: &mut Delta<'_>, steps: &mut Vec<Step>) -> Option<()> {
    const CLEARING_PAYS: usize = 100;
    let spread = state.predicates.get(predicate);
    let rules_in = |rows: &[&Row]| rows.iter().filter(|row| row.clause.kind != Kind::Fact).count();
    let rules_before = spread.map_or(0, |spread| spread.rules);
    let has_rules = rules_before + rules_in(&delta.added) > rules_in(&delta.removed);
    let mingling = state.files_of(predicate).filter(|(file, _)| file.interleaves());
    let total = || spread.map_or(0, |spread| spread.files.values().sum());
    if (has_rules != (rules_before > 0) && mingling.count() > 1)
        || (delta.removed.len() > CLEARING_PAYS && delta.removed.len() > total() / 2)
    {
        return None;
    }
    let gone: HashSet<_> = delta.removed.iter().map(|row| (&row.file, row.position)).collect();
    // Whether the clause is otherwise absent. `None` if this copy hides another, which would move.
    let is_only_copy = |row: &Row| {
        let staying =
            state.copies(predicate, row.clause.id).filter(|(file, entry)| !gone.contains(&(file, entry.position)));
        match staying.map(|(file, entry)| rank(file, entry.position, has_rules)).min() {
            Some(first) => (first < rank(&row.file, row.position, has_rules)).then_some(false),
            None => Some(true),
        }
    };
    let (mut erased, mut added, mut seen) = (Vec::new(), Vec::new(), hashbrown::HashSet::new());
    for row in &delta.removed {
        if is_only_copy(row)? && seen.insert(row.clause.id) {
            erased.push(&row.clause.text);
        }
    }
    seen.clear();
    delta.added.sort_by(|a, b| rank(&a.file, a.position, has_rules).cmp(&rank(&b.file, b.position, has_rules)));
    let last_file = spread.and_then(|spread| spread.files.keys().next_back());
    for row in &delta.added {
        if is_only_copy(row)? && seen.insert(row.clause.id) {
            let at_end = |last: &LayerFile| {
                row.position >= state.next_position && (row.file >= *last || (row.file.interleaves() && !has_rules))
            };
            last_file.is_none_or(at_end).then(|| added.push(row.clause.text.as_str()))?;
        }
    }
    erased.into_iter().for_each(|text| Step::erase(steps, text));
    Step::add_all(steps, predicate, &added);
    Some(())
}

/// Keeps the longest start of the new order that the engine already has, and adds the rest.
fn rebuild<'a>(predicate: &Predicate, before: Vec<Copy<'a>>, delta: &Delta<'a>, steps: &mut Vec<Step>) {
    let gone: HashSet<_> = delta.removed.iter().map(|row| (&row.file, row.position)).collect();
    let staying = before.iter().filter(|copy| !gone.contains(&(copy.file, copy.position))).cloned();
    let coming = delta.added.iter().map(|Row { file, position, clause, .. }| Copy {
        file,
        position: *position,
        id: clause.id,
        kind: clause.kind,
        text: clause.text.as_str().into(),
    });
    let after = in_force(staying.chain(coming).collect());
    let (mut kept, mut erased) = (0, Vec::new());
    for copy in in_force(before) {
        if after.get(kept).is_some_and(|next| next.id == copy.id) { kept += 1 } else { erased.push(copy.text) }
    }
    if erased.len() > kept {
        steps.push(Step::Clear { predicate: predicate.clone() });
        kept = 0;
    } else {
        erased.iter().for_each(|text| Step::erase(steps, text));
    }
    add_copies(steps, predicate, &after[kept..]);
}

fn add_copies(steps: &mut Vec<Step>, predicate: &Predicate, copies: &[Copy<'_>]) {
    Step::add_all(steps, predicate, &Vec::from_iter(copies.iter().map(|copy| &*copy.text)));
}

/// The clauses that count, in order.
fn in_force(mut copies: Vec<Copy<'_>>) -> Vec<Copy<'_>> {
    let has_rules = copies.iter().any(|copy| copy.kind != Kind::Fact);
    copies.sort_by(|a, b| rank(a.file, a.position, has_rules).cmp(&rank(b.file, b.position, has_rules)));
    let mut seen = hashbrown::HashSet::with_capacity(copies.len());
    copies.retain(|copy| seen.insert(copy.id));
    copies
}

/// All copies of these predicates' clauses, in one pass over their files.
fn gather<'a>(
    state: &'a State,
    predicates: impl Iterator<Item = &'a Predicate>,
) -> BTreeMap<&'a Predicate, Vec<Copy<'a>>> {
    let mut found: HashMap<_, _> = predicates.map(|predicate| (predicate, Vec::new())).collect();
    let files: BTreeSet<_> =
        found.keys().flat_map(|predicate| state.files_of(predicate)).map(|(file, _)| file).collect();
    for file in files {
        let document = state.document(file);
        for run in document.all_entries().chunk_by(|a, b| a.predicate == b.predicate) {
            let Some(copies) = found.get_mut(&run[0].predicate) else { continue };
            copies.extend(run.iter().filter(|entry| entry.live).map(|entry| Copy {
                file,
                position: entry.position,
                id: entry.id,
                kind: entry.kind,
                text: document.text_of(entry),
            }));
        }
    }
    found.into_iter().collect()
}

/// Steps to the right clauses in any order, for checks that do not run them.
pub fn unordered_steps(state: &State, change: &Change) -> Vec<Step> {
    let gone: HashSet<_> = change.removed.iter().map(|row| (&row.file, row.position)).collect();
    let stays = |row: &Row| {
        state.copies(&row.clause.predicate, row.clause.id).any(|(file, entry)| !gone.contains(&(file, entry.position)))
    };
    let mut steps = Vec::new();
    for (rows, step) in [(&change.removed, Step::erase as fn(&mut _, &str)), (&change.added, Step::add)] {
        let mut seen = HashSet::new();
        rows.iter()
            .filter(|row| !stays(row) && seen.insert(row.clause.id))
            .for_each(|row| step(&mut steps, &row.clause.text));
    }
    steps
}
