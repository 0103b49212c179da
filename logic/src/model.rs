//! Finite models: what they make true, and how they read.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::syntax::{Formula, Term};

/// A meaning for every name, over the individuals `0..size`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub size: usize,
    /// Constants too, as functions of no arguments.
    pub functions: BTreeMap<String, Table<usize>>,
    pub predicates: BTreeMap<String, Table<bool>>,
}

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

    /// `None` where it depends on a variable with no value. Quantifiers give theirs one only when `thorough`.
    fn truth<'a>(&self, formula: &'a Formula, scope: &mut Scope<'a>, thorough: bool) -> Option<bool> {
        let mut truth = |part| self.truth(part, scope, thorough);
        match formula {
            Formula::Truth(value) => Some(*value),
            Formula::Atom(name, arguments) => Some(self.predicates[name].values[self.row(arguments, scope)?]),
            Formula::Equal(left, right) => Some(self.value(left, scope)? == self.value(right, scope)?),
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
            Term::Apply(name, arguments) => Some(self.functions[name].values[self.row(arguments, scope)?]),
        }
    }

    fn row(&self, arguments: &[Term], scope: &Scope) -> Option<usize> {
        arguments.iter().try_fold(0, |row, argument| Some(row * self.size + self.value(argument, scope)?))
    }

    fn write_grid(&self, out: &mut Formatter<'_>, name: &str, values: &[usize]) -> fmt::Result {
        let cell = (self.size - 1).to_string().len();
        let margin = name.chars().count().max(cell);
        let spaced = |row: &[usize]| row.iter().map(|value| format!("{value:>cell$}")).collect::<Vec<_>>().join(" ");
        write!(out, "\n{name:>margin$} | {}", spaced(&(0..self.size).collect::<Vec<_>>()))?;
        write!(out, "\n{}-+{}", "-".repeat(margin), "-".repeat((cell + 1) * self.size))?;
        values
            .chunks(self.size)
            .zip(0..)
            .try_for_each(|(row, first)| write!(out, "\n{first:>margin$} | {}", spaced(row)))
    }
}

/// `decisive` if one of the values is, and its opposite if all are.
fn decided_by(decisive: bool, values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut otherwise = Some(!decisive);
    for value in values {
        if value == Some(decisive) {
            return value;
        }
        otherwise = otherwise.and(value);
    }
    otherwise
}

fn listed(individuals: impl IntoIterator<Item = usize>) -> String {
    individuals.into_iter().map(|individual| individual.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Model {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "domain = {{{}}}", listed(0..self.size))?;
        for (name, table) in self.functions.iter().filter(|(_, table)| table.arity == 0) {
            write!(out, "\n{name} = {}", table.values[0])?;
        }
        for (name, table) in &self.predicates {
            let show =
                |tuple: Vec<usize>| if table.arity == 1 { listed(tuple) } else { format!("({})", listed(tuple)) };
            let members: Vec<_> = table.rows(self.size).filter(|row| row.1).map(|row| show(row.0)).collect();
            match table.arity {
                0 => write!(out, "\n{name} is {}", table.values[0])?,
                _ => write!(out, "\n{name} = {{{}}}", members.join(", "))?,
            }
        }
        for (name, table) in self.functions.iter().filter(|(_, table)| table.arity > 0) {
            if table.arity == 2 {
                self.write_grid(out, name, &table.values)?;
            } else {
                let rows = table.rows(self.size).map(|(tuple, value)| format!("{name}({}) = {value}", listed(tuple)));
                write!(out, "\n{}", rows.collect::<Vec<_>>().join(", "))?;
            }
        }
        Ok(())
    }
}
