//! The MCP methods, for hosts of both protocol eras.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use plkb::tools::{self, Effect, Reply, Tool, Toolset};
use plkb::{Client, Error};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Mutex;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use crate::changes::{Changes, Sink, Topic};
use crate::input::Ended;
use crate::offer::Offer;
use crate::{elicit, prompts, resources};

const INSTRUCTIONS: &str = include_str!("instructions.txt");
/// How long a read waits for the writes sent before it. Any longer, and it could miss its own deadline.
const READ_AFTER_WRITE_WAIT: Duration = Duration::from_millis(400);
/// How long a read goes on once the input has ended, for a script that pipes requests in.
const LAST_READS_TIME: Duration = Duration::from_secs(1);
/// How long a list waits for a daemon that does not answer yet, and for one that does.
const LIST_WAIT: Duration = Duration::from_millis(400);
const LIVE_LIST_WAIT: Duration = Duration::from_millis(1_500);
/// How often a host that asked for progress hears that a call still runs.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

type Context = RequestContext<RoleServer>;

pub struct Server {
    client: plkb::Result<Client>,
    offer: Offer,
    ended: Ended,
    /// Held through each write. It is fair, so writes take turns in the order sent.
    write_turn: Mutex<()>,
    config_warned: AtomicBool,
    changes: Changes,
    /// What a host of the handshake era is being told about.
    followed: Mutex<HashMap<Topic, AbortHandle>>,
}

impl Server {
    pub fn new(client: plkb::Result<Client>, offer: Offer, ended: Ended) -> Self {
        let changes = Changes::new(client.as_ref().ok(), offer.clone());
        let (write_turn, config_warned, followed) = Default::default();
        Self { client, offer, ended, write_turn, config_warned, changes, followed }
    }

    async fn find(&self, name: &str) -> Result<Tool, Reply> {
        let built_in = tools::built_in().iter().find(|tool| tool.name == name);
        let mut published = Vec::new();
        if built_in.is_none() && self.offer.has(Toolset::Kb) {
            published = tools::published(&self.client.clone()?).await?;
        }
        match built_in.or_else(|| published.iter().find(|tool| tool.name == name)).or_else(|| tools::respelt(name)) {
            Some(tool) if self.offer.allows(tool) => Ok(tool.clone()),
            Some(tool) if self.offer.includes(tool) => {
                let error = Error::new("read_only", format!("{name} writes, and this server runs with --read-only"));
                Err(tool.refuse(error.with_hint("To try clauses without storing them, give prolog_query `assume`.")))
            }
            Some(tool) => Err(Error::new("unknown_tool", format!("{} is not among this server's toolsets", tool.name))
                .with_hint("Use one of the tools that are listed, or ask the user to widen --toolsets.")
                .into()),
            None => {
                let offered = tools::built_in().iter().chain(&published).filter(|tool| self.offer.allows(tool));
                Err(tools::unknown(name, offered).into())
            }
        }
    }

    async fn call(&self, request: CallToolRequestParams, context: &Context) -> Result<CallToolResponse, ErrorData> {
        // For a built-in tool nothing here yields before the turn is asked for, or writes could change places.
        let (tool, client) = match (self.find(&request.name).await, &self.client) {
            (Ok(tool), Ok(client)) => (tool, client),
            (Ok(tool), Err(error)) => return Ok(self.result(tool.refuse(error.clone()))),
            (Err(refusal), _) => return Ok(self.result(refusal)),
        };
        let ending = if tool.effect == Effect::Reads {
            drop(timeout(READ_AFTER_WRITE_WAIT, self.write_turn.lock()).await);
            tokio::select! {
                biased;
                ending = elicit::run(&tool, client, request, context) => ending,
                () = async { self.ended.wait().await; sleep(LAST_READS_TIME).await } => return Err(cancelled()),
            }
        } else {
            let _turn = self.write_turn.lock().await;
            let ending = elicit::run(&tool, client, request, context).await;
            if tool.toolset == Toolset::Solve {
                self.changes.rule_bases_changed();
            }
            ending
        };
        Ok(match ending? {
            elicit::Ending::Reply(reply) => self.result(reply),
            elicit::Ending::InputRequired(question) => question.into(),
        })
    }

    fn result(&self, mut reply: Reply) -> CallToolResponse {
        // The first-order tools' replies have `result`, and at their least verbose may have no other key.
        if let Ok(client) = &self.client
            && reply.body.get("result").is_none()
            && !self.config_warned.swap(true, Ordering::Relaxed)
        {
            reply = reply.warn(client.config().warnings.clone());
        }
        match reply.error {
            Some(_) => CallToolResult::structured_error(reply.body).into(),
            None => CallToolResult::structured(reply.body).into(),
        }
    }

