//! From a formula to text that parses back to the same formula.
//!
//! `{:#}` also quotes the constants that the parser would warn of.

use std::fmt::{self, Display, Formatter, Write};

use super::lexer::{is_name_character, quantifier};
use super::{Formula, Operator, Term, is_capital_variable_name, is_numeral, is_variable_name};

impl Display for Formula {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Printer { out, bound: Vec::new() }.formula(self, 0)
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Printer { out, bound: Vec::new() }.term(self)
    }
}

/// How tightly a negation, a quantifier or an atom holds together.
const TIGHTEST: u8 = 5;

struct Printer<'a, 'f> {
    out: &'a mut Formatter<'f>,
    bound: Vec<&'a str>,
}

fn tightness(formula: &Formula) -> u8 {
    match formula {
        Formula::Iff(..) => 0,
        Formula::Implies(..) => 1,
        Formula::Xor(..) => 2,
        Formula::Or(_) => 3,
        Formula::And(_) => 4,
        _ => TIGHTEST,
    }
}

/// Whether a `-` before the formula would be read as part of its first number.
fn would_take_a_sign(formula: &Formula) -> bool {
    match formula {
        Formula::Compare(..) => true,
        Formula::Not(inner) => match &**inner {
            Formula::Equal(Term::Apply(name, _), _) if is_numeral(name) => true,
            equation => matches!(equation, Formula::Equal(..)) && equation.has_arithmetic(),
        },
        _ => false,
    }
}

impl<'a> Printer<'a, '_> {
    fn formula(&mut self, formula: &'a Formula, at_least: u8) -> fmt::Result {
        let own = tightness(formula);
        if own < at_least {
            return self.grouped(formula);
        }
        match formula {
            Formula::Truth(value) => self.out.write_str(if *value { "$T" } else { "$F" }),
            Formula::Atom(name, arguments) => self.application(name, arguments, false),
            Formula::Equal(left, right) => self.equation(left, "=", right),
            Formula::Compare(order, left, right) => self.equation(left, order.sign(), right),
            Formula::Not(body) => match &**body {
                Formula::Equal(left, right) => self.equation(left, "!=", right),
                _ if would_take_a_sign(body) => self.out.write_char('-').and_then(|()| self.grouped(body)),
                _ => self.out.write_char('-').and_then(|()| self.formula(body, TIGHTEST)),
            },
            Formula::And(parts) => self.list(parts, " & ", own),
            Formula::Or(parts) => self.list(parts, " | ", own),
            Formula::Xor(left, right) => self.binary(left, " ⊕ ", right, own),
            Formula::Implies(left, right) => self.binary(left, " -> ", right, own),
            Formula::Iff(left, right) => self.binary(left, " <-> ", right, own),
            Formula::All(name, body) => self.quantified("all", name, body),
            Formula::Exists(name, body) => self.quantified("exists", name, body),
        }
    }

    fn grouped(&mut self, formula: &'a Formula) -> fmt::Result {
        self.out.write_char('(')?;
        self.formula(formula, 0)?;
        self.out.write_char(')')
    }

    fn list(&mut self, parts: &'a [Formula], sign: &str, own: u8) -> fmt::Result {
        for (at, part) in parts.iter().enumerate() {
            self.out.write_str(if at == 0 { "" } else { sign })?;
            self.formula(part, own + 1)?;
        }
        Ok(())
    }

    fn binary(&mut self, left: &'a Formula, sign: &str, right: &'a Formula, own: u8) -> fmt::Result {
        self.formula(left, own + 1)?;
        self.out.write_str(sign)?;
        self.formula(right, own)
    }

    fn quantified(&mut self, word: &str, name: &'a str, body: &'a Formula) -> fmt::Result {
        // A variable that is called like a quantifier would be read as one before a name.
        let group = quantifier(name).is_some()
            || matches!(body, Formula::Equal(..) | Formula::Compare(..))
            || matches!(body, Formula::Atom(head, _) if is_variable_name(head) && body.free_variables().contains(&&**head))
            || matches!(body, Formula::Not(inner) if matches!(**inner, Formula::Equal(..)));
        write!(self.out, "{word} {name} ")?;
        self.bound.push(name);
        if group { self.grouped(body) } else { self.formula(body, TIGHTEST) }?;
        self.bound.pop();
        Ok(())
    }

    fn equation(&mut self, left: &Term, sign: &str, right: &Term) -> fmt::Result {
        self.term(left)?;
        write!(self.out, " {sign} ")?;
        self.term(right)
    }

    fn term(&mut self, term: &Term) -> fmt::Result {
        match term {
            Term::Variable(name) | Term::Decimal(name) => self.out.write_str(name),
            Term::Apply(name, arguments) => {
                let is_doubtful = is_variable_name(name) || (self.out.alternate() && is_capital_variable_name(name));
                self.application(name, arguments, arguments.is_empty() && is_doubtful)
            }
            Term::Calculate(Operator::Negate, operands) => {
                // Without the parentheses, `-a = b` would be a negation.
                let is_bare = matches!(&operands[0], Term::Apply(name, none) if none.is_empty() && is_numeral(name) && name != "0");
                self.out.write_str(if is_bare { "-" } else { "(-" })?;
                self.operand(&operands[0], Operator::Negate.tightness())?;
                self.out.write_str(if is_bare { "" } else { ")" })
            }
            Term::Calculate(operator, operands) => {
                self.operand(&operands[0], operator.tightness())?;
                write!(self.out, " {} ", operator.sign())?;
                self.operand(&operands[1], operator.tightness() + 1)
            }
        }
    }

    fn operand(&mut self, term: &Term, at_least: u8) -> fmt::Result {
        let needs_group = match term {
            Term::Calculate(operator, _) => operator.tightness() < at_least,
            // Before `mod`, a quantifier's word would be a quantifier.
            Term::Variable(name) | Term::Apply(name, _) => quantifier(name).is_some(),
            Term::Decimal(_) => false,
        };
        if !needs_group {
            return self.term(term);
        }
        self.out.write_char('(')?;
        self.term(term)?;
        self.out.write_char(')')
    }

    fn application(&mut self, name: &str, arguments: &[Term], quote: bool) -> fmt::Result {
        if quote || name.is_empty() || !name.chars().all(is_name_character) || self.bound.contains(&name) {
            write!(self.out, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))?;
        } else {
            self.out.write_str(name)?;
        }
        for (at, argument) in arguments.iter().enumerate() {
            self.out.write_str(if at == 0 { "(" } else { ", " })?;
            self.term(argument)?;
        }
        self.out.write_str(if arguments.is_empty() { "" } else { ")" })
    }
}
