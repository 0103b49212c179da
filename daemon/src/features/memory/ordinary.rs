//! The facts of the layers that are not typed, such as `port(api, 8080)`. Searches find them too.

use std::borrow::Cow;
use std::collections::HashSet;

use plkb_common::limits::MAX_EMBEDDED_ROWS;
use rusqlite::params;

use super::index::{Index, Result, Stored};
use super::mirror::is_ordinary;
use super::shape::{self, Handle};
use crate::clause::ClauseId;
use crate::os::heap::MANY_CLAUSES;
use crate::store::document::{Document, Entry};
use crate::store::layer::LayerFile;
use crate::store::state::State;

/// Ordinary facts are numbered upward from here, since the full-text index is slow to take them in any other order.
const BEFORE_FIRST: i64 = -(1 << 34);

/// What the index needs of an ordinary fact.
pub struct Found {
    text: String,
    /// The rows of a large table differ in their values, not in their meaning, and would take hours to embed.
    by_meaning: bool,
}

/// The files that are not a source's. Those can be many, and sort in the middle, so this reads from both ends.
pub fn layer_files(state: &State) -> impl Iterator<Item = (&LayerFile, &Document)> {
    let before = state.files.iter().take_while(|(file, _)| !file.is_of_source() && !file.is_agent_or_session());
    before.chain(state.files.iter().rev().take_while(|(file, _)| file.is_agent_or_session()))
}

fn entries(state: &State) -> impl Iterator<Item = (&Document, &Entry)> {
    let all = layer_files(state).flat_map(|(_, document)| document.entries().map(move |entry| (document, entry)));
    all.filter(|(_, entry)| is_ordinary(&entry.predicate, entry.kind))
}

pub fn all(state: &State) -> Vec<ClauseId> {
    entries(state).map(|(_, entry)| entry.id).collect()
}

pub fn find(state: &State, id: ClauseId) -> Option<Found> {
    let (document, entry) =
        layer_files(state).find_map(|(_, document)| Some((document, document.copies(id).next()?)))?;
    let count: usize = layer_files(state).map(|(file, _)| state.count(&entry.predicate, file)).sum();
    is_ordinary(&entry.predicate, entry.kind)
        .then(|| Found { text: document.text_of(entry).into(), by_meaning: count <= MAX_EMBEDDED_ROWS })
}

/// The ordinary facts with these handles. They come from the state, since the index has none until someone searches.
pub fn with_handles(state: &State, handles: &[String]) -> Vec<Stored> {
    let start = |handle: &String| u64::from_str_radix(handle.get(..16)?, 16).ok().map(u64::swap_bytes);
    let (starts, mut wanted): (HashSet<_>, HashSet<_>) =
        handles.iter().filter_map(|handle| Some((start(handle)?, handle.as_str()))).unzip();
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut is_wanted = |id: ClauseId| starts.contains(&id.short()) && wanted.remove(Handle::from(id).0.as_str());
    let found = entries(state).filter(|(_, entry)| is_wanted(entry.id));
    found.map(|(document, entry)| stored(entry.id, document.text_of(entry).into())).collect()
}

/// The facts that are only in the index, and those of `present` that are not in it, as a backlog.
pub fn differences(index: &Index, mut present: Vec<ClauseId>) -> Result<Vec<ClauseId>> {
    // Sorted lists, since a hash set of a million would take twice the memory.
    let known: Vec<ClauseId> = index.rows("select id from ordinary order by id", [], |row| row.get(0))?;
    let mut stays = vec![false; known.len()];
    present.retain(|id| known.binary_search(id).map(|place| stays[place] = true).is_err());
    if present.len() > MANY_CLAUSES {
        // In the order of the files, each turn would rewrite most pages of the index of ids.
        present.sort_unstable();
    }
    present.reverse();
    present.extend(known.into_iter().zip(stays).filter(|(_, stays)| !stays).map(|(id, _)| id));
    Ok(present)
}

fn stored(id: ClauseId, text: String) -> Stored {
    Stored { id: Some(id), main: id, fact: shape::ordinary_fact(id, text) }
}

impl Index {
    pub(super) fn ordinary(&self, number: i64) -> Result<Stored> {
        self.row("select id, text from ordinary where number = ?", [number], |row| Ok(stored(row.get(0)?, row.get(1)?)))
    }

    /// Adds those that were found, and removes the others.
    pub fn update_ordinary(&self, facts: Vec<(ClauseId, Option<Found>)>) -> Result<()> {
        let mut number: i64 =
            self.row("select coalesce(max(number), ?) from ordinary", [BEFORE_FIRST], |row| row.get(0))?;
        for (id, found) in facts {
            let Some(Found { text, by_meaning }) = found else {
                self.remove_ordinary(id)?;
                continue;
            };
            if self.run("insert or ignore into ordinary values (?, ?, ?)", params![number + 1, id, text])? > 0 {
                number += 1;
                self.add_to_search(number, &unescaped(&text), by_meaning)?;
            }
        }
        Ok(())
    }

    pub fn remove_ordinary(&self, id: ClauseId) -> Result<()> {
        let gone = self.rows("delete from ordinary where id = ? returning number", [id], |row| row.get(0))?;
        gone.into_iter().try_for_each(|number| self.remove_from_search(number))
    }
}

/// In a clause's text, the letter of an escape such as `\n` would join the next word.
pub fn unescaped(clause: &str) -> Cow<'_, str> {
    if !clause.contains('\\') {
        return clause.into();
    }
    let spaced = |part: &str| part.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ");
    clause.split("\\\\").map(spaced).collect::<Vec<_>>().join("\\").into()
}
