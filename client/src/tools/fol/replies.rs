//! The JSON forms of verdicts, models and failures.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::proto::{
    Extension, FindModelReply, FiniteModel, FolAnswer, ModelResult, Numbers, NumericExtension, ProveReply,
};
use crate::proto::{Verdict, VerifyCommutativityReply};
use crate::tools::cut::Cut;
use crate::tools::cut::Part::{self, Rows, Spare, Whole};
use crate::tools::{Effect, Reply, Tool, ToolArguments, Toolset};
use crate::{Client, FormulaError, Outcome};

pub(super) type Result<T> = std::result::Result<T, FormulaError>;

pub(super) const VERBOSITIES: &[&str] = &["minimal", "standard", "detailed"];
pub(super) const NUMBERS: &[&str] = &["integer", "real"];

/// A part of a model would be another model.
const MODELS: &[Part] = &[Whole("model"), Whole("countermodel"), Spare("interpretation"), Rows("models")];

/// Of a longer formula, an error repeats only this many characters, around the fault.
const MAX_CONTEXT_CHARS: usize = 2_000;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Verbosity {
    Minimal,
    Standard,
    Detailed,
}

impl Verbosity {
    pub fn named(name: &str) -> Self {
        match name {
            "minimal" => Self::Minimal,
            "detailed" => Self::Detailed,
            _ => Self::Standard,
        }
    }
}

/// The wire's value for one of [`NUMBERS`], or for nothing.
pub(super) fn numbers_named(name: &str) -> i32 {
    let named = [Numbers::Integer, Numbers::Real].into_iter().find(|&numbers| name_of(numbers) == name);
    named.unwrap_or_default().into()
}

fn name_of(numbers: Numbers) -> &'static str {
    match numbers {
        Numbers::Unspecified => "",
        Numbers::Integer => "integer",
        Numbers::Real => "real",
    }
}

/// A tool whose failures have the shape that all these tools share, and whose reply may hold models.
pub(super) fn tool<A, F>(toolset: Toolset, effect: Effect, description: &str, handler: fn(Client, A) -> F) -> Tool
where
    A: ToolArguments + DeserializeOwned + Send + 'static,
    F: Future<Output = Result<Reply>> + Send + 'static,
{
    let run = move |client: Client, given| async move {
        Ok(handler(client, given).await.unwrap_or_else(|fault| Reply::failure(failure(&fault), fault.error)))
    };
    let tool = Tool::typed(toolset, effect, description, run).fails_as(|error, _| failure(&error.clone().into()));
    tool.replies(MODELS).when_cut(point_to_command)
}

fn point_to_command(_: &mut Value, Cut { key, kept, total, warning, .. }: &mut Cut) {
    let left_out = match key.as_str() {
        "models" => format!("{} models are", *total - *kept),
        "model" | "countermodel" | "interpretation" => format!("The {key} is"),
        _ => return,
    };
    *warning = Some(format!("{left_out} left out, past the limit of maxReplyBytes. `plkb model` prints everything."));
}

fn failure(FormulaError { error, context, span }: &FormulaError) -> Value {
    let code = match error.code.as_str() {
        "syntax_error" => "PARSE_ERROR",
        "invalid_argument" if error.argument.ends_with("domain_size") => "INVALID_DOMAIN",
        "invalid_argument" => "INVALID_ARGUMENT",
        "invalid_domain" => "INVALID_DOMAIN",
        "input_too_large" => "INPUT_TOO_LARGE",
        "session_not_found" => "SESSION_NOT_FOUND",
        "session_limit" => "SESSION_LIMIT",
        _ => "ENGINE_ERROR",
    };
    let mut body =
        json!({"success": false, "result": "error", "code": code, "message": error.detail, "suggestion": error.hint});
    if code == "ENGINE_ERROR" {
        // The code alone would not tell a missing daemon from a busy one.
        body["error"] = json!(error.code);
    }
    if let Some(span) = span {
        body["context"] = json!(around(context, span.start as usize));
        body["span"] = json!({"start": span.start, "end": span.end, "line": error.line, "col": error.column});
    }
    body
}

fn around(text: &str, at: usize) -> String {
    let length = text.chars().count();
    let start = at.saturating_sub(MAX_CONTEXT_CHARS / 2).min(length.saturating_sub(MAX_CONTEXT_CHARS));
    let gap = |is_cut| if is_cut { "…" } else { "" };
    let part: String = text.chars().skip(start).take(MAX_CONTEXT_CHARS).collect();
    format!("{}{part}{}", gap(start > 0), gap(start + MAX_CONTEXT_CHARS < length))
}

fn describe(verdict: Verdict) -> (&'static str, &'static str, Outcome) {
    match verdict {
        Verdict::Follows => ("follows", "proved", Outcome::Yes),
        Verdict::Contradicted => ("contradicted", "failed", Outcome::No),
        Verdict::DoesNotFollow => ("does_not_follow", "failed", Outcome::No),
        Verdict::Unknown => ("unknown", "timeout", Outcome::Limit),
    }
}

pub(super) fn judgement(judged: ProveReply, verbosity: Verbosity) -> Reply {
    let (verdict, result, outcome) = describe(judged.verdict());
    let mut reply = Reply::new(json!({"success": outcome == Outcome::Yes, "result": result})).with_outcome(outcome);
    if verbosity == Verbosity::Minimal {
        return reply;
    }
    reply.body["verdict"] = json!(verdict);
    reply.body["message"] = json!(judged.message);
    reply.body["bindings"] = judged.answers.iter().map(bindings).collect();
    reply.body["premises_used"] = json!(judged.premises_used);
    evidence(reply, judged, verbosity)
}

