//! The choices that decide how soon a proof is found, and never whether there is one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::order::Order;
use super::store::{Clause, Id, State, Store};
use crate::clause::{ANSWER, Cell, InputClause, Literal, Origin, is_ground, is_variable, subterm, variables};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strategy {
    selection: Selection,
    /// Whether rare predicates are resolved away before common ones, which unfolds definitions.
    pub(super) unfolds: bool,
    /// The queues that take turns to give the next clause. `Age` must be one, so that none waits for ever.
    turns: &'static [Queue],
}

/// When inferences with a clause are confined to one negative literal.
#[derive(Clone, Copy, Debug)]
enum Selection {
    /// Whenever there is one: reasons forward from facts.
    Always,
    /// Unless a positive literal is the largest: reasons both ways, and saturates more often.
    UnlessPositiveIsLargest,
    /// Only the order decides.
    Never,
}

#[derive(Clone, Copy, Debug)]
enum Queue {
    Age,
    /// The fewest symbols.
    Size,
    /// The same, with a discount for the conclusion's symbols and terms.
    LikeGoal,
    /// The conclusion's descendants before all others.
    FromGoal,
}

impl Strategy {
    /// Each is complete by itself. They differ in what they find quickly.
    pub const PORTFOLIO: [Self; 3] = {
        use Queue::{Age, FromGoal, LikeGoal, Size};
        [
            Self {
                selection: Selection::Always,
                unfolds: false,
                turns: &[LikeGoal, FromGoal, LikeGoal, Size, LikeGoal, Age],
            },
            Self {
                selection: Selection::UnlessPositiveIsLargest,
                unfolds: false,
                turns: &[Size, LikeGoal, Size, FromGoal, Size, LikeGoal, Size, LikeGoal, Size, Size, Age],
            },
            Self {
                selection: Selection::Never,
                unfolds: true,
                turns: &[FromGoal, LikeGoal, FromGoal, Size, FromGoal, Age],
            },
        ]
    };

    /// The literals that inferences may use, and whether that is a selection and not the largest ones.
    pub(super) fn eligible(&self, literals: &[Literal], order: &Order) -> (Vec<usize>, bool) {
        let real = || (0..literals.len()).filter(|&at| literals[at].head() != ANSWER);
        let largest = || -> Vec<usize> {
            real().filter(|&at| !literals.iter().any(|other| order.literal_greater(other, &literals[at]))).collect()
        };
        let selected = real().filter(|&at| !literals[at].positive).max_by_key(|&at| specificity(&literals[at]));
        let Some(selected) = selected else { return (largest(), false) };
        let unselected = match self.selection {
            Selection::Always => None,
            Selection::UnlessPositiveIsLargest => {
                Some(largest()).filter(|largest| matches!(largest[..], [only] if literals[only].positive))
            }
            Selection::Never => Some(largest()),
        };
        unselected.map_or((vec![selected], true), |largest| (largest, false))
    }
}

/// The higher, the fewer clauses a literal is likely to resolve with.
fn specificity(literal: &Literal) -> (bool, usize, usize) {
    let symbols = literal.atom.len() - variables(&literal.atom).count();
    (is_ground(&literal.atom), symbols, literal.atom.len())
}

/// The clauses that wait to be chosen.
pub(super) struct Passive {
    turns: &'static [Queue],
    turn: usize,
    queues: [BinaryHeap<Reverse<(u32, Id)>>; 4],
    goal_symbols: FxHashSet<i32>,
    goal_terms: FxHashSet<Vec<Cell>>,
}

/// Larger terms of the conclusion are not worth looking for in every clause.
const MAX_GOAL_TERM: u32 = 32;
/// What a clause that does not descend from the conclusion weighs more in the `FromGoal` queue.
const UNRELATED: u32 = 1 << 20;

impl Passive {
    pub fn new(strategy: &Strategy, inputs: &[&InputClause]) -> Self {
        let (mut goal_symbols, mut goal_terms) = (FxHashSet::default(), FxHashSet::default());
        let goals = inputs.iter().filter(|clause| !matches!(clause.origin, Origin::Premise(_)));
        for Literal { atom, .. } in goals.flat_map(|clause| &clause.literals) {
            goal_symbols.extend(atom.iter().map(|cell| cell.head));
            let compound = (1..atom.len()).filter(|&at| (2..MAX_GOAL_TERM).contains(&atom[at].len));
            goal_terms
                .extend(compound.map(|at| subterm(atom, at)).filter(|term| is_ground(term)).map(<[Cell]>::to_vec));
        }
        Self { turns: strategy.turns, turn: 0, queues: Default::default(), goal_symbols, goal_terms }
    }

    /// An `urgent` clause goes before all that are not.
    pub fn push(&mut self, id: Id, clause: &Clause, urgent: bool) {
        let atoms = || clause.literals.iter().filter(|literal| literal.head() != ANSWER).map(|literal| &literal.atom);
        let size: u32 = atoms().flatten().map(|cell| if cell.head < 0 { 3 } else { 4 }).sum();
        let like_goal: u32 = atoms().map(|atom| self.goal_weight(atom)).sum();
        let from_goal = like_goal + if clause.from_goal { 0 } else { UNRELATED };
        for (queue, weight) in self.queues.iter_mut().zip([0, size, like_goal, from_goal]) {
            queue.push(Reverse((if urgent { size.min(weight) } else { weight + 2 * UNRELATED }, id)));
        }
    }

    fn goal_weight(&self, atom: &[Cell]) -> u32 {
        let (mut weight, mut at) = (0, 0);
        while at < atom.len() {
            let term = subterm(atom, at);
            let in_goal = (2..MAX_GOAL_TERM).contains(&term[0].len) && self.goal_terms.contains(term);
            weight += match () {
                () if in_goal => 2 + term[0].len / 2,
                () if is_variable(term) => 3,
                () if self.goal_symbols.contains(&term[0].head) => 2,
                () => 4,
            };
            at += if in_goal { term.len() } else { 1 };
        }
        weight
    }

    /// Every clause is in every queue, so one that is empty means that none waits.
    pub fn pop(&mut self, store: &Store) -> Option<Id> {
        let queue = &mut self.queues[self.turns[self.turn % self.turns.len()] as usize];
        self.turn += 1;
        std::iter::from_fn(|| queue.pop()).map(|Reverse((_, id))| id).find(|&id| store[id].state == State::Passive)
    }
}
