//! What must hold of random formulas.

use std::cell::Cell;
use std::time::Duration;

use fastrand::Rng;
use plkb_logic::syntax::parse;
use plkb_logic::{Budget, Formula, ModelOutcome, Problem, Rule, Verdict, clause_form, find_models, prove};

use crate::random::{AWKWARD, SMALL};
use crate::semantics::{Structure, have_model};
use crate::{MAX_NESTING, ample, find_model, for_seeds, oracle, replay};

/// Running out of it gives "unknown", which contradicts nothing.
const TIME: Duration = Duration::from_millis(400);

fn random_problem(rng: &mut Rng) -> Problem {
    let language = rng.choice(&SMALL).unwrap();
    if rng.bool() { language.problem(rng) } else { language.clauses(rng) }
}

/// The premises, with the conclusion assumed or denied.
fn with_conclusion(problem: &Problem, assumed: bool) -> Vec<Formula> {
    let conclusion = problem.conclusion().unwrap().clone();
    [problem.premises(), &[if assumed { conclusion } else { conclusion.negated() }]].concat()
}

#[test]
fn printing_and_parsing_round_trip() {
    for_seeds(3_000, |rng| {
        let formula = AWKWARD.formula(rng, 4, &mut Vec::new());
        let text = formula.to_string();
        assert_eq!(parse(&text, MAX_NESTING).unwrap().formula, formula, "{text}");
    });
}

#[test]
fn every_verdict_agrees_with_brute_force_and_every_proof_replays() {
    let (decided, all) = (Cell::new(0), Cell::new(0));
    for_seeds(1_500, |rng| {
        let problem = random_problem(rng);
        let judgement = prove(&problem, &Budget::new(TIME)).unwrap();
        let has_small_model = |formulas: &[Formula]| (1..=2).any(|size| have_model(formulas, size));
        let (denied, assumed) = (with_conclusion(&problem, false), with_conclusion(&problem, true));
        if let Some(proof) = &judgement.proof {
            replay::check(proof, &problem);
            let (refuted, forbidden) = match judgement.verdict {
                Verdict::Follows if proof.needs_conclusion() => (&denied[..], Some(Rule::AssumedConclusion)),
                Verdict::Follows => (problem.premises(), None),
                _ => (&assumed[..], Some(Rule::NegatedConclusion)),
            };
            assert!(proof.lines.iter().all(|line| Some(&line.rule) != forbidden.as_ref()));
            let used = proof.premises_used().into_iter().chain(problem.premises().len()..refuted.len());
            assert!(!has_small_model(&used.map(|at| refuted[at].clone()).collect::<Vec<_>>()));
        }
        assert_eq!(judgement.proof.is_some(), matches!(judgement.verdict, Verdict::Follows | Verdict::Contradicted));
        if let Some(model) = &judgement.countermodel {
            assert!(denied.iter().all(|formula| Structure::of(model).satisfies(formula)));
        }
        if let Some(blamed) = &judgement.inconsistent {
            assert!(!has_small_model(&blamed.premises.iter().map(|&at| denied[at].clone()).collect::<Vec<_>>()));
        }
        all.set(all.get() + 1);
        decided.set(decided.get() + u32::from(!matches!(judgement.verdict, Verdict::Unknown(_))));
    });
    assert!(10 * decided.get() >= 9 * all.get(), "only {decided:?} of {all:?} were decided");
}

#[test]
fn the_finder_finds_a_model_of_a_size_exactly_when_there_is_one() {
    for_seeds(600, |rng| {
        let (problem, size) = (random_problem(rng), rng.usize(1..=3));
        let formulas = with_conclusion(&problem, false);
        match find_model(&problem, size..=size, &ample()).unwrap().outcome {
            ModelOutcome::Found(model) => {
                assert_eq!(model.size, size);
                assert!(formulas.iter().all(|formula| Structure::of(&model).satisfies(formula)));
            }
            ModelOutcome::Unfinished(shortage) => panic!("{shortage:?}"),
            _ => assert!(!have_model(&formulas, size)),
        }
    });
}

