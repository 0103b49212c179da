//! What a write reports.

use plkb_proto::{Binding, Change, WriteReply};
use prost::Message;

use crate::clause::Revision;

/// Starts the warning that shows a dry run.
pub const DRY_RUN: &str = "Dry run: nothing was changed.";

#[derive(Clone, Default)]
pub struct Receipt {
    /// The new revision, or the present one if nothing changed.
    pub revision: Revision,
    pub added: u64,
    pub removed: u64,
    /// The revision that was undone, or zero.
    pub reverted: Revision,
    pub hint: String,
    /// What the data already breaks of a new integrity rule.
    pub violations: Vec<String>,
    pub bindings: Vec<Binding>,
    pub warnings: Vec<String>,
    pub disputed: u64,
    pub solutions: u64,
    /// What an undo of an agent's work left as it is.
    pub left: Vec<String>,
    /// Of a dry run: what it would change.
    pub changes: Option<Vec<Change>>,
}

impl Receipt {
    pub fn with_warnings(warnings: Vec<String>) -> Self {
        Self { warnings, ..Self::default() }
    }

    /// As the journal keeps it, to answer a retry with: an encoded `WriteReply`. Warnings and `left` are left
    /// out, since they may quote other clauses, which would then outlive a prune of their history.
    pub(super) fn to_stored(&self) -> Vec<u8> {
        WriteReply { warnings: Vec::new(), left: Vec::new(), ..self.clone().into() }.encode_to_vec()
    }

    pub(super) fn from_stored(bytes: &[u8]) -> Option<Self> {
        let WriteReply { revision, added, removed, reverted, hint, violations, bindings, disputed, solutions, .. } =
            WriteReply::decode(bytes).ok()?;
        let (revision, reverted) = (Revision(revision), Revision(reverted));
        Some(Self {
            revision,
            added,
            removed,
            reverted,
            hint,
            violations,
            bindings,
            disputed,
            solutions,
            ..Self::default()
        })
    }
}

impl From<Receipt> for WriteReply {
    fn from(receipt: Receipt) -> Self {
        let Receipt { added, removed, hint, violations, bindings, mut warnings, disputed, solutions, left, .. } =
            receipt;
        // This reply shows a dry run in fields of its own.
        warnings.retain(|warning| !warning.starts_with(DRY_RUN));
        Self {
            error: None,
            revision: receipt.revision.0,
            reverted: receipt.reverted.0,
            dry_run: receipt.changes.is_some(),
            changes: receipt.changes.unwrap_or_default(),
            added,
            removed,
            hint,
            violations,
            bindings,
            warnings,
            disputed,
            solutions,
            left,
        }
    }
}
