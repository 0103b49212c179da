//! `plkb repl`: goals and commands, one after another.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::pin::Pin;

use clap::Subcommand;
use plkb::proto::{Reader, SchemaRequest};
use plkb::{Error, Outcome, Result};
use plkb_common::locate;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Editor, Helper};
use tokio::signal::unix::{SignalKind, signal};

use super::context::Context;
use super::query::{self, Goal};

/// An endless goal would otherwise flood the terminal.
const MAX_ROWS: u64 = 1_000;
const HISTORY_ENTRIES: usize = 1_000;
/// Commands whose one argument is the Prolog text that follows them.
const PROLOG_COMMANDS: [&str; 5] = [":assert", ":retract", ":why", ":graph", ":watch"];
/// Commands that take words, as in a shell.
const WORD_COMMANDS: [&str; 8] = [":list", ":schema", ":check", ":log", ":undo", ":load", ":reset", ":status"];
const HELP: &str = "\
GOAL.             its solutions; an entry goes on until its period, or an empty line
:assert CLAUSES.  store facts and rules
:retract PATTERN. remove them
:why GOAL.        a proof, or the reason that there is none (also :graph and :watch)
:list, :schema, :check, :log, :undo, :load, :reset, :status
                  as the commands of those names, with their arguments
:help, :quit      Tab completes names, Ctrl-C cancels, and Ctrl-D quits";

pub type Running<'a> = Pin<Box<dyn Future<Output = Result<Outcome>> + 'a>>;
/// Runs another of plkb's commands, given its words.
type RunWords = fn(Vec<OsString>, &Context) -> Running<'_>;

#[derive(Subcommand)]
pub enum Command {
    /// Ask goals interactively, with history and completion
    #[command(after_help = "Example:\n  plkb repl --namespace work")]
    Repl,
}

pub async fn run(Command::Repl: Command, run_words: RunWords, context: &Context) -> Result<Outcome> {
    let failed = |cause: ReadlineError| Error::new("io_error", format!("cannot read the input: {cause}"));
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_ENTRIES);
    let mut editor = Editor::with_config(config.map_err(failed)?.build()).map_err(failed)?;
    let interactive = io::stdin().is_terminal();
    // Not in the knowledge base's directory, where a typed secret would outlive pruning.
    let folder = locate::env_path("XDG_STATE_HOME").unwrap_or_else(|| locate::home().join(".local/state")).join("plkb");
    let history = folder.join("history");
    if interactive {
        let _ = locate::create_private_dir(&folder);
        let _ = editor.load_history(&history);
        context.note("End a goal with a period. :help lists the commands.");
    }
    let context =
        &context.with_client(context.client.with_reader(if context.json { Reader::Tools } else { Reader::Repl }));
    let mut worst = Outcome::Yes;
    loop {
        if interactive {
            editor.set_helper(Some(Names::fetch(context).await?));
        }
        let Some(entry) = read_entry(&mut editor).map_err(failed)? else { break };
        if interactive && editor.add_history_entry(&entry).is_ok() {
            let _ = editor.append_history(&history);
        }
        if matches!(entry.trim(), ":quit" | ":q" | "halt.") || context.is_closed() {
            break;
        }
        context.reset();
        worst = worst.max(perform_until_interrupted(entry.trim(), run_words, context).await);
    }
    // A person has seen each error; a script has only the exit status.
    Ok(if interactive || worst == Outcome::No { Outcome::Yes } else { worst })
}

/// The lines of one goal or command, or nothing at the end of the input.
fn read_entry(editor: &mut Editor<Names, FileHistory>) -> rustyline::Result<Option<String>> {
    let mut entry = String::new();
    loop {
        match editor.readline(if entry.is_empty() { "?- " } else { "|  " }) {
            Ok(line) if entry.is_empty() && (line.trim().is_empty() || line.trim_start().starts_with('%')) => {}
            Ok(line) if line.trim().is_empty() => return Ok(Some(entry)),
            Ok(line) => {
                entry = if entry.is_empty() { line } else { format!("{entry}\n{line}") };
                if is_complete(&entry) {
                    return Ok(Some(entry));
                }
            }
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(ReadlineError::Eof) => return Ok(Some(entry).filter(|entry| !entry.is_empty())),
            Err(other) => return Err(other),
        }
    }
}

