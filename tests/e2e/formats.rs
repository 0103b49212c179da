//! Knowledge bases that earlier versions wrote, with `tests/fixtures/record`, must open with nothing lost.

use std::fs;

use plkb_tests::{Rig, assert_matches, project};
use serde_json::json;

#[test]
fn every_recorded_format_opens() {
    let entries = fs::read_dir(project::root().join("tests/fixtures")).unwrap().flatten();
    let fixtures: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    assert!(!fixtures.is_empty());
    for fixture in fixtures {
        let rig = Rig::stopped().with_env("FIXTURE", &fixture);
        rig.sh("cp -r \"$FIXTURE\" kb").ok();
        rig.start();
        holds_what_was_recorded(&rig);
        if !fixture.ends_with("format-1") {
            holds_the_history_of_a_source(&rig);
        }
        if fixture.join("worlds/team").exists() {
            holds_disputes_and_lapses(&rig);
        }
        takes_new_writes(&rig);
    }
}

fn holds_what_was_recorded(rig: &Rig) {
    let (kb, mut host) = (rig.grpc(), rig.mcp(&[]));
    let answer = kb.query("reach(web, Service), owner(Service, Owner), by_hand(1), unfinished(1)");
    assert_eq!((answer.rows, answer.end.warnings, answer.end.revision), (vec!["db Zoë".to_owned()], vec![], 6));
    assert_eq!(kb.rows("value(A, B, C, f(1, Same))"), ["\"text\" 1r3 [0.1,-2] 1"]);

    let changes = json!([
        {"revision": 6, "added": ["unfinished(1)."]},
        {"agent": "(file)", "added": ["by_hand(1)."]},
        {"layer": "session:s1"},
        {"agent": "ann", "added": ["owner(db, 'Zoë')."], "removed": ["owner(db, ann)."]},
        {"note": "from the diagram"},
        {"revision": 1, "layer": "core"},
    ]);
    assert_matches(&host.call("prolog_history", json!({})), json!({"changes": changes}));
    let then = host.call("prolog_query", json!({"goal": "owner(db, Owner)", "as_of": 2}));
    assert_eq!(then["solutions"], json!([{"Owner": "ann"}]));

    let recalled = host.call("logic_query", json!({"namespace": "other", "question": "backup"}));
    assert_matches(&recalled, json!({"results": [{"statement": "The backups run nightly", "tag": "ops"}]}));
    assert_eq!(host.call("get_rule_base", json!({"name": "family"}))["content"], "parent(tom, bob).\n");
}

fn holds_the_history_of_a_source(rig: &Rig) {
    let mut host = rig.mcp(&["--namespace", "files"]);
    let mut ask = |as_of: &str| host.call("prolog_query", json!({"goal": "conf(_, [port], Port)", "as_of": as_of}));
    assert_matches(&ask(""), json!({"solutions": [{"Port": 443}], "revision": 3}));
    assert_matches(&ask("2"), json!({"solutions": [{"Port": 80}]}));
}

fn holds_disputes_and_lapses(rig: &Rig) {
    let mut host = rig.mcp(&["--namespace", "team"]);
    let mut ask =
        |as_of: &str| host.call("prolog_query", json!({"goal": "port(A, _) ; claimed(A, _)", "as_of": as_of}));
    assert_matches(
        &ask(""),
        json!({"solutions": [{"A": "db"}, {"A": "t1"}], "warnings": ["~it moved"], "revision": 5}),
    );
    assert_matches(&ask("4"), json!({"solutions": [{"A": "db"}, {"A": "t1"}, {"A": "t2"}]}));
    assert_matches(&ask("1"), json!({"solutions": [{"A": "api"}, {"A": "db"}]}));
}

fn takes_new_writes(rig: &Rig) {
    let mut host = rig.mcp(&["--agent", "ann"]);
    assert_eq!(host.call("prolog_assert", json!({"term": "web needs api"}))["added"], 0);
    let refusal = host.try_call("prolog_assert", json!({"term": "owner(db, bob)"})).unwrap_err();
    assert_eq!(refusal["error"], "constraint_violation");
    assert_eq!(host.call("prolog_transact", json!({"revert": 3}))["revision"], 7);
    rig.restart();
    assert_eq!(rig.grpc().rows("owner(db, Owner)"), ["ann"]);
}
