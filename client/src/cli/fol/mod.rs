//! `plkb prove` and `plkb model`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use plkb::proto::{FormulaSource, Numbers, ReadFormulasReply, ReadFormulasRequest};
use plkb::tools::fol::proofs::{FindCounterexample, FindModel, Prove};
use plkb::tools::{Reply, ToolArguments};
use plkb::{Error, Outcome, Result};
use serde_json::Value;

use super::context::Context;
use super::input;
use super::json::{items, text};
use super::terminal::Style;

mod files;

/// The conclusion that follows exactly if the premises are inconsistent.
const FALSE: &str = "$F";

#[derive(Subcommand)]
pub enum Command {
    /// Check whether a conclusion follows from premises, in first-order logic with arithmetic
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
        /// Print up to this many different models
        #[arg(long, value_name = "N")]
        count: Option<u64>,
    },
}

#[derive(Args)]
pub struct Problem {
    /// A formula; by default the file's goals. It may start with a minus
    conclusion: Option<String>,
    /// A premise; give the flag once for each
    #[arg(short, long = "premise", value_name = "FORMULA", allow_hyphen_values = true)]
    premises: Vec<String>,
    /// A file with a premise a line, input for Prover9 or Mace4, or TPTP; - for standard input
    #[arg(short, long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What the numbers are [default: integer, unless a decimal or / appears]
    #[arg(long, value_name = "KIND", value_parser = ["integer", "real"])]
    numbers: Option<String>,
    /// The time limit, such as 500ms or 30s [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
    timeout: Option<u64>,
}

pub async fn run(command: Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Prove { problem, proof, inference_limit } => {
            let timeout_ms = problem.timeout.unwrap_or(0);
            let Gathered { premises, conclusion, numbers, settings } =
                problem.gather(context, ReadFormulasRequest::default()).await?;
            let Some(conclusion) = conclusion.or_else(|| settings.seeks_contradiction.then(|| FALSE.into())) else {
                let hint = "Give it after the premises, or in a file's formulas(goals) list.";
                return Err(Error::invalid("there is no conclusion to prove").with_hint(hint));
            };
            let seeks_contradiction = conclusion == FALSE;
            let arguments = Prove {
                premises: premises.clone(),
                conclusion,
                numbers,
                inference_limit: inference_limit.unwrap_or(0),
                timeout_ms,
                // The countermodel's tables come only with the details.
                verbosity: if proof || !context.json { "detailed" } else { "standard" }.into(),
                ..Prove::default()
            };
            Ok(context.show(call(arguments, context).await, |body| {
                print_judgement(body, proof, seeks_contradiction, context);
                if !seeks_contradiction {
                    print_conflict(body, &premises, context);
                }
            }))
        }
        Command::Model { problem, size: domain_size, max_size, count } => {
            let timeout_ms = problem.timeout.unwrap_or(0);
            let (min_domain_size, max_domain_size) = (domain_size.unwrap_or(0), domain_size.or(max_size).unwrap_or(0));
            let reading = ReadFormulasRequest {
                for_model: true,
                min_domain_size,
                max_domain_size,
                count: count.unwrap_or(0),
                ..Default::default()
            };
            let Gathered { premises, conclusion, numbers, settings } = problem.gather(context, reading).await?;
            let count = count.unwrap_or(settings.count);
            let search = FindModel {
                premises: premises.clone(),
                numbers,
                count,
                domain_size,
                min_domain_size: settings.min_domain_size,
                max_domain_size: max_size.unwrap_or(settings.max_domain_size),
                timeout_ms,
                ..FindModel::default()
            };
            let reply = match conclusion {
                Some(conclusion) => call(FindCounterexample { conclusion, search }, context).await,
                None => call(search, context).await,
            };
            Ok(context.show(reply, |body| {
                body["interpretation"].as_str().into_iter().for_each(|tables| context.line(tables));
                if body["interpretation"].is_null() || (items(&body["models"]).count() as u64) < count {
                    context.note(text(&body["message"]));
                }
                print_conflict(body, &premises, context);
            }))
        }
    }
}

/// A problem with its files read.
struct Gathered {
    /// Those of the files come first.
    premises: Vec<String>,
    conclusion: Option<String>,
    numbers: String,
    /// What the files ask for.
    settings: ReadFormulasReply,
}

impl Problem {
    async fn gather(self, context: &Context, mut reading: ReadFormulasRequest) -> Result<Gathered> {
        let (mut premises, mut goals, mut settings) = (Vec::new(), Vec::new(), ReadFormulasReply::default());
        for file in &self.files {
            let contents = files::read(context, file, &mut reading).await?;
            let is_header = contents.seeks_contradiction && self.files.len() > 1;
            let is_empty = contents.premises.is_empty() && contents.goals.is_empty() && !is_header;
            for warning in contents.warnings.into_iter().chain(is_empty.then(|| "It has no formulas.".into())) {
                context.warn(&format!("{}: {warning}", input::label(file)));
            }
            premises.extend(contents.premises);
            goals.extend(contents.goals);
            settings.seeks_contradiction |= contents.seeks_contradiction;
            settings.denies_each_goal |= contents.denies_each_goal;
            settings.min_domain_size = settings.min_domain_size.max(contents.min_domain_size);
            settings.max_domain_size = settings.max_domain_size.max(contents.max_domain_size);
            settings.count = settings.count.max(contents.count);
            settings.numbers = settings.numbers.max(contents.numbers);
        }
        let mut conclusion = self.conclusion.clone();
        // Only another program's file may have a notation of its own.
        if settings.seeks_contradiction {
            let given = self.premises.into_iter().map(|text| (FormulaSource::Premise, text));
            for (source, text) in given.chain(conclusion.take().map(|text| (FormulaSource::Conclusion, text))) {
                let mut contents = files::read_formula(context, source, text, &reading).await?;
                contents.warnings.iter().for_each(|warning| context.warn(warning));
                // What the files' names stand for comes back with each formula.
                contents.premises.retain(|premise| !premises.contains(premise));
                premises.extend(contents.premises);
                conclusion = contents.goals.pop();
                settings.min_domain_size = settings.min_domain_size.max(contents.min_domain_size);
            }
        } else {
            premises.extend(self.premises);
        }
        if self.conclusion.is_some() && !goals.is_empty() {
            context.warn("The file's goals were left out, since a conclusion was given.");
        }
        let all_goals = || match goals.len() {
            0 | 1 => goals.pop(),
            _ => Some(format!("({})", goals.join(if settings.denies_each_goal { ") | (" } else { ") & (" }))),
        };
        let numbers = self.numbers.or_else(|| (settings.numbers() == Numbers::Integer).then(|| "integer".into()));
        Ok(Gathered {
            premises,
            conclusion: conclusion.or_else(all_goals),
            numbers: numbers.unwrap_or_default(),
            settings,
        })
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

fn print_judgement(body: &Value, with_proof: bool, seeks_contradiction: bool, context: &Context) {
    let style = match text(&body["result"]) {
        "proved" => Style::Green,
        "failed" => Style::Red,
        _ => Style::Yellow,
    };
    context.styled_line(style, text(&body["verdict"]));
    if body["inconsistent_premises"] == true && !seeks_contradiction {
        context.warn(text(&body["message"]));
    } else if body["verdict"] == "unknown" {
        context.note(text(&body["message"]));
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

fn print_conflict(body: &Value, premises: &[String], context: &Context) {
    for at in items(&body["conflict"]).filter_map(Value::as_u64) {
        if let Some(premise) = premises.get(at as usize) {
            context.note(format_args!("  {at}: {premise}"));
        }
    }
}
