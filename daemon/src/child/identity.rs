//! Walks a Prolog term for its [`ClauseId`] and its nesting, without recursion.

use std::ffi::c_int;
use std::sync::LazyLock;

use super::fli::*;
use super::json::dict_pairs;
use crate::clause::{ClauseId, IdBuilder};

/// A variable that was met is bound to this functor and its number, until the walk is over.
static MET_VARIABLE: LazyLock<functor_t> = LazyLock::new(|| {
    let name = "\0met\0";
    // SAFETY: first used from a foreign predicate, so the engine is up.
    unsafe { PL_new_functor_sz(PL_new_atom_mbchars(REP_UTF8 as c_int, name.len(), name.as_ptr().cast()), 1) }
});

struct Walk {
    id: IdBuilder,
    variables: u64,
    /// The subterms still to visit, last first, with their depths.
    pending: Vec<(term_t, i64)>,
    /// References that are free again, so that a long list needs only a few.
    spare: Vec<term_t>,
    scratch: term_t,
}

/// `None` if the stacks are full.
pub unsafe fn of(term: term_t) -> Option<(ClauseId, i64)> {
    unsafe {
        let frame = PL_open_foreign_frame();
        let pending = vec![(PL_copy_term_ref(term), 0)];
        let mut walk =
            Walk { id: IdBuilder::default(), variables: 0, pending, spare: Vec::new(), scratch: PL_new_term_ref() };
        let mut nesting = 0;
        while let Some((next, depth)) = walk.pending.pop() {
            nesting = nesting.max(depth);
            walk.visit(next, depth)?;
            walk.spare.push(next);
        }
        PL_discard_foreign_frame(frame);
        Some((walk.id.finish(), nesting))
    }
}

impl Walk {
    unsafe fn visit(&mut self, term: term_t, depth: i64) -> Option<()> {
        unsafe {
            match PL_term_type(term) as u32 {
                PL_VARIABLE => {
                    self.id.variable(self.variables);
                    let marked = PL_put_uint64(self.scratch, self.variables).succeeded()
                        && PL_cons_functor_v(self.scratch, *MET_VARIABLE, self.scratch).succeeded()
                        && PL_unify(term, self.scratch).succeeded();
                    self.variables += 1;
                    marked.then_some(())
                }
                PL_ATOM => with_text(term, CVT_ATOM, |text| self.id.atom(text)),
                PL_STRING => with_text(term, CVT_STRING, |text| self.id.string(text)),
                PL_INTEGER | PL_RATIONAL => {
                    with_text(term, CVT_RATIONAL | CVT_INTEGER, |text| self.id.exact_number(text))
                }
                PL_FLOAT => {
                    let mut value = 0.0;
                    PL_get_float(term, &mut value).succeeded().then(|| self.id.float(value))
                }
                PL_NIL => {
                    self.id.empty_list();
                    Some(())
                }
                PL_DICT => self.visit_dict(term, depth),
                PL_TERM if PL_is_functor(term, *MET_VARIABLE).succeeded() => {
                    let mut number = 0;
                    PL_get_arg_sz(1, term, self.scratch);
                    PL_get_int64(self.scratch, &mut number).succeeded().then(|| self.id.variable(number as u64))
                }
                PL_TERM | PL_LIST_PAIR => self.visit_compound(term, depth),
                _ => with_text(term, CVT_WRITEQ, |text| self.id.atom(text)),
            }
        }
    }

    unsafe fn visit_compound(&mut self, term: term_t, depth: i64) -> Option<()> {
        let (mut name, mut arity) = (0, 0);
        unsafe {
            PL_get_compound_name_arity_sz(term, &mut name, &mut arity);
            PL_put_atom(self.scratch, name);
            let is_sequence = with_text(self.scratch, CVT_ATOM | CVT_WRITEQ, |name| {
                self.id.compound(name, arity);
                arity == 2 && matches!(name, b"[|]" | b",")
            })?;
            for argument in (1..=arity).rev() {
                self.push(term, argument, if is_sequence && argument == 2 { depth } else { depth + 1 })?;
            }
        }
        Some(())
    }

    /// A dict's pairs lie in the order of their keys' addresses, which differs between processes.
    unsafe fn visit_dict(&mut self, dict: term_t, depth: i64) -> Option<()> {
        unsafe {
            let mut pairs: Vec<_> = dict_pairs(dict).collect();
            pairs.sort_by_cached_key(|&(key, _)| {
                PL_get_arg_sz(key, dict, self.scratch);
                with_text(self.scratch, CVT_WRITEQ, <[u8]>::to_vec)
            });
            self.id.dict(pairs.len());
            for argument in pairs.into_iter().rev().flat_map(|(key, value)| [value, key]).chain([1]) {
                self.push(dict, argument, depth + 1)?;
            }
        }
        Some(())
    }

    unsafe fn push(&mut self, term: term_t, argument: usize, depth: i64) -> Option<()> {
        unsafe {
            let reference = self.spare.pop().unwrap_or_else(|| PL_new_term_ref());
            (reference != 0 && PL_get_arg_sz(argument, term, reference).succeeded())
                .then(|| self.pending.push((reference, depth)))
        }
    }
}
