//! Has the engine read text into clauses: a caller's, which is refused at its first fault, and a
//! file's, whose faults are skipped.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use plkb_common::limits::Limits;
use serde::Deserialize;
use serde_json::json;
use tokio::task::block_in_place;

use super::namespace::Nowhere;
use super::{CHORE_TIME, Namespace};
use crate::clause::{Clause, Item, Kind, Predicate};
use crate::engine::Worker;
use crate::error::{Error, Result};
use crate::store::document::{Document, Entry, Fault};
use crate::store::encoding;
use crate::store::layer::LayerFile;
use crate::store::split::{Piece, count_lines, line_start, split};

const BATCH_PIECES: usize = 5_000;
const BATCH_BYTES: usize = 1 << 20;
const MAX_WARNINGS: usize = 20;

/// How to read a caller's clauses.
#[derive(Default)]
pub struct ReadOptions {
    pub bind: BTreeMap<String, String>,
    pub strings_as_atoms: bool,
}

/// A caller's clauses, written for one file.
#[derive(Default)]
pub struct Clauses {
    /// After any directives that they need in that file.
    pub clauses: Vec<Clause>,
    pub warnings: Vec<String>,
}

/// The engine's reply to `read`.
#[derive(Deserialize)]
pub(super) struct ReadReply {
    items: Vec<Outcome>,
    #[serde(default)]
    implied: Vec<Item>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Outcome {
    Clause(Item),
    Fault { error: Error },
}

/// A text in pieces.
pub(super) struct Pieces<'a> {
    text: &'a [u8],
    pieces: Vec<Piece>,
}

impl<'a> Pieces<'a> {
    /// A caller's text, whose last period is optional.
    pub fn of_argument(text: &'a str, argument: &str, limits: &Limits) -> Result<Self> {
        let pieces = Self { text: text.as_bytes(), pieces: split(text.as_bytes()) };
        if pieces.pieces.is_empty() {
            return Err(
                Error::invalid_argument(argument, "it holds no clause").hint("Send a clause, such as likes(ann, tea).")
            );
        }
        for (index, piece) in pieces.pieces.iter().enumerate() {
            check_size(limits, piece.end - piece.start)
                .map_err(|error| pieces.locate(index, error).argument(argument))?;
        }
        Ok(pieces)
    }

    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    pub fn texts(&self, range: Range<usize>) -> Vec<Cow<'a, str>> {
        range.map(|index| self.text_of(index)).collect()
    }

    /// With line feeds only, so that a file reads the same whatever its line ends.
    fn text_of(&self, index: usize) -> Cow<'a, str> {
        let text = String::from_utf8_lossy(self.bytes_of(index));
        if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
    }

    fn bytes_of(&self, index: usize) -> &'a [u8] {
        &self.text[self.pieces[index].start..self.pieces[index].end]
    }

    /// Turns a position in a piece into one in the whole text.
    pub fn locate(&self, index: usize, mut error: Error) -> Error {
        let Piece { start, line, .. } = self.pieces[index];
        if error.line <= 1 {
            let before = String::from_utf8_lossy(&self.text[line_start(self.text, start)..start]);
            error.column = error.column.max(1) + before.trim_start_matches('\u{feff}').chars().count() as u32;
        }
        error.line = line + error.line.saturating_sub(1);
        error
    }

    /// How many of these pieces go in one request.
    fn batch_length(&self, indexes: impl Iterator<Item = usize>) -> usize {
        let mut bytes = 0;
        let fits = |index: &usize| {
            let room = bytes < BATCH_BYTES;
            bytes += self.bytes_of(*index).len();
            room
        };
        indexes.take(BATCH_PIECES).take_while(fits).count()
    }
}

impl Clauses {
    /// Adds what the engine made of some pieces. `locate` places the error of the piece at an index.
    pub(super) fn take(&mut self, reply: ReadReply, locate: impl Fn(usize, Error) -> Error) -> Result<()> {
        self.clauses.extend(reply.implied.into_iter().map(Item::into_implied));
        for (index, outcome) in reply.items.into_iter().enumerate() {
            let mut clause = match outcome {
                Outcome::Clause(item) => item.into_clause(""),
                Outcome::Fault { error } => return Err(locate(index, error)),
            };
            if let Some(before) = self.clauses.last().filter(|before| before.predicate == clause.predicate) {
                clause.predicate = before.predicate.clone();
            }
            self.clauses.push(clause);
        }
        add_warnings(&mut self.warnings, reply.warnings);
        Ok(())
    }
}

