//! Which argument places, names and variables hold numbers, and which individuals.
//!
//! Each has a slot. Slots that must hold the same sort are joined, and those that meet arithmetic hold numbers.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Node, Numbers, Operation, Sort, Symbol};
use crate::syntax::{Formula, InputError, Operator, Statement, Term, excerpt, is_numeral};

/// Names that elsewhere have a meaning on numbers.
const FAMILIAR: [&str; 8] = ["abs", "min", "max", "div", "sqrt", "pow", "floor", "round"];

/// An arithmetic problem, with a sort for every name and variable.
#[derive(Clone, Debug)]
pub(crate) struct SortedProblem {
    pub numbers: Numbers,
    /// Whether the other kind of numbers is worth trying: nobody chose, and the formulas make sense with it.
    pub(super) is_kind_open: bool,
    pub(super) symbols: Vec<Symbol>,
    /// The sort of each variable, by its number.
    pub(super) variables: Vec<Sort>,
    /// Closed.
    pub(super) premises: Vec<Node>,
    /// With the variables of `asked` free.
    pub(super) conclusion: Option<Node>,
    pub(super) asked: Vec<(String, usize)>,
    pub(super) numerals: BTreeSet<String>,
    pub(super) has_quantifiers: bool,
    undefined: Vec<String>,
}

/// The number of a statement, and an atom or a comparison in it.
type Place<'a> = (usize, &'a Formula);

/// A constant as an argument. It takes the sort of the place, but does not by itself give the place its own.
struct Argument<'a> {
    constant: usize,
    slot: usize,
    place: Place<'a>,
}

struct Slots<'a> {
    name: &'a str,
    /// Those of its arguments follow.
    result: usize,
    arity: usize,
    is_predicate: bool,
    is_quantified_over: bool,
}

#[derive(Default)]
struct Inference<'a> {
    /// For each slot, another that it was joined to, or itself.
    parents: Vec<usize>,
    /// For a slot that is its own parent: where it was seen to hold numbers.
    numeric: Vec<Option<Place<'a>>>,
    symbols: Vec<Slots<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    variables: Vec<usize>,
    scope: Vec<(&'a str, usize)>,
    arguments: Vec<Argument<'a>>,
    statement: usize,
    numerals: BTreeSet<String>,
    needs_reals: bool,
    fractional_argument: Option<Place<'a>>,
}

