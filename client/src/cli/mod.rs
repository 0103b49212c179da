//! The command line: its global flags, and which module runs each command.
//!
//! Each feature has a module with a `Command` enum and a `run` function, and an entry in `commands!`.

mod ask;
mod audit;
mod brief;
mod call;
mod caret;
mod changes;
mod console;
mod context;
mod daemon;
mod doctor;
mod fol;
mod gate;
mod graph;
mod help;
mod history;
mod init;
mod input;
mod inspect;
mod interview;
mod json;
mod manual;
mod memory;
mod negated_conclusion;
mod optimize;
mod picture;
mod query;
mod repl;
mod rule_tests;
mod setup;
mod solve;
mod sources;
mod spool;
mod table;
mod table_flags;
mod terminal;
mod transfer;
mod ui;
mod why;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use plkb::proto::Reader;
use plkb::{Client, Error, Options, Outcome, Result};
use plkb_common::config::Config;

use self::console::Console;
use self::context::Context;

const EXAMPLES: &str = "\
Example:
  plkb assert 'parent(tom, bob)' 'parent(bob, ann)'
  plkb query 'parent(tom, X), parent(X, Y)'

Exit status: 0 done or found, 1 not found, 2 bad input or refused, 3 a time or resource limit, 4 no daemon";

/// One durable Prolog knowledge base, shared by your agents and scripts
#[derive(Parser)]
#[command(name = "plkb", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// The knowledge base's directory [default: $KB_DIR, the project's or the config's kbDir, or ~/.local/share/plkb]
    #[arg(long, global = true, value_name = "DIR")]
    kb: Option<PathBuf>,
    /// The daemon's socket [default: $PLKB_SOCKET, or .plkb/socket in the directory]
    #[arg(long, global = true, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Act as this agent [default: $PLKB_AGENT, or the operator]
    #[arg(long, global = true, value_name = "NAME")]
    agent: Option<String>,
    /// Work in this namespace [default: $PLKB_NAMESPACE]
    #[arg(long, global = true, value_name = "NAME")]
    namespace: Option<String>,
    /// Print the MCP tool's JSON object, for errors too
    #[arg(long, global = true)]
    json: bool,
    /// Exit with 2 after any warning
    #[arg(long, global = true)]
    strict: bool,
    /// Show what a write to the layers would change, and change nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

/// Defines [`Command`] and [`dispatch`] from the modules.
///
/// A module is marked `(dry run)` if it changes nothing except through the client, whose calls each make a dry run or
/// refuse one. Any other could write a file or start a program, so it is refused before it runs.
macro_rules! commands {
    ($($variant:ident in $module:ident $(($dry:ident run))? $(with $extra:expr)?),+ $(,)?) => {
        #[derive(Subcommand)]
        enum Command {
            $(#[command(flatten)] $variant($module::Command),)+
        }

        async fn dispatch(command: Command, context: &Context) -> Result<Outcome> {
            match command {
                $(Command::$variant(command) => {
                    if stringify!($($dry)?).is_empty() {
                        context.client.refuse_dry_run("this command")?;
                    }
                    $module::run(command, $($extra,)? context).await
                })+
            }
        }
    };
}

commands! {
    Query in query, Write in write (dry run), Inspect in inspect, History in history (dry run), Why in why,
    Interview in interview, Brief in brief, Init in init, Sources in sources (dry run), Audit in audit,
    Test in rule_tests, Solve in solve, Optimize in optimize, Graph in graph, Repl in repl with run_words, Ui in ui,
    Memory in memory (dry run), Transfer in transfer (dry run), Ask in ask, Fol in fol, Call in call (dry run),
    Daemon in daemon, Setup in setup, Manual in manual with Cli::command(),
}

pub fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let words = words.next().into_iter().chain(negated_conclusion::move_behind_flags(words.collect(), Cli::command));
    let words = Vec::from_iter(words);
    // Help comes as a failure to parse, so only then are the commands grouped.
    let with_help = |_| Cli::from_arg_matches(&help::grouped(Cli::command()).try_get_matches_from(&words)?);
    let parsed = Cli::try_parse_from(&words).or_else(with_help);
    let Cli { command, global } = parsed.unwrap_or_else(|error| refuse_usage(&error));
    let console = Console::new(global.json, global.strict);
    let outcome = run(command, global, &console).unwrap_or_else(|error| console.fail(error));
    ExitCode::from(console.finish(outcome) as u8)
}

