//! Many clients at once, with runaway queries and hand edits among them. Every answer can be checked,
//! and the data stays the same size, so whatever grows is a leak.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use plkb_proto::{QueryRequest, TransactRequest, View};
use serde_json::json;

use crate::seeds::pick;
use crate::waiting::comes_true;
use crate::{Grpc, Rig, eventually};

const ACCOUNTS: usize = 10;
const BALANCE: usize = 100;
const RULES: &str = "
    never(overdrawn(A)) :- balance(A, N), N < 0.
    reach(X, Y) :- link(X, Y).
    reach(X, Y) :- link(X, Z), reach(Z, Y).
    grow(A) :- atom_concat(A, A, B), grow(B), atom(B).
    deepen(N) :- M is N + 1, deepen(M), M > 0.
    :- dynamic mark/2.
";
const RUNAWAYS: [&str; 5] =
    ["repeat, fail", "grow(a)", "deepen(0)", "repeat, write(noise), fail", "repeat, catch((repeat, fail), _, fail)"];

/// What the daemon and its children hold when nothing runs.
#[derive(Debug)]
struct Footprint {
    memory_kib: u64,
    descriptors: usize,
    processes: usize,
}

pub fn run(rng: &mut Rng, clients: usize, length: Duration) -> String {
    let rig = Rig::configured(json!({"workerIdleMs": 500, "maxMemoryBytes": 200_000_000}));
    let kb = rig.grpc();
    kb.write_file("core.pl", RULES);
    kb.write_file("scratch/ring.pl", &ring(3));
    kb.write_file(
        "sessions/bank.pl",
        &(0..ACCOUNTS).map(|n| format!("balance({n}, {BALANCE}).\n")).collect::<String>(),
    );
    drop(kb);

    let calls = AtomicU64::new(0);
    // The first third fills every cache and pool.
    run_clients(&rig, rng, clients, length / 3, &calls);
    let warm = footprint(&rig);
    run_clients(&rig, rng, clients, length * 2 / 3, &calls);
    let has_grown = |now: &Footprint| {
        let slack_kib = warm.memory_kib / 10 + 8 * 1024;
        now.memory_kib > warm.memory_kib + slack_kib
            || now.descriptors > warm.descriptors
            || now.processes > warm.processes
    };
    assert!(comes_true(|| !has_grown(&footprint(&rig))), "grew from {warm:?} to {:?}", footprint(&rig));
    let (calls, end) = (calls.into_inner(), footprint(&rig));
    format!("{clients} clients for {length:?}: {calls} checks, no wrong answer; from {warm:?} to {end:?}")
}

fn run_clients(rig: &Rig, rng: &mut Rng, clients: usize, length: Duration, calls: &AtomicU64) {
    let end = Instant::now() + length;
    thread::scope(|scope| {
        for client in 0..clients {
            let mut rng = rng.fork();
            scope.spawn(move || {
                let mut kb = rig.grpc();
                kb.caller.client_id = client.to_string();
                while Instant::now() < end {
                    match (client, rng.u8(..5)) {
                        (0, _) => edit_by_hand(rig, &kb, &mut rng),
                        (1 | 2, _) => run_away(&kb, &mut rng),
                        (_, 0) => transfer(&kb, &mut rng),
                        (_, 1) => count_the_money(&kb, &mut rng),
                        (_, 2) => walk_the_ring(&kb),
                        (_, 3) => read_own_writes(&kb, client, &mut rng),
                        _ => kb = rig.grpc(),
                    }
                    calls.fetch_add(1, Relaxed);
                }
            });
        }
    });
}

fn edit_by_hand(rig: &Rig, kb: &Grpc, rng: &mut Rng) {
    let size = rng.usize(2..30);
    rig.replace("scratch/ring.pl", ring(size));
    assert_eq!(kb.rows("ring_size(N)"), [size.to_string()]);
}

fn ring(size: usize) -> String {
    (0..size).map(|n| format!("link({n}, {}).\n", (n + 1) % size)).chain([format!("ring_size({size}).\n")]).collect()
}

fn run_away(kb: &Grpc, rng: &mut Rng) {
    let goal = pick(rng, &RUNAWAYS);
    let request = QueryRequest { timeout_ms: rng.u64(20..400), ..kb.query_request(goal) };
    let end = kb.try_query(request).expect("an answer").end;
    let code = end.error.as_ref().map(|error| error.code.as_str());
    assert!(matches!(code, Some("timeout" | "resource_limit")), "{goal}: {:?}", end.error);
}

fn transfer(kb: &Grpc, rng: &mut Rng) {
    let (from, amount) = (rng.usize(..ACCOUNTS), rng.usize(1..BALANCE));
    let to = (from + rng.usize(1..ACCOUNTS)) % ACCOUNTS;
    let reply = kb.try_transact(TransactRequest {
        require: format!("balance({from}, A), balance({to}, B), C is A - {amount}, D is B + {amount}"),
        retract: vec![format!("balance({from}, A)"), format!("balance({to}, B)")],
        assert: vec![format!("balance({from}, C)"), format!("balance({to}, D)")],
        layer: "session:bank".into(),
        ..Default::default()
    });
    let error = reply.expect("an answer").error;
    assert!(error.as_ref().is_none_or(|error| error.code == "constraint_violation"), "{error:?}");
}

fn count_the_money(kb: &Grpc, rng: &mut Rng) {
    let gift = rng.usize(..2);
    let view = View { assume: "balance(gift, 1).".repeat(gift), ..Default::default() };
    let goal = "aggregate_all(sum(_N), balance(_, _N), Sum), \\+ never(_)";
    assert_eq!(kb.rows_in(&view, goal), [(ACCOUNTS * BALANCE + gift).to_string()]);
}

fn walk_the_ring(kb: &Grpc) {
    let rows = kb.rows("ring_size(Size), reach(0, Node)");
    let size = rows.len();
    assert!(size > 0);
    assert_eq!(rows, (0..size).map(|node| format!("{size} {node}")).collect::<Vec<_>>());
}

fn read_own_writes(kb: &Grpc, client: usize, rng: &mut Rng) {
    let (mark, goal) = (format!("m{}", rng.u64(..)), format!("mark({client}, Mark)"));
    kb.assert(&format!("mark({client}, {mark})"));
    assert_eq!(kb.rows(&goal), [mark]);
    assert_eq!(kb.retract(&goal).removed, 1);
    assert_eq!(kb.rows(&goal), [""; 0]);
}

fn footprint(rig: &Rig) -> Footprint {
    eventually("idle workers are retired", || rig.daemon().children_named("plkb-worker").is_empty());
    let socket = rig.socket().display().to_string();
    let sockets =
        || fs::read_to_string("/proc/net/unix").expect("/proc").lines().filter(|it| it.ends_with(&socket)).count();
    eventually("only the listening socket is open", || sockets() <= 1);
    let family = rig.daemon().family();
    Footprint {
        memory_kib: family.iter().map(|process| process.pss_kib()).sum(),
        descriptors: family.iter().map(|process| process.open_files().len()).sum(),
        processes: family.len(),
    }
}
