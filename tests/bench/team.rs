//! What integrity rules, waiters, disputes and a long history cost a writer, and what lapses and listings cost.

use std::thread;
use std::time::{Duration, Instant};

use plkb_proto::{AssertRequest, ListRequest, QueryRequest, RetractRequest};
use plkb_tests::grpc::accepted;
use plkb_tests::{Grpc, Mcp, Rig};
use serde_json::json;

use crate::Benchmark;
use crate::measure::{TIME_TO_SETTLE, median, medians, middle, timed, wakeups_in};
use crate::report::{Figure, Report};

pub const BENCHMARKS: &[Benchmark] = &[
    ("team: integrity", integrity),
    ("team: waiters", waiters),
    ("team: history", history),
    ("team: lapses", lapses),
    ("team: pages and disputes", pages_and_disputes),
];

fn integrity(report: &mut Report) {
    let size = report.size(1_000_000);
    let rigs = ["", "never(two_owners(T)) :- owner(T, A), owner(T, B), A @< B."].map(|rule| {
        let rig = Rig::stopped();
        rig.write("core.pl", rule);
        rig.write("agents/main.pl", (0..size).map(|n| format!("owner(t{n}, a{}).\n", n % 50)).collect::<String>());
        rig.start();
        rig.grpc().rows("owner(t1, _)");
        rig
    });
    let [free, guarded] = write_times(report, &rigs);
    let refusal = rigs[1].grpc().try_assert("", "owner(t1, thief)").expect("an answer").error;
    assert_eq!(refusal.map(|error| error.code).as_deref(), Some("constraint_violation"));
    report.at_most(&format!("assert at {size} facts: under the two-owners rule / without"), guarded, free, 3.0);
}

fn waiters(report: &mut Report) {
    let rigs = [Rig::started(), Rig::started()];
    let mut waiting = rigs[1].mcp(&[]);
    for n in 0..100 {
        waiting.begin_call("prolog_query", json!({"goal": format!("signal{n}(X)"), "wait_ms": 600_000}));
    }
    thread::sleep(Duration::from_secs(1));
    let [alone, watched] = write_times(report, &rigs);
    report.at_most("assert: with 100 queries waiting on other predicates / none", watched, alone, 1.2);

    let (writer, reader) = (rigs[0].grpc(), rigs[0].grpc());
    writer.assert("go(never)");
    let query = median(report.size(1_000), |_| reader.rows("go(never)"));
    let wake = |round| {
        let goal = format!("go({round})");
        thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                let answer = reader.try_query(QueryRequest { wait_ms: 60_000, ..reader.query_request(&goal) });
                assert_eq!(answer.expect("an answer").rows.len(), 1);
                Instant::now()
            });
            thread::sleep(Duration::from_millis(10));
            writer.assert(&goal);
            let acknowledged = Instant::now();
            waiter.join().expect("a waiter").saturating_duration_since(acknowledged)
        })
    };
    let woken = middle((0..report.size(300)).map(wake).collect());
    report.at_most("from a write's reply to the waiter's / a plain query", woken, query, 5.0);
}

fn history(report: &mut Report) {
    const WRITERS: usize = 50;
    let revisions = report.size(1_000_000);
    let rigs = [Rig::started(), Rig::started()];
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let (kb, layer) = (rigs[1].grpc(), format!("session:w{writer}"));
            scope.spawn(move || {
                for n in 0..revisions / WRITERS {
                    accepted("an assert", kb.try_assert(&layer, &format!("event({writer}, {n})")));
                }
                accepted("a reset", kb.try_reset(&layer));
            });
        }
    });
    assert!(rigs[1].grpc().assert("ready").revision > revisions as u64);
    rigs[0].grpc().assert("ready");

    let mut starts = [Vec::new(), Vec::new()];
    for _ in 0..11 {
        for (rig, times) in rigs.iter().zip(&mut starts) {
            rig.stop();
            times.push(timed(|| {
                rig.start();
                assert_eq!(rig.grpc().rows("ready").len(), 1);
            }));
        }
    }
    let [young, old] = starts.map(middle);
    report.at_most(&format!("start to an answer: after {revisions} revisions / after one"), old, young, 1.2);
    let [young, old] = write_times(report, &rigs);
    report.at_most(&format!("assert: after {revisions} revisions / after one"), old, young, 1.2);
}

fn lapses(report: &mut Report) {
    const BATCHES: usize = 100;
    let (size, rigs) = (report.size(100_000), [Rig::started(), Rig::started()]);
    for (rig, lapse) in rigs.iter().zip([false, true]) {
        let kb = rig.grpc();
        for batch in 0..BATCHES {
            let term = (0..size / BATCHES).map(|n| format!("owner(t{batch}_{n}, ann).\n")).collect();
            let ttl = if lapse { format!("{}m", 600 + batch) } else { String::new() };
            accepted(
                "an assert",
                kb.send(kb.kb().assert(AssertRequest { caller: kb.caller(), term, ttl, ..Default::default() })),
            );
        }
        assert_eq!(kb.rows("aggregate_all(count, owner(_, _), N)"), [size.to_string()]);
    }
    let [permanent, lapsing] = write_times(report, &rigs);
    report.at_most(&format!("assert: beside {size} facts with a ttl / without"), lapsing, permanent, 1.2);
    thread::sleep(TIME_TO_SETTLE);
    let woken = Figure::Count(wakeups_in(Duration::from_secs(10), &rigs[1]));
    report.under(&format!("wake-ups in 10 idle seconds, with {size} facts that lapse later"), woken, Figure::Count(1));
}

fn pages_and_disputes(report: &mut Report) {
    let size = report.size(1_000_000);
    let rigs = [1_000, size].map(|count| {
        let rig = Rig::stopped();
        rig.write("agents/ann.pl", (0..count).map(|n| format!("owner(t{n}, a{}).\n", n % 50)).collect::<String>());
        rig.start();
        rig
    });
    let [small, large] = rigs.each_ref().map(Rig::grpc);
    for (by, functor, pattern) in [("name", "owner/2", ""), ("pattern", "", "owner(_, _)")] {
        let page = |kb: &Grpc| {
            let (functor, pattern) = (functor.into(), pattern.into());
            let request =
                ListRequest { caller: kb.caller(), functor, pattern, details: true, limit: 100, ..Default::default() };
            assert_eq!(kb.send(kb.kb().list(request)).expect("a page").details.len(), 100);
        };
        let [few, many] = medians(report.size(300), [&mut |_| page(&small), &mut |_| page(&large)]);
        report.at_most(&format!("a page with authors, by {by}: of {size} facts / of 1000"), many, few, 1.5);
    }
    let bob = rigs[1].grpc().as_agent("bob");
    let dispute = RetractRequest {
        caller: bob.caller(),
        term: "owner(t5, _)".into(),
        dispute: "no".into(),
        ..Default::default()
    };
    assert_eq!(accepted("a dispute", bob.send(bob.kb().retract(dispute))).disputed, 1);
    let [few, many] = write_times(report, &rigs);
    report.at_most(&format!("assert: at {size} facts with one disputed / at 1000 with none"), many, few, 1.5);
}

/// The median time of an assert through MCP, in each of two knowledge bases.
fn write_times(report: &Report, rigs: &[Rig; 2]) -> [Duration; 2] {
    let [mut first, mut second] = rigs.each_ref().map(|rig| rig.mcp(&[]));
    let assert = |host: &mut Mcp, n| drop(host.call("prolog_assert", json!({"term": format!("owner(new{n}, ann)")})));
    medians(report.size(2_000), [&mut |n| assert(&mut first, n), &mut |n| assert(&mut second, n)])
}
