//! Whether a conclusion follows. One race denies it and another assumes it, each beside the premises.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use super::answers::{self, Answer};
use super::conflict::{self, Conflict, Consistency};
use super::race::{Findings, Race, Schedule};
use super::{Budget, Fault, Setting, Shortage};
use crate::arithmetic;
use crate::model::Model;
use crate::proof::Proof;
use crate::syntax::Problem;

/// No countermodel this large would be found in time, or be read.
const LARGEST_COUNTERMODEL: usize = 64;
/// E takes some 35 ms to start, so it is kept for what the built-in searches do not settle at once.
const EPROVER_DELAY: Duration = Duration::from_millis(200);
/// The denial has the time to itself at first, since most conclusions that are put to us follow.
const HEAD_START: Duration = Duration::from_millis(5);
/// Once the verdict is known: for a proof by inference, or a countermodel, to show with it.
const EVIDENCE_TIME: Duration = Duration::from_millis(500);
/// Once the conclusion is known not to follow: for whether it is contradicted.
const CONTRADICTION_TIME: Duration = Duration::from_secs(3);
/// Once it is proved: for whether the premises are inconsistent.
const CONSISTENCY_TIME: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Follows,
    /// Its negation follows.
    Contradicted,
    DoesNotFollow,
    Unknown(Shortage),
}

/// A verdict with its evidence.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Of the conclusion if it follows, and of its negation if it is contradicted.
    pub proof: Option<Proof>,
    /// A model of the premises in which the conclusion is false.
    pub countermodel: Option<Model>,
    /// Premises that contradict each other, if any were found to.
    pub inconsistent: Option<Conflict>,
    /// Values of the conclusion's free variables for which it follows.
    pub answers: Vec<Answer>,
    pub inferences: u64,
    /// The verdict with the other kind of numbers, if nobody chose the kind and it is known to differ.
    pub with_other_numbers: Option<Verdict>,
}

impl Judgement {
    pub(crate) fn of(verdict: Verdict) -> Self {
        let answers = Vec::new();
        Self {
            verdict,
            proof: None,
            countermodel: None,
            inconsistent: None,
            answers,
            inferences: 0,
            with_other_numbers: None,
        }
    }
}

/// Judges the problem's conclusion. With none, it judges `$F`.
pub fn prove(problem: &Problem, budget: &Budget) -> Result<Judgement, Fault> {
    if let Some(sorted) = &problem.arithmetic {
        return arithmetic::prove(problem, sorted, budget);
    }
    let setting = Setting::new(problem, budget);
    let (verdict, proof, countermodel) = decide(&setting);
    let countermodel = countermodel.map(|model| setting.checked(model)).transpose()?;
    let mut judgement = Judgement { proof, countermodel, ..Judgement::of(verdict) };
    if let (Verdict::Follows, Some(proof)) = (verdict, &judgement.proof) {
        judgement.inconsistent = conflict_behind(&setting, proof);
        if judgement.inconsistent.is_none() {
            judgement.answers = answers::find(&setting);
        }
    }
    Ok(Judgement { inferences: setting.steps.taken(), ..judgement })
}

fn schedule(setting: &Setting, eprover_from: Option<Duration>) -> Schedule {
    let Budget { time, memory_bytes, .. } = *setting.budget;
    Schedule {
        sizes: 1..=LARGEST_COUNTERMODEL,
        finder_share: 4,
        finder_bytes: memory_bytes / 5,
        prover_bytes: memory_bytes / 8,
        eprover: eprover_from.and_then(|from| setting.eprover_between(from, time)),
    }
}

