//! The model that z3 has found: its values, asked for one by one, and what the formulas come to under them.
//!
//! Versions of z3 print whole models differently, but single values alike.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Instant;

use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::script::{Script, spaced};
use super::z3::Z3;
use super::{Node, Numbers, Operation, Sort};
use crate::model::{Model, Rows, Table, decided_by, tuple};
use crate::syntax::{Operator, Order};

/// A quantifier over numbers is tried on at most this many, and all such quantifiers on this many together.
const MAX_SAMPLES: usize = 20;
const MAX_INSTANCES: usize = 400;
/// A fraction that needs more decimal places is shown as a fraction.
const MAX_PLACES: usize = 30;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Truth(bool),
    Individual(usize),
    Number(BigRational),
    /// Its first digits.
    Irrational(String),
}

/// A symbol and its arguments.
type Point = (usize, Vec<Value>);

pub(super) struct Valuation<'a, 'z> {
    script: Script<'a>,
    z3: &'a mut Z3<'z>,
    size: usize,
    until: Instant,
    known: BTreeMap<Point, Value>,
    variables: Vec<Option<Value>>,
    samples: Vec<Value>,
    instances: usize,
    divides_by_zero: bool,
}

/// A model, and a formula that is true only in those that differ from it, if one can be written.
pub(super) struct Found {
    pub model: Model,
    pub difference: Option<String>,
}

impl<'a, 'z> Valuation<'a, 'z> {
    /// z3 has just said `sat`.
    pub fn new(script: Script<'a>, z3: &'a mut Z3<'z>, size: usize, until: Instant) -> Self {
        let (variables, samples) = (vec![None; script.sorted.variables.len()], Vec::new());
        Self {
            script,
            z3,
            size,
            until,
            known: BTreeMap::new(),
            variables,
            samples,
            instances: 0,
            divides_by_zero: false,
        }
    }

    /// The model, unless it cannot be read or makes one of the formulas false.
    pub fn checked(mut self, formulas: &[&Node]) -> Option<Found> {
        let sorted = self.script.sorted;
        for (at, symbol) in sorted.symbols.iter().enumerate().filter(|(_, one)| !one.arguments.contains(&Sort::Number))
        {
            let arity = symbol.arguments.len();
            for row in 0..self.size.checked_pow(arity as u32)? {
                self.look_up((at, tuple(row, arity, self.size).into_iter().map(Value::Individual).collect()))?;
            }
        }
        self.samples = samples(self.script, self.known.values());
        let truth = decided_by(false, formulas.iter().map(|formula| self.truth(formula)));
        let model = Model { is_partly_checked: truth.is_none(), divides_by_zero: self.divides_by_zero, ..self.model() };
        let differs = |(point, value): (&Point, &Value)| {
            Some(format!("(distinct {} {})", self.term(point)?, value.literal(self.script.numbers)?))
        };
        let differences: Option<Vec<String>> = self.known.iter().map(differs).collect();
        (truth != Some(false))
            .then(|| Found { model, difference: differences.map(|all| format!("(or false {})", spaced(all))) })
    }

    fn term(&self, (symbol, arguments): &Point) -> Option<String> {
        let arguments: Vec<_> =
            arguments.iter().map(|value| value.literal(self.script.numbers)).collect::<Option<_>>()?;
        Some(if arguments.is_empty() { format!("s{symbol}") } else { format!("(s{symbol} {})", spaced(arguments)) })
    }

    fn look_up(&mut self, point: Point) -> Option<Value> {
        if let Some(value) = self.known.get(&point) {
            return Some(value.clone());
        }
        let term = self.term(&point)?;
        let value = Value::of(&term, self.z3, self.until)?;
        self.known.insert(point, value.clone());
        Some(value)
    }

    fn truth(&mut self, node: &Node) -> Option<bool> {
        self.value(node).map(|value| value == Value::Truth(true))
    }

    fn number(&mut self, node: &Node) -> Option<BigRational> {
        if let Value::Number(number) = self.value(node)? { Some(number) } else { None }
    }

