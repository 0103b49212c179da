//! SIGKILLs at random moments under eight writers, each of which keeps a ledger of what it was told.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use plkb_proto::{TransactRequest, WriteReply};
use tonic::Status;

use crate::grpc::accepted;
use crate::waiting::comes_true;
use crate::{Grpc, Rig};

const WRITERS: usize = 8;
/// A batch is this many facts, `part(Writer, Batch, Number)`, written and removed together.
const PARTS: usize = 3;
/// A writer with this many batches removes before it adds, so that files stay small and change often.
const MOST_BATCHES: usize = 12;

type Batches = BTreeSet<u64>;

struct Writer {
    number: usize,
    rng: Rng,
    last_batch: u64,
    /// What must be there.
    acknowledged: Batches,
    /// What may be there instead, if the write that the kill cut short went through.
    in_flight: Batches,
}

pub fn run(rng: &mut Rng, kills: usize) -> String {
    let rig = Rig::started();
    let mut writers: Vec<_> = (0..WRITERS).map(|number| Writer::new(number, rng.fork())).collect();
    let writes = AtomicU64::new(0);
    for kill in 1..=kills {
        let enough = writes.load(Relaxed) + rng.u64(1..60);
        thread::scope(|scope| {
            for writer in &mut writers {
                let (kb, writes) = (rig.grpc(), &writes);
                scope.spawn(move || writer.write_until_cut_off(&kb, writes));
            }
            let flowing = comes_true(|| writes.load(Relaxed) >= enough);
            // The pause picks a random moment for the kill.
            // Now and then it is long enough for the background sync to be under way.
            let longest = if rng.u8(..20) == 0 { 1_200_000 } else { 10_000 };
            thread::sleep(Duration::from_micros(rng.u64(..longest)));
            rig.kill();
            assert!(flowing, "writes stalled before kill {kill}");
        });
        if rng.u8(..4) == 0 {
            kill_during_recovery(&rig, rng);
        }
        rig.start();
        audit(&rig, &mut writers, kill);
    }
    let writes = writes.into_inner();
    format!("{kills} kills under {WRITERS} writers: {writes} acknowledged writes, none lost, torn or resurrected")
}

fn kill_during_recovery(rig: &Rig, rng: &mut Rng) {
    let mut daemon = rig.command("plkbd").stderr(Stdio::null()).spawn().expect("plkbd");
    thread::sleep(Duration::from_micros(rng.u64(..150_000)));
    daemon.kill().and_then(|()| daemon.wait()).expect("the daemon's end");
}

fn audit(rig: &Rig, writers: &mut [Writer], kill: usize) {
    let answer = rig.grpc().query("part(Writer, Batch, Number)");
    let faults: Vec<_> = answer.end.warnings.iter().filter(|warning| warning.contains(".pl")).collect();
    assert!(answer.end.error.is_none() && faults.is_empty(), "after kill {kill}: {:?}", answer.end);

    let files = rig.sh("find kb -name '*.pl' -exec awk '!/^:- dynamic/' {} +").ok();
    let mut on_disk: Vec<_> = files.lines().map(|line| line.replace(' ', "")).collect();
    let mut in_memory: Vec<_> = answer.rows.iter().map(|row| format!("part({}).", row.replace(' ', ","))).collect();
    on_disk.retain(|line| !line.is_empty());
    on_disk.sort();
    in_memory.sort();
    assert_eq!(on_disk, in_memory, "files and memory differ after kill {kill}");

    let mut parts = BTreeMap::<(usize, u64), usize>::new();
    for row in &answer.rows {
        let numbers: Vec<u64> = row.split(' ').map(|number| number.parse().expect("a number")).collect();
        *parts.entry((numbers[0] as usize, numbers[1])).or_default() += 1;
    }
    assert!(parts.values().all(|count| *count == PARTS), "a torn batch after kill {kill}: {parts:?}");
    for writer in writers {
        let held: Batches = parts.keys().filter(|(number, _)| *number == writer.number).map(|key| key.1).collect();
        let Writer { number, acknowledged, in_flight, .. } = writer;
        assert!(
            held == *acknowledged || held == *in_flight,
            "after kill {kill}, writer {number} has {held:?}, and not {acknowledged:?} or {in_flight:?}"
        );
        *acknowledged = held;
    }
}

impl Writer {
    fn new(number: usize, rng: Rng) -> Self {
        Self { number, rng, last_batch: 0, acknowledged: Batches::new(), in_flight: Batches::new() }
    }

    fn write_until_cut_off(&mut self, kb: &Grpc, writes: &AtomicU64) {
        loop {
            self.in_flight = self.acknowledged.clone();
            let Ok(reply) = self.write(kb) else { return };
            accepted("a write", Ok(reply));
            self.acknowledged = self.in_flight.clone();
            writes.fetch_add(1, Relaxed);
        }
    }

    /// Sends one write, having put its outcome in `in_flight`. Half of the writers share a file; the
    /// others have one each, which they also replace and reset.
    fn write(&mut self, kb: &Grpc) -> Result<WriteReply, Status> {
        let number = self.number;
        let is_alone = number.is_multiple_of(2);
        let layer = if is_alone { format!("session:w{number}") } else { "session:shared".into() };
        let old = self.rng.choice(&self.acknowledged).copied();
        let choice = self.rng.u8(if self.acknowledged.len() < MOST_BATCHES { 0 } else { 6 }..12);
        match (choice, old) {
            (6..8, Some(old)) => kb.try_retract(&layer, &self.remove(old)),
            (8..10, Some(old)) => {
                let (retract, assert) = (vec![self.remove(old)], self.add());
                kb.try_transact(TransactRequest { retract, assert, layer, ..Default::default() })
            }
            (10, _) if is_alone => {
                self.in_flight.clear();
                kb.try_write_file(&format!("sessions/w{number}.pl"), &self.add().concat())
            }
            (11, _) if is_alone => {
                self.in_flight.clear();
                kb.try_reset(&layer)
            }
            (10.., Some(old)) => kb.try_retract(&layer, &self.remove(old)),
            _ => kb.try_assert(&layer, &self.add().concat()),
        }
    }

    fn add(&mut self) -> Vec<String> {
        self.last_batch += 1;
        self.in_flight.insert(self.last_batch);
        (0..PARTS).map(|part| format!("part({}, {}, {part}).\n", self.number, self.last_batch)).collect()
    }

    fn remove(&mut self, batch: u64) -> String {
        self.in_flight.remove(&batch);
        format!("part({}, {batch}, _)", self.number)
    }
}
