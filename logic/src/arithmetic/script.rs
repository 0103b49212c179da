//! Formulas as SMT-LIB. Symbols are `s0`, `s1`…, variables `v0`…, and the individuals of a finite model `e0`….

use super::{Node, Numbers, Operation, Sort, SortedProblem};
use crate::syntax::Operator;

#[derive(Clone, Copy)]
pub(super) struct Script<'a> {
    pub sorted: &'a SortedProblem,
    pub numbers: Numbers,
}

impl Script<'_> {
    /// With no size there may be any number of individuals, even infinitely many, as a proof must allow.
    pub fn declarations(self, size: Option<usize>) -> String {
        let mut out = match size {
            None => "(declare-sort U 0)\n".to_owned(),
            Some(size) => {
                format!("(declare-datatypes ((U 0)) (({})))\n", spaced((0..size).map(|at| format!("(e{at})"))))
            }
        };
        // A remainder of reals by zero, which is not tied to the quotient.
        out += "(declare-fun by_zero (Real) Real)\n";
        let mut named = 0;
        for (at, symbol) in self.sorted.symbols.iter().enumerate() {
            let arguments = spaced(symbol.arguments.iter().map(|&sort| self.sort(sort).to_owned()));
            out += &format!("(declare-fun s{at} ({arguments}) {})\n", self.sort(symbol.result));
            if symbol.arguments.is_empty() && symbol.result == Sort::Individual {
                // Individuals are interchangeable, so each constant needs at most one that is new.
                named += 1;
                if size.is_some_and(|size| named < size) {
                    out += &format!("(assert (or {}))\n", spaced((0..named).map(|one| format!("(= s{at} e{one})"))));
                }
            }
        }
        out
    }

    pub fn sort(self, sort: Sort) -> &'static str {
        match (sort, self.numbers) {
            (Sort::Truth, _) => "Bool",
            (Sort::Individual, _) => "U",
            (Sort::Number, Numbers::Integer) => "Int",
            (Sort::Number, Numbers::Real) => "Real",
        }
    }

    pub fn text(self, node: &Node) -> String {
        let mut out = String::new();
        self.write(node, &mut out);
        out
    }

    fn write(self, node: &Node, out: &mut String) {
        match node {
            Node::Truth(value) => *out += if *value { "true" } else { "false" },
            Node::Numeral(digits) => {
                let digits = digits.trim_start_matches('0');
                *out += if digits.is_empty() || digits.starts_with('.') { "0" } else { "" };
                *out += digits;
                *out += if self.numbers == Numbers::Real && !digits.contains('.') { ".0" } else { "" };
            }
            Node::Variable(variable) => *out += &format!("v{variable}"),
            Node::Symbol(symbol, none) if none.is_empty() => *out += &format!("s{symbol}"),
            Node::Symbol(symbol, arguments) => self.call(&format!("s{symbol}"), arguments, out),
            Node::All(variable, body) | Node::Exists(variable, body) => {
                let word = if matches!(node, Node::All(..)) { "forall" } else { "exists" };
                let head = format!("{word} ((v{variable} {}))", self.sort(self.sorted.variables[*variable]));
                self.call(&head, std::slice::from_ref(body), out);
            }
            Node::Apply(operation, parts) => {
                let head = match operation {
                    Operation::Not => "not",
                    Operation::And => "and",
                    Operation::Or => "or",
                    Operation::Equal => "=",
                    Operation::Compare(order) => order.sign(),
                    Operation::Calculate(operator @ (Operator::Divide | Operator::Modulo)) => {
                        return self.division(*operator, node, parts, out);
                    }
                    Operation::Calculate(operator) => operator.sign(),
                };
                self.call(head, parts, out);
            }
        }
    }

    fn call(self, head: &str, parts: &[Node], out: &mut String) {
        let is_mixed = parts.iter().any(Node::is_fractional);
        *out += "(";
        *out += head;
        for part in parts {
            *out += " ";
            self.operand(part, is_mixed, out);
        }
        *out += ")";
    }

    /// Among integers, what meets a decimal is calculated exactly.
    fn operand(self, node: &Node, is_mixed: bool, out: &mut String) {
        if is_mixed && self.numbers == Numbers::Integer && !node.is_fractional() {
            self.call("to_real", std::slice::from_ref(node), out);
        } else {
            self.write(node, out);
        }
    }

    /// A quotient of integers is rounded down and a remainder has the divisor's sign. z3's own differ below zero.
    fn division(self, operator: Operator, whole: &Node, parts: &[Node], out: &mut String) {
        let is_mixed = whole.is_fractional();
        let is_by_numeral = matches!(&parts[1], Node::Numeral(digits) if digits.contains(|c| matches!(c, '1'..='9')));
        let body = match (operator, is_mixed || self.numbers == Numbers::Real, is_by_numeral) {
            (Operator::Divide, true, _) => "(/ a b)",
            (Operator::Divide, false, true) => "(div a b)",
            (Operator::Divide, false, false) => "(ite (< b 0) (div (- a) (- b)) (div a b))",
            (_, true, true) => "(- a (* b (to_real (to_int (/ a b)))))",
            (_, true, false) => "(ite (= b 0.0) (by_zero a) (- a (* b (to_real (to_int (/ a b))))))",
            (_, false, true) => "(mod a b)",
            (_, false, false) => "(ite (< b 0) (- (mod (- a) (- b))) (mod a b))",
        };
        *out += "(let ((a ";
        self.operand(&parts[0], is_mixed, out);
        *out += ") (b ";
        self.operand(&parts[1], is_mixed, out);
        *out += &format!(")) {body})");
    }
}

pub(super) fn spaced(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts).join(" ")
}
