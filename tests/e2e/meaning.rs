//! Search by meaning, with the real models: fetching them, ranking, the background, and what happens when they fail.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::Signal;
use plkb_tests::models::{self, EMBEDDER, RERANKER};
use plkb_tests::processes::Process;
use plkb_tests::{Mcp, Rig, assert_matches, eventually};
use serde_json::{Value, json};

const STATEMENTS: [&str; 4] = [
    "We run PostgreSQL 16",
    "Lunch is served at noon",
    "Invoices are paid within thirty days",
    "The office cat is called Miso",
];
const WEIGHTS: &str = "model.safetensors";

/// With a few statements, and then a model, which the daemon must take up as it runs.
fn with_model(folder: &Path) -> (Rig, Mcp) {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    host.call("logic_assert", json!({"facts": STATEMENTS.map(|text| json!({"statement": text}))}));
    rig.plkb(&["setup", "embeddings", folder.to_str().unwrap()]).ok();
    (rig, host)
}

fn ask(host: &mut Mcp, question: &str) -> Value {
    host.call("logic_query", json!({"question": question}))
}

#[track_caller]
fn finds_the_database(host: &mut Mcp) {
    let expected = json!({"results": [{"statement": STATEMENTS[0]}], "warnings": null, "embedding_pending": null});
    assert_matches(&ask(host, "Which database do they use?"), expected);
}

/// A folder of links to the real model's files, as Hugging Face's own cache is.
fn linked_model(folder: &Path) {
    fs::create_dir(folder).unwrap();
    let files = fs::read_dir(models::folder(EMBEDDER)).unwrap().flatten();
    files.for_each(|file| symlink(file.path(), folder.join(file.file_name())).unwrap());
}

