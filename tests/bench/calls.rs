//! The cost of one call, against what the socket and the disk alone would cost.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use plkb_tests::project::python_peers;
use plkb_tests::{Mcp, Rig, eventually};
use serde_json::json;

use crate::Benchmark;
use crate::measure::{TIME_TO_SETTLE, median, medians, middle, timed, wakeups_in};
use crate::report::{Figure, Report};

pub const BENCHMARKS: &[Benchmark] =
    &[("calls: query and assert", one_call), ("calls: writers", writers), ("calls: shim", shim), ("calls: idle", idle)];

fn one_call(report: &mut Report) {
    let rig = Rig::started();
    let (grpc, mut reader, mut writer) = (rig.grpc(), rig.mcp(&[]), rig.mcp(&[]));
    grpc.assert(&(0..100).map(|n| format!("item(k{n}, {n}).\n")).collect::<String>());
    let mut query = |round: usize| {
        let reply = reader.call("prolog_query", json!({"goal": format!("item(k{}, V)", round % 100)}));
        assert_eq!(reply["solutions"][0]["V"], round % 100);
    };
    let [ping, query] = medians(report.size(5_000), [&mut |_| grpc.ping(), &mut query]);
    report.under("point query through MCP", query, Duration::from_millis(1));
    report.at_most("point query through MCP / no-op gRPC call", query, ping, 4.0);

    let mut file = File::create(rig.home().join("synced")).expect("a file beside the knowledge base");
    let mut sync = |_| file.write_all(b"item(k1000, 1000).\n").and_then(|()| file.sync_all()).expect("a sync");
    let mut assert = |round| drop(writer.call("prolog_assert", json!({"term": format!("item(new{round}, 0)")})));
    let [sync, assert] = medians(report.size(2_000), [&mut sync, &mut assert]);
    report.figure("append and sync on this disk", sync);
    report.at_most("durable assert through MCP / (point query + 3 syncs)", assert, query + 3 * sync, 1.0);
}

fn writers(report: &mut Report) {
    let writes = report.size(8_000);
    let together = |writers: usize| {
        let rig = Rig::started();
        let clients: Vec<_> = (0..writers).map(|number| rig.grpc().as_agent(&format!("w{number}"))).collect();
        clients.iter().for_each(|client| drop(client.assert("wrote(nobody, 0)")));
        timed(|| {
            thread::scope(|scope| {
                for (number, client) in clients.iter().enumerate() {
                    scope.spawn(move || {
                        (0..writes / writers).for_each(|n| drop(client.assert(&format!("wrote(w{number}, {n})"))));
                    });
                }
            });
        })
    };
    report.times_faster(&format!("{writes} asserts: by one writer / by 16"), together(16), together(1), 2.0);
}

fn shim(report: &mut Report) {
    let rig = Rig::started();
    let peer = python_peers().join("prolog-reasoner");
    let start = |program: &std::ffi::OsStr| {
        let mut hosts = Vec::new();
        let mut once = || timed(|| hosts.push(Mcp::connect(rig.command(program).stderr(Stdio::null()))));
        middle((0..report.size(9)).map(|_| once()).collect())
    };
    let (ours, theirs) = (start("plkb-mcp".as_ref()), start(peer.as_ref()));
    report.at_most("start to initialize: plkb-mcp / prolog-reasoner", ours, theirs, 0.05);

    let mut host = rig.mcp(&[]);
    host.request("tools/list", json!({}));
    median(report.size(1_000), |_| host.call("prolog_query", json!({"goal": "X = 1"})));
    let resident = Figure::Kib(host.process().rss_kib());
    report.under("resident memory of plkb-mcp, after use", resident, Figure::Kib(15_000_000 / 1024));
}

fn idle(report: &mut Report) {
    let rig = Rig::configured(json!({"workerIdleMs": 1_000}));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| rig.grpc().rows("forall(between(1, 3000000, N), N > 0)"));
        }
    });
    rig.grpc().assert("seen(1)");
    let workers = || rig.daemon().children_named("plkb-worker").len() as u64;
    report.figure("workers after four queries at once", Figure::Count(workers()));
    eventually("idle workers are retired", || workers() <= 1);
    thread::sleep(TIME_TO_SETTLE * report.size(100) as u32 / 100);
    report.under("workers left when idle", Figure::Count(workers()), Figure::Count(2));

    let woken = Figure::Count(wakeups_in(Duration::from_millis(report.size(10_000) as u64), &rig));
    report.under("wake-ups of the daemon and its children in 10 idle seconds", woken, Figure::Count(1));
}
