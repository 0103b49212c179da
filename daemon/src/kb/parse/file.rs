//! Reads a layer file into a document. Its faults are skipped, and its sound clauses kept.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use plkb_common::limits::Limits;
use plkb_common::text::excerpt;
use tokio::task::block_in_place;

use super::text::{BATCH_PIECES, Pieces, SHORT_BYTES, add_warnings, check_size, declares_operators, plain_fact};
use crate::clause::mark::LAPSE_START;
use crate::clause::{Clause, Kind, Predicate, Revision};
use crate::engine::{OWN_CLIENT, Pool, Snapshot, Worker};
use crate::error::{Code, Error, Result};
use crate::kb::namespace::Namespace;
use crate::protocol::Request;
use crate::protocol::reply::{Item, Outcome, Parsed};
use crate::protocol::request::Scope;
use crate::store::document::{Document, Entry, Fault};
use crate::store::encoding;
use crate::store::layer::LayerFile;
use crate::store::split::{Piece, count_lines, split_again};

/// A stray quote can join several clauses into one piece. Each such quote costs another reading of the file.
const MAX_STRAY_QUOTES: usize = 10;

/// Reads a new version of a file. Its entries have no positions yet. With `lint`, there are warnings.
pub async fn read_document(
    namespace: &Namespace,
    file: &LayerFile,
    bytes: Vec<u8>,
    lint: bool,
) -> Result<(Document, Vec<String>)> {
    let (encoding, text) = encoding::decode(bytes);
    let mut stray = Vec::new();
    let FileReader { pieces, outcomes, mut warnings, .. } = loop {
        let pieces = block_if_long(text.len(), || Pieces { text: &text, pieces: split_again(&text, &stray) });
        let mut reader = block_if_long(text.len(), || FileReader::new(namespace, file, pieces, lint));
        reader.read().await?;
        // A caller's file is refused at its first fault, so nothing needs saving from it.
        match reader.joined_by_stray_quote().filter(|_| !lint && stray.len() < MAX_STRAY_QUOTES) {
            Some(start) => stray.push(start),
            None => break reader,
        }
    };
    let (mut entries, mut faults) = (Vec::with_capacity(pieces.len()), Vec::new());
    for (index, outcome) in outcomes.into_iter().enumerate() {
        let Piece { start, end, line, .. } = pieces.pieces[index];
        match outcome {
            Some(Outcome::Clause(Item(id, predicate, kind, own_text, mark))) => {
                let source = pieces.bytes_of(index);
                let own_text = own_text.or_else(|| source.contains(&b'\r').then(|| pieces.text_of(index).into()));
                let own_text = own_text.filter(|text| text.as_bytes() != source).map(Into::into);
                let (start, end) = (start as u32, end as u32);
                entries.push(Entry { id, predicate, kind, live: true, position: 0, start, end, line, own_text, mark });
            }
            Some(Outcome::Fault { error }) => {
                let more_lines = count_lines(pieces.bytes_of(index).trim_ascii_end());
                let is_conflict = pieces.pieces[index].is_conflict();
                faults.push(Fault { start, line, more_lines, is_conflict, error: pieces.locate(index, error) });
            }
            None => return Err(Error::engine("it left a clause unread")),
        }
    }
    // `swipl` would not read what follows `end_of_file.` or an unfinished clause, so new clauses must go before it.
    let stops_reading = |piece: &&Piece| piece.unfinished.is_some() || text[piece.start..].starts_with(b"end_of_file");
    let last_clause = entries.last().map_or(0, |entry| entry.end as usize);
    let tail = pieces.pieces.iter().rev().take_while(|piece| piece.start >= last_clause).filter(stops_reading).last();
    let tail = tail.map(|piece| piece.start);
    if lint {
        warnings.extend(block_if_long(text.len(), || equal_facts(&text, &entries)));
    }
    let mut document = block_if_long(text.len(), || Document::new(text, encoding, entries));
    (document.faults, document.tail) = (faults, tail);
    Ok((document, warnings))
}

