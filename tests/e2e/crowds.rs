//! Many clients at once, across kills. `make stress` runs the first three at full length.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use plkb_proto::TransactRequest;
use plkb_tests::grpc::text;
use plkb_tests::{Rig, eventually, eventually_found, for_seeds, stress};

#[test]
fn random_kills_lose_tear_and_resurrect_nothing() {
    for_seeds(1, |rng| println!("{}", stress::kills::run(rng, 12)));
}

#[test]
fn a_crowd_gets_no_wrong_answer_and_leaves_nothing_behind() {
    for_seeds(1, |rng| println!("{}", stress::crowd::run(rng, 16, Duration::from_secs(6))));
}

#[test]
fn no_violation_is_stored_on_busy_cpus() {
    for_seeds(1, |rng| println!("{}", stress::integrity::run(rng, 2_000, Duration::from_secs(3))));
}

#[test]
fn twenty_clients_claim_each_task_once_across_kills() {
    const TASKS: usize = 1_000;
    let rig = Rig::started();
    let board: String = (0..TASKS).map(|task| format!("todo({task}).\n")).collect();
    rig.grpc().write_file("sessions/board.pl", &board);

    let claimed = AtomicUsize::new(0);
    let mut told: Vec<String> = thread::scope(|scope| {
        let (rig, claimed) = (&rig, &claimed);
        let clients: Vec<_> = (0..20).map(|n| scope.spawn(move || claim_all(rig, &format!("w{n}"), claimed))).collect();
        for mark in (25..TASKS).step_by(100) {
            eventually("more tasks are claimed", || claimed.load(SeqCst) >= mark);
            rig.kill();
            rig.start();
        }
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });

    let kb = rig.grpc();
    let mut stored = kb.rows("claimed(Task, Worker)");
    stored.sort();
    told.sort();
    assert_eq!(stored, told, "each client knows just what it has claimed");
    assert_eq!(stored.len(), TASKS);
    assert_eq!(kb.rows("distinct(Task, claimed(Task, _))").len(), TASKS);
    assert_eq!(kb.rows("todo(Task)"), [""; 0]);
}

/// Claims tasks until none is left, sending each claim again until it is answered.
fn claim_all(rig: &Rig, name: &str, claimed: &AtomicUsize) -> Vec<String> {
    let mut kb = rig.grpc().as_agent(name);
    let claim = TransactRequest {
        require: "todo(T)".into(),
        retract: vec!["todo(T)".into()],
        assert: vec![format!("claimed(T, {name})")],
        layer: "session:board".into(),
        ..Default::default()
    };
    let mut mine = Vec::new();
    loop {
        kb.caller.request_id = format!("{name}-{}", mine.len());
        let reply = eventually_found("a claim is answered", || kb.try_transact(claim.clone()).ok());
        match reply.error {
            None => mine.push(format!("{} {name}", text(reply.bindings[0].value.as_ref().unwrap()))),
            Some(error) if error.code == "precondition_failed" => return mine,
            Some(error) => panic!("{error:?}"),
        }
        claimed.fetch_add(1, SeqCst);
    }
}
