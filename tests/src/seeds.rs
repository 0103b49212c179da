//! Seeded randomness for property tests.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;

/// Runs a property with the seeds `0..count`, and names the seed that breaks it.
///
/// `PLKB_SEED=7` runs that seed alone, and `PLKB_SEEDS=500` runs that many.
pub fn for_seeds(count: u64, mut property: impl FnMut(&mut Rng)) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let seeds = match setting("PLKB_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..setting("PLKB_SEEDS").unwrap_or(count),
    };
    for seed in seeds {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| property(&mut Rng::with_seed(seed)))) {
            eprintln!("to repeat this failure alone, set PLKB_SEED={seed}");
            resume_unwind(panic);
        }
    }
}

/// One of the items, which must not be empty.
pub fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}
