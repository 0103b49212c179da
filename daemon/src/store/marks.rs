//! The disputes and lapses of a namespace, by the clause that each speaks of.
//!
//! A lapse is about the copies in its own file. A dispute hides the copies in other agents' layers: they stay in
//! the state, and the engine is not given them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use plkb_common::names::OPERATOR;

use super::document::Position;
use super::layer::{Layer, LayerFile};
use super::state::{Change, Row, State};
use crate::clause::{ClauseId, Mark, Predicate, Revision};

/// One copy of a dispute or of a lapse.
#[derive(Clone)]
pub struct Placed {
    pub file: LayerFile,
    pub position: Position,
    /// Of the directive.
    pub id: ClauseId,
    pub mark: Arc<Mark>,
}

#[derive(Default)]
pub struct Marks {
    disputes: HashMap<ClauseId, Vec<Placed>>,
    disputed: BTreeMap<Predicate, BTreeSet<ClauseId>>,
    lapses: HashMap<ClauseId, Vec<Placed>>,
    /// Each lapse by its time, with its target and its place.
    due: BTreeSet<(i64, ClauseId, LayerFile, Position)>,
}

/// A dispute that hides a copy in each of `files`.
pub struct OpenDispute {
    pub placed: Placed,
    pub files: BTreeSet<LayerFile>,
}

/// Only an agent's own clauses can be disputed.
pub fn can_be_disputed(file: &LayerFile) -> bool {
    matches!(file.layer(), Layer::Agent(owner) if owner != OPERATOR)
}

impl Placed {
    fn of(Row { file, position, clause, .. }: &Row) -> Option<Self> {
        Some(Self { mark: clause.mark.clone()?, file: file.clone(), position: *position, id: clause.id })
    }

    /// Whether this dispute hides its target's copy in a file.
    pub fn hides(&self, file: &LayerFile) -> bool {
        matches!(&*self.mark, Mark::Dispute { predicate, .. } if !predicate.is_integrity_rule())
            && self.file != *file
            && can_be_disputed(file)
    }
}

impl Marks {
    fn is_empty(&self) -> bool {
        self.disputes.is_empty() && self.lapses.is_empty()
    }

    pub fn has_disputes(&self) -> bool {
        !self.disputes.is_empty()
    }

    /// Whether a dispute or a lapse speaks of the clause.
    pub fn concern(&self, id: ClauseId) -> bool {
        !self.is_empty() && (self.disputes.contains_key(&id) || self.lapses.contains_key(&id))
    }

    /// The clauses that a dispute names, whether or not they are stored.
    pub fn disputed(&self) -> impl Iterator<Item = ClauseId> {
        self.disputed.values().flatten().copied()
    }

    pub fn disputed_of(&self, predicate: &Predicate) -> impl Iterator<Item = ClauseId> + use<'_> {
        self.disputed.get(predicate).into_iter().flatten().copied()
    }

    pub fn disputes_of(&self, id: ClauseId) -> &[Placed] {
        if self.disputes.is_empty() { &[] } else { self.disputes.get(&id).map_or(&[], Vec::as_slice) }
    }

    pub fn lapses_of<'a>(&'a self, file: &'a LayerFile, id: ClauseId) -> impl Iterator<Item = &'a Placed> {
        self.lapses.get(&id).into_iter().flatten().filter(move |lapse| lapse.file == *file)
    }

    /// When a clause lapses from a file. Of several times, as after a merge in git, the last counts.
    pub fn due(&self, file: &LayerFile, id: ClauseId) -> Option<i64> {
        self.lapses_of(file, id).filter_map(|lapse| lapse.mark.due()).max()
    }

    pub fn first_due(&self) -> Option<i64> {
        self.due.first().map(|(due, ..)| *due)
    }

    /// The file and the target of each lapse whose time has come.
    pub fn due_by(&self, now: i64) -> impl Iterator<Item = (&LayerFile, ClauseId)> {
        self.due.iter().take_while(move |(due, ..)| *due <= now).map(|(_, target, file, _)| (file, *target))
    }

    pub(super) fn insert(&mut self, placed: Placed) {
        let target = placed.mark.target();
        let all = match &*placed.mark {
            Mark::Dispute { predicate, .. } => {
                self.disputed.entry(predicate.clone()).or_default().insert(target);
                &mut self.disputes
            }
            Mark::Lapse { due, .. } => {
                self.due.insert((*due, target, placed.file.clone(), placed.position));
                &mut self.lapses
            }
        };
        all.entry(target).or_insert_with(|| Vec::with_capacity(1)).push(placed);
    }

    pub(super) fn record(&mut self, change: &Change) {
        change.removed.iter().filter_map(Placed::of).for_each(|placed| self.remove(placed));
        change.added.iter().filter_map(Placed::of).for_each(|placed| self.insert(placed));
    }

    fn remove(&mut self, Placed { file, position, mark, .. }: Placed) {
        let target = mark.target();
        let all = if mark.due().is_some() { &mut self.lapses } else { &mut self.disputes };
        let left = all.entry(target).or_default();
        left.retain(|other| (&other.file, other.position) != (&file, position));
        let was_last = left.is_empty();
        if was_last {
            all.remove(&target);
        }
        match &*mark {
            Mark::Lapse { due, .. } => drop(self.due.remove(&(*due, target, file, position))),
            Mark::Dispute { predicate, .. } if was_last => {
                if self.disputed.get_mut(predicate).is_some_and(|ids| ids.remove(&target) && ids.is_empty()) {
                    self.disputed.remove(predicate);
                }
            }
            Mark::Dispute { .. } => {}
        }
    }
}

