//! The replies to the requests of [`super::Request`].

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::value::Value;
use crate::clause::{Clause, ClauseId, Kind, Predicate};
use crate::error::{Code, Error};

/// A reply that says nothing more.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Done {}

/// A clause in the engine's replies. Its text is absent where the piece that was sent will do.
#[derive(Debug, Deserialize)]
pub struct Item(pub ClauseId, pub Predicate, pub Kind, pub Option<String>);

impl Item {
    pub fn into_clause(self, piece: &str) -> Clause {
        Clause { id: self.0, predicate: self.1, kind: self.2, text: self.3.unwrap_or_else(|| piece.to_owned()) }
    }

    /// As a directive that plkb adds unasked.
    pub fn into_implied(self) -> Clause {
        Clause { kind: Kind::Implied, ..self.into_clause("") }
    }
}

/// What one piece of text turned out to be.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Outcome {
    Clause(Item),
    Fault { error: Error },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parsed {
    pub items: Vec<Outcome>,
    /// The directives that the file needs for `swipl` to read these.
    pub implied: Vec<Item>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shown {
    pub texts: Vec<String>,
}

/// The clauses, in all layers, that a retract pattern takes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Match {
    pub predicate: Predicate,
    pub ids: Vec<ClauseId>,
    pub pattern: String,
    /// The predicate's `:- dynamic` directive.
    pub declaration: Option<Item>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matches {
    pub predicate: Predicate,
    pub matches: Vec<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueryDone {
    pub exhausted: bool,
    /// The predicates that the answer can depend on. `None`: any.
    pub depends: Option<HashSet<Predicate>>,
    #[serde(default)]
    pub indexes: Vec<Index>,
}

/// A large index that a worker built, and that later workers should inherit from the keeper.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub predicate: Predicate,
    pub arguments: Vec<u32>,
}

/// The solution of `require`, the matches of `retract`, and `assert` as in [`Parsed`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Solved {
    pub columns: Vec<String>,
    pub row: Vec<Value>,
    pub retracts: Vec<Match>,
    pub items: Vec<Outcome>,
    pub implied: Vec<Item>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vetted {
    pub warnings: Vec<String>,
    pub shadows: Vec<Shadow>,
}

/// A library predicate that a change would hide.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shadow {
    pub predicate: Predicate,
    /// A name that is free.
    pub suggestion: String,
    pub callers: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: ClauseId,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Violations {
    pub violations: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Survey {
    /// The predicates that an integrity rule can depend on. `None`: any.
    pub watched: Option<HashSet<Predicate>>,
    pub blocked: Vec<Blocked>,
}

impl Survey {
    /// Whether a change to this predicate needs the integrity rules run.
    pub fn must_check(&self, predicate: &Predicate) -> bool {
        predicate.as_str() == "never/1" || self.watches(predicate)
    }

    pub fn watches(&self, predicate: &Predicate) -> bool {
        self.watched.as_ref().is_none_or(|watched| watched.contains(predicate))
    }
}

/// A stored rule or directive that is not in force.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blocked {
    pub id: ClauseId,
    pub detail: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schema {
    pub predicates: Vec<Summary>,
    pub undefined: Vec<Undefined>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Summary {
    pub predicate: Predicate,
    pub name: String,
    pub facts: u64,
    pub rules: u64,
    pub recursive: bool,
}

/// A predicate that rules call and nothing defines.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Undefined {
    pub name: String,
    pub detail: String,
    pub callers: Vec<ClauseId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Explanation {
    pub holds: bool,
    /// Each comes before those that it rests on.
    pub steps: Vec<Line>,
    pub attempts: Vec<Tried>,
    pub near: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// One step of an explanation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub depth: u32,
    pub goal: String,
    pub by: String,
    pub id: Option<ClauseId>,
    pub remark: Option<String>,
    #[serde(default)]
    pub elided: bool,
}

/// A rule that might have proved the goal, and where it failed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tried {
    pub rule: String,
    pub id: Option<ClauseId>,
    pub failed_at: String,
}

/// One round of an interview: a question, or else the rows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    pub columns: Vec<String>,
    pub question: Option<Question>,
    #[serde(default)]
    pub rows: Vec<Solution>,
    pub explanation: Option<Explanation>,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub id: String,
    pub text: String,
    pub form: String,
    pub choices: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Solution {
    pub row: Vec<Value>,
    pub constraints: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    pub tools: Vec<Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// Each key, and whether it takes a number.
    pub inputs: Vec<(String, bool)>,
    pub outputs: Vec<String>,
    pub asks: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    pub fields: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    /// A directive has none.
    pub names: Vec<Option<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SyntaxCheck {
    pub fault: Option<ProgramFault>,
}

/// An error or a warning of SWI-Prolog's, placed in the text of a one-off program.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProgramFault {
    pub category: Code,
    pub message: String,
    pub explanation: String,
    pub line: u32,
    pub column: u32,
    pub rule_base: Option<String>,
    pub predicate: Option<String>,
    pub in_query: bool,
}

/// A refusal that a child's Rust gives in Prolog's place. The process is not used again.
#[derive(Serialize)]
pub struct Fatal<'a> {
    retire: bool,
    error: FatalError<'a>,
}

#[derive(Serialize)]
struct FatalError<'a> {
    code: Code,
    detail: &'a str,
    hint: &'a str,
}

impl Fatal<'_> {
    pub fn json(code: Code, detail: &str, hint: &str) -> Vec<u8> {
        serde_json::to_vec(&Fatal { retire: true, error: FatalError { code, detail, hint } }).unwrap_or_default()
    }
}
