//! A proof checker. It draws every conclusion that a line's rule allows from its parents, with no ordering and
//! no index, and looks for one of which the line is an instance or a weakening.

use std::collections::{HashMap, HashSet};

use plkb_logic::{Formula, Line, Problem, Proof, Rule, Term};

use crate::semantics::have_model;

/// A sign and an atom. An equation is an application of `=`.
type Literal = (bool, Term);
type Clause = Vec<Literal>;
type Substitution = HashMap<String, Term>;

/// Panics unless the proof refutes the problem's premises with its conclusion denied, or assumed.
///
/// A clause of a formula need not follow from it, since it has new names. `properties` checks the clause form.
pub fn check(proof: &Proof, problem: &Problem) {
    let conclusion = || problem.conclusion().unwrap().closed(Formula::Exists);
    for (at, Line { formula, rule, parents }) in proof.lines.iter().enumerate() {
        assert!(parents.iter().all(|&parent| parent < at));
        let parents: Vec<Formula> = parents.iter().map(|&parent| proof.lines[parent].formula.clone()).collect();
        let is_sound = match rule {
            Rule::Premise(index) => *formula == problem.premises()[*index],
            Rule::NegatedConclusion => *formula == conclusion().negated(),
            Rule::AssumedConclusion => *formula == conclusion(),
            Rule::Clausify => parents.len() == 1 && proof.lines[proof.lines[at].parents[0]].parents.is_empty(),
            Rule::Exhaustion(size) => (1..=(*size).min(3)).all(|size| !have_model(&parents, size)),
            Rule::External(_) | Rule::Arithmetic => false,
            _ => {
                let parents: Vec<Clause> =
                    parents.iter().zip(0..).map(|(one, at)| clause(one, &format!("{at}:"))).collect();
                follows(rule, &parents, &clause(formula, ""))
            }
        };
        assert!(is_sound, "line {} is unsound in\n{}", at + 1, proof.numbered().join("\n"));
    }
    assert_eq!(proof.lines.last().unwrap().formula, Formula::Truth(false));
}

fn follows(rule: &Rule, parents: &[Clause], claimed: &Clause) -> bool {
    let conclusions = match (rule, parents) {
        (Rule::Resolution, [one, other]) => resolvents(one, other),
        (Rule::Superposition, [from, into]) => paramodulants(from, into),
        (Rule::Factoring, [only]) => factors(only),
        (Rule::EqualityResolution, [only]) => equality_resolvents(only),
        (Rule::EqualityFactoring, [only]) => equality_factors(only),
        (Rule::Rewriting, [start, equations @ ..]) => return rewrites(start, equations, claimed, &mut HashSet::new()),
        _ => Vec::new(),
    };
    conclusions.iter().any(|conclusion| subsumes(conclusion, claimed, &Substitution::new()))
}

fn resolvents(one: &Clause, other: &Clause) -> Vec<Clause> {
    let mut found = Vec::new();
    for ((sign, atom), rest) in picks(one) {
        for ((_, partner), others) in picks(other).into_iter().filter(|((other_sign, _), _)| *other_sign != sign) {
            found.extend(unified(&atom, &partner, [rest.clone(), others].concat()));
        }
    }
    found
}

fn factors(clause: &Clause) -> Vec<Clause> {
    let merge = |((sign, atom), rest): (Literal, Clause)| {
        let same_sign = rest.iter().filter(|(other, _)| *other == sign);
        same_sign.filter_map(|(_, other)| unified(&atom, other, rest.clone())).collect::<Vec<_>>()
    };
    picks(clause).into_iter().flat_map(merge).collect()
}

fn equality_resolvents(clause: &Clause) -> Vec<Clause> {
    equations(clause, false).into_iter().filter_map(|(left, right, rest)| unified(&left, &right, rest)).collect()
}

