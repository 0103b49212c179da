//! What a step's details demand of its outcome.

use std::io;

use plkb_tests::Run;
use plkb_tests::pattern::{matches, mentions};
use serde_json::{Value, json};

use crate::notation::Line;

/// What came of a step, as JSON whatever kind of step it was.
#[derive(Default)]
pub struct Outcome {
    pub value: Value,
    failed: bool,
}

impl Outcome {
    pub fn of_call(result: Result<Value, Value>) -> Self {
        Self { failed: result.is_err(), value: result.unwrap_or_else(|error| error) }
    }

    /// The keys of a JSON object on standard output are there too, for `reply`, `rows` and `error`.
    pub fn of_run(run: Run) -> Self {
        let mut value = serde_json::from_str(&run.stdout).ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
        value["exit"] = run.code.into();
        value["stdout"] = run.stdout.into();
        value["stderr"] = run.stderr.into();
        Self { failed: run.code != 0, value }
    }

    pub fn of_file(content: io::Result<Vec<u8>>) -> Self {
        Self::of_call(match content {
            Ok(bytes) => Ok(json!({"stdout": String::from_utf8_lossy(&bytes)})),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(json!({"error": "not_found"})),
            Err(error) => Err(json!({"error": error.to_string()})),
        })
    }
}

/// A step must succeed, unless a detail says how it fails.
pub fn verify(outcome: &Outcome, details: &[Line]) -> Result<(), String> {
    let should_fail = details.iter().any(|detail| ["error", "exits"].contains(&detail.word.as_str()));
    if outcome.failed != should_fail {
        return Err(format!(
            "should have {}, but gave {}",
            if should_fail { "failed" } else { "worked" },
            outcome.value
        ));
    }
    for detail in details {
        if !holds(&outcome.value, &detail.word, &detail.text())? {
            return Err(format!("wanted: {} {}\ngot: {}", detail.word, detail.text(), outcome.value));
        }
    }
    Ok(())
}

fn holds(value: &Value, word: &str, text: &str) -> Result<bool, String> {
    Ok(match word {
        "reply" => matches(value, &parse_json(text)?),
        "rows" => value["solutions"] == parse_json(text)?,
        "rows-in-any-order" => sorted(&value["solutions"]) == sorted(&parse_json(text)?),
        "at" => {
            let (pointer, pattern) = text.split_once(char::is_whitespace).ok_or("wanted `at /pointer JSON`")?;
            matches(value.pointer(pointer).unwrap_or(&Value::Null), &parse_json(pattern)?)
        }
        "count" => {
            let (pointer, count) = text.split_once(' ').ok_or("wanted `count /pointer N`")?;
            parse_json(count)? == json!(value.pointer(pointer).and_then(Value::as_array).map(Vec::len))
        }
        "error" if text.is_empty() => return Err(format!("`error` must name its code: {:?}", codes(value))),
        "error" => text.split_whitespace().any(|wanted| codes(value).contains(&wanted)),
        "exits" => value["exit"] == parse_json(text)?,
        "prints" => value["stdout"].as_str().is_some_and(|printed| printed.trim_matches('\n') == text),
        "says" => mentions(value, text),
        "omits" => !mentions(value, text),
        "warns" => mentions(&value["warnings"], text),
        "quiet" => !mentions(&value["warnings"], "") && value["stderr"].as_str().is_none_or(str::is_empty),
        "with" | "arg" | "keep" | "soon" => true,
        other => return Err(format!("there is no detail `{other}`")),
    })
}

/// A failure's codes. The tools for formulas, rule bases and programs keep them under keys of their own.
fn codes(value: &Value) -> Vec<&str> {
    let places = ["/error", "/code", "/error_code", "/metadata/error_category", "/metadata/error_code"];
    places.into_iter().filter_map(|place| value.pointer(place)?.as_str()).collect()
}

pub fn parse_json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("the case has bad JSON ({error}): {text}"))
}

fn sorted(rows: &Value) -> Option<Vec<String>> {
    let mut rows = rows.clone();
    rows.sort_all_objects();
    let mut texts: Vec<_> = rows.as_array()?.iter().map(Value::to_string).collect();
    texts.sort();
    Some(texts)
}
