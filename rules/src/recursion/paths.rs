//! A predicate whose answers are paths, as a graph: any number of *first* steps (rules with a tail
//! call), one *base* step, and any number of *last* steps (rules with a left call), perhaps
//! repeated. Two of its columns are the ends, and the others are labels that no step changes.
//!
//! Most questions of who reaches whom are then settled by the graph's components, with no search.

use rustc_hash::FxHashSet;

use super::linear::{Shape, is_label, shape};
use crate::answers::{Need, Truth};
use crate::engine::{Engine, Method, Result};
use crate::graph::{Components, Edge, Graph, Marks};
use crate::join::Run;
use crate::order::Setting;
use crate::plan::Wanted;
use crate::program::{PredicateId, Recursion, Rule, Slot, pick};
use crate::relation::Relation;
use crate::rows::Rows;
use crate::value::Value;

/// With its share of the graphs that are built from it.
const BYTES_PER_EDGE: usize = 32;

pub(crate) struct Paths {
    from: usize,
    to: usize,
    labels: Vec<usize>,
    /// The labels, then the value.
    nodes: Relation,
    /// Node `n` is `2n` before the base step and `2n + 1` after it.
    states: Graph,
    backward: Option<Graph>,
    /// Of steps that are paths in any number and order: nodes on a cycle of them reach each other.
    sure: Components,
    /// Of all steps: a path never leads to a later one.
    possible: Components,
    first_steps_are_paths: bool,
    /// The last search in each direction, and where it began.
    searches: [(Option<u32>, Marks); 2],
    last_target: u32,
}

/// The edges of each kind.
#[derive(Default)]
struct Steps {
    first: Vec<Edge>,
    base: Vec<Edge>,
    last: Vec<Edge>,
    /// From the end of one path to the start of the next.
    between: Vec<Edge>,
    /// Any path may follow any other.
    repeats: bool,
}

impl Engine {
    /// The answers that have the same value in two columns, if those are the ends of paths.
    pub(crate) fn on_cycles(&self, id: PredicateId, ends: (usize, usize), truth: Truth) -> Result<Option<Rows>> {
        let Some(mut paths) = self.paths(id, Some(ends), truth)? else { return Ok(None) };
        let mut rows = Rows::new(paths.labels.len() + 2);
        self.measure(id, Method::Components, || {
            for node in 0..paths.nodes.len() as u32 {
                if paths.connects(self, node, node)? {
                    paths.add_row(node, node, &mut rows);
                }
            }
            Ok(rows.len())
        })?;
        Ok(Some(rows))
    }

    pub(super) fn paths(&self, id: PredicateId, ends: Option<(usize, usize)>, truth: Truth) -> Result<Option<Paths>> {
        let analysed = self.group(id);
        let (group, definition) = (&analysed.group, &analysed.group.members[id.member]);
        let is_positive = group.recursion == Recursion::AllAnswers && !group.goals().any(|it| it.is_negated_member());
        if !is_positive || !analysed.is_relational || group.members.len() > 1 {
            return Ok(None);
        }
        // A right recursion keeps its last end, and a left one its first, as if they were labels.
        let changing: Vec<_> = (0..definition.arity).filter(|&column| !is_label(group, column)).collect();
        let (from, to) = match (ends, &changing[..]) {
            (Some(ends), _) => ends,
            (None, &[from, to]) => (from, to),
            (None, &[only]) if only + 1 < definition.arity => (only, only + 1),
            (None, &[only]) if only > 0 => (only - 1, only),
            _ => return Ok(None),
        };
        let labels: Vec<_> = (0..definition.arity).filter(|&column| column != from && column != to).collect();
        let mut bound = [&labels[..], &[from]].concat();
        bound.sort_unstable();
        let mut rules = Vec::new();
        for rule in &definition.rules {
            let shape =
                shape(group, id.member, rule, &bound).filter(|it| it.tail.as_ref().is_none_or(|tail| tail.1 == bound));
            let Some(shape) = shape.filter(|_| labels.iter().all(|label| !changing.contains(label))) else {
                return Ok(None);
            };
            if shape.left.is_some() && !rule.passes_on(rule.head[from]) {
                return Ok(None);
            }
            let step = step_rule(rule, &shape, &labels, (from, to));
            let is_repetition =
                step.body.is_empty() && shape.left.is_some() && shape.tail.is_some() && is_open(&step.head);
            if !is_repetition && !self.can_run(&step, Setting::default())? {
                return Ok(None);
            }
            rules.push((shape, (!is_repetition).then_some(step)));
        }
        let (mut nodes, mut steps) = (Relation::new(Rows::new(labels.len() + 1)), Steps::default());
        self.measure(id, Method::Components, || {
            for (shape, rule) in &rules {
                let edges = match (shape.left, &shape.tail) {
                    (None, None) => &mut steps.base,
                    (None, Some(_)) => &mut steps.first,
                    (Some(_), None) => &mut steps.last,
                    (Some(_), Some(_)) => &mut steps.between,
                };
                match rule {
                    Some(rule) => self.add_edges(rule, truth, &mut nodes, edges)?,
                    None => steps.repeats = true,
                }
            }
            Ok(0)
        })?;
        Ok(Some(Paths::new((from, to), labels, nodes, &steps)))
    }

