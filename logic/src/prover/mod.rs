//! A saturation prover: superposition with the given-clause loop.
//!
//! Clauses wait in `Passive`. The one that is chosen is simplified by the active clauses, simplifies them in
//! turn, and is combined with all of them. The empty clause refutes the input. If none waits, and none was
//! dropped for its size, the input has a model.

mod index;
mod infer;
mod order;
pub(crate) mod relevance;
mod rewrite;
mod store;
mod strategy;
mod subsume;
mod tidy;
mod unify;

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::time::Instant;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::infer::{Inferences, Inferred, Partners};
use self::order::Order;
use self::rewrite::Rewriter;
use self::store::{Derivation, Id, State, Store};
use self::strategy::Passive;
pub(crate) use self::strategy::Strategy;
use self::subsume::{Redundancy, Subsumers};
use crate::clause::{ANSWER, Cell, InputClause, Literal, Symbols};
use crate::proof::Proof;
use crate::syntax::Problem;

/// No derived atom is larger, unless the input's own are. It bounds the depth of every recursion on terms.
const MAX_CELLS: usize = 4_000;
/// With at most this many input clauses, all of them are made active before any derived one.
const FEW_INPUTS: usize = 400;
/// Work between two looks at the clock, and so the least that a turn does.
const BATCH: usize = 16;
/// The first turn does this much, so that an easy problem gets the same proof however busy the machine is.
const FIRST_BATCH: usize = 128;

/// Counts the steps of all the provers of one search against their common limit.
pub(crate) struct Steps {
    taken: std::cell::Cell<u64>,
    pub limit: Option<u64>,
}

impl Steps {
    pub fn new(limit: Option<u64>) -> Self {
        Self { taken: 0.into(), limit }
    }

    pub fn taken(&self) -> u64 {
        self.taken.get()
    }

    pub fn are_spent(&self) -> bool {
        self.limit.is_some_and(|limit| self.taken() >= limit)
    }

    fn take(&self) -> Result<(), Stop> {
        if self.are_spent() {
            return Err(Stop::GaveUp);
        }
        self.taken.set(self.taken() + 1);
        Ok(())
    }
}

/// Why a prover has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// With the number of the empty clause.
    Refuted(u32),
    Saturated,
    /// Out of steps or of memory.
    GaveUp,
}

pub(crate) struct Prover<'a> {
    inputs: Vec<&'a InputClause>,
    inputs_read: usize,
    strategy: Strategy,
    steps: &'a Steps,
    max_bytes: usize,
    max_cells: usize,
    order: Order,
    store: Store,
    /// Inferred, and not yet simplified.
    fresh: VecDeque<Inferred>,
    passive: Passive,
    /// A passive clause for each hash, to drop repeats.
    waiting: FxHashMap<u64, Id>,
    /// The two parents of passive clauses. With one of them redundant, the child is too.
    parents: FxHashMap<Id, [Id; 2]>,
    partners: Partners,
    subsumers: Subsumers,
    rewriter: Rewriter,
    is_complete: bool,
    /// The clauses that are one answer literal.
    answers: Vec<Id>,
}

impl<'a> Prover<'a> {
    pub fn new(
        symbols: &Symbols,
        inputs: Vec<&'a InputClause>,
        strategy: Strategy,
        steps: &'a Steps,
        max_bytes: usize,
    ) -> Self {
        let largest = inputs.iter().flat_map(|clause| &clause.literals).map(|literal| literal.atom.len()).max();
        Self {
            order: Order::new(symbols, &inputs, strategy.unfolds),
            passive: Passive::new(&strategy, &inputs),
            max_cells: MAX_CELLS + 2 * largest.unwrap_or(0),
            inputs,
            inputs_read: 0,
            strategy,
            steps,
            max_bytes,
            store: Store::default(),
            fresh: VecDeque::new(),
            waiting: FxHashMap::default(),
            parents: FxHashMap::default(),
            partners: Partners::default(),
            subsumers: Subsumers::default(),
            rewriter: Rewriter::default(),
            is_complete: true,
            answers: Vec::new(),
        }
    }

    /// Works until the search ends, or until the time has come to let another one work.
    pub fn run(&mut self, until: Instant) -> Option<Stop> {
        while self.store.bytes + self.partners.bytes() + self.subsumers.bytes() + self.rewriter.bytes()
            <= self.max_bytes
        {
            let batch = if self.inputs_read == 0 { FIRST_BATCH } else { BATCH };
            if let Err(stop) = (0..batch).try_for_each(|_| self.advance()) {
                return Some(stop);
            } else if Instant::now() >= until {
                return None;
            }
        }
        Some(Stop::GaveUp)
    }

    pub fn proof(&self, empty_clause: u32, problem: &Problem, symbols: &Symbols) -> Proof {
        self.store.proof(empty_clause, problem, symbols)
    }

    /// The atoms of the answers so far, less those that a simpler or more general one has replaced.
    pub fn answers(&self) -> impl Iterator<Item = &[Cell]> {
        self.answers.iter().filter(|&&id| self.store.is_active(id)).map(|&id| &self.store[id].literals[0].atom[..])
    }

