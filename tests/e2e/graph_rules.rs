//! Recursive rules over random graphs with cycles, on which plain Prolog would not end. Textbook algorithms
//! give the expected answers.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use plkb_tests::seeds::pick;
use plkb_tests::{Answer, Rig, for_seeds};

use crate::planner::with_planner;

type Edges = BTreeMap<(usize, usize), i64>;

fn graph(rng: &mut Rng, nodes: usize, costs: std::ops::Range<i64>) -> Edges {
    (0..rng.usize(nodes..2 * nodes))
        .map(|_| ((rng.usize(..nodes), rng.usize(..nodes)), rng.i64(costs.clone())))
        .collect()
}

fn facts(name: &str, edges: &Edges, with_costs: bool) -> String {
    let line = |(&(from, to), cost): (&(usize, usize), &i64)| match with_costs {
        true => format!("{name}({from}, {to}, {cost}).\n"),
        false => format!("{name}({from}, {to}).\n"),
    };
    edges.iter().map(line).collect()
}

/// The best value of a path between each two nodes, by Floyd and Warshall's method.
fn best_paths(edges: &Edges, nodes: usize, join: fn(i64, i64) -> i64, best: fn(i64, i64) -> i64) -> Edges {
    let mut paths = edges.clone();
    for (via, from, to) in (0..nodes.pow(3)).map(|it| (it / nodes / nodes, it / nodes % nodes, it % nodes)) {
        if let (Some(&first), Some(&second)) = (paths.get(&(from, via)), paths.get(&(via, to))) {
            paths
                .entry((from, to))
                .and_modify(|old| *old = best(*old, join(first, second)))
                .or_insert(join(first, second));
        }
    }
    paths
}

#[test]
fn best_values_on_cyclic_data_equal_those_of_floyd_and_warshall() {
    let rig = Rig::started();
    for_seeds(12, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        let nodes = rng.usize(3..9);
        let edges = graph(rng, nodes, 0..9);
        let step = *pick(rng, &["e(X, Z, A), r(Z, Y, B)", "r(X, Z, A), e(Z, Y, B)", "r(X, Z, A), r(Z, Y, B)"]);
        let (formula, best, expected) = match rng.bool() {
            true => ("A + B", "min", best_paths(&edges, nodes, |a, b| a + b, i64::min)),
            false => ("min(A, B)", "max", best_paths(&edges, nodes, i64::min, i64::max)),
        };
        let rules =
            format!("r(X, Y, C) :- e(X, Y, C).\nr(X, Y, C) :- {step}, C is {formula}.\ntrip(X, Y, C) :- r(X, Y, C).\n");
        let program = rules + &facts("e", &edges, true);
        kb.write_file("core.pl", &program);
        let (name, start, end) = (*pick(rng, &["r", "trip"]), rng.usize(..nodes), rng.usize(..nodes));
        let check = |from: Option<usize>, to: Option<usize>| {
            let bind = |name, node: Option<usize>| node.map_or(String::new(), |node| format!("{name} = {node}, "));
            let goal = format!("{}{}aggregate({best}(_C), {name}(X, Y, _C), B)", bind("X", from), bind("Y", to));
            let is_asked = |(a, b): (usize, usize)| from.is_none_or(|it| it == a) && to.is_none_or(|it| it == b);
            let rows =
                expected.iter().filter(|path| is_asked(*path.0)).map(|((a, b), value)| format!("{a} {b} {value}"));
            let show = |row: &String| {
                let mut values: Vec<_> = row.split(' ').collect();
                if from.is_none() && to.is_some() {
                    values.swap(0, 1);
                }
                values.join(" ")
            };
            assert_eq!(Vec::from_iter(kb.rows(&goal).iter().map(show)), Vec::from_iter(rows), "{goal} in\n{program}");
        };
        for (from, to) in [(None, None), (Some(start), None), (None, Some(end)), (Some(start), Some(end))] {
            check(from, to);
        }
        let pick_best = if best == "min" { i64::min } else { i64::max };
        let overall = expected.values().copied().reduce(pick_best).map(|value| value.to_string());
        let goal = format!("aggregate_all({best}(_C), {name}(_, _, _C), B)");
        assert_eq!(kb.rows(&goal), overall.as_slice(), "{goal} in\n{program}");
        for (call, is_start) in [("X, _Y", true), ("_Y, X", false)] {
            let mut by_node = BTreeMap::new();
            for (&(from, to), &value) in &expected {
                let known = by_node.entry(if is_start { from } else { to }).or_insert(value);
                *known = pick_best(*known, value);
            }
            let goal = format!("aggregate({best}(_C), _Y^{name}({call}, _C), B)");
            let rows = Vec::from_iter(by_node.iter().map(|(node, value)| format!("{node} {value}")));
            assert_eq!(kb.rows(&goal), rows, "{goal} in\n{program}");
            let own = by_node.get(&start).map(|value| format!("{start} {value}"));
            assert_eq!(kb.rows(&format!("X = {start}, {goal}")), own.as_slice(), "{goal} at {start} in\n{program}");
        }
    });
}

