//! Takes in what is on disk. A hand edit, an editor that raced a write and recovery after a crash
//! are all one merge: the file as it is, plus what was committed and may not have reached it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;
use tokio::task::block_in_place;

use super::Namespace;
use super::commit::Writer;
use crate::error::{Error, InFile, Result};
use crate::store::align::{align, compare};
use crate::store::disk::{Digest, Stamp, digest};
use crate::store::document::{Document, Position};
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::journal::Revision;
use crate::store::layer::LayerFile;
use crate::store::splice::{Insertion, spliced};
use crate::store::state::{Change, Row, State};
use crate::store::torn::without_debris;

/// The agent that history names for a hand edit.
const FILE_AGENT: &str = "(file)";
/// An editor's save is several steps. Waiting lets them end, and gathers our own writes' events.
const EDITOR_PAUSE: Duration = Duration::from_millis(100);
const MERGE_TRIES: usize = 5;

/// What is known of a file as it was read.
struct Found {
    stamp: Option<Stamp>,
    on_disk: Digest,
    /// It held the debris of a cut-off append.
    torn: bool,
}

impl Namespace {
    /// Has a file looked at shortly: the one at this relative path, or all.
    pub(super) fn touch(self: &Arc<Self>, path: Option<String>) {
        let mut touched = self.touched.lock();
        if touched.is_empty() {
            let namespace = self.clone();
            self.watcher.runtime.spawn(async move {
                tokio::time::sleep(EDITOR_PAUSE).await;
                let mut writer = namespace.gate.lock().await;
                let touched = std::mem::take(&mut *namespace.touched.lock());
                if touched.contains(&None) {
                    namespace.rescan(&mut writer).await;
                } else {
                    namespace
                        .reread(&mut writer, touched.iter().flatten().filter_map(|it| LayerFile::new(it)).collect())
                        .await;
                }
            });
        }
        touched.insert(path);
    }

    /// Looks at every file, and at the journal if it is not open.
    pub(super) async fn rescan(self: &Arc<Self>, writer: &mut Writer) {
        if self.needs_recovery(writer) {
            return self.recover(writer).await;
        }
        self.reread_all(writer).await;
    }

    pub(super) async fn reread_all(self: &Arc<Self>, writer: &mut Writer) {
        self.watcher.watch(self);
        let mut files = self.directory.layer_files();
        files.extend(self.state.read().files.keys().chain(writer.unfinished.keys()).cloned());
        self.reread(writer, files).await;
    }

    async fn reread(self: &Arc<Self>, writer: &mut Writer, files: BTreeSet<LayerFile>) {
        for file in files {
            if writer.closed {
                return;
            }
            self.watcher.watch_link(self, &file);
            // A stamp can miss a quick edit, so a small file is read whatever its stamp says.
            let small = writer.stamps.get(&file).is_none_or(|stamp| stamp.size <= IMMEDIATE_REWRITE_BYTES as u64);
            let outcome = if small { self.reconcile(writer, &file).await } else { self.refresh(writer, &file).await };
            if let Err(error) = outcome {
                tracing::warn!("{}: {error}", self.name);
            }
        }
    }

    /// Reads a file if its stamp has changed.
    pub(super) async fn refresh(self: &Arc<Self>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
        if self.is_fresh(writer, file) { Ok(()) } else { self.reconcile(writer, file).await }
    }

    pub(super) fn is_fresh(&self, writer: &Writer, file: &LayerFile) -> bool {
        let known = writer.stamps.get(file).copied();
        self.directory.stamp(file) == known
            && known.is_some() == self.state.read().files.contains_key(file)
            && !writer.unfinished.contains_key(file)
    }

    /// Reads a file now. If it cannot be read, its last known clauses stay, with a warning.
    pub(super) async fn reconcile(self: &Arc<Self>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
        let key = format!("{file} unread");
        let mut outcome = Err(Error::storage(file, "another program keeps changing it").hint("Try again in a moment."));
        for _ in 0..MERGE_TRIES {
            match self.merge(writer, file).await {
                Ok(()) if writer.unfinished.contains_key(file) => continue,
                settled => outcome = settled,
            }
            break;
        }
        match &outcome {
            Ok(()) => drop(self.state.write().warnings.remove(&key)),
            Err(error) => {
                writer.stamps.remove(file);
                let warning = format!("{file} and the loaded clauses may differ: {error}");
                self.state.write().warnings.insert(key, warning);
                self.settle_soon(writer);
            }
        }
        outcome
    }

