//! `plkb ui`.

use clap::Subcommand;
use plkb::{Outcome, Result};

use super::context::Context;

#[derive(Subcommand)]
pub enum Command {}

pub async fn run(command: Command, _: &Context) -> Result<Outcome> {
    match command {}
}
