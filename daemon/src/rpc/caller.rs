//! Checks who a request says it is from.

use std::path::PathBuf;

use plkb_common::limits::{MAX_NOTE_BYTES, MAX_REQUEST_ID_BYTES};
use plkb_common::names::{DEFAULT_NAMESPACE, ID_RULE, is_id};

use crate::error::{Error, Result, excerpt};
use crate::kb::Caller;

/// `process` stands in for a client that gave no id.
pub fn caller_of(given: Option<plkb_proto::Caller>, process: Option<i32>) -> Result<Caller> {
    let given = given.unwrap_or_default();
    for (argument, name) in [("agent", &given.agent), ("namespace", &given.namespace)] {
        if !name.is_empty() && !is_id(name) {
            let error = Error::invalid_argument(argument, format!("{:?} is not a name", excerpt(name)));
            return Err(error.hint(format!("Use {ID_RULE}.")));
        }
    }
    let sizes = [("note", &given.note, MAX_NOTE_BYTES), ("request_id", &given.request_id, MAX_REQUEST_ID_BYTES)];
    if let Some((argument, _, max)) = sizes.into_iter().find(|(_, text, max)| text.len() > *max) {
        return Err(Error::too_large(argument, "bytes", max as u64).hint("Shorten it.").argument(argument));
    }
    let filled = |text: String| Some(text).filter(|text| !text.is_empty());
    Ok(Caller {
        agent: filled(given.agent),
        namespace: filled(given.namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.into()),
        client: filled(given.client_id).unwrap_or_else(|| process.unwrap_or(0).to_string()),
        writeable_kinds: given.writeable_layers.map(|layers| layers.kinds),
        request_id: given.request_id,
        note: given.note,
        root: Some(PathBuf::from(given.root)).filter(|root| root.is_absolute()),
        dry_run: given.dry_run,
    })
}
