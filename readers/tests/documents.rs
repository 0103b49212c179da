//! Documents as leaves: their paths, values and lines, and what is refused.
#![cfg(feature = "sources")]

use plkb_common::limits::{MAX_ALIASED_LEAVES, MAX_DOCUMENT_NESTING};
use plkb_readers::documents::Syntax::{self, Json, JsonLines, Toml, Yaml};
use plkb_readers::documents::read;
use plkb_readers::{Fault, FaultKind, Value};

fn shown(value: &Value) -> String {
    match value {
        Value::Text(text) => format!("'{text}'"),
        Value::Integer(number) => number.to_string(),
        Value::BigInteger(digits) => format!("big {digits}"),
        Value::Float(number) => format!("{number:?}"),
        Value::List(items) if items.is_empty() => "[]".into(),
        other => panic!("{other:?} is no leaf"),
    }
}

/// Each leaf as `DOCUMENT PATH VALUE @LINE`.
fn leaves(syntax: Syntax, file: impl AsRef<[u8]>) -> Result<Vec<String>, Fault> {
    let mut all = Vec::new();
    read(syntax, file.as_ref(), &mut |leaf| {
        let path = Vec::from_iter(leaf.path.iter().map(shown)).join(".");
        all.push(format!("{} {path} {} @{}", leaf.document, shown(&leaf.value), leaf.line));
    })?;
    Ok(all)
}

#[track_caller]
fn gives(syntax: Syntax, file: &str, expected: &[&str]) {
    assert_eq!(leaves(syntax, file).unwrap(), expected);
    let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    assert_eq!(leaves(syntax, &windows).unwrap(), expected);
    assert_eq!(leaves(syntax, Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))).unwrap(), expected);
}

#[track_caller]
fn refused(syntax: Syntax, file: &str, line: usize, words: &str) {
    let fault = leaves(syntax, file).unwrap_err();
    assert_eq!((fault.kind, fault.line), (FaultKind::Malformed, line), "{fault:?}");
    assert!(fault.detail.contains(words) || fault.hint.contains(words), "{fault:?}");
}

#[track_caller]
fn too_large(syntax: Syntax, file: &str, limit: usize) {
    let fault = leaves(syntax, file).unwrap_err();
    assert_eq!(fault.kind, FaultKind::TooLarge, "{fault:?}");
    assert!(fault.detail.contains(&format!("limit of {limit} ")), "{fault:?}");
}

#[test]
fn json_may_have_comments_and_last_commas() {
    let file = "{ // note\n\"a\": [1, 2.0,\n\"é\",],\n/* x\n*/ \"0\": {\n}, \"c\": [], \"d\": null,}\n";
    let lists = ["1 'a'.0 1 @2", "1 'a'.1 2.0 @2", "1 'a'.2 'é' @3"];
    gives(Json, file, &[&lists[..], &["1 '0' '{}' @5", "1 'c' [] @6", "1 'd' 'null' @6"]].concat());
}

#[test]
fn a_number_that_does_not_fit_is_not_rounded() {
    let expected = ["1 0 big -99999999999999999999 @1", "1 1 '1e999' @1", "1 2 '1e-999' @1", "1 3 'nan' @1"];
    gives(Json, "[-99999999999999999999, 1e999, 1e-999, NaN]", &expected);
}

#[test]
fn each_filled_json_line_is_a_document() {
    gives(JsonLines, "{\"a\": 1}\n\n[true]\n7\n", &["1 'a' 1 @1", "2 0 'true' @3", "3  7 @4"]);
    refused(JsonLines, "{\"a\": 1}\n{\"a\":\n{\"a\": 3}\n", 2, "the end of the line");
    refused(JsonLines, "[\n1\n]\n", 1, "it is json");
}

#[test]
fn broken_json_is_refused_at_its_line() {
    refused(Json, "{\"a\": 1\n\"b\": 2}", 2, "a comma");
    refused(Json, "{\"a\": [1,\n2\n", 2, "the end of the file");
    refused(Json, "{}\n{}", 2, "jsonl");
    refused(Json, "[,]", 1, "a value");
    refused(Json, "[007]", 1, "a comma");
    refused(Json, "```json\n{}\n```", 1, "code fence");
}

