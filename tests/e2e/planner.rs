//! Random pure programs give the same rows, in the same order, whether the evaluator runs all that
//! it can or Prolog runs everything. Where Prolog would not end, simple algorithms give the answer.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use plkb_proto::{QueryRequest, View};
use plkb_tests::seeds::pick;
use plkb_tests::{Answer, Grpc, Rig, for_seeds};

const NUMBERS: [&str; 7] = ["0", "1", "2", "3", "5", "-1", "4000000000"];
const OTHERS: [&str; 12] = ["a", "b", "[]", "é", "λ", "'B'", "\"a\"", "2.0", "0.1", "f(a)", "f(2)", "[a,1]"];

/// `@` is any earlier predicate, `#` is `cost/2`, whose second argument is a number, and `$` is the
/// rule's own predicate.
const BODIES: &[&str] = &[
    "@(X, Y)",
    "@(Y, X)",
    "@(X, X), @(Y, _)",
    "@(X, Z), @(Z, Y)",
    "@(Z, Y), @(X, W), @(W, Z)",
    "@(X, _), @(_, Y), @(X, Y)",
    "@(X, Y), \\+ @(Y, _)",
    "@(X, Y), \\+ (@(Y, Z), \\+ @(Z, X))",
    "\\+ @(X, _), @(X, Y)",
    "@(X, Y), X \\== Y",
    "@(X, _), @(_, Y), X @< Y",
    "@(X, Z), @(Y, W), Z == W",
    "X \\= Y, @(X, Y)",
    "(@(X, Y) ; @(Y, X)), @(Y, _)",
    "@(X, Z), (Y = Z ; Y = f(Z))",
    "@(X, f(Y))",
    "@(X, Z), Y = f(Z)",
    "@(X, Z), #(Z, W), Y is W * 2 - 1",
    "#(X, Z), #(Y, W), Z < W",
    "@(X, Y), number(Y), Y >= 2",
    "#(X, Z), @(X, _), Y is Z / 2",
    "#(X, Z), (Z > 1 -> Y = a ; @(X, Y))",
    "@(X, _), member(Y, [b, 1, b])",
    "@(X, _), between(1, 2, Y)",
    "@(X, Y), forall(@(X, Z), Z @>= Y)",
    "@(X, _), aggregate_all(count, @(_, X), Y)",
    "@(X, _), aggregate_all(count, Z, @(X, Z), Y)",
    "@(X, _), aggregate_all(sum(W), (@(X, Z), #(Z, W)), Y)",
    "@(X, _), aggregate_all(max(W), (@(X, Z), #(Z, W)), Y)",
    "aggregate(count, Z^(@(Z, X)), Y)",
    "@(X, Y), \\+ @(Y, _), \\+ @(_, X)",
    "@(X, Y), \\+ (@(Y, Z), @(Z, _))",
    "#(X, W), #(_, Y), between(0, W, Y)",
    "#(X, W), #(X, V), Y is W + V / 2",
    "aggregate(min(W), (@(X, _), #(X, W)), Y)",
    "aggregate(sum(W), Z^(@(Z, X), #(Z, W)), Y)",
    "@(X, _), findall(Z, (@(X, Z), @(Z, _)), Y)",
    "setof(Z, (@(X, Z), \\+ @(Z, X)), Y)",
];

const RECURSIVE_BODIES: [&str; 11] = [
    "@(X, Z), $(Z, Y)",
    "$(X, Z), @(Z, Y)",
    "$(X, Z), $(Z, Y)",
    "$(Z, Y), @(X, Z)",
    "$(Y, X)",
    "$(X, Z), @(Z, Y), @(X, _)",
    "@(Z, X), @(W, Y), $(Z, W)",
    "@(X, Z), \\+ @(Z, Z), $(Z, Y)",
    "@(X, Z), $(Z, Y), X \\== Y",
    "(@(X, Z), $(Z, Y) ; $(X, Z), @(Y, Z))",
    "@(X, Z), atomic(Z), $(Z, Y)",
];

const GOALS: [&str; 14] = [
    "@(X, Y)",
    "@(X, X)",
    "@(%, Y)",
    "@(X, %)",
    "@(%, %)",
    "@(X, f(Y))",
    "@(X, Y), @(Y, X)",
    "@(X, _), @(Y, _), @(X, Y), \\+ @(Y, %)",
    "findall(_X-_Y, (@(_X, _Z), @(_Z, _Y)), L)",
    "aggregate_all(count, @(_, _), N)",
    "aggregate_all(count, _X-_Y, @(_X, _Y), N)",
    "aggregate(count, @(X, Y), N)",
    "once((@(X, Y), @(Y, Z)))",
    "forall((@(_X, _Y), @(_Y, _)), print(_X))",
];

fn constant(rng: &mut Rng) -> &'static str {
    let choices = if rng.u8(..3) == 0 { &OTHERS[..] } else { &NUMBERS[..4] };
    choices[rng.usize(..choices.len())]
}

fn fact(rng: &mut Rng) -> String {
    match rng.u8(..4) {
        0 => format!("cost({}, {})", constant(rng), if rng.u8(..5) == 0 { "0.1" } else { pick(rng, &NUMBERS) }),
        1 => format!("rail({}, {})", constant(rng), constant(rng)),
        _ => format!("road({}, {})", constant(rng), constant(rng)),
    }
}

