//! Typed memory beside the reference MCP memory server, search by meaning, and a table's import beside `consult`.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use plkb_tests::models::{self, EMBEDDER};
use plkb_tests::project::npm_package;
use plkb_tests::{Mcp, Rig, Run};
use serde_json::{Value, json};

use crate::Benchmark;
use crate::measure::{median, medians, timed};
use crate::report::{Figure, Report};

pub const BENCHMARKS: &[Benchmark] = &[
    ("memory: lookups", lookups),
    ("memory: meaning", meaning),
    ("memory: ordinary facts", ordinary_facts),
    ("memory: table import", table_import),
];

const PEER: &str = "@modelcontextprotocol/server-memory@2026.8.31";
const FACTS_PER_ENTITY: usize = 5;

/// The same knowledge as typed facts, and as the lines of the peer's file.
fn knowledge(entities: usize) -> (Vec<Value>, String) {
    let (mut facts, mut lines) = (Vec::new(), String::new());
    for n in 0..entities {
        let (name, next) = (format!("service{n}"), format!("service{}", (n * 7 + 1) % entities));
        let (team, statement) = (format!("team{}", n % 500), format!("{name} restarts in window{}", n % 97));
        facts.extend([
            json!({"name": name}),
            json!({"entity": name, "attribute": "owner", "value": team}),
            json!({"entity": name, "metric": "replicas", "value": n % 9}),
            json!({"subject": name, "relation": "calls", "object": next}),
            json!({"statement": statement}),
        ]);
        let observations = [format!("owner {team}"), format!("replicas {}", n % 9), statement];
        let entity = json!({"type": "entity", "name": name, "entityType": "service", "observations": observations});
        lines +=
            &format!("{entity}\n{}\n", json!({"type": "relation", "from": name, "to": next, "relationType": "calls"}));
    }
    (facts, lines)
}

/// From the upper half, where no name is a prefix of another: the peer searches for substrings.
fn name_to_look_up(entities: usize, round: usize) -> String {
    format!("service{}", entities / 2 + round * 31 % (entities / 2))
}

fn import(rig: &Rig, facts: &[Value]) {
    rig.write_home("facts.json", json!(facts).to_string());
    rig.plkb(&["import", "facts.json"]).ok();
}

fn lookups(report: &mut Report) {
    let entities = report.size(100_000) / FACTS_PER_ENTITY;
    let (facts, lines) = knowledge(entities);
    let rig = Rig::started();
    rig.write_home("peer.jsonl", lines);
    import(&rig, &facts);
    let name = |round| name_to_look_up(entities, round);
    let (mut host, mut other) = (rig.mcp(&[]), rig.mcp(&[]));
    report.figure("building the search index", timed(|| host.call("logic_query", json!({"question": name(0)}))));

    let mut point = |round| {
        let reply = other.call("prolog_query", json!({"goal": format!("attribute({}, owner, V)", name(round))}));
        assert!(reply["solutions"][0]["V"].is_string());
    };
    let mut pattern = |round| {
        let reply = host.call("logic_query", json!({"patterns": [{"entity": name(round), "attribute": "owner"}]}));
        assert_eq!(reply["total"], 1);
    };
    let [point, pattern] = medians(report.size(2_000), [&mut point, &mut pattern]);
    report.at_most(&format!("at {} facts: pattern query / point query", facts.len()), pattern, point, 2.0);

    let rounds = report.size(200);
    let question = median(rounds, |round| {
        let reply = host.call("logic_query", json!({"question": format!("Who is the owner of {}?", name(round))}));
        let is_answer = |fact: &Value| fact["entity"] == name(round) && fact["attribute"] == "owner";
        assert!(reply["results"].as_array().is_some_and(|results| results.iter().take(5).any(is_answer)), "{reply}");
    });
    let hydrate = median(rounds, |round| {
        let reply = host.call("logic_hydrate", json!({"goal": format!("restart {} safely", name(round))}));
        assert!(reply["context"].as_str().is_some_and(|context| context.contains(&name(round))));
    });
    let mut server = rig.command(npm_package(PEER).join(".bin/mcp-server-memory"));
    let mut peer = Mcp::connect(server.env("MEMORY_FILE_PATH", rig.home().join("peer.jsonl")).stderr(Stdio::null()));
    let search = median(report.size(50), |round| {
        assert_eq!(peer.call("search_nodes", json!({"query": name(round)}))["entities"][0]["name"], name(round));
    });
    report.times_faster("search_nodes of server-memory / a question", question, search, 10.0);
    report.times_faster("search_nodes of server-memory / a hydrate", hydrate, search, 10.0);
}

