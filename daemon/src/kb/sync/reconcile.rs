//! Takes in what is on disk. One merge serves a hand edit, an editor that saved during a write, and recovery
//! after a crash: the file as it is, plus what was committed and may not have reached it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;
use tokio::task::block_in_place;

use super::commit::{awaiting_removal, commit_unchecked};
use crate::clause::Revision;
use crate::error::{Error, InFile, Result};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::writer::Writer;
use crate::kb::parse::file::read_document;
use crate::store::align::{align, compare};
use crate::store::disk::{DANGLING, Digest, Stamp, digest};
use crate::store::document::{Document, Position};
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::journal::RevisionInfo;
use crate::store::layer::{FOLDERS, LayerFile};
use crate::store::splice::{Insertion, spliced};
use crate::store::state::{Change, Row, State, Trouble};
use crate::store::torn_append::without_torn_append;

/// The agent that history names for a hand edit.
const FILE_AGENT: &str = "(file)";
const MERGE_TRIES: usize = 5;
/// Changed files are committed in batches that grow from this size. The predicates of one batch are then known
/// to the next, whose plain facts need no engine.
const FIRST_BATCH_FILES: usize = 64;

/// A file that differs from its document, as it was read.
struct Found {
    file: LayerFile,
    /// `None` if it is gone.
    theirs: Option<Document>,
    /// What we committed, and it may lack.
    unfinished: Change,
    stamp: Option<Stamp>,
    on_disk: Digest,
    /// It held part of an append that a crash cut short.
    torn: bool,
}

pub async fn reread_all(namespace: &Arc<Namespace>, writer: &mut Writer) {
    let root = &namespace.directory.root;
    namespace.touched.lock().links.note(root.clone(), None);
    for (folder, path) in FOLDERS.map(|folder| (folder, root.join(folder))) {
        namespace.touched.lock().links.note(path.clone(), None);
        let warning = (path.is_symlink() && !path.exists()).then(|| format!("{folder}/ cannot be read: {DANGLING}"));
        namespace.set_warning(Trouble::UnreadFolder(folder), warning);
    }
    namespace.shared.watcher.watch(namespace);
    let mut files = namespace.directory.layer_files();
    files.extend(namespace.state().warnings.keys().filter_map(|trouble| match trouble {
        Trouble::UnreadFile(file) => Some(file.clone()),
        _ => None,
    }));
    files.extend(namespace.state().files.keys().filter(|file| !file.is_of_source()).cloned());
    files.extend(writer.unfinished.keys().cloned());
    reread(namespace, writer, files).await;
}

/// Each changed file is a revision of its own, but many share one commit.
pub async fn reread(namespace: &Arc<Namespace>, writer: &mut Writer, files: BTreeSet<LayerFile>) {
    let (mut batch, mut batch_files) = (Vec::new(), FIRST_BATCH_FILES);
    let warn = |outcome: Result<()>| outcome.unwrap_or_else(|error| tracing::warn!("{}: {error}", namespace.name));
    for file in files {
        if writer.closed {
            return;
        }
        namespace.touched.lock().links.note(namespace.directory.path(&file), Some(&file));
        namespace.shared.watcher.watch_link(namespace, &file);
        // A stamp can miss a quick edit, so a small file is read whatever its stamp says.
        let is_large = writer.stamps.get(&file).is_some_and(|stamp| stamp.size > IMMEDIATE_REWRITE_BYTES as u64);
        if is_large && is_fresh(namespace, writer, &file) {
            continue;
        }
        // Merging writes the file, which can fail, so it shares no commit.
        if writer.unfinished.contains_key(&file) || namespace.state().document(&file).awaits_rewrite() {
            warn(reconcile(namespace, writer, &file).await);
            continue;
        }
        let outcome = read_if_changed(namespace, writer, &file).await.map(|found| batch.extend(found));
        warn(note_outcome(namespace, writer, &file, outcome));
        if batch.len() == batch_files {
            warn(adopt(namespace, writer, std::mem::take(&mut batch)));
            batch_files *= 8;
        }
    }
    warn(adopt(namespace, writer, batch));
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
    let mut outcome = Err(Error::storage(file, "another program keeps changing it").hint("Try again in a moment."));
    for _ in 0..MERGE_TRIES {
        let found = read_if_changed(namespace, writer, file).await;
        match found.and_then(|found| adopt(namespace, writer, Vec::from_iter(found))) {
            Ok(()) if writer.unfinished.contains_key(file) => continue,
            settled => outcome = settled,
        }
        break;
    }
    note_outcome(namespace, writer, file, outcome)
}

/// Merges a write into the files that an editor saved meanwhile. The journal has it, so a failure only delays them.
pub async fn finish_files(namespace: &Arc<Namespace>, writer: &mut Writer) {
    for file in writer.unfinished.keys().cloned().collect::<Vec<_>>() {
        if let Err(error) = reconcile(namespace, writer, &file).await {
            tracing::warn!("{}: {error}", namespace.name);
        }
    }
}

