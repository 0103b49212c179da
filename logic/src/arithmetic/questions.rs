//! Verdicts and models of arithmetic problems, from what can and cannot hold together.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use super::script::{Script, spaced};
use super::solver::{Outcome, Query, Solver, share};
use super::valuation::Value;
use super::{Node, Sort, SortedProblem};
use crate::clause::Origin;
use crate::model::Model;
use crate::proof::{Proof, Rule};
use crate::search::conflict::{self, Conflict, Consistency};
use crate::search::{Answer, Budget, Fault, Judgement, MAX_ANSWERS, ModelOutcome, ModelSearch, Shortage, Verdict};
use crate::syntax::{Problem, Term};

/// Once the verdict is known: for each thing that would add to it.
const EVIDENCE_TIME: Duration = Duration::from_millis(1_500);
/// For showing that premises are consistent, which z3 often cannot do where they have quantifiers.
const CONSISTENCY_TIME: Duration = Duration::from_millis(500);
/// Between these two lists comes one individual for each constant, which is most often enough.
const SMALL_SIZES: [usize; 3] = [1, 2, 3];
const LARGER_SIZES: [usize; 9] = [4, 5, 6, 7, 8, 12, 16, 32, 64];
/// Each round gets one of this many parts of the time. A short one comes first, so that a question which z3 cannot
/// settle does not hold up one that it can.
const ROUNDS: [u32; 2] = [8, 1];
/// Candidates for an answer that may fail to be proved. There may be no end of them.
const MAX_MISSES: usize = 8;

struct Inquiry<'a> {
    problem: &'a Problem,
    sorted: &'a SortedProblem,
    solver: Solver<'a>,
    /// The index of every premise.
    all: &'a [usize],
    deadline: Instant,
}

pub(crate) fn prove(problem: &Problem, sorted: &SortedProblem, budget: &Budget) -> Result<Judgement, Fault> {
    let all = Vec::from_iter(0..sorted.premises.len());
    let mut inquiry = Inquiry::new(problem, sorted, &all, budget);
    let assumed = closed_conclusion(sorted).unwrap_or(Node::Truth(false));
    let denied = assumed.clone().negated();
    let (verdict, countermodel) = inquiry.decide(&assumed, &denied, inquiry.deadline)?;
    let mut judgement = Judgement { countermodel, ..Judgement::of(verdict) };
    match verdict {
        Verdict::Follows => {
            judgement.inconsistent = inquiry.inconsistency()?;
            judgement.proof = Some(match &judgement.inconsistent {
                Some(conflict) => inquiry.proof(&conflict.premises, None),
                None => inquiry.refutation(&denied, Origin::Denial)?,
            });
        }
        Verdict::Contradicted => judgement.proof = Some(inquiry.refutation(&assumed, Origin::Assumption)?),
        Verdict::DoesNotFollow | Verdict::Unknown(_) => {}
    }
    if matches!(verdict, Verdict::Contradicted | Verdict::DoesNotFollow) && judgement.countermodel.is_none() {
        judgement.countermodel = inquiry.countermodel(&denied, inquiry.grace(EVIDENCE_TIME))?;
    } else if verdict == Verdict::Follows && judgement.inconsistent.is_none() {
        judgement.answers = inquiry.answers()?;
    }
    if sorted.is_kind_open {
        inquiry.solver.script.numbers = sorted.numbers.other();
        let (other, _) = inquiry.decide(&assumed, &denied, inquiry.grace(EVIDENCE_TIME))?;
        judgement.with_other_numbers = (other != verdict && !matches!(other, Verdict::Unknown(_))).then_some(other);
    }
    Ok(judgement)
}

