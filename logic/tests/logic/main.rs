//! The library through its public interface. The oracles here share no code with it but the syntax tree.

mod arithmetic;
mod files;
mod oracle;
mod problems;
mod properties;
mod random;
mod replay;
mod semantics;
mod syntax;

use std::ops::RangeInclusive;
use std::process::Command;
use std::time::Duration;

use plkb_logic::{Budget, Fault, ModelSearch, Problem, find_models};

const MAX_NESTING: usize = 1_000;

fn problem(premises: &[impl AsRef<str>], conclusion: Option<&str>) -> Problem {
    Problem::parse(premises, conclusion, MAX_NESTING).unwrap()
}

fn find_model(problem: &Problem, sizes: RangeInclusive<usize>, budget: &Budget) -> Result<ModelSearch, Fault> {
    find_models(problem, sizes, 1, budget)
}

/// Far more than any test needs, so that a loaded machine changes no result.
fn ample() -> Budget {
    Budget::new(Duration::from_secs(120))
}

fn eprover() -> Command {
    Command::new("eprover")
}

/// `PLKB_SEED=7` repeats one seed, and `PLKB_SEEDS=5000` runs more.
fn for_seeds(usual: u64, test: impl Fn(&mut fastrand::Rng)) {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let seeds = number("PLKB_SEED").map_or(0..number("PLKB_SEEDS").unwrap_or(usual), |seed| seed..seed + 1);
    for seed in seeds {
        let run = std::panic::AssertUnwindSafe(|| test(&mut fastrand::Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "repeat with PLKB_SEED={seed}");
    }
}
