//! Classical first-order logic with equality: a proof, a countermodel, or "unknown".
//!
//! ```
//! use plkb_logic::{Budget, Problem, Verdict, prove};
//! use std::time::Duration;
//!
//! let problem = Problem::parse(&["all x (man(x) -> mortal(x))", "man(socrates)"], Some("mortal(socrates)"), 1000)?;
//! let judgement = prove(&problem, &Budget::new(Duration::from_secs(5)))?;
//! assert_eq!(judgement.verdict, Verdict::Follows);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Text becomes a [`Problem`] in `syntax` and clauses in `clausify`. `prover` looks for a refutation of the
//! clauses and `finder` for a model of them; `search` shares the time between the two, and E where there is one.
//! A problem with numbers goes to `arithmetic` instead, which asks z3.
//!
//! A search watches its own clock and size, but only between steps, and it recurses on terms. A caller that
//! takes formulas from others runs it on a stack of [`STACK_BYTES`], in a process that it can kill.

mod arithmetic;
pub mod axioms;
mod clause;
mod clausify;
pub mod diagram;
mod eprover;
mod finder;
mod model;
mod process;
mod proof;
mod prover;
mod search;
pub mod syntax;

pub use arithmetic::Numbers;
pub use model::{Model, Rows, Table};
pub use proof::{Line, Proof, Rule};
pub use search::{
    Answer, Budget, Conflict, Fault, Judgement, ModelOutcome, ModelSearch, Shortage, Verdict, clause_form, find_models,
    prove,
};
pub use syntax::{Formula, InputError, Problem, Term};

/// Enough stack for the deepest term that a search keeps.
pub const STACK_BYTES: usize = 64 << 20;
