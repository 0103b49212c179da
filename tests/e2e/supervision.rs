//! Children that die, callers that leave, and more calls than there are workers.

use std::thread;

use nix::sys::signal::Signal;
use plkb_proto::QueryRequest;
use plkb_tests::processes::Process;
use plkb_tests::{Mcp, Rig, assert_matches, eventually, eventually_found};
use serde_json::json;

#[test]
fn a_killed_worker_costs_only_its_own_call() {
    let rig = Rig::started();
    rig.grpc().assert("kept(1)");
    let mut host = rig.mcp(&[]);
    let doomed = begin_endless(&mut host);
    let victim = spinning_worker(&rig);
    let spared = begin_endless(&mut host);
    eventually("both calls run", || rig.grpc().status().busy_workers == 2);

    victim.signal(Signal::SIGKILL);
    assert_matches(&host.finish_call(doomed).unwrap_err(), json!({"error": "engine_error", "detail": "~"}));
    assert_eq!(rig.grpc().rows("kept(X)"), ["1"]);
    assert_ne!(spinning_worker(&rig), victim);
    host.call("prolog_query", json!({"goal": "true"}));
    assert!(host.inbox.iter().all(|message| message["id"] != spared), "{:?}", host.inbox);
}

#[test]
fn killed_idle_children_cost_nothing() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    for (round, role) in ["plkb-worker", "plkb-keeper", "plkb-zygote", "plkb-keeper"].into_iter().enumerate() {
        let mut use_all = |number| {
            host.call("prolog_assert", json!({"term": format!("n({number})")}));
            let counted = host.call("prolog_query", json!({"goal": "aggregate_all(count, n(_), N)"}));
            assert_eq!(counted["solutions"], json!([{"N": number + 1}]), "around the end of {role}");
            let ran = host.call("execute_prolog", json!({"prolog_code": "a(1).", "query": "a(X)"}));
            assert_eq!(ran["solutions"], json!([{"X": 1}]), "around the end of {role}");
        };
        use_all(2 * round);
        let children = rig.daemon().children_named(role);
        assert!(!children.is_empty(), "there is a {role}");
        children.iter().for_each(|child| child.signal(Signal::SIGKILL));
        children.into_iter().for_each(Process::await_end);
        use_all(2 * round + 1);
    }
}

#[test]
fn stopped_children_hold_up_no_call() {
    let rig = Rig::started();
    let kb = rig.grpc();
    let stop_children = || {
        for child in ["plkb-worker", "plkb-keeper"].into_iter().flat_map(|role| rig.daemon().children_named(role)) {
            child.signal(Signal::SIGSTOP);
            eventually("it has stopped", || child.is_stopped() || !child.is_alive());
        }
    };
    kb.assert("never(negative) :- item(_, N), N < 0. item(first, 0).");
    // The larger change does not fit in the worker's socket.
    for count in [1, 30_000] {
        kb.rows("true");
        stop_children();
        rig.write("scratch/items.pl", (0..count).map(|n| format!("item(k{n}, {n}).\n")).collect::<String>());
        assert_eq!(kb.rows(&format!("item(k{}, N)", count - 1)), [(count - 1).to_string()]);
    }
    stop_children();
    assert_eq!(kb.try_assert("", "item(last, -1)").unwrap().error.unwrap().code, "constraint_violation");
    // Each timeout ends a worker, so the stopped keeper has to fork.
    for _ in 0..3 {
        stop_children();
        let answer = kb.try_query(QueryRequest { timeout_ms: 200, ..kb.query_request("repeat, fail") }).unwrap();
        assert_eq!(answer.end.error.unwrap().code, "timeout");
    }
}

#[test]
fn one_write_wakes_more_watchers_than_the_queue_holds() {
    let rig = Rig::configured(json!({"maxWorkers": 1, "maxQueuedCalls": 1}));
    let kb = rig.grpc();
    kb.assert(":- dynamic go/1");
    let streams: Vec<_> = (0..50).map(|_| kb.watch("go(X)")).collect();
    rig.grpc().assert("go(1)");
    assert_eq!(rig.grpc().rows("go(X)"), ["1"]);
    for mut stream in streams {
        let part = kb.next_change(&mut stream);
        assert_eq!((part.error, part.added.len()), (None, 1));
    }
}

#[test]
fn a_write_outlasts_the_keeper() {
    let rig = Rig::started();
    let kb = rig.grpc();
    for round in 0..10 {
        kb.assert(&format!("before({round}) :- true"));
        // With no pause, so that the call meets workers that are dying with their keeper.
        rig.daemon().children_named("plkb-keeper").iter().for_each(|keeper| keeper.signal(Signal::SIGKILL));
        assert_eq!(kb.assert(&format!("after(N) :- before(N), N =:= {round}")).added, 1);
        assert_eq!(kb.rows("after(N)").len(), round + 1);
    }
}

#[test]
fn no_child_outlives_the_daemon() {
    for end in [Rig::kill, Rig::stop] {
        let rig = Rig::started();
        let mut host = rig.mcp(&[]);
        begin_endless(&mut host);
        host.begin_call("execute_prolog", json!({"prolog_code": "", "query": "repeat, fail", "timeout_ms": 600_000}));
        spinning_worker(&rig);
        rig.daemon().await_child("plkb-program");
        let family = rig.daemon().family();
        end(&rig);
        family.into_iter().for_each(Process::await_end);
    }
}

