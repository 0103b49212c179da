//! The processes and the store behind first-order logic.

use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;
use plkb_proto::fol_client::FolClient;
use plkb_proto::{Caller, CreateSessionRequest, PremiseRequest};
use plkb_tests::processes::Process;
use plkb_tests::{Rig, assert_matches, eventually, project};
use serde_json::{Value, json};

const SEARCHER: &str = "plkb-searcher";

/// Robbins' problem: true, and far beyond any search here.
fn endless(timeout_ms: u64) -> Value {
    let premises = [
        "all x all y (o(x, y) = o(y, x))",
        "all x all y all z (o(o(x, y), z) = o(x, o(y, z)))",
        "all x all y (n(o(n(o(x, y)), n(o(x, n(y))))) = x)",
    ];
    json!({"premises": premises, "conclusion": "all x (n(n(x)) = x)", "timeout_ms": timeout_ms})
}

fn easy() -> Value {
    json!({"premises": ["p", "p -> q"], "conclusion": "q"})
}

/// Without this check, the tests that are about E would pass where it is not installed.
fn with_e() -> Rig {
    let rig = Rig::started();
    assert_eq!(rig.sh("eprover --version").code, 0, "this test needs eprover: run scripts/install-tools test");
    rig
}

/// The searcher of a call that is under way, and its E.
fn busy_children(rig: &Rig) -> [Process; 2] {
    [SEARCHER, "eprover"].map(|name| rig.daemon().await_child(name))
}

fn without_e() -> Rig {
    Rig::stopped().with_env("PATH", project::binaries())
}

#[test]
fn the_verdicts_are_the_same_with_and_without_e() {
    // Pigeons in holes takes long enough for E to be started.
    let apart =
        |hole| (0..8).flat_map(move |one| (0..one).map(move |other| format!("-(in{one}_{hole} & in{other}_{hole})")));
    let housed = (0..8).map(|pigeon| (0..7).map(|hole| format!("in{pigeon}_{hole}")).collect::<Vec<_>>().join(" | "));
    let pigeons: Vec<String> = housed.chain((0..7).flat_map(apart)).collect();
    let cases = [
        (json!(pigeons[1..]), format!("-({})", pigeons[0]), "follows"),
        (json!(["all x (s(x) != 0)", "all x all y (s(x) = s(y) -> x = y)"]), "s(s(1)) = s(0)".into(), "contradicted"),
        (json!(["p(1)"]), "1 != 2".into(), "does_not_follow"),
    ];
    for rig in [with_e(), without_e()] {
        rig.start();
        for (premises, conclusion, verdict) in &cases {
            let arguments = json!({"premises": premises, "conclusion": conclusion, "timeout_ms": 120_000});
            assert_eq!(rig.mcp(&[]).call("prove", arguments)["verdict"], *verdict);
        }
        assert_eq!(rig.mcp(&[]).call("prove", endless(600))["verdict"], "unknown");
    }
}

#[test]
fn an_e_that_cannot_run_changes_no_answer() {
    let rig = Rig::stopped();
    rig.write_home("bin/eprover", "#!/nonexistent/interpreter\n");
    std::fs::set_permissions(rig.home().join("bin/eprover"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = std::env::join_paths([project::binaries(), rig.home().join("bin")]).unwrap();
    let rig = rig.with_env("PATH", path);
    rig.start();
    assert_eq!(rig.mcp(&[]).call("prove", endless(600))["verdict"], "unknown");
}

#[test]
fn a_cancelled_search_is_killed_with_its_e() {
    let rig = with_e();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("prove", endless(600_000));
    let children = busy_children(&rig);
    host.cancel_call(call);
    children.into_iter().for_each(Process::await_end);
    assert_eq!(host.call("prove", easy())["verdict"], "follows");
}

#[test]
fn no_search_outlives_the_daemon() {
    let rig = with_e();
    let mut host = rig.mcp(&[]);
    host.begin_call("prove", endless(600_000));
    let children = busy_children(&rig);
    rig.kill();
    children.into_iter().for_each(Process::await_end);
}

#[test]
fn a_searcher_that_hangs_is_killed_at_the_deadline() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("prove", endless(3_000));
    let searcher = rig.daemon().await_child(SEARCHER);
    searcher.signal(Signal::SIGSTOP);
    assert_eq!(host.finish_call(call).unwrap()["verdict"], "unknown");
    searcher.await_end();
}

#[test]
fn a_killed_searcher_costs_only_its_own_call() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let call = host.begin_call("prove", endless(600_000));
    rig.daemon().await_child(SEARCHER).signal(Signal::SIGKILL);
    assert_matches(&host.finish_call(call).unwrap_err(), json!({"code": "ENGINE_ERROR", "error": "engine_error"}));
    assert_eq!(host.call("prove", easy())["verdict"], "follows");
}

#[test]
fn a_search_past_the_memory_limit_is_refused() {
    let rig = Rig::configured(json!({"maxMemoryBytes": 16 << 20}));
    let mut host = rig.mcp(&[]);
    let premises: Vec<String> = (0..100_000).map(|n| format!("all x (p{n}(x) <-> q{n}(x))")).collect();
    let error =
        host.try_call("prove", json!({"premises": premises, "conclusion": "r", "timeout_ms": 60_000})).unwrap_err();
    assert_matches(&error, json!({"code": "ENGINE_ERROR", "error": "resource_limit", "message": "~maxMemoryBytes"}));
    assert_eq!(host.call("prove", easy())["verdict"], "follows");
}

#[test]
fn an_idle_searcher_is_retired() {
    let rig = Rig::configured(json!({"workerIdleMs": 200}));
    assert_eq!(rig.mcp(&[]).call("prove", easy())["verdict"], "follows");
    eventually("no searcher is left", || rig.daemon().children_named(SEARCHER).is_empty());
}

#[test]
fn a_write_that_is_sent_again_is_applied_once_even_after_a_crash() {
    let rig = Rig::started();
    let session_id = rig.mcp(&[]).call("create-session", json!({}))["session_id"].as_str().unwrap().to_owned();
    let caller = Some(Caller { request_id: "once".into(), ..Default::default() });
    for _ in 0..2 {
        let grpc = rig.grpc();
        let request = PremiseRequest { caller: caller.clone(), session_id: session_id.clone(), formula: "p".into() };
        assert_eq!(grpc.send(FolClient::new(grpc.channel()).assert_premise(request)).unwrap().premise_count, 1);
        rig.kill();
        rig.start();
    }
    assert_eq!(rig.mcp(&[]).call("list-premises", json!({"session_id": session_id}))["premises"], json!(["p"]));
}

#[test]
fn there_are_at_most_a_thousand_sessions() {
    let rig = Rig::started();
    let (grpc, mut host) = (rig.grpc(), rig.mcp(&[]));
    let create = || grpc.send(FolClient::new(grpc.channel()).create_session(CreateSessionRequest::default())).unwrap();
    let sessions: Vec<_> = (0..1_000).map(|_| create()).collect();
    assert_eq!(host.try_call("create-session", json!({})).unwrap_err()["code"], "SESSION_LIMIT");
    host.call("delete-session", json!({"session_id": sessions[0].session_id}));
    assert_eq!(create().active_sessions, 1_000);
}
