//! The calls that only read formulas, and so need no child process.

use plkb_common::limits::{Limits, MAX_FORMULA_NESTING};
use plkb_logic::diagram::{Diagram, Question};
use plkb_logic::syntax::{self, Statement, Vocabulary};
use plkb_proto::{FormulaCheck, ReadFormulasReply, VerifyCommutativityRequest};

use super::fault::{Fault, Result};
use crate::error::Error;

/// Statements are checked one by one. Only this many are also told that they clash with an earlier one.
const MAX_CLASH_WARNINGS: usize = 20;

/// Runs work that recurses on formulas, off the runtime's threads and on a stack that is large enough.
pub async fn with_stack<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (done, result) = tokio::sync::oneshot::channel();
    let thread = std::thread::Builder::new().stack_size(plkb_logic::STACK_BYTES);
    thread.spawn(move || drop(done.send(work()))).map_err(Error::engine)?;
    result.await.map_err(Error::engine)?
}

pub fn max_nesting(limits: &Limits) -> usize {
    limits.max_nesting.min(MAX_FORMULA_NESTING) as usize
}

pub fn check_sizes<'a>(formulas: impl IntoIterator<Item = &'a String>, limits: &Limits) -> Result<()> {
    if formulas.into_iter().any(|formula| formula.len() as u64 > limits.max_term_bytes) {
        return Err(Error::too_large("a formula's size in bytes", "maxTermBytes", limits.max_term_bytes).into());
    }
    Ok(())
}

pub fn parse<'a>(text: &'a str, limits: &Limits) -> Result<Statement<'a>> {
    Ok(syntax::parse(text, max_nesting(limits))?)
}

pub fn check(formulas: &[String], limits: &Limits) -> Result<Vec<FormulaCheck>> {
    check_sizes(formulas, limits)?;
    let mut together = Vocabulary::default();
    let (mut checks, mut clashes) = (Vec::new(), 0);
    for (at, text) in formulas.iter().enumerate() {
        let label = format!("statement {at}");
        let alone = syntax::parse(text, max_nesting(limits))
            .and_then(|statement| Vocabulary::default().admit(&statement, &label).map(|()| statement));
        checks.push(match alone {
            Err(error) if error.kind == syntax::ErrorKind::TooDeep => return Err(error.into()),
            Err(error) => {
                FormulaCheck { fault: Some(Fault::from(error).without_context().into()), warnings: Vec::new() }
            }
            Ok(mut statement) => {
                if clashes < MAX_CLASH_WARNINGS
                    && let Err(clash) = together.admit(&statement, &label)
                {
                    clashes += 1;
                    statement.warnings.push(format!("{clash} The two cannot be used together."));
                    statement.warnings.extend(
                        (clashes == MAX_CLASH_WARNINGS)
                            .then(|| "Later statements were not compared with the others.".into()),
                    );
                }
                FormulaCheck { fault: None, warnings: statement.warnings }
            }
        });
    }
    Ok(checks)
}

pub fn read_file(text: &str, limits: &Limits) -> Result<ReadFormulasReply> {
    let syntax::file::Contents { premises, goals, warnings } =
        syntax::file::read(text, max_nesting(limits)).map_err(|error| Fault::from(error).without_context())?;
    Ok(ReadFormulasReply { error: None, premises, goals, warnings })
}

pub fn question(request: &VerifyCommutativityRequest, limits: &Limits) -> Result<Question> {
    check_sizes(&request.given, limits)?;
    let diagram = Diagram {
        paths: [&request.path_a, &request.path_b],
        start: &request.object_start,
        end: &request.object_end,
        given: &request.given,
        with_category_axioms: request.with_category_axioms.unwrap_or(true),
    };
    Ok(diagram.question(max_nesting(limits))?)
}
