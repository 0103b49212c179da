//! Answers to random programs, compared with a naive evaluator's and with plain `swipl`'s.

use std::collections::BTreeSet;

use fastrand::Rng;
use plkb_tests::seeds::pick;
use plkb_tests::{Grpc, Rig, Run, for_seeds};

use crate::datalog::{self, Facts, Rule};

#[test]
fn recursion_over_changing_data_agrees_with_a_naive_evaluator() {
    let rig = Rig::started();
    for_seeds(25, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        let mut facts: Facts = (0..rng.usize(4..16)).map(|_| datalog::random_fact(rng)).collect();
        kb.assert(&datalog::text(&facts));
        let mut rules = Vec::new();
        for step in 0..10 {
            if step % 5 == 0 {
                rules = datalog::random_program(rng);
                kb.write_file("core.pl", &datalog::text(&rules));
            } else if let Some(fact) = rng.choice(&facts).cloned().filter(|_| rng.bool()) {
                kb.retract(&fact.to_string());
                facts.remove(&fact);
            } else {
                let fact = datalog::random_fact(rng);
                kb.assert(&fact.to_string());
                facts.insert(fact);
            }
            compare_with_evaluator(rng, &kb, &rules, &facts);
        }
    });
}

fn compare_with_evaluator(rng: &mut Rng, kb: &Grpc, rules: &[Rule], facts: &Facts) {
    let known = datalog::consequences(rules, facts);
    let program = datalog::text(rules) + &datalog::text(facts);
    for _ in 0..4 {
        let goal = datalog::random_goal(rng);
        let expected = goal.rows(&known);
        let mut rows = kb.rows(&goal.to_string());
        // Only a tabled predicate promises an order.
        if !datalog::is_recursive(rules, goal.name) {
            rows.sort();
        }
        assert_eq!(rows, expected, "{goal} in\n{program}");
        // These run as plain Prolog first, and must notice when that would never end.
        let first = kb.rows(&format!("once({goal})"));
        let is_right = first.len() == expected.len().min(1) && first.iter().all(|row| expected.contains(row));
        assert!(is_right, "once({goal}) gave {first:?} in\n{program}");
        assert_eq!(kb.rows(&format!("\\+ {goal}")).is_empty(), !expected.is_empty(), "\\+ {goal} in\n{program}");
    }
}

#[test]
fn programs_that_end_agree_with_swipl() {
    let rig = Rig::started();
    for_seeds(30, |rng| {
        let (program, goals) = ending_program(rng);
        let kb = rig.grpc().in_namespace_of(rng);
        kb.write_file("core.pl", &program);
        rig.write_home("program.pl", format!(":- style_check(-singleton).\n{program}"));
        let print_each = format!(
            "forall(member(G, [{}]), (findall([X, Y], G, All), print(All), nl))",
            goals.iter().map(|name| format!("{name}(X, Y)")).collect::<Vec<_>>().join(", ")
        );
        let printed = Run::of(rig.command("swipl").args(["-q", "-g", &print_each, "-t", "halt", "program.pl"])).ok();
        assert_eq!(printed.lines().count(), goals.len());
        for (name, all) in goals.iter().zip(printed.lines()) {
            // Below findall, the number and the order of proofs show.
            assert_eq!(kb.rows(&format!("findall([_X, _Y], {name}(_X, _Y), All)")), [all], "{name} in\n{program}");
            let pairs = all.trim_matches(['[', ']']).split("],[").filter(|pair| !pair.is_empty());
            let distinct: BTreeSet<_> = pairs.map(|pair| pair.replace(',', " ")).collect();
            let mut rows = kb.rows(&format!("{name}(X, Y)"));
            rows.sort();
            assert_eq!(rows, Vec::from_iter(distinct), "{name} in\n{program}");
        }
    });
}

/// Predicates over pairs of numbers, each built on earlier ones, and their names. Recursion follows
/// `edge/2`, which has no cycle.
fn ending_program(rng: &mut Rng) -> (String, Vec<String>) {
    const BODIES: [&str; 16] = [
        "@(X, Y)",
        "@(Y, X)",
        "@(X, Z), @(Z, Y)",
        "@(X, Y), !",
        "edge(X, _), once(@(X, Y))",
        "@(X, Y), \\+ @(Y, _)",
        "(@(X, Y) ; @(Y, X))",
        "edge(X, Z), (@(Z, W) -> Y = W ; Y = 0)",
        "edge(X, Z), (@(Z, W) *-> Y = W ; Y = 0)",
        "edge(_, X), aggregate_all(count, @(_, X), Y)",
        "edge(X, _), aggregate_all(sum(Z), @(X, Z), Y)",
        "edge(X, _), findall(Z, @(X, Z), Zs), last(Zs, Y)",
        "bagof(Z, @(X, Z), Zs), length(Zs, Y)",
        "edge(X, Y), forall(@(X, Z), Z >= Y)",
        "@(X, Z), Y is Z mod 3",
        "limit(2, @(X, Y))",
    ];
    let mut clauses = Vec::new();
    for _ in 0..rng.usize(4..9) {
        let from = rng.u8(1..6);
        clauses.push(format!("edge({from}, {})", rng.u8(from + 1..7)));
    }
    let mut names = vec!["edge".to_owned()];
    for number in 0..5 {
        let name = format!("p{number}");
        let mut bodies: Vec<String> = (0..rng.usize(1..3))
            .map(|_| {
                let letters = pick(rng, &BODIES).chars();
                letters.map(|letter| if letter == '@' { pick(rng, &names).clone() } else { letter.into() }).collect()
            })
            .collect();
        if rng.u8(..3) == 0 {
            bodies.insert(rng.usize(..=bodies.len()), format!("edge(X, Z), {name}(Z, Y)"));
        }
        clauses.extend(bodies.iter().map(|body| format!("{name}(X, Y) :- {body}")));
        names.push(name);
    }
    // To plkb a repeated clause counts once.
    let mut seen = BTreeSet::new();
    clauses.retain(|clause| seen.insert(clause.clone()));
    (datalog::text(clauses), names)
}
