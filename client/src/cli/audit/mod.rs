//! `plkb audit`.

mod baseline;
mod reports;

use std::path::{Path, PathBuf};

use clap::Subcommand;
use plkb::proto::AuditRequest;
use plkb::tools::projects::audit_reply;
use plkb::{Error, Outcome, Result};

use self::baseline::Baseline;
use self::reports::Format;
use super::context::Context;
use super::gate;
use super::input::{self, WhatIf};

#[derive(Subcommand)]
pub enum Command {
    /// Print what breaks the rules violation/1 and never/1, each at its file and line
    #[command(after_help = "Example:\n  plkb audit --baseline known.txt\n  plkb audit --format sarif > plkb.sarif\n\n\
                            Exit status: 0 no violation, 1 some, 2 or more if the result cannot be trusted")]
    Audit {
        /// Audit this goal's answers instead
        goal: Option<String>,
        #[arg(long, default_value = "text")]
        format: Format,
        /// Pass the violations that this file lists
        #[arg(long, value_name = "FILE")]
        baseline: Option<PathBuf>,
        /// Write today's violations to that file
        #[arg(long, requires = "baseline")]
        update_baseline: bool,
        /// The time limit [default: 30s]
        #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
        timeout: Option<u64>,
        #[command(flatten)]
        what_if: WhatIf,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    let Command::Audit { goal, format, baseline: file, update_baseline, timeout, what_if } = command;
    gate::require_directory(context)?;
    let goal = goal.unwrap_or_default();
    context.source("goal", "", goal.as_bytes());
    let baseline = match file.as_ref().filter(|file| !update_baseline || file.exists()) {
        Some(file) => Baseline::read(file, context)?,
        None => Baseline::default(),
    };
    let view = what_if.into_view(context).await?;
    let sees_all = view.is_none() && (baseline.is_for(&goal) || file.as_ref().is_none_or(|file| !file.exists()));
    if update_baseline && !sees_all {
        return Err(Error::invalid("an audit of another goal or state would drop the baseline's other entries")
            .with_hint("Leave out the goal, --assume, --without and --as-of, or name another file."));
    }
    let request = AuditRequest { goal: goal.clone(), view, timeout_ms: timeout.unwrap_or(0), ..Default::default() };
    let mut audited = context.showing_loads(context.client.audit(request)).await?;
    let baseline = match file.as_ref().filter(|_| update_baseline) {
        Some(file) => Baseline::write(file, &goal, &audited.violations)?,
        None => baseline,
    };
    let gone = if sees_all { baseline.gone(&audited.violations) } else { Vec::new() };
    if let Some(folder) = project_in_repository(context).filter(|_| !matches!(format, Format::Text)) {
        let places = audited.violations.iter_mut().flat_map(|violation| &mut violation.places);
        places.for_each(|place| place.file = folder.join(&place.file).display().to_string());
    }
    let (known, new): (Vec<_>, Vec<_>) = audited.violations.into_iter().partition(|found| baseline.has(found));
    (audited.violations, audited.total) = (new.clone(), new.len() as u64);
    let reply =
        audit_reply(audited).with_any("known", file.as_ref().map(|_| known.len())).with_any("gone", gone.clone());
    Ok(context.show(reply, |_| {
        context.print(&format.report(&new, &known));
        gone.iter().for_each(|entry| context.note(format_args!("gone, and can leave the baseline: {entry}")));
        match &file {
            Some(file) => {
                context.confirm(format_args!("new violations: {}; in {}: {}", new.len(), file.display(), known.len()))
            }
            None => context.confirm(format_args!("violations: {}", new.len())),
        }
    }))
}

/// The path from the top of its git repository, which is where code hosts expect paths to start.
fn project_in_repository(context: &Context) -> Option<&Path> {
    let project = context.client.config().project.as_deref()?;
    project.strip_prefix(project.ancestors().find(|above| above.join(".git").exists())?).ok()
}
