//! The rule evaluator, as the foreign predicates of `prolog/base/evaluator.pl`, which documents them.

mod host;
mod networks;
mod program;
mod term;

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::rc::Rc;

use plkb_rules::{Engine, FactsId, Method, Number, Remark, Result, Source, Stop, Value, Work};

use super::fli::*;
use host::PrologHost;
use program::{Reader, read};
pub use term::Term;

/// The answers that Prolog is given at first. It gets more, in larger pages, if it comes back.
const FIRST_PAGE: usize = 128;
const LARGEST_PAGE: usize = 16_384;
/// A call with more variables is left to Prolog.
const MAX_VARIABLES: usize = 56;

thread_local! {
    static ENGINE: RefCell<Option<Rc<Engine>>> = RefCell::default();
    static MAX_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Declares each predicate by its name, its arguments and what it does. It succeeds on `Ok`.
macro_rules! predicates {
    ($($name:literal($($argument:ident),*) => $body:expr,)*) => {
        /// Each predicate's name, arity and function.
        pub fn predicates() -> Vec<(&'static CStr, usize, *const ())> {
            vec![$({
                extern "C" fn function($($argument: Term),*) -> foreign_t {
                    #[allow(clippy::redundant_closure_call)]
                    let outcome: Result<()> = (|| $body)();
                    outcome.is_ok().into()
                }
                ($name, <[&str]>::len(&[$(stringify!($argument)),*]), function as *const ())
            }),*]
        }
    };
}

predicates! {
    c"evaluator_start"(bytes) => bytes.count().map(|bytes| MAX_BYTES.set(bytes)),
    c"evaluator_change"(change) => change_facts(&engine(), change),
    c"evaluator_fact_changed"(fact, is_added) => is_added.count().map(|is_added| fact_changed(fact, is_added == 1)),
    c"evaluator_has_facts"(template) => engine().copied_facts(facts_id(template)?).map(drop).ok_or(Stop::Unsupported),
    c"evaluator_define"(group, number) => {
        let engine = engine();
        let group = Reader(&mut engine.terms()).group(group)?;
        number.unify(Term::integer(engine.define(group)?)?)
    },
    c"evaluator_accepts"(id, inputs, need) => {
        let columns = Vec::from_iter(0..inputs.count()?);
        engine().can_answer(program::predicate(id)?, &columns, program::need(need)?).then_some(()).ok_or(Stop::Unsupported)
    },
    c"evaluator_estimate"(id, inputs, answers, cost) => {
        let estimate = engine().estimate(program::predicate(id)?, inputs.count()?)?;
        answers.unify(Term::number(Number::Float(estimate.answers))?)?;
        cost.unify(Term::number(Number::Float(estimate.cost_as_written.min(1e100)))?)
    },
    c"evaluator_rows"(id, inputs, need, skip, outcome) => outcome.unify(rows(&engine(), id, inputs, need, skip.count()?)?),
    c"evaluator_work"(list) => {
        let engine = engine();
        list.unify(Term::list(engine.work().iter(), |it| work(&engine, it))?)
    },
    c"evaluator_running"(label) => {
        let engine = engine();
        label.unify(engine.running().ok_or(Stop::Unsupported).and_then(|it| engine.with_terms(|terms| Term::value(it, terms)))?)
    },
    c"evaluator_end_query"() => {
        networks::forget_all();
        engine().end_query();
        Ok(())
    },
    c"evaluator_is_bloated"() => engine().is_bloated().then_some(()).ok_or(Stop::Unsupported),
    c"evaluator_graph"(edges, number) => number.unify(networks::define(&engine(), edges)?),
    c"evaluator_graph_answer"(number, question, answer) => answer.unify(networks::ask(&engine(), number, question)?),
    c"bound_mask"(variables, mask) => mask.unify(Term::integer(bound_mask(variables)?)?),
}

fn engine() -> Rc<Engine> {
    let new = || Rc::new(Engine::new(Box::new(PrologHost), MAX_BYTES.get()));
    ENGINE.with_borrow_mut(|engine| engine.get_or_insert_with(new).clone())
}

fn facts_id(fact: Term) -> Result<FactsId> {
    fact.functor().map(|functor| functor as FactsId)
}

/// Tells the evaluator of a fact that was added to, or erased from, a predicate of `kb_data`.
pub fn fact_changed(fact: Term, is_added: bool) {
    let engine = engine();
    let Some(id) = facts_id(fact).ok().filter(|&id| engine.copied_facts(id).is_some()) else { return };
    let values: Result<Vec<_>> =
        fact.parts().and_then(|parts| parts.1.iter().map(|it| it.intern(&mut engine.terms())).collect());
    match values {
        Ok(values) if is_added => engine.add_fact(id, &values),
        Ok(values) => engine.remove_fact(id, &values),
        Err(_) => engine.forget_facts(id),
    }
}

fn change_facts(engine: &Engine, change: Term) -> Result<()> {
    read!(change, {
        ("forget", &[template]) => engine.forget_facts(facts_id(template)?),
        ("begin_trial", []) => engine.begin_trial(),
        ("end_trial", []) => engine.end_trial(),
        ("copy", &[template]) => {
            // SAFETY: the reference is live.
            let is_small = |it: Term| matches!(unsafe { PL_term_type(it.raw()) } as u32, PL_ATOM | PL_INTEGER | PL_FLOAT);
            let id = facts_id(template)?;
            engine.copy_facts(id, host::read_facts(engine, id, is_small)?);
        },
        ("set", &[template, rows]) => {
            let mut facts = plkb_rules::Rows::new(template.parts()?.1.len());
            rows.for_each(|row| row.map(|it| it.intern(&mut engine.terms())).map(|row| _ = facts.push(row)))?;
            engine.copy_facts(facts_id(template)?, facts);
        },
        ("restart", []) => {
            // SAFETY: each symbol was registered once, and nothing uses the old engine again.
            engine.terms().symbols().for_each(|symbol| unsafe { PL_unregister_atom(term::atom_of(symbol)) });
            ENGINE.take();
        },
    })
}

fn rows(engine: &Engine, id: Term, inputs: Term, need: Term, skip: usize) -> Result<Term> {
    let inputs = inputs.map(|input| input.intern(&mut engine.terms()))?;
    let found = engine.answers(program::predicate(id)?, &inputs, program::need(need)?);
    let remarks = engine.take_remarks();
    engine.with_terms(|terms| {
        let labelled = |name, label: Value, values: Term| Term::compound(name, &[Term::value(label, terms)?, values]);
        let rows = match found {
            Err(Stop::EndlessCycle(label, nodes)) => {
                return labelled("endless", label, Term::list(nodes.iter(), |node| Term::values(node, terms))?);
            }
            other => other?,
        };
        let end = rows.len().min(skip + (4 * skip).clamp(FIRST_PAGE, LARGEST_PAGE));
        let page = Term::list(skip.min(end)..end, |number| Term::values(&rows.row(number)[inputs.len()..], terms))?;
        let remarks = Term::list(remarks.iter(), |remark| match remark {
            Remark::Repeated(tag, row) => labelled("repeated", *tag, Term::values(row, terms)?),
            Remark::Undefined(label, row) => labelled("undefined", *label, Term::values(row, terms)?),
        })?;
        let next = if end < rows.len() { Term::integer(end)? } else { Term::compound("none", &[])? };
        Term::compound("rows", &[page, next, remarks])
    })
}

fn work(engine: &Engine, work: &Work) -> Result<Term> {
    let label = |label| engine.with_terms(|terms| Term::value(label, terms));
    let source = |source: &Source| match *source {
        Source::Facts(id) => Term::compound("facts", &[Term::template(id as functor_t)?]),
        Source::Predicate(predicate) => label(engine.label(predicate)),
        Source::Member(_) | Source::Local(_) => Term::compound("local", &[]),
    };
    let method = match work.method {
        Method::Join => "join",
        Method::Rounds => "rounds",
        Method::Search => "search",
        Method::Components => "components",
        Method::BestValue => "best_value",
        Method::WellFounded => "well_founded",
        Method::Kept => "kept",
    };
    let joins = Term::list(work.joins.iter(), |join| Term::list(join.iter(), source))?;
    let seconds = Term::number(Number::Float(work.time.as_secs_f64()))?;
    Term::compound(
        "work",
        &[label(work.label)?, Term::compound(method, &[])?, joins, Term::integer(work.rows)?, seconds],
    )
}

/// A bit for each argument that is ground. The others must be plain variables, all different.
fn bound_mask(arguments: Term) -> Result<usize> {
    let (mut mask, mut unbound) = (0, 0);
    let arity = arguments.arity().filter(|&arity| arity <= MAX_VARIABLES).ok_or(Stop::Unsupported)?;
    let seen = Term::fresh(arity)?;
    for place in 0..arity {
        let argument = arguments.put_argument(place + 1, seen.offset(unbound))?;
        if argument.is_variable() && !(0..unbound).any(|other| seen.offset(other).is_same(argument)) {
            unbound += 1;
        } else if argument.is_ground() {
            mask |= 1 << place;
        } else {
            return Err(Stop::Unsupported);
        }
    }
    Ok(mask)
}
