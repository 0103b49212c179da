//! Finds the best plan or a conflict, and believes no plan that it has not checked.

use std::collections::HashSet;
use std::time::Instant;

use crate::cbc::{self, RunSolver, Solved};
use crate::conflict;
use crate::encode::Encoder;
use crate::model::{Constraint, Model, Objective, Place, Value, span, total};
use crate::program::{Excess, Limits};

pub enum Outcome {
    Optimal(Plan),
    /// The best plan that was found in time, and an objective that none can beat.
    Feasible(Plan, Number),
    /// Names that cannot hold together. Unless `is_minimal`, some may be needless.
    Infeasible {
        conflict: Vec<String>,
        is_minimal: bool,
    },
    Unknown,
}

pub struct Plan {
    pub values: Vec<(String, Value)>,
    pub objective: Number,
    pub unmet: Vec<String>,
}

/// An exact fraction.
pub struct Number {
    pub numerator: i128,
    pub denominator: i128,
}

pub enum Fault {
    TooLarge(Place, i128),
    /// The solver's plan failed the exact check there.
    Inexact(Place),
    TooManyEntries(Place),
    TooDeep(Place),
    Solver(String),
}

/// What one run of the solver gave.
pub(crate) enum Attempt {
    /// The value of every node. With a bound, a plan of that cost may exist.
    Found {
        values: Vec<i128>,
        bound: Option<i128>,
    },
    Infeasible,
    Unknown,
}

pub(crate) struct Search<'a, 'b> {
    pub model: &'a Model,
    limits: Limits,
    run: &'a mut RunSolver<'b>,
}

pub fn optimize(model: &Model, limits: Limits, deadline: Instant, run: &mut RunSolver<'_>) -> Result<Outcome, Fault> {
    let mut search = Search { model, limits, run };
    Ok(match search.attempt(&Vec::from_iter(&model.musts), Some(&model.objective), deadline)? {
        Attempt::Found { values, bound } => {
            let cost = total(&model.objective.terms, &values);
            let broken = model.prefers.iter().filter(|prefer| !prefer.formula.holds(&values));
            let plan = Plan { values: model.shown(&values), objective: model.objective.at(cost), unmet: names(broken) };
            match bound.filter(|&bound| bound < cost) {
                Some(bound) => Outcome::Feasible(plan, model.objective.at(bound)),
                None => Outcome::Optimal(plan),
            }
        }
        Attempt::Infeasible => {
            let (conflict, is_minimal) = conflict::shrink(&mut search, deadline)?;
            Outcome::Infeasible { conflict: names(conflict.into_iter()), is_minimal }
        }
        Attempt::Unknown => Outcome::Unknown,
    })
}

/// In order, each once.
fn names<'a>(constraints: impl Iterator<Item = &'a Constraint>) -> Vec<String> {
    let mut seen = HashSet::new();
    constraints.filter(|it| seen.insert(&it.name)).map(|it| it.name.clone()).collect()
}

impl Objective {
    fn at(&self, cost: i128) -> Number {
        Number {
            numerator: self.unit.saturating_mul(cost).saturating_add(self.constant),
            denominator: self.denominator,
        }
    }
}

impl Search<'_, '_> {
    pub fn attempt(
        &mut self,
        musts: &[&Constraint],
        objective: Option<&Objective>,
        deadline: Instant,
    ) -> Result<Attempt, Fault> {
        let mut encoder = Encoder::new(self.model, self.limits);
        for must in musts {
            encoder.must(must.formula).map_err(|excess| fault(excess, must.place("must")))?;
        }
        if let Some(objective) = objective {
            for prefer in &self.model.prefers {
                encoder.prefer(prefer.formula).map_err(|excess| fault(excess, prefer.place("prefer")))?;
            }
            encoder.minimize(&objective.terms).map_err(|excess| fault(excess, objective.place()))?;
        }
        encoder.strengthen();
        let (columns, bound) = match cbc::solve(&encoder.program, deadline, self.run).map_err(Fault::Solver)? {
            Solved::Found { columns, bound } => (columns, bound),
            Solved::Infeasible => return Ok(Attempt::Infeasible),
            Solved::Unknown => return Ok(Attempt::Unknown),
        };
        let values = self.model.evaluate(|unknown| encoder.decode(unknown, &columns));
        if let Some(broken) = musts.iter().find(|must| !must.formula.holds(&values)) {
            // A search that was stopped can print a point that is no plan.
            return if bound.is_some() { Ok(Attempt::Unknown) } else { Err(Fault::Inexact(broken.place("must"))) };
        }
        let Some(objective) = objective else { return Ok(Attempt::Found { values, bound: None }) };
        let claimed = &encoder.program.objective;
        if bound.is_none() && total(&objective.terms, &values) != claimed.value(&columns) {
            return Err(Fault::Inexact(objective.place()));
        }
        let least = *span(&objective.terms, &encoder.spans).start();
        // Costs are whole, so a bound rounds up, once it is clear of the digits that the solver leaves out.
        let whole = |bound: f64| ((bound - 0.01 - bound.abs() * 1e-7).ceil() as i128).saturating_add(claimed.constant);
        Ok(Attempt::Found { values, bound: bound.map(|bound| whole(bound).max(least)) })
    }
}

fn fault(excess: Excess, place: Place) -> Fault {
    match excess {
        Excess::Number(number) => Fault::TooLarge(place, number),
        Excess::Entries => Fault::TooManyEntries(place),
        Excess::Nesting => Fault::TooDeep(place),
    }
}
