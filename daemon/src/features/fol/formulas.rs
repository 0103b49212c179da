//! The calls that only read formulas, and so need no child process.

use plkb_common::limits::{Limits, MAX_FORMULA_NESTING, MAX_MODELS};
use plkb_logic::diagram::{Diagram, Question};
use plkb_logic::syntax::file::{Reading, Source};
use plkb_logic::syntax::{self, Statement, Vocabulary};
use plkb_proto::{
    FormulaCheck, FormulaSource, Numbers, ReadFormulasReply, ReadFormulasRequest, VerifyCommutativityRequest,
};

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
    let (mut checks, mut clashes, mut sound) = (Vec::new(), 0, Vec::new());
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
                let warnings = std::mem::take(&mut statement.warnings);
                sound.push((label, statement));
                FormulaCheck { fault: None, warnings }
            }
        });
    }
    // Whether a name is a number may show only in another statement, so this is asked of all together.
    if clashes == 0
        && let Err(clash) = syntax::check_sorts(&sound)
        && let Some(at) = formulas.iter().position(|text| *text == clash.context)
    {
        let statement = parse(&formulas[at], limits)?;
        match syntax::check_sorts(&[(format!("statement {at}"), statement)]) {
            Err(own) => checks[at].fault = Some(Fault::from(own).without_context().into()),
            Ok(()) => checks[at].warnings.push(format!("{clash} {}", clash.suggestion)),
        }
    }
    Ok(checks)
}

pub fn read_file(request: ReadFormulasRequest, limits: &Limits) -> Result<ReadFormulasReply> {
    let size = |size| Some(size).filter(|&size| size > 0);
    let reading = Reading {
        source: match request.source() {
            FormulaSource::File => Source::File,
            FormulaSource::Premise => Source::Premise,
            FormulaSource::Conclusion => Source::Conclusion,
        },
        count: size(request.count),
        for_model: request.for_model,
        included: request.included,
        earlier: request.earlier,
        smallest: size(request.min_domain_size),
        largest: size(request.max_domain_size),
        max_nesting: max_nesting(limits),
    };
    let contents = syntax::file::read(&request.text, &reading).map_err(|error| Fault::from(error).without_context())?;
    Ok(ReadFormulasReply {
        error: None,
        premises: contents.premises,
        goals: contents.goals,
        warnings: contents.warnings,
        missing: contents.missing,
        seeks_contradiction: contents.seeks_contradiction,
        denies_each_goal: contents.denies_each_goal,
        min_domain_size: contents.smallest.unwrap_or(0),
        max_domain_size: contents.largest.unwrap_or(0),
        count: contents.count.unwrap_or(0).min(MAX_MODELS),
        numbers: if contents.has_integers { Numbers::Integer } else { Numbers::Unspecified }.into(),
    })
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
