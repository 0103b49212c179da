//! Random formulas, in vocabularies small enough to try every interpretation.

use fastrand::Rng;
use plkb_logic::{Formula, Problem, Term};

/// Names with their arities.
pub struct Language {
    pub predicates: &'static [(&'static str, usize)],
    pub functions: &'static [(&'static str, usize)],
    pub variables: &'static [&'static str],
    /// In how many of ten atoms the predicate is equality.
    pub equations: u8,
}

const XYZ: &[&str] = &["x", "y", "z"];

pub const SMALL: [Language; 5] = [
    Language {
        predicates: &[("p", 0), ("q", 0), ("r", 0), ("s", 0)],
        functions: &[("a", 0)],
        variables: XYZ,
        equations: 0,
    },
    Language { predicates: &[("p", 1), ("r", 2)], functions: &[("a", 0)], variables: XYZ, equations: 0 },
    Language {
        predicates: &[("p", 1), ("q", 0)],
        functions: &[("a", 0), ("b", 0), ("c", 0)],
        variables: XYZ,
        equations: 5,
    },
    Language { predicates: &[("p", 1)], functions: &[("a", 0), ("b", 0), ("f", 1)], variables: XYZ, equations: 4 },
    Language { predicates: &[], functions: &[("a", 0), ("g", 2)], variables: XYZ, equations: 10 },
];

/// Names that need quotes, or look like variables or quantifiers.
pub const AWKWARD: Language = Language {
    predicates: &[("x", 1), ("all", 0), ("exists", 2), ("two words", 1), ("Läuft", 0), ("", 1), ("$T", 0)],
    functions: &[("y", 0), ("u1", 0), ("7", 0), ("it's \"a\\b\"", 0), ("forall", 1), ("thing", 0), ("猫", 2)],
    variables: &["x", "y", "all", "thing", "X"],
    equations: 3,
};

impl Language {
    pub fn problem(&self, rng: &mut Rng) -> Problem {
        let mut text = |depth| self.formula(rng, depth, &mut Vec::new()).to_string();
        let formulas = [text(4), text(3), text(3), text(2), text(2)];
        crate::problem(&formulas[rng.usize(1..=5)..], Some(&formulas[0]))
    }

    pub fn formula(&self, rng: &mut Rng, depth: u8, bound: &mut Vec<&'static str>) -> Formula {
        let choice = if depth == 0 { 0 } else { rng.u8(0..12) };
        if choice >= 8 {
            let name = *rng.choice(self.variables).unwrap();
            bound.push(name);
            let body = Box::new(self.formula(rng, depth - u8::from(bound.len() > 1), bound));
            bound.pop();
            return if choice < 11 { Formula::All(name.into(), body) } else { Formula::Exists(name.into(), body) };
        } else if choice == 0 {
            return self.atom(rng, bound);
        }
        let width = if rng.u8(0..4) == 0 { 3 } else { 2 };
        let mut part = || self.formula(rng, depth - 1, bound);
        match choice {
            1 | 2 => part().negated(),
            3 => Formula::And((0..width).map(|_| part()).collect()),
            4 => Formula::Or((0..width).map(|_| part()).collect()),
            5 => Formula::Implies(part().into(), part().into()),
            6 => Formula::Iff(part().into(), part().into()),
            _ => Formula::Xor(part().into(), part().into()),
        }
    }

    fn atom(&self, rng: &mut Rng, bound: &[&str]) -> Formula {
        if rng.u8(0..40) == 0 {
            return Formula::Truth(rng.bool());
        } else if rng.u8(0..10) < self.equations {
            return Formula::Equal(self.term(rng, 2, bound), self.term(rng, 2, bound));
        }
        let &(name, arity) = rng.choice(self.predicates).unwrap();
        Formula::Atom(name.into(), (0..arity).map(|_| self.term(rng, 2, bound)).collect())
    }

    fn term(&self, rng: &mut Rng, depth: u8, bound: &[&str]) -> Term {
        if !bound.is_empty() && rng.u8(0..5) < 3 {
            return Term::Variable(rng.choice(bound).unwrap().to_string());
        }
        let allowed: Vec<_> = self.functions.iter().filter(|(_, arity)| depth > 0 || *arity == 0).collect();
        let &(name, arity) = rng.choice(allowed).unwrap();
        Term::Apply(name.into(), (0..arity).map(|_| self.term(rng, depth - 1, bound)).collect())
    }

    /// Short clauses, which take more inferences to refute than nested formulas do.
    pub fn clauses(&self, rng: &mut Rng) -> Problem {
        let clause = |rng: &mut Rng| {
            let literal = |rng: &mut Rng| {
                let bound = &XYZ[..rng.usize(0..=3)];
                let atom = self.atom(rng, bound);
                if rng.bool() { atom.negated() } else { atom }
            };
            Formula::any_of((0..rng.usize(1..=3)).map(|_| literal(rng)).collect()).closed(Formula::All).to_string()
        };
        let premises: Vec<String> = (0..rng.usize(2..7)).map(|_| clause(rng)).collect();
        crate::problem(&premises, Some(&clause(rng)))
    }
}
