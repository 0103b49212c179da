//! A namespace's clauses at its newest revision, and the changes between revisions.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::LazyLock;

use super::document::{Document, Entry, POSITION_GAP, Position};
use super::layer::{LayerFile, SourceId};
use super::marks::{Marks, Placed};
use super::sources::SourceStatus;
use crate::clause::{Clause, ClauseId, Kind, Predicate, Revision};

/// One copy of a clause in one file.
#[derive(Clone, Debug)]
pub struct Row {
    pub file: LayerFile,
    pub position: Position,
    pub clause: Clause,
    /// 0 if it is not known.
    pub line: u32,
    /// The revision that adds it, or removes it.
    pub revision: Revision,
}

impl Row {
    pub fn of(file: &LayerFile, document: &Document, entry: &Entry, revision: Revision) -> Self {
        Self {
            file: file.clone(),
            position: entry.position,
            clause: document.clause(entry),
            line: entry.line,
            revision,
        }
    }
}

/// A clause that moves within its file is both removed and added.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub removed: Vec<Row>,
    pub added: Vec<Row>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub fn len(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.removed.iter().chain(&self.added)
    }

    /// The part of it that `keep` selects.
    pub fn filtered(&self, mut keep: impl FnMut(&Row) -> bool) -> Self {
        let added = self.added.iter().filter(|row| keep(row)).cloned().collect();
        Self { added, removed: self.removed.iter().filter(|row| keep(row)).cloned().collect() }
    }

    /// What history shows as added and removed. It leaves out moves, second copies, implied directives, and a lapse
    /// that comes or goes with its clause.
    pub fn visible(&self) -> (Vec<&Row>, Vec<&Row>) {
        fn only_in<'a>(rows: &'a [Row], others: &'a [Row]) -> Vec<&'a Row> {
            if rows.is_empty() {
                return Vec::new();
            }
            let mut seen = hashbrown::HashSet::with_capacity(rows.len() + others.len());
            seen.extend(others.iter().map(|row| (&row.file, row.clause.id)));
            let rows = rows.iter().filter(|row| row.clause.kind != Kind::Implied);
            let mut shown: Vec<_> = rows.filter(|row| seen.insert((&row.file, row.clause.id))).collect();
            let lapsing = |row: &Row| row.clause.mark.as_ref().filter(|it| it.due().is_some()).map(|it| it.target());
            if shown.iter().any(|row| lapsing(row).is_some()) {
                let clauses: hashbrown::HashSet<_> = shown.iter().map(|&row| (&row.file, row.clause.id)).collect();
                shown.retain(|row| lapsing(row).is_none_or(|target| !clauses.contains(&(&row.file, target))));
            }
            shown
        }
        (only_in(&self.added, &self.removed), only_in(&self.removed, &self.added))
    }
}

pub struct State {
    pub revision: Revision,
    /// The last revision that changed a rule or a directive, or made a predicate appear or vanish.
    pub shape_revision: Revision,
    pub next_position: Position,
    pub files: BTreeMap<LayerFile, Document>,
    pub predicates: HashMap<Predicate, PredicateCounts>,
    /// Rules and directives, in all files.
    pub rule_count: usize,
    /// The sentences that every answer carries.
    pub warnings: BTreeMap<Trouble, String>,
    pub sources: BTreeMap<SourceId, SourceStatus>,
    pub marks: Marks,
}

/// What a warning of the state is about. They are shown in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    JournalCorrupt,
    JournalUnopened,
    /// The kernel will not report changes to the files.
    Unwatched,
    /// The directives that declare sources could not be read.
    UnreadSources,
    UnreadFolder(&'static str),
    UnreadFile(LayerFile),
    /// Some of the file's lines were skipped.
    Faults(LayerFile),
}

impl Trouble {
    /// Whether something could not be read at all, so that any clause may be missing.
    pub fn is_unread(&self) -> bool {
        matches!(self, Self::UnreadSources | Self::UnreadFolder(_) | Self::UnreadFile(_))
    }
}

/// How many clauses a predicate has, and where.
#[derive(Default)]
pub struct PredicateCounts {
    /// How many each file holds.
    pub files: BTreeMap<LayerFile, usize>,
    /// Copies that are not facts.
    pub rules: usize,
}

impl State {
    pub fn new(revision: Revision, next_position: Position, files: BTreeMap<LayerFile, Document>) -> Self {
        let (predicates, warnings, sources, marks) = Default::default();
        let mut state = Self {
            revision,
            shape_revision: revision,
            next_position,
            files: BTreeMap::new(),
            predicates,
            rule_count: 0,
            warnings,
            sources,
            marks,
        };
        for (file, document) in &files {
            for entry in document.entries() {
                state.count_in(file, &entry.predicate, entry.kind);
                if let Some(mark) = entry.mark.clone() {
                    state.marks.insert(Placed { file: file.clone(), position: entry.position, id: entry.id, mark });
                }
            }
        }
        state.files = files;
        state
    }

    pub fn empty() -> Self {
        Self::new(Revision::ZERO, POSITION_GAP, BTreeMap::new())
    }

    /// In all files, with every copy and every directive.
    pub fn clause_count(&self) -> usize {
        self.files.values().map(Document::len).sum()
    }

