//! What can be said of a group before it runs: which calls of it have a meaning that does not
//! depend on the order of goals, and whether its answers are sure to be finitely many.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::answers::Need;
use crate::engine::Engine;
use crate::facts::FactsId;
use crate::program::{Goal, Group, PredicateId, Recursion, Rule, Slot, Source, all_bound, bind, bound_columns};

/// A group, and what follows from it.
pub(crate) struct Analysed {
    pub group: Group,
    /// The facts that it reaches.
    pub rests_on: Vec<FactsId>,
    /// The length of the longest chain of groups below it.
    pub depth: usize,
    pub is_volatile: bool,
    /// Some answers may be neither true nor false.
    pub is_doubtful: bool,
    /// It reaches an aggregate that remarks on repeats.
    pub may_repeat: bool,
    /// Its recursion makes new values, so it may not end.
    pub grows: bool,
    /// It, or a group below it, grows.
    reaches_growth: bool,
    /// It may be called with any arguments bound, also fewer than the rule that calls it binds.
    pub is_relational: bool,
    sound_calls: RefCell<FxHashMap<Call, bool>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Call {
    member: usize,
    bound: Vec<usize>,
    need: Need,
}

impl Engine {
    pub(crate) fn analyse(&self, group: Group) -> Analysed {
        let grows = group.recursion != Recursion::None && group.rules().any(makes_values);
        let is_doubtful = group.goals().any(Goal::is_negated_member);
        let may_repeat = group.goals().any(|goal| matches!(goal, Goal::Aggregate(it) if it.on_repeat.is_some()));
        let mut analysed = Analysed {
            rests_on: Vec::new(),
            depth: 0,
            is_volatile: group.is_volatile,
            is_doubtful,
            may_repeat,
            grows,
            reaches_growth: grows,
            is_relational: false,
            sound_calls: RefCell::default(),
            group,
        };
        for source in analysed.group.goals().filter_map(Goal::source) {
            match source {
                Source::Facts(facts) => analysed.rests_on.push(facts),
                Source::Predicate(predicate) => {
                    let below = self.group(predicate);
                    analysed.rests_on.extend(&below.rests_on);
                    analysed.depth = analysed.depth.max(below.depth + 1);
                    analysed.is_volatile |= below.is_volatile;
                    analysed.is_doubtful |= below.is_doubtful;
                    analysed.may_repeat |= below.may_repeat;
                    analysed.reaches_growth |= below.reaches_growth;
                }
                Source::Member(_) | Source::Local(_) => {}
            }
        }
        analysed.rests_on.sort_unstable();
        analysed.rests_on.dedup();
        let unbound = |member| Call { member, bound: Vec::new(), need: Need::SET };
        analysed.is_relational = !analysed.reaches_growth
            && (0..analysed.group.members.len()).all(|member| self.is_sound(&analysed, unbound(member)));
        analysed
    }

    /// Whether the engine can answer a call that binds these columns, and means the same by it as a
    /// depth-first reading: each negation and test finds its variables bound where it is written,
    /// and each answer is ground.
    pub fn can_answer(&self, predicate: PredicateId, bound: &[usize], need: Need) -> bool {
        self.is_sound(&self.group(predicate), Call { member: predicate.member, bound: bound.to_vec(), need })
    }

    fn is_sound(&self, analysed: &Analysed, call: Call) -> bool {
        if let Some(&known) = analysed.sound_calls.borrow().get(&call) {
            return known;
        }
        let group = &analysed.group;
        let need = group.need_of_rules(call.need);
        let mut calls = vec![(call.member, call.bound.clone())];
        let counts_proofs = group.recursion == Recursion::AllAnswers && !analysed.is_doubtful && !call.need.order;
        let mut is_sound = group.recursion == Recursion::None || need == Need::SET || counts_proofs;
        let mut next = 0;
        while is_sound && let Some((member, bound)) = calls.get(next).cloned() {
            is_sound =
                group.members[member].rules.iter().all(|rule| self.rule_is_sound(rule, &bound, need, &mut calls));
            next += 1;
        }
        analysed.sound_calls.borrow_mut().insert(call, is_sound);
        is_sound
    }

    /// True also for a goal that calls no earlier group.
    pub(crate) fn callee_is_sound(&self, goal: &Goal, bound: &[bool], need: Need) -> bool {
        let (arguments, need) = match goal {
            Goal::Call(atom) => (&atom.arguments, need),
            Goal::Not(atom) => (&atom.arguments, Need::SET),
            Goal::Aggregate(aggregate) => (&aggregate.keys, aggregate.need()),
            _ => return true,
        };
        let Some(Source::Predicate(callee)) = goal.source() else { return true };
        self.can_answer(callee, &bound_columns(arguments, bound), need)
    }

    /// Adds the recursive calls that the rule makes to `calls`.
    fn rule_is_sound(&self, rule: &Rule, given: &[usize], need: Need, calls: &mut Vec<(usize, Vec<usize>)>) -> bool {
        let mut bound = rule.bound_by(given);
        for (place, goal) in rule.body.iter().enumerate() {
            if !is_unification(goal) {
                if !goal.can_run(&bound) || !self.callee_is_sound(goal, &bound, need) {
                    return false;
                }
                if let Some(Source::Member(member)) = goal.source() {
                    let call = (member, bound_columns(&goal.slots(), &bound));
                    calls.extend((!calls.contains(&call)).then_some(call));
                }
                bind(&goal.slots(), &mut bound);
            }
            // A unification of unbound variables takes effect as soon as one of them has a value.
            spread(&rule.body[..=place], &mut bound, |goal, bound| is_unification(goal) && goal.can_run(bound));
        }
        all_bound(&rule.head, &bound) && rule.body.iter().all(|goal| goal.can_run(&bound))
    }
}

impl Group {
    /// What is left of a caller's need once the group's own sorting and counting is taken off.
    pub(crate) fn need_of_rules(&self, need: Need) -> Need {
        Need { order: need.order && !self.is_sorted, proofs: need.proofs && !self.is_distinct }
    }
}

fn is_unification(goal: &Goal) -> bool {
    matches!(goal, Goal::Unify(..) | Goal::Compound(..))
}

/// Binds the slots of each goal that `runs` accepts, until that binds no more.
pub(crate) fn spread(goals: &[Goal], bound: &mut [bool], runs: impl Fn(&Goal, &[bool]) -> bool) {
    while let Some(goal) = goals.iter().find(|goal| runs(goal, bound) && !all_bound(&goal.slots(), bound)) {
        bind(&goal.slots(), bound);
    }
}

/// Whether the head of a recursive rule can get a value that is neither made without the recursion
/// nor a part of one of its answers.
fn makes_values(rule: &Rule) -> bool {
    let is_recursive = |goal: &Goal| goal.recursive_call().is_some();
    let mut bound = vec![false; rule.variables];
    spread(&rule.body, &mut bound, |goal, bound| !is_recursive(goal) && goal.can_run(bound));
    spread(&rule.body, &mut bound, |goal, bound| match goal {
        Goal::Compound(whole, ..) => Slot::is_bound(*whole, bound),
        Goal::Call(_) | Goal::Unify(..) => goal.can_run(bound),
        _ => false,
    });
    rule.body.iter().any(is_recursive) && !all_bound(&rule.head, &bound)
}
