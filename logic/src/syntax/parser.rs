//! From text to a formula, by precedence climbing.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::advice::{self, Wanted};
use super::error::excerpt;
use super::lexer::{self, Kind, Token};
use super::lookahead::Lookahead;
use super::{Formula, InputError, Operator, Parsed, Quantifier, Role, Term};
use super::{is_capital_variable_name, is_numeral, is_variable_name, use_bound};

/// One formula as it was read.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub text: &'a str,
    pub formula: Formula,
    /// What parses but may not be what was meant.
    pub warnings: Vec<String>,
    pub(crate) uses: Vec<Use>,
    /// Whether it has an equation such as `-a = b`.
    negates_bare_equation: bool,
}

impl Statement<'_> {
    /// The names of its predicates and functions, with repeats.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.uses.iter().map(|one| one.name.as_str())
    }

    /// What is harmless in a problem with no arithmetic, and probably a slip in one with it.
    pub(crate) fn arithmetic_warnings(&self) -> Vec<String> {
        let doubts = self.uses.iter().filter_map(|one| match (one.name.as_str(), one.arity) {
            ("mod", 2) => Some("mod(a, b) is a function like any other. For the remainder, write a mod b.".to_owned()),
            (name, 0) if name.starts_with(|c: char| c.is_ascii_digit()) && !is_numeral(name) => {
                let advice = "is a name, not a number. Write digits alone, and * for a product.";
                one.is_bare_constant(self.text).then(|| format!("{} {advice}", excerpt(name)))
            }
            (name, 1..) if self.text[one.bytes.clone()].starts_with(|c: char| c.is_ascii_digit()) => {
                let name = excerpt(name);
                Some(format!("{name}(…) is a function named {name}, not a product. Write * for a product."))
            }
            _ => None,
        });
        let negation =
            "An equation such as -a = b means \"a is not b\". Write a != b for that, or (-a) = b for minus a.";
        doubts.take(1).chain(self.negates_bare_equation.then(|| negation.to_owned())).collect()
    }
}

/// One occurrence of a predicate or a function.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub name: String,
    pub role: Role,
    pub arity: usize,
    pub bytes: Range<usize>,
}

impl Use {
    fn is_bare_constant(&self, text: &str) -> bool {
        self.role == Role::Function && text[self.bytes.clone()] == self.name
    }
}

/// Reads one formula. Neither its parentheses nor its tree may nest deeper than `max_nesting`.
pub fn parse(text: &str, max_nesting: usize) -> Result<Statement<'_>, InputError> {
    let tokens = lexer::tokens(text)?;
    let mut parser = Parser {
        text,
        ahead: Lookahead::new(text, tokens, max_nesting),
        negates_bare_equation: false,
        at: 0,
        max_nesting,
        depth: 0,
        groups: 0,
        bound: Vec::new(),
        quantified: FxHashSet::default(),
        free: Vec::new(),
        uses: Vec::new(),
        warnings: Vec::new(),
    };
    let formula = parser.whole().map_err(|error| *error)?;
    parser.uses.sort_by_key(|one| one.bytes.start);
    parser.warn_of_constants();
    let Parser { warnings, uses, negates_bare_equation, .. } = parser;
    Ok(Statement { text, formula, warnings, uses, negates_bare_equation })
}

/// A tree and its height.
type Tall<T> = (T, usize);

/// From the loosest to the tightest.
const CONNECTIVES: [Kind; 5] = [Kind::Iff, Kind::Implies, Kind::Xor, Kind::Or, Kind::And];

/// For one formula.
const MAX_WARNINGS: usize = 10;