    fn advance(&mut self) -> Result<(), Stop> {
        if let Some(&input) = self.inputs.get(self.inputs_read) {
            self.inputs_read += 1;
            self.add_passive((input.literals.clone(), Derivation::Input(input.origin)), self.inputs.len() <= FEW_INPUTS)
        } else if let Some(inferred) = self.fresh.pop_front() {
            self.steps.take()?;
            self.add_passive(inferred, false)
        } else if let Some(given) = self.passive.pop(&self.store) {
            self.process(given)
        } else {
            Err(if self.is_complete { Stop::Saturated } else { Stop::GaveUp })
        }
    }

    /// Lets a new clause wait, unless the cheap simplifications leave nothing of it.
    fn add_passive(&mut self, (literals, derivation): Inferred, urgent: bool) -> Result<(), Stop> {
        let parents = match derivation {
            Derivation::Resolution(one, other) | Derivation::Superposition(one, other) => Some([one, other]),
            _ => None,
        };
        let first = self.store.add(tidy::tidy(literals, &self.order), derivation);
        match self.simplify(first, false)? {
            Some(id) if self.enqueue(id, urgent) => self.parents.extend(parents.map(|parents| (id, parents))),
            _ => self.store.truncate(first),
        }
        Ok(())
    }

    /// False if the same clause waits already.
    fn enqueue(&mut self, id: Id, urgent: bool) -> bool {
        let literals = &self.store[id].literals;
        let hash = FxBuildHasher.hash_one(literals);
        if let Some(twin) = self.waiting.get(&hash)
            && self.store[*twin].state == State::Passive
            && self.store[*twin].literals == *literals
        {
            // The twin now stands for both, so it must outlive its own parents.
            self.parents.remove(twin);
            return false;
        }
        let is_last = matches!(&literals[..], [only] if self.partners.refutes(only, &self.store));
        self.waiting.insert(hash, id);
        self.passive.push(id, &self.store[id], urgent || is_last);
        self.store.set_state(id, State::Passive);
        true
    }

    fn process(&mut self, chosen: Id) -> Result<(), Stop> {
        self.store.set_state(chosen, State::Retired);
        if self.parents.remove(&chosen).is_some_and(|parents| !parents.iter().all(|&id| self.store.is_active(id))) {
            return Ok(());
        }
        let Some(given) = self.simplify(chosen, true)? else { return Ok(()) };
        self.store.set_state(given, State::Active);
        let literals = &self.store[given].literals;
        if let [only] = &literals[..]
            && only.head() == ANSWER
        {
            self.answers.push(given);
        }
        let eligible = self.strategy.eligible(literals, &self.order);
        self.subsumers.add(given, literals);
        self.rewriter.add(given, &self.store, &self.order);
        self.partners.add(given, &self.store, &eligible, &self.order);
        self.simplify_others(given)?;

        let mut inferences = Inferences::new(&self.store, &self.order, &self.partners, self.max_cells);
        eligible.0.into_iter().for_each(|literal| inferences.draw(given, literal));
        inferences.apply_criteria(given);
        self.is_complete &= !inferences.dropped;
        self.fresh.extend(inferences.results);
        Ok(())
    }

    fn simplify_others(&mut self, given: Id) -> Result<(), Stop> {
        let mut victims = self.subsumers.victims(given, &self.store);
        victims.extend(self.rewriter.victims(given, &self.store, &self.order));
        for victim in victims {
            if !self.store.is_active(victim) {
                continue;
            }
            self.store.set_state(victim, State::Retired);
            match self.simplify(victim, true)? {
                Some(same) if same == victim => self.store.set_state(victim, State::Active),
                Some(simpler) => drop(self.enqueue(simpler, false)),
                None => {}
            }
        }
        Ok(())
    }

    /// The simplest form of a clause that is not active, or `None` if it is redundant.
    fn simplify(&mut self, mut id: Id, thoroughly: bool) -> Result<Option<Id>, Stop> {
        let mut is_normal = false;
        loop {
            let (store, literals) = (&self.store, &self.store[id].literals);
            if literals.is_empty() {
                return Err(Stop::Refuted(id));
            } else if tidy::is_tautology(literals) || literals.iter().any(|one| self.rewriter.is_rearrangement(one)) {
                return Ok(None);
            } else if literals.iter().any(|literal| literal.atom.len() > self.max_cells) {
                self.is_complete = false;
                return Ok(None);
            }
            let (simpler, derivation) = if let Some(simpler) = tidy::without_defined_variable(literals) {
                is_normal = false;
                (simpler, Derivation::EqualityResolution(id))
            } else if !std::mem::replace(&mut is_normal, true)
                && let Some((simpler, equations)) = self.rewriter.normalize(literals, store, &self.order)
            {
                (simpler, Derivation::Rewriting([id].into_iter().chain(equations).collect()))
            } else {
                let by_longer = || thoroughly.then(|| self.subsumers.by_longer_clauses(literals, store)).flatten();
                match self.subsumers.by_units(literals, store).or_else(by_longer) {
                    None => return Ok(Some(id)),
                    Some(Redundancy::Whole) => return Ok(None),
                    Some(Redundancy::Literal(at, by)) => (without(literals, at), Derivation::Resolution(id, by)),
                }
            };
            self.steps.take()?;
            id = self.store.add(tidy::tidy(simpler, &self.order), derivation);
        }
    }
}

fn without(literals: &[Literal], at: usize) -> Vec<Literal> {
    [&literals[..at], &literals[at + 1..]].concat()
}
