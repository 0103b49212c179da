//! Clauses keep their order when they are inserted among many others, for good or for one query.

use std::collections::HashSet;

use fastrand::Rng;
use plkb_proto::{TransactRequest, View};
use plkb_tests::grpc::accepted;
use plkb_tests::seeds::pick;
use plkb_tests::{Grpc, Rig, for_seeds};
use serde_json::json;

/// In the order in which their clauses count.
const LAYERS: [(&str, &str); 4] = [
    ("agent:ann", "agents/ann.pl"),
    ("agent:main", "agents/main.pl"),
    ("agent:zed", "agents/zed.pl"),
    ("session:s", "sessions/s.pl"),
];
const RULE: &str = "p(9, V) :- V = 0.";
/// Enough that the engine treats a file's facts as many.
const FACTS_PER_FILE: usize = 150;
const VALUES: usize = 2_000;
/// One meets every fact, one some of them, and one very few.
const GOALS: [&str; 3] = ["p(K, V)", "p(1, V)", "between(0, 40, V), p(K, V)"];

fn fact(value: usize) -> String {
    format!("p({}, {value}).", value % 3)
}

fn answers(kb: &Grpc, view: View) -> [Vec<String>; 3] {
    GOALS.map(|goal| kb.rows_in(&view, goal))
}

/// The rows of `p(K, V)` if the files count one after another, as they do in a predicate with a rule.
fn rows_of_files<'a>(rig: &Rig, paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let text: String = ["core.pl"].into_iter().chain(paths).map(|path| rig.read(path)).collect();
    let mut seen = HashSet::new();
    let row = |clause: &str| {
        let numbers = clause.split(|it: char| !it.is_ascii_digit()).filter(|number| !number.is_empty());
        numbers.collect::<Vec<_>>().join(" ")
    };
    text.split_inclusive('.').map(row).filter(|row| !row.is_empty() && seen.insert(row.clone())).collect()
}

fn random_clause(rng: &mut Rng, has_rules: bool) -> String {
    if has_rules && rng.u8(..6) == 0 { format!("p(8, V) :- V = {}.", rng.u8(..9)) } else { fact(rng.usize(..VALUES)) }
}

fn change(rig: &Rig, rng: &mut Rng, has_rules: bool) {
    let (kb, (layer, path)) = (rig.grpc(), *pick(rng, &LAYERS));
    let mut lines: Vec<String> = rig.read(path).split_inclusive(".\n").map(Into::into).collect();
    match rng.u8(..6) {
        0 | 1 => drop(accepted(layer, kb.try_assert(layer, &random_clause(rng, has_rules)))),
        2..=4 => {
            accepted(layer, kb.try_retract(layer, pick(rng, &lines).as_str()));
            if rng.u8(..3) == 0 {
                accepted("undo", kb.try_transact(TransactRequest { revert_last: true, ..Default::default() }));
            }
        }
        _ => {
            for _ in 0..3 {
                lines.insert(rng.usize(..lines.len()), random_clause(rng, has_rules) + "\n");
                lines.remove(rng.usize(..lines.len()));
            }
            rig.replace(path, lines.concat());
            kb.load_file(path);
        }
    }
}

#[test]
fn the_present_the_past_and_what_ifs_have_the_order_of_a_fresh_start() {
    for_seeds(4, |rng| {
        let (rig, has_rules) = (Rig::stopped(), rng.get_seed() % 2 == 0);
        rig.write("core.pl", if has_rules { RULE } else { "" });
        for (_, path) in LAYERS {
            rig.write(path, (0..FACTS_PER_FILE).map(|_| fact(rng.usize(..VALUES)) + "\n").collect::<String>());
        }
        rig.start();
        let (kb, mut past) = (rig.grpc(), Vec::new());
        for _ in 0..20 {
            change(&rig, rng, has_rules);
            if rng.u8(..3) == 0 {
                let assume = random_clause(rng, has_rules);
                let supposed = answers(&kb, View { assume: assume.clone(), ..View::default() });
                kb.assert(&assume);
                assert_eq!(supposed, answers(&kb, View::default()), "assuming {assume}");
            }
            let now = answers(&kb, View::default());
            if has_rules {
                assert_eq!(now[0], rows_of_files(&rig, LAYERS.map(|(_, path)| path)));
            }
            past.push((kb.revision(), now));
        }
        for _ in 0..2 {
            for (revision, then) in &past {
                let view = View { as_of: revision.to_string(), ..View::default() };
                assert_eq!(&answers(&rig.grpc(), view), then, "as of {revision}");
            }
            rig.restart();
        }
    });
}

#[test]
fn writes_to_forty_large_files_keep_the_order() {
    let rig = Rig::stopped();
    let paths: Vec<_> = (10..50).map(|number| format!("sessions/s{number}.pl")).collect();
    rig.write("core.pl", RULE);
    for (index, path) in paths.iter().enumerate() {
        rig.write(path, (0..FACTS_PER_FILE).map(|n| fact(index * FACTS_PER_FILE + n) + "\n").collect::<String>());
    }
    rig.start();
    let kb = rig.grpc();
    for round in 0..2 * paths.len() {
        let layer = format!("session:s{}", 10 + round * 7 % paths.len());
        accepted(&layer, kb.try_assert(&layer, &fact(100_000 + round)));
    }
    assert_eq!(kb.rows(GOALS[0]), rows_of_files(&rig, paths.iter().map(String::as_str)));
}

#[test]
fn a_fact_from_the_past_is_explained_and_left_out_like_any_other() {
    let rig = Rig::stopped();
    rig.write("agents/main.pl", (0..FACTS_PER_FILE).map(|n| fact(n) + "\n").collect::<String>() + "p(_, any).\n");
    rig.start();
    let mut host = rig.mcp(&[]);
    assert_eq!(rig.grpc().retract("p(1, 70)").revision, 2);
    let why = host.call("prolog_explain", json!({"goal": "p(1, 70)", "as_of": "1"}));
    assert_eq!((&why["proof"]["by"], &why["proof"]["source"]["line"]), (&json!("fact"), &json!(71)), "{why}");
    let count = json!({"goal": "aggregate_all(count, p(1, _), N)", "as_of": "1", "without": "p(1, 70)"});
    assert_eq!(host.call("prolog_query", count)["solutions"], json!([{"N": 50}]));
}
