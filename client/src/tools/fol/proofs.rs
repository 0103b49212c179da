//! The tools that prove, find models and check formulas.

use plkb_common::limits::{DEFAULT_MAX_DOMAIN_SIZE, DEFAULT_SEARCH_TIMEOUT_MS};
use serde_json::{Value, json};

use super::replies::{self, NUMBERS, Result, VERBOSITIES, Verbosity};
use crate::proto::{FindModelRequest, FormulaCheck, GetAxiomsRequest, ProveRequest, VerifyCommutativityRequest};
use crate::tools::Reply;
use crate::tools::declare::tools;
use crate::{Client, Error, FormulaError, Outcome};

tools! {
    toolset Fol, through replies::tool;

    /// Check an argument in first-order logic with arithmetic. The verdict is follows, contradicted, does_not_follow
    /// (with a countermodel) or unknown. Syntax: all x, exists x, - & | -> <-> = != < <= > >= + - * / mod; put a
    /// quantifier's scope in parentheses. u to z are variables; a free one in the conclusion is asked for. Example:
    /// {"premises": ["all x (age(x) >= 18 -> adult(x))", "age(al) = 21"], "conclusion": "adult(al)"}
    Reads "prove" => prove(Prove {
        premises: texts("").required(),
        conclusion: text("").required(),
        numbers: choice("Default: integer, unless a decimal or / appears", NUMBERS),
        inference_limit: limit(""),
        timeout_ms: limit("").daemon_default(DEFAULT_SEARCH_TIMEOUT_MS),
        enable_equality: flag("Always on"),
        verbosity: choice("", VERBOSITIES),
    })
        .essential("verdict:string conflict:array");

    /// Check the syntax of formulas for prove. Example: {"statements": ["exists x p(x)"]}
    Reads "check-well-formed" => check_well_formed(CheckWellFormed { statements: texts("").required() });

    /// Check that formulas or requirements can all hold: gives a smallest model, or the conflict among them.
    /// Example: {"premises": ["days <= 30", "audited -> days >= 365", "audited"]}
    Reads "find-model" => find_model(FindModel {
        premises: texts("").required(),
        numbers: choice("", NUMBERS),
        count: limit("How many models"),
        domain_size as Option<u64>: count("Exactly this size").at_least(1),
        min_domain_size: limit(""),
        max_domain_size: limit("").default(DEFAULT_MAX_DOMAIN_SIZE),
        timeout_ms: limit("").daemon_default(DEFAULT_SEARCH_TIMEOUT_MS),
        verbosity: choice("", VERBOSITIES),
    })
        .essential("result:string conflict:array");

    /// Find the smallest model of the premises where the conclusion is false, such as an input on which two
    /// conditions differ. Example: {"premises": [], "conclusion": "n > 9 <-> n >= 9"}
    Reads "find-counterexample" => find_counterexample(FindCounterexample {
        conclusion: text("").required(),
        ..search: FindModel
    });

    /// Get axioms to use as premises. Example: {"concept": "group"}
    Reads "get-category-axioms" => get_axioms(GetAxioms {
        concept: choice("", &["category", "functor", "natural-transformation", "monoid", "group"]).required(),
        functor_name: text("").default("F"),
    });

    /// Check that two paths of a diagram, in the order applied, are one morphism. Example: {"path_a":
    /// ["f", "g"], "path_b": ["h"], "object_start": "A", "object_end": "C", "given": ["compose(g, f, h)"]}
    Reads "verify-commutativity" => verify_commutativity(VerifyCommutativity {
        path_a: texts("").required(),
        path_b: texts("").required(),
        object_start: text("").required(),
        object_end: text("").required(),
        with_category_axioms as Option<bool>: flag("").default(true),
        given: texts("Known formulas"),
        timeout_ms: limit("").daemon_default(DEFAULT_SEARCH_TIMEOUT_MS),
        verbosity: choice("", VERBOSITIES),
    });
}

async fn prove(client: Client, given: Prove) -> Result<Reply> {
    let Prove { premises, conclusion, numbers, inference_limit, timeout_ms, verbosity, .. } = given;
    let (verbosity, numbers) = (Verbosity::named(&verbosity), replies::numbers_named(&numbers));
    let detailed = verbosity == Verbosity::Detailed;
    let request =
        ProveRequest { premises, conclusion, numbers, inference_limit, timeout_ms, detailed, ..Default::default() };
    Ok(replies::judgement(client.prove(request).await?, verbosity))
}

async fn find_model(client: Client, given: FindModel) -> Result<Reply> {
    search(client, given, None).await
}

async fn find_counterexample(client: Client, given: FindCounterexample) -> Result<Reply> {
    search(client, given.search, Some(given.conclusion)).await
}

async fn search(client: Client, given: FindModel, conclusion: Option<String>) -> Result<Reply> {
    let request = FindModelRequest {
        caller: None,
        premises: given.premises,
        conclusion,
        numbers: replies::numbers_named(&given.numbers),
        count: given.count,
        domain_size: given.domain_size,
        min_domain_size: given.min_domain_size,
        max_domain_size: given.max_domain_size,
        timeout_ms: given.timeout_ms,
    };
    Ok(replies::model_search(client.find_model(request).await?, Verbosity::named(&given.verbosity)))
}

async fn check_well_formed(client: Client, given: CheckWellFormed) -> Result<Reply> {
    let statements = given.statements;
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

async fn get_axioms(client: Client, given: GetAxioms) -> Result<Reply> {
    let (concept, functor_name) = (given.concept, given.functor_name);
    let reply = client.get_axioms(GetAxiomsRequest { concept, functor_name, ..Default::default() }).await?;
    Ok(Reply::new(json!({"concept": reply.concept, "axioms": reply.axioms})))
}

async fn verify_commutativity(client: Client, given: VerifyCommutativity) -> Result<Reply> {
    let verbosity = Verbosity::named(&given.verbosity);
    let request = VerifyCommutativityRequest {
        path_a: given.path_a,
        path_b: given.path_b,
        object_start: given.object_start,
        object_end: given.object_end,
        with_category_axioms: given.with_category_axioms,
        given: given.given,
        timeout_ms: given.timeout_ms,
        detailed: verbosity == Verbosity::Detailed,
        ..Default::default()
    };
    Ok(replies::commutativity(client.verify_commutativity(request).await?, verbosity))
}
