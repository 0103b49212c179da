//! The durable steps of every change: stage the files, commit to the journal, put the files in
//! place, then tell the engine. Each is blocking, and runs under the namespace's write lock.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Arc;

use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;

use super::journal::ensure_journal;
use super::lapses;
use crate::clause::Revision;
use crate::error::{Error, InFile, Result};
use crate::kb::namespace::Namespace;
use crate::kb::namespace::sources::may_declare_source;
use crate::kb::namespace::writer::{REMEMBERED_REQUESTS, Trials, Writer};
use crate::os::{daemon_lock, failpoint, heap};
use crate::store::applied::{self, Applied};
use crate::store::disk::{Digest, Stamp, digest};
use crate::store::document::Position;
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::journal::{Commit, RevisionInfo, Unsynced};
use crate::store::layer::LayerFile;
use crate::store::state::{Change, Row};

/// A file that is ready for its edit.
struct Staged<'a> {
    file: &'a LayerFile,
    how: How<'a>,
}

enum How<'a> {
    Append {
        opened: File,
        text: &'a [u8],
    },
    /// `after` is the new file's stamp, or `None` to delete.
    Swap {
        after: Option<Stamp>,
        digests: (Digest, Digest),
    },
}

/// Makes a draft the newest revision, or several. After an error nothing has changed.
pub fn commit(
    namespace: &Arc<Namespace>,
    writer: &mut Writer,
    draft: Draft,
    revisions: Vec<RevisionInfo>,
) -> Result<()> {
    daemon_lock::exit_if_lost();
    let written: Vec<_> = draft.edits.iter().map(|(file, _)| file.clone()).collect();
    let writes_files = draft.writes_files();
    // No caller sees a namespace that is loading, so the engine may have a hand edit before the journal does.
    let records_last = !writes_files && !namespace.is_loaded();
    let outcome = if records_last { Ok(()) } else { store(namespace, writer, &draft, &revisions) };
    for (file, edit) in &draft.edits {
        if outcome.is_err() && matches!(edit, Edit::Append(_)) {
            remove_if_left_empty(namespace, writer, file);
        } else if !matches!(edit, Edit::Append(_) | Edit::Adopt(_)) {
            namespace.directory.unstage(file);
        }
    }
    outcome?;
    for (id, reply) in revisions.iter().filter_map(|revision| revision.request.clone()) {
        writer.requests.insert(id, reply);
    }
    if writer.requests.len() > 2 * REMEMBERED_REQUESTS {
        writer.requests.drain(..REMEMBERED_REQUESTS);
    }
    let revision = revisions.last().map_or_else(|| namespace.revision(), |last| last.number);
    let next_position = draft.next_position;
    let change = namespace.apply(draft, revision);
    if change.rows().any(|row| may_declare_source(row.clause.kind, &row.clause.text)) {
        namespace.note_source_changes(|changes| changes.declarations = true);
    }
    for file in &written {
        let committed = &mut namespace.touched.lock().committed;
        match writer.stamps.get(file) {
            Some(&stamp) => committed.insert(file.clone(), stamp),
            None => committed.remove(file),
        };
    }
    if written.iter().any(|file| namespace.state().document(file).awaits_rewrite()) {
        writer.deferred_since.get_or_insert(revision);
    }
    if records_last {
        record_hand_edit(namespace, writer, &change, next_position, &revisions);
    }
    note_applied(writer, revision);
    namespace.subscribers.tell(Some(&change), &written);
    namespace.settle_soon(writer);
    lapses::set_timer(namespace);
    if change.len() > heap::MANY_CLAUSES {
        // In the background, since freeing it takes a while too.
        tokio::task::spawn_blocking(move || {
            drop(change);
            heap::trim();
        });
    }
    if writes_files {
        let _ = failpoint::pass("applied");
    }
    Ok(())
}

/// The same for a change that no integrity rule has checked: a hand edit, a source's facts or a lapse.
pub fn commit_unchecked(
    namespace: &Arc<Namespace>,
    writer: &mut Writer,
    draft: Draft,
    revisions: Vec<RevisionInfo>,
) -> Result<()> {
    if namespace.may_concern_integrity(&draft.change) {
        writer.trials = Trials::default();
    }
    commit(namespace, writer, draft, revisions)
}

/// Records in the file `applied` how far the files are up to date.
pub fn note_applied(writer: &Writer, revision: Revision) {
    if let Some(note) = writer.applied_note.as_ref().filter(|_| writer.unfinished.is_empty()) {
        let removals = writer.deferred_since.map_or(revision, |since| since.previous());
        applied::write(note, Applied { additions: revision, removals });
    }
}

