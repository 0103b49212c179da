//! What a search for models found, as a reply with its sentences.

use std::ops::{Range, RangeInclusive};

use plkb_logic::{Model, ModelOutcome, ModelSearch, Problem, Shortage};
use plkb_proto::{Extension, FindModelReply, FiniteModel, Individuals, ModelResult, NumericExtension, NumericTuple};

use super::replies::{GAVE_UP, MAY_BE_NEEDLESS, conflict, numbers, other_numbers, premises};

pub fn search(search: &ModelSearch, asked: &RangeInclusive<usize>, count: usize, problem: &Problem) -> FindModelReply {
    let thing = if problem.conclusion().is_some() { "counterexample" } else { "model" };
    let none_of = |range: &Range<usize>| format!("There is no {thing} of {}.", sizes(range));
    let mut searched = search.ruled_out.clone();
    let (result, message) = match &search.outcome {
        ModelOutcome::Found(model) => {
            searched.end += 1;
            let smallest = if *asked.start() == 1 { "The smallest" } else { "This" };
            let first = match model.is_of_numbers_only {
                true => format!("There is a {thing}."),
                false => format!("{smallest} {thing} has size {}.", model.size),
            };
            let others = match search.further.len() + 1 {
                found if found >= count => String::new(),
                found if search.has_all && model.is_of_numbers_only => format!(" There are no more than {found}."),
                found if search.has_all => {
                    format!(" There are no more than {found} of these sizes, but for renumberings.")
                }
                found => format!(" The search stopped after {found}, and there may be more."),
            };
            (ModelResult::Found, format!("{first}{others}{}", unchecked(model)))
        }
        ModelOutcome::Impossible(_) => {
            let reason = match &search.conflict {
                None => "the conclusion follows".into(),
                Some(conflict) => format!("there is a contradiction in {}", premises(&conflict.premises)),
            };
            (ModelResult::Impossible, format!("No {thing} can exist at any size: {reason}."))
        }
        ModelOutcome::NoneOfTheseSizes { exists_elsewhere } => {
            let others = if *exists_elsewhere { "One of another size exists" } else { "One of another size may exist" };
            (ModelResult::NoneOfTheseSizes, format!("{} {others}, perhaps only an infinite one.", none_of(&searched)))
        }
        ModelOutcome::Unfinished(Shortage::Method) => (ModelResult::Timeout, GAVE_UP.into()),
        ModelOutcome::Unfinished(Shortage::Time) if problem.numbers().is_some() => {
            let advice = "Raise <<timeout_ms>>, give the numbers bounds, or avoid products of unknowns.";
            (
                ModelResult::Timeout,
                format!("Time ran out with neither a {thing} nor a proof that there is none. {advice}"),
            )
        }
        ModelOutcome::Unfinished(shortage) => {
            let known = if searched.is_empty() { String::new() } else { format!("{} ", none_of(&searched)) };
            (ModelResult::Timeout, format!("{known}{}", left_over(searched.end..asked.end() + 1, *shortage)))
        }
    };
    let first = if let ModelOutcome::Found(found) = &search.outcome { Some(found) } else { None };
    let found: Vec<&Model> = first.into_iter().chain(&search.further).collect();
    let mut warnings = [problem.warnings(), &warnings(&found)].concat();
    warnings.extend(search.conflict.iter().filter(|conflict| !conflict.is_minimal).map(|_| MAY_BE_NEEDLESS.into()));
    if search.differs_with_other_numbers {
        warnings
            .extend(other_numbers(problem, &format!("there is {} {thing}", if first.is_some() { "no" } else { "a" })));
    }
    FindModelReply {
        result: result.into(),
        message,
        model: first.map(model),
        models: found.iter().take(count).copied().map(model).collect(),
        conflict: conflict(search.conflict.as_ref()),
        numbers: numbers(problem).into(),
        searched_sizes: searched.map(|size| size as u32).collect(),
        warnings,
        ..Default::default()
    }
}

/// For a search that gave no answer in time.
pub fn no_search(asked: &RangeInclusive<usize>) -> FindModelReply {
    let message = left_over(*asked.start()..asked.end() + 1, Shortage::Time);
    FindModelReply { result: ModelResult::Timeout.into(), message, ..Default::default() }
}

fn left_over(left: Range<usize>, shortage: Shortage) -> String {
    match shortage {
        Shortage::Memory => {
            format!("There is too little memory to search {}. Use fewer variables in a formula.", sizes(&left))
        }
        _ => {
            format!(
                "Time ran out with {} left to search. Raise <<timeout_ms>>, or ask for one <<domain_size>>.",
                sizes(&left)
            )
        }
    }
}

fn sizes(range: &Range<usize>) -> String {
    if range.len() == 1 {
        format!("size {}", range.start)
    } else {
        format!("sizes {} to {}", range.start, range.end - 1)
    }
}

pub fn model(model: &Model) -> FiniteModel {
    let tuple = |items: Vec<usize>| Individuals { items: items.into_iter().map(|item| item as u32).collect() };
    let mut wire = FiniteModel { size: model.size as u32, interpretation: model.to_string(), ..Default::default() };
    for (name, table) in &model.predicates {
        let tuples = table.rows(model.size).filter(|(_, holds)| *holds).map(|(arguments, _)| tuple(arguments));
        wire.predicates.insert(name.clone(), Extension { tuples: tuples.collect() });
    }
    for (name, table) in &model.functions {
        if table.arity == 0 {
            wire.constants.insert(name.clone(), table.values[0] as u32);
        } else {
            let tuples = table.rows(model.size).map(|(arguments, value)| tuple([arguments, vec![value]].concat()));
            wire.functions.insert(name.clone(), Extension { tuples: tuples.collect() });
        }
    }
    wire.values.clone_from(&model.values);
    for (name, rows) in &model.numeric_predicates {
        let tuples = rows.iter().filter(|(_, holds)| *holds).map(|(items, _)| NumericTuple { items: items.clone() });
        wire.numeric_predicates.insert(name.clone(), NumericExtension { tuples: tuples.collect() });
    }
    for (name, rows) in &model.numeric_functions {
        let tuples =
            rows.iter().map(|(row, value)| NumericTuple { items: row.iter().chain([value]).cloned().collect() });
        wire.numeric_functions.insert(name.clone(), NumericExtension { tuples: tuples.collect() });
    }
    wire
}

/// What the reader of these models should know before relying on them.
pub fn warnings(models: &[&Model]) -> Vec<String> {
    let merged = models.iter().find_map(|model| model.merged_numerals()).map(|[one, other]| {
        format!(
            "The model makes {one} and {other} one individual: without arithmetic, a numeral is a name like any other. \
             To have numbers, set <<numbers>> to integer or real."
        )
    });
    let zero = models.iter().any(|model| model.divides_by_zero).then(|| {
        "The model divides by zero, which may give any value. To rule that out, add a premise such as b != 0.".into()
    });
    merged.into_iter().chain(zero).collect()
}

/// Nothing, or a sentence with a space before it.
pub fn unchecked(model: &Model) -> &'static str {
    match model.is_partly_checked {
        true => " Some formulas cannot be evaluated exactly, such as one about every number. For those it rests on z3.",
        false => "",
    }
}
