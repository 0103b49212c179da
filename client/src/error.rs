//! Errors. Those of the daemon and those of the client have one shape.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde_json::{Map, Value, json};

use crate::proto;

/// The result of anything in this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused or cut short. It dereferences to [`proto::Error`], for `code`, `detail` and the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    fields: Box<proto::Error>,
    /// What the daemon warned of in the same reply.
    pub warnings: Vec<String>,
}

/// How a call ended. The number is the command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// Done; there is a solution, a proof or a model.
    Yes = 0,
    /// There is none, or a precondition failed.
    No = 1,
    /// Bad input, or not allowed.
    Refused = 2,
    /// Time or another resource ran out.
    Limit = 3,
    /// No daemon answered.
    NoDaemon = 4,
}

impl Outcome {
    /// [`Outcome::Yes`] or [`Outcome::No`].
    pub fn of(found: bool) -> Self {
        if found { Self::Yes } else { Self::No }
    }
}

impl Error {
    /// An error with a stable `code`, and a `detail` that says what is wrong and where.
    pub fn new(code: &str, detail: impl Into<String>) -> Self {
        proto::Error { code: code.into(), detail: detail.into(), ..Default::default() }.into()
    }

    /// `invalid_argument`. The detail should name the argument.
    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new("invalid_argument", detail)
    }

    pub(crate) fn unavailable(detail: impl Into<String>) -> Self {
        Self::new("daemon_unavailable", detail)
    }

    /// `input_too_large`, naming the config key of the limit.
    pub fn too_large(what: &str, max: u64, key: &str) -> Self {
        let mut error = Self::new("input_too_large", format!("{what} is over the limit of {max} bytes ({key})"));
        error.max = Some(max);
        error
    }

    /// A failure to read or write a file of the user's.
    pub fn io(path: &std::path::Path, cause: &std::io::Error) -> Self {
        let code = if cause.kind() == std::io::ErrorKind::NotFound { "not_found" } else { "io_error" };
        Self::new(code, format!("{}: {cause}", path.display()))
    }

    /// Adds what to do instead.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Turns the `error` field of a reply into `Err`, and moves the reply's warnings into it.
    pub fn check(error: &mut Option<proto::Error>, warnings: &mut Vec<String>) -> Result<()> {
        match error.take() {
            Some(error) => Err(Self { fields: Box::new(error), warnings: std::mem::take(warnings) }),
            None => Ok(()),
        }
    }

    /// The kind of failure that the code stands for.
    pub fn outcome(&self) -> Outcome {
        match self.code.as_str() {
            "precondition_failed" => Outcome::No,
            "timeout" | "resource_limit" | "busy" => Outcome::Limit,
            "daemon_unavailable" => Outcome::NoDaemon,
            _ => Outcome::Refused,
        }
    }

    /// The usual JSON form, without the fields that are unset.
    pub fn to_json(&self) -> Value {
        let fields = [
            ("error", json!(self.code), true),
            ("detail", json!(self.detail), true),
            ("hint", json!(self.hint), !self.hint.is_empty()),
            ("argument", json!(self.argument), !self.argument.is_empty()),
            ("line", json!(self.line), self.line > 0),
            ("column", json!(self.column), self.column > 0),
            ("max", json!(self.max), self.max.is_some()),
            ("violations", json!(self.violations), !self.violations.is_empty()),
        ];
        let set = fields.into_iter().filter(|field| field.2).map(|(key, value, _)| (key.to_owned(), value));
        Map::from_iter(set).into()
    }
}

impl From<proto::Error> for Error {
    fn from(fields: proto::Error) -> Self {
        Self { fields: Box::new(fields), warnings: Vec::new() }
    }
}

impl Deref for Error {
    type Target = proto::Error;

    fn deref(&self) -> &proto::Error {
        &self.fields
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut proto::Error {
        &mut self.fields
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.code, self.detail)?;
        if !self.hint.is_empty() {
            write!(out, " ({})", self.hint)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