/// Everything that reaches the disk.
fn store(namespace: &Arc<Namespace>, writer: &mut Writer, draft: &Draft, revisions: &[RevisionInfo]) -> Result<()> {
    if !draft.writes_files() {
        record_hand_edit(namespace, writer, &draft.change, draft.next_position, revisions);
        return Ok(());
    }
    ensure_journal(namespace, writer)?;
    let staged = draft.edits.iter().filter_map(|(file, edit)| stage(namespace, file, edit).transpose());
    let staged: Vec<Staged<'_>> = staged.collect::<Result<_>>()?;
    if !revisions.is_empty() {
        record(namespace, writer, &draft.change, draft.next_position, revisions, &staged)?;
    }
    let mut outcomes = Vec::new();
    for step in &staged {
        match put_in_place(namespace, step, writer) {
            Ok(outcome) => outcomes.push(outcome),
            Err(cause) => {
                return Err(take_back(namespace, writer, &staged, &outcomes, Error::storage(step.file, cause)));
            }
        }
    }
    for (Staged { file, .. }, outcome) in staged.iter().zip(outcomes) {
        writer.unsynced.insert((*file).clone());
        match outcome {
            Placement::Done(Some(stamp)) => drop(writer.stamps.insert((*file).clone(), stamp)),
            Placement::Done(None) => drop(writer.stamps.remove(file)),
            Placement::EditedMeanwhile => {
                let retracted = awaiting_removal(namespace, file);
                let (ours, unfinished) = (
                    draft.change.filtered(|row| row.file == **file),
                    writer.unfinished.entry((*file).clone()).or_default(),
                );
                unfinished.added.extend(ours.added);
                unfinished.removed.extend(ours.removed.into_iter().chain(retracted));
            }
        }
    }
    Ok(())
}

/// Does all that can fail for lack of space or rights, before the commit.
fn stage<'a>(namespace: &Namespace, file: &'a LayerFile, edit: &'a Edit) -> Result<Option<Staged<'a>>> {
    if matches!(edit, Edit::Adopt(_)) {
        return Ok(None);
    }
    namespace.directory.refuse_links(file)?;
    let before = || -> Result<Digest> {
        if let Edit::Merge { on_disk, .. } = edit {
            return Ok(*on_disk);
        }
        let state = namespace.state();
        let known = state.files.get(file).map(|old| encode(old.encoding, &old.text)).transpose()?;
        Ok(digest(known.as_deref()))
    };
    let how = match edit {
        Edit::Append(appended_text) => {
            How::Append { opened: namespace.directory.open_to_append(file).in_file(file)?, text: &appended_text.text }
        }
        Edit::Replace(new) | Edit::Merge { merged: new, .. } => {
            let content = encode(new.encoding, &new.text)?;
            let after = Some(namespace.directory.stage(file, &content).in_file(file)?);
            How::Swap { after, digests: (before()?, digest(Some(&content))) }
        }
        Edit::Delete | Edit::Adopt(_) => {
            namespace.directory.unstage(file);
            How::Swap { after: None, digests: (before()?, digest(None)) }
        }
    };
    Ok(Some(Staged { file, how }))
}

/// A hand edit cannot be refused, so it takes effect even if the journal cannot be written.
fn record_hand_edit(
    namespace: &Namespace,
    writer: &mut Writer,
    change: &Change,
    next_position: Position,
    revisions: &[RevisionInfo],
) {
    if !revisions.is_empty() && record(namespace, writer, change, next_position, revisions, &[]).is_err() {
        writer.backlog.push((revisions.to_vec(), change.clone()));
    }
}

