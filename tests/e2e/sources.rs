//! A source's facts always equal a fresh read of its files.

use std::fs;

use fastrand::Rng;
use nix::sys::signal::Signal;
use plkb_proto::{QueryRequest, View};
use plkb_tests::seeds::pick;
use plkb_tests::{Grpc, Rig, eventually, for_seeds};
use serde_json::json;

const FOLDERS: [&str; 4] = ["app", "app/a", "app/b", "app/a/c"];
const NAMES: [&str; 3] = ["x", "y", "z"];
/// Each lists a source's facts in their order.
const GOALS: [&str; 4] = ["doc(A, B, C)", "row(A, B)", "imports(A, B)", "line(A, B, C)"];
const GIT: &str = "git -c user.name=t -c user.email=t@example.org";

#[test]
fn facts_follow_edits_renames_and_branches_through_stops_and_kills() {
    for_seeds(3, |rng| {
        let rig = Rig::started();
        // These stay, since a pattern that matches nothing keeps its last facts.
        for (name, text) in [("keep.json", "{}"), ("keep.csv", "name,size\n"), ("keep.py", ""), ("keep.txt", "")] {
            rig.write_home(&format!("work/{name}"), text);
        }
        rig.sh(&format!("cd work; git init -q -b one; git add -A; {GIT} commit -qm start; git branch two")).ok();
        let root = format!("root('{}')", rig.home().join("work").display());
        let core = format!(
            ":- source(doc, '**/*.{{json,yml}}', [{root}]).\n:- source(row, '**/*.csv', [distinct, {root}]).
             :- source(imports, '**', [format(imports), {root}]).\n:- source(line, '**/*.txt', [format(lines), {root}]).\n"
        );
        rig.write("core.pl", &core);
        let (mut story, mut past) = (String::new(), Vec::new());
        for round in 0..14 {
            let pause = rng.u8(..6);
            match pause {
                0 => rig.stop(),
                1 => rig.kill(),
                _ => {}
            }
            for _ in 0..rng.usize(1..6) {
                story += &change(&rig, rng);
            }
            if pause < 2 {
                rig.start();
            }
            // A namespace that is new has read the files only as they are now.
            rig.write(&format!("worlds/fresh{round}/core.pl"), &core);
            let found = facts(&rig.grpc(), "");
            assert_eq!(found, facts(&rig.grpc().in_namespace(&format!("fresh{round}")), ""), "{story}");
            fs::remove_dir_all(rig.kb().join(format!("worlds/fresh{round}"))).unwrap();
            past.push((rig.grpc().revision(), found));
        }
        for (revision, then) in past {
            assert_eq!(facts(&rig.grpc(), &revision.to_string()), then, "as of {revision}\n{story}");
        }
    });
}

fn facts(kb: &Grpc, as_of: &str) -> [Vec<String>; 4] {
    GOALS.map(|goal| {
        let view = Some(View { as_of: as_of.into(), ..Default::default() });
        let answer = kb.try_query(QueryRequest { view, ..kb.query_request(goal) }).unwrap();
        assert_eq!((answer.end.error, answer.end.warnings), (None, vec![]), "{goal}");
        answer.rows
    })
}