fn equality_factors(clause: &Clause) -> Vec<Clause> {
    let mut found = Vec::new();
    for (left, right, rest) in equations(clause, true) {
        for (same, other, _) in equations(&rest, true) {
            found.extend(unified(&left, &same, [rest.clone(), vec![(false, equal(right.clone(), other))]].concat()));
        }
    }
    found
}

fn paramodulants(from: &Clause, into: &Clause) -> Vec<Clause> {
    let mut found = Vec::new();
    for (left, right, rest) in equations(from, true) {
        for ((sign, atom), others) in picks(into) {
            for (old, changed) in replacements(&atom, &|_| Some(right.clone())) {
                found.extend(unified(&left, &old, [vec![(sign, changed)], rest.clone(), others.clone()].concat()));
            }
        }
    }
    found
}

/// Whether one replacement by each equation in turn can lead to `claimed`.
fn rewrites(clause: &Clause, by: &[Clause], claimed: &Clause, seen: &mut HashSet<(usize, Clause)>) -> bool {
    let Some((equation, later)) = by.split_first() else { return subsumes(clause, claimed, &Substitution::new()) };
    if equation.len() != 1 || !seen.insert((by.len(), clause.clone())) {
        return false;
    }
    equations(equation, true).iter().any(|(left, right, _)| {
        let new = |old: &Term| matched(left, old, Substitution::new()).map(|found| substitute(right, &found));
        (0..clause.len()).any(|at| {
            replacements(&clause[at].1, &new).into_iter().any(|(_, changed)| {
                let mut next = clause.clone();
                next[at].1 = changed;
                rewrites(&next, later, claimed, seen)
            })
        })
    })
}

/// For each proper subterm that `new` has a replacement for: the subterm, and the whole with it replaced.
fn replacements(whole: &Term, new: &dyn Fn(&Term) -> Option<Term>) -> Vec<(Term, Term)> {
    let Term::Apply(name, arguments) = whole else { return Vec::new() };
    let mut found = Vec::new();
    for (at, argument) in arguments.iter().enumerate() {
        for (old, changed) in
            replacements(argument, new).into_iter().chain(new(argument).map(|to| (argument.clone(), to)))
        {
            let mut arguments = arguments.clone();
            arguments[at] = changed;
            found.push((old, Term::Apply(name.clone(), arguments)));
        }
    }
    found
}

/// Each literal with the rest of the clause. An equation comes both ways round.
fn picks(clause: &Clause) -> Vec<(Literal, Clause)> {
    let mut found = Vec::new();
    for (at, (sign, atom)) in clause.iter().enumerate() {
        let rest = [&clause[..at], &clause[at + 1..]].concat();
        found.extend(sides(atom).map(|(left, right)| ((*sign, equal(right.clone(), left.clone())), rest.clone())));
        found.push(((*sign, atom.clone()), rest));
    }
    found
}

fn equations(clause: &Clause, positive: bool) -> Vec<(Term, Term, Clause)> {
    let signed = picks(clause).into_iter().filter(|((sign, _), _)| *sign == positive);
    signed
        .filter_map(|((_, atom), rest)| sides(&atom).map(|(left, right)| (left.clone(), right.clone(), rest)))
        .collect()
}

fn equal(left: Term, right: Term) -> Term {
    Term::Apply("=".into(), vec![left, right])
}

fn sides(atom: &Term) -> Option<(&Term, &Term)> {
    match atom {
        Term::Apply(name, arguments) if name == "=" => Some((&arguments[0], &arguments[1])),
        _ => None,
    }
}

fn subsumes(general: &[Literal], special: &Clause, so_far: &Substitution) -> bool {
    let Some(((sign, atom), rest)) = general.split_first() else { return true };
    let is_false = !sign && sides(atom).is_some_and(|(left, right)| left == right);
    if is_false {
        return subsumes(rest, special, so_far);
    }
    let targets = picks(special).into_iter().filter(|((other, _), _)| other == sign);
    targets
        .filter_map(|((_, target), _)| matched(atom, &target, so_far.clone()))
        .any(|more| subsumes(rest, special, &more))
}

