//! The embedded SWI-Prolog: starting it, calling it, and the predicates of `host.pl`.
//!
//! The `swipl` crate's own start-up fixes the arguments and loads the user's init file, so this
//! uses its raw interface. Every call is made on the one thread that started the engine.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::ptr::null_mut;

use serde_json::{Value, json};
use swipl::fli::*;

use super::{bulk, identity, json, outbox};

/// SWI-Prolog's own directory, which holds its library.
pub const HOME: &str = env!("PLKB_SWIPL_HOME");

/// A started engine, with the program's `handle/2`.
pub struct Prolog {
    handle: predicate_t,
}

/// The version of the library that was loaded, if it is the one that made our saved states.
pub fn swipl_version() -> io::Result<String> {
    let dotted = |number: u32| format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100);
    // SAFETY: returns a constant, and needs no engine.
    let found = unsafe { PL_version_info(PL_VERSION_SYSTEM as c_int) };
    let built = env!("PLKB_SWIPL_VERSION").parse().unwrap_or(0);
    if found != built {
        let (built, found) = (dotted(built), dotted(found));
        return Err(io::Error::other(format!(
            "plkbd was built for SWI-Prolog {built} but found {found}; build and install plkb again"
        )));
    }
    Ok(dotted(found))
}

impl Prolog {
    /// Starts the engine from a saved state, and calls `start/1` of the program's module.
    pub fn boot(state: &'static [u8], module: &CStr, limits: &Value) -> io::Result<Self> {
        let home = CString::new(format!("--home={HOME}"))?;
        let arguments = [c"plkbd", &home, c"-q", c"--no-tty", c"--no-packs", c"-f", c"none"];
        // The engine keeps these pointers.
        let mut argv: Vec<*mut c_char> = arguments.iter().map(|&text| text.to_owned().into_raw()).collect();
        argv.push(null_mut());
        // SAFETY: the state and the arguments live for ever, and this runs once.
        unsafe {
            if PL_set_resource_db_mem(state.as_ptr(), state.len()) == 0
                || PL_initialise(arguments.len() as c_int, argv.leak().as_mut_ptr()) == 0
            {
                return Err(io::Error::other("SWI-Prolog did not start"));
            }
            register(c"send", 1, send as *const ());
            register(c"clause_id", 3, clause_id as *const ());
            register(c"assert_plain", 2, bulk::assert_plain as *const ());
            register(c"set_alarm", 1, set_alarm as *const ());
            call(predicate(c"host", c"booted", 0), 0).map_err(io::Error::other)?;
            let argument = PL_new_term_ref();
            json::put(argument, limits);
            call(predicate(module, c"start", 1), argument).map_err(io::Error::other)?;
            Ok(Self { handle: predicate(module, c"handle", 2) })
        }
    }

    /// Readies a new fork: what it prints goes to the daemon.
    pub fn forked(&self) {
        let capture =
            IOFUNCTIONS { write: Some(print), read: None, seek: None, close: None, control: None, seek64: None };
        let capture = Box::into_raw(Box::new(capture));
        // SAFETY: the standard streams are an array of three, and nothing is using them.
        unsafe {
            for stream in [1, 2] {
                (*S__getiob().add(stream)).functions = capture;
            }
        }
    }

    /// The reply's JSON.
    pub fn handle(&self, request: &Value) -> Vec<u8> {
        let mut reply = Vec::new();
        // SAFETY: the references are made and used inside one frame.
        let outcome = unsafe {
            let frame = PL_open_foreign_frame();
            let arguments = PL_new_term_refs(2);
            let outcome = if json::put(arguments, request) {
                call(self.handle, arguments).and_then(|()| json::write(arguments + 1, &mut reply))
            } else {
                Err("the request does not fit in memory".to_owned())
            };
            PL_discard_foreign_frame(frame);
            outcome
        };
        match outcome {
            Ok(()) => reply,
            Err(cause) => {
                json!({"retire": true, "error": {"code": "engine_error", "detail": cause}}).to_string().into()
            }
        }
    }
}

/// Runs `read` on the term's text, which lives no longer. `None` if the term is not of the kinds.
pub unsafe fn with_text<T>(term: term_t, kinds: u32, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let (mut length, mut text) = (0, null_mut());
    // SAFETY: on success the engine's buffer holds `length` bytes until its next conversion.
    unsafe {
        (PL_get_nchars(term, &mut length, &mut text, kinds | REP_UTF8 | BUF_DISCARDABLE) != 0)
            .then(|| read(if length == 0 { &[] } else { std::slice::from_raw_parts(text.cast(), length) }))
    }
}

unsafe fn predicate(module: &CStr, name: &CStr, arity: c_int) -> predicate_t {
    unsafe { PL_predicate(name.as_ptr(), arity, module.as_ptr()) }
}

/// Calls a predicate once, and keeps its bindings.
unsafe fn call(predicate: predicate_t, arguments: term_t) -> Result<(), String> {
    unsafe {
        // Not PL_Q_NODEBUG, which would silence the hook that finds an error's line in a one-off program.
        let query = PL_open_query(null_mut(), PL_Q_CATCH_EXCEPTION as c_int, predicate, arguments);
        let outcome = match (PL_next_solution(query), PL_exception(query)) {
            (0, 0) => Err("the engine gave no reply".to_owned()),
            (0, ball) => Err(with_text(ball, CVT_WRITEQ, |text| crate::error::excerpt(&String::from_utf8_lossy(text)))
                .unwrap_or_default()),
            _ => Ok(()),
        };
        PL_cut_query(query);
        outcome
    }
}

unsafe fn register(name: &CStr, arity: c_int, function: *const ()) {
    // SAFETY: the engine calls the function with `arity` term references.
    unsafe {
        let function = std::mem::transmute::<*const (), pl_function_t>(function);
        PL_register_foreign_in_module(c"host_foreign".as_ptr(), name.as_ptr(), arity, function, 0);
    }
}

unsafe extern "C" fn send(event: term_t) -> foreign_t {
    let mut text = Vec::new();
    unsafe {
        match json::write(event, &mut text) {
            Ok(()) => outbox::event(&text),
            Err(_) => return PL_type_error(c"json".as_ptr(), event) as foreign_t,
        }
    }
    1
}

unsafe extern "C" fn clause_id(term: term_t, id: term_t, nesting: term_t) -> foreign_t {
    unsafe {
        let Some((found, depth)) = identity::of(term) else { return 0 };
        let hex = found.to_string();
        let unified = PL_unify_chars(id, PL_STRING as c_int, hex.len(), hex.as_ptr().cast()) != 0
            && PL_unify_int64(nesting, depth) != 0;
        unified.into()
    }
}

unsafe extern "C" fn set_alarm(seconds: term_t) -> foreign_t {
    let mut delay = 0.0;
    unsafe {
        if PL_get_float_ex(seconds, &mut delay) == 0 {
            return 0;
        }
        let micros = (delay * 1e6).ceil().clamp(0.0, 1e15) as i64;
        let once = libc::itimerval {
            it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
            it_value: libc::timeval { tv_sec: micros / 1_000_000, tv_usec: micros % 1_000_000 },
        };
        (libc::syscall(libc::SYS_setitimer, libc::ITIMER_REAL, &raw const once, 0usize) == 0).into()
    }
}

unsafe extern "C" fn print(_: *mut c_void, text: *mut c_char, length: usize) -> isize {
    // SAFETY: the engine passes its stream's buffer.
    let text = unsafe { std::slice::from_raw_parts(text.cast(), length) };
    outbox::output(text);
    length as isize
}
