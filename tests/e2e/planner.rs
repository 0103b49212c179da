//! Random pure programs give the same rows, in the same order, whether the evaluator runs all that
//! it can or Prolog runs everything.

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

pub fn with_planner(mode: &str) -> Rig {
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
        let kbs = rigs.each_ref().map(|rig| rig.grpc().in_namespace_of(rng));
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
