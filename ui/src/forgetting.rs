//! Forgets a fact. The daemon's dry run counts it once, so the copies that would go are looked up here.

use plkb::proto::scalar::Kind;
use plkb::proto::{Change, Fact, FactType, ForgetRequest, ListRequest, Scalar, WriteReply};
use plkb::{Client, Result};

/// `clause` is what [`clause_of`] gave, or empty.
pub async fn forget(client: &Client, handle: String, clause: &str, preview: bool) -> Result<WriteReply> {
    let done = client.forget(ForgetRequest { handles: vec![handle], ..Default::default() }).await?;
    let kept = Vec::from_iter(done.kept.into_iter().flat_map(|kept| kept.layers));
    let mut reply = WriteReply { revision: done.revision, removed: done.retracted, ..Default::default() };
    if preview && done.retracted > 0 {
        reply.changes = copies(client, clause).await;
        reply.changes.retain(|copy| !kept.contains(&copy.layer));
        reply.hint = match reply.changes.len() {
            0 => "Every copy that you may change goes, whoever stored it.".into(),
            1 => "1 copy goes.".into(),
            count => format!("{count} copies go."),
        };
    }
    reply.warnings.extend((!kept.is_empty()).then(|| format!("It stays in {}.", kept.join(", "))));
    Ok(reply)
}

/// None, if the clause cannot be listed, as one that is too long for a pattern. It can still be forgotten.
async fn copies(client: &Client, clause: &str) -> Vec<Change> {
    if clause.is_empty() {
        return Vec::new();
    }
    let pattern = format!("({}\n) :- true", clause.strip_suffix('.').unwrap_or(clause));
    let listed = client.list(ListRequest { pattern, details: true, limit: 2, ..Default::default() }).await;
    // A clause with variables may list its instances too, and those stay.
    let details = listed.into_iter().filter(|listed| listed.facts.len() == 1).flat_map(|listed| listed.details);
    details.map(|copy| Change { layer: copy.layer, removed: vec![copy.clause], ..Default::default() }).collect()
}

/// A fact as Prolog. A constraint may be several clauses, and has none.
pub fn clause_of(fact: &Fact) -> Option<String> {
    match fact.r#type() {
        FactType::Constraint => None,
        _ if !fact.clause.is_empty() => Some(fact.clause.clone()),
        kind => {
            let arguments: Option<Vec<_>> = fact.fields.iter().map(argument).collect();
            Some(format!("{}({})", kind.name(), arguments?.join(", ")))
        }
    }
}

fn argument(field: &Scalar) -> Option<String> {
    Some(match field.kind.as_ref()? {
        Kind::Text(text) => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n")),
        Kind::Integer(number) => number.to_string(),
        Kind::Float(number) => format!("{number:?}"),
        Kind::Boolean(truth) => truth.to_string(),
        Kind::BigInteger(digits) => digits.clone(),
        Kind::Term(_) => return None,
    })
}
