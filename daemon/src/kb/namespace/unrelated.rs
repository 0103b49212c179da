//! Takes the warnings about sources and disputes out of a reply that does not depend on them.

use std::collections::HashSet;

use super::{Namespace, disputes};
use crate::clause::Predicate;
use crate::engine::Worker;
use crate::protocol::reply::Reach;
use crate::protocol::{Bind, Request};

impl Namespace {
    /// For a reply that can depend only on these predicates.
    pub fn drop_unrelated(&self, warnings: &mut Vec<String>, depends: &HashSet<Predicate>) {
        let state = self.state();
        let unused = state.sources.values().filter(|source| !depends.iter().any(|it| source.may_give(it)));
        let of_unused: Vec<_> = unused.filter_map(|source| source.warning()).collect();
        warnings.retain(|warning| !of_unused.contains(warning) && !disputes::is_unrelated(warning, depends));
    }

    /// The same for a goal's answer. The worker is asked what the goal depends on only if a warning could go.
    pub(in crate::kb) async fn drop_unrelated_to_goal(
        &self,
        warnings: &mut Vec<String>,
        worker: &mut Worker,
        goal: &str,
        bind: &Bind,
    ) {
        let may_drop = !warnings.is_empty()
            && (warnings.iter().any(|warning| disputes::is_warning(warning))
                || self.state().sources.values().any(|source| source.warning().is_some()));
        // A goal that cannot be read gets its error when it is run.
        if may_drop
            && let Ok(Reach { depends: Some(depends), .. }) =
                worker.ask(&Request::Reach { condition: goal, bind }).await
        {
            self.drop_unrelated(warnings, &depends);
        }
    }
}
