//! What a large knowledge base costs: in each call, at the start, and in memory.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use plkb_tests::processes::Process;
use plkb_tests::{Mcp, Rig, project};
use serde_json::json;

use crate::measure::{middle, timed};
use crate::report::{Figure, Report};
use crate::{Benchmark, plot};

pub const BENCHMARKS: &[Benchmark] =
    &[("scale: calls", calls), ("scale: start and memory", start_and_memory), ("scale: nested facts", nested)];

const KINDS: [&str; 3] = ["query", "assert", "retract"];

fn facts(count: usize) -> String {
    (0..count).map(|n| format!("item(k{n}, {n}, group{}).\n", n % 100)).collect()
}

fn calls(report: &mut Report) {
    let sizes = [100, 1_000, 10_000, 100_000, 1_000_000].map(|size| report.size(size).max(100));
    let mut subjects = sizes.map(Subject::new);
    // The sizes take turns, so that the machine's drift falls on all alike.
    for _ in 0..10 {
        subjects.iter_mut().for_each(|subject| subject.measure(report.size(100)));
    }
    let costs = subjects.map(|subject| subject.times.map(middle));
    for (size, [query, assert, retract]) in sizes.iter().zip(costs) {
        let [query, assert, retract] = [query, assert, retract].map(Figure::from);
        println!("  {size:>9} facts, through MCP: query {query}, assert {assert}, retract {retract}");
    }
    for large in [3, 4] {
        for (kind, name) in KINDS.iter().enumerate() {
            let what = format!("{name} at {} facts / at 100", sizes[large]);
            report.at_most(&what, costs[large][kind], costs[0][kind], 2.0);
        }
    }
    let file = project::binaries().join("cost-by-size.svg");
    let lines = [0, 1, 2].map(|kind| (KINDS[kind], costs.map(|cost| cost[kind]).to_vec()));
    std::fs::write(&file, plot::svg(&sizes, &lines)).expect("a file under target/");
    println!("  the plot is in {}", file.display());
}

/// A knowledge base of one size, all in the file that is written to.
struct Subject {
    host: Mcp,
    size: usize,
    round: usize,
    times: [Vec<Duration>; 3],
    _rig: Rig,
}

impl Subject {
    fn new(size: usize) -> Self {
        let rig = Rig::stopped();
        rig.write("agents/main.pl", facts(size));
        rig.start();
        rig.grpc().rows("item(k1, _, _)");
        let mut subject = Self { host: rig.mcp(&[]), size, round: 0, times: Default::default(), _rig: rig };
        subject.measure(10);
        subject.times = Default::default();
        subject
    }

    /// Queries facts from all over the file, then takes each out and puts it back.
    fn measure(&mut self, rounds: usize) {
        let picked: Vec<_> = (self.round..self.round + rounds).map(|round| round * 7_919 % self.size).collect();
        self.round += rounds;
        let mut call = |kind: usize, tool, arguments, pointer, expected: usize| {
            self.times[kind]
                .push(timed(|| assert_eq!(self.host.call(tool, arguments).pointer(pointer), Some(&json!(expected)))));
        };
        for &n in &picked {
            call(0, "prolog_query", json!({"goal": format!("item(k{n}, V, _)")}), "/solutions/0/V", n);
        }
        for &n in &picked {
            call(2, "prolog_retract", json!({"term": format!("item(k{n}, _, _)")}), "/removed", 1);
            call(1, "prolog_assert", json!({"term": format!("item(k{n}, {n}, group{})", n % 100)}), "/added", 1);
        }
    }
}

fn start_and_memory(report: &mut Report) {
    let size = report.size(1_000_000);
    let rig = Rig::stopped();
    rig.write("agents/main.pl", facts(size));
    let goal = format!("item(k{}, V, _)", size - 1);
    let start = || {
        rig.stop();
        timed(|| {
            rig.start();
            assert_eq!(rig.grpc().rows(&goal).len(), 1);
        })
    };
    let first = start();
    let again = middle((0..3).map(|_| start()).collect());
    rig.grpc().assert("item(new, 0, group0)");
    rig.grpc().retract("item(new, _, _)");
    let ours = rig.daemon().family().iter().map(|process| process.pss_kib()).sum();
    rig.stop();

    let mut command = rig.command("swipl");
    command.args([
        "-q",
        "-g",
        &format!("{goal}, print(V), nl, flush_output, read(_)"),
        "-t",
        "halt",
        "kb/agents/main.pl",
    ]);
    let mut swipl = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("swipl");
    let mut output = BufReader::new(swipl.stdout.take().expect("a pipe"));
    let consult = timed(|| assert!(output.read_line(&mut String::new()).expect("swipl's answer") > 0));
    let theirs = Process(swipl.id()).pss_kib();
    swipl.wait().expect("swipl's end");

    report.at_most(&format!("first start on {size} facts to an answer / swipl's consult"), first, consult, 0.5);
    report.at_most(&format!("later start on {size} facts to an answer / swipl's consult"), again, consult, 0.5);
    report.at_most("memory (PSS): daemon and children / swipl", Figure::Kib(ours), Figure::Kib(theirs), 2.0);
}

fn nested(report: &mut Report) {
    let size = report.size(1_000_000);
    let load = |text: &str| {
        let rig = Rig::stopped();
        rig.write("agents/main.pl", text);
        timed(|| {
            rig.start();
            assert_eq!(rig.grpc().rows(&format!("item(k{}, V, _)", size - 1)).len(), 1);
        })
    };
    let nested: String =
        (0..size).map(|n| format!("item(k{n}, at({n}, \"shelf\"), [group{}, tag(new)]).\n", n % 100)).collect();
    report.at_most(
        &format!("first start on {size} nested facts / on flat ones"),
        load(&nested),
        load(&facts(size)),
        2.0,
    );
}
