//! What a write reports.

use plkb_proto::{Binding, WriteReply};
use prost::Message;

use crate::clause::Revision;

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
}

impl Receipt {
    pub fn with_warnings(warnings: Vec<String>) -> Self {
        Self { warnings, ..Self::default() }
    }

    /// As the journal keeps it, to answer a retry with: an encoded `WriteReply`. Warnings are left
    /// out, since they may quote other clauses, which would then outlive a prune of their history.
    pub(super) fn to_stored(&self) -> Vec<u8> {
        WriteReply { warnings: Vec::new(), ..self.clone().into() }.encode_to_vec()
    }

    pub(super) fn from_stored(bytes: &[u8]) -> Option<Self> {
        let WriteReply { revision, added, removed, reverted, hint, violations, bindings, warnings, .. } =
            WriteReply::decode(bytes).ok()?;
        let (revision, reverted) = (Revision(revision), Revision(reverted));
        Some(Self { revision, added, removed, reverted, hint, violations, bindings, warnings })
    }
}

impl From<Receipt> for WriteReply {
    fn from(Receipt { revision, added, removed, reverted, hint, violations, bindings, warnings }: Receipt) -> Self {
        let (revision, reverted) = (revision.0, reverted.0);
        Self { revision, added, removed, reverted, hint, violations, bindings, warnings, ..Self::default() }
    }
}
