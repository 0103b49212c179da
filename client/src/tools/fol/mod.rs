//! The tools of first-order logic. Their names and reply shapes are those of MCP Logic, which they replace.

mod replies;
mod sessions;

use plkb_common::limits::{DEFAULT_MAX_DOMAIN_SIZE, DEFAULT_SEARCH_TIMEOUT_MS};
use serde_json::{Value, json};

use self::replies::Verbosity;
use super::Effect::Reads;
use super::{Arguments, Call, Effect, Param, Reply, Tool, Toolset};
use crate::proto::{FindModelRequest, FormulaCheck, GetAxiomsRequest, ProveRequest, VerifyCommutativityRequest};
use crate::{Error, FormulaError, Outcome};

type Result<T> = std::result::Result<T, FormulaError>;

pub(super) fn tools() -> Vec<Tool> {
    let premises = || Param::texts("premises", "").required();
    let conclusion = || Param::text("conclusion", "").required();
    let sizes = || {
        let largest = Param::limit("max_domain_size", "").default(DEFAULT_MAX_DOMAIN_SIZE);
        [Param::count("domain_size", "Exactly this size").at_least(1), largest, timeout()]
    };
    let concepts = ["category", "functor", "natural-transformation", "monoid", "group"];
    let mut table = vec![
        tool(
            "prove",
            Reads,
            "Check an argument in classical first-order logic. The verdict is follows, contradicted, does_not_follow \
             (with a countermodel) or unknown. Syntax: all x, exists x, - & | -> <-> = !=, or Unicode; put a \
             quantifier's scope in parentheses. A free x in the conclusion is asked for. Example: \
             {\"premises\": [\"all x (man(x) -> mortal(x))\", \"man(al)\"], \"conclusion\": \"mortal(al)\"}",
            [premises(), conclusion(), inference_limit(), timeout(), Param::flag("enable_equality", "Always on")],
            prove,
        ),
        tool(
            "check-well-formed",
            Reads,
            "Check the syntax of formulas for prove. Example: {\"statements\": [\"exists x p(x)\"]}",
            [Param::texts("statements", "").required()],
            check_well_formed,
        ),
        tool(
            "find-model",
            Reads,
            "Show that formulas are consistent, by their smallest finite model. Example: {\"premises\": [\"all x (f(x) != x)\"]}",
            [premises()].into_iter().chain(sizes()),
            find_model,
        ),
        tool(
            "find-counterexample",
            Reads,
            "Find the smallest model of the premises where the conclusion is false. \
             Example: {\"premises\": [\"p(a)\"], \"conclusion\": \"p(b)\"}",
            [premises(), conclusion()].into_iter().chain(sizes()),
            find_model,
        ),
        tool(
            "get-category-axioms",
            Reads,
            "Get axioms to use as premises. Example: {\"concept\": \"group\"}",
            [Param::choice("concept", "", &concepts).required(), Param::text("functor_name", "").default("F")],
            get_axioms,
        ),
        tool(
            "verify-commutativity",
            Reads,
            "Check that two paths of a diagram, in the order applied, are one morphism. Example: {\"path_a\": \
             [\"f\", \"g\"], \"path_b\": [\"h\"], \"object_start\": \"A\", \"object_end\": \"C\", \"given\": [\"compose(g, f, h)\"]}",
            [
                Param::texts("path_a", "").required(),
                Param::texts("path_b", "").required(),
                Param::text("object_start", "").required(),
                Param::text("object_end", "").required(),
                Param::flag("with_category_axioms", "").default(true),
                Param::texts("given", "Known formulas"),
                timeout(),
            ],
            verify_commutativity,
        ),
    ];
    table.extend(sessions::tools());
    table
}

/// A tool that also takes `verbosity`, and fails in this family's shape.
fn tool<F: Future<Output = Result<Reply>> + Send + 'static>(
    name: &str,
    effect: Effect,
    description: &str,
    params: impl IntoIterator<Item = Param>,
    handler: fn(Call) -> F,
) -> Tool {
    let run = move |call: Call| async move {
        let (_, max_bytes) = call.client.reply_cap();
        Ok(match handler(call).await {
            Ok(reply) => replies::with_model_within(max_bytes, reply),
            Err(fault) => Reply::failure(replies::failure(&fault), fault.error),
        })
    };
    Tool::new(name, Toolset::Fol, effect, description, run)
        .params(params)
        .params([Param::choice("verbosity", "", &["minimal", "standard", "detailed"])])
        .fails_as(|error, _| replies::failure(&error.clone().into()))
}

