//! What a search found, as a reply with its sentences.

use std::ops::{Range, RangeInclusive};

use plkb_common::limits::Limits;
use plkb_common::sizes::first_within;
use plkb_logic::diagram::Question;
use plkb_logic::{Answer, Judgement, Model, ModelOutcome, ModelSearch, Problem, Proof, Shortage, Verdict};
use plkb_proto as proto;
use plkb_proto::{Extension, FindModelReply, FiniteModel, FolAnswer, Individuals, ModelResult, ProveReply};

/// A sentence names at most this many premises.
const MAX_NAMED: usize = 12;

pub fn judgement(judgement: &Judgement, problem: &Problem) -> ProveReply {
    let verdict = match judgement.verdict {
        Verdict::Follows => proto::Verdict::Follows,
        Verdict::Contradicted => proto::Verdict::Contradicted,
        Verdict::DoesNotFollow => proto::Verdict::DoesNotFollow,
        Verdict::Unknown(_) => proto::Verdict::Unknown,
    };
    let used = judgement.proof.as_ref().map(Proof::premises_used).unwrap_or_default();
    ProveReply {
        verdict: verdict.into(),
        message: explain(judgement, &used, problem),
        answers: judgement.answers.iter().map(answer).collect(),
        premises_used: used.iter().map(|&at| at as u32).collect(),
        countermodel: judgement.countermodel.as_ref().map(model),
        inconsistent_premises: judgement.inconsistent.is_some(),
        inferences: judgement.inferences,
        warnings: problem.warnings().to_vec(),
        ..Default::default()
    }
}

/// For a search that gave no answer in time.
pub fn no_judgement() -> ProveReply {
    ProveReply {
        verdict: proto::Verdict::Unknown.into(),
        message: unknown(Shortage::Time).into(),
        ..Default::default()
    }
}

/// Adds the proof and the clause form, each cut to the size of a reply.
pub fn add_details(reply: &mut ProveReply, proof: Option<&Proof>, problem: &Problem, limits: &Limits) {
    let mut cut = |mut lines: Vec<String>| {
        let kept = first_within(&lines, (limits.max_reply_rows, limits.max_reply_bytes), |line| line.len()).count();
        let left_out = lines.drain(kept..).count();
        if left_out > 0 {
            reply.truncated = true;
            lines.push(format!("… and {left_out} more lines, past the limit of maxReplyRows or maxReplyBytes"));
        }
        lines
    };
    reply.proof = cut(proof.map(Proof::numbered).unwrap_or_default());
    reply.clauses = cut(plkb_logic::clause_form(problem).iter().map(ToString::to_string).collect());
}

fn explain(judgement: &Judgement, used: &[usize], problem: &Problem) -> String {
    let asks = problem.conclusion().is_some_and(|conclusion| !conclusion.free_variables().is_empty());
    match (judgement.verdict, &judgement.inconsistent, &judgement.countermodel) {
        (_, Some(blamed), _) => {
            format!(
                "The premises are inconsistent, so anything follows from them. The contradiction is in {}.",
                premises(blamed)
            )
        }
        (Verdict::Follows, ..) => {
            let grounds = if used.is_empty() { "by logic alone".into() } else { format!("from {}", premises(used)) };
            let unnamed = asks && judgement.answers.is_empty();
            let caveat =
                if unnamed { " It holds of something, but no one named individual was found to be that." } else { "" };
            format!("The conclusion follows {grounds}.{caveat}")
        }
        (Verdict::Contradicted, ..) if used.is_empty() => "The conclusion contradicts itself.".into(),
        (Verdict::Contradicted, ..) => {
            format!("The conclusion is false: its negation follows from {}.", premises(used))
        }
        (Verdict::DoesNotFollow, _, Some(_)) => {
            "The conclusion does not follow: in the countermodel, every premise is true and it is false.".into()
        }
        (Verdict::DoesNotFollow, _, None) => "The conclusion does not follow: a complete search found no proof. \
                                              No finite countermodel was found, and there may be none."
            .into(),
        (Verdict::Unknown(shortage), ..) => unknown(shortage).into(),
    }
}

