//! What MCP hosts need of `plkb-mcp`, seen on the wire.

use plkb_tests::{Mcp, Rig, assert_matches, eventually};
use serde_json::{Value, json};

const KEYWORDS: [&str; 10] = [
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "description",
    "minimum",
    "maximum",
    "default",
    "additionalProperties",
];

fn assert_flat(schema: &Value, tool: &Value) {
    for (keyword, value) in schema.as_object().unwrap() {
        assert!(KEYWORDS.contains(&keyword.as_str()), "{tool} uses {keyword}");
        match keyword.as_str() {
            "type" => assert!(value.is_string(), "{tool}"),
            "items" => assert_flat(value, tool),
            "properties" => value.as_object().unwrap().values().for_each(|inner| assert_flat(inner, tool)),
            _ => {}
        }
    }
}

#[test]
fn the_tool_list_is_small_flat_and_annotated_with_no_daemon() {
    let tools = Rig::stopped().mcp(&[]).tools();
    let size = json!(tools).to_string().len();
    assert!(size < 32_000, "{size} bytes");
    for tool in &tools {
        assert_flat(&tool["inputSchema"], &tool["name"]);
        assert!(tool["title"].is_string(), "{} has no title", tool["name"]);
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            assert!(tool["annotations"][hint].is_boolean(), "{} lacks {hint}", tool["name"]);
        }
    }
}

#[test]
fn every_description_has_an_example_that_fits_its_schema() {
    for tool in Rig::stopped().mcp(&[]).tools() {
        let (name, description) = (&tool["name"], tool["description"].as_str().unwrap());
        let (_, example) = description.split_once("Example: ").unwrap_or_else(|| panic!("{name} has no example"));
        let example = serde_json::Deserializer::from_str(example).into_iter::<Value>().next().unwrap();
        let example = example.unwrap_or_else(|error| panic!("{name}: {error}"));
        let schema = &tool["inputSchema"];
        for key in example.as_object().unwrap().keys() {
            assert!(schema["properties"].get(key).is_some(), "{name} has no {key}");
        }
        for key in schema["required"].as_array().into_iter().flatten() {
            assert!(example.get(key.as_str().unwrap()).is_some(), "the example of {name} lacks {key}");
        }
    }
}

#[test]
fn each_handshake_version_is_agreed_to() {
    let rig = Rig::stopped();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
        let result = &Mcp::spawn(&mut rig.command("plkb-mcp")).request("initialize", hello)["result"];
        assert_eq!(result["protocolVersion"], version);
        assert!((100..2000).contains(&result["instructions"].as_str().unwrap().len()));
    }
}

#[test]
fn what_is_not_offered_does_not_run() {
    let rig = Rig::started();
    let [reading, kb] = [&["--read-only"][..], &["--toolsets", "kb"]].map(|flags| rig.mcp(flags).tools());
    assert!(!reading.is_empty() && reading.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert!(!kb.is_empty() && kb.iter().all(|tool| tool["name"].as_str().unwrap().starts_with("prolog_")));
    for (flags, code) in [(&["--read-only"][..], "read_only"), (&["--toolsets", "fol,solve"], "unknown_tool")] {
        assert_eq!(rig.mcp(flags).try_call("prolog_assert", json!({"term": "a(1)"})).unwrap_err()["error"], code);
    }
    assert!(rig.grpc().list("").is_empty());
}

#[test]
fn writes_sent_without_waiting_apply_in_order() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let mut ids = vec![host.begin_call("prolog_assert", json!({"term": "at(0)"}))];
    ids.extend((0..40).map(|step| {
        let (old, new) = (format!("at({step})"), format!("at({})", step + 1));
        host.begin_call("prolog_transact", json!({"require": old, "retract": [old], "assert": [new]}))
    }));
    for id in ids {
        host.finish_call(id).unwrap();
    }
    assert_eq!(rig.grpc().rows("at(N)"), ["40"]);
}

#[test]
fn a_waiting_query_does_not_hold_up_the_write_that_it_waits_for() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let waiting = host.begin_call("prolog_query", json!({"goal": "done(X)", "wait_ms": 100_000}));
    host.call("prolog_assert", json!({"term": "done(1)"}));
    assert_eq!(host.finish_call(waiting).unwrap()["solutions"], json!([{"X": 1}]));
}

#[test]
fn a_call_with_no_daemon_fails_and_the_next_finds_one() {
    let rig = Rig::stopped();
    let mut host = rig.mcp(&[]);
    let error = host.try_call("prolog_query", json!({"goal": "true"})).unwrap_err();
    assert_matches(&error, json!({"error": "daemon_unavailable", "detail": "~.plkb/socket", "hint": "~plkbd"}));
    rig.start();
    host.call("prolog_query", json!({"goal": "true"}));
}

#[test]
fn a_request_far_over_the_limit_is_still_a_tool_error() {
    let rig = Rig::stopped();
    let error = rig.mcp(&[]).try_call("prolog_assert", json!({"term": "a. ".repeat(7 << 20)})).unwrap_err();
    assert_matches(&error, json!({"error": "input_too_large", "detail": "~maxRequestBytes"}));
}

#[test]
fn a_subscription_outlives_the_daemon_and_does_not_revive_it() {
    let rig = Rig::stopped().with_autostart();
    rig.start();
    let mut host = rig.mcp(&[]);
    host.request("resources/subscribe", json!({"uri": "plkb://layers/core"}));
    rig.stop();
    rig.write("core.pl", "edited(1).\n");
    // With no daemon and no request, the shim wakes only to try the socket again.
    for _ in 0..3 {
        let before = host.process().wakeups();
        eventually("the shim tries again", || host.process().wakeups() > before);
        assert_eq!(rig.plkb(&["stop", "--json"]).json()["stopped"], false);
    }
    rig.start();
    let notice = host.receive(|message| message["method"] == "notifications/resources/updated");
    assert_eq!(notice["params"]["uri"], "plkb://layers/core");
}

#[test]
fn the_guides_prolog_loads_without_a_warning_and_its_queries_run() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let guide = host.request("resources/read", json!({"uri": "plkb://guide"}));
    let guide = guide["result"]["contents"][0]["text"].as_str().unwrap();
    let program: String = guide.split("```prolog").skip(1).filter_map(|block| block.split("```").next()).collect();
    let written = host.call("prolog_write_file", json!({"path": "scratch/guide.pl", "content": program}));
    assert_matches(&written, json!({"warnings": null}));
    let goals: Vec<_> =
        guide.lines().filter(|line| line.starts_with('|')).filter_map(|row| row.split('`').nth(1)).collect();
    assert!(!goals.is_empty());
    for goal in goals {
        assert_ne!(host.call("prolog_query", json!({"goal": goal}))["solutions"], json!([]), "{goal}");
    }
}

#[test]
fn the_shim_ends_with_its_input_even_during_a_query() {
    let rig = Rig::started();
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28",
                      "io.modelcontextprotocol/clientCapabilities": {}});
    let arguments = json!({"goal": "repeat, fail", "timeout_ms": 600_000});
    let params = json!({"name": "prolog_query", "arguments": arguments, "_meta": meta});
    rig.write_home(
        "call",
        format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})),
    );
    assert!(rig.sh("plkb-mcp < call").ok().contains("cancelled"));
    eventually("the worker is free", || rig.grpc().status().busy_workers == 0);
}
