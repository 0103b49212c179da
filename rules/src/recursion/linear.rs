//! Rewrites a recursion that only passes its answers on, so that it runs as a search.
//!
//! In `r(X, Y) :- e(X, Z), r(Z, Y)` with `X` bound, the answers of the inner call *are* answers of
//! the outer one. Storing them for every `Z` on the way would be quadratic. So a relation of
//! *contexts* lists the inner calls that each outer call leads to, and only outer calls get answers.
//!
//! A rule may have a *tail call*, which gives the head's unbound columns unchanged, and a *left
//! call*, which takes its bound columns unchanged. With both, it is `r(X, Y) :- r(X, Z), r(Z, Y)`.

use super::fixpoint::{ANSWERS, CALLS, Fixpoint, Local, Rewritten};
use crate::answers::Need;
use crate::engine::{Engine, Result};
use crate::modes::spread;
use crate::number::{Expression, Number, Operator};
use crate::order::Setting;
use crate::program::{Goal, Group, PredicateId, Recursion, Rule, Slot, Source, all_bound, bind, pick};
use crate::relation::Relation;
use crate::rows::Rows;

/// The places of a rule's recursive calls.
#[derive(Clone, Default)]
pub(super) struct Shape {
    pub left: Option<usize>,
    /// With the columns that it binds.
    pub tail: Option<(usize, Vec<usize>)>,
}

impl Engine {
    /// Binds fewer columns if that makes it linear.
    pub(super) fn search(&self, id: PredicateId, columns: &[usize]) -> Result<Option<Fixpoint>> {
        let all = Vec::from_iter(0..columns.len());
        let all_but = (0..columns.len()).rev().map(|skipped| all.iter().copied().filter(|&it| it != skipped).collect());
        let may_relax = self.group(id).is_relational;
        for key in std::iter::once(all.clone()).chain(all_but.filter(|_| may_relax)) {
            if let Some(rewritten) = self.rewrite_as_search(id, &pick(columns, &key))? {
                return Ok(Some(Fixpoint::new(id, Rewritten { key, ..rewritten })));
            }
        }
        Ok(None)
    }

    pub(super) fn rewrite_as_search(&self, id: PredicateId, columns: &[usize]) -> Result<Option<Rewritten>> {
        let analysed = self.group(id);
        let group = &analysed.group;
        let operator = match group.recursion {
            _ if columns.is_empty() => return Ok(None),
            Recursion::Best(_) => match common_operator(group) {
                None => return Ok(None),
                operator => operator,
            },
            _ => None,
        };
        let neutral = operator.map(|operator| Slot::Constant(neutral(operator).intern(&mut self.terms())));
        let (given, valued) = (columns.len(), usize::from(operator.is_some()));
        let mut rewritten = Rewritten {
            relations: vec![
                Local { width: given, is_demand: true },
                Local { width: group.members[id.member].arity, is_demand: false },
            ],
            rules: vec![(ANSWERS + 1, first_context(given, neutral))],
            key: (0..given).collect(),
        };
        let (mut contexts, mut has_left_call) = (vec![(id.member, columns.to_vec())], false);
        while let Some((member, bound)) = contexts.get(rewritten.relations.len() - ANSWERS - 1).cloned() {
            let context = rewritten.relations.len();
            rewritten.relations.push(Local { width: given + bound.len() + valued, is_demand: false });
            for original in &group.members[member].rules {
                let Some(shape) = shape(group, member, original, &bound) else { return Ok(None) };
                if shape.tail.as_ref().is_some_and(|tail| !self.is_given_in_time(original, &bound, tail)) {
                    return Ok(None);
                }
                let mut rule = original.clone();
                let mut outer = pick(&rule.head, &bound);
                if let Some(left) = shape.left {
                    has_left_call = true;
                    rule.body[left] = Goal::local(ANSWERS, rule.body[left].slots());
                } else {
                    outer = (0..given).map(|_| rule.new_variable()).collect();
                }
                let tail = shape.tail.map(|(place, columns)| (rule.body.remove(place), columns));
                // The value so far takes the place of the tail call's, which is added later.
                let so_far = operator.map(|operator| match &tail {
                    Some((call, _)) => call.slots()[call.slots().len() - 1],
                    None if shape.left.is_some() => Slot::Any,
                    None => combine_value(&mut rule, operator),
                });
                match (shape.left, so_far.zip(neutral)) {
                    (None, _) => {
                        let arguments = [&outer[..], &pick(&rule.head, &bound), so_far.as_slice()].concat();
                        rule.body.insert(0, Goal::local(context, arguments));
                    }
                    (_, Some((so_far @ Slot::Variable(_), neutral))) => {
                        rule.body.insert(0, Goal::Unify(so_far, neutral))
                    }
                    _ => {}
                }
                let mut unbound = (0..rule.head.len()).filter(|it| !bound.contains(it)).map(|it| original.head[it]);
                let mut target = ANSWERS;
                if let Some((call, columns)) = tail {
                    let Some((callee, arguments)) = call.recursive_call() else { return Ok(None) };
                    let value = &original.head[original.head.len() - valued..];
                    rule.head = [&outer[..], &pick(arguments, &columns), value].concat();
                    let inner = (callee, columns);
                    let known = contexts.iter().position(|known| *known == inner);
                    target = ANSWERS + 1 + known.unwrap_or(contexts.len());
                    contexts.extend(known.is_none().then_some(inner));
                } else {
                    let mut outer = outer.into_iter();
                    let slot = |column| if columns.contains(&column) { outer.next() } else { unbound.next() };
                    rule.head = (0..group.members[id.member].arity).filter_map(slot).collect();
                }
                rewritten.rules.push((target, rule));
            }
        }
        let is_sound = !has_left_call || contexts.len() == 1;
        Ok((is_sound && self.can_run_all(&rewritten)?).then_some(rewritten))
    }