    /// `None` where it cannot be calculated exactly.
    fn value(&mut self, node: &Node) -> Option<Value> {
        let truth = match node {
            Node::Numeral(digits) => return decimal(digits).map(Value::Number),
            Node::Variable(variable) => return self.variables[*variable].clone(),
            Node::Symbol(symbol, arguments) => {
                let arguments = arguments.iter().map(|argument| self.value(argument)).collect::<Option<_>>()?;
                return self.look_up((*symbol, arguments)).filter(|value| !matches!(value, Value::Irrational(_)));
            }
            Node::Apply(Operation::Calculate(operator), operands) => {
                let is_whole = self.script.numbers == Numbers::Integer && !node.is_fractional();
                return self.calculate(*operator, operands, is_whole).map(Value::Number);
            }
            Node::Truth(value) => *value,
            Node::Apply(Operation::Not, parts) => !self.truth(&parts[0])?,
            Node::Apply(Operation::And, parts) => decided_by(false, parts.iter().map(|part| self.truth(part)))?,
            Node::Apply(Operation::Or, parts) => decided_by(true, parts.iter().map(|part| self.truth(part)))?,
            Node::Apply(Operation::Equal, sides) => self.value(&sides[0])? == self.value(&sides[1])?,
            Node::Apply(Operation::Compare(order), sides) => {
                let (left, right) = (self.number(&sides[0])?, self.number(&sides[1])?);
                match order {
                    Order::Less => left < right,
                    Order::AtMost => left <= right,
                    Order::Greater => left > right,
                    Order::AtLeast => left >= right,
                }
            }
            Node::All(variable, body) => self.quantified(false, *variable, body)?,
            Node::Exists(variable, body) => self.quantified(true, *variable, body)?,
        };
        Some(Value::Truth(truth))
    }

    /// One instance whose truth is `decisive` settles it. Of the numbers, only samples can be tried.
    fn quantified(&mut self, decisive: bool, variable: usize, body: &Node) -> Option<bool> {
        let is_numeric = self.script.sorted.variables[variable] == Sort::Number;
        let values = if is_numeric { self.samples.clone() } else { (0..self.size).map(Value::Individual).collect() };
        let instances = values.into_iter().map(|value| {
            self.instances += usize::from(is_numeric);
            self.variables[variable] = Some(value);
            let may_go_on = (!is_numeric || self.instances <= MAX_INSTANCES) && Instant::now() < self.until;
            may_go_on.then(|| self.truth(body)).flatten()
        });
        decided_by(decisive, instances).filter(|&truth| truth == decisive || !is_numeric)
    }

    fn calculate(&mut self, operator: Operator, operands: &[Node], is_whole: bool) -> Option<BigRational> {
        let left = self.number(&operands[0])?;
        let Some(right) = operands.get(1) else { return Some(-left) };
        let right = self.number(right)?;
        Some(match operator {
            Operator::Add => left + right,
            Operator::Subtract | Operator::Negate => left - right,
            Operator::Multiply => left * right,
            _ if right.is_zero() => {
                self.divides_by_zero = true;
                return None;
            }
            Operator::Divide if is_whole => (left / right).floor(),
            Operator::Divide => left / right,
            Operator::Modulo => &left - (&left / &right).floor() * right,
        })
    }

    fn model(&self) -> Model {
        let sorted = self.script.sorted;
        let mut model = Model { size: self.size, is_of_numbers_only: !sorted.has_individuals(), ..Model::default() };
        for (at, symbol) in sorted.symbols.iter().enumerate() {
            let rows = self.known.range((at, Vec::new())..(at + 1, Vec::new())).map(|((_, row), value)| (row, value));
            let (name, arity) = (symbol.name.clone(), symbol.arguments.len());
            let written = |row: &Vec<Value>| row.iter().map(Value::to_string).collect::<Vec<_>>();
            match (symbol.result, symbol.arguments.contains(&Sort::Number)) {
                (Sort::Truth, false) => {
                    let values = rows.map(|(_, value)| *value == Value::Truth(true)).collect();
                    model.predicates.insert(name, Table { arity, values });
                }
                (Sort::Individual, false) => {
                    let values =
                        rows.map(|(_, value)| if let Value::Individual(one) = value { *one } else { 0 }).collect();
                    model.functions.insert(name, Table { arity, values });
                }
                (Sort::Number, _) if arity == 0 => {
                    model.values.extend(rows.map(|(_, value)| (name.clone(), value.to_string())))
                }
                (Sort::Truth, true) => {
                    let rows: Rows<bool> =
                        rows.map(|(row, value)| (written(row), *value == Value::Truth(true))).collect();
                    model.numeric_predicates.insert(name, rows);
                }
                _ => {
                    _ = model
                        .numeric_functions
                        .insert(name, rows.map(|(row, value)| (written(row), value.to_string())).collect())
                }
            }
        }
        model
    }
}