#[test]
fn a_call_that_is_cancelled_or_abandoned_stops() {
    let rig = Rig::started();
    let stops = |worker: Process| {
        eventually("no worker is busy", || rig.grpc().status().busy_workers == 0);
        worker.await_end();
    };
    let mut host = rig.mcp(&[]);
    let call = begin_endless(&mut host);
    let worker = spinning_worker(&rig);
    host.cancel_call(call);
    stops(worker);

    begin_endless(&mut host);
    let worker = spinning_worker(&rig);
    drop(host);
    stops(worker);

    // A shell starts its background jobs, and so perhaps this test, with SIGINT ignored.
    let endless = ["--default-signal=INT", "plkb", "query", "--timeout", "600s", "repeat, fail"];
    let mut cli = rig.command("env").args(endless).spawn().unwrap();
    let worker = spinning_worker(&rig);
    Process(cli.id()).signal(Signal::SIGINT);
    assert!(!cli.wait().unwrap().success());
    stops(worker);
}

#[test]
fn past_the_queue_a_call_is_busy() {
    let rig = Rig::configured(json!({"maxWorkers": 1, "maxQueuedCalls": 2}));
    let mut host = rig.mcp(&[]);
    let hog = begin_endless(&mut host);
    spinning_worker(&rig);
    let queued =
        [1, 2].map(|n| host.begin_call("prolog_query", json!({"goal": format!("X = {n}"), "timeout_ms": 60_000})));
    eventually("both wait", || rig.grpc().status().queued_calls == 2);

    let refusal = host.try_call("prolog_query", json!({"goal": "true"})).unwrap_err();
    assert_matches(&refusal, json!({"error": "busy", "hint": "~"}));
    host.cancel_call(hog);
    assert_eq!(queued.map(|call| host.finish_call(call).unwrap()["solutions"][0]["X"].clone()), [1, 2]);
}

#[test]
fn queries_that_fill_the_pool_hold_up_no_write() {
    let rig = Rig::configured(json!({"maxWorkers": 1}));
    let mut host = rig.mcp(&[]);
    begin_endless(&mut host);
    spinning_worker(&rig);
    assert_eq!(rig.grpc().assert("n(1)").added, 1);
    assert_eq!(rig.grpc().retract("n(_)").removed, 1);
}

#[test]
fn a_flood_from_one_client_does_not_starve_another() {
    let rig = Rig::configured(json!({"maxWorkers": 1}));
    let (mut flooder, mut other) = (rig.mcp(&[]), rig.mcp(&[]));
    let hog = begin_endless(&mut flooder);
    spinning_worker(&rig);
    let clock = json!({"goal": "get_time(T)", "timeout_ms": 60_000});
    let flood: Vec<_> = (0..10).map(|_| flooder.begin_call("prolog_query", clock.clone())).collect();
    eventually("the flood waits", || rig.grpc().status().queued_calls == 10);
    let single = other.begin_call("prolog_query", clock);
    eventually("the other call waits", || rig.grpc().status().queued_calls == 11);

    flooder.cancel_call(hog);
    let ran_at = |host: &mut Mcp, call| host.finish_call(call).unwrap()["solutions"][0]["T"].as_f64().unwrap();
    let turn = ran_at(&mut other, single);
    let ahead = flood.into_iter().filter(|call| ran_at(&mut flooder, *call) < turn).count();
    assert!(ahead <= 1, "{ahead} calls of the flood went first");
}

#[test]
fn waiting_holds_no_worker() {
    let rig = Rig::configured(json!({"maxWorkers": 1}));
    let kb = rig.grpc();
    kb.assert(":- dynamic go/1");
    thread::scope(|scope| {
        let wait = || {
            let kb = rig.grpc();
            kb.try_query(QueryRequest { wait_ms: 60_000, ..kb.query_request("go(When)") }).unwrap().rows
        };
        let waiters: Vec<_> = (0..10).map(|_| scope.spawn(wait)).collect();
        for n in 0..30 {
            kb.assert(&format!("other({n})"));
            assert_eq!(kb.rows("other(N)").len(), n + 1);
        }
        kb.assert("go(now)");
        waiters.into_iter().for_each(|waiter| assert_eq!(waiter.join().unwrap(), ["now"]));
    });
}

#[test]
fn a_watcher_that_falls_behind_is_told_and_holds_up_no_writer() {
    let rig = Rig::started();
    let (watcher, writer) = (rig.grpc(), rig.grpc());
    writer.assert(":- dynamic bulk/2");
    let mut stream = watcher.watch("bulk(N, Text)");
    // Far more than the connection's buffers hold.
    let text = "x".repeat(100_000);
    (0..100).for_each(|n| drop(writer.assert(&format!("bulk({n}, {text})"))));

    let (mut rows, mut lagged) = (0, false);
    while rows < 100 {
        let part = watcher.next_change(&mut stream);
        assert_eq!((part.error, part.removed.len()), (None, 0));
        rows += part.added.len();
        lagged |= part.lagged;
    }
    assert!(rows == 100 && lagged, "{rows} rows, lagged: {lagged}");
}

#[test]
fn idle_workers_are_retired() {
    let rig = Rig::configured(json!({"workerIdleMs": 200}));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| rig.grpc().rows("between(1, 999999, N), N < 0"));
        }
    });
    eventually("no worker is left", || rig.daemon().children_named("plkb-worker").is_empty());
    assert_eq!(rig.grpc().rows("X = 1"), ["1"]);
}

fn begin_endless(host: &mut Mcp) -> u64 {
    host.begin_call("prolog_query", json!({"goal": "repeat, fail", "timeout_ms": 600_000}))
}

/// The worker that has used more CPU time than any short call takes.
fn spinning_worker(rig: &Rig) -> Process {
    const TICKS: u64 = 25;
    let find = || rig.daemon().children_named("plkb-worker").into_iter().find(|worker| worker.cpu_ticks() > TICKS);
    eventually_found("a worker spins", find)
}
