//! Adds many plain facts at once, in less than half the time that reading them as Prolog takes.

use std::ffi::c_int;

use super::fli::*;
use crate::clause::plain::{Argument, PlainFact};

/// `assert_plain/2` of `host.pl`.
pub unsafe extern "C" fn assert_plain(lines: term_t, template: term_t) -> foreign_t {
    // SAFETY: the engine calls this with two term references, and the new ones end with its frame.
    unsafe {
        let (head, mut module, mut functor) = (PL_new_term_ref(), std::ptr::null_mut(), 0);
        let Some(text) = with_text(lines, CVT_STRING, |text| String::from_utf8_lossy(text).into_owned()) else {
            return 0;
        };
        if !PL_strip_module(template, &mut module, head).succeeded() || !PL_get_functor(head, &mut functor).succeeded()
        {
            return 0;
        }
        let add = |line| PlainFact::parse(line).is_some_and(|fact| assert(module, functor, &fact.arguments));
        text.lines().all(add).into()
    }
}

unsafe fn assert(module: module_t, functor: functor_t, arguments: &[Argument<'_>]) -> bool {
    unsafe {
        let frame = PL_open_foreign_frame();
        let head = PL_new_term_refs(arguments.len() + 1);
        let added = head != 0
            && PL_functor_arity_sz(functor) == arguments.len()
            && arguments.iter().zip(head + 1..).all(|(argument, term)| put(term, *argument))
            && PL_cons_functor_v(head, functor, head + 1).succeeded()
            && PL_assert(head, module, PL_ASSERTZ as c_int).succeeded();
        // Discarding the frame would discard an exception too.
        if added {
            PL_discard_foreign_frame(frame)
        } else {
            PL_close_foreign_frame(frame)
        }
        added
    }
}

unsafe fn put(term: term_t, argument: Argument<'_>) -> bool {
    let put_text = |kind: u32, text: &str| {
        let encoding = if text.is_ascii() { REP_ISO_LATIN_1 } else { REP_UTF8 };
        unsafe { PL_put_chars(term, (kind | encoding) as c_int, text.len(), text.as_ptr().cast()) }
    };
    let status = match argument {
        Argument::Atom(name) => put_text(PL_ATOM, name),
        Argument::String(text) => put_text(PL_STRING, text),
        Argument::Integer(value, _) => unsafe { PL_put_int64(term, value) },
        Argument::Float(value, _) => unsafe { PL_put_float(term, value) },
    };
    status.succeeded()
}
