//! Why input was refused, where, and what to send instead.

use std::ops::Range;

/// Input that cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct InputError {
    pub kind: ErrorKind,
    pub message: String,
    pub suggestion: String,
    /// The text that `span` counts in.
    pub context: String,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    TooDeep,
    Argument,
}

/// A place in a text, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// From 0.
    pub start: u32,
    /// From 0, and past the last character.
    pub end: u32,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

impl Span {
    pub(crate) fn of(text: &str, bytes: Range<usize>) -> Self {
        let count = |part: &str| part.chars().count() as u32;
        let before = &text[..bytes.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self {
            start: count(before),
            end: count(&text[..bytes.end]),
            line: before.matches('\n').count() as u32 + 1,
            column: count(&before[line_start..]) + 1,
        }
    }
}

impl InputError {
    pub(crate) fn at(text: &str, bytes: Range<usize>, message: impl Into<String>, advice: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Syntax,
            message: message.into(),
            suggestion: advice.into(),
            context: text.to_owned(),
            span: Some(Span::of(text, bytes)),
        }
    }

    pub(crate) fn too_deep(text: &str, bytes: Range<usize>, max_nesting: usize) -> Self {
        let message = format!("The formula nests deeper than the limit of {max_nesting} (maxNesting).");
        let advice = "Split it into several premises, or name its parts: part <-> (…).";
        Self { kind: ErrorKind::TooDeep, ..Self::at(text, bytes, message, advice) }
    }

    pub(crate) fn argument(message: impl Into<String>, suggestion: impl Into<String>) -> Self {
        let (message, suggestion) = (message.into(), suggestion.into());
        Self { kind: ErrorKind::Argument, message, suggestion, context: String::new(), span: None }
    }

    /// Says which of a call's formulas is at fault.
    pub(crate) fn within(mut self, label: &str) -> Self {
        self.message = format!("In {label}: {}", self.message);
        self
    }
}

/// The start of a text that may be too long to repeat.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