impl SortedProblem {
    /// Any statement after the premises is the conclusion. Each name has one role and one number of arguments.
    pub fn of(
        statements: &[(String, Statement)],
        premises: usize,
        chosen: Option<Numbers>,
    ) -> Result<Self, InputError> {
        let mut inference = Inference::default();
        let (mut nodes, mut conclusion, mut asked) = (Vec::new(), None, Vec::new());
        for (at, (_, statement)) in statements.iter().enumerate() {
            inference.statement = at;
            statement.formula.free_variables().into_iter().for_each(|name| _ = inference.bind(name));
            let node = inference.formula(&statement.formula);
            let free = inference.scope.drain(..);
            if at < premises {
                nodes.push(free.fold(node, |body, (_, variable)| Node::All(variable, Box::new(body))));
            } else {
                (conclusion, asked) = (Some(node), free.map(|(name, variable)| (name.to_owned(), variable)).collect());
            }
        }
        inference.settle_constants(statements)?;
        if let (Some(Numbers::Integer), Some((at, atom))) = (chosen, inference.fractional_argument) {
            let message = format!("`{}` has a decimal as an argument, among integers.", excerpt(&atom.to_string()));
            return Err(InputError::argument(message, "Set <<numbers>> to real.").within(&statements[at].0));
        }
        let sorts: Vec<Sort> = (0..inference.parents.len())
            .map(|slot| if inference.seen_numeric(slot).is_some() { Sort::Number } else { Sort::Individual })
            .collect();
        let symbol = |slots: &Slots| Symbol {
            name: slots.name.to_owned(),
            arguments: sorts[slots.result + 1..][..slots.arity].to_vec(),
            result: if slots.is_predicate { Sort::Truth } else { sorts[slots.result] },
        };
        let is_undefined =
            |slots: &&Slots| slots.arity > 0 && !slots.is_quantified_over && FAMILIAR.contains(&slots.name);
        Ok(Self {
            numbers: chosen.unwrap_or(if inference.needs_reals { Numbers::Real } else { Numbers::Integer }),
            is_kind_open: chosen.is_none() && inference.fractional_argument.is_none(),
            symbols: inference.symbols.iter().map(symbol).collect(),
            variables: inference.variables.iter().map(|&slot| sorts[slot]).collect(),
            premises: nodes,
            conclusion,
            asked,
            has_quantifiers: !inference.variables.is_empty(),
            undefined: inference.symbols.iter().filter(is_undefined).map(|slots| slots.name.to_owned()).collect(),
            numerals: inference.numerals,
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let undefined = |name| format!("{name} is not built in: it means only what the premises say of it.");
        self.undefined.iter().map(undefined).chain(self.version_warning())
    }

    /// Beside `3.9`, `3.10` is probably meant as the later version. Prices would all have two decimal places.
    fn version_warning(&self) -> Option<String> {
        let decimals = || self.numerals.iter().filter_map(|numeral| numeral.split_once('.'));
        let with_one_place = BTreeSet::from_iter(decimals().filter(|(_, it)| it.len() == 1).map(|(whole, _)| whole));
        let (whole, fraction) = decimals().find(|(whole, fraction)| {
            matches!(fraction.as_bytes(), [b'1'..=b'9', b'0']) && with_one_place.contains(whole)
        })?;
        let (whole, tenths) = (excerpt(whole), &fraction[..1]);
        Some(format!(
            "{whole}.{fraction} is the number {whole}.{tenths}. If these are versions, write each as a whole number, \
             such as 309 for 3.9 and 310 for 3.10."
        ))
    }

    /// The symbols that name one individual each.
    pub(super) fn individual_constants(&self) -> impl Iterator<Item = usize> {
        let is_one = |symbol: &Symbol| symbol.arguments.is_empty() && symbol.result == Sort::Individual;
        (0..self.symbols.len()).filter(move |&at| is_one(&self.symbols[at]))
    }

    pub(super) fn has_individuals(&self) -> bool {
        let sorts = self.symbols.iter().flat_map(|symbol| symbol.arguments.iter().chain([&symbol.result]));
        sorts.chain(&self.variables).any(|&sort| sort == Sort::Individual)
    }
}

impl<'a> Inference<'a> {
    fn slot(&mut self, numeric: Option<Place<'a>>) -> usize {
        self.parents.push(self.parents.len());
        self.numeric.push(numeric);
        self.parents.len() - 1
    }

    fn root(&mut self, mut slot: usize) -> usize {
        while self.parents[slot] != slot {
            self.parents[slot] = self.parents[self.parents[slot]];
            slot = self.parents[slot];
        }
        slot
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.parents[other] = one;
        self.numeric[one] = self.numeric[one].or(self.numeric[other]);
    }

    fn seen_numeric(&mut self, slot: usize) -> Option<Place<'a>> {
        let root = self.root(slot);
        self.numeric[root]
    }

    fn bind(&mut self, name: &'a str) -> usize {
        let slot = self.slot(None);
        self.scope.push((name, self.variables.len()));
        self.variables.push(slot);
        self.variables.len() - 1
    }

    fn formula(&mut self, formula: &'a Formula) -> Node {
        let place = (self.statement, formula);
        let mut apply = |operation, parts: &[&'a Formula]| {
            Node::Apply(operation, parts.iter().map(|part| self.formula(part)).collect())
        };
        match formula {
            Formula::Truth(value) => Node::Truth(*value),
            Formula::Not(body) => apply(Operation::Not, &[body]),
            Formula::And(parts) => apply(Operation::And, &Vec::from_iter(parts)),
            Formula::Or(parts) => apply(Operation::Or, &Vec::from_iter(parts)),
            Formula::Iff(left, right) => apply(Operation::Equal, &[left, right]),
            Formula::Xor(left, right) => apply(Operation::Equal, &[left, right]).negated(),
            Formula::Implies(left, right) => {
                Node::Apply(Operation::Or, vec![self.formula(left).negated(), self.formula(right)])
            }
            Formula::Atom(name, arguments) => self.application(name, arguments, true, place).0,
            Formula::Equal(left, right) => {
                let ((left, one), (right, other)) = (self.term(left, place), self.term(right, place));
                self.join(one, other);
                Node::Apply(Operation::Equal, vec![left, right])
            }
            Formula::Compare(order, left, right) => self.on_numbers(Operation::Compare(*order), [left, right], place).0,
            Formula::All(name, body) | Formula::Exists(name, body) => {
                let (variable, body) = (self.bind(name), Box::new(self.formula(body)));
                self.scope.pop();
                if matches!(formula, Formula::All(..)) {
                    Node::All(variable, body)
                } else {
                    Node::Exists(variable, body)
                }
            }
        }
    }

    /// The term and its slot.
    fn term(&mut self, term: &'a Term, place: Place<'a>) -> (Node, usize) {
        match term {
            Term::Variable(name) => {
                let &(_, variable) =
                    self.scope.iter().rfind(|(bound, _)| bound == name).expect("free variables are bound");
                (Node::Variable(variable), self.variables[variable])
            }
            Term::Apply(name, arguments) if !arguments.is_empty() || !is_numeral(name) => {
                self.application(name, arguments, false, place)
            }
            Term::Apply(digits, _) | Term::Decimal(digits) => {
                self.needs_reals |= matches!(term, Term::Decimal(_));
                self.numerals.insert(digits.clone());
                (Node::Numeral(digits.clone()), self.slot(Some(place)))
            }
            Term::Calculate(operator, operands) => {
                self.needs_reals |= *operator == Operator::Divide;
                self.on_numbers(Operation::Calculate(*operator), operands, place)
            }
        }
    }

    fn on_numbers(
        &mut self,
        operation: Operation,
        operands: impl IntoIterator<Item = &'a Term>,
        place: Place<'a>,
    ) -> (Node, usize) {
        let operand = |operand| {
            let (node, slot) = self.term(operand, place);
            let root = self.root(slot);
            self.numeric[root].get_or_insert(place);
            node
        };
        (Node::Apply(operation, operands.into_iter().map(operand).collect()), self.slot(Some(place)))
    }

    fn application(
        &mut self,
        name: &'a str,
        arguments: &'a [Term],
        is_predicate: bool,
        place: Place<'a>,
    ) -> (Node, usize) {
        let symbol = *self.by_name.entry(name).or_insert(self.symbols.len());
        if symbol == self.symbols.len() {
            let (result, arity) = (self.parents.len(), arguments.len());
            (0..=arity).for_each(|_| _ = self.slot(None));
            self.symbols.push(Slots { name, result, arity, is_predicate, is_quantified_over: false });
        }
        let result = self.symbols[symbol].result;
        let argument = |(argument, slot)| {
            let (node, own) = self.term(argument, place);
            self.symbols[symbol].is_quantified_over |= matches!(node, Node::Variable(_));
            self.fractional_argument = self.fractional_argument.or(node.is_fractional().then_some(place));
            match &node {
                // Nobody means an individual in `abs(n)`.
                Node::Symbol(constant, none) if none.is_empty() && (is_predicate || !FAMILIAR.contains(&name)) => {
                    self.arguments.push(Argument { constant: *constant, slot, place });
                }
                _ => self.join(slot, own),
            }
            node
        };
        (Node::Symbol(symbol, arguments.iter().zip(result + 1..).map(argument).collect()), result)
    }

    /// One numeric constant in a place of individuals is taken for a slip. Two show that the place holds numbers.
    fn settle_constants(&mut self, statements: &[(String, Statement)]) -> Result<(), InputError> {
        let mut open = std::mem::take(&mut self.arguments);
        loop {
            let (before, mut numeric_in) = (open.len(), FxHashMap::default());
            open.retain(|&Argument { constant, slot, .. }| {
                let own = self.symbols[constant].result;
                let holds_numbers = self.seen_numeric(slot).is_some()
                    || (self.seen_numeric(own).is_some() && *numeric_in.entry(self.root(slot)).or_insert(own) != own);
                if holds_numbers {
                    self.join(own, slot);
                }
                !holds_numbers
            });
            if open.len() == before {
                break;
            }
        }
        for Argument { constant, place, .. } in open {
            if let Some(numeric) = self.seen_numeric(self.symbols[constant].result) {
                return Err(used_both_ways(self.symbols[constant].name, place, numeric, statements));
            }
        }
        Ok(())
    }
}

fn used_both_ways(name: &str, individual: Place, numeric: Place, statements: &[(String, Statement)]) -> InputError {
    let show = |(at, atom): Place| format!("`{}` of {}", excerpt(&atom.to_string()), statements[at].0);
    let (label, statement) = &statements[individual.0.max(numeric.0)];
    let bytes =
        statement.uses.iter().find(|one| one.name == name).map_or(0..statement.text.len(), |one| one.bytes.clone());
    let mut mended = individual.1.clone();
    match &mut mended {
        Formula::Atom(_, arguments) => arguments.iter_mut().for_each(|one| add_zero(one, name, true)),
        Formula::Equal(left, right) | Formula::Compare(_, left, right) => {
            [left, right].into_iter().for_each(|side| add_zero(side, name, false));
        }
        _ => {}
    }
    let (name, mended) = (excerpt(name), excerpt(&mended.to_string()));
    let message = format!("`{name}` is an individual in {}, but a number by {}.", show(individual), show(numeric));
    let advice = format!(
        "If {name} is a number, write `{mended}`: {name} + 0 shows that the place holds numbers. \
         Otherwise rename one of the two, or give the individual a number, as in size({name})."
    );
    InputError::at(statement.text, bytes, message, advice).within(label)
}

/// Writes a constant as `constant + 0` wherever it is an argument.
fn add_zero(term: &mut Term, constant: &str, is_argument: bool) {
    match term {
        Term::Apply(name, _) if is_argument && name.as_str() == constant => {
            *term = Term::Calculate(Operator::Add, vec![Term::constant(constant), Term::constant("0")]);
        }
        Term::Apply(_, arguments) => arguments.iter_mut().for_each(|one| add_zero(one, constant, true)),
        Term::Calculate(_, operands) => operands.iter_mut().for_each(|one| add_zero(one, constant, false)),
        Term::Variable(_) | Term::Decimal(_) => {}
    }
}
