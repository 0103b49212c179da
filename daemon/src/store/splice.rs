//! Edits a file's text: clauses go out and come in, and all else stays byte for byte.

use std::collections::{HashMap, HashSet};

use super::document::{Document, Entry, Fault, Position};
use super::split::{BYTE_ORDER_MARK, count_lines, line_end, line_start, newline_of};
use super::state::Row;
use crate::clause::{Clause, Kind};

/// A clause to put in a file.
#[derive(Clone, Copy)]
pub struct Insertion<'a> {
    pub position: Position,
    pub clause: &'a Clause,
    /// A comment to write above it, unless it is empty.
    pub comment: &'a str,
}

impl<'a> From<&'a Row> for Insertion<'a> {
    fn from(row: &'a Row) -> Self {
        Self { position: row.position, clause: &row.clause, comment: "" }
    }
}

/// Text for the end of a file, and the entries that lie in it.
pub struct AppendedText {
    pub text: Vec<u8>,
    pub entries: Vec<Entry>,
}

pub fn appended_text(document: &Document, insertions: &[Insertion<'_>]) -> AppendedText {
    let mut writer = Writer::new(document, 0);
    if !insertions.is_empty() {
        let last = document.all_entries().last();
        writer.offset = document.text.len();
        writer.line = last.map_or(1, |entry| entry.line);
        writer.line += count_lines(&document.text[last.map_or(0, |entry| entry.start as usize)..]);
        if !at_line_start(&document.text) {
            writer.push(writer.newline.as_bytes());
        }
    }
    insertions.iter().for_each(|insertion| writer.insert(insertion));
    AppendedText { text: writer.text, entries: writer.entries }
}

/// The document without the clauses at `removed` and those already retracted, and with the
/// insertions, which are in the order of their positions.
pub fn spliced(document: &Document, removed: &HashSet<Position>, insertions: &[Insertion<'_>]) -> Document {
    splice(document, removed, insertions, &HashMap::new())
}

/// The document without the clauses that were retracted and are still in its text.
pub fn compacted(document: &Document) -> Document {
    spliced(document, &HashSet::new(), &[])
}

/// As [`spliced`], for clauses that an undo puts back. If they replace as many reworded ones, as after a rename, each
/// takes the exact place of its counterpart, so that the comments still fit.
pub fn spliced_back(document: &Document, removed: &HashSet<Position>, insertions: &[Insertion<'_>]) -> Document {
    let leaves = |entry: &Entry| !entry.live || removed.contains(&entry.position);
    let (mut in_place, mut others, mut rest) = (HashMap::new(), Vec::new(), insertions);
    for run in document.all_entries().split_inclusive(|entry| !leaves(entry)) {
        let (leaving, end) = match run.split_last() {
            Some((kept, leaving)) if !leaves(kept) => (leaving, kept.position),
            _ => (run, Position::MAX),
        };
        let (here, later) = rest.split_at(rest.partition_point(|it| it.position < end));
        let pairs = || leaving.iter().zip(here);
        let is_reworded = leaving.len() == here.len()
            && pairs().all(|(entry, it)| entry.kind.is_directive() == it.clause.kind.is_directive())
            && pairs().any(|(entry, it)| entry.kind != Kind::Fact || entry.predicate != it.clause.predicate);
        if is_reworded {
            in_place.extend(pairs().map(|(entry, it)| (entry.position, *it)));
        } else {
            others.extend_from_slice(here);
        }
        rest = later;
    }
    others.extend_from_slice(rest);
    splice(document, removed, &others, &in_place)
}

/// `in_place` has what to write instead of the entry at each position.
fn splice(
    document: &Document,
    removed: &HashSet<Position>,
    insertions: &[Insertion<'_>],
    in_place: &HashMap<Position, Insertion<'_>>,
) -> Document {
    let old = &document.text;
    let mut writer = Writer::new(document, old.len());
    let mut insertions = insertions.iter().peekable();
    for entry in document.all_entries() {
        while let Some(insertion) = insertions.next_if(|insertion| insertion.position < entry.position) {
            // Straight after a clause of its own predicate; otherwise below any comment before the next.
            let follows = writer.entries.last().is_some_and(|before| before.predicate == insertion.clause.predicate);
            let next_line = if at_line_start(&writer.text) { writer.copied } else { line_end(old, writer.copied) + 1 };
            let inside_comment = old[writer.copied..next_line.min(old.len())].windows(2).any(|pair| pair == b"/*");
            let start = entry.start as usize;
            writer.copy_to(if follows && !inside_comment && writer.no_fault_before(start) {
                next_line.min(start)
            } else {
                start
            });
            writer.insert(insertion);
        }
        writer.copy_to(entry.start as usize);
        if let Some(insertion) = in_place.get(&entry.position) {
            writer.put(insertion);
            writer.copied = entry.end as usize;
        } else if entry.live && !removed.contains(&entry.position) {
            writer.keep(entry);
        } else {
            writer.skip(entry);
        }
    }
    writer.copy_to(document.tail.unwrap_or(old.len()));
    insertions.for_each(|insertion| writer.insert(insertion));
    let tail = document.tail.map(|_| writer.text.len());
    writer.copy_to(old.len());
    let mut result = Document::new(writer.text, document.encoding, writer.entries);
    (result.faults, result.tail) = (writer.faults, tail);
    result
}

/// Builds the new text from the old one, front to back.
struct Writer<'a> {
    old: &'a Document,
    newline: &'static str,
    /// How much of the old text is dealt with.
    copied: usize,
    /// Where `text` starts in the file.
    offset: usize,
    line: u32,
    text: Vec<u8>,
    entries: Vec<Entry>,
    faults: Vec<Fault>,
}

impl<'a> Writer<'a> {
    fn new(old: &'a Document, capacity: usize) -> Self {
        let (text, entries, faults) = (Vec::with_capacity(capacity), Vec::new(), Vec::new());
        Self { old, newline: newline_of(&old.text), copied: 0, offset: 0, line: 1, text, entries, faults }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.line += count_lines(bytes);
        self.text.extend_from_slice(bytes);
    }

    fn no_fault_before(&self, end: usize) -> bool {
        self.old.faults.get(self.faults.len()).is_none_or(|fault| fault.start >= end)
    }

    fn copy_to(&mut self, end: usize) {
        let old = self.old;
        while let Some(fault) = old.faults.get(self.faults.len()).filter(|fault| fault.start < end) {
            self.push(&old.text[self.copied..fault.start]);
            self.copied = fault.start;
            self.faults.push(Fault { start: self.text.len(), line: self.line, ..fault.clone() });
        }
        self.push(&old.text[self.copied..end]);
        self.copied = end;
    }

    fn keep(&mut self, entry: &Entry) {
        let (start, line) = (self.text.len() as u32, self.line);
        self.copy_to(entry.end as usize);
        self.entries.push(Entry { start, end: self.text.len() as u32, line, ..entry.clone() });
    }

    /// Leaves a clause out, and its line too if nothing else is on it.
    fn skip(&mut self, entry: &Entry) {
        let old = &self.old.text;
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
        self.copied = entry.end as usize + old[entry.end as usize..].iter().take_while(is_blank).count();
        let line_break = match old[self.copied..] {
            [] => 0,
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => return,
        };
        self.text.truncate(self.text.len() - self.text.iter().rev().take_while(is_blank).count());
        if at_line_start(&self.text) {
            self.copied += line_break;
        }
    }

    fn insert(&mut self, insertion: &Insertion<'_>) {
        let newline = self.newline;
        if !at_line_start(&self.text) && !self.text[line_start(&self.text, self.text.len())..].trim_ascii().is_empty() {
            self.push(newline.as_bytes());
        }
        for line in insertion.comment.split(['\n', '\r']).filter(|line| !line.is_empty()) {
            self.push(format!("% {line}{newline}").as_bytes());
        }
        self.put(insertion);
        self.push(newline.as_bytes());
    }

    /// Writes just the clause.
    fn put(&mut self, Insertion { position, clause, .. }: &Insertion<'_>) {
        let newline = self.newline;
        let (start, line) = ((self.offset + self.text.len()) as u32, self.line);
        let respelt = (newline != "\n" && clause.text.contains('\n')).then(|| clause.text.replace('\n', newline));
        self.push(respelt.as_ref().unwrap_or(&clause.text).as_bytes());
        self.entries.push(Entry {
            id: clause.id,
            predicate: clause.predicate.clone(),
            kind: clause.kind,
            live: true,
            position: *position,
            start,
            end: (self.offset + self.text.len()) as u32,
            line,
            own_text: respelt.map(|_| clause.text.as_str().into()),
            mark: clause.mark.clone(),
        });
    }
}

fn at_line_start(text: &[u8]) -> bool {
    text.is_empty() || text.ends_with(b"\n") || text == BYTE_ORDER_MARK
}
