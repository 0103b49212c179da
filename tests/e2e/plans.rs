//! Best plans beside brute force, and the solver's process.

mod random;

use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use plkb_tests::{Rig, assert_matches, for_seeds, project};
use serde_json::{Value, json};

use self::random::Model;

const EASY: &str = "choose(x, 0..9). must(low, x #< 4). objective(max(x)).";

/// Splitting 50 items evenly by each of six sizes at once. Branch and bound takes days over it.
const SIZES: &str = "
    size(Kind, Item, Size) :- between(1, 6, Kind), between(1, 50, Item), Size is (Kind * 7919 + Item * 104729) ^ 3 mod 1009 mod 100.
    half(Kind, Half) :- between(1, 6, Kind), aggregate_all(sum(Size), size(Kind, _, Size), Total), Half is Total // 2.
    choose(take(Item), 0..1) :- between(1, 50, Item).";

fn endless(timeout_ms: u64) -> Value {
    let must = "must(even(Kind), sum(Size * take(Item), size(Kind, Item, Size)) #= Half) :- half(Kind, Half).";
    json!({"model": format!("{SIZES}\n{must}"), "timeout_ms": timeout_ms})
}

fn names(list: &Value) -> BTreeSet<&str> {
    list.as_array().expect("a list").iter().map(|name| name.as_str().unwrap()).collect()
}

fn check(model: &Model, reply: &Value) {
    let (allowed, context) = (model.allowed(|_| true), format!("{}\n{reply}", model.text));
    if allowed.is_empty() {
        assert_eq!(reply["status"], "infeasible", "{context}");
        let conflict = names(&reply["conflict"]);
        assert!(model.allowed(|name| conflict.contains(name)).is_empty(), "the conflict can hold: {context}");
        for needless in &conflict {
            let rest = model.allowed(|name| conflict.contains(name) && name != *needless);
            assert!(!rest.is_empty(), "{needless} is needless: {context}");
        }
        return;
    }
    assert_eq!(reply["status"], "optimal", "{context}");
    let objectives = allowed.iter().map(|&plan| model.objective[plan]);
    let best = if model.maximizes { objectives.max() } else { objectives.min() }.unwrap();
    assert_eq!(reply["objective"].as_f64(), Some(best as f64 / 4.0), "{context}");
    let shown = |index| reply["values"].get(format!("x({index})")).map_or("0".into(), plkb::values::plain);
    let values = Vec::from_iter((0..model.plans[0].len()).map(shown));
    let plan =
        *allowed.iter().find(|&&plan| model.plans[plan] == values).unwrap_or_else(|| panic!("no plan: {context}"));
    assert_eq!(model.objective[plan], best, "{context}");
    let unmet = model.prefers.iter().filter(|(_, formula)| formula.values[plan] == 0);
    assert_eq!(names(&reply["unmet"]), unmet.map(|(name, _)| name.as_str()).collect(), "{context}");
}

#[test]
fn random_models_agree_with_brute_force() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    for_seeds(150, |rng| {
        let model = Model::new(rng, 1);
        check(&model, &host.call("prolog_optimize", json!({"model": model.text, "timeout_ms": 120_000})));
    });
}

#[test]
fn models_with_large_numbers_are_right_or_refused() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let (mut answered, mut refused) = (0, 0);
    for_seeds(100, |rng| {
        let scale = 10_i128.pow(rng.u32(3..=9));
        let model = Model::new(rng, scale);
        match host.try_call("prolog_optimize", json!({"model": model.text, "timeout_ms": 120_000})) {
            Ok(reply) => {
                check(&model, &reply);
                answered += 1;
            }
            Err(error) => {
                assert_matches(&error, json!({"error": "invalid_argument", "detail": "~too large to solve exactly"}));
                refused += 1;
            }
        }
    });
    assert!(answered > refused, "{answered} were answered, and {refused} refused");
}

/// Four jobs share one machine. Some take seconds and some months, so rounding could hide a short one.
#[test]
fn schedules_over_wide_ranges_agree_with_brute_force() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    for_seeds(25, |rng| {
        let horizon = 9 * 10_u64.pow(rng.u32(3..=7));
        let mut time = || if rng.bool() { rng.u64(1..5) } else { rng.u64(1..horizon / 8) };
        let jobs = [(); 4].map(|()| (time(), time()));
        let facts = String::from_iter(
            jobs.iter().enumerate().map(|(n, (ready, takes))| format!("job({n}, {ready}, {takes}). ")),
        );
        let model = format!(
            "{facts} choose(start(J), Ready..{horizon}) :- job(J, Ready, _).
             must(apart(A, B), start(A) + S #=< start(B) #\\/ start(B) + T #=< start(A)) :- job(A, _, S), job(B, _, T), A < B.
             objective(min(sum(start(J), job(J, _, _))))."
        );
        let orders =
            (0..256).map(|n| [n & 3, n >> 2 & 3, n >> 4 & 3, n >> 6]).filter(|it| BTreeSet::from(*it).len() == 4);
        let starts = |order: [usize; 4]| {
            let start = |free: &mut u64, job: usize| {
                Some(std::mem::replace(free, jobs[job].0.max(*free) + jobs[job].1).max(jobs[job].0))
            };
            order.into_iter().scan(0, start).sum::<u64>()
        };
        let reply = host.call("prolog_optimize", json!({"model": model, "timeout_ms": 120_000}));
        assert_matches(&reply, json!({"status": "optimal", "objective": orders.map(starts).min()}));
    });
}

