//! Compiles our Prolog programs into saved states, which start twenty times faster than their
//! sources, and ties the binary to the SWI-Prolog that made them.

use std::collections::HashMap;
use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=prolog");
    println!("cargo::rerun-if-env-changed=SWIPL");
    let dump = run(swipl().arg("--dump-runtime-variables"))?;
    let variables: HashMap<_, _> = dump
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| (name, value.trim_matches(['"', ';'])))
        .collect();
    let variable = |name: &str| variables.get(name).copied().ok_or(format!("swipl does not report {name}"));
    println!("cargo::rustc-env=PLKB_SWIPL_HOME={}", variable("PLBASE")?);
    println!("cargo::rustc-env=PLKB_SWIPL_VERSION={}", variable("PLVERSION")?);
    let library = Path::new(variable("PLLIBSWIPL")?);
    println!("cargo::rerun-if-changed={}", library.display());
    if let Some(folder) = library.parent().filter(|folder| !is_system_folder(folder)) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for (program, entry) in [("kb", "prolog/main"), ("solve", "prolog/solve/main")] {
        run(swipl()
            .args(["-f", "none", "--no-packs", "--on-error=status", "prolog/save_state.pl", "--"])
            .arg(entry)
            .arg(out.join(format!("{program}.state"))))?;
    }
    Ok(())
}

/// Where the loader looks unasked, so that a packaged binary needs no rpath.
fn is_system_folder(folder: &Path) -> bool {
    folder.ends_with(format!("lib/{}-linux-gnu", env::consts::ARCH))
}

fn swipl() -> Command {
    let mut command = Command::new(env::var_os("SWIPL").unwrap_or_else(|| "swipl".into()));
    command.env_remove("SWI_HOME_DIR").env("LC_ALL", "C.UTF-8");
    command
}

fn run(command: &mut Command) -> Result<String, Box<dyn Error>> {
    let output = command.output().map_err(|error| format!("cannot run swipl (Debian: swi-prolog-nox): {error}"))?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
