//! Chooses the order of a body's goals, from guesses of how many rows each gives.
//!
//! A call of a relation can go anywhere. A goal that can raise an error, or that needs its
//! arguments bound, waits for all the goals written before it, so it sees no row that a depth-first
//! reading would have kept from it.

use crate::engine::{Engine, Estimate, Result};
use crate::facts::FactsId;
use crate::program::{Goal, PredicateId, Recursion, Rule, Source, Test, bind, bound_columns};
use crate::relation::Shared;

/// What a body is joined with.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting<'a> {
    pub locals: &'a [Shared],
    /// A goal that reads only this many of its relation's rows.
    pub part: Option<(usize, usize)>,
    /// The plan will run many times, so the cost of making an index does not count.
    pub is_repeated: bool,
    /// Recursive calls can go anywhere.
    pub members_move: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub goal: usize,
    /// A comparison ahead of its turn. It lets pass what it cannot compare, and comes again.
    pub is_early: bool,
    /// The rows that come out for each that goes in.
    pub fanout: f64,
}

/// Up to this many goals, each is tried as the first.
const EXHAUSTIVE_GOALS: usize = 10;
/// The share of rows that pass a test.
const PASSING: f64 = 0.5;
/// The answers of a recursive call, for each bound value or for each fact.
const RECURSIVE_FANOUT: f64 = 16.0;
/// What a depth-first reading pays to enter a recursion.
const RECURSION_COST: f64 = 100.0;

impl Engine {
    /// Guesses for one call that binds the predicate's first columns.
    pub fn estimate(&self, predicate: PredicateId, inputs: usize) -> Result<Estimate> {
        self.serve(|| self.estimate_call(predicate, &Vec::from_iter(0..inputs)))
    }

    /// `None` if some goal never gets its inputs.
    pub(crate) fn order(&self, rule: &Rule, bound: &[bool], setting: Setting<'_>) -> Result<Option<Vec<Choice>>> {
        let mut best = self.order_from(None, rule, bound, setting)?;
        let calls = || (0..rule.body.len()).filter(|&goal| matches!(rule.body[goal], Goal::Call(_)));
        if (2..=EXHAUSTIVE_GOALS).contains(&calls().count()) {
            for first in calls().filter(|&goal| self.moves(&rule.body[goal], setting)) {
                match (&best, self.order_from(Some(first), rule, bound, setting)?) {
                    (Some((least, _)), Some(other)) if other.0 < *least => best = Some(other),
                    _ => {}
                }
            }
        }
        Ok(best.map(|(_, order)| order))
    }

    /// Takes the goal with the fewest rows at each point. Gives the cost too.
    fn order_from(
        &self,
        mut first: Option<usize>,
        rule: &Rule,
        bound: &[bool],
        setting: Setting<'_>,
    ) -> Result<Option<(f64, Vec<Choice>)>> {
        let (mut bound, mut order) = (bound.to_vec(), Vec::<Choice>::new());
        let mut left = Vec::from_iter(0..rule.body.len());
        let (mut rows, mut cost) = (1.0, 0.0);
        while !left.is_empty() {
            // A term that is built for a recursive call could make each call ask for a larger one.
            let next_call = left.iter().find(|&&it| rule.body[it].recursive_call().is_some());
            let may_build = |place| next_call.is_none_or(|&call| place < call && !setting.members_move);
            let in_turn = left.iter().find(|&&it| !matches!(rule.body[it], Goal::Unify(..) | Goal::Compound(..)));
            let mut best: Option<(f64, f64, Choice)> = None;
            for &place in &left {
                let goal = &rule.body[place];
                let is_early = Some(&place) != in_turn && !self.moves(goal, setting);
                let can_run = match goal {
                    Goal::Test(Test::Same, left, right) => left.is_bound(&bound) || right.is_bound(&bound),
                    Goal::Compound(whole, ..) if !may_build(place) => whole.is_bound(&bound),
                    Goal::Compare(..) if is_early => goal.can_run(&bound) && order.iter().all(|it| it.goal != place),
                    _ => !is_early && goal.can_run(&bound),
                };
                if can_run && first.is_none_or(|first| first == place) {
                    let (fanout, set_up) = self.fanout(rule, place, &bound, setting)?;
                    let is_cheap = goal.source().is_none() && !matches!(goal, Goal::Outside { .. });
                    let price = if is_cheap { 0.0 } else { fanout + set_up / rows / 16.0 };
                    if best.is_none_or(|(least, ..)| price < least) {
                        best = Some((price, set_up, Choice { goal: place, is_early, fanout }));
                    }
                }
            }
            let Some((_, set_up, choice)) = best else { return Ok(None) };
            cost += set_up + rows * (1.0 + choice.fanout);
            rows = (rows * choice.fanout).max(0.01);
            if !choice.is_early {
                bind(&rule.body[choice.goal].slots(), &mut bound);
                left.retain(|&place| place != choice.goal);
            }
            order.push(choice);
            first = None;
        }
        Ok(Some((cost, order)))
    }

