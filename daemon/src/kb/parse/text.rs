//! Reads a caller's text into clauses. It is refused at its first fault.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use plkb_common::limits::Limits;
use plkb_common::warnings;
use tokio::task::block_in_place;

use crate::clause::mark::LAPSE_START;
use crate::clause::plain::{Argument, PlainFact};
use crate::clause::{Clause, Kind, Predicate};
use crate::engine::Worker;
use crate::error::{Error, Result};
use crate::kb::namespace::Namespace;
use crate::protocol::reply::{Done, Item, Outcome, Parsed};
use crate::protocol::request::Scope;
use crate::protocol::{Bind, Request};
use crate::store::layer::LayerFile;
use crate::store::split::{Piece, line_start, split};

pub const BATCH_PIECES: usize = 5_000;
const BATCH_BYTES: usize = 1 << 20;
/// A text this short is read on the runtime's own thread without holding up other calls.
pub const SHORT_BYTES: usize = 16 << 10;
const MAX_WARNINGS: usize = 20;

/// How to read a caller's clauses.
#[derive(Default)]
pub struct ReadOptions {
    pub bind: Bind,
    pub strings_as_atoms: bool,
}

/// A caller's clauses, written for one file.
#[derive(Default)]
pub struct Clauses {
    /// Any directives that they need in that file come first.
    pub clauses: Vec<Clause>,
    pub warnings: Vec<String>,
}

/// A text in pieces.
pub struct Pieces<'a> {
    pub text: &'a [u8],
    pub pieces: Vec<Piece>,
}

