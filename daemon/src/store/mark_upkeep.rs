//! What a plan must also do, so that lapses and disputes stay in step with the clauses that they speak of.

use std::collections::{BTreeMap, HashSet};

use super::draft::{Addition, FilePlan, Plan};
use super::layer::LayerFile;
use super::marks::Placed;
use super::state::State;
use crate::clause::{Clause, ClauseId, Kind, Predicate, fact};

impl Plan {
    /// A clause that is retracted, or asserted again, loses its lapse. With `due`, what is asserted gets a new one.
    ///
    /// Returns how many clauses get none, since they are stored for good already.
    pub fn update_lapses(&mut self, state: &State, due: Option<i64>, may_lapse: impl Fn(&Clause) -> bool) -> usize {
        if due.is_none() && state.marks.first_due().is_none() {
            return 0;
        }
        let mut permanent = 0;
        for (file, FilePlan { remove, add, .. }) in self.files.iter_mut().filter(|(_, plan)| plan.whole.is_none()) {
            let is_asserted =
                |it: &Addition| it.position.is_none() && !matches!(it.clause.kind, Kind::Implied | Kind::Lapse);
            let restored: HashSet<_> = add.iter().filter(|it| it.position.is_some()).map(|it| it.clause.id).collect();
            let asserted = add.iter().filter(|it| is_asserted(it)).map(|it| it.clause.id);
            let ended = remove.difference(&restored).copied().chain(asserted);
            let lapses: Vec<_> = ended.flat_map(|id| state.marks.lapses_of(file, id)).map(|lapse| lapse.id).collect();
            remove.extend(lapses);
            let Some(due) = due else { continue };
            for addition in std::mem::take(add) {
                let (id, wanted) = (addition.clause.id, is_asserted(&addition) && may_lapse(&addition.clause));
                let is_permanent =
                    state.document(file).contains(id) && !remove.contains(&id) && state.marks.due(file, id).is_none();
                permanent += usize::from(wanted && is_permanent);
                let lapse = (wanted && !is_permanent).then(|| Addition::at_end(addition.clause.lapse(due)));
                add.extend([addition].into_iter().chain(lapse));
            }
        }
        permanent
    }

    /// Removes each dispute whose clause this plan takes from its owners. If the clause was deleted by hand, its
    /// dispute stays until the clause is asserted again.
    pub fn settle_disputes(&mut self, state: &State, may_edit: impl Fn(&LayerFile) -> bool) {
        if !state.marks.has_disputes() {
            return;
        }
        let is_disputed = |id: &ClauseId| !state.marks.disputes_of(*id).is_empty();
        let (mut touched, mut added, mut asserted) = (HashSet::new(), HashSet::new(), HashSet::new());
        for (file, plan) in &self.files {
            touched.extend(plan.remove.iter().copied().filter(is_disputed));
            touched.extend(plan.whole.iter().flat_map(|_| state.marks.disputed()));
            for Addition { clause, position, .. } in plan.add.iter().filter(|it| is_disputed(&it.clause.id)) {
                added.insert((file, clause.id));
                asserted.extend(position.is_none().then_some(clause.id));
            }
        }
        let stays = |file: &LayerFile, id| match self.files.get(file) {
            Some(FilePlan { whole: Some(new), .. }) => new.as_ref().is_some_and(|new| new.contains(id)),
            Some(plan) => !plan.remove.contains(&id) || added.contains(&(file, id)),
            None => true,
        };
        let mut settled = Vec::new();
        for &id in touched.union(&asserted) {
            for dispute in state.marks.disputes_of(id) {
                let holders = state.files.iter().filter(|(file, it)| it.contains(id) && dispute.hides(file));
                let holders: Vec<_> = holders.map(|(file, _)| file).collect();
                let comes_back = self.files.keys().any(|file| dispute.hides(file) && added.contains(&(file, id)));
                let is_over = match holders[..] {
                    [] => asserted.contains(&id),
                    _ => !comes_back && !holders.iter().any(|it| stays(it, id)),
                };
                let is_replaced = self.files.get(&dispute.file).is_some_and(|plan| plan.whole.is_some());
                settled.extend((is_over && !is_replaced && may_edit(&dispute.file)).then_some(dispute));
            }
        }
        settled.into_iter().for_each(|dispute| self.remove(&dispute.file, dispute.id));
    }

    /// The disputes that stay, and hide a clause that this plan asserts.
    pub fn hidden_by<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a Placed> {
        let stays = move |it: &&Placed| self.files.get(&it.file).is_none_or(|plan| !plan.remove.contains(&it.id));
        self.files.iter().flat_map(move |(file, plan)| {
            let asserted = plan.add.iter().filter(|it| it.position.is_none());
            asserted
                .flat_map(move |it| state.marks.disputes_of(it.clause.id))
                .filter(move |it| it.hides(file))
                .filter(stays)
        })
    }

    /// Removes the clauses whose time has come, with their lapses. A predicate that loses its last stays defined.
    pub fn of_lapsed(state: &State, now: i64) -> Self {
        let (mut plan, mut leaving) = (Self::default(), BTreeMap::<&Predicate, (usize, &LayerFile)>::new());
        for (file, target) in state.marks.due_by(now).collect::<indexmap::IndexSet<_>>() {
            let past = state.marks.lapses_of(file, target).filter(|lapse| lapse.mark.due() <= Some(now));
            past.for_each(|lapse| plan.remove(file, lapse.id));
            if state.marks.due(file, target) <= Some(now) {
                plan.remove(file, target);
                for entry in state.document(file).copies(target).filter(|entry| !entry.kind.is_directive()) {
                    leaving.entry(&entry.predicate).or_insert((0, file)).0 += 1;
                }
            }
        }
        for (predicate, (count, file)) in leaving {
            if count == state.total(predicate) {
                plan.add(file, fact::dynamic(predicate));
            }
        }
        plan
    }
}
