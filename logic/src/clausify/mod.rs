//! From formulas to clauses that have a model of a given size exactly when the formulas have one.

mod naming;
mod normal;

use rustc_hash::FxHashMap;

use self::normal::{Junction, Node, Normalizer};
use crate::clause::{ANSWER, Cell, InputClause, Literal, Origin, Symbols};
use crate::clause::{application, renumber, sorted_set, variables, write_substituted};
use crate::syntax::{Problem, Role};

/// A problem as clauses.
pub(crate) struct ClauseForm {
    pub symbols: Symbols,
    pub premises: Vec<InputClause>,
    /// The negation of the conclusion.
    pub denial: Vec<InputClause>,
    /// The conclusion itself.
    pub assumption: Vec<InputClause>,
    /// For a conclusion with free variables: whatever satisfies it is an answer.
    pub question: Vec<InputClause>,
}

impl ClauseForm {
    pub fn of(problem: &Problem) -> Self {
        let mut symbols = Symbols::new();
        let mut normalize = |formula, positive, closure| Normalizer::run(&mut symbols, formula, positive, closure);
        let premises: Vec<_> = problem.premises.iter().map(|one| normalize(one, true, Some(Junction::All))).collect();
        let conclusion = problem.conclusion.as_ref();
        let denial = conclusion.map(|formula| normalize(formula, false, Some(Junction::All)));
        let assumption = conclusion.map(|formula| normalize(formula, true, Some(Junction::Any)));
        let question = conclusion.and_then(|formula| {
            let asked = formula.free_variables().len();
            let atom = application(ANSWER, (0..asked).map(|variable| [Cell::variable(variable)]));
            let answer = Node::Literal(Literal { positive: true, atom });
            (asked > 0).then(|| Node::list(Junction::Any, [normalize(formula, false, None), answer]))
        });

        let mut convert = |node, origin| clauses(node, origin, &mut symbols);
        let premises =
            premises.into_iter().zip(0..).flat_map(|(node, at)| convert(node, Origin::Premise(at))).collect();
        let [denial, assumption, question] =
            [(denial, Origin::Denial), (assumption, Origin::Assumption), (question, Origin::Denial)]
                .map(|(node, origin)| node.map(|node| convert(node, origin)).unwrap_or_default());
        Self { symbols, premises, denial, assumption, question }
    }

    /// The premises' clauses and then `goal`'s.
    pub fn with<'a>(&'a self, goal: &'a [InputClause]) -> Vec<&'a InputClause> {
        self.premises.iter().chain(goal).collect()
    }
}

fn clauses(node: Node, origin: Origin, symbols: &mut Symbols) -> Vec<InputClause> {
    let mut clauses = Vec::new();
    for part in naming::with_names(node, symbols) {
        let mut expander = Expander { symbols, values: FxHashMap::default(), variables: 0 };
        part.free_variables().into_iter().for_each(|variable| expander.bind_universal(variable));
        for mut literals in expander.expand(part) {
            renumber(&mut literals);
            clauses.push(InputClause { literals, origin });
        }
    }
    clauses
}

/// Skolemizes and multiplies out.
struct Expander<'a> {
    symbols: &'a mut Symbols,
    /// What each variable in scope stands for.
    values: FxHashMap<usize, Vec<Cell>>,
    variables: usize,
}

impl Expander<'_> {
    fn expand(&mut self, node: Node) -> Vec<Vec<Literal>> {
        match node {
            Node::Literal(literal) => {
                let mut atom = Vec::with_capacity(literal.atom.len());
                write_substituted(&literal.atom, &mut atom, &|variable, out| out.extend(&self.values[&variable]));
                vec![vec![Literal { atom, ..literal }]]
            }
            Node::List(Junction::All, parts) => parts.into_iter().flat_map(|part| self.expand(part)).collect(),
            Node::List(Junction::Any, parts) => {
                parts.into_iter().fold(vec![Vec::new()], |clauses, part| product(clauses, &self.expand(part)))
            }
            Node::Iff(left, right) => {
                let forth = Node::List(Junction::Any, vec![left.clone().negated(), (*right).clone()]);
                let back = Node::List(Junction::Any, vec![*left, right.negated()]);
                self.expand(Node::List(Junction::All, vec![forth, back]))
            }
            Node::Quantified(Junction::All, variable, body) => {
                self.bind_universal(variable);
                self.expand(*body)
            }
            Node::Quantified(Junction::Any, variable, body) => {
                self.bind_existential(variable, &body);
                self.expand(*body)
            }
        }
    }

    fn bind_universal(&mut self, variable: usize) {
        self.values.insert(variable, vec![Cell::variable(self.variables)]);
        self.variables += 1;
    }

    fn bind_existential(&mut self, variable: usize, body: &Node) {
        let outer = body.free_variables().into_iter().filter(|&free| free != variable);
        let depends = sorted_set(outer.flat_map(|free| variables(&self.values[&free])).collect());
        let head = self.symbols.invent(Role::Function, depends.len());
        self.values.insert(variable, application(head, depends.into_iter().map(|one| [Cell::variable(one)])));
    }
}

fn product(mut left: Vec<Vec<Literal>>, right: &[Vec<Literal>]) -> Vec<Vec<Literal>> {
    // In place where it can be, or a long disjunction would be copied once for each of its literals.
    if let [only] = right {
        left.iter_mut().for_each(|clause| clause.extend_from_slice(only));
        return left;
    }
    left.iter().flat_map(|one| right.iter().map(move |other| [one.as_slice(), other].concat())).collect()
}
