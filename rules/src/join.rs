//! Runs a plan. Frames flow through its steps in batches, so that a large join needs little memory.
//! They are gathered only before a goal whose rows must first be worked out for all of them.

use std::ops::Range;

use crate::answers::{Need, Truth};
use crate::engine::{Engine, Result, Stop};
use crate::number::Number;
use crate::plan::{Plan, Put, Read, Step, Takes};
use crate::program::{Goal, Slot, Source, Test};
use crate::relation::{AHEAD, NO_ROW, Relation, Shared};
use crate::rows::Rows;
use crate::value::{Term, Value};

/// Small enough to stay in the processor's cache.
const BATCH: usize = 2048;

pub(crate) struct Run<'a> {
    pub locals: &'a [Shared],
    /// Goals that read only some of their relation's rows.
    pub parts: &'a [(usize, Range<usize>)],
    pub need: Need,
    pub truth: Truth,
}

pub(crate) type Sink<'a> = dyn FnMut(&Rows) -> Result<()> + 'a;

/// A step, with the rows that it reads or has seen.
struct Stage<'a> {
    step: &'a Step,
    relation: Option<Shared>,
    part: Range<usize>,
}

impl Engine {
    /// Gives all frames that the plan makes to `sink`, which may add rows to the local relations.
    pub(crate) fn run(&self, plan: &Plan, run: &Run<'_>, sink: &mut Sink<'_>) -> Result<()> {
        let mut frames = Rows::new(plan.width);
        frames.push(std::iter::repeat_n(Value::default(), plan.width));
        let mut steps = &plan.steps[..];
        while !frames.is_empty() {
            let flowing = steps.iter().skip(1).take_while(|step| !is_worked_out(step)).count();
            let (now, later) = steps.split_at(steps.len().min(flowing + 1));
            let stages: Vec<_> = now.iter().map(|step| self.stage(step, &frames, run)).collect::<Result<_>>()?;
            if later.is_empty() {
                return self.flow(&stages, &mut frames, sink);
            }
            let mut gathered = Rows::new(plan.width);
            self.flow(&stages, &mut frames, &mut |batch| {
                gathered.append(batch);
                self.check_size(&gathered)
            })?;
            (frames, steps) = (gathered, later);
        }
        Ok(())
    }

    fn stage<'a>(&self, step: &'a Step, frames: &Rows, run: &Run<'_>) -> Result<Stage<'a>> {
        let (relation, place) = match step {
            Step::Read(read) => (Some(self.relation_for(read, frames, run)?), Some(read.place)),
            Step::Distinct(columns) => (Some(Relation::shared(Rows::new(columns.len()))), None),
            _ => (None, None),
        };
        let part = run.parts.iter().find(|part| Some(part.0) == place).map_or(0..usize::MAX, |part| part.1.clone());
        Ok(Stage { step, relation, part })
    }

