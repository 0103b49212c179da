//! Proofs by refutation, as numbered lines in the user's own names.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use crate::clause::Origin;
use crate::syntax::{Formula, Problem};

/// Lines that end in `$F`. Each follows from earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// Its free variables are universal.
    pub formula: Formula,
    pub rule: Rule,
    /// Indexes of earlier lines.
    pub parents: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The premise with this index.
    Premise(usize),
    NegatedConclusion,
    /// The conclusion, assumed in order to refute it.
    AssumedConclusion,
    /// One clause of the parent. It may use new names for what the parent says exists, and for its parts.
    Clausify,
    Resolution,
    Factoring,
    /// Equals for equals: the first parent has the equation.
    Superposition,
    EqualityResolution,
    EqualityFactoring,
    /// The first parent, after one replacement by each of the other parents in turn.
    Rewriting,
    /// If the parents had a model they would have one of at most this size, and every such size was searched.
    Exhaustion(usize),
    /// z3 found that the parents cannot hold together.
    Arithmetic,
    /// A step of the E prover, with its own names for the rules.
    External(String),
}

impl Proof {
    /// A proof that only names the formulas which cannot hold together.
    pub(crate) fn in_one_step(problem: &Problem, blamed: impl IntoIterator<Item = Origin>, rule: Rule) -> Self {
        let mut writer = ProofWriter::new(problem);
        let parents = blamed.into_iter().map(|origin| writer.source(origin)).collect();
        writer.step(Formula::Truth(false), rule, parents);
        writer.proof
    }

    /// The indexes of the premises that the proof rests on, in order.
    pub fn premises_used(&self) -> Vec<usize> {
        let premise = |line: &Line| if let Rule::Premise(at) = line.rule { Some(at) } else { None };
        let mut used: Vec<usize> = self.lines.iter().filter_map(premise).collect();
        used.sort_unstable();
        used
    }

    /// False if the premises contradict each other with no help from the conclusion.
    pub fn needs_conclusion(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.rule, Rule::NegatedConclusion | Rule::AssumedConclusion))
    }

    /// Each line as `3. mortal(socrates)  [resolution 1, 2]`.
    pub fn numbered(&self) -> Vec<String> {
        let show = |(line, number): (&Line, usize)| {
            let mut parents: Vec<String> = Vec::new();
            for parent in line.parents.iter().map(|parent| format!(" {}", parent + 1)) {
                if line.rule != Rule::Rewriting || !parents.contains(&parent) {
                    parents.push(parent);
                }
            }
            format!("{number}. {}  [{}{}]", line.formula, line.rule, parents.join(","))
        };
        self.lines.iter().zip(1..).map(show).collect()
    }
}

impl Display for Rule {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Premise(at) => write!(out, "premise {at}"),
            Self::NegatedConclusion => out.write_str("negated conclusion"),
            Self::AssumedConclusion => out.write_str("assumed conclusion"),
            Self::Clausify => out.write_str("clause of"),
            Self::Resolution => out.write_str("resolution"),
            Self::Factoring => out.write_str("factoring"),
            Self::Superposition => out.write_str("superposition"),
            Self::EqualityResolution => out.write_str("equality resolution"),
            Self::EqualityFactoring => out.write_str("equality factoring"),
            Self::Rewriting => out.write_str("rewriting"),
            Self::Exhaustion(size) => write!(out, "no model up to size {size}, the largest needed for"),
            Self::Arithmetic => out.write_str("z3, from"),
            Self::External(rules) => write!(out, "E: {rules}"),
        }
    }
}

/// Writes a proof from the top down, stating each formula of the problem where it is first needed.
pub(crate) struct ProofWriter<'a> {
    problem: &'a Problem,
    stated: FxHashMap<Origin, usize>,
    pub proof: Proof,
}

impl<'a> ProofWriter<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, stated: FxHashMap::default(), proof: Proof::default() }
    }

    /// The line of a clause of the problem.
    pub fn input(&mut self, clause: Formula, origin: Origin) -> usize {
        let source = self.source(origin);
        if self.proof.lines[source].formula == clause {
            source
        } else {
            self.step(clause, Rule::Clausify, vec![source])
        }
    }

    /// The line of a formula of the problem.
    fn source(&mut self, origin: Origin) -> usize {
        if let Some(&line) = self.stated.get(&origin) {
            return line;
        }
        let conclusion =
            || self.problem.conclusion.as_ref().map_or(Formula::Truth(false), |c| c.closed(Formula::Exists));
        let (formula, rule) = match origin {
            Origin::Premise(at) => (self.problem.premises[at].clone(), Rule::Premise(at)),
            Origin::Denial => (conclusion().negated(), Rule::NegatedConclusion),
            Origin::Assumption => (conclusion(), Rule::AssumedConclusion),
        };
        let line = self.step(formula, rule, Vec::new());
        self.stated.insert(origin, line);
        line
    }

    pub fn step(&mut self, formula: Formula, rule: Rule, parents: Vec<usize>) -> usize {
        self.proof.lines.push(Line { formula, rule, parents });
        self.proof.lines.len() - 1
    }
}