/// A warning if the file repeats a fact, since two equal sales would be summed as one.
fn equal_facts(text: &[u8], entries: &[Entry]) -> Option<String> {
    let mut firsts = hashbrown::HashMap::with_capacity(entries.len());
    let mut repeats = entries.iter().filter(|entry| entry.kind == Kind::Fact).filter_map(|entry| {
        firsts.try_insert(entry.id, entry).err().map(|occupied| (*occupied.entry.get(), entry.line))
    });
    let (first, again) = repeats.next()?;
    let fact = excerpt(String::from_utf8_lossy(&text[first.start as usize..first.end as usize]).trim_end_matches('.'));
    Some(format!(
        "Lines {} and {again} hold the same fact, {fact} (repeats in the file: {}). Equal facts count once, also in a \
         count or a sum. If each should count, give it an argument of its own, such as an id.",
        first.line,
        repeats.count() + 1
    ))
}

/// `block_in_place`, except for a short text, where that costs more than the work. There may be thousands of those.
fn block_if_long<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes <= SHORT_BYTES { work() } else { block_in_place(work) }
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
    /// Decides the pieces that need no engine: obvious faults, and facts and lapses whose text the file had before.
    fn new(namespace: &'a Namespace, file: &LayerFile, pieces: Pieces<'a>, lint: bool) -> Self {
        let state = namespace.state();
        let old = state.document(file);
        let had: Vec<_> =
            old.directives().map(|it| old.text_of(it)).filter(|it| declares_operators(Kind::Directive, it)).collect();
        let has = (0..pieces.len()).filter(|&index| matches!(pieces.bytes_of(index), [b':' | b'?' | b'(', ..]));
        let reads_alike =
            has.map(|index| pieces.text_of(index)).filter(|it| declares_operators(Kind::Directive, it)).eq(had);
        let mut facts = old.entries().filter(|entry| reads_alike && !entry.kind.is_program()).peekable();
        let mut by_text: Option<HashMap<Cow<'_, str>, &Entry>> = None;
        let outcomes = (0..pieces.len()).map(|index| {
            if let Some(error) = obvious_fault(&pieces, index, &namespace.shared.limits) {
                return Some(Outcome::Fault { error });
            }
            // Most often nothing has changed, and the facts come in their old order.
            let text = pieces.text_of(index);
            let known = facts.next_if(|entry| by_text.is_none() && old.text_of(entry) == text).or_else(|| {
                let is_rule = memchr::memmem::find(text.as_bytes(), b":-").is_some() && !text.starts_with(LAPSE_START);
                let rest = || facts.by_ref().map(|entry| (old.text_of(entry), entry)).collect();
                if is_rule && by_text.is_none() { None } else { by_text.get_or_insert_with(rest).get(&text).copied() }
            })?;
            Some(Outcome::Clause(Item(known.id, known.predicate.clone(), known.kind, None, known.mark.clone())))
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

    /// The start of the first piece that is no clause, and may be several.
    fn joined_by_stray_quote(&self) -> Option<usize> {
        self.pieces.pieces.iter().zip(&self.outcomes).find_map(|(piece, outcome)| match outcome {
            Some(Outcome::Fault { error }) if piece.may_be_joined && error.is(Code::SyntaxError) => Some(piece.start),
            _ => None,
        })
    }

    /// Reads the remaining pieces. To save time, the engine sees only the first plain fact of each predicate, and the
    /// first with a number that it may warn of. If it refuses one, it sees the rest too. Without `lint`, it sees no
    /// plain fact of a predicate that is stored already.
    async fn read(&mut self) -> Result<()> {
        let mut firsts = hashbrown::HashMap::<(&str, usize, bool), (Option<usize>, Predicate)>::new();
        let mut followers = Vec::new();
        block_if_long(self.pieces.text.len(), || {
            for (index, outcome) in self.outcomes.iter_mut().enumerate().filter(|(_, outcome)| outcome.is_none()) {
                let text = str::from_utf8(self.pieces.bytes_of(index)).ok();
                let Some(fact) = text.and_then(|text| plain_fact(self.namespace, text)) else {
                    let lapse = text.and_then(Clause::plain_lapse);
                    *outcome = lapse.map(|it| Outcome::Clause(Item(it.id, it.predicate, it.kind, None, it.mark)));
                    continue;
                };
                let key = (fact.name, fact.arguments.len(), self.lint && fact.may_lose_digits());
                let (first, predicate) = firsts.entry(key).or_insert_with(|| {
                    let predicate = fact.predicate();
                    let is_accepted = !self.lint && self.namespace.state().predicates.contains_key(&predicate);
                    ((!is_accepted).then_some(index), predicate)
                });
                if *first != Some(index) {
                    *outcome = Some(Outcome::Clause(Item(fact.id(), predicate.clone(), Kind::Fact, None, None)));
                    followers.extend(first.map(|first| (index, first)));
                }
            }
        });
        self.read_unknown().await?;
        for (index, first) in followers {
            if matches!(self.outcomes[first], Some(Outcome::Fault { .. })) {
                self.outcomes[index] = None;
            }
        }
        self.read_unknown().await
    }

    /// A batch that kills its worker is halved until the one piece to blame is found. That piece
    /// is a fault, so no text on disk can keep the daemon from starting.
    async fn read_unknown(&mut self) -> Result<()> {
        const TRIES: usize = 3;
        let unknown: Vec<usize> = (0..self.outcomes.len()).filter(|&index| self.outcomes[index].is_none()).collect();
        let (mut rest, mut most, mut tries) = (&unknown[..], BATCH_PIECES, 0);
        while !rest.is_empty() {
            let batch = &rest[..self.pieces.batch_length(rest.iter().copied().take(most))];
            let mut worker = empty_worker(self.namespace, if self.lint { "" } else { OWN_CLIENT }).await?;
            match self.read_batch(&mut worker, batch).await {
                Ok(()) => most = BATCH_PIECES.min(most * 2),
                Err(_) if batch.len() > 1 || tries + 1 < TRIES => {
                    (most, tries) = if batch.len() == 1 { (1, tries + 1) } else { (batch.len().div_ceil(2), tries) };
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
        let reply: Parsed = worker.ask(&Request::Read { pieces: &texts, lint: self.lint, scope: Scope::File }).await?;
        for (&index, mut outcome) in batch.iter().zip(reply.items.into_iter().skip(self.operators.len())) {
            if let Outcome::Clause(Item(_, predicate, kind, ..)) = &mut outcome {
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

fn obvious_fault(pieces: &Pieces<'_>, index: usize, limits: &Limits) -> Option<Error> {
    let bytes = pieces.bytes_of(index);
    if std::str::from_utf8(bytes).is_err() && !pieces.pieces[index].is_conflict() {
        let error = Error::new(Code::SyntaxError, "the text is not valid UTF-8 (it may be Windows-1252 or Latin-1)");
        return Some(error.hint("Save the file as UTF-8."));
    }
    if let Some(unfinished) = pieces.pieces[index].unfinished {
        return Some(unfinished.error());
    }
    check_size(limits, bytes.len()).err()
}

/// A worker in a namespace with nothing in it, where a text reads the same whatever the files declare.
pub async fn empty_worker(namespace: &Namespace, client: &str) -> Result<Worker> {
    let pool = &namespace.shared.pool;
    pool.lease(&EmptyNamespace("".into()), pool.writes.enter(client).await?).await
}

struct EmptyNamespace(Arc<str>);

impl Snapshot for EmptyNamespace {
    fn name(&self) -> &Arc<str> {
        &self.0
    }

    fn load_into(&self, pool: &Arc<Pool>) {
        pool.load(&self.0, Revision::ZERO, Vec::new);
    }
}