    fn add_edges(&self, rule: &Rule, truth: Truth, nodes: &mut Relation, edges: &mut Vec<Edge>) -> Result<()> {
        let plan = self.plan(rule, &Wanted { slots: &rule.head, traced: &[], proofs: false }, Setting::default())?;
        let (labels, ends) = rule.head.split_at(rule.head.len() - 2);
        self.run(&plan, &Run { locals: &[], parts: &[], need: Need::SET, truth }, &mut |frames| {
            for frame in frames.iter() {
                let mut node = |end| nodes.insert(labels.iter().chain([end]).map(|slot| slot.value(frame))).0;
                edges.push((node(&ends[0]), node(&ends[1])));
            }
            self.check_bytes(edges.len() * BYTES_PER_EDGE)
        })
    }
}

/// The rule without its recursive calls. Its head is the labels, and where the step starts and ends.
fn step_rule(rule: &Rule, shape: &Shape, labels: &[usize], (from, to): (usize, usize)) -> Rule {
    let start = shape.left.map_or(rule.head[from], |left| rule.body[left].slots()[to]);
    let end = shape.tail.as_ref().map_or(rule.head[to], |tail| rule.body[tail.0].slots()[from]);
    let body = rule.body.iter().filter(|goal| goal.recursive_call().is_none()).cloned().collect();
    Rule { head: [pick(&rule.head, labels), vec![start, end]].concat(), body, variables: rule.variables }
}

/// Whether a step's head leads from any node to itself, under any labels.
fn is_open(head: &[Slot]) -> bool {
    let (distinct, end) = head.split_at(head.len() - 1);
    distinct.last() == end.first()
        && distinct
            .iter()
            .enumerate()
            .all(|(place, slot)| slot.variable().is_some() && !distinct[..place].contains(slot))
}

/// The edges of `some` that are also in `base`.
fn shared(some: &[Edge], base: &[Edge]) -> Vec<Edge> {
    if some == base || some.is_empty() {
        return some.to_vec();
    }
    let base: FxHashSet<_> = base.iter().collect();
    some.iter().filter(|edge| base.contains(edge)).copied().collect()
}

