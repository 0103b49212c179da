//! Runs rules over local relations until they add no row. Each combination of rows is joined once:
//! a rule remembers how many rows of each relation it has seen, and joins only those that are new.

use std::ops::Range;

use crate::answers::{Need, Truth};
use crate::engine::{Engine, Result, Stop};
use crate::join::Run;
use crate::order::Setting;
use crate::plan::{Plan, Wanted};
use crate::program::{Atom, Goal, PredicateId, Rule, Slot, Source};
use crate::relation::{Relation, Shared};
use crate::rows::Rows;
use crate::value::Value;

/// The first relation lists the calls, and the second holds their answers.
pub(super) const CALLS: usize = 0;
pub(super) const ANSWERS: usize = 1;

/// A recursion that makes new values is taken to be endless after this many rounds, and one for each fact.
const ENDLESS_ROUNDS: usize = 64;
/// The same, if it has a test or calls a rule, which might stop it.
const ENDLESS_TESTED_ROUNDS: usize = 20_000;

/// Rules over local relations, each with the relation that it adds to.
pub(super) struct Rewritten {
    pub relations: Vec<Local>,
    pub rules: Vec<(usize, Rule)>,
    /// Which values of a call's key go into [`CALLS`].
    pub key: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub width: usize,
    /// It lists calls, which are true whatever becomes of their answers.
    pub is_demand: bool,
}

pub(crate) struct Fixpoint {
    id: PredicateId,
    key: Vec<usize>,
    pub(super) relations: Vec<Shared>,
    pub(super) clauses: Vec<Clause>,
}

pub(super) struct Clause {
    pub target: usize,
    pub rule: Rule,
    pub record: Option<Record>,
    lists_calls: bool,
    /// A row that is derived a second time ends the evaluation.
    is_single: bool,
    /// For each goal that reads a local relation, the rows that it has seen.
    seen: Vec<(usize, Range<usize>)>,
    /// For each such goal, the plan that starts from its new rows, and the sizes that it was made for.
    plans: Vec<Option<(u32, Plan)>>,
}

/// A row for each use of a rule: the row that it derived, those that the traced goals matched, and
/// the values of some slots.
pub(super) struct Record {
    pub traced: Vec<usize>,
    pub slots: Vec<Slot>,
    pub rows: Rows,
}

impl Record {
    pub fn new(traced: Vec<usize>, slots: Vec<Slot>) -> Self {
        Self { rows: Rows::new(1 + traced.len() + slots.len()), traced, slots }
    }
}

pub(super) fn local_of(goal: &Goal) -> Option<usize> {
    if let Goal::Call(Atom { source: Source::Local(local), .. }) = goal { Some(*local) } else { None }
}

impl Fixpoint {
    pub(super) fn new(id: PredicateId, rewritten: Rewritten) -> Self {
        let clause = |(target, rule): (usize, Rule)| {
            let locals = (0..rule.body.len()).filter(|&goal| local_of(&rule.body[goal]).is_some());
            let seen: Vec<_> = locals.map(|goal| (goal, 0..0)).collect();
            let (lists_calls, plans) = (rewritten.relations[target].is_demand, seen.iter().map(|_| None).collect());
            Clause { target, rule, record: None, lists_calls, is_single: false, plans, seen }
        };
        Self {
            id,
            key: rewritten.key,
            relations: rewritten.relations.iter().map(|local| Relation::shared(Rows::new(local.width))).collect(),
            clauses: rewritten.rules.into_iter().map(clause).collect(),
        }
    }

    pub fn allow_one_proof(&mut self) {
        self.clauses.iter_mut().for_each(|clause| clause.is_single = !clause.lists_calls);
    }

    pub fn answers(&self) -> &Shared {
        &self.relations[ANSWERS]
    }

    pub fn bytes(&self) -> usize {
        self.relations.iter().skip(ANSWERS + 1).map(|relation| relation.borrow().rows.bytes()).sum()
    }

