//! Confines a child with Landlock, seccomp and rlimits.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::getpid;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};
use serde::{Deserialize, Serialize};

/// What is in force in a confined process.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Confinement {
    pub landlock: bool,
    pub seccomp: bool,
    pub rlimits: bool,
}

impl Confinement {
    /// A sentence for each guard that is missing.
    pub fn warnings(self) -> Vec<String> {
        let gaps = [
            (
                self.landlock,
                "This kernel has no Landlock, so workers cannot open any file: only preloaded libraries work.",
            ),
            (
                self.seccomp,
                "This kernel has no seccomp: only checks in Prolog keep programs from sockets and processes.",
            ),
            (self.rlimits, "The memory of workers could not be limited."),
        ];
        gaps.into_iter().filter(|(in_force, _)| !in_force).map(|(_, warning)| warning.to_owned()).collect()
    }
}

/// Leaves this process able to compute, use its open descriptors and read below `readable`.
pub fn confine(readable: &Path, extra_memory: u64) -> Confinement {
    let rlimits = limit_memory(extra_memory).is_ok();
    let landlock = restrict_files(&[readable], READING).unwrap_or(false);
    let seccomp = restrict_calls(if landlock { Needs::Files } else { Needs::Nothing }).is_ok();
    Confinement { landlock, seccomp, rlimits }
}

/// As [`confine`], for a process that runs nobody's program and checks each path itself. It can open files to read
/// even on a kernel without Landlock.
pub fn confine_reader(readable: &Path, extra_memory: u64) -> io::Result<()> {
    limit_memory(extra_memory)?;
    restrict_files(&[readable], READING).map_err(io::Error::other)?;
    let _ = restrict_calls(Needs::Files);
    Ok(())
}

/// As [`confine_reader`], for a process that is about to become another program. That may start threads, but no
/// process. `usable` holds the program, its libraries and its data.
pub fn confine_for_exec(usable: &[PathBuf], extra_memory: u64) -> io::Result<()> {
    limit_memory(extra_memory)?;
    restrict_files(usable, READING | AccessFs::Execute).map_err(io::Error::other)?;
    let _ = restrict_calls(Needs::Exec);
    Ok(())
}

/// Lets this process grow by at most so many bytes, and leave no core file.
pub fn limit_memory(extra: u64) -> io::Result<()> {
    let sizes = std::fs::read_to_string("/proc/self/statm")?;
    let pages: u64 = sizes.split(' ').next().and_then(|size| size.parse().ok()).ok_or(io::ErrorKind::InvalidData)?;
    // SAFETY: sysconf has no preconditions.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let most = (pages * page_bytes).saturating_add(extra).min(getrlimit(Resource::RLIMIT_AS)?.1);
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    Ok(setrlimit(Resource::RLIMIT_AS, most, most)?)
}

const READING: BitFlags<AccessFs> = landlock::make_bitflags!(AccessFs::{ReadFile | ReadDir});

fn restrict_files(paths: &[impl AsRef<Path>], access: BitFlags<AccessFs>) -> Result<bool, landlock::RulesetError> {
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V3))?
        .create()?
        .add_rules(path_beneath_rules(paths, access))?
        .restrict_self()?;
    Ok(status.ruleset != RulesetStatus::NotEnforced)
}