fn timeout() -> Param {
    Param::limit("timeout_ms", "").default(DEFAULT_SEARCH_TIMEOUT_MS)
}

fn inference_limit() -> Param {
    Param::limit("inference_limit", "")
}

/// The part of a request that `prove` and `query-session` read alike.
fn prove_request(arguments: &Arguments, conclusion: &str) -> ProveRequest {
    ProveRequest {
        conclusion: arguments.text(conclusion),
        inference_limit: arguments.whole("inference_limit"),
        timeout_ms: arguments.whole("timeout_ms"),
        detailed: Verbosity::of(arguments) == Verbosity::Detailed,
        ..Default::default()
    }
}

async fn prove(Call { client, arguments }: Call) -> Result<Reply> {
    let request = ProveRequest { premises: arguments.texts("premises"), ..prove_request(&arguments, "conclusion") };
    Ok(replies::judgement(client.prove(request).await?, Verbosity::of(&arguments)))
}

async fn find_model(Call { client, arguments }: Call) -> Result<Reply> {
    let request = FindModelRequest {
        premises: arguments.texts("premises"),
        conclusion: arguments.get("conclusion").map(|_| arguments.text("conclusion")),
        domain_size: arguments.get("domain_size").and_then(Value::as_u64),
        max_domain_size: arguments.whole("max_domain_size"),
        timeout_ms: arguments.whole("timeout_ms"),
        ..Default::default()
    };
    Ok(replies::model_search(client.find_model(request).await?, Verbosity::of(&arguments)))
}

async fn check_well_formed(Call { client, arguments }: Call) -> Result<Reply> {
    let statements = arguments.texts("statements");
    let checks = client.check_formulas(statements.clone()).await?.checks;
    let valid = checks.iter().all(|check| check.fault.is_none());
    let result = |(formula, FormulaCheck { fault, warnings }): (String, FormulaCheck)| {
        let errors: Vec<String> = fault.into_iter().map(|fault| sentence(&FormulaError::from(fault).error)).collect();
        json!({"formula": formula, "valid": errors.is_empty(), "errors": errors, "warnings": warnings})
    };
    let results: Value = statements.into_iter().zip(checks).map(result).collect();
    Ok(Reply::new(json!({"valid": valid, "formulaResults": results})).with_outcome(Outcome::of(valid)))
}

fn sentence(error: &Error) -> String {
    match error.line {
        0 => format!("{} {}", error.detail, error.hint),
        1 => format!("Column {}: {} {}", error.column, error.detail, error.hint),
        line => format!("Line {line}, column {}: {} {}", error.column, error.detail, error.hint),
    }
}

async fn get_axioms(Call { client, arguments }: Call) -> Result<Reply> {
    let (concept, functor_name) = (arguments.text("concept"), arguments.text("functor_name"));
    let reply = client.get_axioms(GetAxiomsRequest { concept, functor_name, ..Default::default() }).await?;
    Ok(Reply::new(json!({"concept": reply.concept, "axioms": reply.axioms})))
}

async fn verify_commutativity(Call { client, arguments }: Call) -> Result<Reply> {
    let verbosity = Verbosity::of(&arguments);
    let request = VerifyCommutativityRequest {
        path_a: arguments.texts("path_a"),
        path_b: arguments.texts("path_b"),
        object_start: arguments.text("object_start"),
        object_end: arguments.text("object_end"),
        with_category_axioms: Some(arguments.flag("with_category_axioms")),
        given: arguments.texts("given"),
        timeout_ms: arguments.whole("timeout_ms"),
        detailed: verbosity == Verbosity::Detailed,
        ..Default::default()
    };
    Ok(replies::commutativity(client.verify_commutativity(request).await?, verbosity))
}