/// Returns a line that says what it did.
fn change(rig: &Rig, rng: &mut Rng) -> String {
    let ending = *pick(rng, &["json", "yml", "csv", "py", "txt"]);
    let [path, other] = [(); 2].map(|()| format!("{}/{}.{ending}", pick(rng, &FOLDERS), pick(rng, &NAMES)));
    let (folder, other_folder) = (pick(rng, &FOLDERS), pick(rng, &FOLDERS));
    let script = match rng.u8(..14) {
        0..=3 => format!("mkdir -p $(dirname {path}); printf '{}' > {path}", content(ending, rng)),
        4..=6 => format!("mkdir -p $(dirname {path}); printf '{}' > saving; mv saving {path}", content(ending, rng)),
        7 => format!("rm -f {path}"),
        8 => format!("mv {path} {other} || true"),
        9 => format!("mv -T {folder} {other_folder} || true"),
        10 => format!("cp -r {folder} copy && rm -r {folder} && mv copy {folder} || true"),
        11 => format!("echo '{}' > .gitignore", pick(rng, &["", "a/", "x.*", "/app/b"])),
        12 => format!("ln -sfr keep.{ending} {path}.link && mv {path}.link {path}.{ending} || true"),
        _ => {
            format!("git add -Af; {GIT} commit -qm more --allow-empty; git checkout -q {}", pick(rng, &["one", "two"]))
        }
    };
    rig.sh(&format!("cd work; {script}")).ok();
    script + "\n"
}

fn content(ending: &str, rng: &mut Rng) -> String {
    let items = Vec::from_iter((0..rng.usize(..4)).map(|_| (*pick(rng, &NAMES), rng.u8(..3), *pick(rng, &FOLDERS))));
    let each = |line: fn(&str, u8, &str) -> String| String::from_iter(items.iter().map(|&(a, b, c)| line(a, b, c)));
    match ending {
        "json" => format!("[{}[]]", each(|name, number, _| format!("{{\"{name}\": {number}}},\\n"))),
        "yml" => format!("items:\\n{}", each(|name, number, _| format!("  - {name}: {number}\\n"))),
        "csv" => format!("name,size\\n{}", each(|name, number, _| format!("{name},{number}\\n"))),
        "py" => each(|name, _, folder| format!("from {} import {name}\\n", folder.replace('/', "."))),
        _ => each(|name, _, _| format!("{name}\\n")),
    }
}

#[test]
fn a_lookup_by_path_gives_what_a_scan_gives() {
    for_seeds(5, |rng| {
        let rig = Rig::started();
        rig.write_home("a.json", "{}");
        rig.plkb(&["source", "add", "doc", "*.json"]).ok();
        let kb = rig.grpc();
        for round in 0..12 {
            let leaves =
                (0..rng.usize(1..1500)).filter(|_| rng.bool()).map(|key| (format!("k{key}"), json!([key % 7, round])));
            let text = serde_json::Value::from_iter(leaves).to_string();
            rig.write_home(&format!("{}.json", pick(rng, &NAMES)), text);
            let extra = *pick(rng, &["doc(mine, [k1, 0], 5)", "doc(mine, [_, 0], 6)", "doc(mine, k1, 7)"]);
            if rng.u8(..4) == 0 {
                kb.assert(extra)
            } else {
                kb.retract("doc(mine, _, _)")
            };
            let without = pick(rng, &["", "doc('x.json', _, 1)"]).to_string();
            let view = View { assume: pick(rng, &["", extra]).to_string(), without, ..Default::default() };
            let rows = |goal: String| kb.rows_in(&view, &goal);
            for key in 0..4 {
                let scan = format!("findall(_F-_V, (doc(_F, _P, _V), catch(_P = [k{key}, 0], _, fail)), All)");
                assert_eq!(rows(format!("findall(_F-_V, doc(_F, [k{key}, 0], _V), All)")), rows(scan));
            }
        }
    });
}

#[test]
fn a_reader_is_confined_and_is_replaced_when_killed() {
    let rig = Rig::started();
    rig.write_home("work/a.json", "[1]");
    rig.sh("cd work; plkb source add doc a.json").ok();
    let readers = || rig.daemon().children_named("plkbd reader");
    eventually("only one reader is left", || readers().len() == 1);
    let reader = readers()[0];
    assert!(reader.is_confined());
    reader.signal(Signal::SIGKILL);
    reader.await_end();
    rig.write_home("work/a.json", "[2]");
    let answer = rig.grpc().query("doc(_, _, V)");
    assert_eq!((answer.rows, answer.end.warnings), (vec!["2".to_owned()], vec![]));
}
