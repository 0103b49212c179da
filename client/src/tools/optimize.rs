//! The tool for best plans.

use plkb_common::limits::DEFAULT_PLAN_TIMEOUT_MS;
use serde_json::{Value, json};

use super::Reply;
use super::cut::Cut;
use super::cut::Part::Rows;
use super::declare::tools;
use crate::proto::{OptimizeReply, OptimizeRequest};
use crate::{Client, Outcome, Result, values};

tools! {
    toolset Solve;

    /// Find the best roster, placement, order or cut over stored facts, or the constraints that clash. Far quicker
    /// than clpfd. Formulas use #= #=< #\/ #==> all_different/1, and sum(E, Goal), count(F, Goal), maximum(E, Goal).
    /// Example: {"model": "choose(on(P,S), 0..1) :- person(P), shift(S). must(cover(S), sum(on(P,S), person(P)) #= 2)
    /// :- shift(S). prefer(rest, on(ann,1) #= 0, 5). objective(min(sum(C*on(P,S), cost(P,S,C))))."}
    Reads "prolog_optimize" => optimize(Optimize {
        model: text("A domain is Low..High or a list"),
        rule_bases: texts(""),
        limit: size(""),
        timeout_ms: limit("").daemon_default(DEFAULT_PLAN_TIMEOUT_MS),
    }).in_namespace()
        .replies(&[Rows("values"), Rows("unmet"), Rows("conflict")])
        .when_cut(suggest_limit)
        .essential("status:string unmet:array conflict:array");
}

async fn optimize(client: Client, Optimize { model, rule_bases, timeout_ms, .. }: Optimize) -> Result<Reply> {
    Ok(optimize_reply(client.optimize(OptimizeRequest { model, rule_bases, timeout_ms, caller: None }).await?))
}

fn suggest_limit(_: &mut Value, Cut { key, kept, total, warning, .. }: &mut Cut) {
    *warning = Some(format!("Only {kept} are listed under {key}. Pass a limit of {total} or more to get them all."));
}

/// The JSON form of a plan, or of why there is none.
pub fn optimize_reply(found: OptimizeReply) -> Reply {
    let (outcome, body) = match found.status.as_str() {
        "infeasible" => (Outcome::No, json!({"status": found.status, "conflict": found.conflict})),
        "unknown" => (Outcome::Limit, json!({"status": found.status})),
        status => {
            let (objective, values) = (found.objective.as_ref().map(values::json), values::bindings(&found.values));
            (Outcome::Yes, json!({"status": status, "objective": objective, "values": values, "unmet": found.unmet}))
        }
    };
    let bound = found.bound.as_ref().map_or(Value::Null, values::json);
    Reply::new(body).with_any("bound", bound).with_outcome(outcome).warn(found.warnings)
}
