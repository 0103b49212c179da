//! Adds many plain facts at once, in less than half the time that reading them as Prolog takes.

use std::ffi::c_int;

use super::evaluator::{self, Term};
use super::fli::*;
use crate::clause::plain::{Argument, PlainFact};

/// `assert_plain/3` of `host.pl`.
pub unsafe extern "C" fn assert_plain(lines: term_t, template: term_t, count: term_t) -> foreign_t {
    // SAFETY: the engine calls this with three term references, and the new ones end with its frame.
    unsafe {
        let (head, mut module, mut functor) = (PL_new_term_ref(), std::ptr::null_mut(), 0);
        let Some(text) = with_text(lines, CVT_STRING, |text| String::from_utf8_lossy(text).into_owned()) else {
            return 0;
        };
        if !PL_strip_module(template, &mut module, head).succeeded() || !PL_get_functor(head, &mut functor).succeeded()
        {
            return 0;
        }
        let added = text.lines().try_fold(0, |added, line| {
            assert(module, functor, &PlainFact::parse(line)?.arguments).then_some(added + 1)
        });
        added.is_some_and(|added| PL_unify_int64(count, added).succeeded()).into()
    }
}

unsafe fn assert(module: module_t, functor: functor_t, arguments: &[Argument<'_>]) -> bool {
    unsafe {
        let frame = PL_open_foreign_frame();
        let head = PL_new_term_ref();
        let added = head != 0
            && PL_functor_arity_sz(functor) == arguments.len()
            && put_compound(head, functor, arguments)
            && PL_assert(head, module, PL_ASSERTZ as c_int).succeeded();
        // Discarding the frame would discard an exception too.
        if added {
            evaluator::fact_changed(Term::from_raw(head), true);
            PL_discard_foreign_frame(frame)
        } else {
            PL_close_foreign_frame(frame)
        }
        added
    }
}

unsafe fn put_compound(term: term_t, functor: functor_t, arguments: &[Argument<'_>]) -> bool {
    unsafe {
        let first = PL_new_term_refs(arguments.len());
        first != 0
            && arguments.iter().zip(first..).all(|(argument, place)| put(place, argument))
            && PL_cons_functor_v(term, functor, first).succeeded()
    }
}

unsafe fn put(term: term_t, argument: &Argument<'_>) -> bool {
    unsafe {
        match argument {
            Argument::Atom(name) => put_text(term, PL_ATOM, name),
            Argument::String(text) => put_text(term, PL_STRING, text),
            Argument::Integer(value, _) => PL_put_int64(term, *value).succeeded(),
            Argument::Float(value, _) => PL_put_float(term, *value).succeeded(),
            Argument::List(items) => {
                let next = PL_new_term_ref();
                next != 0
                    && PL_put_nil(term).succeeded()
                    && items.iter().rev().all(|item| put(next, item) && PL_cons_list(term, next, term).succeeded())
            }
            Argument::Compound(name, arguments) => {
                let mut atom = 0;
                put_text(term, PL_ATOM, name)
                    && PL_get_atom(term, &mut atom).succeeded()
                    && put_compound(term, PL_new_functor_sz(atom, arguments.len()), arguments)
            }
        }
    }
}
