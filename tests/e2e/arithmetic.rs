//! z3 as a process: that it ends when it should, and what happens without it.

use plkb_tests::{Rig, assert_matches, eventually, project};
use serde_json::{Value, json};

/// The smallest solution has 16 digits in each number.
fn endless(timeout_ms: u64) -> Value {
    json!({"premises": ["a * a * a + b * b * b + c * c * c = 33"], "numbers": "integer", "timeout_ms": timeout_ms})
}

#[test]
fn z3_is_gone_after_the_deadline() {
    let rig = Rig::started();
    assert_eq!(rig.mcp(&[]).call("find-model", endless(500))["result"], "timeout");
    eventually("z3 is gone", || rig.daemon().children_named("z3").is_empty());
}

#[test]
fn z3_ends_with_its_call_and_with_the_daemon() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("find-model", endless(600_000));
    let z3 = rig.daemon().await_child("z3");
    host.cancel_call(call);
    z3.await_end();

    host.begin_call("find-model", endless(600_000));
    let z3 = rig.daemon().await_child("z3");
    rig.kill();
    z3.await_end();
}

#[test]
fn without_z3_only_arithmetic_fails() {
    let rig = Rig::stopped().with_env("PATH", project::binaries());
    rig.start();
    let mut host = rig.mcp(&[]);
    let error = host.try_call("prove", json!({"premises": ["a > 1"], "conclusion": "a > 0"})).unwrap_err();
    assert_matches(&error, json!({"code": "ENGINE_ERROR", "error": "solver_missing", "suggestion": "~apt install z3"}));
    assert_eq!(host.call("find-model", json!({"premises": ["p", "q", "-p"]}))["conflict"], json!([0, 2]));
}
