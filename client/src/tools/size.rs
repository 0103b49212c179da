//! Keeping a reply to a size that a model can read.

use plkb_common::sizes::first_within;
use serde_json::Value;

use crate::Client;
use crate::reply::Reply;

/// How much a reply may hold: the call's `limit`, or if that is 0, a number of rows and of bytes.
pub struct MaxSize {
    pub rows: u64,
    pub bytes: u64,
}

impl MaxSize {
    pub fn new(client: &Client, limit: u64) -> Self {
        let (rows, bytes) = client.reply_cap();
        match limit {
            0 => Self { rows, bytes },
            rows => Self { rows, bytes: u64::MAX },
        }
    }

    /// Cuts the lists of a write's reply, which share the bytes, and marks it if any was cut.
    pub fn fit(mut self, mut reply: Reply) -> Reply {
        let mut cut = Vec::new();
        for key in ["displaced", "constraints", "conflicts", "kept", "handles"] {
            let Some(Value::Array(items)) = reply.body.get_mut(key) else { continue };
            let count = items.len();
            if self.cut(items) {
                cut.push(format!("Only {} of {count} are listed under {key}; the write itself is whole.", items.len()));
            }
            self.bytes = self.bytes.saturating_sub(items.iter().map(|item| item.to_string().len() as u64 + 1).sum());
        }
        reply.with_any("truncated", !cut.is_empty()).warn(cut)
    }

    /// Cuts the items to those that fit, but never to none. Says whether any went.
    pub fn cut<T: ToString>(&self, items: &mut Vec<T>) -> bool {
        let before = items.len();
        let fitting = first_within(&*items, (self.rows, self.bytes), |item| item.to_string().len() + 1).count();
        items.truncate(fitting.max(1));
        items.len() < before
    }
}
