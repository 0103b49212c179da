//! Whatever happened before, a question finds the facts that a query sees, and no others.

use std::collections::BTreeSet;

use plkb_tests::seeds::pick;
use plkb_tests::{Mcp, Rig, for_seeds};
use serde_json::{Value, json};

const NAMES: [&str; 3] = ["alpha", "bravo", "charlie"];
const GOAL: &str = "entity(X), K = entity ; context(k, X), K = context ; plain(X), K = clause";

/// The clause may be in the core only.
fn retract(host: &mut Mcp, arguments: Value) {
    if let Err(refusal) = host.try_call("prolog_retract", arguments) {
        assert_eq!(refusal["error"], "layer_readonly");
    }
}

#[test]
fn a_question_agrees_with_a_query() {
    for_seeds(3, |rng| {
        let rig = Rig::stopped();
        rig.write("core.pl", "plain(other).\n");
        rig.start();
        let mut hosts = ["amy", "zed"].map(|agent| rig.mcp(&["--agent", agent]));
        let mut steps = Vec::new();
        for _ in 0..50 {
            let (name, agent, step) = (pick(rng, &NAMES), rng.usize(..2), rng.usize(..14));
            let term = pick(rng, &["entity(_)", "context(k, _)", "plain(_)"]).replace('_', name);
            steps.push(format!("{step} by {agent}: {term}"));
            let host = &mut hosts[agent];
            match step {
                0..=3 => drop(host.call("prolog_assert", json!({"term": term}))),
                4 => drop(host.call("logic_assert", json!({"facts": [{"key": "k", "value": name}], "replace": true}))),
                5 => retract(host, json!({"term": term})),
                6..=8 => retract(host, json!({"term": term, "dispute": "wrong"})),
                9 => drop(host.call("prolog_retract", json!({"term": ":- dispute(_, _)"}))),
                10 => drop(host.call("logic_forget", json!({"pattern": name}))),
                11 => rig.write("core.pl", format!("plain(other).\n{term}.\n")),
                12 => rig.restart(),
                _ => drop(rig.plkb(&["log", "--prune-before", "1"]).ok()),
            }
            if rng.bool() {
                continue;
            }
            let seen: BTreeSet<_> = rig.grpc().rows(GOAL).into_iter().filter(|row| row != "other clause").collect();
            let reply = host.call("logic_query", json!({"question": NAMES.join(" ")}));
            let found = reply["results"].as_array().unwrap().iter().map(|fact| {
                let name = NAMES.into_iter().find(|name| fact.to_string().contains(name)).unwrap();
                format!("{name} {}", fact["type"].as_str().unwrap())
            });
            let mut found: Vec<_> = found.collect();
            found.sort();
            assert_eq!(found, Vec::from_iter(seen), "after {steps:#?}");
        }
    });
}
