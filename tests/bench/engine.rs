//! Heavy queries, against the same work in plain `swipl`.

use std::time::Duration;

use plkb_tests::{Rig, Run};

use crate::Benchmark;
use crate::measure::{middle, timed};
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] = &[("engine: closure", closure), ("engine: CPU-bound", cpu_bound)];

const ROUNDS: usize = 5;

fn closure(report: &mut Report) {
    let edges = report.size(100_000);
    let nodes = edges / 5;
    let mut rng = fastrand::Rng::with_seed(1);
    // Five edges from each node, one of them on a ring, so that every node is reached.
    let data: String = (0..edges)
        .map(|edge| {
            let (from, band) = (edge / 5, edge % 5);
            let hop = if band == 0 { 1 } else { 2 + (band - 1) * (nodes / 5) + rng.usize(..nodes / 5) };
            format!("edge(n{from}, n{}).\n", (from + hop) % nodes)
        })
        .collect();
    let left = "left(X, Y) :- edge(X, Y).\nleft(X, Y) :- left(X, Z), edge(Z, Y).\n";
    let right = "right(X, Y) :- edge(X, Y).\nright(X, Y) :- edge(X, Z), right(Z, Y).\n";
    let rig = Rig::stopped();
    rig.write("core.pl", format!("{left}{right}{data}"));
    rig.write_home("plain.pl", format!(":- table left/2.\n{left}{data}"));

    rig.start();
    let kb = rig.grpc();
    kb.rows("edge(n1, _)");
    for name in ["left", "right"] {
        // Another node each time, so that no table from an earlier round has the answer.
        let from = |node| timed(|| assert_eq!(kb.rows(&format!("{name}(n{node}, Y)")).len(), nodes));
        let what = format!("{name}-recursive closure over {edges} edges / tabled swipl");
        // In turns, so that the machine's drift falls on both alike.
        let turn = |turn| {
            let ours = middle((turn * ROUNDS..(turn + 1) * ROUNDS).map(from).collect());
            (ours, in_swipl(&rig, "findall(Y, left(n1, Y), _)"))
        };
        let (ours, theirs) = (0..ROUNDS).map(turn).unzip();
        report.at_most(&what, middle(ours), middle(theirs), 2.0);
    }
}

fn cpu_bound(report: &mut Report) {
    let program = "
        queens(N, Qs) :- numlist(1, N, Ns), place(Ns, [], Qs).
        place([], Qs, Qs).
        place(Ns, Placed, Qs) :- select(Q, Ns, Rest), safe(Q, 1, Placed), place(Rest, [Q|Placed], Qs).
        safe(_, _, []).
        safe(Q, D, [P|Ps]) :- Q =\\= P + D, Q =\\= P - D, E is D + 1, safe(Q, E, Ps).
        fib(0, 0).
        fib(1, 1).
        fib(N, F) :- N > 1, A is N - 1, B is N - 2, fib(A, FA), fib(B, FB), F is FA + FB.
    ";
    let rig = Rig::started();
    rig.write_home("plain.pl", program);
    let kb = rig.grpc();
    kb.write_file("core.pl", program);
    let times = report.size(100);
    let goals = [
        (
            "all solutions of 8 queens",
            format!("forall(between(1, {}, _), forall(queens(8, _), true))", times.div_ceil(4)),
        ),
        ("naive Fibonacci", format!("forall(between(1, {times}, _), fib(20, _))")),
    ];
    for (name, goal) in goals {
        let ours = middle((0..ROUNDS).map(|_| timed(|| assert_eq!(kb.rows(&goal).len(), 1))).collect());
        report.at_most(&format!("{name}: plkb / swipl"), ours, in_swipl(&rig, &goal), 1.2);
    }
}

/// The median time of a goal on `plain.pl`, without loading and with no table kept between rounds.
fn in_swipl(rig: &Rig, goal: &str) -> Duration {
    let rounds = format!(
        "forall(between(1, {ROUNDS}, _), (abolish_all_tables, get_time(T0), once(({goal})), get_time(T1), \
         T is T1 - T0, format('~9f~n', [T])))"
    );
    let printed = Run::of(rig.command("swipl").args(["-q", "-g", &rounds, "-t", "halt", "plain.pl"])).ok();
    middle(printed.lines().map(|line| Duration::from_secs_f64(line.parse().expect("seconds"))).collect())
}
