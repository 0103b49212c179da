//! Random recursive programs, and a naive evaluator for them that shares nothing with plkb.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use fastrand::Rng;
use plkb_tests::seeds::pick;

const CONSTANTS: [&str; 5] = ["a", "b", "c", "d", "e"];
const VARIABLES: [&str; 4] = ["X", "Y", "Z", "W"];
/// Names and arities by stratum. The first is stored; a rule negates only a stratum below its own.
const STRATA: [&[(&str, usize)]; 3] =
    [&[("road", 2), ("rail", 2), ("port", 1)], &[("p", 2), ("q", 2), ("r", 1)], &[("s", 2), ("t", 1)]];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal {
    pub name: &'static str,
    pub args: Vec<&'static str>,
}

pub struct Rule {
    head: Literal,
    body: Vec<Literal>,
    negated: Option<Literal>,
}

pub type Facts = BTreeSet<Literal>;
type Bindings = BTreeMap<&'static str, &'static str>;

pub fn random_fact(rng: &mut Rng) -> Literal {
    let predicate = *pick(rng, STRATA[0]);
    literal(rng, predicate, &CONSTANTS)
}

/// A call of a derived predicate, with any mix of constants and variables.
pub fn random_goal(rng: &mut Rng) -> Literal {
    let predicate = *pick(rng, &STRATA[1..].concat());
    let constant = *pick(rng, &CONSTANTS);
    literal(rng, predicate, &["X", "X", "Y", "Y", constant, constant])
}

/// Rules for every derived predicate.
pub fn random_program(rng: &mut Rng) -> Vec<Rule> {
    let mut rules = Vec::new();
    for (stratum, predicates) in STRATA.iter().enumerate().skip(1) {
        for &predicate in *predicates {
            let is_closure = predicate.1 == 2 && rng.bool();
            if is_closure {
                rules.extend(closure(rng, predicate.0, stratum));
            }
            let more = if is_closure { rng.usize(..4) / 3 } else { rng.usize(1..4) };
            rules.extend((0..more).map(|_| random_rule(rng, predicate, stratum)));
        }
    }
    rng.shuffle(&mut rules);
    rules
}

/// The shapes that plkb rewrites, and near misses of them that it must not.
fn closure(rng: &mut Rng, name: &'static str, stratum: usize) -> [Rule; 2] {
    let binary: Vec<_> = STRATA[..stratum].concat().into_iter().filter(|(_, arity)| *arity == 2).collect();
    let base = pick(rng, &binary).0;
    let step = if rng.u8(..4) == 0 { pick(rng, &binary).0 } else { base };
    let call = |name, from, to| Literal { name, args: vec![from, to] };
    let bodies = [
        [call(step, "X", "Z"), call(name, "Z", "Y")],
        [call(name, "X", "Z"), call(step, "Z", "Y")],
        [call(name, "X", "Z"), call(name, "Z", "Y")],
        [call(name, "Z", "Y"), call(step, "X", "Z")],
        [call(step, "Z", "X"), call(name, "Z", "Y")],
        [call(step, "X", "Z"), call(name, "Y", "Z")],
    ];
    let rule = |body| Rule { head: call(name, "X", "Y"), body, negated: None };
    [rule(vec![call(base, "X", "Y")]), rule(pick(rng, &bodies).to_vec())]
}

fn random_rule(rng: &mut Rng, head: (&'static str, usize), stratum: usize) -> Rule {
    let terms = [&VARIABLES[..], &VARIABLES[..3], &[*pick(rng, &CONSTANTS)]].concat();
    let callable = [STRATA[0], &STRATA[..=stratum].concat()].concat();
    let body: Vec<_> = (0..rng.usize(1..4))
        .map(|_| {
            let predicate = *pick(rng, &callable);
            literal(rng, predicate, &terms)
        })
        .collect();
    let bound: Vec<_> = body.iter().flat_map(|call| call.args.clone()).collect();
    let lower = *pick(rng, &STRATA[..stratum].concat());
    let negated = (rng.u8(..4) == 0).then(|| literal(rng, lower, &bound));
    Rule { head: literal(rng, head, &bound), body, negated }
}

pub fn literal(rng: &mut Rng, (name, arity): (&'static str, usize), terms: &[&'static str]) -> Literal {
    Literal { name, args: (0..arity).map(|_| *pick(rng, terms)).collect() }
}

/// Everything that follows from the facts: each stratum's rules are applied until nothing is new.
pub fn consequences(rules: &[Rule], facts: &Facts) -> Facts {
    let mut known = facts.clone();
    for stratum in &STRATA[1..] {
        loop {
            let own = rules.iter().filter(|rule| stratum.iter().any(|(name, _)| *name == rule.head.name));
            let derived: Vec<_> = own.flat_map(|rule| rule.derive(&known)).collect();
            let before = known.len();
            known.extend(derived);
            if known.len() == before {
                break;
            }
        }
    }
    known
}

/// Whether a predicate can call itself.
pub fn is_recursive(rules: &[Rule], name: &str) -> bool {
    let mut reached = BTreeSet::new();
    let mut next = vec![name];
    while let Some(caller) = next.pop() {
        let called = rules.iter().filter(|rule| rule.head.name == caller).flat_map(|rule| &rule.body);
        next.extend(called.map(|call| call.name).filter(|name| reached.insert(*name)));
    }
    reached.contains(name)
}

/// Clauses as the text of a file.
pub fn text(clauses: impl IntoIterator<Item = impl Display>) -> String {
    clauses.into_iter().map(|clause| format!("{clause}.\n")).collect()
}

impl Rule {
    fn derive(&self, known: &Facts) -> Vec<Literal> {
        let mut solutions = vec![Bindings::new()];
        for call in &self.body {
            let extended = solutions.iter().flat_map(|so_far| known.iter().filter_map(|fact| call.fit(fact, so_far)));
            solutions = extended.collect();
        }
        solutions.retain(|bindings| self.negated.as_ref().is_none_or(|call| !known.contains(&call.with(bindings))));
        solutions.iter().map(|bindings| self.head.with(bindings)).collect()
    }
}

impl Literal {
    /// The rows of this goal, sorted, in the form that `Grpc::rows` gives.
    pub fn rows(&self, known: &Facts) -> Vec<String> {
        let mut columns = self.args.clone();
        columns.retain(|arg| VARIABLES.contains(arg));
        columns.dedup();
        let solutions = known.iter().filter_map(|fact| self.fit(fact, &Bindings::new()));
        solutions.map(|bindings| columns.iter().map(|column| bindings[column]).collect::<Vec<_>>().join(" ")).collect()
    }

    fn fit(&self, fact: &Self, so_far: &Bindings) -> Option<Bindings> {
        let mut bindings = (self.name == fact.name).then(|| so_far.clone())?;
        let fits = self.args.iter().zip(&fact.args).all(|(&arg, &value)| {
            value == if VARIABLES.contains(&arg) { *bindings.entry(arg).or_insert(value) } else { arg }
        });
        fits.then_some(bindings)
    }

    fn with(&self, bindings: &Bindings) -> Self {
        Self { name: self.name, args: self.args.iter().map(|arg| *bindings.get(arg).unwrap_or(arg)).collect() }
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.name, self.args.join(", "))
    }
}

impl Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let negated = self.negated.iter().map(|call| format!("\\+ {call}"));
        let goals: Vec<_> = self.body.iter().map(Literal::to_string).chain(negated).collect();
        write!(out, "{} :- {}", self.head, goals.join(", "))
    }
}
