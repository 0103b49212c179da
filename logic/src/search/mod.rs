//! The two questions that can be asked of a problem, and what they may spend.

mod answers;
pub(crate) mod conflict;
mod judge;
mod models;
mod race;

use std::process::Command;
use std::time::{Duration, Instant};

pub use self::answers::Answer;
pub(crate) use self::answers::MAX_ANSWERS;
pub use self::conflict::Conflict;
pub use self::judge::{Judgement, Verdict, prove};
pub use self::models::{ModelOutcome, ModelSearch, find_models};
use crate::clausify::ClauseForm;
use crate::model::Model;
use crate::prover::Steps;
use crate::syntax::{Formula, Problem};

/// What a search may spend.
#[derive(Clone, Copy)]
pub struct Budget {
    pub time: Duration,
    /// A cap on the built-in prover's inferences. E cannot be held to it, so with one E is not asked.
    pub steps: Option<u64>,
    pub memory_bytes: usize,
    /// Makes the command that runs E, with no arguments. If it cannot be started, the search goes on without.
    pub eprover: Option<fn() -> Command>,
    /// Makes the command that runs z3 in this many bytes, with no arguments, if there is a z3. Arithmetic needs it.
    pub z3: Option<fn(usize) -> Option<Command>>,
}

impl Budget {
    /// With 1 GiB, any number of steps, and neither E nor z3.
    pub fn new(time: Duration) -> Self {
        Self { time, steps: None, memory_bytes: 1 << 30, eprover: None, z3: None }
    }
}

/// What a search ran out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    Time,
    Steps,
    /// Or of sizes to try: it stopped early because every way on was too large.
    Memory,
    /// z3 gave up, or gave a model that could not be confirmed.
    Method,
}

/// Why a search gives no answer at all.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the model finder made a model in which `{0}` is false")]
    FalseModel(String),
    #[error("arithmetic needs the solver z3, which is not installed")]
    NoSolver,
    #[error("z3 failed: {0}")]
    Solver(String),
}

/// The clauses of the premises and of the negated conclusion. An arithmetic problem has none.
pub fn clause_form(problem: &Problem) -> Vec<Formula> {
    if problem.arithmetic.is_some() {
        return Vec::new();
    }
    let form = ClauseForm::of(problem);
    form.with(&form.denial).into_iter().map(|clause| form.symbols.formula(&clause.literals)).collect()
}

/// What the races of one search share.
struct Setting<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    form: ClauseForm,
    steps: Steps,
    start: Instant,
    deadline: Instant,
}

impl<'a> Setting<'a> {
    fn new(problem: &'a Problem, budget: &'a Budget) -> Self {
        let start = Instant::now();
        let (form, steps) = (ClauseForm::of(problem), Steps::new(budget.steps));
        Self { problem, budget, form, steps, start, deadline: start + budget.time }
    }

    /// `from` and `to` as times, if E may be asked at all.
    fn eprover_between(&self, from: Duration, to: Duration) -> Option<(Instant, Instant)> {
        (self.budget.eprover.is_some() && self.budget.steps.is_none()).then(|| (self.start + from, self.start + to))
    }

    /// The end of a wait for something that would improve an answer which is known already.
    fn grace(&self, longest: Duration) -> Instant {
        (Instant::now() + longest.min(self.budget.time / 2)).min(self.deadline)
    }

    /// The model, once the formulas themselves confirm that it satisfies the premises and not the conclusion.
    fn checked(&self, model: Model) -> Result<Model, Fault> {
        let model = model.with_numerals_in_place();
        let premises = self.problem.premises.iter().map(|premise| premise.closed(Formula::All));
        let denial = self.problem.conclusion.iter().map(|conclusion| conclusion.closed(Formula::Exists).negated());
        premises
            .chain(denial)
            .find(|formula| !model.satisfies(formula))
            .map_or(Ok(model), |false_one| Err(Fault::FalseModel(false_one.to_string())))
    }
}