/// The problem's numerals and the numbers among `values`, or all the integers between them if those are few.
fn samples<'v>(script: Script, values: impl Iterator<Item = &'v Value>) -> Vec<Value> {
    let values = values.filter_map(|value| if let Value::Number(number) = value { Some(number.clone()) } else { None });
    let numerals = script.sorted.numerals.iter().filter_map(|digits| decimal(digits)).chain(values).take(MAX_SAMPLES);
    let mut numbers: Vec<_> =
        numerals.filter(|number| script.numbers == Numbers::Real || number.is_integer()).collect();
    numbers.sort();
    numbers.dedup();
    if let (Numbers::Integer, Some(least), Some(most)) = (script.numbers, numbers.first(), numbers.last())
        && let Some(span) = (most - least).to_usize().filter(|&span| span < MAX_SAMPLES)
    {
        numbers = (0..=span).map(|step| least + BigRational::from_integer(step.into())).collect();
    }
    numbers.into_iter().map(Value::Number).collect()
}

fn decimal(digits: &str) -> Option<BigRational> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    format!("{whole}{fraction}/1{}", "0".repeat(fraction.len())).parse().ok()
}

/// Reads the likes of `(- (/ 2.0 3.0))`, less their parentheses.
fn number(words: &[&str]) -> Option<BigRational> {
    match words {
        [digits] => decimal(digits),
        ["-", rest @ ..] => number(rest).map(|number| -number),
        ["/", above @ .., below] => Some(number(above)? / decimal(below).filter(|below| !below.is_zero())?),
        _ => None,
    }
}

impl Value {
    /// The value of a term in z3's model, if it gives a plain one.
    pub fn of(term: &str, z3: &mut Z3, until: Instant) -> Option<Self> {
        let question = format!("(eval {term} :completion true)");
        let reply = z3.ask(&question, until).ok()?;
        let words: Vec<&str> = reply.split(['(', ')', ' ']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [truth @ ("true" | "false")] => Some(Self::Truth(truth == "true")),
            [individual] if individual.starts_with('e') => individual[1..].parse().ok().map(Self::Individual),
            ["root-obj", ..] => {
                let question = format!("(set-option :pp.decimal true){question}(set-option :pp.decimal false)");
                Some(Self::Irrational(z3.ask(&question, until).ok()?.replace(['(', ')', ' ', '?'], "")))
            }
            _ => number(&words).map(Self::Number),
        }
    }

    /// As SMT-LIB.
    pub fn literal(&self, numbers: Numbers) -> Option<String> {
        match self {
            Self::Truth(value) => Some(value.to_string()),
            Self::Individual(one) => Some(format!("e{one}")),
            Self::Number(number) => {
                let size = match numbers {
                    Numbers::Integer => number.numer().abs().to_string(),
                    Numbers::Real => format!("(/ {}.0 {}.0)", number.numer().abs(), number.denom()),
                };
                Some(if number.is_negative() { format!("(- {size})") } else { size })
            }
            Self::Irrational(_) => None,
        }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truth(value) => value.fmt(out),
            Self::Individual(one) => one.fmt(out),
            Self::Irrational(digits) => write!(out, "{digits}…"),
            Self::Number(number) if number.denom().is_one() => number.fmt(out),
            Self::Number(number) => {
                let ten = BigRational::from_integer(10.into());
                let shifted = std::iter::successors(Some(number.abs()), |number| Some(number * &ten));
                let Some((places, whole)) = shifted.enumerate().take(MAX_PLACES).find(|(_, it)| it.is_integer()) else {
                    return number.fmt(out);
                };
                let digits = format!("{:0>width$}", whole.to_string(), width = places + 1);
                let (whole, fraction) = digits.split_at(digits.len() - places);
                write!(out, "{}{whole}.{fraction}", if number.is_negative() { "-" } else { "" })
            }
        }
    }
}
