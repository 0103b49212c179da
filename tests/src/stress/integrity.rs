//! Integrity rules under sound, ill-typed and forbidden writes, hand edits and restarts, while every CPU is busy.
//! No violation may be stored, and no rule suspended.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use plkb_proto::WriteReply;

use crate::seeds::pick;
use crate::{Grpc, Rig};

const RULES: &str = "
    never(clash(A, B)) :- booking(R, A, S1, E1), booking(R, B, S2, E2), A @< B, S1 < E2, S2 < E1.
    never(overdrawn(A)) :- entry(A, _, _), aggregate_all(sum(X), entry(A, _, X), Sum), Sum < 0.
    never(cycle(X)) :- above(X, X).
    above(X, Y) :- needs(X, Y).
    above(X, Y) :- needs(X, Z), above(Z, Y).
    :- dynamic entry/3, needs/2.
";
const WRITERS: usize = 8;
const ROOMS: usize = 10;
const NODES: usize = 12;
const ROUNDS: u32 = 3;
const WRITES_PER_EDIT: usize = 100;
const SPINNERS_PER_CPU: usize = 4;
const ILL_TYPED: [&str; 4] = ["noon", "\"12:00\"", "at(noon)", "[1, 2]"];

/// Each room has a booking from 0 to 5, one from 10 to 15, and so on, `bookings` in all.
pub fn run(rng: &mut Rng, bookings: usize, length: Duration) -> String {
    let rig = Rig::stopped();
    rig.write("core.pl", RULES);
    let booking = |n| format!("booking({}, old{n}, {}, {}).\n", n % ROOMS, n / ROOMS * 10, n / ROOMS * 10 + 5);
    rig.write("scratch/old.pl", (0..bookings).map(booking).collect::<String>());
    let outcomes = Mutex::new(BTreeMap::<String, usize>::new());
    for _ in 0..ROUNDS {
        rig.restart();
        let end = Instant::now() + length / ROUNDS;
        thread::scope(|scope| {
            for _ in 0..SPINNERS_PER_CPU * thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(move || while Instant::now() < end {});
            }
            for _ in 0..WRITERS {
                let (mut rng, rig, outcomes) = (rng.fork(), &rig, &outcomes);
                scope.spawn(move || {
                    let kb = rig.grpc();
                    loop {
                        let code = write(rig, &kb, &mut rng, bookings / ROOMS);
                        *outcomes.lock().expect("no panic").entry(code).or_default() += 1;
                        if Instant::now() > end {
                            break;
                        }
                    }
                });
            }
        });
        assert_no_violation(&rig.grpc());
    }
    let outcomes = outcomes.into_inner().expect("no panic");
    format!("{WRITERS} writers on busy CPUs for {length:?}: no violation stored; {outcomes:?}")
}

/// Makes one write, and returns its error code or `stored`.
fn write(rig: &Rig, kb: &Grpc, rng: &mut Rng, slots: usize) -> String {
    const VIOLATION: &str = "constraint_violation";
    let (room, id, slot) = (rng.usize(..ROOMS), rng.u64(..), rng.usize(..slots) * 10);
    let (from, to, odd) = (rng.usize(..NODES), rng.usize(..NODES), pick(rng, &ILL_TYPED));
    if rng.usize(..WRITES_PER_EDIT) == 0 {
        // A harmless hand edit, which makes the daemon check the rules again.
        rig.append("scratch/hand.pl", format!("booking(hall{id}, only, 0, 1).\n"));
    }
    let assert = |term: String| kb.try_assert("", &term);
    let (reply, allowed): (_, &[&str]) = match rng.u8(..9) {
        0 => (assert(format!("booking({room}, new{id}, {}, {})", slot + 6, slot + 9)), &["stored", VIOLATION]),
        1 => (assert(format!("booking({room}, new{id}, {}, {})", slot + 1, slot + 2)), &[VIOLATION]),
        2 => (assert(format!("booking({room}, new{id}, {odd}, {odd})")), &["query_error"]),
        3 => (assert(format!("entry({room}, {id}, {})", rng.i32(-100..80))), &["stored", VIOLATION]),
        4 => (assert(format!("entry({room}, {id}, {odd})")), &["query_error"]),
        5 | 6 => (assert(format!("needs({from}, {to})")), &["stored", VIOLATION]),
        7 => (kb.try_retract("", &format!("needs({from}, _)")), &["stored"]),
        _ => (assert(format!("needs({from}, {from})")), &[VIOLATION]),
    };
    let WriteReply { error, warnings, .. } = reply.expect("an answer");
    let code = error.as_ref().map_or("stored", |error| &error.code);
    assert!(allowed.contains(&code), "expected one of {allowed:?}, and got {error:?}");
    assert!(!warnings.iter().any(|warning| warning.contains("suspended")), "{warnings:?}");
    code.to_owned()
}

/// Judged here from the stored facts, without the rules.
fn assert_no_violation(kb: &Grpc) {
    let numbers = |goal: &str| -> Vec<Vec<i64>> {
        let row = |row: &String| row.split(' ').map(|value| value.parse().expect("only numbers are stored")).collect();
        kb.rows(goal).iter().map(row).collect()
    };
    let mut bookings = numbers("booking(Room, _, Start, End), integer(Room)");
    bookings.sort();
    assert_eq!(bookings.windows(2).find(|pair| pair[0][0] == pair[1][0] && pair[1][1] < pair[0][2]), None);
    let mut sums = [0; ROOMS];
    numbers("entry(Account, _, Amount)").iter().for_each(|entry| sums[entry[0] as usize] += entry[1]);
    assert!(sums.iter().all(|&sum| sum >= 0), "{sums:?}");
    let mut edges = numbers("needs(From, To)");
    for _ in 0..NODES {
        let sources: Vec<_> = edges.iter().map(|edge| edge[0]).collect();
        edges.retain(|edge| sources.contains(&edge[1]));
    }
    assert!(edges.is_empty(), "a cycle among {edges:?}");
    let warnings = kb.status().warnings;
    assert!(!warnings.iter().any(|warning| warning.contains("integrity")), "{warnings:?}");
}
