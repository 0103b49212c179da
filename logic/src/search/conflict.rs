//! Cuts inconsistent premises down to those that are all needed, by leaving some out and trying again.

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
    // How many are left out at once. It grows while they prove needless, so a long list shrinks in few trials.
    let mut stride = 1;
    while !untried.is_empty() {
        let now = Instant::now();
        if now >= until {
            return Ok(Conflict { premises, is_minimal: false });
        }
        let left_out = &untried[untried.len().saturating_sub(stride)..];
        let rest: Vec<usize> = premises.iter().copied().filter(|at| left_out.binary_search(at).is_err()).collect();
        match check(&rest, now + (until - now) / TRIAL_SHARE.min(untried.len()) as u32)? {
            Consistency::Inconsistent(fewer) => {
                // A trial that was too hard may be easy with fewer premises.
                untried.append(&mut doubtful);
                untried.sort_unstable();
                untried.retain(|at| fewer.binary_search(at).is_ok());
                (premises, stride) = (fewer, 2 * stride);
            }
            _ if left_out.len() > 1 => stride = left_out.len() / 2,
            Consistency::Consistent => _ = untried.pop(),
            Consistency::Unknown => doubtful.extend(untried.pop()),
        }
    }
    Ok(Conflict { premises, is_minimal: doubtful.is_empty() })
}
