//! One row of the tool table.

use std::pin::Pin;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::cut::{Cut, Cutting, Part};
use super::declare::ToolArguments;
use super::{Arguments, Param};
use crate::budget::Budget;
use crate::reply::Reply;
use crate::{Client, Error, Result};

type Handler = dyn Fn(Call) -> Pin<Box<dyn Future<Output = Result<Reply>> + Send>> + Send + Sync;

/// An operation, with what a model needs to know to call it.
#[derive(Clone)]
pub struct Tool {
    /// What it is called by.
    pub name: String,
    /// When to use it, and one example.
    pub description: String,
    /// The group that it is offered with.
    pub toolset: Toolset,
    /// What it does to stored state.
    pub effect: Effect,
    /// Whether a second call with the same arguments changes nothing more.
    pub idempotent: bool,
    /// Whether it may reach beyond this machine.
    pub open_world: bool,
    /// Set for the few tools that cover the main jobs: the main keys of the reply, as in `ok:boolean added:integer`.
    pub essential: Option<&'static str>,
    params: Vec<Param>,
    cutting: Cutting,
    handler: Arc<Handler>,
    failure: fn(&Error, &Arguments) -> Value,
}

/// A group of tools that the MCP server can offer or leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Toolset {
    /// The prolog_* tools, and those that the knowledge base publishes
    Kb,
    /// One-off programs, plans and rule bases
    Solve,
    /// First-order logic
    Fol,
    /// Typed memory: the logic_* tools
    Memory,
}

/// What a tool does to stored state. All but `Reads` are kept in order, and withheld by `--read-only`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    Reads,
    /// It only adds.
    Adds,
    /// It may remove or replace.
    Removes,
}

/// What a tool's handler is given. A handler that blocks must do so in `tokio::task::spawn_blocking`.
pub struct Call {
    /// Already in the call's `namespace` and with its `note`, if the tool takes those.
    pub client: Client,
    /// Already checked against the tool's parameters.
    pub arguments: Arguments,
}

impl Tool {
    /// A tool with no parameters yet. Until told otherwise, it is idempotent and stays on this machine.
    pub fn new<F>(
        name: &str,
        toolset: Toolset,
        effect: Effect,
        description: &str,
        handler: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Reply>> + Send + 'static,
    {
        Self {
            name: name.into(),
            description: description.into(),
            toolset,
            effect,
            idempotent: true,
            open_world: false,
            essential: None,
            params: Vec::new(),
            cutting: Cutting::default(),
            handler: Arc::new(move |call| Box::pin(handler(call))),
            failure: |error, _| error.to_json(),
        }
    }

    /// A built-in tool, whose handler takes its arguments as a struct.
    pub(super) fn typed<A, F>(
        toolset: Toolset,
        effect: Effect,
        description: &str,
        handler: impl Fn(Client, A) -> F + Copy + Send + Sync + 'static,
    ) -> Self
    where
        A: ToolArguments + DeserializeOwned + Send,
        F: Future<Output = Result<Reply>> + Send + 'static,
    {
        let run = move |Call { client, arguments }| async move {
            let given = arguments.typed()?;
            handler(client, given).await
        };
        Self::new(A::TOOL, toolset, effect, description, run)
    }

    /// Adds the parameter `namespace`, and `note` if the tool writes.
    pub(super) fn in_namespace(self) -> Self {
        let note = (self.effect != Effect::Reads).then(Param::note);
        self.params(note).params([Param::namespace()])
    }

    /// Offers it with `--toolsets essential`.
    pub(super) fn essential(self, reply_keys: &'static str) -> Self {
        Self { essential: Some(reply_keys), ..self }
    }

    /// Says what the reply's keys hold, for cutting it to its budget.
    pub(super) fn replies(self, parts: &'static [Part]) -> Self {
        Self { cutting: Cutting { parts, ..self.cutting }, ..self }
    }

    /// Says what else changes in a reply when one of its keys is cut.
    pub(super) fn when_cut(self, adjust: fn(&mut Value, &mut Cut)) -> Self {
        Self { cutting: Cutting { adjust, ..self.cutting }, ..self }
    }

    /// Adds parameters.
    pub fn params(mut self, params: impl IntoIterator<Item = Param>) -> Self {
        self.params.extend(params);
        self
    }

    /// Says that each call has an effect of its own.
    pub fn not_idempotent(self) -> Self {
        Self { idempotent: false, ..self }
    }

    /// Says that it may call a language model.
    pub fn reaches_out(self) -> Self {
        Self { open_world: true, ..self }
    }

    /// Gives every failure another shape: bad arguments, a missing daemon and the handler's `Err` alike.
    pub fn fails_as(self, failure: fn(&Error, &Arguments) -> Value) -> Self {
        Self { failure, ..self }
    }

    /// The JSON Schema of its arguments, in the few keywords that every host takes.
    pub fn input_schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.params.iter().map(|param| (param.name.clone(), param.schema())).collect();
        let required: Vec<_> = self.params.iter().filter(|param| param.required).map(|param| &param.name).collect();
        let mut schema = Map::from_iter([("type".into(), json!("object")), ("properties".into(), properties.into())]);
        if !required.is_empty() {
            schema.insert("required".into(), json!(required));
        }
        schema
    }