fn run(command: Command, global: Global, console: &Console) -> Result<Outcome> {
    let Global { kb, socket, agent, namespace, dry_run, .. } = global;
    let options = Options { kb, socket, agent: agent.clone(), namespace, ..Options::default() };
    let client = match Client::new(options.clone()) {
        Err(error) if error.code == "invalid_config" && matches!(command, Command::Daemon(daemon::Command::Stop)) => {
            let config = Config { warnings: vec![error.detail.clone()], ..Config::default() };
            Client::new(Options { config: Some(config), ..options.clone() })?
        }
        client => client?,
    };
    // What `setup` writes for every folder must not name this project's knowledge base.
    let is_for_all = matches!(&command, Command::Setup(setup) if !setup.is_for_project());
    let client = match client.config().project.is_some() && is_for_all {
        true => Client::new(Options { config: Config::for_daemon().ok(), ..options.clone() })?,
        false => client,
    };
    let client = client.with_root(client.config().project.as_deref().unwrap_or(Path::new(".")));
    let chosen_by = daemon::chosen_by(&options, client.config());
    console.warn_all(&client.config().warnings);
    // JSON is the tool's own object, so its hints name tools.
    let is_json = console.json || matches!(command, Command::Call(_));
    let client = if is_json { client } else { client.with_reader(Reader::CommandLine) };
    let runtime = (tokio::runtime::Builder::new_current_thread().enable_all().build())
        .map_err(|error| Error::new("resource_limit", format!("cannot start: {error}")))?;
    let context = Context::new(if dry_run { client.with_dry_run() } else { client }, agent, chosen_by, console.clone());
    let outcome = runtime.block_on(dispatch(command, &context));
    // A thread may still be stuck connecting to a daemon that does not answer.
    runtime.shutdown_background();
    outcome
}

/// Runs a command line from within another command, whose global flags stay in force.
fn run_words(words: Vec<OsString>, context: &Context) -> repl::Running<'_> {
    #[derive(Parser)]
    #[command(no_binary_name = true, name = "")]
    struct Inner {
        #[command(subcommand)]
        command: Command,
    }
    match Inner::try_parse_from(negated_conclusion::move_behind_flags(words, Cli::command)) {
        Ok(Inner { command }) => Box::pin(dispatch(command, context)),
        Err(error) => {
            context.note(error.to_string().trim_end());
            Box::pin(std::future::ready(Ok(if error.use_stderr() { Outcome::Refused } else { Outcome::Yes })))
        }
    }
}

/// A script that asked for JSON gets a mistake in its flags as JSON too.
fn refuse_usage(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let text = error.to_string();
        let detail = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let error = Error::invalid(detail.split_whitespace().collect::<Vec<_>>().join(" "));
        std::process::exit(Console::new(true, false).fail(error.with_hint("See the command's --help.")) as i32);
    }
    error.exit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_lists_every_command_once() {
        let help = help::grouped(Cli::command()).render_help().to_string();
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            assert_eq!(help.matches(&format!("\n  {} ", command.get_name())).count(), 1, "{}", command.get_name());
        }
    }

    #[test]
    fn every_command_has_an_example() {
        let cli = Cli::command();
        cli.clone().debug_assert();
        let mut commands = vec![&cli];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("Example") && help.contains("plkb "), "{}", command.get_name());
            commands.extend(command.get_subcommands().filter(|command| !command.is_hide_set()));
        }
    }
}
