//! How clients find, start, lose and give up on the daemon.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;

use nix::sys::signal::Signal;
use plkb::proto::{PingReply, PingRequest};
use plkb_tests::{Rig, assert_matches, eventually};
use serde_json::json;

/// A client of the library, which reads no config file and starts no daemon.
fn library_client(rig: &Rig) -> plkb::Client {
    let (kb, socket, config) = (Some(rig.kb()), Some(rig.socket()), Some(Default::default()));
    plkb::Client::new(plkb::Options { kb, socket, config, ..Default::default() }).unwrap().without_autostart()
}

#[test]
fn clients_that_start_together_share_one_daemon_even_on_a_long_path() {
    let rig = Rig::stopped().with_autostart();
    let deep = rig.home().join("deep".repeat(50));
    let rig = rig.with_env("KB_DIR", deep);
    let pids = rig.sh("for i in $(seq 20); do plkb status --json | jq .pid & done | sort | uniq -c").ok();
    assert_eq!(pids.split_whitespace().step_by(2).collect::<Vec<_>>(), ["20"], "{pids}");
}

#[test]
fn a_started_daemon_holds_nothing_of_its_clients() {
    let rig = Rig::stopped().with_autostart().with_env("PLKB_LLM_API_KEY", "hush");
    // `cat` ends only once every copy of the pipe is closed.
    let pid = rig.sh("plkb status --json 2>&1 7>&1 | cat | jq -j .pid").ok();
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    assert_eq!(stat.split(' ').nth(5), Some(pid.as_str()), "it leads a session of its own");
    let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap();
    assert!(!String::from_utf8_lossy(&environment).contains("hush"));
}

#[test]
fn a_daemon_that_dies_as_it_starts_is_quoted() {
    let rig = Rig::stopped().with_autostart();
    // The client reads the project's config, so only the daemon meets the fault in the user's.
    rig.write_home("prolog-mcp.json", "{}");
    rig.write_config(r#"{"maxWorkers": "many"}"#);
    let run = rig.plkb(&["query", "--json", "true"]);
    assert_eq!(run.code, 4);
    assert_matches(&run.json(), json!({"error": "daemon_unavailable", "detail": "~maxWorkers"}));
}

#[test]
fn a_daemon_on_another_socket_is_named() {
    let rig = Rig::stopped().with_autostart();
    rig.start();
    let reply = rig.plkb(&["--socket", "elsewhere", "status", "--json"]).json();
    assert_matches(&reply, json!({"error": "daemon_unavailable", "detail": format!("~pid {}", rig.daemon().0)}));
}

#[test]
fn the_config_can_forbid_a_start() {
    let rig = Rig::stopped().with_autostart();
    rig.write_home("prolog-mcp.json", r#"{"autoRestartSwipl": false}"#);
    assert_eq!(rig.plkb(&["query", "true"]).code, 4);
    assert!(!rig.kb().exists());
}

#[test]
fn a_shim_starts_a_new_daemon_after_a_kill() {
    let rig = Rig::stopped().with_autostart();
    rig.start();
    let mut host = rig.mcp(&[]);
    host.call("prolog_assert", json!({"term": "kept(1)"}));
    rig.kill();
    assert_eq!(host.call("prolog_query", json!({"goal": "kept(X)"}))["solutions"], json!([{"X": 1}]));
}

#[test]
fn stop_returns_when_the_daemon_is_gone_and_never_starts_one() {
    let rig = Rig::stopped().with_autostart();
    rig.start();
    let daemon = rig.daemon();
    assert_eq!(rig.plkb(&["stop", "--json"]).json()["pid"], daemon.0);
    assert!(!daemon.is_alive());
    assert_eq!(rig.plkb(&["stop", "--json"]).json()["stopped"], false);
}

#[test]
fn a_stuck_daemon_is_unavailable_and_can_be_stopped() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    host.call("prolog_query", json!({"goal": "true"}));
    rig.daemon().signal(Signal::SIGSTOP);
    let error = host.try_call("prolog_query", json!({"goal": "true", "timeout_ms": 100})).unwrap_err();
    assert_matches(&error, json!({"error": "daemon_unavailable", "detail": format!("~{}", rig.socket().display())}));
    assert_eq!(rig.plkb(&["query", "--timeout", "100ms", "true"]).code, 4);
    assert!(!host.tools().is_empty());
    rig.plkb(&["stop"]).ok();
    assert!(!rig.daemon().is_alive());
}

#[test]
fn a_write_whose_reply_is_lost_is_applied_once() {
    let rig = Rig::started();
    rig.grpc().assert("count(0)");
    let relay = UnixListener::bind(rig.home().join("relay")).unwrap();
    let step = ["--require", "count(N), M is N + 1", "--retract", "count(N)", "--assert", "count(M)"];
    let reply = thread::scope(|scope| {
        let client = scope.spawn(|| rig.plkb(&[&["--socket", "relay", "--json", "transact"], &step[..]].concat()));
        let connect = || (relay.accept().unwrap().0, UnixStream::connect(rig.socket()).unwrap());
        let (near, far) = connect();
        forward(&near, &far);
        eventually("the write is applied", || rig.grpc().rows("count(N)") == ["1"]);
        near.shutdown(Shutdown::Both).unwrap();
        let (near, far) = connect();
        forward(&near, &far);
        forward(&far, &near);
        client.join().unwrap().json()
    });
    assert_matches(&reply, json!({"ok": true, "bindings": {"N": 0, "M": 1}}));
    assert_eq!(rig.grpc().rows("count(N)"), ["1"]);
}

fn forward(from: &UnixStream, to: &UnixStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && to.write_all(&buffer[..length]).is_ok()
        {}
    });
}

