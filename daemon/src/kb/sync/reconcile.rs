//! Takes in what is on disk. One merge serves a hand edit, an editor that saved during a write, and recovery
//! after a crash: the file as it is, plus what was committed and may not have reached it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;
use tokio::task::block_in_place;

use super::commit::{awaiting_removal, commit};
use crate::error::{Error, InFile, Result};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::writer::Writer;
use crate::kb::parse::file::read_document;
use crate::store::align::{align, compare};
use crate::store::disk::{Digest, Stamp, digest};
use crate::store::document::{Document, Position};
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::journal::RevisionInfo;
use crate::store::layer::LayerFile;
use crate::store::splice::{Insertion, spliced};
use crate::store::state::{Change, Row, State};
use crate::store::torn::without_debris;

/// The agent that history names for a hand edit.
const FILE_AGENT: &str = "(file)";
const MERGE_TRIES: usize = 5;

/// What is known of a file as it was read.
struct Found {
    stamp: Option<Stamp>,
    on_disk: Digest,
    /// It held part of an append that a crash cut short.
    torn: bool,
}

pub async fn reread_all(namespace: &Arc<Namespace>, writer: &mut Writer) {
    namespace.shared.watcher.watch(namespace);
    let mut files = namespace.directory.layer_files();
    files.extend(namespace.state().files.keys().chain(writer.unfinished.keys()).cloned());
    reread(namespace, writer, files).await;
}

pub async fn reread(namespace: &Arc<Namespace>, writer: &mut Writer, files: BTreeSet<LayerFile>) {
    for file in files {
        if writer.closed {
            return;
        }
        namespace.shared.watcher.watch_link(namespace, &file);
        // A stamp can miss a quick edit, so a small file is read whatever its stamp says.
        let small = writer.stamps.get(&file).is_none_or(|stamp| stamp.size <= IMMEDIATE_REWRITE_BYTES as u64);
        let outcome =
            if small { reconcile(namespace, writer, &file).await } else { refresh(namespace, writer, &file).await };
        if let Err(error) = outcome {
            tracing::warn!("{}: {error}", namespace.name);
        }
    }
}

/// Reads a file if its stamp has changed.
pub async fn refresh(namespace: &Arc<Namespace>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
    if is_fresh(namespace, writer, file) { Ok(()) } else { reconcile(namespace, writer, file).await }
}

pub fn is_fresh(namespace: &Namespace, writer: &Writer, file: &LayerFile) -> bool {
    let known = writer.stamps.get(file).copied();
    namespace.directory.stamp(file) == known
        && known.is_some() == namespace.state().files.contains_key(file)
        && !writer.unfinished.contains_key(file)
}

/// Reads a file now. If it cannot be read, its last known clauses stay, with a warning.
pub async fn reconcile(namespace: &Arc<Namespace>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
    let key = format!("{file} unread");
    let mut outcome = Err(Error::storage(file, "another program keeps changing it").hint("Try again in a moment."));
    for _ in 0..MERGE_TRIES {
        match merge(namespace, writer, file).await {
            Ok(()) if writer.unfinished.contains_key(file) => continue,
            settled => outcome = settled,
        }
        break;
    }
    match &outcome {
        Ok(()) => namespace.set_warning(&key, None),
        Err(error) => {
            writer.stamps.remove(file);
            let warning = format!("{file} and the loaded clauses may differ: {error}");
            namespace.set_warning(&key, Some(warning));
            namespace.settle_soon(writer);
        }
    }
    outcome
}

async fn merge(namespace: &Arc<Namespace>, writer: &mut Writer, file: &LayerFile) -> Result<()> {
    let found = block_in_place(|| {
        namespace.directory.read(file, namespace.shared.limits.max_upload_bytes.min(u32::MAX.into()))
    });
    let (bytes, stamp) = found.in_file(file)?.unzip();
    let mut unfinished = writer.unfinished.get(file).cloned().unwrap_or_default();
    if !writer.unfinished.contains_key(file) && has_content(namespace, file, bytes.as_deref()) {
        writer.stamps.extend(stamp.map(|stamp| (file.clone(), stamp)));
        return Ok(());
    }
    unfinished.removed.extend(awaiting_removal(namespace, file));
    let appended: Vec<_> = unfinished.added.iter().map(|row| row.clause.text.as_str()).collect();
    let is_stored = |text: &[u8]| {
        let state = namespace.state();
        let ours = state.document(file);
        ours.entries().any(|entry| ours.text_of(entry).bytes().eq(text.iter().copied().filter(|&it| it != b'\r')))
    };
    let mended = bytes.as_deref().and_then(|bytes| without_debris(bytes, &appended, is_stored));
    // Recovery is rare, so only it pays for a digest of the file.
    let on_disk = if unfinished.is_empty() { digest(None) } else { digest(bytes.as_deref()) };
    let found = Found { stamp, on_disk, torn: mended.is_some() };
    let bytes = mended.or(bytes);
    let theirs = match bytes {
        Some(bytes) => Some(read_document(namespace, file, bytes, false).await?.0),
        None => None,
    };
    block_in_place(|| adopt(namespace, writer, file, theirs, &unfinished, found))
}

/// Commits the merge: first the editor's part as a revision, then ours to the file.
fn adopt(
    namespace: &Arc<Namespace>,
    writer: &mut Writer,
    file: &LayerFile,
    mut theirs: Option<Document>,
    unfinished: &Change,
    Found { stamp, on_disk, torn }: Found,
) -> Result<()> {
    let state = namespace.state();
    let (mut draft, revision, ours) = (Draft::empty(&state), state.revision.next(), state.document(file));
    theirs.iter_mut().for_each(|theirs| align(ours, theirs, &mut draft.next_position));
    let absent = Document::default();
    let merged = redo(&state, file, theirs.as_ref().unwrap_or(&absent), unfinished, torn);
    compare(file, ours, merged.as_ref().or(theirs.as_ref()).unwrap_or(&absent), revision, &mut draft.change);
    drop(state);
    let edit = merged.map_or_else(|| Edit::Adopt(theirs), |merged| Edit::Merge { merged, on_disk });
    let (hand_edit, adopts) = (!draft.change.is_empty(), matches!(edit, Edit::Adopt(_)));
    draft.edits.push((file.clone(), edit));
    let revisions = hand_edit.then(|| RevisionInfo::now(revision, FILE_AGENT, "")).into_iter().collect();
    match stamp {
        Some(stamp) => writer.stamps.insert(file.clone(), stamp),
        None => writer.stamps.remove(file),
    };
    let was_unfinished = writer.unfinished.remove(file);
    if adopts && was_unfinished.is_some() {
        writer.unsynced.insert(file.clone());
    }
    writer.rules_tried &= !namespace.may_concern_integrity(&draft.change);
    let committed = commit(namespace, writer, draft, revisions);
    if committed.is_err() || writer.unfinished.contains_key(file) {
        writer.unfinished.insert(file.clone(), unfinished.clone());
    }
    committed
}

fn has_content(namespace: &Namespace, file: &LayerFile, bytes: Option<&[u8]>) -> bool {
    match (namespace.state().files.get(file), bytes) {
        // Clauses without a text have come from the journal, and are yet to be found in the file.
        (Some(known), Some(bytes)) if !known.text.is_empty() || known.len() == 0 => {
            encode(known.encoding, &known.text).is_ok_and(|known| *known == *bytes)
        }
        (known, bytes) => known.is_none() && bytes.is_none(),
    }
}

/// The version on disk with our unfinished changes made again, or `None` if it has them all.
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
