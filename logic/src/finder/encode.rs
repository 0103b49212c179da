//! "Is there a model of this size?" as a question for the SAT solver: a variable for each row of each relation.

use std::collections::BTreeMap;
use std::time::Instant;

use cadical::{Callbacks, Solver};

use super::flatten::{Flat, FlatClause, FlatLiteral, Relation};
use crate::clause::{ANSWER, Origin, Symbol, Symbols};
use crate::model::{Model, Table, tuple};
use crate::syntax::Role;

/// What CaDiCaL takes for a clause with its watches, for each literal of one, and for a variable. They allow
/// for the copy that its garbage collector makes.
const CLAUSE_BYTES: f64 = 112.0;
const LITERAL_BYTES: f64 = 8.0;
const VARIABLE_BYTES: f64 = 300.0;
/// Instances written between two looks at the clock.
const BATCH: usize = 2_048;
/// Symmetry is broken on this many function values. Later ones have none left to break.
const MAX_ORDERED: usize = 150;

struct Until(Instant);

impl Callbacks for Until {
    fn terminate(&mut self) -> bool {
        Instant::now() >= self.0
    }
}

pub(super) struct Encoding {
    pub size: usize,
    solver: Solver<Until>,
    /// The variable of each relation's first row.
    first: Vec<i32>,
    /// The clause that is being instantiated, and the values of its variables in the next instance.
    clause: usize,
    values: Vec<usize>,
    /// A variable for each formula that switches its clauses on, where it matters which ones are to blame.
    switches: BTreeMap<Origin, i32>,
}

impl Encoding {
    pub fn bytes(flat: &Flat, size: usize) -> f64 {
        let tuples = |length: usize| (size as f64).powf(length as f64);
        let clause = |clause: &FlatClause| {
            tuples(clause.variables) * (CLAUSE_BYTES + LITERAL_BYTES * clause.literals.len() as f64)
        };
        let relation = |relation: &Relation| {
            let exclusions = if relation.is_function { size as f64 / 2.0 * CLAUSE_BYTES } else { 0.0 };
            tuples(relation.columns) * (VARIABLE_BYTES + exclusions)
        };
        flat.clauses.iter().map(clause).sum::<f64>() + flat.relations.iter().map(relation).sum::<f64>()
    }

    /// The caller has checked `bytes`, so every count here fits.
    pub fn new(flat: &Flat, size: usize, track_blame: bool) -> Self {
        let mut next = 1;
        let mut reserve = |count: usize| {
            next += count as i32;
            next - count as i32
        };
        let first = flat.relations.iter().map(|relation| reserve(size.pow(relation.columns as u32))).collect();
        let mut switches = BTreeMap::new();
        for origin in flat.clauses.iter().filter_map(|clause| clause.origin).filter(|_| track_blame) {
            switches.entry(origin).or_insert_with(|| reserve(1));
        }
        let mut solver = Solver::new();
        solver.reserve(next);
        let mut encoding = Self { size, solver, first, clause: 0, values: Vec::new(), switches };
        encoding.require_functions(flat);
        encoding.break_symmetry(flat);
        encoding
    }

    /// Whether there is a model, or `None` if it must be called again.
    pub fn run(&mut self, flat: &Flat, until: Instant) -> Option<bool> {
        let mut instance = Vec::new();
        while self.clause < flat.clauses.len() {
            for _ in 0..BATCH {
                let Some(clause) = flat.clauses.get(self.clause) else { break };
                self.write_instance(clause, &mut instance);
            }
            if self.clause < flat.clauses.len() && Instant::now() >= until {
                return None;
            }
        }
        self.solver.set_callbacks(Some(Until(until)));
        self.solver.solve_with(self.switches.values().copied())
    }

    fn write_instance(&mut self, clause: &FlatClause, instance: &mut Vec<i32>) {
        self.values.resize(clause.variables, 0);
        instance.clear();
        let mut is_true = false;
        for literal in &clause.literals {
            let mut row = literal.variables.iter().map(|&variable| self.values[variable]);
            match literal.relation {
                Some(relation) => instance.push(self.variable(relation, row) * if literal.positive { 1 } else { -1 }),
                None => is_true |= (row.next() == row.next()) == literal.positive,
            }
        }
        if !is_true {
            let switch = clause.origin.and_then(|origin| self.switches.get(&origin));
            self.solver.add_clause(instance.iter().copied().chain(switch.map(|switch| -switch)));
        }
        let has_next = self.values.iter_mut().any(|value| {
            *value = (*value + 1) % self.size;
            *value > 0
        });
        self.clause += usize::from(!has_next);
    }

    fn variable(&self, relation: usize, row: impl IntoIterator<Item = usize>) -> i32 {
        self.first[relation] + row.into_iter().fold(0, |index, value| index * self.size + value) as i32
    }

