//! States "these two paths of a diagram commute" as premises and a conclusion.

use crate::axioms::{CATEGORY, VOCABULARY};
use crate::syntax::{self, ErrorKind, Formula, InputError, MAX_WARNINGS, Role, Statement, Term, Vocabulary};

const GIVEN_FORM: &str = "Composition is a predicate: for \"g after f is h\", write compose(g, f, h).";

/// Two paths from `start` to `end`. Each lists its morphisms in the order applied; an empty one is the identity.
pub struct Diagram<'a> {
    pub paths: [&'a [String]; 2],
    pub start: &'a str,
    pub end: &'a str,
    /// Formulas that are known to hold of the diagram.
    pub given: &'a [String],
    pub with_category_axioms: bool,
}

/// The question as text that [`syntax::Problem::parse`] accepts.
#[derive(Debug)]
pub struct Question {
    pub premises: Vec<String>,
    pub conclusion: String,
    /// Names that the axioms use for predicates, each with what the diagram's object or morphism is called instead.
    pub renamed: Vec<(String, String)>,
    /// About the given formulas.
    pub warnings: Vec<String>,
}

impl Diagram<'_> {
    pub fn question(&self, max_nesting: usize) -> Result<Question, InputError> {
        if self.paths.iter().any(|path| path.is_empty()) && self.start != self.end {
            let message = "An empty path is an identity, so object_start and object_end must be the same.";
            return Err(InputError::argument(
                message,
                "List the morphisms of path_a and path_b, such as [\"f\", \"g\"].",
            ));
        } else if self.names().any(|name| name.trim().is_empty()) {
            return Err(InputError::argument(
                "An object or a morphism has an empty name.",
                "Name each one, such as f or A.",
            ));
        }
        // The conclusion has a quantifier for each composite.
        if self.names().count() > max_nesting {
            let message = format!("The paths have more morphisms than the limit of {max_nesting} (maxNesting).");
            return Err(InputError { kind: ErrorKind::TooDeep, ..InputError::argument(message, "Split the diagram.") });
        }
        // `F(f)` is most useful as a term, but any name must do, also one that would clash as a term.
        let attempt = |as_terms| self.checked(self.spelled(as_terms, max_nesting)?, max_nesting);
        attempt(true).or_else(|_| attempt(false))
    }

    /// Refuses a name that is used in two ways, and adds the warnings. The given formulas are the last premises.
    fn checked(&self, question: Question, max_nesting: usize) -> Result<Question, InputError> {
        let (own, given) = question.premises.split_at(question.premises.len() - self.given.len());
        let (mut vocabulary, mut warnings) = (Vocabulary::default(), Vec::new());
        for text in own.iter().chain([&question.conclusion]) {
            vocabulary.admit(&syntax::parse(text, max_nesting)?, "a formula that states the diagram")?;
        }
        for (at, text) in given.iter().enumerate() {
            let statement = parse_given(at, text, max_nesting)?;
            vocabulary.admit(&statement, &format!("given {at}")).map_err(|error| in_given(at, error))?;
            // An object may well be called X.
            let quoted = respelled(&statement, |name| self.has_name(name).then(|| format!("\"{name}\"")));
            let doubts = parse_given(at, &quoted, max_nesting)?.warnings;
            warnings.extend(doubts.iter().map(|doubt| format!("In given {at}: {doubt}")));
        }
        warnings.truncate(MAX_WARNINGS);
        Ok(Question { warnings, ..question })
    }

    fn has_name(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.paths.into_iter().flatten().map(String::as_str).chain([self.start, self.end])
    }

    fn spelled(&self, as_terms: bool, max_nesting: usize) -> Result<Question, InputError> {
        let term = |name: &str| {
            let read = as_terms.then(|| read_term(name, max_nesting)).flatten();
            read.unwrap_or_else(|| Term::constant(self.usable(name)))
        };
        let (start, end) = (term(self.start), term(self.end));
        let paths = self.paths.map(|path| path.iter().map(|name| term(name)).collect::<Vec<_>>());

        let mut facts = vec![atom("object", [&start]), atom("object", [&end])];
        paths.iter().for_each(|path| facts.extend(shape(path, &start, &end)));
        let axioms = CATEGORY.iter().filter(|_| self.with_category_axioms).map(|&axiom| axiom.to_owned());
        let mut premises: Vec<String> = axioms.collect();
        for fact in facts.iter().map(Formula::to_string) {
            if !premises.contains(&fact) {
                premises.push(fact);
            }
        }
        let constants: Vec<&Term> = paths.iter().flatten().chain([&start, &end]).collect();
        for (at, text) in self.given.iter().enumerate() {
            let given = parse_given(at, text, max_nesting)?;
            let text = respelled(&given, |name| {
                (VOCABULARY.contains(&name) && self.has_name(name)).then(|| self.usable(name))
            });
            premises.push(with_constants(&text, &parse_given(at, &text, max_nesting)?.formula, &constants));
        }

        let mut renamed: Vec<_> = self.names().map(|name| (name.to_owned(), self.usable(name))).collect();
        renamed.retain(|(old, new)| old != new);
        renamed.sort();
        renamed.dedup();
        Ok(Question { premises, conclusion: commutes(&paths, &start).to_string(), renamed, warnings: Vec::new() })
    }

    fn usable(&self, name: &str) -> String {
        let mut usable = name.to_owned();
        while VOCABULARY.contains(&usable.as_str()) || (usable != name && self.has_name(&usable)) {
            usable.push('_');
        }
        usable
    }
}

