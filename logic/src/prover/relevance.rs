//! Ranks premises by how closely they bear on the conclusion, so that a few of thousands can be tried first.
//!
//! A premise is reached through a symbol that it shares with what was reached before. As in SInE, that is
//! cheap through the premise's rarest symbol, which it probably defines, and dear through a common one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::clause::{ANSWER, InputClause, Origin, Symbols, sorted_set, symbols_in};

/// The conclusion's clauses, and then those of the premises that they reach, the nearest first.
pub(crate) fn ranked<'a>(symbols: &Symbols, clauses: &[&'a InputClause]) -> Vec<&'a InputClause> {
    let formulas: Vec<&[&InputClause]> = clauses.chunk_by(|one, other| one.origin == other.origin).collect();
    let mentions: Vec<Vec<usize>> = formulas.iter().map(|formula| user_symbols(formula, symbols)).collect();
    let mut users = vec![Vec::new(); symbols.all.len()];
    for (formula, mentioned) in mentions.iter().enumerate() {
        mentioned.iter().for_each(|&symbol| users[symbol].push(formula));
    }
    let commonness = |symbol: usize| users[symbol].len().ilog2();
    let rarest: Vec<u32> =
        mentions.iter().map(|all| all.iter().map(|&one| commonness(one)).min().unwrap_or(0)).collect();

    // A premise with no symbol, such as `all x all y (x = y)`, bears on everything.
    let is_start = |&at: &usize| !matches!(formulas[at][0].origin, Origin::Premise(_)) || mentions[at].is_empty();
    let mut frontier: BinaryHeap<_> = (0..formulas.len()).filter(is_start).map(|at| Reverse((0, at))).collect();
    let (mut reached, mut followed) = (vec![false; formulas.len()], vec![false; users.len()]);
    let mut ranked = Vec::new();
    while let Some(Reverse((distance, formula))) = frontier.pop() {
        if std::mem::replace(&mut reached[formula], true) {
            continue;
        }
        ranked.extend(formulas[formula]);
        for &symbol in mentions[formula].iter().filter(|&&symbol| !std::mem::replace(&mut followed[symbol], true)) {
            let cost = |next: usize| 4 + commonness(symbol) + 6 * (commonness(symbol) - rarest[next]);
            frontier.extend(users[symbol].iter().map(|&next| Reverse((distance + cost(next), next))));
        }
    }
    ranked
}

fn user_symbols(formula: &[&InputClause], symbols: &Symbols) -> Vec<usize> {
    let heads = symbols_in(formula).filter(|&head| head > ANSWER && !symbols.get(head).invented);
    sorted_set(heads.map(|head| head as usize).collect())
}
