//! Runs the planner on a thread of its own, and the solver as a confined child of that thread.

use std::process::Stdio;
use std::time::Instant;

use plkb_common::limits::{MAX_PLAN_ENTRIES, MAX_PLAN_NESTING, MAX_PLAN_VALUE, MAX_PLAN_WIDTH};
use plkb_plans::{Fault, Limits, Model, Outcome, Place};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::error::{Code, Error, Result};
use crate::os::solver::{Solver, confined};

const LIMITS: Limits = Limits {
    width: MAX_PLAN_WIDTH as i128,
    value: MAX_PLAN_VALUE as i128,
    entries: MAX_PLAN_ENTRIES,
    nesting: MAX_PLAN_NESTING,
};

const SMALLER_NUMBERS: &str =
    "Use a larger unit, such as minutes for seconds, narrow the domains, and round decimals to a few places.";

/// If this future is dropped, the solver is killed.
pub async fn solve(model: Model, deadline: Instant, memory_bytes: u64) -> Result<Outcome> {
    let cbc = Solver::Cbc.find().ok_or_else(|| {
        Error::new(Code::SolverMissing, "plans need the solver cbc, which is not installed")
            .hint(Solver::Cbc.how_to_get())
    })?;
    let (mut caller, _waiting) = oneshot::channel::<()>();
    let runtime = Handle::current();
    let planning = tokio::task::spawn_blocking(move || {
        plkb_plans::optimize(&model, LIMITS, deadline, &mut |arguments, input, deadline| {
            let mut command = Command::from(confined(&cbc, &[], memory_bytes));
            runtime.block_on(async {
                tokio::select! {
                    () = caller.closed() => Err("the caller has gone".into()),
                    () = tokio::time::sleep_until(deadline.into()) => Ok(None),
                    output = run(command.args(arguments), input) => output.map(Some),
                }
            })
        })
    });
    planning.await.map_err(Error::engine)?.map_err(|fault| error(fault, memory_bytes))
}

async fn run(command: &mut Command, input: &str) -> Result<String, String> {
    let failed = |cause: std::io::Error| cause.to_string();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().map_err(failed)?;
    let stdin = child.stdin.take();
    let feed = async move { stdin?.write_all(input.as_bytes()).await.ok() };
    let output = tokio::join!(feed, child.wait_with_output()).1.map_err(failed)?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn error(fault: Fault, memory_bytes: u64) -> Error {
    let at = |code, Place { text, line }, problem: &str| {
        let mut error = Error::new(code, format!("{text}: {problem}"));
        (error.line, error.column) = (line, line.min(1));
        error.argument(if line > 0 { "model" } else { "rule_bases" })
    };
    match fault {
        Fault::TooLarge(place, number) => {
            let problem = format!(
                "it needs the number {number}, which is too large to solve exactly. A domain or a maximum can span at most \
                 {MAX_PLAN_WIDTH}, and a term of a sum {MAX_PLAN_VALUE}"
            );
            at(Code::InvalidArgument, place, &problem).hint(SMALLER_NUMBERS)
        }
        Fault::Inexact(place) => {
            let problem = "its numbers are too large to solve exactly: the solver's answer failed the exact check";
            at(Code::InvalidArgument, place, problem).hint(SMALLER_NUMBERS)
        }
        Fault::TooManyEntries(place) => {
            at(Code::ResourceLimit, place, &format!("here the model passes {MAX_PLAN_ENTRIES} coefficients"))
                .hint("Declare fewer unknowns, or plan one part at a time.")
        }
        Fault::TooDeep(place) => at(Code::ResourceLimit, place, &format!("it nests deeper than {MAX_PLAN_NESTING}"))
            .hint("Use sum/2, count/2, minimum/2 or maximum/2 in place of a long chain."),
        Fault::Solver(cause) => Error::new(Code::EngineError, format!("the solver cbc failed: {cause}")).hint(format!(
            "It may have needed more than {memory_bytes} bytes (maxMemoryBytes). Try a smaller model, or run `plkb doctor`."
        )),
    }
}