fn stored_vectors(rig: &Rig) -> Vec<Vec<u8>> {
    let index = rusqlite::Connection::open(rig.kb().join(".plkb/search.db")).unwrap();
    let mut select = index.prepare("select bytes from vector order by number").unwrap();
    select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn other_words_find_a_fact_and_an_unrelated_question_finds_none() {
    let (rig, mut host) = with_model(&models::folder(EMBEDDER));
    finds_the_database(&mut host);
    assert_matches(&ask(&mut host, "volcanic eruptions"), json!({"total": 0, "warnings": null}));
    let hydrated = host.call("logic_hydrate", json!({"goal": "settle a supplier's bill"}));
    assert_matches(&hydrated, json!({"context": "~Invoices", "facts_included": 1}));

    rig.grpc().assert("allergic_to(maria, peanuts). host(db, '10.0.3.7'). host(cache, '10.0.7.3').");
    assert_eq!(ask(&mut host, "Who cannot eat nuts?")["results"][0]["clause"], "allergic_to(maria, peanuts).");
    assert_eq!(ask(&mut host, "Is the cache host at 10.0.3.7?")["results"][0]["clause"], "host(db, '10.0.3.7').");

    // The next fact takes the number of the one that is forgotten, and must not take its vector.
    host.call("logic_forget", json!({"pattern": "Miso"}));
    host.call("logic_remember", json!({"statement": "Backups are kept for a year"}));
    assert_eq!(ask(&mut host, "pet kitten")["total"], 0);
}

/// The figures are those of ONNX Runtime with Hugging Face's tokenizers, and of the reranker's model card.
#[test]
fn the_models_give_their_reference_values() {
    let run = |name, job: Value| {
        let rig = Rig::stopped().with_env("MODEL", models::folder(name)).with_env("JOB", job.to_string());
        let output = rig.sh(r#"printf '%s\n' "$JOB" | plkb-embed "$MODEL" | tail -n 1"#).json();
        output["Ok"].clone()
    };
    let texts = [STATEMENTS[0], "Which database do we use?", "Zoë's café—in 東京 costs $4.50!", STATEMENTS[1]];
    let vectors: Vec<Vec<f64>> = serde_json::from_value(run(EMBEDDER, json!({"Facts": texts}))).unwrap();
    let dot = |a: usize, b: usize| vectors[a].iter().zip(&vectors[b]).map(|(a, b)| a * b).sum::<f64>();
    for (a, b, expected) in [(0, 1, 0.388), (0, 2, 0.075), (0, 3, 0.045), (2, 3, 0.108)] {
        assert!((dot(a, b) / (dot(a, a) * dot(b, b)).sqrt() - expected).abs() < 0.003, "{a} and {b}");
    }
    let facts = ["Berlin is well known for its museums."];
    let scores = run(RERANKER, json!({"Rerank": {"question": "How many people live in Berlin?", "facts": facts}}));
    assert!((scores[0].as_f64().unwrap() + 4.320).abs() < 0.003, "{scores}");
}

#[test]
fn a_reranker_puts_the_answer_before_a_fact_with_more_of_the_words() {
    let (rig, question) = (Rig::started(), "How many people live in Berlin?");
    let mut host = rig.mcp(&[]);
    let texts = ["Many people who live in Berlin like museums", "Berlin has a population of 3.5 million inhabitants"];
    texts.iter().for_each(|text| drop(host.call("logic_remember", json!({"statement": text}))));
    assert_eq!(ask(&mut host, question)["results"][0]["statement"], texts[0]);
    let folder = models::folder(RERANKER);
    let refused = rig.plkb(&["--json", "setup", "embeddings", folder.to_str().unwrap()]).json();
    assert_matches(&refused, json!({"error": "invalid_argument", "detail": "~plkb setup reranker"}));
    rig.plkb(&["setup", "reranker", folder.to_str().unwrap()]).ok();
    assert_eq!(ask(&mut host, question)["results"][0]["statement"], texts[1]);
    assert_eq!(ask(&mut host, "volcanoes")["total"], 0);
}

#[test]
fn writes_and_questions_go_on_while_the_background_is_stuck_and_it_catches_up_after_a_kill() {
    let (rig, mut host) = with_model(&models::folder(EMBEDDER));
    eventually("the embedder runs", || {
        host.call("logic_remember", json!({"statement": "The lift is out of order"}));
        !rig.daemon().children_named("plkb-embed").is_empty()
    });
    let background = rig.daemon().children_named("plkb-embed")[0];
    background.signal(Signal::SIGSTOP);
    eventually("it has stopped", || background.is_stopped());
    assert!(background.is_confined());

    let facts: Vec<_> = (0..100).map(|n| json!({"name": format!("n{n}")})).collect();
    host.call("logic_assert", json!({"facts": facts}));
    let reply = ask(&mut host, "n7");
    assert!(reply["embedding_pending"].as_u64() >= Some(100) && reply["results"][0]["name"] == "n7", "{reply}");
    assert!(host.call("logic_hydrate", json!({"goal": "n7"}))["embedding_pending"].as_u64() >= Some(100));

    background.signal(Signal::SIGKILL);
    eventually("all are embedded", || ask(&mut host, "n7")["embedding_pending"].is_null());
    assert_eq!(ask(&mut host, "Which database do they use?")["results"][0]["statement"], STATEMENTS[0]);
    let children = rig.daemon().children_named("plkb-embed");
    rig.kill();
    children.into_iter().for_each(Process::await_end);
}

#[test]
fn vectors_outlast_a_restart_but_not_a_prune_or_another_model() {
    let elsewhere = tempfile::tempdir().unwrap();
    let folder = elsewhere.path().join("model");
    linked_model(&folder);
    let (rig, mut host) = with_model(&folder);
    finds_the_database(&mut host);
    rig.stop();
    let before = stored_vectors(&rig);
    assert_eq!(before.len(), STATEMENTS.len());

    rig.start();
    host.call("logic_forget", json!({"pattern": "Miso"}));
    rig.plkb(&["log", "--prune-before", "3"]).ok();
    for file in fs::read_dir(rig.kb().join(".plkb")).unwrap().flatten() {
        let bytes = fs::read(file.path()).unwrap_or_default();
        assert!(!bytes.windows(before[3].len()).any(|part| part == before[3]), "{file:?}");
    }
    finds_the_database(&mut host);

    fs::remove_file(folder.join("1_Pooling")).unwrap();
    fs::create_dir(folder.join("1_Pooling")).unwrap();
    fs::write(folder.join("1_Pooling/config.json"), r#"{"pooling_mode_cls_token": true}"#).unwrap();
    assert_eq!(ask(&mut host, "database")["results"][0]["statement"], STATEMENTS[0]);
    rig.stop();
    let after = stored_vectors(&rig);
    assert!(after.len() == 3 && after.iter().all(|vector| !before.contains(vector)));
}

#[test]
fn a_missing_or_damaged_model_gives_a_warning_and_search_by_words() {
    let elsewhere = tempfile::tempdir().unwrap();
    let folder = elsewhere.path().join("model");
    linked_model(&folder);
    let (_rig, mut host) = with_model(&folder);
    finds_the_database(&mut host);
    let whole = fs::read(folder.join(WEIGHTS)).unwrap();
    let mut blank = whole[..1 << 20].to_vec();
    blank.resize(whole.len(), 0);
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    let damages: [(Option<&[u8]>, _); 4] = [
        (Some(&whole[..1 << 20]), "cut short"),
        (Some(&blank), "damaged"),
        (Some(pointer), "git lfs"),
        (None, WEIGHTS),
    ];
    for (content, cause) in damages {
        fs::remove_file(folder.join(WEIGHTS)).unwrap();
        content.iter().for_each(|content| fs::write(folder.join(WEIGHTS), content).unwrap());
        let expected = json!({"results": [{"statement": STATEMENTS[1]}], "warnings": [format!("~{cause}")]});
        assert_matches(&ask(&mut host, "lunch"), expected);
    }
    fs::write(folder.join(WEIGHTS), whole).unwrap();
    finds_the_database(&mut host);
}

/// A mirror on loopback that has the real model as `some/model`, behind a redirect. While `breaks` is set, it hangs
/// up half way through the weights.
fn mirror(breaks: Arc<AtomicBool>) -> String {
    let (listener, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), models::folder(EMBEDDER));
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let file = path.strip_prefix("/blobs/").and_then(|name| fs::read(folder.join(name)).ok());
            let (status, body) = match (path.strip_prefix("/some/model/resolve/main/"), file) {
                (Some(name), _) => (format!("302 Found\r\nlocation: /blobs/{name}"), Vec::new()),
                (_, Some(file)) => ("200 OK".into(), file),
                _ if path == "/other/kind/resolve/main/config.json" => {
                    ("200 OK".into(), br#"{"model_type": "t5"}"#.into())
                }
                _ => ("404 Not Found".into(), Vec::new()),
            };
            let sent =
                if path.ends_with(WEIGHTS) && breaks.load(Ordering::SeqCst) { body.len() / 2 } else { body.len() };
            let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(&body[..sent]));
        }
    });
    endpoint
}

