//! Other projects' programs that the daemon runs: where they are, and how they are confined.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use nix::unistd::Pid;

use super::confine::confine_for_exec;
use super::files::named;
use super::process::{become_child, own_binary, volunteer_for_oom_kill};

/// Where the loader looks for a program's libraries.
const SYSTEM_LIBRARIES: [&str; 6] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"];

#[derive(Clone, Copy)]
pub enum Solver {
    /// For arithmetic in formulas.
    Z3,
    /// For plans.
    Cbc,
}

impl Solver {
    pub const ALL: [Self; 2] = [Self::Z3, Self::Cbc];

    pub fn name(self) -> &'static str {
        match self {
            Self::Z3 => "z3",
            Self::Cbc => "cbc",
        }
    }

    pub fn how_to_get(self) -> String {
        let (debian, conda) = match self {
            Self::Z3 => ("z3", "z3"),
            Self::Cbc => ("coinor-cbc", "coin-or-cbc"),
        };
        format!(
            "Install {} on the daemon's PATH. Debian and Ubuntu: sudo apt install {debian}. With conda, the package is {conda}.",
            self.name()
        )
    }

    /// The copy that came with plkb, or else the first on PATH.
    pub fn find(self) -> Option<PathBuf> {
        let bundled = env::current_exe().ok().and_then(|own| Some(own.parent()?.parent()?.join("libexec/plkb")));
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = bundled.into_iter().chain(env::split_paths(&path).filter(|folder| folder.is_absolute()));
        let is_program =
            |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        folders.map(|folder| folder.join(self.name())).find(is_program)
    }

    /// As [`confined`], if the solver is installed.
    pub fn command(self, memory_bytes: u64) -> Option<Command> {
        Some(confined(&self.find()?, &[], memory_bytes))
    }
}

/// A command that runs `program` with no network, no writing and no further process. It can read only libraries and
/// `readable`, and is killed when the thread that spawns it ends. Add its arguments and its pipes.
pub fn confined(program: &Path, readable: &[&Path], memory_bytes: u64) -> Command {
    let mut command = own_binary("confined");
    command.args([std::process::id().to_string(), memory_bytes.to_string()]).stderr(Stdio::null());
    for folder in readable {
        command.arg("--readable").arg(folder);
    }
    // Each further arena or thread would take address space, which is what the memory limit counts.
    command.arg("--").arg(program).envs([("MALLOC_ARENA_MAX", "1"), ("OPENBLAS_NUM_THREADS", "1")]);
    command
}

/// The role in which `plkbd` confines itself and then becomes the program.
#[derive(clap::Args)]
pub struct Confined {
    parent: i32,
    memory_bytes: u64,
    #[arg(long)]
    readable: Vec<PathBuf>,
    program: PathBuf,
    arguments: Vec<OsString>,
}

impl Confined {
    /// Returns only if the program could not be started.
    pub fn run(self) -> io::Result<()> {
        become_child(c"plkb-confined", Pid::from_raw(self.parent))?;
        volunteer_for_oom_kill();
        let program = self.program.canonicalize().map_err(|cause| named(&self.program, cause))?;
        // Outside the system's folders, libraries are in a lib/ beside bin/ or libexec/.
        let own_libraries = program.ancestors().skip(2).take(2).map(|prefix| prefix.join("lib"));
        let usable = SYSTEM_LIBRARIES.map(PathBuf::from).into_iter().chain(own_libraries).chain(self.readable);
        confine_for_exec(&Vec::from_iter(usable.chain([program.clone()])), self.memory_bytes)?;
        Err(named(&program, Command::new(&program).args(self.arguments).exec()))
    }
}
