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

#[derive(Default)]
pub struct Baseline(BTreeSet<String>);

impl Baseline {
    pub fn read(file: &Path, context: &Context) -> Result<Self> {
        let advise = |error: Error| {
            if error.code == "not_found" { error.with_hint("Add --update-baseline to write it.") } else { error }
        };
        let text = input::read_text(context, file).map_err(advise)?;
        Ok(Self(
            text.lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .map(String::from)
                .collect(),
        ))
    }

    pub fn write(file: &Path, violations: &[Violation]) -> Result<Self> {
        let entries = BTreeSet::from_iter(violations.iter().map(entry));
        let text = String::from_iter([HEADING].into_iter().chain(entries.iter().flat_map(|entry| [entry, "\n"])));
        fs::write(file, text).map_err(|cause| Error::io(file, &cause))?;
        Ok(Self(entries))
    }

    pub fn has(&self, violation: &Violation) -> bool {
        self.0.contains(&entry(violation))
    }

    /// The entries that are no violations any more.
    pub fn gone(&self, violations: &[Violation]) -> Vec<String> {
        self.0.difference(&violations.iter().map(entry).collect()).cloned().collect()
    }
}

/// A text that would not read back from a line is written as a JSON string.
fn entry(Violation { what, .. }: &Violation) -> String {
    let reads_back =
        what.trim() == what && !what.is_empty() && !what.starts_with(['#', '"']) && !what.contains(char::is_control);
    if reads_back { what.clone() } else { serde_json::Value::from(what.as_str()).to_string() }
}