#[test]
fn many_questions_of_who_reaches_whom_agree_with_a_plain_closure() {
    let rig = with_planner("always");
    for_seeds(12, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        let nodes = rng.usize(20..40);
        let [base, other] = [(); 2].map(|()| graph(rng, nodes, 1..2));
        let mut rules = vec!["r(X, Y) :- base(X, Y)."];
        let steps = [
            "base(X, Z), r(Z, Y)",
            "other(X, Z), r(Z, Y)",
            "r(X, Z), base(Z, Y)",
            "r(X, Z), other(Z, Y)",
            "r(X, Z), r(Z, Y)",
        ];
        let chosen: BTreeSet<_> = (0..rng.usize(1..3)).map(|_| rng.usize(..steps.len())).collect();
        let texts: Vec<_> = chosen.iter().map(|&step| format!("r(X, Y) :- {}.", steps[step])).collect();
        rules.extend(texts.iter().map(String::as_str));
        let program = rules.join("\n") + "\n" + &facts("base", &base, false) + &facts("other", &other, false);
        kb.write_file("core.pl", &program);
        let [base, other] = [base, other].map(|edges| BTreeSet::from_iter(edges.into_keys()));
        let mut known = base.clone();
        loop {
            let sides = [(&base, &known), (&other, &known), (&known, &base), (&known, &other), (&known, &known)];
            let joined = |&step: &usize| {
                let (left, right) = sides[step];
                left.iter().flat_map(move |&(a, b)| right.range((b, 0)..(b + 1, 0)).map(move |&(_, c)| (a, c)))
            };
            let new: Vec<_> = chosen.iter().flat_map(joined).filter(|pair| !known.contains(pair)).collect();
            if new.is_empty() {
                break;
            }
            known.extend(new);
        }
        let check = |goal: &str, pairs: Vec<&(usize, usize)>| {
            assert_eq!(
                kb.rows(goal),
                Vec::from_iter(pairs.iter().map(|(a, b)| format!("{a} {b}"))),
                "{goal} in\n{program}"
            );
        };
        check("r(X, X), Y = X", known.iter().filter(|(a, b)| a == b).collect());
        check("other(X, Y), r(Y, X)", other.iter().filter(|&&(a, b)| known.contains(&(b, a))).collect());
        check("other(X, Y), \\+ r(X, Y)", other.difference(&known).collect());
        check("r(X, Y)", known.iter().collect());
    });
}

#[test]
fn games_agree_with_the_alternating_fixpoint() {
    let rig = Rig::started();
    for_seeds(20, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        let nodes = rng.usize(3..12);
        let (moves, passes) = (graph(rng, nodes, 1..2), graph(rng, nodes / 2, 1..2));
        let rules =
            "win(X) :- move(X, Y), \\+ win(Y).\nwin(X) :- pass(X, Y), win(Y).\nlose(X) :- move(X, _), \\+ win(X).\n";
        let program = format!("{rules}{}{}", facts("move", &moves, false), facts("pass", &passes, false));
        kb.write_file("core.pl", &program);
        let wins_against = |assumed: &BTreeSet<usize>| {
            let mut wins: BTreeSet<_> =
                moves.keys().filter(|edge| !assumed.contains(&edge.1)).map(|edge| edge.0).collect();
            for _ in 0..nodes {
                wins.extend(Vec::from_iter(passes.keys().filter(|edge| wins.contains(&edge.1)).map(|edge| edge.0)));
            }
            wins
        };
        let certain = (0..nodes).fold(BTreeSet::new(), |certain, _| wins_against(&wins_against(&certain)));
        let possible = wins_against(&certain);
        let numbers =
            |answer: &Answer| BTreeSet::from_iter(answer.rows.iter().map(|row| row.parse::<usize>().unwrap()));
        let answer = kb.query("win(X)");
        assert_eq!((numbers(&answer), &answer.end.error), (certain.clone(), &None), "{program}");
        let warns = answer.end.warnings.iter().any(|warning| warning.contains("neither true nor false"));
        assert_eq!(warns, possible != certain, "{:?} in\n{program}", answer.end.warnings);
        let losers: BTreeSet<_> = moves.keys().map(|edge| edge.0).filter(|node| !possible.contains(node)).collect();
        assert_eq!(numbers(&kb.query("lose(X)")), losers, "{program}");
    });
}

#[test]
fn a_rule_against_cycles_refuses_exactly_the_edges_that_close_one() {
    let rig = Rig::started();
    for_seeds(6, |rng| {
        let kb = rig.grpc().in_namespace_of(rng);
        let step = *pick(rng, &["link(X, Z), r(Z, Y)", "r(X, Z), link(Z, Y)", "r(X, Z), r(Z, Y)"]);
        let link = *pick(rng, &["e(X, Y, _)", "e(X, Y, C), C > 0"]);
        let rules =
            format!("link(X, Y) :- {link}.\nr(X, Y) :- link(X, Y).\nr(X, Y) :- {step}.\nnever(cycle(X)) :- r(X, X).\n");
        kb.write_file("core.pl", &format!(":- dynamic e/3.\n{rules}"));
        let mut edges = Edges::new();
        for _ in 0..25 {
            let (from, to) = (rng.usize(..8), rng.usize(..8));
            if edges.remove(&(from, to)).is_some() {
                kb.retract(&format!("e({from}, {to}, _)"));
                continue;
            }
            let closes_cycle = from == to || best_paths(&edges, 8, i64::min, i64::min).contains_key(&(to, from));
            let error = kb.try_assert("", &format!("e({from}, {to}, 1)")).expect("a reply").error;
            let expected = closes_cycle.then_some("constraint_violation");
            assert_eq!(error.as_ref().map(|it| it.code.as_str()), expected, "{from}-{to} on {edges:?} with\n{rules}");
            edges.extend((!closes_cycle).then_some(((from, to), 1)));
        }
    });
}
