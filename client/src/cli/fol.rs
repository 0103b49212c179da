//! `plkb prove` and `plkb model`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use plkb::tools::fol::proofs::{FindCounterexample, FindModel, Prove};
use plkb::tools::{Reply, ToolArguments};
use plkb::{Error, Outcome, Result};
use serde_json::Value;

use super::context::Context;
use super::input;
use super::memory::items;
use super::terminal::Style;

#[derive(Subcommand)]
pub enum Command {
    /// Check whether a conclusion follows from premises, in first-order logic
    #[command(after_help = "Example:\n  plkb prove -p 'all x (man(x) -> mortal(x))' -p 'man(al)' 'mortal(al)'")]
    Prove {
        #[command(flatten)]
        problem: Problem,
        /// Print the proof
        #[arg(long)]
        proof: bool,
        /// Give up after this many inferences
        #[arg(long, value_name = "N")]
        inference_limit: Option<u64>,
    },
    /// Find the smallest model of premises; with a conclusion, one in which that is false
    #[command(after_help = "Example:\n  plkb model -p 'all x (f(x) != x)' -p 'all x (f(f(f(x))) = x)'")]
    Model {
        #[command(flatten)]
        problem: Problem,
        /// Search only models with exactly this many individuals
        #[arg(long, value_name = "N", conflicts_with = "max_size")]
        size: Option<u64>,
        /// Search models with up to this many individuals [default: 10]
        #[arg(long, value_name = "N")]
        max_size: Option<u64>,
    },
}

#[derive(Args)]
pub struct Problem {
    /// A formula; by default the file's goals. It may start with a minus
    conclusion: Option<String>,
    /// A premise; give the flag once for each
    #[arg(short, long = "premise", value_name = "FORMULA", allow_hyphen_values = true)]
    premises: Vec<String>,
    /// A file with a premise a line, or with Prover9's lists; - for standard input
    #[arg(short, long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The time limit, such as 500ms or 30s [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
    timeout: Option<u64>,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Prove { problem, proof, inference_limit } => {
            let timeout_ms = problem.timeout.unwrap_or(0);
            let (premises, Some(conclusion)) = problem.formulas(context).await? else {
                let hint = "Give it after the premises, or in a file's formulas(goals) list.";
                return Err(Error::invalid("there is no conclusion to prove").with_hint(hint));
            };
            // The countermodel's tables come only with the details.
            let verbosity = if proof || !context.json { "detailed" } else { "standard" }.into();
            let inference_limit = inference_limit.unwrap_or(0);
            let arguments = Prove { premises, conclusion, inference_limit, timeout_ms, verbosity, ..Prove::default() };
            Ok(context.show(call(arguments, context).await, |body| print_judgement(body, proof, context)))
        }
        Command::Model { problem, size: domain_size, max_size } => {
            let (timeout_ms, max_domain_size) = (problem.timeout.unwrap_or(0), max_size.unwrap_or(0));
            let verbosity = String::new();
            let reply = match problem.formulas(context).await? {
                (premises, Some(conclusion)) => {
                    let arguments = FindCounterexample {
                        premises,
                        conclusion,
                        domain_size,
                        max_domain_size,
                        timeout_ms,
                        verbosity,
                    };
                    call(arguments, context).await
                }
                (premises, None) => {
                    call(FindModel { premises, domain_size, max_domain_size, timeout_ms, verbosity }, context).await
                }
            };
            Ok(context.show(reply, |body| match body["interpretation"].as_str() {
                Some(tables) => context.line(tables),
                None => context.note(text(&body["message"])),
            }))
        }
    }
}

impl Problem {
    /// The premises, those of the files first, and the conclusion.
    async fn formulas(self, context: &Context) -> Result<(Vec<String>, Option<String>)> {
        let (mut premises, mut goals) = (Vec::new(), Vec::new());
        for file in &self.files {
            let text = input::read_text(context, file)?;
            let read = context.client.read_formulas(text.clone()).await;
            let lines = || text.replace("\r\n", "\n").replace('\r', "\n").into_bytes();
            let contents = read.inspect_err(|_| context.source("", &input::label(file), lines()))?;
            let is_empty = contents.premises.is_empty() && contents.goals.is_empty();
            for warning in contents.warnings.into_iter().chain(is_empty.then(|| "It has no formulas.".into())) {
                context.warn(&format!("{}: {warning}", input::label(file)));
            }
            premises.extend(contents.premises);
            goals.extend(contents.goals);
        }
        premises.extend(self.premises);
        if self.conclusion.is_some() && !goals.is_empty() {
            context.warn("The file's goals were left out, since a conclusion was given.");
        }
        let all_goals = || match goals.len() {
            0 | 1 => goals.pop(),
            _ => Some(format!("({})", goals.join(") & ("))),
        };
        Ok((premises, self.conclusion.or_else(all_goals)))
    }
}

/// Runs a tool, and lets an error point into the formula at fault unless the reply has only a part of it.
async fn call(arguments: impl ToolArguments, context: &Context) -> Reply {
    let reply = context.whole_tool(arguments).await;
    if let Some(formula) = reply.body["context"].as_str().filter(|formula| !formula.starts_with('…')) {
        context.source("", "", formula.as_bytes());
    }
    reply
}

fn print_judgement(body: &Value, with_proof: bool, context: &Context) {
    let style = match text(&body["result"]) {
        "proved" => Style::Green,
        "failed" => Style::Red,
        _ => Style::Yellow,
    };
    context.styled_line(style, text(&body["verdict"]));
    if body["inconsistent_premises"] == true {
        context.warn(text(&body["message"]));
    } else {
        context.confirm(text(&body["message"]));
    }
    for answer in items(&body["bindings"]).filter_map(Value::as_object) {
        let pairs = answer.iter().map(|(variable, value)| format!("{} = {}", variable.to_lowercase(), text(value)));
        context.line(pairs.collect::<Vec<_>>().join("\t"));
    }
    if with_proof {
        items(&body["proof"]).for_each(|line| context.line(text(line)));
    }
    if let Some(tables) = body["interpretation"].as_str().filter(|_| body["verdict"] == "does_not_follow") {
        context.line(tables);
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
