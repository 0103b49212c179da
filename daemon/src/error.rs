//! The one error type of calls: a code for programs, and words for whoever must repair the call.

use std::fmt::{self, Display};
use std::io;

use plkb_common::limits::Limits;
pub use plkb_common::text::excerpt;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs to act on. Callers and Prolog spell it in snake case; docs/tools.md has the meanings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Busy,
    Conflict,
    ConstraintViolation,
    DaemonUnavailable,
    EngineError,
    FileTooLarge,
    InputTooLarge,
    Internal,
    InvalidArgument,
    InvalidDomain,
    InvalidLayer,
    InvalidRuleBaseName,
    LayerReadonly,
    NotFound,
    PathNotAllowed,
    PreconditionFailed,
    QueryError,
    ReservedPredicate,
    ResourceLimit,
    RuleBaseNotFound,
    RuleBaseTooLarge,
    SessionLimit,
    SessionNotFound,
    SkippedClauses,
    SolverMissing,
    StorageError,
    SyntaxError,
    Timeout,
    UndefinedPredicate,
    UnknownTool,
    UnsafeGoal,
    // Only one-off programs give the rest.
    DomainError,
    EvaluationError,
    PermissionError,
    TraceMechanismError,
    TypeError,
    UnboundVariable,
    #[default]
    Unknown,
}

/// Boxed, so that a `Result` stays small.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Report>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    pub code: Code,
    pub detail: String,
    pub hint: String,
    pub line: u32,
    pub column: u32,
    pub argument: String,
    pub max: Option<u64>,
    pub violations: Vec<String>,
    /// The child died before it read the request, so the call had no part in its death.
    #[serde(skip)]
    pub unread: bool,
}

impl Error {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self(Box::new(Report { code, detail: detail.into(), ..Report::default() }))
    }

    pub fn invalid_argument(argument: &str, detail: impl Display) -> Self {
        Self::new(Code::InvalidArgument, format!("{argument}: {detail}")).argument(argument)
    }

    /// `key` is the limit's name in the config file.
    pub fn too_large(what: &str, key: &str, max: u64) -> Self {
        let mut error = Self::new(Code::InputTooLarge, format!("{what} is over the limit of {max} ({key})"));
        error.max = Some(max);
        error.hint("Send it in smaller parts.")
    }

    /// Refuses an argument that asks for more time than any call may have.
    pub fn check_time(argument: &str, milliseconds: u64, limits: &Limits) -> Result<()> {
        let max = limits.max_timeout_ms;
        if milliseconds > max {
            return Err(Self::too_large(argument, "maxTimeoutMs", max).hint("Ask for less time.").argument(argument));
        }
        Ok(())
    }

    /// A file or the journal could not be read or written.
    pub fn storage(what: impl Display, cause: impl Display) -> Self {
        Self::new(Code::StorageError, format!("{what}: {cause}"))
            .hint("Nothing was changed. Check the free space and the permissions of the directory, then try again.")
    }

    /// A child process died, or broke the protocol.
    pub fn engine(cause: impl Display) -> Self {
        Self::new(Code::EngineError, format!("the engine failed: {cause}"))
            .hint("Nothing was lost. Try again; if it repeats, run `plkb doctor`.")
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    pub fn argument(mut self, argument: &str) -> Self {
        self.argument = argument.into();
        self
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code
    }
}

impl std::ops::Deref for Error {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Report {
        &mut self.0
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.detail)
    }
}

impl Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::storage("the journal", cause)
    }
}

impl From<Error> for plkb_proto::Error {
    fn from(error: Error) -> Self {
        let Report { code, detail, hint, line, column, argument, max, violations, .. } = *error.0;
        Self { code: code.to_string(), detail, hint, line, column, argument, max, violations }
    }
}

/// Names the file in an I/O failure.
pub trait InFile<T> {
    fn in_file(self, name: impl Display) -> Result<T>;
}

impl<T> InFile<T> for io::Result<T> {
    fn in_file(self, name: impl Display) -> Result<T> {
        self.map_err(|cause| Error::storage(name, cause))
    }
}
