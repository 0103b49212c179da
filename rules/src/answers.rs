//! The answers of a predicate, for many calls at once.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::engine::{Engine, Method, Result, Stop};
use crate::join::{Run, Sink};
use crate::order::Setting;
use crate::plan::{Plan, Wanted};
use crate::program::{Goal, PredicateId, Recursion, Rule, Source};
use crate::recursion::Finder;
use crate::relation::{Relation, Shared};
use crate::rows::Rows;
use crate::value::{Terms, Value};

/// What matters to a caller, beyond which answers there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    /// They come as in a depth-first reading.
    pub order: bool,
    /// Each comes once for each of its proofs.
    pub proofs: bool,
}

impl Need {
    pub const SET: Self = Self { order: false, proofs: false };
}

/// Where recursion passes through negation, some answers are possible without being certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Truth {
    Certain,
    Possible,
}

impl Truth {
    pub(crate) fn opposite(self) -> Self {
        if self == Self::Certain { Self::Possible } else { Self::Certain }
    }
}

/// The answers of a predicate for all values of some columns that were asked for so far.
pub(crate) struct Table {
    pub asked: Relation,
    pub answers: Shared,
    pub finder: Option<Finder>,
}

impl Table {
    pub fn bytes(&self) -> usize {
        self.asked.rows.bytes() + self.answers.borrow().rows.bytes() + self.finder.as_ref().map_or(0, Finder::bytes)
    }
}

/// A result is kept if it took this long, or has so many rows that the host may come back for more.
const KEPT_TIME: Duration = Duration::from_micros(500);
const KEPT_ROWS: usize = 64;
/// How many of a predicate's join orders its [`crate::Work`] lists.
const NOTED_JOINS: usize = 8;

impl Engine {
    /// The answers whose first columns are `inputs`, for a call that [`Self::can_answer`] accepts.
    pub fn answers(&self, predicate: PredicateId, inputs: &[Value], need: Need) -> Result<Rc<Rows>> {
        self.serve(|| {
            let key = (predicate, inputs.to_vec(), need);
            let known = self.kept.borrow().results.get(&key).cloned();
            if let Some((rows, remarks)) = known {
                self.with_work(predicate, |work| work.rows = work.rows.max(rows.len()));
                self.query.borrow_mut().remarks.extend(remarks);
                return Ok(rows);
            }
            let (started, earlier) = (Instant::now(), self.query.borrow().remarks.len());
            let (columns, keys) = (Vec::from_iter(0..inputs.len()), Relation::new(Rows::single(inputs)));
            let rows = Rc::new(self.rows(predicate, &columns, keys, need, Truth::Certain)?);
            if rows.len() >= KEPT_ROWS || started.elapsed() >= KEPT_TIME {
                self.keep(predicate, rows.bytes());
                let remarks = self.query.borrow().remarks.get(earlier..).unwrap_or_default().to_vec();
                self.kept.borrow_mut().results.insert(key, (rows.clone(), remarks));
            }
            Ok(rows)
        })
    }

    /// Exactly the answers that have one of `keys` in `columns`.
    pub(crate) fn rows(
        &self,
        id: PredicateId,
        columns: &[usize],
        keys: Relation,
        need: Need,
        truth: Truth,
    ) -> Result<Rows> {
        self.rows_unless_taken(id, columns, keys, need, truth, None)
    }

    /// As [`Self::rows`]. If they need no sorting and no check for repeats, they go to `take` as they are found, and
    /// are not in the result.
    pub(crate) fn rows_unless_taken(
        &self,
        id: PredicateId,
        columns: &[usize],
        keys: Relation,
        need: Need,
        truth: Truth,
        take: Option<&mut Sink<'_>>,
    ) -> Result<Rows> {
        let group = &self.group(id).group;
        let rules_need = group.need_of_rules(need);
        let mut rows = if group.recursion == Recursion::None {
            self.join_rules(id, columns, keys, rules_need, truth, take.filter(|_| !need.order))?
        } else {
            let table = match rules_need.proofs {
                true => self.singly_proved(id, columns, &keys.rows)?,
                false => self.table(id, columns, &keys.rows, truth)?,
            };
            select(&mut table.borrow_mut(), columns, &keys.rows)
        };
        if need.order && group.is_sorted {
            self.sort(&mut rows)?;
        }
        Ok(rows)
    }

    /// The answers of a predicate that is not recursive.
    fn join_rules(
        &self,
        id: PredicateId,
        columns: &[usize],
        keys: Relation,
        need: Need,
        truth: Truth,
        take: Option<&mut Sink<'_>>,
    ) -> Result<Rows> {
        let definition = &self.group(id).group.members[id.member];
        let run = Run { locals: &[Rc::new(RefCell::new(keys))], parts: &[], need, truth };
        let may_repeat = !need.proofs && !matches!(&definition.rules[..], [only] if gives_each_once(only));
        let (mut take, mut taken) = (take.filter(|_| !may_repeat), 0);
        let mut found = Relation::new(Rows::new(definition.arity));
        self.measure(id, Method::Join, || {
            for rule in &definition.rules {
                let rule = rule.restricted(0, columns);
                self.run_rule(id, &rule, &run, &mut |frames| {
                    if may_repeat {
                        found.insert_all(frames, |frame, column| rule.head[column].value(frame));
                    } else {
                        for frame in frames.iter() {
                            found.rows.push(rule.head.iter().map(|slot| slot.value(frame)));
                        }
                    }
                    if let Some(take) = &mut take {
                        take(&found.rows)?;
                        taken += found.len();
                        found.rows.clear();
                    }
                    self.check_size(&found.rows)
                })?;
            }
            Ok(taken + found.len())
        })?;
        Ok(found.rows)
    }

