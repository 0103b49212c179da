//! What a child sends before its reply: one enum for each kind of request that has events.

use plkb_proto::Row;
use serde::Deserialize;

use super::reply::{Explanation, ProgramFault, Rule};
use super::value::{self, Value};

/// For the requests that have none.
#[derive(Deserialize)]
pub enum NoEvent {}

/// The answer to the signal at the deadline, from any request.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum DeadlineEvent {
    Where { hint: Option<String> },
}

#[derive(Deserialize)]
#[serde(try_from = "QueryKeys")]
pub enum QueryEvent {
    Columns(Vec<String>),
    Row(Row),
    Warning(String),
    /// The goal may have to run again with tables, so its rows should be held back.
    Tentative,
    /// It does run again: the rows and the output so far are void.
    Restart,
    /// The hint to give if the goal runs out of time or memory and cannot say where.
    Suspect(String),
    /// How the goal ran.
    Plan(Vec<String>),
}

/// A row has two keys. Serde reads such an enum only by buffering it, which is too slow for a million rows.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct QueryKeys {
    columns: Option<Vec<String>>,
    row: Option<Vec<Value>>,
    constraints: Vec<String>,
    warning: Option<String>,
    tentative: bool,
    restart: bool,
    suspect: Option<String>,
    plan: Option<Vec<String>>,
}

impl TryFrom<QueryKeys> for QueryEvent {
    type Error = &'static str;

    fn try_from(keys: QueryKeys) -> Result<Self, Self::Error> {
        match keys {
            QueryKeys { row: Some(values), constraints, .. } => Ok(Self::Row(value::row(values, constraints))),
            QueryKeys { columns: Some(names), .. } => Ok(Self::Columns(names)),
            QueryKeys { warning: Some(text), .. } => Ok(Self::Warning(text)),
            QueryKeys { suspect: Some(hint), .. } => Ok(Self::Suspect(hint)),
            QueryKeys { plan: Some(lines), .. } => Ok(Self::Plan(lines)),
            QueryKeys { tentative: true, .. } => Ok(Self::Tentative),
            QueryKeys { restart: true, .. } => Ok(Self::Restart),
            _ => Err("an empty event"),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IntegrityEvent {
    /// Comes before each rule, so that one which overruns can be named.
    Checking(Rule),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExplainEvent {
    /// Whether the goal holds, sent before its steps are looked for.
    Settled(Explanation),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum RunEvent {
    Loaded(serde::de::IgnoredAny),
    Columns(Vec<String>),
    Solution { line: String, row: Vec<Value>, constraints: Vec<String>, trace: Option<String> },
    End { more: bool },
    BetterTrace { index: usize, text: String },
    Fault(ProgramFault),
    Warning(ProgramFault),
    Suspect { hint: String },
    Halted(i32),
}
