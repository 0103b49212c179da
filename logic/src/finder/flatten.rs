//! Rewrites clauses so that every argument is a variable, with as few variables to a clause as it can manage.
//!
//! A clause with `v` variables has `n^v` instances over `n` individuals, so each variable saved is a factor `n`.

use rustc_hash::FxHashMap;

use crate::clause::{
    Cell, InputClause, Literal, Origin, Symbols, arguments, is_ground, is_variable, sorted_set, variables,
};
use crate::syntax::Role;

/// A predicate, or a function as the relation between its arguments and, in the last column, its value.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub columns: usize,
    pub is_function: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FlatLiteral {
    pub positive: bool,
    /// `None` for the equality of two variables.
    pub relation: Option<usize>,
    pub variables: Vec<usize>,
}

pub(super) struct FlatClause {
    pub literals: Vec<FlatLiteral>,
    /// They are numbered from 0.
    pub variables: usize,
    /// `None` for the definition of a new constant, which holds whatever the premises are.
    pub origin: Option<Origin>,
}

pub(super) struct Flat {
    /// One for each symbol, at the symbol's index, and then the new ones.
    pub relations: Vec<Relation>,
    pub clauses: Vec<FlatClause>,
}

pub(super) fn flatten(symbols: &Symbols, clauses: &[&InputClause]) -> Flat {
    let relations = symbols.all.iter().map(|symbol| {
        let is_function = symbol.role == Role::Function;
        Relation { columns: symbol.arity + usize::from(is_function), is_function }
    });
    let flat = Flat { relations: relations.collect(), clauses: Vec::new() };
    let mut flattener = Flattener { flat, constants: FxHashMap::default() };
    clauses.iter().for_each(|clause| flattener.clause(clause));
    flattener.flat
}

struct Flattener<'a> {
    flat: Flat,
    /// A new constant for each ground term: one variable in place of one for each of its parts.
    constants: FxHashMap<&'a [Cell], usize>,
}

/// One clause on its way to being flat.
#[derive(Default)]
struct Draft<'a> {
    literals: Vec<FlatLiteral>,
    /// The variable that stands for a term.
    names: FxHashMap<&'a [Cell], usize>,
    variables: usize,
}

impl Draft<'_> {
    fn fresh(&mut self) -> usize {
        self.variables += 1;
        self.variables - 1
    }

    fn add(&mut self, positive: bool, relation: Option<usize>, variables: Vec<usize>) {
        self.literals.push(FlatLiteral { positive, relation, variables });
    }
}

impl<'a> Flattener<'a> {
    fn clause(&mut self, clause: &'a InputClause) {
        let highest = clause.literals.iter().flat_map(|literal| variables(&literal.atom)).max();
        let mut draft = Draft { variables: highest.map_or(0, |highest| highest + 1), ..Draft::default() };
        // Inequations go first, since they name terms that the other literals may use.
        let names_a_term = |literal: &&Literal| !literal.positive && literal.sides().is_some();
        let (first, later): (Vec<_>, Vec<_>) = clause.literals.iter().partition(names_a_term);
        first.into_iter().chain(later).for_each(|literal| self.literal(literal, &mut draft));
        self.split(draft.literals, Some(clause.origin));
    }

    fn literal(&mut self, literal: &'a Literal, draft: &mut Draft<'a>) {
        let Some((left, right)) = literal.sides() else {
            let row = self.row(&literal.atom, draft);
            return draft.add(literal.positive, Some(literal.head() as usize), row);
        };
        let is_named = |term: &[Cell], draft: &Draft| is_variable(term) || draft.names.contains_key(term);
        let (named, other) = if is_named(left, draft) { (left, right) } else { (right, left) };
        let value = self.name(named, draft);
        if is_named(other, draft) {
            let other = self.name(other, draft);
            draft.add(literal.positive, None, vec![other, value]);
        } else {
            self.equate(literal.positive, other, value, draft);
        }
    }

    /// Adds `term = value`, or its negation.
    fn equate(&mut self, positive: bool, term: &'a [Cell], value: usize, draft: &mut Draft<'a>) {
        let (relation, mut row) = if term.len() > 1 && is_ground(term) {
            (self.constant(term), Vec::new())
        } else {
            (term[0].head as usize, self.row(term, draft))
        };
        row.push(value);
        draft.add(positive, Some(relation), row);
        if !positive {
            draft.names.insert(term, value);
        }
    }

    fn row(&mut self, term: &'a [Cell], draft: &mut Draft<'a>) -> Vec<usize> {
        arguments(term).map(|argument| self.name(argument, draft)).collect()
    }

    fn name(&mut self, term: &'a [Cell], draft: &mut Draft<'a>) -> usize {
        term[0].as_variable().or_else(|| draft.names.get(term).copied()).unwrap_or_else(|| {
            let value = draft.fresh();
            self.equate(false, term, value, draft);
            value
        })
    }

    fn constant(&mut self, term: &'a [Cell]) -> usize {
        if let Some(&known) = self.constants.get(term) {
            return known;
        }
        let mut definition = Draft::default();
        let mut row = self.row(term, &mut definition);
        let constant = self.relation(Relation { columns: 1, is_function: true });
        let value = definition.fresh();
        row.push(value);
        definition.add(false, Some(term[0].head as usize), row);
        definition.add(true, Some(constant), vec![value]);
        self.split(definition.literals, None);
        self.constants.insert(term, constant);
        constant
    }

    fn relation(&mut self, relation: Relation) -> usize {
        self.flat.relations.push(relation);
        self.flat.relations.len() - 1
    }

    /// Cuts `A | B` into `A | s(shared)` and `B | -s(shared)` while both have fewer variables than the whole.
    fn split(&mut self, mut literals: Vec<FlatLiteral>, origin: Option<Origin>) {
        while let Some(near) = smallest_neighbourhood(&literals) {
            let is_near = |literal: &FlatLiteral| literal.variables.iter().all(|one| near.binary_search(one).is_ok());
            let (mut part, mut rest): (Vec<_>, Vec<_>) = literals.into_iter().partition(is_near);
            let mut shared = variables_of(&rest);
            shared.retain(|variable| near.binary_search(variable).is_ok());
            let relation = Some(self.relation(Relation { columns: shared.len(), is_function: false }));
            part.push(FlatLiteral { positive: true, relation, variables: shared.clone() });
            rest.push(FlatLiteral { positive: false, relation, variables: shared });
            self.finish(part, origin);
            literals = rest;
        }
        self.finish(literals, origin);
    }

    fn finish(&mut self, mut literals: Vec<FlatLiteral>, origin: Option<Origin>) {
        let used = variables_of(&literals);
        for variable in literals.iter_mut().flat_map(|literal| &mut literal.variables) {
            *variable = used.partition_point(|other| other < variable);
        }
        self.flat.clauses.push(FlatClause { literals, variables: used.len(), origin });
    }
}

fn variables_of(literals: &[FlatLiteral]) -> Vec<usize> {
    sorted_set(literals.iter().flat_map(|literal| &literal.variables).copied().collect())
}

/// The fewest variables that some variable shares its literals with, itself included, if that is not all.
fn smallest_neighbourhood(literals: &[FlatLiteral]) -> Option<Vec<usize>> {
    let mut neighbours: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for literal in literals {
        literal
            .variables
            .iter()
            .for_each(|&variable| neighbours.entry(variable).or_default().extend(&literal.variables));
    }
    let all = neighbours.len();
    let distinct = neighbours.into_values().map(sorted_set);
    distinct.min_by(|one, other| (one.len(), one).cmp(&(other.len(), other))).filter(|near| near.len() < all)
}
