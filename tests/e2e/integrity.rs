//! An integrity rule checked from the changed clauses refuses what a check from scratch would.

use std::collections::BTreeSet;

use fastrand::Rng;
use plkb_proto::{TransactRequest, View};
use plkb_tests::seeds::pick;
use plkb_tests::{Grpc, Rig, for_seeds};

use crate::datalog::literal;

type Predicate = (&'static str, usize);

const STORED: [Predicate; 3] = [("road", 2), ("rail", 2), ("port", 1)];
const CONSTANTS: [&str; 3] = ["1", "2", "3"];
const TERMS: [&str; 9] = ["X", "X", "X", "Y", "Y", "Y", "Z", "Z", "2"];
const CLOSURE: &str = "reach(X, Y) :- road(X, Y).\nreach(X, Y) :- road(X, Z), reach(Z, Y).\n";

#[test]
fn a_write_is_refused_for_exactly_the_answers_that_it_adds() {
    let rig = Rig::started();
    let mut refusals = 0;
    for_seeds(25, |rng| {
        let kb = rig.grpc().in_namespace(&format!("n{}", rng.u64(..)));
        let program = random_program(rng);
        kb.write_file("core.pl", &program);
        for _ in 0..20 {
            let assume: String = (0..rng.usize(..3)).map(|_| random_fact(rng) + ". ").collect();
            let without = if assume.is_empty() || rng.bool() { random_fact(rng) } else { String::new() };
            let before = violations(&kb, View::default());
            let after =
                violations(&kb, View { assume: assume.clone(), without: without.clone(), ..Default::default() });
            let listed = |text: &str| if text.is_empty() { vec![] } else { vec![text.to_owned()] };
            let request = TransactRequest { retract: listed(&without), assert: listed(&assume), ..Default::default() };
            let error = kb.try_transact(request).expect("the daemon answers").error.unwrap_or_default();
            let story = format!("{program}{:?}\n+ {assume}\n- {without}\n{error:?}", kb.list("agent:main"));
            assert!(["", "constraint_violation"].contains(&error.code.as_str()), "{story}");
            refusals += usize::from(!error.violations.is_empty());
            assert_eq!(BTreeSet::from_iter(error.violations), &after - &before, "{story}");
        }
    });
    assert!(refusals > 0 || std::env::var_os("PLKB_SEED").is_some(), "no write was ever refused");
}

fn violations(kb: &Grpc, view: View) -> BTreeSet<String> {
    kb.rows_in(&view, "never(Why)").into_iter().collect()
}

/// Two strata of rules below one integrity rule. Variables are not kept safe: a goal may meet them
/// unbound, which is where binding them early would change the answers.
fn random_program(rng: &mut Rng) -> String {
    let mut program = CLOSURE.to_owned();
    let mut known = STORED.to_vec();
    for predicate in [("near", 2), ("hub", 1)] {
        for _ in 0..rng.usize(1..3) {
            program += &format!("{} :- {}.\n", literal(rng, predicate, &TERMS), random_body(rng, &known));
        }
        known.push(predicate);
    }
    known.push(("reach", 2));
    // The reason is made ground, since the names of its variables would be arbitrary.
    let named = "(var(X) -> A = any ; A = X), (var(Y) -> B = any ; B = Y)";
    program + &format!("never(bad(A, B)) :- {}, {named}.\n", random_body(rng, &known))
}

fn random_body(rng: &mut Rng, known: &[Predicate]) -> String {
    (0..rng.usize(1..4)).map(|_| random_goal(rng, known)).collect::<Vec<_>>().join(", ")
}

fn random_goal(rng: &mut Rng, known: &[Predicate]) -> String {
    let [first, second, third] = [(); 3].map(|()| {
        let predicate = *pick(rng, known);
        literal(rng, predicate, &TERMS).to_string()
    });
    let (left, right) = (pick(rng, &TERMS), pick(rng, &TERMS));
    match rng.u8(..20) {
        0..=2 => format!("\\+ {first}"),
        3 => format!("{left} \\== {right}"),
        4 => format!("{left} = {right}"),
        5 => format!("({first} ; {second})"),
        6 => format!("({first} -> {second} ; {third})"),
        7 => format!("aggregate_all(count, {first}, {left})"),
        8 => format!("forall({first}, {second})"),
        9 => format!("{first}, !"),
        10 => format!("maplist(rail({left}), [{right}])"),
        _ => first,
    }
}

fn random_fact(rng: &mut Rng) -> String {
    let predicate = *pick(rng, &STORED);
    literal(rng, predicate, &CONSTANTS).to_string()
}
