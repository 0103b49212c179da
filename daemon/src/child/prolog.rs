//! The embedded SWI-Prolog: starting it, calling it, and the predicates of `host.pl`.
//!
//! The `swipl` crate's own start-up fixes the arguments and loads the user's init file, so this
//! uses its raw interface. Every call is made on the one thread that started the engine.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use serde_json::Value;

use super::fli::*;
use super::{bulk, evaluator, identity, json, outbox};
use crate::error::Code;
use crate::protocol::reply::fatal;

/// A started engine, with the program's `handle/2`.
pub struct Prolog {
    handle: predicate_t,
}

/// Starts the engine, once in a process. It runs from a saved state if it was given one.
fn initialise(home: &Path, arguments: &[&str]) -> io::Result<()> {
    let home = CString::new([b"--home=", home.as_os_str().as_bytes()].concat())?;
    // The engine keeps these pointers.
    let mut argv = vec![c"plkbd".to_owned().into_raw(), home.into_raw()];
    for &argument in ["-q", "--no-tty", "--no-packs", "-f", "none"].iter().chain(arguments) {
        argv.push(CString::new(argument)?.into_raw());
    }
    let count = argv.len() as c_int;
    argv.push(null_mut());
    // SAFETY: the arguments live for ever.
    let started = unsafe { PL_initialise(count, argv.leak().as_mut_ptr()) };
    if started.succeeded() { Ok(()) } else { Err(io::Error::other("SWI-Prolog did not start")) }
}

/// Runs a Prolog script as the `swipl` command would. Unless it cannot start, the script ends the process.
pub fn run_script(home: &Path, script: &str, arguments: &[&str]) -> io::Result<()> {
    initialise(home, &[&["--on-error=status", script, "--"], arguments].concat())?;
    // SAFETY: the engine is up, on this thread.
    unsafe { PL_toplevel() };
    Err(io::Error::other(format!("{script} did not halt")))
}

impl Prolog {
    /// Starts the engine from a saved state, and calls `start/1` of the program's module.
    pub fn boot(home: &Path, state: &'static [u8], module: &CStr, limits: &Value) -> io::Result<Self> {
        // SAFETY: the state lives for ever, and this runs once.
        unsafe {
            if !PL_set_resource_db_mem(state.as_ptr(), state.len()).succeeded() {
                return Err(io::Error::other("the saved state is unreadable"));
            }
            initialise(home, &[])?;
            register(c"send", 1, send as *const ());
            register(c"ask", 2, ask as *const ());
            register(c"clause_id", 3, clause_id as *const ());
            register(c"assert_plain", 3, bulk::assert_plain as *const ());
            register(c"set_alarm", 1, set_alarm as *const ());
            for (name, arity, function) in evaluator::predicates() {
                register(name, arity as c_int, function);
            }
            call(predicate(c"host", c"booted", 0), 0).map_err(io::Error::other)?;
            let argument = PL_new_term_ref();
            json::put(argument, limits);
            call(predicate(module, c"start", 1), argument).map_err(io::Error::other)?;
            Ok(Self { handle: predicate(module, c"handle", 2) })
        }
    }

    /// Readies a new fork: what it prints goes to the daemon, and the engine's own complaints do not.
    pub fn forked(&self) -> io::Result<()> {
        for (stream, write) in [(1, print as _), (2, complain as _)] {
            let capture =
                IOFUNCTIONS { write: Some(write), read: None, seek: None, close: None, control: None, seek64: None };
            // SAFETY: the standard streams are an array of three, and nothing is using them.
            unsafe { (*S__getiob().add(stream)).functions = Box::into_raw(Box::new(capture)) };
        }
        // SAFETY: the engine is up, and the predicate takes no arguments.
        unsafe { call(predicate(c"host", c"forked", 0), 0).map_err(io::Error::other) }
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
            Err(cause) => fatal(Code::EngineError, &cause, ""),
        }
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
        let outcome = match (PL_next_solution(query).succeeded(), PL_exception(query)) {
            (false, 0) => Err("the engine gave no reply".to_owned()),
            (false, ball) => {
                Err(with_text(ball, CVT_WRITEQ, |text| crate::error::excerpt(&String::from_utf8_lossy(text)))
                    .unwrap_or_default())
            }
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

unsafe extern "C" fn ask(question: term_t, answer: term_t) -> foreign_t {
    let mut text = Vec::new();
    unsafe {
        if json::write(question, &mut text).is_err() {
            return PL_type_error(c"json".as_ptr(), question) as foreign_t;
        }
        let Some(value) = outbox::ask(&text).ok().and_then(|body| serde_json::from_slice(&body).ok()) else {
            return PL_resource_error(c"daemon".as_ptr()) as foreign_t;
        };
        let term = PL_new_term_ref();
        (json::put(term, &value) && PL_unify(term, answer).succeeded()).into()
    }
}

unsafe extern "C" fn clause_id(term: term_t, id: term_t, nesting: term_t) -> foreign_t {
    unsafe {
        let Some((found, depth)) = identity::of(term) else { return 0 };
        let hex = found.to_string();
        let unified = PL_unify_chars(id, PL_STRING as c_int, hex.len(), hex.as_ptr().cast()).succeeded()
            && PL_unify_int64(nesting, depth).succeeded();
        unified.into()
    }
}

unsafe extern "C" fn set_alarm(seconds: term_t) -> foreign_t {
    let mut delay = 0.0;
    unsafe {
        if !PL_get_float_ex(seconds, &mut delay).succeeded() {
            return 0;
        }
        crate::os::process::set_alarm(delay).into()
    }
}

unsafe extern "C" fn print(_: *mut c_void, text: *mut c_char, length: usize) -> isize {
    // SAFETY: the engine passes its stream's buffer.
    let text = unsafe { std::slice::from_raw_parts(text.cast(), length) };
    outbox::output(text);
    length as isize
}

/// Only the engine's C code writes here. It can hang on its way out of a fatal error, so that ends the process now.
unsafe extern "C" fn complain(_: *mut c_void, text: *mut c_char, length: usize) -> isize {
    // SAFETY: the engine passes its stream's buffer.
    let text: &[u8] = unsafe { std::slice::from_raw_parts(text.cast(), length) };
    if text.starts_with(b"[FATAL ERROR") {
        std::process::abort();
    }
    length as isize
}