fn evidence(reply: Reply, judged: ProveReply, verbosity: Verbosity) -> Reply {
    let mut reply = reply
        .with_any("countermodel", judged.countermodel.as_ref().map(model))
        .with_any("inconsistent_premises", judged.inconsistent_premises)
        .with_any("conflict", judged.conflict.clone())
        .with_any("numbers", name_of(judged.numbers()));
    if verbosity == Verbosity::Detailed {
        reply = reply.with_any("interpretation", judged.countermodel.map(|model| model.interpretation));
        reply.body["proof"] = json!(judged.proof);
        reply.body["prologProgram"] =
            judged.clauses.iter().map(|clause| format!("{clause}.\n")).collect::<String>().into();
        reply.body["statistics"] = json!({"timeMs": judged.time_ms, "inferences": judged.inferences});
    }
    reply.with_any("truncated", judged.truncated).warn(judged.warnings)
}

fn bindings(answer: &FolAnswer) -> Value {
    answer.values.iter().map(|(variable, value)| (variable.to_uppercase(), json!(value))).collect::<Map<_, _>>().into()
}

pub(super) fn commutativity(verified: VerifyCommutativityReply, verbosity: Verbosity) -> Reply {
    let VerifyCommutativityReply { premises, conclusion, note, judgement, .. } = verified;
    let judged = judgement.unwrap_or_default();
    let (verdict, _, outcome) = describe(judged.verdict());
    let body = json!({"premises": premises, "conclusion": conclusion, "note": note, "verdict": verdict});
    let reply = Reply::new(body).with_outcome(outcome);
    if verbosity == Verbosity::Minimal { reply } else { evidence(reply, judged, verbosity) }
}

pub(super) fn model_search(search: FindModelReply, verbosity: Verbosity) -> Reply {
    let (result, outcome) = match search.result() {
        ModelResult::Found => ("model_found", Outcome::Yes),
        ModelResult::NoneOfTheseSizes | ModelResult::Impossible => ("no_model", Outcome::No),
        ModelResult::Timeout => ("timeout", Outcome::Limit),
    };
    let reply = Reply::new(json!({"success": outcome == Outcome::Yes, "result": result})).with_outcome(outcome);
    let found = search.model.as_ref();
    if verbosity == Verbosity::Minimal {
        let brief = |found| {
            let mut whole = model(found);
            whole
                .as_object_mut()
                .into_iter()
                .for_each(|all| all.retain(|key, _| key == "predicates" || key == "values"));
            whole
        };
        return reply
            .with_any("model", found.map(brief))
            .with_any("models", Vec::from_iter(search.models.iter().map(brief)));
    }
    let statistics = (verbosity == Verbosity::Detailed).then(|| {
        let size = found.map(|found| found.size);
        json!({"domainSize": size, "searchedSizes": search.searched_sizes, "timeMs": search.time_ms})
    });
    let shown = found.into_iter().chain(search.models.iter().skip(1));
    let tables: Vec<&str> = shown.map(|one| one.interpretation.as_str()).collect();
    reply
        .with_any("numbers", name_of(search.numbers()))
        .with_any("message", search.message)
        .with_any("conflict", search.conflict)
        .with_any("model", found.map(model))
        .with_any("models", Vec::from_iter(search.models.iter().map(model)))
        .with_any("interpretation", tables.join("\n\n"))
        .with_any("statistics", statistics)
        .warn(search.warnings)
}

fn model(model: &FiniteModel) -> Value {
    let key = |individuals: &[u32]| individuals.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let members = |extension: &Extension| extension.tuples.iter().map(|tuple| key(&tuple.items)).collect();
    let values = |extension: &Extension| {
        let rows = extension.tuples.iter().filter_map(|tuple| tuple.items.split_last());
        rows.map(|(value, arguments)| (key(arguments), json!(value))).collect::<Map<_, _>>().into()
    };
    let each = |names: &BTreeMap<String, Extension>, form: &dyn Fn(&Extension) -> Value| {
        names.iter().map(|(name, extension)| (name.clone(), form(extension))).collect::<Map<_, _>>()
    };
    let mut body = json!({
        "domainSize": model.size,
        "domain": Vec::from_iter(0..model.size),
        "constants": model.constants,
        "predicates": each(&model.predicates, &members),
        "functions": each(&model.functions, &values),
    });
    for (name, NumericExtension { tuples }) in &model.numeric_predicates {
        body["predicates"][name] = tuples.iter().map(|tuple| tuple.items.join(",")).collect();
    }
    for (name, NumericExtension { tuples }) in &model.numeric_functions {
        let rows = tuples.iter().filter_map(|tuple| tuple.items.split_last());
        body["functions"][name] = rows.map(|(value, arguments)| (arguments.join(","), number(value))).collect();
    }
    if !model.values.is_empty() {
        body["values"] = model.values.iter().map(|(name, value)| (name.clone(), number(value))).collect();
    }
    body
}

/// A JSON number where one has the same digits, and otherwise the text.
fn number(text: &str) -> Value {
    let fraction = || text.parse::<f64>().ok().filter(|number| text.contains('.') && number.to_string() == text);
    text.parse::<i64>().ok().map(Value::from).or_else(|| fraction().map(Value::from)).unwrap_or_else(|| text.into())
}
