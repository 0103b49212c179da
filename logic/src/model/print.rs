//! A model as text for a person to read.

use std::fmt::{self, Display, Formatter, Write};

use super::{Model, Rows};

impl Display for Model {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = String::new();
        self.write_names(&mut lines)?;
        match lines.strip_prefix('\n').filter(|_| self.is_of_numbers_only) {
            Some(lines) => out.write_str(lines),
            None => write!(out, "domain = {{{}}}{lines}", listed(0..self.size)),
        }
    }
}

impl Model {
    /// Each line starts with a line break.
    fn write_names(&self, out: &mut String) -> fmt::Result {
        for (name, table) in &self.functions {
            if table.arity == 0 && *name != table.values[0].to_string() {
                write!(out, "\n{name} = {}", table.values[0])?;
            }
        }
        self.values.iter().try_for_each(|(name, value)| write!(out, "\n{name} = {value}"))?;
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
        self.numeric_predicates.iter().try_for_each(|(name, rows)| write_rows(out, name, "is", rows))?;
        self.numeric_functions.iter().try_for_each(|(name, rows)| write_rows(out, name, "=", rows))
    }

    fn write_grid(&self, out: &mut String, name: &str, values: &[usize]) -> fmt::Result {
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

fn write_rows(out: &mut String, name: &str, verb: &str, rows: &Rows<impl Display>) -> fmt::Result {
    let rows: Vec<_> = rows.iter().map(|(row, value)| format!("{name}({}) {verb} {value}", row.join(", "))).collect();
    if rows.is_empty() { Ok(()) } else { write!(out, "\n{}", rows.join(", ")) }
}

fn listed(individuals: impl IntoIterator<Item = usize>) -> String {
    individuals.into_iter().map(|individual| individual.to_string()).collect::<Vec<_>>().join(", ")
}
