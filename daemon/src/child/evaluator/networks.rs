//! The graphs of one query, for the predicates of `prolog/eval/graphs.pl`.

use std::cell::{OnceCell, RefCell};

use plkb_rules::graph::{Network, Routes};
use plkb_rules::{Engine, Host, Number, Result, Rows, Stop, Terms, Value};
use rustc_hash::FxHashMap;

use super::host::PrologHost;
use super::program::read;
use super::term::Term;

thread_local! {
    static GRAPHS: RefCell<Vec<Graph>> = RefCell::default();
}

struct Graph {
    network: Network,
    /// In the standard order, so that the network's own order is that.
    nodes: Vec<Value>,
    numbers: FxHashMap<Value, u32>,
    stages: OnceCell<Option<Vec<u32>>>,
    /// From the last start that was asked for, with the place of each end.
    routes: Option<(u32, Routes, FxHashMap<u32, usize>)>,
}

pub fn forget_all() {
    GRAPHS.take();
}

/// Takes a list of `[From, To]` or `[From, To, Cost]`, and gives the graph's number.
pub fn define(engine: &Engine, edges: Term) -> Result<Term> {
    let mut numbers = FxHashMap::default();
    let mut nodes = Rows::new(1);
    let edges = edges.map(|edge| {
        let terms = &mut engine.terms();
        let values = edge.map(|part| part.intern(terms))?;
        let cost = values.get(2).map(|&cost| Number::of(cost, terms).ok_or(Stop::Unsupported)).transpose()?;
        values[..2].iter().filter(|&&node| numbers.insert(node, 0).is_none()).for_each(|&node| _ = nodes.push([node]));
        Ok((values[0], values[1], cost))
    })?;
    engine.sort(&mut nodes)?;
    let nodes: Vec<_> = nodes.iter().map(|row| row[0]).collect();
    numbers.extend(nodes.iter().copied().zip(0..));
    let network =
        Network::new(nodes.len(), edges.into_iter().map(|(from, to, cost)| (numbers[&from], numbers[&to], cost)));
    GRAPHS.with_borrow_mut(|graphs| {
        graphs.push(Graph { network, nodes, numbers, stages: OnceCell::new(), routes: None });
        Term::integer(graphs.len() - 1)
    })
}

pub fn ask(engine: &Engine, number: Term, question: Term) -> Result<Term> {
    let number = number.count()?;
    GRAPHS.with_borrow_mut(|graphs| {
        graphs.get_mut(number).ok_or(Stop::Unsupported)?.answer(question, &mut engine.terms())
    })
}

impl Graph {
    fn answer(&mut self, question: Term, terms: &mut Terms) -> Result<Term> {
        let poll = || PrologHost.poll();
        read!(question, {
            ("components", []) => Term::list(self.network.strong_components().iter(), |set| self.list(set, terms))?,
            ("nodes_on_cycles", []) => self.list(&self.network.nodes_on_cycles(), terms)?,
            ("cycle_breakers", []) => {
                let node = |node: u32| Term::value(self.nodes[node as usize], terms);
                Term::list(self.network.cycle_breakers().into_iter(), |(from, to)| Term::compound("-", &[node(from)?, node(to)?]))?
            },
            ("stages" | "stage", node) => match (self.stages.get_or_init(|| self.network.stages()), node) {
                (Some(stages), &[node]) => Term::integer(stages[self.number(node, terms)? as usize] as usize)?,
                (Some(stages), _) => Term::list(self.nodes.iter().zip(stages), |(&node, &stage)| {
                    Term::compound("-", &[Term::value(node, terms)?, Term::integer(stage as usize)?])
                })?,
                (None, _) => self.cycle(&self.network.fewest_steps_round(self.network.nodes_on_cycles()[0]), terms)?,
            },
            ("shortest_cycle", &[node]) => match self.network.shortest_cycle(self.number(node, terms)?, poll)? {
                Some(Ok(nodes)) => self.list(&nodes, terms)?,
                Some(Err(cycle)) => self.cycle(&cycle, terms)?,
                None => return Err(Stop::Unsupported),
            },
            ("ends", &[start]) => {
                let mut ends = self.routes_from(self.number(start, terms)?)?.0.ends().to_vec();
                ends.sort_unstable();
                self.list(&ends, terms)?
            },
            ("route", &[start, end]) => {
                let (start, end) = (self.number(start, terms)?, self.number(end, terms)?);
                let (routes, places) = self.routes_from(start)?;
                let place = *places.get(&end).ok_or(Stop::Unsupported)?;
                match routes.cost(place).map(|cost| (cost, routes.nodes(place))) {
                    Ok((cost, nodes)) => Term::compound("-", &[Term::number(cost)?, self.list(&nodes, terms)?])?,
                    Err(cycle) => self.cycle(&cycle, terms)?,
                }
            },
        })
    }

    fn routes_from(&mut self, start: u32) -> Result<(&Routes, &FxHashMap<u32, usize>)> {
        let known = match self.routes.take().filter(|known| known.0 == start) {
            Some(known) => known,
            None => {
                let routes = self.network.routes(start, false, || PrologHost.poll())?;
                let places = routes.ends().iter().copied().zip(0..).collect();
                (start, routes, places)
            }
        };
        let (_, routes, places) = self.routes.insert(known);
        Ok((routes, places))
    }

    fn number(&self, node: Term, terms: &mut Terms) -> Result<u32> {
        self.numbers.get(&node.intern(terms)?).copied().ok_or(Stop::Unsupported)
    }

    fn list(&self, nodes: &[u32], terms: &Terms) -> Result<Term> {
        Term::values(&nodes.iter().map(|&node| self.nodes[node as usize]).collect::<Vec<_>>(), terms)
    }

    fn cycle(&self, nodes: &[u32], terms: &Terms) -> Result<Term> {
        Term::compound("cycle", &[self.list(nodes, terms)?])
    }
}
