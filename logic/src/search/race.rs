//! Decides whether one set of clauses has a model, by letting several searches take turns.
//!
//! The search that has had the least of its share of the time goes next, so none starves another.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::{Setting, Shortage};
use crate::clause::InputClause;
use crate::eprover::{self, Eprover};
use crate::finder::{self, Finder};
use crate::model::Model;
use crate::proof::{Proof, Rule};
use crate::prover::{self, Prover, Strategy, relevance};

/// Turns grow from the shortest to the longest, so that an easy problem waits for no other search.
const SHORTEST_TURN: Duration = Duration::from_micros(500);
const LONGEST_TURN: Duration = Duration::from_millis(40);
/// With more clauses than this, the most relevant are also tried by themselves: first this many.
const FIRST_SELECTION: usize = 64;
/// The time that a selection gets for each of its clauses before a larger one replaces it.
const TIME_PER_SELECTED: Duration = Duration::from_micros(200);

/// How a race spends its time.
pub(super) struct Schedule {
    pub sizes: RangeInclusive<usize>,
    /// The model finder's share, where the provers have about 10 together.
    pub finder_share: u32,
    pub finder_bytes: usize,
    /// For each prover.
    pub prover_bytes: usize,
    /// When E starts, and when it must stop.
    pub eprover: Option<(Instant, Instant)>,
}

/// What is known so far.
#[derive(Default)]
pub(super) struct Findings {
    pub proof: Option<Proof>,
    pub model: Option<Model>,
    /// A proof by the model finder, which says less than one by inference.
    pub exhaustion: Option<Proof>,
    /// A prover ran out of inferences to make, so there is a model, though perhaps no finite one.
    pub is_saturated: bool,
}

impl Findings {
    pub fn has_model(&self) -> bool {
        self.model.is_some() || self.is_saturated
    }

    pub fn refutation(&self) -> Option<&Proof> {
        self.proof.as_ref().or(self.exhaustion.as_ref())
    }

    pub fn is_decided(&self) -> bool {
        self.has_model() || self.refutation().is_some()
    }
}

enum Runner<'a> {
    /// Made at its first turn.
    Prover(Strategy, Option<Box<Prover<'a>>>),
    Selection(Box<Selection<'a>>),
    Finder(Box<Finder<'a>>),
}

/// A prover on ever more of the most relevant clauses.
#[derive(Default)]
struct Selection<'a> {
    ranked: Vec<&'a InputClause>,
    count: usize,
    prover: Option<Prover<'a>>,
    time_left: Duration,
}

struct Lane<'a> {
    runner: Runner<'a>,
    share: u32,
    spent: Duration,
}

pub(super) struct Race<'a> {
    setting: &'a Setting<'a>,
    clauses: Vec<&'a InputClause>,
    schedule: Schedule,
    lanes: Vec<Lane<'a>>,
    eprover: Option<Eprover<'a>>,
    pub findings: Findings,
    pub spent: Duration,
    /// The smallest size that the finder has not ruled out.
    pub next_size: usize,
    pub finder_ran_out_of_memory: bool,
}

impl<'a> Race<'a> {
    /// A race on the premises and `goal`.
    pub fn new(setting: &'a Setting<'a>, goal: &'a [InputClause], schedule: Schedule) -> Self {
        let clauses = setting.form.with(goal);
        let finder = Finder::new(&setting.form.symbols, clauses.clone(), schedule.sizes.clone(), schedule.finder_bytes);
        let [first, second, third] = Strategy::PORTFOLIO.map(|strategy| Runner::Prover(strategy, None));
        let selection =
            (clauses.len() > FIRST_SELECTION && !goal.is_empty()).then(|| (Runner::Selection(Box::default()), 3));
        let runners = [(first, 5), (Runner::Finder(Box::new(finder)), schedule.finder_share), (second, 3), (third, 2)];
        Self {
            lanes: selection
                .into_iter()
                .chain(runners)
                .map(|(runner, share)| Lane { runner, share, spent: Duration::ZERO })
                .collect(),
            next_size: *schedule.sizes.start(),
            setting,
            clauses,
            schedule,
            eprover: None,
            findings: Findings::default(),
            spent: Duration::ZERO,
            finder_ran_out_of_memory: false,
        }
    }

    /// Whether any search could still add to the findings.
    pub fn is_running(&self) -> bool {
        !self.lanes.is_empty() || self.schedule.eprover.is_some()
    }

    pub fn is_finder_running(&self) -> bool {
        self.lanes.iter().any(|lane| matches!(lane.runner, Runner::Finder(_)))
    }

    pub fn shortage(&self) -> Shortage {
        match () {
            () if self.setting.steps.are_spent() => Shortage::Steps,
            () if Instant::now() < self.setting.deadline => Shortage::Memory,
            () => Shortage::Time,
        }
    }

    /// Takes turns until `until`, while any search runs and `go_on` holds.
    pub fn run(&mut self, until: Instant, go_on: impl Fn(&Self) -> bool) {
        while self.is_running() && go_on(self) && Instant::now() < until.min(self.setting.deadline) {
            self.turn();
        }
    }

