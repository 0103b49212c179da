//! What every command is given.

use std::ops::Deref;
use std::time::Duration;

use plkb::Client;
use plkb::tools::{self, Reply, ToolArguments};
use serde_json::{Value, json};

use super::console::Console;

const PROGRESS_POLL: Duration = Duration::from_millis(250);

/// The client, and by dereference the [`Console`].
pub struct Context {
    pub client: Client,
    /// `--agent` itself, as against the environment's `PLKB_AGENT`.
    pub agent_flag: Option<String>,
    /// What chose the knowledge base, for `plkb status`.
    pub chosen_by: String,
    console: Console,
}

impl Context {
    pub fn new(client: Client, agent_flag: Option<String>, chosen_by: String, console: Console) -> Self {
        Self { client, agent_flag, chosen_by, console }
    }

    /// The same context with another client.
    pub fn with_client(&self, client: Client) -> Self {
        Self::new(client, self.agent_flag.clone(), self.chosen_by.clone(), self.console.clone())
    }

    /// The same context, whose writes are recorded with this `--note`.
    pub fn noting(&self, note: Option<String>) -> Self {
        self.with_client(self.client.with_note(&note.unwrap_or_default()))
    }

    /// Waits for a call. Meanwhile a terminal shows which source the daemon is reading.
    pub async fn showing_loads<T>(&self, call: impl Future<Output = T>) -> T {
        let show = async {
            let (spinner, client) = (self.spinner(), self.client.without_autostart());
            while !spinner.is_hidden() {
                tokio::time::sleep(PROGRESS_POLL).await;
                spinner.set_message(client.activity().await.unwrap_or_default());
            }
            std::future::pending().await
        };
        tokio::select! {
            reply = call => reply,
            never = show => never,
        }
    }

    /// Runs a built-in tool.
    pub async fn tool<A: ToolArguments>(&self, arguments: A) -> Reply {
        self.named_tool(A::TOOL, json!(arguments)).await
    }

    /// As [`Context::tool`], with no cap on the reply of a tool that takes no `limit`.
    pub async fn whole_tool(&self, arguments: impl ToolArguments) -> Reply {
        self.with_client(self.client.with_whole_replies()).tool(arguments).await
    }

    /// Runs any tool, a published one too.
    pub async fn named_tool(&self, name: &str, arguments: Value) -> Reply {
        let Value::Object(arguments) = arguments else {
            return plkb::Error::invalid("the arguments must be one JSON object").into();
        };
        match tools::find(&self.client, name).await {
            Ok(tool) => tool.run(&self.client, arguments).await,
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
