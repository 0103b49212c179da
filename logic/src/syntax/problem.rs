//! Formulas that belong together, and so must use each name in one way.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::excerpt;
use super::{Formula, InputError, Span, Statement, parse};
use crate::arithmetic::{Numbers, SortedProblem};

/// More would bury the answer.
pub(crate) const MAX_WARNINGS: usize = 20;

/// Premises, and perhaps a conclusion. Free variables are still free.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub(crate) premises: Vec<Formula>,
    pub(crate) conclusion: Option<Formula>,
    pub(crate) arithmetic: Option<SortedProblem>,
    warnings: Vec<String>,
}

impl Problem {
    pub fn parse(
        premises: &[impl AsRef<str>],
        conclusion: Option<&str>,
        max_nesting: usize,
    ) -> Result<Self, InputError> {
        Self::parse_over(None, premises, conclusion, max_nesting)
    }

    /// With `numbers`, the problem is arithmetic whatever its formulas are.
    pub fn parse_over(
        numbers: Option<Numbers>,
        premises: &[impl AsRef<str>],
        conclusion: Option<&str>,
        max_nesting: usize,
    ) -> Result<Self, InputError> {
        let texts = premises.iter().enumerate().map(|(at, text)| (format!("premise {at}"), text.as_ref()));
        let (mut vocabulary, mut statements) = (Vocabulary::default(), Vec::new());
        for (label, text) in texts.chain(conclusion.map(|text| ("the conclusion".to_owned(), text))) {
            let statement = parse(text, max_nesting).map_err(|error| error.within(&label))?;
            vocabulary.admit(&statement, &label).map_err(|error| error.within(&label))?;
            statements.push((label, statement));
        }
        let is_arithmetic = numbers.is_some() || statements.iter().any(|(_, one)| one.formula.has_arithmetic());
        let arithmetic = is_arithmetic.then(|| SortedProblem::of(&statements, premises.len(), numbers)).transpose()?;
        let (mut premises, mut warnings) = (Vec::new(), Vec::new());
        for (label, mut statement) in statements {
            if is_arithmetic {
                statement.warnings.extend(statement.arithmetic_warnings());
            }
            warnings.extend(statement.warnings.iter().map(|warning| format!("In {label}: {warning}")));
            premises.push(statement.formula);
        }
        if warnings.len() > MAX_WARNINGS {
            warnings.splice(MAX_WARNINGS.., ["Further warnings were left out.".into()]);
        }
        warnings.extend(arithmetic.iter().flat_map(SortedProblem::warnings));
        let conclusion = conclusion.and_then(|_| premises.pop());
        Ok(Self { premises, conclusion, arithmetic, warnings })
    }

    /// What its numbers are, if it is arithmetic.
    pub fn numbers(&self) -> Option<Numbers> {
        self.arithmetic.as_ref().map(|sorted| sorted.numbers)
    }

    pub fn premises(&self) -> &[Formula] {
        &self.premises
    }

    pub fn conclusion(&self) -> Option<&Formula> {
        self.conclusion.as_ref()
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Predicate,
    Function,
}

/// How each name was first used.
#[derive(Default)]
pub struct Vocabulary<'a> {
    names: FxHashMap<String, FirstUse>,
    /// The label and the text of each statement.
    statements: Vec<(String, &'a str)>,
}

struct FirstUse {
    role: Role,
    arity: usize,
    statement: usize,
    bytes: Range<usize>,
}

impl<'a> Vocabulary<'a> {
    /// Adds a statement's names, or shows both places where one is used in two ways.
    pub fn admit(&mut self, statement: &Statement<'a>, label: &str) -> Result<(), InputError> {
        let current = self.statements.len();
        self.statements.push((label.to_owned(), statement.text));
        for one in &statement.uses {
            let Some(first) = self.names.get(&one.name) else {
                let first = FirstUse { role: one.role, arity: one.arity, statement: current, bytes: one.bytes.clone() };
                self.names.insert(one.name.clone(), first);
                continue;
            };
            if (first.role, first.arity) != (one.role, one.arity) {
                let (label, text) = &self.statements[first.statement];
                let elsewhere = if first.statement == current { String::new() } else { format!(" of {label}") };
                let message = format!(
                    "`{}` is {}, but {}{elsewhere}.",
                    excerpt(&one.name),
                    describe(one.role, one.arity, statement.text, &one.bytes),
                    describe(first.role, first.arity, text, &first.bytes),
                );
                let advice = if first.role == one.role {
                    "Give it the same number of arguments everywhere, or rename one of the two."
                } else {
                    "Rename one of the two: a predicate says something, a function or a constant names an individual."
                };
                return Err(InputError::at(statement.text, one.bytes.clone(), message, advice));
            }
        }
        Ok(())
    }
}

fn describe(role: Role, arity: usize, text: &str, bytes: &Range<usize>) -> String {
    let arguments = if arity == 1 { "argument" } else { "arguments" };
    let what = match (role, arity) {
        (Role::Predicate, 0) => "a proposition".to_owned(),
        (Role::Function, 0) => "a constant".to_owned(),
        (Role::Predicate, _) => format!("a predicate of {arity} {arguments}"),
        (Role::Function, _) => format!("a function of {arity} {arguments}"),
    };
    let Span { line, column, .. } = Span::of(text, bytes.clone());
    let line = if line > 1 { format!("line {line}, ") } else { String::new() };
    format!("{what} in `{}` at {line}column {column}", excerpt(&text[bytes.clone()]))
}

/// Refuses labelled premises in which a name is both a number and an individual.
pub fn check_sorts(premises: &[(String, Statement)]) -> Result<(), InputError> {
    let is_arithmetic = premises.iter().any(|(_, premise)| premise.formula.has_arithmetic());
    if is_arithmetic { SortedProblem::of(premises, premises.len(), None).map(drop) } else { Ok(()) }
}
