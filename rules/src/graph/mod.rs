//! Directed graphs on numbered nodes. No search recurses, so a long chain is no trouble.

mod annealing;
mod best;
mod cycle_breakers;
mod network;

pub(crate) use best::{Derivations, Outcome, Outcomes};
pub use network::{Network, Routes};

pub(crate) type Edge = (u32, u32);

pub(crate) struct Graph {
    /// Where each node's successors start in `targets`, and last where they end.
    starts: Vec<u32>,
    targets: Vec<u32>,
}

/// The strongly connected components, numbered so that no edge leads to a later one.
#[derive(Clone)]
pub(crate) struct Components {
    numbers: Vec<u32>,
    has_cycle: Vec<bool>,
}

/// A set of nodes that can be emptied in time with its size.
pub(crate) struct Marks {
    is_marked: Vec<bool>,
    nodes: Vec<u32>,
}

const UNSEEN: u32 = u32::MAX;

impl Graph {
    /// A node's successors keep their order. A target need not be a node.
    pub fn new(nodes: usize, edges: impl Iterator<Item = Edge> + Clone) -> Self {
        let mut starts = vec![0; nodes + 2];
        edges.clone().for_each(|(from, _)| starts[from as usize + 2] += 1);
        (2..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut targets = vec![0; starts[nodes + 1] as usize];
        edges.for_each(|(from, to)| {
            targets[starts[from as usize + 1] as usize] = to;
            starts[from as usize + 1] += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    pub fn next(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    pub fn reversed(&self) -> Self {
        let edges = (0..self.node_count() as u32).flat_map(|from| self.next(from).iter().map(move |&to| (to, from)));
        Self::new(self.node_count(), edges)
    }

    /// Marks `start` and all that it leads to, and nothing else.
    pub fn search(&self, start: u32, marks: &mut Marks) {
        marks.clear();
        marks.add(start);
        let mut done = 0;
        while let Some(&node) = marks.nodes.get(done) {
            self.next(node).iter().for_each(|&next| _ = marks.add(next));
            done += 1;
        }
    }

    /// By Tarjan's method.
    pub fn components(&self) -> Components {
        let count = self.node_count();
        let mut found = Components { numbers: vec![UNSEEN; count], has_cycle: Vec::new() };
        // A node's place on the stack, and then the lowest place that it is known to reach.
        let mut low = vec![UNSEEN; count];
        let (mut stack, mut path) = (Vec::new(), Vec::<(u32, u32, usize)>::new());
        for root in 0..count as u32 {
            let mut entered = (low[root as usize] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = entered.take() {
                    low[node as usize] = stack.len() as u32;
                    path.push((node, stack.len() as u32, 0));
                    stack.push(node);
                }
                let Some((node, place, tried)) = path.last_mut() else { break };
                let (node, place) = (*node, *place);
                match self.next(node).get(*tried) {
                    Some(&next) if low[next as usize] == UNSEEN => entered = Some(next),
                    Some(&next) => {
                        *tried += 1;
                        if found.numbers[next as usize] == UNSEEN {
                            low[node as usize] = low[node as usize].min(low[next as usize]);
                        }
                    }
                    None => {
                        path.pop();
                        if low[node as usize] == place {
                            let number = found.has_cycle.len() as u32;
                            found.has_cycle.push(stack.len() > place as usize + 1 || self.next(node).contains(&node));
                            stack.drain(place as usize..).for_each(|member| found.numbers[member as usize] = number);
                        }
                    }
                }
            }
        }
        found
    }
}

impl Components {
    pub fn of(&self, node: u32) -> u32 {
        self.numbers[node as usize]
    }

    pub fn is_on_cycle(&self, node: u32) -> bool {
        self.has_cycle[self.of(node) as usize]
    }

    pub fn count(&self) -> usize {
        self.has_cycle.len()
    }
}

impl Marks {
    pub fn new(nodes: usize) -> Self {
        Self { is_marked: vec![false; nodes], nodes: Vec::new() }
    }

    /// False if it was marked already.
    pub fn add(&mut self, node: u32) -> bool {
        let is_new = !std::mem::replace(&mut self.is_marked[node as usize], true);
        if is_new {
            self.nodes.push(node);
        }
        is_new
    }

    pub fn has(&self, node: u32) -> bool {
        self.is_marked[node as usize]
    }

    /// In the order in which they were marked.
    pub fn nodes(&self) -> &[u32] {
        &self.nodes
    }

    pub fn clear(&mut self) {
        self.nodes.drain(..).for_each(|node| self.is_marked[node as usize] = false);
    }
}