    fn moves(&self, goal: &Goal, setting: Setting<'_>) -> bool {
        match (goal, goal.source()) {
            (Goal::Call(_) | Goal::Not(_), Some(Source::Facts(_) | Source::Local(_))) => true,
            (Goal::Call(_), Some(Source::Predicate(predicate))) => self.group(predicate).is_relational,
            (Goal::Call(_), _) => setting.members_move,
            _ => matches!(goal, Goal::Unify(..) | Goal::Compound(..) | Goal::Test(..)),
        }
    }

    /// The rows that a goal gives for each row, and the cost of the index that it needs.
    fn fanout(&self, rule: &Rule, place: usize, bound: &[bool], setting: Setting<'_>) -> Result<(f64, f64)> {
        let atom = match &rule.body[place] {
            Goal::Call(atom) => atom,
            Goal::Aggregate(aggregate) if aggregate.keys.iter().any(|key| !key.is_bound(bound)) => {
                let columns = bound_columns(&aggregate.keys, bound);
                return Ok(((self.estimate_call(aggregate.of, &columns)?.answers * PASSING).max(1.0), 0.0));
            }
            goal if goal.slots().iter().all(|slot| slot.is_bound(bound)) => return Ok((PASSING, 0.0)),
            _ => return Ok((1.0, 0.0)),
        };
        let columns = bound_columns(&atom.arguments, bound);
        let relation = match atom.source {
            Source::Facts(facts) => self.facts(facts)?,
            Source::Local(local) => setting.locals[local].clone(),
            Source::Predicate(predicate) => return Ok((self.estimate_call(predicate, &columns)?.answers, 0.0)),
            Source::Member(_) => return Ok((recursive_fanout(columns.len(), atom.arguments.len(), 1e9), 0.0)),
        };
        let mut relation = relation.borrow_mut();
        let count = setting.part.filter(|part| part.0 == place).map_or(relation.len(), |part| part.1) as f64;
        let keys: f64 = columns.iter().map(|&column| relation.variety(column)).product();
        let has_index = columns.is_empty() || setting.is_repeated || relation.has_index(&columns);
        // Columns often go together, so a product of their varieties says too little.
        Ok(((count / keys).max(count.min(0.1)), if has_index { 0.0 } else { 3.0 * relation.len() as f64 }))
    }

    fn estimate_call(&self, predicate: PredicateId, columns: &[usize]) -> Result<Estimate> {
        let key = (predicate, columns.to_vec());
        if let Some(&known) = self.query.borrow().estimates.get(&key) {
            return Ok(known);
        }
        let analysed = self.group(predicate);
        let definition = &analysed.group.members[predicate.member];
        let mut estimate = Estimate::default();
        if analysed.group.recursion == Recursion::None {
            for rule in &definition.rules {
                self.add_estimate(rule, rule.bound_by(columns), &mut estimate)?;
            }
        } else {
            let facts = self.count_facts(&analysed.rests_on)? as f64;
            estimate.answers = recursive_fanout(columns.len(), definition.arity, facts.max(1.0));
            let is_safe = analysed.group.is_sorted && !analysed.is_doubtful;
            estimate.cost_as_written = if is_safe { estimate.answers + RECURSION_COST } else { f64::INFINITY };
        }
        self.query.borrow_mut().estimates.insert(key, estimate);
        Ok(estimate)
    }

    fn add_estimate(&self, rule: &Rule, mut bound: Vec<bool>, estimate: &mut Estimate) -> Result<()> {
        let mut rows = 1.0;
        for (place, goal) in rule.body.iter().enumerate() {
            if !goal.can_run(&bound) {
                continue;
            }
            let (fanout, _) = self.fanout(rule, place, &bound, Setting::default())?;
            let arguments = if let Goal::Aggregate(aggregate) = goal { aggregate.keys.clone() } else { goal.slots() };
            let cost = match goal.source() {
                Some(Source::Predicate(callee)) => {
                    self.estimate_call(callee, &bound_columns(&arguments, &bound))?.cost_as_written
                }
                _ => fanout,
            };
            estimate.cost_as_written += rows * cost.max(1.0);
            rows = (rows * fanout).clamp(1e-9, 1e30);
            bind(&goal.slots(), &mut bound);
        }
        estimate.answers += rows;
        Ok(())
    }

    pub(crate) fn count_facts(&self, lists: &[FactsId]) -> Result<usize> {
        lists.iter().map(|&facts| Ok(self.facts(facts)?.borrow().len())).sum()
    }
}

fn recursive_fanout(bound: usize, arity: usize, facts: f64) -> f64 {
    match bound {
        _ if bound == arity => PASSING,
        0 => RECURSIVE_FANOUT * facts,
        _ => RECURSIVE_FANOUT,
    }
}
