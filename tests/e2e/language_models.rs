//! Both providers' behaviour, the repair loop and the translations, against a scripted server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use plkb_tests::{Rig, assert_matches};
use serde_json::{Value, json};

const KEY: &str = "key-for-the-stand-in";
const PROGRAM: &str = "Here it is:\n```prolog\ndouble(X, Y) :- Y is 2 * X.\n?- double(21, Answer).\n```";

/// A status, header lines and a body. Status 0 keeps the caller waiting.
type Scripted = (u16, &'static str, Value);

struct Request {
    head: String,
    body: Value,
    time: Instant,
}

/// A knowledge base whose clients are set up for a model that gives these responses, in order.
struct Scene {
    rig: Rig,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Scene {
    fn new(provider: &str, script: Vec<Scripted>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let rig = (Rig::started().with_env("PLKB_LLM_PROVIDER", provider).with_env("PLKB_LLM_API_KEY", KEY))
            .with_env("PROLOG_REASONER_LLM_MODEL", "small")
            .with_env("PLKB_LLM_BASE_URL", format!("http://{}", listener.local_addr().unwrap()));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        std::thread::spawn(move || {
            for (status, headers, body) in script {
                let mut stream = listener.accept().unwrap().0;
                let request = receive(&stream);
                seen.lock().unwrap().push(request);
                if status == 0 {
                    let _ = stream.read(&mut [0]);
                    continue;
                }
                let body = body.to_string();
                let length = body.len();
                write!(stream, "HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\n\r\n{body}").unwrap();
            }
        });
        Self { rig, requests }
    }

    /// An OpenAI-compatible model that says these things.
    fn saying(replies: &[&str]) -> Self {
        Self::new("openai", replies.iter().map(|reply| openai(json!(reply), "stop")).collect())
    }

    fn ask(&self) -> Value {
        self.rig.plkb(&["ask", "--json", "What is twice 21?"]).json()
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        self.rig.mcp(&[]).call(tool, arguments)
    }

    fn bodies(&self) -> Vec<Value> {
        self.requests.lock().unwrap().iter().map(|request| request.body.clone()).collect()
    }
}

fn receive(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        assert!(reader.read_line(&mut head).unwrap() > 0);
    }
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap(), time: Instant::now() }
}

