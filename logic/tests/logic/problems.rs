//! Problems with known answers.

use plkb_logic::axioms::{CONCEPTS, axioms};
use plkb_logic::diagram::Diagram;
use plkb_logic::{Budget, Formula, ModelOutcome, Rule, Shortage, Verdict, prove};

use crate::semantics::Structure;
use crate::{MAX_NESTING, ample, eprover, find_model, oracle, problem, replay};

#[test]
fn textbook_problems() {
    for block in include_str!("problems.txt").split("\n\n").filter(|block| !block.starts_with('#')) {
        let (title, body) = block.split_once('\n').unwrap();
        let expand =
            |line: &str| line.strip_prefix("use ").map_or(vec![line.to_owned()], |name| axioms(name, "F").unwrap().1);
        let premises: Vec<String> = body.lines().filter(|line| !line.starts_with('?')).flat_map(expand).collect();
        let problem = problem(&premises, body.lines().find_map(|line| line.strip_prefix('?')));
        let found = if problem.conclusion().is_some() {
            let judgement = prove(&problem, &ample()).unwrap();
            judgement.proof.iter().for_each(|proof| replay::check(proof, &problem));
            assert_eq!(judgement.inconsistent, None, "{title}");
            match judgement.verdict {
                Verdict::DoesNotFollow => "does not follow".to_owned(),
                other => format!("{other:?}").to_lowercase(),
            }
        } else {
            let ModelOutcome::Found(model) = find_model(&problem, 1..=10, &ample()).unwrap().outcome else {
                panic!("{title}")
            };
            assert!(problem.premises().iter().all(|premise| Structure::of(&model).satisfies(premise)));
            format!("size {}", model.size)
        };
        assert!(title.starts_with(&format!("{found}:")), "{title}, but found: {found}");
    }
}

#[test]
fn every_set_of_axioms_is_closed_and_has_a_model() {
    for (concept, functor) in
        CONCEPTS.map(|concept| (concept, "F")).into_iter().chain([("functor", "u"), ("functor", "a b")])
    {
        let problem = problem(&axioms(concept, functor).unwrap().1, None);
        assert_eq!(problem.warnings(), [] as [String; 0]);
        assert!(matches!(find_model(&problem, 2..=2, &ample()).unwrap().outcome, ModelOutcome::Found(_)), "{concept}");
    }
}

