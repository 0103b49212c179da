//! The smallest model of the premises in which the conclusion, if there is one, is false.

use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use super::judge::conflict_behind;
use super::race::{Race, Schedule};
use super::{Budget, Conflict, Fault, Setting, Shortage};
use crate::arithmetic;
use crate::clause::ANSWER;
use crate::finder::{Finder, Stop};
use crate::model::Model;
use crate::proof::Proof;
use crate::syntax::{Problem, Role};

/// Once every size asked for is ruled out: for a proof that all others are too.
const PROOF_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub enum ModelOutcome {
    Found(Model),
    /// There is no model of any size.
    Impossible(Proof),
    /// No size asked for has one.
    NoneOfTheseSizes {
        /// Whether some other size, perhaps an infinite one, is known to.
        exists_elsewhere: bool,
    },
    Unfinished(Shortage),
}

#[derive(Clone, Debug)]
pub struct ModelSearch {
    pub outcome: ModelOutcome,
    /// The sizes that were searched and have no model.
    pub ruled_out: Range<usize>,
    /// The models after the first, where several were asked for.
    pub further: Vec<Model>,
    /// Fewer were found than were asked for, and any other of these sizes only renumbers the individuals of one.
    pub has_all: bool,
    pub conflict: Option<Conflict>,
    /// Nobody chose the kind of numbers, and whether there is a model depends on it.
    pub differs_with_other_numbers: bool,
}

impl ModelSearch {
    pub(crate) fn of(outcome: ModelOutcome, ruled_out: Range<usize>) -> Self {
        Self {
            outcome,
            ruled_out,
            further: Vec::new(),
            has_all: false,
            conflict: None,
            differs_with_other_numbers: false,
        }
    }
}

/// Looks for up to `count` different models. It searches `sizes` from the smallest, which is at least 1.
pub fn find_models(
    problem: &Problem,
    sizes: RangeInclusive<usize>,
    count: usize,
    budget: &Budget,
) -> Result<ModelSearch, Fault> {
    assert!(*sizes.start() > 0 && !sizes.is_empty(), "a model has at least one individual");
    if let Some(sorted) = &problem.arithmetic {
        return arithmetic::find_models(problem, sorted, sizes, count, budget);
    }
    let setting = Setting::new(problem, budget);
    let schedule = Schedule {
        sizes: sizes.clone(),
        finder_share: 60,
        finder_bytes: budget.memory_bytes / 4 * 3,
        prover_bytes: budget.memory_bytes / 20,
        eprover: setting.eprover_between(budget.time / 4, budget.time / 2),
    };
    let mut race = Race::new(&setting, &setting.form.denial, schedule);
    race.run(setting.deadline, |race| race.is_finder_running() || race.finder_ran_out_of_memory);
    race.run(setting.grace(PROOF_TIME), |race| !race.findings.is_decided());

    let ruled_out = *sizes.start()..race.next_size;
    let found = std::mem::take(&mut race.findings);
    let outcome = match (found.model, found.proof.or(found.exhaustion)) {
        (Some(model), _) => ModelOutcome::Found(setting.checked(model)?),
        (None, Some(proof)) => ModelOutcome::Impossible(proof),
        _ if ruled_out.end > *sizes.end() => ModelOutcome::NoneOfTheseSizes { exists_elsewhere: found.is_saturated },
        _ if race.finder_ran_out_of_memory => ModelOutcome::Unfinished(Shortage::Memory),
        _ => ModelOutcome::Unfinished(Shortage::Time),
    };
    drop(race);
    let mut search = ModelSearch::of(outcome, ruled_out);
    match &search.outcome {
        ModelOutcome::Impossible(proof) => search.conflict = conflict_behind(&setting, proof),
        ModelOutcome::Found(first) if count > 1 => {
            (search.further, search.has_all) = further_models(&setting, first, *sizes.end(), count - 1)?;
        }
        _ => {}
    }
    Ok(search)
}

/// Up to `count` models besides `first`, and whether the search ran out of them.
fn further_models(setting: &Setting, first: &Model, largest: usize, count: usize) -> Result<(Vec<Model>, bool), Fault> {
    let form = &setting.form;
    // More individuals add nothing to a model of propositions alone.
    let mut own = form.symbols.all.iter().skip(ANSWER as usize + 1);
    let is_propositional = own.len() > 0 && own.all(|symbol| symbol.role == Role::Predicate && symbol.arity == 0);
    let sizes = first.size..=if is_propositional { first.size } else { largest };
    let mut finder = Finder::new(&form.symbols, form.with(&form.denial), sizes, setting.budget.memory_bytes / 4 * 3);
    let mut models = Vec::new();
    while models.len() < count && Instant::now() < setting.deadline {
        match finder.run(setting.deadline) {
            Some(Stop::Found(model)) => {
                let model = setting.checked(*model)?;
                if model != *first && !models.contains(&model) {
                    models.push(model);
                }
                finder.exclude_model();
            }
            Some(Stop::NoneOfTheseSizes | Stop::NoneAtAll(..)) => return Ok((models, true)),
            Some(Stop::TooLarge) | None => break,
        }
    }
    Ok((models, false))
}
