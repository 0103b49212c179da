//! Rewrites any recursive group so that it finds only the answers of the calls that are made, by
//! the method known as magic sets. Each way to bind a member's columns gets two relations: the
//! values that it is called with, and their answers.

use super::fixpoint::{Fixpoint, Local, Rewritten};
use crate::engine::{Engine, Result, Stop};
use crate::order::Setting;
use crate::program::{Goal, PredicateId, Recursion, Rule, Source, all_bound, bind, bound_columns, pick};

impl Engine {
    pub(super) fn demanded(&self, id: PredicateId, columns: &[usize]) -> Result<Fixpoint> {
        Ok(Fixpoint::new(id, self.rewrite_by_demand(id, columns)?))
    }

    /// A negated member becomes a negated local relation, which the caller must take out.
    pub(super) fn rewrite_by_demand(&self, id: PredicateId, columns: &[usize]) -> Result<Rewritten> {
        let analysed = self.group(id);
        let group = &analysed.group;
        let finds_all = analysed.is_relational && columns.is_empty();
        let mut calls = vec![(id.member, columns.to_vec())];
        let mut rewritten = Rewritten { relations: Vec::new(), rules: Vec::new(), key: (0..columns.len()).collect() };
        while let Some((member, columns)) = calls.get(rewritten.relations.len() / 2).cloned() {
            let demand = rewritten.relations.len();
            rewritten.relations.push(Local { width: columns.len(), is_demand: true });
            rewritten.relations.push(Local { width: group.members[member].arity, is_demand: false });
            for original in &group.members[member].rules {
                let mut bound = original.bound_by(&columns);
                let setting = Setting { members_move: analysed.is_relational, is_repeated: true, ..Setting::default() };
                let order = self.order(original, &bound, setting)?.ok_or(Stop::Unsupported)?;
                let (mut rule, mut before) = (original.restricted(demand, &columns), vec![0]);
                for choice in order.iter().filter(|choice| !choice.is_early) {
                    let place = choice.goal + 1;
                    let is_negated = rule.body[place].is_negated_member();
                    if let Goal::Call(atom) | Goal::Not(atom) = &mut rule.body[place]
                        && let Source::Member(callee) = atom.source
                    {
                        let call =
                            (callee, if finds_all { Vec::new() } else { bound_columns(&atom.arguments, &bound) });
                        let head = pick(&atom.arguments, &call.1);
                        let number = calls.iter().position(|known| *known == call).unwrap_or_else(|| {
                            calls.push(call);
                            calls.len() - 1
                        });
                        atom.source = Source::Local(2 * number + 1);
                        // Fewer goals only ask for more, which a call that binds nothing does anyway.
                        let goals = if head.is_empty() { &before[..1] } else { &before };
                        let asking = Rule { head, body: in_written_order(&rule, goals), variables: rule.variables };
                        if asking.body[0] != Goal::local(2 * number, asking.head.clone()) {
                            rewritten.rules.push((2 * number, asking));
                        }
                    }
                    if !is_negated {
                        before.push(place);
                    }
                    bind(&rule.body[place].slots(), &mut bound);
                }
                if !all_bound(&rule.head, &bound) && group.recursion == Recursion::AllAnswers {
                    return Err(Stop::Unsupported);
                }
                rewritten.rules.push((demand + 1, rule));
            }
        }
        Ok(rewritten)
    }
}

fn in_written_order(rule: &Rule, places: &[usize]) -> Vec<Goal> {
    (0..rule.body.len()).filter(|place| places.contains(place)).map(|place| rule.body[place].clone()).collect()
}
