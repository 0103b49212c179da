//! From what a write wants (a [`Plan`]) to exactly what it changes (a [`Draft`]).

use std::collections::{BTreeMap, HashSet};

use plkb_common::limits::IMMEDIATE_REWRITE_BYTES;

use super::align::{align, compare, fresh};
use super::disk::Digest;
use super::document::{Document, Position};
use super::encoding::Encoding;
use super::layer::LayerFile;
use super::splice::{AppendedText, Insertion, appended_text, spliced, spliced_back};
use super::state::{Change, Row, State};
use crate::clause::{Clause, ClauseId, Revision};
use crate::error::Result;

/// What to do to each file. Removals come before additions, and adding what a file holds, or
/// removing what it lacks, does nothing.
#[derive(Default)]
pub struct Plan {
    pub(super) files: BTreeMap<LayerFile, FilePlan>,
}

#[derive(Default)]
pub(super) struct FilePlan {
    pub remove: HashSet<ClauseId>,
    pub add: Vec<Addition>,
    /// A whole new version, or none, in place of the above.
    pub whole: Option<Option<Document>>,
}

pub(super) struct Addition {
    pub clause: Clause,
    comment: Box<str>,
    /// Where it was before, if it is being put back.
    pub position: Option<Position>,
    /// Which of the revisions that are committed together it belongs to, from 0.
    turn: u64,
}

impl Addition {
    pub fn at_end(clause: Clause) -> Self {
        Self { clause, comment: "".into(), position: None, turn: 0 }
    }
}

impl Plan {
    /// Adds a clause at the end of a file.
    pub fn add(&mut self, file: &LayerFile, clause: Clause) {
        self.add_in_turn(file, clause, 0);
    }

    /// The same, below a comment.
    pub fn add_commented(&mut self, file: &LayerFile, clause: Clause, comment: &str) {
        self.file_plan(file).add.push(Addition { comment: comment.into(), ..Addition::at_end(clause) });
    }

    /// The same, for one of several revisions that share a commit.
    pub fn add_in_turn(&mut self, file: &LayerFile, clause: Clause, turn: u64) {
        self.file_plan(file).add.push(Addition { turn, ..Addition::at_end(clause) });
    }

    /// Puts a clause back where it was.
    pub fn restore(&mut self, Row { file, position, clause, .. }: Row) {
        self.file_plan(&file).add.push(Addition { position: Some(position), ..Addition::at_end(clause) });
    }

    /// Removes every copy of a clause from a file.
    pub fn remove(&mut self, file: &LayerFile, id: ClauseId) {
        self.file_plan(file).remove.insert(id);
    }

    /// Replaces a whole file with one freshly read, or deletes it.
    pub fn replace(&mut self, file: &LayerFile, document: Option<Document>) {
        self.file_plan(file).whole = Some(document);
    }

    pub fn files(&self) -> impl Iterator<Item = &LayerFile> {
        self.files.keys()
    }

    /// The directives that it brings to a file that lacks them.
    pub fn new_directives(&self, state: &State) -> Vec<(LayerFile, Clause)> {
        let mut found = Vec::new();
        for (file, plan) in &self.files {
            let added = plan
                .add
                .iter()
                .map(|it| &it.clause)
                .filter(|it| it.kind.is_directive() && it.kind.is_program())
                .cloned();
            let whole = plan.whole.iter().flatten().flat_map(|new| new.directives().map(|entry| new.clause(entry)));
            let new = added.chain(whole).filter(|clause| !state.document(file).contains(clause.id));
            found.extend(new.map(|clause| (file.clone(), clause)));
        }
        found
    }

    /// Whether the clause is being put back where it was.
    pub fn restores(&self, file: &LayerFile, id: ClauseId) -> bool {
        self.files.get(file).is_some_and(|plan| plan.add.iter().any(|it| it.clause.id == id && it.position.is_some()))
    }

    /// Adds another clause in place of one. For a whole file, it returns the new bytes, which must be read again.
    pub fn substitute(&mut self, file: &LayerFile, id: ClauseId, other: &Clause) -> Result<Option<Vec<u8>>> {
        let plan = self.file_plan(file);
        plan.add.iter_mut().filter(|it| it.clause.id == id).for_each(|it| it.clause = other.clone());
        let Some(Some(whole)) = &plan.whole else { return Ok(None) };
        whole.bytes_with(whole.entries().filter(|entry| entry.id == id).map(|entry| (entry, &other.text))).map(Some)
    }

    fn file_plan(&mut self, file: &LayerFile) -> &mut FilePlan {
        self.files.entry(file.clone()).or_default()
    }
}

pub struct Draft {
    pub change: Change,
    pub edits: Vec<(LayerFile, Edit)>,
    pub next_position: Position,
}

pub enum Edit {
    /// The file is only appended to. Any clauses that the change removes leave it later.
    Append(AppendedText),
    Replace(Document),
    Delete,
    /// Replaces a version that the state has not seen, whose content is `on_disk`.
    Merge {
        merged: Document,
        on_disk: Digest,
    },
    /// Writes nothing: an editor made the file this, or deleted it.
    Adopt(Option<Document>),
}

