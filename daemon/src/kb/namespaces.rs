//! The loaded namespaces, and the limits on what callers send.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use plkb_common::limits::{DEFAULT_QUERY_TIMEOUT_MS, Limits};
use plkb_common::names::{DEFAULT_NAMESPACE, is_id};

use super::namespace::extensions::Extensions;
use super::namespace::notices::WithNotices;
use super::namespace::watcher::Watcher;
use super::namespace::{Namespace, Shared};
use super::parse::text::check_size;
use super::sync::recover::{start_loading, wait_until_loaded};
use super::sync::saves::catch_up;
use super::sync::settle::close;
use super::sync::{background, lapses, sources};
use crate::engine::Pool;
use crate::error::{Error, Result};
use crate::store::disk::{Directory, names_in};

/// The folder of the namespaces other than the default one.
pub const WORLDS: &str = "worlds";
/// Beyond this many, the namespaces that were used longest ago are unloaded.
const LOADED_NAMESPACES: usize = 64;

/// Each namespace by its name, with the time of its last use.
type Loaded = HashMap<Arc<str>, (Arc<Namespace>, Instant)>;

pub struct Kb {
    root: PathBuf,
    pub limits: Limits,
    pub pool: Arc<Pool>,
    shared: Arc<Shared>,
    namespaces: Mutex<Loaded>,
}

impl Kb {
    pub fn new(root: PathBuf, limits: Limits, extensions: Extensions) -> Arc<Self> {
        for name in names_in(&root.join(WORLDS)) {
            Directory { root: root.join(WORLDS).join(name) }.hide_state_from_git();
        }
        let (pool, tasks) = (Pool::new(&limits), background::start());
        let shared = Arc::new(Shared {
            limits: limits.clone(),
            pool: pool.clone(),
            watcher: Watcher::start(),
            extensions,
            kb_dir: root.clone(),
            with_notices: WithNotices::default(),
            activity: Mutex::default(),
            tasks,
        });
        Arc::new(Self { root, limits, pool, shared, namespaces: Mutex::default() })
    }

    /// A namespace, once it has every save so far. One that does not exist is empty, and is made by its first write.
    pub async fn namespace(&self, name: &str) -> Arc<Namespace> {
        let namespace = {
            let mut namespaces = self.namespaces.lock();
            if let Some((namespace, used)) = namespaces.get_mut(name) {
                *used = Instant::now();
                namespace.clone()
            } else {
                self.unload_spare(&mut namespaces);
                let root =
                    if name == DEFAULT_NAMESPACE { self.root.clone() } else { self.root.join(WORLDS).join(name) };
                let namespace = Namespace::new(name, root, &self.shared);
                start_loading(&namespace);
                namespaces.insert(name.into(), (namespace.clone(), Instant::now()));
                namespace
            }
        };
        wait_until_loaded(&namespace).await;
        catch_up(&namespace).await;
        sources::catch_up(&namespace).await;
        lapses::catch_up(&namespace).await;
        namespace
    }

    /// What an agent has not yet been told of disputes over its clauses, in the namespaces that are loaded.
    pub fn take_notices(&self, agent: &str) -> Vec<String> {
        self.shared.with_notices.take(agent)
    }

    /// What long load is under way, if any.
    pub fn activity(&self) -> String {
        self.shared.activity.lock().clone()
    }

    /// The default namespace, then the others that exist, by name.
    pub fn namespace_names(&self) -> Vec<String> {
        let worlds = self.root.join(WORLDS);
        let mut names: Vec<_> = names_in(&worlds)
            .filter(|name| is_id(name) && name != DEFAULT_NAMESPACE && worlds.join(name).is_dir())
            .collect();
        names.sort();
        names.insert(0, DEFAULT_NAMESPACE.to_owned());
        names
    }

    /// A call's `timeout_ms`, where 0 means a query's default.
    pub fn time_limit(&self, timeout_ms: u64) -> Result<Duration> {
        self.duration("timeout_ms", self.limits.timeout_or(timeout_ms, DEFAULT_QUERY_TIMEOUT_MS))
    }

    pub(super) fn duration(&self, argument: &str, milliseconds: u64) -> Result<Duration> {
        Error::check_time(argument, milliseconds, &self.limits)?;
        Ok(Duration::from_millis(milliseconds))
    }

    /// Refuses a goal or a pattern that is blank or too large.
    pub fn check_term(&self, argument: &str, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Err(
                Error::invalid_argument(argument, "it is empty").hint("Send Prolog text, such as likes(ann, X).")
            );
        }
        check_size(&self.limits, text.len()).map_err(|error| error.argument(argument))
    }

    /// Finishes the writes in flight, brings the files up to date, and refuses later writes.
    pub async fn close(&self) {
        let namespaces: Vec<_> = self.namespaces.lock().values().map(|(namespace, _)| namespace.clone()).collect();
        for namespace in namespaces {
            close(&namespace).await;
        }
    }

    /// Makes room for one more. A namespace that a call or a background task still holds is not unloaded.
    fn unload_spare(&self, namespaces: &mut Loaded) {
        while namespaces.len() >= LOADED_NAMESPACES {
            let unused =
                namespaces.iter().filter(|(name, (it, _))| &***name != DEFAULT_NAMESPACE && Arc::strong_count(it) == 1);
            let Some(name) = unused.min_by_key(|(_, (_, used))| *used).map(|(name, _)| name.clone()) else { return };
            if let Some((namespace, _)) = namespaces.remove(&name) {
                self.shared.watcher.forget(&namespace);
            }
            self.pool.unload(&name);
        }
    }
}
