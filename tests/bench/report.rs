//! Prints figures, and judges them against their targets.

use std::fmt::{self, Display};
use std::time::Duration;

pub struct Report {
    small: bool,
    met: usize,
    missed: Vec<String>,
}

/// A measured quantity. A `Duration` converts to one.
#[derive(Clone, Copy)]
pub enum Figure {
    Time(Duration),
    Kib(u64),
    Count(u64),
}

impl Report {
    pub fn new(small: bool) -> Self {
        if small || cfg!(debug_assertions) {
            println!("Small data or a debug build: these figures only show that the benchmarks run.");
        }
        Self { small, met: 0, missed: Vec::new() }
    }

    /// How much data or how many rounds to use: `full`, or a hundredth of it under `--small`.
    pub fn size(&self, full: usize) -> usize {
        if self.small { full.div_ceil(100) } else { full }
    }

    /// A figure with no target of its own.
    pub fn figure(&self, what: &str, figure: impl Into<Figure>) {
        println!("  {what:<64} {:>10}", figure.into().to_string());
    }

    /// A figure that must stay under a bound.
    pub fn under<F: Into<Figure>>(&mut self, what: &str, figure: F, bound: F) {
        let (figure, bound) = (figure.into(), bound.into());
        self.judge(what, figure.to_string(), format!("under {bound}"), figure.amount() < bound.amount());
    }

    /// `ours / theirs` must be at most `target`.
    pub fn at_most<F: Into<Figure>>(&mut self, what: &str, ours: F, theirs: F, target: f64) {
        let (ratio, shown) = ratio(ours.into(), theirs.into());
        self.judge(what, shown, format!("at most {target}"), ratio <= target);
    }

    /// `theirs / ours` must be at least `target`.
    pub fn times_faster(&mut self, what: &str, ours: Duration, theirs: Duration, target: f64) {
        let (ratio, shown) = ratio(theirs.into(), ours.into());
        self.judge(what, shown, format!("at least {target}"), ratio >= target);
    }

    pub fn summarise(&self) {
        println!("\n{} targets met, {} missed", self.met, self.missed.len());
        self.missed.iter().for_each(|what| println!("  missed: {what}"));
    }

    fn judge(&mut self, what: &str, shown: String, target: String, met: bool) {
        println!("  {what:<64} {shown:>10}   target {target}: {}", if met { "met" } else { "MISSED" });
        if met {
            self.met += 1;
        } else {
            self.missed.push(what.into());
        }
    }
}

fn ratio(above: Figure, below: Figure) -> (f64, String) {
    let ratio = above.amount() / below.amount();
    (ratio, format!("{above} / {below} = {ratio:.*}", if ratio < 0.1 { 3 } else { 2 }))
}

impl Figure {
    fn amount(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Kib(amount) | Self::Count(amount) => amount as f64,
        }
    }
}

impl From<Duration> for Figure {
    fn from(time: Duration) -> Self {
        Self::Time(time)
    }
}

impl Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(time) if time.as_secs() > 0 => write!(out, "{:.2} s", time.as_secs_f64()),
            Self::Time(time) if time.as_millis() >= 10 => write!(out, "{:.1} ms", time.as_secs_f64() * 1e3),
            Self::Time(time) => write!(out, "{:.3} ms", time.as_secs_f64() * 1e3),
            Self::Kib(kib) => write!(out, "{:.1} MB", kib as f64 * 1024.0 / 1e6),
            Self::Count(count) => write!(out, "{count}"),
        }
    }
}
