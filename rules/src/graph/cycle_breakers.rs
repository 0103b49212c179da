//! Which edges to cut so that a graph has no cycle.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::annealing::improved_places;
use super::{Edge, Graph, Marks, Network};
use crate::number::Number;

/// Up to this many edges on cycles, a better order is searched for, and each cut is checked against all others.
const CAREFUL_EDGES: usize = 5000;

/// A node's edges that are not placed yet.
#[derive(Clone, Copy, Default)]
struct Degree {
    out: u32,
    into: u32,
    /// The weight of the edges out, less that of the edges in.
    surplus: f64,
}

impl Network {
    /// Edges without which there is no cycle, and with any one of which there is. Finding the
    /// fewest is too hard in general; these are few, and cheap edges go before dear ones.
    pub fn cycle_breakers(&self) -> Vec<Edge> {
        let is_on_cycle = |(from, to): Edge| self.components.of(from) == self.components.of(to);
        let mut edges: Vec<_> = self.edges.iter().filter(|edge| is_on_cycle(edge.0)).copied().collect();
        let places = self.layering(&edges);
        let mut cut = if edges.len() <= CAREFUL_EDGES {
            let edges: Vec<_> = edges.iter().map(|&(edge, cost)| (edge, cost.to_float())).collect();
            let cuts = [closing_edges(&edges, &places), closing_edges(&edges, &improved_places(&edges, places))];
            let weight = |cut: &[(Edge, f64)]| cut.iter().map(|edge| edge.1).sum::<f64>();
            let lightest = cuts.into_iter().min_by(|a, b| weight(a).total_cmp(&weight(b)));
            lightest.into_iter().flatten().map(|edge| edge.0).collect()
        } else {
            edges.sort_by_key(|edge| places[edge.0.1 as usize]);
            let mut roots: Vec<_> = self.nodes().collect();
            roots.sort_unstable_by_key(|&node| places[node as usize]);
            back_edges(&Graph::new(places.len(), edges.iter().map(|edge| edge.0)), &roots)
        };
        cut.sort_unstable();
        cut
    }

    /// A place for each node so that little weight points backward, by the rule of Eades, Lin and
    /// Smyth: sinks go last, sources first, and else the node with the most weight out over in.
    fn layering(&self, edges: &[(Edge, Number)]) -> Vec<usize> {
        let count = self.forward.node_count();
        let numbered = || (0..).zip(edges).filter(|(_, edge)| edge.0.0 != edge.0.1);
        let touching =
            Graph::new(count, numbered().flat_map(|(number, edge)| [(edge.0.0, number), (edge.0.1, number)]));
        let mut degrees = vec![Degree::default(); count];
        for (_, &((from, to), cost)) in numbered() {
            degrees[from as usize].out += 1;
            degrees[from as usize].surplus += cost.to_float();
            degrees[to as usize].into += 1;
            degrees[to as usize].surplus -= cost.to_float();
        }
        let urgency = |Degree { out, into, surplus }| (out == 0 || into == 0, (surplus * 1024.0) as i64);
        let mut queue: BinaryHeap<_> =
            self.nodes().map(|node| (urgency(degrees[node as usize]), Reverse(node))).collect();
        let (mut places, mut free) = (vec![usize::MAX; count], 0..count);
        while let Some((was, Reverse(node))) = queue.pop() {
            let degree = degrees[node as usize];
            if places[node as usize] != usize::MAX || was != urgency(degree) {
                continue;
            }
            places[node as usize] = if degree.out == 0 { free.next_back() } else { free.next() }.unwrap_or_default();
            for &((from, to), cost) in touching.next(node).iter().map(|&number| &edges[number as usize]) {
                let other = if from == node { to } else { from };
                let Degree { out, into, surplus } = &mut degrees[other as usize];
                *(if from == node { into } else { out }) -= 1;
                *surplus += if from == node { cost.to_float() } else { -cost.to_float() };
                queue.push((urgency(degrees[other as usize]), Reverse(other)));
            }
        }
        places
    }
}

/// Adds the edges one by one, those that point forward first, and gives those that would have closed a cycle.
fn closing_edges(edges: &[(Edge, f64)], places: &[usize]) -> Vec<(Edge, f64)> {
    let is_backward = |(from, to): Edge| places[from as usize] >= places[to as usize];
    let mut edges = edges.to_vec();
    edges.sort_by(|a, b| is_backward(a.0).cmp(&is_backward(b.0)).then(b.1.total_cmp(&a.1)));
    let (mut kept, mut marks) = (vec![Vec::new(); places.len()], Marks::new(places.len()));
    let closes_cycle = |&((from, to), _): &(Edge, f64)| {
        marks.clear();
        marks.add(to);
        let mut done = 0;
        while let Some(&node) = marks.nodes().get(done).filter(|_| !marks.has(from)) {
            kept[node as usize].iter().for_each(|&next| _ = marks.add(next));
            done += 1;
        }
        kept[from as usize].extend((!marks.has(from)).then_some(to));
        marks.has(from)
    };
    edges.into_iter().filter(closes_cycle).collect()
}

/// The edges that lead a depth-first search back onto its own path. Each closes a cycle with that path.
fn back_edges(graph: &Graph, roots: &[u32]) -> Vec<Edge> {
    let (mut seen, mut is_on_path) = (Marks::new(roots.len()), vec![false; roots.len()]);
    let (mut cut, mut path) = (Vec::new(), Vec::new());
    for &root in roots {
        path.extend(seen.add(root).then_some((root, 0)));
        while let Some((node, tried)) = path.last_mut() {
            let (node, next) = (*node, graph.next(*node).get(*tried));
            *tried += 1;
            is_on_path[node as usize] = next.is_some();
            match next {
                None => _ = path.pop(),
                Some(&next) if is_on_path[next as usize] => cut.push((node, next)),
                Some(&next) => path.extend(seen.add(next).then_some((next, 0))),
            }
        }
    }
    cut
}