/// Embedding 100,000 facts takes about ten minutes. So the model embeds the first 2,000, and the others get copies of
/// their vectors: a search compares the question with every vector, and costs the same whatever they hold.
fn meaning(report: &mut Report) {
    let entities = report.size(100_000) / FACTS_PER_ENTITY;
    let (facts, _) = knowledge(entities);
    let (embedded, copied) = facts.split_at(facts.len() / 50);
    let [by_words, by_meaning] = [Rig::started(), Rig::configured(json!({"embeddingModel": models::folder(EMBEDDER)}))];
    let ask = |host: &mut Mcp, question: &str| host.call("logic_query", json!({"question": question}));
    let mut hosts = [by_words.mcp(&[]), by_meaning.mcp(&[])];
    import(&by_words, &facts);
    import(&by_meaning, embedded);
    let embedding = timed(|| {
        while !ask(&mut hosts[1], "owner")["embedding_pending"].is_null() {
            sleep(Duration::from_millis(200));
        }
    });
    report.figure("embedding, for each fact", embedding / embedded.len() as u32);
    import(&by_meaning, copied);
    ask(&mut hosts[1], "owner");
    by_meaning.stop();
    let copy = format!(
        "insert into vector select u.number, bytes from unembedded u join vector v on v.number = 1 + u.number % {};
         delete from unembedded",
        embedded.len()
    );
    let index = rusqlite::Connection::open(by_meaning.kb().join(".plkb/search.db")).expect("the index");
    index.execute_batch(&copy).expect("the index's tables");
    assert_eq!(index.query_row("select count(*) from vector", [], |row| row.get(0)), Ok(facts.len() as i64));
    by_meaning.start();

    let [words_host, meaning_host] = &mut hosts;
    let question = |host: &mut Mcp, round: usize| {
        let name = name_to_look_up(entities, round);
        let reply = ask(host, &format!("Who is the owner of {name}?"));
        let is_answer = |fact: &Value| fact["entity"] == name && fact["attribute"] == "owner";
        assert!(reply["results"].as_array().is_some_and(|results| results.iter().take(7).any(is_answer)), "{reply}");
        assert!(reply["warnings"].is_null() && reply["embedding_pending"].is_null(), "{reply}");
    };
    let [words, meaning] = medians(
        report.size(400),
        [&mut |round| question(words_host, round), &mut |round| question(meaning_host, round)],
    );
    report.at_most(&format!("at {} facts: a question with meaning / by words", facts.len()), meaning, words, 5.0);

    // The two take no turns here, since the model's work would fall into the other's.
    let writes = |host: &mut Mcp| {
        median(report.size(1_000), |round| {
            host.call("logic_remember", json!({"statement": format!("Note {round} is due")}))
        })
    };
    let (without, with) = (writes(words_host), writes(meaning_host));
    report.at_most("a write with the model at work / with none, give or take a tenth", with, without, 1.1);
}

/// Ordinary facts are indexed by the first question, and by nothing before it.
fn ordinary_facts(report: &mut Report) {
    let count = report.size(1_000_000);
    let rig = Rig::stopped();
    rig.write(
        "core.pl",
        (0..count).map(|n| format!("sale({n}, customer{}, zone{}).\n", n % 50_000, n % 40)).collect::<String>(),
    );
    rig.start();
    let (kb, mut host) = (rig.grpc(), rig.mcp(&[]));
    let writes = |name: &str| median(report.size(1_000), |round| kb.assert(&format!("sale({round}, {name}, zone1)")));
    let (write_before, memory_before) = (writes("before"), rig.daemon().rss_kib());
    let mut ask = |round: usize| {
        let reply = host.call("logic_query", json!({"question": format!("customer{}", round % count)}));
        assert_eq!(reply["results"][0]["type"], "clause");
    };
    report.figure(&format!("the first question at {count} ordinary facts"), timed(|| ask(0)));
    report.figure("a later one", median(report.size(200), &mut ask));
    let [memory, memory_before] = [rig.daemon().rss_kib(), memory_before].map(Figure::Kib);
    let write = writes("after");
    report.at_most("the daemon's memory after the questions / before", memory, memory_before, 1.25);
    report.at_most("a write after the questions / before, give or take a tenth", write, write_before, 1.1);
}

fn table_import(report: &mut Report) {
    let rows = report.size(1_000_000);
    let rig = Rig::started();
    let lines = (0..rows).map(|n| format!("{n},Customer {},{}.25,zone{}\n", n % 50_000, n % 900, n % 40));
    rig.write_home("sales.csv", "id,customer,amount,zone\n".to_owned() + &lines.collect::<String>());
    let ours = timed(|| {
        rig.plkb(&["import", "sales.csv", "--predicate", "sale"]).ok();
        // The import counts as done once its last row can be queried.
        rig.plkb(&["query", "--timeout", "60s", &format!("sale({}, _, _, _)", rows - 1)]).ok();
    });
    rig.stop();
    let mut swipl = rig.command("swipl");
    swipl
        .args(["-q", "-g", &format!("sale({}, _, _, _)", rows - 1), "-t", "halt"])
        .arg(rig.kb().join("agents/main.pl"));
    let theirs = timed(|| Run::of(&mut swipl).ok());
    report.at_most(&format!("import of {rows} CSV rows / swipl consulting those facts"), ours, theirs, 1.0);
}