#[test]
fn yaml_scalars_follow_the_core_schema() {
    let texts = ["no", "on", "2024-01-02", "22:22", "1_000", "0b11", "-0x1", "inf", "1.2.3", "tRUE", "."];
    let others = [
        ("0777", "777"),
        ("0o17", "15"),
        ("0xFF", "255"),
        ("+12", "12"),
        ("1.10", "1.1"),
        ("1e3", "1000.0"),
        (".5", "0.5"),
        ("-.INF", "'-inf'"),
        (".nan", "'nan'"),
        ("TRUE", "'true'"),
        ("~", "'null'"),
        ("", "'null'"),
        ("'12'", "'12'"),
        ("!!str 12", "'12'"),
        ("!!float 1", "1.0"),
        ("+099999999999999999999", "big 99999999999999999999"),
    ];
    for text in texts {
        gives(Yaml, &format!("a: {text}\n"), &[&format!("1 'a' '{text}' @1")]);
    }
    for (written, value) in others {
        gives(Yaml, &format!("a: {written}\n"), &[&format!("1 'a' {value} @1")]);
    }
    refused(Yaml, "a: !!int many", 1, "tag");
}

#[test]
fn a_yaml_key_is_text_as_it_was_written() {
    gives(Yaml, "1.10: a\nTrue: b\n'<<': c\n", &["1 '1.10' 'a' @1", "1 'True' 'b' @2", "1 '<<' 'c' @3"]);
    refused(Yaml, "a: 1\n[b, c]: 2\n", 2, "a key is a list");
}

#[test]
fn a_missing_value_and_a_block_are_at_their_key() {
    gives(Yaml, "a:\n\nb: |\n  x\n  y\nc:\n  - z\n", &["1 'a' 'null' @1", "1 'b' 'x\ny\n' @3", "1 'c'.0 'z' @7"]);
}

#[test]
fn a_block_at_the_end_of_the_file_gains_no_line_end() {
    gives(Yaml, "é: |\n  x\nb: |\n  é", &["1 'é' 'x\n' @1", "1 'b' 'é' @3"]);
    gives(Yaml, "a: |\n  x\n ", &["1 'a' 'x\n' @1"]);
    gives(Yaml, "a: |\n  x\n# x", &["1 'a' 'x\n' @1"]);
    gives(Yaml, "a: |\n  x\nb: x", &["1 'a' 'x\n' @1", "1 'b' 'x' @3"]);
}

