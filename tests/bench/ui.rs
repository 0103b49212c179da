//! The screens of `plkb ui` in a real browser, at a thousand facts and at a million.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use plkb_tests::project::{python_environment, root};
use plkb_tests::{Rig, Run};

use crate::Benchmark;
use crate::report::Report;

pub const BENCHMARKS: &[Benchmark] = &[("ui: screens", screens)];

const SMALL: usize = 1_000;
/// A name, and the address after the `#`.
const SCREENS: &[(&str, &str)] = &[
    ("Overview", "/overview"),
    ("Facts", "/facts?predicate=owner/2"),
    ("Facts of a source", "/facts?predicate=host/2"),
    ("Facts, one value", "/facts?predicate=owner/2&f1==t77"),
    ("Query", "/query?goal=peer(t7, T)"),
    ("Query, as a graph", "/query?goal=owner(T, A)&view=graph"),
    ("Proof", "/proof?goal=peer(t7, t12), host(h7, _)"),
    ("History", "/history"),
    ("Memory", "/memory"),
    ("Memory, a search", "/memory?search=customer77"),
];
/// These read every row of the predicate, so they have no target.
const SCANS: &[(&str, &str)] = &[
    ("Facts, sorted", "/facts?predicate=owner/2&sort=1&order=desc"),
    ("Facts, by rare text", "/facts?predicate=owner/2&f1=none"),
];

/// `plkb ui` on a knowledge base of its own.
struct Served {
    process: Child,
    address: String,
    _rig: Rig,
}

impl Served {
    /// Of the facts, a tenth are a source's and a tenth are memories.
    fn new(facts: usize) -> Self {
        let lines = |count: usize, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
        let rig = Rig::stopped();
        rig.write("core.pl", "peer(A, B) :- owner(A, Who), owner(B, Who), A \\== B.\n");
        rig.write("agents/ann.pl", lines(facts / 10 * 8, |n| format!("owner(t{n}, a{}).\n", n % 5)));
        rig.write("agents/bob.pl", lines(facts / 10, |n| format!("attribute(customer{n}, plan, basic).\n")));
        rig.write_home("hosts.csv", "host,port\n".to_owned() + &lines(facts / 10, |n| format!("h{n},{n}\n")));
        rig.start();
        rig.plkb(&["source", "add", "host", "hosts.csv"]).ok();
        let mut process = rig.command("plkb").args(["ui", "--no-open"]).stdout(Stdio::piped()).spawn().expect("plkb");
        let mut address = String::new();
        BufReader::new(process.stdout.take().expect("a pipe")).read_line(&mut address).expect("an address");
        Self { process, address: address.trim().into(), _rig: rig }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn screens(report: &mut Report) {
    let size = report.size(1_000_000).max(SMALL);
    let served = [SMALL, size].map(Served::new);
    let python = python_environment("venv", "tests/python/requirements.txt").join("python");
    let mut command = std::process::Command::new(python);
    command.arg(root().join("tests/python/time_screens.py")).args(served.iter().map(|it| &it.address));
    let printed = Run::of(command.args(SCREENS.iter().chain(SCANS).map(|(_, address)| address))).ok();
    for (screen, line) in SCREENS.iter().chain(SCANS).zip(printed.lines()) {
        let seconds = line.split(' ').map(|word| Duration::from_secs_f64(word.parse().expect("seconds")));
        let [small, large, first] = seconds.collect::<Vec<_>>()[..] else { panic!("three times in {line}") };
        if SCREENS.contains(screen) {
            report.at_most(&format!("{}: at {size} facts / at {SMALL}", screen.0), large, small, 2.0);
        } else {
            report.figure(&format!("{}: at {size} facts", screen.0), large);
        }
        report.figure("  the first time, with no index yet", first);
    }
}
