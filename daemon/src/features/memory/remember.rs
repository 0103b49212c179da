//! What storing a batch of facts changes in the writer's file.

use std::collections::{HashMap, HashSet};

use plkb_common::limits::MAX_LISTING_BYTES;
use plkb_common::warnings::limited;
use plkb_proto::{Fact, FactType, RememberReply, Scalar};

use super::batch::{Batch, Entry};
use super::index::{Filter, Index, Result, Stored};
use super::shape::{self, Detail, Handle, Key, member};
use super::that_fit;
use crate::clause::{ClauseId, Revision};
use crate::error::excerpt;
use crate::store::draft::Plan;
use crate::store::layer::LayerFile;
use crate::store::state::{Row, State};

const MAX_CONFLICTS: usize = 100;
const MAX_DISPLACED_WARNINGS: usize = 10;
const MAX_SURVIVOR_WARNINGS: usize = 10;
const MAX_TYPE_WARNINGS: usize = 10;

/// The index must be at the state's revision.
pub struct Writing<'a> {
    pub index: &'a Index,
    pub state: &'a State,
    pub file: &'a LayerFile,
    pub plan: Plan,
    /// The handles of the facts that the plan removes from every file already.
    pub leaving: HashSet<String>,
    /// How new the values are that the batch stores again, and their rivals.
    pub ages: HashMap<ClauseId, Revision>,
    pub has_ttl: bool,
}