fn decide(setting: &Setting) -> (Verdict, Option<Proof>, Option<Model>) {
    let time = setting.budget.time;
    let mut denial = Race::new(setting, &setting.form.denial, schedule(setting, Some(EPROVER_DELAY.min(time / 10))));
    let lesser = Schedule { prover_bytes: setting.budget.memory_bytes / 24, ..schedule(setting, Some(time / 3)) };
    let mut assumption = Race::new(setting, &setting.form.assumption, lesser);

    let mut until = setting.deadline;
    while denial.is_running() || is_open(&assumption) {
        if denial.findings.is_decided() || (assumption.findings.refutation().is_some() && denial.spent > HEAD_START) {
            break;
        } else if setting.steps.are_spent() {
            until = until.min(setting.grace(EVIDENCE_TIME));
        }
        let is_behind = !denial.is_running() || denial.spent > HEAD_START + 6 * assumption.spent;
        if is_open(&assumption) && is_behind {
            assumption.turn()
        } else {
            denial.turn()
        }
        if Instant::now() >= until {
            break;
        }
    }
    if denial.findings.is_decided() || assumption.findings.refutation().is_some() {
        denial.run(setting.grace(EVIDENCE_TIME), |_| true);
    }
    // A conclusion that is false by itself, such as `$F`, follows exactly if the premises are inconsistent.
    // Its refutation says nothing about that, so only the denial can settle it.
    let needs_denial = !denial.findings.is_decided()
        && assumption.findings.refutation().is_some_and(|proof| is_false_by_itself(setting, proof));
    if needs_denial {
        denial.run(setting.deadline, is_open);
        denial.run(setting.grace(EVIDENCE_TIME), |_| true);
    }
    let shortage = denial.shortage();
    let (has_model, found) = (denial.findings.has_model(), std::mem::take(&mut denial.findings));
    drop(denial);
    if let Some(proof) = found.proof.or(found.exhaustion) {
        return (Verdict::Follows, Some(proof), None);
    }
    if has_model {
        assumption.run(setting.grace(CONTRADICTION_TIME), is_open);
    }
    if assumption.findings.exhaustion.is_some() {
        assumption.run(setting.grace(EVIDENCE_TIME), |_| true);
    }
    let Findings { proof, exhaustion, .. } = assumption.findings;
    match proof.or(exhaustion) {
        Some(proof) if proof.needs_conclusion() && needs_denial && !has_model => {
            (Verdict::Unknown(shortage), None, None)
        }
        Some(proof) if proof.needs_conclusion() => (Verdict::Contradicted, Some(proof), found.model),
        Some(proof) => (Verdict::Follows, Some(proof), None),
        None if has_model => (Verdict::DoesNotFollow, None, found.model),
        None => (Verdict::Unknown(shortage), None, None),
    }
}

/// Whether the conclusion is false whatever the premises say. Its refutation may use premises that it does not need.
fn is_false_by_itself(setting: &Setting, refutation: &Proof) -> bool {
    if refutation.premises_used().is_empty() {
        return true;
    }
    let mut problem = Problem::default();
    problem.conclusion.clone_from(&setting.problem.conclusion);
    let budget = Budget { steps: None, ..*setting.budget };
    let alone = Setting::new(&problem, &budget);
    let mut race = Race::new(&alone, &alone.form.assumption, schedule(&alone, None));
    race.run(alone.grace(CONSISTENCY_TIME), is_open);
    race.findings.refutation().is_some()
}

fn is_open(race: &Race) -> bool {
    race.is_running() && !race.findings.is_decided()
}

/// The premises that contradict each other, if a refutation or a short search shows that some do.
pub(super) fn conflict_behind(setting: &Setting, refutation: &Proof) -> Option<Conflict> {
    let blamed = if refutation.needs_conclusion() {
        let mut race = Race::new(setting, &[], schedule(setting, None));
        race.run(setting.grace(CONSISTENCY_TIME), is_open);
        race.findings.refutation()?.premises_used()
    } else {
        refutation.premises_used()
    };
    let check = |premises: &[usize], until| Ok::<_, Infallible>(consistency(setting, premises, until));
    conflict::minimal(blamed, setting.grace(Duration::MAX), check).ok()
}

fn consistency(whole: &Setting, premises: &[usize], until: Instant) -> Consistency {
    let mut problem = Problem::default();
    problem.premises.extend(premises.iter().map(|&at| whole.problem.premises[at].clone()));
    let budget = Budget { steps: None, ..*whole.budget };
    let setting = Setting::new(&problem, &budget);
    let mut race = Race::new(&setting, &[], Schedule { finder_share: 10, ..schedule(&setting, None) });
    race.run(until, is_open);
    match race.findings.refutation() {
        Some(proof) => Consistency::Inconsistent(proof.premises_used().into_iter().map(|at| premises[at]).collect()),
        None if race.findings.has_model() => Consistency::Consistent,
        None => Consistency::Unknown,
    }
}
