//! Best plans through MCP, beside the solver alone on the same problem as a person would write it in the LP format.

use fastrand::Rng;
use plkb_tests::{Rig, Run};
use serde_json::json;

use crate::Benchmark;
use crate::measure::medians;
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] = &[("plans: beside cbc", beside_cbc)];

const ALLOWANCE: std::time::Duration = std::time::Duration::from_millis(100);

type Maker = fn(&mut Rng) -> Problem;

#[derive(Default)]
struct Problem {
    facts: String,
    model: &'static str,
    cost: Vec<String>,
    rows: Vec<String>,
    /// Each with its greatest value.
    columns: Vec<(String, usize)>,
}

fn beside_cbc(report: &mut Report) {
    let problems: [(&str, Maker); 5] = [
        ("roster", roster),
        ("placement", placement),
        ("cuts", cuts),
        ("job shop", job_shop),
        ("assignment", assignment),
    ];
    for (name, make) in problems {
        let (problem, rig) = (make(&mut Rng::with_seed(1)), Rig::started());
        let mut host = rig.mcp(&[]);
        host.call("prolog_assert", json!({"term": problem.facts}));
        rig.write_home("problem.lp", problem.to_lp());
        let (mut ours, mut theirs) = (None, None);
        let arguments = json!({"model": problem.model, "timeout_ms": 120_000});
        let times = medians(
            report.size(7),
            [&mut |_| ours = host.call("prolog_optimize", arguments.clone())["objective"].as_f64(), &mut |_| {
                let printed = Run::of(rig.command("cbc").args(["problem.lp", "solve"])).ok();
                theirs = printed.lines().find_map(|line| line.strip_prefix("Objective value:")?.trim().parse().ok());
            }],
        );
        assert!(ours.is_some() && ours == theirs, "{name}: {ours:?} and {theirs:?}");
        report.figure(&format!("{name}: cbc alone"), times[1]);
        report.under(&format!("{name}: through MCP (twice cbc, plus 100 ms)"), times[0], 2 * times[1] + ALLOWANCE);
    }
}

impl Problem {
    fn to_lp(&self) -> String {
        let bounds = String::from_iter(self.columns.iter().map(|(name, most)| format!("0 <= {name} <= {most}\n")));
        let names = String::from_iter(self.columns.iter().map(|(name, _)| format!("{name}\n")));
        let (cost, rows) = (self.cost.join("\n + "), self.rows.join("\n"));
        format!("Minimize\ncost: {cost}\nSubject To\n{rows}\nBounds\n{bounds}General\n{names}End\n")
    }
}

fn sum(count: usize, term: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(term)).join(" + ")
}

