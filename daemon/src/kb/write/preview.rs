//! What a dry run shows in place of a revision.

use std::collections::BTreeMap;

use plkb_common::limits::{MAX_CLAUSES_OF_CHANGE, MAX_LISTING_BYTES};

use crate::error::excerpt;
use crate::kb::receipt::DRY_RUN;
use crate::kb::{Caller, Receipt};
use crate::store::state::Change;

/// The most that the warning shows, for all layers together.
const CLAUSES_IN_WARNING: usize = 20;

/// Puts the change in the receipt: as entries like history's, and as a warning for a reply that has no place for those.
pub(super) fn describe(caller: &Caller, change: &Change, receipt: &mut Receipt) {
    let (added, removed) = change.visible();
    let signed = removed.iter().map(|row| ('-', row)).chain(added.iter().map(|row| ('+', row)));
    let (mut layers, mut room) = (BTreeMap::new(), MAX_LISTING_BYTES / 2);
    for (sign, row) in signed.clone() {
        let entry = layers.entry(row.file.layer()).or_insert_with_key(|layer| plkb_proto::Change {
            agent: caller.name().into(),
            note: caller.note.clone(),
            layer: layer.to_string(),
            ..Default::default()
        });
        let list = if sign == '+' { &mut entry.added } else { &mut entry.removed };
        match room.checked_sub(row.clause.text.len()).filter(|_| list.len() < MAX_CLAUSES_OF_CHANGE) {
            Some(left) => {
                room = left;
                list.push(row.clause.text.clone());
            }
            None => entry.omitted += 1,
        }
    }
    receipt.changes = Some(layers.into_values().collect());
    let lines = signed.take(CLAUSES_IN_WARNING).map(|(sign, row)| format!("\n  {sign} {}", excerpt(&row.clause.text)));
    let counts = format!("It would add {} and remove {}.", receipt.added, receipt.removed);
    receipt.warnings.push(format!("{DRY_RUN} {counts}{}", String::from_iter(lines)));
}
