//! The replies to the requests of [`super::Request`].

use std::collections::HashSet;
use std::sync::Arc;

use plkb_readers::source::Spec;
use serde::{Deserialize, Serialize};

use super::value::Value;
use crate::clause::{Clause, ClauseId, Kind, Mark, Predicate};
use crate::error::{Code, Error};

/// Declares each as a public struct with public fields, which refuses a key that it does not know.
macro_rules! replies {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name { $($(#[$attribute])* pub $field: $type),* }
    )*};
}

replies! {
    /// A reply that says nothing more.
    Done {}
    Parsed {
        items: Vec<Outcome>,
        /// The directives that the file needs for `swipl` to read these.
        implied: Vec<Item>,
        warnings: Vec<String>,
    }
    Shown { texts: Vec<String> }
    /// The clauses, in all layers, that a retract pattern takes.
    Match {
        predicate: Predicate,
        ids: Vec<ClauseId>,
        pattern: String,
        /// The predicate's `:- dynamic` directive.
        declaration: Option<Item>,
    }
    Matches { predicate: Predicate, matches: Vec<bool> }
    Described { directives: Vec<Description> }
    /// A directive: the predicates that it names, and whether clauses would answer differently without it.
    Description { predicates: Vec<Predicate>, changes_meaning: bool }
    Renamed {
        from: Predicate,
        to: Predicate,
        /// `None` for a piece that stays as it is.
        texts: Vec<Option<String>>,
        warnings: Vec<String>,
    }
    SameHeads { same: Vec<bool> }
    QueryDone {
        exhausted: bool,
        /// The predicates that the answer can depend on. `None`: any.
        depends: Option<HashSet<Predicate>>,
        #[serde(default)]
        indexes: Vec<Index>,
    }
    /// The solution of `require`, the matches of `retract`, and `assert` as in [`Parsed`].
    Solved {
        columns: Vec<String>,
        row: Vec<Value>,
        /// How many solutions the lists below are for, one after another.
        solutions: u64,
        retracts: Vec<Match>,
        items: Vec<Outcome>,
        implied: Vec<Item>,
        warnings: Vec<String>,
    }
    Vetted { warnings: Vec<String>, shadows: Vec<Shadow> }
    /// A library predicate that a change would hide.
    Shadow {
        predicate: Predicate,
        /// A name that is free.
        suggestion: String,
        callers: Vec<Rule>,
    }
    Rule { id: ClauseId, text: String }
    Violations { violations: Vec<String>, #[serde(default)] warnings: Vec<String> }
    Survey {
        /// The predicates that an integrity rule can depend on. `None`: any.
        watched: Option<HashSet<Predicate>>,
        rules: Vec<IntegrityRule>,
        blocked: Vec<Blocked>,
    }
    IntegrityRule {
        id: ClauseId,
        /// `None`: any predicate.
        reads: Option<HashSet<Predicate>>,
    }
    Reach {
        /// The goal has no variable to show.
        is_yes_or_no: bool,
        /// `None`: any predicate.
        depends: Option<HashSet<Predicate>>,
    }
    /// A stored rule or directive that is not in force.
    Blocked { id: ClauseId, detail: String }
    Schema { predicates: Vec<Summary>, undefined: Vec<Undefined> }
    Summary { predicate: Predicate, name: String, facts: u64, rules: u64, recursive: bool, uses: Vec<String> }
    /// A predicate that rules call and nothing defines.
    Undefined { name: String, detail: String, callers: Vec<ClauseId> }
    Declarations { sources: Vec<Option<Declared>> }
    /// What a source's directive says.
    #[derive(Debug, PartialEq)]
    Declared { name: String, root: Option<String>, spec: Spec }
    Completed { item: Item }
    Answers {
        text: String,
        /// A goal that calls the predicate.
        goal: String,
        warnings: Vec<String>,
    }
    Audited { violations: Vec<Found>, total: u64, warnings: Vec<String> }
    /// A violation, with the clauses of its proof in order.
    Found { what: String, facts: Vec<ClauseId>, rules: Vec<ClauseId> }
    TestItems { items: Vec<TestItem> }
    Tested {
        /// How the test failed, if it did.
        failure: Option<String>,
        explanation: Option<Explanation>,
        /// The rules that its proofs used.
        rules: Vec<ClauseId>,
        warnings: Vec<String>,
    }
    Explanation {
        holds: bool,
        /// Each comes before those that it rests on.
        steps: Vec<Line>,
        attempts: Vec<Tried>,
        near: Vec<String>,
        #[serde(default)]
        warnings: Vec<String>,
    }
    /// One step of an explanation.
    Line {
        depth: u32,
        goal: String,
        by: String,
        id: Option<ClauseId>,
        remark: Option<String>,
        #[serde(default)]
        elided: bool,
    }
    /// A rule that might have proved the goal, and where it failed.
    Tried { rule: String, id: Option<ClauseId>, failed_at: String }
    /// One round of an interview: a question, or else the rows.
    Round {
        columns: Vec<String>,
        /// The predicates that the goal can depend on. `None`: any.
        depends: Option<HashSet<Predicate>>,
        question: Option<Question>,
        #[serde(default)]
        rows: Vec<Solution>,
        explanation: Option<Explanation>,
        warnings: Vec<String>,
    }
    Question { id: String, text: String, form: String, choices: Vec<String> }
    Solution { row: Vec<Value>, constraints: Vec<String> }
    Published { tools: Vec<Tool> }
    Tool {
        name: String,
        description: String,
        /// Each key, and whether it takes a number.
        inputs: Vec<(String, bool)>,
        outputs: Vec<String>,
        asks: bool,
    }
    Fields { fields: Vec<Vec<Value>> }
    Names {
        /// A directive has none.
        names: Vec<Option<String>>,
    }
    SyntaxCheck { fault: Option<ProgramFault> }
}

/// A clause in the engine's replies. Its text is absent where the piece that was sent will do.
#[derive(Debug, Deserialize)]
pub struct Item(pub ClauseId, pub Predicate, pub Kind, pub Option<String>, #[serde(default)] pub Option<Arc<Mark>>);

impl Item {
    pub fn into_clause(self, piece: &str) -> Clause {
        Clause {
            id: self.0,
            predicate: self.1,
            kind: self.2,
            text: self.3.unwrap_or_else(|| piece.to_owned()),
            mark: self.4,
        }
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

/// One clause of a file of tests.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum TestItem {
    Test {
        name: String,
        goal: String,
        assume: Vec<String>,
        without: Vec<String>,
        blocked: Option<String>,
    },
    /// `begin_tests` gives the name, and `end_tests` an empty one.
    Unit(String),
    /// A clause that the file's tests can use.
    Helper(String),
    /// A directive with nothing to do here.
    Ignored,
    Error(Error),
}

/// A large index that a worker built, and that later workers should inherit from the keeper.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub predicate: Predicate,
    pub arguments: Vec<u32>,
}

impl IntegrityRule {
    pub fn reads(&self, predicate: &Predicate) -> bool {
        self.reads.as_ref().is_none_or(|reads| reads.contains(predicate))
    }
}

impl Survey {
    /// Whether a change to this predicate needs the integrity rules run.
    pub fn must_check(&self, predicate: &Predicate) -> bool {
        predicate.is_integrity_rule() || self.watched.as_ref().is_none_or(|watched| watched.contains(predicate))
    }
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
pub fn fatal(code: Code, detail: &str, hint: &str) -> Vec<u8> {
    serde_json::json!({"retire": true, "error": {"code": code, "detail": detail, "hint": hint}}).to_string().into()
}