    fn run_rule(&self, id: PredicateId, rule: &Rule, run: &Run<'_>, add: &mut Sink<'_>) -> Result<()> {
        // The first goal is the list of calls, whose order is the caller's business.
        let gives_rows = |&goal: &usize| match &rule.body[goal] {
            Goal::Aggregate(aggregate) => aggregate.is_grouped,
            other => matches!(other, Goal::Call(_) | Goal::Outside { .. }),
        };
        let traced = if run.need.order { (1..rule.body.len()).filter(gives_rows).collect() } else { Vec::new() };
        let wanted = Wanted { slots: &rule.head, traced: &traced, proofs: run.need.proofs };
        let plan = self.plan(rule, &wanted, Setting { locals: run.locals, ..Setting::default() })?;
        self.note_plan(id, &plan);
        if traced.is_empty() {
            return self.run(&plan, run, add);
        }
        let mut all = Rows::new(plan.width);
        self.run(&plan, run, &mut |frames| {
            all.append(frames);
            self.check_size(&all)
        })?;
        all.sort_by_keys(traced.len(), |frame, place| frame[rule.variables + place].0);
        add(&all)
    }

    pub(crate) fn note_plan(&self, id: PredicateId, plan: &Plan) {
        let sources = plan.sources();
        self.with_work(id, |work| {
            if work.joins.len() < NOTED_JOINS && !work.joins.contains(&sources) {
                work.joins.push(sources);
            }
        });
    }

    /// Has each answer with one of `keys` in `columns` once, and perhaps other answers.
    pub(crate) fn table(&self, id: PredicateId, columns: &[usize], keys: &Rows, truth: Truth) -> Result<Shared> {
        let analysed = self.group(id);
        let truth = if analysed.is_doubtful { truth } else { Truth::Certain };
        if let Some(whole) = self.kept.borrow().tables.get(&(id, Vec::new(), truth)) {
            self.with_work(id, |_| ());
            return Ok(whole.borrow().answers.clone());
        }
        // Out of the map until it is whole again, so that a call which stops leaves no half behind.
        let key = (id, columns.to_vec(), truth);
        let known = self.kept.borrow_mut().tables.remove(&key);
        let shared = known.unwrap_or_else(|| {
            let answers = Relation::shared(Rows::new(analysed.group.members[id.member].arity));
            Rc::new(RefCell::new(Table { asked: Relation::new(Rows::new(columns.len())), answers, finder: None }))
        });
        let (mut table, mut new) = (shared.borrow_mut(), Rows::new(columns.len()));
        let bytes = table.bytes();
        for key in keys.iter().filter(|key| table.asked.insert(key.iter().copied()).1) {
            new.push(key.iter().copied());
        }
        if new.is_empty() {
            self.with_work(id, |_| ());
        } else if analysed.group.recursion == Recursion::None {
            let rows = self.rows(id, columns, Relation::new(new), Need::SET, truth)?;
            table.answers.borrow_mut().rows.append(&rows);
        } else {
            self.recur(id, columns, new, truth, &mut table)?;
        }
        self.keep(id, table.bytes().saturating_sub(bytes));
        self.kept.borrow_mut().tables.insert(key, shared.clone());
        Ok(table.answers.clone())
    }

    pub(crate) fn compare(&self, terms: &Terms, left: Value, right: Value) -> Result<Ordering> {
        match (left.small(), right.small()) {
            (Some(left), Some(right)) => Ok(left.cmp(&right)),
            _ if left == right => Ok(Ordering::Equal),
            _ => self.host.compare(terms, left, right),
        }
    }

    /// Into the standard order of terms.
    pub fn sort(&self, rows: &mut Rows) -> Result<()> {
        if rows.len() < 2 {
            return Ok(());
        }
        let mut ranks: FxHashMap<Value, u32> = rows.iter().flatten().map(|&value| (value, 0)).collect();
        let (terms, mut failure) = (self.terms.borrow(), None::<Stop>);
        let mut values: Vec<_> = ranks.keys().map(|&value| (self.host.order_key(&terms, value), value)).collect();
        // A merge sort asks the host least, and with no answer any order will do.
        values.sort_by(|a, b| match (a.0, b.0) {
            (Some(left), Some(right)) if left != right => left.cmp(&right),
            _ => self.compare(&terms, a.1, b.1).map_err(|stop| failure = Some(stop)).unwrap_or(Ordering::Equal),
        });
        ranks.extend(values.into_iter().map(|(_, value)| value).zip(0..));
        rows.sort_by_keys(rows.width(), |row, column| ranks[&row[column]]);
        failure.map_or(Ok(()), Err)
    }
}

/// The rows of a relation that have one of `keys` in `columns`.
fn select(relation: &mut Relation, columns: &[usize], keys: &Rows) -> Rows {
    if columns.is_empty() {
        return relation.rows.clone();
    }
    let (index, mut rows) = (relation.index(columns), Rows::new(relation.rows.width()));
    for row in keys.iter().flat_map(|key| relation.matches(index, key)) {
        rows.push(relation.rows.row(row as usize).iter().copied());
    }
    rows
}

/// Whether two proofs by this rule are sure to give two answers.
fn gives_each_once(rule: &Rule) -> bool {
    rule.body.iter().all(|goal| match goal {
        Goal::Outside { .. } => false,
        Goal::Call(_) | Goal::Aggregate(_) => {
            !matches!(goal.source(), Some(Source::Member(_)))
                && goal.slots().iter().all(|slot| slot.variable().is_none() || rule.head.contains(slot))
        }
        _ => true,
    })
}