#[test]
fn setup_fetches_from_the_endpoint_and_changes_nothing_unless_the_model_works() {
    let breaks = Arc::new(AtomicBool::new(true));
    let rig = Rig::started().with_env("HF_ENDPOINT", mirror(breaks.clone()));
    rig.write_config("{\r\n  \"maxWorkers\": 3\r\n}\r\n");
    let config = || fs::read_to_string(rig.home().join(".config/plkb/config.json")).unwrap();
    let set_up = |model| rig.plkb(&["--json", "setup", "embeddings", model]).json();
    let refusals = [
        ("some/model", "io_error"),
        ("some/typo", "not_found"),
        ("../nowhere", "not_found"),
        ("other/kind", "invalid_argument"),
        (".config", "invalid_argument"),
    ];
    refusals.iter().for_each(|(model, code)| assert_eq!(set_up(model)["error"], *code, "{model}"));
    assert!(!config().contains("embeddingModel"));
    assert_eq!(rig.sh("find .cache/plkb/models -type f").ok(), "");

    breaks.store(false, Ordering::SeqCst);
    let folder = rig.home().join(".cache/plkb/models/some/model");
    assert_eq!(set_up("some/model")["folder"], json!(folder));
    assert_eq!(config(), format!("{{\r\n  \"maxWorkers\": 3,\r\n  \"embeddingModel\": {}\r\n}}\r\n", json!(folder)));
    fs::write(folder.join(WEIGHTS), "damaged").unwrap();
    assert_eq!(set_up("some/model")["ok"], true);
    breaks.store(true, Ordering::SeqCst);
    assert_eq!(set_up("some/model")["ok"], true, "a sound copy is not fetched again");

    let mut host = rig.mcp(&[]);
    host.call("logic_remember", json!({"statement": STATEMENTS[0]}));
    finds_the_database(&mut host);
}

/// Format 2 of the index had other tables, and split words in another way.
#[test]
fn an_index_of_an_earlier_format_is_rebuilt() {
    let rig = Rig::started();
    rig.plkb(&["remember", "Møte i Tromsø"]).ok();
    rig.stop();
    let file = rig.kb().join(".plkb/search.db");
    fs::remove_file(&file).unwrap();
    let earlier = "create table fact (number integer primary key, handle, id, type, a, b, c, body);
        create virtual table words using fts5 (text); pragma user_version = 2";
    rusqlite::Connection::open(&file).unwrap().execute_batch(earlier).unwrap();
    rig.start();
    assert_matches(&ask(&mut rig.mcp(&[]), "tromso"), json!({"total": 1, "warnings": null}));
    rig.stop();
    assert_eq!(stored_vectors(&rig).len(), 0);
}
