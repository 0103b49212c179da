//! The history of single clauses: which revisions changed each, and which of those were undone since.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map};

use crate::clause::{ClauseId, Kind, Revision};
use crate::kb::Receipt;
use crate::store::document::Position;
use crate::store::journal::Journal;
use crate::store::layer::LayerFile;
use crate::store::past::Stay;
use crate::store::state::{Change, Row};

/// Later than any revision.
const NOW: Revision = Revision(u64::MAX);

/// What became of one clause in one file, and of its lapses, after some revision.
#[derive(Default)]
pub struct Timeline(Vec<Stay>);

/// Who made a revision, and the first revision that it took back, or zero.
pub struct Maker {
    pub agent: String,
    reverted: Revision,
}

/// Which timeline a row is in. A lapse is in that of its clause.
pub fn key(Row { file, clause, .. }: &Row) -> (LayerFile, ClauseId) {
    (file.clone(), clause.mark.as_ref().filter(|_| clause.kind == Kind::Lapse).map_or(clause.id, |mark| mark.target()))
}

/// One for each clause that `matters` and that changed after a revision.
pub fn timelines(
    journal: &Journal,
    after: Revision,
    matters: impl Fn(&Row) -> bool,
) -> rusqlite::Result<Vec<Timeline>> {
    let mut all = BTreeMap::<(LayerFile, ClauseId), Timeline>::new();
    for stay in journal.stays_after(after, matters)? {
        all.entry(key(&stay.row)).or_default().0.push(stay);
    }
    Ok(all.into_values().collect())
}

impl Timeline {
    pub fn row(&self) -> &Row {
        &self.0.iter().find(|stay| stay.row.clause.kind != Kind::Lapse).unwrap_or(&self.0[0]).row
    }

    /// The revisions after this one that added or removed it.
    pub fn touches(&self, after: Revision) -> BTreeSet<Revision> {
        self.0
            .iter()
            .flat_map(|stay| [Some(stay.row.revision), stay.until])
            .flatten()
            .filter(|it| *it > after)
            .collect()
    }

    pub fn is_gone(&self) -> bool {
        self.at(NOW).next().is_none()
    }

    fn at(&self, revision: Revision) -> impl Iterator<Item = &Row> {
        let stays =
            self.0.iter().filter(move |it| it.row.revision <= revision && it.until.is_none_or(|end| end > revision));
        stays.map(|stay| &stay.row)
    }

    /// An undo puts a clause back in its old place, and an assert gives it a new one.
    fn places_at(&self, revision: Revision) -> BTreeSet<Position> {
        self.at(revision).map(|row| row.position).collect()
    }

    /// The revisions that changed it and still stand, newest first. An undo that `cancels` accepts is left out,
    /// together with the revisions that it took back.
    pub fn standing(
        &self,
        journal: &Journal,
        after: Revision,
        makers: &mut HashMap<Revision, Maker>,
        cancels: impl Fn(&Maker) -> bool,
    ) -> rusqlite::Result<Vec<Revision>> {
        let (mut touches, mut standing) = (self.touches(after), Vec::new());
        for &number in &touches {
            if let hash_map::Entry::Vacant(slot) = makers.entry(number) {
                let reply = journal.stored_reply(number)?.and_then(|reply| Receipt::from_stored(&reply));
                let agent = journal.revision(number)?.unwrap_or_default().agent;
                slot.insert(Maker { agent, reverted: reply.unwrap_or_default().reverted });
            }
        }
        while let Some(last) = touches.pop_last() {
            let maker = &makers[&last];
            let mut undone =
                touches.range(maker.reverted..).filter(|_| maker.reverted > Revision::ZERO && cancels(maker));
            match undone.find(|first| self.places_at(first.previous()) == self.places_at(last)).copied() {
                Some(first) => drop(touches.split_off(&first)),
                None => standing.push(last),
            }
        }
        Ok(standing)
    }

    /// Adds what differs between a revision and now.
    pub fn add_changes(&self, from: Revision, change: &mut Change) {
        if self.places_at(from) != self.places_at(NOW) {
            change.added.extend(self.at(NOW).filter(|row| row.revision > from).cloned());
            change.removed.extend(
                self.0.iter().filter(|it| it.row.revision <= from && it.until > Some(from)).map(|it| it.row.clone()),
            );
        }
    }
}