impl Writing<'_> {
    /// Plans the batch. The reply has what was found on the way.
    pub fn store(&mut self, batch: &Batch, replace: bool) -> Result<RememberReply> {
        let mut reply = RememberReply::default();
        self.settle_values(batch, replace, &mut reply)?;
        if replace {
            self.warn_of_survivors(batch, &mut reply)?;
        }
        self.compare_types(batch, &mut reply)?;
        self.remove_constraints(batch, &mut reply)?;
        batch.directives.iter().for_each(|directive| self.plan.add(self.file, directive.clone()));
        let mut placed = HashSet::new();
        for entry in &batch.entries {
            if entry.is_prolog {
                self.add_constraint(entry, &mut placed)?;
            } else {
                self.plan.add(self.file, entry.clauses[0].clone());
            }
            self.write_details(entry)?;
        }
        Ok(reply)
    }

    /// The writer's constraints that the batch replaces with others of their names.
    pub fn displaced(&self, batch: &Batch) -> Result<HashSet<Handle>> {
        let mut displaced = HashSet::new();
        for entry in batch.constraints() {
            let named = Fact { name: entry.fact.name.clone(), ..Fact::default() };
            for Stored { fact, .. } in self.index.facts(&Filter::like(&named).even_disputed(), u64::MAX)? {
                let handle = Handle(fact.handle);
                let own = self.own_members(&handle)?;
                let stays = batch.constraints().any(|new| new.handle() == handle && new.ids().eq(own.iter().copied()));
                if !own.is_empty() && !stays {
                    displaced.insert(handle);
                }
            }
        }
        Ok(displaced)
    }

    /// Lists the displaced constraints, and warns of those that share only their name with what replaces them.
    fn report_displaced(&self, batch: &Batch, displaced: &HashSet<Handle>, reply: &mut RememberReply) -> Result<()> {
        let mut old = Vec::new();
        for handle in displaced {
            old.extend(
                self.index.facts(&Filter::handle(&handle.0).even_disputed(), 1)?.into_iter().map(|stored| stored.fact),
            );
        }
        old.sort_by(|one, other| (&one.name, &one.handle).cmp(&(&other.name, &other.handle)));
        let mut warnings = Vec::new();
        for fact in &old {
            let new = || batch.constraints().filter(|new| new.fact.name == fact.name).flat_map(|new| &new.clauses);
            let own = self.own_members(&Handle(fact.handle.clone()))?;
            let mut defined = own.iter().filter_map(|&id| self.state.find(id)).filter(|it| !it.1.kind.is_directive());
            if let Some((_, lost)) = defined.find(|(_, own)| new().all(|clause| clause.predicate != own.predicate)) {
                warnings.push(format!(
                    "This replaced your rule for {}, which was also named {}. To keep both, store that one again \
                     under another name.",
                    lost.predicate,
                    excerpt(&fact.name)
                ));
            }
        }
        reply.warnings.extend(limited(warnings, MAX_DISPLACED_WARNINGS));
        reply.displaced = that_fit(old.into_iter(), MAX_LISTING_BYTES / 8);
        if reply.displaced.len() < displaced.len() {
            let (listed, count) = (reply.displaced.len(), displaced.len());
            reply.warnings.push(format!("Only {listed} of {count} displaced constraints are listed."));
        }
        Ok(())
    }

    fn remove_constraints(&mut self, batch: &Batch, reply: &mut RememberReply) -> Result<()> {
        let displaced = self.displaced(batch)?;
        self.report_displaced(batch, &displaced, reply)?;
        for handle in &displaced {
            // One that keeps its first clause keeps its handle, and with it its label.
            let returns = batch.constraints().any(|new| new.handle() == *handle);
            self.remove_details(handle, |detail| !returns || detail.key == Key::Clause)?;
        }
        if !displaced.is_empty() {
            let members = exclusive_members(self.index, self.state, self.file, &displaced)?;
            members.into_iter().for_each(|id| self.plan.remove(self.file, id));
        }
        Ok(())
    }

    /// `placed` has the clauses of the batch's earlier constraints, which stay where those have them.
    fn add_constraint(&mut self, entry: &Entry, placed: &mut HashSet<ClauseId>) -> Result<()> {
        let handle = entry.handle();
        let is_there = entry.ids().eq(self.own_members(&handle)?) && entry.ids().all(|id| self.holds(id));
        for clause in entry.clauses.iter().filter(|clause| is_there || placed.insert(clause.id)) {
            // One that the file holds already moves, so that the clauses are in the order given.
            if !is_there {
                self.plan.remove(self.file, clause.id);
            }
            self.plan.add(self.file, clause.clone());
        }
        entry.memberships().for_each(|detail| self.plan.add(self.file, detail.clause()));
        Ok(())
    }

    /// Writes the label, the probability and the value's type, so that they outrank what is there.
    fn write_details(&mut self, entry: &Entry) -> Result<()> {
        let handle = entry.handle();
        let known =
            if self.state.predicates.contains_key(&shape::DETAIL) { self.index.details(&handle)? } else { vec![] };
        let is_new =
            entry.main().is_some_and(|clause| self.state.copies(&clause.predicate, clause.id).next().is_none());
        for (key, value) in shape::details_of(&entry.fact) {
            let known: Vec<_> = known.iter().filter(|(_, detail)| detail.key == key).collect();
            let value = value.filter(|value| key != Key::Type || !known.is_empty() || value.as_text() == Some("text"));
            // A fact that is new must not inherit what a retract of its clause left behind.
            if value.is_none() && !is_new {
                // Details that are kept lapse with their fact, or stay for good with it.
                let lapsing: Vec<_> = known.iter().filter(|(id, _)| self.lapses(*id)).collect();
                lapsing.into_iter().for_each(|(_, detail)| self.plan.add(self.file, detail.clause()));
                continue;
            }
            let winner = known.last().map(|(_, detail)| detail);
            let rank = match winner {
                Some(winner) if Some(&winner.value) == value.as_ref() => winner.rank,
                _ => winner.map_or(1, |winner| winner.rank.saturating_add(1)),
            };
            let new = value.map(|value| Detail { handle: handle.clone(), key, value, rank }.clause());
            for (id, _) in known.iter().filter(|(id, _)| new.as_ref().is_none_or(|new| new.id != *id)) {
                self.plan.remove(self.file, *id);
            }
            new.into_iter().for_each(|clause| self.plan.add(self.file, clause));
        }
        Ok(())
    }

    /// Finds the other values of each attribute, metric and context key in the batch.
    fn settle_values(&mut self, batch: &Batch, replace: bool, reply: &mut RememberReply) -> Result<()> {
        let incoming: HashSet<ClauseId> = batch.entries.iter().flat_map(Entry::ids).collect();
        let mut last_in_slot: HashMap<(FactType, Vec<String>), &Fact> = HashMap::new();
        let mut conflicts = Vec::new();
        for fact in batch.entries.iter().map(|entry| &entry.fact) {
            let Some(slot) = shape::slot_of(fact) else { continue };
            let name = (fact.r#type(), slot.iter().map(|field| format!("{field:?}")).collect());
            if let Some(earlier) = last_in_slot.insert(name, fact) {
                conflicts.push(earlier.clone());
                continue;
            }
            let in_slot = Filter::like(&Fact::new(fact.r#type(), slot.to_vec())).even_disputed();
            let (again, others): (Vec<_>, Vec<_>) =
                self.index.facts(&in_slot, u64::MAX)?.into_iter().partition(|it| incoming.contains(&it.main));
            self.renew(&again, &others);
            for Stored { main: id, fact: other, .. } in others {
                if self.leaving.contains(&other.handle) {
                    continue;
                }
                let replaced = replace && self.holds(id);
                if replaced {
                    self.plan.remove(self.file, id);
                    self.remove_details(&Handle::from(id), |_| true)?;
                    reply.replaced += 1;
                }
                let elsewhere = || self.state.files.iter().any(|(file, held)| file != self.file && held.contains(id));
                if (!replaced || elsewhere()) && !self.index.disputed.contains(&id) {
                    conflicts.push(other);
                }
            }
        }
        let count = conflicts.len();
        reply.conflicts = that_fit(conflicts.into_iter().take(MAX_CONFLICTS), MAX_LISTING_BYTES / 4);
        if reply.conflicts.len() < count {
            reply.warnings.push(format!("Only {} of {count} conflicts are listed.", reply.conflicts.len()));
        }
        Ok(())
    }

    /// A value that the writer stores again, after others came, moves to the end of the file and so is the newest.
    fn renew(&mut self, again: &[Stored], others: &[Stored]) {
        let age = |stored: &Stored| self.ages.get(&stored.main).copied();
        let newest = others.iter().filter_map(age).max();
        if !again.iter().filter_map(age).any(|own| Some(own) <= newest) {
            return;
        }
        let document = self.state.document(self.file);
        for id in again.iter().map(|stored| stored.main) {
            // A move would give a `ttl` to a value that is stored for good.
            if self.has_ttl && !self.lapses(id) {
                continue;
            }
            self.plan.remove(self.file, id);
            // To add the file's last clause at the end again would make no revision, so it is put in its own place.
            if let Some(last) = document.entries().next_back().filter(|last| last.id == id) {
                self.plan.restore(Row::of(self.file, document, last, Revision::ZERO));
            }
        }
    }

    /// Warns of the old values that `replace` leaves, though the writer may have meant them.
    fn warn_of_survivors(&self, batch: &Batch, reply: &mut RememberReply) -> Result<()> {
        let facts = || batch.entries.iter().map(|entry| &entry.fact);
        let incoming: HashSet<_> = facts().map(|fact| &fact.handle).chain(&self.leaving).collect();
        let spelt = |fact: &Fact| shape::slot_of(fact).map(|slot| (fact.r#type, format!("{slot:?}")));
        let replaced: HashSet<_> = facts().filter_map(spelt).collect();
        let (mut seen, mut warnings) = (HashSet::new(), Vec::new());
        for fact in facts().filter(|fact| shape::slot_hash(fact).is_some_and(|slot| seen.insert(slot))) {
            for Stored { fact: old, .. } in self.index.facts(&Filter::in_slot_of(fact), u64::MAX)? {
                let why = match spelt(&old) {
                    _ if incoming.contains(&old.handle) => continue,
                    Some(slot) if replaced.contains(&slot) => continue,
                    Some(_) => "its name is spelt differently",
                    None => "a relation can have many objects",
                };
                warnings.push(format!(
                    "`<<replace>>` left {:?}, since {why}. To remove it, give its handle, {}, to <<logic_forget>>; \
                     next time, give that in `<<replaces>>`.",
                    excerpt(&shape::line(&old)),
                    old.handle
                ));
            }
        }
        reply.warnings.extend(limited(warnings, MAX_SURVIVOR_WARNINGS));
        Ok(())
    }

    /// Warns of an attribute whose name is in use for a metric, and the reverse.
    fn compare_types(&self, batch: &Batch, reply: &mut RememberReply) -> Result<()> {
        let (mut seen, mut warnings) = (HashSet::new(), Vec::new());
        let facts = batch.entries.iter().map(|entry| &entry.fact);
        for fact in facts.filter(|fact| matches!(fact.r#type(), FactType::Attribute | FactType::Metric)) {
            let kind = fact.r#type();
            let name = fact.fields.get(1).and_then(Scalar::as_text).filter(|&name| seen.insert((kind, name)));
            if let Some(name) = name
                && let Some(usual) = self.index.first_use(name)?.filter(|&usual| usual != kind)
            {
                let (name, usual, kind) = (excerpt(name), usual.name(), kind.name());
                warnings.push(format!(
                    "{name:?} has the type {usual} elsewhere, and {kind} here. A lookup, a rule or `<<replace>>` sees \
                     only one of the two: forget this fact, and store it with the type {usual}."
                ));
            }
        }
        reply.warnings.extend(limited(warnings, MAX_TYPE_WARNINGS));
        Ok(())
    }

    fn remove_details(&mut self, handle: &Handle, goes: impl Fn(&Detail) -> bool) -> Result<()> {
        for (id, _) in self.index.details(handle)?.iter().filter(|(_, detail)| goes(detail)) {
            self.plan.remove(self.file, *id);
        }
        Ok(())
    }

    /// The clauses that the writer's file lists for a constraint.
    fn own_members(&self, handle: &Handle) -> Result<Vec<ClauseId>> {
        let details = self.index.details(handle)?;
        Ok(details.iter().filter(|(id, _)| self.holds(*id)).filter_map(|(_, detail)| member(detail)).collect())
    }

    fn lapses(&self, id: ClauseId) -> bool {
        self.state.marks.due(self.file, id).is_some()
    }

    fn holds(&self, id: ClauseId) -> bool {
        self.state.document(self.file).contains(id)
    }
}

/// The clauses that these constraints list, and that no other constraint of this file does.
pub fn exclusive_members(
    index: &Index,
    state: &State,
    file: &LayerFile,
    handles: &HashSet<Handle>,
) -> Result<Vec<ClauseId>> {
    let mut listed = index.memberships()?;
    listed.retain(|(id, _)| state.document(file).contains(*id));
    let (theirs, others): (Vec<_>, Vec<_>) =
        listed.iter().map(|(_, detail)| detail).partition(|it| handles.contains(&it.handle));
    let shared: HashSet<ClauseId> = others.into_iter().filter_map(member).collect();
    Ok(theirs.into_iter().filter_map(member).filter(|id| !shared.contains(id)).collect())
}