    /// Has all rows that the frames can match, and perhaps more.
    fn relation_for(&self, read: &Read, frames: &Rows, run: &Run<'_>) -> Result<Shared> {
        let keys = |count: usize| {
            let mut keys = Relation::new(Rows::new(count));
            keys.insert_all(frames, |frame, column| read.key[column].value(frame));
            keys
        };
        match (&read.goal, read.goal.source()) {
            (Goal::Aggregate(aggregate), _) => {
                let count = read.columns.partition_point(|&column| column < aggregate.keys.len());
                self.aggregate(aggregate, &read.columns[..count], keys(count), run.need.order).map(Relation::shared)
            }
            (Goal::Outside { name, inputs, outputs }, _) => {
                let given = if read.puts.is_empty() { read.key.len() } else { inputs.len() };
                self.solve_outside(*name, &keys(given).rows, inputs.len(), outputs.len()).map(Relation::shared)
            }
            (_, Some(Source::Facts(facts))) => self.facts(facts),
            (_, Some(Source::Local(local))) => Ok(run.locals[local].clone()),
            (goal, Some(Source::Predicate(predicate))) => {
                let (need, truth) =
                    if let Goal::Not(_) = goal { (Need::SET, run.truth.opposite()) } else { (run.need, run.truth) };
                let keys = keys(read.columns.len());
                if let Some(pair) =
                    equal_columns(read).filter(|_| self.group(predicate).group.need_of_rules(need) == Need::SET)
                    && let Some(mut rows) = self.on_cycles(predicate, pair, truth)?
                {
                    if need.order {
                        self.sort(&mut rows)?;
                    }
                    Ok(Relation::shared(rows))
                } else if need == Need::SET {
                    self.table(predicate, &read.columns, &keys.rows, truth)
                } else {
                    self.rows(predicate, &read.columns, keys, need, truth).map(Relation::shared)
                }
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// A key has the inputs, and perhaps the outputs too.
    fn solve_outside(&self, name: Value, keys: &Rows, inputs: usize, outputs: usize) -> Result<Rows> {
        let (mut rows, mut found) = (Rows::new(inputs + outputs), Rows::new(outputs));
        for key in keys.iter() {
            let (given, wanted) = key.split_at(inputs);
            let wanted = Some(wanted).filter(|it| !it.is_empty());
            found.clear();
            self.host.solve(self, name, given, wanted, &mut found)?;
            for output in found.iter().filter(|&output| wanted.is_none_or(|it| it == output)) {
                rows.push(given.iter().chain(output).copied());
            }
            self.check_size(&rows)?;
        }
        Ok(rows)
    }

    fn flow(&self, stages: &[Stage<'_>], frames: &mut Rows, sink: &mut Sink<'_>) -> Result<()> {
        let Some((stage, later)) = stages.split_first().filter(|_| !frames.is_empty()) else {
            return if frames.is_empty() { Ok(()) } else { sink(frames) };
        };
        match (stage.step, &stage.relation) {
            (Step::Read(read), Some(relation)) => {
                let (mut cursor, mut batch) = (Cursor::default(), Rows::new(frames.width()));
                while cursor.frame < frames.len() {
                    batch.clear();
                    cursor.fill(read, &mut relation.borrow_mut(), &stage.part, frames, &mut batch);
                    self.host.poll()?;
                    self.flow(later, &mut batch, sink)?;
                }
                return Ok(());
            }
            (Step::Distinct(columns), Some(seen)) => {
                let mut seen = seen.borrow_mut();
                frames.retain(|frame| Ok(seen.insert(columns.iter().map(|&column| frame[column])).1))?;
                self.check_size(&seen.rows)?;
            }
            (step, _) => self.apply(step, frames)?,
        }
        self.flow(later, frames, sink)
    }

    /// For a step that looks at one frame at a time.
    fn apply(&self, step: &Step, frames: &mut Rows) -> Result<()> {
        let terms = &mut *self.terms.borrow_mut();
        let mut parts = Vec::new();
        frames.retain(|frame| {
            let number = |slot: Slot| Number::of(slot.value(frame), terms);
            Ok(match step {
                Step::Copy(from, put) => put.apply(from.value(frame), frame),
                Step::Build(name, arguments, put) => {
                    parts.clear();
                    parts.extend(std::iter::once(*name).chain(arguments.iter().map(|slot| slot.value(frame))));
                    put.apply(terms.intern(Term::Compound(&parts)), frame)
                }
                Step::Split(whole, name, puts) => match terms.get(whole.value(frame)) {
                    Term::Compound([first, arguments @ ..]) if first == name && arguments.len() == puts.len() => {
                        puts.iter().zip(arguments).all(|(put, &value)| put.apply(value, frame))
                    }
                    _ => false,
                },
                Step::Test(test, left, right) => {
                    let (left, right) = (left.value(frame), right.value(frame));
                    match test {
                        Test::Same => left == right,
                        Test::Different => left != right,
                        Test::Before => self.compare(terms, left, right)?.is_lt(),
                        Test::NotAfter => self.compare(terms, left, right)?.is_le(),
                    }
                }
                Step::Compare { comparison, left, right, is_early } => {
                    let order = left.evaluate(&number).zip(right.evaluate(&number)).and_then(|(a, b)| a.compare(b));
                    order.map(|order| comparison.holds(order)).or(is_early.then_some(true)).ok_or(Stop::Unsupported)?
                }
                Step::Is(expression, put) => {
                    let result = expression.evaluate(&number).ok_or(Stop::Unsupported)?;
                    put.apply(result.intern(terms), frame)
                }
                Step::Read(_) | Step::Distinct(_) => true,
            })
        })
    }
}

/// Whether the rows that a step reads must first be worked out, as those of a rule or an aggregate are.
fn is_worked_out(step: &Step) -> bool {
    matches!(step, Step::Read(read) if !matches!(read.goal.source(), Some(Source::Facts(_) | Source::Local(_))))
}

/// Two unbound columns that hold the same variable.
fn equal_columns(read: &Read) -> Option<(usize, usize)> {
    read.puts.iter().find_map(|&(second, put)| {
        let Put::Check(Slot::Variable(variable)) = put else { return None };
        let first = read.puts.iter().find(|other| matches!(other.1, Put::Bind(bound) if bound == variable))?;
        Some((first.0, second))
    })
}

/// How far a [`Read`] has got. It holds no reference, since rows are added between batches.
#[derive(Default)]
struct Cursor {
    frame: usize,
    /// The next row to try for that frame, once it has been looked up.
    row: Option<u32>,
}

impl Cursor {
    fn fill(&mut self, read: &Read, relation: &mut Relation, part: &Range<usize>, frames: &Rows, batch: &mut Rows) {
        let index = (!read.columns.is_empty()).then(|| relation.index(&read.columns));
        let (start, end) = (part.start as u32, part.end.min(relation.len()) as u32);
        let mut key = vec![Value::default(); read.key.len()];
        let last = frames.len().min(self.frame + 16 * BATCH);
        while self.frame < last {
            let frame = frames.row(self.frame);
            let mut next = self.row.take().unwrap_or_else(|| {
                if let Some(index) = index.filter(|_| self.frame + AHEAD < last) {
                    relation.prefetch(index, read.key.iter().map(|slot| slot.value(frames.row(self.frame + AHEAD))));
                }
                key.iter_mut().zip(&read.key).for_each(|(value, slot)| *value = slot.value(frame));
                index.map_or(start, |index| relation.newest(index, &key))
            });
            let mut is_matched = false;
            while next != NO_ROW && next >= start && (index.is_some() || next < end) {
                if batch.len() >= BATCH {
                    self.row = Some(next);
                    return;
                }
                let row = next;
                next = index.map_or(row + 1, |index| relation.older(index, row));
                if row >= end || relation.is_gone(row) {
                    continue;
                }
                let (found, joined) = (relation.rows.row(row as usize), batch.push(frame.iter().copied()));
                is_matched = read.puts.iter().all(|&(column, put)| put.apply(found[column], joined));
                if let Some(trace) = read.trace {
                    joined[trace] = Value(row);
                }
                if !is_matched || read.takes == Takes::None {
                    batch.pop();
                }
                if is_matched && read.takes != Takes::All {
                    break;
                }
            }
            if read.takes == Takes::None && !is_matched {
                batch.push(frame.iter().copied());
            }
            self.frame += 1;
        }
    }
}
