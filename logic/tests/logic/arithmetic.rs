//! Random arithmetic over a few bounded integers, against trying every value.

use std::cell::Cell;
use std::process::Command;

use fastrand::Rng;
use plkb_logic::syntax::{Operator, Order, parse};
use plkb_logic::{Budget, Formula, Model, ModelOutcome, Numbers, Problem, Term, Verdict, find_models, prove};

use crate::{MAX_NESTING, ample, for_seeds};

const CONSTANTS: [&str; 3] = ["a", "b", "c"];
const BOUND: i64 = 3;

/// Each name with its value. A later one hides an earlier one.
type Values<'a> = Vec<(&'a str, i64)>;

fn budget() -> Budget {
    Budget { z3: Some(|_| Some(Command::new("z3"))), ..ample() }
}

fn numeral(number: i64) -> Term {
    let digits = Term::constant(number.abs().to_string());
    if number < 0 { Term::Calculate(Operator::Negate, vec![digits]) } else { digits }
}

fn within(term: Term, bound: i64) -> Formula {
    let side = |order, limit| Formula::Compare(order, term.clone(), numeral(limit));
    Formula::And(vec![side(Order::AtLeast, -bound), side(Order::AtMost, bound)])
}

fn term(rng: &mut Rng, depth: u8, has_variable: bool) -> Term {
    let operators =
        [Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Divide, Operator::Modulo, Operator::Negate];
    match rng.u8(0..if depth == 0 { 4 } else { 8 }) {
        0 => numeral(rng.i64(-4..=4)),
        1 if has_variable => Term::Variable("x".into()),
        1..=3 => Term::constant(rng.choice(CONSTANTS).unwrap()),
        _ => {
            let (operator, left) = (rng.choice(operators).unwrap(), term(rng, depth - 1, has_variable));
            let right = match operator {
                Operator::Negate => return Term::Calculate(operator, vec![left]),
                Operator::Multiply if !has_variable => term(rng, 0, false),
                Operator::Multiply | Operator::Divide | Operator::Modulo => {
                    numeral(rng.choice([-3, -2, 2, 3]).unwrap())
                }
                _ => term(rng, depth - 1, has_variable),
            };
            Term::Calculate(operator, vec![left, right])
        }
    }
}

fn formula(rng: &mut Rng, depth: u8, has_variable: bool) -> Formula {
    let choice = if depth == 0 { 0 } else { rng.u8(0..9) };
    let mut part = |has_variable| formula(rng, depth - 1, has_variable);
    let range = within(Term::Variable("x".into()), BOUND);
    match choice {
        1 => part(has_variable).negated(),
        2 => Formula::Or(vec![part(has_variable), part(has_variable)]),
        3 => Formula::Iff(part(has_variable).into(), part(has_variable).into()),
        4 => Formula::Implies(part(has_variable).into(), part(has_variable).into()),
        5 => Formula::All("x".into(), Formula::Implies(range.into(), part(true).into()).into()),
        6 => Formula::Exists("x".into(), Formula::And(vec![range, part(true)]).into()),
        _ => {
            let (left, right) = (term(rng, 2, has_variable), term(rng, 1, has_variable));
            match rng.choice([None, Some(Order::Less), Some(Order::AtMost), Some(Order::Greater), Some(Order::AtLeast)])
            {
                Some(Some(order)) => Formula::Compare(order, left, right),
                _ => Formula::Equal(left, right),
            }
        }
    }
}

fn value(term: &Term, values: &Values) -> i64 {
    match term {
        Term::Variable(name) | Term::Apply(name, _) | Term::Decimal(name) => {
            name.parse().unwrap_or_else(|_| values.iter().rfind(|(own, _)| own == name).unwrap().1)
        }
        Term::Calculate(operator, operands) => {
            let (left, right) = (value(&operands[0], values), value(operands.last().unwrap(), values));
            let quotient = || (left as f64 / right as f64).floor() as i64;
            match operator {
                Operator::Add => left + right,
                Operator::Subtract => left - right,
                Operator::Multiply => left * right,
                Operator::Divide => quotient(),
                Operator::Modulo => left - right * quotient(),
                Operator::Negate => -left,
            }
        }
    }
}

