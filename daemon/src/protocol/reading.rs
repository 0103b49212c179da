//! What the daemon and the reader of a source say. An [`Assignment`] comes first, and then any number of [`Order`]s.

use std::path::PathBuf;

use plkb_common::limits::Limits;
use plkb_readers::Fault;
use plkb_readers::source::{Remarks, Spec, Summary};
use serde::{Deserialize, Serialize};

use crate::clause::ClauseId;

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    /// Of the facts.
    pub name: String,
    /// Absolute, with no link in it.
    pub root: PathBuf,
    pub spec: Spec,
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Looks for faults in a new declaration, and sends no facts.
    TryOut,
    /// Reads what a change to these paths can affect. `None`: any path may have changed.
    Refresh(Option<Vec<String>>),
}

/// Each order is answered with any number of these, of which the last is `Done`.
#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The folders to watch, in place of those before.
    Folders(Vec<String>),
    Starting {
        file: String,
        number: usize,
        total: usize,
    },
    /// The file's facts are other than those last sent. An output frame follows, for [`facts_in`].
    Changed {
        arity: usize,
        remarks: Remarks,
    },
    Failed(Fault),
    Done {
        summary: Summary,
        /// All the selected files, unless they are as before.
        files: Option<Vec<String>>,
    },
}

/// Adds a fact to the body of an output frame.
pub fn write_fact(body: &mut Vec<u8>, line: usize, id: ClauseId, text: &str) {
    body.extend((line as u32).to_le_bytes());
    body.extend(id.0);
    body.extend(text.bytes().chain([b'\n']));
}

/// Each fact's line, id and text, which has no line end.
pub fn facts_in(mut body: &[u8]) -> impl Iterator<Item = (u32, ClauseId, &[u8])> {
    std::iter::from_fn(move || {
        let (line, rest) = body.split_first_chunk()?;
        let (id, rest) = rest.split_first_chunk()?;
        let length = memchr::memchr(b'\n', rest)?;
        body = &rest[length + 1..];
        Some((u32::from_le_bytes(*line), ClauseId(*id), &rest[..length]))
    })
}
