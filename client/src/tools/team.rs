//! The tools for many agents on one state: transactions and history.

use serde_json::{Value, json};

use super::Reply;
use super::declare::tools;
use super::kb::{OWN_LAYER, TTL, write_reply};
pub use crate::calls::kb::revision_or_when;
use crate::proto::{Change, HistoryReply, HistoryRequest, TransactRequest, WriteReply};
use crate::{Client, Result, values};

tools! {
    toolset Kb;

    /// Check and change in one atomic step, to claim a task or update a value: solves require, then retracts and
    /// asserts with its bindings. If require fails, nothing changes. Example: {"layer": "session:board",
    /// "require": "todo(T)", "retract": ["todo(T)"], "assert": ["doing(T, ann)"]}
    Removes "prolog_transact" => transact(Transact {
        require: text("A goal"),
        retract: texts("Patterns"),
        assert: texts("Clauses"),
        layer: text(OWN_LAYER),
        all: flag("For every solution of require, not just the first"),
        ttl: text(TTL),
        revert: when("Instead, undo this revision"),
    }).in_namespace().not_idempotent()
        .essential("ok:boolean added:integer removed:integer bindings:object revision:integer");

    /// Find who added or removed what, when and why, newest first. Example: {"pattern": "owns(_, billing)"}
    Reads "prolog_history" => history(History {
        pattern: text("Only clauses that match"),
        layer: text(""),
        agent: text(""),
        since: when("Only after this revision, RFC 3339 time, or span ago such as \"3d\""),
        before: when("Only before it, likewise"),
        limit: size("Default 20"),
    }).in_namespace();
}

async fn transact(client: Client, given: Transact) -> Result<Reply> {
    let Transact { require, retract, assert, layer, all, ttl, revert } = given;
    let ((revert, revert_when), values_as_text) = (revision_or_when(&revert), client.values_as_text());
    let request = TransactRequest {
        require,
        retract,
        assert,
        layer,
        all,
        ttl,
        revert,
        revert_when,
        values_as_text,
        ..Default::default()
    };
    Ok(transact_reply(client.transact(request).await?))
}

/// The JSON form of a transaction's reply.
pub fn transact_reply(written: WriteReply) -> Reply {
    let bindings = values::bindings(&written.bindings);
    let reverted = (written.reverted > 0).then_some(written.reverted);
    let (solutions, left) = ((written.solutions > 0).then_some(written.solutions), written.left.clone());
    let reply = write_reply(written, &["added", "removed"]).with_any("bindings", bindings);
    reply.with_any("solutions", solutions).with_any("reverted", reverted).with_any("left", left)
}

async fn history(client: Client, given: History) -> Result<Reply> {
    Ok(history_reply(past_revisions(&client, given).await?))
}

/// Asks for the revisions that `prolog_history` would list.
pub async fn past_revisions(client: &Client, given: History) -> Result<HistoryReply> {
    let History { pattern, layer, agent, since, before, limit } = given;
    let [(since, since_when), (before, before_when)] = [&since, &before].map(|when| revision_or_when(when));
    let request = HistoryRequest { pattern, layer, agent, since, before, limit, ..Default::default() };
    client.history(HistoryRequest { since_when, before_when, ..request }).await
}

/// The JSON form of past revisions.
pub fn history_reply(history: HistoryReply) -> Reply {
    let changes: Value = history.changes.iter().map(change).collect();
    Reply::new(json!({"changes": changes, "truncated": history.truncated})).warn(history.warnings)
}

pub(super) fn change(change: &Change) -> Value {
    let Change { revision, time, agent, note, layer, added, removed, omitted, reordered, .. } = change;
    let mut entry = json!({
        "revision": revision, "time": time, "agent": agent, "note": (!note.is_empty()).then_some(note),
        "layer": layer, "added": added, "removed": removed,
    });
    if *omitted > 0 {
        entry["omitted"] = json!(omitted);
    }
    if *reordered {
        entry["reordered"] = json!(true);
    }
    entry
}