    /// An empty one, if there is no such file.
    pub fn document(&self, file: &LayerFile) -> &Document {
        static ABSENT: LazyLock<Document> = LazyLock::new(Document::default);
        self.files.get(file).unwrap_or(&ABSENT)
    }

    /// The files of a source that have facts.
    pub fn files_of_source<'a>(&'a self, source: &'a SourceId) -> impl Iterator<Item = (&'a LayerFile, &'a Document)> {
        let after_declaration = (Bound::Excluded(source.file("")), Bound::Unbounded);
        self.files.range(after_declaration).take_while(|(file, _)| source.has(file))
    }

    /// The files that hold clauses of a predicate, in order.
    pub fn files_of(&self, predicate: &Predicate) -> impl Iterator<Item = (&LayerFile, &Document)> + use<'_> {
        let files = self.predicates.get(predicate).into_iter().flat_map(|counts| counts.files.keys());
        files.map(|file| (file, self.document(file)))
    }

    /// Every copy of a predicate's clauses, file by file.
    pub fn entries_of(&self, predicate: &Predicate) -> impl Iterator<Item = (&LayerFile, &Document, &Entry)> + use<'_> {
        let predicate = predicate.clone();
        self.files_of(&predicate)
            .flat_map(move |(file, document)| document.entries_of(&predicate).map(move |entry| (file, document, entry)))
    }

    /// Every copy of a clause, file by file.
    pub fn copies(&self, predicate: &Predicate, id: ClauseId) -> impl Iterator<Item = (&LayerFile, &Entry)> + use<'_> {
        self.files_of(predicate).flat_map(move |(file, document)| document.copies(id).map(move |entry| (file, entry)))
    }

    /// The first copy of a clause.
    pub fn find(&self, id: ClauseId) -> Option<(&LayerFile, &Entry)> {
        self.files
            .iter()
            .find_map(|(file, document)| Some((file, document.copies(id).min_by_key(|entry| entry.position)?)))
    }

    /// The first copy that no dispute hides.
    pub fn find_in_force(&self, id: ClauseId) -> Option<(&LayerFile, &Entry)> {
        let mut files = self.files.iter().filter(|(file, _)| !self.is_disputed(file, id));
        files.find_map(|(file, document)| Some((file, document.copies(id).min_by_key(|entry| entry.position)?)))
    }

    /// How many copies of the predicate's clauses all the files hold.
    pub fn total(&self, predicate: &Predicate) -> usize {
        self.predicates.get(predicate).map_or(0, |counts| counts.files.values().sum())
    }

    /// Whether any copy of the predicate's clauses is a rule.
    pub fn has_rules(&self, predicate: &Predicate) -> bool {
        predicate.arity().is_some() && self.predicates.get(predicate).is_some_and(|counts| counts.rules > 0)
    }

    /// How many copies of the predicate's clauses a file holds.
    pub fn count(&self, predicate: &Predicate, file: &LayerFile) -> usize {
        self.predicates.get(predicate).and_then(|counts| counts.files.get(file)).copied().unwrap_or(0)
    }

    /// Brings the counts up to a change. The caller changes the documents.
    pub fn record(&mut self, change: &Change, revision: Revision) {
        let known = self.predicates.len();
        change.added.iter().for_each(|row| self.count_in(&row.file, &row.clause.predicate, row.clause.kind));
        let at_most = self.predicates.len();
        change.removed.iter().for_each(|row| self.count_out(row));
        if known != at_most || at_most != self.predicates.len() || change.rows().any(|row| row.clause.kind.is_program())
        {
            self.shape_revision = revision;
        }
        self.marks.record(change);
        self.revision = revision;
    }

    /// Puts a new version of a file in place, or none.
    pub fn set_document(&mut self, file: &LayerFile, document: Option<Document>) {
        const SHOWN: usize = 10;
        self.warnings.remove(&Trouble::Faults(file.clone()));
        let Some(document) = document else {
            self.files.remove(file);
            return;
        };
        if let Some(first) = document.main_fault() {
            let lines: Vec<_> = document.faults.iter().take(SHOWN).map(|fault| fault.lines()).collect();
            let more = if document.faults.len() > SHOWN { " and more" } else { "" };
            let warning = format!(
                "{file} has faults, so answers may be incomplete. Skipped: line {}{more}. Line {}: {}",
                lines.join(", "),
                if first.is_conflict { first.error.line } else { first.line },
                first.error
            );
            self.warnings.insert(Trouble::Faults(file.clone()), warning);
        }
        self.files.insert(file.clone(), document);
    }

    fn count_in(&mut self, file: &LayerFile, predicate: &Predicate, kind: Kind) {
        let counts = self.predicates.entry(predicate.clone()).or_default();
        *counts.files.entry(file.clone()).or_default() += 1;
        counts.rules += usize::from(kind.is_program());
        self.rule_count += usize::from(kind.is_program());
    }

    fn count_out(&mut self, Row { file, clause, .. }: &Row) {
        let Some(counts) = self.predicates.get_mut(&clause.predicate) else { return };
        counts.rules -= usize::from(clause.kind.is_program());
        self.rule_count -= usize::from(clause.kind.is_program());
        match counts.files.get_mut(file) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(counts.files.remove(file)),
        }
        if counts.files.is_empty() {
            self.predicates.remove(&clause.predicate);
        }
    }
}
