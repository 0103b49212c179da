//! Compiles our Prolog programs into saved states, which start twenty times faster than their
//! sources. It also lists the sources and describes this SWI-Prolog, for `src/child/states.rs`.

use std::collections::HashMap;
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=prolog");
    println!("cargo::rerun-if-env-changed=SWIPL");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    describe_swipl(&out.join("swipl.rs"))?;
    list_sources(&out.join("sources.rs"))?;
    for (program, entry) in [("kb", "prolog/main.pl"), ("solve", "prolog/solve/main.pl")] {
        run(swipl()
            .args(["-f", "none", "--no-packs", "--on-error=status", "prolog/save_state.pl", "--", entry])
            .arg(out.join(format!("{program}.state"))))?;
    }
    Ok(())
}

/// Writes its version, the signature of its virtual machine and its home, and links to its library.
fn describe_swipl(file: &Path) -> Result<()> {
    let dump = run(swipl().arg("--dump-runtime-variables"))?;
    let variables: HashMap<_, _> = dump
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| (name, value.trim_matches(['"', ';'])))
        .collect();
    let variable = |name: &str| variables.get(name).copied().ok_or(format!("swipl does not report {name}"));
    let abi = run(swipl().arg("--abi-version"))?;
    let signature = abi.trim().rsplit('-').next().unwrap_or_default();
    fs::write(file, format!("({}, 0x{signature}, {:?})", variable("PLVERSION")?, variable("PLBASE")?))?;

    let library = fs::canonicalize(variable("PLLIBSWIPL")?)?;
    println!("cargo::rerun-if-changed={}", library.display());
    if let Some(folder) = library.parent().filter(|folder| !is_system_folder(folder)) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    }
    Ok(())
}

/// Where the loader looks unasked, so that a packaged binary needs no rpath.
fn is_system_folder(folder: &Path) -> bool {
    folder.ends_with(format!("lib/{}-linux-gnu", env::consts::ARCH))
}

/// Writes an array of each source's name and content.
fn list_sources(file: &Path) -> Result<()> {
    let root = fs::canonicalize("prolog")?;
    let (mut entries, mut hasher) = (String::new(), DefaultHasher::new());
    for source in files_below(&root)? {
        let name = source.strip_prefix(&root)?;
        (name, fs::read(&source)?).hash(&mut hasher);
        entries += &format!("({name:?}, include_bytes!({source:?})),\n");
    }
    println!("cargo::rustc-env=PLKB_SOURCES_HASH={:x}", hasher.finish());
    Ok(fs::write(file, format!("[{entries}]"))?)
}

fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() {
            files.push(path);
        } else if path.is_dir() && !path.ends_with("tests") {
            files.extend(files_below(&path)?);
        }
    }
    files.sort();
    Ok(files)
}

fn swipl() -> Command {
    let mut command = Command::new(env::var_os("SWIPL").unwrap_or_else(|| "swipl".into()));
    // SWI-Prolog would take either variable for its home.
    command.env_remove("SWI_HOME_DIR").env_remove("SWIPL").env("LC_ALL", "C.UTF-8");
    command
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run swipl (Debian: swi-prolog-nox): {error}"))?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