#[test]
fn the_fewest_edges_to_cut_agree_with_brute_force() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    for_seeds(25, |rng| {
        let edges =
            BTreeSet::from_iter((0..rng.usize(4..14)).map(|_| (rng.usize(..5), rng.usize(..5), rng.i32(-1..=2))));
        let facts = String::from_iter(edges.iter().map(|(a, b, gap)| format!("edge({a}, {b}, {gap}). ")));
        let model = format!(
            "{facts} choose(rank(N), 0..4) :- between(0, 4, N).
             prefer(edge(A, B, Gap), rank(A) + Gap #=< rank(B), 1) :- edge(A, B, Gap)."
        );
        let rank = |ranks: i32, node: usize| ranks / 5_i32.pow(node as u32) % 5;
        let cut = |ranks| edges.iter().filter(|&&(a, b, gap)| rank(ranks, a) + gap > rank(ranks, b)).count();
        let reply = host.call("prolog_optimize", json!({"model": model, "timeout_ms": 120_000}));
        assert_matches(&reply, json!({"status": "optimal", "objective": (0..5_i32.pow(5)).map(cut).min()}));
    });
}

#[test]
fn the_solver_is_confined_and_ends_when_its_call_is_cancelled() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("prolog_optimize", endless(600_000));
    let solver = rig.daemon().await_child("cbc");
    assert!(solver.is_confined());
    assert!(!solver.open_files().iter().any(|file| file.starts_with("socket:")), "{:?}", solver.open_files());
    host.cancel_call(call);
    solver.await_end();
    assert_eq!(host.call("prolog_optimize", json!({"model": EASY}))["objective"], 3);
}

#[test]
fn no_solver_outlives_the_daemon() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    host.begin_call("prolog_optimize", endless(600_000));
    let solver = rig.daemon().await_child("cbc");
    rig.kill();
    solver.await_end();
}

#[test]
fn a_solver_that_hangs_is_killed_at_the_deadline() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("prolog_optimize", endless(5_000));
    let solver = rig.daemon().await_child("cbc");
    solver.signal(Signal::SIGSTOP);
    assert_matches(&host.finish_call(call).unwrap(), json!({"status": "unknown", "warnings": "~timeout_ms"}));
    solver.await_end();
}

#[test]
fn a_killed_solver_is_an_error_and_no_verdict() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("prolog_optimize", endless(600_000));
    rig.daemon().await_child("cbc").signal(Signal::SIGKILL);
    assert_matches(&host.finish_call(call).unwrap_err(), json!({"error": "engine_error"}));
}

#[test]
fn a_search_that_is_cut_short_gives_its_best_plan_and_a_bound() {
    let rig = Rig::started();
    let misses = "objective(min(sum(abs(sum(Size * take(Item), size(Kind, Item, Size)) - Half), half(Kind, Half)))).";
    let reply =
        rig.mcp(&[]).call("prolog_optimize", json!({"model": format!("{SIZES}\n{misses}"), "timeout_ms": 6_000}));
    assert_eq!(reply["status"], "feasible", "{reply}");
    assert!(reply["bound"].as_i64().unwrap() < reply["objective"].as_i64().unwrap(), "{reply}");
}

#[test]
fn a_missing_solver_says_how_to_get_it_and_all_else_works() {
    let rig = Rig::stopped().with_env("PATH", project::binaries());
    rig.start();
    let mut host = rig.mcp(&[]);
    let error = host.try_call("prolog_optimize", json!({"model": EASY})).unwrap_err();
    assert_matches(&error, json!({"error": "solver_missing", "hint": "~apt install coinor-cbc"}));
    assert_eq!(host.call("prolog_query", json!({"goal": "X is 1 + 1"}))["solutions"], json!([{"X": 2}]));
    let doctor = rig.plkb(&["doctor"]).ok();
    assert!(doctor.contains("cbc is not installed") && doctor.contains("apt install z3"), "{doctor}");
}
