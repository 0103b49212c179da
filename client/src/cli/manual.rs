//! Shell completions and man pages, both made from the command line's own definition.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Subcommand;
use clap_complete::Shell;
use plkb::{Error, Outcome, Result};

use super::context::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  plkb completions bash > ~/.local/share/bash-completion/completions/plkb")]
    Completions {
        /// The shell
        shell: Shell,
    },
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
            context.print(&String::from_utf8_lossy(&script));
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

fn write_pages(command: &clap::Command, folder: &Path) -> io::Result<()> {
    clap_mangen::Man::new(command.clone()).source(concat!("plkb ", env!("CARGO_PKG_VERSION"))).generate_to(folder)?;
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| write_pages(inner, folder))
}