impl Paths {
    fn new((from, to): (usize, usize), labels: Vec<usize>, nodes: Relation, steps: &Steps) -> Self {
        let count = nodes.len();
        let (first, last) = (shared(&steps.first, &steps.base), shared(&steps.last, &steps.base));
        let first_steps_are_paths = first.len() == steps.first.len();
        let sure = if steps.repeats { &steps.base } else { std::cmp::max_by_key(&first, &last, |edges| edges.len()) };
        let kinds = [(&steps.first, 0, 0), (&steps.base, 0, 1), (&steps.last, 1, 1), (&steps.between, 1, 0)];
        let possible = Graph::new(count, kinds.iter().flat_map(|kind| kind.0.iter().copied())).components();
        let moves =
            kinds.iter().flat_map(|&(edges, a, b)| edges.iter().map(move |edge| (2 * edge.0 + a, 2 * edge.1 + b)));
        let repeats = (0..if steps.repeats { count as u32 } else { 0 }).map(|node| (2 * node + 1, 2 * node));
        let is_one_kind = steps.between.is_empty() && kinds.iter().all(|kind| kind.0.is_empty() || kind.0 == sure);
        Self {
            from,
            to,
            labels,
            nodes,
            states: Graph::new(2 * count, moves.chain(repeats)),
            backward: None,
            sure: if is_one_kind { possible.clone() } else { Graph::new(count, sure.iter().copied()).components() },
            possible,
            first_steps_are_paths,
            searches: [(None, Marks::new(2 * count)), (None, Marks::new(2 * count))],
            last_target: u32::MAX,
        }
    }

    pub fn bytes(&self) -> usize {
        self.nodes.rows.bytes() + 64 * self.nodes.len() + 16 * self.states.edge_count()
    }

    /// Whether a search from each node costs no more than its answers do.
    pub fn wastes_no_step(&self) -> bool {
        self.first_steps_are_paths
    }

    /// Adds all answers if no column is bound, and otherwise those of `keys` that are answers.
    pub fn extend(&mut self, engine: &Engine, columns: &[usize], keys: &Rows, answers: &mut Rows) -> Result<()> {
        if columns.is_empty() {
            let mut marks = Marks::new(self.states.node_count());
            for start in 0..self.nodes.len() as u32 {
                self.states.search(2 * start, &mut marks);
                for end in marks.nodes().iter().filter(|&&state| state % 2 == 1) {
                    self.add_row(start, end / 2, answers);
                }
                engine.check_size(answers)?;
                engine.host.poll()?;
            }
            return Ok(());
        }
        let mut node =
            |key: &[Value], end: usize| self.nodes.position(&[pick(key, &self.labels), vec![key[end]]].concat());
        let mut pairs: Vec<_> =
            keys.iter().filter_map(|key| Some((node(key, self.from)?, node(key, self.to)?))).collect();
        let variety = |end: fn(&Edge) -> u32| pairs.iter().map(end).collect::<FxHashSet<_>>().len();
        let by_target = variety(|pair| pair.1) < variety(|pair| pair.0);
        pairs.sort_unstable_by_key(|&(start, end)| if by_target { (end, start) } else { (start, end) });
        for (start, end) in pairs {
            if self.connects(engine, start, end)? {
                self.add_row(start, end, answers);
            }
        }
        Ok(())
    }

    fn connects(&mut self, engine: &Engine, start: u32, end: u32) -> Result<bool> {
        let (first, second) = (self.possible.of(start), self.possible.of(end));
        if self.sure.of(start) == self.sure.of(end) && self.sure.is_on_cycle(start) {
            return Ok(true);
        }
        if first < second || first == second && !self.possible.is_on_cycle(start) {
            return Ok(false);
        }
        // Questions in a row mostly share one end, and then one search serves them all.
        let is_backward = std::mem::replace(&mut self.last_target, end) == end && self.searches[0].0 != Some(2 * start);
        let (from, to) = if is_backward { (2 * end + 1, 2 * start) } else { (2 * start, 2 * end + 1) };
        let (began, marks) = &mut self.searches[usize::from(is_backward)];
        if began.replace(from) != Some(from) {
            let graph =
                if is_backward { self.backward.get_or_insert_with(|| self.states.reversed()) } else { &self.states };
            graph.search(from, marks);
            engine.host.poll()?;
        }
        Ok(marks.has(to))
    }

    fn add_row(&self, start: u32, end: u32, rows: &mut Rows) {
        let (start, end) = (self.nodes.rows.row(start as usize), self.nodes.rows.row(end as usize));
        let row = rows.push(std::iter::repeat_n(end[self.labels.len()], self.labels.len() + 2));
        row[self.from] = start[self.labels.len()];
        self.labels.iter().zip(start).for_each(|(&column, &label)| row[column] = label);
    }
}
