//! All that a command prints: results to standard output, and the rest to standard error.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use plkb::tools::Reply;
use plkb::{Error, Outcome};
use serde_json::Value;
use tokio::io::Interest;
use tokio::net::unix::pipe;

use super::source::Source;
use super::spool::{self, Spool};

const PROGRESS_TICK: Duration = Duration::from_millis(100);

/// A colour or weight, as its ANSI code.
#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

/// The output streams, and what has happened to them. Clones share both.
#[derive(Clone)]
pub struct Console {
    /// Whether `--json` was given.
    pub json: bool,
    /// Whether standard output is a terminal.
    pub terminal: bool,
    strict: bool,
    state: Rc<State>,
}

#[derive(Default)]
struct State {
    warned: RefCell<HashSet<String>>,
    has_warnings: Cell<bool>,
    closed: Cell<bool>,
    write_failed: Cell<bool>,
    sources: RefCell<Vec<Source>>,
    spool: RefCell<Option<Spool>>,
    tool_names: Cell<&'static [(&'static str, &'static str)]>,
}

impl Console {
    pub fn new(json: bool, strict: bool) -> Self {
        Self { json, strict, terminal: io::stdout().is_terminal(), state: Rc::default() }
    }

    /// Prints a reply: as JSON with `--json`; else by `plain` unless it failed, then its warnings and its error.
    pub fn show(&self, reply: Reply, plain: impl FnOnce(&Value)) -> Outcome {
        if self.json {
            return self.show_json(&reply);
        }
        if reply.error.is_none() {
            plain(&reply.body);
        }
        self.warn_all(reply.warnings());
        if let Some(error) = &reply.error {
            self.explain(error);
        }
        reply.outcome
    }

    /// Prints a reply as JSON, whatever the flags.
    pub fn show_json(&self, reply: &Reply) -> Outcome {
        if reply.warnings().next().is_some() {
            self.state.has_warnings.set(true);
        }
        self.line(if self.terminal { format!("{:#}", reply.body) } else { reply.body.to_string() });
        reply.outcome
    }

    /// Prints an error. A command need only return it.
    pub fn fail(&self, error: Error) -> Outcome {
        self.show(error.into(), |_| {})
    }

    /// Prints a line of the result.
    pub fn line(&self, text: impl Display) {
        self.print(&format!("{text}\n"));
    }

    /// Prints part of the result as it is. Once the reader has gone, this does nothing.
    pub fn print(&self, text: &str) {
        if self.is_closed() {
            return;
        }
        let queued = self.state.spool.borrow().as_ref().map(|spool| spool.push(text));
        match queued {
            Some(true) => {}
            Some(false) => self.finish_spool(),
            None => self.note_failure(spool::write_out(text)),
        }
    }

    /// Runs `work`, whose printing then does not wait for a slow reader at the other end of a pipe.
    pub async fn spooled<T>(&self, work: impl Future<Output = T>) -> T {
        if !self.terminal {
            self.finish_spool();
            self.state.spool.replace(Spool::start().ok());
        }
        let result = work.await;
        self.finish_spool();
        result
    }

    fn finish_spool(&self) {
        if let Some(spool) = self.state.spool.take() {
            self.note_failure(spool.finish());
        }
    }

    fn note_failure(&self, written: io::Result<()>) {
        let Err(cause) = written else { return };
        self.state.closed.set(true);
        if cause.kind() != io::ErrorKind::BrokenPipe {
            self.state.write_failed.set(true);
            self.labelled("error", Style::Red, format_args!("cannot write the result: {cause}"));
        }
    }

    /// Whether standard output takes no more.
    pub fn is_closed(&self) -> bool {
        self.state.closed.get()
    }

    /// Ends when the reader of standard output has gone, even if nothing is being printed.
    pub async fn closed(&self) {
        if self.is_closed() {
            return;
        }
        // Only watched, never written through, so it need not be a pipe or non-blocking.
        match io::stdout().as_fd().try_clone_to_owned().and_then(pipe::Sender::from_owned_fd_unchecked) {
            Ok(out) if out.ready(Interest::ERROR).await.is_ok() => self.state.closed.set(true),
            _ => std::future::pending().await,
        }
    }

