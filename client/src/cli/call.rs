//! `plkb call`: any tool by name.

use std::path::Path;

use clap::Subcommand;
use plkb::{Error, Outcome, Result};
use serde_json::Value;

use super::context::Context;
use super::input;

#[derive(Subcommand)]
pub enum Command {
    /// Call any MCP tool by name, and print its JSON
    #[command(after_help = "Example:\n  plkb call prolog_query '{\"goal\": \"parent(tom, X)\", \"limit\": 5}'")]
    Call {
        /// The tool's name
        tool: String,
        /// Its arguments as one JSON object, or - to read them from standard input
        #[arg(value_name = "JSON", default_value = "{}")]
        arguments: String,
    },
}

pub async fn run(Command::Call { tool, arguments }: Command, context: &Context) -> Result<Outcome> {
    let reply = match parse(arguments, context) {
        Ok(arguments) => context.named_tool(&tool, arguments).await,
        Err(error) => error.into(),
    };
    Ok(context.show_json(&reply))
}

fn parse(arguments: String, context: &Context) -> Result<Value> {
    let text = if arguments == "-" { input::read_text(context, Path::new("-"))? } else { arguments };
    serde_json::from_str(&text).map_err(|error| {
        Error::invalid(format!("the arguments are not JSON: {error}"))
            .with_hint(r#"Give one object in single quotes, such as '{"goal": "true"}'."#)
    })
}
