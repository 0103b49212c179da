//! The past and the hypothetical answer as the real thing does.

use fastrand::Rng;
use plkb_proto::{ReadLayersRequest, View};
use plkb_tests::grpc::accepted;
use plkb_tests::seeds::pick;
use plkb_tests::{Grpc, Rig, for_seeds};
use serde_json::json;

use crate::datalog::{self, Facts, text};
use crate::model::{Clause, LAYERS, World};

/// Each shows the order of a predicate's clauses.
const ORDERS: [&str; 2] = ["findall(_X, ranked(_X), All)", "findall(_X, plain(_X), All)"];

#[test]
fn as_of_a_revision_is_what_a_query_gave_then() {
    for_seeds(5, |rng| {
        let mut world = World::new();
        let kb = world.rig.grpc();
        let mut past = Vec::new();
        for _ in 0..40 {
            world.change(rng);
            past.push((kb.revision(), answers(&kb, &ORDERS, &View::default())));
        }
        for _ in 0..2 {
            rng.shuffle(&mut past);
            let kb = world.rig.grpc();
            for (revision, then) in &past {
                let view = View { as_of: revision.to_string(), ..Default::default() };
                assert_eq!(&answers(&kb, &ORDERS, &view), then, "as of {revision}");
            }
            world.rig.kill();
            world.rig.start();
        }
    });
}

#[test]
fn what_if_keeps_the_order_of_doing_it() {
    for_seeds(5, |rng| {
        let mut world = World::new();
        let kb = world.rig.grpc();
        for _ in 0..10 {
            (0..3).for_each(|_| world.change(rng));
            // A retract cannot reach these, as `without` does.
            world.empty_core_and_scratch();
            let without = Clause::random_pattern(rng).0.replace("ranked(_)", "ranked(1)");
            let assume = text((0..rng.usize(1..3)).map(|_| Clause::random(rng)));
            let goals = [ORDERS[0], "aggregate_all(set(_X), plain(_X), All)"];
            compare_with_doing_it(&kb, &goals, &View { assume, without, ..Default::default() });
        }
    });
}

#[test]
fn what_if_over_recursive_rules_equals_doing_it() {
    let rig = Rig::started();
    for_seeds(15, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        kb.write_file("core.pl", &text(datalog::random_program(rng)));
        let facts: Vec<_> = (0..12).map(|_| datalog::random_fact(rng)).collect();
        kb.assert(&text(&facts));
        for fact in facts.iter().take(3) {
            let mut pattern = fact.clone();
            if rng.bool() {
                pattern.args[0] = "_";
            }
            let goals: Vec<_> = (0..3).map(|_| datalog::random_goal(rng).to_string()).collect();
            let view = View { assume: random_assumption(rng), without: pattern.to_string(), ..Default::default() };
            compare_with_doing_it(&kb, &goals.iter().map(String::as_str).collect::<Vec<_>>(), &view);
        }
    });
}

/// Code is compiled on first use and kept, so here a view or a write's check is often the first to need it.
#[test]
fn one_worker_answers_views_and_the_present_in_any_order() {
    let rig = Rig::configured(json!({"maxWorkers": 1}));
    for_seeds(15, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        let rules = datalog::random_program(rng);
        let table = if rng.bool() { ":- table p/2, r/1.\n" } else { "" };
        let never = if rng.bool() { "never(odd(X)) :- s(X, _), t(X), X == nobody.\n" } else { "" };
        kb.write_file("core.pl", &format!("{table}{never}{}", text(&rules)));
        let mut facts: Facts = (0..12).map(|_| datalog::random_fact(rng)).collect();
        let mut past = vec![(kb.assert(&text(&facts)).revision, facts.clone())];
        for _ in 0..30 {
            let fact = datalog::random_fact(rng);
            let (mut view, mut seen) = (View::default(), facts.clone());
            match rng.u8(..5) {
                0 => {
                    view.assume = fact.to_string();
                    seen.insert(fact);
                }
                1 => {
                    view.without = fact.to_string();
                    seen.remove(&fact);
                }
                2 => {
                    let (revision, then) = pick(rng, &past);
                    (view.as_of, seen) = (revision.to_string(), then.clone());
                }
                3 => {
                    let revision = kb.assert(&fact.to_string()).revision;
                    facts.insert(fact);
                    seen = facts.clone();
                    past.push((revision, facts.clone()));
                }
                _ => {}
            }
            let goal = datalog::random_goal(rng);
            let mut rows = answers(&kb, &[&goal.to_string()], &view).concat();
            rows.sort();
            assert_eq!(rows, goal.rows(&datalog::consequences(&rules, &seen)), "{goal} with {view:?}");
        }
    });
}

fn random_assumption(rng: &mut Rng) -> String {
    let facts = text((0..2).map(|_| datalog::random_fact(rng)));
    if rng.bool() { facts } else { facts + &text(datalog::random_program(rng).iter().take(1)) }
}

fn compare_with_doing_it(kb: &Grpc, goals: &[&str], view: &View) {
    let now = || answers(kb, goals, &View::default());
    let before = now();
    let supposed = answers(kb, goals, view);
    assert_eq!(now(), before, "{view:?} left a trace in {goals:?}");

    let mut files = Vec::new();
    for (layer, _) in LAYERS {
        let request = ReadLayersRequest { caller: kb.caller(), layer: layer.into() };
        files.extend(kb.send(kb.kb().read_layers(request)).unwrap().files);
        accepted(&view.without, kb.try_retract(layer, &view.without));
    }
    kb.assert(&view.assume);
    assert_eq!(supposed, now(), "{view:?} is not the same as doing it, for {goals:?}");

    // Not by revert, which is a conflict where the assumption puts back what was taken out.
    kb.write_file("agents/main.pl", "");
    files.iter().for_each(|file| drop(kb.write_file(&file.path, &file.text)));
    assert_eq!(now(), before, "{view:?} was not undone, for {goals:?}");
}

fn answers(kb: &Grpc, goals: &[&str], view: &View) -> Vec<Vec<String>> {
    goals.iter().map(|goal| kb.rows_in(view, goal)).collect()
}