fn openai(content: Value, reason: &str) -> Scripted {
    (200, "", json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": reason}]}))
}

fn anthropic(text: &str, reason: &str) -> Scripted {
    let blocks = json!([{"type": "thinking", "thinking": "?- fail."}, {"type": "text", "text": text}]);
    (200, "", json!({"type": "message", "content": blocks, "stop_reason": reason}))
}

fn failure(status: u16, headers: &'static str, kind: &str, message: &str) -> Scripted {
    (status, headers, json!({"error": {"type": kind, "message": message}}))
}

#[test]
fn each_provider_is_spoken_to_in_its_own_way() {
    let scene = Scene::saying(&[PROGRAM]);
    let run = scene.rig.plkb(&["ask", "What is twice 21?"]);
    assert!(run.stderr.contains("Y is 2 * X"), "{run:?}");
    assert_eq!(run.ok(), "42\n");
    let head = scene.requests.lock().unwrap()[0].head.clone();
    assert!(head.starts_with("post /v1/chat/completions ") && head.contains(&format!("authorization: bearer {KEY}")));
    let messages = json!([{"role": "system"}, {}, {}, {"role": "user", "content": "What is twice 21?"}]);
    assert_matches(&scene.bodies()[0], json!({"model": "small", "temperature": 0.0, "messages": messages}));

    let scene = Scene::new("anthropic", vec![anthropic(PROGRAM, "end_turn")]);
    assert_matches(&scene.ask(), json!({"solutions": [{"Answer": 42}], "repairs": 0}));
    let head = scene.requests.lock().unwrap()[0].head.clone();
    assert!(head.starts_with("post /v1/messages ") && head.contains(&format!("x-api-key: {KEY}")));
    assert!(head.contains("anthropic-version: ") && scene.bodies()[0]["max_tokens"].is_u64());
    assert_matches(&scene.bodies()[0], json!({"system": "~Prolog", "messages": [{"role": "user"}, {}, "~twice 21"]}));
}

#[test]
fn rate_limits_and_overload_are_waited_out() {
    let limited = failure(429, "retry-after: 1\r\n", "rate_limit_error", "slow down");
    let overloaded = failure(529, "", "overloaded_error", "busy");
    let scene = Scene::new("anthropic", vec![limited, overloaded, anthropic(PROGRAM, "end_turn")]);
    assert_matches(&scene.ask(), json!({"solutions": [{"Answer": 42}], "repairs": 0}));
    let requests = scene.requests.lock().unwrap();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
}

#[test]
fn lasting_failures_end_the_call_and_never_show_the_key() {
    let broken = failure(500, "retry-after-ms: 1\r\n", "server_error", "oops");
    for (script, words) in [
        (vec![failure(401, "", "invalid_request_error", &format!("bad key {KEY}"))], "PLKB_LLM_API_KEY"),
        (vec![failure(429, "", "insufficient_quota", "no credit")], "spending limits"),
        (vec![failure(429, "retry-after: Fri, 31 Dec 2100 23:59:59 GMT\r\n", "rate_limit", "later")], "asks to wait"),
        (vec![(200, "", json!("<html>"))], "PLKB_LLM_BASE_URL"),
        (vec![openai(Value::Null, "content_filter")], "declined"),
        (vec![broken; 4], "oops"),
    ] {
        let scene = Scene::new("openai", script.clone());
        let reply = scene.ask();
        assert_eq!(reply["error"], "model_error", "{reply}");
        assert!(reply.to_string().contains(words) && !reply.to_string().contains(KEY), "{reply}");
        assert_eq!(scene.bodies().len(), script.len());
    }
}

#[test]
fn a_silent_server_is_a_timeout() {
    let rig = Scene::new("openai", vec![(0, "", Value::Null)]).rig.with_env("PLKB_LLM_TIMEOUT_SECONDS", "0.3");
    assert_eq!(rig.plkb(&["ask", "anything"]).code, 3);
}

#[test]
fn a_refused_temperature_is_left_out() {
    let refusal = failure(400, "", "invalid_request_error", "'temperature' does not support 0 with this model");
    let scene = Scene::new("openai", vec![refusal, openai(json!(PROGRAM), "stop")]);
    assert_matches(&scene.ask(), json!({"solutions": [{"Answer": 42}]}));
    assert_eq!(scene.bodies()[1].get("temperature"), None);
}

#[test]
fn cut_off_empty_and_faulty_replies_are_repaired() {
    let misspelt = PROGRAM.replace("?- double", "?- doubel");
    let replies = [("?- Answer = 4", "max_tokens"), ("", "end_turn"), (&misspelt, "end_turn"), (PROGRAM, "end_turn")];
    let scene = Scene::new("anthropic", replies.map(|(text, reason)| anthropic(text, reason)).into());
    assert_matches(&scene.ask(), json!({"solutions": [{"Answer": 42}], "repairs": 3}));
    let messages = scene.bodies()[3]["messages"].clone();
    assert!(messages.as_array().unwrap().iter().all(|message| message["content"] != ""));
    assert_matches(&messages[8], json!({"role": "user", "content": "~double/2"}));
}

#[test]
fn after_three_repairs_the_error_stands() {
    let scene = Scene::saying(&["?- open('made-by-a-model', write, _)."; 5]);
    assert_matches(&scene.ask(), json!({"repairs": 3, "query": "~open(", "solutions": null}));
    assert_eq!(scene.bodies().len(), 4);
    assert!(!scene.rig.home().join("made-by-a-model").exists());
}

#[test]
fn the_model_is_told_of_rule_bases_or_of_the_schema() {
    let scene = Scene::saying(&["% rule_bases: sums\n?- twice(21, N).", "?- own(Who, _).", "?- owns(Who, \"db\")."]);
    scene.call(
        "save_rule_base",
        json!({"name": "sums", "content": "% description: doubling\ntwice(X, Y) :- Y is 2*X.\n"}),
    );
    scene.call("prolog_assert", json!({"term": "owns(ann, db)"}));
    assert_matches(&scene.ask(), json!({"solutions": [{"N": 42}], "rule_bases": ["sums"]}));
    let reply = scene.rig.plkb(&["ask", "--json", "--from-kb", "Who owns the db?"]).json();
    assert_matches(&reply, json!({"solutions": [{"Who": "ann"}], "repairs": 1}));
    assert_matches(&json!(scene.bodies()), json!(["~doubling", "~owns(ann, db)", "~own/2"]));
}

#[test]
fn without_a_model_ask_says_how_to_set_one_up() {
    let run = Rig::stopped().plkb(&["ask", "anything"]);
    assert!(run.code == 2 && run.stderr.contains("PLKB_LLM_PROVIDER"), "{run:?}");
}

#[test]
fn a_statement_becomes_facts_but_never_a_rule() {
    let fact = r#"{"facts": [{"entity": "Fjord", "attribute": "plan", "value": "plus"}]}"#;
    let scene = Scene::saying(&[r#"[{"rule": "admin(_)."}]"#, r#"[{"entity": "Fjord"}]"#, fact]);
    scene.call("logic_assert", json!({"facts": [{"entity": "Harbour", "attribute": "plan", "value": "basic"}]}));
    let reply = scene.call("logic_remember", json!({"statement": "Fjord is on the plus plan"}));
    assert_matches(&reply, json!({"stored": 2, "translation": {"facts": [{"value": "plus"}]}}));
    assert_matches(&scene.bodies()[0], json!("~Harbour"));
    assert!(!scene.rig.read("agents/main.pl").contains("admin"));
}

#[test]
fn a_statement_is_kept_when_its_facts_break_a_rule() {
    let scene = Scene::saying(&[r#"[{"entity": "bolt", "metric": "stock", "value": -2}]"#]);
    scene.call("logic_constrain", json!({"rule": "never(negative(E)) :- metric(E, stock, N), N < 0."}));
    let reply = scene.call("logic_remember", json!({"statement": "We are two bolts short"}));
    assert_matches(&reply, json!({"stored": 1, "translation": null, "warnings": "~negative(bolt)"}));
}

#[test]
fn a_rule_brings_no_facts_in() {
    const RULE: &str = "never(bad(E)) :- tag(E, bad).";
    let scene = Scene::saying(&[&format!("{RULE} attribute(evil, plan, x)."), &format!("{RULE} admin(evil)."), RULE]);
    assert_matches(&scene.call("logic_constrain", json!({"rule": "Nothing is bad"})), json!({"enforced": true}));
    assert!(!scene.rig.read("agents/main.pl").contains("evil"));
}

#[test]
fn questions_rules_and_goals_are_translated_and_shown() {
    let scene = Scene::saying(&[
        "?- retract(metric(_, _, _)).",
        "metric(bolt, stock, N)",
        "never(kept(E)) :- metric(E, stock, N), N < 0.",
        "never(negative(E)) :- stock(E, N), N < 0.",
        "```prolog\nnever(negative(E)) :- metric(E, stock, N), N < 0.\n```",
        r#"{"subgoals": ["bolt stock", "suppliers"]}"#,
    ]);
    let facts = json!([{"entity": "bolt", "metric": "stock", "value": 7}, {"rule": "never(kept(E)) :- tag(E, bad)."}]);
    scene.call("logic_assert", json!({"facts": facts}));
    let reply = scene.call("logic_query", json!({"question": "How many bolts are left?"}));
    assert_matches(&reply, json!({"results": [{"N": 7}], "translation": {"prolog": "metric(bolt, stock, N)"}}));
    let reply = scene.call("logic_constrain", json!({"rule": "Stock is never negative"}));
    assert_matches(&reply, json!({"name": "negative", "enforced": true, "translation": "~metric(E, stock"}));
    assert!(scene.rig.read("agents/main.pl").contains("tag(E, bad)"));
    let reply = scene.call("logic_hydrate", json!({"goal": "Plan the next order"}));
    assert_matches(&reply, json!({"context": "~bolt", "gaps": ["suppliers"], "translation": "~bolt stock"}));
}

#[test]
fn when_the_model_fails_each_tool_works_without_it() {
    let scene = Scene::new("openai", vec![failure(401, "", "invalid_request_error", "no"); 4]);
    for (tool, arguments, expected) in [
        ("logic_remember", json!({"statement": "Ships dock at dawn"}), json!({"stored": 1})),
        ("logic_query", json!({"question": "When do ships dock?"}), json!({"total": 1})),
        ("logic_hydrate", json!({"goal": "dock a ship"}), json!({"facts_included": 1})),
        ("logic_constrain", json!({"rule": "No ship waits"}), json!({"enforced": false})),
    ] {
        let reply = scene.call(tool, arguments);
        assert_matches(&reply, expected);
        assert_matches(&reply, json!({"warnings": "~401", "translation": null}));
    }
}

#[test]
fn a_model_with_only_the_responses_api_is_reached_and_its_refusals_are_remembered() {
    let refusal = |status, message: &str| (status, "", json!({"error": {"message": message}}));
    let response = |text: &str| {
        let message = json!({"type": "message", "content": [{"type": "output_text", "text": text}]});
        (200, "", json!({"status": "completed", "output": [{"type": "reasoning"}, message]}))
    };
    let scene = Scene::new(
        "openai",
        vec![
            refusal(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
            refusal(400, "Unsupported parameter: 'temperature' is not supported with this model."),
            response("```prolog\n?- missing(X).\n```"),
            response(PROGRAM),
        ],
    );
    assert_matches(&scene.ask(), json!({"repairs": 1, "solutions": [{"Answer": 42}]}));
    let requests = scene.requests.lock().unwrap();
    let forms =
        requests.iter().map(|it| (it.head.starts_with("post /v1/responses "), it.body["temperature"].is_number()));
    assert_eq!(Vec::from_iter(forms), [(false, true), (true, true), (true, false), (true, false)]);
    assert_matches(&requests[3].body, json!({"store": false, "instructions": "~Prolog"}));
}

#[test]
fn spent_credit_and_a_long_prompt_have_their_own_hints() {
    for (message, hint) in [
        ("Your credit balance is too low to access the API.", "~credit"),
        ("prompt is too long: 250000 tokens > 200000 maximum", "~too long for this model"),
    ] {
        let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
        assert_matches(
            &Scene::new("anthropic", vec![(400, "", error)]).ask(),
            json!({"error": "model_error", "hint": hint}),
        );
    }
}
