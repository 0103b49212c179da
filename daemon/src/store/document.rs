//! One layer file in memory: its text, and where each clause lies in it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use hashbrown::{HashMap, HashTable};

use super::encoding::{Encoding, encode};
use super::split::{line_end, line_start};
use crate::clause::{Clause, ClauseId, Kind, Mark, Predicate};
use crate::error::{Error, Result};

/// A clause's place among its file's clauses, which it keeps for as long as it is there. New
/// positions rise across all files, with gaps for what is later put between.
pub type Position = i64;
pub const POSITION_GAP: Position = 1 << 20;

#[derive(Default)]
pub struct Document {
    /// The file as it is on disk, decoded.
    pub text: Vec<u8>,
    pub encoding: Encoding,
    /// In the order of the text, which is that of their positions.
    entries: Vec<Entry>,
    /// The live entries, by id.
    index: HashTable<u32>,
    /// Each predicate's entries, in order.
    by_predicate: HashMap<Predicate, Vec<u32>>,
    pub faults: Vec<Fault>,
    /// Where an unfinished tail starts. New clauses go before it.
    pub tail: Option<usize>,
}

#[derive(Clone)]
pub struct Entry {
    pub id: ClauseId,
    pub predicate: Predicate,
    pub kind: Kind,
    /// False once it is retracted, while a large file waits to be rewritten.
    pub live: bool,
    pub position: Position,
    pub start: u32,
    pub end: u32,
    pub line: u32,
    /// The clause's text, if it differs from the file's: that may rely on operators or have other line ends.
    pub own_text: Option<Box<str>>,
    pub mark: Option<Arc<Mark>>,
}

/// Text that was skipped.
#[derive(Clone)]
pub struct Fault {
    pub start: usize,
    pub line: u32,
    /// How many more lines it covers.
    pub more_lines: u32,
    pub is_conflict: bool,
    pub error: Error,
}

impl Entry {
    /// An entry with no place in a text yet.
    pub fn unplaced(clause: Clause, position: Position) -> Self {
        let Clause { id, predicate, kind, text, mark } = clause;
        Self { id, predicate, kind, live: true, position, start: 0, end: 0, line: 0, own_text: Some(text.into()), mark }
    }
}

impl Document {
    pub fn new(mut text: Vec<u8>, encoding: Encoding, entries: Vec<Entry>) -> Self {
        // Room for appends, or the first would copy the text and leave the old one with the allocator.
        text.reserve_exact(text.len() / 8);
        let mut document = Self { text, encoding, entries, ..Self::default() };
        document.index_from(0);
        document
    }

    /// Adds text at the end, with the entries that lie in it.
    pub fn append(&mut self, text: &[u8], entries: Vec<Entry>) {
        self.text.extend_from_slice(text);
        let first = self.entries.len();
        self.entries.extend(entries);
        self.index_from(first);
    }

    /// Takes a clause out, and leaves its text for the next rewrite.
    pub fn retract(&mut self, position: Position) {
        let Ok(number) = self.entries.binary_search_by_key(&position, |entry| entry.position) else { return };
        self.entries[number].live = false;
        if let Ok(found) = self.index.find_entry(self.entries[number].id.short(), |&other| other as usize == number) {
            found.remove();
        }
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        self.entries.iter().filter(|entry| entry.live)
    }

