//! Shell completions and man pages, both made from the command line's own definition.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Subcommand;
use clap_complete::Shell;
use plkb::proto::SchemaRequest;
use plkb::{Error, Outcome, Result};

use super::context::Context;

/// The arguments that start with a predicate.
const GOALS: [&str; 3] = ["goal", "pattern", "clauses"];

#[derive(Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  plkb completions bash > ~/.local/share/bash-completion/completions/plkb")]
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print each predicate's name, for those scripts. It starts no daemon
    #[command(hide = true)]
    PredicateNames,
    /// Write a man page for each command, for packaging
    #[command(hide = true)]
    Man {
        /// Where the pages go
        folder: PathBuf,
    },
}

pub async fn run(command: Command, mut program: clap::Command, context: &Context) -> Result<Outcome> {
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program, "plkb", &mut script);
            context.print(&with_predicates(shell, String::from_utf8_lossy(&script).into_owned()));
        }
        Command::PredicateNames => {
            let request = SchemaRequest { whole: true, ..Default::default() };
            let schema = context.client.without_autostart().schema(request).await?;
            let names = schema.predicates.iter().filter_map(|it| Some(it.name.rsplit_once('/')?.0));
            // Any other name would need quotes, and a shell might expand it.
            let is_plain = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            BTreeSet::from_iter(names.filter(is_plain)).into_iter().for_each(|name| context.line(name));
        }
        Command::Man { folder } => fs::create_dir_all(&folder)
            .and_then(|()| {
                let mut program = program.disable_help_subcommand(true);
                program.build();
                write_pages(&program, &folder)
            })
            .map_err(|cause| Error::io(&folder, &cause))?,
    }
    Ok(Outcome::Yes)
}

/// The script, which then also offers predicates where a goal or a clause starts.
fn with_predicates(shell: Shell, script: String) -> String {
    let addition = match shell {
        Shell::Bash => include_str!("completion/predicates.bash"),
        Shell::Fish => include_str!("completion/predicates.fish"),
        Shell::Zsh => {
            let offer = "{compadd -S \"\" -- $(plkb predicate-names 2>/dev/null)}";
            let is_goal = |line: &str| {
                line.starts_with('\'')
                    && GOALS.contains(&line.trim_start_matches(['\'', '*', ':']).split([' ', ':']).next().unwrap_or(""))
            };
            let completed = |line: &str| if is_goal(line) { line.replace("_default", offer) } else { line.into() };
            return script.split_inclusive('\n').map(completed).collect();
        }
        _ => "",
    };
    script + addition
}

fn write_pages(command: &clap::Command, folder: &Path) -> io::Result<()> {
    clap_mangen::Man::new(command.clone()).source(concat!("plkb ", env!("CARGO_PKG_VERSION"))).generate_to(folder)?;
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| write_pages(inner, folder))
}
