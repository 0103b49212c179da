//! What the evaluator asks of Prolog.

use std::cmp::Ordering;
use std::ffi::c_int;
use std::ptr::null_mut;

use plkb_rules::{Engine, FactsId, Host, Result, Rows, Stop, Terms, Value};

use super::term::{Frame, Term, atom_of};
use crate::child::fli::*;

pub struct PrologHost;

impl Host for PrologHost {
    fn facts(&self, engine: &Engine, id: FactsId) -> Result<Rows> {
        read_facts(engine, id, |_| true)
    }

    fn solve(
        &self,
        engine: &Engine,
        name: Value,
        inputs: &[Value],
        wanted: Option<&[Value]>,
        outputs: &mut Rows,
    ) -> Result<()> {
        let _frame = Frame::open();
        let arguments = Term::fresh(4)?;
        arguments.put(name, &engine.terms())?;
        arguments.offset(1).unify(Term::values(inputs, &engine.terms())?)?;
        if let Some(wanted) = wanted {
            arguments.offset(2).unify(Term::values(wanted, &engine.terms())?)?;
        }
        // SAFETY: the predicate takes four arguments, and an exception stays pending for our caller.
        unsafe {
            let solutions = PL_predicate(c"outside_solutions".as_ptr(), 4, c"kb_evaluate".as_ptr());
            if !PL_call_predicate(null_mut(), PL_Q_PASS_EXCEPTION as c_int, solutions, arguments.raw()).succeeded() {
                return Err(if PL_exception(Default::default()) == 0 { Stop::Unsupported } else { Stop::Interrupted });
            }
        }
        let terms = &mut engine.terms();
        arguments.offset(3).for_each(|row| row.map(|value| value.intern(terms)).map(|row| _ = outputs.push(row)))
    }

    fn compare(&self, terms: &Terms, left: Value, right: Value) -> Result<Ordering> {
        let both = Term::fresh(2)?;
        let order = both.put(left, terms)?.compare(both.offset(1).put(right, terms)?);
        // SAFETY: nothing refers to the two references any more.
        unsafe { PL_reset_term_refs(both.raw()) };
        Ok(order)
    }

    /// The first letters of an atom that is in Latin-1.
    fn order_key(&self, terms: &Terms, value: Value) -> Option<u128> {
        let plkb_rules::Term::Symbol(symbol) = terms.get(value) else { return None };
        let (atom, mut length, mut key) = (atom_of(symbol), 0, [0; 16]);
        // SAFETY: the atom is registered, and its text has that length.
        let text = unsafe {
            let start = PL_atom_nchars(atom, &mut length);
            // `[]` has a text, but is no atom, and sorts before all of them.
            (!start.is_null() && atom != *_PL_atoms())
                .then(|| std::slice::from_raw_parts(start.cast::<u8>(), length.min(key.len())))?
        };
        key[..text.len()].copy_from_slice(text);
        Some(u128::from_be_bytes(key))
    }

    fn poll(&self) -> Result<()> {
        // SAFETY: called inside a foreign predicate. This is where the daemon's question at a deadline is answered.
        if unsafe { PL_handle_signals() } < 0 { Err(Stop::Interrupted) } else { Ok(()) }
    }
}

/// The facts of a predicate of `kb_data`, unless one has an argument that `accepts` turns down.
pub fn read_facts(engine: &Engine, id: FactsId, accepts: impl Fn(Term) -> bool) -> Result<Rows> {
    let _frame = Frame::open();
    let terms = &mut engine.terms();
    // SAFETY: the id is a functor, and the query is closed before its arguments go.
    unsafe {
        let arity = PL_functor_arity_sz(id as functor_t);
        let predicate = PL_pred(id as functor_t, PL_new_module(PL_new_atom(c"kb_data".as_ptr())));
        let (arguments, mut rows) = (Term::fresh(arity)?, Rows::new(arity));
        let query = PL_open_query(null_mut(), PL_Q_PASS_EXCEPTION as c_int, predicate, arguments.raw());
        let mut outcome = Ok(());
        while outcome.is_ok() && PL_next_solution(query).succeeded() {
            let value =
                |place| Some(arguments.offset(place)).filter(|&it| accepts(it)).ok_or(Stop::Unsupported)?.intern(terms);
            rows.push((0..arity).map(value).map(|value| {
                value.unwrap_or_else(|stop| {
                    outcome = Err(stop);
                    Value::default()
                })
            }));
        }
        if PL_exception(query) != 0 {
            outcome = Err(Stop::Interrupted);
        }
        PL_close_query(query);
        outcome.map(|()| rows)
    }
}
