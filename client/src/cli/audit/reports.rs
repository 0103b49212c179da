//! Violations as lines for an editor, as annotations for GitHub Actions, or as SARIF.

use std::collections::BTreeSet;

use clap::ValueEnum;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plkb::proto::{Place, Violation};
use serde_json::{Value, json};

use crate::cli::console::place_text;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// FILE:LINE: What, and below it the related places
    Text,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

impl Format {
    /// Only SARIF lists the `known` violations, as suppressed.
    pub fn report(self, new: &[Violation], known: &[Violation]) -> String {
        match self {
            Self::Text => new.iter().map(lines).collect(),
            Self::Github => new.iter().map(annotation).collect(),
            Self::Sarif => format!("{:#}\n", sarif(new, known)),
        }
    }
}

fn lines(Violation { what, places }: &Violation) -> String {
    let first = places.first().map(|place| format!("{}: ", place_text(place))).unwrap_or_default();
    let related = places.iter().skip(1).map(|place| format!("  also {}\n", place_text(place)));
    format!("{first}{}\n{}", what.replace('\n', r"\n").replace('\r', r"\r"), String::from_iter(related))
}

fn annotation(violation @ Violation { what, places }: &Violation) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = places.first().map(|Place { file, line }| format!("file={},line={},", property(file), line.max(&1)));
    let related = String::from_iter(places.iter().skip(1).map(|place| format!("\nalso {}", place_text(place))));
    format!(
        "::error {}title={}::{}\n",
        place.unwrap_or_default(),
        rule_of(violation),
        data(&format!("{what}{related}"))
    )
}

fn sarif(new: &[Violation], known: &[Violation]) -> Value {
    let rules = BTreeSet::from_iter(new.iter().chain(known).map(rule_of));
    let suppressed = |violation| {
        let mut result = sarif_result(violation);
        result["suppressions"] = json!([{"kind": "external"}]);
        result
    };
    let driver = json!({
        "name": "plkb", "version": env!("CARGO_PKG_VERSION"),
        "rules": Value::from_iter(rules.iter().map(|id| json!({"id": id, "shortDescription": {"text": id}}))),
    });
    let results = Value::from_iter(new.iter().map(sarif_result).chain(known.iter().map(suppressed)));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    })
}

fn sarif_result(violation @ Violation { what, places }: &Violation) -> Value {
    let location = |(id, Place { file, line }): (usize, &Place)| {
        let uri = utf8_percent_encode(file, ESCAPED_IN_URI).to_string();
        json!({"id": id, "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line.max(&1)}}})
    };
    let mut locations = places.iter().enumerate().map(location);
    // In a message, braces mark an argument, and `[text](address)` is a link.
    let text = what.replace('{', "{{").replace('}', "}}").replace("](", "] (");
    json!({
        "ruleId": rule_of(violation), "level": "error", "message": {"text": text},
        "locations": Value::from_iter(locations.next()), "relatedLocations": Value::from_iter(locations),
        "partialFingerprints": {"what/v1": what},
    })
}

/// The name that a violation starts with, as `no_owner` in `no_owner(web)`.
fn rule_of(violation: &Violation) -> &str {
    let name = violation.what.split('(').next().unwrap_or_default();
    let is_word = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word { name } else { "violation" }
}
