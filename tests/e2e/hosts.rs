//! What keeps a reply, a list and a long call within what hosts allow.

use plkb_tests::{Mcp, Rig, assert_matches};
use serde_json::{Value, json};

fn text_of(host: &mut Mcp, tool: &str, arguments: Value) -> String {
    let reply = host.request("tools/call", json!({"name": tool, "arguments": arguments}));
    reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn every_large_reply_fits_and_says_first_that_it_was_cut() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let long = "x".repeat(500);
    let facts = String::from_iter((0..300).map(|n| format!("wide({n}, {long}). name_{n}_{}(1). ", &long[..150])));
    host.call("prolog_assert", json!({"term": facts}));
    let program = "n(N) :- between(1, 100, N), format('~*c~n', [900, 120]).";
    for (tool, arguments) in [
        ("prolog_query", json!({"goal": "wide(N, Text), write(Text)"})),
        ("prolog_query", json!({"goal": "forall(wide(_, _T), write(_T))"})),
        ("prolog_list_facts", json!({"details": true, "functor": "wide"})),
        ("prolog_audit", json!({"goal": "wide(_, _)"})),
        ("prolog_optimize", json!({"model": "choose(take(N, T), 1..2) :- wide(N, T)."})),
        ("execute_prolog", json!({"prolog_code": program, "query": "n(N)", "trace": true})),
    ] {
        let text = text_of(&mut host, tool, arguments);
        assert!((10_000..39_000).contains(&text.len()), "{tool}: {} bytes: {text:.200}", text.len());
        assert!(text.starts_with(r#"{"truncated":true"#), "{tool}: {text:.200}");
    }
    for tool in ["prolog_schema", "prolog_history"] {
        assert!(text_of(&mut host, tool, json!({})).len() < 39_000, "{tool}");
    }
    assert!(text_of(&mut host, "prolog_query", json!({"goal": "wide(N, Text)", "limit": 300})).len() > 150_000);
}

#[test]
fn pages_that_were_cut_leave_out_no_row() {
    let rig = Rig::started();
    let (mut host, mut offset, mut found) = (rig.mcp(&[]), json!(0), Vec::new());
    while !offset.is_null() {
        let goal = "between(1, 400, N), format(atom(Text), '~*c', [300, 120]), write(Text)";
        let page = host.call("prolog_query", json!({"goal": goal, "offset": offset}));
        found.extend(page["solutions"].as_array().unwrap().iter().map(|row| row["N"].as_u64().unwrap()));
        offset = page["next_offset"].clone();
    }
    assert_eq!(found, Vec::from_iter(1..=400));
}

#[test]
fn a_rule_base_comes_whole() {
    let rig = Rig::started();
    let (mut host, content) = (rig.mcp(&[]), "fact(1).\n".repeat(10_000));
    host.call("save_rule_base", json!({"name": "long", "content": content}));
    assert_eq!(host.call("get_rule_base", json!({"name": "long"}))["content"], content);
}

#[test]
fn the_essential_tools_are_few_and_their_examples_fit_their_output_schemas() {
    let rig = Rig::started();
    rig.write_home("app/src/main.py", "import os\n");
    rig.write("core.pl", "person(ann). person(ben). shift(1). cost(ann, 1, 1). violation(none).");
    rig.write("sessions/board.pl", "todo(a).");
    let mut host = rig.mcp(&["--toolsets", "essential", "--root", rig.home().join("app").to_str().unwrap()]);
    let tools = host.tools();
    assert_eq!(tools.len(), 14);
    for tool in tools {
        let (name, description) = (tool["name"].as_str().unwrap(), tool["description"].as_str().unwrap());
        let reply = host.call(name, serde_json::from_str(description.split_once("Example: ").unwrap().1).unwrap());
        let keys = tool["outputSchema"]["properties"].as_object().unwrap();
        assert!(keys.keys().any(|key| key != "warnings" && reply.get(key).is_some()), "{name}: {reply}");
        for (key, value) in reply.as_object().unwrap().iter().filter(|(key, _)| keys.contains_key(*key)) {
            let kind = match value {
                Value::Array(_) => "array",
                Value::Object(_) => "object",
                Value::String(_) => "string",
                Value::Bool(_) => "boolean",
                _ => "integer",
            };
            assert_eq!(keys[key]["type"], kind, "{name}: {key}");
        }
    }
    assert_matches(&host.try_call("create-session", json!({})).unwrap_err(), json!({"error": "unknown_tool"}));
    assert_matches(&host.call("find_model", json!({"premises": ["p"]})), json!({"result": "model_found"}));
}

#[test]
fn a_long_call_reports_progress_to_a_host_that_asks() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let arguments = json!({"goal": "ready(X)", "wait_ms": 600_000});
    let call = host
        .begin("tools/call", json!({"name": "prolog_query", "arguments": arguments, "_meta": {"progressToken": "p"}}));
    let report = host.receive(|message| message["method"] == "notifications/progress");
    assert_matches(&report["params"], json!({"progressToken": "p", "message": "~Still working"}));
    rig.plkb(&["assert", "ready(1)"]).ok();
    assert_eq!(host.finish_call(call).unwrap()["solutions"], json!([{"X": 1}]));
}

#[test]
fn prompts_name_only_tools_that_are_offered() {
    let rig = Rig::stopped();
    let names = |flags: &[&str]| {
        let listed = rig.mcp(flags).request("prompts/list", json!({}));
        Vec::from_iter(listed["result"]["prompts"].as_array().unwrap().iter().map(|it| it["name"].clone()))
    };
    assert_eq!(names(&["--toolsets", "essential"]).len(), 5);
    assert_eq!(names(&["--toolsets", "fol"]), ["check_requirements"]);
    let prompt =
        rig.mcp(&[]).request("prompts/get", json!({"name": "best_plan", "arguments": {"task": "Seat the guests"}}));
    let text = prompt["result"]["messages"][0]["content"]["text"].as_str().unwrap();
    assert!(text.starts_with("Seat the guests") && text.contains("prolog_optimize"), "{text}");
    assert_eq!(rig.mcp(&[]).request("prompts/get", json!({"name": "none"}))["error"]["code"], -32602);
}

#[test]
fn pages_of_a_listing_have_the_details_of_each_clause() {
    let rig = Rig::started();
    let facts = String::from_iter((0..100).map(|n| format!("wide({n}, {}). ", "x".repeat(500))));
    for agent in ["ann", "bob"] {
        rig.plkb(&["--agent", agent, "assert", &facts]).ok();
    }
    let (mut host, mut offset, mut listed) = (rig.mcp(&[]), json!(0), 0);
    while !offset.is_null() {
        let page = host.call("prolog_list_facts", json!({"details": true, "offset": offset}));
        let [facts, details] = ["facts", "details"].map(|key| page[key].as_array().unwrap().len());
        assert_eq!((details, page.get("warnings")), (2 * facts, None));
        (listed, offset) = (listed + facts, page["next_offset"].clone());
    }
    assert_eq!(listed, 100);
}

#[test]
fn text_that_grows_as_json_still_fits_and_pages_whole() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let fact = |n| json!({"entity": format!("e{n}"), "attribute": "says", "value": "\"".repeat(200)});
    host.call("logic_assert", json!({"facts": Vec::from_iter((0..200).map(fact))}));
    for format in ["csv", "markdown", "json"] {
        let text = text_of(&mut host, "logic_tabulate", json!({"format": format}));
        assert!(text.len() < 39_000 && text.starts_with(r#"{"truncated":true"#), "{format}: {}", text.len());
    }
    let (mut offset, mut exported) = (json!(0), 0);
    while !offset.is_null() {
        let page = host.call("logic_export", json!({"format": "csv", "offset": offset}));
        assert!(page.to_string().len() < 39_000);
        let rows = page["content"].as_str().unwrap().lines().count() - 1;
        assert_eq!(page["count"], rows);
        (exported, offset) = (exported + rows, page["next_offset"].clone());
    }
    assert_eq!(exported, 200);
}

#[test]
fn a_cut_suggests_only_an_argument_that_the_tool_has() {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let mut arguments = json!({"prolog_code": "", "query": "format('~*c', [50000, 120])"});
    let cut = host.call("execute_prolog", arguments.clone());
    assert_matches(&cut, json!({"warnings": ["~pass `max_results`"], "solutions": [{}]}));
    assert!(
        rig.plkb(&["call", "execute_prolog", &arguments.to_string()]).ok().len() > 50_000,
        "the command line cuts no reply"
    );
    arguments["max_results"] = json!(1);
    assert!(text_of(&mut host, "execute_prolog", arguments).len() > 50_000);

    let statements = Vec::from_iter((0..900).map(|n| format!("p(c{n})")));
    let cut = host.call("check-well-formed", json!({"statements": statements, "limit": 900}));
    assert_matches(&cut, json!({"valid": true, "truncated": true, "warnings": ["~unknown", "~Ask for less."]}));
}

#[test]
fn a_conflict_that_was_cut_comes_whole_with_the_limit_that_is_suggested() {
    let rig = Rig::stopped();
    rig.write_config(r#"{"maxReplyRows": 2}"#);
    rig.start();
    let model = "choose(x(N), 0..1) :- between(1, 3, N). must(on(N), x(N) #= 1) :- between(1, 3, N).
                 must(few, sum(x(N), between(1, 3, N)) #< 3).";
    let mut host = rig.mcp(&[]);
    let cut = host.call("prolog_optimize", json!({"model": model}));
    assert_matches(&cut, json!({"status": "infeasible", "truncated": true, "warnings": ["~a limit of 4 "]}));
    let whole = host.call("prolog_optimize", json!({"model": model, "limit": 4}));
    assert_eq!((whole["conflict"].as_array().unwrap().len(), whole.get("truncated")), (4, None));
}
