//! What the page may ask of the daemon. The replies are those of the tools, with what a page needs besides.

use plkb::proto::{CheckReply, Finding, HistoryRequest, QueryRequest, RecallRequest, SchemaRequest, View, recalled};
use plkb::tools::{self, kb, memory, team};
use plkb::{Client, Error, Result, values};
use plkb_common::names::{DEFAULT_NAMESPACE, OPERATOR};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::server::Site;
use crate::{forgetting, proofs, writes};

pub const READ_ONLY: &str = "read_only";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    name: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

/// A goal, and the state to ask it in.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    pub goal: String,
    pub assume: String,
    pub without: String,
    pub as_of: String,
    pub limit: u64,
    pub offset: u64,
    pub max_depth: u64,
    pub timeout_ms: u64,
}

impl Question {
    pub fn view(&self) -> Option<View> {
        let [assume, without, as_of] = [&self.assume, &self.without, &self.as_of].map(String::clone);
        Some(View { assume, without, as_of, ..View::default() }).filter(|view| *view != View::default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Revisions {
    pattern: String,
    agent: String,
    since: String,
    before: String,
    limit: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Search {
    question: String,
    limit: u64,
}

pub async fn run(site: &Site, Call { name, namespace, arguments }: Call) -> Result<Value> {
    // An open page must not undo `plkb stop`.
    let client = &site.client.in_namespace(&namespace).without_autostart();
    match name.as_str() {
        "about" => Ok(about(site)),
        "start" => site.client.ping().await.map(|()| json!({})),
        "schema" => schema(client).await,
        "check" => client.check().await.map(findings),
        "rows" => rows(client, read(arguments)?).await,
        "explain" => proofs::explain(client, read(arguments)?).await,
        "history" => history(client, read(arguments)?).await,
        "recall" => recall(client, read(arguments)?).await,
        "prolog_audit" | "prolog_list_facts" => Ok(tools::find(client, &name).await?.run(client, arguments).await.body),
        "write" if site.read_only => Err(Error::new(READ_ONLY, "plkb ui was started with --read-only")),
        "write" => writes::write(client, read(arguments)?).await,
        _ => Err(Error::new("unknown_tool", "the page has no such call")),
    }
}

fn read<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|cause| Error::invalid(cause.to_string()))
}

fn about(Site { client, read_only, .. }: &Site) -> Value {
    let namespace = client.caller().map(|caller| caller.namespace).filter(|name| !name.is_empty());
    json!({
        "directory": client.place().kb_dir.display().to_string(),
        "namespace": namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE),
        "agent": client.agent().unwrap_or(OPERATOR),
        "read_only": read_only,
        "can_start": client.autostarts(),
    })
}

async fn schema(client: &Client) -> Result<Value> {
    let schema = client.schema(SchemaRequest { whole: true, ..Default::default() }).await?;
    let uses = schema.predicates.iter().flat_map(|from| from.uses.iter().map(|to| json!([from.name, to])));
    let more = [
        ("uses", uses.collect()),
        ("sources", schema.sources.iter().map(kb::source_json).collect()),
        ("namespaces", json!(schema.namespaces)),
        ("disputes", schema.disputes.iter().map(kb::dispute_json).collect()),
    ];
    let mut body = kb::schema_reply(schema).body;
    for (key, value) in more {
        body[key] = value;
    }
    Ok(body)
}

fn findings(CheckReply { findings, warnings, .. }: CheckReply) -> Value {
    let finding = |Finding { code, detail, hint, file, line, .. }| json!({"code": code, "detail": detail, "hint": hint, "file": file, "line": line});
    json!({"findings": Value::from_iter(findings.into_iter().map(finding)), "warnings": warnings})
}

/// Each value is Prolog text, which keeps a large number exact and can go back into a goal.
async fn rows(client: &Client, question: Question) -> Result<Value> {
    let view = question.view();
    let Question { goal, limit, offset, timeout_ms, .. } = question;
    let (limit, max_bytes) = (limit.max(1), plkb_common::limits::MAX_LISTING_BYTES as u64);
    let request =
        QueryRequest { goal, limit, max_bytes, offset, timeout_ms, view, values_as_text: true, ..Default::default() };
    let answer = client.query(request).await?.collect().await?;
    let rows = answer.rows.iter().map(
        |row| json!({"values": Value::from_iter(row.values.iter().map(values::text)), "constraints": row.constraints}),
    );
    Ok(json!({
        "columns": answer.columns, "rows": Value::from_iter(rows), "exhausted": answer.end.exhausted,
        "output": answer.end.output, "warnings": answer.end.warnings,
        "stopped_by": answer.end.error.map(|error| Error::from(error).to_json()),
    }))
}

async fn history(client: &Client, Revisions { pattern, agent, since, before, limit }: Revisions) -> Result<Value> {
    let request = HistoryRequest {
        pattern,
        agent,
        since_when: since,
        before_when: before,
        limit,
        brief: true,
        ..Default::default()
    };
    let history = client.history(request).await?;
    let partial = Vec::from_iter(history.changes.iter().map(|change| change.partial));
    let mut body = team::history_reply(history).body;
    for (index, partial) in partial.into_iter().enumerate() {
        body["changes"][index]["partial"] = partial.into();
    }
    Ok(body)
}

/// Unlike `logic_query`, this never sends the question to a language model: the page asks again at each change.
async fn recall(client: &Client, Search { question, limit }: Search) -> Result<Value> {
    let request = RecallRequest { newest: question.is_empty(), question, limit, ..Default::default() };
    let found = client.recall(request).await?;
    let results = Value::from_iter(found.results.iter().map(|recalled| {
        let mut result = memory::result(recalled);
        if let Some(recalled::Kind::Fact(fact)) = &recalled.kind {
            result["stored_as"] = forgetting::clause_of(fact).unwrap_or_default().into();
        }
        result
    }));
    Ok(
        json!({"results": results, "total": found.total, "embedding_pending": found.embedding_pending, "warnings": found.warnings}),
    )
}