    pub fn entries_of(&self, predicate: &Predicate) -> impl Iterator<Item = &Entry> + use<'_> {
        self.entries_after(predicate, &|_| false)
    }

    /// A predicate's entries without the first ones, at whose positions `is_earlier` holds.
    pub fn entries_after(
        &self,
        predicate: &Predicate,
        is_earlier: &dyn Fn(Position) -> bool,
    ) -> impl Iterator<Item = &Entry> + use<'_> {
        let numbers = self.by_predicate.get(predicate).map_or(&[][..], Vec::as_slice);
        let first = numbers.partition_point(|&number| is_earlier(self.entries[number as usize].position));
        numbers[first..].iter().map(|&number| &self.entries[number as usize]).filter(|entry| entry.live)
    }

    pub fn directives(&self) -> impl Iterator<Item = &Entry> {
        self.entries_of(&Predicate::directives())
    }

    /// Also those that were retracted but are still in the text.
    pub fn all_entries(&self) -> &[Entry] {
        &self.entries
    }

    /// For giving a freshly read file its positions. Ids must stay as they are.
    pub fn all_entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn awaits_rewrite(&self) -> bool {
        self.index.len() < self.entries.len()
    }

    /// Every copy of a clause, in no order.
    pub fn copies(&self, id: ClauseId) -> impl Iterator<Item = &Entry> {
        self.index
            .iter_hash(id.short())
            .map(|&number| &self.entries[number as usize])
            .filter(move |entry| entry.id == id)
    }

    /// The same for many, at the cost of going through them or through the file, whichever is less.
    pub fn copies_of_all<'a>(&'a self, ids: &'a HashSet<ClauseId>) -> Box<dyn Iterator<Item = &'a Entry> + 'a> {
        if ids.len() < self.len() {
            Box::new(ids.iter().flat_map(|&id| self.copies(id)))
        } else {
            Box::new(self.entries().filter(|entry| ids.contains(&entry.id)))
        }
    }

    pub fn contains(&self, id: ClauseId) -> bool {
        self.copies(id).next().is_some()
    }

    pub fn at(&self, position: Position) -> Option<&Entry> {
        self.entries.binary_search_by_key(&position, |entry| entry.position).ok().map(|number| &self.entries[number])
    }

    pub fn text_of<'a>(&'a self, entry: &'a Entry) -> Cow<'a, str> {
        entry.own_text.as_deref().map_or_else(|| self.as_written(entry), Cow::Borrowed)
    }

    /// A clause as the file spells it, which may need the file's operators.
    pub fn as_written(&self, entry: &Entry) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.text[entry.start as usize..entry.end as usize])
    }

    /// The file's bytes with other text in place of some clauses, which must come in the order of the file.
    pub fn bytes_with<'a>(
        &self,
        replacements: impl IntoIterator<Item = (&'a Entry, impl AsRef<str>)>,
    ) -> Result<Vec<u8>> {
        let (mut text, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for (entry, replacement) in replacements {
            text.extend_from_slice(&self.text[copied..entry.start as usize]);
            text.extend_from_slice(replacement.as_ref().as_bytes());
            copied = entry.end as usize;
        }
        text.extend_from_slice(&self.text[copied..]);
        Ok(encode(self.encoding, &text)?.into_owned())
    }

    pub fn clause(&self, entry: &Entry) -> Clause {
        let (predicate, mark) = (entry.predicate.clone(), entry.mark.clone());
        Clause { id: entry.id, predicate, kind: entry.kind, text: self.text_of(entry).into(), mark }
    }

    /// The fault to name: the first merge conflict, or else the first of all.
    pub fn main_fault(&self) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.is_conflict).or(self.faults.first())
    }

    /// The comment directly above a clause, without its markers.
    pub fn comment_above(&self, entry: &Entry) -> String {
        let number = self.entries.partition_point(|other| other.position < entry.position);
        // A comment on the line of the clause before belongs to that clause.
        let from = self.entries[..number].last().map_or(0, |before| line_end(&self.text, before.end as usize));
        let Some(above) = self.text.get(from..line_start(&self.text, entry.start as usize)) else {
            return String::new();
        };
        let above = String::from_utf8_lossy(above);
        let above = above.trim_start_matches('\u{feff}');
        let lines: Vec<&str> = match above.trim_end().strip_suffix("*/").and_then(|body| body.rsplit_once("/*")) {
            Some((_, block)) => block.lines().map(|line| line.trim().trim_start_matches('*')).collect(),
            None => {
                let all: Vec<&str> = above.lines().map(str::trim).collect();
                let first = all.iter().rposition(|line| !line.starts_with('%')).map_or(0, |other| other + 1);
                all[first..].iter().map(|line| line.trim_start_matches('%').trim_start_matches('!')).collect()
            }
        };
        lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn index_from(&mut self, first: usize) {
        let entries = &self.entries;
        let hash = |number: &u32| entries[*number as usize].id.short();
        self.index.reserve(entries.len() - first, hash);
        for number in first as u32..entries.len() as u32 {
            self.index.insert_unique(hash(&number), number, hash);
        }
        let mut numbers = first as u32..;
        for run in entries[first..].chunk_by(|a, b| a.predicate == b.predicate) {
            self.by_predicate.entry(run[0].predicate.clone()).or_default().extend(numbers.by_ref().take(run.len()));
        }
    }
}

impl Fault {
    /// `3`, or `3-5`.
    pub fn lines(&self) -> String {
        match self.more_lines {
            0 => self.line.to_string(),
            more => format!("{}-{}", self.line, self.line + more),
        }
    }
}