impl Draft {
    pub fn empty(state: &State) -> Self {
        Self { change: Change::default(), edits: Vec::new(), next_position: state.next_position }
    }

    pub fn new(state: &State, plan: Plan) -> Self {
        let (mut draft, revision) = (Self::empty(state), state.revision.next());
        for (file, file_plan) in plan.files {
            let old = state.document(&file);
            let edit = match file_plan.whole {
                Some(mut new) => {
                    draft.add_difference(&file, old, new.as_mut(), revision);
                    Some(new.map_or(Edit::Delete, Edit::Replace))
                }
                None => draft.amend(&file, old, &file_plan.remove, file_plan.add, revision),
            };
            draft.edits.extend(edit.map(|edit| (file, edit)));
        }
        draft
    }

    /// Gives a new version of a file its positions, and adds what differs from the old one. `None`: the file is gone.
    pub fn add_difference(
        &mut self,
        file: &LayerFile,
        old: &Document,
        mut new: Option<&mut Document>,
        revision: Revision,
    ) {
        new.iter_mut().for_each(|new| align(old, new, &mut self.next_position));
        compare(file, old, new.as_deref().unwrap_or(&Document::default()), revision, &mut self.change);
    }

    /// Removes and adds single clauses. `None` if that changes nothing.
    fn amend(
        &mut self,
        file: &LayerFile,
        old: &Document,
        remove: &HashSet<ClauseId>,
        mut add: Vec<Addition>,
        revision: Revision,
    ) -> Option<Edit> {
        let mut leaving: Vec<_> = remove.iter().flat_map(|&id| old.copies(id)).collect();
        leaving.sort_by_key(|entry| entry.position);
        let mut seen = hashbrown::HashSet::with_capacity(add.len());
        add.retain(|it| (remove.contains(&it.clause.id) || !old.contains(it.clause.id)) && seen.insert(it.clause.id));
        let restores = add.iter().any(|addition| addition.position.is_some());
        // Taking out the file's last clauses and adding them again changes nothing.
        let last = old.entries().rev().take(leaving.len()).map(|entry| entry.id);
        if !restores
            && leaving.iter().map(|entry| entry.id).eq(add.iter().map(|addition| addition.clause.id))
            && last.eq(leaving.iter().rev().map(|entry| entry.id))
        {
            return None;
        }
        let removed: HashSet<Position> = leaving.iter().map(|entry| entry.position).collect();
        let mut restored = HashSet::new();
        for addition in &mut add {
            let is_free = |it: &Position| old.at(*it).is_none_or(|there| !there.live || removed.contains(it));
            let former = addition.position.and_then(|former| (former..).find(|it| is_free(it) && restored.insert(*it)));
            addition.position = Some(former.unwrap_or_else(|| fresh(&mut self.next_position)));
        }
        add.sort_by_key(|addition| addition.position);
        let insertions: Vec<_> = add
            .iter()
            .map(|it| Insertion { position: it.position.unwrap_or_default(), clause: &it.clause, comment: &it.comment })
            .collect();
        let appendable = old.encoding == Encoding::Utf8 && old.tail.is_none() && !restores;
        let edit = if appendable && (removed.is_empty() || old.text.len() > IMMEDIATE_REWRITE_BYTES) {
            Edit::Append(appended_text(old, &insertions))
        } else if restores {
            Edit::Replace(spliced_back(old, &removed, &insertions))
        } else {
            Edit::Replace(spliced(old, &removed, &insertions))
        };
        self.change.removed.extend(leaving.into_iter().map(|entry| Row::of(file, old, entry, revision)));
        self.change.added.extend(add.into_iter().map(|Addition { clause, position, turn, .. }| Row {
            file: file.clone(),
            position: position.unwrap_or_default(),
            clause,
            line: 0,
            revision: revision.later_by(turn),
        }));
        Some(edit)
    }

    /// False if it only takes in what is already on disk.
    pub fn writes_files(&self) -> bool {
        self.edits.iter().any(|(_, edit)| !matches!(edit, Edit::Adopt(_)))
    }

    /// Makes it the state's newest revision, and returns what changed.
    pub fn apply(self, state: &mut State, revision: Revision) -> Change {
        state.record(&self.change, revision);
        state.next_position = self.next_position;
        for (file, edit) in self.edits {
            match edit {
                Edit::Append(AppendedText { text, entries }) => {
                    let document = state.files.entry(file.clone()).or_default();
                    self.change
                        .removed
                        .iter()
                        .filter(|row| row.file == file)
                        .for_each(|row| document.retract(row.position));
                    document.append(&text, entries);
                }
                Edit::Replace(document) | Edit::Merge { merged: document, .. } => {
                    state.set_document(&file, Some(document))
                }
                Edit::Delete => state.set_document(&file, None),
                Edit::Adopt(document) => state.set_document(&file, document),
            }
        }
        self.change
    }
}
