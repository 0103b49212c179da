//! Finite models, and what they make true.

mod print;

use std::collections::BTreeMap;

use crate::syntax::{Formula, Term, is_numeral};

/// A meaning for every name, over the individuals `0..size`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub size: usize,
    /// Constants too, as functions of no arguments.
    pub functions: BTreeMap<String, Table<usize>>,
    pub predicates: BTreeMap<String, Table<bool>>,
    /// The constants that are numbers, as `3`, `-0.25`, `1/3` or `1.4142135623…`.
    pub values: BTreeMap<String, String>,
    /// The other names that take or give numbers. A table that takes them has only the rows that the formulas reach.
    pub numeric_functions: BTreeMap<String, Rows<String>>,
    pub numeric_predicates: BTreeMap<String, Rows<bool>>,
    /// No formula speaks of individuals, so `size` means nothing.
    pub is_of_numbers_only: bool,
    /// Some formula could not be evaluated, and is true on z3's word.
    pub is_partly_checked: bool,
    pub divides_by_zero: bool,
}

/// Arguments, each with a value.
pub type Rows<T> = Vec<(Vec<String>, T)>;

/// A value for each tuple of individuals. The last argument varies fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<T> {
    pub arity: usize,
    pub values: Vec<T>,
}

impl<T: Copy> Table<T> {
    /// Each tuple with its value, in a model of this size.
    pub fn rows(&self, size: usize) -> impl Iterator<Item = (Vec<usize>, T)> {
        self.values.iter().enumerate().map(move |(at, &value)| (tuple(at, self.arity, size), value))
    }

    /// Gives each tuple the value of the one that `old` maps it to.
    fn reorder(&mut self, old: &[usize]) {
        let size = old.len();
        let row = |tuple: Vec<usize>| tuple.into_iter().fold(0, |row, individual| row * size + old[individual]);
        self.values = self.rows(size).map(|(tuple, _)| self.values[row(tuple)]).collect();
    }
}

/// The digits of `index` in base `size`.
pub(crate) fn tuple(mut index: usize, arity: usize, size: usize) -> Vec<usize> {
    let mut digits = vec![0; arity];
    for digit in digits.iter_mut().rev() {
        (index, *digit) = (index / size, index % size);
    }
    digits
}

/// The variables in scope. One with no value stands for all individuals at once.
type Scope<'a> = Vec<(&'a str, Option<usize>)>;

impl Model {
    /// Whether a closed formula in the model's own names is true.
    pub(crate) fn satisfies(&self, formula: &Formula) -> bool {
        self.truth(formula, &mut Vec::new(), true) == Some(true)
    }

    /// Two different numerals that name one individual.
    pub fn merged_numerals(&self) -> Option<[&str; 2]> {
        let mut first_for = BTreeMap::new();
        self.numerals().find_map(|(name, individual)| {
            let first: &str = first_for.entry(individual).or_insert(name);
            (first.trim_start_matches('0') != name.trim_start_matches('0')).then_some([first, name])
        })
    }

    fn numerals(&self) -> impl Iterator<Item = (&str, usize)> {
        let numerals = self.functions.iter().filter(|(name, table)| table.arity == 0 && is_numeral(name));
        numerals.map(|(name, table)| (name.as_str(), table.values[0]))
    }

    /// The same model with its individuals renumbered so that each numeral names its own number, if all can.
    pub(crate) fn with_numerals_in_place(self) -> Self {
        // For each new number, the old one.
        let mut old: Vec<Option<usize>> = vec![None; self.size];
        for (name, individual) in self.numerals() {
            match name.parse::<usize>() {
                Ok(number) if old.get(number) == Some(&None) && !old.contains(&Some(individual)) => {
                    old[number] = Some(individual);
                }
                _ => {
                    old.clear();
                    break;
                }
            }
        }
        let mut others = (0..self.size).filter(|&individual| !old.contains(&Some(individual)));
        let old: Vec<usize> = old.iter().filter_map(|one| one.or_else(|| others.next())).collect();
        if old.is_sorted() {
            return self;
        }
        let mut new = vec![0; self.size];
        old.iter().enumerate().for_each(|(number, &individual)| new[individual] = number);
        let mut model = self;
        for table in model.functions.values_mut() {
            table.reorder(&old);
            table.values.iter_mut().for_each(|value| *value = new[*value]);
        }
        model.predicates.values_mut().for_each(|table| table.reorder(&old));
        model
    }

    /// `None` where it depends on a variable with no value. Quantifiers give theirs one only when `thorough`.
    fn truth<'a>(&self, formula: &'a Formula, scope: &mut Scope<'a>, thorough: bool) -> Option<bool> {
        let mut truth = |part| self.truth(part, scope, thorough);
        match formula {
            Formula::Truth(value) => Some(*value),
            Formula::Atom(name, arguments) => Some(self.predicates[name].values[self.row(arguments, scope)?]),
            Formula::Equal(left, right) => Some(self.value(left, scope)? == self.value(right, scope)?),
            Formula::Compare(..) => None,
            Formula::Not(body) => truth(body).map(|value| !value),
            Formula::And(parts) => decided_by(false, parts.iter().map(truth)),
            Formula::Or(parts) => decided_by(true, parts.iter().map(truth)),
            Formula::Xor(left, right) => Some(truth(left)? != truth(right)?),
            Formula::Implies(left, right) => match truth(left) {
                Some(false) => Some(true),
                condition => decided_by(true, [condition.map(|value| !value), truth(right)].into_iter()),
            },
            Formula::Iff(left, right) => Some(truth(left)? == truth(right)?),
            Formula::All(name, body) | Formula::Exists(name, body) => {
                let mut with = |individual, thorough| {
                    scope.push((name, individual));
                    let value = self.truth(body, scope, thorough);
                    scope.pop();
                    value
                };
                // The outer variables often decide already, which saves most of the tuples of a long prefix.
                with(None, false).or_else(|| {
                    let instances = (0..self.size).map(|individual| with(Some(individual), true));
                    thorough.then(|| decided_by(matches!(formula, Formula::Exists(..)), instances))?
                })
            }
        }
    }

    fn value(&self, term: &Term, scope: &Scope) -> Option<usize> {
        match term {
            Term::Variable(name) => scope.iter().rfind(|(bound, _)| bound == name)?.1,
            Term::Decimal(_) | Term::Calculate(..) => None,
            Term::Apply(name, arguments) => Some(self.functions[name].values[self.row(arguments, scope)?]),
        }
    }

    fn row(&self, arguments: &[Term], scope: &Scope) -> Option<usize> {
        arguments.iter().try_fold(0, |row, argument| Some(row * self.size + self.value(argument, scope)?))
    }
}

/// `decisive` if one of the values is, and its opposite if all are.
pub(crate) fn decided_by(decisive: bool, values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut otherwise = Some(!decisive);
    for value in values {
        if value == Some(decisive) {
            return value;
        }
        otherwise = otherwise.and(value);
    }
    otherwise
}
