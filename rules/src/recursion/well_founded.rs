//! Recursion through negation. The rules first run without their negated members, which finds all
//! that might be true, and record each use. Truth is then settled on those records.

use super::fixpoint::{ANSWERS, Fixpoint, Record, local_of};
use crate::answers::Truth;
use crate::engine::{Engine, Remark, Result, Stop};
use crate::graph::Graph;
use crate::program::{Atom, Goal, PredicateId, Rule, Source, pick};
use crate::relation::Relation;
use crate::rows::Rows;

/// At most this many undefined answers are named in remarks.
const NAMED_ANSWERS: usize = 3;

/// One use of a rule, on numbered rows.
struct Use {
    head: u32,
    /// Each row, and whether it is needed true or false.
    needs: Vec<(u32, bool)>,
}

impl Engine {
    pub(super) fn well_founded(&self, id: PredicateId, columns: &[usize], keys: &Rows, truth: Truth) -> Result<Rows> {
        let solve = |lower| self.solve_well_founded(id, columns, keys, lower, truth);
        let (rows, use_count) = solve(Truth::Certain)?;
        // Doubt in an earlier group would have to be carried through this one's records.
        let group = &self.group(id).group;
        let reads_doubt =
            group.goals().any(|it| matches!(it.source(), Some(Source::Predicate(it)) if self.group(it).is_doubtful));
        if reads_doubt && solve(Truth::Possible)?.1 != use_count {
            return Err(Stop::Unsupported);
        }
        Ok(rows)
    }

    /// Also gives the number of uses of rules.
    fn solve_well_founded(
        &self,
        id: PredicateId,
        columns: &[usize],
        keys: &Rows,
        lower: Truth,
        truth: Truth,
    ) -> Result<(Rows, usize)> {
        let mut rewritten = self.rewrite_by_demand(id, columns)?;
        let is_answer: Vec<_> = rewritten.relations.iter().map(|local| !local.is_demand).collect();
        let take_negated = |(_, rule): &mut (usize, Rule)| {
            let is_negated = |goal: &mut Goal| matches!(goal, Goal::Not(Atom { source: Source::Local(_), .. }));
            rule.body.extract_if(.., is_negated).collect::<Vec<_>>()
        };
        let negated: Vec<_> = rewritten.rules.iter_mut().map(take_negated).collect();
        let mut fixpoint = Fixpoint::new(id, rewritten);
        for (clause, negated) in
            fixpoint.clauses.iter_mut().zip(&negated).filter(|(clause, _)| is_answer[clause.target])
        {
            let traced = (0..clause.rule.body.len())
                .filter(|&it| local_of(&clause.rule.body[it]).is_some_and(|it| is_answer[it]));
            clause.record = Some(Record::new(traced.collect(), negated.iter().flat_map(Goal::slots).collect()));
        }
        fixpoint.extend(self, keys, lower)?;
        let offsets = fixpoint.offsets();
        let uses = uses(&fixpoint, &negated, &offsets);
        let truths = settle(fixpoint.row_count(), &uses, || self.host.poll())?;
        let (answers, mut asked) = (fixpoint.answers().borrow(), Relation::new(keys.clone()));
        let (mut rows, earlier) = (Rows::new(answers.rows.width()), self.query.borrow().remarks.len());
        for (row, known) in answers.rows.iter().zip(&truths[offsets[ANSWERS] as usize..]) {
            if asked.position(&pick(row, columns)).is_none() {
                continue;
            }
            if known.unwrap_or(truth == Truth::Possible) {
                rows.push(row.iter().copied());
            }
            let remarks = &mut self.query.borrow_mut().remarks;
            // A gate relies on the first, however many remarks came before this call.
            if known.is_none() && (remarks.len() == earlier || remarks.len() < NAMED_ANSWERS) {
                remarks.push(Remark::Undefined(self.label(id), row.to_vec()));
            }
        }
        Ok((rows, uses.len()))
    }
}

