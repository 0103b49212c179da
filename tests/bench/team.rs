//! What integrity rules, waiters and a long history cost a writer.

use std::thread;
use std::time::{Duration, Instant};

use plkb_proto::{QueryRequest, ResetLayerRequest};
use plkb_tests::grpc::accepted;
use plkb_tests::{Mcp, Rig};
use serde_json::json;

use crate::Benchmark;
use crate::measure::{median, medians, middle, timed};
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] =
    &[("team: integrity", integrity), ("team: waiters", waiters), ("team: history", history)];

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
                accepted("a reset", kb.send(kb.kb().reset_layer(ResetLayerRequest { caller: kb.caller(), layer })));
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

/// The median time of an assert through MCP, in each of two knowledge bases.
fn write_times(report: &Report, rigs: &[Rig; 2]) -> [Duration; 2] {
    let [mut first, mut second] = rigs.each_ref().map(|rig| rig.mcp(&[]));
    let assert = |host: &mut Mcp, n| drop(host.call("prolog_assert", json!({"term": format!("owner(new{n}, ann)")})));
    medians(report.size(2_000), [&mut |n| assert(&mut first, n), &mut |n| assert(&mut second, n)])
}
