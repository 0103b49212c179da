//! The best value of each answer of a recursion. The rules first run without their values, which
//! ends on cyclic data, and record what each row was derived from. The values are then settled on
//! that graph.

use super::FEW_CALLS;
use super::fixpoint::{ANSWERS, Clause, Fixpoint, Record, Rewritten, local_of};
use crate::answers::Truth;
use crate::engine::{Engine, Result, Stop};
use crate::graph::{Derivations, Outcome, Outcomes};
use crate::number::{Expression, Number, Operator};
use crate::program::{Direction, Goal, PredicateId, Rule, Slot, pick};
use crate::relation::Relation;
use crate::rows::Rows;
use crate::value::Value;

/// A search adds floats from the first step on, and the rules may add them from the last, which can
/// differ in the last digit. Up to this many answers they are added again as the rules do.
const EXACT_FLOATS: usize = 1000;

/// How a rule makes its value.
struct Formula {
    expression: Expression,
    /// Where its slots are in a row of the rule's record: the traced goals' values come first.
    slots: Vec<Slot>,
}

impl Engine {
    pub(super) fn best_values(
        &self,
        id: PredicateId,
        columns: &[usize],
        keys: &Rows,
        direction: Direction,
        truth: Truth,
    ) -> Result<Rows> {
        // With no other column to fill, all calls together have one value for each node.
        let shares_work = keys.len() > FEW_CALLS && columns.len() + 1 >= self.group(id).group.members[id.member].arity;
        if !shares_work && let Some(search) = self.rewrite_as_search(id, columns)? {
            let (rows, size) = self.settle(id, search, columns, keys, direction, truth)?;
            if size > 2 * EXACT_FLOATS || !self.has_float(&rows) {
                return Ok(rows);
            }
        }
        Ok(self.settle(id, self.rewrite_by_demand(id, columns)?, columns, keys, direction, truth)?.0)
    }

    fn has_float(&self, rows: &Rows) -> bool {
        let terms = self.terms.borrow();
        rows.iter().filter_map(|row| Number::of(*row.last()?, &terms)).any(Number::is_float)
    }

    /// Also gives the number of rows that were derived.
    fn settle(
        &self,
        id: PredicateId,
        mut rewritten: Rewritten,
        columns: &[usize],
        keys: &Rows,
        direction: Direction,
        truth: Truth,
    ) -> Result<(Rows, usize)> {
        let formulas = take_values(&mut rewritten);
        let mut fixpoint = Fixpoint::new(id, rewritten);
        let formulas: Vec<_> =
            fixpoint.clauses.iter_mut().zip(formulas).map(|(clause, it)| start_record(clause, it?)).collect();
        fixpoint.extend(self, keys, truth)?;
        let offsets = fixpoint.offsets();
        let outcomes = self.best_outcomes(&fixpoint, &formulas, &offsets, direction)?;
        let (answers, mut asked) = (fixpoint.answers().borrow(), Relation::new(keys.clone()));
        let mut rows = Rows::new(answers.rows.width() + 1);
        // Under a cap, as in max(min(Cap, ...)), a cycle that gains may yet stop. That is left to the host.
        let limit = if direction == Direction::Max { Operator::Min } else { Operator::Max };
        let has_limit = formulas.iter().flatten().any(|it| top_operator(&it.expression) == Some(limit));
        for (row, node) in answers.rows.iter().zip(offsets[ANSWERS]..) {
            match outcomes.of(node) {
                _ if asked.position(&pick(row, columns)).is_none() => {}
                Outcome::Best(value) => _ = rows.push(row.iter().copied().chain([value.intern(&mut self.terms())])),
                Outcome::Endless(_) if has_limit => return Err(Stop::Unsupported),
                Outcome::Endless(cycle) => {
                    return Err(Stop::EndlessCycle(self.label(id), cycle_rows(&fixpoint, &offsets, cycle)));
                }
                Outcome::Unreached => return Err(Stop::Unsupported),
            }
        }
        Ok((rows, fixpoint.row_count()))
    }

