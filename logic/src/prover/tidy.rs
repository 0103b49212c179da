//! Simplifications of a clause that need no other clause.

use super::order::Order;
use crate::clause::{Cell, Literal, is_variable, renumber, write_substituted};

/// Puts the larger side of each equation first, drops `t != t` and repeats, and numbers the variables.
pub(super) fn tidy(mut literals: Vec<Literal>, order: &Order) -> Vec<Literal> {
    literals.retain(|literal| literal.positive || literal.sides().is_none_or(|(left, right)| left != right));
    for literal in &mut literals {
        if let Some((left, right)) = literal.sides()
            && order.terms(left, right).unwrap_or_else(|| left.cmp(right)).is_lt()
        {
            let left = left.len();
            literal.atom[1..].rotate_left(left);
        }
    }
    literals.sort_unstable();
    literals.dedup();
    renumber(&mut literals);
    literals
}

/// For a tidy clause, in which opposite literals are neighbours.
pub(super) fn is_tautology(literals: &[Literal]) -> bool {
    literals.windows(2).any(|pair| pair[0].atom == pair[1].atom)
        || literals.iter().any(|literal| literal.sides().is_some_and(|(left, right)| left == right))
}

/// `x != t | C` says that `C` holds of `t`.
pub(super) fn without_defined_variable(literals: &[Literal]) -> Option<Vec<Literal>> {
    let (variable, value) = literals.iter().filter(|literal| !literal.positive).find_map(|literal| {
        let (left, right) = literal.sides()?;
        [(left, right), (right, left)].into_iter().find(|(one, other)| is_variable(one) && !other.contains(&one[0]))
    })?;
    let substituted = |literal: &Literal| {
        let mut atom = Vec::new();
        write_substituted(&literal.atom, &mut atom, &|number, out| match Cell::variable(number) {
            cell if cell == variable[0] => out.extend(value),
            cell => out.push(cell),
        });
        Literal { positive: literal.positive, atom }
    };
    Some(literals.iter().map(substituted).collect())
}
