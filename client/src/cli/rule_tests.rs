//! `plkb test`.

use clap::Subcommand;
use plkb::proto::{TestResult, TestRulesRequest};
use plkb::tools::projects::test_reply;
use plkb::{Outcome, Result};

use super::console::place_text;
use super::context::Context;
use super::terminal::Style;
use super::{gate, input};

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests of rules in the knowledge base's tests/*.plt
    #[command(
        after_help = "Example:\n  plkb test --coverage\n\nExit status: 0 all passed, 1 some failed, 2 a fault or no test"
    )]
    Test {
        /// Only the tests whose FILE:UNIT:NAME holds this text, in which * stands for any
        pattern: Option<String>,
        /// List the rules that no test's proof used
        #[arg(long)]
        coverage: bool,
        /// The time limit for each test [default: 5s]
        #[arg(long, value_name = "TIME", value_parser = input::milliseconds)]
        timeout: Option<u64>,
    },
}

pub async fn run(Command::Test { pattern, coverage, timeout }: Command, context: &Context) -> Result<Outcome> {
    gate::require_directory(context)?;
    let (pattern, timeout_ms) = (pattern.unwrap_or_default(), timeout.unwrap_or(0));
    let request = TestRulesRequest { pattern, coverage, timeout_ms, caller: None };
    let run = context.showing_loads(context.client.test_rules(request)).await?;
    Ok(context.show(test_reply(&run), |body| {
        run.results
            .iter()
            .filter(|result| result.outcome != "passed")
            .for_each(|result| print_problem(result, context));
        for unused in &run.unused {
            context.line(format_args!(
                "{}: untested: {}",
                place_text(&unused.place.clone().unwrap_or_default()),
                unused.rule
            ));
        }
        let counts =
            ["passed", "failed", "faults", "blocked"].into_iter().filter(|&key| key == "passed" || body[key] != 0);
        context.line(Vec::from_iter(counts.map(|key| format!("{key}: {}", body[key]))).join(", "));
    }))
}

fn print_problem(TestResult { name, place, outcome, detail, hint, explanation }: &TestResult, context: &Context) {
    let test = if name.is_empty() { String::new() } else { format!("test {name}: ") };
    context.print_styled([
        (Style::Plain, format!("{}: {test}", place_text(&place.clone().unwrap_or_default()))),
        (if outcome == "blocked" { Style::Yellow } else { Style::Red }, outcome.clone()),
        (Style::Plain, format!(": {detail}\n")),
    ]);
    explanation.lines().for_each(|line| context.line(format_args!("  {line}")));
    if !hint.is_empty() {
        context.line(format_args!("  hint: {hint}"));
    }
}
