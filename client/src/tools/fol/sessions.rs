//! The tools for sessions: lists of premises that the daemon keeps.

use plkb_common::limits::{DEFAULT_SEARCH_TIMEOUT_MS, DEFAULT_SESSION_TTL_MINUTES};
use serde_json::json;

use super::replies::{self, NUMBERS, Result, VERBOSITIES, Verbosity};
use crate::proto::{ProveRequest, SessionReply};
use crate::tools::Reply;
use crate::tools::cut::Part::Rows;
use crate::tools::declare::tools;
use crate::{Client, Outcome};

tools! {
    toolset Fol, through replies::tool;

    /// Start a list of premises for several proofs. It is not a session: layer.
    /// Example: {}
    Adds "create-session" => create(CreateSession {
        ttl_minutes: number("After last use").default(DEFAULT_SESSION_TTL_MINUTES),
    }).not_idempotent();

    /// Add a formula to the premises of create-session; it is not stored as a fact.
    /// Example: {"session_id": "ID", "formula": "man(al)"}
    Adds "assert-premise" => assert(AssertPremise { session_id: text("").required(), formula: text("").required() })
        .not_idempotent();

    /// As prove, from a session's premises. Example: {"session_id": "ID", "goal": "man(x)"}
    Reads "query-session" => query(QuerySession {
        session_id: text("").required(),
        goal: text("").required(),
        numbers: choice("", NUMBERS),
        inference_limit: limit(""),
        timeout_ms: limit("").daemon_default(DEFAULT_SEARCH_TIMEOUT_MS),
        verbosity: choice("", VERBOSITIES),
    });

    /// Remove a session's premise. Example: {"session_id": "ID", "formula": "man(al)"}
    Removes "retract-premise" => retract(RetractPremise {
        session_id: text("").required(),
        formula: text("").required(),
    }).not_idempotent();

    /// See a session's premises. Example: {"session_id": "ID"}
    Reads "list-premises" => list(ListPremises { session_id: text("").required(), limit: size("") })
        .replies(&[Rows("premises")]);

    /// Empty a session to start over. Example: {"session_id": "ID"}
    Removes "clear-session" => clear(ClearSession { session_id: text("").required() });

    /// End a session when done. Example: {"session_id": "ID"}
    Removes "delete-session" => delete(DeleteSession { session_id: text("").required() });
}

async fn create(client: Client, given: CreateSession) -> Result<Reply> {
    let SessionReply { session_id, created_at, expires_at, ttl_minutes, active_sessions, warnings, .. } =
        client.create_session(given.ttl_minutes).await?;
    let ttl_minutes = if ttl_minutes.fract() == 0.0 { json!(ttl_minutes as u64) } else { json!(ttl_minutes) };
    let body = json!({
        "session_id": session_id, "created_at": created_at, "expires_at": expires_at, "ttl_minutes": ttl_minutes,
        "active_sessions": active_sessions,
    });
    Ok(Reply::new(body).warn(warnings))
}

async fn assert(client: Client, given: AssertPremise) -> Result<Reply> {
    let session = client.assert_premise(given.session_id, given.formula.clone()).await?;
    Ok(changed(true, session).with_any("formula_added", given.formula))
}

async fn query(client: Client, given: QuerySession) -> Result<Reply> {
    let QuerySession { session_id, goal: conclusion, numbers, inference_limit, timeout_ms, verbosity } = given;
    let verbosity = Verbosity::named(&verbosity);
    let detailed = verbosity == Verbosity::Detailed;
    let numbers = replies::numbers_named(&numbers);
    let request = ProveRequest { conclusion, numbers, inference_limit, timeout_ms, detailed, ..Default::default() };
    let judged = client.prove(ProveRequest { session_id: Some(session_id.clone()), ..request }).await?;
    let count = judged.premise_count;
    Ok(replies::judgement(judged, verbosity).with_any("session_id", session_id).with_any("premise_count", count))
}

async fn retract(client: Client, given: RetractPremise) -> Result<Reply> {
    let session = client.retract_premise(given.session_id, given.formula).await?;
    let message = match session.removed {
        true => "The premise was removed.",
        false => "The session has no such premise. Use list-premises to see what it has.",
    };
    Ok(changed(session.removed, session).with_any("message", message))
}

async fn list(client: Client, given: ListPremises) -> Result<Reply> {
    let SessionReply { session_id, premise_count, premises, warnings, .. } =
        client.list_premises(given.session_id).await?;
    let body = json!({"session_id": session_id, "premise_count": premise_count, "premises": premises});
    Ok(Reply::new(body).warn(warnings))
}

async fn clear(client: Client, given: ClearSession) -> Result<Reply> {
    Ok(changed(true, client.clear_session(given.session_id).await?))
}

async fn delete(client: Client, given: DeleteSession) -> Result<Reply> {
    let session = client.delete_session(given.session_id).await?;
    let body =
        json!({"success": true, "message": "The session was deleted.", "active_sessions": session.active_sessions});
    Ok(Reply::new(body).warn(session.warnings))
}

fn changed(success: bool, session: SessionReply) -> Reply {
    let body = json!({"success": success, "session_id": session.session_id, "premise_count": session.premise_count});
    Reply::new(body).with_outcome(Outcome::of(success)).warn(session.warnings)
}
