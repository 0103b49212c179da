//! Why a file cannot be read.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{detail}")]
pub struct Fault {
    pub kind: FaultKind,
    /// From 1. It is 0 if the fault has no one place.
    pub line: usize,
    /// Names neither the file nor the line.
    pub detail: String,
    pub hint: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FaultKind {
    /// The file is not what its format or the source's options say.
    Malformed,
    /// It passes one of the limits.
    TooLarge,
    Missing,
    Unreadable,
    /// A link leads out of the root.
    OutsideRoot,
}

impl Fault {
    pub fn new(kind: FaultKind, detail: impl Into<String>) -> Self {
        Self { kind, line: 0, detail: detail.into(), hint: String::new() }
    }

    pub fn malformed(line: usize, detail: impl Into<String>) -> Self {
        Self { line, ..Self::new(FaultKind::Malformed, detail) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }
}

impl From<plkb_common::text::NotUnicode> for Fault {
    fn from(cause: plkb_common::text::NotUnicode) -> Self {
        Self::malformed(cause.line, format!("this is not valid {}", cause.encoding)).hint("Save the file as UTF-8.")
    }
}