/// A guess that only decides when to send: the daemon does the parsing.
fn is_complete(entry: &str) -> bool {
    let first_word = entry.split_whitespace().next().unwrap_or_default();
    if first_word.starts_with(':') && !PROLOG_COMMANDS.contains(&first_word) {
        return true;
    }
    let ends = |code: &str| code.trim_end().ends_with('.') && !code.trim_end().ends_with("..");
    let last_line = entry.lines().last().unwrap_or_default();
    ends(last_line) || last_line.rsplit_once(" %").is_some_and(|(code, _)| ends(code))
}

async fn perform_until_interrupted(entry: &str, run_words: RunWords, context: &Context) -> Outcome {
    let interrupted = async {
        match signal(SignalKind::interrupt()) {
            Ok(mut interrupts) => interrupts.recv().await,
            Err(_) => std::future::pending().await,
        }
    };
    let outcome = tokio::select! {
        result = perform(entry, run_words, context) => result.unwrap_or_else(|error| context.fail(error)),
        _ = interrupted => {
            context.note("cancelled");
            Outcome::No
        }
    };
    // Reading the next line blocks the runtime, so first let it send any cancellation.
    let _ = context.client.without_autostart().ping().await;
    outcome
}

async fn perform(entry: &str, run_words: RunWords, context: &Context) -> Result<Outcome> {
    if !entry.starts_with(':') {
        return query::query(Goal { goal: entry.into(), limit: Some(MAX_ROWS), ..Goal::default() }, None, context)
            .await;
    }
    let (name, rest) = entry.split_once(char::is_whitespace).unwrap_or((entry, ""));
    let arguments = if PROLOG_COMMANDS.contains(&name) {
        vec!["--", rest]
    } else if WORD_COMMANDS.contains(&name.trim_end_matches('.')) {
        rest.trim_end_matches('.').split_whitespace().collect()
    } else if name.trim_end_matches('.') == ":help" {
        context.note(HELP);
        return Ok(Outcome::Yes);
    } else {
        return Err(Error::invalid(format!("there is no command {name}")).with_hint(":help lists them."));
    };
    let words = [name[1..].trim_end_matches('.')].into_iter().chain(arguments);
    run_words(words.map(OsString::from).collect(), context).await
}

/// What Tab completes: predicates and commands.
struct Names(Vec<String>);

impl Names {
    async fn fetch(context: &Context) -> Result<Self> {
        let schema = context.client.schema(SchemaRequest { whole: true, ..SchemaRequest::default() }).await;
        let predicates = match schema {
            Err(error) if error.code == "invalid_argument" => return Err(error),
            other => other.map(|schema| schema.predicates).unwrap_or_default(),
        };
        let heads = predicates.iter().filter_map(|predicate| predicate.name.rsplit_once('/'));
        let mut names: Vec<String> =
            heads.map(|(name, arity)| if arity == "0" { name.into() } else { format!("{name}(") }).collect();
        names.extend(
            PROLOG_COMMANDS.iter().chain(&WORD_COMMANDS).chain(&[":help", ":quit"]).map(|name| name.to_string()),
        );
        names.sort();
        names.dedup();
        Ok(Self(names))
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = line[..end].trim_end_matches(|character: char| character.is_alphanumeric() || character == '_');
        let start = if before == ":" { 0 } else { before.len() };
        let fits = |name: &&String| name.starts_with(&line[start..end]) && (start == 0 || !name.starts_with(':'));
        Ok((start, self.0.iter().filter(fits).cloned().collect()))
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl Validator for Names {}

impl Helper for Names {}
