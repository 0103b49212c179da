//! Circles of orderings that cannot all hold, such as `a < b`, `b < c` and `c < a`.
//!
//! A solver learns little from one ordering that may fail, and takes very long to prove that each circle must lose
//! one. So it is told of the short circles in advance. That removes no plan.

use std::collections::HashMap;

use crate::model::NodeId;
use crate::program::Sum;

/// More rows than this for each ordering slow the solver more than they help it.
const CIRCLES_PER_ORDERING: usize = 8;
const LONGEST: usize = 8;
const MOST_STEPS: usize = 2_000_000;

/// Under its guard, `from` minus `to` is at most `gap`.
pub struct Ordering {
    pub from: NodeId,
    pub to: NodeId,
    pub gap: i128,
    pub guard: Sum,
}

struct Walk<'a> {
    leaving: HashMap<NodeId, Vec<&'a Ordering>>,
    way: Vec<&'a Ordering>,
    steps_left: usize,
    room: usize,
    rows: Vec<Sum>,
}

/// For each circle, shortest first, a sum that is at most 0 unless all its guards are on.
pub fn rows(orderings: &[Ordering]) -> Vec<Sum> {
    let room = CIRCLES_PER_ORDERING * orderings.iter().filter(|it| !it.guard.is_one()).count();
    let mut walk = Walk { leaving: HashMap::new(), way: Vec::new(), steps_left: MOST_STEPS, room, rows: Vec::new() };
    orderings.iter().for_each(|it| walk.leaving.entry(it.from).or_default().push(it));
    for length in 2..=LONGEST {
        // Each circle is found once, from its least node.
        orderings.iter().filter(|first| first.from < first.to).for_each(|first| walk.follow(first, length));
    }
    walk.rows
}

impl<'a> Walk<'a> {
    fn follow(&mut self, next: &'a Ordering, length: usize) {
        if self.steps_left == 0 || self.rows.len() >= self.room {
            return;
        }
        self.steps_left -= 1;
        self.way.push(next);
        let start = self.way[0].from;
        if self.way.len() == length {
            if next.to == start && self.way.iter().map(|it| it.gap).sum::<i128>() < 0 {
                let off = self.way.iter().map(|it| it.guard.clone() - Sum::of(1));
                self.rows.extend(Some((off.sum::<Sum>() + Sum::of(1)).gathered()).filter(|row| !row.terms.is_empty()));
            }
        } else if next.to > start && self.way.iter().all(|it| it.from != next.to) {
            for at in 0..self.leaving.get(&next.to).map_or(0, Vec::len) {
                self.follow(self.leaving[&next.to][at], length);
            }
        }
        self.way.pop();
    }
}
