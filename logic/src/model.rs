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

type Scope<'a> = Vec<(&'a str, usize)>;

impl Model {
    /// Whether a closed formula in the model's own names is true.
    pub(crate) fn satisfies(&self, formula: &Formula) -> bool {
        self.holds(formula, &mut Vec::new())
    }

    fn holds<'a>(&self, formula: &'a Formula, scope: &mut Scope<'a>) -> bool {
        match formula {
            Formula::Truth(value) => *value,
            Formula::Atom(name, arguments) => self.predicates[name].values[self.row(arguments, scope)],
            Formula::Equal(left, right) => self.value(left, scope) == self.value(right, scope),
            Formula::Not(body) => !self.holds(body, scope),
            Formula::And(parts) => parts.iter().all(|part| self.holds(part, scope)),
            Formula::Or(parts) => parts.iter().any(|part| self.holds(part, scope)),
            Formula::Xor(left, right) => self.holds(left, scope) != self.holds(right, scope),
            Formula::Implies(left, right) => !self.holds(left, scope) || self.holds(right, scope),
            Formula::Iff(left, right) => self.holds(left, scope) == self.holds(right, scope),
            Formula::All(name, body) => !self.has_instance(name, body, false, scope),
            Formula::Exists(name, body) => self.has_instance(name, body, true, scope),
        }
    }

    fn has_instance<'a>(&self, name: &'a str, body: &'a Formula, truth: bool, scope: &mut Scope<'a>) -> bool {
        (0..self.size).any(|individual| {
            scope.push((name, individual));
            let found = self.holds(body, scope) == truth;
            scope.pop();
            found
        })
    }

    fn value(&self, term: &Term, scope: &Scope) -> usize {
        match term {
            Term::Variable(name) => scope.iter().rfind(|(bound, _)| bound == name).expect("the formula is closed").1,
            Term::Apply(name, arguments) => self.functions[name].values[self.row(arguments, scope)],
        }
    }

    fn row(&self, arguments: &[Term], scope: &Scope) -> usize {
        arguments.iter().fold(0, |row, argument| row * self.size + self.value(argument, scope))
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