    /// What the daemon adds to a list, if it can be had promptly. A host that follows the list hears of it later.
    async fn promptly<T>(&self, topic: Topic, fetch: impl AsyncFnOnce(&Client) -> plkb::Result<Vec<T>>) -> Vec<T> {
        let Ok(client) = &self.client else { return Vec::new() };
        let fetched = match timeout(LIST_WAIT, client.ping()).await {
            Ok(Ok(())) => timeout(LIVE_LIST_WAIT, fetch(client)).await.ok().and_then(Result::ok),
            _ => None,
        };
        fetched.unwrap_or_else(|| {
            self.changes.listed_without_daemon(topic);
            Vec::new()
        })
    }

    /// Starts telling a host of the handshake era about a topic.
    async fn follow(&self, topic: Topic, peer: &rmcp::Peer<RoleServer>) {
        if let Entry::Vacant(place) = self.followed.lock().await.entry(topic.clone()) {
            let following = self.changes.follow(topic, Sink::Peer(peer.clone())).await;
            place.insert(tokio::spawn(following).abort_handle());
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_prompts().enable_tools().enable_tool_list_changed();
        let capabilities = capabilities.enable_resources().enable_resources_list_changed().enable_resources_subscribe();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("plkb", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS.trim_end())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.offer.has(Toolset::Kb) {
            self.follow(Topic::Tools, &context.peer).await;
        }
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let mut published = Vec::new();
        if self.offer.has(Toolset::Kb) {
            published = self.promptly(Topic::Tools, tools::published).await;
        }
        Ok(ListToolsResult::with_all_items(self.offer.list(&published)))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        // rmcp leaves a cancelled handler running. Dropping the call resets its stream, which stops the worker.
        tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(cancelled()),
            response = self.call(request, &context) => response,
            never = report_progress(&context) => never,
        }
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list(&self.offer)))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Result<GetPromptResponse, ErrorData> {
        prompts::get(&self.offer, &request).map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        if !elicit::is_stateless(&context) {
            self.follow(Topic::Resources, &context.peer).await;
        }
        let stored = self.promptly(Topic::Resources, async |client| resources::stored(client, &self.offer).await).await;
        Ok(ListResourcesResult::with_all_items(resources::fixed(&self.offer).into_iter().chain(stored).collect()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(resources::templates(&self.offer)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let address = resources::Address::parse(&request.uri, &self.offer)?;
        let text = address.read(self.client.as_ref()).await.map_err(resources::protocol_error)?;
        let contents = ResourceContents::text(text, request.uri).with_mime_type(address.mime_type());
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Result<(), ErrorData> {
        resources::Address::parse(&request.uri, &self.offer)?;
        self.follow(Topic::Resource(request.uri), &context.peer).await;
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Result<(), ErrorData> {
        if let Some(following) = self.followed.lock().await.remove(&Topic::Resource(request.uri)) {
            following.abort();
        }
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = requested.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            uris.retain(|uri| resources::Address::parse(uri, &self.offer).is_ok());
        }
        Some(accepted)
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let accepted = context.accepted();
        let lists = [(accepted.tools_list_changed, Topic::Tools), (accepted.resources_list_changed, Topic::Resources)];
        let lists = lists.into_iter().filter_map(|(wanted, topic)| wanted?.then_some(topic));
        let resources = accepted.resource_subscriptions.iter().flatten().cloned().map(Topic::Resource);
        let mut following = JoinSet::new();
        for topic in lists.chain(resources) {
            let (changes, sink) = (self.changes.clone(), Sink::Subscription(context.sink().clone()));
            following.spawn(async move { changes.follow(topic, sink).await.await });
        }
        tokio::select! {
            () = context.cancelled() => Ok(()),
            () = self.ended.wait() => Ok(()),
        }
    }
}

/// Some hosts start their time limit again at each report. No call knows how much work is left, so these count seconds.
async fn report_progress<T>(context: &Context) -> T {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let mut seconds = 0;
    loop {
        sleep(PROGRESS_INTERVAL).await;
        seconds += PROGRESS_INTERVAL.as_secs();
        let report = ProgressNotificationParam::new(token.clone(), seconds as f64);
        let _ = context.peer.notify_progress(report.with_message(format!("Still working, after {seconds} s"))).await;
    }
}

fn cancelled() -> ErrorData {
    ErrorData::internal_error("the call was cancelled", None)
}
