//! The tools for sessions: lists of premises that the daemon keeps.

use plkb_common::limits::DEFAULT_SESSION_TTL_MINUTES;
use serde_json::{Value, json};

use super::replies::{self, Verbosity};
use super::{Result, inference_limit, prove_request, timeout, tool};
use crate::Outcome;
use crate::proto::{ProveRequest, SessionReply};
use crate::tools::Effect::{Adds, Reads, Removes};
use crate::tools::{Call, Param, Reply, Tool};

pub(super) fn tools() -> Vec<Tool> {
    let id = || Param::text("session_id", "").required();
    let formula = || Param::text("formula", "").required();
    vec![
        tool(
            "create-session",
            Adds,
            "Start a shared list of premises, to ask several questions of. Example: {}",
            [Param::number("ttl_minutes", "After last use").default(DEFAULT_SESSION_TTL_MINUTES)],
            create,
        )
        .not_idempotent(),
        tool(
            "assert-premise",
            Adds,
            "Add a premise to a session. Example: {\"session_id\": \"ID\", \"formula\": \"man(al)\"}",
            [id(), formula()],
            assert,
        )
        .not_idempotent(),
        tool(
            "query-session",
            Reads,
            "As prove, from a session's premises. Example: {\"session_id\": \"ID\", \"goal\": \"man(x)\"}",
            [id(), Param::text("goal", "").required(), inference_limit(), timeout()],
            query,
        ),
        tool(
            "retract-premise",
            Removes,
            "Remove a session's premise. Example: {\"session_id\": \"ID\", \"formula\": \"man(al)\"}",
            [id(), formula()],
            retract,
        )
        .not_idempotent(),
        tool(
            "list-premises",
            Reads,
            "See a session's premises. Example: {\"session_id\": \"ID\"}",
            [id(), Param::limit("limit", "")],
            list,
        ),
        tool(
            "clear-session",
            Removes,
            "Empty a session to start over. Example: {\"session_id\": \"ID\"}",
            [id()],
            clear,
        ),
        tool("delete-session", Removes, "End a session when done. Example: {\"session_id\": \"ID\"}", [id()], delete),
    ]
}

async fn create(Call { client, arguments }: Call) -> Result<Reply> {
    let ttl_minutes = arguments.get("ttl_minutes").and_then(Value::as_f64).unwrap_or_default();
    let SessionReply { session_id, created_at, expires_at, ttl_minutes, active_sessions, warnings, .. } =
        client.create_session(ttl_minutes).await?;
    let ttl_minutes = if ttl_minutes.fract() == 0.0 { json!(ttl_minutes as u64) } else { json!(ttl_minutes) };
    let body = json!({
        "session_id": session_id, "created_at": created_at, "expires_at": expires_at, "ttl_minutes": ttl_minutes,
        "active_sessions": active_sessions,
    });
    Ok(Reply::new(body).warn(warnings))
}

async fn assert(Call { client, arguments }: Call) -> Result<Reply> {
    let session = client.assert_premise(arguments.text("session_id"), arguments.text("formula")).await?;
    Ok(changed(true, session).with_any("formula_added", arguments.text("formula")))
}

async fn query(Call { client, arguments }: Call) -> Result<Reply> {
    let session_id = arguments.text("session_id");
    let request = ProveRequest { session_id: Some(session_id.clone()), ..prove_request(&arguments, "goal") };
    let judged = client.prove(request).await?;
    let (count, verbosity) = (judged.premise_count, Verbosity::of(&arguments));
    Ok(replies::judgement(judged, verbosity).with_any("session_id", session_id).with_any("premise_count", count))
}

async fn retract(Call { client, arguments }: Call) -> Result<Reply> {
    let session = client.retract_premise(arguments.text("session_id"), arguments.text("formula")).await?;
    let message = match session.removed {
        true => "The premise was removed.",
        false => "The session has no such premise. Use list-premises to see what it has.",
    };
    Ok(changed(session.removed, session).with_any("message", message))
}

async fn list(Call { client, arguments }: Call) -> Result<Reply> {
    let SessionReply { session_id, premise_count, mut premises, warnings, .. } =
        client.list_premises(arguments.text("session_id")).await?;
    let limits = &client.config().limits;
    let (rows, mut bytes) = match arguments.whole("limit") {
        0 => (limits.max_reply_rows, limits.max_reply_bytes),
        limit => (limit, u64::MAX),
    };
    let fits = |premise: &&String| bytes.checked_sub(premise.len() as u64).map(|left| bytes = left).is_some();
    premises.truncate(premises.iter().take(rows as usize).take_while(fits).count());
    let body = json!({"session_id": session_id, "premise_count": premise_count, "premises": premises});
    Ok(Reply::new(body).with_any("truncated", premises.len() < premise_count as usize).warn(warnings))
}

async fn clear(Call { client, arguments }: Call) -> Result<Reply> {
    Ok(changed(true, client.clear_session(arguments.text("session_id")).await?))
}

async fn delete(Call { client, arguments }: Call) -> Result<Reply> {
    let session = client.delete_session(arguments.text("session_id")).await?;
    let body =
        json!({"success": true, "message": "The session was deleted.", "active_sessions": session.active_sessions});
    Ok(Reply::new(body).warn(session.warnings))
}

fn changed(success: bool, session: SessionReply) -> Reply {
    let body = json!({"success": success, "session_id": session.session_id, "premise_count": session.premise_count});
    Reply::new(body).with_outcome(Outcome::of(success)).warn(session.warnings)
}
