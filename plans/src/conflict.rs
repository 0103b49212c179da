//! Shrinks constraints that cannot hold together, until none of them is needless.
//!
//! All the `must` of one name are one *member*. Blocks of members are dropped while the rest stay impossible. A member
//! is needed once some plan breaks it and no other.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Instant;

use crate::model::{Constraint, Model, Node, NodeId};
use crate::search::{Attempt, Fault, Search};

/// One run of the solver gets at most this part of the time that is left, so that a hard one leaves time for others.
const SHARE: u32 = 3;
/// In search of further needed members, an unknown is tried with at most this many other values.
const NEARBY_VALUES: i128 = 16;

type Member = usize;

struct Shrinker<'a> {
    model: &'a Model,
    members: Vec<Vec<&'a Constraint>>,
    /// These cannot hold together.
    kept: BTreeSet<Member>,
    needed: HashSet<Member>,
    /// For each node, the nodes and the members that name it.
    users: Vec<(Vec<NodeId>, Vec<Member>)>,
}

/// The conflict among all of the model's `must`, and whether there was time to show that each member is needed.
pub fn shrink<'a>(search: &mut Search<'a, '_>, deadline: Instant) -> Result<(Vec<&'a Constraint>, bool), Fault> {
    let mut shrinker = Shrinker::new(search.model);
    // The members of one rule tend to be needed or needless together.
    let all = Vec::from_iter(0..shrinker.members.len());
    let rules = all.chunk_by(|&a, &b| shrinker.members[a][0].place == shrinker.members[b][0].place);
    let mut blocks: Vec<Vec<Member>> = rules.map(<[_]>::to_vec).collect();
    while let Some(mut block) = blocks.pop() {
        block.retain(|member| !shrinker.needed.contains(member));
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
        if block.is_empty() {
            continue;
        }
        let rest = shrinker.constraints(|member| block.binary_search(member).is_err());
        match search.attempt(&rest, None, Instant::now() + left / SHARE)? {
            Attempt::Infeasible => shrinker.kept.retain(|member| block.binary_search(member).is_err()),
            Attempt::Found { values, .. } => {
                let (broken, intact): (Vec<_>, Vec<_>) = block.iter().partition(|&&it| !shrinker.holds(it, &values));
                match broken[..] {
                    [] => return Err(Fault::Inexact(shrinker.members[block[0]][0].place("must"))),
                    [only] => shrinker.note_needed(only, values, deadline),
                    _ => blocks.extend(halves(&broken)),
                }
                blocks.push(intact);
            }
            Attempt::Unknown if block.len() > 1 => blocks.extend(halves(&block)),
            Attempt::Unknown => {}
        }
    }
    Ok((shrinker.constraints(|_| true), shrinker.kept.len() == shrinker.needed.len()))
}

fn halves(block: &[Member]) -> impl Iterator<Item = Vec<Member>> {
    block.chunks(block.len().div_ceil(2)).map(<[_]>::to_vec)
}

impl<'a> Shrinker<'a> {
    fn new(model: &'a Model) -> Self {
        let (mut members, mut by_name) = (Vec::new(), HashMap::new());
        let mut users = vec![(Vec::new(), Vec::new()); model.nodes.len()];
        for must in &model.musts {
            let member = *by_name.entry(&must.name).or_insert(members.len());
            members.resize_with(members.len().max(member + 1), Vec::new);
            members[member].push(must);
            users[must.formula.0].1.push(member);
        }
        for (id, node) in model.nodes.iter().enumerate() {
            node.children().into_iter().for_each(|child| users[child].0.push(id));
        }
        Self { model, kept: (0..members.len()).collect(), members, needed: HashSet::new(), users }
    }

    fn constraints(&self, wanted: impl Fn(&Member) -> bool) -> Vec<&'a Constraint> {
        self.kept.iter().filter(|member| wanted(member)).flat_map(|&member| self.members[member].clone()).collect()
    }

    fn holds(&self, member: Member, values: &[i128]) -> bool {
        self.members[member].iter().all(|must| must.formula.holds(values))
    }

    /// `values` break this member alone. Changing one unknown may mend it and break just one other, which shows that
    /// the other is needed too, with no run of the solver.
    fn note_needed(&mut self, member: Member, mut values: Vec<i128>, deadline: Instant) {
        self.needed.insert(member);
        // A depth-first search. Each step has its broken member, the changes left to try, and the change that undoes it.
        let mut way = vec![(member, self.changes(member, &values), None)];
        while let Some((broken, changes, back)) = way.last_mut().filter(|_| Instant::now() < deadline) {
            let Some((unknown, value)) = changes.pop() else {
                if let Some((unknown, value)) = *back {
                    self.change(&mut values, unknown, value);
                }
                way.pop();
                continue;
            };
            let before = values[unknown];
            let mut touched = self.change(&mut values, unknown, value);
            touched.insert(*broken);
            touched.retain(|it| self.kept.contains(it) && !self.holds(*it, &values));
            match Vec::from_iter(touched)[..] {
                [other] if self.needed.insert(other) => {
                    way.push((other, self.changes(other, &values), Some((unknown, before))))
                }
                _ => drop(self.change(&mut values, unknown, before)),
            }
        }
    }

    /// Other values for the unknowns of a member's broken constraints.
    fn changes(&self, member: Member, values: &[i128]) -> Vec<(NodeId, i128)> {
        let broken = self.members[member].iter().filter(|must| !must.formula.holds(values));
        let (mut open, mut seen, mut changes) =
            (Vec::from_iter(broken.map(|must| must.formula.0)), HashSet::new(), Vec::new());
        while let Some(id) = open.pop() {
            let (node, now) = (&self.model.nodes[id], values[id]);
            let others: Vec<i128> = match node {
                Node::Range(_, low, high) => {
                    (*low.max(&(now - NEARBY_VALUES / 2))..=*high.min(&(now + NEARBY_VALUES / 2))).collect()
                }
                _ => node.listed().unwrap_or_default().iter().copied().take(NEARBY_VALUES as usize).collect(),
            };
            changes.extend(others.into_iter().filter(|&value| value != now).map(|value| (id, value)));
            open.extend(node.children().into_iter().filter(|&child| seen.insert(child)));
        }
        changes
    }

    /// Sets an unknown, and all that follows from it. The result is the members whose truth may have changed.
    fn change(&self, values: &mut [i128], unknown: NodeId, value: i128) -> BTreeSet<Member> {
        let (mut stale, mut touched) = (BTreeSet::from([unknown]), BTreeSet::new());
        while let Some(id) = stale.pop_first() {
            let new = self.model.nodes[id].value(values).unwrap_or(value);
            if std::mem::replace(&mut values[id], new) != new {
                stale.extend(&self.users[id].0);
                touched.extend(&self.users[id].1);
            }
        }
        touched
    }
}
