//! The tools for many agents on one state: transactions and history.

use serde_json::{Value, json};

use super::Effect::{Reads, Removes};
use super::Toolset::Kb;
use super::kb::{layer_param, write_reply};
use super::{Call, Param, Reply, Tool};
use crate::proto::{Change, HistoryReply, HistoryRequest, TransactRequest, WriteReply};
use crate::{Result, values};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "prolog_transact",
            Kb,
            Removes,
            "Check and change in one atomic step, to claim a task or update a value: solves require, then retracts and \
             asserts with its bindings. If require fails, nothing changes. Example: {\"layer\": \"session:board\", \
             \"require\": \"todo(T)\", \"retract\": [\"todo(T)\"], \"assert\": [\"doing(T, ann)\"]}",
            transact,
        )
        .not_idempotent()
        .params([
            Param::text("require", "A goal"),
            Param::texts("retract", "Patterns"),
            Param::texts("assert", "Clauses"),
            layer_param(),
            Param::note(),
            Param::limit("revert", "Instead, undo this revision"),
            Param::namespace(),
        ]),
        Tool::new(
            "prolog_history",
            Kb,
            Reads,
            "Find who added or removed what, when and why, newest first. Example: {\"pattern\": \"owns(_, billing)\"}",
            history,
        )
        .params([
            Param::text("pattern", "Only clauses that match"),
            Param::text("layer", ""),
            Param::text("agent", ""),
            Param::count("since", "Only after this revision"),
            Param::limit("before", "Only before this revision"),
            Param::limit("limit", "Default 20"),
            Param::namespace(),
        ]),
    ]
}

async fn transact(Call { client, arguments }: Call) -> Result<Reply> {
    let request = TransactRequest {
        require: arguments.text("require"),
        retract: arguments.texts("retract"),
        assert: arguments.texts("assert"),
        layer: arguments.text("layer"),
        revert: arguments.whole("revert"),
        values_as_text: client.values_as_text(),
        ..Default::default()
    };
    Ok(transact_reply(client.transact(request).await?))
}

/// The JSON form of a transaction's reply.
pub fn transact_reply(written: WriteReply) -> Reply {
    let bindings = values::bindings(&written.bindings);
    let reverted = (written.reverted > 0).then_some(written.reverted);
    write_reply(written, &["added", "removed"]).with_any("bindings", bindings).with_any("reverted", reverted)
}

async fn history(Call { client, arguments }: Call) -> Result<Reply> {
    let request = HistoryRequest {
        pattern: arguments.text("pattern"),
        layer: arguments.text("layer"),
        agent: arguments.text("agent"),
        since: arguments.whole("since"),
        before: arguments.whole("before"),
        limit: arguments.whole("limit"),
        ..Default::default()
    };
    Ok(history_reply(client.history(request).await?))
}

/// The JSON form of past revisions.
pub fn history_reply(history: HistoryReply) -> Reply {
    let changes: Value = history.changes.iter().map(change).collect();
    Reply::new(json!({"changes": changes, "truncated": history.truncated})).warn(history.warnings)
}

fn change(change: &Change) -> Value {
    let Change { revision, time, agent, note, layer, added, removed, omitted, reordered } = change;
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
