//! The tools that store and forget.

use plkb_proto::facts::is_prolog;
use serde_json::{Value, json};

use crate::llm::translate;
use crate::memory::facts;
use crate::proto::{Fact, FactType, ForgetRequest, KeptFact, RememberReply, RememberRequest, Scalar};
use crate::tools::Reply;
use crate::tools::arguments::one_of;
use crate::tools::cut::Cut;
use crate::tools::cut::Part::{self, Rows};
use crate::tools::declare::tools;
use crate::tools::kb::TTL;
use crate::tools::param::any_object;
use crate::{Client, Error, Outcome, Result};

const NOTE_HINT: &str = "This is kept as a note, and nothing enforces it. To have writes refused, say what must never \
    be true: never(no_owner(S)) :- tag(S, service), \\+ relation(_, owns, S).";
const CONFLICT_HINT: &str =
    "The values under conflicts stay beside the new ones. To drop your own, send replace: true.";
const CONFLICT_HINT_WHEN_REPLACING: &str = "The values under conflicts stay beside the new ones, since each came in \
    this batch or is in a layer that is not yours. To keep one value, send only that one.";
const LABEL: &str = "A label to find or forget these by";
const REPLACE: &str = "Drop your old value of the same attribute, metric or key";
const REPLACES: &str = "Handles of facts that go in the same write";
pub(super) const WRITTEN: &[Part] =
    &[Rows("displaced"), Rows("constraints"), Rows("conflicts"), Rows("kept"), Rows("handles")];

tools! {
    toolset Memory;

    /// Store JSON facts in memory, all or none; prolog_assert takes Prolog.
    /// Shapes: {name, attributes?}, {entity,
    /// attribute, value}, {subject, relation, object, probability?}, {entity, metric, value: number}, {entity,
    /// tag}, {key, value}, {statement}, {rule}.
    /// Example: {"facts": [{"entity": "Fjord", "attribute": "plan", "value": "basic"}]}
    Removes "logic_assert" => assert(Assert {
        facts: objects("", any_object()).required(),
        tag: text(LABEL),
        replace: flag(REPLACE),
        replaces: texts(REPLACES),
        ttl: text(TTL),
    }).in_namespace()
        .replies(WRITTEN)
        .when_cut(say_write_is_whole);

    /// Remember something for later sessions: a sentence, kept word for word, or facts.
    /// Example: {"statement": "Fjord pays within 30 days", "tag": "billing"}
    Removes "logic_remember" => remember(Remember {
        statement: text(""),
        facts: objects("As for logic_assert", any_object()),
        tag: text(LABEL),
        replace: flag(REPLACE),
        replaces: texts(REPLACES),
        ttl: text(TTL),
    }).in_namespace().reaches_out()
        .replies(WRITTEN)
        .when_cut(say_write_is_whole)
        .essential("handles:array");

    /// Store a Prolog rule over the facts, replacing your last one of its name. Use never(Why) to have writes
    /// that break it refused. Example: {"rule": "never(negative(E)) :- metric(E, stock, N), N < 0."}
    Removes "logic_constrain" => constrain(Constrain {
        rule: text("Prolog, or plain words").required(),
        tag: text(LABEL),
    }).in_namespace().reaches_out()
        .replies(WRITTEN)
        .when_cut(say_write_is_whole);

    /// Remove facts that no longer hold. Example: {"pattern": "entity:Fjord"}
    Removes "logic_forget" => forget(Forget {
        handles: texts(""),
        pattern: text("entity:NAME, tag:NAME, constraint:NAME, or text that a fact contains"),
    }).in_namespace()
        .replies(WRITTEN)
        .when_cut(say_write_is_whole);
}

async fn assert(client: Client, given: Assert) -> Result<Reply> {
    let facts = facts::from_json(&given.facts, "facts")?;
    let Assert { tag: label, replace, replaces, ttl, .. } = given;
    let stored =
        client.remember(RememberRequest { facts, label, replace, replaces, ttl, ..Default::default() }).await?;
    let done = if client.is_dry_run() { "would be stored" } else { "stored" };
    let message = format!("{} {} {done}.", stored.count, if stored.count == 1 { "fact" } else { "facts" });
    let body = json!({"handles": stored.handles, "count": stored.count, "message": message});
    Ok(facts_reply(body, stored, replace))
}