    /// Reads the arguments and runs the tool. A failure is a reply too.
    pub async fn run(&self, client: &Client, mut given: Map<String, Value>) -> Reply {
        let dry_run = self.take_dry_run(&mut given);
        let is_asked = matches!(dry_run, Ok(true));
        let (limit, budget) = self.budget(client, &given);
        let client = &if is_asked { client.with_dry_run() } else { client.clone() }.with_budget(budget);
        let (arguments, warnings, fault) = Arguments::read(&self.params, given);
        let result = match fault.or(dry_run.err()) {
            Some(error) => Err(error),
            None => {
                let client = self.client_for(client, &arguments);
                let reply = (self.handler)(Call { client, arguments: arguments.clone() }).await;
                reply.map(|reply| reply.with_any("dry_run", is_asked))
            }
        };
        let reply = result.unwrap_or_else(|error| Reply::failure((self.failure)(&error, &arguments), error));
        self.cutting.apply(reply.warn(warnings), budget, limit, arguments.whole("offset"))
    }

    /// The argument that lifts the budget, and the budget of this call. That argument's default lifts nothing.
    fn budget(&self, client: &Client, given: &Map<String, Value>) -> (Option<&str>, Budget) {
        let limit = self.params.iter().find(|param| param.lifts_budget);
        let asked = limit.and_then(|param| param.read(given.get(&param.name)?)?.as_u64());
        let budget = asked.map_or(client.budget(), |rows| Budget { rows, ..Budget::UNLIMITED });
        (limit.map(|param| param.name.as_str()), budget)
    }

    /// A failure in this tool's shape, from before it could run.
    pub fn refuse(&self, error: Error) -> Reply {
        Reply::failure((self.failure)(&error, &Arguments::default()), error)
    }

    /// No schema lists `dry_run`, but a writing tool must not ignore it, in any spelling.
    fn take_dry_run(&self, given: &mut Map<String, Value>) -> Result<bool> {
        let is_meant = |name: &&String| {
            self.effect != Effect::Reads
                && name.replace(['_', '-', ' '], "").eq_ignore_ascii_case("dryrun")
                && self.params.iter().all(|param| param.name != **name)
        };
        let names: Vec<String> = given.keys().filter(is_meant).cloned().collect();
        let mut is_asked = false;
        for name in names {
            let asked = Map::from_iter(given.shift_remove(&name).map(|value| (name.clone(), value)));
            let (read, _, fault) = Arguments::read(&[Param::flag(&name, "")], asked);
            fault.map_or(Ok(()), Err)?;
            is_asked |= read.flag(&name);
        }
        Ok(is_asked)
    }

    fn client_for(&self, client: &Client, arguments: &Arguments) -> Client {
        let mut client = client.clone();
        for param in &self.params {
            if let (Some(apply), Some(text)) = (param.applies_to_client, arguments.get(&param.name)) {
                client = apply(&client, text.as_str().unwrap_or_default());
            }
        }
        client
    }
}
