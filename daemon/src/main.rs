//! `plkbd`: the daemon, and, started again by itself, each of its children.

// Each of these imports only from those before it in docs/architecture.md.
mod child;
mod clause;
mod engine;
mod error;
mod features;
mod kb;
mod os;
mod protocol;
mod rpc;
mod server;
mod store;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use plkb_common::config::Config;
use plkb_common::locate::Place;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::protocol::startup::Program;

/// Serves one plkb knowledge base on a Unix socket, in the foreground.
///
/// Clients start it when they need it. It logs to standard error; RUST_LOG sets how much.
#[derive(Parser)]
#[command(version, disable_help_subcommand = true, after_help = "Example:\n  plkbd --kb ~/team-kb")]
struct Arguments {
    /// The knowledge base's directory [default: $KB_DIR, the config's kbDir, or ~/.local/share/plkb]
    #[arg(long, value_name = "DIR")]
    kb: Option<PathBuf>,
    /// Where to listen [default: $PLKB_SOCKET, or .plkb/socket in the directory]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Print the man page, for packaging
    #[arg(long, hide = true)]
    man: bool,
    /// Print the version of SWI-Prolog, or why there is none to use, for `plkb doctor`
    #[arg(long, hide = true)]
    swipl_version: bool,
    #[command(subcommand)]
    role: Option<Role>,
}

/// What the daemon starts itself as.
#[derive(Subcommand)]
enum Role {
    #[command(hide = true)]
    Keeper,
    #[command(hide = true)]
    Zygote,
    #[command(hide = true)]
    Compiler { main_file: String, state: String },
    #[command(hide = true)]
    Searcher { daemon: i32, limits: String },
    #[command(hide = true)]
    Reader { daemon: i32 },
    #[command(hide = true)]
    Confined(os::solver::Confined),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.role {
        Some(Role::Keeper) => child::run(Program::Keeper),
        Some(Role::Zygote) => child::run(Program::Zygote),
        Some(Role::Compiler { main_file, state }) => child::compile(&main_file, &state),
        Some(Role::Searcher { daemon, limits }) => features::fol::searcher::run(daemon, &limits),
        Some(Role::Reader { daemon }) => child::reader::run(daemon),
        Some(Role::Confined(program)) => program.run(),
        None if arguments.man => clap_mangen::Man::new(Arguments::command()).render(&mut io::stdout()),
        None if arguments.swipl_version => child::swipl_version().map(|version| println!("{version}")),
        None => run_daemon(&arguments),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("plkbd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run_daemon(arguments: &Arguments) -> io::Result<()> {
    let wanted = std::env::var("RUST_LOG").ok().and_then(|text| text.parse().ok());
    let filter = wanted.unwrap_or_else(|| Targets::new().with_default(Level::INFO));
    let log = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false);
    let log = log.with_ansi(io::stderr().is_terminal()).with_writer(io::stderr);
    tracing_subscriber::registry().with(log).with(filter).init();
    let config = Config::for_daemon().map_err(io::Error::other)?;
    let place = Place::find(arguments.kb.as_deref(), arguments.socket.as_deref(), config.kb_dir.as_deref())?;
    server::run(place, config)
}
