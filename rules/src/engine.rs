//! The engine's state, and what it asks of its host.

use std::cell::{Cell, RefCell, RefMut};
use std::cmp::Ordering;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::answers::{Need, Table, Truth};
use crate::facts::{Facts, FactsId};
use crate::modes::Analysed;
use crate::program::{Group, PredicateId, Source};
use crate::relation::Shared;
use crate::rows::Rows;
use crate::value::{Terms, Value};

/// Why a call has no answers to give.
#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    /// It needs a term, a number or an amount of memory that only the host can deal with.
    Unsupported,
    /// The host asked for it.
    Interrupted,
    /// The predicate with this label has no best value, since it improves each time round these nodes.
    EndlessCycle(Value, Vec<Vec<Value>>),
}

pub type Result<T> = std::result::Result<T, Stop>;

/// Its methods may call the engine again, but must not change its facts.
pub trait Host {
    /// All of a list of facts, in order.
    fn facts(&self, engine: &Engine, id: FactsId) -> Result<Rows>;
    /// Adds the outputs of each solution of a [`crate::Goal::Outside`] to `outputs`, in order. It may
    /// leave out those that differ from `wanted`.
    fn solve(
        &self,
        engine: &Engine,
        name: Value,
        inputs: &[Value],
        wanted: Option<&[Value]>,
        outputs: &mut Rows,
    ) -> Result<()>;
    /// The standard order of terms.
    fn compare(&self, terms: &Terms, left: Value, right: Value) -> Result<Ordering>;
    /// If two terms have different keys, those are in the terms' order.
    fn order_key(&self, terms: &Terms, value: Value) -> Option<u128>;
    /// Called many times a second.
    fn poll(&self) -> Result<()>;
}

/// How a predicate's answers were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Join,
    /// Rounds that each join only what the last one found.
    Rounds,
    /// A search from the bound arguments.
    Search,
    /// The strongly connected components of a graph.
    Components,
    BestValue,
    WellFounded,
    /// They were left from an earlier query.
    Kept,
}

/// What one predicate has cost this query.
#[derive(Clone, Debug)]
pub struct Work {
    pub predicate: PredicateId,
    pub label: Value,
    pub method: Method,
    /// For each of its joins, what it read, in the order chosen.
    pub joins: Vec<Vec<Source>>,
    pub rows: usize,
    /// With the predicates that it calls.
    pub time: Duration,
}

/// What the user should hear of, besides the answers.
#[derive(Clone, Debug)]
pub enum Remark {
    /// An aggregate, with this `on_repeat`, counted this row more than once.
    Repeated(Value, Vec<Value>),
    /// This answer of the predicate with this label is neither true nor false.
    Undefined(Value, Vec<Value>),
}

/// Guesses for one call, where a cost is a number of rows looked at.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    pub answers: f64,
    /// Of a depth-first reading. Infinite if that may never end, or may take what is undefined for false.
    pub cost_as_written: f64,
}

pub struct Engine {
    pub(crate) host: Box<dyn Host>,
    pub(crate) terms: RefCell<Terms>,
    facts: RefCell<Facts>,
    groups: RefCell<Vec<Rc<Analysed>>>,
    group_numbers: RefCell<FxHashMap<Group, usize>>,
    pub(crate) kept: RefCell<Kept>,
    pub(crate) query: RefCell<Query>,
    /// The labels of the predicates being evaluated, innermost last.
    running: RefCell<Vec<Value>>,
    facts_changed: Cell<bool>,
    /// The most that one set of rows may take, and that all those kept between queries may.
    max_bytes: usize,
}

pub(crate) type Found = (Rc<Rows>, Vec<Remark>);

/// Answers that outlive the call that found them.
#[derive(Default)]
pub(crate) struct Kept {
    pub tables: FxHashMap<(PredicateId, Vec<usize>, Truth), Rc<RefCell<Table>>>,
    pub results: FxHashMap<(PredicateId, Vec<Value>, Need), Found>,
    /// For each group that has any, the versions of the facts that they rest on.
    versions: FxHashMap<usize, Vec<Option<u64>>>,
    /// Bytes added since the size of all was last taken.
    growth: usize,
}

