//! Axioms for categories, functors, natural transformations, monoids and groups.

use crate::syntax::{InputError, Term};

/// The names that `axioms` knows.
pub const CONCEPTS: [&str; 5] = ["category", "functor", "natural-transformation", "monoid", "group"];

/// The predicates of a category.
pub(crate) const VOCABULARY: [&str; 6] = ["object", "morphism", "source", "target", "identity", "compose"];

/// `x`, `y` and `z` range over objects, and `u`, `v` and `w` over morphisms.
pub(crate) const CATEGORY: [&str; 6] = [
    "all u (morphism(u) -> exists x source(u, x) & exists y target(u, y)) \
     & all u all x (source(u, x) | target(u, x) -> morphism(u) & object(x))",
    "all u all x all y (source(u, x) & source(u, y) | target(u, x) & target(u, y) -> x = y)",
    "all x (object(x) -> exists u identity(u, x)) & all u all x (identity(u, x) -> source(u, x) & target(u, x))",
    "all u all v all y (target(u, y) & source(v, y) -> exists w compose(v, u, w)) \
     & all u all v all w (compose(v, u, w) -> morphism(w) & exists y (target(u, y) & source(v, y)) \
     & all x (source(u, x) -> source(w, x)) & all z (target(v, z) -> target(w, z)) \
     & all w1 (compose(v, u, w1) -> w1 = w))",
    "all u all v all x (identity(u, x) -> (source(v, x) -> compose(v, u, v)) & (target(v, x) -> compose(u, v, v)))",
    "all u all v all w all v1 all w1 all w2 \
     (compose(v, u, v1) & compose(w, v, w1) -> (compose(w, v1, w2) <-> compose(w1, u, w2)))",
];

/// `#` stands for the functor's name.
const FUNCTOR: [&str; 6] = [
    "all x (object(x) -> object(#(x)))",
    "all u (morphism(u) -> morphism(#(u)))",
    "all u all x (source(u, x) -> source(#(u), #(x)))",
    "all u all y (target(u, y) -> target(#(u), #(y)))",
    "all u all x (identity(u, x) -> identity(#(u), #(x)))",
    "all u all v all w (compose(v, u, w) -> compose(#(v), #(u), #(w)))",
];

const NATURAL_TRANSFORMATION: [&str; 2] = [
    "all x (object(x) -> morphism(alpha(x)) & source(alpha(x), F(x)) & target(alpha(x), G(x)))",
    "all u all x all y (source(u, x) & target(u, y) -> exists w (compose(G(u), alpha(x), w) & compose(alpha(y), F(u), w)))",
];

const MONOID: [&str; 4] = [
    "all x all y exists z mult(x, y, z)",
    "all x all y all u all v (mult(x, y, u) & mult(x, y, v) -> u = v)",
    "all x all y all z all u all v all w (mult(x, y, u) & mult(y, z, v) -> (mult(u, z, w) <-> mult(x, v, w)))",
    "all x (mult(e, x, x) & mult(x, e, x))",
];

const INVERSES: &str = "all x exists y (mult(x, y, e) & mult(y, x, e))";

/// The concept's own spelling, and its closed formulas with those of the concepts that it builds on.
pub fn axioms(concept: &str, functor_name: &str) -> Result<(&'static str, Vec<String>), InputError> {
    let wanted = concept.trim().to_lowercase().replace(['_', ' '], "-");
    let Some(concept) = CONCEPTS.into_iter().find(|known| *known == wanted) else {
        return Err(InputError::argument(
            "No axioms are known for this concept.",
            format!("Use one of: {}.", CONCEPTS.join(", ")),
        ));
    };
    let own = |formulas: &[&str]| formulas.iter().map(|&formula| formula.to_owned()).collect::<Vec<_>>();
    let parts = match concept {
        "category" => vec![own(&CATEGORY)],
        "functor" => vec![own(&CATEGORY), functor(functor_name)?],
        "natural-transformation" => vec![own(&CATEGORY), functor("F")?, functor("G")?, own(&NATURAL_TRANSFORMATION)],
        "monoid" => vec![own(&MONOID)],
        _ => vec![own(&MONOID), own(&[INVERSES])],
    };
    Ok((concept, parts.concat()))
}

fn functor(name: &str) -> Result<Vec<String>, InputError> {
    if VOCABULARY.contains(&name) {
        let message = format!("functor_name cannot be `{name}`, which is a predicate of the axioms.");
        return Err(InputError::argument(message, "Choose another name, such as F."));
    }
    // As a constant, the name gets quotes if it has odd characters or could be one of the axioms' variables.
    let spelling = Term::constant(name).to_string();
    Ok(FUNCTOR.iter().map(|axiom| axiom.replace('#', &spelling)).collect())
}