#[test]
fn only_definite_and_named_answers_are_given() {
    let cases: [(&[&str], &str, &[&str]); 7] = [
        (&["p(a)", "q(b)", "all x (q(x) -> p(x))"], "p(x)", &["x=a", "x=b"]),
        (&["r(a, f(b))"], "r(y, x)", &["y=a x=f(b)"]),
        (&["f(a) = b"], "f(a) = x", &["x=b"]),
        (&["all y p(y)"], "p(z)", &["z=x"]),
        (&["all y r(f(y), y)"], "r(x, y)", &["x=f(z) y=z"]),
        (&["p(a) | p(b)"], "p(x)", &[]),
        (&["exists y p(y)"], "p(x)", &[]),
    ];
    for (premises, question, expected) in cases {
        let judgement = prove(&problem(premises, Some(question)), &ample()).unwrap();
        let show = |answer: &plkb_logic::Answer| {
            answer.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>()
        };
        assert_eq!(judgement.verdict, Verdict::Follows);
        assert_eq!(judgement.answers.iter().map(|answer| show(answer).join(" ")).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn inconsistent_premises_are_found_even_where_the_proof_did_without_them() {
    let premises = ["q", "p(a)", "all x (p(x) -> p(f(x)))", "-p(f(f(a)))"];
    assert_eq!(prove(&problem(&premises, Some("q")), &ample()).unwrap().inconsistent.unwrap().premises, [1, 2, 3]);
}

#[test]
fn a_limit_on_steps_is_kept() {
    let chain: Vec<String> = (0..20).map(|at| format!("p{at} -> p{}", at + 1)).chain(["p0".to_owned()]).collect();
    let judge = |steps| prove(&problem(&chain, Some("p20")), &Budget { steps: Some(steps), ..ample() }).unwrap();
    assert_eq!((judge(5).verdict, judge(5).inferences), (Verdict::Unknown(Shortage::Steps), 5));
    assert_eq!(judge(5_000).verdict, Verdict::Follows);
}

#[test]
fn three_premises_are_found_among_thousands() {
    let mut premises: Vec<String> =
        (0..3_000).map(|at| format!("all x (k{at}(x) -> k{}(f(x)) & man(g(x)))", at / 2)).collect();
    premises.extend(
        ["k2999(a)", "man(b)", "all x (man(x) -> mortal(x))", "all x (mortal(x) -> dies(x))"].map(String::from),
    );
    let proof = prove(&problem(&premises, Some("dies(b)")), &ample()).unwrap().proof.unwrap();
    assert_eq!(proof.premises_used(), [3_001, 3_002, 3_003]);
}

/// Trying every tuple of the quantifiers, to check the model, would take years.
#[test]
fn a_model_of_a_formula_with_many_quantifiers_is_checked() {
    let prefix: String = (0..16).map(|at| format!("exists x{at} ")).collect();
    let apart: Vec<_> = (0..16).flat_map(|one| (0..one).map(move |other| format!("x{one} != x{other}"))).collect();
    let search = find_model(&problem(&[format!("{prefix}({})", apart.join(" & "))], None), 1..=20, &ample()).unwrap();
    assert!(matches!(search.outcome, ModelOutcome::Found(model) if model.size == 16));
}

#[test]
fn a_search_that_outgrows_its_memory_says_so() {
    let problem = problem(&["all x all y all z (f(f(x, y), z) = f(x, f(y, z)))"], None);
    let search = find_model(&problem, 200..=200, &Budget::new(std::time::Duration::from_millis(200))).unwrap();
    assert!(matches!(search.outcome, ModelOutcome::Unfinished(Shortage::Memory)) && search.ruled_out.is_empty());
}

#[test]
fn e_takes_over_and_its_proof_is_in_the_users_names() {
    oracle::require_eprover();
    let premises = [
        "\"twice over\"(1) = 1 & all x (\"twice over\"(Näch(x)) = Näch(Näch(\"twice over\"(x))))".to_owned(),
        "Gerade(1) & all x (Gerade(x) -> Gerade(Näch(Näch(x))))".to_owned(),
        "unused(2)".to_owned(),
    ];
    let problem = problem(&premises, Some("Gerade(\"twice over\"(Näch(Näch(1))))"));
    // With no memory the built-in searches give up at once.
    let starved = Budget { memory_bytes: 0, ..ample() };
    assert_eq!(prove(&problem, &starved).unwrap().verdict, Verdict::Unknown(Shortage::Memory));
    let proof = prove(&problem, &Budget { eprover: Some(eprover), ..starved }).unwrap().proof.unwrap();
    assert_eq!(proof.premises_used(), [0, 1]);
    let by_e: Vec<_> = proof.lines.iter().filter(|line| matches!(line.rule, Rule::External(_))).collect();
    assert!(by_e.iter().all(|line| !line.parents.is_empty()));
    assert!(by_e.iter().any(|line| line.formula.to_string().contains("Gerade(Näch(")));
    assert_eq!(by_e.last().unwrap().formula, Formula::Truth(false));
}

#[test]
fn diagrams_commute_when_what_is_given_makes_them() {
    let square = ["compose(g, f, d)", "compose(k, h, d)"];
    let pasted = ["exists w (compose(b, f, w) & compose(h, a, w))", "exists w (compose(c, g, w) & compose(k, b, w))"];
    let cases: [(&str, &str, &[&str], Verdict); 10] = [
        ("f g", "h k", &square, Verdict::Follows),
        ("f g", "h k", &square[..1], Verdict::DoesNotFollow),
        ("f g h", "f g h", &[], Verdict::Follows),
        ("f g h", "p", &["compose(h, g, q)", "compose(q, f, p)"], Verdict::Follows),
        ("f g c", "a h k", &pasted, Verdict::Follows),
        ("f g", "h", &["-compose(g, f, h)"], Verdict::Contradicted),
        ("u v", "w", &["compose(v, u, w)"], Verdict::Follows),
        ("u v", "w1", &["compose(u, v, w1)"], Verdict::DoesNotFollow),
        ("source f' 1", "source_ all x", &["x = x"], Verdict::DoesNotFollow),
        ("F(f) F(g)", "F(h)", &["compose(F(g), F(f), F(h))"], Verdict::Follows),
    ];
    let owned = |names: Vec<&str>| names.into_iter().map(str::to_owned).collect::<Vec<_>>();
    for (one, other, given, expected) in cases {
        let [one, other, given] = [one.split(' ').collect(), other.split(' ').collect(), given.to_vec()].map(owned);
        let diagram =
            Diagram { paths: [&one, &other], start: "A", end: "z", given: &given, with_category_axioms: true };
        let question = diagram.question(MAX_NESTING).unwrap();
        let verdict = prove(&problem(&question.premises, Some(&question.conclusion)), &ample()).unwrap().verdict;
        assert_eq!(verdict, expected, "{question:#?}");
    }
}