fn fill(rng: &mut Rng, template: &str, names: &[String], own: &str) -> String {
    let filled = template.replace("@<", "\u{1}").replace("@>", "\u{2}");
    let part = |letter| match letter {
        '@' => {
            let latest = if rng.bool() { 2 } else { names.len() };
            pick(rng, &names[names.len() - latest..]).clone()
        }
        '#' => "cost".into(),
        '$' => own.into(),
        '%' => constant(rng).into(),
        '\u{1}' => "@<".into(),
        '\u{2}' => "@>".into(),
        other => other.into(),
    };
    filled.chars().map(part).collect()
}

/// The rules, and the names of all predicates.
fn program(rng: &mut Rng) -> (String, Vec<String>) {
    let mut names = vec!["rail".to_owned(), "road".to_owned()];
    let mut text = String::from(":- dynamic road/2, rail/2, cost/2.\n");
    for number in 0..5 {
        let name = format!("p{number}");
        let mut templates: Vec<_> = (0..rng.usize(1..3)).map(|_| *pick(rng, BODIES)).collect();
        if rng.u8(..3) == 0 {
            // Only rules that pass values on are tabled, and so have an unplanned run that ends.
            templates = vec![*pick(rng, &BODIES[..7]), *pick(rng, &RECURSIVE_BODIES)];
            templates.extend(rng.bool().then(|| *pick(rng, &RECURSIVE_BODIES)));
        }
        for template in templates {
            text += &format!("{name}(X, Y) :- {}.\n", fill(rng, template, &names, &name));
        }
        if rng.u8(..6) == 0 {
            text += &format!("{name}({}, {}).\n", constant(rng), constant(rng));
        }
        names.push(name);
    }
    (text, names)
}

fn with_planner(mode: &str) -> Rig {
    let rig = Rig::stopped();
    rig.start_with(&[("PLKB_PLANNER", mode)]);
    rig
}

fn ask(kb: &Grpc, goal: &str, view: &View, timeout_ms: u64) -> Answer {
    let request = QueryRequest { view: Some(view.clone()), timeout_ms, values_as_text: true, ..kb.query_request(goal) };
    kb.try_query(request).expect("an answer")
}

#[test]
fn planned_and_unplanned_runs_give_the_same_rows_in_the_same_order() {
    let rigs = [with_planner("off"), with_planner("always")];
    let (mut compared, mut evaluated) = (0, 0);
    for_seeds(16, |rng| {
        let kbs = rigs.each_ref().map(|rig| rig.grpc().in_namespace(&format!("n{}", rng.get_seed())));
        let (rules, names) = program(rng);
        let mut facts: Vec<_> = (0..rng.usize(6..20)).map(|_| fact(rng)).collect();
        let mut story = format!("{rules}{}.\n", facts.join(". "));
        let mut revisions = Vec::new();
        for kb in &kbs {
            kb.write_file("core.pl", &rules);
            revisions = vec![kb.assert(&(facts.join(". ") + ".")).revision];
        }
        // The same goals are asked again and again, so that kept results meet every kind of change.
        let goals: Vec<_> = (0..6)
            .map(|_| {
                let template = *pick(rng, &GOALS);
                fill(rng, template, &names, "")
            })
            .collect();
        for _ in 0..6 {
            let mut view = View::default();
            match rng.u8(..6) {
                0 => view.assume = format!("{}. {}.", fact(rng), fact(rng)),
                1 => view.without = pick(rng, &facts).clone(),
                2 => view.as_of = pick(rng, &revisions).to_string(),
                3 => {
                    let gone = pick(rng, &facts);
                    revisions.push(kbs.each_ref().map(|kb| kb.retract(gone).revision)[0]);
                    story += &format!("% retract {gone}\n");
                }
                _ => {
                    facts.push(fact(rng));
                    revisions.push(kbs.each_ref().map(|kb| kb.assert(&facts[facts.len() - 1]).revision)[0]);
                    story += &format!("{}.\n", facts[facts.len() - 1]);
                }
            }
            for goal in &goals {
                let plain = ask(&kbs[0], goal, &view, 1000);
                if plain.end.error.is_none() {
                    let planned = ask(&kbs[1], goal, &view, 60_000);
                    let outcome =
                        |answer: &Answer| (answer.rows.clone(), answer.end.output.clone(), answer.end.error.clone());
                    assert_eq!(outcome(&planned), outcome(&plain), "{goal} with {view:?} in\n{story}");
                    compared += 1;
                }
            }
        }
        let request = QueryRequest { plan: true, ..kbs[1].query_request("road(X, Y), road(Y, Z)") };
        evaluated += usize::from(kbs[1].try_query(request).expect("an answer").end.plan[0].contains("joined"));
    });
    assert!(evaluated > 0 && compared > 20 * evaluated, "{compared} comparisons for {evaluated} programs");
}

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
        let kb = rig.grpc().in_namespace(&format!("n{}", rng.get_seed()));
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
        let kb = rig.grpc().in_namespace(&format!("n{}", rng.get_seed()));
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
        let kb = rig.grpc().in_namespace(&format!("n{}", rng.get_seed()));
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
        let kb = rig.grpc().in_namespace(&format!("n{}", rng.get_seed()));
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