fn holds(formula: &Formula, values: &Values) -> bool {
    let with = |body, x| holds(body, &[&values[..], &[("x", x)]].concat());
    match formula {
        Formula::Equal(left, right) => value(left, values) == value(right, values),
        Formula::Compare(order, left, right) => {
            let ordering = value(left, values).cmp(&value(right, values));
            match order {
                Order::Less => ordering.is_lt(),
                Order::AtMost => ordering.is_le(),
                Order::Greater => ordering.is_gt(),
                Order::AtLeast => ordering.is_ge(),
            }
        }
        Formula::Not(body) => !holds(body, values),
        Formula::And(parts) => parts.iter().all(|part| holds(part, values)),
        Formula::Or(parts) => parts.iter().any(|part| holds(part, values)),
        Formula::Iff(left, right) => holds(left, values) == holds(right, values),
        Formula::Implies(left, right) => !holds(left, values) || holds(right, values),
        Formula::All(_, body) => (-BOUND..=BOUND).all(|x| with(body, x)),
        Formula::Exists(_, body) => (-BOUND..=BOUND).any(|x| with(body, x)),
        Formula::Truth(_) | Formula::Atom(..) | Formula::Xor(..) => unreachable!("none is generated"),
    }
}

/// Every way to give the constants values within the bound that makes the formulas true.
fn solutions<'a>(formulas: impl IntoIterator<Item = &'a Formula> + Clone) -> Vec<Values<'static>> {
    let extend = |all: Vec<Values<'static>>, name| {
        all.iter().flat_map(|values| (-BOUND..=BOUND).map(move |one| [&values[..], &[(name, one)]].concat())).collect()
    };
    let mut all = CONSTANTS.into_iter().fold(vec![Vec::new()], extend);
    all.retain(|values| formulas.clone().into_iter().all(|formula| holds(formula, values)));
    all
}

fn values_of(model: &Model) -> Values<'static> {
    CONSTANTS.map(|name| (name, model.values[name].parse().unwrap())).to_vec()
}

/// Each premise has the bounds in it, so that any few of them can be checked by brute force too.
fn random_problem(rng: &mut Rng, has_conclusion: bool) -> Problem {
    let bounded = |formula| {
        Formula::And(CONSTANTS.map(|name| within(Term::constant(name), BOUND)).into_iter().chain([formula]).collect())
    };
    let premises: Vec<String> = (0..rng.usize(1..=6)).map(|_| bounded(formula(rng, 2, false)).to_string()).collect();
    let conclusion = has_conclusion.then(|| formula(rng, 2, false).to_string());
    Problem::parse_over(Some(Numbers::Integer), &premises, conclusion.as_deref(), MAX_NESTING).unwrap()
}

fn check_conflict(conflict: &[usize], problem: &Problem) {
    let can_hold = |left_out| {
        !solutions(conflict.iter().filter(|&&at| Some(at) != left_out).map(|&at| &problem.premises()[at])).is_empty()
    };
    assert!(!can_hold(None) && conflict.iter().all(|&at| can_hold(Some(at))));
}

#[test]
fn printing_and_parsing_round_trip() {
    for_seeds(3_000, |rng| {
        let formula = formula(rng, 3, false);
        assert_eq!(parse(&formula.to_string(), MAX_NESTING).unwrap().formula, formula, "{formula}");
    });
}

#[test]
fn no_verdict_contradicts_brute_force() {
    let (decided, all) = (Cell::new(0), Cell::new(0));
    for_seeds(60, |rng| {
        let problem = random_problem(rng, true);
        let (judgement, conclusion) = (prove(&problem, &budget()).unwrap(), problem.conclusion().unwrap());
        let possible = solutions(problem.premises());
        let confirming = possible.iter().filter(|values| holds(conclusion, values)).count();
        match judgement.verdict {
            Verdict::Follows => assert_eq!(confirming, possible.len()),
            Verdict::Contradicted => assert_eq!(confirming, 0),
            Verdict::DoesNotFollow => assert!(confirming < possible.len()),
            Verdict::Unknown(_) => {}
        }
        if let Some(values) = judgement.countermodel.as_ref().map(values_of) {
            assert!(possible.contains(&values) && !holds(conclusion, &values));
        }
        if let Some(conflict) = judgement.inconsistent {
            check_conflict(&conflict.premises, &problem);
        }
        all.set(all.get() + 1);
        decided.set(decided.get() + u32::from(!matches!(judgement.verdict, Verdict::Unknown(_))));
    });
    assert!(10 * decided.get() >= 9 * all.get(), "only {decided:?} of {all:?} were decided");
}

#[test]
fn models_and_conflicts_agree_with_brute_force() {
    for_seeds(40, |rng| {
        let problem = random_problem(rng, false);
        let (search, mut possible) =
            (find_models(&problem, 1..=1, 4, &budget()).unwrap(), solutions(problem.premises()));
        match search.outcome {
            ModelOutcome::Found(first) => {
                assert_eq!(search.further.len() + 1, possible.len().min(4));
                for values in search.further.iter().chain([&first]).map(values_of) {
                    possible.remove(possible.iter().position(|one| *one == values).expect("a new solution"));
                }
            }
            _ => check_conflict(&search.conflict.expect("a model or a conflict").premises, &problem),
        }
    });
}
