//! The answers of the knowledge base's predicates, as facts for a one-off program.

use std::time::Duration;

use indexmap::IndexSet;

use crate::error::{Code, Error, Result};
use crate::kb::read::prepare_reading;
use crate::kb::{Caller, Kb};
use crate::protocol::reply::Answers;
use crate::protocol::request::Part;
use crate::protocol::{Bind, Request};

/// All are from one revision. Also returns the warnings.
pub async fn answers(
    kb: &Kb,
    caller: &Caller,
    predicates: &[String],
    time: Duration,
) -> Result<(Vec<Part>, Vec<String>)> {
    if predicates.is_empty() {
        return Ok(Default::default());
    }
    let namespace = kb.namespace(&caller.namespace).await;
    let mut reading = prepare_reading(&namespace, caller, None).await?;
    let (mut parts, mut goals) = (Vec::new(), Vec::new());
    for predicate in IndexSet::<_>::from_iter(predicates.iter().map(|it| it.trim())) {
        kb.check_term("using", predicate)?;
        let found = reading.worker.start(&Request::Answers { predicate }, time).await?.reply().await;
        let Answers { text, goal, warnings } = found.map_err(|error| match error.code {
            // To a caller of programs, that code means a rule base that cannot be saved.
            Code::SyntaxError => {
                Error::invalid_argument("using", &error.detail).hint("Write Name/Arity, as in imports/2.")
            }
            _ => error.argument("using"),
        })?;
        parts.push(Part { name: Some(format!("using {predicate}")), text });
        reading.warnings.extend(warnings);
        goals.push(goal);
    }
    reading.narrow_warnings(&namespace, &goals.join(", "), &Bind::default()).await;
    Ok((parts, reading.warnings))
}