fn uses(fixpoint: &Fixpoint, negated: &[Vec<Goal>], offsets: &[u32]) -> Vec<Use> {
    let mut uses = Vec::new();
    for (clause, negated) in fixpoint.clauses.iter().zip(negated) {
        let Some(record) = &clause.record else { continue };
        for row in record.rows.iter() {
            let (matched, mut values) = row[1..].split_at(record.traced.len());
            let locals = record.traced.iter().filter_map(|&goal| local_of(&clause.rule.body[goal]));
            let mut needs: Vec<_> = locals.zip(matched).map(|(local, row)| (offsets[local] + row.0, true)).collect();
            for goal in negated {
                let Goal::Not(Atom { source: Source::Local(local), arguments }) = goal else { continue };
                let (own, rest) = values.split_at(arguments.len());
                values = rest;
                needs.extend(
                    fixpoint.relations[*local].borrow_mut().position(own).map(|row| (offsets[*local] + row, false)),
                );
            }
            uses.push(Use { head: offsets[clause.target] + row[0].0, needs });
        }
    }
    uses
}

/// The truth of each row; `None` if it is neither true nor false.
fn settle(count: usize, uses: &[Use], poll: impl Fn() -> Result<()>) -> Result<Vec<Option<bool>>> {
    let needing = |wanted: bool| {
        let edges = (0..).zip(uses).flat_map(move |(number, it)| {
            it.needs.iter().filter(move |it| it.1 == wanted).map(move |it| (it.0, number))
        });
        Graph::new(count, edges)
    };
    let users = [needing(false), needing(true)];
    let mut truths = vec![None; count];
    let mut unmet: Vec<_> = uses.iter().map(|it| it.needs.len()).collect();
    let mut is_refuted = vec![false; uses.len()];
    let mut open_uses = vec![0; count];
    uses.iter().for_each(|it| open_uses[it.head as usize] += 1);
    let mut decided: Vec<_> = uses.iter().filter(|it| it.needs.is_empty()).map(|it| (it.head, true)).collect();
    loop {
        while let Some((row, truth)) = decided.pop() {
            if truths[row as usize].is_some() {
                continue;
            }
            truths[row as usize] = Some(truth);
            for &user in users[usize::from(truth)].next(row) {
                unmet[user as usize] -= 1;
                decided.extend((unmet[user as usize] == 0).then_some((uses[user as usize].head, true)));
            }
            for &user in users[usize::from(!truth)].next(row) {
                let head = uses[user as usize].head;
                if !std::mem::replace(&mut is_refuted[user as usize], true) {
                    open_uses[head as usize] -= 1;
                    decided.extend((open_uses[head as usize] == 0).then_some((head, false)));
                }
            }
        }
        // A row that could only be derived from itself is false.
        let is_derivable = derivable(count, uses, &is_refuted, &users[1]);
        decided.extend(
            (0..count).filter(|&row| truths[row].is_none() && !is_derivable[row]).map(|row| (row as u32, false)),
        );
        if decided.is_empty() {
            return Ok(truths);
        }
        poll()?;
    }
}

/// The rows that follow by uses that are not refuted, if every negation is taken to hold.
fn derivable(count: usize, uses: &[Use], is_refuted: &[bool], users: &Graph) -> Vec<bool> {
    let mut unmet: Vec<_> = uses.iter().map(|it| it.needs.iter().filter(|need| need.1).count()).collect();
    let mut ready: Vec<_> = (0..uses.len()).filter(|&it| unmet[it] == 0).collect();
    let mut is_derivable = vec![false; count];
    while let Some(number) = ready.pop() {
        let head = uses[number].head;
        if !is_refuted[number] && !std::mem::replace(&mut is_derivable[head as usize], true) {
            for &user in users.next(head) {
                unmet[user as usize] -= 1;
                ready.extend((unmet[user as usize] == 0).then_some(user as usize));
            }
        }
    }
    is_derivable
}
