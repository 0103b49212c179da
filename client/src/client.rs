//! Who calls, with which settings, and which daemon.

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use plkb_common::config::Config;
use plkb_common::limits::DEFAULT_QUERY_TIMEOUT_MS;
use plkb_common::locate::{Place, home};
use plkb_common::names;
use tonic::transport::Channel;
use uuid::Uuid;

use crate::budget::Budget;
use crate::proto::{Caller, LayerKinds, Reader};
use crate::{Error, Result, socket};

/// What a program's flags can say. What is left unset comes from the environment, then the config file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The knowledge base's directory.
    pub kb: Option<PathBuf>,
    /// The daemon's socket.
    pub socket: Option<PathBuf>,
    /// Who writes. Nobody named: the operator.
    pub agent: Option<String>,
    /// The namespace of calls that name none. Unset: `$PLKB_NAMESPACE`, or the default one.
    pub namespace: Option<String>,
    /// Tools give values as quoted Prolog text.
    pub values_as_text: bool,
    /// Settings to use in place of the config file's.
    pub config: Option<Config>,
}

/// A handle on one knowledge base's daemon. Clones are cheap, and share the connection.
///
/// It connects at its first call, which must run on a Tokio runtime, and again whenever the daemon has restarted.
/// Dropping a call's future, or its stream, cancels the call in the daemon.
#[derive(Clone, Debug)]
pub struct Client {
    shared: Arc<Shared>,
    namespace: String,
    note: String,
    autostart: bool,
    budget: Budget,
    dry_run: bool,
    reader: Reader,
    /// Empty if it may declare no source.
    root: String,
}

#[derive(Debug)]
struct Shared {
    place: Place,
    config: Config,
    agent: String,
    id: String,
    values_as_text: bool,
    channel: OnceLock<Channel>,
}

impl Client {
    /// Reads the settings. It does not yet look for the daemon.
    pub fn new(options: Options) -> Result<Self> {
        let config = match options.config {
            Some(config) => config,
            None => Config::for_client().map_err(|error| {
                Error::new("invalid_config", error.to_string()).with_hint("Mend or remove the file.")
            })?,
        };
        let place = Place::find(options.kb.as_deref(), options.socket.as_deref(), config.kb_dir.as_deref())
            .map_err(|error| Error::invalid(format!("the knowledge base's directory or socket: {error}")))?;
        let agent = options.agent.or_else(|| std::env::var("PLKB_AGENT").ok()).unwrap_or_default();
        if !agent.is_empty() && !names::is_id(&agent) {
            return Err(Error::invalid(format!("the agent's name {agent:?} must be {}", names::ID_RULE)));
        }
        let autostart = match std::env::var("PLKB_AUTOSTART").unwrap_or_default().to_lowercase().as_str() {
            "" => config.auto_restart_swipl,
            setting => !matches!(setting, "0" | "false" | "no" | "off"),
        };
        // A host may start its servers in either of these, and the user has not offered all that is below them.
        let here = std::env::current_dir()
            .ok()
            .filter(|it| it.parent().is_some() && home().canonicalize().ok().as_ref() != Some(it));
        let root = config.project.clone().or(here).unwrap_or_default().display().to_string();
        let id = Uuid::new_v4().simple().to_string();
        let (values_as_text, budget) = (options.values_as_text, Budget::configured(&config.limits));
        let shared = Arc::new(Shared { place, config, agent, id, values_as_text, channel: OnceLock::new() });
        Ok(Self {
            shared,
            namespace: options.namespace.or_else(|| std::env::var("PLKB_NAMESPACE").ok()).unwrap_or_default(),
            note: String::new(),
            autostart,
            budget,
            dry_run: false,
            reader: Reader::Tools,
            root,
        })
    }

    /// The same client, in another namespace.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// The same client, whose writes are recorded with this note.
    pub fn with_note(&self, note: &str) -> Self {
        Self { note: note.into(), ..self.clone() }
    }

    /// The same client, whose writes to the layers are checked and shown, and not made.
    pub fn with_dry_run(&self) -> Self {
        Self { dry_run: true, ..self.clone() }
    }