impl Namespace {
    /// Reads a caller's text for `file`, and adds it to `into`.
    pub async fn read_clauses(
        &self,
        worker: &mut Worker,
        file: &LayerFile,
        (argument, text): (&str, &str),
        options: &ReadOptions,
        into: &mut Clauses,
    ) -> Result<()> {
        let pieces = Pieces::of_argument(text, argument, &self.limits)?;
        let mut first = 0;
        while first < pieces.len() {
            let end = first + pieces.batch_length(first..pieces.len());
            let mut operators = self.operators_of(file);
            operators.extend(
                into.clauses.iter().filter(|it| declares_operators(it.kind, &it.text)).map(|it| it.text.clone()),
            );
            let request = json!({
                "op": "read", "ns": self.name, "scope": "call", "pieces": pieces.texts(first..end), "lint": true,
                "bind": options.bind, "strings_as_atoms": options.strings_as_atoms, "operators": operators,
            });
            let reply = worker.call(&request, CHORE_TIME).await?;
            into.take(reply, |index, error| pieces.locate(first + index, error).argument(argument))?;
            first = end;
        }
        Ok(())
    }

    /// The directives of a file that change how it reads.
    pub(super) fn operators_of(&self, file: &LayerFile) -> Vec<String> {
        let state = self.state.read();
        let document = state.document(file);
        let texts = document.directives().map(|entry| (entry.kind, document.text_of(entry)));
        texts.filter(|(kind, text)| declares_operators(*kind, text)).map(|(_, text)| text.into_owned()).collect()
    }

    /// Reads a new version of a file. Its entries have no positions yet. With `lint`, there are warnings.
    pub(super) async fn read_document(
        &self,
        file: &LayerFile,
        bytes: Vec<u8>,
        lint: bool,
    ) -> Result<(Document, Vec<String>)> {
        let (encoding, text) = encoding::decode(bytes);
        let mut reader = block_in_place(|| FileReader::new(self, file, &text, lint));
        reader.read_unknown().await?;
        let FileReader { pieces, outcomes, warnings, .. } = reader;
        let (mut entries, mut faults) = (Vec::with_capacity(pieces.len()), Vec::new());
        for (index, outcome) in outcomes.into_iter().enumerate() {
            let Piece { start, end, line, .. } = pieces.pieces[index];
            match outcome {
                Some(Outcome::Clause(Item(id, predicate, kind, own_text))) => {
                    let source = pieces.bytes_of(index);
                    let own_text = own_text.or_else(|| source.contains(&b'\r').then(|| pieces.text_of(index).into()));
                    let own_text = own_text.filter(|text| text.as_bytes() != source).map(Into::into);
                    let (start, end) = (start as u32, end as u32);
                    entries.push(Entry { id, predicate, kind, live: true, position: 0, start, end, line, own_text });
                }
                Some(Outcome::Fault { error }) => {
                    let more_lines = count_lines(pieces.bytes_of(index).trim_ascii_end());
                    faults.push(Fault { start, line, more_lines, error: pieces.locate(index, error) });
                }
                None => return Err(Error::engine("it left a clause unread")),
            }
        }
        // Whatever follows `end_of_file.` or an unfinished clause is lost on `swipl`.
        let stops_reading =
            |piece: &&Piece| piece.unfinished.is_some() || text[piece.start..].starts_with(b"end_of_file");
        let last_clause = entries.last().map_or(0, |entry| entry.end as usize);
        let tail =
            pieces.pieces.iter().rev().take_while(|piece| piece.start >= last_clause).filter(stops_reading).last();
        let tail = tail.map(|piece| piece.start);
        let mut document = block_in_place(|| Document::new(text, encoding, entries));
        (document.faults, document.tail) = (faults, tail);
        Ok((document, warnings))
    }
}

struct FileReader<'a> {
    namespace: &'a Namespace,
    pieces: Pieces<'a>,
    lint: bool,
    /// For each piece, once it is known.
    outcomes: Vec<Option<Outcome>>,
    /// The pieces so far that change how later ones read.
    operators: Vec<usize>,
    predicates: HashSet<Predicate>,
    warnings: Vec<String>,
}

