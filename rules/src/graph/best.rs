//! The best value of each node, where a node's value is derived from those of others, and a better
//! input never gives a worse result.
//!
//! Components are settled one after another, so an acyclic graph takes one visit to each node.
//! Within a component the best node comes first, as in Dijkstra's method, and a node that is
//! improved later is visited again.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Components, Graph, UNSEEN};
use crate::engine::{Result, Stop};
use crate::number::Number;
use crate::program::Direction;

/// Ways to derive a node's value, numbered as they are added.
#[derive(Default)]
pub(crate) struct Derivations {
    heads: Vec<u32>,
    /// Where each one's inputs end.
    ends: Vec<u32>,
    inputs: Vec<u32>,
}

pub(crate) enum Outcome<'a> {
    Best(Number),
    /// Going round these nodes improves it for ever.
    Endless(&'a [u32]),
    Unreached,
}

pub(crate) struct Outcomes {
    values: Vec<Option<Number>>,
    /// The derivation that gave each value.
    reasons: Vec<u32>,
    /// For each node, a place in `cycles`.
    endless: Vec<u32>,
    cycles: Vec<Vec<u32>>,
}

impl Outcomes {
    pub fn of(&self, node: u32) -> Outcome<'_> {
        match (self.cycles.get(self.endless[node as usize] as usize), self.values[node as usize]) {
            (Some(cycle), _) => Outcome::Endless(cycle),
            (None, Some(value)) => Outcome::Best(value),
            (None, None) => Outcome::Unreached,
        }
    }

    pub fn reason(&self, node: u32) -> usize {
        self.reasons[node as usize] as usize
    }
}

/// Sorts as the float does, with the best greatest.
fn priority(value: Number, direction: Direction) -> i64 {
    let bits = value.to_float().to_bits() as i64;
    let ascending = bits ^ ((bits >> 63) as u64 >> 1) as i64;
    if direction == Direction::Max { ascending } else { !ascending }
}

impl Derivations {
    pub fn add(&mut self, head: u32, inputs: impl IntoIterator<Item = u32>) {
        self.heads.push(head);
        self.inputs.extend(inputs);
        self.ends.push(self.inputs.len() as u32);
    }

    pub fn inputs(&self, derivation: usize) -> &[u32] {
        let start = derivation.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.inputs[start as usize..self.ends[derivation] as usize]
    }

    /// `value` gives a derivation's result from its inputs. `may_be_endless` is false if only
    /// finitely many results can come up.
    pub fn settle(
        &self,
        nodes: usize,
        direction: Direction,
        may_be_endless: bool,
        value: impl Fn(usize, &[Number]) -> Option<Number>,
        poll: impl Fn() -> Result<()>,
    ) -> Result<Outcomes> {
        let links = (0..self.heads.len()).flat_map(|it| self.inputs(it).iter().map(move |&input| (input, it as u32)));
        let users = Graph::new(nodes, links.clone());
        let flow = Graph::new(nodes, links.map(|(input, user)| (input, self.heads[user as usize])));
        let components = flow.components();
        let better = if direction == Direction::Max { Ordering::Greater } else { Ordering::Less };
        let mut found = Outcomes {
            values: vec![None; nodes],
            reasons: vec![UNSEEN; nodes],
            endless: vec![UNSEEN; nodes],
            cycles: Vec::new(),
        };
        let (mut queue, mut inputs) = (BinaryHeap::new(), Vec::new());
        let (mut is_queued, mut visits) = (vec![false; nodes], vec![0u32; nodes]);
        let mut revisits = vec![0u32; components.count()];
        let sources: Vec<_> = (0..self.heads.len() as u32).filter(|&it| self.inputs(it as usize).is_empty()).collect();
        let mut due = &sources[..];
        for round in 0usize.. {
            for &derivation in due {
                let (needed, head) = (self.inputs(derivation as usize), self.heads[derivation as usize] as usize);
                inputs.clear();
                inputs.extend(needed.iter().map_while(|&input| found.values[input as usize]));
                if inputs.len() == needed.len() && found.endless[head] == UNSEEN {
                    let new = value(derivation as usize, &inputs).ok_or(Stop::Unsupported)?;
                    if found.values[head].is_none_or(|old| new.compare(old) == Some(better)) {
                        (found.values[head], found.reasons[head], is_queued[head]) = (Some(new), derivation, true);
                        queue.push((components.of(head as u32), priority(new, direction), !(head as u32)));
                    }
                }
            }
            let Some((component, _, node)) = queue.pop() else { break };
            let node = !node;
            due = &[];
            if std::mem::take(&mut is_queued[node as usize]) && found.endless[node as usize] == UNSEEN {
                due = users.next(node);
                visits[node as usize] += 1;
                let count = &mut revisits[component as usize];
                *count += u32::from(visits[node as usize] > 1);
                if may_be_endless
                    && visits[node as usize] > 1
                    && count.is_power_of_two()
                    && let Some(cycle) = self.cycle_of_reasons(node, &found, &components)
                {
                    found.mark_endless(cycle, &flow);
                }
            }
            if round % 4096 == 0 {
                poll()?;
            }
        }
        Ok(found)
    }

    /// A value that rests on itself was improved by going round, and so will be again.
    fn cycle_of_reasons(&self, start: u32, found: &Outcomes, components: &Components) -> Option<Vec<u32>> {
        let mut is_on_path = FxHashMap::from_iter([(start, true)]);
        let mut path = vec![(start, 0)];
        while let Some((node, tried)) = path.last_mut() {
            let Some(&input) = self.inputs(found.reason(*node)).get(*tried) else {
                is_on_path.insert(*node, false);
                path.pop();
                continue;
            };
            *tried += 1;
            match is_on_path.get(&input) {
                Some(true) => {
                    return Some(
                        path.iter().rev().map(|it| it.0).take_while(|&it| it != input).chain([input]).collect(),
                    );
                }
                None if components.of(input) == components.of(start) => {
                    is_on_path.insert(input, true);
                    path.push((input, 0));
                }
                _ => {}
            }
        }
        None
    }
}

impl Outcomes {
    fn mark_endless(&mut self, cycle: Vec<u32>, flow: &Graph) {
        let mut waiting = cycle.clone();
        while let Some(node) = waiting.pop() {
            if self.endless[node as usize] == UNSEEN {
                self.endless[node as usize] = self.cycles.len() as u32;
                waiting.extend(flow.next(node));
            }
        }
        self.cycles.push(cycle);
    }
}