    /// Each function has exactly one value for each tuple of arguments.
    fn require_functions(&mut self, flat: &Flat) {
        let size = self.size as i32;
        for (relation, first) in flat.relations.iter().zip(&self.first).filter(|(relation, _)| relation.is_function) {
            for start in (0..size.pow(relation.columns as u32 - 1)).map(|tuple| first + tuple * size) {
                self.solver.add_clause(start..start + size);
                for one in start..start + size {
                    (start..one).for_each(|other| self.solver.add_clause([-one, -other]));
                }
            }
        }
    }

    /// Individuals that nothing has mentioned yet are interchangeable. So, going through the function values in
    /// a fixed order, each may bring in only the next such individual.
    fn break_symmetry(&mut self, flat: &Flat) {
        let mut earlier: Vec<i32> = Vec::new();
        for (mentioned, start) in self.ordered_values(flat) {
            for value in mentioned as i32 + 1..self.size as i32 {
                self.solver.add_clause(earlier.iter().map(|start| start + value - 1).chain([-(start + value)]));
            }
            earlier.push(start);
        }
    }

    /// For each function value in turn: how many individuals the arguments so far mention, and its first variable.
    fn ordered_values(&self, flat: &Flat) -> Vec<(usize, i32)> {
        // Constants that are said to differ come first, which pins them to different individuals outright.
        let mut differences = vec![0_usize; flat.relations.len()];
        let mut is_used = vec![false; flat.relations.len()];
        for clause in &flat.clauses {
            let denies_value = |literal: &FlatLiteral| {
                !literal.positive && literal.relation.is_some_and(|at| flat.relations[at].is_function)
            };
            let is_difference = clause.literals.len() == 2 && clause.literals.iter().all(denies_value);
            for relation in clause.literals.iter().filter_map(|literal| literal.relation) {
                differences[relation] += usize::from(is_difference && clause.variables == 1);
                is_used[relation] = true;
            }
        }
        let mut functions: Vec<usize> =
            (0..is_used.len()).filter(|&at| is_used[at] && flat.relations[at].is_function).collect();
        functions.sort_by_key(|&at| !differences[at]);

        let layer = |mentioned: usize| {
            functions.iter().flat_map(move |&function| {
                let arity = flat.relations[function].columns - 1;
                let tuples = (0..mentioned.pow(arity as u32)).map(move |index| tuple(index, arity, mentioned));
                let new = tuples.filter(move |row| row.iter().max().map_or(0, |largest| largest + 1) == mentioned);
                new.map(move |row| (mentioned, self.variable(function, row.into_iter().chain([0]))))
            })
        };
        (0..self.size - 1).flat_map(layer).take(MAX_ORDERED).collect()
    }

    /// After `run` has said no: the formulas that suffice for that.
    pub fn blamed(&self) -> impl Iterator<Item = Origin> {
        self.switches.iter().filter(|&(_, &switch)| self.solver.failed(switch)).map(|(&origin, _)| origin)
    }

    /// After `run` has said yes: requires the next model to differ in one of the user's own names.
    pub fn exclude_model(&mut self, symbols: &Symbols) {
        let mut differences = Vec::new();
        for (symbol, first) in self.own(symbols) {
            let is_predicate = symbol.role == Role::Predicate;
            for variable in first..first + self.size.pow(symbol.arity as u32 + u32::from(!is_predicate)) as i32 {
                let holds = self.solver.value(variable) == Some(true);
                differences.extend(if holds { Some(-variable) } else { is_predicate.then_some(variable) });
            }
        }
        self.solver.add_clause(differences);
    }

    /// The user's own symbols, each with its first variable.
    fn own<'a>(&self, symbols: &'a Symbols) -> impl Iterator<Item = (&'a Symbol, i32)> {
        let all = symbols.all.iter().zip(self.first.iter().copied());
        all.skip(ANSWER as usize + 1).filter(|(symbol, _)| !symbol.invented)
    }

    /// After `run` has said yes: the model, in the user's own names.
    pub fn model(&self, symbols: &Symbols) -> Model {
        let mut model = Model { size: self.size, ..Model::default() };
        for (symbol, first) in self.own(symbols) {
            let holds = |row: usize| self.solver.value(first + row as i32) == Some(true);
            let (name, arity, tuples) = (symbol.name.clone(), symbol.arity, 0..self.size.pow(symbol.arity as u32));
            if symbol.role == Role::Predicate {
                model.predicates.insert(name, Table { arity, values: tuples.map(holds).collect() });
            } else {
                let value = |tuple| (0..self.size).find(|value| holds(tuple * self.size + value)).unwrap_or(0);
                model.functions.insert(name, Table { arity, values: tuples.map(value).collect() });
            }
        }
        model
    }
}
