//! Telling a host when the tools, the list of resources or one resource has changed.
//!
//! One stream from the daemon says which layers change. Each followed topic then reads itself again, and the host
//! is told only if it differs. None of this starts a daemon, or `plkb stop` could never last.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use plkb::tools::{self, Toolset};
use plkb::{Client, Outcome};
use rmcp::model::ResourceUpdatedNotificationParam;
use rmcp::service::SubscriptionSink;
use rmcp::{Peer, RoleServer};
use serde_json::json;
use tokio::sync::broadcast::{self, Receiver, Sender};
use tokio::time::{sleep, timeout};

use crate::offer::{Offer, describe};
use crate::resources::{self, Address};

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// Rule bases are plain files that the daemon does not watch, so one that is subscribed to is read this often.
const RULE_BASE_POLL: Duration = Duration::from_secs(1);
/// A burst of writes costs one reading in this time.
const SETTLE: Duration = Duration::from_millis(200);
const FIRST_READING_WAIT: Duration = Duration::from_millis(400);
const BACKLOG: usize = 64;

/// What a host can follow.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    Tools,
    Resources,
    Resource(String),
}

/// Where notifications go.
pub enum Sink {
    /// To a host of the handshake era.
    Peer(Peer<RoleServer>),
    /// Down a stateless host's `subscriptions/listen`.
    Subscription(SubscriptionSink),
}

#[derive(Clone)]
enum Event {
    Layers(Vec<String>),
    RuleBases,
    /// Anything may have changed.
    Unknown,
}

#[derive(Clone)]
pub struct Changes(Arc<Shared>);

struct Shared {
    client: Option<Client>,
    offer: Offer,
    events: Sender<Event>,
    feed: Once,
    /// Lists that the host was given without the daemon's part.
    incomplete: Mutex<HashSet<Topic>>,
}

impl Changes {
    pub fn new(client: Option<&Client>, offer: Offer) -> Self {
        let (client, events) = (client.map(Client::without_autostart), broadcast::channel(BACKLOG).0);
        Self(Arc::new(Shared { client, offer, events, feed: Once::new(), incomplete: Mutex::default() }))
    }

    pub fn rule_bases_changed(&self) {
        let _ = self.0.events.send(Event::RuleBases);
    }

    pub fn listed_without_daemon(&self, topic: Topic) {
        if let Ok(mut incomplete) = self.0.incomplete.lock() {
            incomplete.insert(topic);
        }
        let _ = self.0.events.send(Event::Unknown);
    }

    /// Notes how the topic is now, and gives the endless task that reports its changes from then on.
    pub async fn follow(&self, topic: Topic, sink: Sink) -> impl Future<Output = ()> + use<> {
        let shared = self.0.clone();
        let mut events = shared.events.subscribe();
        if let Some(client) = &shared.client {
            shared.feed.call_once(|| drop(tokio::spawn(feed(client.clone(), shared.events.clone()))));
        }
        let mut known = timeout(FIRST_READING_WAIT, shared.fingerprint(&topic)).await.ok().flatten();
        async move {
            loop {
                sleep(SETTLE).await;
                events = events.resubscribe();
                if let Some(now) = shared.fingerprint(&topic).await {
                    let incomplete = shared.incomplete.lock().is_ok_and(|mut topics| topics.remove(&topic));
                    // A list that could not be read was given as empty.
                    if known.replace(now).filter(|_| !incomplete).unwrap_or_else(|| hash("[]")) != now {
                        sink.notify(&topic).await;
                    }
                }
                shared.next_concerning(&topic, &mut events).await;
            }
        }
    }
}

impl Shared {
    /// Nothing if the daemon cannot be asked.
    async fn fingerprint(&self, topic: &Topic) -> Option<u64> {
        let client = self.client.as_ref()?;
        let text = match topic {
            Topic::Tools if !self.offer.has(Toolset::Kb) => return None,
            Topic::Tools => {
                json!(Vec::from_iter(tools::published(client).await.ok()?.iter().map(describe))).to_string()
            }
            Topic::Resources => json!(resources::stored(client, &self.offer).await.ok()?).to_string(),
            Topic::Resource(uri) => match Address::parse(uri, &self.offer).ok()?.read(Ok(client)).await {
                Ok(text) => text,
                Err(error) if error.outcome() == Outcome::Refused => error.code.clone(),
                Err(_) => return None,
            },
        };
        Some(hash(&text))
    }

    /// Returns when the topic may have changed.
    async fn next_concerning(&self, topic: &Topic, events: &mut Receiver<Event>) {
        let address = match topic {
            Topic::Resource(uri) => Address::parse(uri, &self.offer).ok(),
            Topic::Tools => Some(Address::Layer("core".into())),
            Topic::Resources => None,
        };
        if let Some(Address::RuleBase(_)) = address {
            return sleep(RULE_BASE_POLL).await;
        }
        loop {
            match (events.recv().await, &address) {
                (Ok(Event::Layers(layers)), Some(Address::Layer(layer))) if !layers.contains(layer) => {}
                (Ok(Event::RuleBases), Some(_)) => {}
                _ => return,
            }
        }
    }
}

impl Sink {
    /// A host that has gone is no fault.
    async fn notify(&self, topic: &Topic) {
        match (self, topic) {
            (Self::Peer(peer), Topic::Tools) => drop(peer.notify_tool_list_changed().await),
            (Self::Peer(peer), Topic::Resources) => drop(peer.notify_resource_list_changed().await),
            (Self::Peer(peer), Topic::Resource(uri)) => {
                drop(peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(uri)).await);
            }
            (Self::Subscription(sink), Topic::Tools) => drop(sink.notify_tool_list_changed().await),
            (Self::Subscription(sink), Topic::Resources) => drop(sink.notify_resource_list_changed().await),
            (Self::Subscription(sink), Topic::Resource(uri)) => drop(sink.notify_resource_updated(uri).await),
        }
    }
}

async fn feed(client: Client, events: Sender<Event>) {
    loop {
        if let Ok(mut changes) = client.subscribe().await {
            let mut first = true;
            while let Ok(Some(change)) = changes.next().await {
                let _ =
                    events.send(if std::mem::take(&mut first) { Event::Unknown } else { Event::Layers(change.layers) });
            }
        }
        sleep(RECONNECT_PAUSE).await;
    }
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}
