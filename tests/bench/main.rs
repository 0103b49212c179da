//! `make bench`: each figure beside the one that it is measured against, in the same run.
//!
//! Arguments pick the benchmarks whose names contain one of them. `--small` shrinks the data, to check
//! that the benchmarks work; its figures mean nothing.

mod calls;
mod cliffs;
mod engine;
mod logic;
mod measure;
mod memory;
mod plans;
mod plot;
mod programs;
mod report;
mod rules;
mod scale;
mod sources;
mod team;
mod ui;

use report::Report;

type Benchmark = (&'static str, fn(&mut Report));

const TOPICS: &[&[Benchmark]] = &[
    calls::BENCHMARKS,
    programs::BENCHMARKS,
    scale::BENCHMARKS,
    engine::BENCHMARKS,
    rules::BENCHMARKS,
    sources::BENCHMARKS,
    team::BENCHMARKS,
    memory::BENCHMARKS,
    logic::BENCHMARKS,
    plans::BENCHMARKS,
    ui::BENCHMARKS,
    cliffs::BENCHMARKS,
];

fn main() {
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let mut report = Report::new(flags.iter().any(|flag| flag == "--small"));
    for (name, run) in TOPICS.iter().copied().flatten() {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter.as_str())) {
            println!("\n{name}");
            run(&mut report);
        }
    }
    report.summarise();
}
