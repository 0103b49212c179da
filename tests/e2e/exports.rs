//! Export then import changes nothing, in any format, whatever the facts hold.

use fastrand::Rng;
use plkb_tests::seeds::pick;
use plkb_tests::{Rig, for_seeds};
use serde_json::{Value, json};

const FRAGMENTS: [&str; 40] = [
    "a", "Zoë", "東京", "🦀", " ", "\t", "\n", "\r\n", "\r", "\0", "\u{1a}", "\u{feff}", "\u{202e}", "\u{a0}", "'",
    "\"", "\\", ",", ";", "|", "=", "+", "-", "@", "%", ". ", ":-", "/*", "```", "007", "15", "1.5", "1,5", "1e5",
    "true", "FALSE", "null", "[]", "_X", "type",
];
const RULES: [&str; 5] = [
    "never(unknown(E)) :- tag(E, \"no such tag\"), \\+ entity(E).",
    "linked(A, B) :- relation(A, _, B).\nlinked(A, B) :- relation(B, _, A).",
    ":- table chain/2.\nchain(A, B) :- relation(A, _, B).\nchain(A, C) :- chain(A, B), chain(B, C).",
    "favourite(tea).",
    "Nobody deploys on a Friday, \"ever\".",
];
/// Typed facts that only Prolog can write.
const BY_HAND: &str = r#"attribute(a, born, date(2020, 1, 1)). attribute(a, says, "a string"). tag(_, any).
    context(big, 123456789012345678901234567890). metric(a, size, unknown). entity(''). context(list, [1, b]).
    never(said(E)) :- attribute(E, says, "never said")."#;

fn text(rng: &mut Rng) -> String {
    let text: String = (0..rng.usize(1..4)).map(|_| *pick(rng, &FRAGMENTS)).collect();
    if text.trim().is_empty() { text + "x" } else { text }
}

fn number(rng: &mut Rng) -> Value {
    let numbers = [json!(rng.i64(..)), json!(rng.i8(..)), json!(u64::MAX), json!(rng.f64()), json!(2.0), json!(-1e22)];
    pick(rng, &numbers).clone()
}

fn value(rng: &mut Rng) -> Value {
    match rng.u8(..8) {
        0 => rng.bool().into(),
        1 => "".into(),
        2 | 3 => number(rng),
        _ => text(rng).into(),
    }
}

fn fact(rng: &mut Rng) -> Value {
    let mut fact = match rng.u8(..8) {
        0 => json!({"name": text(rng)}),
        1 => json!({"entity": text(rng), "attribute": text(rng), "value": value(rng)}),
        2 => json!({"subject": text(rng), "relation": text(rng), "object": text(rng), "probability": rng.f64()}),
        3 => json!({"entity": number(rng), "metric": text(rng), "value": number(rng)}),
        4 => json!({"entity": text(rng), "tag": text(rng)}),
        5 => json!({"key": text(rng), "value": value(rng)}),
        6 => json!({"statement": text(rng)}),
        _ => json!({"rule": pick(rng, &RULES)}),
    };
    if rng.bool() {
        fact["label"] = text(rng).into();
    }
    fact
}

#[test]
fn random_facts_survive_every_format() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let mut round = 0;
    for_seeds(8, |rng| {
        round += 1;
        let source = format!("source{round}");
        let given: Vec<Value> = (0..30).map(|_| fact(rng)).collect();
        host.call("logic_assert", json!({"namespace": source, "facts": given}));
        host.call("prolog_assert", json!({"namespace": source, "term": BY_HAND}));
        let original = host.call("logic_export", json!({"namespace": source}))["facts"].clone();
        for fact in given.iter().filter(|fact| fact.get("rule").is_none()) {
            let fields =
                || fact.as_object().unwrap().iter().filter(|(key, _)| *key != "label" && *key != "probability");
            let is_same = |stored: &Value| fields().all(|(key, value)| stored[key] == *value);
            assert!(original.as_array().unwrap().iter().any(is_same), "{fact} is not in {original}");
        }
        for format in ["json", "prolog", "csv"] {
            let (by_tool, by_command) = (format!("tool-{format}{round}"), format!("command-{format}{round}"));
            let export = host.call("logic_export", json!({"namespace": source, "format": format}));
            let import =
                json!({"namespace": by_tool, "format": format, "facts": export["facts"], "content": export["content"]});
            assert_eq!(host.call("logic_import", import)["imported"], export["count"], "{format}");
            let pipe =
                format!("plkb --namespace {source} export --format {format} | plkb --namespace {by_command} import -");
            rig.sh(&pipe).ok();
            for copy in [by_tool, by_command] {
                let copied = host.call("logic_export", json!({"namespace": copy}))["facts"].clone();
                let [copied, original] = [&copied, &original].map(|facts| facts.as_array().unwrap());
                copied.iter().zip(original).for_each(|(copied, original)| assert_eq!(copied, original, "{copy}"));
                assert_eq!(copied.len(), original.len(), "{copy}");
            }
        }
    });
}

#[test]
fn an_export_larger_than_a_message_streams_both_ways() {
    let rig = Rig::stopped();
    let filler = "w".repeat(2_200);
    rig.write("agents/main.pl", (0..2_000).map(|n| format!("statement('{n} {filler}').\n")).collect::<String>());
    rig.start();
    for format in ["prolog", "json"] {
        let script = format!(
            "plkb export --format {format} > first; plkb --namespace {format} import first
             plkb --namespace {format} export --format {format} | cmp - first; wc -l < first"
        );
        assert!(rig.sh(&script).ok().trim().parse::<u32>().unwrap() > 2_000);
    }
    assert_eq!(rig.mcp(&[]).call("logic_export", json!({}))["truncated"], true);
}
