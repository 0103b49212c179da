//! The Knuth-Bendix order on terms, and its extension to literals.
//!
//! `None` means that the order depends on what the variables stand for.

use std::cell::RefCell;
use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::clause::{ANSWER, Cell, Head, InputClause, Literal, Symbols, arguments, is_variable, symbols_in};
use crate::syntax::Role;

pub(super) struct Order {
    rank: Vec<u32>,
    /// The unary function of the highest rank weighs nothing, so that an inverse distributes over a product.
    weightless: Option<Head>,
    /// Whether atoms go by their predicates first, whatever their sizes.
    by_predicate: bool,
    /// Scratch space: how much more often each variable is on the left.
    balance: RefCell<Vec<i32>>,
}

impl Order {
    /// Rare and invented symbols rank high, so they are the first to be rewritten or resolved away.
    pub fn new(symbols: &Symbols, clauses: &[&InputClause], by_predicate: bool) -> Self {
        let mut uses = vec![0_u32; symbols.all.len()];
        symbols_in(clauses).for_each(|head| uses[head as usize] += 1);
        let is_unary = |at: usize| symbols.all[at].role == Role::Function && symbols.all[at].arity == 1 && uses[at] > 0;
        let mut sorted: Vec<usize> = (0..uses.len()).collect();
        sorted.sort_by_key(|&at| {
            let symbol = &symbols.all[at];
            (is_unary(at), symbol.arity > 0, symbol.invented && symbol.role == Role::Function, !uses[at])
        });
        let mut rank = vec![0; sorted.len()];
        sorted.iter().zip(0..).for_each(|(&at, place)| rank[at] = place);
        let weightless = sorted.last().filter(|&&at| is_unary(at)).map(|&at| at as Head);
        Self { rank, weightless, by_predicate, balance: RefCell::default() }
    }

    pub fn terms(&self, left: &[Cell], right: &[Cell]) -> Option<Ordering> {
        if left == right {
            return Some(Equal);
        } else if is_variable(right) {
            return left.contains(&right[0]).then_some(Greater);
        } else if is_variable(left) {
            return right.contains(&left[0]).then_some(Less);
        }
        let (weight, may_be_greater, may_be_less) = self.weigh(left, right);
        if !may_be_greater && !may_be_less {
            return None;
        }
        let rank = |term: &[Cell]| self.rank[term[0].head as usize];
        let order = match weight.cmp(&0).then(rank(left).cmp(&rank(right))) {
            Equal => {
                let (one, other) = arguments(left).zip(arguments(right)).find(|(one, other)| one != other)?;
                self.terms(one, other)?
            }
            order => order,
        };
        (if order == Greater { may_be_greater } else { may_be_less }).then_some(order)
    }

    /// How much heavier the left is, whether it has every variable as often as the right, and the reverse.
    fn weigh(&self, left: &[Cell], right: &[Cell]) -> (i32, bool, bool) {
        let mut balance = self.balance.borrow_mut();
        balance.clear();
        let mut weight = 0;
        for (term, sign) in [(left, 1), (right, -1)] {
            for cell in term {
                weight += if Some(cell.head) == self.weightless { 0 } else { sign };
                if let Some(variable) = cell.as_variable() {
                    if variable >= balance.len() {
                        balance.resize(variable + 1, 0);
                    }
                    balance[variable] += sign;
                }
            }
        }
        (weight, balance.iter().all(|&more| more >= 0), balance.iter().all(|&more| more <= 0))
    }

    pub fn greater(&self, left: &[Cell], right: &[Cell]) -> bool {
        self.terms(left, right) == Some(Greater)
    }

    pub fn at_least(&self, left: &[Cell], right: &[Cell]) -> bool {
        matches!(self.terms(left, right), Some(Greater | Equal))
    }

    /// Predicates are above equations, and answers below everything.
    pub fn literal_greater(&self, left: &Literal, right: &Literal) -> bool {
        if left.head() == ANSWER || right.head() == ANSWER {
            return left.head() != ANSWER;
        }
        match (left.sides(), right.sides()) {
            (None, None) if left.atom == right.atom => !left.positive && right.positive,
            (None, None) if self.by_predicate && left.head() != right.head() => {
                self.rank[left.head() as usize] > self.rank[right.head() as usize]
            }
            (None, None) => self.greater(&left.atom, &right.atom),
            (None, Some(_)) => true,
            (Some(_), None) => false,
            (Some(one), Some(other)) => self.multiset_greater(sides(one, left.positive), sides(other, right.positive)),
        }
    }

    fn multiset_greater(&self, mut left: Vec<&[Cell]>, mut right: Vec<&[Cell]>) -> bool {
        right.retain(|term| left.iter().position(|other| other == term).map(|at| left.swap_remove(at)).is_none());
        !left.is_empty() && right.iter().all(|small| left.iter().any(|large| self.greater(large, small)))
    }
}

/// An inequation counts its sides twice, which puts it just above the equation.
fn sides<'a>((left, right): (&'a [Cell], &'a [Cell]), positive: bool) -> Vec<&'a [Cell]> {
    if positive { vec![left, right] } else { vec![left, right, left, right] }
}