fn roster(rng: &mut Rng) -> Problem {
    let (people, days) = (20, 42);
    let model = "choose(on(P, D), 0..1) :- cost(P, D, _).
        must(covered(D), sum(on(P, D), cost(P, D, _)) #= 4) :- between(0, 41, D).
        must(fair(P), sum(on(P, D), cost(P, D, _)) #=< 9) :- between(0, 19, P).
        must(rest(P, D), on(P, D) + on(P, E) #=< 1) :- cost(P, D, _), D < 41, E is D + 1.
        objective(min(sum(C * on(P, D), cost(P, D, C)))).";
    let mut problem = Problem { model, ..Problem::default() };
    for (p, d) in (0..people).flat_map(|p| (0..days).map(move |d| (p, d))) {
        let cost = rng.u32(1..10);
        problem.facts += &format!("cost({p}, {d}, {cost}).\n");
        problem.cost.push(format!("{cost} x{p}_{d}"));
        problem.columns.push((format!("x{p}_{d}"), 1));
        problem.rows.extend((d > 0).then(|| format!("x{p}_{} + x{p}_{d} <= 1", d - 1)));
    }
    problem.rows.extend((0..days).map(|d| sum(people, |p| format!("x{p}_{d}")) + " = 4"));
    problem.rows.extend((0..people).map(|p| sum(days, |d| format!("x{p}_{d}")) + " <= 9"));
    problem
}

fn placement(rng: &mut Rng) -> Problem {
    let (sizes, machines) = ([(); 24].map(|()| rng.u32(2..14)), 8);
    let model = "choose(host(S), 0..7) :- service(S, _).
        choose(used(M), 0..1) :- between(0, 7, M).
        must(room(M), sum(C * count(host(S) #= M, true), service(S, C)) #=< 40 * used(M)) :- between(0, 7, M).
        objective(min(sum(used(M), between(0, 7, M)))).";
    let mut problem = Problem { model, ..Problem::default() };
    for (s, size) in sizes.iter().enumerate() {
        problem.facts += &format!("service({s}, {size}).\n");
        problem.rows.push(sum(machines, |m| format!("x{s}_{m}")) + " = 1");
        problem.columns.extend((0..machines).map(|m| (format!("x{s}_{m}"), 1)));
    }
    for m in 0..machines {
        problem.rows.push(sum(sizes.len(), |s| format!("{} x{s}_{m}", sizes[s])) + &format!(" - 40 u{m} <= 0"));
        problem.cost.push(format!("u{m}"));
        problem.columns.push((format!("u{m}"), 1));
    }
    problem
}

fn cuts(rng: &mut Rng) -> Problem {
    let modules = 40;
    let model = "choose(rank(M), 0..39) :- between(0, 39, M).
        prefer(keep(A, B), rank(A) #< rank(B), 1) :- imports(A, B).";
    let mut problem = Problem { model, ..Problem::default() };
    for (a, b) in (0..modules).flat_map(|a| (0..modules).map(move |b| (a, b))) {
        if a != b && rng.u32(..100) < if a < b { 15 } else { 2 } {
            problem.facts += &format!("imports({a}, {b}).\n");
            problem.rows.push(format!("r{a} - r{b} - {modules} cut{a}_{b} <= -1"));
            problem.cost.push(format!("cut{a}_{b}"));
            problem.columns.push((format!("cut{a}_{b}"), 1));
        }
    }
    problem.columns.extend((0..modules).map(|m| (format!("r{m}"), modules - 1)));
    problem
}

fn job_shop(rng: &mut Rng) -> Problem {
    let (size, horizon) = (6, 400);
    let model = "choose(start(J, N), 0..400) :- step(J, N, _, _).
        must(order(J, N), start(J, N) + D #=< start(J, O)) :- step(J, N, _, D), N < 5, O is N + 1.
        must(apart(J, K, M), start(J, N) + D #=< start(K, O) #\\/ start(K, O) + E #=< start(J, N)) :-
            step(J, N, M, D), step(K, O, M, E), J < K.
        objective(min(maximum(start(J, 5) + D, step(J, 5, _, D)))).";
    let mut problem = Problem { model, cost: vec!["last".into()], ..Problem::default() };
    problem.columns.push(("last".into(), 2 * horizon));
    let mut earlier: Vec<(usize, String, usize)> = Vec::new();
    for job in 0..size {
        let mut machines = Vec::from_iter(0..size);
        rng.shuffle(&mut machines);
        for (step, machine) in machines.into_iter().enumerate() {
            let (start, takes) = (format!("s{job}_{step}"), rng.usize(1..20));
            let next = if step + 1 < size { format!("s{job}_{}", step + 1) } else { "last".into() };
            problem.facts += &format!("step({job}, {step}, {machine}, {takes}).\n");
            problem.rows.push(format!("{next} - {start} >= {takes}"));
            for (_, other, other_takes) in earlier.iter().filter(|it| it.0 == machine) {
                let (first, big) = (format!("first_{start}_{other}"), horizon + 20);
                problem.rows.push(format!("{start} - {other} + {big} {first} <= {}", big - takes));
                problem.rows.push(format!("{start} - {other} + {big} {first} >= {other_takes}"));
                problem.columns.push((first, 1));
            }
            problem.columns.push((start.clone(), horizon));
            earlier.push((machine, start, takes));
        }
    }
    problem
}

fn assignment(rng: &mut Rng) -> Problem {
    let size = 40;
    let model = "choose(task(P), 0..39) :- between(0, 39, P).
        must(one_each, all_different(Tasks)) :- findall(task(P), between(0, 39, P), Tasks).
        objective(min(sum(C * count(task(P) #= T, true), cost(P, T, C)))).";
    let mut problem = Problem { model, ..Problem::default() };
    for p in 0..size {
        for (t, cost) in (0..size).map(|t| (t, rng.u32(1..100))) {
            problem.facts += &format!("cost({p}, {t}, {cost}).\n");
            problem.cost.push(format!("{cost} x{p}_{t}"));
            problem.columns.push((format!("x{p}_{t}"), 1));
        }
        problem.rows.push(sum(size, |t| format!("x{p}_{t}")) + " = 1");
        problem.rows.push(sum(size, |other| format!("x{other}_{p}")) + " = 1");
    }
    problem
}
