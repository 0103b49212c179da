//! Clauses over numbered symbols: what the prover and the model finder work on.
//!
//! A term is a slice of cells in prefix order, each of which knows the length of the subterm that it starts.
//! Comparing, matching and walking a term are then scans of one piece of memory.

use rustc_hash::FxHashMap;

use crate::syntax::{Formula, Role, Term, is_variable_name, variable_name};

/// The index of a symbol or, when negative, a variable.
pub(crate) type Head = i32;

pub(crate) const EQUAL: Head = 0;
/// The predicate whose arguments record what a conclusion's variables were bound to.
pub(crate) const ANSWER: Head = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub head: Head,
    pub len: u32,
}

impl Cell {
    pub fn variable(number: usize) -> Self {
        Self { head: !(number as Head), len: 1 }
    }

    pub fn as_variable(self) -> Option<usize> {
        (self.head < 0).then_some(!self.head as usize)
    }
}

pub(crate) fn subterm(term: &[Cell], at: usize) -> &[Cell] {
    &term[at..at + term[at].len as usize]
}

pub(crate) fn arguments(term: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    let mut rest = &term[1..];
    std::iter::from_fn(move || {
        let (argument, later) = rest.split_at(rest.first()?.len as usize);
        rest = later;
        Some(argument)
    })
}

pub(crate) fn variables(term: &[Cell]) -> impl Iterator<Item = usize> {
    term.iter().filter_map(|cell| cell.as_variable())
}

pub(crate) fn is_variable(term: &[Cell]) -> bool {
    term[0].head < 0
}

pub(crate) fn is_ground(term: &[Cell]) -> bool {
    variables(term).next().is_none()
}

/// The symbol of each cell of the clauses, with repeats.
pub(crate) fn symbols_in(clauses: &[&InputClause]) -> impl Iterator<Item = Head> {
    let cells = clauses.iter().flat_map(|clause| &clause.literals).flat_map(|literal| &literal.atom);
    cells.map(|cell| cell.head).filter(|&head| head >= 0)
}

/// Each item once, in order.
pub(crate) fn sorted_set<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// Appends `head` with the arguments that `fill` appends.
pub(crate) fn write_application(head: Head, out: &mut Vec<Cell>, fill: impl FnOnce(&mut Vec<Cell>)) {
    let start = out.len();
    out.push(Cell { head, len: 0 });
    fill(out);
    out[start].len = (out.len() - start) as u32;
}

pub(crate) fn application<T: AsRef<[Cell]>>(head: Head, arguments: impl IntoIterator<Item = T>) -> Vec<Cell> {
    let mut term = Vec::new();
    write_application(head, &mut term, |out| arguments.into_iter().for_each(|one| out.extend(one.as_ref())));
    term
}

/// Appends `term` with each variable replaced by what `value` appends for it.
pub(crate) fn write_substituted(term: &[Cell], out: &mut Vec<Cell>, value: &impl Fn(usize, &mut Vec<Cell>)) {
    match term[0].as_variable() {
        Some(variable) => value(variable, out),
        None => write_application(term[0].head, out, |out| {
            arguments(term).for_each(|argument| write_substituted(argument, out, value));
        }),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Literal {
    pub atom: Vec<Cell>,
    pub positive: bool,
}

impl Literal {
    pub fn equation(positive: bool, left: &[Cell], right: &[Cell]) -> Self {
        Self { positive, atom: application(EQUAL, [left, right]) }
    }

    pub fn head(&self) -> Head {
        self.atom[0].head
    }

    /// The two sides, if this is an equation.
    pub fn sides(&self) -> Option<(&[Cell], &[Cell])> {
        (self.head() == EQUAL).then(|| self.atom[1..].split_at(self.atom[1].len as usize))
    }
}

/// Numbers the variables from 0 in the order in which they appear.
pub(crate) fn renumber(literals: &mut [Literal]) {
    let mut seen: Vec<Head> = Vec::new();
    for cell in literals.iter_mut().flat_map(|literal| &mut literal.atom).filter(|cell| cell.head < 0) {
        let number = seen.iter().position(|&head| head == cell.head).unwrap_or_else(|| {
            seen.push(cell.head);
            seen.len() - 1
        });
        *cell = Cell::variable(number);
    }
}

/// The formula that a clause was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Origin {
    Premise(usize),
    /// The conclusion, denied in the hope of proving it.
    Denial,
    /// The conclusion, assumed in the hope of refuting it.
    Assumption,
}

#[derive(Clone, Debug)]
pub(crate) struct InputClause {
    pub literals: Vec<Literal>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub name: String,
    pub role: Role,
    pub arity: usize,
    /// Made up for the clause form: a Skolem function, or the name of a subformula.
    pub invented: bool,
}

/// Every predicate and function of a problem.
#[derive(Clone, Debug)]
pub(crate) struct Symbols {
    pub all: Vec<Symbol>,
    by_name: FxHashMap<String, Head>,
    invented: usize,
}

impl Symbols {
    pub fn new() -> Self {
        let built_in = |name: &str, arity| Symbol { name: name.into(), role: Role::Predicate, arity, invented: true };
        Self { all: vec![built_in("=", 2), built_in("$answer", 0)], by_name: FxHashMap::default(), invented: 0 }
    }

    pub fn get(&self, head: Head) -> &Symbol {
        &self.all[head as usize]
    }

    pub fn intern(&mut self, name: &str, role: Role, arity: usize) -> Head {
        self.by_name
            .get(name)
            .copied()
            .unwrap_or_else(|| self.add(Symbol { name: name.to_owned(), role, arity, invented: false }))
    }

    /// A new symbol. The user's own must all be interned by now, so that its name differs from theirs.
    pub fn invent(&mut self, role: Role, arity: usize) -> Head {
        loop {
            self.invented += 1;
            let name = format!("{}{}", if role == Role::Function { "sk" } else { "def" }, self.invented);
            if !self.by_name.contains_key(&name) {
                return self.add(Symbol { name, role, arity, invented: true });
            }
        }
    }

    /// `name`, lengthened until no symbol has it.
    pub fn unused_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.by_name.contains_key(&name) || is_variable_name(&name) {
            name.push('_');
        }
        name
    }

    fn add(&mut self, symbol: Symbol) -> Head {
        let head = self.all.len() as Head;
        self.by_name.insert(symbol.name.clone(), head);
        self.all.push(symbol);
        head
    }

    pub fn term(&self, term: &[Cell]) -> Term {
        match term[0].as_variable() {
            Some(number) => Term::Variable(variable_name(number)),
            None => Term::Apply(self.get(term[0].head).name.clone(), self.terms(term)),
        }
    }

    /// A clause as a disjunction whose variables are free.
    pub fn formula(&self, literals: &[Literal]) -> Formula {
        let disjunct = |literal: &Literal| {
            let atom = match literal.sides() {
                Some((left, right)) => Formula::Equal(self.term(left), self.term(right)),
                None => Formula::Atom(self.get(literal.head()).name.clone(), self.terms(&literal.atom)),
            };
            if literal.positive { atom } else { atom.negated() }
        };
        Formula::any_of(literals.iter().map(disjunct).collect())
    }

    fn terms(&self, parent: &[Cell]) -> Vec<Term> {
        arguments(parent).map(|argument| self.term(argument)).collect()
    }
}
