//! The smallest model of the premises in which the conclusion, if there is one, is false.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::race::{Plan, Race};
use super::{Budget, Fault, Setting, Shortage};
use crate::model::Model;
use crate::proof::Proof;
use crate::syntax::Problem;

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
}

/// Searches `sizes` from the smallest, which is at least 1.
pub fn find_model(problem: &Problem, sizes: RangeInclusive<usize>, budget: &Budget) -> Result<ModelSearch, Fault> {
    assert!(*sizes.start() > 0 && !sizes.is_empty(), "a model has at least one individual");
    let setting = Setting::new(problem, budget);
    let plan = Plan {
        sizes: sizes.clone(),
        finder_share: 60,
        finder_bytes: budget.memory_bytes / 4 * 3,
        prover_bytes: budget.memory_bytes / 20,
        eprover: setting.eprover_between(budget.time / 4, budget.time / 2),
    };
    let mut race = Race::new(&setting, &setting.form.denial, plan);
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
    Ok(ModelSearch { outcome, ruled_out })
}