/// The system calls that computing and loading a library need. Any other fails with `EACCES`.
#[rustfmt::skip]
const HARMLESS_CALLS: &[libc::c_long] = &[
    libc::SYS_read, libc::SYS_pread64, libc::SYS_write, libc::SYS_writev, libc::SYS_recvfrom, libc::SYS_sendto,
    libc::SYS_close, libc::SYS_lseek, libc::SYS_getdents64, libc::SYS_ppoll, libc::SYS_pselect6,
    libc::SYS_fstat, libc::SYS_newfstatat, libc::SYS_statx, libc::SYS_faccessat, libc::SYS_faccessat2,
    libc::SYS_readlinkat, libc::SYS_getcwd,
    libc::SYS_brk, libc::SYS_mmap, libc::SYS_mremap, libc::SYS_munmap, libc::SYS_mprotect, libc::SYS_madvise,
    libc::SYS_rt_sigaction, libc::SYS_rt_sigprocmask, libc::SYS_rt_sigreturn, libc::SYS_sigaltstack,
    libc::SYS_restart_syscall, libc::SYS_futex, libc::SYS_sched_yield, libc::SYS_sched_getaffinity,
    libc::SYS_clock_gettime, libc::SYS_clock_getres, libc::SYS_clock_nanosleep, libc::SYS_nanosleep,
    libc::SYS_gettimeofday, libc::SYS_times, libc::SYS_getrusage, libc::SYS_setitimer, libc::SYS_timer_settime,
    libc::SYS_getpid, libc::SYS_gettid, libc::SYS_getuid, libc::SYS_geteuid, libc::SYS_getgid, libc::SYS_getegid,
    libc::SYS_getrandom, libc::SYS_exit, libc::SYS_exit_group,
    #[cfg(target_arch = "x86_64")] libc::SYS_access,
    #[cfg(target_arch = "x86_64")] libc::SYS_readlink,
    #[cfg(target_arch = "x86_64")] libc::SYS_poll,
    // What a library that was built for a glibc before 2.33 calls, such as conda-forge's SWI-Prolog.
    #[cfg(target_arch = "x86_64")] libc::SYS_stat,
    #[cfg(target_arch = "x86_64")] libc::SYS_lstat,
];

/// What starting a program, and its threads, needs as well.
#[rustfmt::skip]
const STARTING_CALLS: &[libc::c_long] = &[
    libc::SYS_execve, libc::SYS_set_tid_address, libc::SYS_set_robust_list, libc::SYS_rseq, libc::SYS_uname,
    libc::SYS_sysinfo, libc::SYS_readv, libc::SYS_clone3,
    #[cfg(target_arch = "x86_64")] libc::SYS_arch_prctl,
];

/// What a process must be able to do beyond computing. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Needs {
    Nothing,
    Files,
    Exec,
}

fn restrict_calls(needs: Needs) -> Result<(), Box<dyn std::error::Error>> {
    let when =
        |argument, length, test, value| SeccompRule::new(vec![SeccompCondition::new(argument, length, test, value)?]);
    let int_is = |argument, value: libc::c_int| when(argument, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, value as u64);
    let mut allowed: BTreeMap<_, _> = HARMLESS_CALLS.iter().map(|&call| (call, Vec::new())).collect();
    allowed.insert(libc::SYS_tgkill, vec![int_is(0, getpid().as_raw())?]);
    // Not F_SETOWN, which would aim SIGIO at another process.
    allowed
        .insert(libc::SYS_fcntl, vec![int_is(1, libc::F_GETFD)?, int_is(1, libc::F_SETFD)?, int_is(1, libc::F_GETFL)?]);
    allowed.insert(libc::SYS_prlimit64, vec![when(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)?]);
    if needs >= Needs::Files {
        let writing = (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) as u64;
        allowed.insert(libc::SYS_openat, vec![when(2, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(writing), 0)?]);
    }
    let architecture = std::env::consts::ARCH.try_into()?;
    if needs == Needs::Exec {
        allowed.extend(STARTING_CALLS.iter().map(|&call| (call, Vec::new())));
        let thread = libc::CLONE_THREAD as u64;
        allowed
            .insert(libc::SYS_clone, vec![when(0, SeccompCmpArgLen::Qword, SeccompCmpOp::MaskedEq(thread), thread)?]);
        // A filter cannot see the flags of clone3. Told that it does not exist, the C library uses clone.
        let (clone3, absent) = ([(libc::SYS_clone3, Vec::new())].into(), SeccompAction::Errno(libc::ENOSYS as u32));
        let filter = SeccompFilter::new(clone3, SeccompAction::Allow, absent, architecture)?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?;
    }
    let denied = SeccompAction::Errno(libc::EACCES as u32);
    let filter = SeccompFilter::new(allowed, denied, SeccompAction::Allow, architecture)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