#[test]
fn an_alias_has_the_lines_of_its_anchor() {
    gives(Yaml, "a: &x\n  - 1\nb: *x\n", &["1 'a'.0 1 @2", "1 'b'.0 1 @2"]);
    refused(Yaml, "a: &x 1\n---\nb: *x\n", 3, "unknown anchor");
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_maps_over_later() {
    let file = "- &a {x: 1, y: {p: 1}}\n- &b {x: 2, z: 2}\n- <<: [*a, *b]\n  y: {q: 3}\n";
    assert_eq!(leaves(Yaml, file).unwrap()[4..], ["1 2.'x' 1 @1", "1 2.'z' 2 @2", "1 2.'y'.'q' 3 @4"]);
    refused(Yaml, "a: 1\n<<: 2\n", 2, "needs a map");
}

#[test]
fn a_custom_tag_is_a_step_of_the_path() {
    gives(Yaml, "a: !Ref b\nc: !Join [d]\n", &["1 'a'.'!Ref' 'b' @1", "1 'c'.'!Join'.0 'd' @2"]);
    gives(Yaml, "a: !reset\nb: !!str\n", &["1 'a'.'!reset' '' @1", "1 'b' '' @2"]);
}

#[test]
fn what_is_empty_has_no_leaves() {
    for syntax in [JsonLines, Yaml, Toml] {
        gives(syntax, "", &[]);
    }
    gives(Yaml, "---\na: 1\n---\n# nothing\n---\nb: 2\n---\n", &["1 'a' 1 @2", "3 'b' 2 @6"]);
    refused(Json, "\n", 1, "empty");
}

#[test]
fn a_template_gets_a_hint() {
    refused(Yaml, "a: 1\nb: {{ .Values.b }}\n", 2, "helm template");
    refused(Yaml, "{% if a %}\nb: 1\n", 1, "Jinja");
    gives(Yaml, "a: ${{ b }}\n", &["1 'a' '${{ b }}' @1"]);
}

#[test]
fn the_later_lines_of_brackets_and_quotes_need_no_indentation() {
    let rest = ["1 'a'.'b'.0 'c' @3", "1 'a'.'d' 1 @5"];
    gives(Yaml, "a:\n  b: [\n      \"c\", # why\n  ]\n  d: 1\n", &rest);
    gives(Yaml, "a:\n  b: [\n  c\n]\n  d: 1\n", &rest);
    gives(Yaml, "a: {\n  'b': 'c'\n}\n", &["1 'a'.'b' 'c' @2"]);
    gives(Yaml, "a:\n  b: 'c\n  d'\n", &["1 'a'.'b' 'c d' @2"]);
    refused(Yaml, "a:\n  b: ['c',\nd: 1\n", 2, "unclosed");
}

#[test]
fn a_no_break_space_gets_a_hint() {
    refused(Yaml, "a: &a\n  b:\u{a0}c\n<<: *a\n", 3, "Line 2 has a no-break space");
    refused(Toml, "a =\u{a0}1\n", 1, "no-break space");
}

#[test]
fn a_zero_byte_does_not_end_a_yaml_file() {
    refused(Yaml, "key: 1\n\0b: 2\n", 2, "unexpected character");
    refused(Yaml, "key: |\n  a\0b\n", 2, "unexpected character");
}

#[test]
fn toml_leaves_come_in_the_order_of_the_file() {
    let file = "[[a]]\nx = 0x10\n[b]\n[[a]]\nd.e = 1979-05-27 07:32:00Z\nf = [\n-inf,\n'''\ny\nz''']\n";
    let second = ["1 'a'.1.'d'.'e' '1979-05-27 07:32:00Z' @5", "1 'a'.1.'f'.0 '-inf' @7", "1 'a'.1.'f'.1 'y\nz' @8"];
    gives(Toml, file, &[&["1 'a'.0.'x' 16 @2", "1 'b' '{}' @3"][..], &second].concat());
}

#[test]
fn a_repeated_key_is_refused() {
    refused(Json, "{\"a\": 1,\n\"\\u0061\": 2}", 2, "\"a\" comes twice");
    refused(Yaml, "1: a\n'1': b\n", 2, "\"1\" comes twice");
    refused(Toml, "a = 1\na = 2\n", 2, "duplicate key");
}

#[test]
fn a_merge_conflict_is_named() {
    for syntax in [Json, JsonLines, Yaml, Toml] {
        refused(syntax, "\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> main\n", 2, "merge conflict");
    }
}

#[test]
fn nesting_has_a_limit() {
    let brackets = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    for syntax in [Json, JsonLines, Yaml] {
        assert_eq!(leaves(syntax, brackets(MAX_DOCUMENT_NESTING)).unwrap().len(), 1);
        too_large(syntax, &brackets(MAX_DOCUMENT_NESTING + 1), MAX_DOCUMENT_NESTING);
        too_large(syntax, &brackets(100_000), MAX_DOCUMENT_NESTING);
    }
    assert_eq!(leaves(Yaml, "- ".repeat(MAX_DOCUMENT_NESTING) + "a").unwrap().len(), 1);
    too_large(Yaml, &"- ".repeat(100_000), MAX_DOCUMENT_NESTING);
    too_large(Toml, &format!("a = {}", brackets(10_000)), 80);
    too_large(Toml, &format!("{}a = 1", "a.".repeat(10_000)), 80);
}

#[test]
fn aliases_have_a_limit() {
    let chain = |levels: usize, copies: usize| -> String {
        let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(copies));
        "a0: &a0 []\n".to_owned() + &(1..levels).map(level).collect::<String>()
    };
    too_large(Yaml, &chain(10, 10), MAX_ALIASED_LEAVES);
    too_large(Yaml, &chain(300, 1), MAX_DOCUMENT_NESTING);
    too_large(Yaml, &chain(6, 10).replacen("[]", &"x".repeat(10_000), 1), MAX_ALIASED_LEAVES);
    too_large(Yaml, "a: &a [*a]", MAX_DOCUMENT_NESTING);
    too_large(Yaml, "a: &a {<<: *a}", MAX_DOCUMENT_NESTING);
}
