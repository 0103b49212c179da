//! Rules as people write them, beside the same question in DuckDB; kept results; checks through
//! recursion; and how the graph predicates grow.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use plkb_tests::project::{python_peers, root};
use plkb_tests::{Grpc, Rig, Run};

use crate::Benchmark;
use crate::measure::{median, medians, middle, timed};
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] = &[
    ("rules: beside DuckDB", beside_duckdb),
    ("rules: kept results", kept_results),
    ("rules: no cycle", no_cycle),
    ("rules: graph predicates", graph_predicates),
];

const NEEDS: &str = "needs(A, B) :- e(A, B, _).\nneeds(A, C) :- e(A, B, _), needs(B, C).\n";
const CLOSURE: &str = "with recursive r(a, b) as (select a, b from e union select e.a, r.b from e join r on e.b = r.a)";

/// Rules over `e(From, To, Cost)`, a goal that binds `N`, and the same in SQL.
struct Workload {
    name: &'static str,
    nodes: usize,
    edges: usize,
    rules: &'static str,
    goal: &'static str,
    sql: &'static str,
}

const WORKLOADS: &[Workload] = &[
    Workload {
        name: "all pairs of a closure",
        nodes: 1_200,
        edges: 3_600,
        rules: NEEDS,
        goal: "aggregate_all(count, _A-_B, needs(_A, _B), N)",
        sql: "CLOSURE select count(*) from r",
    },
    Workload {
        name: "edges on a cycle",
        nodes: 1_500,
        edges: 3_000,
        rules: NEEDS,
        goal: "aggregate_all(count, _A-_B, (e(_A, _B, _), needs(_B, _A)), N)",
        sql: "CLOSURE select count(*) from e join r on e.a = r.b and e.b = r.a",
    },
    Workload {
        name: "odd and even distances",
        nodes: 100_000,
        edges: 300_000,
        rules: "odd(A, B) :- e(A, B, _).\nodd(A, C) :- e(A, B, _), even(B, C).\neven(A, C) :- e(A, B, _), odd(B, C).\n",
        goal: "aggregate_all(count, _B, even(n0, _B), N)",
        sql: "with recursive r(b, odd) as (select b, true from e where a = 0 union select e.b, not odd from r join e on e.a = r.b)
              select count(*) from r where not odd",
    },
    Workload {
        name: "squares, nodes first",
        nodes: 20_000,
        edges: 120_000,
        rules: "node(A) :- e(A, _, _).
                square(A, B, C, D) :- node(A), node(B), node(C), node(D), e(A, B, _), e(B, C, _), e(C, D, _), e(D, A, _).\n",
        goal: "aggregate_all(count, s(_A, _B, _C, _D), square(_A, _B, _C, _D), N)",
        sql: "select count(*) from e w, e x, e y, e z where w.b = x.a and x.b = y.a and y.b = z.a and z.b = w.a",
    },
    Workload {
        name: "suggestions, with a negation",
        nodes: 30_000,
        edges: 180_000,
        rules: "suggest(A, C) :- e(A, B, _), e(B, C, W), W > 20, A \\== C, \\+ e(A, C, _).\n",
        goal: "aggregate_all(count, _A-_C, suggest(_A, _C), N)",
        sql: "select count(*) from (select distinct x.a, y.b from e x join e y on x.b = y.a where y.c > 20 and x.a <> y.b
              and not exists (select 1 from e z where z.a = x.a and z.b = y.b))",
    },
    Workload {
        name: "totals by group",
        nodes: 40_000,
        edges: 800_000,
        rules: "load(B, T) :- aggregate(sum(W), A^e(A, B, W), T).\n",
        goal: "aggregate_all(count, _B, (load(_B, _T), _T > 1200), N)",
        sql: "select count(*) from (select b from e group by b having sum(c) > 1200)",
    },
    Workload {
        name: "widest routes",
        nodes: 40_000,
        edges: 160_000,
        rules: "wide(A, B, W) :- e(A, B, W).\nwide(A, C, W) :- e(A, B, U), wide(B, C, V), W is min(U, V).\n",
        goal: "aggregate_all(count, _B, (aggregate(max(_W), wide(n0, _B, _W), _M), _M > 30), N)",
        sql: "with recursive r(n, w) using key(n) as (select b, max(c) from e where a = 0 group by b
              union (select e.b, max(least(r.w, e.c)) from r join e on e.a = r.n left join recurring.r o on o.n = e.b
              where o.w is null or least(r.w, e.c) > o.w group by e.b)) select count(*) from r where w > 30",
    },
];

/// Node 0 has edges out. In an acyclic graph every edge leads to a later node.
fn edges(nodes: usize, count: usize, acyclic: bool) -> Vec<(usize, usize, usize)> {
    let mut rng = Rng::with_seed(7);
    let mut pairs: BTreeSet<_> = (1..nodes.min(6)).map(|to| (0, to)).collect();
    while pairs.len() < count.min(nodes * nodes / 4) {
        let (a, b) = (rng.usize(..nodes), rng.usize(..nodes));
        pairs.extend((a != b).then_some(if acyclic { (a.min(b), a.max(b)) } else { (a, b) }));
    }
    let mut edges: Vec<_> = pairs.into_iter().map(|(a, b)| (a, b, rng.usize(1..100))).collect();
    rng.shuffle(&mut edges);
    edges
}