pub(crate) fn find_models(
    problem: &Problem,
    sorted: &SortedProblem,
    sizes: RangeInclusive<usize>,
    count: usize,
    budget: &Budget,
) -> Result<ModelSearch, Fault> {
    let all = Vec::from_iter(0..sorted.premises.len());
    let mut inquiry = Inquiry::new(problem, sorted, &all, budget);
    let denied = closed_conclusion(sorted).map(Node::negated);
    let mut search = inquiry.search(denied.as_ref(), sizes, count)?;
    let has_model = match search.outcome {
        ModelOutcome::Found(_) => true,
        ModelOutcome::Impossible(_) => false,
        _ => return Ok(search),
    };
    if sorted.is_kind_open {
        inquiry.solver.script.numbers = sorted.numbers.other();
        let other = inquiry.solver.check(Query::new(&all, denied.as_ref()), inquiry.grace(EVIDENCE_TIME))?;
        search.differs_with_other_numbers =
            matches!((has_model, other), (true, Outcome::Unsatisfiable) | (false, Outcome::Satisfiable(())));
    }
    Ok(search)
}

fn closed_conclusion(sorted: &SortedProblem) -> Option<Node> {
    let close = |body, (_, variable): &(String, usize)| Node::Exists(*variable, Box::new(body));
    Some(sorted.asked.iter().fold(sorted.conclusion.clone()?, close))
}

impl<'a> Inquiry<'a> {
    fn new(problem: &'a Problem, sorted: &'a SortedProblem, all: &'a [usize], budget: &'a Budget) -> Self {
        let solver = Solver::new(Script { sorted, numbers: sorted.numbers }, budget);
        Self { problem, sorted, solver, all, deadline: Instant::now() + budget.time }
    }

    /// The end of a wait for something that would improve an answer which is known already.
    fn grace(&self, longest: Duration) -> Instant {
        (Instant::now() + longest).min(share(self.deadline, 2))
    }

    /// The verdict, and the countermodel if it took one to reach that.
    fn decide(&mut self, assumed: &Node, denied: &Node, until: Instant) -> Result<(Verdict, Option<Model>), Fault> {
        let mut shortage = Shortage::Time;
        for (parts, round) in ROUNDS.map(|parts| (parts, share(until, parts))) {
            let mut countermodel = None;
            let denial_end = if self.sorted.has_quantifiers || parts > 1 { share(round, 2) } else { round };
            let has_model = match self.solver.check(Query::new(self.all, Some(denied)), denial_end)? {
                Outcome::Unsatisfiable => return Ok((Verdict::Follows, None)),
                Outcome::Satisfiable(()) => true,
                Outcome::Unknown(cause) => {
                    shortage = cause;
                    if self.sorted.has_individuals() {
                        countermodel = self.countermodel(denied, share(round, 2))?;
                    }
                    countermodel.is_some()
                }
            };
            let end = if has_model { self.grace(EVIDENCE_TIME).min(until) } else { round };
            let is_refuted =
                matches!(self.solver.check(Query::new(self.all, Some(assumed)), end)?, Outcome::Unsatisfiable);
            if has_model {
                return Ok((if is_refuted { Verdict::Contradicted } else { Verdict::DoesNotFollow }, countermodel));
            }
            // A conclusion that is false by itself follows exactly if the premises are inconsistent, which is open.
            if is_refuted
                && matches!(self.solver.check(Query::new(&[], Some(assumed)), until)?, Outcome::Satisfiable(()))
            {
                // Inconsistent premises refute it too, and then it follows.
                let premises =
                    self.solver.check(Query::new(self.all, None), self.grace(CONSISTENCY_TIME).min(until))?;
                let is_inconsistent = matches!(premises, Outcome::Unsatisfiable);
                return Ok((if is_inconsistent { Verdict::Follows } else { Verdict::Contradicted }, None));
            }
        }
        Ok((Verdict::Unknown(shortage), None))
    }