fn parse_given(at: usize, text: &str, max_nesting: usize) -> Result<Statement<'_>, InputError> {
    syntax::parse(text, max_nesting).map_err(|error| in_given(at, error))
}

fn in_given(at: usize, mut error: InputError) -> InputError {
    if error.kind == ErrorKind::Syntax {
        error.suggestion = format!("{} {GIVEN_FORM}", error.suggestion);
    }
    error.within(&format!("given {at}"))
}

/// The statement's text, with each constant that has a new spelling in that spelling.
fn respelled(statement: &Statement, spelling: impl Fn(&str) -> Option<String>) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for one in statement.uses.iter().filter(|one| one.role == Role::Function && one.arity == 0) {
        let is_plain = one.name.chars().all(char::is_alphanumeric);
        if let Some(new) = spelling(&one.name).filter(|_| is_plain) {
            text = text + &statement.text[copied..one.bytes.start] + &new;
            copied = one.bytes.end;
        }
    }
    text + &statement.text[copied..]
}

/// A name of the form `F(f)` as a term, all of whose leaves are constants.
fn read_term(name: &str, max_nesting: usize) -> Option<Term> {
    match syntax::parse(name, max_nesting).ok()?.formula {
        // `F(g*f)` is a name, since a morphism is no number.
        formula if formula.has_arithmetic() => None,
        Formula::Atom(function, arguments) if !arguments.is_empty() => {
            let mut term = Term::Apply(function, arguments);
            term.fix_variables(&|_| true);
            Some(term)
        }
        _ => None,
    }
}

/// In a given formula, a free `u` is the diagram's morphism `u` if it has one, and not "every u".
fn with_constants(text: &str, formula: &Formula, constants: &[&Term]) -> String {
    let mut fixed = formula.clone();
    fixed.fix_variables(&|name| constants.iter().any(|term| mentions(term, name)));
    if fixed == *formula { text.to_owned() } else { fixed.to_string() }
}

fn mentions(term: &Term, constant: &str) -> bool {
    matches!(term, Term::Apply(name, arguments)
        if (name == constant && arguments.is_empty()) || arguments.iter().any(|inner| mentions(inner, constant)))
}

fn atom<const N: usize>(predicate: &str, arguments: [&Term; N]) -> Formula {
    Formula::Atom(predicate.to_owned(), arguments.into_iter().cloned().collect())
}

/// That the path leads from `start` to `end`, each morphism starting where the one before ends.
fn shape(path: &[Term], start: &Term, end: &Term) -> Vec<Formula> {
    let between = Term::Variable("x".to_owned());
    let meet = |pair: &[Term]| {
        let both = Formula::And(vec![atom("target", [&pair[0], &between]), atom("source", [&pair[1], &between])]);
        Formula::Exists("x".to_owned(), Box::new(both))
    };
    (path.iter().map(|morphism| atom("morphism", [morphism])))
        .chain(path.first().map(|first| atom("source", [first, start])))
        .chain(path.windows(2).map(meet))
        .chain(path.last().map(|last| atom("target", [last, end])))
        .collect()
}

/// That the two paths compose to one morphism.
fn commutes(paths: &[Vec<Term>; 2], start: &Term) -> Formula {
    let mut composites: Vec<String> = Vec::new();
    let mut fresh = || {
        composites.push(format!("w{}", composites.len() + 1));
        Term::Variable(format!("w{}", composites.len()))
    };
    let mut parts = Vec::new();
    let [one, other] = paths.each_ref().map(|path| match path.split_first() {
        Some((first, later)) => later.iter().fold(first.clone(), |so_far, next| {
            let composite = fresh();
            parts.push(atom("compose", [next, &so_far, &composite]));
            composite
        }),
        None => {
            let identity = fresh();
            parts.push(atom("identity", [&identity, start]));
            identity
        }
    });
    parts.push(Formula::Equal(one, other));
    composites.into_iter().rfold(Formula::all_of(parts), |body, name| Formula::Exists(name, Box::new(body)))
}
