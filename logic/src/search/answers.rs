//! The individuals for which a conclusion with free variables is proved.
//!
//! The denial gets a literal that records its variables. A clause with nothing left but one such literal is an
//! answer; one with several only says that one of them is, and is not reported.

use std::time::{Duration, Instant};

use super::Setting;
use crate::clause::{Cell, arguments, write_substituted};
use crate::prover::{Prover, Strategy};
use crate::syntax::{Term, variable_name};

/// There may be infinitely many.
pub(crate) const MAX_ANSWERS: usize = 100;
/// For the first answer, beyond some times what the proof took.
const FIRST_TIME: Duration = Duration::from_millis(500);
/// For the others.
const FURTHER_TIME: Duration = Duration::from_millis(100);
const TURN: Duration = Duration::from_millis(1);

/// Each free variable with its value. A variable in a value stands for any individual.
pub type Answer = Vec<(String, Term)>;

pub(super) fn find(setting: &Setting) -> Vec<Answer> {
    let (form, symbols) = (&setting.form, &setting.form.symbols);
    let asked = setting.problem.conclusion.iter().flat_map(|conclusion| conclusion.free_variables());
    let asked: Vec<String> = asked.map(str::to_owned).collect();
    if asked.is_empty() {
        return Vec::new();
    }
    let max_bytes = setting.budget.memory_bytes / 4;
    let start = |strategy| Prover::new(symbols, form.with(&form.question), strategy, &setting.steps, max_bytes);
    let mut provers: Vec<Prover> = Strategy::PORTFOLIO[..2].iter().copied().map(start).collect();
    // An individual that the premises only say exists has no name that the caller could use.
    let is_named = |atom: &&[Cell]| atom[1..].iter().all(|cell| cell.head < 0 || !symbols.get(cell.head).invented);
    let count = |prover: &Prover| prover.answers().filter(is_named).count();

    let mut until = setting.grace(FIRST_TIME + 4 * setting.start.elapsed());
    while Instant::now() < until && !provers.iter_mut().any(|prover| prover.run(Instant::now() + TURN).is_some()) {
        match provers.iter().map(count).max() {
            Some(MAX_ANSWERS..) => break,
            Some(1..) => until = until.min(setting.grace(FURTHER_TIME + setting.start.elapsed())),
            _ => {}
        }
    }
    let best = provers.iter().max_by_key(|prover| count(prover));
    let mut atoms: Vec<_> =
        best.iter().flat_map(|prover| prover.answers()).filter(is_named).take(MAX_ANSWERS).collect();
    atoms.sort_by_key(|&atom| (atom.len(), atom));
    // A value's variables avoid the names that were asked for, since `x = f(x)` would read as an equation.
    let unasked = |number: usize| (0..).filter(|&other| !asked.contains(&variable_name(other))).nth(number);
    let answer = |atom: &[Cell]| {
        let mut renamed = Vec::new();
        write_substituted(atom, &mut renamed, &|number, out| out.extend(unasked(number).map(Cell::variable)));
        asked.iter().cloned().zip(arguments(&renamed).map(|value| symbols.term(value))).collect()
    };
    atoms.into_iter().map(answer).collect()
}