#[derive(Default)]
pub(crate) struct Query {
    pub work: Vec<Work>,
    pub remarks: Vec<Remark>,
    /// An aggregate has remarked on a repeat. Tables keep no remarks, so those that it may be in are not kept either.
    pub has_repeat: bool,
    pub estimates: FxHashMap<(PredicateId, Vec<usize>), Estimate>,
}

/// Evaluation recurses once for each level of groups, on the host's stack.
const MAX_DEPTH: usize = 150;

impl Engine {
    pub fn new(host: Box<dyn Host>, max_bytes: usize) -> Self {
        Self {
            host,
            max_bytes,
            terms: RefCell::default(),
            facts: RefCell::default(),
            groups: RefCell::default(),
            group_numbers: RefCell::default(),
            kept: RefCell::default(),
            query: RefCell::default(),
            running: RefCell::default(),
            facts_changed: Cell::new(false),
        }
    }

    pub fn terms(&self) -> RefMut<'_, Terms> {
        self.terms.borrow_mut()
    }

    /// Unlike [`Self::terms`], this may be called from [`Host::poll`].
    pub fn with_terms<T>(&self, read: impl FnOnce(&Terms) -> Result<T>) -> Result<T> {
        read(&*self.terms.try_borrow().map_err(|_| Stop::Unsupported)?)
    }

    /// The group's number. An equal group has the same, and so shares the answers that are kept.
    pub fn define(&self, group: Group) -> Result<usize> {
        if let Some(&known) = self.group_numbers.borrow().get(&group) {
            return Ok(known);
        }
        let analysed = self.analyse(group.clone());
        if analysed.depth > MAX_DEPTH {
            return Err(Stop::Unsupported);
        }
        let mut groups = self.groups.borrow_mut();
        self.group_numbers.borrow_mut().insert(group, groups.len());
        groups.push(Rc::new(analysed));
        Ok(groups.len() - 1)
    }

    pub fn label(&self, predicate: PredicateId) -> Value {
        self.group(predicate).group.members[predicate.member].label
    }

    /// How many facts the engine has a copy of, if it has one.
    pub fn copied_facts(&self, id: FactsId) -> Option<usize> {
        self.facts.borrow().count(id)
    }

    pub fn copy_facts(&self, id: FactsId, rows: Rows) {
        self.change_facts().set(id, rows);
    }

    pub fn add_fact(&self, id: FactsId, fact: &[Value]) {
        self.change_facts().change(id, true, fact);
    }

    pub fn remove_fact(&self, id: FactsId, fact: &[Value]) {
        self.change_facts().change(id, false, fact);
    }

    /// For any other change. The host is asked for the facts when they are next needed.
    pub fn forget_facts(&self, id: FactsId) {
        self.change_facts().forget(id);
    }

    /// The changes from now until [`Self::end_trial`] will be taken back. Trials nest.
    pub fn begin_trial(&self) {
        self.facts.borrow_mut().begin_trial();
    }

    pub fn end_trial(&self) {
        self.change_facts().end_trial();
    }

    /// Whether most terms are left from facts and queries of the past, so that a new engine would be far smaller.
    pub fn is_bloated(&self) -> bool {
        const TOLERATED_TERMS: usize = 1 << 20;
        let terms = self.terms.borrow().count();
        terms > TOLERATED_TERMS && terms > 4 * self.facts.borrow().values()
    }

    /// The label of the predicate that is being evaluated.
    pub fn running(&self) -> Option<Value> {
        self.running.borrow().last().copied()
    }

    pub fn work(&self) -> Vec<Work> {
        self.query.borrow().work.clone()
    }

    pub fn take_remarks(&self) -> Vec<Remark> {
        std::mem::take(&mut self.query.borrow_mut().remarks)
    }

    pub fn end_query(&self) {
        let Query { work, has_repeat, .. } = self.query.take();
        if !work.is_empty() {
            self.discard(|group, _| group.is_volatile || group.is_doubtful || has_repeat && group.may_repeat);
            self.fit_memory(self.max_bytes);
        }
    }

    pub(crate) fn group(&self, predicate: PredicateId) -> Rc<Analysed> {
        self.groups.borrow()[predicate.group].clone()
    }

    pub(crate) fn facts(&self, id: FactsId) -> Result<Shared> {
        if self.copied_facts(id).is_none() {
            let rows = self.host.facts(self, id)?;
            self.facts.borrow_mut().set(id, rows);
        }
        self.facts.borrow_mut().relation(id).ok_or(Stop::Unsupported)
    }

    pub(crate) fn check_size(&self, rows: &Rows) -> Result<()> {
        self.check_bytes(rows.bytes())
    }

    pub(crate) fn check_bytes(&self, bytes: usize) -> Result<()> {
        if bytes > self.max_bytes { Err(Stop::Unsupported) } else { Ok(()) }
    }

    /// Runs a call from the host, with only those kept answers that are still true.
    pub(crate) fn serve<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.facts_changed.take() {
            self.query.borrow_mut().estimates.clear();
            self.discard(|group, versions| self.versions(group) != versions);
        }
        if self.kept.borrow().growth > self.max_bytes && self.running().is_none() {
            self.fit_memory(2 * self.max_bytes);
        }
        call()
    }

    /// Runs `evaluate`, which gives a count of rows, and adds that and its time to the predicate's [`Work`].
    pub(crate) fn measure(
        &self,
        id: PredicateId,
        method: Method,
        evaluate: impl FnOnce() -> Result<usize>,
    ) -> Result<()> {
        let started = Instant::now();
        self.running.borrow_mut().push(self.label(id));
        self.with_work(id, |work| work.method = method);
        let rows = evaluate();
        self.running.borrow_mut().pop();
        self.with_work(id, |work| {
            work.rows += rows.as_ref().unwrap_or(&0);
            work.time += started.elapsed();
        });
        rows.map(drop)
    }

    pub(crate) fn with_work(&self, predicate: PredicateId, change: impl FnOnce(&mut Work)) {
        let all = &mut self.query.borrow_mut().work;
        let place = all.iter().rposition(|work| work.predicate == predicate).unwrap_or_else(|| {
            let (label, method) = (self.label(predicate), Method::Kept);
            all.push(Work { predicate, label, method, joins: Vec::new(), rows: 0, time: Duration::ZERO });
            all.len() - 1
        });
        change(&mut all[place]);
    }

    /// Notes that more answers of a predicate are kept.
    pub(crate) fn keep(&self, predicate: PredicateId, bytes: usize) {
        let mut kept = self.kept.borrow_mut();
        kept.growth += bytes;
        let versions = self.versions(&self.group(predicate));
        // Facts are copied when they are first read, so a later call may have read more of them.
        kept.versions.insert(predicate.group, versions);
    }

    fn change_facts(&self) -> RefMut<'_, Facts> {
        self.facts_changed.set(true);
        self.facts.borrow_mut()
    }

    fn versions(&self, group: &Analysed) -> Vec<Option<u64>> {
        let facts = self.facts.borrow();
        group.rests_on.iter().map(|&id| facts.version(id)).collect()
    }

    /// Drops the kept answers of each group that `is_stale` picks.
    fn discard(&self, is_stale: impl Fn(&Analysed, &[Option<u64>]) -> bool) {
        let (groups, mut kept) = (self.groups.borrow(), self.kept.borrow_mut());
        let Kept { tables, results, versions, .. } = &mut *kept;
        let before = versions.len();
        versions.retain(|&group, versions| !is_stale(&groups[group], versions));
        if versions.len() < before {
            tables.retain(|key, _| versions.contains_key(&key.0.group));
            results.retain(|key, _| versions.contains_key(&key.0.group));
        }
    }

    /// Drops the tables, and if need be the results too, so that what is kept fits.
    fn fit_memory(&self, max_bytes: usize) {
        let mut kept = self.kept.borrow_mut();
        if std::mem::take(&mut kept.growth) == 0 {
            return;
        }
        let results: usize = kept.results.values().map(|(rows, _)| rows.bytes()).sum();
        if results + kept.tables.values().map(|table| table.borrow().bytes()).sum::<usize>() > max_bytes {
            kept.tables.clear();
        }
        if results > max_bytes {
            kept.results.clear();
        }
    }
}