/// Sets or clears the warning that a file could not be read.
fn note_outcome(namespace: &Arc<Namespace>, writer: &mut Writer, file: &LayerFile, outcome: Result<()>) -> Result<()> {
    let trouble = Trouble::UnreadFile(file.clone());
    match &outcome {
        Ok(()) => namespace.set_warning(trouble, None),
        Err(error) => {
            writer.stamps.remove(file);
            let warning = format!("{file} and the loaded clauses may differ: {error}");
            namespace.set_warning(trouble, Some(warning));
            namespace.settle_soon(writer);
        }
    }
    outcome
}

async fn read_if_changed(namespace: &Namespace, writer: &mut Writer, file: &LayerFile) -> Result<Option<Found>> {
    let found = block_in_place(|| {
        namespace.directory.read(file, namespace.shared.limits.max_upload_bytes.min(u32::MAX.into()))
    });
    let (bytes, stamp) = found.in_file(file)?.unzip();
    let mut unfinished = writer.unfinished.get(file).cloned().unwrap_or_default();
    if !writer.unfinished.contains_key(file) && has_content(namespace, file, bytes.as_deref()) {
        writer.stamps.extend(stamp.map(|stamp| (file.clone(), stamp)));
        return Ok(None);
    }
    unfinished.removed.extend(awaiting_removal(namespace, file));
    let appended: Vec<_> = unfinished.added.iter().map(|row| row.clause.text.as_str()).collect();
    let is_stored = |text: &[u8]| {
        let state = namespace.state();
        let ours = state.document(file);
        ours.entries().any(|entry| ours.text_of(entry).bytes().eq(text.iter().copied().filter(|&it| it != b'\r')))
    };
    let mended = bytes.as_deref().and_then(|bytes| without_torn_append(bytes, &appended, is_stored));
    // Recovery is rare, so only it pays for a digest of the file.
    let on_disk = if unfinished.is_empty() { digest(None) } else { digest(bytes.as_deref()) };
    let torn = mended.is_some();
    let theirs = match mended.or(bytes) {
        Some(bytes) => Some(read_document(namespace, file, bytes, false).await?.0),
        None => None,
    };
    Ok(Some(Found { file: file.clone(), theirs, unfinished, stamp, on_disk, torn }))
}

/// Commits the merges: first each editor's part as a revision, then ours to the file.
fn adopt(namespace: &Arc<Namespace>, writer: &mut Writer, batch: Vec<Found>) -> Result<()> {
    if batch.is_empty() {
        return Ok(());
    }
    block_in_place(|| {
        let state = namespace.state();
        let (mut draft, mut revisions, mut merged) = (Draft::empty(&state), Vec::new(), Vec::new());
        for mut found in batch {
            let (revision, rows) = (state.revision.later_by(revisions.len() as u64 + 1), draft.change.len());
            let edit = merge(&state, &mut found, revision, &mut draft);
            revisions.extend((draft.change.len() > rows).then(|| RevisionInfo::now(revision, FILE_AGENT, "")));
            let Found { file, unfinished, stamp, .. } = found;
            match stamp {
                Some(stamp) => writer.stamps.insert(file.clone(), stamp),
                None => writer.stamps.remove(&file),
            };
            let was_unfinished = writer.unfinished.remove(&file).is_some();
            if !matches!(edit, Edit::Adopt(_)) {
                merged.push((file.clone(), unfinished));
            } else if was_unfinished {
                writer.unsynced.insert(file.clone());
            }
            draft.edits.push((file, edit));
        }
        drop(state);
        let committed = commit_unchecked(namespace, writer, draft, revisions);
        merged.retain(|(file, _)| committed.is_err() || writer.unfinished.contains_key(file));
        writer.unfinished.extend(merged);
        committed
    })
}

/// Adds the editor's changes to the draft, and returns what the file still needs.
fn merge(state: &State, found: &mut Found, revision: Revision, draft: &mut Draft) -> Edit {
    let (ours, mut theirs, absent) = (state.document(&found.file), found.theirs.take(), Document::default());
    theirs.iter_mut().for_each(|theirs| align(ours, theirs, &mut draft.next_position));
    let merged = redo(state, &found.file, theirs.as_ref().unwrap_or(&absent), &found.unfinished, found.torn);
    compare(&found.file, ours, merged.as_ref().or(theirs.as_ref()).unwrap_or(&absent), revision, &mut draft.change);
    merged.map_or_else(|| Edit::Adopt(theirs), |merged| Edit::Merge { merged, on_disk: found.on_disk })
}

pub fn has_content(namespace: &Namespace, file: &LayerFile, bytes: Option<&[u8]>) -> bool {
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
