//! What Prover9's trees mean: which symbols are connectives, which are variables, and what Mace4 adds.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tree::{Kind, Parsed, Tree};
use super::{Calculation, File, Use};
use crate::syntax::file::{Translated, all_different, quantified, variable};
use crate::syntax::{Formula, InputError, Operator, Order, Term, is_numeral, variable_name};

/// What Mace4's arithmetic has built in beyond its operators.
const BUILT_IN: [(&str, usize, &str); 3] = [
    ("abs", 1, "all x ((x >= 0 -> abs(x) = x) & (x < 0 -> abs(x) = 0 - x))"),
    ("min", 2, "all x y ((x <= y -> min(x, y) = x) & (x > y -> min(x, y) = y))"),
    ("max", 2, "all x y ((x >= y -> max(x, y) = x) & (x < y -> max(x, y) = y))"),
];
const DOMAIN_SIZE: &str = "domain_size";

pub(super) struct Translator<'f, 'a> {
    file: &'f File<'a>,
    /// The variables in scope, and whether each was used.
    bound: Vec<(&'a str, bool)>,
    /// Each function with its number of arguments, and where it is first used.
    functions: BTreeMap<(&'a str, usize), Range<usize>>,
    /// How deep the terms that are being made are nested.
    depth: usize,
}

impl<'f, 'a> Translator<'f, 'a> {
    /// The file's formulas, and after them those that its numerals stand for. The numerals may raise its smallest size.
    pub fn run(file: &mut File<'a>) -> Parsed<Vec<Translated>> {
        let mut translator = Translator { file, bound: Vec::new(), functions: BTreeMap::new(), depth: 0 };
        let mut all = Vec::new();
        let mut add = |formulas: Vec<Formula>, is_goal, bytes: &Range<usize>| {
            all.extend(formulas.into_iter().map(|formula| Translated { formula, is_goal, bytes: bytes.clone() }));
        };
        for (purpose, tree) in &file.entries {
            let formulas =
                if *purpose == Use::Distinct { translator.distinct(tree)? } else { vec![translator.formula(tree)?] };
            let closed = formulas.into_iter().map(|formula| translator.closed(formula, &tree.bytes));
            if tree.bytes.start >= file.start {
                add(closed.collect::<Parsed<_>>()?, *purpose == Use::Goal, &tree.bytes);
            }
        }
        if file.contents.has_integers {
            add(translator.ranges()?, false, &(0..0));
            (file.contents.smallest, file.contents.largest) = (None, None);
        } else if file.reading.for_model {
            let numerals = translator.functions.iter().filter(|((name, arity), _)| *arity == 0 && is_numeral(name));
            let numerals: BTreeMap<u64, _> =
                numerals.map(|((name, _), bytes)| (name.parse().unwrap_or(u64::MAX), (*name, bytes))).collect();
            if let Some((&highest, &(_, bytes))) = numerals.last_key_value() {
                if file.contents.largest.is_some_and(|largest| highest >= largest) {
                    return Err(file.error(
                        bytes,
                        "This numeral is outside the domain.",
                        "Its elements count from 0. Raise its size.",
                    ));
                }
                let terms: Vec<Term> = numerals.values().map(|(name, _)| Term::constant(*name)).collect();
                add(all_different(&terms, file.parser.text, bytes)?, false, bytes);
                file.contents.smallest = file.contents.smallest.max(Some(highest.saturating_add(1)));
            }
        }
        Ok(all)
    }

    fn distinct(&mut self, list: &Tree<'a>) -> Parsed<Vec<Formula>> {
        if list.kind != Kind::List {
            return Err(self.file.error(
                &list.bytes,
                "This is not a list.",
                "Write the names that differ as [a, b, c].",
            ));
        }
        Ok(all_different(&self.terms(&list.parts)?, self.file.parser.text, &list.bytes)?)
    }

    fn closed(&self, formula: Formula, bytes: &Range<usize>) -> Parsed<Formula> {
        let free: Vec<String> = formula.free_variables().into_iter().map(str::to_owned).collect();
        self.check_depth(free.len(), bytes)?;
        Ok(free.into_iter().rfold(formula, |body, name| self.quantified(Kind::All, name, body, true)))
    }

    fn check_depth(&self, depth: usize, bytes: &Range<usize>) -> Parsed<()> {
        let limit = self.file.reading.max_nesting;
        if depth > limit {
            Err(InputError::too_deep(self.file.parser.text, bytes.clone(), limit).into())
        } else {
            Ok(())
        }
    }

    /// With Mace4's arithmetic, a variable ranges over the numbers below the domain's size.
    fn quantified(&self, kind: Kind, name: String, body: Formula, is_used: bool) -> Formula {
        let range = (self.file.contents.has_integers && is_used).then(|| self.in_domain(Term::Variable(name.clone())));
        let body = match range {
            Some(range) if kind == Kind::All => Formula::Implies(range.into(), body.into()),
            Some(range) => Formula::And(vec![range, body]),
            None => body,
        };
        quantified(if kind == Kind::All { Formula::All } else { Formula::Exists }, name, body, is_used)
    }

    fn in_domain(&self, term: Term) -> Formula {
        let lower = Formula::Compare(Order::AtLeast, term.clone(), Term::constant("0"));
        Formula::And(vec![lower, Formula::Compare(Order::Less, term, self.domain_size())])
    }

    fn domain_size(&self) -> Term {
        let fixed = self.file.contents.largest.filter(|&size| self.file.contents.smallest == Some(size));
        Term::constant(fixed.map_or(DOMAIN_SIZE.to_owned(), |size| size.to_string()))
    }

    /// With Mace4's arithmetic: the domain's size, and what values each function has.
    fn ranges(&self) -> Parsed<Vec<Formula>> {
        let contents = &self.file.contents;
        let bound = |order, size: u64| Formula::Compare(order, self.domain_size(), Term::constant(size.to_string()));
        let mut formulas = vec![bound(Order::AtLeast, contents.smallest.unwrap_or(2))];
        formulas.extend(contents.largest.map(|largest| bound(Order::AtMost, largest)));
        let is_own = |((name, arity), _): &(&(&str, usize), _)| *arity > 0 || !is_numeral(name);
        for (&(name, arity), bytes) in self.functions.iter().filter(is_own) {
            formulas.push(
                match BUILT_IN
                    .iter()
                    .find(|known| (known.0, known.1) == (name, arity) && self.file.calculation == Calculation::Exact)
                {
                    Some((.., definition)) => crate::syntax::parse(definition, usize::from(u8::MAX))?.formula,
                    None => {
                        let arguments = (0..arity).map(|at| Term::Variable(variable_name(at))).collect();
                        self.closed(self.in_domain(Term::Apply(name.to_owned(), arguments)), bytes)?
                    }
                },
            );
        }
        Ok(formulas)
    }

    /// What the symbol at the top of a tree stands for. A quoted one stands for nothing but itself.
    fn meaning(&self, tree: &Tree<'a>) -> &'a str {
        if tree.kind == Kind::Symbol { self.file.parser.meaning(tree.name) } else { "" }
    }

    fn formula(&mut self, tree: &Tree<'a>) -> Parsed<Formula> {
        let meaning = self.meaning(tree);
        let mut boxed = |part| self.formula(part).map(Box::new);
        Ok(match (meaning, &tree.parts[..]) {
            (_, [body]) if matches!(tree.kind, Kind::All | Kind::Exists) => {
                self.bound.push((tree.name, false));
                let (body, is_used) = (self.formula(body)?, matches!(self.bound.pop(), Some((_, true))));
                self.quantified(tree.kind, variable(tree.name), body, is_used)
            }
            ("$T", []) => Formula::Truth(true),
            ("$F", []) => Formula::Truth(false),
            ("#", [formula, _attributes]) => *boxed(formula)?,
            ("-", [body]) => Formula::Not(boxed(body)?),
            ("->", [left, right]) | ("<-", [right, left]) => Formula::Implies(boxed(left)?, boxed(right)?),
            ("<->", [left, right]) => Formula::Iff(boxed(left)?, boxed(right)?),
            ("⊕", [left, right]) => Formula::Xor(boxed(left)?, boxed(right)?),
            ("&" | "|", parts @ [_, _, ..]) => {
                let parts = parts.iter().map(|part| self.formula(part)).collect::<Parsed<_>>()?;
                if meaning == "&" { Formula::And(parts) } else { Formula::Or(parts) }
            }
            _ => self.atom(tree)?,
        })
    }

    #[inline(never)]
    fn atom(&mut self, tree: &Tree<'a>) -> Parsed<Formula> {
        let is_bound =
            tree.kind == Kind::Symbol && tree.parts.is_empty() && self.bound.iter().any(|(name, _)| *name == tree.name);
        if is_bound || matches!(tree.kind, Kind::List | Kind::OpenList) {
            return Err(self.file.error(
                &tree.bytes,
                "A variable or a list is not a formula.",
                "Put it in a predicate: p(x).",
            ));
        }
        let orders = [Order::Less, Order::AtMost, Order::Greater, Order::AtLeast];
        let order = orders.into_iter().find(|order| self.file.contents.has_integers && order.sign() == tree.name);
        Ok(match (self.meaning(tree), order, &tree.parts[..]) {
            ("=", _, [left, right]) => Formula::Equal(self.term(left)?, self.term(right)?),
            ("!=", _, [left, right]) => Formula::Equal(self.term(left)?, self.term(right)?).negated(),
            (_, Some(order), [left, right]) => Formula::Compare(order, self.term(left)?, self.term(right)?),
            (.., parts) => Formula::Atom(tree.name.to_owned(), self.terms(parts)?),
        })
    }

    fn terms(&mut self, trees: &[Tree<'a>]) -> Parsed<Vec<Term>> {
        trees.iter().map(|tree| self.term(tree)).collect()
    }

    fn term(&mut self, tree: &Tree<'a>) -> Parsed<Term> {
        if tree.kind == Kind::Symbol && tree.parts.is_empty() && self.note_variable(tree.name) {
            return Ok(Term::Variable(variable(tree.name)));
        } else if matches!(tree.kind, Kind::All | Kind::Exists) {
            return Err(self.file.error(
                &tree.bytes,
                "A quantifier stands inside a term.",
                "Move it out of the argument.",
            ));
        }
        let is_list = matches!(tree.kind, Kind::List | Kind::OpenList);
        let is_chain = is_list || (tree.parts.len() > 2 && matches!(self.meaning(tree), "&" | "|"));
        let levels = if is_chain { tree.parts.len() } else { 0 };
        self.depth += levels;
        self.check_depth(self.depth, &tree.bytes)?;
        let mut parts = self.terms(&tree.parts)?;
        self.depth -= levels;
        if is_chain {
            let last = if tree.kind == Kind::List { None } else { parts.pop() };
            let (name, last) = (if is_list { "$cons" } else { tree.name }, last.unwrap_or(Term::constant("$nil")));
            return Ok(parts.into_iter().rfold(last, |tail, head| Term::Apply(name.to_owned(), vec![head, tail])));
        }
        let operator = match (tree.name, parts.len()) {
            _ if self.file.calculation == Calculation::Plain => None,
            (DOMAIN_SIZE, 0) => return Ok(self.domain_size()),
            ("+", 2) => Some(Operator::Add),
            ("--", 2) => Some(Operator::Subtract),
            ("*", 2) => Some(Operator::Multiply),
            ("/", 2) if self.file.calculation == Calculation::Exact => Some(Operator::Divide),
            ("mod", 2) if self.file.calculation == Calculation::Exact => Some(Operator::Modulo),
            ("-", 1) => Some(Operator::Negate),
            _ => None,
        };
        if let Some(operator) = operator {
            let exact = Term::Calculate(operator, parts);
            let is_ring = self.file.calculation == Calculation::Ring;
            return Ok(if is_ring {
                Term::Calculate(Operator::Modulo, vec![exact, self.domain_size()])
            } else {
                exact
            });
        }
        self.functions.entry((tree.name, parts.len())).or_insert_with(|| tree.bytes.clone());
        Ok(Term::Apply(tree.name.to_owned(), parts))
    }

    /// Whether a bare name is a variable here.
    fn note_variable(&mut self, name: &str) -> bool {
        if let Some((_, used)) = self.bound.iter_mut().rfind(|(bound, _)| *bound == name) {
            *used = true;
            return true;
        }
        name.starts_with(|c| {
            if self.file.has_prolog_variables { matches!(c, 'A'..='Z' | '_') } else { matches!(c, 'u'..='z') }
        })
    }
}
