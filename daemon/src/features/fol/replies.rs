//! What a search for a proof found, as a reply with its sentences.

use plkb_common::limits::Limits;
use plkb_common::sizes::first_within;
use plkb_logic::diagram::Question;
use plkb_logic::{Answer, Conflict, Formula, Judgement, Numbers, Problem, Proof, Shortage, Verdict};
use plkb_proto as proto;
use plkb_proto::{FolAnswer, ProveReply};

use super::models;

/// A sentence names at most this many premises.
const MAX_NAMED: usize = 12;
pub const GAVE_UP: &str = "z3 could not decide this. Give the numbers bounds, avoid products of unknowns, or replace a \
                           quantifier over numbers with the cases that matter.";
pub const MAY_BE_NEEDLESS: &str =
    "Some premises of the conflict may be needless: not every one could be tried in time. Raise <<timeout_ms>>.";

pub fn judgement(judgement: &Judgement, problem: &Problem) -> ProveReply {
    let verdict = match judgement.verdict {
        Verdict::Follows => proto::Verdict::Follows,
        Verdict::Contradicted => proto::Verdict::Contradicted,
        Verdict::DoesNotFollow => proto::Verdict::DoesNotFollow,
        Verdict::Unknown(_) => proto::Verdict::Unknown,
    };
    let used = judgement.proof.as_ref().map(Proof::premises_used).unwrap_or_default();
    let mut warnings = [problem.warnings(), &models::warnings(&Vec::from_iter(&judgement.countermodel))].concat();
    if !seeks_contradiction(problem) && judgement.inconsistent.as_ref().is_some_and(|conflict| !conflict.is_minimal) {
        warnings.push(MAY_BE_NEEDLESS.into());
    }
    warnings.extend(judgement.with_other_numbers.and_then(|other| {
        let result = match other {
            Verdict::Follows => "the conclusion follows",
            Verdict::Contradicted => "the conclusion is contradicted",
            _ => "the conclusion does not follow",
        };
        other_numbers(problem, result)
    }));
    ProveReply {
        verdict: verdict.into(),
        message: explain(judgement, &used, problem),
        answers: judgement.answers.iter().map(answer).collect(),
        premises_used: used.iter().map(|&at| at as u32).collect(),
        countermodel: judgement.countermodel.as_ref().map(models::model),
        conflict: conflict(judgement.inconsistent.as_ref()),
        numbers: numbers(problem).into(),
        inconsistent_premises: judgement.inconsistent.is_some(),
        inferences: judgement.inferences,
        warnings,
        ..Default::default()
    }
}

pub fn conflict(conflict: Option<&Conflict>) -> Vec<u32> {
    conflict.iter().flat_map(|conflict| &conflict.premises).map(|&at| at as u32).collect()
}

pub fn numbers(problem: &Problem) -> proto::Numbers {
    match problem.numbers() {
        None => proto::Numbers::Unspecified,
        Some(Numbers::Integer) => proto::Numbers::Integer,
        Some(Numbers::Real) => proto::Numbers::Real,
    }
}

/// The warning that the other kind of numbers has this `result`.
pub fn other_numbers(problem: &Problem, result: &str) -> Option<String> {
    let (own, other) = problem.numbers().map(|numbers| (numbers.name(), numbers.other().name()))?;
    Some(format!("The numbers were taken to be {own}s. With {other}s, {result}. Set <<numbers>> to integer or real."))
}

fn seeks_contradiction(problem: &Problem) -> bool {
    problem.conclusion() == Some(&Formula::Truth(false))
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
        (_, Some(conflict), _) if seeks_contradiction(problem) => {
            let caveat = if conflict.is_minimal { "" } else { " Some of those may be needless." };
            format!("The premises are inconsistent. The contradiction is in {}.{caveat}", premises(&conflict.premises))
        }
        (Verdict::Contradicted, ..) if seeks_contradiction(problem) => "The premises are consistent.".into(),
        (_, Some(conflict), _) => {
            format!(
                "The premises are inconsistent, so anything follows from them. The contradiction is in {}.",
                premises(&conflict.premises)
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
        (Verdict::DoesNotFollow, _, Some(model)) => {
            let caveat = models::unchecked(model);
            format!(
                "The conclusion does not follow: in the countermodel, every premise is true and it is false.{caveat}"
            )
        }
        (Verdict::DoesNotFollow, _, None) if problem.numbers().is_some() => {
            "The conclusion does not follow: z3 found that it can be false, but gave no countermodel to show.".into()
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
        Shortage::Method => GAVE_UP,
        Shortage::Memory => {
            "The search outgrew its memory with neither a proof nor a countermodel. Send fewer premises, or prove a lemma first."
        }
    }
}

pub fn premises(indexes: &[usize]) -> String {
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
