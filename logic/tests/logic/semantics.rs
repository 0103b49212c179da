//! Truth in a structure, straight from the definition, and the search of every structure of a size.

use std::collections::HashMap;

use plkb_logic::{Formula, Model, Term};

/// The values of predicates (0 or 1) and functions. It may be partial.
#[derive(Default)]
pub struct Structure {
    size: usize,
    values: HashMap<Entry, usize>,
}

type Entry = (String, Vec<usize>);
type Assignment = HashMap<String, usize>;

/// An entry that has no value yet, and how many it could have.
struct Missing(Entry, usize);

impl Structure {
    pub fn of(model: &Model) -> Self {
        let mut values = HashMap::new();
        for (name, table) in &model.functions {
            values.extend(table.rows(model.size).map(|(tuple, value)| ((name.clone(), tuple), value)));
        }
        for (name, table) in &model.predicates {
            values.extend(table.rows(model.size).map(|(tuple, holds)| ((name.clone(), tuple), usize::from(holds))));
        }
        Self { size: model.size, values }
    }

    pub fn satisfies(&self, formula: &Formula) -> bool {
        self.truth(&formula.closed(Formula::All), &Assignment::new()).ok().expect("the structure is total")
    }

    /// Whether some way of filling in the structure satisfies the closed formula.
    fn can_satisfy(&mut self, formula: &Formula) -> bool {
        self.truth(formula, &Assignment::new()).unwrap_or_else(|Missing(entry, choices)| {
            let found = (0..choices).any(|value| {
                self.values.insert(entry.clone(), value);
                self.can_satisfy(formula)
            });
            self.values.remove(&entry);
            found
        })
    }

    fn truth(&self, formula: &Formula, assignment: &Assignment) -> Result<bool, Missing> {
        let truth = |part: &Formula| self.truth(part, assignment);
        let with = |name: &str, body: &Formula, individual| {
            let mut assignment = assignment.clone();
            assignment.insert(name.to_owned(), individual);
            self.truth(body, &assignment)
        };
        Ok(match formula {
            Formula::Truth(value) => *value,
            Formula::Atom(name, arguments) => self.look_up(name, arguments, 2, assignment)? == 1,
            Formula::Compare(..) => unreachable!("these problems have no arithmetic"),
            Formula::Equal(left, right) => self.value(left, assignment)? == self.value(right, assignment)?,
            Formula::Not(body) => !truth(body)?,
            Formula::And(parts) => !has(false, parts.iter().map(truth))?,
            Formula::Or(parts) => has(true, parts.iter().map(truth))?,
            Formula::Xor(left, right) => truth(left)? ^ truth(right)?,
            Formula::Implies(left, right) => has(true, [truth(left).map(|value| !value), truth(right)].into_iter())?,
            Formula::Iff(left, right) => truth(left)? == truth(right)?,
            Formula::All(name, body) => !has(false, (0..self.size).map(|one| with(name, body, one)))?,
            Formula::Exists(name, body) => has(true, (0..self.size).map(|one| with(name, body, one)))?,
        })
    }

    fn value(&self, term: &Term, assignment: &Assignment) -> Result<usize, Missing> {
        match term {
            Term::Variable(name) => Ok(assignment[name]),
            Term::Decimal(_) | Term::Calculate(..) => unreachable!("these problems have no arithmetic"),
            Term::Apply(name, arguments) => self.look_up(name, arguments, self.size, assignment),
        }
    }

    fn look_up(
        &self,
        name: &str,
        arguments: &[Term],
        choices: usize,
        assignment: &Assignment,
    ) -> Result<usize, Missing> {
        let tuple = arguments.iter().map(|argument| self.value(argument, assignment)).collect::<Result<_, _>>()?;
        let entry = (name.to_owned(), tuple);
        self.values.get(&entry).copied().ok_or(Missing(entry, choices))
    }
}

/// Whether one of the values is `wanted`. A known one decides, whatever is missing for the others.
fn has(wanted: bool, values: impl Iterator<Item = Result<bool, Missing>>) -> Result<bool, Missing> {
    let mut missing = None;
    for value in values {
        match value {
            Ok(value) if value == wanted => return Ok(true),
            Ok(_) => {}
            Err(entry) => missing = missing.or(Some(entry)),
        }
    }
    missing.map_or(Ok(false), Err)
}

/// Free variables are universal.
pub fn have_model(formulas: &[Formula], size: usize) -> bool {
    let all = Formula::And(formulas.iter().map(|formula| formula.closed(Formula::All)).collect());
    Structure { size, ..Structure::default() }.can_satisfy(&all)
}