fn loaded(rules: &str, edges: &[(usize, usize, usize)]) -> (Rig, Grpc) {
    let rig = Rig::stopped();
    rig.write("core.pl", rules);
    rig.write(
        "agents/main.pl",
        edges.iter().map(|(a, b, cost)| format!("e(n{a}, n{b}, {cost}).\n")).collect::<String>(),
    );
    rig.start();
    let kb = rig.grpc();
    kb.rows("true");
    (rig, kb)
}

fn beside_duckdb(report: &mut Report) {
    let python = python_peers().join("python");
    let mut ratios = Vec::new();
    for workload in WORKLOADS {
        let edges = edges(report.size(workload.nodes), report.size(workload.edges), false);
        let (rig, kb) = loaded(workload.rules, &edges);
        let mut answer = Vec::new();
        let ours = timed(|| answer = kb.rows(workload.goal));
        rig.write_home("e.csv", edges.iter().map(|(a, b, cost)| format!("{a},{b},{cost}\n")).collect::<String>());
        let script = root().join("tests/bench/duckdb_time.py");
        let printed =
            Run::of(rig.command(&python).arg(script).arg(workload.sql.replace("CLOSURE", CLOSURE)).arg("e=e.csv")).ok();
        let (value, seconds) = printed.trim().split_once(' ').expect("a value and a time");
        assert_eq!(answer, [value], "{}", workload.name);
        let theirs = Duration::from_secs_f64(seconds.parse().expect("seconds"));
        report.at_most(&format!("{}: plkb / DuckDB", workload.name), ours, theirs, 5.0);
        ratios.push((ours, theirs));
    }
    let mean = |time: fn(&(Duration, Duration)) -> Duration| {
        let logarithms: f64 = ratios.iter().map(|pair| time(pair).as_secs_f64().ln()).sum();
        Duration::from_secs_f64((logarithms / ratios.len() as f64).exp())
    };
    report.at_most("their geometric mean: plkb / DuckDB", mean(|pair| pair.0), mean(|pair| pair.1), 1.0);
}

fn kept_results(report: &mut Report) {
    let workload = &WORKLOADS[0];
    let (_rig, kb) = loaded(workload.rules, &edges(report.size(workload.nodes), report.size(workload.edges), false));
    kb.rows(workload.goal);
    let rounds = report.size(200);
    let after_write = |goal: &str, offset: usize| {
        let once = |round| {
            kb.assert(&format!("note({})", offset + round));
            timed(|| kb.rows(goal))
        };
        middle((0..rounds).map(once).collect())
    };
    let (again, point) = (after_write(workload.goal, 0), after_write("e(n0, n1, W)", rounds));
    report.at_most("a costly query after an unrelated write / a point query", again, point, 3.0);
}

fn no_cycle(report: &mut Report) {
    let (nodes, count) = (report.size(25_000), report.size(100_000));
    let edges = edges(nodes, count, true);
    let guarded = format!("{NEEDS}never(cycle(A)) :- needs(A, A).\n");
    let rigs = [loaded(NEEDS, &edges), loaded(&guarded, &edges)];
    let assert = |kb: &Grpc, round: usize| {
        let mut rng = Rng::with_seed(round as u64);
        let from = rng.usize(..nodes - 1);
        kb.assert(&format!("e(n{from}, n{}, {})", rng.usize(from + 1..nodes), 100 + round));
    };
    let [free, checked] =
        medians(report.size(400), [&mut |round| assert(&rigs[0].1, round), &mut |round| assert(&rigs[1].1, round)]);
    let refusal = rigs[1].1.try_assert("", "e(n1, n0, 1)").expect("a reply").error.expect("a refusal");
    assert!(refusal.detail.contains("n0") && refusal.detail.contains("n1"), "{}", refusal.detail);
    report.at_most(&format!("assert at {count} edges: under \"no cycle\" / without"), checked, free, 10.0);
}

fn graph_predicates(report: &mut Report) {
    let goals = [
        ("shortest_path", false, "aggregate_all(count, shortest_path(e/3, n0, _, _, _), N)"),
        ("shortest_cycle", false, "once(shortest_cycle(e/3, _, Nodes))"),
        ("strong_component", false, "aggregate_all(count, strong_component(e/3, _), N)"),
        ("cycle_breakers", false, "cycle_breakers(e/3, _Pairs), length(_Pairs, N)"),
        ("topological_stage", true, "aggregate_all(max(_N), topological_stage(e/3, _, _N), N)"),
    ];
    let count = report.size(20_000);
    let rigs =
        [false, true].map(|acyclic| [count, 10 * count].map(|count| loaded("", &edges(count / 4, count, acyclic))));
    for (name, acyclic, goal) in goals {
        let [small, large] = rigs[usize::from(acyclic)].each_ref().map(|(_, kb)| median(5, |_| kb.rows(goal)));
        report.at_most(&format!("{name}: {} edges / {count}", 10 * count), large, small, 15.0);
    }
}
