//! What a tool gives back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Outcome};

/// A tool's JSON object, and what the MCP server and the command line need to know about it.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The object that the caller sees.
    pub body: Value,
    /// For the command's exit status.
    pub outcome: Outcome,
    /// Set if the call failed, for MCP's `isError` and for showing it to a person.
    pub error: Option<Error>,
    /// What the tool needs to know before it can go on. See [`Reply::asking`].
    pub question: Option<Question>,
}

/// A question for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// Goes back with the answer.
    pub id: String,
    /// What the user reads.
    pub text: String,
    /// What they may answer.
    pub form: AnswerForm,
}

/// The answers that a question takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AnswerForm {
    /// One of these.
    Choice(Vec<String>),
    /// A number.
    Number,
    /// Any text.
    Text,
}

impl Reply {
    /// A success. `body` must be an object.
    pub fn new(body: Value) -> Self {
        Self { body, outcome: Outcome::Yes, error: None, question: None }
    }

    /// A failure whose object says more than the error alone, or has another shape.
    pub fn failure(body: Value, mut error: Error) -> Self {
        let warnings = std::mem::take(&mut error.warnings);
        Self { body, outcome: error.outcome(), error: Some(error), question: None }.warn(warnings)
    }

    /// Sets the outcome, as for an answer of "no".
    pub fn with_outcome(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    /// Adds a key, unless the value is null, false, or an empty string or list.
    pub fn with_any(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if !(value.is_null() || value == false || value == "" || value.as_array().is_some_and(Vec::is_empty)) {
            self.body[key] = value;
        }
        self
    }

    /// Adds to `warnings`.
    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        for warning in warnings {
            match &mut self.body["warnings"] {
                Value::Array(all) => all.push(warning.into()),
                absent => *absent = vec![warning].into(),
            }
        }
        self
    }

    /// Marks the reply as a question. A host that cannot ask gets the body as it is.
    ///
    /// For one that can, the MCP server asks the user and calls the tool again, with `answers` set to the body's
    /// `answers` and one more `{"id", "answer"}`. If the user declines, it replies with the status `stopped`.
    pub fn asking(self, question: Question) -> Self {
        Self { question: Some(question), ..self }
    }

    /// The body's warnings.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.body["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::failure(error.to_json(), error)
    }
}

impl AnswerForm {
    /// The answer as the tool should get it, if it is one that the question takes.
    pub fn accept(&self, answer: &str) -> Option<String> {
        let trimmed = answer.trim();
        match self {
            Self::Choice(choices) => {
                let exact = choices.iter().find(|choice| *choice == answer);
                exact.or_else(|| choices.iter().find(|choice| choice.to_lowercase() == trimmed.to_lowercase())).cloned()
            }
            Self::Number => trimmed.parse::<serde_json::Number>().ok()?.as_f64().map(|_| trimmed.into()),
            Self::Text => Some(answer.into()),
        }
    }
}
