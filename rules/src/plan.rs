//! The steps that run a body. They work on *frames*: rows with a column for each variable, and
//! then one for each traced goal, which holds the number of the row that the goal matched.

use crate::engine::{Engine, Result, Stop};
use crate::number::{Comparison, Expression};
use crate::order::{Choice, Setting};
use crate::program::{Goal, Rule, Slot, Source, Test, bind, bound_columns, pick};
use crate::value::Value;

pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub width: usize,
}

pub(crate) enum Step {
    Read(Read),
    Copy(Slot, Put),
    Build(Value, Vec<Slot>, Put),
    Split(Slot, Value, Vec<Put>),
    Test(Test, Slot, Slot),
    Compare {
        comparison: Comparison,
        left: Expression,
        right: Expression,
        is_early: bool,
    },
    Is(Expression, Put),
    /// Drops a frame that equals an earlier one in these columns, the only ones still needed.
    Distinct(Vec<usize>),
}

/// Looks rows up in what a goal reads.
pub(crate) struct Read {
    pub place: usize,
    pub goal: Goal,
    /// The bound columns, and their values.
    pub columns: Vec<usize>,
    pub key: Vec<Slot>,
    /// For each other column.
    pub puts: Vec<(usize, Put)>,
    /// The column of the frame for the row's number.
    pub trace: Option<usize>,
    pub takes: Takes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    All,
    /// Nothing later can tell one match from another.
    First,
    /// The frame goes on only if nothing matches.
    None,
}

/// What becomes of a value that a step finds.
#[derive(Clone, Copy)]
pub(crate) enum Put {
    Bind(usize),
    Check(Slot),
}

/// What the caller wants of the frames.
pub(crate) struct Wanted<'a> {
    pub slots: &'a [Slot],
    pub traced: &'a [usize],
    /// Each proof must give a frame.
    pub proofs: bool,
}

/// A `Distinct` pays if each frame would otherwise grow into this many.
const WORTH_DISTINCT: f64 = 8.0;

impl Put {
    fn new(slot: Slot, bound: &mut [bool]) -> Self {
        match slot {
            Slot::Variable(variable) if !std::mem::replace(&mut bound[variable], true) => Self::Bind(variable),
            _ => Self::Check(slot),
        }
    }

    #[inline]
    pub fn apply(self, value: Value, frame: &mut [Value]) -> bool {
        match self {
            Self::Bind(variable) => {
                frame[variable] = value;
                true
            }
            Self::Check(slot) => slot.value(frame) == value,
        }
    }
}

impl Engine {
    pub(crate) fn plan(&self, rule: &Rule, wanted: &Wanted<'_>, setting: Setting<'_>) -> Result<Plan> {
        let mut bound = vec![false; rule.variables];
        let order = self.order(rule, &bound, setting)?.ok_or(Stop::Unsupported)?;
        let width = rule.variables + wanted.traced.len();
        let trace = |goal| wanted.traced.iter().position(|&traced| traced == goal).map(|it| rule.variables + it);
        let (mut steps, mut dead_before) = (Vec::new(), 0);
        for (done, choice) in order.iter().enumerate() {
            let later = &order[done + 1..];
            let mut needed = vec![false; rule.variables];
            bind(wanted.slots, &mut needed);
            later.iter().for_each(|it| bind(&rule.body[it.goal].slots(), &mut needed));
            let mut step = step(rule, *choice, trace(choice.goal), &mut bound);
            if wanted.proofs {
                steps.push(step);
                continue;
            }
            if let Step::Read(read @ Read { takes: Takes::All, trace: None, .. }) = &mut step
                && read.puts.iter().all(|put| !matches!(put.1, Put::Bind(variable) if needed[variable]))
            {
                read.takes = Takes::First;
            }
            steps.push(step);
            let dead = (0..rule.variables).filter(|&it| bound[it] && !needed[it]).count();
            let growth: f64 = later.iter().map(|it| it.fanout.max(1.0)).product();
            if dead > dead_before && growth >= WORTH_DISTINCT {
                // Which of two equal frames is the earlier in the caller's order is not known yet.
                let traces = order[..=done].iter().filter_map(|it| trace(it.goal));
                steps.push(Step::Distinct(
                    (0..rule.variables).filter(|&it| bound[it] && needed[it]).chain(traces).collect(),
                ));
                dead_before = dead;
            }
        }
        if wanted.traced.len() > 1 {
            steps.retain(|step| !matches!(step, Step::Distinct(_)));
        }
        Ok(Plan { steps, width })
    }
}

impl Plan {
    /// What it reads, in order.
    pub fn sources(&self) -> Vec<Source> {
        let source = |step: &Step| if let Step::Read(read) = step { read.goal.source() } else { None };
        self.steps.iter().filter_map(source).collect()
    }
}

fn step(rule: &Rule, choice: Choice, trace: Option<usize>, bound: &mut [bool]) -> Step {
    match rule.body[choice.goal].clone() {
        Goal::Unify(left, right) | Goal::Test(Test::Same, left, right) => {
            let (from, to) = if left.is_bound(bound) { (left, right) } else { (right, left) };
            Step::Copy(from, Put::new(to, bound))
        }
        Goal::Compound(whole, name, parts) if whole.is_bound(bound) => {
            Step::Split(whole, name, parts.iter().map(|&part| Put::new(part, bound)).collect())
        }
        Goal::Compound(whole, name, parts) => Step::Build(name, parts, Put::new(whole, bound)),
        Goal::Test(test, left, right) => Step::Test(test, left, right),
        Goal::Compare(comparison, left, right) => Step::Compare { comparison, left, right, is_early: choice.is_early },
        Goal::Is(result, expression) => Step::Is(expression, Put::new(result, bound)),
        goal => {
            let slots = goal.slots();
            let columns = bound_columns(&slots, bound);
            let others = (0..slots.len()).filter(|column| !columns.contains(column) && slots[*column] != Slot::Any);
            let puts = others.map(|column| (column, Put::new(slots[column], bound))).collect();
            let takes = if matches!(goal, Goal::Not(_)) { Takes::None } else { Takes::All };
            Step::Read(Read { place: choice.goal, goal, key: pick(&slots, &columns), columns, puts, trace, takes })
        }
    }
}
