//! Every request that a child serves.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::Serialize;

use super::bind::Bind;
use super::frame;
use super::reply::Index;
use super::step::Step;
use crate::clause::{ClauseId, Predicate};

/// Each names the type of its reply, which is in [`super::reply`].
#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request<'a> {
    /// Makes the request's steps permanent: `Done`.
    Apply,
    /// Builds the indexes that a worker needed: `Done`.
    Index { indexes: &'a [Index] },
    /// Turns texts into clauses: `Parsed`.
    Read {
        pieces: &'a [Cow<'a, str>],
        lint: bool,
        #[serde(flatten)]
        scope: Scope<'a>,
    },
    /// Refuses a name of `bind` that is a variable of none of the texts: `Done`. A request that holds all its texts
    /// checks that itself.
    CheckBind { texts: &'a [Cow<'a, str>], bind: &'a Bind },
    /// Lays clauses out for a listing: `Shown`.
    Show { texts: &'a [String] },
    /// Finds the stored clauses that a retract pattern takes: `Match`.
    Find { pattern: &'a str, bind: &'a Bind },
    /// The same, but only the first few, in the order that they are tried.
    FindFirst { pattern: &'a str, limit: u64 },
    /// Says what each directive is about: `Described`.
    Describe { texts: Vec<&'a str> },
    /// Gives a predicate another name in pieces of a file that declares `operators`: `Renamed`.
    Rename { from: &'a str, to: &'a str, pieces: &'a [String], operators: &'a [String] },
    /// Says which of these clauses a pattern takes: `Matches`.
    Match { pattern: &'a str, texts: &'a [&'a str] },
    /// Says which of `others` have a head that unifies with that of one of `rules`: `SameHeads`.
    SameHeads { rules: Vec<&'a str>, others: Vec<&'a str> },
    /// Runs a goal, whose rows come as events: `QueryDone`.
    Query {
        goal: &'a str,
        bind: &'a Bind,
        strings_as_atoms: bool,
        /// 0 for none.
        limit: u64,
        offset: u64,
        values_as_text: bool,
        strict_negation: bool,
        want_depends: bool,
        plan: bool,
    },
    /// Solves `require`, and works out what a transaction removes and adds: `Solved`.
    Transact {
        require: &'a str,
        retract: &'a [String],
        assert: &'a [Cow<'a, str>],
        bind: &'a Bind,
        operators: &'a [String],
        values_as_text: bool,
        all: bool,
    },
    /// Checks new rules and names against the other clauses: `Vetted`.
    Vet { change: &'a [Step], added: Vec<&'a str>, defined: BTreeSet<&'a Predicate> },
    /// Runs the integrity rules on a change: `Violations`.
    Integrity {
        change: &'a [Step],
        skip: &'a [ClauseId],
        throwing: &'a [(ClauseId, String)],
        peers: &'a [Vec<ClauseId>],
    },
    /// Runs the integrity rules, or `only` some, on the clauses as they are: `Violations`.
    Violations { only: Option<&'a [ClauseId]>, skip: &'a [ClauseId], is_gate: bool },
    /// Says what a goal can depend on, without running it: `Reach`.
    Reach { condition: &'a str, bind: &'a Bind },
    /// Looks at the rules as a whole: `Survey`.
    Survey,
    /// Lists the predicates: `Schema`.
    Schema,
    /// Says which of these directives declare a source, and what each says: `Declarations`.
    Declarations { texts: &'a [&'a str] },
    /// Writes a source's directive with more options: `Completed`.
    CompleteSource { text: &'a str, root: Option<&'a str>, columns: &'a [String] },
    /// Writes a predicate's answers as a program: `Answers`.
    Answers { predicate: &'a str },
    /// Finds what is wrong, by a goal or else by violation/1 and never/1: `Audited`.
    Audit { goal: Option<&'a str>, limit: u64, seconds: f64 },
    /// Says what each clause of a file of tests is: `TestItems`.
    ReadTests { pieces: &'a [Cow<'a, str>] },
    /// Runs one test: `Tested`.
    RunTest { text: &'a str, coverage: bool, seconds: f64 },
    /// Says why a goal holds or fails: `Explanation`.
    Explain {
        goal: &'a str,
        bind: &'a Bind,
        strict_negation: bool,
        #[serde(flatten)]
        bounds: ProofBounds,
    },
    /// Runs a goal as far as the next question for the user: `Round`.
    Interview {
        #[serde(flatten)]
        subject: Subject<'a>,
        /// Each question's id, and its answer.
        answers: Vec<(&'a str, &'a str)>,
        max_rows: u64,
        values_as_text: bool,
        #[serde(flatten)]
        bounds: ProofBounds,
    },
    /// Lists the unknowns, constraints and objective that the clauses of a model give: the planner's `Grounded`.
    Ground { rules: &'a [ModelRule] },
    /// Describes the tools that these facts publish: `Published`.
    Published { facts: &'a [String] },
    /// Takes facts apart: `Fields`.
    Fields { texts: Vec<&'a str> },
    /// Names the constraint that each clause belongs to: `Names`.
    Names { texts: Vec<&'a str> },
    /// To a one-off fork. Finds a program's first syntax error: `SyntaxCheck`.
    Parse { text: &'a str },
    /// To a one-off fork. Runs a program, whose result comes as events: `Done`.
    Run(&'a Run),
}

/// Which operators the pieces of a [`Request::Read`] see.
#[derive(Serialize)]
#[serde(tag = "scope", rename_all = "snake_case")]
pub enum Scope<'a> {
    /// The pieces are a file's, in order, and see what earlier pieces declare.
    File,
    /// They are a caller's, see the namespace's operators, and are respelt for a file that declares `operators`.
    Call { bind: &'a Bind, strings_as_atoms: bool, operators: &'a [String] },
}

#[derive(Serialize)]
pub struct ProofBounds {
    pub depth: u64,
    pub max_steps: u64,
    pub seconds: f64,
}

/// What an interview runs.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Subject<'a> {
    Goal { goal: &'a str, bind: &'a Bind },
    Tool { tool: &'a str, facts: Vec<String>, arguments: Vec<(&'a String, &'a String)> },
}

/// A clause of a model for a plan.
#[derive(Serialize)]
pub struct ModelRule {
    pub text: String,
    /// For messages, such as `line 3`.
    pub place: String,
    /// In the caller's own text, or else 0.
    pub line: u32,
}

/// A one-off program, and its query.
#[derive(Serialize)]
pub struct Run {
    pub parts: Vec<Part>,
    pub query: String,
    pub max_results: usize,
    pub max_bytes: usize,
    pub trace: bool,
    pub values_as_text: bool,
    pub seconds: f64,
}

/// A rule base, or without a name the caller's code.
#[derive(Serialize)]
pub struct Part {
    pub name: Option<String>,
    pub text: String,
}

impl Request<'_> {
    /// The whole frame. `steps` are in force for this request only, unless it is [`Self::Apply`].
    pub fn frame(&self, namespace: Option<&str>, steps: &[Step]) -> Vec<u8> {
        #[derive(Serialize)]
        struct Addressed<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            ns: Option<&'a str>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            steps: &'a [Step],
            #[serde(flatten)]
            request: &'a Request<'a>,
        }
        frame::request(&Addressed { ns: namespace, steps, request: self })
    }
}
