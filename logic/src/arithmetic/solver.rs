//! Asks z3 whether some of a problem's formulas can hold together.

use std::time::Instant;

use super::Node;
use super::script::Script;
use super::valuation::{Found, Valuation};
use super::z3::Z3;
use crate::search::{Budget, Fault, Shortage};

/// z3 first chooses its own method. With quantifiers that often gives up where another does not.
const METHODS: [&str; 3] = ["(check-sat)", "(check-sat-using smt)", "(check-sat-using (then simplify qe smt))"];

pub(super) enum Outcome<T> {
    Satisfiable(T),
    Unsatisfiable,
    Unknown(Shortage),
}

/// What must hold together.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub premises: &'a [usize],
    pub goal: Option<&'a Node>,
    /// Further commands.
    pub extra: &'a str,
}

impl<'a> Query<'a> {
    pub fn new(premises: &'a [usize], goal: Option<&'a Node>) -> Self {
        Self { premises, goal, extra: "" }
    }
}

pub(super) struct Solver<'a> {
    pub script: Script<'a>,
    pub z3: Z3<'a>,
}

/// The end of one of `parts` equal shares of the time that is left.
pub(super) fn share(until: Instant, parts: u32) -> Instant {
    let now = Instant::now();
    now + until.saturating_duration_since(now) / parts
}

impl<'a> Solver<'a> {
    pub fn new(script: Script<'a>, budget: &'a Budget) -> Self {
        Self { script, z3: Z3::new(budget) }
    }

    /// With any number of individuals. If they can hold, z3 keeps its model until it is next asked.
    pub fn check(&mut self, query: Query, until: Instant) -> Result<Outcome<()>, Fault> {
        self.solve(query, None, until, |_| Some(()))
    }

    /// With exactly this many individuals.
    pub fn model(&mut self, query: Query, size: usize, until: Instant) -> Result<Outcome<Found>, Fault> {
        let script = self.script;
        let formulas: Vec<&Node> =
            query.premises.iter().map(|&at| &script.sorted.premises[at]).chain(query.goal).collect();
        self.solve(query, Some(size), until, |z3| Valuation::new(script, z3, size, until).checked(&formulas))
    }

    fn solve<T>(
        &mut self,
        query: Query,
        size: Option<usize>,
        until: Instant,
        mut read: impl FnMut(&mut Z3<'a>) -> Option<T>,
    ) -> Result<Outcome<T>, Fault> {
        let (script, mut shortage) = (self.commands(query, size, false), Shortage::Method);
        for (at, method) in METHODS.iter().enumerate() {
            if Instant::now() >= until {
                return Ok(Outcome::Unknown(Shortage::Time));
            }
            let shares_time = self.script.sorted.has_quantifiers && at + 1 < METHODS.len();
            let loaded = self.z3.load(&script, until)?;
            match loaded.and_then(|()| self.z3.ask(method, share(until, if shares_time { 2 } else { 1 }))).as_deref() {
                Ok("unsat") => return Ok(Outcome::Unsatisfiable),
                Ok("sat") => {
                    if let Some(found) = read(&mut self.z3) {
                        return Ok(Outcome::Satisfiable(found));
                    }
                }
                Ok(_) | Err(Shortage::Method) => {}
                Err(&other) => shortage = other,
            }
        }
        Ok(Outcome::Unknown(shortage))
    }

    /// Enough of the premises to keep an unsatisfiable query so. Tracking them weakens z3, so it is a question apart.
    pub fn core(&mut self, query: Query, until: Instant) -> Result<Vec<usize>, Fault> {
        if query.premises.len() < 2 {
            return Ok(query.premises.to_vec());
        }
        let loaded = self.z3.load(&self.commands(query, None, true), until)?;
        let reply = loaded.and_then(|()| self.z3.ask("(check-sat)(get-unsat-core)", until)).unwrap_or_default();
        let names = reply.strip_prefix("unsat (").and_then(|names| names.strip_suffix(')'));
        let number = |name: &str| name.strip_prefix('p')?.parse().ok();
        let core: Option<Vec<usize>> = names.and_then(|names| names.split_whitespace().map(number).collect());
        let mut core = core.unwrap_or_else(|| query.premises.to_vec());
        core.sort_unstable();
        Ok(core)
    }

    fn commands(&self, query: Query, size: Option<usize>, is_tracked: bool) -> String {
        let mut out = format!("(set-option :produce-unsat-cores {is_tracked})\n{}", self.script.declarations(size));
        for &at in query.premises {
            let premise = self.script.text(&self.script.sorted.premises[at]);
            out += &if is_tracked {
                format!("(assert (! {premise} :named p{at}))\n")
            } else {
                format!("(assert {premise})\n")
            };
        }
        out.extend(query.goal.map(|goal| format!("(assert {})\n", self.script.text(goal))));
        out + query.extra
    }
}