    /// Says something that is no part of the result.
    pub fn note(&self, text: impl Display) {
        let _ = writeln!(io::stderr(), "{text}");
    }

    /// Says what was done, if a person is watching.
    pub fn confirm(&self, text: impl Display) {
        if io::stderr().is_terminal() {
            self.note(text);
        }
    }

    /// Prints a warning, once.
    pub fn warn(&self, text: &str) {
        self.state.has_warnings.set(true);
        if self.state.warned.borrow_mut().insert(text.into()) {
            self.labelled("warning", Style::Yellow, text);
        }
    }

    pub fn warn_all(&self, warnings: impl IntoIterator<Item = impl AsRef<str>>) {
        warnings.into_iter().for_each(|warning| self.warn(warning.as_ref()));
    }

    /// Text in a style, if standard output shows colour.
    pub fn paint(&self, style: Style, text: &str) -> String {
        painted(self.terminal, style, text)
    }

    /// Keeps the text of a request's `argument`, so that an error in it is shown with its line and a caret.
    ///
    /// `label` is its file's name, or empty. An error that names no argument points into the first source.
    pub fn source(&self, argument: &str, label: &str, text: impl Into<Arc<[u8]>>) {
        let source = Source { argument: argument.into(), label: label.into(), text: text.into() };
        self.state.sources.borrow_mut().push(source);
    }

    /// From now on a hint that names the first of a pair, a tool, names the second in its place.
    pub fn rename_tools(&self, names: &'static [(&'static str, &'static str)]) {
        self.state.tool_names.set(names);
    }

    /// Forgets the sources and warnings so far, between the entries of an interactive session.
    pub fn reset(&self) {
        self.state.sources.take();
        self.state.warned.take();
    }

    /// A bar for work on this many bytes. It shows only on a terminal, and clears itself when dropped.
    pub fn progress(&self, bytes: u64, doing: &str) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {bytes}/{total_bytes} {elapsed}");
        let bar = ProgressBar::new(bytes).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(PROGRESS_TICK);
        }
        bar.with_message(doing.to_owned())
    }

    /// The exit status, given how the command itself ended.
    pub fn finish(&self, outcome: Outcome) -> Outcome {
        self.finish_spool();
        let spoilt = self.state.write_failed.get() || (self.strict && self.state.has_warnings.get());
        if spoilt { outcome.max(Outcome::Refused) } else { outcome }
    }

    fn explain(&self, error: &Error) {
        self.labelled(&format!("error[{}]", error.code), Style::Red, &error.detail);
        let sources = self.state.sources.borrow();
        let source = sources.iter().find(|source| error.argument.is_empty() || source.argument == error.argument);
        match source {
            Some(source) if error.line > 0 => {
                let caret = painted(io::stderr().is_terminal(), Style::Red, "^");
                self.note(source.point_at(error.line as usize, error.column as usize, &caret));
            }
            None if error.line > 0 => self.note(format_args!("  at line {}", error.line)),
            _ => {}
        }
        for violation in &error.violations {
            self.labelled("violation", Style::Bold, violation);
        }
        if !error.hint.is_empty() {
            let names = self.state.tool_names.get().iter();
            let hint = names.fold(error.hint.clone(), |hint, (tool, name)| hint.replace(tool, name));
            self.labelled("hint", Style::Bold, hint);
        }
    }

    fn labelled(&self, label: &str, style: Style, text: impl Display) {
        self.note(format_args!("{}: {text}", painted(io::stderr().is_terminal(), style, label)));
    }
}

fn painted(terminal: bool, style: Style, text: &str) -> String {
    let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|value| value == "dumb");
    if terminal && !plain { format!("\x1b[{}m{text}\x1b[0m", style as u8) } else { text.into() }
}
