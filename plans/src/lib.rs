//! Best plans: turns a ground model into a mixed-integer program, has CBC solve it, and checks what comes back.
//!
//! It knows nothing of Prolog, gRPC or processes. The caller runs the solver, through [`RunSolver`].

mod cbc;
mod circles;
mod conflict;
mod encode;
mod model;
mod program;
mod search;

pub use cbc::RunSolver;
pub use model::{Model, Place, Value};
pub use program::Limits;
pub use search::{Fault, Number, Outcome, Plan, optimize};
