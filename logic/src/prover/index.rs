//! A discrimination tree: finds the stored terms that may match, be matched by, or unify with a query.
//!
//! Every true hit is found. Some false ones are too, so callers check what they get.

use std::ops::ControlFlow::{self, Continue};

use super::unify::Matcher;
use crate::clause::{Cell, Head, arguments, subterm};

/// A key is cut after this many cells: further ones seldom tell terms apart, and they cost memory and stack.
const MAX_KEY: usize = 40;

pub(super) struct Index<T> {
    nodes: Vec<Node<T>>,
}

struct Node<T> {
    /// Sorted by head, so variables come first.
    edges: Vec<Edge>,
    entries: Vec<T>,
}

#[derive(Clone, Copy)]
struct Edge {
    head: Head,
    arity: u32,
    node: u32,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { nodes: vec![Node { edges: Vec::new(), entries: Vec::new() }] }
    }
}

impl<T: Copy> Index<T> {
    pub fn insert(&mut self, term: &[Cell], entry: T) {
        let mut variables: Vec<Head> = Vec::new();
        let mut node = 0;
        for (at, cell) in term.iter().enumerate().take(MAX_KEY) {
            if cell.head < 0 && !variables.contains(&cell.head) {
                variables.push(cell.head);
            }
            let head =
                variables.iter().position(|&seen| seen == cell.head).map_or(cell.head, |n| Cell::variable(n).head);
            let fresh = self.nodes.len();
            let edges = &mut self.nodes[node].edges;
            node = match edges.binary_search_by_key(&head, |edge| edge.head) {
                Ok(found) => edges[found].node as usize,
                Err(place) => {
                    let arity = arguments(subterm(term, at)).count() as u32;
                    edges.insert(place, Edge { head, arity, node: fresh as u32 });
                    self.nodes.push(Node { edges: Vec::new(), entries: Vec::new() });
                    fresh
                }
            };
        }
        self.nodes[node].entries.push(entry);
    }

    /// The first result of `accept` for a stored term that is as general as `query`.
    pub fn find_general<R>(&self, query: &[Cell], mut accept: impl FnMut(T) -> Option<R>) -> Option<R> {
        let mut visit = |entry| accept(entry).map_or(Continue(()), ControlFlow::Break);
        self.walk_general(0, query, &mut Matcher::default(), &mut visit).break_value()
    }

    fn walk_general<'q, R>(
        &self,
        node: u32,
        rest: &'q [Cell],
        matcher: &mut Matcher<'q>,
        visit: &mut impl FnMut(T) -> ControlFlow<R>,
    ) -> ControlFlow<R> {
        let node = &self.nodes[node as usize];
        node.entries.iter().try_for_each(|&entry| visit(entry))?;
        let Some(next) = rest.first() else { return Continue(()) };
        let (part, later) = rest.split_at(next.len as usize);
        for edge in node.variable_edges() {
            let known = matcher.bindings.len();
            if matcher.bind(!edge.head as usize, part) {
                self.walk_general(edge.node, later, matcher, visit)?;
            }
            matcher.bindings.truncate(known);
        }
        node.symbol_edge(next.head)
            .map_or(Continue(()), |edge| self.walk_general(edge.node, &rest[1..], matcher, visit))
    }

    pub fn unifiable(&self, query: &[Cell]) -> Vec<T> {
        let mut found = Vec::new();
        self.walk(0, query, 0, true, &mut found);
        found
    }

    pub fn instances(&self, query: &[Cell]) -> Vec<T> {
        let mut found = Vec::new();
        self.walk(0, query, 0, false, &mut found);
        found
    }

    /// Passes over `skip` stored terms, and then follows `rest`.
    fn walk(&self, node: u32, rest: &[Cell], skip: u32, stored_variables_bind: bool, found: &mut Vec<T>) {
        let node = &self.nodes[node as usize];
        found.extend(&node.entries);
        let mut follow = |edge: &Edge, rest, skip| self.walk(edge.node, rest, skip, stored_variables_bind, found);
        match rest.first() {
            _ if skip > 0 => node.edges.iter().for_each(|edge| follow(edge, rest, skip - 1 + edge.arity)),
            None => {}
            Some(next) if next.head < 0 => node.edges.iter().for_each(|edge| follow(edge, &rest[1..], edge.arity)),
            Some(next) => {
                if stored_variables_bind {
                    node.variable_edges().for_each(|edge| follow(edge, &rest[next.len as usize..], 0));
                }
                if let Some(edge) = node.symbol_edge(next.head) {
                    follow(edge, &rest[1..], 0);
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.nodes.len() * (size_of::<Node<T>>() + 8 * size_of::<Edge>())
    }
}

impl<T> Node<T> {
    fn variable_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().take_while(|edge| edge.head < 0)
    }

    fn symbol_edge(&self, head: Head) -> Option<&Edge> {
        (head >= 0).then(|| self.edges.binary_search_by_key(&head, |edge| edge.head).ok().map(|at| &self.edges[at]))?
    }
}
