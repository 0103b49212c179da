//! Who stored a clause, where and when. It is looked up on demand: for listings, proofs and `stored_by/4`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::Namespace;
use crate::clause::{ClauseId, Revision};
use crate::engine::Lookup;
use crate::error::Result;
use crate::store::document::Position;
use crate::store::journal::{Journal, RevisionInfo};
use crate::store::layer::LayerFile;
use crate::store::state::Row;

/// A proof may have thousands of steps, and each shows its clause.
const MAX_TEXT_CHARACTERS: usize = 2_000;

/// Where a copy of a clause is from.
pub struct Origin {
    pub id: ClauseId,
    pub file: LayerFile,
    pub line: u32,
    pub text: String,
    /// The revision that added it; 0 if that is not known.
    pub revision: Revision,
    /// This and `time` are empty once that revision is pruned.
    pub agent: String,
    pub time: String,
    /// The time in microseconds since 1970.
    stamp: Option<i64>,
}

impl From<&Origin> for plkb_proto::ClauseSource {
    fn from(Origin { file, line, text, revision, agent, time, .. }: &Origin) -> Self {
        Self {
            layer: file.layer().to_string(),
            file: file.to_string(),
            line: (*line).into(),
            agent: agent.clone(),
            time: time.clone(),
            revision: revision.0,
            text: text.chars().take(MAX_TEXT_CHARACTERS).collect(),
            ..Self::default()
        }
    }
}

/// Where the first copy of each clause was at a revision. One that was only assumed has no origin.
pub fn origins(
    namespace: &Namespace,
    ids: impl IntoIterator<Item = ClauseId>,
    revision: Revision,
) -> Result<HashMap<ClauseId, Origin>> {
    let mut all = copies(namespace, &ids.into_iter().collect(), revision)?;
    namespace.with_state(|state| all.sort_by_key(|copy| state.is_disputed(&copy.file, copy.id)));
    // In reverse, so that a clause's first copy in force is the one that stays.
    Ok(all.into_iter().rev().map(|origin| (origin.id, origin)).collect())
}

/// Every copy that these clauses had at a revision, in the order of the files.
pub fn copies(namespace: &Namespace, ids: &HashSet<ClauseId>, revision: Revision) -> Result<Vec<Origin>> {
    let stored = stored_copies(namespace, ids);
    let find = |journal: &Journal| with_authors(journal, &stored, ids, revision);
    // Without its journal, a clause still has a file and a line.
    namespace.history(find).or_else(|_| Ok(find(&Journal::in_memory(revision)?)?))
}

fn stored_copies(namespace: &Namespace, ids: &HashSet<ClauseId>) -> Vec<Row> {
    namespace.with_state(|state| {
        let in_files = state.files.iter().flat_map(|(file, document)| {
            document.copies_of_all(ids).map(move |entry| Row::of(file, document, entry, Revision::ZERO))
        });
        in_files.collect()
    })
}

fn with_authors(
    journal: &Journal,
    stored: &[Row],
    ids: &HashSet<ClauseId>,
    revision: Revision,
) -> rusqlite::Result<Vec<Origin>> {
    let gone = journal.gone_since(revision)?;
    let mut places = BTreeMap::<(&LayerFile, Position), (&Row, Revision)>::new();
    for row in stored {
        let added = journal.added_at(&row.file, row.position)?.unwrap_or_default();
        places.extend((added <= revision).then_some(((&row.file, row.position), (row, added))));
    }
    let gone = gone.iter().filter(|row| ids.contains(&row.clause.id));
    places.extend(gone.map(|row| ((&row.file, row.position), (row, row.revision))));
    let (mut origins, mut made) = (Vec::new(), (Revision::ZERO, None::<RevisionInfo>, String::new()));
    for (Row { file, line, clause, .. }, added) in places.into_values() {
        if made.0 != added {
            let info = journal.revision(added)?;
            let time = info.as_ref().map(RevisionInfo::time_text).unwrap_or_default();
            made = (added, info, time);
        }
        let (agent, stamp) = made.1.as_ref().map(|info| (info.agent.clone(), info.time)).unzip();
        let (file, text, agent, time) = (file.clone(), clause.text.clone(), agent.unwrap_or_default(), made.2.clone());
        origins.push(Origin { id: clause.id, file, line: *line, text, revision: added, agent, time, stamp });
    }
    Ok(origins)
}

/// Answers one worker's `stored_by/4`. A goal may ask thousands of times, so the journal stays open.
pub(super) struct Authors {
    namespace: Arc<Namespace>,
    journal: Mutex<Option<Journal>>,
}

impl Authors {
    pub fn new(namespace: Arc<Namespace>) -> Self {
        Self { namespace, journal: Mutex::default() }
    }

    fn copies(&self, ids: &HashSet<ClauseId>, revision: Revision) -> rusqlite::Result<Vec<Origin>> {
        let (stored, mut slot) = (stored_copies(&self.namespace, ids), self.journal.lock());
        let journal = slot.take().map_or_else(|| self.namespace.open_history(), Ok)?;
        let found = with_authors(&journal, &stored, ids, revision);
        *slot = journal.move_on().is_ok().then_some(journal);
        found
    }
}

impl Lookup for Authors {
    /// For each id, the agent, the time in seconds and the layer of each copy. The first two are `null` once pruned.
    fn answer(&self, ids: Vec<ClauseId>, revision: Revision) -> Result<Value> {
        let found = block_in_place(|| self.copies(&ids.iter().copied().collect(), revision));
        let found = found.map_err(|cause| self.namespace.journal_failed(cause))?;
        let (state, mut by_id) = (self.namespace.state(), HashMap::<_, Vec<_>>::new());
        let counts = |copy: &Origin| revision < state.revision || !state.is_disputed(&copy.file, copy.id);
        for Origin { id, file, agent, stamp, .. } in found.into_iter().filter(counts) {
            let (agent, seconds) = stamp.map(|stamp| (agent, stamp as f64 / 1e6)).unzip();
            by_id.entry(id).or_default().push(json!([agent, seconds, file.layer().to_string()]));
        }
        Ok(ids.iter().map(|id| Value::from(by_id.remove(id).unwrap_or_default())).collect())
    }
}