impl<'a> FileReader<'a> {
    /// Settles the pieces that need no engine: plain faults, and facts whose text the file had before.
    fn new(namespace: &'a Namespace, file: &LayerFile, text: &'a [u8], lint: bool) -> Self {
        let pieces = Pieces { text, pieces: split(text) };
        let state = namespace.state.read();
        let old = state.document(file);
        let had: Vec<_> =
            old.directives().map(|it| old.text_of(it)).filter(|it| declares_operators(Kind::Directive, it)).collect();
        let has = (0..pieces.len()).filter(|&index| matches!(pieces.bytes_of(index), [b':' | b'?' | b'(', ..]));
        let reads_alike =
            has.map(|index| pieces.text_of(index)).filter(|it| declares_operators(Kind::Directive, it)).eq(had);
        let mut facts = old.entries().filter(|entry| reads_alike && entry.kind == Kind::Fact).peekable();
        let mut by_text: Option<HashMap<Cow<'_, str>, &Entry>> = None;
        let outcomes = (0..pieces.len()).map(|index| {
            if let Some(error) = plain_fault(&pieces, index, &namespace.limits) {
                return Some(Outcome::Fault { error });
            }
            // Most often nothing has changed, and the facts come in their old order.
            let text = pieces.text_of(index);
            let known = facts.next_if(|entry| by_text.is_none() && old.text_of(entry) == text).or_else(|| {
                let is_rule = memchr::memmem::find(text.as_bytes(), b":-").is_some();
                let rest = || facts.by_ref().map(|entry| (old.text_of(entry), entry)).collect();
                if is_rule && by_text.is_none() { None } else { by_text.get_or_insert_with(rest).get(&text).copied() }
            })?;
            Some(Outcome::Clause(Item(known.id, known.predicate.clone(), Kind::Fact, None)))
        });
        let outcomes = outcomes.collect();
        Self {
            namespace,
            pieces,
            lint,
            outcomes,
            operators: Vec::new(),
            predicates: HashSet::new(),
            warnings: Vec::new(),
        }
    }

    /// A batch that kills its worker is halved until the one piece to blame is found. That piece
    /// is a fault, so no text on disk can keep the daemon from starting.
    async fn read_unknown(&mut self) -> Result<()> {
        const TRIES: usize = 3;
        let unknown: Vec<usize> = (0..self.outcomes.len()).filter(|&index| self.outcomes[index].is_none()).collect();
        let (mut rest, mut most, mut tries) = (&unknown[..], BATCH_PIECES, 0);
        while !rest.is_empty() {
            let batch = &rest[..self.pieces.batch_length(rest.iter().copied().take(most))];
            let mut worker = Nowhere::worker(&self.namespace.pool, "").await?;
            match self.read_batch(&mut worker, batch).await {
                Ok(()) => most = BATCH_PIECES.min(most * 2),
                Err(_) if batch.len() > 1 || tries + 1 < TRIES => {
                    (most, tries) = (batch.len().div_ceil(2), tries + usize::from(batch.len() == 1));
                    continue;
                }
                Err(error) => self.outcomes[batch[0]] = Some(Outcome::Fault { error }),
            }
            (rest, tries) = (&rest[batch.len()..], 0);
        }
        Ok(())
    }

    async fn read_batch(&mut self, worker: &mut Worker, batch: &[usize]) -> Result<()> {
        let texts: Vec<_> = self.operators.iter().chain(batch).map(|&index| self.pieces.text_of(index)).collect();
        let request = json!({"op": "read", "ns": "", "scope": "file", "pieces": texts, "lint": self.lint});
        let reply: ReadReply = worker.call(&request, CHORE_TIME).await?;
        for (&index, mut outcome) in batch.iter().zip(reply.items.into_iter().skip(self.operators.len())) {
            if let Outcome::Clause(Item(_, predicate, kind, _)) = &mut outcome {
                match self.predicates.get(predicate) {
                    Some(shared) => *predicate = shared.clone(),
                    None => drop(self.predicates.insert(predicate.clone())),
                }
                if kind.is_directive() && declares_operators(*kind, &self.pieces.text_of(index)) {
                    self.operators.push(index);
                }
            }
            self.outcomes[index] = Some(outcome);
        }
        add_warnings(&mut self.warnings, reply.warnings);
        Ok(())
    }
}

fn plain_fault(pieces: &Pieces<'_>, index: usize, limits: &Limits) -> Option<Error> {
    let bytes = pieces.bytes_of(index);
    if std::str::from_utf8(bytes).is_err() {
        let error = Error::new("syntax_error", "the text is not valid UTF-8 (it may be Windows-1252 or Latin-1)");
        return Some(error.hint("Save the file as UTF-8."));
    }
    if let Some(unfinished) = pieces.pieces[index].unfinished {
        return Some(
            Error::new("syntax_error", unfinished.describe()).hint("Finish the clause, and end it with a period."),
        );
    }
    check_size(limits, bytes.len()).err()
}

pub(super) fn check_size(limits: &Limits, bytes: usize) -> Result<()> {
    if bytes as u64 > limits.max_term_bytes {
        return Err(Error::too_large(&format!("a term of {bytes} bytes"), "maxTermBytes", limits.max_term_bytes));
    }
    Ok(())
}

/// Errs toward yes, which only costs time.
fn declares_operators(kind: Kind, text: &str) -> bool {
    kind.is_directive() && ["op(", "module", "ensure_loaded"].iter().any(|word| text.contains(word))
}

pub(super) fn add_warnings(warnings: &mut Vec<String>, more: Vec<String>) {
    for warning in more {
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}
