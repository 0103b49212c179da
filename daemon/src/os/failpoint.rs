//! Fault injection for the durability tests: `PLKB_FAILPOINT=NAME:ACTION[:N]` acts at the Nth
//! passing of a named step of the write path. It is in every build, so that the binary which is
//! tested is the one that ships.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};

use nix::errno::Errno;
use nix::sys::signal::{Signal, raise};

struct Failpoint {
    name: String,
    action: String,
    countdown: AtomicI64,
}

static ARMED: LazyLock<Option<Failpoint>> = LazyLock::new(|| {
    let setting = std::env::var("PLKB_FAILPOINT").ok()?;
    let mut parts = setting.split(':');
    let (name, action) = (parts.next()?.to_owned(), parts.next()?.to_owned());
    let countdown = parts.next().map_or(Some(1), |count| count.parse().ok())?;
    Some(Failpoint { name, action, countdown: countdown.into() })
});

/// Marks a step.
pub fn pass(name: &str) -> io::Result<()> {
    pass_partly(name, || Ok(()))
}

/// Marks a step that a fault can cut short: `partly` does the part that comes before the fault.
pub fn pass_partly(name: &str, partly: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let Some(point) = ARMED.as_ref().filter(|point| point.name == name) else { return Ok(()) };
    if point.countdown.fetch_sub(1, Ordering::Relaxed) != 1 {
        return Ok(());
    }
    if point.action == "stop" {
        return Ok(raise(Signal::SIGSTOP)?);
    }
    partly()?;
    match point.action.as_str() {
        "kill" => Ok(raise(Signal::SIGKILL)?),
        "enospc" => Err(Errno::ENOSPC.into()),
        _ => Err(Errno::EIO.into()),
    }
}