struct Parser<'a> {
    text: &'a str,
    ahead: Lookahead<'a>,
    negates_bare_equation: bool,
    at: usize,
    max_nesting: usize,
    /// Operators known to be above this point. Those still to come on the right show only in the height.
    depth: usize,
    /// Open parentheses that only group.
    groups: usize,
    /// The variables in scope, and whether each was used.
    bound: Vec<(&'a str, bool)>,
    /// Every name that a quantifier has bound so far.
    quantified: FxHashSet<&'a str>,
    free: Vec<&'a str>,
    uses: Vec<Use>,
    warnings: Vec<String>,
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Parsed<Formula> {
        let (formula, _) = self.formula(0)?;
        if self.next().kind == Kind::Period && self.ahead.tokens[self.at + 1].kind == Kind::End {
            self.at += 1;
        }
        self.expect(Kind::End, Wanted::Continuation(None))?;
        Ok(formula)
    }

    /// A formula whose connectives are `CONNECTIVES[loosest]` or tighter.
    fn formula(&mut self, loosest: usize) -> Parsed<Tall<Formula>> {
        let (mut left, mut height) = self.unary()?;
        while let Some(level) = (loosest..CONNECTIVES.len()).find(|&level| CONNECTIVES[level] == self.next().kind) {
            let kind = CONNECTIVES[level];
            let is_list = matches!(kind, Kind::And | Kind::Or);
            let mut rest = Vec::new();
            while self.take(kind) {
                let (right, right_height) = self.below(|parser| parser.formula(level + usize::from(is_list)))?;
                height = height.max(right_height);
                rest.push(right);
            }
            left = join(kind, left, rest);
            height = self.raise(height)?;
        }
        Ok((left, height))
    }

    fn unary(&mut self) -> Parsed<Tall<Formula>> {
        let token = self.next();
        match token.kind {
            Kind::Minus if self.ahead.is_sign(self.at) => self.comparison(),
            Kind::Not | Kind::Minus => {
                self.negates_bare_equation |= token.kind == Kind::Minus && self.ahead.relation(self.at).is_some();
                self.at += 1;
                let (body, height) = self.below(Self::unary)?;
                Ok((body.negated(), self.raise(height)?))
            }
            Kind::All | Kind::Exists => self.quantified(),
            Kind::True | Kind::False => {
                self.at += 1;
                Ok((Formula::Truth(token.kind == Kind::True), 0))
            }
            _ if self.ahead.relation(self.at).is_some() => self.comparison(),
            Kind::Open => self.group(|parser| parser.formula(0)),
            Kind::Name | Kind::Quoted => {
                let ((name, arguments), height) = self.application(Role::Predicate)?;
                Ok((Formula::Atom(name, arguments), height))
            }
            _ => Err(self.unexpected(Wanted::Formula)),
        }
    }

    fn quantified(&mut self) -> Parsed<Tall<Formula>> {
        let quantifier = if self.next().kind == Kind::All { Formula::All } else { Formula::Exists };
        self.at += 1;
        self.bind(quantifier)
    }

    /// A quantifier's variable, any further ones, and what they cover.
    fn bind(&mut self, quantifier: Quantifier) -> Parsed<Tall<Formula>> {
        let name = self.ahead.spelling(self.at);
        if self.next().kind != Kind::Name || name.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(self.unexpected(Wanted::Variable));
        }
        if let Some(error) = self.run_together() {
            return Err(error);
        }
        self.at += 1;
        self.quantified.insert(name);
        self.bound.push((name, false));
        let (body, height) = self.below(|parser| match parser.next().kind {
            Kind::Period => parser.after_dot(),
            _ if parser.ahead.is_further_variable(parser.at) => parser.bind(quantifier),
            _ => parser.unary(),
        })?;
        if let Some((_, false)) = self.bound.pop() {
            self.warn_unused(name);
        }
        Ok((quantifier(name.to_owned(), Box::new(body)), self.raise(height)?))
    }

    /// Notations differ on how far `all x. p(x) -> q` reaches, so that needs parentheses.
    fn after_dot(&mut self) -> Parsed<Tall<Formula>> {
        let dot = self.next();
        self.at += 1;
        let is_delimited = matches!(self.next().kind, Kind::Open | Kind::All | Kind::Exists);
        let body = self.unary()?;
        if !is_delimited && CONNECTIVES.contains(&self.next().kind) {
            return Err(advice::unclear_scope(self.text, dot));
        }
        Ok(body)
    }

    fn comparison(&mut self) -> Parsed<Tall<Formula>> {
        let (left, left_height) = self.term()?;
        let relation = self.next().kind;
        self.at += 1;
        let (right, right_height) = self.term()?;
        let formula = match relation {
            Kind::Order(order) => Formula::Compare(order, left, right),
            Kind::NotEqual => Formula::Equal(left, right).negated(),
            _ => Formula::Equal(left, right),
        };
        Ok((formula, left_height.max(right_height)))
    }

    fn term(&mut self) -> Parsed<Tall<Term>> {
        self.calculation(0)
    }

    /// A term whose operators are at least this tight.
    fn calculation(&mut self, loosest: u8) -> Parsed<Tall<Term>> {
        let (mut left, mut height) = self.operand()?;
        while let Some(operator) = self.ahead.operator(self.at).filter(|operator| operator.tightness() >= loosest) {
            self.warn_of_hyphen();
            self.at += 1;
            let (right, right_height) = self.below(|parser| parser.calculation(operator.tightness() + 1))?;
            left = Term::Calculate(operator, vec![left, right]);
            height = self.raise(height.max(right_height))?;
        }
        Ok((left, height))
    }

    fn operand(&mut self) -> Parsed<Tall<Term>> {
        let name = self.ahead.spelling(self.at);
        match self.next().kind {
            Kind::Open => self.group(Self::term),
            Kind::Minus => {
                self.at += 1;
                let (operand, height) = self.below(Self::operand)?;
                Ok((Term::Calculate(Operator::Negate, vec![operand]), self.raise(height)?))
            }
            Kind::Decimal => {
                self.at += 1;
                Ok((Term::Decimal(name.to_owned()), 0))
            }
            Kind::Name if self.ahead.kind(self.at + 1) != Kind::Open && self.note_variable(name) => {
                self.at += 1;
                Ok((Term::Variable(name.to_owned()), 0))
            }
            Kind::Name | Kind::Quoted => {
                let ((name, arguments), height) = self.application(Role::Function)?;
                Ok((Term::Apply(name, arguments), height))
            }
            _ => Err(self.unexpected(Wanted::Term)),
        }
    }

    fn application(&mut self, role: Role) -> Parsed<Tall<(String, Vec<Term>)>> {
        let head = self.next();
        let name = head.name(self.text).into_owned();
        if head.kind == Kind::Name && self.bound.iter().any(|(bound, _)| *bound == name) {
            return Err(self.second_order(head));
        }
        self.at += 1;
        let open = self.next().start;
        let (mut arguments, mut height) = (Vec::new(), 0);
        if self.take(Kind::Open) {
            while arguments.is_empty() || self.take(Kind::Comma) {
                let (argument, argument_height) = self.below(Self::term)?;
                height = height.max(argument_height + 1);
                arguments.push(argument);
            }
            self.expect(Kind::Close, Wanted::Argument(open))?;
        }
        let bytes = head.start..self.ahead.tokens[self.at - 1].end;
        self.uses.push(Use { name: name.clone(), role, arity: arguments.len(), bytes });
        Ok(((name, arguments), height))
    }

    fn group<T>(&mut self, inside: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let open = self.next().start;
        self.groups = self.raise(self.groups)?;
        self.at += 1;
        let value = inside(self)?;
        self.expect(Kind::Close, Wanted::Continuation(Some(open)))?;
        self.groups -= 1;
        Ok(value)
    }

    fn below<T>(&mut self, operand: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth = self.raise(self.depth)?;
        let value = operand(self);
        self.depth -= 1;
        value
    }

    fn raise(&self, level: usize) -> Parsed<usize> {
        if level < self.max_nesting { Ok(level + 1) } else { Err(self.too_deep()) }
    }

    fn next(&self) -> Token {
        self.ahead.tokens[self.at]
    }

    fn take(&mut self, kind: Kind) -> bool {
        // Not `self.at += usize::from(found)`: in a release build, Rust 1.95 miscompiles a comparison
        // that is both cast and branched on (rust-lang/rust#158206).
        if self.next().kind != kind {
            return false;
        }
        self.at += 1;
        true
    }

    fn expect(&mut self, kind: Kind, wanted: Wanted) -> Parsed<()> {
        if self.take(kind) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    /// Whether a bare name is a variable here.
    fn note_variable(&mut self, name: &'a str) -> bool {
        if use_bound(&mut self.bound, name) {
            return true;
        }
        if is_variable_name(name) && !self.free.contains(&name) {
            self.free.push(name);
            self.warn(format!(
                "{name} is a free variable: a premise holds for every {name}, and a conclusion asks for one. \
                 To bind it, put all that `all {name}` covers in parentheses. For a constant, write \"{name}\"."
            ));
        }
        is_variable_name(name)
    }

    /// In `∀xP(x)`, the name that is next would be the variable `xP`, and `(x)` all that it covers.
    #[inline(never)]
    fn run_together(&self) -> Option<Box<InputError>> {
        let (token, open) = (self.next(), self.ahead.tokens[self.at + 1]);
        let close = self.ahead.closers[self.at + 1].filter(|_| open.start == token.end)?;
        let name = &self.text[token.bytes()];
        let (second, _) = name.char_indices().skip(1).find(|(_, letter)| !letter.is_ascii_digit())?;
        let (variable, rest) = name.split_at(second);
        let is_inside =
            |word: &str| self.ahead.tokens[self.at + 2..close].iter().any(|inner| self.text[inner.bytes()] == *word);
        let is_slip = !is_inside(name) && (rest.starts_with(char::is_uppercase) || is_inside(variable));
        is_slip.then(|| Box::new(advice::run_together(self.text, self.ahead.tokens[self.at - 1], token, second)))
    }

    /// Warns of the constants that were probably meant as variables.
    fn warn_of_constants(&mut self) {
        let mut seen = FxHashSet::default();
        let bare = self.uses.iter().filter(|one| one.is_bare_constant(self.text) && seen.insert(&one.name));
        let doubts = bare.filter_map(|one| {
            let name = || excerpt(&one.name);
            if self.quantified.contains(one.name.as_str()) {
                let name = name();
                return Some(format!(
                    "{name} is a variable in one place and a constant in another, since a quantifier covers only the \
                     one formula after it. Put all that it should cover in parentheses."
                ));
            }
            is_capital_variable_name(&one.name).then(|| {
                let name = name();
                format!(
                    "{name} is a constant, since no quantifier binds it. For a variable, write `all {name} (…)`; \
                     for a constant, \"{name}\"."
                )
            })
        });
        let doubts: Vec<String> = doubts.take(MAX_WARNINGS).collect();
        doubts.into_iter().for_each(|doubt| self.warn(doubt));
    }

    /// `mary-ann` and `2024-01-15` are subtractions, which their writers seldom mean.
    #[inline(never)]
    fn warn_of_hyphen(&mut self) {
        let Some(&[left, minus, right]) = self.ahead.tokens.get(self.at - 1..self.at + 2) else { return };
        let words = [left, right].map(|token| &self.text[token.bytes()]);
        let is_word = |word: &&str| word.chars().all(char::is_alphabetic) && word.chars().count() > 1;
        let is_date = words[0].len() == 4 && words[1].len() == 2 && self.ahead.kind(self.at + 2) == Kind::Minus;
        if minus.kind == Kind::Minus && left.end + 1 == right.start && (words.iter().all(is_word) || is_date) {
            let joined = excerpt(&self.text[left.start..right.end]);
            self.warn(format!("{joined} is a subtraction. Put spaces around the minus, or quotes around a name."));
        }
    }

    #[cold]
    fn warn_unused(&mut self, name: &str) {
        let name = excerpt(name);
        self.warn(format!("The quantifier of {name} binds nothing: it covers only the one formula after it."));
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    #[cold]
    fn unexpected(&self, wanted: Wanted) -> Box<InputError> {
        Box::new(advice::unexpected(self.text, &self.ahead.tokens, self.at, wanted))
    }

    #[cold]
    fn second_order(&self, head: Token) -> Box<InputError> {
        let name = excerpt(&self.text[head.bytes()]);
        let message = format!("{name} is a quantified variable, so it cannot be a predicate or a function.");
        let advice = "Variables stand for individuals only. Give the variable and the predicate different names.";
        Box::new(InputError::at(self.text, head.bytes(), message, advice))
    }

    #[cold]
    fn too_deep(&self) -> Box<InputError> {
        Box::new(InputError::too_deep(self.text, self.next().bytes(), self.max_nesting))
    }
}

fn join(kind: Kind, left: Formula, mut rest: Vec<Formula>) -> Formula {
    let binary = match kind {
        Kind::Iff => Formula::Iff,
        Kind::Implies => Formula::Implies,
        Kind::Xor => Formula::Xor,
        _ => {
            rest.insert(0, left);
            return if kind == Kind::And { Formula::And(rest) } else { Formula::Or(rest) };
        }
    };
    rest.into_iter().fold(left, |left, right| binary(Box::new(left), Box::new(right)))
}
