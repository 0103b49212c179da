//! Streams of changes: to a goal's rows, and to the layers.

use std::collections::HashMap;

use plkb_proto::{QueryRequest, Row, SubscribeReply, WatchReply, WatchRequest};
use prost::Message;
use tokio::sync::mpsc::Sender;

use super::query::{first_part, run_goal};
use crate::engine::OWN_CLIENT;
use crate::error::{Code, Result};
use crate::kb::sync::lapses;
use crate::kb::{Caller, Kb};

/// Runs the goal again after each change that can matter. Changes that come while it runs, or
/// while the reader is slow, are seen together.
pub async fn watch(kb: &Kb, caller: &Caller, request: WatchRequest, replies: &Sender<WatchReply>) -> Result<()> {
    let WatchRequest { goal, bind, bind_json, timeout_ms, .. } = request;
    let query = QueryRequest { goal, bind, bind_json, timeout_ms, strict_negation: true, ..QueryRequest::default() };
    let namespace = kb.namespace(&caller.namespace).await;
    let changes = namespace.subscribers.subscribe();
    let (mut shown, mut warned) = (Vec::new(), Vec::new());
    let (mut first, mut lagged) = (true, false);
    let mut caller = caller.clone();
    loop {
        lapses::catch_up(&namespace).await;
        let outcome = run_goal(kb, &namespace, &caller, &query, None, true).await;
        caller.client = OWN_CLIENT.into();
        let answer = match outcome.and_then(|mut answer| answer.error.take().map_or(Ok(answer), Err)) {
            Ok(answer) => answer,
            // An editor's save can leave a file empty or at fault. The rows stand until the goal can be run again.
            Err(error) if !first && (error.is(Code::UndefinedPredicate) || error.is(Code::SkippedClauses)) => {
                let warning = format!("The rows are not being updated: {}", error.detail);
                if !warned.contains(&warning) {
                    warned.push(warning.clone());
                    let (revision, warnings) = (namespace.revision().0, vec![warning]);
                    let _ = replies.send(WatchReply { revision, warnings, ..WatchReply::default() }).await;
                }
                changes.next(None).await;
                continue;
            }
            Err(error) => return Err(error),
        };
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

pub async fn subscribe(kb: &Kb, caller: &Caller, replies: &Sender<SubscribeReply>) -> Result<()> {
    let namespace = kb.namespace(&caller.namespace).await;
    let changes = namespace.subscribers.subscribe();
    let mut layers = Vec::new();
    while replies.send(SubscribeReply { error: None, revision: namespace.revision().0, layers }).await.is_ok() {
        layers = changes.next(None).await.layers.iter().map(ToString::to_string).collect();
    }
    Ok(())
}

/// The rows that `have` lacks. Equal rows count one by one.
fn missing_from(have: &[Row], rows: &[Row]) -> Vec<Row> {
    let mut counts: HashMap<Vec<u8>, usize> = HashMap::new();
    have.iter().for_each(|row| *counts.entry(row.encode_to_vec()).or_default() += 1);
    let is_missing =
        |row: &&Row| counts.get_mut(&row.encode_to_vec()).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
    rows.iter().filter(is_missing).cloned().collect()
}