    async fn merge(self: &Arc<Self>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
        let found = block_in_place(|| self.directory.read(file, self.limits.max_upload_bytes.min(u32::MAX.into())));
        let (bytes, stamp) = found.in_file(file)?.unzip();
        let mut unfinished = writer.unfinished.get(file).cloned().unwrap_or_default();
        if !writer.unfinished.contains_key(file) && self.has_content(file, bytes.as_deref()) {
            writer.stamps.extend(stamp.map(|stamp| (file.clone(), stamp)));
            return Ok(());
        }
        unfinished.removed.extend(self.awaiting_removal(file));
        let appended: Vec<_> = unfinished.added.iter().map(|row| row.clause.text.as_str()).collect();
        let is_stored = |text: &[u8]| {
            let state = self.state.read();
            let ours = state.document(file);
            ours.entries().any(|entry| ours.text_of(entry).bytes().eq(text.iter().copied().filter(|&it| it != b'\r')))
        };
        let mended = bytes.as_deref().and_then(|bytes| without_debris(bytes, &appended, is_stored));
        // Recovery is rare, so only it pays for a digest of the file.
        let on_disk = if unfinished.is_empty() { digest(None) } else { digest(bytes.as_deref()) };
        let found = Found { stamp, on_disk, torn: mended.is_some() };
        let bytes = mended.or(bytes);
        let theirs = match bytes {
            Some(bytes) => Some(self.read_document(file, bytes, false).await?.0),
            None => None,
        };
        block_in_place(|| self.adopt(writer, file, theirs, &unfinished, found))
    }

    /// Commits the merge: first the editor's part as a revision, then ours to the file.
    fn adopt(
        self: &Arc<Self>,
        writer: &mut Writer,
        file: &LayerFile,
        mut theirs: Option<Document>,
        unfinished: &Change,
        Found { stamp, on_disk, torn }: Found,
    ) -> Result<()> {
        let state = self.state.read();
        let (mut draft, revision, ours) = (Draft::empty(&state), state.revision + 1, state.document(file));
        theirs.iter_mut().for_each(|theirs| align(ours, theirs, &mut draft.next_position));
        let absent = Document::default();
        let merged = redo(&state, file, theirs.as_ref().unwrap_or(&absent), unfinished, torn);
        compare(file, ours, merged.as_ref().or(theirs.as_ref()).unwrap_or(&absent), revision, &mut draft.change);
        drop(state);
        let edit = merged.map_or_else(|| Edit::Adopt(theirs), |merged| Edit::Merge { merged, on_disk });
        let (hand_edit, adopts) = (!draft.change.is_empty(), matches!(edit, Edit::Adopt(_)));
        draft.edits.push((file.clone(), edit));
        let revisions = hand_edit.then(|| Revision::now(revision, FILE_AGENT, "")).into_iter().collect();
        match stamp {
            Some(stamp) => writer.stamps.insert(file.clone(), stamp),
            None => writer.stamps.remove(file),
        };
        let was_unfinished = writer.unfinished.remove(file);
        if adopts && was_unfinished.is_some() {
            writer.unsynced.insert(file.clone());
        }
        writer.rules_tried &= !self.may_concern_integrity(&draft.change);
        let committed = self.commit(writer, draft, revisions);
        if committed.is_err() || writer.unfinished.contains_key(file) {
            writer.unfinished.insert(file.clone(), unfinished.clone());
        }
        committed
    }

    fn has_content(&self, file: &LayerFile, bytes: Option<&[u8]>) -> bool {
        match (self.state.read().files.get(file), bytes) {
            // Clauses without a text have come from the journal, and are yet to be found in the file.
            (Some(known), Some(bytes)) if !known.text.is_empty() || known.len() == 0 => {
                encode(known.encoding, &known.text).is_ok_and(|known| *known == *bytes)
            }
            (known, bytes) => known.is_none() && bytes.is_none(),
        }
    }

    /// The clauses that were retracted but are still in a large file's text.
    pub(super) fn awaiting_removal(&self, file: &LayerFile) -> Vec<Row> {
        let state = self.state.read();
        let document = state.document(file);
        let entries = if document.awaits_rewrite() { document.all_entries() } else { &[] };
        entries.iter().filter(|entry| !entry.live).map(|entry| Row::of(file, document, entry, 0)).collect()
    }
}

/// Their version with our unfinished changes made, or `None` if it has them all.
fn redo(state: &State, file: &LayerFile, theirs: &Document, unfinished: &Change, torn: bool) -> Option<Document> {
    let ours = state.document(file);
    let mut removed: HashSet<Position> = HashSet::new();
    let mut retracted: HashMap<_, HashSet<Position>> = HashMap::new();
    for row in &unfinished.removed {
        retracted.entry(row.clause.id).or_default().insert(row.position);
    }
    for (id, places) in retracted {
        // Of a clause that was retracted and then added again, by us or by hand, the last copies are the new ones.
        let mut copies: Vec<_> = theirs.copies(id).map(|entry| entry.position).collect();
        copies.sort_unstable();
        removed.extend(&copies[..copies.len().saturating_sub(ours.copies(id).count()).min(places.len())]);
    }
    let mut seen = HashSet::new();
    let is_missing =
        |row: &&Row| ours.contains(row.clause.id) && !theirs.contains(row.clause.id) && seen.insert(row.clause.id);
    let mut taken = HashSet::new();
    let insertions = unfinished.added.iter().filter(is_missing).filter_map(|row| {
        let position = ours.copies(row.clause.id).map(|entry| entry.position).min()?;
        let position = (position..).find(|&it| theirs.at(it).is_none() && taken.insert(it))?;
        Some(Insertion { position, clause: &row.clause, comment: "" })
    });
    let mut insertions: Vec<_> = insertions.collect();
    insertions.sort_by_key(|insertion| insertion.position);
    (torn || !removed.is_empty() || !insertions.is_empty()).then(|| spliced(theirs, &removed, &insertions))
}
