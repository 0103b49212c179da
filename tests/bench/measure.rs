//! Taking times, and counting wake-ups.

use std::thread;
use std::time::{Duration, Instant};

use plkb_tests::Rig;

/// How long after its last call a daemon is idle: its background sync is done, and its spare threads have ended.
pub const TIME_TO_SETTLE: Duration = Duration::from_secs(12);

/// How often the daemon and its children wake up in this time.
pub fn wakeups_in(time: Duration, rig: &Rig) -> u64 {
    let family = rig.daemon().family();
    let wakeups = || family.iter().map(|process| process.wakeups()).sum::<u64>();
    let before = wakeups();
    thread::sleep(time);
    wakeups().saturating_sub(before)
}

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn middle(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median time of `work`, after a tenth as many rounds to warm up. No two rounds get the same number.
pub fn median<T>(rounds: usize, mut work: impl FnMut(usize) -> T) -> Duration {
    let [time] = medians(rounds, [&mut |round| drop(work(round))]);
    time
}

/// As [`median`] for several kinds of work, which take turns so that the machine's drift falls on all alike.
pub fn medians<const N: usize>(rounds: usize, mut works: [&mut dyn FnMut(usize); N]) -> [Duration; N] {
    // Turns are runs of rounds, so that each kind of work is measured with its own caches warm.
    let turn = rounds.div_ceil(20);
    let warm_up = rounds.div_ceil(10);
    let numbers: Vec<_> = (0..warm_up + rounds).collect();
    let mut times = [const { Vec::new() }; N];
    for run in numbers.chunks(turn) {
        for (work, times) in works.iter_mut().zip(&mut times) {
            times.extend(run.iter().map(|&round| timed(|| work(round))));
        }
    }
    times.map(|mut times| middle(times.split_off(warm_up)))
}
