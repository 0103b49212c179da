//! All that a command prints: results to standard output, and the rest to standard error.
//!
//! Nothing else writes to either, so that all text passes through [`Stream::render`].

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plkb::proto::{Place, Reader};
use plkb::tools::Reply;
use plkb::{Error, Outcome};
use serde_json::Value;
use tokio::io::Interest;
use tokio::net::unix::pipe;

use super::caret::Source;
use super::spool::{self, Spool};
use super::terminal::{Stream, Style};

const PROGRESS_TICK: Duration = Duration::from_millis(100);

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
            self.print_error(error);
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

    /// Prints part of the result.
    pub fn print(&self, text: &str) {
        self.print_styled([(Style::Plain, text)]);
    }

    /// Prints a line of the result in one style.
    pub fn styled_line(&self, style: Style, text: &str) {
        self.print_styled([(style, text), (Style::Plain, "\n")]);
    }

    /// Prints pieces of the result, each in its style. Once the reader has gone, this does nothing.
    pub fn print_styled(&self, spans: impl IntoIterator<Item = (Style, impl AsRef<str>)>) {
        if self.is_closed() {
            return;
        }
        let text = &Stream { is_terminal: self.terminal, has_colour: console::colors_enabled() }.render(spans);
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
        self.note_styled([(Style::Plain, format!("{text}\n"))]);
    }

    /// As [`Console::note`], in pieces and with no line end added.
    pub fn note_styled(&self, spans: impl IntoIterator<Item = (Style, impl AsRef<str>)>) {
        let stream = Stream { is_terminal: io::stderr().is_terminal(), has_colour: console::colors_enabled_stderr() };
        let _ = io::stderr().write_all(stream.render(spans).as_bytes());
    }

    /// Passes on what a goal printed, apart from its rows.
    pub fn note_printed(&self, output: &str, truncated: bool) {
        if !output.is_empty() {
            self.note(output.strip_suffix('\n').unwrap_or(output));
        }
        if truncated {
            self.note("(the printed output was cut)");
        }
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

    /// Keeps the text of a request's `argument`, so that an error in it is shown with its line and a caret.
    ///
    /// `label` is its file's name, or empty. An error that names no argument points into the first source.
    pub fn source(&self, argument: &str, label: &str, text: impl Into<Arc<[u8]>>) {
        let source = Source { argument: argument.into(), label: label.into(), text: text.into() };
        self.state.sources.borrow_mut().push(source);
    }

    /// As [`Console::source`], for each item of an argument that is a list.
    pub fn sources(&self, argument: &str, texts: &[String]) {
        for (index, text) in texts.iter().enumerate() {
            self.source(&format!("{argument}[{index}]"), "", text.as_bytes());
        }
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

    /// A spinner with a message, for work of unknown size.
    pub fn spinner(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}");
        ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_finish(ProgressFinish::AndClear)
    }

    /// The exit status, given how the command itself ended.
    pub fn finish(&self, outcome: Outcome) -> Outcome {
        self.finish_spool();
        let failed = self.state.write_failed.get() || (self.strict && self.state.has_warnings.get());
        if failed { outcome.max(Outcome::Refused) } else { outcome }
    }

    fn print_error(&self, error: &Error) {
        // An error about one argument starts with that argument's name, which may be a flag here.
        let about_flag = Reader::CommandLine.name_for(&error.argument).zip(error.detail.strip_prefix(&error.argument));
        let detail = match about_flag {
            Some((flag, rest)) if rest.starts_with([':', ' ']) => format!("{flag}{rest}"),
            _ => error.detail.clone(),
        };
        self.labelled(&format!("error[{}]", error.code), Style::Red, detail);
        let sources = self.state.sources.borrow();
        let source = sources.iter().find(|source| error.argument.is_empty() || source.argument == error.argument);
        match source {
            Some(source) if error.line > 0 => {
                let (place, caret) = source.point_at(error.line as usize, error.column as usize);
                self.note_styled([(Style::Plain, place.as_str()), (Style::Red, caret), (Style::Plain, "\n")]);
            }
            None if error.line > 0 => self.note(format_args!("  at line {}", error.line)),
            _ => {}
        }
        // The detail names the first.
        for violation in error.violations.iter().filter(|_| error.violations.len() > 1) {
            self.labelled("violation", Style::Bold, violation);
        }
        if !error.hint.is_empty() {
            self.labelled("hint", Style::Bold, &error.hint);
        }
    }

    fn labelled(&self, label: &str, style: Style, text: impl Display) {
        self.note_styled([(style, label), (Style::Plain, &format!(": {text}\n"))]);
    }
}

/// `FILE:LINE`, on one line whatever the file is called.
pub fn place_text(Place { file, line }: &Place) -> String {
    let file = file.replace('\n', r"\n").replace('\r', r"\r");
    if *line > 0 { format!("{file}:{line}") } else { file }
}