/// The disputes as they are once a change is made.
pub struct DisputesAfter<'a> {
    state: &'a State,
    change: &'a Change,
    gone: HashSet<(&'a LayerFile, Position)>,
    /// The disputes that the change adds, by their targets.
    new: HashMap<ClauseId, Vec<Placed>>,
    /// The targets of the disputes that it adds or removes.
    touched: BTreeMap<&'a Predicate, BTreeSet<ClauseId>>,
}

impl<'a> DisputesAfter<'a> {
    /// `None` if there are none, before or after.
    pub fn new(state: &'a State, change: &'a Change) -> Option<Self> {
        let mut touched = BTreeMap::<_, BTreeSet<_>>::new();
        for (row, target) in change.rows().filter_map(|row| Some((row, row.clause.disputes()?))) {
            touched.entry(row.clause.subject()).or_default().insert(target);
        }
        if touched.is_empty() && !state.marks.has_disputes() {
            return None;
        }
        let mut new = HashMap::<_, Vec<_>>::new();
        for placed in change.added.iter().filter(|row| row.clause.disputes().is_some()).filter_map(Placed::of) {
            new.entry(placed.mark.target()).or_default().push(placed);
        }
        let gone = change.removed.iter().map(|row| (&row.file, row.position)).collect();
        Some(Self { state, change, gone, new, touched })
    }

    fn of(&self, id: ClauseId) -> impl Iterator<Item = &Placed> {
        let stored = self.state.marks.disputes_of(id).iter();
        stored.filter(|it| !self.gone.contains(&(&it.file, it.position))).chain(self.new.get(&id).into_iter().flatten())
    }

    fn hide(&self, file: &LayerFile, id: ClauseId) -> bool {
        self.of(id).any(|dispute| dispute.hides(file))
    }

    pub fn predicates(&self) -> BTreeSet<&'a Predicate> {
        self.state.marks.disputed.keys().chain(self.touched.keys().copied()).collect()
    }

    /// Those of one predicate that hide a copy.
    pub fn open(&self, predicate: &'a Predicate) -> impl Iterator<Item = OpenDispute> {
        let new = self.touched.get(predicate).into_iter().flatten().copied();
        let new = new.filter(|&id| self.state.marks.disputes_of(id).is_empty());
        self.state.marks.disputed_of(predicate).chain(new).flat_map(move |id| {
            let stored =
                self.state.copies(predicate, id).filter(|(file, it)| !self.gone.contains(&(*file, it.position)));
            let added = self.change.added.iter().filter(|row| row.clause.id == id).map(|row| &row.file);
            let holders: Vec<_> = stored.map(|(file, _)| file).chain(added).collect();
            self.of(id).filter_map(move |placed| {
                let files: BTreeSet<_> = holders.iter().copied().filter(|file| placed.hides(file)).cloned().collect();
                (!files.is_empty()).then(|| OpenDispute { placed: placed.clone(), files })
            })
        })
    }
}

impl State {
    /// Whether a dispute hides a clause's copies in this file.
    pub fn is_disputed(&self, file: &LayerFile, id: ClauseId) -> bool {
        self.marks.disputes_of(id).iter().any(|dispute| dispute.hides(file))
    }

    /// By predicate, and then in the order they were made.
    pub fn open_disputes(&self) -> Vec<OpenDispute> {
        let no_change = Change::default();
        let Some(disputes) = DisputesAfter::new(self, &no_change) else { return Vec::new() };
        let mut all = Vec::new();
        for predicate in disputes.predicates() {
            let first = all.len();
            all.extend(disputes.open(predicate));
            all[first..].sort_by_key(|open| open.placed.position);
        }
        all
    }

    /// What a change does to the clauses in force. A new dispute takes its target out, and a withdrawal puts it back.
    pub fn in_force<'a>(&self, change: &'a Change) -> Cow<'a, Change> {
        let concerns = |row: &Row| row.clause.disputes().is_some() || !self.marks.disputes_of(row.clause.id).is_empty();
        let after = change.rows().any(concerns).then(|| DisputesAfter::new(self, change)).flatten();
        let Some(after) = after else { return Cow::Borrowed(change) };
        let removed = change.removed.iter().filter(|row| !self.is_disputed(&row.file, row.clause.id));
        let added = change.added.iter().filter(|row| !after.hide(&row.file, row.clause.id));
        let mut effect = Change { removed: removed.cloned().collect(), added: added.cloned().collect() };
        for (predicate, &id) in
            after.touched.iter().flat_map(|(predicate, ids)| ids.iter().map(move |id| (predicate, id)))
        {
            for (file, entry) in
                self.copies(predicate, id).filter(|(file, it)| !after.gone.contains(&(*file, it.position)))
            {
                let row = Row::of(file, self.document(file), entry, Revision::ZERO);
                match (self.is_disputed(file, id), after.hide(file, id)) {
                    (false, true) => effect.removed.push(row),
                    (true, false) => effect.added.push(row),
                    _ => {}
                }
            }
        }
        Cow::Owned(effect)
    }
}
