//! Inputs on which a simple design would be very slow. Each is measured at two sizes ten times apart.

use std::fs;
use std::time::Duration;

use nix::sys::signal::Signal;
use plkb_proto::explainer_client::ExplainerClient;
use plkb_proto::{ExplainRequest, QueryRequest, View, WatchRequest};
use plkb_tests::{Grpc, Rig, eventually};
use serde_json::json;

use crate::Benchmark;
use crate::measure::{medians, middle, timed};
use crate::report::{Figure, Report};

/// A name, and what is done in one round.
type Work<T> = (&'static str, fn(&T, usize));

pub const BENCHMARKS: &[Benchmark] = &[
    ("cliffs: one rule among many facts", rule_among_facts),
    ("cliffs: session files", session_files),
    ("cliffs: watchers and waiters", watchers_and_waiters),
    ("cliffs: stopped worker", stopped_worker),
    ("cliffs: deleted socket", deleted_socket),
    ("cliffs: long rule", long_rule),
    ("cliffs: rules alternating with facts", alternating_rules),
    ("cliffs: why down a chain of rules", deep_proof),
];

/// Ten times the input may take this many times as long. Quadratic work would take 100 times.
const LINEAR: f64 = 20.0;
const LONG_TIMEOUT_MS: u64 = 300_000;

/// A tenth of the full size, and the full size.
fn sizes(report: &Report, full: usize) -> [usize; 2] {
    let tenth = report.size(full / 10);
    [tenth, 10 * tenth]
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

fn started_on(path: &str, content: &str) -> Rig {
    let rig = Rig::stopped();
    rig.write(path, content);
    rig.start();
    rig.grpc().rows("true");
    rig
}

#[track_caller]
fn rows_in(kb: &Grpc, view: View, goal: &str) -> Vec<String> {
    let request = QueryRequest { view: Some(view), timeout_ms: LONG_TIMEOUT_MS, ..kb.query_request(goal) };
    let answer = kb.try_query(request).expect("an answer");
    assert_eq!(answer.end.error, None, "{goal}");
    answer.rows
}

/// Compares the time of some work at two sizes. The best of three runs counts, since some take milliseconds.
fn expect_linear(report: &mut Report, what: &str, full: usize, time_at: impl Fn(usize) -> Duration) {
    let [few, many] = sizes(report, full);
    let [short, long] = [few, many].map(|size| (0..3).map(|_| time_at(size)).min().expect("three runs"));
    report.at_most(&format!("{what}: {many} / {few}"), long, short, LINEAR);
}

/// `attribute/3` has its facts in the file of the agent zed, and one in the middle has been retracted.
struct Attributes {
    ann: Grpc,
    retracted: usize,
    before_retract: u64,
    _rig: Rig,
}

impl Attributes {
    const WORK: [Work<Self>; 3] =
        [("assert by an earlier agent", Self::assert), ("one assumed fact", Self::assume), ("as_of", Self::as_of)];

    fn new(size: usize, has_rule: bool) -> Self {
        let rig = started_on("agents/zed.pl", &lines(size, |n| format!("attribute(e{n}, size, {n}).")));
        let (zed, retracted) = (rig.grpc().as_agent("zed"), size / 2);
        let rule = if has_rule { "attribute(E, tier, gold) :- vip(E)." } else { "" };
        let before_retract = rig.grpc().write_file("core.pl", &format!("vip(e1). {rule}")).revision;
        zed.retract(&format!("attribute(e{retracted}, _, _)"));
        eventually("the file is rewritten", || !rig.read("agents/zed.pl").contains(&format!("(e{retracted},")));
        Self { ann: rig.grpc().as_agent("ann"), retracted, before_retract, _rig: rig }
    }

    /// With the query that follows, since the engine takes a write in only then.
    fn assert(&self, round: usize) {
        self.ann.assert(&format!("attribute(new{round}, size, 0)"));
        assert_eq!(self.ann.rows(&format!("attribute(new{round}, size, X)")), ["0"]);
    }

    fn assume(&self, round: usize) {
        let view = View { assume: format!("attribute(y, size, {round})"), ..View::default() };
        assert_eq!(rows_in(&self.ann, view, "attribute(y, size, X)"), [round.to_string()]);
    }

    fn as_of(&self, _: usize) {
        let view = View { as_of: self.before_retract.to_string(), ..View::default() };
        let goal = format!("attribute(e{}, size, X)", self.retracted);
        assert_eq!(rows_in(&self.ann, view, &goal), [self.retracted.to_string()]);
    }
}

fn rule_among_facts(report: &mut Report) {
    let [large, huge] = sizes(report, 1_000_000);
    let subjects = [(100, true), (large, false), (large, true), (huge, true)];
    let subjects = subjects.map(|(size, has_rule)| Attributes::new(size, has_rule));
    // The asserts come last, so that `as_of` has only the retract to undo.
    for (what, work) in Attributes::WORK.into_iter().rev() {
        let [mut a, mut b, mut c, mut d] = subjects.each_ref().map(|subject| move |round| work(subject, round));
        let [at_100, no_rule, at_large, at_huge] = medians(report.size(200).max(20), [&mut a, &mut b, &mut c, &mut d]);
        report.at_most(&format!("{what}, at {large} facts: one rule / none"), at_large, no_rule, 3.0);
        report.at_most(&format!("{what}, with a rule: at {huge} facts / at 100"), at_huge, at_100, 2.0);
    }
}

fn session_files(report: &mut Report) {
    const FACTS_PER_FILE: usize = 20;
    let facts_of = |file| lines(FACTS_PER_FILE, |n| format!("seen(s{file}, {n})."));
    for count in sizes(report, 5_000) {
        let (many, one) = (Rig::stopped(), Rig::stopped());
        (0..count).for_each(|file| many.write(&format!("sessions/s{file}.pl"), facts_of(file)));
        one.write("sessions/all.pl", lines(count, facts_of));
        let start = |rig: &Rig, keeps_journal: bool| {
            rig.stop();
            if !keeps_journal {
                let _ = fs::remove_dir_all(rig.kb().join(".plkb"));
            }
            timed(|| {
                rig.start();
                assert_eq!(rig.grpc().rows(&format!("seen(s{}, _N)", count - 1)).len(), FACTS_PER_FILE);
            })
        };
        for (journal, keeps_journal) in [("no journal", false), ("a journal", true)] {
            let [many, one] = [&many, &one].map(|rig| middle((0..3).map(|_| start(rig, keeps_journal)).collect()));
            report.at_most(&format!("start with {journal}: {count} files / one of the same facts"), many, one, 3.0);
        }
    }
}

fn watchers_and_waiters(report: &mut Report) {
    for count in sizes(report, 400) {
        let rig = started_on("core.pl", ":- dynamic go/1.");
        let kb = rig.grpc();
        let watch = |_| {
            let request = WatchRequest { caller: kb.caller(), goal: "go(X)".into(), ..WatchRequest::default() };
            let mut stream = kb.send(kb.kb().watch(request)).expect("a stream");
            kb.block_on(stream.message()).expect("the first rows");
            stream
        };
        let mut streams: Vec<_> = (0..count).map(watch).collect();
        report_woken(report, "watchers", count, || {
            rig.grpc().assert("go(1)");
            let replies = streams.iter_mut().filter_map(|stream| kb.block_on(stream.message()).ok().flatten());
            replies.filter(|reply| reply.added.len() == 1).count()
        });
        drop(streams);

        let mut host = rig.mcp(&[]);
        let begin_waiting = |_| {
            let call = host.begin_call("prolog_query", json!({"goal": "go(2)", "wait_ms": LONG_TIMEOUT_MS}));
            // One at a time, so that it is the write that wakes them all together.
            host.call("prolog_query", json!({"goal": "true"}));
            call
        };
        let calls: Vec<_> = (0..count).map(begin_waiting).collect();
        report_woken(report, "waiters", count, || {
            rig.grpc().assert("go(2)");
            let replies = calls.iter().filter_map(|&call| host.finish_call(call).ok());
            replies.filter(|reply| reply["solutions"] == json!([{}])).count()
        });
    }
}

/// `write` makes one write, and counts those who then get its row.
fn report_woken(report: &mut Report, who: &str, count: usize, write: impl FnOnce() -> usize) {
    let mut served = 0;
    report.figure(&format!("from one write until {count} {who} have a reply"), timed(|| served = write()));
    let lost = Figure::Count((count - served) as u64);
    report.under(&format!("of {count} {who}, those that did not get the row"), lost, Figure::Count(1));
}

fn stopped_worker(report: &mut Report) {
    const TIMEOUT: Duration = Duration::from_millis(500);
    // The larger write does not fit in the worker's socket, so even sending it has to end at the deadline.
    for count in sizes(report, 20_000) {
        let rig = started_on("agents/main.pl", "item(first, 0).");
        let kb = rig.grpc();
        kb.rows("item(first, _)");
        rig.daemon().children_named("plkb-worker").into_iter().for_each(|worker| worker.signal(Signal::SIGSTOP));
        rig.append("agents/main.pl", lines(count, |n| format!("item(k{n}, {n}).")));
        let mut query = rig.command("timeout");
        query.args(["10", "plkb", "query", "item(first, X)", "--timeout", &format!("{}ms", TIMEOUT.as_millis())]);
        let what = format!("a reply from a stopped worker that is {count} facts behind");
        report.under(&what, timed(|| query.output()), TIMEOUT + Duration::from_secs(1));
    }
}

fn deleted_socket(report: &mut Report) {
    const GIVE_UP: Duration = Duration::from_secs(5);
    for count in sizes(report, 100_000) {
        let rig = started_on("agents/main.pl", &lines(count, |n| format!("item(k{n}, {n}).")));
        let rig = rig.with_env("PLKB_AUTOSTART", "1");
        fs::remove_file(rig.socket()).expect("the socket");
        let mut printed = String::new();
        let time = timed(|| printed = rig.plkb(&["query", "item(k1, X)"]).stdout);
        let time = if printed == "1\n" { time } else { time.max(GIVE_UP) };
        report.under(&format!("an answer after the socket is deleted, at {count} facts"), time, GIVE_UP);
    }
}

/// The time to write a program with a tool, and to get the one answer of a goal from it.
fn write_and_ask(program: &str, goal: &str) -> Duration {
    let rig = Rig::started();
    let kb = rig.grpc();
    kb.rows("true");
    timed(|| {
        kb.write_file("core.pl", program);
        assert_eq!(rows_in(&kb, View::default(), goal).len(), 1);
    })
}

fn long_rule(report: &mut Report) {
    expect_linear(report, "write and run a rule, by its goals", 50_000, |count| {
        let goals: Vec<_> = (0..count).map(|n| format!("s(X{n},X{})", n + 1)).collect();
        write_and_ask(&format!("s(a, a).\nlong(X0) :- {}.", goals.join(",")), "long(a)")
    });
}

fn alternating_rules(report: &mut Report) {
    let program = |count| lines(count, |n| format!("p({n}, fact).\np({n}, rule) :- q({n}).")) + "q(1).";
    expect_linear(report, "write and query, by pairs of a fact and a rule", 10_000, |count| {
        write_and_ask(&program(count), "p(1, rule)")
    });
    expect_linear(report, "start and query, by those pairs", 10_000, |count| {
        timed(|| {
            assert_eq!(rows_in(&started_on("core.pl", &program(count)).grpc(), View::default(), "p(1, X)").len(), 2)
        })
    });
}

fn deep_proof(report: &mut Report) {
    expect_linear(report, "why, by the rules in the chain", 5_000, |count| {
        let rig =
            started_on("core.pl", &(lines(count, |n| format!("p{n}(X) :- p{}(X).", n + 1)) + &format!("p{count}(a).")));
        let kb = rig.grpc();
        let (caller, goal) = (kb.caller(), "p0(a)".into());
        let request = ExplainRequest { caller, goal, timeout_ms: LONG_TIMEOUT_MS, ..ExplainRequest::default() };
        timed(|| {
            let reply = kb.send(ExplainerClient::new(kb.channel()).explain(request)).expect("an explanation");
            assert!(reply.holds && !reply.steps.is_empty(), "{:?}", reply.error);
        })
    });
}
