//! A mixed-integer program, and its text in the MPS format. No name in that text is the user's.

use std::fmt::Write;
use std::ops::{Add, Mul, Sub};

pub type Column = usize;

/// The solver counts in floats, and takes a value within about a millionth for a whole one. Times a large coefficient
/// that would be a whole unit, so no row has a coefficient over this. A larger one is carried, as a digit is.
const BASE: i128 = 10_000;

/// What one program may hold.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The greatest value of a column. CBC prints eight digits of it.
    pub width: i128,
    /// The size of a constant, and of a coefficient times its column.
    pub value: i128,
    /// Coefficients in all.
    pub entries: usize,
    /// Of a formula.
    pub nesting: usize,
}

/// The limit that a program would be over.
pub enum Excess {
    Number(i128),
    Entries,
    Nesting,
}

pub type Result<T = ()> = std::result::Result<T, Excess>;

/// Columns with their coefficients, and a constant. A column may occur more than once.
#[derive(Clone, Default)]
pub struct Sum {
    pub terms: Vec<(Column, i128)>,
    pub constant: i128,
}

/// Every column is a whole number from 0 up. The least objective is best.
pub struct Program {
    pub limits: Limits,
    /// The greatest value of each column.
    pub columns: Vec<i128>,
    pub rows: Vec<(Sum, Relation)>,
    pub objective: Sum,
    /// Some row had a coefficient over [`BASE`].
    pub has_carries: bool,
    entries: usize,
}

/// Of a row's sum to 0.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    AtMost,
    Equal,
}

impl Sum {
    pub fn of(constant: i128) -> Self {
        Self { terms: Vec::new(), constant }
    }

    pub fn is_one(&self) -> bool {
        self.terms.is_empty() && self.constant == 1
    }

    /// With each column once, and none whose coefficient is 0.
    pub fn gathered(mut self) -> Self {
        self.terms.sort_unstable_by_key(|term| term.0);
        let runs = self.terms.chunk_by(|a, b| a.0 == b.0);
        let merged = runs.map(|run| (run[0].0, run.iter().fold(0_i128, |sum, term| sum.saturating_add(term.1))));
        Self { terms: merged.filter(|term| term.1 != 0).collect(), ..self }
    }

    pub fn value(&self, columns: &[i128]) -> i128 {
        self.constant + self.terms.iter().map(|&(column, factor)| factor * columns[column]).sum::<i128>()
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.terms.extend(other.terms);
        Self { constant: self.constant.saturating_add(other.constant), ..self }
    }
}

impl Mul<i128> for Sum {
    type Output = Self;

    fn mul(mut self, factor: i128) -> Self {
        self.terms.iter_mut().for_each(|term| term.1 = term.1.saturating_mul(factor));
        Self { constant: self.constant.saturating_mul(factor), ..self }
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(other.mul(-1))
    }
}

impl std::iter::Sum for Sum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::default(), Add::add)
    }
}

impl Program {
    pub fn new(limits: Limits) -> Self {
        let (columns, rows, objective) = Default::default();
        Self { limits, columns, rows, objective, has_carries: false, entries: 0 }
    }

    /// A new column from 0 to `most`.
    pub fn column(&mut self, most: i128) -> Result<Sum> {
        if most == 0 {
            return Ok(Sum::default());
        } else if most > self.limits.width {
            return Err(Excess::Number(most));
        }
        self.columns.push(most);
        Ok(Sum { terms: vec![(self.columns.len() - 1, 1)], constant: 0 })
    }

    pub fn row(&mut self, sum: Sum, relation: Relation) -> Result {
        let mut sum = sum.gathered();
        if sum.terms.is_empty() && (sum.constant == 0 || (sum.constant < 0 && relation == Relation::AtMost)) {
            return Ok(());
        }
        self.check(&sum)?;
        if sum.terms.iter().any(|term| term.1.abs() > BASE) {
            sum = self.carry(sum)?;
        }
        self.rows.push((sum, relation));
        Ok(())
    }

    pub fn minimize(&mut self, cost: Sum) -> Result {
        self.objective = cost.gathered();
        self.check(&Sum { constant: 0, ..self.objective.clone() })
    }

    /// The same sum with small coefficients: a new column counts its multiples of [`BASE`].
    fn carry(&mut self, sum: Sum) -> Result<Sum> {
        self.has_carries = true;
        let multiples = Sum { terms: sum.terms.iter().map(|term| (term.0, term.1 / BASE)).collect(), constant: 0 };
        let ends = Vec::from_iter(multiples.terms.iter().map(|&(column, factor)| factor * self.columns[column]));
        let width: i128 = ends.iter().map(|end| end.abs()).sum();
        let count = self.column(width).map_err(|_| Excess::Number(width * BASE))?
            + Sum::of(ends.iter().filter(|end| **end < 0).sum());
        self.row(multiples.clone() - count.clone(), Relation::Equal)?;
        Ok((sum + (count - multiples) * BASE).gathered())
    }

    /// Counts a sum against the limit on coefficients. That bounds memory and time, so one that is no row counts too.
    pub fn count(&mut self, sum: &Sum) -> Result {
        self.entries += sum.terms.len() + 1;
        if self.entries > self.limits.entries { Err(Excess::Entries) } else { Ok(()) }
    }

    fn check(&mut self, sum: &Sum) -> Result {
        self.count(sum)?;
        let ends = sum.terms.iter().map(|&(column, factor)| factor.saturating_mul(self.columns[column]));
        match ends.chain([sum.constant]).map(i128::saturating_abs).find(|size| *size > self.limits.value) {
            Some(size) => Err(Excess::Number(size)),
            None => Ok(()),
        }
    }

    /// Columns are named `c0`, `c1` and so on. The objective's constant is left out.
    pub fn to_mps(&self) -> String {
        let mut text = String::new();
        self.write_mps(&mut text).expect("a String takes any text");
        text
    }

    fn write_mps(&self, out: &mut String) -> std::fmt::Result {
        let mut entries = vec![Vec::new(); self.columns.len()];
        out.push_str("NAME plan FREE\nROWS\n N cost\n");
        for (row, (sum, relation)) in self.rows.iter().enumerate() {
            writeln!(out, " {} r{row}", if *relation == Relation::Equal { 'E' } else { 'L' })?;
            sum.terms.iter().for_each(|&(column, factor)| entries[column].push((row, factor)));
        }
        let mut costs = vec![0; self.columns.len()];
        self.objective.terms.iter().for_each(|&(column, cost)| costs[column] = cost);
        out.push_str("COLUMNS\n");
        for (column, entries) in entries.iter().enumerate() {
            writeln!(out, " c{column} cost {}", costs[column])?;
            entries.iter().try_for_each(|(row, factor)| writeln!(out, " c{column} r{row} {factor}"))?;
        }
        out.push_str("RHS\n");
        for (row, (sum, _)) in self.rows.iter().enumerate() {
            writeln!(out, " rhs r{row} {}", -sum.constant)?;
        }
        out.push_str("BOUNDS\n");
        for (column, most) in self.columns.iter().enumerate() {
            writeln!(out, " UI bound c{column} {most}")?;
        }
        out.write_str("ENDATA\n")
    }
}
