//! `plkb setup`: installing the systemd units, registering with MCP hosts, and getting models.

pub mod hosts;
mod hub;
mod models;
mod register;
pub mod settings;
mod units;

use clap::Subcommand;
use clap::builder::PossibleValuesParser;
use plkb::{Error, Outcome, Result};

use self::hosts::HOSTS;
use self::models::ROLES;
use self::register::Flags;
use super::context::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Register with an MCP host, install the systemd user units, or get a model for search by meaning
    #[command(
        after_help = "Example:\n  plkb setup claude-code --write\n  plkb setup cursor --project --skill --write\n  \
                            plkb setup systemd\n  plkb setup embeddings"
    )]
    Setup {
        /// A host, systemd, embeddings or reranker
        #[arg(value_parser = targets())]
        target: String,
        /// For embeddings or reranker: a name on Hugging Face, or a folder [default: a small English model]
        model: Option<String>,
        #[command(flatten)]
        flags: Flags,
    },
}

impl Command {
    /// Whether what it writes is for this project alone.
    pub fn is_for_project(&self) -> bool {
        matches!(self, Self::Setup { flags, .. } if flags.project)
    }
}

fn targets() -> PossibleValuesParser {
    PossibleValuesParser::new(HOSTS.map(|it| it.name).into_iter().chain(["systemd"]).chain(ROLES.map(|it| it.target)))
}

pub async fn run(Command::Setup { target, model, flags }: Command, context: &Context) -> Result<Outcome> {
    let (host, role) = (HOSTS.iter().find(|it| it.name == target), ROLES.iter().find(|it| it.target == target));
    match (host, role, model) {
        (None, ..) if flags.needs_host() => {
            Err(Error::invalid(format!("{target} is not a host, and one of these flags is for hosts alone")))
        }
        (_, Some(role), model) => role.set_up(model.as_deref(), context),
        (.., Some(model)) => {
            Err(Error::invalid(format!("`plkb setup {target}` takes no model, and was given {model}")))
        }
        (Some(host), ..) => register::run(host, &flags, context),
        (None, ..) => units::install(context),
    }
}
