//! Cuts inconsistent premises down to those that are all needed, by leaving out one at a time.

use std::time::Instant;

/// No one trial gets more than this part of the time that is left, unless it is among the last.
const TRIAL_SHARE: usize = 4;

/// Premises that cannot hold together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Their indexes, in order.
    pub premises: Vec<usize>,
    /// Whether the rest was shown to be consistent without any one of them.
    pub is_minimal: bool,
}

pub(crate) enum Consistency {
    Consistent,
    /// With the premises that suffice for that, in order.
    Inconsistent(Vec<usize>),
    Unknown,
}

/// `check` is given premises, and the time by which it must answer.
pub(crate) fn minimal<E>(
    mut premises: Vec<usize>,
    until: Instant,
    mut check: impl FnMut(&[usize], Instant) -> Result<Consistency, E>,
) -> Result<Conflict, E> {
    let (mut untried, mut doubtful) = (premises.clone(), Vec::new());
    while let Some(left_out) = untried.pop() {
        let now = Instant::now();
        if now >= until {
            return Ok(Conflict { premises, is_minimal: false });
        }
        let rest: Vec<usize> = premises.iter().copied().filter(|&at| at != left_out).collect();
        match check(&rest, now + (until - now) / TRIAL_SHARE.min(untried.len() + 1) as u32)? {
            Consistency::Consistent => {}
            Consistency::Unknown => doubtful.push(left_out),
            Consistency::Inconsistent(fewer) => {
                // A trial that was too hard may be easy with fewer premises.
                untried.splice(..0, doubtful.drain(..));
                untried.retain(|at| fewer.binary_search(at).is_ok());
                premises = fewer;
            }
        }
    }
    Ok(Conflict { premises, is_minimal: doubtful.is_empty() })
}
