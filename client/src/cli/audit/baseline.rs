//! A file of the violations that are put up with for now. It has one on each line, with no place, so that code can move.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use plkb::proto::Violation;
use plkb::{Error, Result};

use crate::cli::context::Context;
use crate::cli::input;

const HEADING: &str =
    "# Known violations, which `plkb audit --baseline` passes. `--update-baseline` writes this file.\n";

const GOAL_LABEL: &str = "# Goal:";

#[derive(Default)]
pub struct Baseline {
    /// That of the audit which wrote it, on one line. Only that audit can tell which entries are gone.
    goal: String,
    entries: BTreeSet<String>,
}

impl Baseline {
    pub fn read(file: &Path, context: &Context) -> Result<Self> {
        let advise = |error: Error| {
            if error.code == "not_found" { error.with_hint("Add --update-baseline to write it.") } else { error }
        };
        let text = input::read_text(context, file).map_err(advise)?;
        let goal = text.lines().find_map(|line| line.strip_prefix(GOAL_LABEL)).unwrap_or_default();
        let entries = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        Ok(Self { goal: one_line(goal), entries: entries.map(String::from).collect() })
    }

    pub fn write(file: &Path, goal: &str, violations: &[Violation]) -> Result<Self> {
        let (goal, entries) = (one_line(goal), BTreeSet::from_iter(violations.iter().map(entry)));
        let label = if goal.is_empty() { String::new() } else { format!("{GOAL_LABEL} {goal}\n") };
        let text =
            String::from_iter([HEADING, &label].into_iter().chain(entries.iter().flat_map(|entry| [entry, "\n"])));
        fs::write(file, text).map_err(|cause| Error::io(file, &cause))?;
        Ok(Self { goal, entries })
    }

    pub fn is_for(&self, goal: &str) -> bool {
        self.goal == one_line(goal)
    }

    pub fn has(&self, violation: &Violation) -> bool {
        self.entries.contains(&entry(violation))
    }

    /// The entries that are no violations any more.
    pub fn gone(&self, violations: &[Violation]) -> Vec<String> {
        self.entries.difference(&violations.iter().map(entry).collect()).cloned().collect()
    }
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// A text that would not read back from a line is written as a JSON string.
fn entry(Violation { what, .. }: &Violation) -> String {
    let reads_back =
        what.trim() == what && !what.is_empty() && !what.starts_with(['#', '"']) && !what.contains(char::is_control);
    if reads_back { what.clone() } else { serde_json::Value::from(what.as_str()).to_string() }
}
