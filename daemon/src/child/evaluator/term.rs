//! Prolog terms, read and made through references that last as long as the foreign call.

use std::ffi::c_int;

use plkb_rules::{Number, Result, Stop, Term as Interned, Terms, Value};

use crate::child::fli::*;

/// A deeper term, or a longer list, is left to Prolog.
const MAX_DEPTH: usize = 500;

/// An `atom_t` is an index into Prolog's table, above a tag of this many bits. Dropping the tag makes a small symbol.
/// If the layout changes, each atom still has a symbol of its own, at the cost of more memory.
const TAG_BITS: u32 = 7;

/// The first byte of a constant that is interned as bytes. Its text follows.
const STRING: u8 = b's';
const LARGE_NUMBER: u8 = b'n';

/// Only made inside a foreign predicate, on the engine's thread, which is what makes its methods safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Term(term_t);

/// Frees the references that were made since it was opened, unless an exception needs them.
pub struct Frame(PL_fid_t);

impl Frame {
    pub fn open() -> Self {
        // SAFETY: see `Term`.
        Self(unsafe { PL_open_foreign_frame() })
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: frames are dropped in the reverse order of their making.
        unsafe { PL_close_foreign_frame(self.0) }
    }
}

/// A failed call of the interface has raised an exception, such as for full stacks.
fn done(status: impl Status) -> Result<()> {
    if status.succeeded() { Ok(()) } else { Err(Stop::Interrupted) }
}

fn fits(status: impl Status) -> Result<()> {
    if status.succeeded() { Ok(()) } else { Err(Stop::Unsupported) }
}

// SAFETY, for all blocks below: the references are live, as `Term` promises.
impl Term {
    /// The first of `count` new references in a row.
    pub fn fresh(count: usize) -> Result<Self> {
        Some(Self(unsafe { PL_new_term_refs(count.max(1)) })).filter(|term| term.0 != 0).ok_or(Stop::Interrupted)
    }

    /// # Safety
    /// The reference must be live, in a foreign predicate that is still running.
    pub unsafe fn from_raw(reference: term_t) -> Self {
        Self(reference)
    }

    pub fn offset(self, count: usize) -> Self {
        Self(self.0 + count)
    }

    pub fn raw(self) -> term_t {
        self.0
    }

    pub fn is_variable(self) -> bool {
        unsafe { PL_term_type(self.0) as u32 == PL_VARIABLE && !PL_is_attvar(self.0).succeeded() }
    }

    pub fn is_ground(self) -> bool {
        unsafe { PL_is_ground(self.0).succeeded() }
    }

    pub fn is_same(self, other: Self) -> bool {
        self.compare(other).is_eq()
    }

    pub fn compare(self, other: Self) -> std::cmp::Ordering {
        unsafe { PL_compare(self.0, other.0) }.cmp(&0)
    }

    pub fn unify(self, other: Self) -> Result<()> {
        fits(unsafe { PL_unify(self.0, other.0) })
    }

    pub fn functor(self) -> Result<functor_t> {
        let mut functor = 0;
        fits(unsafe { PL_get_functor(self.0, &mut functor) }).map(|()| functor)
    }

    pub fn arity(self) -> Option<usize> {
        let (mut name, mut arity) = (0, 0);
        unsafe { PL_get_name_arity_sz(self.0, &mut name, &mut arity) }.succeeded().then_some(arity)
    }

    pub fn count(self) -> Result<usize> {
        let mut integer = 0;
        fits(unsafe { PL_get_int64(self.0, &mut integer) })?;
        usize::try_from(integer).map_err(|_| Stop::Unsupported)
    }