/// The commit point.
fn record(
    namespace: &Namespace,
    writer: &mut Writer,
    change: &Change,
    next_position: Position,
    revisions: &[RevisionInfo],
    staged: &[Staged<'_>],
) -> Result<()> {
    let since = namespace.revision().next();
    let unsynced = staged.iter().map(|Staged { file, how }| Unsynced {
        file: (*file).clone(),
        since,
        swap: if let How::Swap { digests, .. } = how { Some(*digests) } else { None },
    });
    let backlog = writer.backlog.iter().map(|(revisions, change)| (&revisions[..], change));
    let changes = backlog.chain([(revisions, change)]).collect();
    let commit = Commit { changes, unsynced: unsynced.collect(), next_position };
    let journal = writer.journal.as_mut().ok_or_else(|| Error::storage("the journal", "it is not open"))?;
    let pass = |point| if staged.is_empty() { Ok(()) } else { failpoint::pass(point) };
    pass("commit").in_file("the journal")?;
    journal.commit(&commit).map_err(|cause| namespace.journal_failed(cause))?;
    writer.backlog.clear();
    let _ = pass("committed");
    Ok(())
}

/// After an error the file is as it was.
fn put_in_place(
    namespace: &Namespace,
    Staged { file, how }: &Staged<'_>,
    writer: &mut Writer,
) -> io::Result<Placement> {
    let known = writer.stamps.get(file).copied();
    match how {
        How::Append { opened, text } => {
            let mut opened = opened;
            let before = Stamp::from(&opened.metadata()?);
            if known.map_or(before.size > 0, |known| known != before) {
                return Ok(Placement::EditedMeanwhile);
            }
            let half = || { opened }.write_all(&text[..text.len() / 2]);
            let appended = failpoint::pass_partly("append", half).and_then(|()| opened.write_all(text));
            if let Err(cause) = appended.and_then(|()| failpoint::pass("appended")) {
                opened.set_len(before.size)?;
                return Err(cause);
            }
            let after = Stamp::from(&opened.metadata()?);
            let alone = after.size == before.size + text.len() as u64 && namespace.directory.stamp(file) == Some(after);
            Ok(if alone { Placement::Done(Some(after)) } else { Placement::EditedMeanwhile })
        }
        How::Swap { after, digests } => {
            let (first, last) = if after.is_some() { ("replace", "replaced") } else { ("delete", "deleted") };
            failpoint::pass(first)?;
            if namespace.directory.stamp(file) != known {
                return Ok(Placement::EditedMeanwhile);
            }
            namespace.directory.swap(file)?;
            let placed =
                namespace.directory.stamp(file).filter(|it| Some(it.without_name()) == after.map(Stamp::without_name));
            let displaced = namespace.directory.staged_path(file);
            let found = fs::metadata(&displaced).ok().map(|found| Stamp::from(&found).without_name());
            // A stamp can miss a quick edit, so a small file is compared too.
            let small = found.is_some_and(|stamp| stamp.size <= IMMEDIATE_REWRITE_BYTES as u64);
            if found != known.map(Stamp::without_name)
                || (small && digest(fs::read(&displaced).ok().as_deref()) != digests.0)
            {
                namespace.directory.swap(file)?;
                writer.replaced.hold(&namespace.directory, file, *after, digests.1);
                return Ok(Placement::EditedMeanwhile);
            }
            if let Err(cause) = failpoint::pass(last).and_then(|()| namespace.directory.sync_name(file)) {
                namespace.directory.swap(file)?;
                return Err(cause);
            }
            writer.replaced.hold(&namespace.directory, file, known, digests.0);
            Ok(Placement::Done(placed.or(*after)))
        }
    }
}

/// Undoes a committed write whose files could not all be put in place.
fn take_back(
    namespace: &Arc<Namespace>,
    writer: &mut Writer,
    staged: &[Staged<'_>],
    placed: &[Placement],
    error: Error,
) -> Error {
    let done = staged.iter().zip(placed).filter(|(_, placed)| matches!(placed, Placement::Done(_)));
    let files = done.map(|(Staged { file, how }, _)| match how {
        How::Append { opened, .. } => opened.set_len(writer.stamps.get(file).map_or(0, |stamp| stamp.size)),
        How::Swap { .. } => namespace.directory.swap(file).and_then(|()| namespace.directory.sync_name(file)),
    });
    let files_restored = files.filter(Result::is_err).count() == 0;
    let journal = writer.journal.as_mut();
    if files_restored && journal.is_some_and(|journal| journal.roll_back_to(namespace.revision()).is_ok()) {
        return error;
    }
    // The journal has the write, so recovery will finish it as it would after a crash.
    writer.journal = None;
    namespace.touch(None, true);
    error.hint("The write is in the journal and will take effect once the disk works again. Check the free space.")
}

/// Removes the empty file that was made for a write which then failed.
fn remove_if_left_empty(namespace: &Namespace, writer: &Writer, file: &LayerFile) {
    let made = !writer.stamps.contains_key(file) && !namespace.directory.path(file).is_symlink();
    if made && namespace.directory.stamp(file).is_some_and(|stamp| stamp.size == 0) {
        let _ = fs::remove_file(namespace.directory.path(file));
    }
}

enum Placement {
    /// With the file's stamp, unless it is gone.
    Done(Option<Stamp>),
    /// An editor saved the file meanwhile, so it may lack our edit. The two are merged next.
    EditedMeanwhile,
}

/// The clauses that were retracted but are still in a large file's text.
pub fn awaiting_removal(namespace: &Namespace, file: &LayerFile) -> Vec<Row> {
    let state = namespace.state();
    let document = state.document(file);
    let entries = if document.awaits_rewrite() { document.all_entries() } else { &[] };
    entries.iter().filter(|entry| !entry.live).map(|entry| Row::of(file, document, entry, Revision::ZERO)).collect()
}
