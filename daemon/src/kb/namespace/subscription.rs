//! Tells waiting queries and watchers of the changes that can matter to them. A writer only sets
//! flags here, so a slow reader never slows it.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::clause::Predicate;
use crate::store::layer::{Layer, LayerFile};
use crate::store::state::Change;

#[derive(Default)]
pub struct Subscribers(Mutex<Vec<Weak<Subscription>>>);

/// Ends when it is dropped.
#[derive(Default)]
pub struct Subscription {
    inbox: Mutex<Inbox>,
    wake: Notify,
}

#[derive(Default)]
struct Inbox {
    /// `None`: anything matters.
    depends: Option<HashSet<Predicate>>,
    news: News,
}

/// What happened since the subscriber last looked.
#[derive(Default)]
pub struct News {
    /// How many revisions mattered.
    pub revisions: u64,
    pub layers: BTreeSet<Layer>,
}

impl Subscribers {
    pub fn subscribe(&self) -> Arc<Subscription> {
        let subscription = Arc::default();
        let mut all = self.0.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&subscription));
        subscription
    }

    /// `change` is `None` if anything may have changed.
    pub fn tell(&self, change: Option<&Change>, files: &[LayerFile]) {
        let mut all = self.0.lock();
        if all.is_empty() {
            return;
        }
        let changed: Option<HashSet<&Predicate>> = change.and_then(|change| {
            change.rows().map(|row| (!row.clause.kind.is_program()).then_some(&row.clause.predicate)).collect()
        });
        let revisions =
            change.map_or(1, |change| change.rows().map(|row| row.revision).collect::<HashSet<_>>().len() as u64);
        all.retain(|subscription| {
            let Some(subscription) = subscription.upgrade() else { return false };
            let mut inbox = subscription.inbox.lock();
            let both = inbox.depends.as_ref().zip(changed.as_ref());
            if both.is_none_or(|(depends, changed)| changed.iter().any(|&predicate| depends.contains(predicate))) {
                inbox.news.revisions += revisions;
                inbox.news.layers.extend(files.iter().map(LayerFile::layer));
                subscription.wake.notify_one();
            }
            true
        });
    }
}

impl Subscription {
    /// Waits for a change to one of these predicates, or with `None` to any. Between two calls
    /// every change is noted, since the next run of the goal may depend on other predicates.
    pub async fn next(&self, depends: Option<HashSet<Predicate>>) -> News {
        self.inbox.lock().depends = depends;
        loop {
            self.wake.notified().await;
            let mut inbox = self.inbox.lock();
            if inbox.news.revisions > 0 || !inbox.news.layers.is_empty() {
                return std::mem::take(&mut *inbox).news;
            }
        }
    }
}
