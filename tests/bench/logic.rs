//! First-order logic through MCP.

use std::process::Stdio;
use std::time::Duration;

use plkb_tests::Rig;
use serde_json::json;

use crate::Benchmark;
use crate::measure::median;
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] = &[
    ("logic: syllogism", syllogism),
    ("logic: group", group),
    ("logic: arithmetic", arithmetic),
    ("logic: many premises", many_premises),
];

fn syllogism(report: &mut Report) {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let ours = median(report.size(1_000), |round| {
        let premises = ["all x (man(x) -> mortal(x))".to_owned(), format!("man(s{round})")];
        let reply = host.call("prove", json!({"premises": premises, "conclusion": format!("mortal(s{round})")}));
        assert_eq!(reply["verdict"], "follows");
    });
    rig.write_home(
        "syllogism.p",
        "fof(men, axiom, ![X]: (man(X) => mortal(X))).\nfof(man, axiom, man(s)).\nfof(goal, conjecture, mortal(s)).\n",
    );
    let theirs = median(report.size(100), |_| {
        let run = rig.command("eprover").args(["--auto", "--silent", "syllogism.p"]).stdout(Stdio::null()).status();
        assert!(run.expect("eprover is installed").success());
    });
    report.at_most("a syllogism: prove through MCP / eprover --auto", ours, theirs, 0.1);
}

fn arithmetic(report: &mut Report) {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let premises = ["days <= 30", "port = 443", "audited -> days >= 365", "audited"];
    let time = median(report.size(20), |_| {
        assert_eq!(host.call("find-model", json!({"premises": premises}))["conflict"], json!([0, 2, 3]));
    });
    report.under("the conflict among four requirements with numbers", time, Duration::from_millis(500));
}

fn group(report: &mut Report) {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let premises = [
        "all x all y all z (times(times(x, y), z) = times(x, times(y, z)))",
        "all x (times(one, x) = x & times(inverse(x), x) = one)",
        "times(a, b) != times(b, a)",
    ];
    let time = median(report.size(20), |_| {
        assert_eq!(host.call("find-model", json!({"premises": premises}))["model"]["domainSize"], 6);
    });
    report.under("the smallest non-abelian group", time, Duration::from_secs(1));
}

/// The other premises share the predicates of the three that are needed, and derive facts without end.
fn many_premises(report: &mut Report) {
    let rig = Rig::started();
    let mut host = rig.mcp(&[]);
    let count = report.size(10_000);
    let other = |n: usize| match n % 4 {
        0 => format!("person(c{n}) & kind{}(c{n})", n % 500),
        1 => format!("all x (kind{}(x) -> kind{}(parent(x)))", n % 500, n % 499),
        2 => format!("knows(c{}, c{})", n - 2, n * 7 % count),
        _ => format!("all x all y (knows(x, y) & kind{}(x) -> person(y) | trait{n}(y))", n % 500),
    };
    let mut premises: Vec<String> = (0..count).map(other).collect();
    let needed = [count / 7, count / 2, count - 1];
    premises[needed[0]] = "all x (person(x) -> animal(x))".into();
    premises[needed[1]] = "person(ann)".into();
    premises[needed[2]] = "all x (animal(x) -> mortal(x))".into();
    let time = median(report.size(10), |_| {
        let reply = host.call("prove", json!({"premises": premises, "conclusion": "mortal(ann)"}));
        assert_eq!(reply["premises_used"], json!(needed));
    });
    report.under(&format!("a conclusion that needs 3 of {count} premises"), time, Duration::from_secs(1));
}