fn unknown(shortage: Shortage) -> &'static str {
    match shortage {
        Shortage::Time => {
            "Time ran out with neither a proof nor a countermodel. Raise <<timeout_ms>>, send fewer premises, or prove a lemma first."
        }
        Shortage::Steps => {
            "The steps ran out with neither a proof nor a countermodel. Raise <<inference_limit>>, or leave it out."
        }
        Shortage::Memory => {
            "The search outgrew its memory with neither a proof nor a countermodel. Send fewer premises, or prove a lemma first."
        }
    }
}

fn premises(indexes: &[usize]) -> String {
    let mut named: Vec<String> = indexes.iter().take(MAX_NAMED).map(usize::to_string).collect();
    if indexes.len() > MAX_NAMED {
        named.push(format!("{} more", indexes.len() - MAX_NAMED));
    }
    match named.split_last() {
        Some((only, [])) => format!("premise {only}"),
        Some((last, earlier)) => format!("premises {} and {last}", earlier.join(", ")),
        None => "no premise".into(),
    }
}

fn answer(answer: &Answer) -> FolAnswer {
    FolAnswer { values: answer.iter().map(|(variable, value)| (variable.clone(), value.to_string())).collect() }
}

pub fn model_search(search: &ModelSearch, asked: &RangeInclusive<usize>, problem: &Problem) -> FindModelReply {
    let thing = if problem.conclusion().is_some() { "counterexample" } else { "model" };
    let none_of = |range: &Range<usize>| format!("There is no {thing} of {}.", sizes(range));
    let mut searched = search.ruled_out.clone();
    let (result, message) = match &search.outcome {
        ModelOutcome::Found(model) => {
            searched.end += 1;
            let smallest = if *asked.start() == 1 { "The smallest" } else { "This" };
            (ModelResult::Found, format!("{smallest} {thing} has size {}.", model.size))
        }
        ModelOutcome::Impossible(proof) => {
            let reason = match proof.needs_conclusion() {
                true => "the conclusion follows".into(),
                false => format!("there is a contradiction in {}", premises(&proof.premises_used())),
            };
            (ModelResult::Impossible, format!("No {thing} can exist at any size: {reason}."))
        }
        ModelOutcome::NoneOfTheseSizes { exists_elsewhere } => {
            let others = if *exists_elsewhere { "One of another size exists" } else { "One of another size may exist" };
            (ModelResult::NoneOfTheseSizes, format!("{} {others}, perhaps only an infinite one.", none_of(&searched)))
        }
        ModelOutcome::Unfinished(shortage) => {
            let known = if searched.is_empty() { String::new() } else { format!("{} ", none_of(&searched)) };
            (ModelResult::Timeout, format!("{known}{}", left_over(searched.end..asked.end() + 1, *shortage)))
        }
    };
    FindModelReply {
        result: result.into(),
        message,
        model: if let ModelOutcome::Found(found) = &search.outcome { Some(model(found)) } else { None },
        searched_sizes: searched.map(|size| size as u32).collect(),
        warnings: problem.warnings().to_vec(),
        ..Default::default()
    }
}

/// For a search that gave no answer in time.
pub fn no_model_search(asked: &RangeInclusive<usize>) -> FindModelReply {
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

fn model(model: &Model) -> FiniteModel {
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
    wire
}

/// What a verdict means for a diagram.
pub fn diagram_note(judged: &ProveReply, question: &Question) -> String {
    let meaning = match judged.verdict() {
        _ if judged.inconsistent_premises => {
            "What is given is inconsistent, so the verdict says nothing of the diagram."
        }
        proto::Verdict::Follows => "The diagram commutes.",
        proto::Verdict::Contradicted => "The diagram cannot commute: what is given makes the paths differ.",
        proto::Verdict::DoesNotFollow => {
            "The diagram need not commute. Put what is known of it in given, such as compose(Second, First, Result)."
        }
        proto::Verdict::Unknown => &judged.message,
    };
    let renamed =
        question.renamed.iter().map(|(old, new)| format!(" Since {old} is a predicate, the name is {new} here."));
    format!("{meaning} The premises and the conclusion can go to prove as they are.{}", renamed.collect::<String>())
}
