//! The tools for many agents on one state: transactions and history.

use serde_json::{Value, json};

use super::Reply;
use super::declare::tools;
use super::kb::{OWN_LAYER, write_reply};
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
        revert: limit("Instead, undo this revision"),
    }).in_namespace().not_idempotent();

    /// Find who added or removed what, when and why, newest first. Example: {"pattern": "owns(_, billing)"}
    Reads "prolog_history" => history(History {
        pattern: text("Only clauses that match"),
        layer: text(""),
        agent: text(""),
        since: count("Only after this revision"),
        before: limit("Only before this revision"),
        limit: limit("Default 20"),
    }).in_namespace();
}

async fn transact(client: Client, given: Transact) -> Result<Reply> {
    let (Transact { require, retract, assert, layer, revert }, values_as_text) = (given, client.values_as_text());
    let request = TransactRequest { require, retract, assert, layer, revert, values_as_text, ..Default::default() };
    Ok(transact_reply(client.transact(request).await?))
}

/// The JSON form of a transaction's reply.
pub fn transact_reply(written: WriteReply) -> Reply {
    let bindings = values::bindings(&written.bindings);
    let reverted = (written.reverted > 0).then_some(written.reverted);
    write_reply(written, &["added", "removed"]).with_any("bindings", bindings).with_any("reverted", reverted)
}

async fn history(client: Client, given: History) -> Result<Reply> {
    let History { pattern, layer, agent, since, before, limit } = given;
    let request = HistoryRequest { pattern, layer, agent, since, before, limit, ..Default::default() };
    Ok(history_reply(client.history(request).await?))
}

/// The JSON form of past revisions.
pub fn history_reply(history: HistoryReply) -> Reply {
    let changes: Value = history.changes.iter().map(change).collect();
    Reply::new(json!({"changes": changes, "truncated": history.truncated})).warn(history.warnings)
}

fn change(change: &Change) -> Value {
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