    fn countermodel(&mut self, denied: &Node, until: Instant) -> Result<Option<Model>, Fault> {
        let named = Some(self.sorted.individual_constants().count()).filter(|&named| named > SMALL_SIZES.len());
        let sizes = SMALL_SIZES.into_iter().chain(named).chain(LARGER_SIZES);
        let sizes: Vec<usize> = if self.sorted.has_individuals() { sizes.collect() } else { vec![1] };
        for &size in &sizes {
            let until = share(until, sizes.len().min(2) as u32);
            if let Outcome::Satisfiable(found) = self.solver.model(Query::new(self.all, Some(denied)), size, until)? {
                return Ok(Some(found.model));
            }
        }
        Ok(None)
    }

    fn inconsistency(&mut self) -> Result<Option<Conflict>, Fault> {
        match self.solver.check(Query::new(self.all, None), self.grace(CONSISTENCY_TIME))? {
            Outcome::Unsatisfiable => self.needed(None, share(self.deadline, 2)).map(Some),
            _ => Ok(None),
        }
    }

    /// The premises that it takes to contradict `goal`, or each other.
    fn needed(&mut self, goal: Option<&Node>, until: Instant) -> Result<Conflict, Fault> {
        let core = self.solver.core(Query::new(self.all, goal), share(until, 2))?;
        conflict::minimal(core, until, |premises, until| {
            Ok(match self.solver.check(Query::new(premises, goal), until)? {
                Outcome::Satisfiable(()) => Consistency::Consistent,
                Outcome::Unsatisfiable => Consistency::Inconsistent(premises.to_vec()),
                Outcome::Unknown(_) => Consistency::Unknown,
            })
        })
    }

    fn refutation(&mut self, goal: &Node, origin: Origin) -> Result<Proof, Fault> {
        let used = self.needed(Some(goal), self.grace(CONSISTENCY_TIME))?;
        Ok(self.proof(&used.premises, Some(origin)))
    }

    fn proof(&self, premises: &[usize], goal: Option<Origin>) -> Proof {
        let blamed = premises.iter().map(|&at| Origin::Premise(at)).chain(goal);
        Proof::in_one_step(self.problem, blamed, Rule::Arithmetic)
    }

    /// Values for which the conclusion can hold are candidates, and each is then proved by itself.
    fn answers(&mut self) -> Result<Vec<Answer>, Fault> {
        let (sorted, script, until) = (self.sorted, self.solver.script, self.grace(EVIDENCE_TIME));
        let (Some(conclusion), false) = (&sorted.conclusion, sorted.asked.is_empty()) else { return Ok(Vec::new()) };
        // `v0` is the variable as a constant. For an individual, the number `n0` says which name it has.
        let mut declared = String::new();
        for (_, at) in &sorted.asked {
            declared += &format!("(declare-const v{at} {})", script.sort(sorted.variables[*at]));
            if sorted.variables[*at] == Sort::Individual {
                let choices =
                    sorted.individual_constants().map(|symbol| format!("(and (= n{at} {symbol}) (= v{at} s{symbol}))"));
                declared += &format!(
                    "(declare-const n{at} {})(assert (or false {}))",
                    script.sort(Sort::Number),
                    spaced(choices)
                );
            }
        }
        let conclusion = script.text(conclusion);
        let (mut answers, mut misses, mut wanted) = (Vec::new(), 0, format!("{declared}(assert {conclusion})"));
        while answers.len() < MAX_ANSWERS && misses < MAX_MISSES {
            let query = Query::new(self.all, None);
            let Outcome::Satisfiable(()) = self.solver.check(Query { extra: &wanted, ..query }, until)? else { break };
            let read = |(name, at): &(String, usize)| {
                let is_number = sorted.variables[*at] == Sort::Number;
                let unknown = format!("{}{at}", if is_number { 'v' } else { 'n' });
                let value = Value::of(&unknown, &mut self.solver.z3, until)?;
                let term = match is_number {
                    true => Term::Decimal(value.to_string()),
                    false => Term::constant(&sorted.symbols.get(value.to_string().parse::<usize>().ok()?)?.name),
                };
                Some(((name.clone(), term), format!("(= {unknown} {})", value.literal(script.numbers)?)))
            };
            let Some((answer, equations)) = sorted.asked.iter().map(read).collect::<Option<(Answer, Vec<_>)>>() else {
                break;
            };
            let chosen = format!("(and {})", spaced(equations));
            let doubt = format!("{declared}(assert {chosen})(assert (not {conclusion}))");
            match self.solver.check(Query { extra: &doubt, ..query }, until)? {
                Outcome::Unsatisfiable => answers.push(answer),
                _ => misses += 1,
            }
            wanted += &format!("(assert (not {chosen}))");
        }
        answers.sort_by_cached_key(|answer| {
            Vec::from_iter(answer.iter().map(|(_, value)| value.to_string()).map(|it| (it.len(), it)))
        });
        Ok(answers)
    }

