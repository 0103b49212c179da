//! `plkb optimize`.

use std::path::PathBuf;

use clap::Subcommand;
use plkb::proto::{OptimizeReply, OptimizeRequest};
use plkb::tools::optimize::optimize_reply;
use plkb::{Outcome, Result, values};

use super::context::Context;
use super::input;

#[derive(Subcommand)]
pub enum Command {
    /// Find the best plan for a model over the knowledge base, or the constraints that clash
    #[command(after_help = "Example:\n  plkb optimize examples/plans/roster.pl\n\n\
                            Exit status: 0 a plan, 1 no plan exists, 3 nothing was found in time")]
    Optimize {
        /// Rules for choose/2, must/2, prefer/3 and objective/1, or - for standard input
        #[arg(required_unless_present = "rules")]
        file: Option<PathBuf>,
        /// Add this rule base to the model; may be repeated
        #[arg(long, value_name = "NAME")]
        rules: Vec<String>,
        /// The time limit [default: 10s]
        #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
        timeout: Option<u64>,
    },
}

pub async fn run(Command::Optimize { file, rules, timeout }: Command, context: &Context) -> Result<Outcome> {
    let model = file.map(|file| super::solve::read_source(context, "model", &file)).transpose()?.unwrap_or_default();
    let request = OptimizeRequest { model, rule_bases: rules, timeout_ms: timeout.unwrap_or(0), caller: None };
    let found = context.client.optimize(request).await?;
    Ok(context.show(optimize_reply(found.clone()), |_| print(&found, context)))
}

fn print(found: &OptimizeReply, context: &Context) {
    context.line(&found.status);
    for (label, number) in [("objective", &found.objective), ("bound", &found.bound)] {
        number.iter().for_each(|number| context.line(format_args!("{label}: {}", values::text(number))));
    }
    for (label, names) in [("unmet", &found.unmet), ("conflict", &found.conflict)] {
        names.iter().for_each(|name| context.line(format_args!("{label}: {name}")));
    }
    for binding in &found.values {
        context.line(format_args!(
            "{} = {}",
            binding.name,
            binding.value.as_ref().map(values::text).unwrap_or_default()
        ));
    }
}
