//! Files of formulas: one a line, Prover9's and Mace4's input, or TPTP's `fof` and `cnf`.

mod lines;
mod prover9;
mod tptp;

use std::collections::BTreeMap;
use std::ops::Range;

use super::lexer::is_name_character;
use super::{Formula, InputError, Quantifier, Term, Vocabulary, parse};

/// Each is said to differ from each other, so the formulas grow with the square of this.
const MAX_DISTINCT: usize = 1_000;
/// For one file.
const MAX_WARNINGS: usize = 10;
const MIXED: &str = "One file has arithmetic and another is in Prover9's notation, where signs such as * and < mean \
                     something else. Write both in one notation.";

/// The formulas of a file, each known to parse, and written so that it means here what it means there.
#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    pub premises: Vec<String>,
    pub goals: Vec<String>,
    pub warnings: Vec<String>,
    /// In this format, a file with no goal asks for a contradiction.
    pub seeks_contradiction: bool,
    /// A model must make each goal false, and not only one of them.
    pub denies_each_goal: bool,
    /// The sizes of the models that it asks for.
    pub smallest: Option<u64>,
    pub largest: Option<u64>,
    /// How many models it asks for, where `u64::MAX` is all.
    pub count: Option<u64>,
    /// Its arithmetic is on integers.
    pub has_integers: bool,
    /// Files that it includes and that were not given. Until they are, the rest is incomplete.
    pub missing: Vec<String>,
}

/// What a text is. A single formula goes with the files before it, and is in Prover9's notation if one of them is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Source {
    #[default]
    File,
    Premise,
    /// Its free variables stay free.
    Conclusion,
}

/// What a file is read with.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub source: Source,
    /// As Mace4 reads it, and not as Prover9 does.
    pub for_model: bool,
    /// The text of each file that it includes, by the name that it uses. Nothing here opens a file.
    pub included: BTreeMap<String, String>,
    /// The files that come before it. In Prover9's notation, their operators and flags still hold.
    pub earlier: Vec<String>,
    /// Sizes that come before those of its settings.
    pub smallest: Option<u64>,
    pub largest: Option<u64>,
    /// How many models are wanted, which comes before its settings too.
    pub count: Option<u64>,
    pub max_nesting: usize,
}

/// Reads a file. An error's span counts in the whole file.
pub fn read(text: &str, reading: &Reading) -> Result<Contents, InputError> {
    let text = &without_bare_returns(text);
    let earlier = || reading.earlier.iter().map(|text| without_bare_returns(text)).filter(|text| !tptp::is_in(text));
    let follows_prover9 = earlier().any(|text| prover9::is_in(&text));
    let calculates = |text: &str| {
        let is_arithmetic =
            |line: &String| parse(line, reading.max_nesting).is_ok_and(|it| it.formula.has_arithmetic());
        !prover9::is_in(text)
            && lines::read(text, reading.max_nesting).is_ok_and(|it| it.premises.iter().any(is_arithmetic))
    };
    let (mut contents, is_mixed) = match reading.source {
        Source::Premise | Source::Conclusion if follows_prover9 => (prover9::read(text, reading)?, false),
        Source::Premise => (Contents { premises: vec![text.clone()], ..Contents::default() }, false),
        Source::Conclusion => (Contents { goals: vec![text.clone()], ..Contents::default() }, false),
        Source::File if tptp::is_in(text) => (tptp::read(text, reading)?, false),
        Source::File if prover9::is_in(text) => {
            (prover9::read(text, reading)?, earlier().any(|text| calculates(&text)))
        }
        Source::File => (lines::read(text, reading.max_nesting)?, follows_prover9 && calculates(text)),
    };
    contents.warnings.extend(is_mixed.then(|| MIXED.to_owned()));
    Ok(contents)
}

/// A carriage return alone ends a line too. Every place in the text stays where it is.
fn without_bare_returns(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// A closed formula that was read from another notation.
struct Translated {
    formula: Formula,
    is_goal: bool,
    /// Where it stands in the file, or where the file that has it is included.
    bytes: Range<usize>,
}

impl Contents {
    /// Writes the formulas in our notation, and sees that they can be read from that together.
    fn with(mut self, formulas: &[Translated], file: &str, max_nesting: usize) -> Result<Self, InputError> {
        let texts: Vec<String> = formulas.iter().map(|one| format!("{:#}", one.formula)).collect();
        let line_ends: Vec<usize> = file.match_indices('\n').map(|(at, _)| at).collect();
        let mut vocabulary = Vocabulary::default();
        for (one, text) in formulas.iter().zip(&texts) {
            let label = format!("the formula on line {}", line_ends.partition_point(|&end| end < one.bytes.start) + 1);
            parse(text, max_nesting).and_then(|statement| vocabulary.admit(&statement, &label)).map_err(|error| {
                InputError {
                    kind: error.kind,
                    ..InputError::at(file, one.bytes.clone(), error.message, error.suggestion)
                }
            })?;
            if one.is_goal { &mut self.goals } else { &mut self.premises }.push(text.clone());
        }
        Ok(Self { seeks_contradiction: true, ..self })
    }
}

/// For each term but the first, that it differs from those before it.
fn all_different(terms: &[Term], file: &str, bytes: &Range<usize>) -> Result<Vec<Formula>, InputError> {
    if terms.len() > MAX_DISTINCT {
        let message = format!("More than {MAX_DISTINCT} names are distinct from each other, which is the limit.");
        return Err(InputError::at(file, bytes.clone(), message, "Use plain constants for those that need not be."));
    }
    let differs = |one: &Term, other: &Term| Formula::Equal(one.clone(), other.clone()).negated();
    let from_earlier = |at: usize| Formula::all_of(terms[..at].iter().map(|one| differs(one, &terms[at])).collect());
    Ok((1..terms.len()).map(from_earlier).collect())
}

/// The name of a variable in our notation. Different names stay different.
fn variable(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(is_name_character);
    let escape = |c: char| if c.is_ascii_alphanumeric() { c.to_string() } else { format!("_{:x}_", u32::from(c)) };
    if is_plain { name.to_owned() } else { std::iter::once("_".to_owned()).chain(name.chars().map(escape)).collect() }
}

/// A quantifier that binds nothing is left out, since it would get a warning.
fn quantified(quantifier: Quantifier, name: String, body: Formula, is_used: bool) -> Formula {
    if is_used { quantifier(name, Box::new(body)) } else { body }
}