    fn search(
        &mut self,
        denied: Option<&Node>,
        sizes: RangeInclusive<usize>,
        count: usize,
    ) -> Result<ModelSearch, Fault> {
        let (query, first) = (Query::new(self.all, denied), *sizes.start());
        let has_sizes = self.sorted.has_individuals();
        // That no size has a model shows only with the number of individuals left open.
        let mut unbounded = Outcome::Unknown(Shortage::Time);
        if has_sizes {
            unbounded = self.solver.check(query, share(self.deadline, 4))?;
        }
        if matches!(unbounded, Outcome::Unsatisfiable) {
            return self.impossible(denied, first);
        }
        let (mut models, shortage, size) = self.models(query, if has_sizes { sizes } else { first..=first }, count)?;
        let outcome = match shortage {
            _ if !models.is_empty() => ModelOutcome::Found(models.remove(0)),
            Some(shortage) => ModelOutcome::Unfinished(shortage),
            None if !has_sizes => return self.impossible(denied, first),
            None => ModelOutcome::NoneOfTheseSizes { exists_elsewhere: matches!(unbounded, Outcome::Satisfiable(())) },
        };
        let end = if let ModelOutcome::Found(model) = &outcome { model.size } else { size };
        let has_all = shortage.is_none() && models.len() + 1 < count;
        Ok(ModelSearch { further: models, has_all, ..ModelSearch::of(outcome, first..end) })
    }

    /// Up to `count` models, what cut the search short if anything did, and the size that it had reached.
    fn models(
        &mut self,
        query: Query,
        sizes: RangeInclusive<usize>,
        count: usize,
    ) -> Result<(Vec<Model>, Option<Shortage>, usize), Fault> {
        let mut models = Vec::new();
        for size in sizes.clone() {
            let mut unlike = String::new();
            loop {
                let found = match self.solver.model(Query { extra: &unlike, ..query }, size, self.deadline)? {
                    Outcome::Satisfiable(found) => found,
                    Outcome::Unsatisfiable => break,
                    Outcome::Unknown(shortage) => return Ok((models, Some(shortage), size)),
                };
                models.push(found.model);
                match found.difference {
                    _ if models.len() >= count => return Ok((models, None, size)),
                    Some(difference) => unlike += &format!("(assert {difference})"),
                    None => return Ok((models, Some(Shortage::Method), size)),
                }
            }
        }
        Ok((models, None, sizes.end() + 1))
    }

    fn impossible(&mut self, denied: Option<&Node>, first: usize) -> Result<ModelSearch, Fault> {
        let conflict =
            if denied.is_some() { self.inconsistency()? } else { Some(self.needed(None, share(self.deadline, 2))?) };
        let proof = match &conflict {
            Some(conflict) => self.proof(&conflict.premises, None),
            None => self.proof(self.all, Some(Origin::Denial)),
        };
        Ok(ModelSearch { conflict, ..ModelSearch::of(ModelOutcome::Impossible(proof), first..first) })
    }
}
