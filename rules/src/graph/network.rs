//! The questions that people ask of a graph: cheapest routes, cycles, and an order to work in.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Components, Derivations, Edge, Graph, Outcome, Outcomes, UNSEEN};
use crate::engine::{Result, Stop};
use crate::number::{Number, Operator};
use crate::program::Direction;

/// Edges with costs, between nodes that are numbered from 0. Ties go to the lower number.
pub struct Network {
    /// Sorted, and of parallel edges only the cheapest.
    pub(super) edges: Vec<(Edge, Number)>,
    pub(super) forward: Graph,
    backward: Graph,
    pub(super) components: Components,
    has_costs: bool,
}

/// The cheapest routes of at least one step from one node.
pub struct Routes {
    start: u32,
    /// The nodes that were reached, in order.
    reached: Vec<u32>,
    derivations: Derivations,
    outcomes: Outcomes,
}

impl Network {
    /// An edge with no cost costs 1.
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (u32, u32, Option<Number>)>) -> Self {
        let mut has_costs = false;
        let mut with_cost = |(from, to, cost): (u32, u32, Option<Number>)| {
            has_costs |= cost.is_some();
            ((from, to), cost.unwrap_or(Number::Integer(1)))
        };
        let mut edges: Vec<_> = edges.into_iter().map(&mut with_cost).collect();
        edges.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.to_float().total_cmp(&b.1.to_float())));
        edges.dedup_by_key(|edge| edge.0);
        let forward = Graph::new(nodes, edges.iter().map(|edge| edge.0));
        Self { edges, backward: forward.reversed(), components: forward.components(), forward, has_costs }
    }

    pub(super) fn nodes(&self) -> std::ops::Range<u32> {
        0..self.forward.node_count() as u32
    }

    pub fn nodes_on_cycles(&self) -> Vec<u32> {
        self.nodes().filter(|&node| self.components.is_on_cycle(node)).collect()
    }

    /// Each set of nodes that lie on cycles together, sorted.
    pub fn strong_components(&self) -> Vec<Vec<u32>> {
        let mut sets = vec![Vec::new(); self.components.count()];
        self.nodes_on_cycles().into_iter().for_each(|node| sets[self.components.of(node) as usize].push(node));
        sets.retain(|set| !set.is_empty());
        sets.sort_unstable();
        sets
    }

    /// For each node, the steps of the longest way out of it. `None` if there is a cycle.
    pub fn stages(&self) -> Option<Vec<u32>> {
        if self.nodes().any(|node| self.components.is_on_cycle(node)) {
            return None;
        }
        let mut order = vec![0; self.forward.node_count()];
        self.nodes().for_each(|node| order[self.components.of(node) as usize] = node);
        let mut stages = vec![0; order.len()];
        for node in order {
            stages[node as usize] =
                self.forward.next(node).iter().map(|&next| stages[next as usize] + 1).max().unwrap_or(0);
        }
        Some(stages)
    }

    /// With `on_cycles`, only the routes that can lead back to `start`.
    pub fn routes(&self, start: u32, on_cycles: bool, poll: impl Fn() -> Result<()>) -> Result<Routes> {
        let is_wanted = |node: u32| !on_cycles || self.components.of(node) == self.components.of(start);
        let leaving = |node: u32| {
            let first = self.forward.starts[node as usize] as usize;
            self.edges[first..][..self.forward.next(node).len()].iter().filter(|edge| is_wanted(edge.0.1))
        };
        // Numbered anew, so that the time goes with what is reached and not with the whole graph.
        let (mut numbers, mut reached) = (FxHashMap::default(), Vec::new());
        let (mut derivations, mut costs) = (Derivations::default(), Vec::new());
        let mut from = None;
        while let Some(node) = from.map_or(Some(start), |number: u32| reached.get(number as usize).copied()) {
            for &((_, to), cost) in leaving(node) {
                let number = *numbers.entry(to).or_insert_with(|| {
                    reached.push(to);
                    reached.len() as u32 - 1
                });
                derivations.add(number, from);
                costs.push(cost);
            }
            from = Some(from.map_or(0, |number| number + 1));
        }
        let cost = |edge: usize, before: &[Number]| {
            before.first().map_or(Some(costs[edge]), |&it| Operator::Add.apply(it, costs[edge]))
        };
        let outcomes = derivations.settle(reached.len(), Direction::Min, true, cost, poll)?;
        Ok(Routes { start, reached, derivations, outcomes })
    }

    /// From the node back to it, the cheapest if edges have costs. An error gives a cycle of negative cost.
    pub fn shortest_cycle(
        &self,
        node: u32,
        poll: impl Fn() -> Result<()>,
    ) -> Result<Option<std::result::Result<Vec<u32>, Vec<u32>>>> {
        if !self.components.is_on_cycle(node) {
            return Ok(None);
        }
        if !self.has_costs {
            return Ok(Some(Ok(self.fewest_steps_round(node))));
        }
        let routes = self.routes(node, true, poll)?;
        let back = routes.reached.iter().position(|&it| it == node).ok_or(Stop::Unsupported)?;
        Ok(Some(routes.cost(back).map(|_| routes.nodes(back))))
    }

    /// Searches from both ends, a level at a time, which in a large graph meets far fewer nodes.
    pub fn fewest_steps_round(&self, node: u32) -> Vec<u32> {
        // Each side's nodes, with the node before and the distance.
        let mut seen = [0, 1].map(|_| FxHashMap::from_iter([(node, (UNSEEN, 0))]));
        let mut levels = [vec![node], vec![node]];
        while levels.iter().all(|level| !level.is_empty()) {
            let side = usize::from(levels[1].len() < levels[0].len());
            let (graph, mut meeting) = ([&self.forward, &self.backward][side], None);
            for near in std::mem::take(&mut levels[side]) {
                let distance = seen[side][&near].1;
                for &far in graph.next(near).iter().filter(|&&far| self.components.of(far) == self.components.of(node))
                {
                    if let Some(&(_, rest)) = seen[1 - side].get(&far) {
                        meeting = Some(
                            meeting.map_or((rest, near, far), |best: (u32, u32, u32)| best.min((rest, near, far))),
                        );
                    } else if let Entry::Vacant(new) = seen[side].entry(far) {
                        new.insert((near, distance + 1));
                        levels[side].push(far);
                    }
                }
            }
            if let Some((_, near, far)) = meeting {
                let ends = if side == 0 { [near, far] } else { [far, near] };
                let way_back = |side: usize| {
                    let seen = &seen[side];
                    std::iter::successors(Some(ends[side]), move |it| {
                        Some(seen[it].0).filter(|&before| before != UNSEEN)
                    })
                };
                let mut cycle: Vec<_> = way_back(0).collect();
                cycle.reverse();
                cycle.extend(way_back(1));
                return cycle;
            }
        }
        Vec::new()
    }
}

impl Routes {
    /// The nodes that a route leads to. The other methods take a place in this list.
    pub fn ends(&self) -> &[u32] {
        &self.reached
    }

    /// An error gives a cycle of negative cost on the way.
    pub fn cost(&self, end: usize) -> std::result::Result<Number, Vec<u32>> {
        match self.outcomes.of(end as u32) {
            Outcome::Best(cost) => Ok(cost),
            Outcome::Endless(cycle) => {
                Err(cycle.iter().chain(&cycle[..1]).map(|&it| self.reached[it as usize]).collect())
            }
            Outcome::Unreached => Err(Vec::new()),
        }
    }

    /// From the start, for an end that has a cost.
    pub fn nodes(&self, end: usize) -> Vec<u32> {
        let before = |&node: &u32| self.derivations.inputs(self.outcomes.reason(node)).first().copied();
        let mut nodes: Vec<_> =
            std::iter::successors(Some(end as u32), before).map(|it| self.reached[it as usize]).collect();
        nodes.push(self.start);
        nodes.reverse();
        nodes
    }
}
