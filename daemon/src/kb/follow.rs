//! Streams of changes: to a goal's rows, and to the layers.

use std::collections::HashMap;

use plkb_proto::{QueryRequest, Row, SubscribeReply, WatchReply, WatchRequest};
use prost::Message;
use tokio::sync::mpsc::Sender;

use super::query::{Answer, first_part};
use super::{Caller, Kb};

impl Kb {
    /// Runs the goal again after each change that can matter. Changes that come while it runs, or
    /// while the reader is slow, are seen together.
    pub async fn watch(&self, caller: &Caller, request: WatchRequest, replies: &Sender<WatchReply>) {
        let WatchRequest { goal, bind, timeout_ms, .. } = request;
        let query = QueryRequest { goal, bind, timeout_ms, strict_negation: true, ..QueryRequest::default() };
        let namespace = self.namespace(&caller.namespace).await;
        let changes = namespace.subscribers.subscribe();
        let (mut shown, mut warned) = (Vec::new(), Vec::new());
        let (mut first, mut lagged) = (true, false);
        loop {
            let mut answer = self.run(&namespace, caller, &query, None, true).await.unwrap_or_else(Answer::refused);
            match answer.end.error.take() {
                None => {}
                // An editor's save can empty a file for a moment. The rows stand until the goal can be run again.
                Some(error) if !first && error.code == "undefined_predicate" => {
                    let warning = format!("The rows are not being updated: {}", error.detail);
                    if !warned.contains(&warning) {
                        warned.push(warning.clone());
                        let (revision, warnings) = (namespace.revision(), vec![warning]);
                        let _ = replies.send(WatchReply { revision, warnings, ..WatchReply::default() }).await;
                    }
                    changes.next(None).await;
                    continue;
                }
                Some(error) => {
                    return drop(replies.send(WatchReply { error: Some(error), ..WatchReply::default() }).await);
                }
            }
            let (mut added, mut removed) = (missing_from(&shown, &answer.rows), missing_from(&answer.rows, &shown));
            let mut warnings: Vec<_> = answer.end.warnings.iter().filter(|it| !warned.contains(*it)).cloned().collect();
            while first || lagged || !(added.is_empty() && removed.is_empty() && warnings.is_empty()) {
                let removed_now: Vec<_> = removed.drain(..first_part(&removed).0).collect();
                let reply = WatchReply {
                    error: None,
                    columns: answer.columns.clone(),
                    added: if removed.is_empty() { added.drain(..first_part(&added).0).collect() } else { Vec::new() },
                    removed: removed_now,
                    revision: answer.end.revision,
                    lagged: std::mem::take(&mut lagged),
                    warnings: std::mem::take(&mut warnings),
                };
                let _ = replies.send(reply).await;
                first = false;
            }
            (shown, warned) = (answer.rows, answer.end.warnings);
            lagged = changes.next(answer.depends).await.revisions > 1;
        }
    }

    pub async fn subscribe(&self, caller: &Caller, replies: &Sender<SubscribeReply>) {
        let namespace = self.namespace(&caller.namespace).await;
        let changes = namespace.subscribers.subscribe();
        let mut layers = Vec::new();
        while replies.send(SubscribeReply { error: None, revision: namespace.revision(), layers }).await.is_ok() {
            layers = changes.next(None).await.layers.iter().map(ToString::to_string).collect();
        }
    }
}

/// The rows that `have` lacks. Equal rows count one by one.
fn missing_from(have: &[Row], rows: &[Row]) -> Vec<Row> {
    let mut counts: HashMap<Vec<u8>, usize> = HashMap::new();
    have.iter().for_each(|row| *counts.entry(row.encode_to_vec()).or_default() += 1);
    let is_missing =
        |row: &&Row| counts.get_mut(&row.encode_to_vec()).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
    rows.iter().filter(is_missing).cloned().collect()
}
