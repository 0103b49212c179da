//! What Prover9's trees mean: which symbols are connectives, which are variables, and what Mace4 adds.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tree::{Kind, Tree};
use super::{Calculation, File, Use};
use crate::syntax::file::{Translated, all_different, quantified, variable};
use crate::syntax::{Formula, InputError, Operator, Order, Parsed, Term};
use crate::syntax::{excerpt, is_numeral, is_variable_name, use_bound, variable_name};

/// What Mace4's arithmetic has built in beyond its operators.
const BUILT_IN: [(&str, usize, &str); 3] = [
    ("abs", 1, "all x ((x >= 0 -> abs(x) = x) & (x < 0 -> abs(x) = 0 - x))"),
    ("min", 2, "all x y ((x <= y -> min(x, y) = x) & (x > y -> min(x, y) = y))"),
    ("max", 2, "all x y ((x >= y -> max(x, y) = x) & (x < y -> max(x, y) = y))"),
];
const DOMAIN_SIZE: &str = "domain_size";
/// Each doubles the cases of its atom.
const MAX_SIGNED_DIVISIONS: usize = 4;
/// In a larger domain, models that only renumber the elements which no numeral names count as one.
const MAX_NAMED_ELEMENTS: u64 = 100;

pub(super) struct Translator<'f, 'a> {
    file: &'f File<'a>,
    /// The variables in scope, and whether each was used.
    bound: Vec<(&'a str, bool)>,
    /// Each function with its number of arguments, and where it is first used.
    functions: BTreeMap<(&'a str, usize), Range<usize>>,
    /// How deep the terms that are being made are nested.
    depth: usize,
    case: Case,
    /// The first name that may get an argument from outside the domain.
    overrun: Option<&'a str>,
}

/// Mace4's `/` rounds towards zero and ours down, so an atom has a case for each choice of its quotients' signs.
#[derive(Default)]
struct Case {
    /// A bit for each division whose operands may be negative, set if their signs differ.
    choice: usize,
    /// For each of those so far, that its signs are as chosen.
    signs: Vec<Formula>,
    /// That the calculated arguments so far are in the domain.
    ranges: Vec<Formula>,
}

impl<'f, 'a> Translator<'f, 'a> {
    /// The file's formulas, and after them those that its numerals stand for. The numerals may raise its smallest size.
    pub fn run(file: &mut File<'a>) -> Parsed<Vec<Translated>> {
        let mut translator = Translator {
            file,
            bound: Vec::new(),
            functions: BTreeMap::new(),
            depth: 0,
            case: Case::default(),
            overrun: None,
        };
        let mut all = Vec::new();
        let mut add = |formulas: Vec<Formula>, is_goal, bytes: &Range<usize>| {
            all.extend(formulas.into_iter().map(|formula| Translated { formula, is_goal, bytes: bytes.clone() }));
        };
        for (purpose, tree) in &file.entries {
            let formulas =
                if *purpose == Use::Distinct { translator.distinct(tree)? } else { vec![translator.formula(tree)?] };
            let finished = formulas.into_iter().map(|formula| match purpose {
                Use::Conclusion => translator.asked(formula, &tree.bytes),
                _ => translator.closed(formula, &tree.bytes),
            });
            if tree.bytes.start >= file.start {
                add(finished.collect::<Parsed<_>>()?, matches!(purpose, Use::Goal | Use::Conclusion), &tree.bytes);
            }
        }
        if file.contents.has_integers {
            add(translator.ranges()?, false, &(0..0));
            let warning = translator.overrun.map(|name| {
                format!(
                    "An argument of {} may fall outside the domain. Where it does, the equation, comparison or \
                     predicate that has it counts as false.",
                    excerpt(name)
                )
            });
            file.contents.warnings.extend(warning);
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
                let mut terms: Vec<Term> = numerals.values().map(|(name, _)| Term::constant(*name)).collect();
                // Elements with no name are interchangeable, which is quicker but hides all but one of their models.
                let wants_several = file.contents.count.is_some_and(|count| count > 1);
                let named = translator.fixed_size().filter(|&size| wants_several && size <= MAX_NAMED_ELEMENTS);
                let others = (0..named.unwrap_or(0)).filter(|element| !numerals.contains_key(element));
                terms.extend(others.map(|element| Term::constant(element.to_string())));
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
        self.case = Case::default();
        let terms = self.terms(&list.parts)?;
        if !self.case.signs.is_empty() {
            return Err(self.too_many_divisions(list));
        }
        let mut formulas = all_different(&terms, self.file.parser.text, &list.bytes)?;
        formulas.append(&mut self.case.ranges);
        Ok(formulas)
    }

    /// A conclusion with its variables left free, which in our notation only some names can be.
    fn asked(&self, formula: Formula, bytes: &Range<usize>) -> Parsed<Formula> {
        let free = formula.free_variables();
        if let Some(name) = free.iter().find(|name| !is_variable_name(name)).map(|name| excerpt(name)) {
            let advice = format!("Bind it with `all {name}` or `exists {name}`. For a constant, write \"{name}\".");
            return Err(self.file.error(bytes, format!("{name} is a variable in the file's notation."), &advice));
        }
        let ranged = free.into_iter().filter(|_| self.file.contents.has_integers);
        let mut parts: Vec<Formula> = ranged.map(|name| self.in_domain(Term::Variable(name.to_owned()))).collect();
        parts.push(formula);
        Ok(Formula::all_of(parts))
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

    fn fixed_size(&self) -> Option<u64> {
        self.file.contents.largest.filter(|&size| self.file.contents.smallest == Some(size))
    }

    fn domain_size(&self) -> Term {
        Term::constant(self.fixed_size().map_or(DOMAIN_SIZE.to_owned(), |size| size.to_string()))
    }

    /// With Mace4's arithmetic: the domain's size, and what values each function has.
    fn ranges(&self) -> Parsed<Vec<Formula>> {
        let contents = &self.file.contents;
        let bound = |order, size: u64| Formula::Compare(order, self.domain_size(), Term::constant(size.to_string()));
        let mut formulas = vec![bound(Order::AtLeast, contents.smallest.unwrap_or(2))];
        formulas.extend(contents.largest.map(|largest| bound(Order::AtMost, largest)));
        let is_own = |((name, arity), _): &(&(&str, usize), _)| *arity > 0 || !is_numeral(name);
        for (&(name, arity), bytes) in self.functions.iter().filter(is_own) {
            formulas.push(match self.definition(name, arity) {
                Some(definition) => crate::syntax::parse(definition, usize::from(u8::MAX))?.formula,
                None => {
                    let arguments = (0..arity).map(|at| Term::Variable(variable_name(at))).collect();
                    self.closed(self.in_domain(Term::Apply(name.to_owned(), arguments)), bytes)?
                }
            });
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
        let (mut cases, mut count) = (Vec::new(), 1);
        while cases.len() < count {
            self.case = Case { choice: cases.len(), ..Case::default() };
            let relation = self.relation(tree)?;
            let Case { signs, ranges, .. } = std::mem::take(&mut self.case);
            if signs.len() > MAX_SIGNED_DIVISIONS {
                return Err(self.too_many_divisions(tree));
            }
            count = 1 << signs.len();
            cases.push(Formula::all_of(signs.into_iter().chain(ranges).chain([relation]).collect()));
        }
        let atom = Formula::any_of(cases);
        Ok(if self.meaning(tree) == "!=" && tree.parts.len() == 2 { atom.negated() } else { atom })
    }

    fn too_many_divisions(&self, tree: &Tree) -> Box<InputError> {
        let advice = "Give each quotient a name in an equation of its own.";
        self.file.error(&tree.bytes, "This has too many divisions of numbers that may be negative.", advice)
    }

    /// One case of an atom. For `!=`, it is the equation.
    fn relation(&mut self, tree: &Tree<'a>) -> Parsed<Formula> {
        let orders = [Order::Less, Order::AtMost, Order::Greater, Order::AtLeast];
        let order = orders.into_iter().find(|order| self.file.contents.has_integers && order.sign() == tree.name);
        Ok(match (self.meaning(tree), order, &tree.parts[..]) {
            ("=" | "!=", _, [left, right]) => Formula::Equal(self.term(left)?, self.term(right)?),
            (_, Some(order), [left, right]) => Formula::Compare(order, self.term(left)?, self.term(right)?),
            (.., parts) => {
                let arguments = self.terms(parts)?;
                self.confine(tree, &arguments);
                Formula::Atom(tree.name.to_owned(), arguments.into_iter().map(|one| self.as_number(one)).collect())
            }
        })
    }

    /// With Mace4's arithmetic every place holds numbers, which a constant alone does not show.
    fn as_number(&self, argument: Term) -> Term {
        let is_name = matches!(&argument, Term::Apply(name, none) if none.is_empty() && !is_numeral(name));
        if is_name && self.file.contents.has_integers {
            Term::Calculate(Operator::Add, vec![argument, Term::constant("0")])
        } else {
            argument
        }
    }

    /// The formula that defines a function, if it is built in.
    fn definition(&self, name: &str, arity: usize) -> Option<&'static str> {
        let known = BUILT_IN.iter().find(|known| (known.0, known.1) == (name, arity))?;
        (self.file.calculation == Calculation::Exact).then_some(known.2)
    }

    fn is_built_in(&self, name: &str, arity: usize) -> bool {
        self.definition(name, arity).is_some()
    }

    /// A table has no rows outside the domain, so an atom holds only where its arguments are inside.
    fn confine(&mut self, tree: &Tree<'a>, arguments: &[Term]) {
        if !self.file.contents.has_integers || self.is_built_in(tree.name, arguments.len()) {
            return;
        }
        for argument in arguments {
            let is_inside = match argument {
                Term::Apply(name, _) if is_numeral(name) => {
                    name.parse::<u64>().is_ok_and(|number| number < self.file.contents.smallest.unwrap_or(2))
                }
                Term::Apply(name, parts) => name != DOMAIN_SIZE && !self.is_built_in(name, parts.len()),
                Term::Calculate(operator, parts) => *operator == Operator::Modulo && parts[1] == self.domain_size(),
                Term::Variable(_) | Term::Decimal(_) => true,
            };
            if !is_inside {
                let range = self.in_domain(argument.clone());
                self.case.ranges.push(range);
                self.overrun = self.overrun.or((tree.bytes.start >= self.file.start).then_some(tree.name));
            }
        }
    }

    fn may_be_negative(&self, term: &Term) -> bool {
        match term {
            Term::Calculate(Operator::Negate | Operator::Subtract, _) => true,
            Term::Apply(name, parts) if !self.is_built_in(name, parts.len()) => false,
            Term::Calculate(_, parts) | Term::Apply(_, parts) => parts.iter().any(|part| self.may_be_negative(part)),
            Term::Variable(_) | Term::Decimal(_) => false,
        }
    }

    /// The quotient rounded towards zero, in the case at hand.
    #[inline(never)]
    fn truncated(&mut self, dividend: &Term, divisor: &Term) -> Term {
        let is_negative = |term: &Term| Box::new(Formula::Compare(Order::Less, term.clone(), Term::constant("0")));
        let minus = |term| Term::Calculate(Operator::Negate, vec![term]);
        let divided = |dividend| Term::Calculate(Operator::Divide, vec![dividend, divisor.clone()]);
        let at = self.case.signs.len().min(MAX_SIGNED_DIVISIONS);
        if (self.case.choice >> at) & 1 == 0 {
            self.case.signs.push(Formula::Iff(is_negative(dividend), is_negative(divisor)));
            divided(dividend.clone())
        } else {
            self.case.signs.push(Formula::Xor(is_negative(dividend), is_negative(divisor)));
            minus(divided(minus(dividend.clone())))
        }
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
        if operator == Some(Operator::Divide) && parts.iter().any(|part| self.may_be_negative(part)) {
            return Ok(self.truncated(&parts[0], &parts[1]));
        } else if let Some(operator) = operator {
            let exact = Term::Calculate(operator, parts);
            let is_ring = self.file.calculation == Calculation::Ring;
            return Ok(if is_ring {
                Term::Calculate(Operator::Modulo, vec![exact, self.domain_size()])
            } else {
                exact
            });
        }
        self.confine(tree, &parts);
        // `"1"` is not the numeral, so it keeps its quotes.
        let text: &'a str = self.file.parser.text;
        let name =
            if tree.kind == Kind::Quoted && is_numeral(tree.name) { &text[tree.bytes.clone()] } else { tree.name };
        self.functions.entry((name, parts.len())).or_insert_with(|| tree.bytes.clone());
        Ok(Term::Apply(name.to_owned(), parts))
    }

    /// Whether a bare name is a variable here.
    fn note_variable(&mut self, name: &str) -> bool {
        if use_bound(&mut self.bound, name) {
            return true;
        }
        name.starts_with(|c| {
            if self.file.has_prolog_variables { matches!(c, 'A'..='Z' | '_') } else { matches!(c, 'u'..='z') }
        })
    }
}