    /// The name of an atom or a compound, and its arguments.
    pub fn parts(self) -> Result<(String, Vec<Self>)> {
        let (mut name, mut arity) = (0, 0);
        fits(unsafe { PL_get_name_arity_sz(self.0, &mut name, &mut arity) })?;
        let all = Self::fresh(arity + 1)?;
        unsafe { PL_put_atom(all.0, name) };
        let name = unsafe { with_text(all.0, CVT_ATOM, |text| String::from_utf8_lossy(text).into_owned()) };
        let arguments = (1..=arity).map(|place| self.put_argument(place, all.offset(place))).collect::<Result<_>>()?;
        Ok((name.unwrap_or_default(), arguments))
    }

    pub fn put_argument(self, place: usize, into: Self) -> Result<Self> {
        fits(unsafe { PL_get_arg_sz(place, self.0, into.0) }).map(|()| into)
    }

    /// Visits a list's items. The reference is the same each time.
    pub fn for_each(self, mut visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        let (item, rest) = (Self::fresh(1)?, unsafe { PL_copy_term_ref(self.0) });
        while unsafe { PL_get_list(rest, item.0, rest) }.succeeded() {
            let _frame = Frame::open();
            visit(item)?;
        }
        Ok(())
    }

    pub fn map<T>(self, mut read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each(|item| read(item).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// Fails for a term that is not ground.
    pub fn intern(self, terms: &mut Terms) -> Result<Value> {
        self.intern_nested(terms, 0)
    }

    fn intern_nested(self, terms: &mut Terms, depth: usize) -> Result<Value> {
        let (mut name, mut arity, mut integer, mut float) = (0, 0, 0, 0.0);
        let mut bytes = |kind: u8, flags| {
            let text = unsafe { with_text(self.0, flags, |text| [&[kind], text].concat()) };
            text.map(|text| terms.intern(Interned::Bytes(&text))).ok_or(Stop::Unsupported)
        };
        unsafe {
            match PL_term_type(self.0) as u32 {
                PL_INTEGER if PL_get_int64(self.0, &mut integer).succeeded() => {
                    Ok(terms.intern(Interned::Integer(integer)))
                }
                PL_INTEGER | PL_RATIONAL => bytes(LARGE_NUMBER, CVT_RATIONAL | CVT_INTEGER),
                PL_STRING => bytes(STRING, CVT_STRING),
                PL_FLOAT => {
                    fits(PL_get_float(self.0, &mut float)).map(|()| terms.intern(Interned::Float(float.to_bits())))
                }
                PL_ATOM | PL_NIL => fits(PL_get_atom(self.0, &mut name)).map(|()| intern_atom(name, terms)),
                PL_TERM | PL_LIST_PAIR if depth < MAX_DEPTH => {
                    fits(PL_get_compound_name_arity_sz(self.0, &mut name, &mut arity))?;
                    let (argument, mut parts) = (Self::fresh(1)?, vec![intern_atom(name, terms)]);
                    for place in 1..=arity {
                        parts.push(self.put_argument(place, argument)?.intern_nested(terms, depth + 1)?);
                    }
                    PL_reset_term_refs(argument.0);
                    Ok(terms.intern(Interned::Compound(&parts)))
                }
                _ => Err(Stop::Unsupported),
            }
        }
    }

    pub fn put(self, value: Value, terms: &Terms) -> Result<Self> {
        self.put_nested(value, terms, 0).map(|()| self)
    }

    fn put_nested(self, value: Value, terms: &Terms, depth: usize) -> Result<()> {
        unsafe {
            match terms.get(value) {
                Interned::Symbol(symbol) => done(PL_put_atom(self.0, atom_of(symbol))),
                Interned::Integer(integer) => done(PL_put_int64(self.0, integer)),
                Interned::Float(bits) => done(PL_put_float(self.0, f64::from_bits(bits))),
                Interned::Bytes([STRING, text @ ..]) => {
                    done(PL_put_chars(self.0, (PL_STRING | REP_UTF8) as c_int, text.len(), text.as_ptr().cast()))
                }
                Interned::Bytes([_, text @ ..]) => {
                    done(PL_put_term_from_chars(self.0, REP_UTF8 as c_int, text.len(), text.as_ptr().cast()))
                }
                Interned::Compound([name, arguments @ ..]) if depth <= MAX_DEPTH => {
                    let (Interned::Symbol(name), first) = (terms.get(*name), Self::fresh(arguments.len())?) else {
                        return Err(Stop::Unsupported);
                    };
                    let functor = PL_new_functor_sz(atom_of(name), arguments.len());
                    (0..)
                        .zip(arguments)
                        .try_for_each(|(place, &it)| first.offset(place).put_nested(it, terms, depth + 1))?;
                    if arguments.is_empty() {
                        PL_put_variable(self.0);
                        done(PL_unify_compound(self.0, functor))?;
                    } else {
                        done(PL_cons_functor_v(self.0, functor, first.0))?;
                    }
                    PL_reset_term_refs(first.0);
                    Ok(())
                }
                Interned::Bytes(_) | Interned::Compound(_) => Err(Stop::Unsupported),
            }
        }
    }

    pub fn value(value: Value, terms: &Terms) -> Result<Self> {
        Self::fresh(1)?.put(value, terms)
    }

    pub fn number(number: Number) -> Result<Self> {
        let term = Self::fresh(1)?;
        match number {
            Number::Integer(integer) => done(unsafe { PL_put_int64(term.0, integer) }),
            Number::Float(float) => done(unsafe { PL_put_float(term.0, float) }),
        }
        .map(|()| term)
    }

    pub fn integer(count: usize) -> Result<Self> {
        Self::number(Number::Integer(count as i64))
    }

    /// An atom if there are no arguments.
    pub fn compound(name: &str, arguments: &[Self]) -> Result<Self> {
        let all = Self::fresh(arguments.len() + 1)?;
        unsafe {
            let name = PL_new_atom_nchars(name.len(), name.as_ptr().cast());
            (1..).zip(arguments).try_for_each(|(place, argument)| done(PL_put_term(all.0 + place, argument.0)))?;
            let made = done(PL_cons_functor_v(all.0, PL_new_functor_sz(name, arguments.len()), all.0 + 1));
            PL_unregister_atom(name);
            made.map(|()| all)
        }
    }

    /// A fact of this predicate with unbound arguments.
    pub fn template(functor: functor_t) -> Result<Self> {
        let term = Self::fresh(1)?;
        done(unsafe { PL_put_functor(term.0, functor) }).map(|()| term)
    }

    pub fn list<T>(items: impl DoubleEndedIterator<Item = T>, mut make: impl FnMut(T) -> Result<Self>) -> Result<Self> {
        let list = Self::fresh(1)?;
        unsafe { PL_put_nil(list.0) };
        for item in items.rev() {
            let _frame = Frame::open();
            done(unsafe { PL_cons_list(list.0, make(item)?.0, list.0) })?;
        }
        Ok(list)
    }

    pub fn values(values: &[Value], terms: &Terms) -> Result<Self> {
        let (list, item) = (Self::fresh(1)?, Self::fresh(1)?);
        unsafe { PL_put_nil(list.0) };
        values
            .iter()
            .rev()
            .try_for_each(|&it| done(unsafe { PL_cons_list(list.0, item.put(it, terms)?.0, list.0) }))?;
        Ok(list)
    }
}

/// Keeps the atom from being collected, since its number would then come to mean another.
fn intern_atom(atom: atom_t, terms: &mut Terms) -> Value {
    let known = terms.count();
    let value = terms.intern(Interned::Symbol((atom as u64 ^ atom_tag()).rotate_right(TAG_BITS)));
    if terms.count() > known {
        // SAFETY: the atom is in a live term.
        unsafe { PL_register_atom(atom) };
    }
    value
}

pub fn atom_of(symbol: u64) -> atom_t {
    (symbol.rotate_left(TAG_BITS) ^ atom_tag()) as atom_t
}

fn atom_tag() -> u64 {
    // SAFETY: the table of reserved atoms is static, and starts with `[]`.
    unsafe { *_PL_atoms() as u64 & ((1 << TAG_BITS) - 1) }
}