    /// Whether a tail call's bound columns get their values without a later goal making new ones. Such
    /// a goal would ask for ever larger calls, where a depth-first reading leaves the column unbound.
    fn is_given_in_time(&self, rule: &Rule, columns: &[usize], (place, given): &(usize, Vec<usize>)) -> bool {
        let mut bound = rule.bound_by(columns);
        spread(&rule.body[..*place], &mut bound, Goal::can_run);
        spread(&rule.body, &mut bound, |goal, bound| match (goal, goal.source()) {
            (Goal::Call(_), Some(Source::Predicate(callee))) => self.group(callee).is_relational,
            (Goal::Call(_), source) => matches!(source, Some(Source::Facts(_))),
            (Goal::Compound(whole, ..), _) => whole.is_bound(bound),
            _ => matches!(goal, Goal::Unify(..)) && goal.can_run(bound),
        });
        all_bound(&pick(&rule.body[*place].slots(), given), &bound)
    }

    fn can_run_all(&self, rewritten: &Rewritten) -> Result<bool> {
        let locals: Vec<_> = rewritten.relations.iter().map(|local| Relation::shared(Rows::new(local.width))).collect();
        for (_, rule) in &rewritten.rules {
            if !self.can_run(rule, Setting { locals: &locals, ..Setting::default() })? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a rule with no recursive call left binds its head by itself, and gives each call of
    /// another predicate what that needs.
    pub(super) fn can_run(&self, rule: &Rule, setting: Setting<'_>) -> Result<bool> {
        let mut bound = vec![false; rule.variables];
        let Some(order) = self.order(rule, &bound, setting)? else { return Ok(false) };
        for goal in order.iter().filter(|choice| !choice.is_early).map(|choice| &rule.body[choice.goal]) {
            if !self.callee_is_sound(goal, &bound, Need::SET) {
                return Ok(false);
            }
            bind(&goal.slots(), &mut bound);
        }
        Ok(all_bound(&rule.head, &bound))
    }
}

/// `None` if a recursive call is neither a left call nor a tail call, when `bound` are the bound columns.
pub(super) fn shape(group: &Group, member: usize, rule: &Rule, bound: &[usize]) -> Option<Shape> {
    let valued = usize::from(matches!(group.recursion, Recursion::Best(_)));
    let unbound: Vec<_> =
        (0..rule.head.len() - valued).filter(|it| !bound.contains(it)).map(|it| rule.head[it]).collect();
    let mut shape = Shape::default();
    for (place, goal) in rule.body.iter().enumerate() {
        let Some((callee, arguments)) = goal.recursive_call() else { continue };
        let is_left = callee == member
            && bound
                .iter()
                .all(|&it| arguments[it] == rule.head[it] && (is_label(group, it) || rule.passes_on(arguments[it])));
        let (given, taken): (Vec<_>, Vec<_>) =
            (0..arguments.len() - valued).partition(|&it| !unbound.contains(&arguments[it]));
        if is_left && shape.left.is_none() {
            shape.left = Some(place);
        } else if pick(arguments, &taken) == unbound
            && unbound.iter().all(|&it| rule.passes_on(it))
            && shape.tail.is_none()
        {
            shape.tail = Some((place, given));
        } else {
            return None;
        }
    }
    Some(shape)
}

/// Whether every recursive call has its head's value in this column.
pub(super) fn is_label(group: &Group, column: usize) -> bool {
    let keeps =
        |rule: &Rule| rule.body.iter().filter_map(Goal::recursive_call).all(|call| call.1[column] == rule.head[column]);
    group.members.len() == 1 && group.rules().all(keeps)
}

/// Each call is its own first context.
fn first_context(given: usize, neutral: Option<Slot>) -> Rule {
    let call: Vec<_> = (0..given).map(Slot::Variable).collect();
    let mut rule = Rule { head: call.repeat(2), body: vec![Goal::local(CALLS, call)], variables: given };
    if let Some(neutral) = neutral {
        let value = rule.new_variable();
        rule.head.push(value);
        rule.body.push(Goal::Is(value, Expression::Value(neutral)));
    }
    rule
}

/// Makes a new variable part of the rule's value.
fn combine_value(rule: &mut Rule, operator: Operator) -> Slot {
    let added = rule.new_variable();
    if let Some(Goal::Is(_, expression)) = rule.body.last_mut() {
        *expression = Expression::Apply(operator, Box::new([Expression::Value(added), expression.clone()]));
    }
    added
}

/// The operator by which all recursive rules combine their values, so that it does not matter which come first.
fn common_operator(group: &Group) -> Option<Operator> {
    let recursive = group.rules().filter(|rule| rule.body.iter().any(|goal| goal.recursive_call().is_some()));
    let mut operators = recursive.filter_map(|rule| match rule.body.last() {
        Some(Goal::Is(_, Expression::Apply(operator, _))) => Some(*operator),
        _ => None,
    });
    let first = operators.next().unwrap_or(Operator::Add);
    operators.all(|other| other == first).then_some(first)
}

fn neutral(operator: Operator) -> Number {
    Number::Integer(match operator {
        Operator::Add | Operator::Subtract => 0,
        Operator::Multiply => 1,
        Operator::Min => i64::MAX,
        Operator::Max => i64::MIN,
    })
}
