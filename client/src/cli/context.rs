//! What every command is given.

use std::ops::Deref;

use plkb::Client;
use plkb::tools::{self, Reply};
use serde_json::Value;

use super::console::Console;

/// The client, and by dereference the [`Console`].
pub struct Context {
    pub client: Client,
    /// `--agent` itself, as against the environment's `PLKB_AGENT`.
    pub agent_flag: Option<String>,
    console: Console,
}

impl Context {
    pub fn new(client: Client, agent_flag: Option<String>, console: Console) -> Self {
        Self { client, agent_flag, console }
    }

    /// Runs a tool of the table. A `null` argument counts as not given, so an `Option` can be passed as it is.
    pub async fn tool(&self, name: &str, arguments: Value) -> Reply {
        Self::run(&self.client, name, arguments).await
    }

    /// As [`Context::tool`], with no cap on the reply of a tool that takes no `limit`.
    pub async fn whole_tool(&self, name: &str, arguments: Value) -> Reply {
        Self::run(&self.client.with_whole_replies(), name, arguments).await
    }

    async fn run(client: &Client, name: &str, arguments: Value) -> Reply {
        let Value::Object(arguments) = arguments else {
            return plkb::Error::invalid("the arguments must be one JSON object").into();
        };
        match tools::find(client, name).await {
            Ok(tool) => tool.run(client, arguments).await,
            Err(error) => error.into(),
        }
    }
}

impl Deref for Context {
    type Target = Console;

    fn deref(&self) -> &Console {
        &self.console
    }
}