fn matched(pattern: &Term, target: &Term, mut found: Substitution) -> Option<Substitution> {
    match (pattern, target) {
        (Term::Variable(name), _) => (found.entry(name.clone()).or_insert(target.clone()) == target).then_some(found),
        (Term::Apply(name, patterns), Term::Apply(other, targets)) if name == other => {
            patterns.iter().zip(targets).try_fold(found, |found, (pattern, target)| matched(pattern, target, found))
        }
        _ => None,
    }
}

/// The clause under the most general unifier of two terms.
fn unified(left: &Term, right: &Term, mut clause: Clause) -> Option<Clause> {
    let mut pairs = vec![(left.clone(), right.clone())];
    while let Some(pair) = pairs.pop() {
        match pair {
            (left, right) if left == right => {}
            (Term::Variable(name), value) | (value, Term::Variable(name)) => {
                let binding = Substitution::from([(name, value.clone())]);
                let occurs = substitute(&value, &binding) != value;
                if occurs {
                    return None;
                }
                let terms = pairs.iter_mut().flat_map(|(left, right)| [left, right]);
                terms
                    .chain(clause.iter_mut().map(|(_, atom)| atom))
                    .for_each(|term| *term = substitute(term, &binding));
            }
            (Term::Apply(name, lefts), Term::Apply(other, rights)) if name == other => {
                pairs.extend(lefts.into_iter().zip(rights))
            }
            _ => return None,
        }
    }
    Some(clause)
}

fn substitute(term: &Term, values: &Substitution) -> Term {
    match term {
        Term::Decimal(_) | Term::Calculate(..) => unreachable!("these problems have no arithmetic"),
        Term::Variable(name) => values.get(name).unwrap_or(term).clone(),
        Term::Apply(name, arguments) => {
            Term::Apply(name.clone(), arguments.iter().map(|one| substitute(one, values)).collect())
        }
    }
}

/// A disjunction as a clause, with `prefix` before each variable to keep it apart from other clauses.
fn clause(formula: &Formula, prefix: &str) -> Clause {
    let rename = |name: &str| (name.to_owned(), Term::Variable(format!("{prefix}{name}")));
    let renaming: Substitution = formula.free_variables().into_iter().map(rename).collect();
    let parts = match formula {
        Formula::Truth(false) => &[],
        Formula::Or(parts) => parts.as_slice(),
        _ => std::slice::from_ref(formula),
    };
    let literal = |part: &Formula| {
        let (sign, atom) = if let Formula::Not(atom) = part { (false, (**atom).clone()) } else { (true, part.clone()) };
        match atom {
            Formula::Atom(name, arguments) => (sign, substitute(&Term::Apply(name, arguments), &renaming)),
            Formula::Equal(left, right) => (sign, substitute(&equal(left, right), &renaming)),
            _ => panic!("{formula} is not a clause"),
        }
    };
    parts.iter().map(literal).collect()
}

#[test]
fn the_checker_refuses_what_a_rule_does_not_allow() {
    let read = |text, prefix| clause(&crate::problem(&[text], None).premises()[0], prefix);
    let allows = |rule, [one, other]: [&'static str; 2], claimed| {
        follows(&rule, &[read(one, "0:"), read(other, "1:")], &read(claimed, ""))
    };
    assert!(allows(Rule::Resolution, ["-p(x) | q(x)", "p(a)"], "q(a)"));
    assert!(!allows(Rule::Resolution, ["-p(x) | q(x)", "p(a)"], "q(x)"));
    assert!(!allows(Rule::Resolution, ["-r(x, x)", "r(x, f(x))"], "$F"));
    assert!(allows(Rule::Superposition, ["f(a) = b | q", "p(f(x), x)"], "p(b, a) | q"));
    assert!(!allows(Rule::Superposition, ["f(a) = b | q", "p(f(x), x)"], "p(b, a)"));
    assert!(!allows(Rule::Rewriting, ["p(f(x))", "f(a) = b"], "p(c)"));
}
