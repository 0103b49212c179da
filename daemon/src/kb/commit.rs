//! The durable steps of every change: stage the files, commit to the journal, put the files in
//! place, then tell the engine. Each is blocking, and runs under the namespace's gate.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Arc;

use indexmap::IndexMap;
use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;

use super::Namespace;
use super::integrity::Suspension;
use crate::clause::ClauseId;
use crate::error::{Error, InFile, Result};
use crate::store::disk::{Digest, Identity, Stamp, digest};
use crate::store::displaced::Displaced;
use crate::store::document::Position;
use crate::store::draft::{Draft, Edit};
use crate::store::encoding::encode;
use crate::store::journal::{Commit, Journal, Revision, Unsynced};
use crate::store::layer::LayerFile;
use crate::store::marker::{self, Applied};
use crate::store::order;
use crate::store::state::Change;
use crate::{failpoint, heap, tenure};

/// So many of the latest writes can be sent again and still be applied once.
pub const REMEMBERED_REQUESTS: usize = 10_000;

/// What only the holder of the gate touches.
#[derive(Default)]
pub struct Writer {
    /// `None` until the namespace exists, and while the journal cannot be opened.
    pub journal: Option<Journal>,
    pub journal_identity: Option<Identity>,
    pub marker: Option<File>,
    pub displaced: Displaced,
    /// Each file as it was when its document last matched it.
    pub stamps: HashMap<LayerFile, Stamp>,
    /// Files that are not yet known to be durable.
    pub unsynced: BTreeSet<LayerFile>,
    /// What was committed but may be missing from a file, which a crash or an editor got in the way of.
    pub unfinished: HashMap<LayerFile, Change>,
    /// The first revision whose removals still wait for a large file to be rewritten.
    pub deferred_since: Option<u64>,
    /// Hand edits that the journal could not take. They go in with the next commit.
    pub backlog: Vec<(Vec<Revision>, Change)>,
    pub requests: IndexMap<String, Vec<u8>>,
    pub suspended: HashMap<ClauseId, Suspension>,
    /// False after a change that may have broken or mended an integrity rule without a check.
    pub rules_tried: bool,
    pub settling: bool,
    pub closed: bool,
}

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