impl<'a> Pieces<'a> {
    /// A caller's text, whose last period is optional.
    pub fn of_argument(text: &'a str, argument: &str, limits: &Limits) -> Result<Self> {
        let mut pieces = Self { text: text.as_bytes(), pieces: split(text.as_bytes()) };
        // A client that joins clauses adds a period on a new line after a comment, which may hide one.
        pieces.pieces.retain(|piece| piece.end != piece.start + 1 || !text[..piece.end].ends_with("\n."));
        if pieces.pieces.is_empty() {
            return Err(
                Error::invalid_argument(argument, "it holds no clause").hint("Send a clause, such as likes(ann, tea).")
            );
        }
        for (index, piece) in pieces.pieces.iter().enumerate() {
            let conflict = piece.unfinished.filter(|_| piece.is_conflict());
            (conflict.map_or_else(|| check_size(limits, piece.end - piece.start), |it| Err(it.error())))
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
    pub fn text_of(&self, index: usize) -> Cow<'a, str> {
        let text = String::from_utf8_lossy(self.bytes_of(index));
        if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
    }

    pub fn bytes_of(&self, index: usize) -> &'a [u8] {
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
    pub fn batch_length(&self, indexes: impl Iterator<Item = usize>) -> usize {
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
    pub fn add_parsed(&mut self, reply: Parsed, locate: impl Fn(usize, Error) -> Error) -> Result<()> {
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

/// The clauses of a caller's short text, if it needs no engine: all are plain facts of known predicates.
pub fn read_plain(namespace: &Namespace, text: &str, options: &ReadOptions) -> Option<Clauses> {
    let pieces =
        Pieces::of_argument(Some(text).filter(|_| text.len() <= SHORT_BYTES)?, "", &namespace.shared.limits).ok()?;
    Some(Clauses {
        clauses: plain_clauses(namespace, &pieces.texts(0..pieces.len()), options, None, &mut HashSet::new())?,
        warnings: Vec::new(),
    })
}

/// `before` is a clause that the engine has just accepted. `linted` has the predicates of which the engine
/// has seen a number that may lose digits.
fn plain_clauses(
    namespace: &Namespace,
    texts: &[Cow<'_, str>],
    options: &ReadOptions,
    before: Option<&Clause>,
    linted: &mut HashSet<Predicate>,
) -> Option<Vec<Clause>> {
    let state = namespace.state();
    let read = |text: &Cow<'_, str>| {
        let fact = plain_fact(namespace, text).filter(|_| options.bind.is_empty())?;
        if options.strings_as_atoms && fact.has(&|it| matches!(it, Argument::String(_))) {
            return None;
        }
        let predicate = fact.predicate();
        if fact.may_lose_digits() && linted.insert(predicate.clone()) {
            return None;
        }
        let known = state.predicates.get_key_value(&predicate).map(|(known, _)| known);
        Some(fact.clause(known.or(before.map(|it| &it.predicate).filter(|it| **it == predicate))?.clone()))
    };
    texts.iter().map(read).collect()
}

/// Reads a caller's text for `file`, and adds it to `into`.
pub async fn read_clauses(
    namespace: &Namespace,
    worker: &mut Worker,
    file: &LayerFile,
    (argument, text): (&str, &str),
    options: &ReadOptions,
    into: &mut Clauses,
) -> Result<()> {
    let pieces = Pieces::of_argument(text, argument, &namespace.shared.limits)?;
    let (mut first, mut linted) = (0, HashSet::new());
    while first < pieces.len() {
        let end = first + pieces.batch_length(first..pieces.len());
        let texts = pieces.texts(first..end);
        let plain = (first > 0)
            .then(|| block_in_place(|| plain_clauses(namespace, &texts, options, into.clauses.last(), &mut linted)));
        if let Some(plain) = plain.flatten() {
            into.clauses.extend(plain);
            first = end;
            continue;
        }
        let mut operators = operators_of(namespace, file);
        operators
            .extend(into.clauses.iter().filter(|it| declares_operators(it.kind, &it.text)).map(|it| it.text.clone()));
        let scope =
            Scope::Call { bind: &options.bind, strings_as_atoms: options.strings_as_atoms, operators: &operators };
        let reply = worker.ask(&Request::Read { pieces: &texts, lint: true, scope }).await?;
        into.add_parsed(reply, |index, error| pieces.locate(first + index, error).argument(argument))?;
        first = end;
    }
    Ok(())
}

/// Refuses a name of `bind` that is a variable of none of these texts. Each text comes with its argument's name.
pub async fn check_bind(
    namespace: &Namespace,
    worker: &mut Worker,
    bind: &Bind,
    texts: &[(String, &str)],
) -> Result<()> {
    if bind.is_empty() {
        return Ok(());
    }
    let mut likely = Vec::new();
    for (argument, text) in texts {
        let pieces = Pieces::of_argument(text, argument, &namespace.shared.limits)?;
        // The first piece goes in any case, so that the error can list its variables.
        let wanted = (0..pieces.len()).filter(|&index| index == 0 || bind.occurs_in(&pieces.text_of(index)));
        likely.extend(wanted.map(|index| pieces.text_of(index)));
    }
    worker.ask::<Done>(&Request::CheckBind { texts: &likely, bind }).await.map(drop)
}

/// The directives of a file that change how it reads.
pub fn operators_of(namespace: &Namespace, file: &LayerFile) -> Vec<String> {
    let state = namespace.state();
    let document = state.document(file);
    let texts = document.directives().map(|entry| (entry.kind, document.text_of(entry)));
    texts.filter(|(kind, text)| declares_operators(*kind, text)).map(|(_, text)| text.into_owned()).collect()
}

/// A fact that needs no engine to read it, once the engine has accepted its predicate.
pub fn plain_fact<'a>(namespace: &Namespace, text: &'a str) -> Option<PlainFact<'a>> {
    PlainFact::parse_within(text, namespace.shared.limits.max_nesting)
        .filter(|fact| namespace.shared.extensions.declaration(fact.name).is_none())
}

pub fn check_size(limits: &Limits, bytes: usize) -> Result<()> {
    if bytes as u64 > limits.max_term_bytes {
        return Err(Error::too_large(&format!("a term of {bytes} bytes"), "maxTermBytes", limits.max_term_bytes));
    }
    Ok(())
}

/// May say yes wrongly, which only costs time.
pub fn declares_operators(kind: Kind, text: &str) -> bool {
    kind.is_directive()
        && !text.starts_with(LAPSE_START)
        && ["op(", "module", "ensure_loaded"].iter().any(|word| text.contains(word))
}

/// Adds those that are new, up to a limit.
pub fn add_warnings(kept: &mut Vec<String>, more: Vec<String>) {
    let earlier = std::mem::take(kept);
    let mut seen = HashSet::new();
    *kept = warnings::limited(earlier.into_iter().chain(more).filter(|it| seen.insert(it.clone())), MAX_WARNINGS);
}