    /// Whether it was made by [`Client::with_dry_run`].
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// For whatever writes elsewhere than to the layers, and so cannot show its change without making it.
    pub fn refuse_dry_run(&self, what: &str) -> Result<()> {
        let refusal =
            || Error::invalid(format!("{what} has no dry run")).with_hint("Only writes to the layers have one.");
        if self.dry_run { Err(refusal()) } else { Ok(()) }
    }

    /// The same client, which may declare sources below this folder. At first that is the project's, or else the
    /// working directory unless it is `/` or the home directory.
    pub fn with_root(&self, root: &Path) -> Self {
        Self { root: path::absolute(root).unwrap_or_default().display().to_string(), ..self.clone() }
    }

    /// The same client, but it never starts a daemon.
    pub fn without_autostart(&self) -> Self {
        Self { autostart: false, ..self.clone() }
    }

    /// The same client, for which models and lists of handles are never cut.
    pub fn with_whole_replies(&self) -> Self {
        self.with_budget(Budget::UNLIMITED)
    }

    /// The same client, whose hints and warnings name what this reader can use: tools, or commands and flags.
    pub fn with_reader(&self, reader: Reader) -> Self {
        Self { reader, ..self.clone() }
    }

    /// The same client, whose tools keep each whole reply under the size at which MCP hosts cut it.
    pub fn for_host(&self) -> Self {
        self.with_budget(self.budget.for_host())
    }

    pub(crate) fn with_budget(&self, budget: Budget) -> Self {
        Self { budget, ..self.clone() }
    }

    pub(crate) fn reader(&self) -> Reader {
        self.reader
    }

    pub(crate) fn budget(&self) -> Budget {
        self.budget
    }

    /// The `caller` for a request that only reads.
    pub fn caller(&self) -> Option<Caller> {
        Some(Caller {
            agent: self.shared.agent.clone(),
            namespace: self.namespace.clone(),
            client_id: self.shared.id.clone(),
            writeable_layers: Some(LayerKinds { kinds: self.config().writeable_layers.clone() }),
            reader: self.reader.into(),
            root: self.root.clone(),
            dry_run: self.dry_run,
            ..Default::default()
        })
    }

    /// The `caller` for one write: with the note, and a new request id so that a resend is applied once.
    pub fn writer(&self) -> Option<Caller> {
        let request_id = Uuid::new_v4().simple().to_string();
        self.caller().map(|caller| Caller { request_id, note: self.note.clone(), ..caller })
    }

    /// The directory and the socket.
    pub fn place(&self) -> &Place {
        &self.shared.place
    }

    /// The settings, and any warnings about the file that gave them.
    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    /// The agent's name, or nothing for the operator.
    pub fn agent(&self) -> Option<&str> {
        Some(self.shared.agent.as_str()).filter(|name| !name.is_empty())
    }

    /// The namespace of its calls, or an empty text for the default one.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Whether tools give values as quoted Prolog text.
    pub fn values_as_text(&self) -> bool {
        self.shared.values_as_text
    }

    /// A query's time limit: the given one, or the configured one for 0.
    pub fn query_timeout_ms(&self, given: u64) -> u64 {
        self.config().limits.timeout_or(given, self.config().default_query_timeout_ms)
    }

    /// As [`Client::query_timeout_ms`], but 0 unless the config changes the default. The daemon then picks a time
    /// that its own `maxTimeoutMs` allows.
    pub(crate) fn timeout_to_send(&self, given: u64) -> u64 {
        let is_configured = self.config().default_query_timeout_ms != DEFAULT_QUERY_TIMEOUT_MS;
        if is_configured { self.query_timeout_ms(given) } else { given }
    }

    /// Whether this client starts a daemon when it finds none.
    pub fn autostarts(&self) -> bool {
        self.autostart
    }

    pub(crate) fn channel(&self) -> Channel {
        self.shared.channel.get_or_init(|| socket::channel(self.place().socket.clone())).clone()
    }
}