async fn remember(client: Client, given: Remember) -> Result<Reply> {
    const FALLBACK: &str = "only the statement itself was stored";
    let (mut warnings, mut translation) = (Vec::new(), None);
    one_of!(given: statement, facts)?;
    let facts = if given.statement.is_empty() {
        facts::from_json(&given.facts, "facts")?
    } else {
        let statement = given.statement;
        let mut facts = vec![single(FactType::Statement, &statement)?];
        if let Some(model) = translate::model(&mut warnings, FALLBACK) {
            let found = translate::statement(&client, &model, &statement).await;
            let found = translate::or_fall_back(found, &mut warnings, FALLBACK);
            translation = found.as_deref().map(|found| json!({"facts": facts::all_to_json(found)}));
            facts.extend(found.into_iter().flatten());
        }
        facts
    };
    if given.replace && given.replaces.is_empty() && facts.iter().all(|fact| fact.r#type() == FactType::Statement) {
        let warning = "`<<replace>>` does not apply to a statement, only to an attribute, a metric or a context key. \
                       Remove the old statement with <<logic_forget>>; next time, give its handle in `<<replaces>>`.";
        warnings.push(client.reader().word(warning));
    }
    let statement_alone = (translation.is_some() && facts.len() > 1).then(|| facts[..1].to_vec());
    let Remember { tag: label, replace, replaces, ttl, .. } = given;
    let request = RememberRequest { label, replace, replaces, ttl, ..Default::default() };
    let mut stored = client.remember(RememberRequest { facts, ..request.clone() }).await;
    // Without an answer from the daemon, the facts may have been stored after all.
    if let (Some(statement), Err(refusal)) = (statement_alone, &stored)
        && refusal.outcome() != Outcome::NoDaemon
    {
        let warning = format!("The translated facts were refused ({}), so {FALLBACK}.", refusal.detail);
        stored = client.remember(RememberRequest { facts: statement, ..request }).await;
        warnings.extend(stored.is_ok().then_some(warning));
        translation = None;
    }
    let reply = match stored {
        Ok(stored) => facts_reply(json!({"stored": stored.count, "handles": stored.handles}), stored, replace),
        Err(error) => error.into(),
    };
    Ok(reply.with_any("translation", translation).warn(warnings))
}

async fn constrain(client: Client, given: Constrain) -> Result<Reply> {
    const FALLBACK: &str = "the rule was kept as a note";
    let (rule, mut warnings) = (given.rule, Vec::new());
    let fact = single(FactType::Constraint, &rule)?;
    if !is_prolog(&rule)
        && let Some(model) = translate::model(&mut warnings, FALLBACK)
    {
        let translated = translate::rule(&client, &model, &rule, &given.tag).await;
        if let Some((stored, prolog)) = translate::or_fall_back(translated, &mut warnings, FALLBACK) {
            return Ok(constraint_reply(stored).with_any("translation", json!({"prolog": prolog})));
        }
    }
    let request = RememberRequest { facts: vec![fact], label: given.tag, ..Default::default() };
    let stored = client.remember(request).await.map_err(|mut error| {
        error.argument = "rule".into();
        error
    })?;
    Ok(constraint_reply(stored).with_any("hint", (!is_prolog(&rule)).then_some(NOTE_HINT)).warn(warnings))
}

async fn forget(client: Client, given: Forget) -> Result<Reply> {
    one_of!(given: handles, pattern)?;
    let request = ForgetRequest { caller: None, handles: given.handles, pattern: given.pattern };
    let forgotten = client.forget(request).await?;
    let entry = |kept: &KeptFact| {
        let mut entry = kept.fact.as_ref().map_or_else(|| json!({}), facts::to_json);
        entry["layers"] = json!(kept.layers);
        entry
    };
    let kept: Value = forgotten.kept.iter().map(entry).collect();
    let body = json!({"retracted": forgotten.retracted, "handles": forgotten.handles, "revision": forgotten.revision});
    Ok(Reply::new(body).with_any("kept", kept).warn(forgotten.warnings))
}

/// A fact of a type that has one field, which the tool takes under the same name.
fn single(kind: FactType, text: &str) -> Result<Fact> {
    let fact = Fact::new(kind, vec![Scalar::text(text)]);
    fact.check().map_err(|fault| Error::invalid(format!("{} {}", fault.field, fault.problem)))?;
    Ok(fact)
}

fn facts_reply(body: Value, stored: RememberReply, replacing: bool) -> Reply {
    let hint = (replacing && !stored.conflicts.is_empty()).then_some(CONFLICT_HINT_WHEN_REPLACING);
    with_findings(body, stored).with_any("hint", hint)
}

pub(super) fn say_write_is_whole(_: &mut Value, Cut { key, kept, total, warning, .. }: &mut Cut) {
    if WRITTEN.iter().any(|part| part.key() == key) {
        *warning = Some(format!("Only {kept} of {total} are listed under {key}; the write itself is whole."));
    }
}

/// A rule's text may define several names. The reply's top level describes the enforced one.
fn constraint_reply(stored: RememberReply) -> Reply {
    let all = &stored.constraints;
    let main = all.iter().find(|constraint| constraint.enforced).or(all.first()).cloned().unwrap_or_default();
    let rule = main.fields.first().map(facts::scalar_json);
    let others = (all.len() > 1).then(|| facts::all_to_json(all));
    let body = json!({"handle": main.handle, "name": main.name, "rule": rule, "enforced": main.enforced});
    with_findings(body, stored).with_any("constraints", others)
}

/// Adds what any write can have to report.
pub(super) fn with_findings(body: Value, stored: RememberReply) -> Reply {
    (Reply::new(body).with_any("revision", stored.revision))
        .with_any("replaced", (stored.replaced > 0).then_some(stored.replaced))
        .with_any("displaced", facts::all_to_json(&stored.displaced))
        .with_any("conflicts", facts::all_to_json(&stored.conflicts))
        .with_any("hint", (!stored.conflicts.is_empty()).then_some(CONFLICT_HINT))
        .with_any("violations", stored.violations)
        .warn(stored.warnings)
}
