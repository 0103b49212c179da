//! `make stress`: the full-length runs. `ONLY=kills`, `crowd` or `integrity` picks one, and `PLKB_SEED` another seed.

use std::time::Duration;

use plkb_tests::{for_seeds, stress};

fn main() {
    let only = std::env::args().skip(1).find(|word| !word.starts_with("--"));
    let names = ["kills", "integrity", "crowd"];
    assert!(only.as_deref().is_none_or(|only| names.contains(&only)), "ONLY must be one of {names:?}");
    let is_wanted = |name| only.as_ref().is_none_or(|only| only == name);
    for_seeds(1, |rng| {
        if is_wanted("kills") {
            println!("{}", stress::kills::run(rng, 1_000));
        }
        if is_wanted("integrity") {
            println!("{}", stress::integrity::run(rng, 10_000, Duration::from_secs(120)));
        }
        if is_wanted("crowd") {
            println!("{}", stress::crowd::run(rng, 64, Duration::from_secs(300)));
        }
    });
}
