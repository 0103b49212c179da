//! Evaluates pure rules a set of rows at a time.
//!
//! A [`Host`] keeps the facts and defines [`Group`]s of predicates. The [`Engine`] answers calls of
//! them with the rows, in the order, that a depth-first reading of the rules would give, but joins
//! goals in whichever order is cheapest and ends on recursion. Where it cannot be sure of the same
//! result it stops with [`Stop::Unsupported`], and the host runs the call its own way.
//!
//! | Module | Job |
//! |---|---|
//! | `value`, `number`, `rows`, `relation`, `facts` | data: interned terms, arithmetic, rows, their indexes, the host's facts |
//! | `program`, `modes` | rules, and which arguments a call must bind |
//! | `order`, `plan` | the order in which a body's goals are joined, and the steps that do it |
//! | `join`, `answers`, `aggregate` | running a plan, a predicate and an aggregate |
//! | `recursion` | the methods for recursive groups |
//! | `graph` | searches of plain graphs |

mod aggregate;
mod answers;
mod engine;
mod facts;
pub mod graph;
mod join;
mod modes;
mod number;
mod order;
mod plan;
mod program;
mod recursion;
mod relation;
mod rows;
mod value;

pub use answers::Need;
pub use engine::{Engine, Estimate, Host, Method, Remark, Result, Stop, Work};
pub use facts::FactsId;
pub use number::{Comparison, Expression, Number, Operator};
pub use program::{
    Aggregate, Atom, Definition, Direction, Function, Goal, Group, PredicateId, Recursion, Rule, Slot, Source, Test,
};
pub use rows::Rows;
pub use value::{Term, Terms, Value};
