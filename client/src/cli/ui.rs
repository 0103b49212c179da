//! `plkb ui`, which hands over to the program `plkb-ui`.

use std::os::unix::process::CommandExt;
use std::process;

use clap::Subcommand;
use plkb::{Error, Outcome, Result, sibling_program};

use super::context::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Open a page on which to see, question and correct the knowledge base
    #[command(after_help = "Example:\n  plkb ui\n  plkb ui --port 7457 --no-open --read-only")]
    Ui {
        /// Listen on this port of 127.0.0.1 [default: a free one]
        #[arg(long)]
        port: Option<u16>,
        /// Only print the address, and open no browser
        #[arg(long)]
        no_open: bool,
        /// Offer and allow no change
        #[arg(long)]
        read_only: bool,
    },
}

pub async fn run(Command::Ui { port, no_open, read_only }: Command, context: &Context) -> Result<Outcome> {
    let program = sibling_program("plkb-ui").ok_or_else(|| {
        Error::new("not_found", "plkb-ui is neither beside this program nor on PATH").with_hint("Install plkb again.")
    })?;
    let (place, caller) = (context.client.place(), context.client.caller().unwrap_or_default());
    let mut command = process::Command::new(&program);
    command.arg("--kb").arg(&place.kb_dir).arg("--socket").arg(&place.socket);
    command.args([format!("--agent={}", caller.agent), format!("--namespace={}", caller.namespace)]);
    command.args(port.map(|port| format!("--port={port}")));
    command.args(no_open.then_some("--no-open")).args(read_only.then_some("--read-only"));
    Err(Error::io(&program, &command.exec()))
}