#[test]
fn a_method_that_the_daemon_lacks_says_how_to_restart_it() {
    let rig = Rig::started();
    let client = library_client(&rig);
    let newer = |channel, request| async move {
        let mut grpc = tonic::client::Grpc::new(channel);
        grpc.ready().await.unwrap();
        let (path, codec) = ("/plkb.v1.Kb/Foresee".parse().unwrap(), tonic_prost::ProstCodec::default());
        grpc.unary::<PingRequest, PingReply, _>(tonic::Request::new(request), path, codec).await
    };
    let error = rig.grpc().block_on(client.call(PingRequest {}, 0, newer)).unwrap_err();
    assert!(error.detail.contains("too old") && error.hint.contains("plkb stop"), "{error}");
}

#[test]
fn a_deleted_socket_is_made_again_by_the_same_daemon() {
    for rig in [Rig::stopped(), Rig::stopped().with_autostart()] {
        rig.start();
        for _ in 0..2 {
            std::fs::remove_file(rig.socket()).unwrap();
            assert_matches(&rig.plkb(&["status", "--json"]).json(), json!({"pid": rig.daemon().0}));
        }
        rig.stop();
        assert!(!rig.socket().exists());
    }
}

#[test]
fn a_dry_run_client_refuses_each_call_that_cannot_make_one() {
    let rig = Rig::started();
    let (real, dry) = (library_client(&rig), library_client(&rig).with_dry_run());
    rig.grpc().block_on(async {
        real.save_rule_base("kept", "a.".into()).await.unwrap();
        let session = real.create_session(0.0).await.unwrap().session_id;
        let refusals = [
            dry.save_rule_base("new", "a.".into()).await.unwrap_err(),
            dry.delete_rule_base("kept").await.unwrap_err(),
            dry.delete_session(session.clone()).await.unwrap_err().error,
            dry.stop().await.unwrap_err(),
        ];
        assert!(refusals.iter().all(|error| error.code == "invalid_argument"), "{refusals:?}");
        assert_eq!(dry.list_rule_bases().await.unwrap().rule_bases.len(), 1);
        real.list_premises(session).await.unwrap();
    });
}
