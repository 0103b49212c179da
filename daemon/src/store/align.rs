//! Compares two versions of a file, so that clauses which stayed keep their positions and history.

use std::collections::HashMap;

use longest_increasing_subsequence::lis;

use super::document::{Document, Entry, POSITION_GAP, Position};
use super::layer::LayerFile;
use super::state::{Change, Row};
use crate::clause::{ClauseId, Kind, Revision};

/// Gives the entries of a freshly read file their positions.
pub fn align(old: &Document, new: &mut Document, next_position: &mut Position) {
    let old: Vec<&Entry> = old.entries().collect();
    let new = new.all_entries_mut();
    let (mut placed, mut low) = (0, Position::MIN);
    for (old_index, new_index) in kept_pairs(&old, new) {
        let kept = old[old_index];
        let between = &mut new[placed..new_index];
        let floor = low.max(kept.position - POSITION_GAP);
        let stride = (kept.position - floor) / (between.len() as Position + 1);
        if stride == 0 {
            // No room is left here, so all that follows counts as moved.
            break;
        }
        for (entry, number) in between.iter_mut().zip(1..) {
            entry.position = floor + number * stride;
        }
        new[new_index].position = kept.position;
        if kept.kind == Kind::Implied {
            new[new_index].kind = Kind::Implied;
        }
        (placed, low) = (new_index + 1, kept.position);
    }
    for entry in &mut new[placed..] {
        entry.position = fresh(next_position);
    }
}

/// A position after all that have been given out.
pub fn fresh(next_position: &mut Position) -> Position {
    *next_position += POSITION_GAP;
    *next_position - POSITION_GAP
}

/// Adds to `change` what differs between two aligned versions.
pub fn compare(file: &LayerFile, old: &Document, new: &Document, revision: Revision, change: &mut Change) {
    let (mut before, mut after) = (old.entries().peekable(), new.entries().peekable());
    loop {
        match (before.peek().copied(), after.peek().copied()) {
            (None, None) => return,
            (Some(was), Some(is)) if (was.position, was.id) == (is.position, is.id) => {
                before.next();
                after.next();
            }
            (Some(was), is) if is.is_none_or(|is| was.position <= is.position) => {
                change.removed.push(Row::of(file, old, was, revision));
                before.next();
            }
            _ => change.added.extend(after.next().map(|is| Row::of(file, new, is, revision))),
        }
    }
}

/// The most clauses that are in both versions in the same order, as pairs of indexes. A general
/// diff would take quadratic time on a large file that was sorted or shuffled.
fn kept_pairs(old: &[&Entry], new: &[Entry]) -> Vec<(usize, usize)> {
    let same = |(was, is): &(&&Entry, &Entry)| was.id == is.id;
    let prefix = old.iter().zip(new).take_while(same).count();
    let suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - suffix, new.len() - suffix);
    let mut unused: HashMap<ClauseId, Vec<usize>> = HashMap::new();
    for index in (prefix..old_end).rev() {
        unused.entry(old[index].id).or_default().push(index);
    }
    let middle: Vec<_> =
        (prefix..new_end).filter_map(|index| Some((unused.get_mut(&new[index].id)?.pop()?, index))).collect();
    let ends = (0..suffix).map(|index| (old_end + index, new_end + index));
    let in_order = lis(&middle).into_iter().map(|index| middle[index]);
    (0..prefix).map(|index| (index, index)).chain(in_order).chain(ends).collect()
}