    fn best_outcomes(
        &self,
        fixpoint: &Fixpoint,
        formulas: &[Option<Formula>],
        offsets: &[u32],
        direction: Direction,
    ) -> Result<Outcomes> {
        let (mut derivations, mut uses) = (Derivations::default(), Vec::new());
        for (clause, formula) in fixpoint.clauses.iter().zip(formulas) {
            let (Some(record), Some(formula)) = (&clause.record, formula) else { continue };
            let starts: Vec<_> =
                record.traced.iter().filter_map(|&it| local_of(&clause.rule.body[it])).map(|it| offsets[it]).collect();
            for row in record.rows.iter() {
                derivations.add(
                    offsets[clause.target] + row[0].0,
                    starts.iter().zip(&row[1..]).map(|(start, it)| start + it.0),
                );
                uses.push((formula, &row[1 + starts.len()..]));
            }
        }
        let operators = || formulas.iter().flatten().filter_map(|it| top_operator(&it.expression));
        let may_be_endless = operators().any(|operator| !matches!(operator, Operator::Min | Operator::Max));
        let multiplies = operators().any(|operator| operator == Operator::Multiply);
        let terms = self.terms.borrow();
        let value = |derivation: usize, inputs: &[Number]| {
            let (formula, given) = uses[derivation];
            let number = |slot| {
                let place = formula.slots.iter().position(|&it| it == slot)?;
                inputs.get(place).copied().or_else(|| Number::of(given[place - inputs.len()], &terms))
            };
            // A negative factor would turn the best value into the worst.
            formula
                .expression
                .evaluate(&number)
                .filter(|_| !multiplies || has_no_negative(&formula.expression, &number))
        };
        derivations.settle(fixpoint.row_count(), direction, may_be_endless, value, || self.host.poll())
    }
}

/// Whether no operand of the expression's outermost operator is below zero.
fn has_no_negative(expression: &Expression, number: &impl Fn(Slot) -> Option<Number>) -> bool {
    let is_fine = |part: &Expression| match top_operator(part) {
        Some(inner) if Some(inner) == top_operator(expression) => has_no_negative(part, number),
        _ => part.evaluate(number).is_some_and(|value| value.to_float() >= 0.0),
    };
    match expression {
        Expression::Apply(_, parts) => parts.iter().all(is_fine),
        Expression::Value(_) => is_fine(expression),
    }
}

fn top_operator(expression: &Expression) -> Option<Operator> {
    if let Expression::Apply(operator, _) = expression { Some(*operator) } else { None }
}

/// The expression that a rule's value comes from, and each goal that gives a value, with its variable.
type Taken = (Expression, Vec<(usize, Slot)>);

/// Takes the last column out of all relations that have values.
fn take_values(rewritten: &mut Rewritten) -> Vec<Option<Taken>> {
    let Rewritten { relations, rules, .. } = rewritten;
    relations.iter_mut().filter(|local| !local.is_demand).for_each(|local| local.width -= 1);
    let take = |(target, rule): &mut (usize, Rule)| {
        let mut inputs = Vec::new();
        for (place, goal) in rule.body.iter_mut().enumerate() {
            if let (Some(local), Goal::Call(atom)) = (local_of(goal), goal)
                && !relations[local].is_demand
            {
                inputs.extend(atom.arguments.pop().map(|value| (place, value)));
            }
        }
        if relations[*target].is_demand {
            return None;
        }
        rule.head.pop();
        if let Goal::Is(_, expression) = rule.body.pop()? { Some((expression, inputs)) } else { None }
    };
    rules.iter_mut().map(take).collect()
}

/// Has the clause record each of its uses, with what its value is made from.
fn start_record(clause: &mut Clause, (expression, inputs): Taken) -> Option<Formula> {
    let (traced, values): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
    let given: Vec<_> = expression.slots().into_iter().filter(|slot| !values.contains(slot)).collect();
    let slots = [&values[..], &given].concat();
    clause.record = Some(Record::new(traced, given));
    Some(Formula { expression, slots })
}

/// The rows of a cycle, without the columns that are the same in all of them.
fn cycle_rows(fixpoint: &Fixpoint, offsets: &[u32], cycle: &[u32]) -> Vec<Vec<Value>> {
    let row = |&node: &u32| {
        let relation = offsets.partition_point(|&start| start <= node) - 1;
        fixpoint.relations[relation].borrow().rows.row((node - offsets[relation]) as usize).to_vec()
    };
    let rows: Vec<_> = cycle.iter().map(row).collect();
    let varies = |column: &usize| rows.iter().any(|row| row.get(*column) != rows[0].get(*column));
    let shown = |row: &Vec<Value>| match Vec::from_iter((0..row.len()).filter(varies)) {
        columns if columns.is_empty() => row.clone(),
        columns => pick(row, &columns),
    };
    rows.iter().map(shown).collect()
}