    /// Where each relation's rows start if all are numbered in one sequence.
    pub(super) fn offsets(&self) -> Vec<u32> {
        let start =
            |next: &mut u32, relation: &Shared| Some(std::mem::replace(next, *next + relation.borrow().len() as u32));
        self.relations.iter().scan(0, start).collect()
    }

    pub(super) fn row_count(&self) -> usize {
        self.relations.iter().map(|relation| relation.borrow().len()).sum()
    }

    /// Finds the answers of more calls.
    pub fn extend(&mut self, engine: &Engine, keys: &Rows, truth: Truth) -> Result<()> {
        self.relations[CALLS].borrow_mut().insert_all(keys, |key, column| key[self.key[column]]);
        let analysed = engine.group(self.id);
        let is_test = |goal: &Goal| matches!(goal, Goal::Test(..) | Goal::Compare(..) | Goal::Outside { .. });
        let is_tested = analysed.depth > 0 || analysed.group.goals().any(is_test);
        let patience = if is_tested { ENDLESS_TESTED_ROUNDS } else { ENDLESS_ROUNDS };
        let rounds = if analysed.grows { patience + engine.count_facts(&analysed.rests_on)? } else { usize::MAX };
        for _ in 0..rounds {
            let mut has_joined = false;
            for clause in &mut self.clauses {
                for place in 0..clause.seen.len() {
                    has_joined |= clause.join_new_rows(place, self.id, engine, &self.relations, truth)?;
                }
            }
            if !has_joined {
                return Ok(());
            }
        }
        Err(Stop::Unsupported)
    }
}

impl Clause {
    /// False if the goal has no new rows.
    fn join_new_rows(
        &mut self,
        place: usize,
        id: PredicateId,
        engine: &Engine,
        locals: &[Shared],
        truth: Truth,
    ) -> Result<bool> {
        let Self { target, rule, record, seen, plans, is_single, .. } = self;
        let goal = seen[place].0;
        let new = seen[place].1.end..local_of(&rule.body[goal]).map_or(0, |local| locals[local].borrow().len());
        if new.is_empty() {
            return Ok(false);
        }
        seen[place].1 = new.clone();
        if seen.iter().all(|(_, rows)| !rows.is_empty()) {
            let size: u32 = seen.iter().map(|(_, rows)| rows.len().ilog2() / 3).sum();
            let plan = match &mut plans[place] {
                Some((planned, plan)) if planned.abs_diff(size) <= 1 => plan,
                stale => {
                    let (traced, more) =
                        record.as_ref().map_or((&[][..], &[][..]), |it| (&it.traced[..], &it.slots[..]));
                    let wanted = Wanted { slots: &[&rule.head, more].concat(), traced, proofs: *is_single };
                    let setting =
                        Setting { locals, part: Some((goal, new.len())), is_repeated: true, members_move: false };
                    let plan = engine.plan(rule, &wanted, setting)?;
                    engine.note_plan(id, &plan);
                    &mut stale.insert((size, plan)).1
                }
            };
            let run = Run { locals, parts: seen, need: Need { order: false, proofs: *is_single }, truth };
            engine.run(plan, &run, &mut |frames| {
                let mut relation = locals[*target].borrow_mut();
                let Some(record) = record else {
                    let all = relation.len() + frames.len();
                    relation.insert_all(frames, |frame, column| rule.head[column].value(frame));
                    let is_repeated = *is_single && relation.len() < all;
                    return if is_repeated { Err(Stop::Unsupported) } else { engine.check_size(&relation.rows) };
                };
                for frame in frames.iter() {
                    let (row, _) = relation.insert(rule.head.iter().map(|slot| slot.value(frame)));
                    let matched = frame[rule.variables..].iter().copied();
                    record.rows.push(
                        [Value(row)].into_iter().chain(matched).chain(record.slots.iter().map(|it| it.value(frame))),
                    );
                }
                engine.check_size(&record.rows)
            })?;
        }
        seen[place].1.start = 0;
        Ok(true)
    }
}
