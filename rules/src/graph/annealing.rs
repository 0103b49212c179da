//! Improves an order of a graph's nodes, so that less weight points backward.
//!
//! Each step takes one node out, and puts it back into one of the gaps between its neighbours. A gap is the likelier
//! the less weight then points backward, and ever more so as the search cools.

use fastrand::Rng;

use super::Edge;

/// The search visits about this many edges, which takes some tens of milliseconds, or makes `MAX_PASSES`.
const EDGE_VISITS: usize = 300_000;
const MAX_PASSES: usize = 400;
/// The temperature at the start and at the end, as a part of the mean weight.
const HEAT: (f64, f64) = (0.6, 0.08);

/// The best places that it meets on its way from `places`. The same graph always gives the same places.
pub(super) fn improved_places(edges: &[(Edge, f64)], mut places: Vec<usize>) -> Vec<usize> {
    // For each neighbour of a node, what the backward weight gains when the node moves past it.
    let mut neighbours = vec![Vec::new(); places.len()];
    for &((from, to), weight) in edges.iter().filter(|((from, to), _)| from != to) {
        neighbours[from as usize].push((to as usize, weight));
        neighbours[to as usize].push((from as usize, -weight));
    }
    let mut nodes: Vec<_> = (0..places.len()).filter(|&node| !neighbours[node].is_empty()).collect();
    let mean = edges.iter().map(|edge| edge.1.abs()).sum::<f64>() / edges.len() as f64;
    if !mean.is_normal() {
        return places;
    }
    let passes = (EDGE_VISITS / edges.len()).min(MAX_PASSES);
    let mut keys: Vec<_> = places.iter().map(|&place| place as f64).collect();
    let (mut least, mut random) = (backward_weight(edges, &keys), Rng::with_seed(0));
    for pass in 0..passes {
        let heat = mean * HEAT.0 * (HEAT.1 / HEAT.0).powf(pass as f64 / passes as f64);
        for &node in &nodes {
            neighbours[node].sort_by(|a, b| keys[a.0].total_cmp(&keys[b.0]));
            keys[node] = new_key(&neighbours[node], &keys, heat, &mut random);
        }
        nodes.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        nodes.iter().enumerate().for_each(|(place, &node)| keys[node] = place as f64);
        let weight = backward_weight(edges, &keys);
        if weight < least {
            least = weight;
            nodes.iter().enumerate().for_each(|(place, &node)| places[node] = place);
        }
    }
    places
}

/// A key in one of the gaps between `neighbours`, which are in the order of their keys.
fn new_key(neighbours: &[(usize, f64)], keys: &[f64], heat: f64, random: &mut Rng) -> f64 {
    let (mut weight, mut start, mut best) = (0.0, keys[neighbours[0].0] - 1.0, (f64::INFINITY, 0.0));
    for index in 0..=neighbours.len() {
        let (end, gain) = neighbours.get(index).map_or((start + 1.0, 0.0), |&(node, gain)| (keys[node], gain));
        // With this noise, the least score picks each gap with a chance in proportion to exp(-weight / heat).
        let score = weight + heat * (-random.f64().ln()).ln();
        if end > start && score < best.0 {
            best = (score, start + (end - start) * random.f64());
        }
        (weight, start) = (weight + gain, end);
    }
    best.1
}

fn backward_weight(edges: &[(Edge, f64)], keys: &[f64]) -> f64 {
    edges.iter().filter(|((from, to), _)| keys[*from as usize] >= keys[*to as usize]).map(|edge| edge.1).sum()
}