impl Namespace {
    /// Makes a draft the newest revision, or several. After an error nothing has changed.
    pub(super) fn commit(self: &Arc<Self>, writer: &mut Writer, draft: Draft, revisions: Vec<Revision>) -> Result<()> {
        tenure::confirm();
        let written: Vec<_> = draft.edits.iter().map(|(file, _)| file.clone()).collect();
        let writes_files = draft.writes_files();
        // Nobody sees a namespace that is loading, so the engine need not wait for the journal.
        let records_last = !writes_files && !self.is_loaded();
        let outcome = if records_last { Ok(()) } else { self.store(writer, &draft, &revisions) };
        for (file, edit) in &draft.edits {
            if outcome.is_err() && matches!(edit, Edit::Append(_)) {
                self.remove_if_only_made(writer, file);
            } else if !matches!(edit, Edit::Append(_) | Edit::Adopt(_)) {
                self.directory.unstage(file);
            }
        }
        outcome?;
        for (id, reply) in revisions.iter().filter_map(|revision| revision.request.clone()) {
            writer.requests.insert(id, reply);
        }
        if writer.requests.len() > 2 * REMEMBERED_REQUESTS {
            writer.requests.drain(..REMEMBERED_REQUESTS);
        }
        let revision = revisions.last().map_or_else(|| self.revision(), |last| last.number);
        let mut state = self.state.write();
        let steps = order::steps(&state, &draft.change);
        let next_position = draft.next_position;
        let change = draft.apply(&mut state, revision);
        self.memory.note(&change);
        self.pool.publish(&self.name, revision, &steps);
        if written.iter().any(|file| state.document(file).awaits_rewrite()) {
            writer.deferred_since.get_or_insert(revision);
        }
        drop((state, steps));
        if records_last {
            self.record_hand_edit(writer, &change, next_position, &revisions);
        }
        self.note_applied(writer, revision);
        self.subscribers.tell(Some(&change), &written);
        self.settle_soon(writer);
        if change.added.len() + change.removed.len() > heap::MANY_CLAUSES {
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

    pub(super) fn note_applied(&self, writer: &Writer, revision: u64) {
        if let Some(note) = writer.marker.as_ref().filter(|_| writer.unfinished.is_empty()) {
            let removals = writer.deferred_since.map_or(revision, |since| since - 1);
            marker::write(note, Applied { additions: revision, removals });
        }
    }

    fn store(self: &Arc<Self>, writer: &mut Writer, draft: &Draft, revisions: &[Revision]) -> Result<()> {
        if !draft.writes_files() {
            self.record_hand_edit(writer, &draft.change, draft.next_position, revisions);
            return Ok(());
        }
        self.create(writer)?;
        let staged = draft.edits.iter().filter_map(|(file, edit)| self.stage(file, edit).transpose());
        let staged: Vec<Staged<'_>> = staged.collect::<Result<_>>()?;
        if !revisions.is_empty() {
            self.record(writer, &draft.change, draft.next_position, revisions, &staged)?;
        }
        let mut outcomes = Vec::new();
        for step in &staged {
            match self.put_in_place(step, writer) {
                Ok(outcome) => outcomes.push(outcome),
                Err(cause) => return Err(self.take_back(writer, &staged, &outcomes, Error::storage(step.file, cause))),
            }
        }
        for (Staged { file, .. }, outcome) in staged.iter().zip(outcomes) {
            writer.unsynced.insert((*file).clone());
            match outcome {
                Placed::Done(Some(stamp)) => drop(writer.stamps.insert((*file).clone(), stamp)),
                Placed::Done(None) => drop(writer.stamps.remove(file)),
                Placed::EditedMeanwhile => {
                    let retracted = self.awaiting_removal(file);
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
    fn stage<'a>(&self, file: &'a LayerFile, edit: &'a Edit) -> Result<Option<Staged<'a>>> {
        if matches!(edit, Edit::Adopt(_)) {
            return Ok(None);
        }
        self.directory.refuse_links(file)?;
        let before = || -> Result<Digest> {
            if let Edit::Merge { on_disk, .. } = edit {
                return Ok(*on_disk);
            }
            let state = self.state.read();
            let known = state.files.get(file).map(|old| encode(old.encoding, &old.text)).transpose()?;
            Ok(digest(known.as_deref()))
        };
        let how = match edit {
            Edit::Append(appendix) => {
                How::Append { opened: self.directory.open_to_append(file).in_file(file)?, text: &appendix.text }
            }
            Edit::Replace(new) | Edit::Merge { merged: new, .. } => {
                let content = encode(new.encoding, &new.text)?;
                let after = Some(self.directory.stage(file, &content).in_file(file)?);
                How::Swap { after, digests: (before()?, digest(Some(&content))) }
            }
            Edit::Delete | Edit::Adopt(_) => {
                self.directory.unstage(file);
                How::Swap { after: None, digests: (before()?, digest(None)) }
            }
        };
        Ok(Some(Staged { file, how }))
    }

    /// A hand edit cannot be refused, so it takes effect even if the journal cannot be written.
    fn record_hand_edit(&self, writer: &mut Writer, change: &Change, next_position: Position, revisions: &[Revision]) {
        if !revisions.is_empty() && self.record(writer, change, next_position, revisions, &[]).is_err() {
            writer.backlog.push((revisions.to_vec(), change.clone()));
        }
    }

    /// The commit point.
    fn record(
        &self,
        writer: &mut Writer,
        change: &Change,
        next_position: Position,
        revisions: &[Revision],
        staged: &[Staged<'_>],
    ) -> Result<()> {
        let since = self.revision() + 1;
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
        journal.commit(&commit).map_err(|cause| self.journal_failed(cause))?;
        writer.backlog.clear();
        let _ = pass("committed");
        Ok(())
    }

    /// After an error the file is as it was.
    fn put_in_place(&self, Staged { file, how }: &Staged<'_>, writer: &mut Writer) -> io::Result<Placed> {
        let known = writer.stamps.get(file).copied();
        match how {
            How::Append { opened, text } => {
                let mut opened = opened;
                let before = Stamp::from(&opened.metadata()?);
                if known.map_or(before.size > 0, |known| known != before) {
                    return Ok(Placed::EditedMeanwhile);
                }
                let half = || { opened }.write_all(&text[..text.len() / 2]);
                let appended = failpoint::pass_partly("append", half).and_then(|()| opened.write_all(text));
                if let Err(cause) = appended.and_then(|()| failpoint::pass("appended")) {
                    opened.set_len(before.size)?;
                    return Err(cause);
                }
                let after = Stamp::from(&opened.metadata()?);
                let alone = after.size == before.size + text.len() as u64 && self.directory.stamp(file) == Some(after);
                Ok(if alone { Placed::Done(Some(after)) } else { Placed::EditedMeanwhile })
            }
            How::Swap { after, digests } => {
                let (first, last) = if after.is_some() { ("replace", "replaced") } else { ("delete", "deleted") };
                failpoint::pass(first)?;
                if self.directory.stamp(file) != known {
                    return Ok(Placed::EditedMeanwhile);
                }
                self.directory.swap(file)?;
                let displaced = self.directory.staged_path(file);
                let found = fs::metadata(&displaced).ok().map(|found| Stamp::from(&found));
                // A stamp can miss a quick edit, so a small file is compared too.
                let small = found.is_some_and(|stamp| stamp.size <= IMMEDIATE_REWRITE_BYTES as u64);
                if found != known || (small && digest(fs::read(&displaced).ok().as_deref()) != digests.0) {
                    self.directory.swap(file)?;
                    writer.displaced.hold(&self.directory, file, *after, digests.1);
                    return Ok(Placed::EditedMeanwhile);
                }
                if let Err(cause) = failpoint::pass(last).and_then(|()| self.directory.sync_name(file)) {
                    self.directory.swap(file)?;
                    return Err(cause);
                }
                writer.displaced.hold(&self.directory, file, known, digests.0);
                Ok(Placed::Done(*after))
            }
        }
    }

    /// Undoes a committed write whose files could not all be put in place.
    fn take_back(
        self: &Arc<Self>,
        writer: &mut Writer,
        staged: &[Staged<'_>],
        placed: &[Placed],
        error: Error,
    ) -> Error {
        let done = staged.iter().zip(placed).filter(|(_, placed)| matches!(placed, Placed::Done(_)));
        let files = done.map(|(Staged { file, how }, _)| match how {
            How::Append { opened, .. } => opened.set_len(writer.stamps.get(file).map_or(0, |stamp| stamp.size)),
            How::Swap { .. } => self.directory.swap(file).and_then(|()| self.directory.sync_name(file)),
        });
        let files_restored = files.filter(Result::is_err).count() == 0;
        let journal = writer.journal.as_mut();
        if files_restored && journal.is_some_and(|journal| journal.roll_back_to(self.revision()).is_ok()) {
            return error;
        }
        // The journal has the write, so recovery will finish it as it would after a crash.
        writer.journal = None;
        self.touch(None);
        error.hint("The write is in the journal and will take effect once the disk works again. Check the free space.")
    }

    /// Removes the empty file that was made for a write which then failed.
    fn remove_if_only_made(&self, writer: &Writer, file: &LayerFile) {
        let made = !writer.stamps.contains_key(file) && !self.directory.path(file).is_symlink();
        if made && self.directory.stamp(file).is_some_and(|stamp| stamp.size == 0) {
            let _ = fs::remove_file(self.directory.path(file));
        }
    }
}

enum Placed {
    /// With the file's stamp, unless it is gone.
    Done(Option<Stamp>),
    /// The file is an editor's, and lacks the edit or has more than it. They are merged next.
    EditedMeanwhile,
}
