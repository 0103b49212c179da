//! A renamed clause has a new id, so the facts that name it by its id must follow.

use std::collections::{BTreeMap, HashMap};

use crate::clause::{ClauseId, Predicate, fact};
use crate::error::Result;
use crate::kb::Namespace;
use crate::store::document::Document;
use crate::store::layer::LayerFile;
use crate::store::splice::compacted;

/// The fewest digits that name a clause.
const DIGITS: usize = 20;

/// Each new id, by the first digits of the old one.
pub(super) struct NewIds(HashMap<String, ClauseId>);

impl NewIds {
    /// The bytes of each file that has such facts to change. `renamed` has the same clauses as the state, in order.
    pub fn follow(namespace: &Namespace, renamed: &BTreeMap<LayerFile, Document>) -> Result<Vec<(LayerFile, Vec<u8>)>> {
        let state = namespace.state();
        let naming: Vec<Predicate> = namespace.shared.extensions.naming_by_id.iter().map(|&it| it.into()).collect();
        let has_naming = |document: &Document| naming.iter().any(|it| document.entries_of(it).next().is_some());
        let files: Vec<_> = state.files.iter().filter(|(file, it)| !file.is_of_source() && has_naming(it)).collect();
        let mut changed = Vec::new();
        if files.is_empty() {
            return Ok(changed);
        }
        let pairs = renamed.iter().flat_map(|(file, new)| state.document(file).entries().zip(new.entries()));
        let pairs = pairs.filter(|(old, new)| old.id != new.id);
        let ids = Self(pairs.map(|(old, new)| (old.id.to_string()[..DIGITS].to_owned(), new.id)).collect());
        for (file, stored) in files {
            let present = compacted(renamed.get(file).unwrap_or(stored));
            let facts = present.entries().filter(|entry| naming.contains(&entry.predicate));
            let mut edits: Vec<_> = facts.map(|entry| (entry, ids.respelt(&present.as_written(entry)))).collect();
            edits.retain(|(entry, text)| *text != present.as_written(entry));
            if !edits.is_empty() {
                changed.push((file.clone(), present.bytes_with(edits)?));
            }
        }
        Ok(changed)
    }

    /// The fact with each old id in it replaced by as many digits of the new one.
    fn respelt(&self, fact: &str) -> String {
        let respell = |part: &str| {
            let digits = part.trim_matches([' ', '\'', ',', '(', ')']);
            let new = self.0.get(digits.get(..DIGITS)?).filter(|_| digits.bytes().all(|it| it.is_ascii_hexdigit()))?;
            let quoted = format!("'{digits}'");
            let old = if part.contains(&quoted) { quoted.as_str() } else { digits };
            Some(part.replacen(old, &fact::quoted(new.to_string().get(..digits.len())?), 1))
        };
        fact.split_inclusive(['(', ',', ')']).map(|part| respell(part).unwrap_or_else(|| part.to_owned())).collect()
    }
}
