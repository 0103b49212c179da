//! Random programs: neither a trace nor an explanation changes an answer, and a separate checker accepts each proof.

use std::process::Command;

use fastrand::Rng;
use plkb_tests::project::root;
use plkb_tests::{Mcp, Rig, Run, for_seeds};
use serde_json::{Value, json};

use crate::planner::with_planner;

const NODES: u32 = 4;
const LEVELS: usize = 4;

/// A clause a line. `reach/2` recurses over cyclic data, and each `pN/2` calls only what comes before it.
fn program(rng: &mut Rng) -> String {
    let mut facts: Vec<_> = (0..7).map(|_| format!("edge({}, {}).", rng.u32(..NODES), rng.u32(..NODES))).collect();
    facts.sort();
    facts.dedup();
    let step = ["reach(X, Z), edge(Z, Y)", "edge(X, Z), reach(Z, Y)", "reach(X, Z), reach(Z, Y)"][rng.usize(..3)];
    let mut reach = [format!("reach(X, Y) :- {step}."), "reach(X, Y) :- edge(X, Y).".into()];
    rng.shuffle(&mut reach);
    let mut lines = [facts, vec![":- table reach/2.".into()], reach.into()].concat();
    for level in 0..LEVELS {
        let mut rules: Vec<_> =
            (0..rng.usize(1..4)).map(|_| format!("p{level}(X, Y) :- {}.", body(rng, level))).collect();
        rules.sort();
        rules.dedup();
        lines.extend(rules);
    }
    lines.join("\n") + "\n"
}

/// Binds `X` and `Y`. A table has no order, so `reach/2` is only ever a test.
fn body(rng: &mut Rng, level: usize) -> String {
    let mut below = || rng.usize(..=level).checked_sub(1).map_or("edge".into(), |lower| format!("p{lower}"));
    let [a, b, c] = [(); 3].map(|()| below());
    let n = rng.u32(..NODES);
    let shapes = [
        format!("{a}(X, Z), {b}(Z, Y)"),
        format!("{a}(X, Y), \\+ {b}(Y, X)"),
        format!("{a}(X, Z), !, {b}(Z, Y)"),
        format!("{a}(X, Y), X > {n}, !"),
        format!("{a}(X, Z), ( {b}(Z, Y) -> X =< Y ; Y = {n} )"),
        format!("( {a}(X, Y) ; {b}(Y, X), ! ; {c}(X, Y) )"),
        format!("{a}(X, Z), once({b}(Z, Y))"),
        format!("{a}(X, _), aggregate_all(count, {b}(X, _), Y)"),
        format!("{a}(X, _), findall(Z, {b}(X, Z), L), sum_list(L, Y)"),
        format!("{a}(X, Y), forall({b}(Y, Z), {c}(Z, _))"),
        format!("{a}(X, Z), between(0, 2, D), Y is (Z + D) mod {NODES}"),
        format!("call(({a}(X, Y), !)), {b}(Y, _)"),
        format!("{a}(X, _), {b}(_, Y), reach(X, Y)"),
        format!("{a}(X, Y), \\+ reach(Y, {n})"),
    ];
    shapes[rng.usize(..shapes.len())].clone()
}

/// What the checker is to confirm of one goal, after the comparisons that need no checker.
fn claim(host: &mut Mcp, code: &str, goal: &str) -> Option<Value> {
    let mut run = |trace| {
        host.call("execute_prolog", json!({"prolog_code": code, "query": goal, "max_results": 150, "trace": trace}))
    };
    let (plain, traced) = (run(false), run(true));
    assert_eq!(plain["output"], traced["output"], "{goal} in\n{code}");
    let first = host.call("prolog_query", json!({"goal": goal, "limit": 1}))["solutions"][0].clone();
    let explained = host.call("prolog_explain", json!({"goal": goal, "max_depth": 30}));
    assert_eq!(explained["holds"], !first.is_null(), "{goal} in\n{code}");
    if first.is_null() {
        let attempts = explained["attempts"].as_array().expect("attempts");
        assert!(!attempts.is_empty(), "{goal} in\n{code}");
    } else {
        let expected = goal.replace('X', &first["X"].to_string()).replace('Y', &first["Y"].to_string());
        assert_eq!(explained["proof"]["goal"], expected, "in\n{code}");
    }
    let lines: Vec<_> = plain["output"].as_str().expect("output").lines().filter(|line| *line != "false").collect();
    let traces = &traced["metadata"]["proof_trace"];
    // What is cut for its size cannot be checked.
    let whole = plain["metadata"]["truncated"] == false && !explained.to_string().contains("\"elided\"");
    whole.then(|| json!({"goal": goal, "lines": lines, "traces": traces, "proof": explained["proof"]}))
}

/// What the checker refuses.
fn refused(rig: &Rig, code: &str, claims: &[Value]) -> String {
    rig.write_home("program.pl", code);
    rig.write_home("claims.json", json!(claims).to_string());
    let mut checker = Command::new("swipl");
    checker.args(["-f", "none"]).arg(root().join("tests/e2e/proofs/checker.pl"));
    Run::of(checker.args(["--", "program.pl", "claims.json"]).current_dir(rig.home())).ok()
}

#[test]
fn proofs_change_no_answer_and_are_sound() {
    let rigs = [Rig::started(), with_planner("always")];
    let mut hosts = rigs.each_ref().map(|rig| rig.mcp(&[]));
    for_seeds(15, |rng| {
        let turn = rng.get_seed() as usize % rigs.len();
        let (rig, host) = (&rigs[turn], &mut hosts[turn]);
        let code = program(rng);
        host.call("prolog_write_file", json!({"path": "core.pl", "content": code}));
        let mut goals = Vec::new();
        for name in (0..LEVELS).map(|level| format!("p{level}")).chain(["reach".into()]) {
            let [x, y] = [(); 2].map(|()| rng.u32(..NODES));
            goals.extend([format!("{name}({x}, {y})"), format!("{name}({x}, Y)"), format!("{name}(X, Y)")]);
        }
        // Two runs may list a table's answers in different orders.
        goals.retain(|goal| !goal.starts_with("reach") || !goal.contains('Y'));
        let claims: Vec<_> = goals.iter().filter_map(|goal| claim(host, &code, goal)).collect();
        assert!(!claims.is_empty());
        assert_eq!(refused(rig, &code, &claims), "", "in\n{code}");
    });
}

#[test]
fn the_checker_refuses_wrong_proofs() {
    let rig = Rig::stopped();
    let code = "a(1).\nb(2).\nc(X) :- a(X), \\+ b(X).\n";
    let right = "proof(c(1),(proof(a(1),true),negation_as_failure(b(1))))";
    let check = |trace: &str| {
        refused(&rig, code, &[json!({"goal": "c(X)", "lines": ["c(1)"], "traces": [trace], "proof": null})])
    };
    assert_eq!(check(right), "");
    for wrong in ["proof(c(1),true)", "opaque(c(1))", "proof(c(1),proof(a(1),true))", &right.replace("a(1)", "a(2)")] {
        assert_ne!(check(wrong), "", "{wrong}");
    }
}
