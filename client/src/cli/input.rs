//! What commands read: times, bindings, files and standard input.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use clap::Args;
use jiff::SignedDuration;
use plkb::proto::View;
use plkb::{Error, Result};
use plkb_common::text;

use super::context::Context;

/// `--bind` and `--bind-json`.
#[derive(Args, Clone, Default)]
pub struct Bind {
    /// Give the variable NAME this text as an atom; it is never read as Prolog
    #[arg(long, value_name = "NAME=TEXT", value_parser = binding)]
    bind: Vec<(String, String)>,
    /// Give the variable NAME a number or a list, written as JSON; a string in it becomes an atom
    #[arg(long, value_name = "NAME=JSON", value_parser = binding)]
    bind_json: Vec<(String, String)>,
}

/// `--assume`, `--without` and `--as-of`.
#[derive(Args, Clone, Default, PartialEq)]
pub struct WhatIf {
    /// Add these clauses, for this call only; may be repeated
    #[arg(long, value_name = "CLAUSES")]
    assume: Vec<String>,
    /// Leave out what matches this pattern, for this call only; may be repeated
    #[arg(long, value_name = "PATTERN")]
    without: Vec<String>,
    /// Ask about the past: a revision, an RFC 3339 time or date, or a span ago such as 3d
    #[arg(long, value_name = "WHEN")]
    as_of: Option<String>,
}

impl Bind {
    pub fn has(&self, variable: &str) -> bool {
        self.bind.iter().chain(&self.bind_json).any(|(name, _)| name == variable)
    }

    /// The request's `bind` and `bind_json`.
    pub async fn into_maps(self, context: &Context) -> Result<[BTreeMap<String, String>; 2]> {
        let mut names = HashSet::new();
        if let Some((name, _)) = self.bind.iter().chain(&self.bind_json).find(|(name, _)| !names.insert(name)) {
            return Err(Error::invalid(format!("--bind gives {name} twice")));
        }
        if !self.bind_json.is_empty() {
            context.client.require_current_daemon().await?;
        }
        Ok([self.bind, self.bind_json].map(BTreeMap::from_iter))
    }
}

impl WhatIf {
    /// The request's `view`. Call it after the goal has been given as a source.
    pub async fn into_view(self, context: &Context) -> Result<Option<View>> {
        for (argument, texts) in [("assume", &self.assume), ("without", &self.without)] {
            if let Some((first, more)) = texts.split_first() {
                context.source(argument, "", first.as_bytes());
                context.sources(&format!("more_{argument}"), more);
            }
        }
        context.client.view(self.assume, self.without, self.as_of.unwrap_or_default()).await
    }
}

fn binding(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write a name, = and a value, such as Who=ann")?;
    Ok((name.into(), value.into()))
}

/// Reads a time such as `500ms`, `5s` or `2m` as milliseconds, for `value_parser`.
pub fn milliseconds(text: &str) -> Result<u64, String> {
    // The library reads neither a bare 0 nor a fraction with no 0 before its point.
    let time = if text == "0" {
        "0s"
    } else if text.starts_with('.') {
        &format!("0{text}")
    } else {
        text
    };
    let time = time.parse::<SignedDuration>().ok().filter(|time| !time.is_negative());
    let time = time.ok_or("write a time with its unit, such as 500ms, 5s or 2m")?;
    Ok(time.as_millis_f64().ceil() as u64)
}

/// The bytes of a file, or of standard input for `-`, up to the limit on uploads.
pub fn read_bytes(context: &Context, path: &Path) -> Result<Vec<u8>> {
    let max = context.client.config().limits.max_upload_bytes;
    let too_large = || Error::too_large(&label(path), max, "maxUploadBytes").with_hint("Split it into several files.");
    let failed = |cause| Error::io(path, &cause);
    let mut bytes = Vec::new();
    let reader: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).map_err(failed)?;
        if file.metadata().map_err(failed)?.len() > max {
            return Err(too_large());
        }
        Box::new(file)
    };
    reader.take(max.saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > max { Err(too_large()) } else { Ok(bytes) }
}

/// As [`read_bytes`], for text in UTF-8 or UTF-16. A byte-order mark is dropped.
pub fn read_text(context: &Context, path: &Path) -> Result<String> {
    let bytes = read_bytes(context, path)?;
    let text = text::decode(&bytes).map_err(|fault| {
        let mut error = Error::invalid(format!("{}: {fault}", label(path)));
        error.line = u32::try_from(fault.line).unwrap_or(0);
        error
    })?;
    Ok(text.into_owned())
}

/// What to call a file, or `-`, in a message.
pub fn label(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

/// A request with no revision means something else, so neither 0 nor nothing may pass for one.
pub fn undoable(when: &str) -> std::result::Result<String, &'static str> {
    match plkb::tools::team::revision_or_when(when.trim()) {
        (0, other) if other.is_empty() => Err("revisions are numbered from 1"),
        _ => Ok(when.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_need_a_unit() {
        assert_eq!(["500ms", "5s", "0.5s", "2m", "0"].map(milliseconds), [500, 5000, 500, 120_000, 0].map(Ok));
        assert_eq!([".5s", "1.5 min", "1h", "0.1ms"].map(milliseconds), [500, 90_000, 3_600_000, 1].map(Ok));
        assert!(["5", "s", "-1s", "5 days", "", "infs"].iter().all(|text| milliseconds(text).is_err()));
    }
}