    pub fn turn(&mut self) {
        let start = Instant::now();
        let length = (self.spent / 8).clamp(SHORTEST_TURN, LONGEST_TURN);
        let until = (start + length).min(self.setting.deadline);
        let next = (0..self.lanes.len()).min_by_key(|&at| self.lanes[at].spent / self.lanes[at].share);
        if let Some(at) = next {
            let mut lane = self.lanes.remove(at);
            if self.advance(&mut lane.runner, until) {
                lane.spent += start.elapsed();
                self.lanes.insert(at, lane);
            }
        }
        self.attend_to_eprover(if next.is_none() { until - start.min(until) } else { Duration::ZERO });
        self.retire_needless();
        self.spent += start.elapsed();
    }

    /// Whether the runner wants another turn.
    fn advance(&mut self, runner: &mut Runner<'a>, until: Instant) -> bool {
        match runner {
            Runner::Prover(strategy, prover) => {
                let prover = prover.get_or_insert_with(|| Box::new(self.prover(self.clauses.clone(), *strategy)));
                let stop = prover.run(until);
                self.findings.is_saturated |= stop == Some(prover::Stop::Saturated);
                self.note_proof(prover, stop);
                stop.is_none()
            }
            Runner::Selection(selection) => self.advance_selection(selection, until),
            Runner::Finder(finder) => {
                let stop = finder.run(until);
                self.next_size = finder.size;
                stop.map(|stop| self.note_finder(stop)).is_none()
            }
        }
    }

    fn advance_selection(&mut self, selection: &mut Selection<'a>, until: Instant) -> bool {
        if selection.count == 0 {
            selection.ranked = relevance::ranked(&self.setting.form.symbols, &self.clauses);
        }
        let prover = selection.prover.get_or_insert_with(|| {
            selection.count = (4 * selection.count).max(FIRST_SELECTION).min(selection.ranked.len());
            selection.time_left = TIME_PER_SELECTED * selection.count as u32;
            self.prover(selection.ranked[..selection.count].to_vec(), Strategy::PORTFOLIO[0])
        });
        let start = Instant::now();
        let stop = prover.run(until);
        self.note_proof(prover, stop);
        selection.time_left = selection.time_left.saturating_sub(start.elapsed());
        // With all the clauses it would only repeat another lane's work.
        let can_grow = selection.count < selection.ranked.len() && 4 * selection.count < self.clauses.len();
        if can_grow && (stop.is_some() || selection.time_left.is_zero()) {
            selection.prover = None;
        }
        selection.count < self.clauses.len() && (stop.is_none() || can_grow)
    }

    fn prover(&self, clauses: Vec<&'a InputClause>, strategy: Strategy) -> Prover<'a> {
        Prover::new(&self.setting.form.symbols, clauses, strategy, &self.setting.steps, self.schedule.prover_bytes)
    }

    fn note_proof(&mut self, prover: &Prover, stop: Option<prover::Stop>) {
        if let Some(prover::Stop::Refuted(empty)) = stop {
            self.findings.proof = Some(prover.proof(empty, self.setting.problem, &self.setting.form.symbols));
        }
    }

    fn note_finder(&mut self, stop: finder::Stop) {
        match stop {
            finder::Stop::Found(model) => self.findings.model = Some(*model),
            // A caller who counts the steps of a proof is not given one that has no steps to count.
            finder::Stop::NoneAtAll(..) if self.setting.steps.limit.is_some() => {}
            finder::Stop::NoneAtAll(size, blamed) => {
                self.findings.exhaustion =
                    Some(Proof::in_one_step(self.setting.problem, blamed, Rule::Exhaustion(size)));
            }
            finder::Stop::TooLarge => self.finder_ran_out_of_memory = true,
            finder::Stop::NoneOfTheseSizes => {}
        }
    }

    fn attend_to_eprover(&mut self, wait: Duration) {
        let Some((start, end)) = self.schedule.eprover else { return };
        let (now, setting) = (Instant::now(), self.setting);
        if self.eprover.is_none() && now < start && !self.lanes.is_empty() {
            return;
        }
        if self.eprover.is_none() && !self.findings.is_decided() {
            self.eprover = setting.budget.eprover.and_then(|command| {
                let (symbols, time) = (&setting.form.symbols, end.saturating_duration_since(now));
                let max_bytes = setting.budget.memory_bytes / 2;
                Eprover::start(command(), setting.problem, symbols, self.clauses.clone(), time, max_bytes).ok()
            });
        }
        match self.eprover.as_mut().map_or(Some(eprover::Stop::GaveUp), |eprover| eprover.poll(wait)) {
            None if now < end => return,
            Some(eprover::Stop::Refuted(proof)) => self.findings.proof = self.findings.proof.take().or(Some(proof)),
            Some(eprover::Stop::Saturated) => self.findings.is_saturated = true,
            None | Some(eprover::Stop::GaveUp) => {}
        }
        (self.eprover, self.schedule.eprover) = (None, None);
    }

    /// After a saturation only a model can add anything, and after an exhaustion only a proof by inference.
    fn retire_needless(&mut self) {
        let findings = &self.findings;
        if findings.is_decided() {
            (self.eprover, self.schedule.eprover) = (None, None);
        }
        let is_needed = |lane: &Lane| match lane.runner {
            _ if findings.proof.is_some() || findings.model.is_some() => false,
            Runner::Finder(_) => true,
            _ => !findings.is_saturated,
        };
        self.lanes.retain(is_needed);
    }
}
