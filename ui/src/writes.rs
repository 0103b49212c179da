//! The changes that the page can make, each of which it first previews.

use plkb::proto::{HistoryReply, RetractRequest, TransactRequest, WriteReply};
use plkb::tools::team::history_reply;
use plkb::{Client, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::forgetting;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Write {
    change: Change,
    /// Say what it would change, and change nothing.
    preview: bool,
    #[serde(default)]
    note: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    /// With no layer, from each that the caller may write.
    Retract {
        term: String,
        layer: Option<String>,
    },
    Undo(u64),
    Forget {
        handle: String,
        clause: String,
    },
}

pub async fn write(client: &Client, Write { change, preview, note }: Write) -> Result<Value> {
    // An older daemon would take a dry run for a write.
    client.require_current_daemon().await?;
    let client = if preview { client.with_dry_run() } else { client.with_note(&note) };
    let written = match change {
        Change::Retract { term, layer } => {
            let (all_layers, layer) = (layer.is_none(), layer.unwrap_or_default());
            client.retract(RetractRequest { term, layer, all_layers, ..Default::default() }).await?
        }
        Change::Undo(revert) => client.transact(TransactRequest { revert, ..Default::default() }).await?,
        Change::Forget { handle, clause } => forgetting::forget(&client, handle, &clause, preview).await?,
    };
    let WriteReply { revision, added, removed, changes, hint, warnings, .. } = written;
    let changes = history_reply(HistoryReply { changes, ..Default::default() }).body["changes"].take();
    Ok(json!({"revision": revision, "count": added + removed, "changes": changes, "hint": hint, "warnings": warnings}))
}