#[test]
fn a_conflict_is_inconsistent_and_has_no_needless_member() {
    let conflicts = Cell::new(0);
    for_seeds(300, |rng| {
        // With no functions or equations, and one constant, whatever has a model has one of size 1.
        let premises: Vec<String> = (0..12).map(|_| SMALL[0].formula(rng, 2, &mut Vec::new()).to_string()).collect();
        let problem = crate::problem(&premises, None);
        let conflict = find_model(&problem, 1..=2, &ample()).unwrap().conflict;
        assert_eq!(conflict.is_none(), have_model(problem.premises(), 1));
        let Some(conflict) = conflict else { return };
        let without = |left_out| {
            let kept = conflict.premises.iter().filter(|&&at| Some(at) != left_out);
            have_model(&Vec::from_iter(kept.map(|&at| problem.premises()[at].clone())), 1)
        };
        assert!(conflict.is_minimal && !without(None) && conflict.premises.iter().all(|&at| without(Some(at))));
        conflicts.set(conflicts.get() + 1);
    });
    assert!(conflicts.get() > 0);
}

#[test]
fn several_models_are_all_different_and_all_true() {
    for_seeds(200, |rng| {
        let problem = random_problem(rng);
        let search = find_models(&problem, 1..=3, 6, &ample()).unwrap();
        let ModelOutcome::Found(first) = search.outcome else { return };
        let models = [vec![first], search.further].concat();
        assert_eq!(models.len() < 6, search.has_all);
        for (at, model) in models.iter().enumerate() {
            assert!(with_conclusion(&problem, false).iter().all(|formula| Structure::of(model).satisfies(formula)));
            assert!(!models[..at].contains(model));
        }
    });
}

#[test]
fn the_clause_form_has_a_model_of_a_size_exactly_when_the_formulas_do() {
    for_seeds(400, |rng| {
        let (problem, size) = (rng.choice(&SMALL).unwrap().problem(rng), rng.usize(1..=2));
        let expected = have_model(&with_conclusion(&problem, false), size);
        // The new names make too many structures to try. The finder is checked above, and its models here.
        let clauses: Vec<String> = clause_form(&problem).iter().map(Formula::to_string).collect();
        match find_model(&crate::problem(&clauses, None), size..=size, &ample()).unwrap().outcome {
            ModelOutcome::Found(model) => {
                assert!(expected && clause_form(&problem).iter().all(|one| Structure::of(&model).satisfies(one)));
            }
            _ => assert!(!expected),
        }
    });
}

/// "Does not follow" may rest on a complete search alone, so that search must really be complete.
#[test]
fn a_saturated_problem_has_a_model() {
    let saturated = Cell::new(0);
    for_seeds(600, |rng| {
        let problem = random_problem(rng);
        // The finder is done at once with this one size, and leaves the provers to themselves.
        let by_provers = find_model(&problem, 1..=1, &Budget::new(TIME / 8)).unwrap().outcome;
        if let ModelOutcome::NoneOfTheseSizes { exists_elsewhere: true } = by_provers {
            saturated.set(saturated.get() + 1);
            let by_finder = find_model(&problem, 2..=8, &Budget::new(TIME)).unwrap().outcome;
            assert!(!matches!(by_finder, ModelOutcome::Impossible(_)));
            if !matches!(by_finder, ModelOutcome::Found(_)) {
                assert_ne!(oracle::have_model(&with_conclusion(&problem, false)), Some(false));
            }
        }
    });
    assert!(saturated.get() > 0);
}

#[test]
fn no_verdict_contradicts_e() {
    oracle::require_eprover();
    let compared = Cell::new(0);
    for_seeds(120, |rng| {
        let problem = random_problem(rng);
        let (assumed, has_model) = match prove(&problem, &Budget::new(TIME)).unwrap().verdict {
            Verdict::Follows => (false, false),
            Verdict::Contradicted => (true, false),
            Verdict::DoesNotFollow => (false, true),
            Verdict::Unknown(_) => return,
        };
        if let Some(opinion) = oracle::have_model(&with_conclusion(&problem, assumed)) {
            assert_eq!(opinion, has_model);
            compared.set(compared.get() + 1);
        }
    });
    assert!(compared.get() > 0);
}
