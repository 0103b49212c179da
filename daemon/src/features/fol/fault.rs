//! An error that may point into a formula.

use plkb_logic::syntax::{ErrorKind, InputError};
use plkb_proto::{CharacterRange, FolError};

use crate::error::{Code, Error};

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug)]
pub struct Fault {
    error: Error,
    context: String,
    span: Option<CharacterRange>,
}

impl Fault {
    /// For a reply that need not repeat the text, since the caller knows which it is.
    pub fn without_context(self) -> Self {
        Self { context: String::new(), ..self }
    }
}

impl std::borrow::Borrow<Error> for Fault {
    fn borrow(&self) -> &Error {
        &self.error
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, context: String::new(), span: None }
    }
}

impl From<InputError> for Fault {
    fn from(InputError { kind, message, suggestion, context, span }: InputError) -> Self {
        let code = match kind {
            ErrorKind::Syntax => Code::SyntaxError,
            ErrorKind::TooDeep => Code::InputTooLarge,
            ErrorKind::Argument => Code::InvalidArgument,
        };
        let mut error = Error::new(code, message).hint(suggestion);
        (error.line, error.column) = span.map_or((0, 0), |span| (span.line, span.column));
        Self { error, context, span: span.map(|span| CharacterRange { start: span.start, end: span.end }) }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        Error::storage("the file of sessions", cause).into()
    }
}

impl From<Fault> for FolError {
    fn from(Fault { error, context, span }: Fault) -> Self {
        Self { error: Some(error.into()), context, span }
    }
}
